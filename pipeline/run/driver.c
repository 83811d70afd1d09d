#include "pipeline/run/driver.h"

#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"

kn_status kn_filler_reserve(kn_filler *filler, bool is_packed, int timeout_ms, kn_error *error) {
    if (filler->filled &&
        (filler->is_packed != is_packed || filler->filled == filler->buffer.capacity))
        KN_TRY(kn_filler_submit(filler, error));
    if (!filler->is_held)
        KN_TRY(kn_pipeline_acquire(filler->pipeline, &filler->buffer, timeout_ms, error));
    filler->is_held = true;
    filler->is_packed = is_packed;
    return KN_OK;
}

size_t kn_filler_copy(kn_filler *filler, const uint8_t *frames, size_t frame_bytes, size_t count) {
    count = KN_MIN(count, filler->buffer.capacity - filler->filled);
    memcpy(filler->buffer.frames + filler->filled * frame_bytes, frames, count * frame_bytes);
    filler->filled += count;
    return count;
}

kn_status kn_filler_submit(kn_filler *filler, kn_error *error) {
    size_t count = filler->filled;
    filler->filled = 0;
    filler->is_held = false;
    return filler->is_packed
               ? kn_pipeline_submit_packed(filler->pipeline, count, error)
               : kn_pipeline_submit_hinted(filler->pipeline, filler->hints, count, error);
}

static void *produce_all(void *argument) {
    kn_driver *driver = argument;
    kn_filler filler = {.pipeline = driver->pipeline};
    kn_error *outcome = &driver->producer_outcome;
    do
        outcome->status = driver->stages.produce(driver->stages.context, &filler, outcome);
    while (outcome->status == KN_OK);
    kn_pipeline_finish(driver->pipeline);
    return NULL;
}

/* Gives KN_ENDED when all went well. */
static kn_status judge_all(kn_driver *driver, kn_error *error) {
    for (;;) {
        size_t count;
        kn_status status = kn_pipeline_poll(driver->pipeline, driver->answers, KN_POLLED_AT_ONCE,
                                            &count, driver->stages.idle_ms, error);
        if (status != KN_AGAIN)
            KN_TRY(status);
        KN_TRY(driver->stages.judge(driver->stages.context, driver->answers, count, error));
    }
}

kn_status kn_drive(kn_driver *driver, kn_pipeline *pipeline, kn_host_stages stages,
                   kn_error *error) {
    driver->pipeline = pipeline;
    driver->stages = stages;
    pthread_t producer;
    KN_TRY(kn_thread_start(&producer, produce_all, driver, error));
    kn_status status = judge_all(driver, error);
    driver->ended_at = kn_now();
    if (status != KN_ENDED && driver->stages.interrupt)
        driver->stages.interrupt(driver->stages.context);
    kn_pipeline_finish(driver->pipeline);
    pthread_join(producer, NULL);
    if (status != KN_ENDED)
        return status;
    bool has_failed = driver->producer_outcome.status > KN_ENDED;
    return has_failed ? kn_error_copy(error, &driver->producer_outcome) : KN_OK;
}
