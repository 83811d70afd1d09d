/* Frames and models that are in memory. */
#include <stdlib.h>

#include "kenyon/run.h"
#include "tests/support/check.h"
#include "tests/support/streams.h"

static kn_answer answers[DRAWN_FRAMES];
static int32_t classes[DRAWN_FRAMES];

static kn_frame_run drawn_run(size_t first, size_t count, bool is_labelled) {
    for (size_t i = 0; i < DRAWN_FRAMES; i++)
        classes[i] = (int32_t)drawn_label(i);
    return (kn_frame_run){.size = sizeof(kn_frame_run),
                          .count = count,
                          .frames = drawn_frame(first),
                          .answers = answers,
                          .classes = is_labelled ? classes + first : NULL};
}

static uint64_t conclude(kn_pipeline *pipeline, kn_model *model) {
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    uint64_t hash = kn_model_hash(model);
    kn_pipeline_close(pipeline);
    kn_model_free(model);
    return hash;
}

static uint64_t learn_one_by_one(kn_net net) {
    kn_model *model = small_model(net);
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(false, "cpu", "lockstep", 1));
    for (size_t i = 0; i < DRAWN_FRAMES; i++) {
        answer_drawn(pipeline, NULL, i, 1, answers);
        kn_reward reward = judged(answers[0]);
        assert_ok(kn_pipeline_reward(pipeline, &reward, 1, &test_error));
    }
    return conclude(pipeline, model);
}

static void a_run_in_slices_learns_what_single_frames_do(void **state) {
    (void)state;
    for (kn_net net = KN_NET_LOCAL; net <= KN_NET_PAPER; net++) {
        kn_model *model = small_model(net);
        kn_pipeline *pipeline = open_pipeline(model, learning_settings(false, "cpu", "queue", 97));
        kn_frame_run first = drawn_run(0, 1000, true), rest = drawn_run(1000, 1600, true);
        assert_ok(kn_run_frames(pipeline, &first, KN_FOREVER, &test_error));
        while (kn_run_frames(pipeline, &rest, 0, &test_error) == KN_AGAIN)
            continue;
        assert_int_equal(rest.answered, rest.count);
        assert_int_equal(answers[1599].tag, 1599);
        assert_int_equal(conclude(pipeline, model), learn_one_by_one(net));
    }
}

static void the_answers_of_a_run_that_was_left_are_dropped(void **state) {
    (void)state;
    for (int live = 0; live <= 1; live++) {
        kn_model *model = small_model(KN_NET_LOCAL);
        kn_pipeline *pipeline = open_pipeline(model, learning_settings(live, "cpu", "queue", 64));
        kn_frame_run left = drawn_run(0, 2000, !live), next = drawn_run(0, 300, !live);
        assert_int_equal(kn_run_frames(pipeline, &left, 0, &test_error), KN_AGAIN);
        assert_true(left.submitted > left.answered);
        assert_ok(kn_run_frames(pipeline, &next, KN_FOREVER, &test_error));
        assert_int_equal(answers[0].sequence, left.submitted);
        assert_int_equal(answers[299].tag, 299);
        conclude(pipeline, model);
    }
}

static kn_status check_origins(void *seen, const kn_answer *given, const kn_origin *origins,
                               size_t count, kn_error *error) {
    (void)error;
    for (size_t i = 0; i < count; i++, ++*(uint64_t *)seen) {
        assert_int_equal(given[i].tag, *(uint64_t *)seen);
        assert_int_equal(origins[i].index, given[i].tag);
    }
    return KN_OK;
}

static void a_run_of_a_source_takes_no_leftovers_for_its_own(void **state) {
    (void)state;
    for (int live = 0; live <= 1; live++) {
        kn_model *model = small_model(KN_NET_LOCAL);
        kn_pipeline *pipeline = open_pipeline(model, learning_settings(live, "cpu", "queue", 64));
        kn_frame_run left = drawn_run(0, 2000, !live);
        assert_int_equal(kn_run_frames(pipeline, &left, 0, &test_error), KN_AGAIN);
        assert_true(left.submitted > left.answered);
        kn_source_settings drawing;
        kn_source_defaults(&drawing, sizeof drawing);
        drawing.limit = 50;
        kn_source *source;
        assert_ok(
            kn_source_open(&(kn_source_part){"pen", NULL}, 1, &drawing, &source, &test_error));
        uint64_t seen = 0;
        kn_run_settings settings = {sizeof settings, check_origins, .context = &seen};
        assert_ok(kn_run(pipeline, source, &settings, &test_error));
        assert_int_equal(seen, 50);
        kn_source_close(source);
        conclude(pipeline, model);
    }
}

static void a_run_that_cannot_work_is_refused(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(false, "cpu", "queue", 64));
    kn_frame_run run = drawn_run(0, 10, false);
    assert_refused(kn_run_frames(pipeline, &run, 0, &test_error), KN_ERR_ARGUMENT, "each frame's");
    run = (kn_frame_run){0};
    assert_refused(kn_run_frames(pipeline, &run, 0, &test_error), KN_ERR_ARGUMENT, "its size");
    run = drawn_run(0, 10, true);
    assert_ok(kn_pipeline_acquire(pipeline, &(kn_buffer){0}, 0, &test_error));
    assert_refused(kn_run_frames(pipeline, &run, 0, &test_error), KN_ERR_ARGUMENT, "is held");
    assert_ok(kn_pipeline_submit(pipeline, 0, &test_error));
    kn_pipeline_finish(pipeline);
    assert_refused(kn_run_frames(pipeline, &run, 0, &test_error), KN_ERR_ARGUMENT, "finished");
    conclude(pipeline, model);
}

static void a_model_goes_to_bytes_and_back(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_PAPER), *back;
    size_t room = kn_model_max_bytes(model), size;
    uint8_t *bytes = malloc(room);
    assert_refused(kn_model_save_bytes(model, bytes, room - 1, &size, &test_error), KN_ERR_ARGUMENT,
                   "needs room");
    assert_ok(kn_model_save_bytes(model, bytes, room, &size, &test_error));
    assert_refused(kn_model_load_bytes(bytes, 0, &back, &test_error), KN_ERR_FORMAT, "no bytes");
    assert_refused(kn_model_load_bytes(bytes, size - 1, &back, &test_error), KN_ERR_FORMAT, "cut");
    assert_ok(kn_model_load_bytes(bytes, size, &back, &test_error));
    assert_int_equal(kn_model_hash(back), kn_model_hash(model));
    kn_model_free(back);
    kn_model_free(model);
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_in_slices_learns_what_single_frames_do),
        cmocka_unit_test(the_answers_of_a_run_that_was_left_are_dropped),
        cmocka_unit_test(a_run_of_a_source_takes_no_leftovers_for_its_own),
        cmocka_unit_test(a_run_that_cannot_work_is_refused),
        cmocka_unit_test(a_model_goes_to_bytes_and_back),
    };
    return run_all_tests(tests, NULL, NULL);
}
