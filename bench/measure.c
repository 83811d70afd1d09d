#include "bench/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"

#define WARM_UP_SHARE 0.2

/* Even a GPU's steadiest rows differ by up to this share between processes, whose samples cannot
 * show it. It is added to every interval, in quadrature. */
#define BETWEEN_RUNS 0.01

enum { SHORTEST_PASS = 200 };

void measure_close(measurement *m) {
    if (m->rig)
        rig_close(m->rig);
    free(m->rig);
    kn_model_free(m->learner);
    m->rig = NULL;
    m->learner = NULL;
}

kn_status measure_open(measurement *m, const kn_pipeline_settings *settings, kn_error *error) {
    if (m->rig)
        row_note_answers(&m->figures, m->rig);
    measure_close(m);
    if (!(m->rig = calloc(1, sizeof *m->rig)))
        return KN_FAIL_MEMORY(error, "the benchmark");
    m->rig->data = m->data;
    m->rig->expected = m->net.expected;
    m->rig->tuning = m->asked.tuning;
    m->rig->packed = m->asked.packed;
    if (settings->learn)
        KN_TRY(kn_model_load(m->net.fresh_path, &m->learner, error));
    return rig_open(m->rig, settings->learn ? m->learner : m->net.trained, settings, error);
}

/* Asks for a buffer for each batch of the pass, where the limits allow that. */
static kn_status open_to_hold_pass(measurement *m, kn_error *error) {
    if (!m->settings.batch) {
        KN_TRY(measure_open(m, &m->settings, error));
        m->settings.batch = m->rig->settings.batch;
    }
    size_t batches = (m->data->count - 1) / m->settings.batch + 1;
    m->settings.depth = batches <= KN_MAX_DEPTH ? (uint32_t)batches : 0;
    kn_status status = measure_open(m, &m->settings, error);
    if (status != KN_ERR_UNAVAILABLE)
        return status;
    m->settings.depth = 0;
    return measure_open(m, &m->settings, error);
}

/* What `auto` chooses for the first pipeline holds for the later ones. */
static kn_status open_first(measurement *m, kn_error *error) {
    kn_pipeline_settings *settings = &m->settings;
    bool hold_pass = settings->learn && m->asked.memory == MEMORY_PINNED && !settings->depth;
    KN_TRY(hold_pass ? open_to_hold_pass(m, error) : measure_open(m, settings, error));
    row_note_settings(&m->figures, &m->asked, m->rig);
    settings->backend = m->figures.backend;
    settings->schedule = m->figures.schedule;
    settings->batch = m->rig->settings.batch;
    settings->depth = m->rig->settings.depth;
    return KN_OK;
}

bool measure_is_in_place(const measurement *m) {
    const kn_pipeline_settings *settings = &m->settings;
    return m->asked.memory == MEMORY_PINNED &&
           (!settings->learn || (size_t)settings->batch * settings->depth >= m->frames);
}

bool measure_is_from_files(const measurement *m) {
    return m->asked.memory == MEMORY_FILE || m->asked.memory == MEMORY_SOURCE;
}

static bool has_passes(const measurement *m) {
    return m->settings.learn || measure_is_from_files(m);
}

static double sample_seconds(const measurement *m) {
    return m->how->seconds / m->how->rounds;
}

static kn_status run_pass(measurement *m, size_t frames, bool keep, flow_result *result,
                          kn_error *error) {
    if (measure_is_from_files(m)) {
        file_run plan = {frames, m->asked.memory == MEMORY_SOURCE, m->asked.over_zmq};
        if (plan.from_source && !m->settings.learn)
            plan.frames = m->data->source_limit;
        if (m->settings.learn || m->asked.over_zmq)
            KN_TRY(measure_open(m, &m->settings, error));
        return rig_run_files(m->rig, plan, result, error);
    }
    flow plan = {.frames = frames, .in_place = measure_is_in_place(m), .keep = keep};
    if (plan.in_place)
        KN_TRY(rig_fill(m->rig, error));
    return rig_stream(m->rig, &plan, result, error);
}

/* Warms up on ever longer passes, and keeps the longest of which a few fit the row's time. */
static kn_status choose_pass(measurement *m, kn_error *error) {
    size_t whole = m->data->count, divisor = 1;
    while (m->asked.memory != MEMORY_SOURCE && whole / (divisor * 4) >= SHORTEST_PASS)
        divisor *= 4;
    for (;; divisor /= 4) {
        flow_result result;
        m->frames = whole / divisor;
        KN_TRY(run_pass(m, m->frames, false, &result, error));
        m->pass_seconds = result.seconds;
        if (divisor == 1 || result.seconds * 4 > m->how->seconds / 2)
            break;
    }
    if (m->how->whole_passes) {
        m->pass_seconds *= (double)divisor;
        m->frames = whole;
    }
    return KN_OK;
}

/* A pass that outlasts a sample is cut short. A source cannot be, and then needs no warming. */
static kn_status warm_up_passes(measurement *m, kn_error *error) {
    if (!m->frames)
        return choose_pass(m, error);
    flow_result result;
    if (m->pass_seconds < sample_seconds(m))
        return run_pass(m, m->frames, false, &result, error);
    if (m->asked.memory == MEMORY_SOURCE)
        return KN_OK;
    double share = WARM_UP_SHARE * sample_seconds(m) / m->pass_seconds;
    return run_pass(m, (size_t)ceil(share * (double)m->frames), false, &result, error);
}

