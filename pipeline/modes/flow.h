/* The frames in flight and the learner's place, which a mode turns into work for the engine.
 *
 * Every frame passes three cursors, which count in sequence and never overtake each other:
 *   submitted  its cells are posted
 *   asked      its output is posted
 *   polled     the caller has its answer
 *
 * The pipeline's mutex guards all of it. */
#ifndef KN_PIPELINE_MODES_FLOW_H
#define KN_PIPELINE_MODES_FLOW_H

#include "pipeline/backend/backend.h"
#include "pipeline/modes/judgements.h"
#include "pipeline/modes/tap.h"
#include "stages/detector.h"
#include "stages/network.h"

/* The frames in one of the engine's slots. */
typedef struct kn_batch {
    uint64_t first, end;
    uint64_t *tags;
    kn_hint *hints;     /* these two only for a model with a detector */
    uint8_t *answerers; /* kn_answerer, once the frame is polled */
    bool is_packed, has_hints;
    uint32_t traced_number; /* counts the pipeline's batches that have frames, from 1 */
    kn_ticket encoded;
    kn_ticket last_use; /* the slot's next batch starts after this */
} kn_batch;

/* Where a hint has overruled the network, the result has this in `is_early`, and the hint's
 * confidence in `best`. */
enum { KN_RESULT_OF_HINT = 2, KN_HINT_CERTAINTY = 1 << 24 };

typedef struct kn_asked_span {
    kn_span span;
    kn_ticket ticket;
    kn_exploration exploration;
} kn_asked_span;

/* A table as the next answers from it will find it. */
typedef struct kn_table_state {
    kn_ticket ready;
    uint32_t classes;
    kn_exploration exploration; /* KN_TABLE_NOW goes by the flow's own */
} kn_table_state;

/* For lessons.h. */
typedef struct kn_lesson_queue {
    uint32_t turn, waiting;
    bool is_packed;
    kn_ticket last_use[KN_LESSON_SLOTS];
} kn_lesson_queue;

typedef struct kn_flow {
    kn_model *model;
    kn_engine *engine;
    const kn_pipeline_settings *settings;
    kn_workers *workers;
    kn_trace *trace;     /* may be NULL */
    uint32_t early_flag; /* for the spans of buffers */

    kn_batch batches[KN_MAX_DEPTH];
    uint64_t acquired_batches, submitted_batches, asked_batches, freed_batches;
    uint64_t submitted, asked, polled;
    uint64_t expired; /* the frames before it were answered among other classes */
    kn_asked_span spans[KN_MAX_DEPTH];
    uint64_t asked_spans, polled_spans;
    kn_judgements judgements;

    uint64_t taught; /* the learner's sequence, as far as learning is posted */
    kn_table_state tables[KN_TABLE_NOW + 1];
    kn_ticket last_learning, last_output;
    kn_classes classes;
    uint32_t learner_classes;
    kn_lesson_queue lessons;

    /* The model's, as far as lessons have been taken in. */
    kn_examples stored;
    uint32_t has_relearned;
    kn_exploration exploration;
    uint32_t unproven_classes;
    kn_ops ops;

    kn_detector *detector; /* or NULL */
    kn_window_scratch window_scratch;

    kn_tap *taps; /* a list */
    void *mode_state;
} kn_flow;

/* `flow` is zeroed. Close it after a failure too. */
kn_status kn_flow_open(kn_flow *flow, kn_model *model, const kn_backend *backend, kn_error *error);
void kn_flow_close(kn_flow *flow);

/* Sets the cursors and the classes to the model's, while nothing is in flight. */
void kn_flow_restart(kn_flow *flow);

static inline uint32_t kn_flow_slot(const kn_flow *flow, uint64_t batch_number) {
    return (uint32_t)(batch_number % flow->settings->depth);
}

static inline kn_batch *kn_flow_batch(kn_flow *flow, uint64_t batch_number) {
    return &flow->batches[kn_flow_slot(flow, batch_number)];
}

static inline kn_asked_span *kn_flow_next_span(kn_flow *flow) {
    return &flow->spans[flow->polled_spans % KN_COUNT(flow->spans)];
}

/* A buffer's frames after their cells are computed: packed, if the host can see them so. */
typedef struct kn_frames {
    const uint8_t *bytes;
    size_t size; /* of one */
    bool is_packed;
} kn_frames;

