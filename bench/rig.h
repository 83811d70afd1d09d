/* A pipeline with a producer thread and a judge, through which streams of digits are sent. */
#ifndef KN_BENCH_RIG_H
#define KN_BENCH_RIG_H

#include "bench/digits.h"
#include "bench/expected.h"
#include "bench/timing.h"
#include "pipeline/run/driver.h"

#define TUNING_VARIABLE "KENYON_CUDA_TUNING"

enum { STAGES = KN_STAGE_LEARN + 1 };

typedef struct rig {
    digits *data;
    expected_results *expected; /* may be NULL */
    const char *tuning;         /* for TUNING_VARIABLE; NULL leaves it be */
    bool packed;
    kn_workers *workers;
    kn_packer *packer;
    kn_model *model;
    kn_network network;
    kn_pipeline *pipeline;
    kn_pipeline_settings settings; /* as resolved */
    uint64_t differing;            /* answers other than those expected */
    uint64_t acquired;
    struct {
        size_t first, count;
    } held[KN_MAX_DEPTH]; /* the frames that each buffer has */
    kn_driver driver;
    kn_reward rewards[KN_POLLED_AT_ONCE];
} rig;

typedef struct flow {
    uint64_t frames; /* at most */
    bool in_place;   /* frames that a buffer already has are not copied again */
    bool keep;       /* sync at the end; otherwise the pipeline reverts */
    double seconds;  /* if not 0, nothing more is sent after this long */
    /* With a rate each frame is due at its own time, and `latencies` has room for all. */
    double rate;
    bool spin;
    float *latencies;
} flow;

typedef struct flow_result {
    uint64_t frames, right;
    double seconds; /* from the first submit to the last answer and reward */
    double tail;    /* from there to the last learning, which only a sync reveals */
    double working[STAGES];
    const char *busiest_worker_stage; /* of a run from files; may be NULL */
} flow_result;

/* `data`, `expected`, `tuning` and `packed` are set already. Closes the pipeline that the rig had.
 * Settings that the library refuses are KN_ERR_UNAVAILABLE. */
kn_status rig_open(rig *self, kn_model *model, const kn_pipeline_settings *settings,
                   kn_error *error);
void rig_close(rig *self);

/* Fills the buffers, so that the next stream in place finds its frames there. */
kn_status rig_fill(rig *self, kn_error *error);

kn_status rig_stream(rig *self, const flow *plan, flow_result *result, kn_error *error);

/* Sends frames one at a time from this thread, and times each from submit to answer. Stops after
 * `*count` frames or after `seconds`, and says how many it sent. */
kn_status rig_single_frames(rig *self, float *times, size_t *count, double seconds,
                            kn_error *error);

/* Where a run's frames come from, and how. */
typedef struct file_run {
    uint64_t frames;  /* at most */
    bool from_source; /* the user's, whose opening counts too; or else plain IDX files */
    bool over_zmq;    /* through a server in this process */
} file_run;

/* kn_run over files. A learning pipeline syncs. For that, and for a server, it must be new. */
kn_status rig_run_files(rig *self, file_run plan, flow_result *result, kn_error *error);

#endif
