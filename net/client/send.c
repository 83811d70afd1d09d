/* The producer as a client. A thread reads the source into a ring of batches, so that a source that
 * waits holds up neither answers nor heartbeats. A batch is kept until it is answered. */
#include "net/client/send.h"

#include <stdlib.h>

#include "base/sized.h"
#include "net/client/connection.h"

enum { IDLE_MS = 100 };

typedef struct batch {
    uint8_t *frames;
    kn_origin *origins;
    uint64_t *tags;
    size_t count;
} batch;

typedef struct sender {
    kn_client *client;
    kn_source *source;
    kn_send_settings settings;
    kn_send_tap tap;
    void *tap_context;
    batch batches[KN_SEND_WINDOW];
    uint64_t sent;          /* batches, as are `read` and `answered` */
    uint64_t next_sequence; /* of the first unanswered frame, if this is the only sender */
    kn_warnings warnings;

    pthread_mutex_t mutex; /* guards all below */
    pthread_cond_t batch_freed;
    uint64_t read, answered;
    bool must_stop;
    kn_error end; /* why the source gave no more */
} sender;

void kn_send_defaults(kn_send_settings *settings, size_t size) {
    kn_send_settings defaults = {.batch = 1024};
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

static kn_status fill(sender *self, batch *next, kn_error *error) {
    KN_TRY(kn_source_read(self->source, next->frames, next->origins, self->settings.batch,
                          &next->count, error));
    for (size_t i = 0; i < next->count; i++)
        next->tags[i] = next->origins[i].part * KN_PART_TAGS + next->origins[i].index;
    if (self->tap)
        self->tap(self->tap_context, next->origins, next->count);
    return KN_OK;
}

static void *read_source(void *argument) {
    sender *self = argument;
    pthread_mutex_lock(&self->mutex);
    while (self->end.status == KN_OK && !self->must_stop) {
        if (self->read - self->answered == KN_SEND_WINDOW) {
            pthread_cond_wait(&self->batch_freed, &self->mutex);
            continue;
        }
        batch *next = &self->batches[self->read % KN_SEND_WINDOW];
        kn_error cause = {0};
        pthread_mutex_unlock(&self->mutex);
        cause.status = fill(self, next, &cause);
        pthread_mutex_lock(&self->mutex);
        self->read += cause.status == KN_OK;
        self->end = cause;
        kn_client_wake(self->client);
    }
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

static kn_status observe(const sender *self, const kn_answer *answers, const kn_origin *origins,
                         size_t count, kn_error *error) {
    if (!self->settings.observer)
        return KN_OK;
    kn_status status =
        self->settings.observer(self->settings.context, answers, origins, count, error);
    return status > KN_ENDED ? status : KN_OK;
}

static kn_status take_answers(sender *self, const kn_event *event, kn_error *error) {
    const batch *oldest = &self->batches[self->answered % KN_SEND_WINDOW];
    if (self->answered == self->sent || event->count != oldest->count)
        return KN_FAIL(error, KN_ERR_FORMAT, "the server answered frames that were not sent");
    self->next_sequence = event->answers[event->count - 1].sequence + 1;
    KN_TRY(observe(self, event->answers, oldest->origins, event->count, error));
    pthread_mutex_lock(&self->mutex);
    self->answered++;
    pthread_cond_signal(&self->batch_freed);
    pthread_mutex_unlock(&self->mutex);
    return KN_OK;
}

static kn_status connect_to_server(sender *self, kn_error *error) {
    const kn_send_settings *settings = &self->settings;
    const kn_network *network = &self->client->network;
    kn_wait_hooks hooks = {settings->notice, settings->observer, settings->context};
    KN_TRY(kn_client_await(self->client, hooks, error));
    kn_source_info info;
    kn_source_describe(self->source, &info, sizeof info);
    if (info.width != network->width || info.height != network->height)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the source's frames are %ux%u, but the server's model is for %ux%u",
                       info.width, info.height, network->width, network->height);
    return KN_OK;
}

static kn_status reconnect(sender *self, kn_error *error) {
    const kn_server_info *server = &self->client->info;
    KN_TRY(connect_to_server(self, error));
    self->sent = self->answered;
    bool is_elsewhere = server->mode == KN_MODE_EXACT && server->sequence != self->next_sequence;
    return is_elsewhere && self->settings.can_rewind ? KN_AGAIN : KN_OK;
}

static kn_status receive(sender *self, uint64_t *idle_at, kn_error *error) {
    kn_event event;
    kn_status status = kn_client_receive(self->client, &event, sizeof event, IDLE_MS, error);
    if (status == KN_AGAIN && kn_now() < *idle_at)
        return KN_OK;
    *idle_at = kn_now() + IDLE_MS * KN_MILLISECOND;
    if (status == KN_AGAIN)
        return observe(self, NULL, NULL, 0, error);
    KN_TRY(status);
    kn_warn_once(&self->warnings, event.warning, self->settings.notice, self->settings.context);
    if (event.kind == KN_EVENT_LOST)
        return reconnect(self, error);
    return event.kind == KN_EVENT_ANSWERS ? take_answers(self, &event, error) : KN_OK;
}

static kn_status exchange_all(sender *self, kn_error *error) {
    for (uint64_t idle_at = 0;;) {
        pthread_mutex_lock(&self->mutex);
        uint64_t read = self->read;
        kn_status end = self->end.status;
        pthread_mutex_unlock(&self->mutex);
        if (end != KN_OK && self->answered == read)
            return end == KN_ENDED ? KN_OK : kn_error_copy(error, &self->end);
        for (; self->sent < read; self->sent++) {
            const batch *next = &self->batches[self->sent % KN_SEND_WINDOW];
            KN_TRY(kn_client_send(self->client, next->frames, next->tags, next->count, error));
        }
        KN_TRY(receive(self, &idle_at, error));
    }
}

static kn_status allocate_batches(sender *self, kn_error *error) {
    const kn_network *network = &self->client->network;
    size_t pixels = (size_t)network->width * network->height;
    size_t fitting = KN_MAX_MESSAGE / (KN_MAX(pixels, kn_packed_bytes(network)) + sizeof(uint64_t));
    size_t frames = self->settings.batch = (uint32_t)KN_MIN(self->settings.batch, fitting);
    for (batch *each = self->batches; each < self->batches + KN_SEND_WINDOW; each++) {
        each->frames = malloc(frames * pixels);
        each->origins = malloc(frames * sizeof *each->origins);
        each->tags = malloc(frames * sizeof *each->tags);
        if (!each->frames || !each->origins || !each->tags)
            return KN_FAIL_MEMORY(error, "the frames to send");
    }
    return KN_OK;
}

static kn_status run_sender(sender *self, const kn_send_settings *asked, kn_error *error) {
    kn_send_defaults(&self->settings, sizeof self->settings);
    KN_TRY(kn_settings_take(&self->settings, sizeof self->settings, asked, error));
    if (self->settings.batch < 1 || self->settings.batch > KN_MAX_RECORDS)
        return KN_FAIL(error, KN_ERR_LIMIT, "batch must be from 1 to %d, not %u", KN_MAX_RECORDS,
                       self->settings.batch);
    KN_TRY(connect_to_server(self, error));
    KN_TRY(allocate_batches(self, error));
    self->next_sequence = self->client->info.sequence;
    pthread_t reader;
    KN_TRY(kn_thread_start(&reader, read_source, self, error));
    kn_status status = exchange_all(self, error);
    if (status != KN_OK)
        kn_source_interrupt(self->source);
    pthread_mutex_lock(&self->mutex);
    self->must_stop = true;
    pthread_cond_signal(&self->batch_freed);
    pthread_mutex_unlock(&self->mutex);
    pthread_join(reader, NULL);
    return status;
}

kn_status kn_send_tapped(kn_client *client, kn_source *source, const kn_send_settings *settings,
                         kn_send_tap tap, void *tap_context, kn_error *error) {
    sender self = {.client = client, .source = source, .tap = tap, .tap_context = tap_context};
    pthread_mutex_init(&self.mutex, NULL);
    kn_condition_init(&self.batch_freed);
    kn_status status = run_sender(&self, settings, error);
    for (batch *each = self.batches; each < self.batches + KN_SEND_WINDOW; each++) {
        free(each->frames);
        free(each->origins);
        free(each->tags);
    }
    pthread_cond_destroy(&self.batch_freed);
    pthread_mutex_destroy(&self.mutex);
    return status;
}

kn_status kn_send(kn_client *client, kn_source *source, const kn_send_settings *settings,
                  kn_error *error) {
    return kn_send_tapped(client, source, settings, NULL, NULL, error);
}
