/* Live mode, packed frames, and the descriptor that tells of answers. */
#include <poll.h>
#include <string.h>

#include "base/arith.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"
#include "tests/support/streams.h"

static kn_answer answers[DRAWN_FRAMES];

static kn_outcome offer(kn_pipeline *pipeline, uint64_t sequence, kn_verdict verdict,
                        uint32_t class_index) {
    uint8_t outcome;
    kn_reward reward = {sequence, verdict, class_index};
    assert_ok(kn_pipeline_offer(pipeline, &reward, 1, &outcome, &test_error));
    return (kn_outcome)outcome;
}

static uint64_t synced_hash(kn_pipeline *pipeline, const kn_model *model) {
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    return kn_model_hash(model);
}

static uint64_t hash_of_answers(size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash =
            kn_mix(hash + answers[i].class_index + (uint64_t)(answers[i].confidence * 1e6F) * 256);
    return hash;
}

/* Each frame is judged before the next is sent. The model is saved and opened again half way. */
static uint64_t learn_in_turn(kn_net net, bool live_at_first, bool live_later) {
    enum { HALF = 600 };
    kn_model *model = small_model(net);
    for (size_t first = 0; first < 2 * HALF; first += HALF) {
        kn_pipeline_settings settings =
            learning_settings(first ? live_later : live_at_first, "cpu", "lockstep", 4);
        settings.lag = 0;
        settings.threads = 1;
        kn_pipeline *pipeline = open_pipeline(model, settings);
        for (size_t i = first; i < first + HALF; i++) {
            answer_drawn(pipeline, NULL, i, 1, &answers[i]);
            assert_int_equal(offer(pipeline, i, judged(answers[i]).verdict, 0), KN_LEARNED);
        }
        assert_ok(kn_pipeline_sync(pipeline, &test_error));
        kn_pipeline_close(pipeline);
        kn_model *saved = reloaded(model);
        kn_model_free(model);
        model = saved;
    }
    uint64_t hash = kn_model_hash(model) ^ hash_of_answers(2 * HALF);
    kn_model_free(model);
    return hash;
}

static void test_prompt_rewards_give_exact_mode_at_lag_0(void **state) {
    (void)state;
    for (kn_net net = 0; net < 2; net++) {
        uint64_t exact = learn_in_turn(net, false, false);
        assert_int_equal(learn_in_turn(net, true, false), exact);
        assert_int_equal(learn_in_turn(net, false, true), exact);
    }
}

/* Rewards are a round late and scattered; some come twice and some never. */
static uint64_t learn_late(kn_net net, kn_pipeline_settings settings, bool packs_and_syncs) {
    enum { ROUND = 200, FRAMES = 2000 };
    kn_model *model = small_model(net);
    kn_packer *packer = packer_for(model);
    kn_pipeline *pipeline = open_pipeline(model, settings);
    uint32_t new_class;
    for (size_t first = 0; first < FRAMES; first += ROUND) {
        bool packs = packs_and_syncs && first / ROUND % 2;
        answer_drawn(pipeline, packs ? packer : NULL, first, ROUND, answers + first);
        kn_reward rewards[ROUND];
        for (size_t i = 0; i < ROUND; i++)
            rewards[i] = judged(answers[kn_mix(first + i) % (first + ROUND)]);
        assert_ok(kn_pipeline_reward(pipeline, rewards, ROUND, &test_error));
        if (first == 3 * ROUND) {
            assert_ok(kn_pipeline_class(pipeline, "new", &new_class, &test_error));
            offer(pipeline, first, KN_LABEL, new_class);
        }
        if (packs)
            assert_ok(kn_pipeline_sync(pipeline, &test_error));
    }
    uint64_t hash = synced_hash(pipeline, model) ^ hash_of_answers(FRAMES);
    kn_statistics counts;
    kn_pipeline_statistics(pipeline, &counts, sizeof counts);
    assert_int_equal(counts.rewarded + counts.duplicate, FRAMES + 1);
    assert_true(counts.rewarded > 1024 && counts.duplicate > 0);
    assert_int_equal(kn_model_sequence(model), counts.rewarded);
    assert_int_equal(kn_model_classes(model), 11);
    kn_model_free(reloaded(model));
    kn_pipeline_close(pipeline);
    kn_packer_close(packer);
    kn_model_free(model);
    return hash;
}

static void test_late_rewards_give_the_same_bits_everywhere(void **state) {
    const char *backend = backend_of(state);
    static const char *const schedules[] = {"lockstep", "pipelined", "queue"};
    static const uint32_t batches[] = {1024, 33, 3};
    for (kn_net net = 0; net <= KN_NET_EDGE; net++) {
        uint64_t wanted = learn_late(net, learning_settings(true, "scalar", "auto", 64), false);
        for (size_t i = 0; i < KN_COUNT(schedules); i++) {
            kn_pipeline_settings settings =
                learning_settings(true, backend, schedules[i], batches[i]);
            settings.depth = batches[i] == 3 ? KN_MAX_DEPTH : 2;
            settings.threads = i == 2 ? 2 : 1;
            assert_int_equal(learn_late(net, settings, true), wanted);
        }
    }
}

