/* The rules and the lag, written out again from docs/reference/networks.md with none of the
 * pipeline's machinery: every window's weights are simply kept. The scalar back end must agree. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pipeline/modes/exact.h"
#include "stages/network.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"

enum { CELLS = 300, CLASSES = 10, FRAMES = 2200 };

typedef struct weights {
    int values[CLASSES][CELLS];
    uint32_t classes;
} weights;

typedef struct plain_learner {
    kn_network network;
    weights now;
    uint64_t sequence;
    bool active[CELLS];
    int active_count;
} plain_learner;

static void encode(plain_learner *learner, const kn_model *model, const uint8_t *frame) {
    kn_ops ops;
    uint64_t packed[KN_MAX_SIDE];
    uint32_t activity[KN_CELL_TILE / 32], scratch[28 * 28];
    kn_cell_layer layer = {.plan = &model->plan, .cells = &model->cells};
    kn_ops_reference(&ops);
    ops.binarize(&model->plan, frame, packed);
    ops.cells[model->plan.cell_kind].fire(&layer, packed, 1, 0, KN_CELL_TILE, activity, scratch);
    learner->active_count = 0;
    for (int cell = 0; cell < CELLS; cell++)
        learner->active_count += learner->active[cell] = activity[cell / 32] >> cell % 32 & 1;
}

static long score(const plain_learner *learner, const weights *from, uint32_t class_index) {
    long sum = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        double weight = from->values[class_index][cell];
        if (learner->active[cell])
            sum += learner->network.rule == KN_NET_PAPER
                       ? lround(2047 * tanh(weight / learner->network.beta))
                       : (long)weight;
    }
    return sum;
}

static uint32_t best_class(const plain_learner *learner, const weights *from, uint32_t but,
                           kn_purpose purpose) {
    uint64_t key = kn_key(learner->network.seed, purpose, learner->sequence);
    uint32_t best = 0;
    int64_t best_rank = INT64_MIN;
    for (uint32_t i = 0; i < from->classes; i++) {
        int64_t rank = score(learner, from, i) * (INT64_C(1) << 32) + kn_draw(key, i);
        if (i != but && rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static void learn_local(plain_learner *learner, uint32_t subject, bool rewarded) {
    weights *now = &learner->now;
    uint32_t rival = best_class(learner, now, subject, KN_FOR_RIVAL_TIES);
    long lead = score(learner, now, subject) - score(learner, now, rival);
    if (rewarded ? lead > 2L * learner->active_count : lead < -2L * learner->active_count)
        return;
    for (int cell = 0; cell < CELLS; cell++) {
        now->values[subject][cell] += learner->active[cell] * (rewarded ? 1 : -1);
        now->values[rival][cell] -= learner->active[cell] && rewarded;
    }
}

static void learn_paper(plain_learner *learner, uint32_t subject, bool rewarded) {
    uint64_t key = kn_key(learner->network.seed, KN_FOR_PLASTICITY, learner->sequence);
    for (uint32_t cell = 0; cell < CELLS; cell++) {
        double eta = ldexp(kn_draw(key, cell), -32);
        if (learner->active[cell] && eta < learner->network.p_plus)
            learner->now.values[subject][cell] += rewarded ? 1 : -1;
        if (!learner->active[cell] && rewarded && eta < learner->network.p_minus)
            learner->now.values[subject][cell]--;
    }
}

static void add_class(weights *now) {
    for (int cell = 0; cell < CELLS; cell++) {
        double sum = 0;
        for (uint32_t i = 0; i < now->classes; i++)
            sum += now->values[i][cell];
        now->values[now->classes][cell] = (int)lround(sum / now->classes);
    }
    now->classes++;
}

static uint32_t answer_and_learn(plain_learner *learner, const weights *answering, uint32_t digit) {
    uint32_t answer = best_class(learner, answering, CLASSES, KN_FOR_ANSWER_TIES);
    long second =
        score(learner, answering, best_class(learner, answering, answer, KN_FOR_ANSWER_TIES));
    bool is_close =
        (double)score(learner, answering, answer) <= learner->network.guard * (double)second;
    kn_verdict verdict = rig_verdict(learner->sequence, digit, answer, learner->now.classes);
    if (verdict == KN_LABEL && digit == learner->now.classes)
        add_class(&learner->now);
    if (verdict == KN_NONE)
        return answer;
    if (learner->network.rule == KN_NET_LOCAL) {
        learn_local(learner, verdict == KN_LABEL ? digit : answer, verdict != KN_WRONG);
        return answer;
    }
    if (answer != digit || is_close)
        learn_paper(learner, answer, answer == digit);
    if (answer != digit && verdict == KN_LABEL)
        learn_paper(learner, digit, true);
    return answer;
}

static void clip(plain_learner *learner) {
    int most = (int)learner->network.clip;
    for (int i = 0; learner->network.rule == KN_NET_LOCAL && i < CLASSES; i++)
        for (int cell = 0; cell < CELLS; cell++)
            learner->now.values[i][cell] = kn_clamp(learner->now.values[i][cell], -most, most);
}

static void check_against_plain(kn_net net, uint32_t lag, size_t frames) {
    /* A guard that binary fractions hold exactly. */
    plain_learner learner = {.network = rig_network(net, "cells=300 margin=2 clip=5 guard=1.03125"),
                             .now.classes = 8};
    for (int i = 0; net == KN_NET_PAPER && i < CLASSES; i++)
        for (int cell = 0; cell < CELLS; cell++)
            learner.now.values[i][cell] = (int)learner.network.start_weight;
    kn_model *model = rig_model(&learner.network, learner.now.classes);
    rig_stream stream = rig_stream_make(&learner.network, frames);
    static kn_answer answers[FRAMES];
    kn_pipeline_settings settings = rig_settings("scalar", "auto", lag);
    rig_play(model, &settings, &stream, 0, frames, answers);

    weights two_back = learner.now, one_back = learner.now;
    for (size_t i = 0; i < frames; i++) {
        encode(&learner, model, stream.frames + i * stream.pixels);
        assert_int_equal(answer_and_learn(&learner, lag ? &two_back : &one_back, stream.digits[i]),
                         answers[i].class_index);
        if (++learner.sequence % 1024 == 0)
            clip(&learner);
        if (learner.sequence == kn_window_end(i, lag)) {
            two_back = one_back;
            one_back = learner.now;
        }
    }
    assert_int_equal(kn_model_classes(model), CLASSES);
    for (uint32_t i = 0; i < CLASSES; i++)
        for (uint32_t cell = 0; cell < CELLS; cell++)
            assert_int_equal(model->weights[kn_weight_at(&model->plan, i, cell)],
                             learner.now.values[i][cell]);
    rig_stream_free(&stream);
    kn_model_free(model);
}

