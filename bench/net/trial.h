/* What the measurements of bench_net share: the frames, and a pipeline with or without a server. */
#ifndef KN_BENCH_NET_TRIAL_H
#define KN_BENCH_NET_TRIAL_H

#include <pthread.h>
#include <stdbool.h>

#include "kenyon/client.h"

enum { MOST_CLIENTS = 16 };

typedef struct workload {
    kn_pipeline_settings pipeline;
    uint8_t *frames;
    uint32_t *classes; /* each frame's true one */
    size_t count, pixels;
    uint32_t width, height;
    uint32_t clients, rounds;
    double seconds; /* for one sample */
    char folder[32], model[64], saved[64], ipc[64];
    bool times_journal, uses_bundled;
} workload;

/* What a server does for the rewards' safety. */
typedef enum saving { SAVES_NOTHING, JOURNAL_AND_CHECKPOINTS, JOURNAL_ALONE } saving;

typedef struct path {
    const char *transport; /* "ipc", "tcp", or NULL for in process */
    kn_mode mode;
    bool packed;
    saving saving;
} path;

/* Each starts from the same model. */
typedef struct trial {
    kn_model *model;
    const char *saved; /* where its server saves; may be NULL */
    kn_pipeline *pipeline;
    kn_pipeline_settings used;
    kn_server *server;
    pthread_t thread;
    bool is_serving;
    kn_error outcome;
} trial;

/* With a transport, a thread serves there. Close it after a failure too. */
kn_status trial_open(trial *t, const workload *work, path way, kn_error *error);

/* Gives the server's failure, or else `status`. */
kn_status trial_close(trial *t, kn_status status, kn_error *error);

const char *endpoint_of(const workload *work, const char *transport);

/* Frames a second. While learning, a frame counts once its reward is confirmed as learned. */
kn_status measure_rate(const workload *work, path way, double *rate, kn_error *error);

/* Median microseconds. */
typedef struct round_trips {
    double echo, served, in_process;
} round_trips;

kn_status measure_round_trips(const workload *work, const char *transport, round_trips *trips,
                              kn_error *error);

#endif
