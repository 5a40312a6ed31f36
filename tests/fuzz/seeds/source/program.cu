#include <stdio.h>
#define JOIN(a, ...) a##__VA_ARGS__
#define BOTH __host__ __device__
#define TEXT(x) #x \
    "more"
#if defined(__NVCC__) /* comment */
using namespace std; using std::min; namespace cg = cooperative_groups;
#else
extern "C" { typedef int (*Step)(int); }
#endif
enum class Mode : int { slow, fast = 1'0 };
const float side = 1.5f, area[2] = {side * N};
template <class T, int M = (1 > 2)> struct __align__(8) Box final : Base<T> {
    Box(const Box &) : a{1}, b(2) {} virtual ~Box() { puts(R"x(})x"); }
  public: BOTH T operator()(int) const; Box() = default;
};
__device__ Box<int> operator+(Box<int> a, int b) { return a; }
void Box::save() try {} catch (...) {}
static_assert(sizeof(Mode) == 4, TEXT(size));
template <class T> __global__ void __launch_bounds__(N) JOIN(sca, le)(T *x, size_t n) {
#pragma unroll
    for (register int i = 0; i < std::numeric_limits<T>::max(); i++) x[i] = '\'' + area[0] + cub::WarpScan;
}
int main() { scale<<<1, 1>>>(0); } // end
