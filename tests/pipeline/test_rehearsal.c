/* Rehearsal, and the probe that it shares with the protocol's `cells`. */
#include <string.h>

#include "kenyon/recording.h"
#include "stages/probe.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"
#include "tests/support/streams.h"

enum { SIDE = 28, TAUGHT = 1500, TRIED = 300, EXAMPLES = 4 };

static kn_answer answers[DRAWN_FRAMES];

static kn_pipeline_settings live_on(const char *backend, const char *schedule, uint32_t batch) {
    return learning_settings(true, backend, schedule, batch);
}

static void label(kn_pipeline *pipeline, uint64_t sequence, uint32_t class_index) {
    kn_reward reward = {sequence, KN_LABEL, class_index};
    assert_ok(kn_pipeline_reward(pipeline, &reward, 1, &test_error));
}

/* With a `shift`, its classes are not the digits that they are named for. */
static kn_model *taught_model(uint32_t shift) {
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_pipeline *pipeline = open_pipeline(model, live_on("cpu", "auto", 256));
    answer_drawn(pipeline, NULL, 0, TAUGHT, answers);
    for (size_t i = 0; i < TAUGHT; i++)
        label(pipeline, i, (drawn_label(i) + shift) % 10);
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    kn_pipeline_close(pipeline);
    return model;
}

static size_t count_right(kn_pipeline *pipeline, uint32_t shift) {
    size_t right = 0;
    answer_drawn(pipeline, NULL, TAUGHT, TRIED, answers);
    for (size_t i = 0; i < TRIED; i++)
        right += answers[i].class_index == (drawn_label(TAUGHT + i) + shift) % 10;
    return right;
}

static void draw_cross(uint32_t variant, uint8_t *frame) {
    uint32_t left = 11 + variant % 3, top = 11 + variant / 3 % 3;
    for (uint32_t y = 0; y < SIDE; y++)
        for (uint32_t x = 0; x < SIDE; x++)
            *frame++ = x - 4 < 20 && y - 4 < 20 && (x - left < 3 || y - top < 3) ? 255 : 0;
}

static kn_answer answer_cross(kn_pipeline *pipeline, const kn_packer *packer, uint32_t variant) {
    uint8_t frame[DRAWN_PIXELS];
    kn_buffer buffer;
    kn_answer answer;
    size_t count;
    draw_cross(variant, frame);
    assert_ok(kn_pipeline_acquire(pipeline, &buffer, KN_FOREVER, &test_error));
    if (packer)
        kn_pack(packer, frame, 1, buffer.frames);
    else
        memcpy(buffer.frames, frame, sizeof frame);
    buffer.tags[0] = variant;
    assert_ok((packer ? kn_pipeline_submit_packed : kn_pipeline_submit)(pipeline, 1, &test_error));
    assert_ok(kn_pipeline_poll(pipeline, &answer, 1, &count, KN_FOREVER, &test_error));
    return answer;
}

static uint32_t teach_cross(kn_pipeline *pipeline, const kn_packer *packer, uint32_t variant) {
    uint32_t cross, lessons;
    uint64_t sequence = answer_cross(pipeline, packer, variant).sequence;
    assert_ok(kn_pipeline_class(pipeline, "cross", &cross, &test_error));
    label(pipeline, sequence, cross);
    assert_ok(kn_pipeline_rehearse(pipeline, sequence, &lessons, &test_error));
    return lessons;
}

/* In the second model a drawn 3 is a "4", and to teach it as a "3" would undo all that it knows. */
static void test_a_new_class_leaves_the_old_ones_whatever_they_are(void **state) {
    (void)state;
    for (uint32_t shift = 0; shift < 2; shift++) {
        kn_model *model = taught_model(shift);
        kn_pipeline *pipeline = open_pipeline(model, live_on("cpu", "auto", 256));
        size_t before = count_right(pipeline, shift);
        uint64_t lessons = 0;
        for (uint32_t variant = 0; variant < EXAMPLES; variant++)
            lessons += 1 + teach_cross(pipeline, NULL, variant);
        for (uint32_t variant = EXAMPLES; variant < 9; variant++)
            assert_int_equal(answer_cross(pipeline, NULL, variant).class_index, 10);
        assert_true(before > TRIED * 3 / 4);
        assert_true(count_right(pipeline, shift) > before - TRIED / 10);
        assert_ok(kn_pipeline_sync(pipeline, &test_error));
        assert_int_equal(kn_model_sequence(model), TAUGHT + lessons);
        kn_pipeline_close(pipeline);
        kn_model_free(model);
    }
}

/* Digits are labelled first, so that the rehearsals have kept examples of other classes. */
static void play(kn_pipeline *pipeline, const kn_packer *packer, bool syncs) {
    answer_drawn(pipeline, packer, 0, 200, answers);
    for (size_t i = 0; i < 200; i++)
        label(pipeline, answers[i].sequence, drawn_label(i));
    for (uint32_t variant = 0; variant < 2; variant++) {
        if (syncs)
            assert_ok(kn_pipeline_sync(pipeline, &test_error));
        teach_cross(pipeline, packer, variant);
    }
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
}

static uint64_t hash_after_play(kn_pipeline_settings settings, bool packs, bool syncs) {
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_packer *packer = packs ? packer_for(model) : NULL;
    kn_pipeline *pipeline = open_pipeline(model, settings);
    play(pipeline, packer, syncs);
    kn_pipeline_close(pipeline);
    kn_packer_close(packer);
    uint64_t hash = kn_model_hash(model);
    kn_model_free(model);
    return hash;
}

