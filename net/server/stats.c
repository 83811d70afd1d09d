#include "net/server/stats.h"

#include <inttypes.h>

#include "net/server/cameras/operations.h"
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
    for (uint32_t i = 0; i < server->writer.classes; i++)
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
    if (server->used->keep)
        put_count(limits, "keep", server->used->keep);
    return limits;
}

json_t *kn_describe_hello(kn_server *server) {
    json_t *reply =
        json_pack("{si ss ss so so so}", "protocol", KN_PROTOCOL, "version", kn_version(), "mode",
                  kn_mode_names[server->mode->kind], "classes", list_classes(server), "network",
                  describe_network(&server->reader.network), "limits", describe_limits(server));
    put_hex(reply, "run", server->reader.run);
    put_count(reply, "sequence", kn_intake_next_sequence(&server->intake));
    json_object_set_new(reply, "warnings", json_true());
    json_object_set_new(reply, "has_source", json_boolean(server->source));
    if (server->reader.pixels.settings.model_ink == KN_INK_LIGHT)
        json_object_set_new(reply, "ink", json_string("light"));
    if (server->mode->waits_for_rewards)
        put_count(reply, "lag", server->used->lag);
    return reply;
}

/* --- stats --- */

static json_t *describe_curve(const kn_curve *curve) {
    json_t *right = json_array();
    for (uint64_t i = 0; i << curve->shift < curve->verdicts; i++)
        json_array_append_new(right, json_integer((json_int_t)curve->right[i]));
    return json_pack("{sI sI so}", "verdicts", (json_int_t)curve->verdicts, "step",
                     (json_int_t)1 << curve->shift, "right", right);
}

typedef struct stage {
    const char *name;
    uint64_t frames; /* that have passed it */
    uint64_t queued, room, dropped;
    double working;
} stage;

static double working(const kn_server *server, kn_stage which, uint64_t own_nanoseconds) {
    kn_stage_time time = {0};
    if (which != KN_STAGE_PRODUCER) /* whose clock also runs while a buffer waits to fill */
        kn_pipeline_stage_time(server->pipeline, which, &time);
    return time.working + (double)own_nanoseconds / (double)KN_SECOND;
}

static uint64_t dropped_on_arrival(const kn_server *server) {
    kn_source_info info = {0};
    if (server->source)
        kn_source_describe(server->source, &info, sizeof info);
    return info.dropped + server->log.counts.dropped_pictures + server->log.counts.dropped_requests;
}

/* Its queue is the answers that have had no reward, and could still have one. */
static stage reward_stage(const kn_server *server, uint64_t in_buffers) {
    const kn_server_counts *counts = &server->log.counts;
    uint64_t room = server->used->keep ? server->used->keep : in_buffers;
    uint64_t open = KN_MIN(counts->answers - server->rewards.judged,
                           kn_pipeline_backlog(server->pipeline).length);
    return (stage){"reward",
                   counts->rewards[KN_LEARNED],
                   KN_MIN(open, room),
                   room,
                   counts->rewards[KN_EXPIRED],
                   working(server, KN_STAGE_LEARN, server->rewards.rehearsing)};
}

static json_t *describe_stage(const stage *each) {
    return json_pack("{ss sI sI sI sI sf}", "name", each->name, "frames", (json_int_t)each->frames,
                     "queued", (json_int_t)each->queued, "room", (json_int_t)each->room, "dropped",
                     (json_int_t)each->dropped, "working", each->working);
}

static json_t *describe_stages(kn_server *server) {
    const kn_server_counts *counts = &server->log.counts;
    const kn_intake *intake = &server->intake;
    uint64_t room = (uint64_t)server->used->batch * server->used->depth;
    uint64_t submitted = counts->frames - intake->filler.filled;
    uint64_t unencoded = kn_pipeline_unencoded(server->pipeline);
    const stage stages[] = {
        {"producer", counts->frames, intake->waiting_frames, room, dropped_on_arrival(server),
         working(server, KN_STAGE_PRODUCER, server->framing)},
        {"binarize", submitted, intake->filler.filled, server->used->batch, 0,
         working(server, KN_STAGE_BINARIZE, 0)},
        {"cells", submitted - unencoded, unencoded, room, 0, working(server, KN_STAGE_CELLS, 0)},
        {"output", counts->answers, kn_intake_in_flight(intake) - unencoded, room,
         counts->dropped_replies + counts->missed, working(server, KN_STAGE_OUTPUT, 0)},
        reward_stage(server, room)};
    json_t *list = json_array();
    for (size_t i = 0; i < KN_COUNT(stages); i++)
        json_array_append_new(list, describe_stage(&stages[i]));
    return list;
}

