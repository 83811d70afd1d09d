#include "net/server/turns.h"

#include "net/server/requests.h"
#include "net/server/savers.h"
#include "net/server/server.h"

enum { MANY_DIGITS = 256 };

/* A picture that no worker has taken is refused once the server is stopping. */
static bool can_go_on(const kn_server *server, const kn_queue *queue) {
    const kn_held *held = queue->first;
    if (held->wait == KN_WAITS_FOR_WORKER)
        return server->must_stop;
    if (held->wait != KN_WAITS_ITS_TURN || !kn_request_has_frames(&held->request))
        return held->wait == KN_WAITS_ITS_TURN;
    /* So that another client's frame waits for one page at most. In exact mode the answers may need
     * a reward that stands behind this request. */
    return server->mode->waits_for_rewards ||
           (kn_server_takes_frames(server) && server->history.answered >= queue->large_end);
}

static kn_status carry_out(kn_server *server, kn_queue *queue, kn_error *error) {
    kn_held *held = queue->first;
    if (held->request.requester.route && kn_server_drops_request(server, held->request.requester))
        return KN_OK;
    if (!held->is_read || held->request.lesson)
        return kn_server_execute(server, &held->request, error);
    if (!held->job && held->request.shot)
        kn_cameras_refuse(&server->cameras, held->request.shot, &held->outcome);
    if (!held->job)
        return kn_error_copy(error, &held->outcome);
    held->job->shot = held->request.shot;
    held->request.shot = NULL;
    KN_TRY(kn_server_add_job(server, held->job, error));
    kn_previews_publish(&server->previews, &held->preview, held->job->first);
    if (held->job->count > MANY_DIGITS)
        queue->large_end = held->job->first + held->job->count;
    held->job = NULL;
    return KN_OK;
}

kn_status kn_server_take_turns(kn_server *server, bool *has_more, kn_error *error) {
    kn_pending *pending = &server->pending;
    *has_more = false;
    if (!pending->queues)
        return KN_OK;
    kn_pending_tend(pending, !server->must_stop);
    kn_server_collect_save(server, false);
    if (!server->checkpointer.is_writing && kn_pending_wants_save(pending))
        kn_server_start_save(server);
    for (kn_queue *queue = pending->queues, *next; queue; queue = next) {
        next = queue->next;
        kn_error cause;
        if (!can_go_on(server, queue))
            continue;
        if (carry_out(server, queue, &cause) != KN_OK)
            kn_refuse(&server->replies, queue->first->request.requester, &cause);
        *has_more |= kn_pending_drop_first(pending, queue);
        if (server->writer.failure.status != KN_OK)
            return kn_error_copy(error, &server->writer.failure);
        KN_TRY(kn_intake_admit(&server->intake, error));
    }
    return KN_OK;
}

void kn_server_abandon_pending(kn_server *server) {
    kn_error cause;
    kn_error_write(&cause, KN_ENDED, 0, "the server stopped before it could answer");
    kn_server_collect_save(server, true);
    for (kn_queue *queue; (queue = server->pending.queues);) {
        if (queue->first->request.requester.route)
            kn_refuse(&server->replies, queue->first->request.requester, &cause);
        kn_pending_drop_first(&server->pending, queue);
    }
}
