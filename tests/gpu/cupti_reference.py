"""Kernel times as CUPTI records them, through ctypes and with none of jitscope's timing code.

usage: cupti_reference.py LIBCUPTI CUBIN serial|concurrent N

The cubin holds the kernels of SOURCE. Prints the medians for empty and saxpy in nanoseconds.
"""

import ctypes
import json
import statistics
import struct
import sys
from ctypes import POINTER, byref, c_float, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

SOURCE = """
extern "C" __global__ void empty() {}
extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
extern "C" __global__ void scramble(float *x, unsigned seed) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, bits = (i + seed) * 2654435761u;
  x[i] = ((bits ^ bits >> 15) * 2246822519u >> 8) * 0x1p-24f;
}
extern "C" __global__ void flush(float4 *x) {
  float4 v = x[blockIdx.x * blockDim.x + threadIdx.x];
  if (v.x + v.y + v.z + v.w < 0) x->x = 1;
}
"""
KINDS = {"serial": 3, "concurrent": 10}
FLUSH_BYTES = 256 << 20
ROUNDS = 100


def call(function, *args):
    status = function(*args)
    if status:
        sys.exit(f"{function.__name__} failed with {status}")


class Recorder:
    def __init__(self, path, kind):
        self.cupti = ctypes.CDLL(path)
        self.kind = kind
        self.buffers = []
        self.times = []
        requested = ctypes.CFUNCTYPE(None, POINTER(c_void_p), POINTER(c_size_t), POINTER(c_size_t))
        completed = ctypes.CFUNCTYPE(None, c_void_p, c_uint32, c_void_p, c_size_t, c_size_t)
        self.callbacks = (requested(self.give), completed(self.take))
        call(self.cupti.cuptiActivityRegisterCallbacks, *self.callbacks)
        call(self.cupti.cuptiActivityEnable, kind)

    def give(self, buffer, size, most):
        self.buffers.append(ctypes.create_string_buffer(4 << 20))
        buffer[0], size[0], most[0] = ctypes.addressof(self.buffers[-1]), 4 << 20, 0

    def take(self, _context, _stream, buffer, _size, valid):
        record = c_void_p()
        next_record = self.cupti.cuptiActivityGetNextRecord
        while next_record(c_void_p(buffer), c_size_t(valid), byref(record)) == 0:
            kind, start, end = struct.unpack("I12xQQ", ctypes.string_at(record, 32))
            if kind == self.kind:
                self.times.append((start, end - start))

    def durations(self):
        call(self.cupti.cuptiActivityFlushAll, 0)
        return [duration for _, duration in sorted(self.times)]


def measure(library, cubin, kind, n):
    cuda = ctypes.CDLL("libcuda.so.1")
    context, module = c_void_p(), c_void_p()
    call(cuda.cuInit, 0)
    call(cuda.cuDevicePrimaryCtxRetain, byref(context), 0)
    call(cuda.cuCtxSetCurrent, context)
    call(cuda.cuModuleLoadData, byref(module), cubin)
    x, y, scratch = c_uint64(), c_uint64(), c_uint64()
    for buffer, size in ((x, 4 * n), (y, 4 * n), (scratch, FLUSH_BYTES)):
        call(cuda.cuMemAlloc_v2, byref(buffer), c_size_t(size))

    def launch(name, threads, *args):
        function = c_void_p()
        call(cuda.cuModuleGetFunction, byref(function), module, name)
        pointers = (c_void_p * len(args))(*map(ctypes.addressof, args))
        shape = (max(threads // 256, 1), 1, 1, min(threads, 256), 1, 1)
        call(cuda.cuLaunchKernel, function, *shape, 0, None, pointers, None)

    launch(b"scramble", n, x, c_int(1))
    launch(b"scramble", n, y, c_int(1 << 30))
    launch(b"scramble", FLUSH_BYTES // 4, scratch, c_int(7))
    call(cuda.cuCtxSynchronize)
    recorder = Recorder(library, KINDS[kind])
    for _ in range(ROUNDS):
        launch(b"flush", FLUSH_BYTES // 16, scratch)
        launch(b"empty", 1)
        launch(b"flush", FLUSH_BYTES // 16, scratch)
        launch(b"saxpy", n, c_int(n), c_float(0.001), x, y)
        call(cuda.cuCtxSynchronize)
    durations = recorder.durations()
    if len(durations) != 4 * ROUNDS:
        sys.exit(f"CUPTI gave {len(durations)} records")
    return {
        "empty": statistics.median(durations[1::4]),
        "saxpy": statistics.median(durations[3::4]),
    }


if __name__ == "__main__":
    cubin = Path(sys.argv[2]).read_bytes()
    print(json.dumps(measure(sys.argv[1], cubin, sys.argv[3], int(sys.argv[4]))))
