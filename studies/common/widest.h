/* The studies' vectors: which this processor has, and one plain C body compiled for each width. */
#ifndef KN_STUDIES_COMMON_WIDEST_H
#define KN_STUDIES_COMMON_WIDEST_H

#include <stdbool.h>

#include "kenyon/task.h"

typedef void item_body(const void *context, const kn_task *task, uint32_t item, void *scratch);

typedef enum vector_limit { UP_TO_AVX512, UP_TO_AVX2, ONLY_PORTABLE, VECTOR_LIMITS } vector_limit;

/* For a body and all that it calls: only what is inlined gets its caller's wider instructions. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#define TARGET_AVX2 __attribute__((target("avx2,fma")))
#define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define HAS_AVX512                                                                                 \
    (HAS_AVX2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&        \
     __builtin_cpu_supports("avx512vl"))
#else
#define TARGET_AVX2
#define HAS_AVX2 false
#endif

#define BODY_FOR(body, suffix, attribute)                                                          \
    attribute static void body##_##suffix(const void *context, const kn_task *task, uint32_t item, \
                                          void *scratch) {                                         \
        body(context, task, item, scratch);                                                        \
    }

/* Defines `item_body *chooser(vector_limit)`, which gives the widest that this processor runs. */
#ifdef __x86_64__
#define DEFINE_WIDEST(chooser, body)                                                               \
    BODY_FOR(body, avx512, __attribute__((target("avx512f"))))                                     \
    BODY_FOR(body, avx2, __attribute__((target("avx2"))))                                          \
    BODY_FOR(body, portable, )                                                                     \
    item_body *chooser(vector_limit limit) {                                                       \
        if (limit == UP_TO_AVX512 && HAS_AVX512)                                                   \
            return body##_avx512;                                                                  \
        return limit <= UP_TO_AVX2 && HAS_AVX2 ? body##_avx2 : body##_portable;                    \
    }
#else
#define DEFINE_WIDEST(chooser, body)                                                               \
    BODY_FOR(body, portable, )                                                                     \
    item_body *chooser(vector_limit limit) {                                                       \
        (void)limit;                                                                               \
        return body##_portable;                                                                    \
    }
#endif

#endif
