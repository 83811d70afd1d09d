/* The operations that show what a server is reading, and hold nothing up: `watch` and `cells`. */
#ifndef KN_NET_SERVER_WATCH_H
#define KN_NET_SERVER_WATCH_H

#include "net/server/frames/answers.h"
#include "net/server/frames/previews.h"
#include "net/server/io/replies.h"
#include "stages/probe.h"

typedef struct kn_watcher {
    kn_pipeline *pipeline;
    kn_history *history;
    const kn_answer_writer *writer;
    kn_replies *replies;
    kn_previews *previews;
    const char *source_pattern;     /* of the server's own source, or NULL */
    const kn_fields *source_fields; /* likewise */
    bool finds_by_tag;              /* the previews are of the server's own source */
    kn_probe probe;                 /* opened when it is first needed */
} kn_watcher;

/* Without judges, the one who watches may be about to give the rewards. */
void kn_watch(kn_watcher *self, kn_requester requester, bool has_judges);

/* What the network makes of one frame. */
kn_status kn_show_cells(kn_watcher *self, kn_requester requester, const json_t *request,
                        kn_error *error);
void kn_watcher_close(kn_watcher *self);

#endif
