#include "pipeline/model/format.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "kenyon/pipeline.h"
#include "stages/detector.h"
#include "stages/network.h"
#include "stages/stored_frames.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "model files are little-endian");

/* One walk over a model's parts serves reading, writing, measuring and hashing. */
typedef struct walk {
    const uint8_t *in;
    uint8_t *out;
    size_t at, size;
    bool hashes;
    uint64_t hash;
} walk;

/* Reading past the end leaves `value` alone; `at` tells afterwards. */
static void visit(walk *body, void *value, size_t bytes) {
    if (body->in && body->at + bytes <= body->size)
        memcpy(value, body->in + body->at, bytes);
    if (body->out)
        memcpy(body->out + body->at, value, bytes);
    for (size_t done = 0; body->hashes && done < bytes; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (char *)value + done, KN_MIN(bytes - done, sizeof word));
        body->hash = kn_mix(body->hash ^ word);
    }
    body->at += bytes;
}

/* It starts the stored frames, where a detector would start with its count of cells. */
#define STORED_MARK UINT32_MAX

static bool has_stored_part(const kn_model *model) {
    static const kn_exploration none[2];
    return model->stored.capacity || model->has_relearned ||
           memcmp(&model->exploration, none, sizeof *none) != 0 ||
           memcmp(model->snapshot_explorations, none, sizeof none) != 0;
}

/* Format 2 has more settings, and may end with stored frames and a detector. */
static const size_t settings_in_format[KN_MODEL_FORMAT + 1] = {[1] = 24, [2] = 29};

/* The oldest that holds all that is hashed, so that hashes and checksums stay what they were. */
static uint32_t hashed_format(const kn_model *model) {
    kn_network implied;
    kn_network_defaults(&implied, sizeof implied, KN_NET_LOCAL);
    for (size_t index = settings_in_format[1]; index < settings_in_format[2]; index++)
        if (kn_setting_bits(&model->network, index) != kn_setting_bits(&implied, index))
            return 2;
    return model->detector ? 2 : 1;
}

uint32_t kn_model_format(const kn_model *model) {
    return has_stored_part(model) ? 2 : hashed_format(model);
}

static void visit_network(walk *body, uint32_t format, kn_network *network) {
    for (size_t index = 0; index < settings_in_format[format]; index++) {
        uint64_t bits = kn_setting_bits(network, index);
        visit(body, &bits, sizeof bits);
        if (body->in)
            kn_setting_from_bits(network, index, bits);
    }
}

static void visit_classes(walk *body, kn_classes *classes) {
    visit(body, &classes->count, sizeof classes->count);
    visit(body, classes->names, KN_MIN(classes->count, KN_MAX_CLASSES) * sizeof *classes->names);
}

static void visit_array(walk *body, const kn_plan *plan, void *array, size_t entry_bytes,
                        uint32_t classes) {
    for (uint32_t class_index = 0; class_index < classes; class_index++)
        for (uint32_t cell = 0; cell < plan->cells; cell++)
            visit(body, (char *)array + kn_weight_at(plan, class_index, cell) * entry_bytes,
                  entry_bytes);
}

static void visit_cells_and_weights(walk *body, kn_model *model) {
    const kn_plan *plan = &model->plan;
    kn_stored_cells cells = kn_cell_kind_of(plan)->stored(model);
    visit(body, cells.values, cells.count * sizeof *cells.values);
    visit_array(body, plan, model->weights, sizeof(int16_t), model->classes.count);
    if (kn_rule_of(plan)->has_average)
        visit_array(body, plan, model->average, sizeof(int32_t), model->classes.count);
}

static void visit_place(walk *body, kn_model *model) {
    visit(body, &model->sequence, sizeof model->sequence);
    visit(body, &model->lag, sizeof model->lag);
    visit(body, model->snapshot_classes, sizeof model->snapshot_classes);
}

static void visit_snapshots(walk *body, kn_model *model) {
    for (int i = 0; model->lag > 0 && i < 2; i++)
        visit_array(body, &model->plan, model->snapshots[i], sizeof(int16_t),
                    model->snapshot_classes[i]);
}

static void visit_exploration(walk *body, kn_exploration *exploration, uint32_t classes) {
    visit(body, &exploration->wrong_share, sizeof exploration->wrong_share);
    visit(body, exploration->unproven, classes);
}

static void visit_stored_counts(walk *body, kn_model *model) {
    kn_examples *stored = &model->stored;
    visit(body, &model->has_relearned, sizeof model->has_relearned);
    visit_exploration(body, &model->exploration, model->classes.count);
    for (int i = 0; i < 2; i++)
        visit_exploration(body, &model->snapshot_explorations[i], model->snapshot_classes[i]);
    visit(body, stored->held, model->classes.count * sizeof *stored->held);
    visit(body, stored->offered, model->classes.count * sizeof *stored->offered);
}

