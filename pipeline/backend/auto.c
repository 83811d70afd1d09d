/* What "auto" comes to: the model of kenyon/break_even.h, on costs that are measured as the
 * pipeline opens. docs/reference/schedules.md explains it. */
#include "pipeline/backend/auto.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "cuda/backend.h"
#include "kenyon/break_even.h"
#include "producers/pen/pen.h"
#include "stages/local_team.h"

/* An allowance for a card's start-up and its end, which could be measured only by paying it. */
#define GPU_START_SECONDS 0.4

/* Frames a second, with the usual networks. */
#define CORE_READS_AT_BEST 1e6
#define CORE_LEARNS_AT_BEST 1e5
#define GPU_READS_AT_BEST 3e7
#define GPU_LEARNS_AT_BEST 8e6

/* Trying schedules costs about this many buffers' time, and must be under 5% of the run. */
#define SCHEDULE_TRIAL_BUFFERS 40
#define CLEAR_WIN 0.85

/* A window's round trip on the GPU is about three single-frame batches. Below this lag that costs
 * more than the CPU's learner on the machines measured. */
enum { ROUND_TRIP_BATCHES = 3, SHORT_LAG = 16 };

/* When answering ahead: the frames that get through in the time of a single-frame batch. */
enum { FRAMES_A_STEP = 8 };

/* --- Short timed runs on the idle engine, which learn nothing --- */

/* One core scores a frame in `a_score` seconds. */
typedef struct kn_speed {
    kn_pace pace;
    double a_score, early_share;
} kn_speed;

/* The CPU's kernels are quicker on frames that repeat within a tile, so a tile's are distinct. */
enum { DISTINCT_FRAMES = 512, TRIES = 3 };

/* A trial has at most this share of a short stream's frames. */
enum { TRIAL_SHARE = 64 };

static void draw_frames(kn_backend *backend, uint32_t slots, uint32_t frames) {
    const kn_plan *plan = &backend->model->plan;
    const uint8_t *drawn = backend->engine->slots[0].frames;
    for (uint32_t slot = 0; slot < slots; slot++)
        for (size_t i = 0; i < frames; i++) {
            uint8_t *frame = backend->engine->slots[slot].frames + i * plan->pixels;
            if (slot == 0 && i < DISTINCT_FRAMES)
                kn_pen_draw(0, i, plan->width, plan->height, frame);
            else
                memcpy(frame, drawn + i % DISTINCT_FRAMES * plan->pixels, plan->pixels);
        }
}

static kn_status time_once(kn_backend *backend, uint32_t slots, uint32_t frames, double *seconds,
                           kn_error *error) {
    kn_engine *engine = backend->engine;
    kn_ticket ticket = 0;
    uint64_t start = kn_now();
    for (uint32_t slot = 0; slot < slots; slot++) {
        kn_span span = {.slot = slot,
                        .count = frames,
                        .classes = backend->model->classes.count,
                        .table = KN_TABLE_NOW,
                        .flags = kn_backend_early_flag(backend)};
        KN_TRY(engine->encode(engine, span, 0, 0, &ticket, error));
        span.flags |= KN_SPAN_NEVER_LEARNED;
        KN_TRY(engine->answer(engine, span, ticket, 0, &ticket, error));
    }
    KN_TRY(engine->schedule->wait(engine->schedule, ticket, KN_NEVER, error));
    *seconds = (double)(kn_now() - start) / (double)KN_SECOND;
    return KN_OK;
}

/* The first try also warms up, and other programs only ever add time. */
static kn_status time_best(kn_backend *backend, uint32_t slots, uint32_t frames, double *best,
                           kn_error *error) {
    draw_frames(backend, slots, frames);
    for (int i = 0; i < TRIES; i++) {
        double seconds;
        KN_TRY(time_once(backend, slots, frames, &seconds, error));
        *best = i == 0 ? seconds : KN_MIN(*best, seconds);
    }
    return KN_OK;
}

/* From one frame alone and from `frames` together. */
static kn_status time_speed(kn_backend *backend, uint32_t frames, kn_speed *speed,
                            kn_error *error) {
    double alone, together;
    frames = KN_MIN(frames, backend->settings.batch);
    if (kn_backend_early_flag(backend)) /* without weights, no frame would be answered early */
        KN_TRY(kn_backend_load_table(backend->engine, backend->model, KN_TABLE_NOW,
                                     kn_model_read_table, error));
    KN_TRY(time_best(backend, 1, frames, &together, error));
    speed->early_share = 0;
    for (uint32_t i = 0; i < frames; i++)
        speed->early_share += backend->engine->slots[0].results[i].is_early / (double)frames;
    uint64_t scoring = kn_lane_time(backend->engine, KN_LANE_OUTPUT);
    KN_TRY(time_best(backend, 1, 1, &alone, error));
    scoring = kn_lane_time(backend->engine, KN_LANE_OUTPUT) - scoring;
    speed->a_score = (double)scoring / (double)KN_SECOND / TRIES;
    speed->pace = kn_pace_fit(alone, together, frames);
    return KN_OK;
}

