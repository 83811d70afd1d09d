#include "bench/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"

#define WARM_UP_SHARE 0.1
#define LATENCY_SHARE 0.25

enum { TRACED_BATCHES = 64, TRACED_EVENTS = 1 << 20 };
enum { CPU_OFFERED = 5000, GPU_OFFERED = 50000, MOST_LATENCIES = 1 << 20, SHORTEST_PASS = 200 };

typedef struct measurement {
    const bench_config *asked;
    const method *how;
    report_row *figures;
    fixture net;
    kn_model *learner;
    kn_pipeline_settings settings;
    sampler samples;
    double working[STAGES], worked_seconds;
    const char *busiest_worker_stage;
    size_t frames; /* in a pass */
    rig rig;
} measurement;

static kn_status open_rig(measurement *m, kn_error *error) {
    if (!m->settings.learn)
        return rig_open(&m->rig, m->net.trained, &m->settings, error);
    rig_close(&m->rig);
    kn_model_free(m->learner);
    m->learner = NULL;
    KN_TRY(kn_model_load(m->net.fresh_path, &m->learner, error));
    return rig_open(&m->rig, m->learner, &m->settings, error);
}

/* Asks for a buffer for each batch of the pass, where the limits allow that. */
static kn_status open_to_hold_pass(measurement *m, kn_error *error) {
    if (!m->settings.batch) {
        KN_TRY(open_rig(m, error));
        m->settings.batch = m->rig.settings.batch;
    }
    size_t batches = (m->rig.data->count - 1) / m->settings.batch + 1;
    m->settings.depth = batches <= KN_MAX_DEPTH ? (uint32_t)batches : 0;
    kn_status status = open_rig(m, error);
    if (status != KN_ERR_UNAVAILABLE)
        return status;
    m->settings.depth = 0;
    return open_rig(m, error);
}

static bool is_in_place(const measurement *m) {
    const kn_pipeline_settings *settings = &m->rig.settings;
    return m->asked->memory == MEMORY_PINNED &&
           (!settings->learn || (size_t)settings->batch * settings->depth >= m->frames);
}

static bool is_from_files(const bench_config *asked) {
    return asked->memory == MEMORY_FILE || asked->memory == MEMORY_SOURCE;
}

static kn_status run_pass(measurement *m, bool keep, flow_result *result, kn_error *error) {
    if (is_from_files(m->asked)) {
        file_run plan = {m->frames, m->asked->memory == MEMORY_SOURCE, m->asked->over_zmq};
        if (plan.from_source && !m->settings.learn)
            plan.frames = m->rig.data->source_limit;
        if (m->settings.learn || m->asked->over_zmq)
            KN_TRY(open_rig(m, error));
        return rig_run_files(&m->rig, plan, result, error);
    }
    flow plan = {.frames = m->frames, .in_place = is_in_place(m), .keep = keep};
    if (plan.in_place)
        KN_TRY(rig_fill(&m->rig, error));
    return rig_stream(&m->rig, &plan, result, error);
}

/* Warms up on ever longer passes, and keeps the longest of which a few fit the budget. */
static kn_status warm_up_passes(measurement *m, kn_error *error) {
    size_t whole = m->rig.data->count, divisor = 1;
    while (m->asked->memory != MEMORY_SOURCE && whole / (divisor * 4) >= SHORTEST_PASS)
        divisor *= 4;
    for (;; divisor /= 4) {
        flow_result result;
        m->frames = whole / divisor;
        KN_TRY(run_pass(m, false, &result, error));
        if (divisor == 1 || result.seconds * 4 > m->how->budget.most / 2)
            break;
    }
    if (m->how->whole_passes)
        m->frames = whole;
    return KN_OK;
}

static void add_work(measurement *m, const flow_result *result) {
    for (int stage = 0; stage < STAGES; stage++)
        m->working[stage] += result->working[stage];
    m->worked_seconds += result->seconds;
    m->busiest_worker_stage = result->busiest_worker_stage;
}

/* Only a sync shows when learning ends, and after it there is no way back to fresh weights. So one
 * last pass syncs, and its tail is charged to every pass. */
