#include "pipeline/core/internal.h"
#include "pipeline/model/format.h"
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