static void test_it_gives_the_same_bits_everywhere(void **state) {
    (void)state;
    uint64_t wanted = hash_after_play(live_on("scalar", "auto", 7), false, false);
    assert_int_equal(hash_after_play(live_on("cpu", "lockstep", 64), true, false), wanted);
    assert_int_equal(hash_after_play(live_on("cpu", "queue", 1000), false, true), wanted);
}

static void test_it_gives_the_same_bits_on_the_gpu(void **state) {
    (void)state;
    require_gpu();
    assert_int_equal(hash_after_play(live_on("cuda", "auto", 100), false, false),
                     hash_after_play(live_on("scalar", "auto", 7), false, false));
}

static void test_it_is_recorded_and_replayed(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_LOCAL), *again = reloaded(model);
    kn_pipeline *pipeline = open_pipeline(model, live_on("cpu", "queue", 64));
    kn_recorder *recorder;
    assert_ok(kn_recorder_attach(pipeline, scratch_path("run.lz4"), &recorder, &test_error));
    play(pipeline, NULL, false);
    assert_ok(kn_recorder_close(recorder, &test_error));
    kn_pipeline_close(pipeline);
    kn_recording_info info;
    assert_ok(kn_replay(scratch_path("run.lz4"), again, NULL, &info, sizeof info, &test_error));
    assert_int_equal(kn_model_hash(again), kn_model_hash(model));
    assert_int_equal(info.frames, 202);
    kn_model_free(model);
    kn_model_free(again);
}

static void test_revert_forgets_the_examples(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_pipeline *pipeline = open_pipeline(model, live_on("cpu", "auto", 64));
    teach_cross(pipeline, NULL, 8);
    assert_ok(kn_pipeline_revert(pipeline, &test_error));
    play(pipeline, NULL, false);
    assert_int_equal(kn_model_hash(model),
                     hash_after_play(live_on("cpu", "auto", 64), false, false));
    kn_pipeline_close(pipeline);
    kn_model_free(model);
}

static void test_it_needs_a_kept_frame_with_a_class(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_pipeline_settings settings = live_on("cpu", "auto", 4);
    settings.keep = 4;
    kn_pipeline *pipeline = open_pipeline(model, settings);
    answer_drawn(pipeline, NULL, 0, 4, answers);
    const kn_reward rewards[] = {{0, KN_RIGHT, 0}, {1, KN_WRONG, 0}, {3, KN_RIGHT, 0}};
    assert_ok(kn_pipeline_reward(pipeline, rewards, KN_COUNT(rewards), &test_error));
    answer_drawn(pipeline, NULL, 4, 1, answers);
    const uint64_t refused[] = {0, 1, 2, 7, UINT64_MAX};
    for (size_t i = 0; i < KN_COUNT(refused); i++)
        assert_refused(kn_pipeline_rehearse(pipeline, refused[i], NULL, &test_error),
                       KN_ERR_ARGUMENT, "is not kept");
    assert_ok(kn_pipeline_rehearse(pipeline, 3, NULL, &test_error));
    kn_pipeline_close(pipeline);
    kn_model_free(model);
}

static void test_it_needs_live_mode_and_the_local_rule(void **state) {
    (void)state;
    for (kn_net net = 0; net < 2; net++) {
        kn_model *model = small_model(net);
        kn_pipeline *pipeline =
            open_pipeline(model, learning_settings(net == KN_NET_PAPER, "cpu", "auto", 4));
        assert_refused(kn_pipeline_rehearse(pipeline, 0, NULL, &test_error), KN_ERR_ARGUMENT,
                       "live mode and the local rule");
        kn_pipeline_close(pipeline);
        kn_model_free(model);
    }
}

/* A new model's first lesson raises the weights of just the cells that fired. */
static void test_the_probe_shows_the_cells_that_learn(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_pipeline *pipeline = open_pipeline(model, live_on("scalar", "auto", 4));
    answer_drawn(pipeline, NULL, 0, 1, answers);
    label(pipeline, 0, 3);
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    kn_probe probe = {0};
    assert_ok(kn_probe_open(&probe, model, &test_error));
    kn_probe_encode(&probe, drawn_frame(0));
    uint32_t active = 0;
    for (uint32_t cell = 0; cell < model->plan.cells; cell++) {
        uint32_t fired = probe.activity[cell / 32] >> cell % 32 & 1;
        assert_int_equal(model->weights[kn_weight_at(&model->plan, 3, cell)], fired);
        active += fired;
    }
    assert_true(active > 0);
    kn_probe_close(&probe);
    kn_pipeline_close(pipeline);
    kn_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_new_class_leaves_the_old_ones_whatever_they_are),
        cmocka_unit_test(test_it_gives_the_same_bits_everywhere),
        cmocka_unit_test(test_it_gives_the_same_bits_on_the_gpu),
        cmocka_unit_test(test_it_is_recorded_and_replayed),
        cmocka_unit_test(test_revert_forgets_the_examples),
        cmocka_unit_test(test_it_needs_a_kept_frame_with_a_class),
        cmocka_unit_test(test_it_needs_live_mode_and_the_local_rule),
        cmocka_unit_test(test_the_probe_shows_the_cells_that_learn),
    };
    return run_all_tests(tests, NULL, NULL);
}
