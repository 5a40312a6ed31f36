// jitscope's own kernels. They are compiled at run time, after model/element.h and tally.h, and
// a first run waits for that: loops stay rolled to keep it short.

#define EACH(i, first, end)                                                                        \
    _Pragma("unroll 1") for (uint64_t i = (first) + blockIdx.x * (uint64_t)blockDim.x + threadIdx.x; \
                             i < (end); i += gridDim.x * (uint64_t)blockDim.x)

#if MODULE == 0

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
    uint64_t start = now_ns(), cycles = clock64(), spun = 0, pause = 0;
    while (spun < ns) {
        uint64_t now = now_ns() - start;
        pause = max(pause, now - spun);
        spun = now;
    }
    out->pause_ns = pause;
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

#elif MODULE == 1

static __device__ __noinline__ void report(tally *mine, tally *out) {
    __shared__ tally upper[SUPPORT_THREADS / 2];
#pragma unroll 1
    for (unsigned half = SUPPORT_THREADS / 2; half; half /= 2) {
        if (threadIdx.x >= half && threadIdx.x < 2 * half)
            upper[threadIdx.x - half] = *mine;
        __syncthreads();
        if (threadIdx.x < half)
            tally_merge(mine, &upper[threadIdx.x]);
        __syncthreads();
    }
    if (threadIdx.x == 0)
        upper[0] = *mine;
    __syncthreads();
    if (threadIdx.x < sizeof(tally) / 8)
        ((uint64_t *)&out[blockIdx.x])[threadIdx.x] = ((uint64_t *)upper)[threadIdx.x];
}

extern "C" __global__ void jitscope_survey(survey what, tally *out) {
    tally mine = {};
    element each;
    EACH(i, what.first, what.end)
    if (survey_element(&what, i, &each))
        tally_element(&mine, &what, i, &each);
    tally done = mine;
    report(&done, out);
}

#else

// Leaves the complement of the first 16-byte word that differs, and the word after the last.
extern "C" __global__ void jitscope_differ(const uint4 *a, const uint4 *b, uint64_t count,
                                           uint64_t *found) {
    uint64_t mine[2] = {};
    EACH(i, 0, count) {
        uint4 x = a[i], y = b[i];
        if (x.x != y.x || x.y != y.y || x.z != y.z || x.w != y.w) {
            mine[0] = max(mine[0], ~i);
            mine[1] = i + 1;
        }
    }
    for (int side = 0; side < 2; side++)
        if (mine[side] > __ldcg(found + side))
            atomicMax(found + side, mine[side]);
}

// With a census to fill, that; else it widens the noise.
extern "C" __global__ void jitscope_calibrate(survey what, census *out) {
    __shared__ unsigned counts[2 * BINADES];
#pragma unroll 1
    for (unsigned bin = threadIdx.x; bin < 2 * BINADES; bin += SUPPORT_THREADS)
        counts[bin] = 0;
    __syncthreads();
    element each;
    EACH(i, what.first, what.end) {
        if (!survey_element(&what, i, &each))
            continue;
        if (!out) {
            noise_widen(&what, i, &each);
            continue;
        }
        atomicAdd(&counts[census_size_binade(&what, &each)], 1);
        atomicAdd(&counts[BINADES + census_binade(each.noise)], 1);
    }
    __syncthreads();
#pragma unroll 1
    for (unsigned bin = threadIdx.x; bin < 2 * BINADES; bin += SUPPORT_THREADS)
        if (counts[bin])
            atomicAdd((uint64_t *)out + bin, (uint64_t)counts[bin]);
}

extern "C" __global__ void jitscope_nudge(view elements, uint64_t count, uint64_t seed) {
    EACH(i, 0, count) view_nudge(&elements, i, seed);
}

extern "C" __global__ void jitscope_sort(view elements, uint64_t count, uint64_t mask) {
    EACH(i, 0, count) view_order(&elements, i, count, mask);
}

// Each block leaves its share. What is not whole aligned words is taken a byte at a time.
extern "C" __global__ void jitscope_digest(const ranges what, uint64_t *shares) {
    __shared__ uint64_t share;
    uint64_t sum = share = 0;
    __syncthreads();
#pragma unroll 1
    for (int at = 0; at < DIGEST_RANGES; at++) {
        uint64_t data = what.items[at].data, bytes = what.items[at].bytes;
        uint64_t words = data % 16 ? 0 : bytes / 16;
        EACH(i, 0, words) {
            ulonglong2 word = ((const ulonglong2 *)data)[i];
            sum += digest_word(16 * i, word.x) + digest_word(16 * i + 8, word.y);
        }
        EACH(i, 16 * words, bytes) sum += digest_word(i, ((const unsigned char *)data)[i]);
    }
#pragma unroll 1
    for (int lanes = 16; lanes; lanes /= 2)
        sum += __shfl_down_sync(~0U, sum, lanes);
    if (threadIdx.x % 32 == 0)
        atomicAdd(&share, sum);
    __syncthreads();
    if (threadIdx.x == 0)
        shares[blockIdx.x] = share;
}

#endif
