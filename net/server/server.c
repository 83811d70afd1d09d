/* A server's settings, its opening and its closing. */
#include <stdio.h>
#include <stdlib.h>

#include "base/sized.h"
#include "net/server/server.h"

enum { MOST_LATENCY_US = 1000000 };

void kn_server_defaults(kn_server_settings *settings, size_t size) {
    kn_server_settings defaults = {.max_pixels = UINT64_C(1) << 24,
                                   .clients = 256,
                                   .latency_us = 1000,
                                   .checkpoint_ms = 60000,
                                   .reward_deadline_ms = 60000};
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

static kn_status check_bound(const char *text, const kn_server_settings *settings,
                             kn_error *error) {
    kn_endpoint endpoint;
    if (!text)
        return KN_OK;
    KN_TRY(kn_endpoint_parse(text, true, &endpoint, error));
    if (endpoint.is_local || settings->key || settings->insecure)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT,
                   "%s is open beyond loopback, and whoever can send rewards can poison the model: "
                   "give keys (--key and --allow), or --insecure",
                   endpoint.text);
}

static kn_status within(const char *what, uint64_t value, uint64_t least, uint64_t most,
                        kn_error *error) {
    if (value < least || value > most)
        return KN_FAIL(error, KN_ERR_LIMIT, "%s must be from %llu to %llu, not %llu", what,
                       (unsigned long long)least, (unsigned long long)most,
                       (unsigned long long)value);
    return KN_OK;
}

static kn_status take_settings(const kn_server_settings *asked, kn_server_settings *settings,
                               kn_error *error) {
    kn_server_defaults(settings, sizeof *settings);
    KN_TRY(kn_settings_take(settings, sizeof *settings, asked, error));
    KN_TRY(within("clients", settings->clients, 1, KN_MAX_CLIENTS, error));
    KN_TRY(within("latency_us", settings->latency_us, 0, MOST_LATENCY_US, error));
    KN_TRY(within("max_pixels", settings->max_pixels, 1, KN_MAX_PICTURE_PIXELS, error));
    KN_TRY(within("reward_deadline_ms", settings->reward_deadline_ms, 1, UINT32_MAX, error));
    KN_TRY(within("subscriptions", settings->subscribe_count, 0, KN_MAX_SUBSCRIPTIONS, error));
    if (!settings->key != !settings->allow_count)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the server's key (--key) and the clients' keys (--allow) go together");
    KN_TRY(check_bound(settings->listen, settings, error));
    KN_TRY(check_bound(settings->publish, settings, error));
    kn_endpoint endpoint;
    for (size_t i = 0; i < settings->subscribe_count; i++)
        KN_TRY(kn_endpoint_parse(settings->subscribe[i], false, &endpoint, error));
    return KN_OK;
}

kn_status kn_server_check(const kn_server_settings *settings, kn_error *error) {
    kn_server_settings taken;
    return take_settings(settings, &taken, error);
}

static kn_status adopt_pipeline(kn_server *server, kn_error *error) {
    kn_statistics statistics;
    kn_pipeline_statistics(server->pipeline, &statistics, sizeof statistics);
    if (statistics.submitted)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a server needs a pipeline that has had no frame");
    const kn_pipeline_settings *used = &server->used;
    kn_pipeline_describe(server->pipeline, &server->used, sizeof server->used);
    server->mode = !used->learn ? KN_MODE_READING : used->live ? KN_MODE_LIVE : KN_MODE_EXACT;
    kn_framer *framer = &server->framer;
    char id[KN_ID_SIZE];
    kn_pipeline_id(server->pipeline, 0, id);
    framer->run = strtoull(id, NULL, 16);
    framer->picture.max_pixels = server->settings.max_pixels;
    kn_model_network(server->model, &framer->network, sizeof framer->network);
    return kn_ledger_open(&server->ledger, &framer->network, used, kn_model_sequence(server->model),
                          error);
}

/* The recording comes last, so that a port in use costs no file. */
static kn_status set_up(kn_server *server, const kn_server_settings *asked, kn_error *error) {
    const kn_server_settings *settings = &server->settings;
    KN_TRY(take_settings(asked, &server->settings, error));
    KN_TRY(adopt_pipeline(server, error));
    KN_TRY(kn_zmq_open(&server->context, error));
    KN_TRY(kn_guard_open(&server->guard, server->context, settings, error));
    KN_TRY(kn_door_open(&server->door, server->context, &server->guard, settings, error));
    KN_TRY(kn_feeds_open(server, error));
    if (!settings->record)
        return KN_OK;
    return kn_recorder_attach(server->pipeline, settings->record, &server->recorder, error);
}

kn_status kn_server_open(kn_model *model, kn_pipeline *pipeline, const kn_server_settings *settings,
                         kn_server **opened, kn_error *error) {
    *opened = NULL;
    kn_server *server = calloc(1, sizeof *server);
    if (!server)
        return KN_FAIL_MEMORY(error, "a server");
    server->model = model;
    server->pipeline = pipeline;
    server->meters.opened_at = kn_now();
    kn_scenes_open(&server->scenes, &server->framer.network);
    kn_status status = set_up(server, settings, error);
    if (status == KN_OK)
        *opened = server;
    else
        kn_server_close(server);
    return status;
}

/* The guard outlives the sockets that it protects. */
void kn_server_close(kn_server *server) {
    if (!server)
        return;
    kn_recorder_close(server->recorder, NULL);
    kn_feeds_close(server);
    kn_door_close(&server->door);
    kn_guard_close(&server->guard);
    kn_zmq_close(server->context);
    kn_door_free(&server->door);
    kn_ledger_close(&server->ledger);
    kn_classes_free(&server->classes);
    kn_scenes_close(&server->scenes);
    kn_probe_close(&server->probe);
    if (server->framer.finder)
        kn_finder_close(server->framer.finder);
    kn_picture_clear(&server->framer.picture);
    kn_bytes_free(&server->text);
    kn_bytes_free(&server->payload);
    kn_bytes_free(&server->unpacked);
    kn_bytes_free(&server->rewards);
    free(server);
}

const char *kn_server_endpoint(const kn_server *server) {
    return server->door.endpoint.text;
}

const char *kn_server_feed_endpoint(const kn_server *server) {
    return server->onlookers.endpoint.text;
}

void kn_server_stop(kn_server *server) {
    server->must_stop = true;
}

void kn_server_count(const kn_server *server, kn_server_counts *counts, size_t size) {
    kn_sized_give(counts, size, &server->counts, sizeof server->counts);
}

void kn_server_tell(kn_server *server, kn_trouble trouble, const char *what, const char *cause) {
    if (server->given_notices & 1u << trouble)
        return;
    server->given_notices |= 1u << trouble;
    char text[sizeof(kn_error) + 128];
    snprintf(text, sizeof text, "%s: %s", what, cause);
    if (server->settings.notice)
        server->settings.notice(server->settings.context, text);
}
