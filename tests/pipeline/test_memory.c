/* Stored frames, exploration, the guard and going back: the same bits on every back end, after a
 * stop, and from a recording. */
#include <string.h>

#include "kenyon/recording.h"
#include "kenyon/rewards.h"
#include "kenyon/run.h"
#include "pipeline/model/format.h"
#include "tests/support/check.h"
#include "tests/support/streams.h"

enum { FRAMES = 1300, STEP = 50, STORED = 20 };

static kn_answer answers[DRAWN_FRAMES];

/* Of all that its file holds. It frees the model. */
static uint32_t checksum_of(kn_model *model) {
    uint32_t checksum;
    assert_ok(kn_model_checksum(model, &checksum, &test_error));
    kn_model_free(model);
    return checksum;
}

/* --- Exact mode --- */

static kn_pipeline_settings exact(const char *backend, const char *schedule, uint32_t batch,
                                  uint32_t lag) {
    kn_pipeline_settings settings = learning_settings(false, backend, schedule, batch);
    settings.stored_frames = STORED;
    settings.lag = lag;
    return settings;
}

/* From rewards alone. The model goes through its file afterwards. */
static kn_model *learn(kn_model *model, kn_pipeline_settings settings, size_t first, size_t end) {
    static int32_t classes[DRAWN_FRAMES];
    for (size_t i = first; i < end; i++)
        classes[i] = (int32_t)drawn_label(i);
    kn_pipeline *pipeline = open_pipeline(model, settings);
    kn_frame_run run = {sizeof run, end - first, drawn_frame(first), answers + first,
                        .classes = classes + first};
    assert_ok(kn_run_frames(pipeline, &run, KN_FOREVER, &test_error));
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    kn_pipeline_close(pipeline);
    kn_model *copy = reloaded(model);
    kn_model_free(model);
    return copy;
}

static void test_exact_mode_gives_the_same_bits_everywhere_and_after_stops(void **state) {
    const char *backend = backend_of(state);
    const char *schedules[] = {"lockstep", "pipelined", "queue",
                               strcmp(backend, "cuda") == 0 ? "graph" : "queue-follow"};
    const uint32_t batches[] = {500, 33, 1024, 100}, stops[] = {0, 70, 496, 1029, FRAMES};
    for (uint32_t lag = 0; lag <= 100; lag += 100) {
        kn_model *model = learn(small_model(KN_NET_EDGE),
                                exact(lag ? "scalar" : "cpu", "auto", 64, lag), 0, FRAMES);
        assert_int_equal(kn_model_sequence(model), FRAMES);
        assert_in_range(kn_model_stored_frames(model), 5 * STORED, 10 * STORED);
        uint32_t wanted = checksum_of(model);
        for (size_t i = 0; i < KN_COUNT(schedules); i++) {
            kn_pipeline_settings settings = exact(backend, schedules[i], batches[i], lag);
            settings.output = i == 1 ? "cpu" : "auto";
            model = small_model(KN_NET_EDGE);
            for (size_t stop = i % 2 ? 1 : KN_COUNT(stops) - 1; stop < KN_COUNT(stops); stop++)
                model = learn(model, settings, kn_model_sequence(model), stops[stop]);
            assert_int_equal(checksum_of(model), wanted);
        }
    }
}

static void test_frames_that_are_not_replayed_are_kept_until_they_are_stripped(void **state) {
    (void)state;
    kn_pipeline_settings settings = exact("cpu", "auto", 64, 100);
    kn_model *model = learn(small_model(KN_NET_EDGE), settings, 0, 500);
    uint64_t stored = kn_model_stored_frames(model);
    settings.stored_frames = KN_BY_NETWORK_DEFAULT;
    model = learn(model, settings, 500, 700);
    assert_int_equal(kn_model_stored_frames(model), stored);
    uint64_t hash = kn_model_hash(model);
    kn_model_strip_frames(model);
    kn_model *stripped = reloaded(model);
    assert_int_equal(kn_model_stored_frames(stripped), 0);
    assert_int_equal(kn_model_hash(stripped), hash);
    kn_model_free(stripped);
    kn_model_free(model);
}

