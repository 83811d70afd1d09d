/* Groups, amendments, judges, the default reward and scores, through the library. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "kenyon/checkpoints.h"
#include "kenyon/rewards.h"
#include "kenyon/scores.h"
#include "tests/support/check.h"
#include "tests/support/streams.h"

enum { TAUGHT = 600, GROUP = 5 };

static kn_answer answers[DRAWN_FRAMES];

typedef struct learner {
    kn_model *model;
    kn_pipeline *pipeline;
} learner;

static kn_pipeline_settings live(void) {
    return learning_settings(true, "cpu", "auto", 64);
}

/* It has learned TAUGHT frames, and has answered the next GROUP. */
static learner start(kn_pipeline_settings settings) {
    kn_model *model = small_model(KN_NET_EDGE);
    kn_pipeline *pipeline = open_pipeline(model, live());
    answer_drawn(pipeline, NULL, 0, TAUGHT, answers);
    for (uint32_t i = 0; i < TAUGHT; i++)
        assert_ok(kn_pipeline_reward(pipeline, &(kn_reward){i, KN_LABEL, drawn_label(i)}, 1,
                                     &test_error));
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    kn_pipeline_close(pipeline);
    pipeline = open_pipeline(model, settings);
    answer_drawn(pipeline, NULL, TAUGHT, GROUP, answers);
    return (learner){model, pipeline};
}

static uint64_t finish(learner self) {
    assert_ok(kn_pipeline_sync(self.pipeline, &test_error));
    uint64_t hash = kn_model_hash(self.model);
    kn_pipeline_close(self.pipeline);
    kn_model_free(self.model);
    return hash;
}

static kn_outcome offer(learner self, size_t place, uint32_t verdict, uint32_t class_index) {
    uint8_t outcome;
    kn_reward reward = {answers[place].sequence, verdict, class_index};
    assert_ok(kn_pipeline_offer(self.pipeline, &reward, 1, &outcome, &test_error));
    return outcome;
}

static kn_status offer_group(learner self, uint32_t verdict, uint8_t *outcomes) {
    kn_reward rewards[GROUP];
    for (size_t i = 0; i < GROUP; i++)
        rewards[i] = (kn_reward){answers[i].sequence, verdict | (i ? KN_JOINED : 0), 0};
    return kn_pipeline_offer(self.pipeline, rewards, GROUP, outcomes, &test_error);
}

static kn_judge_info info_of(learner self, uint32_t judge) {
    kn_judge_info info;
    assert_int_equal(kn_pipeline_judge_info(self.pipeline, judge, &info, sizeof info), KN_OK);
    return info;
}

static size_t least_sure(void) {
    size_t weakest = 0;
    for (size_t i = 1; i < GROUP; i++)
        weakest = answers[i].confidence < answers[weakest].confidence ? i : weakest;
    return weakest;
}

static void test_a_group_that_fails_punishes_its_least_sure_answer_once(void **state) {
    (void)state;
    for (int is_live = 0; is_live < 2; is_live++) {
        kn_pipeline_settings settings = learning_settings(is_live, "cpu", "auto", 64);
        learner singly = start(settings), joined = start(settings);
        uint8_t outcomes[GROUP];
        for (size_t i = 0; i < GROUP; i++)
            offer(singly, i, i == least_sure() ? KN_WRONG : KN_NONE, 0);
        assert_ok(offer_group(joined, KN_WRONG, outcomes));
        assert_memory_equal(outcomes, (uint8_t[GROUP]){KN_LEARNED}, GROUP);
        assert_ok(offer_group(joined, KN_WRONG, outcomes));
        for (size_t i = 0; i < GROUP; i++)
            assert_int_equal(outcomes[i], KN_DUPLICATE);
        assert_int_equal(finish(joined), finish(singly));
    }
}

static void test_a_group_needs_one_verdict_and_all_its_answers(void **state) {
    (void)state;
    learner self = start(live());
    uint8_t outcomes[GROUP];
    assert_refused(offer_group(self, KN_LABEL, outcomes), KN_ERR_ARGUMENT, "cannot be a label");
    assert_refused(offer_group(self, KN_RIGHT | KN_JOINED, outcomes), KN_ERR_ARGUMENT, "a first");
    answers[1].sequence = UINT64_MAX;
    assert_ok(offer_group(self, KN_WRONG, outcomes));
    assert_int_equal(outcomes[1], KN_UNKNOWN);
    assert_int_equal(info_of(self, KN_UNNAMED_JUDGE).verdicts[KN_WRONG], 0);
    finish(self);
}

