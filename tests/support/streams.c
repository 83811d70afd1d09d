#include "tests/support/streams.h"

#include <string.h>

#include "base/arith.h"
#include "kenyon/source.h"
#include "tests/support/check.h"

static uint8_t frames[DRAWN_FRAMES][DRAWN_PIXELS];
static kn_origin origins[DRAWN_FRAMES];

static void draw_once(void) {
    static size_t drawn;
    if (drawn)
        return;
    kn_source *pen;
    assert_ok(kn_source_open(&(kn_source_part){"pen", NULL}, 1, NULL, &pen, &test_error));
    assert_ok(kn_source_read(pen, frames[0], origins, DRAWN_FRAMES, &drawn, &test_error));
    assert_int_equal(drawn, DRAWN_FRAMES);
    kn_source_close(pen);
}

const uint8_t *drawn_frame(size_t index) {
    draw_once();
    return (const uint8_t *)frames + index * DRAWN_PIXELS;
}

uint32_t drawn_label(size_t index) {
    draw_once();
    return (uint32_t)origins[index].label;
}

kn_model *small_model(kn_net net) {
    kn_network network;
    kn_model *model;
    kn_network_defaults(&network, sizeof network, net);
    network.cells = 512;
    if (net == KN_NET_EDGE) {
        network.cells += network.early_cells = 512;
        network.early_lead = 0.5;
    }
    assert_ok(kn_model_create(&network, drawn_frame(0), 300, NULL, 0, &model, &test_error));
    return model;
}

kn_model *reloaded(const kn_model *model) {
    const char *path = scratch_path("reloaded.model");
    kn_model *copy;
    assert_ok(kn_model_save(model, path, &test_error));
    assert_ok(kn_model_load(path, &copy, &test_error));
    return copy;
}

kn_pipeline_settings learning_settings(bool live, const char *backend, const char *schedule,
                                       uint32_t batch) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.learn = 1;
    settings.live = live;
    settings.backend = backend;
    settings.schedule = schedule;
    settings.batch = batch;
    settings.threads = 2;
    return settings;
}

kn_pipeline *open_pipeline(kn_model *model, kn_pipeline_settings settings) {
    kn_pipeline *pipeline;
    assert_ok(kn_pipeline_open(model, &settings, &pipeline, &test_error));
    return pipeline;
}

kn_packer *packer_for(const kn_model *model) {
    kn_network network;
    kn_packer *packer;
    kn_model_network(model, &network, sizeof network);
    assert_ok(kn_packer_open(&network, &packer, &test_error));
    return packer;
}

void fill_with_drawn(kn_pipeline *pipeline, kn_buffer buffer, const kn_packer *packer, size_t first,
                     size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer.tags[i] = first + i;
    if (packer)
        kn_pack(packer, drawn_frame(first), count, buffer.frames);
    else
        memcpy(buffer.frames, drawn_frame(first), count * DRAWN_PIXELS);
    assert_ok(
        (packer ? kn_pipeline_submit_packed : kn_pipeline_submit)(pipeline, count, &test_error));
}

static size_t send_some(kn_pipeline *pipeline, const kn_packer *packer, size_t first,
                        size_t count) {
    kn_buffer buffer;
    if (count == 0 || kn_pipeline_acquire(pipeline, &buffer, 0, &test_error) == KN_AGAIN)
        return 0;
    count = KN_MIN(count, buffer.capacity);
    fill_with_drawn(pipeline, buffer, packer, first, count);
    return count;
}

void answer_drawn(kn_pipeline *pipeline, const kn_packer *packer, size_t first, size_t count,
                  kn_answer *answers) {
    for (size_t sent = 0, answered = 0; answered < count;) {
        size_t moved = send_some(pipeline, packer, first + sent, count - sent);
        sent += moved;
        if (moved)
            continue;
        assert_ok(kn_pipeline_poll(pipeline, answers + answered, count - answered, &moved, 60000,
                                   &test_error));
        answered += moved;
    }
}

kn_reward judged(kn_answer answer) {
    bool is_right = answer.class_index == drawn_label(answer.tag);
    return (kn_reward){answer.sequence, is_right ? KN_RIGHT : KN_WRONG, 0};
}
