/* Choosing a set of vector kernels at run time. */
#include <string.h>

#include "base/error.h"
#include "stages/vector/sets.h"

typedef struct kernel_set {
    const char *name, *needs;
    void (*fill)(kn_ops *ops); /* NULL if this processor cannot run the set */
} kernel_set;

/* The compiler's checks also ask whether the operating system saves the wide registers. */
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
#define HAS_AVX2 (HAS("avx2") && HAS("bmi") && HAS("popcnt"))
#define HAS_AVX512 (HAS_AVX2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512vl"))
#define WHERE(supported, fill) ((supported) ? (fill) : NULL)
#else
#define WHERE(supported, fill) NULL
#endif

kn_status kn_ops_vector(kn_ops *ops, const char *name, kn_error *error) {
    const kernel_set best_first[] = {
        {"avx512", "AVX-512 F, BW and VL", WHERE(HAS_AVX512, kn_ops_avx512)},
        {"avx2", "AVX2, BMI and POPCNT", WHERE(HAS_AVX2, kn_ops_avx2)},
        {"portable", "nothing", kn_ops_portable},
    };
    for (const kernel_set *set = best_first; set < best_first + KN_COUNT(best_first); set++) {
        if (strcmp(name, set->name) != 0 && !(set->fill && strcmp(name, "auto") == 0))
            continue;
        if (!set->fill)
            return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                           "the %s kernels need %s, which this processor lacks", name, set->needs);
        set->fill(ops);
        ops->name = set->name;
        return KN_OK;
    }
    return KN_FAIL(error, KN_ERR_ARGUMENT,
                   "the kernels must be auto, portable, avx2 or avx512, not '%s'", name);
}
