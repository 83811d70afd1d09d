#include "pipeline/prune/select.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "stages/network.h"

typedef struct ranked_cell {
    int64_t spread;
    uint32_t index;
} ranked_cell;

/* The variance over the classes, times their count squared, in 256ths of a weight. */
static int64_t spread_of(const kn_model *model, uint32_t cell) {
    int64_t sum = 0, squares = 0;
    for (uint32_t class_index = 0; class_index < model->classes.count; class_index++) {
        int64_t weight = model->average[kn_weight_at(&model->plan, class_index, cell)] / 256;
        sum += weight;
        squares += weight * weight;
    }
    return squares * model->classes.count - sum * sum;
}

static int by_index(const void *first, const void *second) {
    return (int)((const ranked_cell *)first)->index - (int)((const ranked_cell *)second)->index;
}

static int by_spread(const void *first, const void *second) {
    const ranked_cell *a = first, *b = second;
    return a->spread == b->spread ? by_index(a, b) : a->spread < b->spread ? 1 : -1;
}

static kn_status allocate_like(const kn_model *pattern, uint32_t cells, uint32_t early_cells,
                               kn_model **made, kn_error *error) {
    kn_network network = pattern->network;
    network.cells = cells;
    network.early_cells = early_cells;
    network.floored_classes = 0; /* it does not outlast fewer cells and new training */
    KN_TRY(kn_model_allocate(&network, made, error));
    (*made)->classes = pattern->classes;
    (*made)->lag = kn_rule_of(&pattern->plan)->default_lag;
    (*made)->snapshot_classes[0] = (*made)->snapshot_classes[1] = pattern->classes.count;
    return KN_OK;
}

static void copy_taps(const kn_model *from, size_t cell, kn_model *to, size_t place) {
    size_t taps = from->plan.on + from->plan.off;
    memcpy(to->cells.taps + place * taps, from->cells.taps + cell * taps, taps * sizeof(uint16_t));
}

/* The cells keep their order, which is by window. */
kn_status kn_keep_useful_cells(const kn_model *from, uint32_t cells, kn_model **kept,
                               kn_error *error) {
    uint32_t first = from->plan.early_cells, count = from->plan.cells - first;
    ranked_cell *ranked = calloc(count, sizeof *ranked);
    if (!ranked)
        return KN_FAIL_MEMORY(error, "ranking the cells");
    for (uint32_t i = 0; i < count; i++)
        ranked[i] = (ranked_cell){spread_of(from, first + i), first + i};
    qsort(ranked, count, sizeof *ranked, by_spread);
    qsort(ranked, cells, sizeof *ranked, by_index);
    kn_status status = allocate_like(from, cells, 0, kept, error);
    for (uint32_t i = 0; status == KN_OK && i < cells; i++)
        copy_taps(from, ranked[i].index, *kept, i);
    free(ranked);
    return status;
}

static void copy_tier(const kn_model *from, kn_model *to, uint32_t first) {
    for (uint32_t cell = 0; cell < from->plan.cells; cell++) {
        copy_taps(from, cell, to, first + cell);
        for (uint32_t class_index = 0; class_index < from->classes.count; class_index++) {
            size_t source = kn_weight_at(&from->plan, class_index, cell);
            size_t target = kn_weight_at(&to->plan, class_index, first + cell);
            to->weights[target] = from->weights[source];
            to->average[target] = from->average[source];
        }
    }
}

kn_status kn_join_tiers(const kn_model *main_tier, const kn_model *early, kn_model **joined,
                        kn_error *error) {
    uint32_t early_cells = early ? early->plan.cells : 0;
    KN_TRY(
        allocate_like(main_tier, early_cells + main_tier->plan.cells, early_cells, joined, error));
    if (early)
        copy_tier(early, *joined, 0);
    copy_tier(main_tier, *joined, early_cells);
    (*joined)->sequence = main_tier->sequence;
    for (int i = 0; i < 2; i++)
        kn_model_learner_table(*joined, (*joined)->snapshots[i]);
    return KN_OK;
}