static kn_status charge_tail(measurement *m, kn_error *error) {
    flow_result result;
    KN_TRY(run_pass(m, true, &result, error));
    add_work(m, &result);
    sampler_add(&m->samples, (double)result.frames, result.seconds);
    sampler_lengthen(&m->samples, result.tail);
    m->worked_seconds += result.tail * (double)m->samples.count;
    row_note_model(m->figures, &m->rig, m->learner, &result);
    return KN_OK;
}

/* Setting a pass up takes time too, which must not make a row of short passes endless. */
static kn_status time_passes(measurement *m, kn_error *error) {
    KN_TRY(warm_up_passes(m, error));
    double end = timing_now() + 3 * m->how->budget.most;
    do {
        flow_result result;
        KN_TRY(run_pass(m, false, &result, error));
        add_work(m, &result);
        sampler_add(&m->samples, (double)result.frames, result.seconds);
        m->figures->frames = (double)result.frames;
    } while (!sampler_is_done(&m->samples, m->how->budget) && timing_now() < end);
    return KN_OK;
}

static kn_status time_stream(measurement *m, kn_error *error) {
    flow plan = {.frames = m->rig.settings.batch, .in_place = is_in_place(m)};
    flow_result result;
    KN_TRY(rig_fill(&m->rig, error));
    for (double spent = 0; spent < WARM_UP_SHARE * m->how->budget.most; plan.frames *= 2) {
        KN_TRY(rig_stream(&m->rig, &plan, &result, error));
        spent += 2 * result.seconds;
    }
    plan.frames = UINT64_MAX;
    plan.samples = &m->samples;
    plan.budget = m->how->budget;
    KN_TRY(rig_stream(&m->rig, &plan, &result, error));
    add_work(m, &result);
    return KN_OK;
}

static percentiles in_microseconds(float *times, size_t count) {
    percentiles seconds = percentiles_of(times, count);
    return (percentiles){seconds.p50 * 1e6, seconds.p99 * 1e6};
}

/* A row that cannot keep up with the offer has no latency, only a backlog that grows. */
static kn_status time_latencies(measurement *m, float *times, kn_error *error) {
    double seconds = LATENCY_SHARE * m->how->budget.most;
    size_t most = m->settings.learn ? KN_MIN(m->rig.data->count, MOST_LATENCIES) : MOST_LATENCIES;
    double usual = strcmp(m->rig.settings.backend, "cuda") == 0 ? GPU_OFFERED : CPU_OFFERED;
    flow plan = {.rate = m->asked->rate ? m->asked->rate : usual,
                 .spin = m->how->cores > 2 && m->rig.settings.threads + 2 <= m->how->cores,
                 .latencies = times};
    plan.frames = KN_MIN((size_t)ceil(plan.rate * seconds), most);
    m->figures->offered = plan.rate;
    if (plan.rate < sampler_rate(&m->samples)) {
        flow_result result;
        KN_TRY(rig_stream(&m->rig, &plan, &result, error));
        m->figures->latency = in_microseconds(times, result.frames);
    }
    if (m->rig.settings.batch == 1) {
        KN_TRY(rig_single_frames(&m->rig, times, &most, seconds, error));
        m->figures->single = in_microseconds(times, most);
    }
    return KN_OK;
}

static kn_status measure_latency(measurement *m, kn_error *error) {
    float *times = malloc(MOST_LATENCIES * sizeof *times);
    kn_status status =
        times ? time_latencies(m, times, error) : KN_FAIL_MEMORY(error, "the benchmark");
    free(times);
    return status;
}

/* `totals` are since the pipeline opened. */
static kn_status run_traced(rig *traced, const flow *plan, flow_result *result, kn_costs *totals,
                            kn_error *error) {
    if (plan->in_place)
        KN_TRY(rig_fill(traced, error));
    KN_TRY(rig_stream(traced, plan, result, error));
    KN_TRY(kn_pipeline_costs(traced->pipeline, totals, sizeof *totals, error));
    return totals->is_cut ? KN_AGAIN : KN_OK;
}

