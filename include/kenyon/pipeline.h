/* The pipeline: frames go in, answers come out in order, and rewards go back.
 *
 * One thread may produce (acquire, submit, finish) while another judges (poll, reward, add a class,
 * sync, revert); one thread may also do both. A device failure or a missed deadline is sticky:
 * every later call returns it. */
#ifndef KENYON_PIPELINE_H
#define KENYON_PIPELINE_H

#include "kenyon/model.h"
#include "kenyon/workers.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_BATCH 65536
#define KN_MAX_DEPTH 64
#define KN_MAX_LAG 1048576
#define KN_MAX_KEEP 16777216
#define KN_MAX_TRACE 16777216
#define KN_MAX_STORED_FRAMES 4096
#define KN_MODEL_LAG UINT32_MAX
#define KN_BY_NETWORK_DEFAULT UINT32_MAX
#define KN_FOREVER (-1)
#define KN_ID_SIZE 40
#define KN_MAX_CARDS 1024
#define KN_CARD(number) ((uint64_t)(number) + 1)

typedef struct kn_pipeline kn_pipeline;

/* Inference only, exact mode (`learn`), or live mode (`learn` and `live`). */
typedef enum kn_mode { KN_MODE_READING, KN_MODE_EXACT, KN_MODE_LIVE } kn_mode;

/* What live mode does when rewards make the model forget what it knew. */
typedef enum kn_judge_guard { KN_GUARD_WARNS, KN_GUARD_ACTS, KN_GUARD_OFF } kn_judge_guard;

/* Names left at "auto" and numbers left at 0 select the best choice for this machine. Only `learn`,
 * `lag`, `live`, `keep`, `no_early` and the settings after `device` change results. */
typedef struct kn_pipeline_settings {
    size_t size;
    const char *backend; /* "auto", "scalar", "cpu" or "cuda" */
    /* "auto", "lockstep", "pipelined", "queue" or "queue-follow"; on the GPU also "graph". */
    const char *schedule;
    const char *link;    /* "auto" or "ring" */
    const char *kernels; /* "auto" or "portable"; "avx2", "avx512" (CPU); "hopper" (GPU) */
    uint32_t learn;      /* 1: every answer needs a reward. 0: inference only, the default */
    uint32_t lag;        /* default KN_MODEL_LAG: the lag that the model last learned at */
    uint32_t batch;      /* frames in a buffer */
    uint32_t depth;      /* buffers in flight */
    uint32_t threads;
    /* How long a missing reward may stall the pipeline, not counting time for which the process is
     * suspended; default 60,000. */
    uint32_t reward_deadline_ms;
    /* With `learn`, 1 selects live mode: there is no lag, and rewards may come late, out of order
     * or never. */
    uint32_t live;
    uint32_t keep; /* live mode: how many of the newest frames can be rewarded; default 131,072 */
    /* "auto", "gpu" or "cpu": where the cuda back end runs the output stage and learns. */
    const char *output;
    uint64_t expected_frames; /* helps "auto" weigh the GPU's start-up; 0 if not known */
    uint64_t trace;           /* how many events to keep for costs and the timeline; default 0 */
    /* 1: the main cells answer every frame, even when the early cells are confident. Exact mode
     * never answers early. */
    uint64_t no_early;
    /* The thread pool for kn_run_frames, rehearsal and a server's pictures. Its work appears in the
     * pipeline's trace. With NULL the pipeline opens its own pool of `threads`. */
    kn_workers *workers;
    /* KN_CARD(n) runs the cuda back end on CUDA's device n. 0 is this thread's current one. */
    uint64_t device;

    /* docs/reference/rewards.md explains the rest. */

    /* The replay buffer's size, in rewarded frames per class; 0 turns replay off. By default replay
     * is on in live mode or with `in_order`, for an `edge` model or one that has stored frames. */
    uint32_t stored_frames;
    uint32_t in_order; /* 1: the frames are not shuffled, so they may come class by class */
    uint32_t explore;  /* 1: try the classes that have had few rewards; on by default for `edge` */
    uint32_t guard;    /* kn_judge_guard */
    /* If not 0, an answer without a reward gets `default_verdict` after this time, or sooner if it
     * is about to expire. */
    uint32_t reward_wait_ms;
    uint32_t default_verdict; /* KN_NONE, KN_RIGHT or KN_WRONG */
    /* The fraction of verdicts that are mistaken, from 0 to 0.5. A "wrong" verdict is ignored if
     * the answer's confidence is over 1 - reward_noise. */
    double reward_noise;
} kn_pipeline_settings;

KN_API void kn_pipeline_defaults(kn_pipeline_settings *settings, size_t size);

/* Checks names and limits, but not what this machine has. */
KN_API kn_status kn_pipeline_check(const kn_pipeline_settings *settings, kn_error *error);

/* Allocates all that the pipeline will need. The model must outlive it. Many pipelines may read one
 * model, but a learning pipeline needs its model to itself. */
KN_API kn_status kn_pipeline_open(kn_model *model, const kn_pipeline_settings *settings,
                                  kn_pipeline **pipeline, kn_error *error);

