/* The warnings that have been told, so that a log has each once. */
#ifndef KN_NET_WIRE_WARNINGS_H
#define KN_NET_WIRE_WARNINGS_H

#include "kenyon/server.h"

enum { KN_MOST_WARNINGS = 32, KN_WARNING_BYTES = 512 };

/* Zeroed at first. */
typedef struct kn_warnings {
    uint32_t checksums[KN_MOST_WARNINGS];
    uint32_t count;
} kn_warnings;

/* Tells `listener`, unless it has heard this warning or as many as are kept. Either may be NULL. */
void kn_warn_once(kn_warnings *told, const char *warning, kn_listener listener, void *context);

#endif
