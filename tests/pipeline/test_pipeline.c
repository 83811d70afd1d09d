/* The pipeline's calls, as a program that links the library meets them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/check.h"
#include "tests/support/rig.h"

enum { BATCH = 8, DEPTH = 2 };

typedef struct bench {
    kn_model *model;
    rig_stream stream;
    kn_pipeline_settings settings;
    kn_pipeline *pipeline;
} bench;

static int set_up(void **state) {
    bench *at = *state = calloc(1, sizeof *at);
    kn_network network = rig_network(KN_NET_LOCAL, "cells=512");
    at->model = rig_model(&network, 10);
    at->stream = rig_stream_make(&network, 3000);
    at->settings = rig_settings("cpu", "queue", 4);
    at->settings.batch = BATCH;
    at->settings.depth = DEPTH;
    return 0;
}

static int tear_down(void **state) {
    bench *at = *state;
    kn_pipeline_close(at->pipeline);
    kn_model_free(at->model);
    rig_stream_free(&at->stream);
    free(at);
    return 0;
}

static kn_pipeline *open_pipeline(bench *at) {
    kn_pipeline_close(at->pipeline);
    assert_ok(kn_pipeline_open(at->model, &at->settings, &at->pipeline, &test_error));
    return at->pipeline;
}

static void submit(bench *at, size_t count) {
    kn_buffer buffer;
    assert_ok(kn_pipeline_acquire(at->pipeline, &buffer, 0, &test_error));
    memcpy(buffer.frames, at->stream.frames, count * at->stream.pixels);
    assert_ok(kn_pipeline_submit(at->pipeline, count, &test_error));
}

static kn_status poll_one(bench *at, int timeout_ms) {
    kn_answer answer;
    size_t count;
    return kn_pipeline_poll(at->pipeline, &answer, 1, &count, timeout_ms, &test_error);
}

static kn_status reward(bench *at, uint64_t sequence, uint32_t verdict, uint32_t class_index) {
    return kn_pipeline_reward(at->pipeline, &(kn_reward){sequence, verdict, class_index}, 1,
                              &test_error);
}

static void misuse_is_refused_and_changes_nothing(void **state) {
    bench *at = *state;
    kn_pipeline *pipeline = open_pipeline(at);
    assert_refused(kn_pipeline_submit(pipeline, 1, &test_error), KN_ERR_ARGUMENT,
                   "acquire one first");
    assert_int_equal(poll_one(at, 0), KN_AGAIN);
    submit(at, 3);
    assert_refused(reward(at, 0, KN_RIGHT, 0), KN_ERR_ARGUMENT, "has not been answered");
    assert_ok(poll_one(at, KN_FOREVER));
    assert_refused(reward(at, 0, KN_LABEL, 10), KN_ERR_ARGUMENT, "unknown verdict or class");
    assert_refused(reward(at, 0, 9, 0), KN_ERR_ARGUMENT, "unknown verdict or class");
    assert_ok(reward(at, 0, KN_RIGHT, 0));
    assert_refused(reward(at, 0, KN_WRONG, 0), KN_ERR_ARGUMENT, "has had its reward");
    assert_refused(kn_pipeline_revert(pipeline, &test_error), KN_ERR_ARGUMENT, "in flight");
    kn_buffer buffer;
    assert_ok(kn_pipeline_acquire(pipeline, &buffer, 0, &test_error));
    assert_int_equal(kn_pipeline_acquire(pipeline, &buffer, 1, &test_error), KN_AGAIN);
    assert_refused(kn_pipeline_submit(pipeline, BATCH + 1, &test_error), KN_ERR_ARGUMENT,
                   "do not fit");
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    assert_int_equal(kn_model_sequence(at->model), 1);
}

static void a_missing_reward_is_a_sticky_error_at_its_deadline(void **state) {
    bench *at = *state;
    at->settings.reward_deadline_ms = 20;
    open_pipeline(at);
    submit(at, BATCH);
    assert_ok(poll_one(at, KN_FOREVER));
    assert_ok(poll_one(at, KN_FOREVER));
    assert_ok(reward(at, 1, KN_NONE, 0));
    assert_refused(poll_one(at, KN_FOREVER), KN_ERR_DEADLINE, "frame 0 got no reward within 20 ms");
    assert_refused(reward(at, 0, KN_RIGHT, 0), KN_ERR_DEADLINE, "frame 0");
}

/* Rewards all that can be answered, forwards or backwards, until the frames are done. */
static uint64_t hash_after_rewarding(bench *at, bool backwards) {
    for (uint64_t done = 0; done < 10 * BATCH; done += 2) {
        if (done % BATCH == 0)
            submit(at, BATCH);
        assert_ok(poll_one(at, KN_FOREVER));
        assert_ok(poll_one(at, KN_FOREVER));
        for (uint64_t i = 0; i < 2; i++) {
            uint64_t sequence = done + (i ^ backwards);
            assert_ok(reward(at, sequence, KN_LABEL, at->stream.digits[sequence % BATCH]));
        }
    }
    assert_ok(kn_pipeline_sync(at->pipeline, &test_error));
    return kn_model_hash(at->model);
}

