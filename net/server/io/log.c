#include "net/server/io/log.h"

#include <stdio.h>

void kn_log_trouble(kn_log *log, kn_trouble trouble, const char *what, const char *cause) {
    if (log->told & 1u << trouble)
        return;
    log->told |= 1u << trouble;
    char text[sizeof(kn_error) + 128];
    snprintf(text, sizeof text, "%s: %s", what, cause);
    if (log->listener)
        log->listener(log->context, text);
}

void kn_log_recovery(kn_log *log, kn_trouble trouble) {
    log->told &= ~(1u << trouble);
}
