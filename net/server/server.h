/* A server's parts, for the files that wire them: server.c opens them, loop.c runs them, and
 * the files of requests call on them. No part includes this. One thread owns them all,
 * and both ends of the pipeline. Slow requests go by way of `pending` and the workers.
 *
 *   sockets -> requests -> intake -> pipeline -> history -> replies, judges, publisher, cameras
 *                      \-> rewards -> pipeline */
#ifndef KN_NET_SERVER_SERVER_H
#define KN_NET_SERVER_SERVER_H

#include "kenyon/recording.h"
#include "net/server/cameras/cameras.h"
#include "net/server/edits.h"
#include "net/server/frames/intake.h"
#include "net/server/io/gate.h"
#include "net/server/io/publisher.h"
#include "net/server/io/subscriptions.h"
#include "net/server/judges.h"
#include "net/server/pending.h"
#include "net/server/rewards.h"
#include "net/server/watch.h"
#include "pipeline/core/internal.h"
#include "pipeline/run/checkpointer.h"

struct kn_server {
    kn_inproc_host host;
    kn_server_settings settings;
    kn_pipeline *pipeline;
    const kn_pipeline_settings *used;
    const kn_mode_traits *mode;
    kn_recorder *recorder;
    kn_checkpointer checkpointer;

    kn_log log;
    kn_gate gate;
    kn_throttle *throttle;
    kn_guard guard;
    kn_router router;
    kn_publisher publisher;
    kn_subscriptions subscriptions;
    kn_replies replies;

    kn_job_reader reader;
    kn_history history;
    kn_answer_writer writer;
    kn_previews previews;
    kn_crops crops;
    kn_hint *hints; /* the intake's */
    kn_intake intake;
    kn_pending pending;

    kn_rewards rewards;
    kn_undo_stack undo;
    kn_judges judges;
    kn_watcher watcher;
    kn_cameras cameras;

    /* Set from outside the server's thread. */
    atomic_bool must_stop, source_has_ended;
    atomic_bool has_lost_judge; /* its own, in a run of a source: no reward can come any more */
    kn_source *source;          /* its own, if it has one */

    bool has_run;
    bool is_saving; /* the checkpointer's write is for a request */
    uint64_t opened_at;
    uint64_t framing; /* nanoseconds spent on turning messages into frames */
    kn_answer polled[KN_POLLED_AT_ONCE];
};

/* Leaving frames unread holds their senders back, fairly. Exact mode cannot: its frames wait for
 * rewards, which come by the same socket. */
static inline bool kn_server_takes_frames(const kn_server *server) {
    return server->mode->waits_for_rewards || !server->intake.waiting;
}

/* Catches up with who has connected, left or been refused. */
void kn_server_watch_sockets(kn_server *server);

/* Takes the answers that are ready, or waits for the first, and passes them on. */
kn_status kn_server_collect(kn_server *server, int timeout_ms, kn_error *error);

/* Starts their first period, and the journal. */
kn_status kn_server_open_checkpoints(kn_server *server, kn_error *error);

/* Counts or reports a checkpoint that has been written, and starts one that is due. */
void kn_server_tend_checkpoints(kn_server *server);

/* Waits for the one that is being written, after which the model may be synced. */
void kn_server_await_checkpoint(kn_server *server);

#endif
