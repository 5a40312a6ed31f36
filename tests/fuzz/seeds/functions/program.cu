#include "a.h"
#if __has_include(<b.h>)
#endif
namespace a::b { template <int N = 2> static void run(int n) {} }
extern "C" { __global__ void __launch_bounds__(32) k() {} }
int x = f(1);