static json_t *describe_workers(kn_workers *workers) {
    json_t *list = json_array();
    kn_worker_time time;
    for (uint32_t each = 0; kn_workers_time(workers, each, &time) == KN_OK; each++)
        json_array_append_new(list, json_pack("{ss sf sf}", "name", time.name, "working",
                                              time.working, "thread_seconds", time.thread_seconds));
    return list;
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

static json_t *count_by_judge(kn_pipeline *pipeline) {
    json_t *list = json_array();
    kn_judge_info info;
    for (uint32_t judge = 0; kn_pipeline_judge_info(pipeline, judge, &info, sizeof info) == KN_OK;
         judge++) {
        json_t *counts = json_pack("{ss sb}", "name", info.name, "blocked", info.is_blocked != 0);
        put_count(counts, "right", info.verdicts[KN_RIGHT]);
        put_count(counts, "wrong", info.verdicts[KN_WRONG]);
        put_count(counts, "labels", info.verdicts[KN_LABEL]);
        put_count(counts, "none", info.verdicts[KN_NONE]);
        put_count(counts, "amended", info.amended);
        put_count(counts, "doubted", info.doubted);
        json_array_append_new(list, counts);
    }
    return list;
}

static json_t *count_drops(const kn_server_counts *counts) {
    json_t *dropped = json_object();
    put_count(dropped, "pictures", counts->dropped_pictures);
    put_count(dropped, "requests", counts->dropped_requests);
    put_count(dropped, "replies", counts->dropped_replies);
    put_count(dropped, "deliveries", counts->missed);
    return dropped;
}

json_t *kn_describe_stats(kn_server *server) {
    const kn_server_counts *counts = &server->log.counts;
    kn_server_watch_sockets(server);
    json_t *reply = json_pack("{ss ss so so}", "mode", kn_mode_names[server->mode->kind], "backend",
                              server->used->backend, "rewards", count_rewards(counts), "dropped",
                              count_drops(counts));
    put_hex(reply, "run", server->reader.run);
    put_count(reply, "frames", counts->frames);
    put_count(reply, "answers", counts->answers);
    put_count(reply, "waiting", server->intake.waiting_frames);
    put_count(reply, "errors", counts->errors);
    put_count(reply, "classes", server->writer.classes);
    put_count(reply, "clients", server->router.served);
    put_count(reply, "publishers", kn_subscriptions_connected(&server->subscriptions));
    put_count(reply, "judges", server->judges.count);
    json_object_set_new(reply, "by_judge", count_by_judge(server->pipeline));
    kn_statistics learning;
    kn_pipeline_statistics(server->pipeline, &learning, sizeof learning);
    put_count(reply, "restored", learning.restored);
    put_count(reply, "undoable", kn_undo_depth(server));
    put_count(reply, "turned_away", counts->turned_away);
    put_count(reply, "refused_connections", counts->refused_connections);
    put_count(reply, "checkpoints", counts->checkpoints);
    if (server->checkpointer.path)
        put_count(reply, "unsaved", kn_checkpointer_unsaved(&server->checkpointer));
    double seconds = (double)(kn_now() - server->opened_at) / (double)KN_SECOND;
    json_object_set_new(reply, "seconds", json_real(seconds));
    json_object_set_new(reply, "curve", describe_curve(&server->rewards.curve));
    json_object_set_new(reply, "stages", describe_stages(server));
    json_object_set_new(reply, "worker_stages", describe_workers(server->pending.workers));
    put_count(reply, "pending", server->pending.count);
    kn_describe_cameras(&server->cameras, reply);
    return reply;
}

json_t *kn_describe_pong(kn_server *server) {
    json_t *reply = json_object();
    put_hex(reply, "pong", server->reader.run);
    return reply;
}
