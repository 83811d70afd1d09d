/* The one place where public presets and settings are mapped to the tables. */
#include "stages/network.h"

#include <math.h>

const kn_planes *const kn_plane_kinds[] = {
    [KN_PLANES_GREY] = &kn_grey_planes,
    [KN_PLANES_EDGE] = &kn_edge_planes,
};

const kn_cell_kind *const kn_cell_kinds[] = {
    [KN_CELLS_LOCAL] = &kn_local_cells,
    [KN_CELLS_PAPER] = &kn_paper_cells,
};

const kn_rule *const kn_rules[] = {
    [KN_RULE_LOCAL] = &kn_local_rule,
    [KN_RULE_PAPER] = &kn_paper_rule,
};

/* The defaults that differ between networks. */
typedef struct preset {
    uint32_t cell_kind, rule, cells, sample, deskew, threshold, edges, levels, window, on, off;
    double confidence_lead;
} preset;

static const preset presets[] = {
    [KN_NET_LOCAL] = {KN_CELLS_LOCAL, KN_RULE_LOCAL, .cells = 16384, .sample = 1000, .deskew = 1,
                      .threshold = 100, .levels = 1, .window = 12, .on = 4, .off = 8,
                      .confidence_lead = 3.85},
    [KN_NET_PAPER] = {KN_CELLS_PAPER, KN_RULE_PAPER, .cells = 50000, .sample = 2048, .deskew = 0,
                      .threshold = 127, .levels = 1, .window = 12, .on = 4, .off = 8,
                      .confidence_lead = 3.85},
    [KN_NET_EDGE] = {KN_CELLS_LOCAL, KN_RULE_LOCAL, .cells = 16384, .sample = 1000, .deskew = 1,
                     .threshold = 100, .edges = 15, .levels = KN_EDGE_PLANES, .window = 16, .on = 3,
                     .off = 3, .confidence_lead = 1.8},
};

void kn_network_defaults(kn_network *network, size_t size, kn_net net) {
    bool is_known = (size_t)net < KN_COUNT(presets);
    preset chosen = presets[is_known ? net : KN_NET_LOCAL];
    if (!is_known)
        chosen.cell_kind = chosen.rule = net; /* for kn_network_check to refuse */
    kn_network defaults = {
        .seed = 1,
        .cell_kind = chosen.cell_kind,
        .rule = chosen.rule,
        .width = 28,
        .height = 28,
        .cells = chosen.cells,
        .sample = chosen.sample,
        .deskew = chosen.deskew,
        .levels = chosen.levels,
        .threshold = chosen.threshold,
        .window = chosen.window,
        .on = chosen.on,
        .off = chosen.off,
        .shifts = 5,
        .clip = 127,
        .average = 3,
        .margin = 1,
        .connectivity = 0.1,
        .firing = 0.05,
        .beta = 100,
        .start_weight = 50,
        .p_plus = 0.2,
        .p_minus = 0.01,
        .guard = 1.02,
        .edges = chosen.edges,
        .early_lead = 4,
        .confidence_lead = chosen.confidence_lead,
    };
    kn_network_give(network, size, &defaults);
}

static uint32_t fixed_point(double value, int bits) {
    return (uint32_t)llround(ldexp(value, bits));
}

void kn_plan_make(const kn_network *network, kn_plan *plan) {
    uint32_t padded_cells = kn_round_up(network->cells, KN_CELL_TILE);
    uint32_t levels = network->levels;
    uint32_t inputs = network->width * network->height * levels;
    *plan = (kn_plan){
        .seed = network->seed,
        .planes = kn_planes_for(network),
        .cell_kind = network->cell_kind,
        .rule = network->rule,
        .uses_tanh = kn_rules[network->rule]->uses_tanh,
        .width = network->width,
        .height = network->height,
        .levels = levels,
        .deskew = network->deskew,
        .pixels = network->width * network->height,
        .rows = network->height * levels,
        .inputs = inputs,
        .cells = network->cells,
        .padded_cells = padded_cells,
        .words = padded_cells / 32,
        .early_cells = network->early_cells,
        .early_lead_q8 = (int32_t)fixed_point(network->early_lead, 8),
        .confidence_lead = (float)network->confidence_lead,
        .floored_classes = network->floored_classes,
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
    kn_planes_of(plan)->plan(network, plan);
}
