/* Draws a round's settings from its seed. */
#include <inttypes.h>
#include <stdio.h>

#include "base/arith.h"
#include "base/system.h"
#include "tests/stress/round.h"

/* The CPU lacks the last. */
static const char *const schedules[] = {"queue",    "queue-follow", "pipelined", "queue",
                                        "lockstep", "queue-follow", "graph"};

/* A ticket is eight times its task's number, and so passes 2^31 and 2^32 at the tasks 2^28 and
 * 2^29. */
static const uint32_t wraps[] = {28, 29, 31, 32, 32, 32, 60};

static round_plan plain_plan(subject *chosen, bool on_gpu, dice *from, uint32_t turn) {
    const char *schedule = schedules[turn % (KN_COUNT(schedules) - !on_gpu)];
    round_plan plan = {.subject = chosen,
                       .settings = rig_settings(on_gpu ? "cuda" : "cpu", schedule, chosen->lag),
                       .jitter = {.seed = from->state},
                       .deadline = KN_NEVER};
    plan.settings.threads = 1 + roll(from, 4);
    plan.settings.output = on_gpu ? "gpu" : "auto";
    return plan;
}

static void start_under_a_wrap(round_plan *plan, dice *from, uint32_t farthest,
                               const char *tuning) {
    uint32_t bits = ROLL_AMONG(from, wraps), distance = roll_size(from, farthest);
    plan->jitter.first_count = (UINT64_C(1) << bits) - distance;
    snprintf(plan->tuning, sizeof plan->tuning, "wrap_bits=%u,wrap_in=%u%s", bits, distance,
             tuning);
}

static void shake_the_card(dice *from, char *text, size_t capacity) {
    static const uint32_t choices[][4] = {
        {0, 5, 100, 2000}, {10, 60, 500, 50000}, {0, 1, 16, 3000},   {0, 0, 2, 7},
        {0, 0, 8, 128},    {0, 1, 1, 2},         {0, 0, 3000, 40000}};
    uint32_t values[KN_COUNT(choices)];
    for (size_t i = 0; i < KN_COUNT(choices); i++)
        values[i] = ROLL_AMONG(from, choices[i]);
    snprintf(text, capacity,
             ",idle_us=%u,residence_us=%u,backlog=%u,blocks=%u,mapped_kib=%u,fuse=%u,jitter_ns=%u",
             values[0], values[1], values[2], values[3], values[4], values[5], values[6]);
}

static uint64_t frames_to_learn(const subject *learner) {
    return learner->first_sequence + learner->stream.count - kn_model_sequence(learner->learner);
}

/* Some dozens of batches or windows, whichever are the shorter. */
static void choose_length(round_plan *plan, dice *from) {
    uint32_t step = plan->settings.batch;
    if (plan->settings.learn)
        step = KN_MIN(step, KN_MAX(plan->subject->lag, 1));
    uint32_t steps = 1 + roll(from, 40);
    uint64_t most = plan->settings.learn ? frames_to_learn(plan->subject) : 3000;
    plan->frames = KN_MIN(steps * step, most);
    plan->end = (round_end)roll(from, ROUND_ENDS);
    plan->stop_after = roll(from, (uint32_t)plan->frames + 1);
}

round_plan plan_short_round(subject *subjects, bool on_gpu, uint64_t seed) {
    static const uint32_t delay_odds[] = {0, 200, 30, 6};
    dice from = {seed};
    subject *chosen = &subjects[roll(&from, SUBJECTS)];
    round_plan plan = plain_plan(chosen, on_gpu, &from, roll(&from, 1000));
    plan.settings.learn = roll(&from, 3) > 0;
    plan.settings.batch = roll(&from, 6) ? roll_size(&from, 1100) : 1;
    plan.settings.depth = roll_size(&from, KN_MAX_DEPTH);
    plan.settings.kernels = roll(&from, 6) ? "auto" : "portable";
    if (roll(&from, 6) == 0)
        plan.settings.output = "cpu";
    plan.jitter.delay_odds = ROLL_AMONG(&from, delay_odds);
    plan.wait = (round_wait)roll(&from, ROUND_WAITS);
    choose_length(&plan, &from);
    /* Long enough to pass the wrap of the GPU's mailbox, which starts a lap further back. */
    if (!plan.settings.learn && plan.settings.batch == 1)
        plan.frames += 2 * KN_MAX_DEPTH;
    char tuning[160];
    shake_the_card(&from, tuning, sizeof tuning);
    start_under_a_wrap(&plan, &from, 64, tuning);
    return plan;
}

round_plan plan_long_round(subject *subjects, bool on_gpu, uint64_t seed, uint32_t turn,
                           uint64_t frames) {
    dice from = {seed};
    round_plan plan = plain_plan(&subjects[turn % 2], on_gpu, &from, turn / 2);
    uint32_t batch = (uint32_t)KN_MIN(frames / 16 + 1, 32768);
    plan.settings.learn = 0;
    plan.settings.batch = batch - roll(&from, batch / 2);
    plan.settings.depth = 4 + roll(&from, 4);
    plan.jitter.delay_odds = on_gpu ? 2000 : 50;
    plan.frames = frames;
    plan.is_long = true;
    char tuning[80];
    snprintf(tuning, sizeof tuning, ",residence_us=%u,jitter_ns=2000", 500 * roll_size(&from, 100));
    start_under_a_wrap(&plan, &from, (uint32_t)KN_MIN(frames / batch + 1, 1000), tuning);
    return plan;
}

round_plan plan_last_round(subject *learner, bool on_gpu, uint64_t seed) {
    dice from = {seed};
    round_plan plan = plain_plan(learner, on_gpu, &from, 0);
    plan.settings.batch = 100;
    plan.settings.depth = 3;
    plan.frames = frames_to_learn(learner);
    return plan;
}

void describe_round(const round_plan *plan, char *text, size_t capacity) {
    const kn_pipeline_settings *settings = &plan->settings;
    snprintf(text, capacity,
             "%s %s, %s %s %s, output %s, batch %u, depth %u, threads %u, %" PRIu64
             " frames, end %d after %" PRIu64 ", wait %d, delays 1/%u, %s",
             settings->learn ? "learning" : "reading", plan->subject->name, settings->backend,
             settings->schedule, settings->kernels, settings->output, settings->batch,
             settings->depth, settings->threads, plan->frames, plan->end, plan->stop_after,
             plan->wait, plan->jitter.delay_odds, plan->tuning);
}
