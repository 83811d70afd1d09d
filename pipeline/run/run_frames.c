/* Both host stages on one thread, for frames that are in memory. */
#include "base/sized.h"
#include "base/system.h"
#include "pipeline/core/internal.h"
#include "pipeline/run/driver.h"
#include "pipeline/run/leftovers.h"

enum { JUDGED_AT_ONCE = 1024 };

static kn_status check_run(const kn_pipeline *pipeline, const kn_frame_run *run, kn_error *error) {
    const kn_mode_traits *mode = kn_pipeline_mode(pipeline);
    if (run->size != sizeof *run || run->submitted > run->count || run->answered > run->submitted)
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

static kn_status submit_buffer(kn_pipeline *pipeline, kn_frame_run *run, kn_error *error) {
    kn_filler filler = {.pipeline = pipeline};
    kn_status status = kn_filler_reserve(&filler, false, KN_FOREVER, error);
    if (status == KN_ENDED)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the stream has finished, and takes no more frames");
    KN_TRY(status);
    size_t pixels = kn_pipeline_model(pipeline)->plan.pixels;
    kn_filler_copy(&filler, run->frames + run->submitted * pixels, pixels,
                   run->count - run->submitted);
    for (size_t i = 0; i < filler.filled; i++)
        filler.buffer.tags[i] = run->submitted++;
    return kn_filler_submit(&filler, error);
}

static kn_status take_answers(kn_pipeline *pipeline, kn_frame_run *run, int timeout_ms,
                              kn_error *error) {
    kn_answer *answers = run->answers + run->answered;
    const int32_t *classes = run->classes ? run->classes + run->answered : NULL;
    size_t room = KN_MIN(JUDGED_AT_ONCE, run->submitted - run->answered), count;
    KN_TRY(kn_pipeline_poll(pipeline, answers, room, &count, timeout_ms, error));
    run->answered += count;
    return classes ? reward(pipeline, answers, classes, count, run->teach, error) : KN_OK;
}

kn_status kn_run_frames(kn_pipeline *pipeline, kn_frame_run *run, int timeout_ms, kn_error *error) {
    uint64_t deadline = kn_deadline(timeout_ms);
    KN_TRY(check_run(pipeline, run, error));
    if (run->submitted == 0)
        KN_TRY(kn_clear_leftovers(pipeline, error));
    while (run->answered < run->count) {
        while (run->submitted < run->count && has_room(pipeline, run))
            KN_TRY(submit_buffer(pipeline, run, error));
        KN_TRY(take_answers(pipeline, run, timeout_ms, error));
        if (run->answered < run->count && kn_now() >= deadline)
            return KN_AGAIN;
    }
    return KN_OK;
}