static void local_rule_is_as_written(void **state) {
    (void)state;
    check_against_plain(KN_NET_LOCAL, 0, 1100);
    check_against_plain(KN_NET_LOCAL, 100, FRAMES);
}

static void paper_rule_is_as_written(void **state) {
    (void)state;
    check_against_plain(KN_NET_PAPER, 0, 700);
    check_against_plain(KN_NET_PAPER, 1, 300);
}

static void a_reward_becomes_the_rules_lesson(void **state) {
    (void)state;
    enum { NONE = KN_NO_CLASS, WINNER = 3, OTHER = 5, CLOSE = 99, FAR = 50 };
    static const struct {
        uint32_t verdict, named;
        int32_t second;
        kn_lesson by_net[2];
    } cases[] = {
        {KN_NONE, 0, CLOSE, {{NONE, NONE}, {NONE, NONE}}},
        {KN_RIGHT, 0, CLOSE, {{WINNER, NONE}, {WINNER, NONE}}},
        {KN_RIGHT, 0, FAR, {{WINNER, NONE}, {NONE, NONE}}},
        {KN_WRONG, 0, FAR, {{NONE, WINNER}, {NONE, WINNER}}},
        {KN_LABEL, WINNER, CLOSE, {{WINNER, NONE}, {WINNER, NONE}}},
        {KN_LABEL, WINNER, FAR, {{WINNER, NONE}, {NONE, NONE}}},
        {KN_LABEL, OTHER, FAR, {{OTHER, NONE}, {OTHER, WINNER}}},
    };
    for (kn_net net = KN_NET_LOCAL; net <= KN_NET_PAPER; net++) {
        kn_network network = rig_network(net, "");
        kn_plan plan;
        kn_plan_make(&network, &plan);
        for (size_t i = 0; i < KN_COUNT(cases); i++) {
            kn_reward reward = {0, cases[i].verdict, cases[i].named};
            kn_result result = {.best = 100, .second = cases[i].second, .winner = WINNER};
            kn_lesson got = kn_lesson_for(&plan, reward, result);
            assert_memory_equal(&got, &cases[i].by_net[net], sizeof got);
        }
    }
}

