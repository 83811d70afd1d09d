/* `local` cells: a few inputs that must be on and a few that must be off, at any of some shifts. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/system.h"
#include "stages/network.h"

/* --- Firing: the scalar reference --- */

/* For each input, a bit for each shift: whether the pixel that far away is on. */
static void gather_neighbours(const kn_plan *plan, const uint64_t *packed, uint32_t *neighbours) {
    uint32_t reach = plan->shifts / 2;
    for (uint32_t input = 0; input < plan->inputs; input++) {
        uint32_t level = input / plan->pixels;
        neighbours[input] = 0;
        for (uint32_t shift = 0; shift < plan->shifts * plan->shifts; shift++) {
            uint32_t x = input % plan->width + shift % plan->shifts - reach;
            uint32_t y = input % plan->pixels / plan->width + shift / plan->shifts - reach;
            if (x < plan->width && y < plan->height)
                neighbours[input] |= (uint32_t)(packed[level * plan->height + y] >> x & 1) << shift;
        }
    }
}

static bool fires(const kn_cell_layer *layer, uint32_t cell, const uint32_t *neighbours) {
    uint32_t on = layer->plan->on, taps = on + layer->plan->off, matching_shifts = UINT32_MAX;
    const uint16_t *inputs = layer->cells->taps + (size_t)cell * taps;
    for (uint32_t tap = 0; tap < taps; tap++)
        matching_shifts &= tap < on ? neighbours[inputs[tap]] : ~neighbours[inputs[tap]];
    return matching_shifts != 0;
}

static void fire(const kn_cell_layer *layer, const uint64_t *packed, uint32_t frames,
                 uint32_t first_cell, uint32_t end_cell, uint32_t *activity, void *scratch) {
    const kn_plan *plan = layer->plan;
    for (; frames > 0; frames--, packed += plan->rows, activity += plan->words) {
        gather_neighbours(plan, packed, scratch);
        memset(activity + first_cell / 32, 0, (end_cell - first_cell) / 8);
        for (uint32_t cell = first_cell; cell < end_cell; cell++)
            activity[cell / 32] |= (uint32_t)fires(layer, cell, scratch) << (cell % 32);
    }
}

static void fill_reference(kn_ops *ops) {
    ops->cells[KN_CELLS_LOCAL] = (kn_cell_ops){kn_prepare_reference, fire, NULL};
}

/* --- Making cells: each is copied from a window of the sample --- */

/* Zeros ask for input 0 to be both on and off. */
static kn_status create(kn_model *model, kn_error *error) {
    const kn_plan *plan = &model->plan;
    model->cells.taps = kn_alloc(plan->padded_cells * sizeof(uint16_t) * (plan->on + plan->off));
    return model->cells.taps ? KN_OK : KN_FAIL_MEMORY(error, "the cells");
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
    uint16_t inputs[KN_MAX_ROWS * KN_MAX_SIDE];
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

static kn_status condition(kn_model *model, const kn_ops *ops, const uint64_t *packed,
                           uint32_t frames, kn_error *error) {
    (void)ops;
    const kn_plan *plan = &model->plan;
    uint16_t *taps = model->cells.taps;
    local_cell *made = calloc(plan->cells, sizeof *made);
    if (!made)
        return KN_FAIL_MEMORY(error, "the cells");
    for (uint32_t cell = 0; cell < plan->cells; cell++) {
        made[cell].index = cell;
        copy_cell(plan, packed, frames, &made[cell]);
    }
    qsort(made, plan->early_cells, sizeof *made, by_corner);
    qsort(made + plan->early_cells, plan->cells - plan->early_cells, sizeof *made, by_corner);
    size_t count = plan->on + plan->off;
    for (size_t cell = 0; cell < plan->cells; cell++)
        memcpy(taps + cell * count, made[cell].taps, count * sizeof *taps);
    free(made);
    return KN_OK;
}

static kn_stored_cells stored(const kn_model *model) {
    const kn_plan *plan = &model->plan;
    return (kn_stored_cells){model->cells.taps, (size_t)plan->cells * (plan->on + plan->off),
                             plan->inputs - 1};
}

const kn_cell_kind kn_local_cells = {
    .name = "local",
    .create = create,
    .condition = condition,
    .stored = stored,
    .fill_reference = fill_reference,
};
