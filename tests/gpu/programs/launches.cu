// Each kernel is launched in a way, or on memory, that capturing must follow. Prints a checksum.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

constexpr int n = 4096;
#define EACH for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)

struct Node {
  Node *next;
  float value;
};
struct Lists {
  Node *heads;
  char steps;
};
__constant__ float weights[4];
__device__ int counted, arrived;

template <class T, int Step> __global__ void ramp(T *y, T start) { EACH y[i] = start + i * Step; }
__global__ void weighted(const float *x, float *y) {
  EACH y[i] = x[i] * weights[i % 4] + counted;
  __syncthreads();
  if (!threadIdx.x) counted += 3;
}
__global__ void chain(Node *nodes, const float *x) { EACH nodes[i] = {nodes + (i * 5 + 1) % n, x[i]}; }
__global__ void walk(Lists lists, float *y) {
  EACH {
    Node *at = lists.heads + i;
    for (int k = 0; k < lists.steps; k++) at = at->next;
    y[i] = at->value;
  }
}
#define ADDS(name) __global__ void name(const float *x, float *y, float a) { EACH y[i] += a * x[i]; }
ADDS(again) ADDS(pooled) ADDS(zero_copy) ADDS(managed) ADDS(mapped) ADDS(threaded) ADDS(of_child)
ADDS(graph_first) ADDS(graph_side) ADDS(graph_last)
__global__ void pooled_behind(Lists lists, float *y) { EACH y[i] += lists.heads[i].next->value; }
__global__ void host_behind(float *const *x, float *y) { EACH y[i] += x[0][i]; }
__global__ void together(float *y) {
  EACH y[i] += 1;
  __threadfence(), __syncthreads();
  if (threadIdx.x) return;
  atomicAdd(&arrived, 1);
  while (!blockIdx.x && atomicAdd(&arrived, 0) < gridDim.x) {}
  if (!blockIdx.x) y[0] = y[n - 1];
}
__global__ void summed(const float *x, float *sum) {
  for (int k = 1; k < 9; k++) EACH atomicAdd(sum, x[i] / k / 7);
}
__global__ void reads_clock(long long *y) { *y = clock64(); }
__global__ void hidden(unsigned long long scrambled, float *y) { EACH y[i] += ((float *)~scrambled)[i]; }
__device__ float kept[n];
__global__ void into_variable(const float *x, float *y) { EACH y[i] += x[i]; }
struct Images {
  cudaTextureObject_t in;
  cudaSurfaceObject_t out;
};
__global__ void fetched(cudaTextureObject_t t, float *y) { EACH y[i] += tex1Dfetch<float2>(t, i / 2).y; }
#define SAMPLES(name) __global__ void name(cudaTextureObject_t t, float *y) { EACH y[i] += tex2D<float>(t, i * 0.0137f, i * 0.0071f); }
SAMPLES(pitched) SAMPLES(sampled)
__global__ void painted(Images images) {
  EACH surf2Dwrite(tex2D<float>(images.in, i / 999.f, 0.3f), images.out, i % 64 * 4, i / 64);
}
__global__ void sized(size_t count, float *y) { EACH y[i] += count; }
__global__ void layered(cudaTextureObject_t t, float *y) { EACH y[i] += tex2DLayered<float>(t, 1, 1, 1); }
__global__ void faults(float *y) { *y = 1; }

template <class T> T *allocate(int count = n) {
  T *memory;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

float *map_in_two_pieces() {
  const size_t piece = 2 << 20;
  CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr start;
  cuMemAddressReserve(&start, 2 * piece, 0, 0, 0);
  for (size_t at : {size_t(0), piece}) {
    CUmemGenericAllocationHandle handle;
    cuMemCreate(&handle, piece, &kind, 0);
    cuMemMap(start + at, piece, 0, handle, 0);
  }
  cuMemSetAccess(start, 2 * piece, &access, 1);
  cuMemsetD8(start, 0, 2 * piece);
  return (float *)(start + piece) - n / 2;
}

void run_graph(float *x, float *y) {
  static int host_calls;
  float *z = allocate<float>();
  cudaStream_t stream, side;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream), cudaStreamCreate(&side), cudaEventCreate(&event);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  graph_first<<<4, 256, 0, stream>>>(x, y, 2);
  cudaEventRecord(event, stream), cudaStreamWaitEvent(side, event);
  cudaMemcpyAsync(z, y, n * sizeof *z, cudaMemcpyDeviceToDevice, side);
  graph_side<<<4, 256, 0, side>>>(x, z, 3);
  cudaLaunchHostFunc(stream, [](void *) { host_calls++; }, nullptr);
  cudaEventRecord(event, side), cudaStreamWaitEvent(stream, event);
  graph_last<<<4, 256, 0, stream>>>(z, y, 0.25f);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphDestroy(graph);
  for (int k = 0; k < 3; k++) cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  printf("host calls %d\n", host_calls);
}

cudaTextureObject_t texture_of(cudaResourceDesc resource, cudaTextureDesc sampling = {}) {
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  return texture;
}

