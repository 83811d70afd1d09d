#include "net/server/cameras/feeder.h"

#include <math.h>

#include "base/system.h"
#include "net/wire/endpoint.h"
#include "net/wire/json_text.h"
#include "net/wire/socket.h"
#include "producers/pictures/feed.h"

enum { POLL_MS = 50, QUEUED_BY_ZMQ = 8 };

/* Seconds before a source that has failed is tried again. They double. */
#define FIRST_RETRY 0.1
#define LONGEST_RETRY 2.0

enum text { NAME, SOURCE, FORMAT, RATE, AUTHORITIES, TEXTS };

struct kn_feeder {
    char *texts[TEXTS];
    double interval;
    kn_source_settings settings;
    kn_context context;
    kn_client *client;
    kn_feed_item item;
    double retry;
    pthread_t thread;
    bool has_context, has_thread;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    bool may_start, has_warned;
    kn_feeder_news news;
};

static bool is_stopped(const kn_feeder *self) {
    return self->context.stop.asked;
}

static void sleep_until(kn_feeder *self, double time) {
    pthread_mutex_lock(&self->mutex);
    while (!is_stopped(self) &&
           kn_condition_wait(&self->changed, &self->mutex, (uint64_t)(time * KN_SECOND)))
        ;
    pthread_mutex_unlock(&self->mutex);
}

/* NULL says that the source works. */
static void report(kn_feeder *self, const kn_error *fault) {
    kn_feeder_news *news = &self->news;
    pthread_mutex_lock(&self->mutex);
    if (fault)
        news->fault = *fault;
    if (!fault || news->failing_since == 0)
        news->failing_since = fault ? kn_seconds_now() : 0;
    pthread_mutex_unlock(&self->mutex);
}

static void take_notice(void *feeder, kn_notice kind, const char *text) {
    kn_feeder *self = feeder;
    pthread_mutex_lock(&self->mutex);
    if (kind == KN_NOTICE_WARNING && !self->has_warned)
        snprintf(self->news.warning, sizeof self->news.warning, "%s", text);
    self->has_warned |= kind == KN_NOTICE_WARNING;
    pthread_mutex_unlock(&self->mutex);
}

/* Takes the header over. The server knows why it refuses a picture, so the reply is not read. */
static kn_status send_picture(kn_feeder *self, json_t *header, kn_view payload, kn_error *error) {
    const char *reply;
    json_object_set_new(header, "camera", json_string(self->texts[NAME]));
    char *text = json_dumps(header, JSON_COMPACT);
    json_decref(header);
    kn_status status = text ? kn_client_connect(self->client, KN_FOREVER, error)
                            : KN_FAIL_MEMORY(error, "a picture");
    if (status == KN_OK) {
        report(self, NULL);
        self->retry = FIRST_RETRY;
        status = kn_client_request(self->client, text, payload.data, payload.size, &reply,
                                   KN_FOREVER, error);
    }
    free(text);
    if (status <= KN_ENDED)
        return status;
    report(self, error); /* the source is not at fault, so it stays open */
    return KN_OK;
}

/* --- A device, a URL or a file --- */

static kn_status send_item(kn_feeder *self, kn_error *error) {
    const kn_picture *picture = &self->item.picture;
    json_t *header = json_pack("{ss s[ii]}", "dtype", "uint8", "shape", (int)picture->height,
                               (int)picture->width);
    return send_picture(
        self, header, (kn_view){picture->pixels, (size_t)picture->width * picture->height}, error);
}

/* A file plays at its own pace. */
static kn_status play(kn_feeder *self, kn_feed *feed, kn_error *error) {
    kn_feed_item *item = &self->item;
    for (double start = NAN; !is_stopped(self);) {
        kn_item_reset(item);
        kn_status status = feed->next(feed, item, error);
        if (status == KN_OK && !kn_item_is_decoded(item))
            status = kn_item_decode(item, &self->context.stop, error);
        self->context.dropped += item->is_lost;
        if (status != KN_OK && item->is_lost) {
            report(self, error);
            continue;
        }
        KN_TRY(status);
        start = isnan(start) ? kn_seconds_now() - kn_item_time(item) : start;
        if (feed->base.is_at_hand)
            sleep_until(self, start + kn_item_time(item));
        KN_TRY(send_item(self, error));
    }
    return KN_ENDED;
}

