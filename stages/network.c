#include "stages/plan.h"

#include <math.h>

static uint32_t fixed_point(double value, int bits) {
    return (uint32_t)llround(ldexp(value, bits));
}

/* The levels are evenly spaced, and the threshold is the middle one. */
static uint8_t level_cut(const kn_network *network, uint32_t level) {
    uint32_t step = (network->threshold + 1) * 2 * (level + 1) / (network->levels + 1);
    return (uint8_t)kn_clamp((int32_t)step - 1, 0, 254);
}

void kn_plan_make(const kn_network *network, kn_plan *plan) {
    uint32_t padded_cells = kn_round_up(network->cells, KN_CELL_TILE);
    uint32_t inputs = network->width * network->height * network->levels;
    *plan = (kn_plan){
        .seed = network->seed,
        .cell_kind = network->cell_kind,
        .rule = network->rule,
        .width = network->width,
        .height = network->height,
        .levels = network->levels,
        .deskew = network->deskew,
        .pixels = network->width * network->height,
        .rows = network->height * network->levels,
        .inputs = inputs,
        .cells = network->cells,
        .padded_cells = padded_cells,
        .words = padded_cells / 32,
        .window = KN_MIN(network->window, KN_MIN(network->width, network->height)),
        .on = network->on,
        .off = network->off,
        .shifts = network->shifts,
        .link_words = kn_ceil_div(inputs, 32),
        .margin_q8 = (int32_t)fixed_point(network->margin, 8),
        .clip = (int32_t)network->clip,
        .average_shift = (int32_t)network->average,
        .read_scale = KN_TABLE_MAX / (int32_t)network->clip,
        .tanh_reach = 5 * (int32_t)network->beta,
        .p_plus_q31 = fixed_point(network->p_plus, 31),
        .p_minus_q31 = fixed_point(network->p_minus, 31),
        .guard_q16 = (int32_t)fixed_point(network->guard, 16),
    };
    for (uint32_t level = 0; level < network->levels; level++)
        plan->cuts[level] = level_cut(network, level);
}
