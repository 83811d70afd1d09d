// Every access that another block, warp or the host may race with, each with its reason.
// PCIe has no atomics that the host shares, so a word that crosses it has one writer.
#pragma once

#include "kenyon/cuda/device.cuh"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "Kenyon needs a newer GPU than nvcc is compiling for: add -arch=sm_75, or a later one"
#endif

namespace kn {

#define KN_LOAD(name, order)                                                                       \
    KN_DEVICE uint64_t name(const uint64_t *word) {                                                \
        uint64_t value;                                                                            \
        asm volatile("ld." order ".u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");           \
        return value;                                                                              \
    }
#define KN_STORE(name, order)                                                                      \
    KN_DEVICE void name(uint64_t *word, uint64_t value) {                                          \
        asm volatile("st." order ".u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");             \
    }

// Between the dispatcher's warps.
KN_LOAD(acquire_in_block, "acquire.cta")
KN_STORE(release_in_block, "release.cta")

// Between blocks. An acquire also drops the SM's L1, which in a kernel that never ends would keep
// what an earlier item read. For the same reason no body reads changing data through __ldg.
KN_LOAD(acquire_on_card, "acquire.gpu")

// Between the card and the host or its copy engines.
KN_LOAD(acquire_from_host, "acquire.sys")
KN_STORE(release_to_host, "release.sys")

// Words that order nothing, or that follow a fence.
KN_LOAD(peek_on_card, "relaxed.gpu")
KN_STORE(poke_on_card, "relaxed.gpu")
KN_LOAD(peek_at_host, "relaxed.sys")
KN_STORE(poke_to_host, "relaxed.sys")

#undef KN_LOAD
#undef KN_STORE

// One fence for a run of pokes, where a release each would fence each.
KN_DEVICE void fence_on_card() {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

// After a __syncthreads, this releases what the whole block wrote.
KN_DEVICE void count_on_card(uint64_t *counter) {
    asm volatile("red.release.gpu.add.u64 [%0], 1;" ::"l"(counter) : "memory");
}

// Whoever arrives last has acquired what all the earlier blocks wrote.
KN_DEVICE uint32_t arrive_on_card(uint32_t *counter) {
    uint32_t before;
    asm volatile("atom.acq_rel.gpu.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
    return before + 1;
}

KN_DEVICE uint64_t take_number(uint64_t *counter, uint64_t step = 1) {
    return atomicAdd(reinterpret_cast<unsigned long long *>(counter), step);
}

// Data in host memory, past every cache that might hold its last contents.
KN_DEVICE uint4 read_from_host(const uint4 *address) {
    uint4 value;
    asm volatile("ld.relaxed.sys.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                 : "l"(address)
                 : "memory");
    return value;
}

KN_DEVICE uint64_t card_nanoseconds() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// For stress tests: one time in eight, a nap of up to `most_ns`.
KN_DEVICE void jitter(uint32_t most_ns) {
    if (!most_ns)
        return;
    const uint32_t draw = uint32_t(clock64()) * 0x9E3779B1u;
    if (draw >> 29 == 0)
        __nanosleep(__umulhi(draw << 3, most_ns));
}

// The host's side of the words above.
static inline uint64_t acquire_from_card(const uint64_t *word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline void release_to_card(uint64_t *word, uint64_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

} // namespace kn
