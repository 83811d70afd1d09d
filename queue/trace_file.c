/* A timeline in the JSON trace format that Perfetto opens. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/json.h"
#include "base/system.h"
#include "queue/timeline.h"
#include "queue/workers.h"

/* Each kind of event is a process of the timeline. */
static const char *const groups[] = {[KN_TRACED_CPU_ITEM] = "CPU workers",
                                     [KN_TRACED_GPU_ITEM] = "GPU, by SM",
                                     [KN_TRACED_COPY] = "copies to the GPU",
                                     [KN_TRACED_LAUNCH] = "launches",
                                     [KN_TRACED_WAIT] = "host waits",
                                     [KN_TRACED_CALLER] = "producer and reward",
                                     [KN_TRACED_WORKER] = "input and output workers"};

enum { LANE_NAMES, CALLER_NAMES, WORKER_NAMES, NAME_LISTS };
enum { GROUP_TRACKS = 10000 };

/* A batch's arrows go through the first event of each of its stages. */
typedef struct batch_flow {
    uint64_t stages, linked; /* a bit for each */
} batch_flow;

typedef struct trace_writer {
    FILE *file;
    const kn_stretch *stretch;
    const kn_timeline *line;
    char *names[NAME_LISTS][UINT8_MAX + 1]; /* as JSON, once they are needed */
    bool is_named[KN_COUNT(groups)][GROUP_TRACKS];
    batch_flow flows[]; /* by batch */
} trace_writer;

static bool is_item(const kn_trace_event *event) {
    return event->kind == KN_TRACED_CPU_ITEM || event->kind == KN_TRACED_GPU_ITEM;
}

static size_t name_list(const kn_trace_event *event) {
    return event->kind == KN_TRACED_CALLER   ? CALLER_NAMES
           : event->kind == KN_TRACED_WORKER ? WORKER_NAMES
                                             : LANE_NAMES;
}

static const char *plain_name(const kn_stretch *stretch, const kn_trace_event *event) {
    const char *const *lists[] = {stretch->lane_names, stretch->caller_names,
                                  kn_worker_stage_names};
    return lists[name_list(event)][event->lane];
}

/* For the caller to free. NULL when out of memory. */
static char *quoted(const char *text) {
    json_t *value = kn_json_string(text);
    char *result = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    return result;
}

/* Several threads may be a pool's worker 0, but seldom in one stage. */
static int track_of(const kn_trace_event *event) {
    if (is_item(event))
        return event->worker;
    return event->kind == KN_TRACED_WORKER && event->worker ? KN_WORKER_STAGES + event->worker
                                                            : event->lane;
}

static void write_place(FILE *file, const kn_trace_event *event) {
    fprintf(file, "\"pid\":%d,\"tid\":%d", event->kind + 1,
            (event->kind + 1) * GROUP_TRACKS + track_of(event));
}

/* From integers, whatever the locale. */
static void write_microseconds(FILE *file, const char *key, uint64_t nanoseconds) {
    fprintf(file, ",\"%s\":%" PRIu64 ".%03d", key, nanoseconds / 1000, (int)(nanoseconds % 1000));
}

/* Perfetto shows no metadata beside the tracks, so each track's name has the schedule too. */
static char *track_name(const kn_stretch *stretch, const kn_trace_event *event) {
    char name[256];
    if (event->kind == KN_TRACED_GPU_ITEM)
        snprintf(name, sizeof name, "SM %d (%s)", event->worker, stretch->schedule);
    else if (event->kind == KN_TRACED_CPU_ITEM && !event->worker)
        snprintf(name, sizeof name, "calling thread (%s)", stretch->schedule);
    else if (event->worker)
        snprintf(name, sizeof name, "worker %d (%s)", event->worker, stretch->schedule);
    else
        snprintf(name, sizeof name, "%.200s (%s)", plain_name(stretch, event), stretch->schedule);
    return quoted(name);
}

static bool name_track(trace_writer *writer, const kn_trace_event *event) {
    bool *is_named = &writer->is_named[event->kind][track_of(event)];
    if (*is_named)
        return true;
    char *name = track_name(writer->stretch, event);
    if (!name)
        return false;
    fputs("\n{\"ph\":\"M\",\"name\":\"thread_name\",", writer->file);
    write_place(writer->file, event);
    fprintf(writer->file, ",\"args\":{\"name\":%s}},", name);
    free(name);
    *is_named = true;
    return true;
}

