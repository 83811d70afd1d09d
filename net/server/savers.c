#include "net/server/savers.h"

#include <inttypes.h>

#include "net/server/server.h"

static json_t *describe_saved(const kn_server *server) {
    return json_pack("{ss so sI}", "status", "saved", "model_hash",
                     json_sprintf("%016" PRIx64, server->checkpointer.model_hash), "model_sequence",
                     (json_int_t)kn_model_sequence(kn_pipeline_model(server->pipeline)));
}

static void reply_to_savers(kn_server *server, kn_status status, const kn_error *cause) {
    for (kn_queue *queue = server->pending.queues, *next; queue; queue = next) {
        next = queue->next;
        if (queue->first->wait != KN_WAITS_ON_SAVE)
            continue;
        kn_requester requester = queue->first->request.requester;
        if (status == KN_OK)
            kn_reply_json(&server->replies, requester, describe_saved(server));
        else
            kn_refuse(&server->replies, requester, cause);
        kn_pending_drop_first(&server->pending, queue);
    }
}

void kn_server_collect_save(kn_server *server, bool may_wait) {
    kn_error cause;
    kn_status status = server->is_saving
                           ? kn_checkpointer_collect(&server->checkpointer, may_wait, &cause)
                           : KN_AGAIN;
    if (status == KN_AGAIN)
        return;
    server->is_saving = false;
    reply_to_savers(server, status, &cause);
}

void kn_server_start_save(kn_server *server) {
    for (kn_queue *queue = server->pending.queues; queue; queue = queue->next)
        if (queue->first->wait == KN_WAITS_FOR_SAVE)
            queue->first->wait = KN_WAITS_ON_SAVE;
    kn_error cause;
    server->checkpointer.keeps_next = true;
    kn_status status = kn_checkpointer_start(&server->checkpointer, &cause);
    server->is_saving = status == KN_OK;
    if (status != KN_OK)
        reply_to_savers(server, status, &cause);
}

void kn_server_finish_saves(kn_server *server) {
    kn_server_collect_save(server, true);
    kn_server_await_checkpoint(server);
}
