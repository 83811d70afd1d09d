/* What a stretch of a trace shows: the costs, and a timeline for Perfetto. */
#ifndef KN_QUEUE_TIMELINE_H
#define KN_QUEUE_TIMELINE_H

#include <stdbool.h>

#include "kenyon/pipeline.h"
#include "queue/trace.h"

typedef struct kn_stretch {
    kn_trace *trace;
    uint64_t from, to;
    const char *backend, *schedule;
    const char *const *lane_names, *const *caller_names;
} kn_stretch;

/* The stretch's events, by start. */
typedef struct kn_timeline {
    kn_batch_event *all; /* for the caller to free */
    const kn_batch_event *first, *end;
    uint64_t from, to;
    bool is_cut;
} kn_timeline;

kn_status kn_stretch_read(const kn_stretch *stretch, kn_timeline *line, kn_error *error);

/* Fills in all but bytes_back. */
kn_status kn_stretch_costs(const kn_stretch *stretch, kn_costs *costs, kn_error *error);
kn_status kn_stretch_write(const kn_stretch *stretch, const char *path, kn_error *error);

#endif
