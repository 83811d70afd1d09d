/* Serves a pipeline over ZeroMQ. docs/reference/protocol.md defines the protocol. */
#ifndef KENYON_SERVER_H
#define KENYON_SERVER_H

#include "kenyon/run.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_PROTOCOL 1
#define KN_DEFAULT_ENDPOINT "tcp://127.0.0.1:5555"
#define KN_MAX_MESSAGE 67108864 /* bytes in a message's payload, also after decompression */
#define KN_MAX_RECORDS 65536    /* frames or rewards in a message */
#define KN_MAX_CLIENTS 16384
#define KN_MAX_SUBSCRIPTIONS 256
#define KN_MAX_QUEUE_MIB 1048576
#define KN_NO_TAG UINT64_MAX /* the frame had no tag, or one that is not a whole number */

typedef struct kn_server kn_server;

typedef struct kn_server_settings {
    size_t size;
    /* An endpoint is tcp://HOST:PORT, ipc://PATH, HOST:PORT, or PORT for loopback. Port 0 is any
     * free one. Any may be NULL: a client in this process needs none. */
    const char *listen, *publish;
    const char *const *subscribe;
    size_t subscribe_count;
    const char *key;          /* the file of the server's secret key, which turns CURVE on */
    const char *const *allow; /* files of the public keys of the clients to accept */
    size_t allow_count;
    const char *save;   /* where checkpoints and `save` put the model, with its journal beside it */
    const char *record; /* a path for a recording of the run */
    kn_listener notice; /* reports non-fatal problems, on the thread that runs the server */
    void *context;
    uint64_t max_pixels;    /* in a picture that must be searched for digits; default 16,777,216 */
    uint32_t insecure;      /* 1: bind beyond loopback even without keys */
    uint32_t clients;       /* connections that are served at once; default 256 */
    uint32_t latency_us;    /* how long a busy pipeline waits to fill a batch; default 1,000 */
    uint32_t checkpoint_ms; /* 0 for no checkpoints; default 60,000 */
    /* How long an answer may wait for its reward, once a judge has attached; default 60,000. The
     * pipeline's own deadline applies too: set that to UINT32_MAX to wait indefinitely for the
     * first judge. */
    uint64_t reward_deadline_ms;
    uint32_t queue_mib;  /* the memory limit of each queue; default 256 */
    uint32_t no_journal; /* 1: rewards reach the disk only with a checkpoint */
    /* For kenyon/cameras.h. */
    kn_listener on_event; /* receives each event as JSON, on the same thread as `notice` */
    const char *state;    /* a folder for the review queue and the stored values, or NULL */
    uint64_t review;      /* readings that may wait for review; default 100 */
    /* A reward that is a number is right if it is over the threshold, or with `costs` under it. */
    double reward_threshold;
    uint32_t costs;
    /* How many earlier versions of `save` to keep, as in kenyon/checkpoints.h; default 0. */
    uint32_t dated_checkpoints;
} kn_server_settings;

KN_API void kn_server_defaults(kn_server_settings *settings, size_t size);

/* Checks the endpoints' form, the limits, and that nothing would be open to the network without
 * keys. Binds nothing. */
KN_API kn_status kn_server_check(const kn_server_settings *settings, kn_error *error);

/* Creates the server and binds its sockets. `pipeline` must be open on `model` and unused. Its
 * settings select inference only, exact mode or live mode. Both must outlive the server, as must
 * the settings' strings. A journal that was left beside `save` is recovered first, which changes
 * the model and starts a new run of ids.
 *
 * While a server listens, every ZeroMQ socket of the process refuses the connections that would
 * take its last 64 file descriptors. */
KN_API kn_status kn_server_open(kn_model *model, kn_pipeline *pipeline,
                                const kn_server_settings *settings, kn_server **server,
                                kn_error *error);

/* Close the clients of this process first. Save the model first too: the journal is removed only if
 * the file includes everything in it. NULL is ignored. */
KN_API void kn_server_close(kn_server *server);

/* The bound endpoints for `listen` and `publish`, with the port that was chosen; "" for none. */
KN_API const char *kn_server_endpoint(const kn_server *server);
KN_API const char *kn_server_feed_endpoint(const kn_server *server);

/* Serves until it is stopped, and syncs the model, which the caller then saves. Call it once.
 * The model is synced too when the error is a missing reward or a failed recording. */
KN_API kn_status kn_server_run(kn_server *server, kn_error *error);

/* Like kn_run, but through the protocol: one client thread sends the source's frames, and another
 * rewards the answers from its labels. A server with a `listen` endpoint leaves the judging to
 * external clients, and accepts no frames from them. Only the observer and `teach` of `settings`
 * are used. */
KN_API kn_status kn_server_run_source(kn_server *server, kn_source *source,
                                      const kn_run_settings *settings, kn_error *error);

/* Starts a graceful stop: rejects new frames, answers those in flight, and waits up to two seconds
 * for rewards. Safe in a signal handler, and from any thread. */
KN_API void kn_server_stop(kn_server *server);

typedef struct kn_server_counts {
    uint64_t frames, answers;
    uint64_t rewards[4]; /* by kn_outcome */
    uint64_t errors;     /* messages that were rejected */
    uint64_t dropped_pictures, dropped_requests, dropped_replies;
    uint64_t missed;      /* answers that left the ring buffer before a judge had credit */
    uint64_t turned_away; /* connections with a key that is not listed */
    uint64_t checkpoints;
    uint64_t refused_connections; /* refused to keep the last file descriptors free */
} kn_server_counts;

/* Do not call it while the server runs: use the `stats` operation then. */
KN_API void kn_server_count(const kn_server *server, kn_server_counts *counts, size_t size);

/* Writes a new CURVE key pair as NAME.key, which is public, and NAME.key_secret. It never
 * overwrites a file. */
KN_API kn_status kn_keys_create(const char *name, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