static void rewards_are_learned_in_sequence_and_revert_forgets(void **state) {
    bench *at = *state;
    const char *fresh = scratch_path("fresh");
    uint64_t untaught = kn_model_hash(at->model);
    assert_ok(kn_model_save(at->model, fresh, &test_error));
    open_pipeline(at);
    uint64_t taught = hash_after_rewarding(at, false);
    assert_int_not_equal(taught, untaught);

    kn_pipeline_close(at->pipeline);
    kn_model_free(at->model);
    at->pipeline = NULL;
    assert_ok(kn_model_load(fresh, &at->model, &test_error));
    open_pipeline(at);
    submit(at, 1);
    assert_ok(poll_one(at, KN_FOREVER));
    assert_ok(reward(at, 0, KN_WRONG, 0));
    assert_ok(kn_pipeline_revert(at->pipeline, &test_error));
    assert_int_equal(hash_after_rewarding(at, true), taught);
}

static void ids_lead_back_only_within_their_run(void **state) {
    bench *at = *state;
    char id[KN_ID_SIZE];
    uint64_t sequence;
    kn_pipeline_id(open_pipeline(at), UINT64_MAX - 1, id);
    assert_ok(kn_pipeline_sequence(at->pipeline, id, &sequence, &test_error));
    assert_int_equal(sequence, UINT64_MAX - 1);
    assert_refused(kn_pipeline_sequence(open_pipeline(at), id, &sequence, &test_error),
                   KN_ERR_ARGUMENT, "not from this run");
    assert_refused(kn_pipeline_sequence(at->pipeline, "", &sequence, &test_error), KN_ERR_ARGUMENT,
                   "not from this run");
}

static void a_new_class_does_not_swallow_the_others(void **state) {
    bench *at = *state;
    static kn_answer answers[3000];
    at->settings.batch = 0;
    rig_play(at->model, &at->settings, &at->stream, 0, 2500, answers);
    uint32_t added;
    assert_ok(kn_pipeline_class(open_pipeline(at), "π", &added, &test_error));
    assert_ok(kn_pipeline_sync(at->pipeline, &test_error));
    assert_string_equal(kn_model_class_name(at->model, added), "π");
    at->settings.learn = 0;
    rig_play(at->model, &at->settings, &at->stream, 2500, 3000, answers);
    int right = 0, swallowed = 0;
    for (size_t i = 2500; i < 3000; i++) {
        right += answers[i].class_index == at->stream.digits[i];
        swallowed += answers[i].class_index == added;
    }
    assert_in_range(right, 400, 500);
    assert_in_range(swallowed, 0, 5);
}

static void settings_are_checked_by_name(void **state) {
    bench *at = *state;
    kn_pipeline_settings settings = at->settings;
    settings.schedule = "graph";
    assert_refused(kn_pipeline_check(&settings, &test_error), KN_ERR_ARGUMENT,
                   "the cpu back end has no graph schedule");
    settings.schedule = "fast";
    assert_refused(kn_pipeline_check(&settings, &test_error), KN_ERR_ARGUMENT, "not 'fast'");
    settings = at->settings;
    settings.depth = KN_MAX_DEPTH + 1;
    assert_refused(kn_pipeline_check(&settings, &test_error), KN_ERR_LIMIT,
                   "depth must be at most 64");
    settings.size = offsetof(kn_pipeline_settings, depth); /* as from an older header */
    assert_ok(kn_pipeline_check(&settings, &test_error));
    settings.size = 0;
    assert_refused(kn_pipeline_check(&settings, &test_error), KN_ERR_ARGUMENT, "defaults");
}

static void a_trace_accounts_for_the_run_and_says_when_it_is_full(void **state) {
    bench *at = *state;
    kn_costs costs;
    assert_refused(kn_pipeline_costs(open_pipeline(at), &costs, sizeof costs, &test_error),
                   KN_ERR_ARGUMENT, "without a trace");
    for (at->settings.trace = 10000; at->settings.trace >= 10; at->settings.trace /= 1000) {
        at->settings.learn = 0;
        open_pipeline(at);
        for (int i = 0; i < 20; i++) {
            submit(at, 1);
            assert_ok(poll_one(at, KN_FOREVER));
        }
        assert_ok(kn_pipeline_costs(at->pipeline, &costs, sizeof costs, &test_error));
        assert_true(costs.kernel_seconds > 0 && costs.kernel_seconds <= costs.seconds);
        assert_int_equal(costs.launches + costs.copies + costs.bytes_back, 0);
        assert_int_equal(costs.is_cut, at->settings.trace == 10);
    }
    assert_refused(kn_pipeline_write_trace(at->pipeline, "/dev/full", &test_error), KN_ERR_SYSTEM,
                   "No space");
}

static void auto_leaves_a_short_stream_on_the_cpu_and_says_why(void **state) {
    bench *at = *state;
    kn_pipeline_defaults(&at->settings, sizeof at->settings);
    at->settings.expected_frames = 10;
    kn_pipeline_settings used;
    kn_pipeline_describe(open_pipeline(at), &used, sizeof used);
    assert_string_equal(used.backend, "cpu");
    assert_non_null(strstr(kn_pipeline_reasoning(at->pipeline), "us per frame"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(misuse_is_refused_and_changes_nothing),
        TEST(a_missing_reward_is_a_sticky_error_at_its_deadline),
        TEST(rewards_are_learned_in_sequence_and_revert_forgets),
        TEST(ids_lead_back_only_within_their_run),
        TEST(a_new_class_does_not_swallow_the_others),
        TEST(settings_are_checked_by_name),
        TEST(a_trace_accounts_for_the_run_and_says_when_it_is_full),
        TEST(auto_leaves_a_short_stream_on_the_cpu_and_says_why),
    };
    return run_all_tests(tests, NULL, NULL);
}
