/* `paper` cells: random links to the inputs and their inverses, and a threshold on the sum. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/system.h"
#include "stages/network.h"

/* --- Firing: the scalar reference --- */

/* The inputs and then their inverses, laid out as a `paper` cell's links are. */
static void gather_inputs(const kn_plan *plan, const uint64_t *packed, uint32_t *inputs) {
    memset(inputs, 0, 2 * plan->link_words * sizeof *inputs);
    for (uint32_t input = 0; input < plan->inputs; input++) {
        bool on = packed[input / plan->width] >> (input % plan->width) & 1;
        inputs[input / 32 + (on ? 0 : plan->link_words)] |= 1u << (input % 32);
    }
}

/* The sum in equation 1. */
static uint32_t drive_of(const kn_plan *plan, const kn_cells *cells, uint32_t cell,
                         const uint32_t *inputs) {
    const uint32_t *links = cells->links + (size_t)cell * 2 * plan->link_words;
    uint32_t drive = 0;
    for (uint32_t word = 0; word < 2 * plan->link_words; word++)
        drive += (uint32_t)__builtin_popcount(links[word] & inputs[word]);
    return drive;
}

static bool fires(const kn_cell_layer *layer, uint32_t cell, const uint32_t *inputs) {
    return drive_of(layer->plan, layer->cells, cell, inputs) > layer->cells->thresholds[cell];
}

static void fire(const kn_cell_layer *layer, const uint64_t *packed, uint32_t frames,
                 uint32_t first_cell, uint32_t end_cell, uint32_t *activity, void *scratch) {
    const kn_plan *plan = layer->plan;
    for (; frames > 0; frames--, packed += plan->rows, activity += plan->words) {
        gather_inputs(plan, packed, scratch);
        memset(activity + first_cell / 32, 0, (end_cell - first_cell) / 8);
        for (uint32_t cell = first_cell; cell < end_cell; cell++)
            activity[cell / 32] |= (uint32_t)fires(layer, cell, scratch) << (cell % 32);
    }
}

static kn_status set_thresholds(const kn_plan *plan, kn_cells *cells, const uint64_t *packed,
                                uint32_t frames, uint32_t allowed, kn_error *error) {
    size_t words = 2 * plan->link_words;
    uint32_t *inputs = malloc(frames * words * sizeof *inputs);
    if (!inputs)
        return KN_FAIL_MEMORY(error, "the conditioning sample");
    for (size_t frame = 0; frame < frames; frame++)
        gather_inputs(plan, packed + frame * plan->rows, inputs + frame * words);
    for (uint32_t cell = 0; cell < plan->cells; cell++) {
        uint16_t frames_at[KN_MAX_INPUTS + 1] = {0};
        for (size_t frame = 0; frame < frames; frame++)
            frames_at[drive_of(plan, cells, cell, inputs + frame * words)]++;
        uint32_t threshold = 0, passing = frames - frames_at[0];
        while (passing > allowed)
            passing -= frames_at[++threshold];
        cells->thresholds[cell] = (uint16_t)threshold;
    }
    free(inputs);
    return KN_OK;
}

static void fill_reference(kn_ops *ops) {
    ops->cells[KN_CELLS_PAPER] = (kn_cell_ops){kn_prepare_reference, fire, NULL};
    ops->set_thresholds = set_thresholds;
}

/* --- Making cells: the links follow from the seed, and the thresholds from the sample --- */

static kn_status check(const kn_network *network, uint32_t inputs, kn_error *error) {
    if ((uint64_t)inputs * network->cells > UINT64_C(1) << 30)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "with %u inputs there can be at most %u paper cells, not %u", inputs,
                       (1u << 30) / inputs, network->cells);
    return KN_OK;
}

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

static kn_status create(kn_model *model, kn_error *error) {
    const kn_plan *plan = &model->plan;
    kn_cells *cells = &model->cells;
    size_t count = plan->padded_cells;
    cells->links = kn_alloc(count * 2 * plan->link_words * sizeof *cells->links);
    cells->thresholds = kn_alloc(count * sizeof *cells->thresholds);
    if (!cells->links || !cells->thresholds)
        return KN_FAIL_MEMORY(error, "the cells");
    draw_links(&model->network, plan, cells->links);
    return KN_OK;
}

static kn_status condition(kn_model *model, const kn_ops *ops, const uint64_t *packed,
                           uint32_t frames, kn_error *error) {
    uint32_t allowed = (uint32_t)(model->network.firing * frames);
    return ops->set_thresholds(&model->plan, &model->cells, packed, frames, allowed, error);
}

static kn_stored_cells stored(const kn_model *model) {
    return (kn_stored_cells){model->cells.thresholds, model->plan.cells, model->plan.inputs};
}

const kn_cell_kind kn_paper_cells = {
    .name = "paper",
    .check = check,
    .create = create,
    .condition = condition,
    .stored = stored,
    .fill_reference = fill_reference,
};