/* Discards the frames in flight, and what was learned since the last sync. */
KN_API void kn_pipeline_close(kn_pipeline *pipeline);

/* The settings in use, with every "auto" and zero resolved. */
KN_API void kn_pipeline_describe(const kn_pipeline *pipeline, kn_pipeline_settings *settings,
                                 size_t size);

/* Why "auto" did not choose the GPU in a build that has CUDA; otherwise "". */
KN_API const char *kn_pipeline_fallback(const kn_pipeline *pipeline);

/* What "auto" measured and concluded, in lines of text; "" if it had nothing to choose. */
KN_API const char *kn_pipeline_reasoning(const kn_pipeline *pipeline);

/* --- Producing --- */

typedef struct kn_buffer {
    uint8_t *frames; /* capacity * height * width bytes, row by row; 0 is paper, 255 is ink */
    uint64_t *tags;  /* the sender's own numbers, which come back with the answers */
    size_t capacity;
} kn_buffer;

/* Acquires the next free buffer, or returns KN_AGAIN after the timeout. The `depth` buffers are
 * reused in order, and keep their contents. Several may be held at once. */
KN_API kn_status kn_pipeline_acquire(kn_pipeline *pipeline, kn_buffer *buffer, int timeout_ms,
                                     kn_error *error);

/* Submits the first `count` frames of the oldest acquired buffer. `count` may be 0. */
KN_API kn_status kn_pipeline_submit(kn_pipeline *pipeline, size_t count, kn_error *error);

/* The same for a buffer whose `frames` hold packed frames, one after another. It has room for
 * `capacity` of those too. Bits past the frame's width are cleared. */
KN_API kn_status kn_pipeline_submit_packed(kn_pipeline *pipeline, size_t count, kn_error *error);

/* The same for contiguous frames in device memory, instead of in the buffer. It first waits for the
 * work queued on `stream`, a cudaStream_t. The frames must not change until they have been
 * answered. The cuda back end reads frames on its own GPU in place. They are copied into the buffer
 * for any other back end or GPU, in live mode, while recording, or if `batch` is 1. */
KN_API kn_status kn_pipeline_submit_device(kn_pipeline *pipeline, const void *frames, size_t count,
                                           void *stream, kn_error *error);

/* Ends the input. Acquire then returns KN_ENDED at once, and poll does after the last answer. */
KN_API void kn_pipeline_finish(kn_pipeline *pipeline);

/* --- Packing: the binarize stage alone, for a sender that has the settings but no model --- */

typedef struct kn_packer kn_packer;

/* A packed frame is a little-endian 64-bit word for each row of each level, level by level; bit x
 * is column x. */
KN_API size_t kn_packed_bytes(const kn_network *network);

KN_API kn_status kn_packer_open(const kn_network *network, kn_packer **packer, kn_error *error);
KN_API void kn_packer_close(kn_packer *packer);

/* `packed` needs no alignment. Many threads may share a packer. */
KN_API void kn_pack(const kn_packer *packer, const uint8_t *frames, size_t count, uint8_t *packed);

/* --- Judging --- */

typedef struct kn_answer {
    uint64_t sequence;
    uint64_t tag;
    uint32_t class_index;
    float confidence; /* the chance of being right, calibrated for the bundled model; 0 for a tie */
} kn_answer;

/* Gives 1 to `capacity` answers in sequence, KN_AGAIN after the timeout, or KN_ENDED. */
KN_API kn_status kn_pipeline_poll(kn_pipeline *pipeline, kn_answer *answers, size_t capacity,
                                  size_t *count, int timeout_ms, kn_error *error);

/* For waiting on answers and sockets together: a file descriptor that turns readable when
 * kn_pipeline_poll has a result, and stays so until a poll gives KN_AGAIN. Do not read or close it.
 * The first call starts a thread, so polling directly with a timeout of 0 has lower latency. The
 * descriptor does not signal that `reward_deadline_ms` has passed, so poll periodically too. */
KN_API kn_status kn_pipeline_descriptor(kn_pipeline *pipeline, int *descriptor, kn_error *error);

typedef enum kn_verdict {
    KN_NONE, /* no opinion: nothing is learned from this frame */
    KN_RIGHT,
    KN_WRONG,
    KN_LABEL /* class_index names the true class */
} kn_verdict;

typedef struct kn_reward {
    uint64_t sequence;
    uint32_t verdict; /* kn_verdict; kenyon/rewards.h has bits to add */
    uint32_t class_index;
} kn_reward;

/* In exact mode each polled answer takes one reward. They may come in any order, and are learned in
 * sequence. In live mode they are learned as they come, and apply to every frame submitted after
 * the call. There, a reward whose outcome is not KN_LEARNED is counted, and is not an error. An
 * invalid reward stops the call with an error, and the rewards before it stay applied. */
KN_API kn_status kn_pipeline_reward(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                                    kn_error *error);

