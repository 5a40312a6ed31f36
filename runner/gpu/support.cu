// jitscope's own kernels. They are compiled at run time, after model/element.h and support.h, and
// a first run waits for that: loops stay rolled to keep it short.

#define EACH(i, first, end)                                                                        \
    _Pragma("unroll 1") for (uint64_t i = (first) + blockIdx.x * (uint64_t)blockDim.x + threadIdx.x; \
                             i < (end); i += gridDim.x * (uint64_t)blockDim.x)

static __device__ uint64_t now_ns() {
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

extern "C" __global__ void jitscope_empty() {}

// Holds the stream while the host queues what is to be timed, so that no launch latency is timed.
extern "C" __global__ void jitscope_gate(volatile gate *flags, unsigned ticket, uint64_t limit_ns) {
    uint64_t start = now_ns();
    while (flags->opened != ticket)
        if (now_ns() - start > limit_ns) {
            flags->timed_out = ticket;
            return;
        }
}

extern "C" __global__ void jitscope_spin(gate *out, uint64_t ns) {
    uint64_t start = now_ns(), cycles = clock64(), spun;
    while ((spun = now_ns() - start) < ns) {
    }
    out->cycles = clock64() - cycles;
    out->ns = spun;
}

// Flushing by writing would leave dirty lines, whose write-back the next kernel pays for.
extern "C" __global__ void jitscope_read(uint4 *words, uint64_t count, unsigned never) {
    unsigned seen = 0;
    EACH(i, 0, count) {
        uint4 word = __ldcg(words + i);
        seen |= word.x | word.y | word.z | word.w;
    }
    if (seen == 0x5eed && never)
        words->x = seen;
}

// The source is read as a stream, so that it is the first to leave a warm L2.
extern "C" __global__ void jitscope_copy(uint4 *to, const uint4 *from, uint64_t count) {
    EACH(i, 0, count) to[i] = __ldcs(from + i);
}

extern "C" __global__ void jitscope_fill(void *data, uint64_t count, pattern fill) {
    EACH(i, 0, count) element_store(fill.type, data, i, pattern_at(&fill, i));
}

static __device__ __noinline__ void report(const tally *mine, tally *out) {
    __shared__ tally all[SUPPORT_THREADS];
    all[threadIdx.x] = *mine;
#pragma unroll 1
    for (unsigned half = SUPPORT_THREADS / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            tally_merge(&all[threadIdx.x], &all[threadIdx.x + half]);
    }
    __syncthreads();
    if (threadIdx.x < sizeof(tally) / 8)
        ((uint64_t *)&out[blockIdx.x])[threadIdx.x] = ((uint64_t *)all)[threadIdx.x];
}

// Finds the first and the last 16-byte word that differ.
extern "C" __global__ void jitscope_differ(const uint4 *a, const uint4 *b, uint64_t count,
                                           tally *out) {
    uint64_t first = ~0ULL, last = 0;
    EACH(i, 0, count) {
        uint4 x = a[i], y = b[i];
        if (x.x != y.x || x.y != y.y || x.z != y.z || x.w != y.w) {
            first = min(first, i);
            last = i;
        }
    }
    tally mine = {};
    mine.mismatches = first != ~0ULL;
    mine.first = first;
    mine.last = last;
    report(&mine, out);
}

extern "C" __global__ void jitscope_survey(survey what, tally *out) {
    tally mine = {};
    EACH(i, what.first, what.end)
    tally_element(&mine, &what, i, element_load(what.got_type, (void *)what.got, i),
                  element_load(what.expected_type, (void *)what.expected, i));
    tally done = mine;
    report(&done, out);
}

// One stage of a bitonic sort in which every comparison ascends, so that any count will do.
extern "C" __global__ void jitscope_sort(void *data, uint64_t count, scalar_type type,
                                         uint64_t mask) {
    uint64_t sign = 1ULL << (8 * scalar_bytes(type) - 1);
    auto key = [=](uint64_t bits) {
        if (scalar_is_float(type) && (bits & sign))
            return ~bits & (sign - 1);
        return scalar_is_float(type) || scalar_is_signed_integer(type) ? bits ^ sign : bits;
    };
    EACH(i, 0, count) {
        uint64_t other = i ^ mask;
        if (other < i || other >= count)
            continue;
        uint64_t low = element_load(type, data, i), high = element_load(type, data, other);
        if (key(high) < key(low)) {
            element_store(type, data, i, high);
            element_store(type, data, other, low);
        }
    }
}
