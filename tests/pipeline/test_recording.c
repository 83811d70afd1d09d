/* Recording a run and replaying it, and kn_run's recordings and checkpoints. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/arith.h"
#include "kenyon/recording.h"
#include "kenyon/run.h"
#include "tests/support/check.h"
#include "tests/support/streams.h"

static kn_answer answers[DRAWN_FRAMES];

static kn_recorder *attach(kn_pipeline *pipeline) {
    kn_recorder *recorder;
    assert_ok(kn_recorder_attach(pipeline, scratch_path("run.lz4"), &recorder, &test_error));
    return recorder;
}

static void end_run(kn_pipeline *pipeline, kn_recorder *recorder) {
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    assert_ok(kn_recorder_close(recorder, &test_error));
    kn_pipeline_close(pipeline);
}

static kn_recording_info assert_replays(const kn_model *start, const kn_model *end) {
    const kn_pipeline_settings shapes[] = {learning_settings(false, "scalar", "auto", 7),
                                           learning_settings(false, "auto", "queue", 2048)};
    kn_recording_info info;
    for (size_t i = 0; i < KN_COUNT(shapes); i++) {
        kn_model *model = reloaded(start);
        assert_ok(
            kn_replay(scratch_path("run.lz4"), model, &shapes[i], &info, sizeof info, &test_error));
        assert_int_equal(kn_model_hash(model), kn_model_hash(end));
        assert_int_equal(kn_model_sequence(model), kn_model_sequence(end));
        kn_model_free(model);
    }
    assert_int_equal(info.model_hash, kn_model_hash(start));
    assert_false(info.cut);
    return info;
}

static void submit_drawn(kn_pipeline *pipeline, const kn_packer *packer, size_t first,
                         size_t count) {
    kn_buffer buffer;
    assert_ok(kn_pipeline_acquire(pipeline, &buffer, 0, &test_error));
    fill_with_drawn(pipeline, buffer, packer, first, count);
}

/* Rewards fall while frames are in flight, some for frames that have expired. */
static void test_a_live_run_replays(void **state) {
    (void)state;
    enum { ROUND = 30, FRAMES = 1800 };
    for (kn_net net = 0; net < 2; net++) {
        kn_model *model = small_model(net), *start = reloaded(model);
        kn_packer *packer = packer_for(model);
        kn_pipeline_settings settings = learning_settings(true, "cpu", "queue", ROUND);
        settings.keep = 200;
        kn_pipeline *pipeline = open_pipeline(model, settings);
        uint32_t early, late;
        assert_ok(kn_pipeline_class(pipeline, "early", &early, &test_error));
        kn_recorder *recorder = attach(pipeline);
        submit_drawn(pipeline, NULL, 0, ROUND);
        for (size_t first = 0, count; first < FRAMES; first += ROUND) {
            submit_drawn(pipeline, first % 90 ? NULL : packer, first + ROUND, ROUND);
            assert_ok(kn_pipeline_poll(pipeline, answers + first, ROUND, &count, KN_FOREVER,
                                       &test_error));
            for (size_t i = 0; i < 2 * ROUND; i++) {
                size_t back = kn_mix(first * 2 + i) % KN_MIN(first + ROUND, 250);
                kn_reward reward = judged(answers[first + ROUND - 1 - back]);
                if (i % 9 == 0)
                    reward = (kn_reward){reward.sequence, KN_LABEL, early};
                assert_ok(kn_pipeline_reward(pipeline, &reward, 1, &test_error));
            }
            if (first == 600)
                assert_ok(kn_pipeline_class(pipeline, "late", &late, &test_error));
            if (first == 900)
                assert_ok(kn_pipeline_sync(pipeline, &test_error));
        }
        kn_statistics counts;
        kn_pipeline_statistics(pipeline, &counts, sizeof counts);
        assert_true(counts.expired > 0 && counts.duplicate > 0 && counts.rewarded > 1024);
        end_run(pipeline, recorder);
        kn_recording_info info = assert_replays(start, model);
        assert_int_equal(info.kind, KN_RECORDED_LIVE);
        assert_int_equal(info.frames, FRAMES + ROUND);
        assert_int_equal(info.answers, FRAMES);
        assert_int_equal(info.rewards, counts.rewarded);
        kn_packer_close(packer);
        kn_model_free(start);
        kn_model_free(model);
    }
}

