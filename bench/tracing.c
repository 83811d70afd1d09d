/* A row's traced runs: where the time went, and a timeline to draw. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "bench/measure.h"
#include "kenyon/task_rules.h"

#define TRACED_SHARE 0.1
enum { TRACED_BATCHES = 64, TRACED_EVENTS = 1 << 20 };

/* A timeline's trace is read back whole, so it is smaller. */
enum { DRAWN_EVENTS = 1 << 18, SETTLING_BATCHES = 8 };

static kn_status open_traced(measurement *m, uint64_t events, kn_error *error) {
    kn_pipeline_settings settings = m->settings;
    settings.trace = events;
    return measure_open(m, &settings, error);
}

static flow plan_batches(const measurement *m, uint64_t batches) {
    uint64_t frames = batches * m->settings.batch;
    return (flow){.frames = m->settings.learn ? KN_MIN(frames, m->frames) : frames,
                  .in_place = measure_is_in_place(m)};
}

/* `totals` are since the pipeline opened. KN_AGAIN if the trace is full. */
static kn_status run_traced(rig *traced, const flow *plan, flow_result *result, kn_costs *totals,
                            kn_error *error) {
    if (plan->in_place)
        KN_TRY(rig_fill(traced, error));
    KN_TRY(rig_stream(traced, plan, result, error));
    KN_TRY(kn_pipeline_costs(traced->pipeline, totals, sizeof *totals, error));
    return totals->is_cut ? KN_AGAIN : KN_OK;
}

/* --- Costs --- */

static double share(double part, double whole) {
    return whole > 0 ? fmin(fmax(part / whole, 0), 1) : NAN;
}

/* Runs the stream twice, the first time to warm up. */
static kn_status trace_costs(rig *traced, const flow *plan, report_row *figures, kn_error *error) {
    flow_result result;
    kn_costs before, after;
    KN_TRY(run_traced(traced, plan, &result, &before, error));
    KN_TRY(run_traced(traced, plan, &result, &after, error));
    double frames = (double)result.frames, copying = after.copy_seconds - before.copy_seconds;
    figures->traced_frames = frames;
    figures->launches = (double)(after.launches - before.launches);
    figures->copies = (double)(after.copies - before.copies);
    figures->launch_share = share(after.launch_seconds - before.launch_seconds, result.seconds);
    figures->copy_share = share(copying, result.seconds);
    figures->kernel_share = share(after.kernel_seconds - before.kernel_seconds, result.seconds);
    figures->wait_share = share(after.wait_seconds - before.wait_seconds, result.seconds);
    figures->hidden_share = share(after.hidden_copy_seconds - before.hidden_copy_seconds, copying);
    figures->bytes_in = (double)(after.bytes_copied - before.bytes_copied) / frames;
    figures->bytes_back = (double)(after.bytes_back - before.bytes_back) / frames;
    return KN_OK;
}

kn_status measure_costs(measurement *m, kn_error *error) {
    uint64_t affordable =
        (uint64_t)(m->figures.rate * TRACED_SHARE * m->how->seconds) / m->settings.batch;
    flow plan =
        plan_batches(m, KN_MIN(affordable + 2 * (uint64_t)m->settings.depth, TRACED_BATCHES));
    kn_status status = KN_AGAIN;
    for (; status == KN_AGAIN && plan.frames > 0; plan.frames /= 4) {
        KN_TRY(open_traced(m, TRACED_EVENTS, error));
        status = trace_costs(m->rig, &plan, &m->figures, error);
    }
    return status == KN_AGAIN ? KN_OK : status;
}

/* --- Timelines, from the file that users open in Perfetto --- */

/* The trace's processes that do not show as their events' names. */
enum { LAUNCHES = KN_TRACED_LAUNCH + 1, WAITS = KN_TRACED_WAIT + 1 };

static double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static uint32_t batch_of(const json_t *event) {
    return (uint32_t)number_at(json_object_get(event, "args"), "batch");
}

static void add_events(timeline *line, const json_t *events) {
    size_t index = 0;
    while (index < json_array_size(events) &&
           batch_of(json_array_get(events, index)) != line->first_batch)
        index++;
    double origin = number_at(json_array_get(events, index), "ts");
    const json_t *event;
    json_array_foreach(events, index, event) {
        int process = (int)number_at(event, "pid");
        double start = number_at(event, "ts") - origin;
        const char *name = json_string_value(json_object_get(event, "name"));
        if (json_object_get(event, "dur") && process != WAITS)
            timeline_add(line, process == LAUNCHES ? "launch" : name, batch_of(event), start,
                         start + number_at(event, "dur"));
    }
}

static kn_status read_timeline(kn_pipeline *pipeline, const char *path, timeline *line,
                               kn_error *error) {
    KN_TRY(kn_pipeline_write_trace(pipeline, path, error));
    json_error_t why;
    json_t *trace = json_load_file(path, 0, &why);
    if (!trace)
        return KN_FAIL(error, KN_ERR_SYSTEM, "cannot read the trace back: %s", why.text);
    add_events(line, json_object_get(trace, "traceEvents"));
    json_decref(trace);
    return KN_OK;
}

/* The timeline starts in the second of two streams, once that is under way. */
static kn_status trace_timeline(measurement *m, scratch *file, timeline *line, kn_error *error) {
    double shown = ceil(line->length * 1e-6 * m->figures.rate / m->settings.batch);
    flow plan = plan_batches(m, (uint64_t)(2 * (SETTLING_BATCHES + shown)));
    uint32_t batches = (uint32_t)((plan.frames - 1) / m->settings.batch + 1);
    line->first_batch = batches + KN_MIN(SETTLING_BATCHES, batches / 4) + 1;
    KN_TRY(scratch_open(file, error));
    KN_TRY(open_traced(m, DRAWN_EVENTS, error));
    for (int stream = 0; stream < 2; stream++)
        KN_TRY(run_traced(m->rig, &plan, &(flow_result){0}, &(kn_costs){0}, error));
    return read_timeline(m->rig->pipeline, file->path, line, error);
}

kn_status measure_timeline(measurement *m, timeline *line, kn_error *error) {
    scratch file = {0};
    kn_status status = trace_timeline(m, &file, line, error);
    scratch_close(&file);
    measure_close(m);
    return status;
}