/* Seconds a frame, with every buffer full and in flight. */
static kn_status time_stream(kn_backend *backend, double *a_frame, kn_error *error) {
    uint32_t slots = KN_MIN(backend->settings.depth, 4), frames = backend->settings.batch;
    KN_TRY(time_best(backend, slots, frames, a_frame, error));
    *a_frame /= (double)slots * frames;
    return KN_OK;
}

/* --- Choosing --- */

__attribute__((format(printf, 2, 3))) static void explain(kn_backend *backend, const char *format,
                                                          ...) {
    size_t used = strlen(backend->reasoning);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(backend->reasoning + used, sizeof backend->reasoning - used, format, arguments);
    va_end(arguments);
}

/* The GPU answers ahead under the `paper` rule at lag 0, and takes a trip only for a lesson. */
static bool answers_ahead(const kn_backend *backend, const kn_pipeline_settings *settings) {
    return settings->lag == 0 && kn_rule_of(&backend->model->plan)->answers_ahead;
}

static bool learns_faster_on_cpu(const kn_backend *backend, const kn_pipeline_settings *settings) {
    return backend->mode->waits_for_rewards && settings->lag < SHORT_LAG &&
           !answers_ahead(backend, settings);
}

/* The CPU scores every frame again to learn it. A team of learners gains about half its size. */
static double learning_cost(const kn_backend *backend, kn_speed speed) {
    const kn_pipeline_settings *settings = &backend->settings;
    if (settings->lag == 0)
        return 2 * speed.a_score;
    uint32_t team =
        settings->lag < KN_TEAM_FRAMES ? 1 : kn_team_size(&backend->model->plan, settings->threads);
    return speed.a_score / KN_MAX(team / 2.0, 1);
}

/* Seconds a frame in a long stream. */
static double steady_cost(const kn_backend *backend, kn_speed speed) {
    const kn_pipeline_settings *settings = &backend->settings;
    double cost = kn_pace_steady(speed.pace, (double)settings->batch * settings->depth);
    if (!settings->learn)
        return cost;
    if (strcmp(settings->output, "cpu") == 0)
        return KN_MAX(cost, learning_cost(backend, speed));
    if (!backend->mode->waits_for_rewards)
        return 2 * cost; /* a rewarded frame's cells are computed again */
    if (answers_ahead(backend, settings))
        return speed.pace.a_batch / FRAMES_A_STEP;
    return KN_MAX(cost, ROUND_TRIP_BATCHES * speed.pace.a_batch /
                            (2 * KN_MIN(settings->lag, KN_TICK) + 1));
}

static kn_status open_and_measure(kn_backend *backend, kn_choices *chosen, uint32_t kind,
                                  kn_speed *speed, kn_error *error) {
    chosen->backend = kind;
    KN_TRY(kn_backend_open_engine(backend, chosen, error));
    uint32_t frames = backend->settings.batch;
    if (chosen->settings.expected_frames)
        frames = (uint32_t)KN_MIN(frames, 2 + chosen->settings.expected_frames / TRIAL_SHARE);
    KN_TRY(time_speed(backend, frames, speed, error));
    explain(backend, "%s: %.1f us per batch + %.3f us per frame, so about %.0f frames/s\n",
            backend->settings.backend, speed->pace.a_batch * 1e6, speed->pace.a_frame * 1e6,
            1 / steady_cost(backend, *speed));
    if (kn_backend_early_flag(backend))
        explain(backend, "measured on synthetic digits, of which %.0f%% were answered early\n",
                100 * speed->early_share);
    return KN_OK;
}

static double gpu_pays_from(const kn_pipeline_settings *settings, double on_cpu) {
    double best_rate = settings->learn ? GPU_LEARNS_AT_BEST : GPU_READS_AT_BEST;
    return kn_break_even((kn_pace){.a_frame = on_cpu},
                         (kn_pace){.start = GPU_START_SECONDS, .a_frame = 1 / best_rate}, 0);
}

/* Leaves the CPU's engine open unless the GPU pays. */
static kn_status choose_backend(kn_backend *backend, kn_choices *chosen, kn_speed *speed,
                                kn_error *error) {
    KN_TRY(open_and_measure(backend, chosen, KN_CPU, speed, error));
    if (!kn_cuda_has_driver(kn_cuda_is_built() ? &backend->fallback : NULL))
        return KN_OK;
    double on_cpu = steady_cost(backend, *speed);
    double pays_from = gpu_pays_from(&backend->settings, on_cpu);
    double frames = (double)chosen->settings.expected_frames;
    explain(backend,
            "allowing %.1f s for its start-up, the GPU is faster from %.0f frames at best\n",
            GPU_START_SECONDS, pays_from);
    if (frames > 0 && frames < pays_from) {
        kn_error_write(&backend->fallback, KN_ERR_UNAVAILABLE, 0,
                       "the run would end before a GPU could start");
        return KN_OK;
    }
    kn_speed on_card;
    kn_backend_close_engine(backend);
    if (open_and_measure(backend, chosen, KN_CUDA, &on_card, &backend->fallback) == KN_OK) {
        if (steady_cost(backend, on_card) * CLEAR_WIN < on_cpu) {
            *speed = on_card;
            return KN_OK;
        }
        kn_error_write(&backend->fallback, KN_ERR_UNAVAILABLE, 0,
                       "the CPU is faster for these settings");
    }
    kn_backend_close_engine(backend);
    chosen->backend = KN_CPU;
    return kn_backend_open_engine(backend, chosen, error);
}

