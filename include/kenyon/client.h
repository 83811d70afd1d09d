/* A client for a Kenyon server, using the binary form of the protocol. One thread uses a client at
 * a time. */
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
    kn_server *server;            /* alternatively, a server in this process */
    const char *key, *server_key; /* key files: the client's secret, the server's public */
    uint32_t raw;                 /* 1: send pixels. 0: binarize here and send bits, the default */
    uint32_t lz4;                 /* 1: compress what is sent */
    /* The heartbeat timeout, after which the server counts as lost; default 30,000. */
    uint64_t silence_ms;
    const char *name;    /* the judge name for this client's rewards, or NULL */
    double unsure_below; /* if not 0, a judge receives only answers below this confidence */
} kn_client_settings;

KN_API void kn_client_defaults(kn_client_settings *settings, size_t size);

/* Reads the key files. It does not connect: see kn_client_connect. */
KN_API kn_status kn_client_open(const kn_client_settings *settings, kn_client **client,
                                kn_error *error);
KN_API void kn_client_close(kn_client *client);

/* Makes every blocking call, current or future, return KN_ENDED. Safe in a signal handler, and from
 * any thread. */
KN_API void kn_client_interrupt(kn_client *client);

/* Waits for the server and asks for its settings; KN_AGAIN after the timeout. Call it again after
 * KN_EVENT_LOST. While connected it does nothing. */
KN_API kn_status kn_client_connect(kn_client *client, int timeout_ms, kn_error *error);

typedef struct kn_server_info {
    uint64_t run;      /* differs after a restart */
    uint64_t sequence; /* the next frame's sequence number */
    uint32_t mode;     /* kn_mode */
    uint32_t lag;
    uint32_t ink;      /* of its model, as kn_model_ink gives it */
    uint32_t reserved; /* 0 */
} kn_server_info;

/* The settings that the server reported when the client last connected. */
KN_API void kn_client_describe(const kn_client *client, kn_server_info *info, size_t size);
KN_API void kn_client_network(const kn_client *client, kn_network *network, size_t size);

/* These three calls do not block. Data sent on a broken connection is lost, which kn_client_receive
 * reports as KN_EVENT_LOST. `tags` may be NULL. The class_index of a KN_LABEL reward is an index
 * into `labels`, which may name new classes. */
KN_API kn_status kn_client_send(kn_client *client, const uint8_t *frames, const uint64_t *tags,
                                size_t count, kn_error *error);
KN_API kn_status kn_client_reward(kn_client *client, const kn_reward *rewards, size_t count,
                                  const char *const *labels, uint32_t label_count, kn_error *error);

/* Attaches as a judge, if not yet attached, and lets the server deliver `credit` more answers. */
KN_API kn_status kn_client_judge(kn_client *client, uint32_t credit, uint32_t wants_pictures,
                                 kn_error *error);

typedef enum kn_event_kind {
    KN_EVENT_ANSWERS,  /* to one kn_client_send; they come in order */
    KN_EVENT_OUTCOMES, /* of one kn_client_reward */
    KN_EVENT_DELIVERY, /* answers for a judge */
    KN_EVENT_ENDED,    /* for a judge: the server's own source has ended */
    KN_EVENT_LOST      /* the connection is lost, with all unanswered requests */
} kn_event_kind;

/* The client owns the arrays. They are valid until its next receive, connect or ask. */
typedef struct kn_event {
    uint32_t kind; /* kn_event_kind */
    uint32_t classes;
    const char *const *class_names;
    size_t count;
    const kn_answer *answers;
    const uint8_t *outcomes; /* kn_outcome */
    const uint8_t *pictures; /* a frame for each answer, if the judge asked */
    const char *warning;     /* the server's warning about the frames or labels, or NULL */
} kn_event;

/* Waits for the next event, or returns KN_AGAIN after the timeout. An error reply from the server
 * is returned as KN_ERR_ARGUMENT, and the client stays usable. */
KN_API kn_status kn_client_receive(kn_client *client, kn_event *event, size_t size, int timeout_ms,
                                   kn_error *error);

/* Requests an operation such as "stats" or "save". No other request may be outstanding. The reply
 * is JSON, and is valid for as long as an event's arrays are. */
KN_API kn_status kn_client_ask(kn_client *client, const char *operation, const char **reply,
                               int timeout_ms, kn_error *error);

/* The same for any request in the JSON form: `header` is its object, and `payload` its second part
 * or NULL. A reply that holds an error is returned like any other, with KN_OK. */
KN_API kn_status kn_client_request(kn_client *client, const char *header, const void *payload,
                                   size_t size, const char **reply, int timeout_ms,
                                   kn_error *error);

/* The id of one of this server's answers, as kn_pipeline_id gives it. */
KN_API void kn_client_id(const kn_client *client, uint64_t sequence, char id[KN_ID_SIZE]);

/* A class name, from the server's latest list; NULL past the last. */
KN_API const char *kn_client_class_name(const kn_client *client, uint32_t class_index);

/* --- Sending and judging a whole stream. Both calls wait for the server, and reconnect. --- */

/* A frame's tag is its index within its source part, plus KN_PART_TAGS times the part's index. */
#define KN_PART_TAGS (UINT64_C(1) << 40)

typedef struct kn_send_settings {
    size_t size;
    kn_observer observer; /* as in kn_run; may be NULL */
    kn_listener notice;   /* reports disconnects, reconnects and warnings; may be NULL */
    void *context;
    uint32_t batch;      /* frames in a message; default 1,024 */
    uint32_t can_rewind; /* 1: the caller can reopen the source at another position */
} kn_send_settings;

KN_API void kn_send_defaults(kn_send_settings *settings, size_t size);

/* Sends the source's frames, and waits for their answers. After a reconnect, unanswered frames are
 * sent again. But with `can_rewind`, if a server in exact mode then expects a different sequence
 * number, the call returns KN_AGAIN, and kn_client_describe gives that number. An interrupted
 * client returns KN_ENDED. */
KN_API kn_status kn_send(kn_client *client, kn_source *source, const kn_send_settings *settings,
                         kn_error *error);

/* Returns an answer's true class as an index into the settings' `labels`, or KN_NO_LABEL. */
typedef int32_t (*kn_labeller)(void *context, const kn_answer *answer);

typedef struct kn_judge_settings {
    size_t size;
    /* Label files, one for each source part, in order. An answer's tag locates its label. */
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

/* Rewards answers from their labels until the limit, an interrupt, or the end of the server's own
 * source. An answer without a label gets KN_NONE. `counts` may be NULL. */
KN_API kn_status kn_judge(kn_client *client, const kn_judge_settings *settings,
                          kn_judge_counts *counts, size_t size, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
