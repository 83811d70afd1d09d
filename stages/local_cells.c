#include "stages/cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/system.h"

/* Model files do not hold the links, so these draws are part of their format. */
static void draw_links(const kn_network *network, const kn_plan *plan, uint32_t *links) {
    uint32_t chance = (uint32_t)llround(ldexp(network->connectivity, 16));
    uint32_t last_word_inputs = UINT32_MAX >> (32 * plan->link_words - plan->inputs);
    for (uint32_t cell = 0; cell < plan->cells; cell++) {
        uint64_t key = kn_key(plan->seed, KN_FOR_CELLS, cell);
        for (uint32_t word = 0; word < 2 * plan->link_words; word++) {
            uint32_t bits = 0;
            for (uint32_t part = 0; part < 8; part++) {
                uint64_t draws = kn_mix(key + word * 8 + part);
                for (uint32_t i = 0; i < 4; i++)
                    bits |= (uint32_t)((uint16_t)(draws >> (16 * i)) < chance) << (4 * part + i);
            }
            *links++ = (word + 1) % plan->link_words ? bits : bits & last_word_inputs;
        }
    }
}

kn_status kn_cells_create(const kn_network *network, const kn_plan *plan, kn_cells *cells,
                          kn_error *error) {
    size_t count = plan->padded_cells;
    if (plan->cell_kind == KN_NET_LOCAL) {
        /* Zeros ask for input 0 to be both on and off. */
        cells->taps = kn_alloc(count * (plan->on + plan->off) * sizeof *cells->taps);
        return cells->taps ? KN_OK : KN_FAIL_MEMORY(error, "the cells");
    }
    cells->links = kn_alloc(count * 2 * plan->link_words * sizeof *cells->links);
    cells->thresholds = kn_alloc(count * sizeof *cells->thresholds);
    if (!cells->links || !cells->thresholds)
        return KN_FAIL_MEMORY(error, "the cells");
    draw_links(network, plan, cells->links);
    return KN_OK;
}

void kn_cells_free(kn_cells *cells) {
    kn_free(cells->taps);
    kn_free(cells->links);
    kn_free(cells->thresholds);
}

typedef struct local_cell {
    uint32_t corner, index;
    uint16_t taps[KN_MAX_TAPS];
} local_cell;

typedef struct draws {
    uint64_t key;
    uint32_t used;
} draws;

static uint32_t next_below(draws *random, uint32_t bound) {
    return kn_draw_below(random->key, random->used++, bound);
}

/* Lists a window's inputs: those that are on from the front, the others from the back. */
static uint32_t sort_window(const kn_plan *plan, const uint64_t *packed, uint32_t left,
                            uint32_t top, uint16_t *inputs, uint32_t count) {
    uint32_t on = 0;
    for (uint32_t level = 0; level < plan->levels; level++)
        for (uint32_t y = top; y < top + plan->window; y++)
            for (uint32_t x = left; x < left + plan->window; x++) {
                uint32_t row = level * plan->height + y;
                inputs[packed[row] >> x & 1 ? on++ : --count] = (uint16_t)(row * plan->width + x);
            }
    return on;
}

static void pick(draws *random, uint16_t *from, uint32_t count, uint16_t *picked, uint32_t wanted) {
    for (uint32_t i = 0; i < wanted; i++) {
        uint32_t chosen = next_below(random, count);
        picked[i] = from[chosen];
        from[chosen] = from[--count];
    }
}

/* A window must hold enough of both colours. Where the sample has none such, any inputs serve. */
static void copy_cell(const kn_plan *plan, const uint64_t *packed, uint32_t frames,
                      local_cell *cell) {
    draws random = {kn_key(plan->seed, KN_FOR_CELLS, cell->index), 0};
    uint16_t inputs[KN_MAX_INPUTS];
    uint32_t count = plan->window * plan->window * plan->levels;
    for (int tries = 0; tries < 64; tries++) {
        const uint64_t *frame = packed + (size_t)next_below(&random, frames) * plan->rows;
        uint32_t left = next_below(&random, plan->width - plan->window + 1);
        uint32_t top = next_below(&random, plan->height - plan->window + 1);
        uint32_t on = sort_window(plan, frame, left, top, inputs, count);
        cell->corner = top * plan->width + left;
        if (on >= plan->on && count - on >= plan->off) {
            pick(&random, inputs, on, cell->taps, plan->on);
            pick(&random, inputs + on, count - on, cell->taps + plan->on, plan->off);
            return;
        }
    }
    pick(&random, inputs, count, cell->taps, plan->on + plan->off);
}

static int by_corner(const void *first, const void *second) {
    const local_cell *a = first, *b = second;
    return a->corner != b->corner ? (int)a->corner - (int)b->corner : (int)a->index - (int)b->index;
}

static kn_status copy_cells(const kn_plan *plan, const uint64_t *packed, uint32_t frames,
                            uint16_t *taps, kn_error *error) {
    local_cell *made = calloc(plan->cells, sizeof *made);
    if (!made)
        return KN_FAIL_MEMORY(error, "the cells");
    for (uint32_t cell = 0; cell < plan->cells; cell++) {
        made[cell].index = cell;
        copy_cell(plan, packed, frames, &made[cell]);
    }
    qsort(made, plan->cells, sizeof *made, by_corner);
    size_t count = plan->on + plan->off;
    for (size_t cell = 0; cell < plan->cells; cell++)
        memcpy(taps + cell * count, made[cell].taps, count * sizeof *taps);
    free(made);
    return KN_OK;
}

kn_status kn_cells_condition(const kn_network *network, const kn_plan *plan, const kn_ops *ops,
                             const uint64_t *packed, uint32_t frames, kn_cells *cells,
                             kn_error *error) {
    if (plan->cell_kind == KN_NET_LOCAL)
        return copy_cells(plan, packed, frames, cells->taps, error);
    uint32_t allowed = (uint32_t)(network->firing * frames);
    return ops->set_thresholds(plan, cells, packed, frames, allowed, error);
}
