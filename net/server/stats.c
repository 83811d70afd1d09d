#include "net/server/stats.h"

#include "net/server/server.h"
#include "pipeline/core/pipeline.h"

void kn_curve_add(kn_curve *curve, bool is_right) {
    if (curve->verdicts >> curve->shift == KN_CURVE_POINTS) {
        for (size_t i = 0; i < KN_CURVE_POINTS; i++)
            curve->right[i] =
                2 * i < KN_CURVE_POINTS ? curve->right[2 * i] + curve->right[2 * i + 1] : 0;
        curve->shift++;
    }
    curve->right[curve->verdicts++ >> curve->shift] += is_right;
}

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

static uint64_t dropped_at_the_door(const kn_server *server) {
    kn_source_info info = {0};
    if (server->source)
        kn_source_describe(server->source, &info, sizeof info);
    return info.dropped + server->counts.dropped_pictures + server->counts.dropped_requests;
}

/* Its queue is the answers that have had no reward, and could still have one. */
static stage reward_stage(const kn_server *server, uint64_t in_buffers) {
    const kn_server_counts *counts = &server->counts;
    uint64_t room = server->mode == KN_MODE_LIVE ? server->used.keep : in_buffers;
    uint64_t open = server->mode == KN_MODE_READING ? 0 : counts->answers - server->meters.judged;
    return (stage){"reward",
                   counts->rewards[KN_LEARNED],
                   KN_MIN(KN_MIN(open, server->ledger.answered - server->ledger.judged), room),
                   room,
                   counts->rewards[KN_EXPIRED],
                   working(server, KN_STAGE_LEARN, server->meters.rehearsing)};
}

static json_t *describe_stage(const stage *each) {
    return json_pack("{ss sI sI sI sI sf}", "name", each->name, "frames", (json_int_t)each->frames,
                     "queued", (json_int_t)each->queued, "room", (json_int_t)each->room, "dropped",
                     (json_int_t)each->dropped, "working", each->working);
}

static json_t *describe_stages(kn_server *server) {
    const kn_server_counts *counts = &server->counts;
    const kn_intake *intake = &server->intake;
    uint64_t room = (uint64_t)server->used.batch * server->used.depth;
    uint64_t submitted = counts->frames - intake->filled;
    uint64_t unencoded = kn_pipeline_unencoded(server->pipeline);
    const stage stages[] = {
        {"producer", counts->frames, intake->waiting_frames, room, dropped_at_the_door(server),
         working(server, KN_STAGE_PRODUCER, server->meters.framing)},
        {"binarize", submitted, intake->filled, server->used.batch, 0,
         working(server, KN_STAGE_BINARIZE, 0)},
        {"cells", submitted - unencoded, unencoded, room, 0, working(server, KN_STAGE_CELLS, 0)},
        {"output", counts->answers, kn_in_flight(server) - unencoded, room,
         counts->dropped_replies + counts->missed, working(server, KN_STAGE_OUTPUT, 0)},
        reward_stage(server, room)};
    json_t *list = json_array();
    for (size_t i = 0; i < KN_COUNT(stages); i++)
        json_array_append_new(list, describe_stage(&stages[i]));
    return list;
}

void kn_meters_describe(kn_server *server, json_t *reply) {
    double seconds = (double)(kn_now() - server->meters.opened_at) / (double)KN_SECOND;
    json_object_set_new(reply, "seconds", json_real(seconds));
    json_object_set_new(reply, "curve", describe_curve(&server->meters.curve));
    json_object_set_new(reply, "stages", describe_stages(server));
}