/* Each poll's rewards come backwards, and the second class comes in the midst of some. */
static void test_an_exact_run_with_rewards_out_of_order_replays(void **state) {
    (void)state;
    enum { ROUND = 100, FRAMES = 600 };
    kn_network network;
    kn_model *model;
    kn_network_defaults(&network, sizeof network, KN_NET_LOCAL);
    network.cells = 512;
    assert_ok(kn_model_create(&network, drawn_frame(0), 300, (const char *[]){"0"}, 1, &model,
                              &test_error));
    kn_model *start = reloaded(model);
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(false, "cpu", "queue", ROUND));
    kn_recorder *recorder = attach(pipeline);
    uint32_t added;
    for (size_t sent = 0, done = 0, count; done < FRAMES; done += count) {
        for (; sent < done + 2 * ROUND; sent += ROUND)
            submit_drawn(pipeline, NULL, sent, ROUND);
        assert_ok(kn_pipeline_poll(pipeline, answers, ROUND, &count, KN_FOREVER, &test_error));
        for (size_t i = count; i-- > 0;) {
            if (answers[i].sequence == 140)
                assert_ok(kn_pipeline_class(pipeline, "1", &added, &test_error));
            kn_reward reward = judged(answers[i]);
            assert_ok(kn_pipeline_reward(pipeline, &reward, 1, &test_error));
        }
    }
    end_run(pipeline, recorder);
    kn_recording_info info = assert_replays(start, model);
    assert_true(info.kind == KN_RECORDED_EXACT && info.frames > info.rewards);
    kn_model_free(start);
    kn_model_free(model);
}

static void test_misuse_is_refused(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_LOCAL), *start = reloaded(model);
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(true, "cpu", "auto", 8));
    kn_recorder *recorder;
    assert_refused(kn_recorder_attach(pipeline, scratch_path("no/such"), &recorder, &test_error),
                   KN_ERR_SYSTEM, "cannot write the recording");
    recorder = attach(pipeline);
    assert_refused(kn_pipeline_revert(pipeline, &test_error), KN_ERR_ARGUMENT, "recorder");
    assert_refused(kn_recorder_add(recorder, drawn_frame(0), NULL, 1, &test_error), KN_ERR_ARGUMENT,
                   "from a pipeline");
    answer_drawn(pipeline, NULL, 0, 1, answers);
    assert_ok(kn_pipeline_reward(pipeline, &(kn_reward){0, KN_LABEL, 3}, 1, &test_error));
    assert_ok(kn_recorder_close(recorder, &test_error));
    assert_refused(kn_recorder_attach(pipeline, scratch_path("late"), &recorder, &test_error),
                   KN_ERR_ARGUMENT, "before the first frame");
    end_run(pipeline, NULL);

    char wanted[17];
    snprintf(wanted, sizeof wanted, "%016llx", (unsigned long long)kn_model_hash(start));
    assert_refused(kn_replay(scratch_path("run.lz4"), model, NULL, NULL, 0, &test_error),
                   KN_ERR_ARGUMENT, wanted);
    kn_pipeline_settings settings = learning_settings(false, "cpu", "auto", 8);
    settings.lag = 5;
    end_run(open_pipeline(start, settings), NULL);
    assert_refused(kn_replay(scratch_path("run.lz4"), start, NULL, NULL, 0, &test_error),
                   KN_ERR_ARGUMENT, "a different lag");
    kn_model_free(start);
    kn_model_free(model);
}

/* --- kn_run --- */

typedef struct watcher {
    kn_source *source;
    uint64_t seen, stop_after;
    uint64_t checkpoint_sequence; /* of the file, when the run was stopped */
} watcher;