/* --- Live mode --- */

/* Gives the status of the last rewards. With a `shift` every label is a lie. */
static kn_status teach(kn_pipeline *pipeline, const kn_packer *packer, size_t first, size_t end,
                       uint32_t bits, uint32_t shift) {
    kn_status status = KN_OK;
    for (; first < end; first += STEP) {
        kn_reward rewards[STEP];
        answer_drawn(pipeline, packer, first, STEP, answers);
        for (size_t i = 0; i < STEP; i++)
            rewards[i] = (kn_reward){answers[i].sequence, KN_LABEL | bits,
                                     (drawn_label(first + i) + shift) % 10};
        status = kn_pipeline_reward(pipeline, rewards, STEP, &test_error);
    }
    return status;
}

static size_t count_right(kn_pipeline *pipeline) {
    size_t right = 0;
    answer_drawn(pipeline, NULL, FRAMES, 300, answers);
    for (size_t i = 0; i < 300; i++)
        right += answers[i].class_index == drawn_label(FRAMES + i);
    return right;
}

static void survive_a_liar(kn_pipeline *pipeline, const kn_packer *packer) {
    uint32_t liar, added;
    assert_ok(kn_pipeline_judge(pipeline, "liar", &liar, &test_error));
    assert_ok(teach(pipeline, packer, 0, FRAMES, 0, 0));
    assert_null(kn_pipeline_warning(pipeline));
    size_t before = count_right(pipeline);
    assert_ok(kn_pipeline_class(pipeline, "added", &added, &test_error));
    assert_refused(teach(pipeline, packer, 0, 300, KN_FROM_JUDGE(liar), 1), KN_ERR_CONFLICT,
                   "liar");
    assert_non_null(strstr(kn_pipeline_warning(pipeline), "has blocked that judge"));
    assert_true(count_right(pipeline) > before * 3 / 4);
    assert_string_equal(kn_pipeline_class_name(pipeline, added), "added");
    assert_ok(kn_pipeline_trust(pipeline, liar, &test_error));
    assert_ok(teach(pipeline, packer, 0, 300, KN_FROM_JUDGE(liar), 0));
}

static void amend_and_remove_a_class(kn_pipeline *pipeline, const kn_packer *packer) {
    uint8_t outcome;
    kn_model *snapshot;
    kn_reward amendment = {answers[0].sequence, KN_WRONG | KN_AMENDS | KN_FROM_JUDGE(2), 0};
    assert_ok(kn_pipeline_offer(pipeline, &amendment, 1, &outcome, &test_error));
    assert_int_equal(outcome, KN_LEARNED);
    assert_ok(kn_pipeline_snapshot(pipeline, &snapshot, &test_error));
    assert_ok(kn_model_remove_class(snapshot, "added", &test_error));
    assert_ok(kn_pipeline_restore(pipeline, snapshot, &test_error));
    kn_model_free(snapshot);
    assert_null(kn_pipeline_class_name(pipeline, 10));
    assert_ok(kn_pipeline_offer(pipeline, &amendment, 1, &outcome, &test_error));
    assert_int_equal(outcome, KN_EXPIRED);
    assert_ok(teach(pipeline, packer, 300, 600, 0, 0));
}

static uint32_t play(kn_pipeline_settings settings, bool packs, const char *record) {
    kn_model *model = small_model(KN_NET_EDGE);
    kn_packer *packer = packs ? packer_for(model) : NULL;
    settings.guard = KN_GUARD_ACTS;
    kn_pipeline *pipeline = open_pipeline(model, settings);
    kn_recorder *recorder = NULL;
    if (record)
        assert_ok(kn_recorder_attach(pipeline, record, &recorder, &test_error));
    survive_a_liar(pipeline, packer);
    amend_and_remove_a_class(pipeline, packer);
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    assert_ok(kn_recorder_close(recorder, &test_error));
    kn_pipeline_close(pipeline);
    kn_packer_close(packer);
    return checksum_of(model);
}