typedef enum kn_outcome {
    KN_LEARNED, /* accepted; includes KN_NONE, which teaches nothing */
    /* Already rewarded. Live mode still accepts a label after KN_WRONG, and any verdict after
     * KN_NONE. */
    KN_DUPLICATE,
    KN_EXPIRED, /* live mode: `keep` frames have been submitted after this one */
    KN_UNKNOWN  /* this run has given no such answer; UINT64_MAX is never a sequence */
} kn_outcome;

/* Like kn_pipeline_reward, but reports each reward's kn_outcome. In either mode, only an unknown
 * verdict or class is an error. It never blocks on anything that the caller has yet to do. */
KN_API kn_status kn_pipeline_offer(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                                   uint8_t *outcomes, kn_error *error);

/* Rehearsal: trains on distorted copies of a frame whose class is known from KN_RIGHT or KN_LABEL,
 * so that about ten examples teach a new class. See docs/reference/rewards.md. It needs live mode
 * and the `local` rule, and takes effect as a reward does. `lessons`, which may be NULL, gets the
 * number of generated frames that were trained on. */
KN_API kn_status kn_pipeline_rehearse(kn_pipeline *pipeline, uint64_t sequence, uint32_t *lessons,
                                      kn_error *error);

/* Finds a class by name; a learning pipeline adds it if it is new. In exact mode a new class is
 * trained from the first frame that still lacks its reward, and appears in answers from the start
 * of a lag window. In live mode both happen at once. */
KN_API kn_status kn_pipeline_class(kn_pipeline *pipeline, const char *name, uint32_t *class_index,
                                   kn_error *error);

/* NULL past the last class. Unlike the model, this knows the classes added since the last sync. */
KN_API const char *kn_pipeline_class_name(kn_pipeline *pipeline, uint32_t class_index);

/* Converts between a sequence number and a frame's public id, which is unique across all runs. */
KN_API void kn_pipeline_id(const kn_pipeline *pipeline, uint64_t sequence, char id[KN_ID_SIZE]);
KN_API kn_status kn_pipeline_sequence(const kn_pipeline *pipeline, const char *id,
                                      uint64_t *sequence, kn_error *error);

/* Writes what has been learned into the model. In exact mode that covers the rewards up to the
 * first missing one, and in live mode all rewards so far. The stream may go on afterwards. */
KN_API kn_status kn_pipeline_sync(kn_pipeline *pipeline, kn_error *error);

/* Forgets what was learned since the last sync, undoes finish, and starts a new run of ids. No
 * frame may be in flight, and no recorder attached. */
KN_API kn_status kn_pipeline_revert(kn_pipeline *pipeline, kn_error *error);

/* --- Statistics, from any thread --- */

typedef enum kn_stage {
    KN_STAGE_PRODUCER,
    KN_STAGE_BINARIZE,
    KN_STAGE_CELLS,
    KN_STAGE_OUTPUT,
    KN_STAGE_REWARD,
    KN_STAGE_LEARN
} kn_stage;

typedef struct kn_stage_time {
    const char *name;
    double working, waiting; /* seconds; stages overlap, so each pair adds up to the whole run */
} kn_stage_time;

typedef struct kn_statistics {
    uint64_t submitted, answered, rewarded; /* frames since the pipeline opened */
    double seconds;                         /* since the first acquire, until the stream ended */
    uint64_t duplicate, expired, unknown;   /* with `rewarded`, these count every reward once */
    uint64_t answered_early;                /* by the model's early cells alone */
    uint64_t readings_taught;               /* calls of kn_pipeline_teach_detector */
    /* calls of kn_pipeline_restore, and the guard's rollbacks */
    uint64_t restored;
} kn_statistics;

KN_API void kn_pipeline_statistics(kn_pipeline *pipeline, kn_statistics *statistics, size_t size);

/* KN_ENDED past the last kn_stage. */
KN_API kn_status kn_pipeline_stage_time(kn_pipeline *pipeline, uint32_t stage, kn_stage_time *time);

/* Where the time went, from the events that the `trace` setting keeps. Each time is in seconds
 * during which at least one such thing was going on, so they overlap. */
typedef struct kn_costs {
    double seconds; /* that the trace covers: from the first acquire, until it ended or was full */
    double launch_seconds;      /* the host in the driver, starting kernels and graphs */
    double copy_seconds;        /* the copy engine, to the GPU */
    double hidden_copy_seconds; /* the part of that in which items ran too */
    double kernel_seconds;      /* items running, on the GPU or the CPU */
    double wait_seconds;        /* the host waiting for them */
    uint64_t launches, copies, bytes_copied;
    uint64_t bytes_back; /* over the whole run; kernels write these straight to host memory */
    uint64_t is_cut;     /* 1 if the trace was full before the end */
} kn_costs;

KN_API kn_status kn_pipeline_costs(kn_pipeline *pipeline, kn_costs *costs, size_t size,
                                   kn_error *error);

/* Writes those events as a timeline in the JSON trace format that Perfetto opens. */
KN_API kn_status kn_pipeline_write_trace(kn_pipeline *pipeline, const char *path, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
