#include "pipeline/backend/trial.h"

#include <string.h>

#include "base/error.h"
#include "producers/pen/pen.h"

/* The CPU's kernels are quicker on frames that repeat within a tile, so a tile's are distinct. */
enum { DISTINCT_FRAMES = 512, TRIES = 3 };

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
                        .table = KN_TABLE_NOW};
        KN_TRY(engine->encode(engine, span, 0, 0, &ticket, error));
        span.flags = KN_SPAN_NEVER_LEARNED;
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

kn_status kn_trial_speed(kn_backend *backend, uint32_t frames, kn_speed *speed, kn_error *error) {
    double alone, together;
    frames = KN_MIN(frames, backend->settings.batch);
    KN_TRY(time_best(backend, 1, frames, &together, error));
    uint64_t scoring = kn_lane_time(backend->engine, KN_LANE_OUTPUT);
    KN_TRY(time_best(backend, 1, 1, &alone, error));
    scoring = kn_lane_time(backend->engine, KN_LANE_OUTPUT) - scoring;
    speed->a_score = (double)scoring / (double)KN_SECOND / TRIES;
    speed->pace = kn_pace_fit(alone, together, frames);
    return KN_OK;
}

kn_status kn_trial_stream(kn_backend *backend, double *a_frame, kn_error *error) {
    uint32_t slots = KN_MIN(backend->settings.depth, 4), frames = backend->settings.batch;
    KN_TRY(time_best(backend, slots, frames, a_frame, error));
    *a_frame /= (double)slots * frames;
    return KN_OK;
}
