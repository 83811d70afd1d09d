/* A server's state. One thread owns it, its sockets, and both ends of its pipeline:
 *
 *   door, feeds -> requests -> intake -> pipeline -> ledger -> replies, judges, onlookers
 *                          \-> rewards -> pipeline */
#ifndef KN_NET_SERVER_SERVER_H
#define KN_NET_SERVER_SERVER_H

#include "base/arith.h"
#include "base/system.h"
#include "kenyon/recording.h"
#include "net/server/frames/job.h"
#include "net/server/stats.h"
#include "net/server/frames/previews.h"
#include "stages/probe.h"

enum { KN_MAX_JUDGES = 64, KN_MOST_HEADER_BYTES = 1 << 20, KN_POLLED_AT_ONCE = 4096 };

/* Jobs in order of arrival. Those before `waiting` are wholly in the pipeline. */
typedef struct kn_intake {
    kn_job *oldest, *waiting, *newest;
    uint64_t waiting_frames, waiting_bytes;
    kn_buffer buffer; /* held while `filled` is not 0 */
    size_t filled;
    bool is_packed;
    uint64_t filling_since;
} kn_intake;

typedef struct kn_attached {
    kn_route route;
    uint64_t cursor, attached_at; /* sequences; before the second it gets only open answers */
    uint64_t credit, missed;
    uint64_t spoken_to_at;
    bool is_binary, wants_pictures;
} kn_attached;

typedef struct kn_subscription kn_subscription;

typedef struct kn_onlookers {
    void *socket;
    kn_endpoint endpoint;
    bool has_had_any;
} kn_onlookers;

typedef struct kn_saver {
    pthread_t thread;
    bool is_running;
    atomic_bool is_done;
    kn_error outcome;
    uint64_t due_at, saved_changes;
    uint64_t writing_rewards, saved_rewards; /* how many the file will hold, and holds */
} kn_saver;

/* The classes, ready to be copied into replies. */
typedef struct kn_class_texts {
    char *quoted[KN_MAX_CLASSES];
    uint32_t count;
    kn_bytes names;
} kn_class_texts;

struct kn_server {
    kn_model *model;
    kn_pipeline *pipeline;
    kn_pipeline_settings used;
    kn_server_settings settings;
    kn_mode mode;
    kn_recorder *recorder;

    void *context;
    kn_guard guard;
    kn_door door;
    kn_onlookers onlookers;
    kn_subscription *subscriptions;
    kn_attached judges[KN_MAX_JUDGES];
    uint32_t judge_count;

    kn_framer framer;
    kn_intake intake;
    kn_ledger ledger;
    kn_class_texts classes;
    kn_saver saver;
    kn_server_counts counts;
    kn_meters meters;
    kn_scenes scenes;
    kn_probe probe; /* opened when it is first needed */

    /* Set from outside the server's thread. */
    atomic_bool must_stop, source_has_ended;
    atomic_bool has_lost_judge; /* its own, in a run of a source: no reward can come any more */
    kn_source *source;          /* its own, if it has one */
    bool has_had_judge, has_run;
    uint64_t progress_at; /* when an answer or a reward last came, or nothing was awaited */
    uint32_t given_notices;
    kn_error last_refusal, failure;

    kn_bytes text, payload, unpacked, rewards; /* scratch */
    kn_answer polled[KN_POLLED_AT_ONCE];
};

/* Trouble of one kind is told once, and then only counted. */
typedef enum kn_trouble {
    KN_TROUBLE_FEED,
    KN_TROUBLE_DROPS,
    KN_TROUBLE_UNREAD,
    KN_TROUBLE_KEY,
    KN_TROUBLE_NO_JUDGE,
    KN_TROUBLE_CHECKPOINT,
    KN_TROUBLE_RECORDING
} kn_trouble;

void kn_server_tell(kn_server *server, kn_trouble trouble, const char *what, const char *cause);

/* --- requests.c. A refusal is a reply. Only a failed pipeline ends the server, at its next use. */
void kn_server_handle(kn_server *server, kn_letter *letter);
void kn_server_handle_published(kn_server *server, kn_message *message);