static void visit_stored_frames(walk *body, kn_model *model) {
    for (uint32_t i = 0; i < model->classes.count; i++)
        if (model->stored.held[i])
            visit(body, kn_example_at(&model->stored, i, 0),
                  model->stored.held[i] * model->stored.frame_bytes);
}

static void visit_window_settings(walk *body, kn_network *settings) {
    uint32_t *values[] = {&settings->cells,  &settings->on,    &settings->off,
                          &settings->shifts, &settings->edges, &settings->levels};
    for (size_t i = 0; i < KN_COUNT(values); i++)
        visit(body, values[i], sizeof *values[i]);
}

static void visit_window_arrays(walk *body, kn_window_network *network) {
    const kn_plan *plan = &network->plan;
    visit(body, &network->bias, sizeof network->bias);
    visit(body, network->cells.taps, sizeof(uint16_t) * plan->cells * (plan->on + plan->off));
    visit(body, network->table, sizeof(int16_t) * plan->cells * KN_CLASS_GROUP);
    visit(body, network->rates, plan->cells);
}

static void visit_detector(walk *body, kn_detector *detector) {
    for (size_t role = 0; detector && role < KN_ROLES; role++) {
        visit_window_settings(body, &detector->networks[role].settings);
        visit_window_arrays(body, &detector->networks[role]);
    }
}

uint64_t kn_model_hash(const kn_model *model) {
    kn_model *unchanged = (kn_model *)model;
    walk body = {.hashes = true};
    visit_network(&body, hashed_format(model), &unchanged->network);
    visit_classes(&body, &unchanged->classes);
    visit_cells_and_weights(&body, unchanged);
    visit_detector(&body, model->detector);
    return body.hash;
}

size_t kn_model_encode(const kn_model *model, uint8_t *bytes) {
    kn_model *unchanged = (kn_model *)model;
    walk body = {.out = bytes};
    visit_network(&body, kn_model_format(model), &unchanged->network);
    visit_classes(&body, &unchanged->classes);
    visit_place(&body, unchanged);
    visit_cells_and_weights(&body, unchanged);
    visit_snapshots(&body, unchanged);
    if (has_stored_part(model)) {
        visit(&body, (uint32_t[]){STORED_MARK, model->stored.capacity}, 2 * sizeof(uint32_t));
        visit_stored_counts(&body, unchanged);
        visit_stored_frames(&body, unchanged);
    }
    visit_detector(&body, model->detector);
    return body.at;
}

static kn_status take_classes(walk *body, kn_model *model, kn_error *error) {
    kn_classes listed = {0};
    visit_classes(body, &listed);
    if (listed.count == 0 || listed.count > KN_MAX_CLASSES)
        return KN_FAIL(error, KN_ERR_FORMAT, "it lists %u classes", listed.count);
    for (uint32_t i = 0; i < listed.count; i++) {
        if (listed.names[i][KN_MAX_NAME] != '\0')
            return KN_FAIL(error, KN_ERR_FORMAT, "a class name is not terminated");
        KN_TRY(kn_classes_add(&model->classes, listed.names[i], error));
    }
    return KN_OK;
}

static bool is_place_sound(const kn_model *model) {
    for (int i = 0; i < 2; i++)
        if (model->snapshot_classes[i] == 0 || model->snapshot_classes[i] > model->classes.count)
            return false;
    return model->lag <= KN_MAX_LAG && model->sequence < UINT64_C(1) << 62;
}

/* The kernels rely on these bounds, for their indices and their narrow sums. */
static bool are_values_sound(const kn_model *model) {
    const kn_plan *plan = &model->plan;
    kn_stored_cells cells = kn_cell_kind_of(plan)->stored(model);
    for (size_t i = 0; i < cells.count; i++)
        if (cells.values[i] > cells.most)
            return false;
    int32_t most = kn_rule_of(plan)->weight_bound(model);
    for (size_t at = 0; at < kn_weight_count(plan, model->classes.count); at++)
        if (abs(model->weights[at]) > most ||
            llabs(model->average[at]) > (int64_t)plan->clip * 65536 ||
            abs(model->snapshots[0][at]) > KN_TABLE_MAX ||
            abs(model->snapshots[1][at]) > KN_TABLE_MAX)
            return false;
    return true;
}

static bool is_window_network_sound(const kn_window_network *network) {
    const kn_plan *plan = &network->plan;
    for (size_t i = 0; i < (size_t)plan->cells * (plan->on + plan->off); i++)
        if (network->cells.taps[i] >= plan->inputs)
            return false;
    int32_t most = 0;
    for (size_t at = 0; at < (size_t)plan->cells * KN_CLASS_GROUP; at++)
        most = KN_MAX(most, abs(network->table[at]));
    for (size_t output = 0; output < KN_CLASS_GROUP; output++)
        if (llabs(network->bias.of[output]) > KN_MOST_BIAS)
            return false;
    return most <= KN_TABLE_MAX && plan->planes == KN_PLANES_EDGE;
}

