#include "tests/faults/jobs.h"

#include "base/arith.h"
#include "base/error.h"
#include "pipeline/model/format.h"
#include "tests/support/idx.h"

static kn_status digest_answers(void *context, const kn_answer *answers, const kn_origin *origins,
                                size_t count, kn_error *error) {
    (void)origins, (void)error;
    job_state *self = context;
    for (size_t i = 0; i < count; i++)
        self->digest = kn_mix(self->digest + answers[i].class_index) + answers[i].tag;
    return KN_OK;
}

static kn_status open_source(job_state *self, const char *name, const char *labels) {
    kn_source_settings settings;
    kn_source_defaults(&settings, sizeof settings);
    settings.shuffle = labels ? KN_SHUFFLE_ALWAYS : KN_SHUFFLE_NEVER;
    return kn_source_open(&(kn_source_part){name, labels}, 1, &settings, &self->source,
                          &self->error);
}

/* OpenMP starts no thread for a team of one. */
static kn_pipeline_settings small_settings(const job_state *self, uint32_t learn) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = self->schedule ? "cpu" : "auto";
    settings.schedule = self->schedule;
    settings.threads = self->schedule && *self->schedule == 'q' ? 2 : 1;
    settings.learn = learn;
    settings.batch = 16;
    settings.depth = 2;
    settings.expected_frames = JOB_FRAMES;
    return settings;
}

static kn_status open_pipeline(job_state *self, kn_pipeline_settings settings) {
    KN_TRY(kn_model_load(self->files->model, &self->model, &self->error));
    return kn_pipeline_open(self->model, &settings, &self->pipeline, &self->error);
}

static kn_run_settings observed(job_state *self) {
    kn_run_settings settings;
    kn_run_defaults(&settings, sizeof settings);
    settings.observer = digest_answers;
    settings.context = self;
    return settings;
}

static kn_status save(job_state *self) {
    return kn_model_save(self->model, self->files->model, &self->error);
}

kn_status job_create(job_state *self) {
    static uint8_t frames[JOB_FRAMES * IDX_PIXELS];
    size_t count;
    kn_network network;
    kn_network_defaults(&network, sizeof network, self->schedule ? KN_NET_LOCAL : KN_NET_PAPER);
    network.width = network.height = IDX_SIDE;
    network.cells = 64;
    network.sample = 16;
    KN_TRY(open_source(self, self->files->frames, NULL));
    KN_TRY(kn_source_sample(self->source, frames, JOB_FRAMES, &count, &self->error));
    KN_TRY(kn_model_create(&network, frames, count, NULL, 0, &self->model, &self->error));
    return kn_model_save_small(self->model, self->files->model, &self->error);
}

kn_status job_learn(job_state *self) {
    kn_pipeline_settings settings = small_settings(self, 1);
    settings.trace = 100;
    kn_run_settings run = observed(self);
    run.record = self->files->output[0];
    KN_TRY(open_source(self, self->files->frames, self->files->labels));
    KN_TRY(open_pipeline(self, settings));
    KN_TRY(kn_run(self->pipeline, self->source, &run, &self->error));
    KN_TRY(kn_pipeline_write_trace(self->pipeline, self->files->output[1], &self->error));
    return save(self);
}

static kn_status name_a_digit(job_state *self, const char *name) {
    kn_buffer buffer;
    kn_answer answer;
    size_t count;
    KN_TRY(kn_pipeline_acquire(self->pipeline, &buffer, KN_FOREVER, &self->error));
    KN_TRY(kn_source_read(self->source, buffer.frames, NULL, 1, &count, &self->error));
    KN_TRY(kn_pipeline_submit(self->pipeline, count, &self->error));
    KN_TRY(kn_pipeline_poll(self->pipeline, &answer, 1, &count, KN_FOREVER, &self->error));
    kn_reward reward = {answer.sequence, KN_LABEL, 0};
    KN_TRY(kn_pipeline_class(self->pipeline, name, &reward.class_index, &self->error));
    return kn_pipeline_reward(self->pipeline, &reward, 1, &self->error);
}

kn_status job_learn_live(job_state *self) {
    kn_pipeline_settings settings = small_settings(self, 1);
    settings.live = 1;
    settings.keep = 64;
    int descriptor;
    KN_TRY(open_source(self, self->files->frames, NULL));
    KN_TRY(open_pipeline(self, settings));
    KN_TRY(kn_pipeline_descriptor(self->pipeline, &descriptor, &self->error));
    KN_TRY(name_a_digit(self, "forgotten"));
    KN_TRY(kn_pipeline_revert(self->pipeline, &self->error));
    KN_TRY(name_a_digit(self, "kept"));
    KN_TRY(kn_pipeline_sync(self->pipeline, &self->error));
    return save(self);
}

kn_status job_learn_over_zmq(job_state *self) {
    kn_server_settings settings;
    kn_server_defaults(&settings, sizeof settings);
    settings.record = self->files->output[0];
    kn_run_settings run = observed(self);
    KN_TRY(open_source(self, self->files->frames, self->files->labels));
    KN_TRY(open_pipeline(self, small_settings(self, 1)));
    KN_TRY(kn_server_open(self->model, self->pipeline, &settings, &self->server, &self->error));
    KN_TRY(kn_server_run_source(self->server, self->source, &run, &self->error));
    return save(self);
}

kn_status job_read(job_state *self) {
    kn_run_settings run = observed(self);
    KN_TRY(open_source(self, self->files->recording, NULL));
    KN_TRY(open_pipeline(self, small_settings(self, 0)));
    return kn_run(self->pipeline, self->source, &run, &self->error);
}

kn_status job_replay(job_state *self) {
    kn_pipeline_settings settings = small_settings(self, 1);
    KN_TRY(kn_model_load(self->files->model, &self->model, &self->error));
    KN_TRY(kn_replay(self->files->recording, self->model, &settings, NULL, 0, &self->error));
    return save(self);
}

void job_release(job_state *self) {
    kn_server_close(self->server);
    kn_pipeline_close(self->pipeline);
    kn_source_close(self->source);
    kn_model_free(self->model);
}
