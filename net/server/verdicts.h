/* What a reward's message says beside its ids: who gives it, and what its value means. */
#ifndef KN_NET_SERVER_VERDICTS_H
#define KN_NET_SERVER_VERDICTS_H

#include "kenyon/rewards.h"
#include "net/server/io/replies.h"

typedef struct kn_verdict_reader {
    kn_pipeline *pipeline;
    const kn_server_settings *settings;
    kn_replies *replies;
    kn_grader graders[KN_MAX_JUDGE_NAMES];

    /* Of the request in hand. */
    uint32_t bits;                  /* for each verdict: its judge, and whether it amends */
    char warning[KN_WARNING_BYTES]; /* or "" */
} kn_verdict_reader;

/* Names the connection's judge, if the request has a `name`. */
kn_status kn_verdicts_name_connection(kn_verdict_reader *self, kn_requester requester,
                                      const json_t *request, kn_error *error);

/* First for each reward's request, which is NULL in the binary form. It refuses a server that only
 * reads, and a judge that is blocked. */
kn_status kn_verdicts_begin(kn_verdict_reader *self, kn_requester requester, const json_t *request,
                            kn_error *error);

/* From its `reward` or `cost`. */
kn_status kn_read_verdict(kn_verdict_reader *self, const json_t *request, uint32_t *verdict,
                          kn_error *error);

/* Of a reward for a whole reading. With KN_LABEL there is a `text`, and otherwise that is NULL. */
kn_status kn_read_reading_reward(kn_verdict_reader *self, const json_t *request, const char **text,
                                 uint32_t *verdict, kn_error *error);

/* Logs what the pipeline has to say about its judges, and keeps it for the reply. */
void kn_verdicts_take_warning(kn_verdict_reader *self);

/* For a reply: NULL if there is none. */
static inline const char *kn_verdicts_warning(const kn_verdict_reader *self) {
    return *self->warning ? self->warning : NULL;
}

#endif