static void test_a_judge_amends_only_its_own_verdict(void **state) {
    (void)state;
    learner self = start(live());
    uint32_t first, second, slip = (drawn_label(TAUGHT) + 1) % 10;
    assert_ok(kn_pipeline_judge(self.pipeline, "first", &first, &test_error));
    assert_ok(kn_pipeline_judge(self.pipeline, "second", &second, &test_error));
    assert_refused(kn_pipeline_judge(self.pipeline, "a\nb", &second, &test_error), KN_ERR_ARGUMENT,
                   "a judge's name");
    assert_ok(kn_pipeline_judge(self.pipeline, "second", &second, &test_error));
    assert_int_equal(offer(self, 0, KN_LABEL | KN_FROM_JUDGE(first), slip), KN_LEARNED);
    assert_int_equal(offer(self, 0, KN_NONE | KN_FROM_JUDGE(first), 0), KN_DUPLICATE);
    assert_int_equal(offer(self, 0, KN_NONE | KN_AMENDS | KN_FROM_JUDGE(second), 0), KN_DUPLICATE);
    assert_ok(kn_pipeline_sync(self.pipeline, &test_error));
    assert_int_equal(kn_model_stored_frames(self.model), TAUGHT + 1);
    assert_int_equal(offer(self, 0, KN_NONE | KN_AMENDS | KN_FROM_JUDGE(first), 0), KN_LEARNED);
    assert_ok(kn_pipeline_sync(self.pipeline, &test_error));
    assert_int_equal(kn_model_stored_frames(self.model), TAUGHT);
    assert_int_equal(info_of(self, first).amended, 1);
    assert_string_equal(info_of(self, second).name, "second");
    kn_reward stranger = {answers[1].sequence, KN_RIGHT | KN_FROM_JUDGE(second + 1), 0};
    assert_refused(kn_pipeline_reward(self.pipeline, &stranger, 1, &test_error), KN_ERR_ARGUMENT,
                   "unknown");
    finish(self);
}

static void test_silence_gets_the_default_reward_after_its_wait(void **state) {
    (void)state;
    kn_pipeline_settings settings = live();
    learner spoken = start(settings);
    settings.default_verdict = KN_RIGHT;
    settings.reward_wait_ms = 1;
    learner silent = start(settings);
    for (size_t i = 0; i < GROUP; i++)
        offer(spoken, i, i ? KN_RIGHT : KN_WRONG, 0);
    offer(silent, 0, KN_WRONG, 0);
    usleep(2000);
    assert_ok(kn_pipeline_give_defaults(silent.pipeline, &test_error));
    assert_int_equal(offer(silent, 1, KN_WRONG, 0), KN_DUPLICATE);
    assert_int_equal(info_of(silent, KN_DEFAULT_REWARD_JUDGE).verdicts[KN_RIGHT], GROUP - 1);
    assert_int_equal(finish(silent), finish(spoken));
}

static void test_no_answer_expires_without_the_default_reward(void **state) {
    (void)state;
    kn_pipeline_settings settings = live();
    settings.default_verdict = KN_WRONG;
    settings.reward_wait_ms = UINT32_MAX;
    settings.keep = 512;
    learner self = start(settings);
    assert_ok(kn_pipeline_give_defaults(self.pipeline, &test_error));
    assert_int_equal(info_of(self, KN_DEFAULT_REWARD_JUDGE).verdicts[KN_WRONG], 0);
    answer_drawn(self.pipeline, NULL, 0, 1500, answers);
    assert_in_range(info_of(self, KN_DEFAULT_REWARD_JUDGE).verdicts[KN_WRONG], 1505 - 512, 1400);
    assert_int_equal(offer(self, 1100, KN_RIGHT | KN_AMENDS, 0), KN_LEARNED);
    finish(self);
}

static void test_exact_mode_goes_on_with_the_default_reward(void **state) {
    (void)state;
    kn_pipeline_settings settings = learning_settings(false, "cpu", "auto", 8);
    settings.lag = 0;
    settings.reward_wait_ms = 1;
    learner self = start(settings);
    assert_in_range(info_of(self, KN_DEFAULT_REWARD_JUDGE).verdicts[KN_NONE], GROUP - 1, GROUP);
    finish(self);
}

static void test_a_noisy_judge_is_doubted_where_the_answer_is_surer(void **state) {
    (void)state;
    kn_pipeline_settings settings = live();
    settings.reward_noise = 0.25;
    learner self = start(settings);
    uint64_t sure = 0;
    answer_drawn(self.pipeline, NULL, TAUGHT, 200, answers);
    for (size_t i = 0; i < 200; i++) {
        sure += answers[i].confidence > 0.75F;
        offer(self, i, KN_WRONG, 0);
    }
    assert_in_range(sure, 1, 199);
    assert_int_equal(info_of(self, KN_UNNAMED_JUDGE).doubted, sure);
    assert_ok(kn_pipeline_sync(self.pipeline, &test_error));
    assert_int_equal(kn_model_sequence(self.model), TAUGHT + 200 - sure);
    finish(self);
}

