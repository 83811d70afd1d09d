#include "bench/net/trial.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

const char *endpoint_of(const workload *work, const char *transport) {
    if (!transport)
        return NULL;
    return strcmp(transport, "ipc") == 0 ? work->ipc : "tcp://127.0.0.1:0";
}

static void *serve(void *argument) {
    trial *t = argument;
    t->outcome.status = kn_server_run(t->server, &t->outcome);
    return NULL;
}

kn_status trial_open(trial *t, const workload *work, path way, kn_error *error) {
    *t = (trial){0};
    kn_pipeline_settings settings = work->pipeline;
    settings.learn = way.mode != KN_MODE_READING;
    settings.live = way.mode == KN_MODE_LIVE;
    KN_TRY(kn_model_load(work->model, &t->model, error));
    KN_TRY(kn_pipeline_open(t->model, &settings, &t->pipeline, error));
    kn_pipeline_describe(t->pipeline, &t->used, sizeof t->used);
    if (!way.transport)
        return KN_OK;
    kn_server_settings server;
    kn_server_defaults(&server, sizeof server);
    server.listen = endpoint_of(work, way.transport);
    if (way.saving != SAVES_NOTHING) {
        KN_TRY(kn_model_save(t->model, work->saved, error));
        server.save = t->saved = work->saved;
        server.checkpoint_ms = way.saving == JOURNAL_ALONE ? 0 : server.checkpoint_ms;
    }
    KN_TRY(kn_server_open(t->model, t->pipeline, &server, &t->server, error));
    t->is_serving = (errno = pthread_create(&t->thread, NULL, serve, t)) == 0;
    return t->is_serving ? KN_OK : KN_FAIL_SYSTEM(error, errno, "cannot start a thread");
}

kn_status trial_close(trial *t, kn_status status, kn_error *error) {
    if (t->is_serving) {
        kn_server_stop(t->server);
        pthread_join(t->thread, NULL);
    }
    if (t->saved && status == KN_OK) /* so that the journal is removed */
        status = kn_model_save(t->model, t->saved, error);
    kn_server_close(t->server);
    if (t->saved)
        remove(t->saved);
    kn_pipeline_close(t->pipeline);
    if (t->model)
        kn_model_free(t->model);
    if (t->outcome.status == KN_OK)
        return status;
    *error = t->outcome;
    return error->status;
}
