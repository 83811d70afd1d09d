#include "stages/detector.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/system.h"
#include "stages/answering.h"
#include "stages/network.h"

void kn_window_defaults(kn_network *settings, kn_window_role role) {
    kn_network_defaults(settings, sizeof *settings, KN_NET_EDGE);
    settings->deskew = 0;
    settings->width = role == KN_PROPOSER ? KN_GRID_WIDTH : KN_WINDOW_SIDE;
    settings->height = role == KN_PROPOSER ? KN_GRID_HEIGHT : KN_WINDOW_SIDE;
}

kn_status kn_window_network_create(kn_window_network *network, const kn_network *settings,
                                   kn_error *error) {
    const kn_plan *plan = &network->plan;
    *network = (kn_window_network){0};
    KN_TRY(kn_network_take(&network->settings, settings, error));
    kn_plan_make(&network->settings, &network->plan);
    network->cells.taps = kn_alloc(plan->padded_cells * sizeof(uint16_t) * (plan->on + plan->off));
    network->table = kn_alloc(kn_weight_count(plan, KN_CLASS_GROUP) * sizeof(int16_t));
    network->rates = kn_alloc(plan->padded_cells);
    return network->cells.taps && network->table && network->rates
               ? KN_OK
               : KN_FAIL_MEMORY(error, "the detector");
}

kn_status kn_window_network_prepare(kn_window_network *network, const kn_ops *ops,
                                    kn_error *error) {
    kn_free(network->layer.prepared);
    network->layer = (kn_cell_layer){.plan = &network->plan, .cells = &network->cells};
    return ops->cells[KN_CELLS_LOCAL].prepare(&network->layer, error);
}

void kn_window_network_free(kn_window_network *network) {
    kn_free(network->layer.prepared);
    kn_free(network->cells.taps);
    kn_free(network->table);
    kn_free(network->rates);
}

void kn_window_scratch_free(kn_window_scratch *scratch) {
    if (scratch->device_state)
        scratch->close_device(scratch->device_state);
    kn_free(scratch->memory);
    *scratch = (kn_window_scratch){0};
}

static kn_status reserve(kn_window_scratch *scratch, size_t bytes, kn_error *error) {
    if (bytes <= scratch->capacity)
        return KN_OK;
    kn_free(scratch->memory);
    scratch->memory = kn_alloc(bytes);
    scratch->capacity = scratch->memory ? bytes : 0;
    return scratch->memory ? KN_OK : KN_FAIL_MEMORY(error, "the detector's cells");
}

kn_status kn_window_network_fire(const kn_window_network *network, const kn_ops *ops,
                                 const uint8_t *windows, uint32_t count, kn_window_scratch *scratch,
                                 const uint32_t **activity, kn_error *error) {
    const kn_plan *plan = &network->plan;
    const kn_cell_layer *layer = &network->layer;
    const kn_cell_ops *cells = &ops->cells[KN_CELLS_LOCAL];
    size_t packed_at = kn_round_up((uint32_t)layer->scratch_bytes, KN_ALIGNMENT);
    size_t fired_at = packed_at + layer->tile_frames * kn_packed_size(plan);
    KN_TRY(reserve(scratch, fired_at + layer->tile_frames * sizeof(uint32_t) * plan->words, error));
    uint64_t *packed = (void *)((char *)scratch->memory + packed_at);
    uint32_t *fired = (void *)((char *)scratch->memory + fired_at);
    *activity = fired;
    if (cells->fire_on_pixels &&
        cells->fire_on_pixels(layer, windows, count, kn_tier_at(plan, KN_MAIN_TIER), fired,
                              scratch->memory))
        return KN_OK;
    kn_pack_tile(plan, ops, (kn_tile){.frames = windows, .count = count}, packed);
    cells->fire(layer, packed, count, 0, plan->padded_cells, fired, scratch->memory);
    return KN_OK;
}

