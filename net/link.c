/* The `zmq` link: a sender, a server and a judge as threads of one process, over inproc. */
#include <stdlib.h>

#include "base/sized.h"
#include "net/client/send.h"
#include "net/server/server.h"
#include "producers/source/source.h"

typedef struct link_run {
    kn_server *server;
    kn_source *source;
    kn_run_settings settings;
    kn_client *sender, *judge; /* the second is NULL if the judges are outside */
    const char *names[KN_MAX_CLASSES];
    uint32_t name_count;
    /* The labels by sequence, from the reading thread to the judge's. */
    _Atomic int16_t *labels;
    kn_hint *hints; /* likewise, to the server's thread; NULL without a detector */
    uint64_t label_capacity, next_sequence;
    kn_answer *answers; /* for the observer */
    kn_error server_outcome, judge_outcome;
} link_run;

static void note_labels(void *context, const kn_origin *origins, size_t count) {
    link_run *self = context;
    for (size_t i = 0; (self->judge || self->hints) && i < count; i++) {
        size_t place = self->next_sequence++ % self->label_capacity;
        atomic_store_explicit(&self->labels[place], (int16_t)origins[i].label,
                              memory_order_relaxed);
        if (self->hints)
            self->hints[place] = origins[i].hint;
    }
}

static void show_picture(void *server, const kn_picture *picture, const kn_search_result *found,
                         uint32_t part, uint64_t index) {
    kn_previews_offer(&((kn_server *)server)->previews, picture, *found,
                      part * KN_PART_TAGS + index);
}

static int32_t find_label(void *context, const kn_answer *answer) {
    link_run *self = context;
    return atomic_load_explicit(&self->labels[answer->sequence % self->label_capacity],
                                memory_order_relaxed);
}

/* kn_run's observer gets the index as the tag. */
static kn_status observe(void *context, const kn_answer *answers, const kn_origin *origins,
                         size_t count, kn_error *error) {
    link_run *self = context;
    for (size_t i = 0; i < count; i++) {
        self->answers[i] = answers[i];
        self->answers[i].tag = origins[i].index;
    }
    return self->settings.observer(self->settings.context, self->answers, origins, count, error);
}

static void *run_server(void *argument) {
    link_run *self = argument;
    self->server_outcome.status = kn_server_run(self->server, &self->server_outcome);
    /* After the source's end the sender is done; otherwise it must not wait for more. */
    kn_client_interrupt(self->sender);
    if (self->judge)
        kn_client_interrupt(self->judge);
    return NULL;
}

static void *run_judge(void *argument) {
    link_run *self = argument;
    kn_judge_settings settings;
    kn_judge_defaults(&settings, sizeof settings);
    settings.labeller = find_label;
    settings.context = self;
    settings.labels = self->names;
    settings.label_count = self->name_count;
    settings.teach = self->settings.teach != 0;
    self->judge_outcome.status = kn_judge(self->judge, &settings, NULL, 0, &self->judge_outcome);
    if (self->judge_outcome.status != KN_OK) {
        self->server->has_lost_judge = true;
        kn_server_stop(self->server);
    }
    return NULL;
}

/* The caller's thread is the sender's. */
static kn_status run_sender(link_run *self, kn_error *error) {
    kn_send_settings settings;
    kn_send_defaults(&settings, sizeof settings);
    settings.observer = self->settings.observer ? observe : NULL;
    settings.context = self;
    settings.batch = self->server->used->batch;
    kn_status status =
        kn_send_tapped(self->sender, self->source, &settings, note_labels, self, error);
    return status == KN_ENDED ? KN_OK : status;
}

static kn_status run_threads(link_run *self, kn_error *error) {
    pthread_t server, judge;
    KN_TRY(kn_thread_start(&server, run_server, self, error));
    kn_status status = self->judge ? kn_thread_start(&judge, run_judge, self, error) : KN_OK;
    bool has_judge = self->judge && status == KN_OK;
    if (status == KN_OK)
        status = run_sender(self, error);
    self->server->source_has_ended = true;
    if (status != KN_OK)
        kn_server_stop(self->server);
    pthread_join(server, NULL);
    if (has_judge)
        pthread_join(judge, NULL);
    if (self->server_outcome.status != KN_OK)
        return kn_error_copy(error, &self->server_outcome);
    return self->judge_outcome.status != KN_OK ? kn_error_copy(error, &self->judge_outcome)
                                               : status;
}

static kn_status adopt_labels(link_run *self, kn_error *error) {
    for (const char *name; self->name_count < KN_MAX_CLASSES &&
                           (name = kn_source_label_name(self->source, self->name_count));) {
        uint32_t class_index;
        self->names[self->name_count++] = name;
        if (self->server->mode->learns)
            KN_TRY(kn_pipeline_class(self->server->pipeline, name, &class_index, error));
    }
    return KN_OK;
}

static kn_status set_up(link_run *self, const kn_run_settings *asked, kn_error *error) {
    kn_server *server = self->server;
    kn_run_defaults(&self->settings, sizeof self->settings);
    KN_TRY(kn_settings_take(&self->settings, sizeof self->settings, asked, error));
    if (self->source->info.has_readings && self->source->settings.aligns_readings)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "whole readings from a table can be taught only with --link ring, not zmq");
    KN_TRY(adopt_labels(self, error));
    server->source = self->source;
    server->watcher.finds_by_tag = true;
    self->source->context.on_found = show_picture;
    self->source->context.on_found_context = server;
    self->next_sequence = server->history.first;
    self->label_capacity = server->history.capacity + KN_SEND_WINDOW * server->used->batch;
    self->labels = calloc(self->label_capacity, sizeof *self->labels);
    self->answers = calloc(server->used->batch, sizeof *self->answers);
    bool has_hints = self->source->info.has_pictures && self->source->settings.detector;
    self->hints = has_hints ? calloc(self->label_capacity, sizeof *self->hints) : NULL;
    if (!self->labels || !self->answers || (has_hints && !self->hints))
        return KN_FAIL_MEMORY(error, "a run");
    server->intake.source_hints = self->hints;
    server->intake.source_hint_count = self->label_capacity;
    server->watcher.source_pattern = self->source->context.search.pattern;
    server->watcher.source_fields = self->source->context.search.fields;
    kn_client_settings settings;
    kn_client_defaults(&settings, sizeof settings);
    settings.server = server;
    settings.raw = 1; /* the pipeline binarizes on all its threads, and judges get true pictures */
    KN_TRY(kn_client_open(&settings, &self->sender, error));
    bool judges_itself = !server->settings.listen && server->mode->learns;
    return judges_itself ? kn_client_open(&settings, &self->judge, error) : KN_OK;
}

kn_status kn_server_run_source(kn_server *server, kn_source *source,
                               const kn_run_settings *settings, kn_error *error) {
    link_run self = {.server = server, .source = source};
    kn_status status = set_up(&self, settings, error);
    if (status == KN_OK)
        status = run_threads(&self, error);
    source->context.on_found = NULL;
    kn_client_close(self.sender);
    kn_client_close(self.judge);
    free((void *)self.labels);
    free(self.hints);
    free(self.answers);
    return status;
}
