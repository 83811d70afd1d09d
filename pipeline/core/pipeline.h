/* A pipeline, for the files of this folder that hold its public calls. It has no thread of its own:
 * whoever submits, polls or rewards moves it on. */
#ifndef KN_PIPELINE_CORE_PIPELINE_H
#define KN_PIPELINE_CORE_PIPELINE_H

#include "pipeline/core/deadline.h"
#include "pipeline/core/default_reward.h"
#include "pipeline/core/internal.h"
#include "pipeline/core/judges.h"
#include "pipeline/core/notifier.h"
#include "pipeline/modes/mode.h"
#include "pipeline/modes/rehearsal.h"

/* Time in which someone outside the engine was at work. */
typedef struct kn_stopwatch {
    uint64_t since, total; /* `since` is 0 while it stands still */
    pthread_t thread;
    uint32_t batch; /* that the work is on, for the trace */
} kn_stopwatch;

struct kn_pipeline {
    kn_backend backend;
    kn_choices asked; /* for the detector, which "auto" does not move with the network */
    const kn_mode_ops *mode;

    pthread_mutex_t mutex; /* guards all below, and the engine */
    pthread_cond_t slot_freed, span_asked;
    kn_error failure;
    bool finished;
    uint64_t run_number;
    kn_flow flow;
    kn_notifier notifier;
    kn_rehearser rehearser;
    kn_reward_deadline deadline;
    bool has_lent_deadline;
    kn_answer_times answer_times;
    double usual_doubt; /* 1 less the confidence, of the recent answers that a noisy judge saw */
    kn_judge_table judges;
    kn_collapse_guard *guard; /* NULL until the first reward */

    kn_statistics counts;
    uint64_t started_at, ended_at;
    kn_stopwatch producing, judging;
    uint32_t traced_batches;
};

/* A public call's first and last step. Entering fails once the pipeline has. */
kn_status kn_pipeline_enter(kn_pipeline *pipeline, kn_error *error);
kn_status kn_pipeline_leave(kn_pipeline *pipeline, kn_status status);

/* Makes an error stick, wakes all who wait, and hands it to the caller. Others pass through. */
kn_status kn_pipeline_stick(kn_pipeline *pipeline, kn_status status, const kn_error *cause,
                            kn_error *error);

/* Runs one of the mode's ops, and wakes whoever waits for what it did. Its failure sticks. */
kn_status kn_pipeline_step(kn_pipeline *pipeline, kn_mode_step *step, kn_error *error);

/* These three are between entering and leaving. */
kn_status kn_pipeline_take_rewards(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                                   kn_error *error);
kn_status kn_pipeline_take_defaults(kn_pipeline *pipeline, kn_error *error);
kn_status kn_pipeline_go_back(kn_pipeline *pipeline, const kn_model *model, bool keeps_classes,
                              kn_error *error);

void kn_stopwatch_start(kn_stopwatch *watch);
void kn_stopwatch_stop(kn_pipeline *pipeline, kn_stage stage);

#endif
