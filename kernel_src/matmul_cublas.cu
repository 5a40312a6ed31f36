#include <cublas_v2.h>

// cuBLAS is column-major, so it is asked for the transpose: B' A'.
cublasStatus_t product(int n, const float *a, const float *b, float *c, cudaStream_t stream) {
    static cublasHandle_t blas;
    const float one = 1, zero = 0;
    if (!blas)
        cublasCreate(&blas);
    cublasSetStream(blas, stream);
    return cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n);
}