kn_status kn_detector_create(kn_detector **detector, kn_error *error) {
    *detector = calloc(1, sizeof **detector);
    if (!*detector)
        return KN_FAIL_MEMORY(error, "the detector");
    (*detector)->references = 1;
    (*detector)->version = (*detector)->cells_version = kn_unique_number();
    return kn_ops_vector(&(*detector)->ops, "auto", error);
}

kn_detector *kn_detector_share(kn_detector *detector) {
    if (detector)
        __atomic_add_fetch(&detector->references, 1, __ATOMIC_RELAXED);
    return detector;
}

bool kn_detector_is_shared(const kn_detector *detector) {
    return __atomic_load_n(&detector->references, __ATOMIC_ACQUIRE) > 1;
}

static kn_status copy_network(const kn_window_network *from, const kn_ops *ops,
                              kn_window_network *to, kn_error *error) {
    const kn_plan *plan = &from->plan;
    KN_TRY(kn_window_network_create(to, &from->settings, error));
    memcpy(to->cells.taps, from->cells.taps,
           sizeof(uint16_t) * plan->cells * (plan->on + plan->off));
    memcpy(to->table, from->table, sizeof(int16_t) * plan->cells * KN_CLASS_GROUP);
    memcpy(to->rates, from->rates, plan->cells);
    to->bias = from->bias;
    return kn_window_network_prepare(to, ops, error);
}

kn_status kn_detector_copy(const kn_detector *from, const char *kernels, kn_window_device device,
                           kn_detector **copy, kn_error *error) {
    kn_detector *made;
    kn_status status = kn_detector_create(&made, error);
    if (status == KN_OK)
        status = kn_ops_named(&made->ops, kernels, error);
    for (size_t role = 0; status == KN_OK && role < KN_ROLES; role++)
        status = copy_network(&from->networks[role], &made->ops, &made->networks[role], error);
    if (status != KN_OK) {
        kn_detector_release(made);
        return status;
    }
    made->device = device;
    made->cells_version = from->cells_version;
    made->lessons = from->lessons;
    *copy = made;
    return KN_OK;
}

void kn_detector_release(kn_detector *detector) {
    if (!detector || __atomic_sub_fetch(&detector->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    for (size_t role = 0; role < KN_ROLES; role++)
        kn_window_network_free(&detector->networks[role]);
    free(detector);
}

kn_status kn_fail_without_detector(const char *need, kn_error *error) {
    return KN_FAIL(error, KN_ERR_ARGUMENT,
                   "%s needs a model with a detector: the bundled one, or one that started from it",
                   need);
}

void kn_window_network_score(const kn_window_network *network, const kn_ops *ops,
                             const uint32_t *activity, kn_scores *scores) {
    ops->score(&network->plan, kn_tier_at(&network->plan, KN_MAIN_TIER), activity, network->table,
               KN_CLASS_GROUP, scores->of);
    for (size_t output = 0; output < KN_CLASS_GROUP; output++)
        scores->of[output] += network->bias.of[output];
}

kn_status kn_detector_score(const kn_detector *detector, kn_window_role role,
                            const uint8_t *windows, size_t count, kn_scores *scores,
                            kn_window_scratch *scratch, kn_error *error) {
    const kn_window_network *network = &detector->networks[role];
    const kn_plan *plan = &network->plan;
    if (detector->device.score && count > 0)
        return detector->device.score(detector, role, windows, count, scores, scratch, error);
    for (size_t first = 0, taken; first < count; first += taken) {
        const uint32_t *activity;
        taken = KN_MIN(count - first, network->layer.tile_frames);
        KN_TRY(kn_window_network_fire(network, &detector->ops, windows + first * plan->pixels,
                                      (uint32_t)taken, scratch, &activity, error));
        for (size_t i = 0; i < taken; i++)
            kn_window_network_score(network, &detector->ops, activity + i * plan->words,
                                    &scores[first + i]);
    }
    return KN_OK;
}