static void test_a_reward_does_not_reach_a_frame_already_submitted(void **state) {
    const char *backend = backend_of(state);
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(true, backend, "queue", 1));
    kn_buffer buffer;
    size_t count;
    answer_drawn(pipeline, NULL, 0, 1, answers);
    assert_ok(kn_pipeline_acquire(pipeline, &buffer, 0, &test_error));
    memcpy(buffer.frames, drawn_frame(0), DRAWN_PIXELS);
    assert_ok(kn_pipeline_submit(pipeline, 1, &test_error));
    assert_int_equal(offer(pipeline, 0, KN_LABEL, 7), KN_LEARNED);
    assert_ok(kn_pipeline_poll(pipeline, answers, 1, &count, KN_FOREVER, &test_error));
    assert_true(answers[0].confidence == 0);
    answer_drawn(pipeline, NULL, 0, 1, answers);
    assert_true(answers[0].confidence > 0 && answers[0].class_index == 7);
    kn_pipeline_close(pipeline);
    kn_model_free(model);
}

static void test_each_reward_has_an_outcome(void **state) {
    (void)state;
    static const struct {
        uint64_t sequence;
        kn_verdict verdict;
        kn_outcome outcome;
    } cases[] = {
        {1, KN_RIGHT, KN_EXPIRED},   {2, KN_RIGHT, KN_LEARNED},         {2, KN_RIGHT, KN_DUPLICATE},
        {2, KN_LABEL, KN_DUPLICATE}, {3, KN_WRONG, KN_LEARNED},         {3, KN_WRONG, KN_DUPLICATE},
        {3, KN_RIGHT, KN_DUPLICATE}, {3, KN_LABEL, KN_LEARNED},         {3, KN_LABEL, KN_DUPLICATE},
        {9, KN_NONE, KN_LEARNED},    {9, KN_NONE, KN_DUPLICATE},        {9, KN_WRONG, KN_LEARNED},
        {10, KN_RIGHT, KN_UNKNOWN},  {UINT64_MAX, KN_RIGHT, KN_UNKNOWN}};
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_pipeline_settings settings = learning_settings(true, "cpu", "auto", 16);
    settings.keep = 8;
    kn_pipeline *pipeline = open_pipeline(model, settings);
    answer_drawn(pipeline, NULL, 0, 10, answers);
    for (size_t i = 0; i < KN_COUNT(cases); i++)
        assert_int_equal(offer(pipeline, cases[i].sequence, cases[i].verdict, 0), cases[i].outcome);
    assert_refused(kn_pipeline_reward(pipeline, &(kn_reward){4, KN_LABEL, 10}, 1, &test_error),
                   KN_ERR_ARGUMENT, "unknown verdict or class");
    kn_statistics counts;
    kn_pipeline_statistics(pipeline, &counts, sizeof counts);
    uint64_t got[] = {counts.rewarded, counts.duplicate, counts.expired, counts.unknown};
    assert_memory_equal(got, ((uint64_t[]){5, 6, 1, 2}), sizeof got);

    /* Frame 11 takes frame 3's place, and nothing of what was said of it. */
    answer_drawn(pipeline, NULL, 10, 2, answers);
    assert_int_equal(offer(pipeline, 11, KN_RIGHT, 0), KN_LEARNED);
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    assert_int_equal(kn_model_sequence(model), 5);
    kn_pipeline_close(pipeline);

    pipeline = open_pipeline(model, learning_settings(false, "cpu", "auto", 16));
    answer_drawn(pipeline, NULL, 0, 1, answers);
    assert_int_equal(offer(pipeline, 4, KN_RIGHT, 0), KN_UNKNOWN);
    assert_int_equal(offer(pipeline, 5, KN_WRONG, 0), KN_LEARNED);
    assert_int_equal(offer(pipeline, 5, KN_LABEL, 0), KN_DUPLICATE);
    assert_refused(kn_pipeline_reward(pipeline, &(kn_reward){5, KN_RIGHT, 0}, 1, &test_error),
                   KN_ERR_ARGUMENT, "has had its reward");
    kn_pipeline_close(pipeline);
    kn_model_free(model);
}

static void test_exact_mode_answers_from_all_that_live_mode_learned(void **state) {
    (void)state;
    kn_model *model = small_model(KN_NET_LOCAL);
    for (int live = 1; live >= 0; live--) {
        kn_pipeline *pipeline = open_pipeline(model, learning_settings(live, "cpu", "auto", 16));
        answer_drawn(pipeline, NULL, 0, 1, answers);
        assert_int_equal(answers[0].confidence > 0, !live);
        offer(pipeline, answers[0].sequence, KN_LABEL, 7);
        assert_ok(kn_pipeline_sync(pipeline, &test_error));
        kn_pipeline_close(pipeline);
    }
    assert_int_equal(answers[0].class_index, 7);
    assert_int_equal(kn_model_lag(model), 1024);
    kn_model_free(model);
}