static kn_status take_detector(walk *body, kn_model *model, kn_error *error) {
    if (model->plan.width != KN_WINDOW_SIDE || model->plan.height != KN_WINDOW_SIDE)
        return KN_FAIL(error, KN_ERR_FORMAT, "it has a detector, but its frames are not 28x28");
    for (uint32_t digit = 0; digit < 10; digit++)
        if (kn_classes_find(&model->classes, (char[]){(char)('0' + digit), '\0'}) != digit ||
            model->classes.count < 10)
            return KN_FAIL(error, KN_ERR_FORMAT,
                           "it has a detector, but its first classes are not 0 to 9");
    if (model->plan.planes != KN_PLANES_EDGE || model->plan.rule != KN_RULE_LOCAL)
        return KN_FAIL(error, KN_ERR_FORMAT, "it has a detector, but is not of the network `edge`");
    KN_TRY(kn_detector_create(&model->detector, error));
    for (kn_window_role role = 0; role < KN_ROLES; role++) {
        kn_window_network *network = &model->detector->networks[role];
        kn_network settings;
        kn_window_defaults(&settings, role);
        visit_window_settings(body, &settings);
        if (body->at > body->size)
            return KN_FAIL(error, KN_ERR_FORMAT, "its detector is cut off");
        if (settings.cells > KN_MOST_WINDOW_CELLS)
            return KN_FAIL(error, KN_ERR_FORMAT,
                           "a network of its detector has %u cells, and the limit is %d",
                           settings.cells, KN_MOST_WINDOW_CELLS);
        KN_TRY(kn_window_network_create(network, &settings, error));
        visit_window_arrays(body, network);
        if (!is_window_network_sound(network))
            return KN_FAIL(error, KN_ERR_FORMAT, "a cell or a weight is out of range");
        KN_TRY(kn_window_network_prepare(network, &model->detector->ops, error));
    }
    return KN_OK;
}

static kn_status take_stored_part(walk *body, kn_model *model, kn_error *error) {
    const kn_plan *plan = &model->plan;
    kn_examples *stored = &model->stored;
    uint32_t start[2] = {0};
    visit(&(walk){body->in, .at = body->at, .size = body->size}, start, sizeof start);
    if (start[0] != STORED_MARK)
        return KN_OK;
    body->at += sizeof start;
    if (start[1] > kn_most_stored_frames(plan) ||
        (start[1] && plan->clip > KN_MOST_CLIP_TO_REPLAY) || !kn_rule_of(plan)->can_rehearse)
        return KN_FAIL(error, KN_ERR_FORMAT, "it stores more frames than its network can");
    KN_TRY(kn_examples_open(stored, start[1], kn_stored_frame_bytes(plan), error));
    visit_stored_counts(body, model);
    for (uint32_t i = 0; i < model->classes.count; i++)
        if (stored->held[i] > KN_MIN(stored->capacity, stored->offered[i]) ||
            stored->offered[i] >> 62)
            return KN_FAIL(error, KN_ERR_FORMAT, "a count of stored frames is out of range");
    visit_stored_frames(body, model);
    return KN_OK;
}

static kn_status take_contents(walk *body, uint32_t format, kn_model *model, kn_error *error) {
    KN_TRY(take_classes(body, model, error));
    visit_place(body, model);
    if (!is_place_sound(model))
        return KN_FAIL(error, KN_ERR_FORMAT, "its sequence, lag or snapshots are out of range");
    visit_cells_and_weights(body, model);
    visit_snapshots(body, model);
    if (format > 1)
        KN_TRY(take_stored_part(body, model, error));
    if (format > 1 && body->at < body->size)
        KN_TRY(take_detector(body, model, error));
    if (body->at != body->size)
        return KN_FAIL(error, KN_ERR_FORMAT, "its settings call for %zu bytes, and it has %zu",
                       body->at, body->size);
    if (!are_values_sound(model))
        return KN_FAIL(error, KN_ERR_FORMAT, "a cell or a weight is out of range");
    return KN_OK;
}

kn_status kn_model_decode(uint32_t format, const uint8_t *bytes, size_t size, kn_model **model,
                          kn_error *error) {
    walk body = {.in = bytes, .size = size};
    kn_network network;
    kn_model *made;
    kn_network_defaults(&network, sizeof network, KN_NET_LOCAL);
    visit_network(&body, format, &network);
    if (body.at > size || network.cells > size)
        return KN_FAIL(error, KN_ERR_FORMAT, "it is too short for its settings");
    KN_TRY(kn_model_allocate(&network, &made, error));
    kn_status status = take_contents(&body, format, made, error);
    if (status == KN_OK)
        *model = made;
    else
        kn_model_free(made);
    return status;
}
