/* What `stats` tells beyond the counts: the learning curve, and how each stage is doing. */
#ifndef KN_NET_SERVER_STATS_H
#define KN_NET_SERVER_STATS_H

#include <jansson.h>
#include <stdbool.h>

#include "kenyon/server.h"

enum { KN_CURVE_POINTS = 256 };

/* Each point counts the right answers among `1 << shift` verdicts. Neighbours merge when it is
 * full, so it always covers the whole run. */
typedef struct kn_curve {
    uint64_t right[KN_CURVE_POINTS];
    uint64_t verdicts;
    uint32_t shift;
} kn_curve;

typedef struct kn_meters {
    kn_curve curve;
    uint64_t judged; /* answers that have had a reward */
    uint64_t opened_at;
    uint64_t framing, rehearsing; /* nanoseconds of the server's own thread */
} kn_meters;

void kn_curve_add(kn_curve *curve, bool is_right);

/* Adds "seconds", "curve" and "stages". */
void kn_meters_describe(kn_server *server, json_t *reply);

#endif