/* test_live.c holds live mode with stored frames to the scalar back end. */
static void test_going_back_gives_the_same_bits_everywhere_and_is_replayed(void **state) {
    const char *backend = backend_of(state);
    uint32_t wanted = play(learning_settings(true, "cpu", "auto", 64), false, scratch_path("r"));
    assert_int_equal(play(learning_settings(true, backend, "queue", 7), true, NULL), wanted);
    assert_int_equal(play(learning_settings(true, backend, "lockstep", 512), false, NULL), wanted);
    kn_model *model = small_model(KN_NET_EDGE);
    kn_pipeline_settings settings = learning_settings(true, backend, "pipelined", 100);
    assert_ok(kn_replay(scratch_path("r"), model, &settings, NULL, 0, &test_error));
    assert_int_equal(checksum_of(model), wanted);
}

static void test_a_guard_that_warns_changes_nothing(void **state) {
    (void)state;
    uint32_t checksums[2];
    for (int warns = 0; warns < 2; warns++) {
        kn_model *model = small_model(KN_NET_EDGE);
        kn_pipeline_settings settings = learning_settings(true, "cpu", "auto", 64);
        settings.guard = warns ? KN_GUARD_WARNS : KN_GUARD_OFF;
        kn_pipeline *pipeline = open_pipeline(model, settings);
        assert_ok(teach(pipeline, NULL, 0, FRAMES, 0, 0));
        assert_ok(teach(pipeline, NULL, 0, 300, 0, 1));
        assert_ok(kn_pipeline_sync(pipeline, &test_error));
        kn_pipeline_close(pipeline);
        checksums[warns] = checksum_of(model);
    }
    assert_int_equal(checksums[0], checksums[1]);
}

static void test_what_cannot_be_restored_leaves_the_pipeline_as_it_was(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_EDGE), *other = small_model(KN_NET_LOCAL), *renamed;
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(true, "cpu", "auto", 4));
    assert_refused(kn_pipeline_restore(pipeline, other, &test_error), KN_ERR_ARGUMENT, "other");
    assert_ok(kn_pipeline_snapshot(pipeline, &renamed, &test_error));
    assert_refused(kn_model_rename_class(renamed, "1", "2", &test_error), KN_ERR_ARGUMENT,
                   "already");
    assert_ok(kn_model_rename_class(renamed, "1", "one", &test_error));
    kn_buffer buffer;
    assert_ok(kn_pipeline_acquire(pipeline, &buffer, 0, &test_error));
    fill_with_drawn(pipeline, buffer, NULL, 0, 1);
    assert_refused(kn_pipeline_restore(pipeline, renamed, &test_error), KN_ERR_ARGUMENT, "polled");
    assert_ok(kn_pipeline_poll(pipeline, answers, 1, &(size_t){0}, KN_FOREVER, &test_error));
    assert_ok(kn_pipeline_restore(pipeline, renamed, &test_error));
    assert_string_equal(kn_pipeline_class_name(pipeline, 1), "one");
    kn_pipeline_close(pipeline);
    pipeline = open_pipeline(model, exact("cpu", "auto", 4, 0));
    assert_refused(kn_pipeline_restore(pipeline, renamed, &test_error), KN_ERR_ARGUMENT,
                   "live mode");
    kn_pipeline_close(pipeline);
    kn_model_free(renamed);
    kn_model_free(other);
    kn_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU_AND_GPU(test_exact_mode_gives_the_same_bits_everywhere_and_after_stops),
        cmocka_unit_test(test_frames_that_are_not_replayed_are_kept_until_they_are_stripped),
        ON_CPU_AND_GPU(test_going_back_gives_the_same_bits_everywhere_and_is_replayed),
        cmocka_unit_test(test_a_guard_that_warns_changes_nothing),
        cmocka_unit_test(test_what_cannot_be_restored_leaves_the_pipeline_as_it_was),
    };
    return run_all_tests(tests, NULL, NULL);
}