static double share(double part, double whole) {
    return whole > 0 ? fmin(fmax(part / whole, 0), 1) : NAN;
}

/* Runs the stream twice, the first time to warm up. KN_AGAIN if the trace could not hold both. */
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

/* Tracing takes time of its own, so it gets a pipeline of its own, after the timing. */
static kn_status measure_costs(measurement *m, kn_error *error) {
    uint64_t batch = m->rig.settings.batch, depth = m->rig.settings.depth;
    uint64_t affordable =
        (uint64_t)(sampler_rate(&m->samples) * WARM_UP_SHARE * m->how->budget.most) / batch;
    flow plan = {.frames = batch * KN_MIN(affordable + 2 * depth, TRACED_BATCHES),
                 .in_place = is_in_place(m)};
    if (m->settings.learn)
        plan.frames = KN_MIN(plan.frames, m->frames);
    m->settings.schedule = m->rig.settings.schedule;
    m->settings.batch = m->rig.settings.batch;
    m->settings.depth = m->rig.settings.depth;
    m->settings.trace = TRACED_EVENTS;
    kn_status status = KN_AGAIN;
    for (; status == KN_AGAIN && plan.frames > 0; plan.frames /= 4) {
        KN_TRY(open_rig(m, error));
        status = trace_costs(&m->rig, &plan, m->figures, error);
    }
    return status == KN_AGAIN ? KN_OK : status;
}

static void note_figures(const measurement *m, report_row *figures) {
    row_note_settings(figures, m->asked, &m->rig);
    if (m->asked->memory == MEMORY_PINNED && !is_in_place(m))
        KN_SET_TEXT(figures->memory, grid_choice(AXIS_MEMORY, MEMORY_PAGEABLE));
    figures->rate = sampler_rate(&m->samples);
    figures->noise = sampler_noise(&m->samples);
    figures->samples = (double)m->samples.count;
    figures->seconds = m->samples.seconds;
    row_note_work(figures, m->working, m->worked_seconds);
    if (m->asked->memory == MEMORY_SOURCE && m->busiest_worker_stage &&
        strcmp(figures->limit, "producer") == 0)
        KN_SET_TEXT(figures->limit, m->busiest_worker_stage);
    row_note_answers(figures, &m->rig);
}

static kn_status measure(measurement *m, kn_error *error) {
    bool learn = m->settings.learn, from_file = is_from_files(m->asked);
    bool hold_pass = learn && m->asked->memory == MEMORY_PINNED && !m->settings.depth;
    KN_TRY(hold_pass ? open_to_hold_pass(m, error) : open_rig(m, error));
    KN_TRY(learn || from_file ? time_passes(m, error) : time_stream(m, error));
    if (m->how->latency && !from_file)
        KN_TRY(measure_latency(m, error));
    if (learn)
        KN_TRY(charge_tail(m, error));
    if (m->how->costs && !from_file)
        KN_TRY(measure_costs(m, error));
    note_figures(m, m->figures);
    return KN_OK;
}

kn_status measure_row(fixture_cache *all, const bench_config *asked, const method *how,
                      report_row *figures, kn_error *error) {
    *figures = report_blank_row();
    if (kn_pipeline_check(&asked->pipeline, error) != KN_OK)
        return KN_ERR_UNAVAILABLE;
    if (asked->packed && is_from_files(asked))
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "a file's frames cannot be packed input");
    if (asked->over_zmq && asked->memory != MEMORY_FILE)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "the zmq link takes its frames from a file");
    fixture net;
    KN_TRY(fixture_find(all, asked, &net, error));
    measurement *m = malloc(sizeof *m);
    if (!m)
        return KN_FAIL_MEMORY(error, "the benchmark");
    *m = (measurement){.asked = asked,
                       .how = how,
                       .figures = figures,
                       .net = net,
                       .settings = asked->pipeline,
                       .rig = {.data = all->data,
                               .expected = net.expected,
                               .tuning = asked->tuning,
                               .packed = asked->packed}};
    kn_status status = measure(m, error);
    rig_close(&m->rig);
    kn_model_free(m->learner);
    free(m);
    return status;
}