static kn_status run_stream(measurement *m, double seconds, flow_result *result, kn_error *error) {
    flow plan = {.frames = UINT64_MAX, .in_place = measure_is_in_place(m), .seconds = seconds};
    return rig_stream(m->rig, &plan, result, error);
}

static kn_status warm_up_stream(measurement *m, kn_error *error) {
    flow_result result;
    KN_TRY(rig_fill(m->rig, error));
    return run_stream(m, WARM_UP_SHARE * sample_seconds(m), &result, error);
}

static kn_status open_warm(measurement *m, kn_error *error) {
    KN_TRY(m->samples.each.count ? measure_open(m, &m->settings, error) : open_first(m, error));
    return has_passes(m) ? warm_up_passes(m, error) : warm_up_stream(m, error);
}

static void add_work(measurement *m, const flow_result *result) {
    for (int stage = 0; stage < STAGES; stage++)
        m->working[stage] += result->working[stage];
    m->busiest_worker_stage = result->busiest_worker_stage;
}

/* Only a sync shows when learning ends, and after it there is no way back to fresh weights. So the
 * last pass syncs, and its tail is charged to every pass. Setting a pass up takes time too, which
 * must not make a sample of short passes endless. */
static kn_status time_passes(measurement *m, uint32_t round, kn_error *error) {
    size_t passes = 0;
    double frames = 0, seconds = 0, end = timing_now() + 3 * sample_seconds(m);
    flow_result result;
    for (bool is_last = false; !is_last; passes++) {
        is_last = seconds + m->pass_seconds >= sample_seconds(m) || timing_now() >= end;
        KN_TRY(run_pass(m, m->frames, is_last && m->settings.learn, &result, error));
        add_work(m, &result);
        frames += (double)result.frames;
        seconds += m->pass_seconds = result.seconds;
    }
    series_add(&m->samples, round, m->how->rounds, frames, seconds + (double)passes * result.tail);
    m->figures.frames = (double)result.frames;
    if (m->settings.learn)
        row_note_model(&m->figures, m->rig, m->learner, &result);
    return KN_OK;
}

static kn_status time_stream(measurement *m, uint32_t round, kn_error *error) {
    flow_result result;
    KN_TRY(run_stream(m, sample_seconds(m), &result, error));
    add_work(m, &result);
    series_add(&m->samples, round, m->how->rounds, (double)result.frames, result.seconds);
    return KN_OK;
}

static void note_figures(measurement *m) {
    report_row *figures = &m->figures;
    if (m->asked.memory == MEMORY_PINNED && !measure_is_in_place(m))
        KN_SET_TEXT(figures->memory, grid_choice(AXIS_MEMORY, MEMORY_PAGEABLE));
    figures->rate = sampler_rate(&m->samples.each);
    figures->noise = hypot(series_noise(&m->samples), BETWEEN_RUNS);
    figures->samples = (double)m->samples.each.count;
    figures->seconds = m->samples.each.seconds;
    figures->contention = contention_share(&m->others, m->how->cores);
    row_note_work(figures, m->working, m->samples.each.seconds);
    if (m->asked.memory == MEMORY_SOURCE && m->busiest_worker_stage &&
        strcmp(figures->limit, "producer") == 0)
        KN_SET_TEXT(figures->limit, m->busiest_worker_stage);
    row_note_answers(figures, m->rig);
}

static kn_status take_sample(measurement *m, uint32_t round, kn_error *error) {
    KN_TRY(open_warm(m, error));
    contention_start(&m->others);
    kn_status status = has_passes(m) ? time_passes(m, round, error) : time_stream(m, round, error);
    contention_stop(&m->others);
    if (status == KN_OK)
        note_figures(m);
    return status;
}

kn_status measure_sample(measurement *m, uint32_t round, kn_error *error) {
    kn_status status = take_sample(m, round, error);
    measure_close(m);
    return status;
}

static kn_status take_extras(measurement *m, kn_error *error) {
    if (m->how->latency) {
        KN_TRY(open_warm(m, error));
        KN_TRY(measure_latency(m, error));
    }
    if (m->how->costs)
        KN_TRY(measure_costs(m, error));
    if (m->rig)
        row_note_answers(&m->figures, m->rig);
    return KN_OK;
}

kn_status measure_extras(measurement *m, kn_error *error) {
    kn_status status = measure_is_from_files(m) ? KN_OK : take_extras(m, error);
    measure_close(m);
    return status;
}

kn_status measure_plan(measurement *m, fixture_cache *all, const bench_config *asked,
                       const method *how, kn_error *error) {
    *m = (measurement){.asked = *asked,
                       .how = how,
                       .data = all->data,
                       .settings = asked->pipeline,
                       .figures = report_blank_row()};
    if (kn_pipeline_check(&asked->pipeline, error) != KN_OK)
        return KN_ERR_UNAVAILABLE;
    if (asked->packed && measure_is_from_files(m))
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "a file's frames cannot be packed input");
    if (asked->over_zmq && asked->memory != MEMORY_FILE)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "the zmq link takes its frames from a file");
    return fixture_find(all, asked, &m->net, error);
}