static void an_unknown_preset_is_refused(void **state) {
    (void)state;
    kn_network network;
    kn_network_defaults(&network, sizeof network, (kn_net)77);
    assert_refused(kn_network_check(&network, &test_error), KN_ERR_LIMIT, "not 77");
}

static void windows_grow_from_one_frame_to_the_lag(void **state) {
    (void)state;
    static const uint64_t ends[][3] = {{0, 1024, 1},         {7, 1024, 8},       {8, 1024, 10},
                                       {100, 1024, 112},     {4095, 1024, 4096}, {4096, 1024, 5120},
                                       {60000, 1024, 60416}, {512, 100, 612},    {60000, 0, 60001}};
    for (size_t i = 0; i < KN_COUNT(ends); i++)
        assert_int_equal(kn_window_end(ends[i][0], (uint32_t)ends[i][1]), ends[i][2]);
    for (uint32_t lag = 1; lag < 70; lag++)
        for (uint64_t sequence = 0, start = 0; sequence < 2000; sequence++) {
            start = kn_window_end(start, lag) == sequence ? sequence : start;
            assert_int_equal(kn_window_end(sequence, lag), kn_window_end(start, lag));
            assert_in_range(kn_window_end(sequence, lag) - start, 1, lag);
        }
}

static void conditioned_cells_fire_for_their_share(void **state) {
    (void)state;
    plain_learner learner = {.network =
                                 rig_network(KN_NET_PAPER, "cells=300 sample=400 firing=0.1")};
    kn_model *model = rig_model(&learner.network, CLASSES);
    rig_stream stream = rig_stream_make(&learner.network, 400);
    int firings = 0;
    for (size_t i = 0; i < stream.count; i++) {
        encode(&learner, model, stream.frames + i * stream.pixels);
        firings += learner.active_count;
    }
    /* Whole thresholds cannot hit the share exactly, and stay under it. */
    assert_in_range(firings * 1000 / (400 * CELLS), 70, 105);
    rig_stream_free(&stream);
    kn_model_free(model);
}

static void deskew_stands_a_leaning_stroke_upright_in_the_middle(void **state) {
    (void)state;
    kn_network network = rig_network(KN_NET_LOCAL, "");
    kn_plan plan;
    kn_ops ops;
    uint8_t frame[28][28] = {0};
    uint64_t packed[28];
    for (int y = 1; y <= 10; y++)
        frame[y][y + 2] = frame[y][y + 3] = 255;
    kn_plan_make(&network, &plan);
    kn_ops_reference(&ops);
    ops.binarize(&plan, &frame[0][0], packed);
    for (int y = 0; y < 28; y++)
        assert_int_equal(packed[y], y >= 9 && y <= 18 ? 3u << 13 : 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(local_rule_is_as_written),
        cmocka_unit_test(paper_rule_is_as_written),
        cmocka_unit_test(a_reward_becomes_the_rules_lesson),
        cmocka_unit_test(an_unknown_preset_is_refused),
        cmocka_unit_test(windows_grow_from_one_frame_to_the_lag),
        cmocka_unit_test(conditioned_cells_fire_for_their_share),
        cmocka_unit_test(deskew_stands_a_leaning_stroke_upright_in_the_middle),
    };
    return run_all_tests(tests, NULL, NULL);
}