static inline size_t kn_flow_frame_size(const kn_flow *flow, bool is_packed) {
    return is_packed ? kn_packed_size(&flow->model->plan) : flow->model->plan.pixels;
}

static inline kn_frames kn_flow_frames(const kn_flow *flow, uint32_t slot_number) {
    const kn_slot *slot = &flow->engine->slots[slot_number];
    bool is_packed = slot->packed || flow->batches[slot_number].is_packed;
    return (kn_frames){slot->packed ? (const uint8_t *)slot->packed : slot->frames,
                       kn_flow_frame_size(flow, is_packed), is_packed};
}

/* Rewards for earlier frames have expired. By what was submitted, not by what was polled, so that
 * timing has no say. */
static inline uint64_t kn_flow_oldest_kept(const kn_flow *flow) {
    uint64_t keep = flow->settings->keep;
    return keep ? KN_MAX(flow->submitted - KN_MIN(flow->submitted, keep), flow->expired) : 0;
}

/* The frames of one batch from `sequence` to `end`. */
kn_span kn_flow_span(kn_flow *flow, uint64_t batch_number, uint64_t sequence, uint64_t end);

/* Posts one of the engine's steps for such a span, and tells the trace whose tasks they are. */
kn_status kn_flow_post(kn_flow *flow, kn_step *step, kn_span span, kn_ticket after,
                       kn_ticket also_after, kn_ticket *ticket, kn_error *error);

/* Frees the buffers whose frames all lie before `spent`. */
void kn_flow_free_batches(kn_flow *flow, uint64_t spent);

/* True if a frame waits to be asked for, and fewer than `most_spans` wait to be polled. */
bool kn_flow_may_ask(const kn_flow *flow, uint64_t most_spans);

/* Posts the output of the next frames, as far as `end` or their buffer's end. */
kn_status kn_flow_ask(kn_flow *flow, uint64_t end, kn_array table, uint32_t flags, kn_error *error);

/* The caller has the first `count` answers of the next span. */
void kn_flow_mark_polled(kn_flow *flow, uint32_t count);

/* Where no frame is learned from its buffer: frees those that are polled, and asks for whole ones.
 */
kn_status kn_flow_answer_buffers(kn_flow *flow, uint64_t most_spans, kn_error *error);

/* Starts what has been posted, under a schedule that gathers it first. */
kn_status kn_flow_flush(kn_flow *flow, kn_error *error);

/* What a reward teaches, given how its frame was answered. */
static inline kn_lesson kn_flow_lesson(const kn_flow *flow, kn_reward reward, kn_result result) {
    if (flow->classes.count < 2)
        return (kn_lesson){KN_NO_CLASS, KN_NO_CLASS};
    return kn_lesson_for(&flow->model->plan, reward, result);
}

/* Of an answer against the other classes alone. Unlike the one that it was given with, it does not
 * sink when punishments lower all scores towards that of "nothing here". */
static inline float kn_flow_confidence_among_classes(const kn_flow *flow, kn_result result) {
    const kn_plan *plan = &flow->model->plan;
    if (result.is_early == KN_RESULT_OF_HINT)
        return (float)result.best / KN_HINT_CERTAINTY;
    return kn_confidence(kn_rule_of(plan)->confidence_unit(plan, true, result.is_early), result);
}

/* The confidence that a frame was answered with. */
static inline float kn_flow_confidence(const kn_flow *flow, kn_result result) {
    return kn_flow_confidence_among_classes(flow, kn_with_floor(&flow->model->plan, result));
}

/* Gives the learner its next class. */
kn_status kn_flow_grow(kn_flow *flow, kn_error *error);

kn_status kn_flow_await_learning(kn_flow *flow, uint64_t deadline, kn_error *error);

/* --- Between the model and the engine --- */

/* Gives the engine one of the tables that answer, as `fill` makes it from the model. */
kn_status kn_flow_load_table(kn_flow *flow, const kn_model *model, kn_array table,
                             void (*fill)(const kn_model *model, int16_t *table), kn_error *error);

/* Gives the engine the weights, their average and the learner's own table, and takes the stored
 * frames. */
kn_status kn_flow_load_learner(kn_flow *flow, const kn_model *model, kn_error *error);

/* Brings what has been learned back into a model with the flow's cells, with its two snapshots from
 * these tables. For KN_TABLE_NOW only the count of classes comes. */
kn_status kn_flow_store(kn_flow *flow, kn_model *model, const kn_array snapshots[2],
                        kn_error *error);

#endif
