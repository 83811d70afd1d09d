/* Writes the seeds that only the library can make into the current folder: models and recordings.
 */
#include <stdio.h>

#include "tests/fuzz/support/fuzz.h"

static void run(kn_net cell_kind, kn_net rule, kn_mode mode, uint32_t lag) {
    char name[64];
    kn_model *model = tiny_model(cell_kind, rule);
    kn_pipeline_settings settings = tiny_pipeline(mode);
    settings.lag = lag;
    kn_pipeline *pipeline;
    kn_recorder *recorder = NULL;
    REQUIRE(kn_pipeline_open(model, &settings, &pipeline, NULL) == KN_OK);
    snprintf(name, sizeof name, "%d-%u.lz4", mode, lag);
    if (cell_kind == KN_NET_LOCAL && rule == KN_NET_LOCAL)
        REQUIRE(kn_recorder_attach(pipeline, name, &recorder, NULL) == KN_OK);
    uint32_t added;
    run_tiny(pipeline, tiny_frames(), NULL);
    REQUIRE(!settings.learn || kn_pipeline_class(pipeline, "new", &added, NULL) == KN_OK);
    run_tiny(pipeline, tiny_frames() + TINY_PIXELS, NULL);
    REQUIRE(kn_pipeline_sync(pipeline, NULL) == KN_OK);
    REQUIRE(kn_recorder_close(recorder, NULL) == KN_OK);
    kn_pipeline_close(pipeline);
    snprintf(name, sizeof name, "%d-%d-%d-%u.kenyon", cell_kind, rule, mode, lag);
    REQUIRE(kn_model_save(model, name, NULL) == KN_OK);
    kn_model_free(model);
}

/* With stored frames, an amendment and a restoration. */
static void run_going_back(void) {
    kn_model *model = tiny_model(KN_NET_LOCAL, KN_NET_LOCAL), *snapshot;
    kn_pipeline_settings settings = tiny_pipeline(KN_MODE_LIVE);
    settings.stored_frames = settings.explore = 1;
    kn_pipeline *pipeline;
    kn_recorder *recorder;
    REQUIRE(kn_pipeline_open(model, &settings, &pipeline, NULL) == KN_OK);
    REQUIRE(kn_recorder_attach(pipeline, "back.lz4", &recorder, NULL) == KN_OK);
    run_tiny(pipeline, tiny_frames(), NULL);
    REQUIRE(kn_pipeline_snapshot(pipeline, &snapshot, NULL) == KN_OK);
    REQUIRE(kn_pipeline_reward(pipeline, &(kn_reward){1, KN_WRONG | KN_AMENDS, 0}, 1, NULL) ==
            KN_OK);
    REQUIRE(kn_pipeline_restore(pipeline, snapshot, NULL) == KN_OK);
    run_tiny(pipeline, tiny_frames() + TINY_PIXELS, NULL);
    REQUIRE(kn_pipeline_sync(pipeline, NULL) == KN_OK);
    REQUIRE(kn_recorder_close(recorder, NULL) == KN_OK);
    kn_pipeline_close(pipeline);
    REQUIRE(kn_model_save(model, "stored.kenyon", NULL) == KN_OK);
    kn_model_free(snapshot);
    kn_model_free(model);
}

/* With a hint, and a lesson for the detector. */
static void run_detecting(void) {
    kn_model *model = tiny_detecting_model();
    kn_pipeline_settings settings = tiny_pipeline(KN_MODE_LIVE);
    kn_pipeline *pipeline;
    kn_recorder *recorder;
    kn_buffer buffer;
    kn_answer answer;
    REQUIRE(kn_pipeline_open(model, &settings, &pipeline, NULL) == KN_OK);
    REQUIRE(kn_recorder_attach(pipeline, "detecting.lz4", &recorder, NULL) == KN_OK);
    REQUIRE(kn_pipeline_acquire(pipeline, &buffer, KN_FOREVER, NULL) == KN_OK);
    memcpy(buffer.frames, tiny_frames(), KN_WINDOW_BYTES);
    kn_hint hint = {0.5F, KN_HINT_READ, .digit = 7};
    REQUIRE(kn_pipeline_submit_hinted(pipeline, &hint, 1, NULL) == KN_OK);
    REQUIRE(kn_pipeline_poll(pipeline, &answer, 1, &(size_t){0}, KN_FOREVER, NULL) == KN_OK);
    REQUIRE(kn_pipeline_reward(pipeline, &(kn_reward){0, KN_LABEL, 1}, 1, NULL) == KN_OK);
    REQUIRE(kn_pipeline_teach_detector(pipeline, &(kn_window_lesson){.step = 1}, 1, NULL) == KN_OK);
    REQUIRE(kn_pipeline_sync(pipeline, NULL) == KN_OK);
    REQUIRE(kn_recorder_close(recorder, NULL) == KN_OK);
    kn_pipeline_close(pipeline);
    REQUIRE(kn_model_save(model, "detecting.kenyon", NULL) == KN_OK);
    kn_model_free(model);
}

int main(void) {
    run_detecting();
    run_going_back();
    for (int nets = 0; nets < 4; nets++) {
        run(nets / 2, nets % 2, KN_MODE_EXACT, 0);
        run(nets / 2, nets % 2, KN_MODE_EXACT, 4);
    }
    run(KN_NET_LOCAL, KN_NET_LOCAL, KN_MODE_READING, 0);
    run(KN_NET_LOCAL, KN_NET_LOCAL, KN_MODE_LIVE, 0);
    return 0;
}
