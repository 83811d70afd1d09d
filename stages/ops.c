/* Filling the op table. */
#include "stages/ops.h"

#include <string.h>

#include "base/error.h"
#include "stages/network.h"

/* --- The scalar reference: each stage as plainly as it can be said. All kernels must match. --- */

static void binarize(const kn_plan *plan, const uint8_t *frame, uint64_t *packed) {
    kn_planes_of(plan)->binarize(plan, frame, packed);
}

kn_status kn_prepare_reference(kn_cell_layer *layer, kn_error *error) {
    (void)error;
    layer->scratch_bytes = layer->plan->inputs * sizeof(uint32_t);
    layer->tile_frames = 16;
    return KN_OK;
}

static uint32_t score(const kn_plan *plan, kn_tier tier, const uint32_t *activity,
                      const int16_t *table, uint32_t classes, int32_t *scores) {
    uint32_t active = 0;
    memset(scores, 0, classes * sizeof *scores);
    for (uint32_t cell = tier.first; cell < tier.end; cell++) {
        if (!kn_bit(activity, cell))
            continue;
        active++;
        for (uint32_t class_index = 0; class_index < classes; class_index++)
            scores[class_index] += table[kn_weight_at(plan, class_index, cell)];
    }
    return active;
}

void kn_ops_reference(kn_ops *ops) {
    *ops = (kn_ops){.name = "scalar", .binarize = binarize, .score = score};
    for (size_t kind = 0; kind < KN_CELL_KINDS; kind++)
        kn_cell_kinds[kind]->fill_reference(ops);
    for (size_t rule = 0; rule < KN_RULES; rule++)
        kn_rules[rule]->fill_reference(ops);
}

/* --- Choosing a set of vector kernels at run time --- */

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

kn_status kn_ops_named(kn_ops *ops, const char *name, kn_error *error) {
    if (strcmp(name, "scalar") != 0)
        return kn_ops_vector(ops, name, error);
    kn_ops_reference(ops);
    return KN_OK;
}