/* Gives the warning for 300 numbers that go round these. */
static const char *grade_round(kn_grader grader, const double *values, size_t count) {
    const char *warning = NULL;
    for (size_t i = 0; i < 300; i++) {
        const char *told = kn_grade(&grader, &values[i % count], 1, &(kn_reward){0});
        assert_true(!told || !warning);
        warning = told ? told : warning;
    }
    return warning ? warning : "";
}

static void test_numbers_are_graded_and_odd_ones_get_one_warning(void **state) {
    (void)state;
    const double scores[] = {0.9, 0.1, 0.5, NAN}, costs[] = {-1, 0}, labels[] = {0, 1, 2, 7};
    kn_reward rewards[4];
    kn_grade(&(kn_grader){.threshold = 0.5}, scores, 4, rewards);
    const uint32_t wanted[] = {KN_RIGHT, KN_WRONG, KN_WRONG, KN_NONE};
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(rewards[i].verdict, wanted[i]);
    assert_non_null(strstr(grade_round((kn_grader){0}, scores, 4), "all count as right"));
    assert_non_null(strstr(grade_round((kn_grader){0}, costs, 2), "Give --costs"));
    assert_non_null(strstr(grade_round((kn_grader){0}, labels, 4), "look like labels"));
    assert_string_equal(grade_round((kn_grader){.threshold = 0.5}, scores, 4), "");
    assert_string_equal(grade_round((kn_grader){.are_costs = 1}, costs, 2), "");
    assert_string_equal(grade_round((kn_grader){0}, labels, 2), "");
}

static void test_the_best_score_is_the_answer(void **state) {
    (void)state;
    enum { COUNT = 700 };
    static float scores[COUNT][10], probabilities[COUNT][10];
    learner taught = start(live());
    kn_pipeline_close(taught.pipeline);
    for (uint32_t no_early = 0; no_early < 2; no_early++) {
        kn_pipeline_settings settings = live();
        settings.learn = 0;
        settings.no_early = no_early;
        kn_pipeline *pipeline = open_pipeline(taught.model, settings);
        answer_drawn(pipeline, NULL, TAUGHT, COUNT, answers);
        kn_pipeline_close(pipeline);
        kn_inspector *inspector;
        assert_ok(kn_inspector_open(taught.model, &settings, &inspector, &test_error));
        assert_ok(kn_inspect(inspector, drawn_frame(TAUGHT), COUNT, scores[0], probabilities[0],
                             NULL, &test_error));
        kn_inspector_close(inspector);
        for (size_t i = 0; i < COUNT; i++) {
            uint32_t best = 0, likeliest = 0;
            float total = 0;
            for (uint32_t each = 0; each < 10; each++) {
                total += probabilities[i][each];
                best = scores[i][each] > scores[i][best] ? each : best;
                likeliest = probabilities[i][each] > probabilities[i][likeliest] ? each : likeliest;
            }
            assert_int_equal(best, answers[i].class_index);
            assert_int_equal(likeliest, best);
            assert_float_equal(total, 1, 1e-5);
        }
    }
    kn_model_free(taught.model);
}

static void test_times_are_read_whole_or_not_at_all(void **state) {
    (void)state;
    const char *same[] = {"2026-03-01T14:30:00.000Z", "2026-03-01 14:30Z", "2026-03-01T16:00+01:30",
                          "2026-03-01T09:30:00-0500"};
    const char *bad[] = {
        "", "14:30", "2026-03-01", "2026-02-30T00:00", "2026-03-01T14:30 pm", "2026-03-01T14:30:x"};
    double time;
    for (size_t i = 0; i < KN_COUNT(same); i++) {
        assert_ok(kn_parse_time(same[i], &time, &test_error));
        assert_true(time == 1772375400);
    }
    assert_ok(kn_parse_time("2026-03-01T14:30:01.25Z", &time, &test_error));
    assert_true(time == 1772375401.25);
    for (size_t i = 0; i < KN_COUNT(bad); i++)
        assert_refused(kn_parse_time(bad[i], &time, &test_error), KN_ERR_ARGUMENT, "written like");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_group_that_fails_punishes_its_least_sure_answer_once),
        cmocka_unit_test(test_a_group_needs_one_verdict_and_all_its_answers),
        cmocka_unit_test(test_a_judge_amends_only_its_own_verdict),
        cmocka_unit_test(test_silence_gets_the_default_reward_after_its_wait),
        cmocka_unit_test(test_no_answer_expires_without_the_default_reward),
        cmocka_unit_test(test_exact_mode_goes_on_with_the_default_reward),
        cmocka_unit_test(test_a_noisy_judge_is_doubted_where_the_answer_is_surer),
        cmocka_unit_test(test_numbers_are_graded_and_odd_ones_get_one_warning),
        cmocka_unit_test(test_the_best_score_is_the_answer),
        cmocka_unit_test(test_times_are_read_whole_or_not_at_all),
    };
    return run_all_tests(tests, NULL, NULL);
}
