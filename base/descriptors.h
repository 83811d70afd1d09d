/* The file descriptors that connections must leave for saves, recordings, journals and sources.
 * Inline, since the library and the command's page both need it. */
#ifndef KN_BASE_DESCRIPTORS_H
#define KN_BASE_DESCRIPTORS_H

#include <sys/resource.h>

#include "base/arith.h"

enum { KN_RESERVED_DESCRIPTORS = 64, KN_MOST_DESCRIPTORS = 65536 };

/* How many the process may have open, as far as a server uses them. */
static inline int kn_descriptor_limit(void) {
    struct rlimit limit = {KN_MOST_DESCRIPTORS, KN_MOST_DESCRIPTORS};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (int)KN_MIN(limit.rlim_cur, KN_MOST_DESCRIPTORS);
}

/* A new descriptor is the lowest that is free. So if each connection that gets this one or a higher
 * is closed at once, the rest stay free for files, and nothing has to be counted. */
static inline int kn_first_reserved_descriptor(void) {
    int limit = kn_descriptor_limit();
    return limit - KN_MIN(KN_RESERVED_DESCRIPTORS, limit / 4);
}

#endif
