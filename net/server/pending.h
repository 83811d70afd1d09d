/* Requests that wait: for a worker to search their picture, for a save, or behind such a request of
 * the same client. So each client's requests take effect in order, and none holds up another's. */
#ifndef KN_NET_SERVER_PENDING_H
#define KN_NET_SERVER_PENDING_H

#include "net/server/frames/field_lesson.h"
#include "net/server/frames/job.h"
#include "net/server/frames/previews.h"
#include "queue/workers.h"

/* A request whose first part has been parsed. */
typedef struct kn_parsed {
    kn_requester requester;
    zmq_msg_t *parts;
    size_t count;
    kn_wire_header binary;
    json_t *json; /* NULL in the binary form */
    /* Work for a worker, or NULL: a camera's picture, and a settled reading's correction. */
    kn_shot *shot;
    kn_field_lesson *lesson;
} kn_parsed;

static inline void kn_parsed_free(const kn_parsed *self) {
    json_decref(self->json);
    kn_shot_free(self->shot);
    kn_field_lesson_free(self->lesson);
}

static inline bool kn_request_has_frames(const kn_parsed *self) {
    if (self->json)
        return !json_object_get(self->json, "op");
    return self->binary.kind == KN_WIRE_PIXELS || self->binary.kind == KN_WIRE_PACKED;
}

typedef enum kn_wait {
    KN_WAITS_ITS_TURN, /* only */
    KN_WAITS_FOR_WORKER,
    KN_WAITS_ON_WORKER,
    KN_WAITS_FOR_SAVE,
    KN_WAITS_ON_SAVE
} kn_wait;

typedef struct kn_held {
    kn_work work;
    struct kn_pending *pending;
    struct kn_held *next;
    kn_parsed request;
    kn_route route;
    zmq_msg_t parts[2]; /* a request with more is refused by their count */
    size_t bytes;
    kn_wait wait;

    /* As of when it goes to a worker. */
    kn_detector *detector;
    bool knows_symbols;

    /* What a worker has made of it, once `is_read`. */
    atomic_bool is_read;
    kn_job *job; /* NULL after a failure */
    kn_error outcome;
    kn_preview preview;
} kn_held;

/* One client's. All publishers count as one. */
typedef struct kn_queue {
    struct kn_queue *next;
    kn_held *first, *last;
    uint32_t on_workers;
    uint64_t large_end; /* the sequence after its last picture that had many digits */
    uint64_t served_at; /* the count of starts, at its last */
} kn_queue;

typedef struct kn_pending {
    kn_pipeline *pipeline;
    kn_workers *workers;
    const kn_job_reader *model_reader; /* whose settings the workers' readers get */
    kn_previews *previews;
    kn_router *router;
    uint64_t most_bytes;

    kn_queue *queues;
    kn_job_reader *readers; /* by worker */
    int wake;               /* turns readable when a worker is done */
    uint32_t threads, on_workers, most_on_workers;
    uint64_t count, published, bytes, starts;
} kn_pending;

/* The members up to `most_bytes` are set. Close it after a failure too, or if only zeroed. */
kn_status kn_pending_open(kn_pending *self, kn_error *error);
void kn_pending_close(kn_pending *self);

/* NULL if none of that client's requests waits. */
kn_queue *kn_pending_queue_of(const kn_pending *self, const kn_route *route);

/* On success it has taken over the request's parts, and all that it owns. */
kn_status kn_pending_hold(kn_pending *self, kn_parsed *request, kn_wait wait, kn_error *error);

/* Notes which workers are done. If `may_start`, the free ones get pictures, client by client. */
void kn_pending_tend(kn_pending *self, bool may_start);

/* Frees the queue's first request, and with its last the queue. True if the queue remains. */
bool kn_pending_drop_first(kn_pending *self, kn_queue *queue);

/* Whether a save waits for nothing but the checkpointer. */
bool kn_pending_wants_save(const kn_pending *self);

/* While this is true the sockets are left unread. */
bool kn_pending_is_full(const kn_pending *self);

/* A publisher's pictures wait with it instead, where the stale ones are dropped. */
bool kn_pending_takes_published(const kn_pending *self);

#endif