void run_textures(float *x, float *y) {
  cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>(), bytes = cudaCreateChannelDesc<unsigned char>();
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {x + 128, cudaCreateChannelDesc<float2>(), (n - 128) * sizeof *x};
  cudaTextureObject_t first = texture_of(resource);
  fetched<<<4, 256>>>(first, y);
  resource = {cudaResourceTypePitch2D};
  resource.res.pitch2D = {x, floats, 50, 64, 256};
  pitched<<<4, 256>>>(texture_of(resource), y);

  resource = {cudaResourceTypeArray};
  cudaMallocArray(&resource.res.array.array, &bytes, 100, 60);
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, x, 100, 100, 60, cudaMemcpyDeviceToDevice);
  cudaTextureDesc smooth = {{cudaAddressModeMirror, cudaAddressModeMirror}, cudaFilterModeLinear, cudaReadModeNormalizedFloat};
  smooth.normalizedCoords = 1;
  Images images = {texture_of(resource, smooth)};
  sampled<<<4, 256>>>(images.in, y);
  cudaMallocArray(&resource.res.array.array, &floats, 64, 64, cudaArraySurfaceLoadStore);
  cudaCreateSurfaceObject(&images.out, &resource);
  painted<<<4, 256>>>(images);
  sized<<<4, 256>>>(first, y); // a number that equals a handle

  cudaMalloc3DArray(&resource.res.array.array, &floats, {64, 32, 2}, cudaArrayLayered);
  layered<<<4, 256>>>(texture_of(resource), allocate<float>());
}

int main(int argc, char **argv) {
  bool is_child = argc == 1 && fork() == 0;
  wait(nullptr);
  float *x = allocate<float>(), *y = allocate<float>();
  if (is_child) {
    cudaMemset(x, 0x3c, n * sizeof *x);
    of_child<<<4, 256>>>(x, y, 2);
    return cudaDeviceSynchronize();
  }
  ramp<float, 2><<<4, 256>>>(x, 0.1f);
  if (argc > 1) {
    faults<<<1, 1>>>((float *)16);
    cudaDeviceSynchronize();
    abort();
  }
  ramp<long long, 3><<<dim3(4, 1), 128>>>(allocate<long long>(), -7);
  float table[] = {1, 2, 3, 4};
  cudaMemcpyToSymbol(weights, table, sizeof table);
  weighted<<<1, 256>>>(x, y);
  for (int k = 1; k <= 3; k++) again<<<4, 256>>>(x, y, k);
  Node *nodes = allocate<Node>();
  chain<<<4, 256>>>(nodes, x);
  walk<<<4, 256>>>({nodes, 5}, y);

  float *from_pool, *on_host, *unified;
  cudaMallocAsync(&from_pool, n * sizeof *y, 0);
  cudaMemcpyAsync(from_pool, x, n * sizeof *y, cudaMemcpyDeviceToDevice);
  pooled<<<4, 256>>>(from_pool, y, 0.5f);
  cudaMallocAsync(&nodes, n * sizeof *nodes, 0);
  chain<<<4, 256>>>(nodes, x);
  pooled_behind<<<4, 256>>>({nodes}, y);
  cudaHostAlloc(&on_host, n * sizeof *y, cudaHostAllocMapped);
  cudaMallocManaged(&unified, n * sizeof *y);
  for (int i = 0; i < n; i++) on_host[i] = unified[i] = i % 17;
  zero_copy<<<4, 256>>>(on_host, y, 3);
  float **indirect = allocate<float *>(1);
  cudaMemcpy(indirect, &on_host, sizeof on_host, cudaMemcpyHostToDevice);
  host_behind<<<4, 256>>>(indirect, y);
  managed<<<4, 256>>>(unified, y, 5);
  mapped<<<4, 256>>>(x, map_in_two_pieces(), 1);

  std::vector<std::thread> threads;
  float *halves = allocate<float>(4 * n);
  for (int t = 0; t < 4; t++)
    threads.emplace_back([=] {
      for (int k = 0; k < 200; k++) threaded<<<4, 256, 0, cudaStreamPerThread>>>(x, halves + t * n, 1);
      cudaStreamSynchronize(cudaStreamPerThread);
    });
  for (auto &thread : threads) thread.join();
  run_graph(x, y);
  run_textures(x, y);
  void *variable;
  cudaGetSymbolAddress(&variable, kept);
  into_variable<<<4, 256>>>(x, (float *)variable);
  void *arguments[] = {&y};
  cudaLaunchCooperativeKernel(together, 4, 256, arguments);
  summed<<<16, 256>>>(x, allocate<float>(1));
  reads_clock<<<1, 1>>>(allocate<long long>(1));
  hidden<<<4, 256>>>(~(unsigned long long)halves, y);

  std::vector<float> result(n);
  cudaMemcpy(result.data(), y, n * sizeof *y, cudaMemcpyDeviceToHost);
  double sum = 0;
  for (float value : result) sum += value;
  printf("checksum %.17g\n", sum);
  return cudaDeviceSynchronize();
}
