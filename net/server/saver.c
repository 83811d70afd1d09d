/* Checkpoints. Only a sync changes the model, so a thread can write it while the stream goes on. */
#include "net/server/server.h"

bool kn_saver_has_file(const kn_server *server) {
    return server->settings.save && server->mode != KN_MODE_READING;
}

/* In live mode a frame without a reward leaves no trace in the model. */
static uint64_t changes(const kn_server *server) {
    uint64_t frames = server->mode == KN_MODE_LIVE ? 0 : server->counts.frames;
    return frames + server->counts.rewards[KN_LEARNED];
}

static void *write_model(void *argument) {
    kn_server *server = argument;
    kn_saver *saver = &server->saver;
    saver->outcome.status = kn_model_save(server->model, server->settings.save, &saver->outcome);
    saver->is_done = true;
    return NULL;
}

static void conclude(kn_server *server) {
    kn_saver *saver = &server->saver;
    if (saver->outcome.status == KN_OK) {
        server->counts.checkpoints++;
        saver->saved_rewards = saver->writing_rewards;
        server->given_notices &= ~(1u << KN_TROUBLE_CHECKPOINT);
        return;
    }
    saver->saved_changes = 0;
    kn_server_tell(server, KN_TROUBLE_CHECKPOINT, "a checkpoint failed, and will be tried again",
                   saver->outcome.message);
}

void kn_saver_join(kn_server *server) {
    if (!server->saver.is_running)
        return;
    pthread_join(server->saver.thread, NULL);
    server->saver.is_running = false;
    conclude(server);
}

static void start(kn_server *server) {
    kn_saver *saver = &server->saver;
    saver->saved_changes = changes(server);
    saver->writing_rewards = server->counts.rewards[KN_LEARNED];
    saver->is_done = false;
    saver->is_running =
        kn_pipeline_sync(server->pipeline, &saver->outcome) == KN_OK &&
        kn_thread_start(&saver->thread, write_model, server, &saver->outcome) == KN_OK;
    if (!saver->is_running)
        conclude(server);
}

void kn_saver_tick(kn_server *server, uint64_t now) {
    const kn_server_settings *settings = &server->settings;
    kn_saver *saver = &server->saver;
    if (saver->is_done)
        kn_saver_join(server);
    if (!kn_saver_has_file(server) || !settings->checkpoint_ms || saver->is_running ||
        now < saver->due_at)
        return;
    saver->due_at = now + settings->checkpoint_ms * KN_MILLISECOND;
    if (changes(server) != saver->saved_changes)
        start(server);
}

kn_status kn_saver_save(kn_server *server, kn_error *error) {
    if (!kn_saver_has_file(server))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this server saves no model");
    kn_saver_join(server);
    KN_TRY(kn_pipeline_sync(server->pipeline, error));
    KN_TRY(kn_model_save(server->model, server->settings.save, error));
    server->saver.saved_changes = changes(server);
    server->saver.saved_rewards = server->counts.rewards[KN_LEARNED];
    return KN_OK;
}