static uint64_t stage_bit(const kn_trace_event *event) {
    return UINT64_C(1) << (event->kind * KN_LANES + event->lane);
}

/* A flow event binds to the event that is open on its track at its time. */
static void link_event(trace_writer *writer, const kn_trace_event *event, uint32_t batch) {
    batch_flow *flow = &writer->flows[batch];
    uint64_t stage = stage_bit(event);
    if (flow->linked & stage || flow->stages == stage)
        return;
    bool is_first = !flow->linked;
    flow->linked |= stage;
    fprintf(writer->file,
            ",\n{\"ph\":\"%s\",\"name\":\"batch\",\"cat\":\"batch\",\"id\":%u,\"bp\":\"e\",",
            is_first                       ? "s"
            : flow->linked == flow->stages ? "f"
                                           : "t",
            batch);
    write_place(writer->file, event);
    write_microseconds(writer->file, "ts", event->start - writer->stretch->from);
    fputc('}', writer->file);
}

static void write_arguments(FILE *file, const kn_trace_event *event, uint32_t batch) {
    bool has_amount = is_item(event) || event->kind == KN_TRACED_COPY;
    if (!has_amount && !batch)
        return;
    fputs(",\"args\":{", file);
    if (has_amount)
        fprintf(file, "\"%s\":%u", is_item(event) ? "item" : "bytes", event->amount);
    if (batch)
        fprintf(file, "%s\"batch\":%u", has_amount ? "," : "", batch);
    fputc('}', file);
}

/* There may be millions, and Jansson takes ten times as long over each, so it only quotes names. */
static bool write_event(trace_writer *writer, const kn_trace_event *event, uint32_t batch) {
    char **name = &writer->names[name_list(event)][event->lane];
    if (!*name && !(*name = quoted(plain_name(writer->stretch, event))))
        return false;
    FILE *file = writer->file;
    fprintf(file, ",\n{\"ph\":\"X\",\"name\":%s,", *name);
    write_place(file, event);
    write_microseconds(file, "ts", event->start - writer->stretch->from);
    write_microseconds(file, "dur", event->end - KN_MIN(event->start, event->end));
    write_arguments(file, event, batch);
    fputc('}', file);
    if (batch)
        link_event(writer, event, batch);
    return true;
}

static bool write_events(trace_writer *writer) {
    const kn_timeline *line = writer->line;
    FILE *file = writer->file;
    fprintf(file,
            "{\"displayTimeUnit\":\"ns\",\"backend\":\"%s\",\"schedule\":\"%s\",\"cut\":%s,"
            "\"traceEvents\":[",
            writer->stretch->backend, writer->stretch->schedule, line->is_cut ? "true" : "false");
    for (const kn_batch_event *each = line->first; each < line->end; each++) {
        if (!name_track(writer, &each->event))
            return false;
        if (each->batch)
            writer->flows[each->batch].stages |= stage_bit(&each->event);
    }
    for (size_t kind = 0; kind < KN_COUNT(groups); kind++)
        fprintf(
            file,
            "%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%zu,\"args\":{\"name\":\"%s\"}}",
            kind ? "," : "", kind + 1, groups[kind]);
    for (const kn_batch_event *each = line->first; each < line->end; each++)
        if (!write_event(writer, &each->event, each->batch))
            return false;
    fputs("\n]}\n", file);
    return !ferror(file);
}

/* On failure errno says why. */
static bool write_timeline(FILE *file, const kn_stretch *stretch, const kn_timeline *line) {
    size_t last_batch = 0;
    for (const kn_batch_event *each = line->first; each < line->end; each++)
        last_batch = KN_MAX(last_batch, each->batch);
    trace_writer *writer = calloc(1, sizeof *writer + (last_batch + 1) * sizeof(batch_flow));
    if (!writer)
        return false;
    writer->file = file;
    writer->stretch = stretch;
    writer->line = line;
    bool is_written = write_events(writer);
    for (size_t list = 0; list < NAME_LISTS; list++)
        for (size_t lane = 0; lane <= UINT8_MAX; lane++)
            free(writer->names[list][lane]);
    free(writer);
    return is_written;
}

kn_status kn_stretch_write(const kn_stretch *stretch, const char *path, kn_error *error) {
    kn_timeline line;
    KN_TRY(kn_stretch_read(stretch, &line, error));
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
