#include "pipeline/core/internal.h"
#include "pipeline/model/format.h"
#include "stages/detector.h"
#include "tests/fuzz/support/fuzz.h"

enum { SAMPLE = 256 };

const uint8_t *tiny_frames(void) {
    static uint8_t frames[SAMPLE * TINY_PIXELS];
    static bool is_made;
    for (size_t i = 0; !is_made && i < sizeof frames; i++)
        frames[i] = kn_mix(i) % 3 ? 0 : UINT8_MAX;
    is_made = true;
    return frames;
}

static void condition(kn_net cell_kind, kn_net rule, kn_bytes *body) {
    static const char *const classes[] = {"0", "1", "two"};
    kn_network network;
    kn_network_defaults(&network, sizeof network, cell_kind);
    network.rule = rule;
    network.width = network.height = TINY_SIDE;
    network.cells = 12;
    network.window = 6;
    network.on = network.off = network.beta = 2;
    network.firing = 0.3;
    kn_model *model;
    REQUIRE(kn_model_create(&network, tiny_frames(), SAMPLE, classes, 3, &model, NULL) == KN_OK);
    kn_model_encode(model, kn_bytes_extend(body, kn_model_encode(model, NULL)));
    kn_model_free(model);
}

kn_model *tiny_model(kn_net cell_kind, kn_net rule) {
    static kn_bytes bodies[2][2];
    kn_bytes *body = &bodies[cell_kind][rule];
    if (!body->size)
        condition(cell_kind, rule, body);
    kn_model *model;
    REQUIRE(kn_model_decode(1, body->data, body->size, &model, NULL) == KN_OK);
    return model;
}

static void add_detector(kn_model *model) {
    static const uint32_t favoured[KN_ROLES] = {KN_NOTHING, KN_ANY_DIGIT, KN_ZERO + 7};
    REQUIRE(kn_detector_create(&model->detector, NULL) == KN_OK);
    for (kn_window_role role = 0; role < KN_ROLES; role++) {
        kn_window_network *network = &model->detector->networks[role];
        kn_network settings;
        kn_window_defaults(&settings, role);
        settings.cells = 4;
        settings.on = settings.off = 1;
        REQUIRE(kn_window_network_create(network, &settings, NULL) == KN_OK);
        for (size_t i = 0; i < 2 * (size_t)settings.cells; i++)
            network->cells.taps[i] = (uint16_t)(kn_mix(i) % network->plan.inputs);
        network->bias.of[favoured[role]] = 8 * KN_SCORE_UNIT;
    }
}

static void condition_detecting(kn_bytes *body) {
    static const char *const digits[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
    kn_network network;
    kn_network_defaults(&network, sizeof network, KN_NET_EDGE);
    network.cells = 4;
    network.on = network.off = 1;
    kn_model *model;
    REQUIRE(kn_model_create(&network, tiny_frames(), SAMPLE * TINY_PIXELS / KN_WINDOW_PIXELS,
                            digits, KN_COUNT(digits), &model, NULL) == KN_OK);
    add_detector(model);
    kn_model_encode(model, kn_bytes_extend(body, kn_model_encode(model, NULL)));
    kn_model_free(model);
}

kn_model *tiny_detecting_model(void) {
    static kn_bytes body;
    if (!body.size)
        condition_detecting(&body);
    kn_model *model;
    REQUIRE(kn_model_decode(2, body.data, body.size, &model, NULL) == KN_OK);
    return model;
}

kn_fields *tiny_fields(void) {
    kn_settling settling;
    kn_settling_defaults(&settling, sizeof settling);
    settling.never_falls = 1;
    kn_field list[] = {{sizeof *list, "a", .settling = &settling},
                       {sizeof *list, "b", .pattern = "?#"}};
    for (size_t i = 0; i < KN_COUNT(list); i++)
        REQUIRE(kn_field_place(&list[i], (double[]){24.0 * i, 0, 24, 40}, 4, NULL) == KN_OK);
    kn_fields *fields;
    REQUIRE(kn_fields_open(list, KN_COUNT(list), NULL, &fields, NULL) == KN_OK);
    return fields;
}

kn_pipeline_settings tiny_pipeline(kn_mode mode) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = "scalar";
    settings.schedule = "lockstep";
    settings.learn = mode != KN_MODE_READING;
    settings.live = mode == KN_MODE_LIVE;
    settings.keep = 16;
    settings.batch = TINY_FRAMES;
    settings.depth = 2;
    settings.threads = 1;
    return settings;
}

void run_tiny(kn_pipeline *pipeline, const uint8_t *frames, uint32_t *answers) {
    size_t pixels = kn_pipeline_model(pipeline)->plan.pixels;
    kn_pipeline_settings settings;
    kn_pipeline_describe(pipeline, &settings, sizeof settings);
    kn_buffer buffer;
    REQUIRE(kn_pipeline_acquire(pipeline, &buffer, KN_FOREVER, NULL) == KN_OK);
    for (size_t at = 0; at < TINY_FRAMES * pixels; at++)
        buffer.frames[at] = frames[at % (TINY_FRAMES * TINY_PIXELS)];
    REQUIRE(kn_pipeline_submit(pipeline, TINY_FRAMES, NULL) == KN_OK);
    for (uint32_t i = 0; i < TINY_FRAMES; i++) {
        kn_answer answer;
        size_t count;
        REQUIRE(kn_pipeline_poll(pipeline, &answer, 1, &count, KN_FOREVER, NULL) == KN_OK);
        REQUIRE(kn_pipeline_class_name(pipeline, answer.class_index));
        kn_reward reward = {answer.sequence, i % (KN_LABEL + 1), 0};
        REQUIRE(!settings.learn || kn_pipeline_reward(pipeline, &reward, 1, NULL) == KN_OK);
        if (answers)
            answers[i] = answer.class_index;
    }
}