static void test_keep_has_a_limit(void **state) {
    (void)state;
    kn_pipeline_settings settings = learning_settings(true, "cpu", "auto", 0);
    settings.keep = KN_MAX_KEEP + 1;
    assert_refused(kn_pipeline_check(&settings, &test_error), KN_ERR_LIMIT, "keep must be at most");
}

/* At 8 by 8 with three levels, a packed frame is three times the size of its pixels. */
static void test_packed_frames_fit_and_lose_their_stray_bits(void **state) {
    const char *backend = backend_of(state);
    enum { COUNT = 50 };
    kn_network network;
    kn_model *model;
    kn_network_defaults(&network, sizeof network, KN_NET_LOCAL);
    network.width = network.height = 8;
    network.levels = 3;
    network.cells = 512;
    assert_ok(kn_model_create(&network, drawn_frame(0), 2000, NULL, 0, &model, &test_error));
    assert_int_equal(kn_packed_bytes(&network), 192);
    kn_packer *packer = packer_for(model);
    uint64_t hashes[2];
    for (int packs = 0; packs < 2; packs++) {
        kn_pipeline *pipeline =
            open_pipeline(model, learning_settings(true, backend, "auto", COUNT));
        kn_buffer buffer;
        size_t count;
        assert_ok(kn_pipeline_acquire(pipeline, &buffer, 0, &test_error));
        memcpy(buffer.frames, drawn_frame(0), COUNT * 64);
        if (packs)
            kn_pack(packer, drawn_frame(0), COUNT, buffer.frames);
        for (size_t at = 0; packs && at < COUNT * 192; at += 8)
            memset(buffer.frames + at + 1, 0xFF, 7);
        assert_ok(
            (packs ? kn_pipeline_submit_packed : kn_pipeline_submit)(pipeline, COUNT, &test_error));
        assert_ok(kn_pipeline_poll(pipeline, answers, COUNT, &count, KN_FOREVER, &test_error));
        for (uint32_t i = 0; i < COUNT; i++)
            assert_int_equal(offer(pipeline, answers[i].sequence, KN_LABEL, i % 10), KN_LEARNED);
        kn_model *start = reloaded(model);
        hashes[packs] = synced_hash(pipeline, model);
        assert_int_not_equal(hashes[packs], kn_model_hash(start));
        kn_pipeline_close(pipeline);
        kn_model_free(model);
        model = start;
    }
    assert_int_equal(hashes[0], hashes[1]);
    kn_packer_close(packer);
    kn_model_free(model);
}

static bool is_readable(int descriptor, int timeout_ms) {
    return poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, timeout_ms) == 1;
}

static void test_the_descriptor_tells_of_answers_and_of_the_end(void **state) {
    const char *backend = backend_of(state);
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(true, backend, "queue", 64));
    kn_buffer buffer;
    size_t count;
    int descriptor;
    assert_ok(kn_pipeline_descriptor(pipeline, &descriptor, &test_error));
    for (int round = 0; round < 50; round++) {
        assert_false(is_readable(descriptor, 0));
        assert_ok(kn_pipeline_acquire(pipeline, &buffer, 0, &test_error));
        assert_ok(kn_pipeline_submit(pipeline, 1 + (size_t)round, &test_error));
        assert_true(is_readable(descriptor, 60000));
        assert_ok(kn_pipeline_poll(pipeline, answers, 64, &count, 0, &test_error));
        assert_int_equal(kn_pipeline_poll(pipeline, answers, 64, &count, 0, NULL), KN_AGAIN);
    }
    kn_pipeline_finish(pipeline);
    assert_true(is_readable(descriptor, 60000));
    assert_int_equal(kn_pipeline_poll(pipeline, answers, 64, &count, 0, NULL), KN_ENDED);
    kn_pipeline_close(pipeline);
    kn_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_prompt_rewards_give_exact_mode_at_lag_0),
        ON_CPU_AND_GPU(test_late_rewards_give_the_same_bits_everywhere),
        ON_CPU_AND_GPU(test_a_reward_does_not_reach_a_frame_already_submitted),
        cmocka_unit_test(test_each_reward_has_an_outcome),
        cmocka_unit_test(test_exact_mode_answers_from_all_that_live_mode_learned),
        cmocka_unit_test(test_keep_has_a_limit),
        ON_CPU_AND_GPU(test_packed_frames_fit_and_lose_their_stray_bits),
        ON_CPU_AND_GPU(test_the_descriptor_tells_of_answers_and_of_the_end),
    };
    return run_all_tests(tests, NULL, NULL);
}
