#include "queue/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/json.h"
#include "base/system.h"
#include "queue/workers.h"

/* The stretch's events, by start. */
typedef struct timeline {
    kn_trace_event *all, *first, *end;
    uint64_t from, to;
    bool is_cut;
} timeline;

static kn_status read_timeline(const kn_stretch *stretch, timeline *line, kn_error *error) {
    size_t count;
    uint64_t cut_at;
    line->all = kn_trace_events(stretch->trace, &count, &cut_at);
    if (!line->all)
        return KN_FAIL_MEMORY(error, "a copy of the trace");
    line->is_cut = cut_at < stretch->to;
    line->from = stretch->from;
    line->to = KN_MAX(line->from, KN_MIN(stretch->to, cut_at));
    line->end = line->all + count;
    for (line->first = line->all; line->first < line->end && line->first->start < line->from;)
        line->first++;
    return KN_OK;
}

/* Seconds in which an event of any of the kinds, a bit each, was going on. */
static double covered(const timeline *line, unsigned kinds) {
    uint64_t total = 0, reached = line->from;
    for (const kn_trace_event *event = line->first; event < line->end; event++) {
        uint64_t start = KN_MAX(event->start, reached), end = KN_MIN(event->end, line->to);
        if (kinds >> event->kind & 1 && end > start) {
            total += end - start;
            reached = end;
        }
    }
    return (double)total / (double)KN_SECOND;
}

kn_status kn_stretch_costs(const kn_stretch *stretch, kn_costs *costs, kn_error *error) {
    timeline line;
    KN_TRY(read_timeline(stretch, &line, error));
    unsigned copies = 1u << KN_TRACED_COPY;
    unsigned items = 1u << (stretch->is_on_gpu ? KN_TRACED_GPU_ITEM : KN_TRACED_CPU_ITEM);
    kn_costs found = {.seconds = (double)(line.to - line.from) / (double)KN_SECOND,
                      .launch_seconds = covered(&line, 1u << KN_TRACED_LAUNCH),
                      .copy_seconds = covered(&line, copies),
                      .kernel_seconds = covered(&line, items),
                      .wait_seconds = covered(&line, 1u << KN_TRACED_WAIT),
                      .is_cut = line.is_cut};
    double both = found.copy_seconds + found.kernel_seconds - covered(&line, copies | items);
    found.hidden_copy_seconds = KN_MIN(KN_MAX(both, 0), found.copy_seconds);
    for (const kn_trace_event *event = line.first; event < line.end; event++) {
        found.launches += event->kind == KN_TRACED_LAUNCH;
        found.copies += event->kind == KN_TRACED_COPY;
        found.bytes_copied += event->kind == KN_TRACED_COPY ? event->amount : 0;
    }
    free(line.all);
    *costs = found;
    return KN_OK;
}

/* Each kind of event is a process of the timeline. */
static const char *const groups[] = {[KN_TRACED_CPU_ITEM] = "CPU workers",
                                     [KN_TRACED_GPU_ITEM] = "GPU, by SM",
                                     [KN_TRACED_COPY] = "copies to the GPU",
                                     [KN_TRACED_LAUNCH] = "launches",
                                     [KN_TRACED_WAIT] = "host waits",
                                     [KN_TRACED_CALLER] = "producer and reward",
                                     [KN_TRACED_WORKER] = "input and output workers"};

enum { LANE_NAMES, CALLER_NAMES, WORKER_NAMES, NAME_LISTS };

typedef struct trace_writer {
    FILE *file;
    const kn_stretch *stretch;
    char *names[NAME_LISTS][UINT8_MAX + 1]; /* as JSON, once they are needed */
} trace_writer;

/* NULL when out of memory. */
static const char *quoted_name(trace_writer *writer, const kn_trace_event *event) {
    size_t list = event->kind == KN_TRACED_CALLER   ? CALLER_NAMES
                  : event->kind == KN_TRACED_WORKER ? WORKER_NAMES
                                                    : LANE_NAMES;
    char **quoted = &writer->names[list][event->lane];
    if (!*quoted) {
        const kn_stretch *stretch = writer->stretch;
        const char *const *lists[] = {stretch->lane_names, stretch->caller_names,
                                      kn_worker_stage_names};
        json_t *name = kn_json_string(lists[list][event->lane]);
        *quoted = json_dumps(name, JSON_ENCODE_ANY);
        json_decref(name);
    }
    return *quoted;
}

/* There may be millions, and Jansson takes ten times as long over each, so it only quotes the name.
 * Times are printed from integers, whatever the locale. */
static bool write_event(trace_writer *writer, const kn_trace_event *event) {
    const char *name = quoted_name(writer, event);
    if (!name)
        return false;
    bool is_item = event->kind == KN_TRACED_CPU_ITEM || event->kind == KN_TRACED_GPU_ITEM;
    /* Several threads may be a pool's worker 0, but seldom in one stage. */
    int track = is_item ? event->worker
                : event->kind == KN_TRACED_WORKER && event->worker
                    ? KN_WORKER_STAGES + event->worker
                    : event->lane;
    uint64_t start = event->start - writer->stretch->from;
    uint64_t length = event->end - KN_MIN(event->start, event->end);
    fprintf(writer->file,
            ",\n{\"ph\":\"X\",\"name\":%s,\"pid\":%d,\"tid\":%d,"
            "\"ts\":%" PRIu64 ".%03d,\"dur\":%" PRIu64 ".%03d",
            name, event->kind + 1, event->kind * 10000 + 10000 + track, start / 1000,
            (int)(start % 1000), length / 1000, (int)(length % 1000));
    if (is_item || event->kind == KN_TRACED_COPY)
        fprintf(writer->file, ",\"args\":{\"%s\":%u}", is_item ? "item" : "bytes", event->amount);
    fputc('}', writer->file);
    return true;
}

/* Event by event, so that memory does not grow with their number. On failure errno says why. */
static bool write_timeline(FILE *file, const kn_stretch *stretch, const timeline *line) {
    trace_writer writer = {.file = file, .stretch = stretch};
    bool is_written = true;
    fprintf(file, "{\"displayTimeUnit\":\"ns\",\"cut\":%s,\"traceEvents\":[",
            line->is_cut ? "true" : "false");
    for (size_t kind = 0; kind < KN_COUNT(groups); kind++)
        fprintf(
            file,
            "%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%zu,\"args\":{\"name\":\"%s\"}}",
            kind ? "," : "", kind + 1, groups[kind]);
    for (const kn_trace_event *event = line->first; is_written && event < line->end; event++)
        is_written = write_event(&writer, event);
    fputs("\n]}\n", file);
    for (size_t list = 0; list < NAME_LISTS; list++)
        for (size_t lane = 0; lane <= UINT8_MAX; lane++)
            free(writer.names[list][lane]);
    return is_written && !ferror(file);
}

kn_status kn_stretch_write(const kn_stretch *stretch, const char *path, kn_error *error) {
    timeline line;
    KN_TRY(read_timeline(stretch, &line, error));
    FILE *file = fopen(path, "we");
    bool written = file != NULL;
    if (file) {
        sigset_t signals = kn_hold_sigpipe();
        written = write_timeline(file, stretch, &line);
        written &= fclose(file) == 0;
        kn_drop_sigpipe(signals);
    }
    int code = errno;
    free(line.all);
    return written ? KN_OK : KN_FAIL_SYSTEM(error, code, "%s: cannot write the trace", path);
}
