/* Both host stages on one thread, for frames that are in memory. */
#include "base/sized.h"
#include "base/system.h"
#include "pipeline/core/internal.h"
#include "pipeline/run/driver.h"
#include "pipeline/run/leftovers.h"
#include "queue/workers.h"

enum { JUDGED_AT_ONCE = 1024 };

static kn_status check_run(const kn_pipeline *pipeline, const kn_frame_run *run, kn_error *error) {
    const kn_mode_traits *mode = kn_pipeline_mode(pipeline);
    bool has_size = run->size == sizeof *run || run->size == offsetof(kn_frame_run, on_device);
    if (!has_size || run->submitted > run->count || run->answered > run->submitted)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the run was not zeroed and given its size");
    if (run->count > 0 && (!run->frames || !run->answers))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the run lacks its frames, or room for answers");
    if (run->classes && !mode->learns)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this pipeline only reads, and takes no classes");
    if (run->count > 0 && !run->classes && mode->waits_for_rewards)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "exact mode needs each frame's class");
    return KN_OK;
}

static kn_status reward(kn_pipeline *pipeline, const kn_answer *answers, const int32_t *classes,
                        size_t count, bool teach, kn_error *error) {
    kn_reward rewards[JUDGED_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        rewards[i] = kn_judge_by_class(answers[i], classes[i], teach);
    return kn_pipeline_reward(pipeline, rewards, count, error);
}

/* Asking for a buffer when none is free costs a system call, which would tell at lag 0. */
static bool has_room(const kn_pipeline *pipeline, const kn_frame_run *run) {
    const kn_pipeline_settings *shape = kn_pipeline_settings_of(pipeline);
    return run->submitted - run->answered + shape->batch <= (size_t)shape->batch * shape->depth;
}

static kn_status take_answers(kn_pipeline *pipeline, kn_frame_run *run, int timeout_ms,
                              kn_error *error) {
    kn_answer *answers = run->answers + run->answered;
    const int32_t *classes = run->classes ? run->classes + run->answered : NULL;
    size_t unanswered = run->submitted - run->answered, count;
    size_t room = classes ? KN_MIN(JUDGED_AT_ONCE, unanswered) : unanswered;
    KN_TRY(kn_pipeline_poll(pipeline, answers, room, &count, timeout_ms, error));
    run->answered += count;
    return classes ? reward(pipeline, answers, classes, count, run->teach, error) : KN_OK;
}

typedef struct filling {
    kn_buffer buffer;
    const uint8_t *frames; /* NULL if only the tags are wanted */
    size_t pixels;
    uint64_t first_tag;
} filling;

static size_t fill_range(void *context, size_t first, size_t end) {
    const filling *self = context;
    if (self->frames)
        memcpy(self->buffer.frames + first * self->pixels, self->frames + first * self->pixels,
               (end - first) * self->pixels);
    for (size_t i = first; i < end; i++)
        self->buffer.tags[i] = self->first_tag + i;
    return end;
}

/* While the workers copy, this thread takes answers that are ready. Not while it learns: a reward
 * might then come before these frames or after them. */
static kn_status fill(kn_pipeline *pipeline, kn_frame_run *run, filling *into, size_t count,
                      kn_error *error) {
    kn_spread copy;
    kn_spread_start(&copy, kn_pipeline_workers(pipeline), KN_WORK_READ, count,
                    KN_COPY_GRAIN / into->pixels, fill_range, into);
    bool may_poll = copy.is_shared && !run->classes && run->answered < run->submitted;
    kn_status status = may_poll ? take_answers(pipeline, run, 0, error) : KN_OK;
    kn_spread_finish(&copy);
    return status == KN_AGAIN ? KN_OK : status;
}

static kn_status submit_buffer(kn_pipeline *pipeline, kn_frame_run *run, kn_error *error) {
    filling into = {.pixels = kn_pipeline_model(pipeline)->plan.pixels,
                    .first_tag = run->submitted};
    kn_status status = kn_pipeline_acquire(pipeline, &into.buffer, KN_FOREVER, error);
    if (status == KN_ENDED)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the stream has finished, and takes no more frames");
    KN_TRY(status);
    const uint8_t *frames = run->frames + run->submitted * into.pixels;
    size_t count = KN_MIN(into.buffer.capacity, run->count - run->submitted);
    if (run->size == sizeof *run && run->on_device) {
        fill_range(&into, 0, count);
        status = kn_pipeline_submit_device(pipeline, frames, count, run->stream, error);
    } else {
        into.frames = frames;
        KN_TRY(fill(pipeline, run, &into, count, error));
        bool has_hints = run->size == sizeof *run && run->hints;
        status = kn_pipeline_submit_hinted(pipeline, has_hints ? run->hints + run->submitted : NULL,
                                           count, error);
    }
    if (status != KN_OK) /* the buffer must not stay held */
        kn_pipeline_submit(pipeline, 0, NULL);
    run->submitted += status == KN_OK ? count : 0;
    return status;
}

kn_status kn_run_frames(kn_pipeline *pipeline, kn_frame_run *run, int timeout_ms, kn_error *error) {
    uint64_t deadline = kn_deadline(timeout_ms);
    KN_TRY(check_run(pipeline, run, error));
    if (run->submitted == 0)
        KN_TRY(kn_clear_leftovers(pipeline, error));
    while (run->answered < run->count) {
        /* Taking answers makes room, so this could go on to the end. */
        for (size_t answered = run->answered;
             run->submitted < run->count && has_room(pipeline, run) && run->answered == answered;)
            KN_TRY(submit_buffer(pipeline, run, error));
        if (run->submitted == run->count || !has_room(pipeline, run))
            KN_TRY(take_answers(pipeline, run, timeout_ms, error));
        if (run->answered < run->count && kn_now() >= deadline)
            return KN_AGAIN;
    }
    return KN_OK;
}