static void choose_batch(kn_backend *backend, kn_speed speed) {
    kn_pipeline_settings *settings = &backend->settings;
    double best = kn_pace_best_batch(speed.pace, (double)settings->expected_frames);
    uint32_t smallest = strcmp(settings->backend, "cuda") == 0 ? KN_TICK : 256 * settings->threads;
    while (best > 0 && settings->batch >= 2 * KN_MAX(best, smallest))
        settings->batch /= 2;
    explain(backend, "batch %u: %s\n", settings->batch,
            best > 0 ? "the smallest that fills the machine and amortises the cost per batch"
                     : "the stream's length is not known, so the usual maximum");
}

static kn_status choose_schedule(kn_backend *backend, kn_speed speed, kn_error *error) {
    static const kn_schedule_kind rivals[] = {KN_QUEUE, KN_QUEUE_FOLLOW, KN_PIPELINED};
    kn_pipeline_settings *settings = &backend->settings;
    uint64_t trial_frames = (uint64_t)SCHEDULE_TRIAL_BUFFERS * settings->batch;
    bool is_worth_it = settings->expected_frames ? settings->expected_frames > 20 * trial_frames
                                                 : (double)trial_frames * speed.pace.a_frame < 0.1;
    if (settings->learn || backend->engine->encoder || !is_worth_it) {
        explain(backend, "schedule queue: %s\n",
                settings->learn
                    ? "learning is a chain of small tasks, and this schedule starts them soonest"
                    : "trying the others would cost more than it could save");
        return KN_OK;
    }
    kn_schedule_kind best = KN_QUEUE;
    double to_beat = HUGE_VAL, a_frame;
    for (size_t i = 0; i < KN_COUNT(rivals); i++) {
        KN_TRY(backend->engine->reschedule(backend->engine, rivals[i], error));
        KN_TRY(time_stream(backend, &a_frame, error));
        explain(backend, "%s %.0f frames/s; ", kn_schedule_names[1 + rivals[i]], 1 / a_frame);
        best = a_frame < to_beat ? rivals[i] : best;
        to_beat = a_frame < to_beat ? a_frame * CLEAR_WIN : to_beat;
    }
    settings->schedule = kn_schedule_names[1 + best];
    explain(backend, "schedule %s, since one listed later must be faster by 15%%\n",
            settings->schedule);
    return backend->engine->reschedule(backend->engine, best, error);
}

static kn_status choose_all(kn_backend *backend, kn_choices *chosen, kn_error *error) {
    kn_speed speed;
    KN_TRY(choose_backend(backend, chosen, &speed, error));
    if (!chosen->settings.batch)
        choose_batch(backend, speed);
    if (chosen->schedule == KN_AUTO)
        KN_TRY(choose_schedule(backend, speed, error));
    for (uint32_t lane = 0; lane < KN_ENGINE_LANES; lane++)
        backend->trial_times[lane] = kn_lane_time(backend->engine, lane);
    return KN_OK;
}

bool kn_will_start_gpu(const kn_choices *chosen) {
    const kn_pipeline_settings *settings = &chosen->settings;
    if (chosen->backend != KN_AUTO)
        return chosen->backend == KN_CUDA;
    uint32_t threads = settings->threads ? settings->threads : kn_default_threads();
    double cpu_at_best = threads * (settings->learn ? CORE_LEARNS_AT_BEST : CORE_READS_AT_BEST);
    return !settings->expected_frames ||
           (double)settings->expected_frames > cpu_at_best * 2 * GPU_START_SECONDS;
}

kn_status kn_backend_open(kn_backend *backend, const kn_model *model,
                          const kn_pipeline_settings *asked, kn_error *error) {
    kn_choices chosen;
    KN_TRY(kn_choices_take(asked, &chosen, error));
    backend->model = model;
    backend->mode = chosen.mode;
    KN_TRY(kn_choices_fit(&chosen, model, error));
    if (chosen.output == KN_AUTO && learns_faster_on_cpu(backend, &chosen.settings))
        chosen.output = KN_OUTPUT_ON_CPU;
    if (chosen.settings.trace && !(backend->trace = kn_trace_open(chosen.settings.trace)))
        return KN_FAIL_MEMORY(error, "the trace");
    if (chosen.backend == KN_AUTO)
        return choose_all(backend, &chosen, error);
    kn_error cause;
    kn_status status = kn_backend_open_engine(backend, &chosen, &cause);
    return status == KN_OK ? KN_OK
                           : KN_FAIL(error, status, "cannot open the %s back end: %s",
                                     kn_backend_names[chosen.backend], cause.message);
}

void kn_backend_close(kn_backend *backend) {
    kn_backend_close_engine(backend);
    kn_trace_close(backend->trace);
}