static kn_status open_and_play(kn_feeder *self, kn_error *error) {
    kn_reader *reader;
    self->context.has_address = false;
    KN_TRY(kn_reader_open(self->texts[SOURCE], &self->context, &reader, error));
    kn_status status = reader->has_pictures
                           ? play(self, (kn_feed *)reader, error)
                           : KN_FAIL(error, KN_ERR_FORMAT, "%s: holds no pictures", reader->name);
    bool is_cut = status == KN_ENDED && reader->is_real_time;
    if (is_cut)
        status = KN_FAIL(error, KN_ERR_DEVICE, "%s: the stream has ended", reader->name);
    reader->close(reader);
    return status;
}

/* --- A ZeroMQ publisher --- */

static kn_status forward(kn_feeder *self, kn_message *message, kn_error *error) {
    json_t *header = NULL;
    if (message->total == 2)
        kn_json_parse_tagged(kn_view_of(message->parts), "", &header, NULL);
    if (json_is_object(header) && !json_object_get(header, "op"))
        return send_picture(self, header, kn_view_of(&message->parts[1]), error);
    json_decref(header);
    kn_error_write(error, KN_ERR_FORMAT, 0,
                   "a picture comes in two parts, a JSON header and the bytes");
    report(self, error);
    return KN_OK;
}

static kn_status forward_newest(kn_feeder *self, void *socket, kn_error *error) {
    kn_message messages[2];
    size_t newest = 0;
    kn_socket_wait(&(zmq_pollitem_t){socket, 0, ZMQ_POLLIN, 0}, 1, POLL_MS);
    if (!kn_message_receive(socket, &messages[newest]))
        return KN_OK;
    for (int i = 0; i < QUEUED_BY_ZMQ && kn_message_receive(socket, &messages[1 - newest]); i++) {
        kn_message_close(&messages[newest]);
        newest = 1 - newest;
        self->context.dropped++;
    }
    kn_status status = forward(self, &messages[newest], error);
    kn_message_close(&messages[newest]);
    return status;
}

static kn_status listen_to(kn_feeder *self, void *socket, kn_error *error) {
    kn_endpoint endpoint;
    kn_socket_set(socket, ZMQ_RCVHWM, QUEUED_BY_ZMQ);
    zmq_setsockopt(socket, ZMQ_SUBSCRIBE, "", 0);
    KN_TRY(kn_endpoint_parse(self->texts[SOURCE], false, &endpoint, error));
    KN_TRY(kn_endpoint_connect(&endpoint, socket, error));
    while (!is_stopped(self))
        KN_TRY(forward_newest(self, socket, error));
    return KN_ENDED;
}

/* In a context of its own, since the server's throttles what it has not seen taken. */
static kn_status subscribe(kn_feeder *self, kn_error *error) {
    void *context, *socket = NULL;
    KN_TRY(kn_zmq_open(&context, error));
    kn_status status = kn_socket_open(context, ZMQ_SUB, &socket, error);
    if (status == KN_OK)
        status = listen_to(self, socket, error);
    kn_socket_close(&socket);
    kn_zmq_close(context);
    return status;
}

/* --- The thread --- */

static void *feed_server(void *feeder) {
    kn_feeder *self = feeder;
    pthread_mutex_lock(&self->mutex);
    while (!self->may_start && !is_stopped(self))
        pthread_cond_wait(&self->changed, &self->mutex);
    pthread_mutex_unlock(&self->mutex);
    while (!is_stopped(self)) {
        kn_error error = {0};
        double opened_at = kn_seconds_now();
        if ((kn_is_publisher(self->texts[SOURCE]) ? subscribe : open_and_play)(self, &error) ==
            KN_ENDED) {
            sleep_until(self, opened_at + self->interval);
            continue;
        }
        report(self, &error);
        sleep_until(self, kn_seconds_now() + self->retry);
        self->retry = fmin(2 * self->retry, LONGEST_RETRY);
    }
    return NULL;
}

