/* A pipeline's state. It has no thread of its own: whoever submits, polls or rewards moves it on.
 *
 * Every frame passes five cursors, which count in sequence and never overtake each other:
 *   submitted  its cells are posted
 *   asked      its output is posted
 *   polled     the caller has its answer
 *   rewarded   it and all before it have their rewards
 *   taught     its learning is posted
 *
 * In live mode a frame is done once it is polled. `rewarded` stands still, and `taught` counts
 * lessons, which the learner numbers by themselves: see live.c. */
#ifndef KN_PIPELINE_CORE_PIPELINE_H
#define KN_PIPELINE_CORE_PIPELINE_H

#include "base/system.h"
#include "pipeline/modes/live.h"
#include "pipeline/core/notifier.h"
#include "pipeline/core/internal.h"
#include "stages/engine.h"

/* The frames in one of the engine's slots. */
typedef struct kn_batch {
    uint64_t first, end;
    uint64_t *tags;
    bool *has_reward;
    bool is_packed;
    kn_ticket encoded;
    kn_ticket last_use; /* the slot's next batch starts after this */
} kn_batch;

typedef struct kn_asked_span {
    kn_span span;
    kn_ticket ticket;
} kn_asked_span;

/* A table as the next answers from it will find it. */
typedef struct kn_table_state {
    kn_ticket ready;
    uint32_t classes;
} kn_table_state;

/* Time in which someone outside the engine was at work. */
typedef struct kn_stopwatch {
    uint64_t since, total; /* `since` is 0 while it stands still */
    pthread_t thread;
} kn_stopwatch;

struct kn_pipeline {
    kn_model *model;
    kn_engine *engine;
    kn_pipeline_settings settings; /* resolved; the names are static */
    kn_error fallback;
    char reasoning[1024];
    kn_trace *trace;                       /* may be NULL */
    uint64_t trial_times[KN_ENGINE_LANES]; /* how busy "auto" had made each lane before the run */

    pthread_mutex_t mutex; /* guards all below, and the engine */
    pthread_cond_t slot_freed, span_asked;
    kn_error failure;
    bool finished;
    uint64_t run_number, first_sequence;
    kn_tap *tap; /* may be NULL */
    kn_notifier notifier;
    kn_live live;

    kn_batch batches[KN_MAX_DEPTH];
    uint64_t acquired_batches, submitted_batches, asked_batches, freed_batches;
    uint64_t submitted, asked, polled, rewarded, taught;

    kn_asked_span spans[KN_MAX_DEPTH];
    uint64_t asked_spans, polled_spans;

    /* Windows count from the one that was open when the weights were loaded. */
    uint64_t asked_window, taught_window;
    kn_table_state tables[KN_TABLE_NOW + 1];
    kn_ticket last_learning, last_output;

    kn_classes classes;
    uint32_t learner_classes;
    uint64_t class_starts[KN_MAX_CLASSES]; /* the first frame learned with each */

    uint64_t held_up_since; /* by the reward that `rewarded` waits for; 0 if not */
    kn_statistics counts;
    uint64_t started_at, ended_at;
    kn_stopwatch producing, judging;
};

static inline bool kn_is_exact(const kn_pipeline *pipeline) {
    return pipeline->settings.learn && !pipeline->settings.live;
}

/* The lag that is kept: `settings.lag` is otherwise only what the model is saved with. */
static inline uint32_t kn_kept_lag(const kn_pipeline *pipeline) {
    return kn_is_exact(pipeline) ? pipeline->settings.lag : 0;
}

static inline kn_batch *kn_batch_at(kn_pipeline *pipeline, uint64_t number) {
    return &pipeline->batches[number % pipeline->settings.depth];
}

static inline void kn_stopwatch_start(kn_stopwatch *watch) {
    watch->thread = pthread_self();
    if (!watch->since)
        watch->since = kn_now();
}

static inline void kn_stopwatch_stop(kn_pipeline *pipeline, kn_stage stage) {
    kn_stopwatch *watch = stage == KN_STAGE_PRODUCER ? &pipeline->producing : &pipeline->judging;
    if (!watch->since)
        return;
    watch->total += kn_now() - watch->since;
    kn_trace_end(pipeline->trace,
                 (kn_trace_event){watch->since, .lane = (uint8_t)stage, .kind = KN_TRACED_CALLER});
    watch->since = 0;
}

/* With an encoder, binarize and cells run on its schedule. */
static inline uint64_t kn_lane_time(const kn_engine *engine, uint32_t lane) {
    kn_schedule *schedule =
        engine->encoder && lane >= KN_LANE_BINARIZE ? engine->encoder->schedule : engine->schedule;
    return schedule->busy_time(schedule, lane);
}

/* A public call's first and last step. Entering fails once the pipeline has. */
kn_status kn_pipeline_enter(kn_pipeline *pipeline, kn_error *error);
kn_status kn_pipeline_leave(kn_pipeline *pipeline, kn_status status);

/* Makes an error stick, wakes all who wait, and hands it to the caller. Others pass through. */
kn_status kn_pipeline_stick(kn_pipeline *pipeline, kn_status status, const kn_error *cause,
                            kn_error *error);

/* Posts all the learning and output that the cursors allow, and frees the buffers that are spent.
 * Learning goes in whole spans, unless `flush`. */
kn_status kn_pipeline_advance(kn_pipeline *pipeline, bool flush, kn_error *error);

/* How many of the submitted frames still wait for their cells. It takes the mutex. */
uint64_t kn_pipeline_unencoded(kn_pipeline *pipeline);

/* What a reward teaches, given how its frame was answered. */
kn_lesson kn_lesson_from(const kn_pipeline *pipeline, kn_reward reward, kn_result result);

/* Opens the engine that the settings ask for, and resolves them. */
kn_status kn_pipeline_open_engine(kn_pipeline *pipeline, const kn_pipeline_settings *asked,
                                  kn_error *error);

/* Gives the engine the model's weights, and sets the cursors to its sequence. */
kn_status kn_pipeline_load(kn_pipeline *pipeline, kn_error *error);

#endif