/* --- replies.c --- */
kn_status kn_classes_refresh(kn_server *server, kn_error *error);
void kn_classes_free(kn_class_texts *classes);

/* False if the reply could not go. A JSON one takes `object` over, which may be NULL. */
bool kn_reply(kn_server *server, const kn_route *route, const kn_bytes *text,
              const kn_bytes *payload);
bool kn_reply_json(kn_server *server, kn_asker asker, json_t *object);
bool kn_reply_binary(kn_server *server, const kn_route *route, kn_wire_header header,
                     const kn_bytes *payload);
void kn_refuse(kn_server *server, kn_asker asker, const kn_error *cause);
void kn_reply_answers(kn_server *server, const kn_job *job);

/* Writes `{"answers":[...]` and leaves the object open. */
void kn_write_answers(const kn_server *server, kn_bytes *text, const kn_answer *answers,
                      size_t count);

/* One answer. `box` and `frame` may be NULL. */
void kn_write_answer(const kn_server *server, kn_bytes *text, const kn_answer *answer,
                     const kn_box *box, const uint8_t *frame);
void kn_write_field(kn_bytes *text, const char *before, uint64_t number);

/* Closes the object in `server->text`, and sends it. */
void kn_reply_written(kn_server *server, kn_asker asker);

/* --- intake.c --- */
kn_status kn_intake_add(kn_server *server, kn_job *job, kn_error *error);

/* Copies waiting frames into the pipeline's buffers, as far as there is room. */
kn_status kn_intake_admit(kn_server *server, kn_error *error);

/* Submits a part-filled buffer if the pipeline is idle or the latency bound has come. */
kn_status kn_intake_flush(kn_server *server, kn_error *error);

/* Takes the answers that are ready, or waits for the first, and passes them on. */
kn_status kn_intake_collect(kn_server *server, int timeout_ms, kn_error *error);
void kn_intake_abandon(kn_server *server);

static inline uint64_t kn_in_flight(const kn_server *server) {
    return server->ledger.admitted - server->intake.filled - server->ledger.answered;
}

/* --- rewards.c --- */
extern const char *const kn_outcome_names[KN_UNKNOWN + 1];
kn_status kn_reward_json(kn_server *server, kn_asker asker, const json_t *request, kn_error *error);
kn_status kn_reward_binary(kn_server *server, kn_asker asker, const kn_wire_header *header,
                           kn_view payload, kn_error *error);

/* --- judges.c --- */
kn_status kn_judges_attach(kn_server *server, kn_asker asker, const json_t *request,
                           kn_error *error);
kn_status kn_judges_leave(kn_server *server, kn_asker asker, const json_t *request,
                          kn_error *error);
void kn_judges_deliver(kn_server *server);
void kn_judges_beat(kn_server *server, uint64_t now);
bool kn_judges_have_all(const kn_server *server);
void kn_judges_dismiss(kn_server *server);

/* --- feeds.c --- */
kn_status kn_feeds_open(kn_server *server, kn_error *error);
void kn_feeds_close(kn_server *server);
size_t kn_feeds_poll_items(const kn_server *server, zmq_pollitem_t *items);

/* Takes in all that the publishers have sent, and drops the oldest of it if need be. */
void kn_feeds_drain(kn_server *server);

/* Hands on one picture of each publisher's. True if any has more. */
bool kn_feeds_serve(kn_server *server);
void kn_feeds_watch_onlookers(kn_server *server);
void kn_feeds_publish(kn_server *server, const kn_answer *answers, size_t count);

/* --- saver.c --- */
bool kn_saver_has_file(const kn_server *server);
kn_status kn_saver_save(kn_server *server, kn_error *error);
void kn_saver_tick(kn_server *server, uint64_t now);
void kn_saver_join(kn_server *server);

/* --- watch.c, cells.c --- */
kn_status kn_watch(kn_server *server, kn_asker asker, const json_t *request, kn_error *error);
kn_status kn_show_cells(kn_server *server, kn_asker asker, const json_t *request, kn_error *error);

/* --- operations.c --- */
kn_status kn_operate(kn_server *server, kn_asker asker, const json_t *request, kn_error *error);

#endif
