// The toolkit's own cuda.h, for the few of its types that have a layout.
#include_next <cuda.h>