static void list_texts(const kn_camera *camera, const char *texts[TEXTS]) {
    texts[NAME] = camera->name;
    texts[SOURCE] = camera->source;
    texts[FORMAT] = camera->source_settings->camera_format;
    texts[RATE] = camera->source_settings->camera_rate;
    texts[AUTHORITIES] = camera->source_settings->tls_ca;
}

static kn_status copy_settings(kn_feeder *self, const kn_camera *camera, kn_error *error) {
    kn_source_settings *settings = &self->settings;
    const char *texts[TEXTS];
    list_texts(camera, texts);
    for (size_t i = 0; i < TEXTS; i++)
        if (texts[i] && !(self->texts[i] = strdup(texts[i])))
            return KN_FAIL_MEMORY(error, "a camera");
    self->interval = camera->interval;
    kn_source_defaults(settings, sizeof *settings);
    settings->camera_width = camera->source_settings->camera_width;
    settings->camera_height = camera->source_settings->camera_height;
    settings->tls_check = camera->source_settings->tls_check;
    settings->camera_format = self->texts[FORMAT];
    settings->camera_rate = self->texts[RATE];
    settings->tls_ca = self->texts[AUTHORITIES];
    settings->reconnect_ms = 0;
    settings->on_notice = take_notice;
    settings->context = self;
    return KN_OK;
}

static kn_status set_up(kn_feeder *self, const kn_camera *camera, kn_server *server,
                        kn_error *error) {
    kn_client_settings client;
    kn_client_defaults(&client, sizeof client);
    client.server = server;
    KN_TRY(copy_settings(self, camera, error));
    self->has_context = true;
    KN_TRY(kn_context_open(&self->context, &self->settings, error));
    self->context.part_count = 1;
    self->context.spares_decoding = true;
    KN_TRY(kn_client_open(&client, &self->client, error));
    KN_TRY(kn_thread_start(&self->thread, feed_server, self, error));
    self->has_thread = true;
    return KN_OK;
}

kn_status kn_feeder_open(const kn_camera *camera, kn_server *server, kn_feeder **feeder,
                         kn_error *error) {
    kn_feeder *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "a camera");
    pthread_mutex_init(&self->mutex, NULL);
    kn_condition_init(&self->changed);
    self->retry = FIRST_RETRY;
    kn_status status = set_up(self, camera, server, error);
    if (status == KN_OK)
        *feeder = self;
    else
        kn_feeder_close(self);
    return status;
}

void kn_feeder_start(kn_feeder *self) {
    pthread_mutex_lock(&self->mutex);
    self->may_start = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->mutex);
}

void kn_feeder_interrupt(kn_feeder *self) {
    if (!self || !self->has_thread)
        return;
    kn_stop_ask(&self->context.stop);
    kn_client_interrupt(self->client);
    kn_feeder_start(self);
}

void kn_feeder_close(kn_feeder *self) {
    if (!self)
        return;
    kn_feeder_interrupt(self);
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    kn_client_close(self->client);
    if (self->has_context)
        kn_context_close(&self->context);
    kn_item_clear(&self->item);
    for (size_t i = 0; i < TEXTS; i++)
        free(self->texts[i]);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->mutex);
    free(self);
}

bool kn_feeder_suits(const kn_feeder *self, const kn_camera *camera) {
    const kn_source_settings *own = &self->settings, *other = camera->source_settings;
    const char *texts[TEXTS];
    list_texts(camera, texts);
    for (size_t i = 0; i < TEXTS; i++)
        if (texts[i] && self->texts[i] ? strcmp(texts[i], self->texts[i]) != 0
                                       : texts[i] != self->texts[i])
            return false;
    return self->interval == camera->interval && own->camera_width == other->camera_width &&
           own->camera_height == other->camera_height && own->tls_check == other->tls_check;
}

void kn_feeder_look(kn_feeder *self, kn_feeder_news *news) {
    pthread_mutex_lock(&self->mutex);
    *news = self->news;
    *self->news.warning = '\0';
    pthread_mutex_unlock(&self->mutex);
    news->dropped = atomic_exchange(&self->context.dropped, 0);
}
