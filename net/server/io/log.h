/* A server's counts, and the trouble that it outlives. */
#ifndef KN_NET_SERVER_IO_LOG_H
#define KN_NET_SERVER_IO_LOG_H

#include <stdio.h>

#include "kenyon/server.h"
#include "net/wire/warnings.h"

/* Trouble of one kind is told once, and then only counted. */
typedef enum kn_trouble {
    KN_TROUBLE_PUBLISHER,
    KN_TROUBLE_DROPS,
    KN_TROUBLE_UNREAD,
    KN_TROUBLE_UNPUBLISHED,
    KN_TROUBLE_CONNECTIONS,
    KN_TROUBLE_KEY,
    KN_TROUBLE_NO_JUDGE,
    KN_TROUBLE_CHECKPOINT,
    KN_TROUBLE_DATED,
    KN_TROUBLE_JOURNAL,
    KN_TROUBLE_RECORDING,
    KN_TROUBLE_STATE
} kn_trouble;

typedef struct kn_log {
    kn_server_counts counts;
    kn_listener listener; /* may be NULL */
    void *context;
    uint32_t told; /* a bit for each kn_trouble */
    kn_warnings warnings;
} kn_log;

static inline void kn_log_say(const kn_log *log, const char *text) {
    if (log->listener)
        log->listener(log->context, text);
}

static inline void kn_log_trouble(kn_log *log, kn_trouble trouble, const char *what,
                                  const char *cause) {
    if (log->told & 1u << trouble)
        return;
    log->told |= 1u << trouble;
    char text[sizeof(kn_error) + 128];
    snprintf(text, sizeof text, "%s: %s", what, cause);
    kn_log_say(log, text);
}

/* `warning` may be NULL. */
static inline void kn_log_warning(kn_log *log, const char *warning) {
    kn_warn_once(&log->warnings, warning, log->listener, log->context);
}

/* It is told again if it comes back. */
static inline void kn_log_recovery(kn_log *log, kn_trouble trouble) {
    log->told &= ~(1u << trouble);
}

#endif
