#include "queue/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"

kn_status kn_stretch_read(const kn_stretch *stretch, kn_timeline *line, kn_error *error) {
    size_t count;
    uint64_t cut_at;
    line->all = kn_trace_events(stretch->trace, &count, &cut_at);
    if (!line->all)
        return KN_FAIL_MEMORY(error, "a copy of the trace");
    line->is_cut = cut_at < stretch->to;
    line->from = stretch->from;
    line->to = KN_MAX(line->from, KN_MIN(stretch->to, cut_at));
    line->end = line->all + count;
    for (line->first = line->all; line->first < line->end && line->first->event.start < line->from;)
        line->first++;
    return KN_OK;
}

/* Seconds in which an event of any of the kinds, a bit each, was going on. */
static double covered(const kn_timeline *line, unsigned kinds) {
    uint64_t total = 0, reached = line->from;
    for (const kn_batch_event *each = line->first; each < line->end; each++) {
        const kn_trace_event *event = &each->event;
        uint64_t start = KN_MAX(event->start, reached), end = KN_MIN(event->end, line->to);
        if (kinds >> event->kind & 1 && end > start) {
            total += end - start;
            reached = end;
        }
    }
    return (double)total / (double)KN_SECOND;
}

kn_status kn_stretch_costs(const kn_stretch *stretch, kn_costs *costs, kn_error *error) {
    kn_timeline line;
    KN_TRY(kn_stretch_read(stretch, &line, error));
    unsigned copies = 1u << KN_TRACED_COPY;
    bool is_on_gpu = strcmp(stretch->backend, "cuda") == 0;
    unsigned items = 1u << (is_on_gpu ? KN_TRACED_GPU_ITEM : KN_TRACED_CPU_ITEM);
    kn_costs found = {.seconds = (double)(line.to - line.from) / (double)KN_SECOND,
                      .launch_seconds = covered(&line, 1u << KN_TRACED_LAUNCH),
                      .copy_seconds = covered(&line, copies),
                      .kernel_seconds = covered(&line, items),
                      .wait_seconds = covered(&line, 1u << KN_TRACED_WAIT),
                      .is_cut = line.is_cut};
    double both = found.copy_seconds + found.kernel_seconds - covered(&line, copies | items);
    found.hidden_copy_seconds = KN_MIN(KN_MAX(both, 0), found.copy_seconds);
    for (const kn_batch_event *each = line.first; each < line.end; each++) {
        const kn_trace_event *event = &each->event;
        found.launches += event->kind == KN_TRACED_LAUNCH;
        found.copies += event->kind == KN_TRACED_COPY;
        found.bytes_copied += event->kind == KN_TRACED_COPY ? event->amount : 0;
    }
    free(line.all);
    *costs = found;
    return KN_OK;
}
