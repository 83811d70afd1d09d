/* The protocol's client, in its binary form. One thread uses a client at a time. */
#ifndef KENYON_CLIENT_H
#define KENYON_CLIENT_H

#include "kenyon/rewards.h"
#include "kenyon/server.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kn_client kn_client;

typedef struct kn_client_settings {
    size_t size;
    const char *endpoint;         /* as in kn_server_settings; default KN_DEFAULT_ENDPOINT */
    kn_server *server;            /* instead: a server in this process, over inproc */
    const char *key, *server_key; /* files: our secret key, and the server's public one */
    uint32_t raw;                 /* 1: send pixels. 0: binarize here and send bits, the default */
    uint32_t lz4;                 /* 1: compress what is sent */
    uint64_t silence_ms; /* a server that answers no heartbeat so long is lost; default 30,000 */
    const char *name;    /* of the judge that its rewards are from, or NULL */
    double unsure_below; /* unless it is 0: as a judge it gets only the less confident answers */
} kn_client_settings;

KN_API void kn_client_defaults(kn_client_settings *settings, size_t size);

/* Reads the keys, and connects to nothing yet. */
KN_API kn_status kn_client_open(const kn_client_settings *settings, kn_client **client,
                                kn_error *error);
KN_API void kn_client_close(kn_client *client);

/* From now on every call that would wait gives KN_ENDED. Safe in a signal handler, and from any
 * thread. */
KN_API void kn_client_interrupt(kn_client *client);

/* Waits for the server and asks for its settings; KN_AGAIN after the timeout. Call it again after
 * KN_EVENT_LOST. While connected it does nothing. */
KN_API kn_status kn_client_connect(kn_client *client, int timeout_ms, kn_error *error);

typedef struct kn_server_info {
    uint64_t run;      /* differs after a restart */
    uint64_t sequence; /* that the next frame was to get */
    uint32_t mode;     /* kn_mode */
    uint32_t lag;
    uint32_t ink;      /* its model's, as kn_model_ink gives it */
    uint32_t reserved; /* 0 */
} kn_server_info;

/* What the server said when the client last connected. */
KN_API void kn_client_describe(const kn_client *client, kn_server_info *info, size_t size);
KN_API void kn_client_network(const kn_client *client, kn_network *network, size_t size);

/* None of these three waits. What is sent on a broken connection is lost, and receive says so.
 * `tags` may be NULL. The class_index of a KN_LABEL is a place in `labels`, which may be new. */
KN_API kn_status kn_client_send(kn_client *client, const uint8_t *frames, const uint64_t *tags,
                                size_t count, kn_error *error);
KN_API kn_status kn_client_reward(kn_client *client, const kn_reward *rewards, size_t count,
                                  const char *const *labels, uint32_t label_count, kn_error *error);

/* Attaches as a judge if need be, and lets the server deliver `credit` more answers. */
KN_API kn_status kn_client_judge(kn_client *client, uint32_t credit, uint32_t wants_pictures,
                                 kn_error *error);

typedef enum kn_event_kind {
    KN_EVENT_ANSWERS,  /* to one kn_client_send; they come in order */
    KN_EVENT_OUTCOMES, /* of one kn_client_reward */
    KN_EVENT_DELIVERY, /* answers for a judge */
    KN_EVENT_ENDED,    /* for a judge: the server's own source has ended */
    KN_EVENT_LOST      /* the connection, with all that was unanswered */
} kn_event_kind;

/* The arrays are the client's, until its next receive, connect or ask. */
typedef struct kn_event {
    uint32_t kind; /* kn_event_kind */
    uint32_t classes;
    const char *const *class_names;
    size_t count;
    const kn_answer *answers;
    const uint8_t *outcomes; /* kn_outcome */
    const uint8_t *pictures; /* a frame for each answer, if the judge asked */
    const char *warning;     /* what the server finds doubtful in the frames or labels, or NULL */
} kn_event;

/* KN_AGAIN after the timeout. A server's error reply is KN_ERR_ARGUMENT, and the client goes on. */
KN_API kn_status kn_client_receive(kn_client *client, kn_event *event, size_t size, int timeout_ms,
                                   kn_error *error);

/* Does an operation such as "stats" or "save", on a client that awaits nothing else. The reply is
 * JSON, and lasts as an event does. */
KN_API kn_status kn_client_ask(kn_client *client, const char *operation, const char **reply,
                               int timeout_ms, kn_error *error);

/* The same for any request in the JSON form: `header` is its object, and `payload` its second part
 * or NULL. A reply that holds an error is given like any other, with KN_OK. */
KN_API kn_status kn_client_request(kn_client *client, const char *header, const void *payload,
                                   size_t size, const char **reply, int timeout_ms,
                                   kn_error *error);

/* The id of one of this server's answers, as kn_pipeline_id gives it. */
KN_API void kn_client_id(const kn_client *client, uint64_t sequence, char id[KN_ID_SIZE]);

/* The classes as the server last named them; NULL past the last. */
KN_API const char *kn_client_class_name(const kn_client *client, uint32_t class_index);

/* --- The producer and the reward stage, over a client. Both wait for the server, and reconnect. */

/* A frame's tag is its index within its part, plus this for each part before. */
#define KN_PART_TAGS (UINT64_C(1) << 40)

typedef struct kn_send_settings {
    size_t size;
    kn_observer observer; /* as in kn_run; may be NULL */
    kn_listener notice;   /* hears when the server goes, comes back or warns; may be NULL */
    void *context;
    uint32_t batch;      /* frames in a message; default 1,024 */
    uint32_t can_rewind; /* 1: the caller can open the source again at another place */
} kn_send_settings;

KN_API void kn_send_defaults(kn_send_settings *settings, size_t size);

/* Sends the source, and waits for its answers. After a reconnect the unanswered frames go again.
 * With `can_rewind` it gives KN_AGAIN instead if a server in exact mode is then at another sequence
 * than those frames: kn_client_describe tells which. An interrupted client gives KN_ENDED. */
KN_API kn_status kn_send(kn_client *client, kn_source *source, const kn_send_settings *settings,
                         kn_error *error);

/* Gives an answer's true class as a place in the settings' `labels`, or KN_NO_LABEL. */
typedef int32_t (*kn_labeller)(void *context, const kn_answer *answer);

typedef struct kn_judge_settings {
    size_t size;
    /* Files of labels. A tag finds its label there: the n-th file goes with the n-th part. */
    const char *const *files;
    size_t file_count;
    kn_labeller labeller; /* instead of files */
    const char *const *labels;
    kn_listener notice;
    void *context;
    uint64_t limit; /* answers to judge; default KN_ENDLESS */
    uint32_t label_count;
    uint32_t teach; /* as in kn_run_settings */
} kn_judge_settings;

typedef struct kn_judge_counts {
    uint64_t answers, labelled, correct;
    uint64_t rewards[4]; /* by kn_outcome */
} kn_judge_counts;

KN_API void kn_judge_defaults(kn_judge_settings *settings, size_t size);

/* Judges until the limit, an interrupt, or the end of the server's own source. An answer without a
 * label gets KN_NONE. `counts` may be NULL. */
KN_API kn_status kn_judge(kn_client *client, const kn_judge_settings *settings,
                          kn_judge_counts *counts, size_t size, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
