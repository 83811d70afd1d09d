/* A back end: it owns the buffers and the weights, and turns each stage's step into tasks. The
 * pipeline says which frames and in what order. One thread calls at a time. */
#ifndef KN_STAGES_ENGINE_H
#define KN_STAGES_ENGINE_H

#include "kenyon/pipeline.h"
#include "queue/schedule.h"
#include "stages/model.h"

/* In order of urgency: the learning loop is serial, while cells can run ahead. */
typedef enum kn_engine_lane {
    KN_LANE_LEARN,
    KN_LANE_OUTPUT,
    KN_LANE_OVERLAP,
    KN_LANE_BINARIZE,
    KN_LANE_CELLS,
    KN_LANE_UPLOAD,
    KN_ENGINE_LANES
} kn_engine_lane;

extern const char *const kn_lane_names[KN_LANES];

typedef enum kn_array {
    KN_TABLE_EVEN, /* the double buffer of weights, for even and odd windows */
    KN_TABLE_ODD,
    KN_TABLE_NOW, /* follows the learner; when only reading, it is the one array there is */
    KN_WEIGHTS,
    KN_AVERAGE,
    KN_ARRAYS
} kn_array;

typedef enum kn_span_flag {
    /* encode: the slot's `frames` hold packed frames, kn_packed_size apart, with no stray bits. */
    KN_SPAN_PACKED = 1,
    /* answer: these frames will never be given to `learn`. The span may cross ticks, and its
     * sequence keys ties only: it says nothing of the learner's. */
    KN_SPAN_NEVER_LEARNED = 2,
    /* answer: it only precedes `learn`, and nobody reads its results. Its ticket must still be of
     * the output lane, and follow both inputs. */
    KN_SPAN_RESULTS_UNUSED = 4,
    /* Both steps, for a whole buffer that is never learned: the early cells answer the frames that
     * they are sure of, and the main cells need to fire only for the others. */
    KN_SPAN_EARLY = 8
} kn_span_flag;

/* Frames in a row within one buffer. While learning, every span given to `learn` lies within one
 * that was given to `answer` with the same sequences. Those come in rising sequence, and end at a
 * tick or before. Spans from KN_ASIDE on stand outside that order: each is given to `learn` right
 * after `answer`, and ends no tick. */
#define KN_ASIDE (UINT64_C(1) << 62)
typedef struct kn_span {
    uint64_t sequence; /* of its first frame */
    uint32_t slot, first, count;
    uint32_t classes;
    uint32_t table; /* to answer from; or to copy the learner's table to, unless KN_TABLE_NOW */
    uint32_t flags; /* kn_span_flag */
} kn_span;

/* Live mode, and the replay of stored frames, learn from buffers beside the stream's. */
#define KN_LESSON_SLOTS 4
#define KN_MAX_SLOTS (KN_MAX_DEPTH + KN_LESSON_SLOTS)

/* One buffer's memory as the host sees it. */
typedef struct kn_slot {
    uint8_t *frames; /* kn_slot_frame_size bytes for each frame, so that either form fits */
    kn_result *results;
    kn_lesson *lessons;
    const uint64_t *packed; /* what `encode` made of them; NULL unless frames are kept so */
    uint32_t *activity;     /* only from an engine that `encodes_only` */
    /* Set before `encode`: NULL, or where on the engine's `device` the frames lie instead. */
    const void *device_frames;
} kn_slot;

typedef struct kn_engine kn_engine;

typedef struct kn_engine_settings {
    const kn_model *model;
    const char *kernels;
    kn_schedule_kind schedule;
    uint32_t batch, depth, threads;
    bool learn;
    bool has_no_lag;   /* each frame is answered, then learned, before the next is answered */
    bool encodes_only; /* GPU: it will be an `encoder`, and leaves activity in host memory */
    kn_engine
        *encoder;    /* CPU: binarize and cells run there. It is closed with this, or on failure */
    kn_trace *trace; /* may be NULL */
    uint64_t device; /* GPU: as in kn_pipeline_settings */
} kn_engine_settings;

/* Posts a step that starts after two earlier ones, and gives the ticket of its end. */
typedef kn_status kn_step(kn_engine *engine, kn_span span, kn_ticket after, kn_ticket also_after,
                          kn_ticket *ticket, kn_error *error);

struct kn_engine {
    kn_step *encode; /* a whole buffer's frames to activity */
    kn_step *answer; /* activity to results */
    kn_step *learn;  /* lessons to weights, then the tick and the copy where they are due */
    kn_step *grow;   /* the last of span.classes starts at the mean of the others */
    /* Copy an array in the model's layout in or out, while no task writes it. Only the two tables
     * of the double buffer, the weights and the average come out. */
    kn_status (*put)(kn_engine *engine, kn_array array, const void *values, uint32_t classes,
                     kn_error *error);
    kn_status (*get)(kn_engine *engine, kn_array array, void *values, uint32_t classes,
                     kn_error *error);
    /* Changes the schedule while nothing is in flight. Earlier tickets lose their meaning. */
    kn_status (*reschedule)(kn_engine *engine, kn_schedule_kind kind, kn_error *error);
    void (*close)(kn_engine *engine);
    kn_schedule *schedule;
    const char *kernels;
    kn_engine *encoder; /* may be NULL */
    uint64_t device;    /* KN_CARD of the card whose frames it reads in place, or 0 */
    kn_slot slots[KN_MAX_SLOTS];
};

KN_ARITH size_t kn_packed_size(const kn_plan *plan) {
    return plan->rows * sizeof(uint64_t);
}

KN_ARITH size_t kn_slot_frame_size(const kn_plan *plan) {
    return KN_MAX((size_t)plan->pixels, kn_packed_size(plan));
}

KN_ARITH bool kn_span_ends_tick(kn_span span) {
    return (span.sequence + span.count) % KN_TICK == 0;
}

static inline size_t kn_array_entry_bytes(kn_array array) {
    return array == KN_AVERAGE ? sizeof(int32_t) : sizeof(int16_t);
}

/* Clears the bits past the width of `count` packed frames, which need no alignment. */
void kn_clear_stray_bits(const kn_plan *plan, uint8_t *packed, size_t count);

/* A task whose arguments are a span, with the inputs that a step was given. */
kn_task kn_span_task(uint32_t op, uint32_t items, kn_span span, kn_ticket after,
                     kn_ticket also_after);

/* With the kernels "scalar", this is the scalar back end. */
kn_status kn_cpu_engine_open(const kn_engine_settings *settings, kn_engine **opened,
                             kn_error *error);

#endif
