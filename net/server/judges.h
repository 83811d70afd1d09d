/* Attached judges. Each is a cursor into the history, so a slow one costs no memory. */
#ifndef KN_NET_SERVER_JUDGES_H
#define KN_NET_SERVER_JUDGES_H

#include "net/server/frames/answers.h"
#include "net/server/io/replies.h"

enum { KN_MAX_JUDGES = 64 };

typedef struct kn_attached_judge {
    kn_route route;
    uint64_t cursor, attached_at; /* sequences; before the second it gets only open answers */
    uint64_t credit, missed;
    uint64_t spoken_to_at;
    double unsure_below; /* it gets only the answers that are less confident */
    bool is_binary, wants_pictures;
} kn_attached_judge;

typedef struct kn_judges {
    kn_pipeline *pipeline;
    kn_history *history;
    const kn_answer_writer *writer;
    kn_replies *replies;

    kn_attached_judge items[KN_MAX_JUDGES];
    uint32_t count;
    uint64_t arrivals; /* of all that have attached */
    kn_bytes gathered;
} kn_judges;

/* The operations `judge` and `leave`. */
kn_status kn_judges_attach(kn_judges *all, kn_requester requester, const json_t *request,
                           kn_error *error);
void kn_judges_leave(kn_judges *all, kn_requester requester);

/* Sends each the answers that it has credit for. */
void kn_judges_deliver(kn_judges *all);
void kn_judges_beat(kn_judges *all, uint64_t now);
bool kn_judges_have_all(const kn_judges *all);

/* Tells them that the stream has ended. */
void kn_judges_dismiss(kn_judges *all);
void kn_judges_close(kn_judges *all);

#endif
