/* The requests that are one JSON object with an "op". */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "net/server/server.h"

static void put_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void put_hex(json_t *object, const char *key, uint64_t number) {
    json_object_set_new(object, key, json_sprintf("%016" PRIx64, number));
}

/* As text, since a seed need not fit a JSON number. */
static json_t *describe_network(const kn_network *network) {
    json_t *settings = json_object();
    const kn_setting *setting;
    char text[64];
    for (size_t i = 0; (setting = kn_network_setting(i)); i++)
        if (kn_network_get(network, setting->name, text, sizeof text, NULL) == KN_OK)
            json_object_set_new(settings, setting->name, json_string(text));
    return settings;
}

static json_t *list_classes(const kn_server *server) {
    json_t *names = json_array();
    for (uint32_t i = 0; i < server->classes.count; i++)
        json_array_append_new(names, json_string(kn_pipeline_class_name(server->pipeline, i)));
    return names;
}

static json_t *describe_limits(const kn_server *server) {
    json_t *limits = json_object();
    put_count(limits, "bytes", KN_MAX_MESSAGE);
    put_count(limits, "records", KN_MAX_RECORDS);
    put_count(limits, "pixels", server->settings.max_pixels);
    put_count(limits, "classes", KN_MAX_CLASSES);
    put_count(limits, "clients", server->settings.clients);
    put_count(limits, "judges", KN_MAX_JUDGES);
    if (server->mode == KN_MODE_LIVE)
        put_count(limits, "keep", server->used.keep);
    return limits;
}

static json_t *hello(kn_server *server) {
    json_t *reply =
        json_pack("{si ss ss so so so}", "protocol", KN_PROTOCOL, "version", kn_version(), "mode",
                  kn_mode_names[server->mode], "classes", list_classes(server), "network",
                  describe_network(&server->framer.network), "limits", describe_limits(server));
    put_hex(reply, "run", server->framer.run);
    put_count(reply, "sequence", server->ledger.admitted + server->intake.waiting_frames);
    json_object_set_new(reply, "has_source", json_boolean(server->source));
    if (server->mode == KN_MODE_EXACT)
        put_count(reply, "lag", server->used.lag);
    return reply;
}

static json_t *count_rewards(const kn_server_counts *counts) {
    json_t *rewards = json_object();
    uint64_t received = 0;
    for (size_t outcome = 0; outcome < KN_COUNT(counts->rewards); outcome++) {
        put_count(rewards, kn_outcome_names[outcome], counts->rewards[outcome]);
        received += counts->rewards[outcome];
    }
    put_count(rewards, "received", received);
    return rewards;
}

static json_t *count_drops(const kn_server_counts *counts) {
    json_t *dropped = json_object();
    put_count(dropped, "pictures", counts->dropped_pictures);
    put_count(dropped, "requests", counts->dropped_requests);
    put_count(dropped, "replies", counts->dropped_replies);
    put_count(dropped, "deliveries", counts->missed);
    return dropped;
}

static json_t *stats(kn_server *server) {
    const kn_server_counts *counts = &server->counts;
    kn_door_watch(&server->door);
    json_t *reply = json_pack("{ss ss so so}", "mode", kn_mode_names[server->mode], "backend",
                              server->used.backend, "rewards", count_rewards(counts), "dropped",
                              count_drops(counts));
    put_hex(reply, "run", server->framer.run);
    put_count(reply, "frames", counts->frames);
    put_count(reply, "answers", counts->answers);
    put_count(reply, "waiting", server->intake.waiting_frames);
    put_count(reply, "errors", counts->errors);
    put_count(reply, "classes", server->classes.count);
    put_count(reply, "clients", server->door.served);
    put_count(reply, "judges", server->judge_count);
    put_count(reply, "turned_away", counts->turned_away);
    put_count(reply, "checkpoints", counts->checkpoints);
    if (kn_saver_has_file(server))
        put_count(reply, "unsaved", counts->rewards[KN_LEARNED] - server->saver.saved_rewards);
    kn_meters_describe(server, reply);
    return reply;
}

static json_t *pong(kn_server *server) {
    json_t *reply = json_object();
    put_hex(reply, "pong", server->framer.run);
    return reply;
}

static kn_status save(kn_server *server, kn_asker asker, const json_t *request, kn_error *error) {
    (void)request;
    KN_TRY(kn_saver_save(server, error));
    json_t *reply = json_pack("{ss}", "status", "saved");
    put_hex(reply, "model_hash", kn_model_hash(server->model));
    put_count(reply, "model_sequence", kn_model_sequence(server->model));
    kn_reply_json(server, asker, reply);
    return KN_OK;
}

/* Each either acts and replies, or only tells. */
static const struct operation {
    const char *name;
    kn_status (*act)(kn_server *server, kn_asker asker, const json_t *request, kn_error *error);
    json_t *(*tell)(kn_server *server);
} operations[] = {
    {"reward", kn_reward_json, NULL},
    {"judge", kn_judges_attach, NULL},
    {"leave", kn_judges_leave, NULL},
    {"save", save, NULL},
    {"watch", kn_watch, NULL},
    {"cells", kn_show_cells, NULL},
    {"hello", NULL, hello},
    {"stats", NULL, stats},
    {"ping", NULL, pong},
};

kn_status kn_operate(kn_server *server, kn_asker asker, const json_t *request, kn_error *error) {
    const char *name = json_string_value(json_object_get(request, "op"));
    for (size_t i = 0; name && i < KN_COUNT(operations); i++) {
        if (strcmp(name, operations[i].name) != 0)
            continue;
        if (operations[i].act)
            return operations[i].act(server, asker, request, error);
        kn_reply_json(server, asker, operations[i].tell(server));
        return KN_OK;
    }
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "unknown op '%.32s': there are reward, judge, leave, save, watch, cells, hello, "
                   "stats and ping",
                   name ? name : "");
}