static kn_status watch(void *context, const kn_answer *seen, const kn_origin *origins, size_t count,
                       kn_error *error) {
    watcher *self = context;
    kn_model *saved;
    for (size_t i = 0; i < count; i++, self->seen++)
        assert_true(seen[i].tag == self->seen && origins[i].index == self->seen);
    if (self->seen < self->stop_after)
        return KN_OK;
    self->stop_after = UINT64_MAX;
    kn_source_interrupt(self->source);
    if (kn_model_load(scratch_path("checkpoint"), &saved, error) == KN_OK) {
        self->checkpoint_sequence = kn_model_sequence(saved);
        kn_model_free(saved);
    }
    return KN_OK;
}

/* `pen` has no end of its own. */
static kn_status run_pen(kn_model *model, kn_pipeline_settings shape, kn_run_settings settings,
                         watcher *watching) {
    kn_pipeline *pipeline = open_pipeline(model, shape);
    assert_ok(
        kn_source_open(&(kn_source_part){"pen", NULL}, 1, NULL, &watching->source, &test_error));
    settings.size = sizeof settings;
    settings.observer = watch;
    settings.context = watching;
    kn_status status = kn_run(pipeline, watching->source, &settings, &test_error);
    kn_source_close(watching->source);
    kn_pipeline_close(pipeline);
    return status;
}

static void test_an_interrupted_source_ends_the_run_with_a_synced_model(void **state) {
    (void)state;
    for (int live = 0; live < 2; live++) {
        kn_model *model = small_model(KN_NET_LOCAL);
        uint64_t before = kn_model_hash(model);
        watcher watching = {.stop_after = 300};
        assert_ok(run_pen(model, learning_settings(live, "cpu", "auto", 50), (kn_run_settings){0},
                          &watching));
        assert_true(watching.seen >= 300);
        assert_int_equal(kn_model_sequence(model), watching.seen);
        assert_int_not_equal(kn_model_hash(model), before);
        kn_model_free(model);
    }
}

/* Each run starts where the last one ended: exact, live, exact at lag 0, and reading. */
static void test_runs_are_recorded_and_checkpointed(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_LOCAL);
    for (int turn = 0; turn < 4; turn++) {
        char record[4096], checkpoint[4096];
        snprintf(record, sizeof record, "%s", scratch_path("run.lz4"));
        snprintf(checkpoint, sizeof checkpoint, "%s", scratch_path("checkpoint"));
        remove(checkpoint);
        kn_model *start = reloaded(model);
        kn_pipeline_settings shape = learning_settings(turn == 1, "cpu", "auto", 100);
        shape.lag = turn == 2 ? 0 : KN_MODEL_LAG;
        shape.learn = turn < 3;
        kn_run_settings settings = {.record = record, .checkpoint = checkpoint, .checkpoint_ms = 0};
        watcher watching = {.stop_after = turn == 2 ? 10 : 200};
        assert_ok(run_pen(model, shape, settings, &watching));
        assert_int_equal(watching.checkpoint_sequence > kn_model_sequence(start), shape.learn);
        assert_int_equal(assert_replays(start, model).answers, watching.seen);
        kn_model_free(start);
    }
    remove(scratch_path("checkpoint"));
    kn_model_free(model);
}

static void test_a_recording_that_cannot_grow_stops_the_run_and_keeps_the_model(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_LOCAL);
    char record[4096];
    snprintf(record, sizeof record, "%s", scratch_path("run.lz4"));
    watcher watching = {.stop_after = UINT64_MAX};
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){50000, before.rlim_max});
    kn_status status = run_pen(model, learning_settings(false, "cpu", "auto", 50),
                               (kn_run_settings){.record = record}, &watching);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_refused(status, KN_ERR_SYSTEM, "cannot write the recording");
    assert_int_equal(kn_model_sequence(model), watching.seen);
    kn_recording_info info;
    assert_ok(kn_recording_describe(record, &info, sizeof info, &test_error));
    assert_true(info.cut);
    kn_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_live_run_replays),
        cmocka_unit_test(test_an_exact_run_with_rewards_out_of_order_replays),
        cmocka_unit_test(test_misuse_is_refused),
        cmocka_unit_test(test_an_interrupted_source_ends_the_run_with_a_synced_model),
        cmocka_unit_test(test_runs_are_recorded_and_checkpointed),
        cmocka_unit_test(test_a_recording_that_cannot_grow_stops_the_run_and_keeps_the_model),
    };
    return run_all_tests(tests, NULL, NULL);
}
