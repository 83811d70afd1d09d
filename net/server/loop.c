/* The server's loop: take in, submit, pass answers on, and wait for whichever can come next. */
#include <sched.h>

#include "net/server/requests.h"
#include "net/server/server.h"
#include "net/server/turns.h"
#include "pipeline/core/deadline.h"

enum { IDLE_MS = 20, BUSY_MS = 1, STOP_PATIENCE_MS = 2000, MOST_POLLED = KN_MAX_SUBSCRIPTIONS + 4 };

#define READ_AT_MOST (KN_MILLISECOND / 2)
#define UPKEEP_EVERY (10 * KN_MILLISECOND)
#define STAY_AWAKE (KN_MILLISECOND / 5)

/* --- What differs between the modes --- */

typedef struct loop_mode {
    /* Once the frames have ended: whether the judges still have something to do. */
    bool (*awaits_judges)(const kn_server *server);
    /* A count that moves with each reward that shortens the wait. */
    uint64_t (*reward_progress)(const kn_server *server);
    bool fails_at_deadline; /* or else it just ends */
} loop_mode;

static bool judges_lack_answers(const kn_server *server) {
    return !kn_judges_have_all(&server->judges);
}

static bool lacks_rewards(const kn_server *server) {
    return kn_pipeline_backlog(server->pipeline).length > 0;
}

static bool may_get_rewards(const kn_server *server) {
    return lacks_rewards(server) && (server->judges.count > 0 || !server->must_stop);
}

static uint64_t oldest_unjudged(const kn_server *server) {
    return kn_pipeline_backlog(server->pipeline).oldest;
}

static uint64_t rewards_learned(const kn_server *server) {
    return server->log.counts.rewards[KN_LEARNED];
}

static const loop_mode modes[] = {
    [KN_MODE_READING] = {judges_lack_answers, rewards_learned, false},
    [KN_MODE_EXACT] = {lacks_rewards, oldest_unjudged, true},
    [KN_MODE_LIVE] = {may_get_rewards, rewards_learned, false},
};

typedef struct loop {
    kn_server *server;
    const loop_mode *mode;
    kn_reward_deadline deadline;
    uint64_t turns, upkeep_at;
    uint64_t checked_at; /* when check_end last ran: the sockets have been read since */
    uint64_t answers_seen;
    uint64_t needed_at; /* when more than pending requests last kept it from ending */
    bool publishers_have_more, pending_have_more, is_ending;
} loop;

/* --- Taking in --- */

static bool may_read(const kn_server *server) {
    return kn_server_takes_frames(server) && !kn_pending_is_full(&server->pending);
}

static bool may_read_publishers(const kn_server *server) {
    return !server->intake.waiting && !server->must_stop &&
           kn_pending_takes_published(&server->pending);
}

static kn_status read_router(kn_server *server, kn_error *error) {
    kn_request request;
    for (uint64_t end = kn_now() + READ_AT_MOST; may_read(server) && kn_now() < end;) {
        if (!kn_router_receive(&server->router, &request))
            break;
        kn_server_handle(server, &request);
        kn_message_close(&request.message);
        if (server->writer.failure.status != KN_OK)
            return kn_error_copy(error, &server->writer.failure);
        KN_TRY(kn_intake_admit(&server->intake, error));
    }
    return KN_OK;
}

static kn_status read_publishers(loop *self, kn_error *error) {
    kn_server *server = self->server;
    if (server->subscriptions.count == 0 || server->must_stop)
        return KN_OK;
    kn_subscriptions_drain(&server->subscriptions);
    self->publishers_have_more = true;
    uint64_t end = kn_now() + READ_AT_MOST;
    while (self->publishers_have_more && may_read_publishers(server) && kn_now() < end) {
        self->publishers_have_more =
            kn_subscriptions_serve(&server->subscriptions, kn_server_handle_published, server);
        KN_TRY(kn_intake_admit(&server->intake, error));
    }
    return KN_OK;
}

/* Clients and publishers take turns to go first, so that neither starves the other. */
static kn_status take_in(loop *self, kn_error *error) {
    kn_server *server = self->server;
    bool publishers_first = self->turns++ % 2;
    uint64_t turned_away = kn_guard_answer(&server->guard);
    server->log.counts.turned_away += turned_away;
    if (turned_away)
        kn_log_trouble(&server->log, KN_TROUBLE_KEY, "a client was rejected",
                       "its key is not listed");
    KN_TRY(kn_intake_admit(&server->intake, error));
    KN_TRY(kn_server_take_turns(server, &self->pending_have_more, error));
    uint64_t held = server->pending.count;
    if (publishers_first)
        KN_TRY(read_publishers(self, error));
    KN_TRY(read_router(server, error));
    if (!publishers_first)
        KN_TRY(read_publishers(self, error));
    if (server->pending.count > held) /* those that have just come */
        self->pending_have_more = true;
    return kn_intake_flush(&server->intake, error);
}

/* --- Waiting --- */

/* A client that has just had its answer often sends again at once, and waking a thread costs as
 * much as half a frame. Each look yields, so it keeps no other thread from the core. */
static bool catches_next_request(loop *self, zmq_pollitem_t *items, size_t count) {
    const kn_server *server = self->server;
    bool has_answered = self->answers_seen != server->log.counts.answers;
    self->answers_seen = server->log.counts.answers;
    for (uint64_t end = kn_now() + STAY_AWAKE; has_answered && kn_now() < end; sched_yield())
        if (zmq_poll(items, (int)count, 0) != 0)
            return true;
    return false;
}

static kn_status wait_on_sockets(loop *self, kn_error *error) {
    kn_server *server = self->server;
    zmq_pollitem_t items[MOST_POLLED];
    size_t count =
        server->must_stop ? 0 : kn_subscriptions_poll_items(&server->subscriptions, items);
    if (may_read(server))
        items[count++] = (zmq_pollitem_t){server->router.socket, 0, ZMQ_POLLIN, 0};
    if (server->guard.socket)
        items[count++] = (zmq_pollitem_t){server->guard.socket, 0, ZMQ_POLLIN, 0};
    if (server->pending.on_workers)
        items[count++] = (zmq_pollitem_t){NULL, server->pending.wake, ZMQ_POLLIN, 0};
    if (kn_intake_in_flight(&server->intake) > 0) {
        items[count] = (zmq_pollitem_t){.events = ZMQ_POLLIN};
        KN_TRY(kn_pipeline_descriptor(server->pipeline, &items[count++].fd, error));
    }
    bool is_busy =
        server->intake.filler.filled || !may_read(server) || self->is_ending || server->is_saving;
    if (!catches_next_request(self, items, count))
        kn_socket_wait(items, count, is_busy ? BUSY_MS : IDLE_MS);
    return KN_OK;
}

/* While answers are sure to come, it waits on the pipeline alone, which is the quicker wake-up;
 * what arrives meanwhile makes the next batch. */
static kn_status await_work(loop *self, kn_error *error) {
    kn_server *server = self->server;
    if (self->pending_have_more || (self->publishers_have_more && may_read_publishers(server)))
        return kn_server_collect(server, 0, error);
    if (kn_intake_in_flight(&server->intake) > 0 &&
        !kn_pipeline_backlog(server->pipeline).holds_stream_up)
        return kn_server_collect(server, BUSY_MS, error);
    KN_TRY(wait_on_sockets(self, error));
    return kn_server_collect(server, 0, error);
}

static void do_upkeep(loop *self, uint64_t now) {
    kn_server *server = self->server;
    kn_error cause;
    self->upkeep_at = now + UPKEEP_EVERY;
    kn_server_watch_sockets(server);
    kn_judges_deliver(&server->judges);
    kn_judges_beat(&server->judges, now);
    if (!server->must_stop)
        kn_cameras_tend(&server->cameras);
    kn_server_tend_checkpoints(server);
    if (server->recorder && kn_recorder_check(server->recorder, &cause) != KN_OK)
        kn_log_trouble(&server->log, KN_TROUBLE_RECORDING, "the recording has stopped",
                       cause.message);
}

/* --- Ending --- */

/* By the check before this one, so that a reward that came in time has been read. */
static bool has_waited(const loop *self, uint64_t limit_ms) {
    return limit_ms != KN_NEVER &&
           self->checked_at >= kn_reward_deadline_due(&self->deadline, limit_ms);
}

/* The server's limit runs once a judge has come, and the pipeline's while frames wait. */
static kn_status check_deadline(loop *self, bool frames_wait, kn_error *error) {
    kn_server *server = self->server;
    if (server->used->reward_wait_ms) /* the default reward will come */
        return KN_OK;
    bool has_had_judge = server->judges.arrivals > 0 || rewards_learned(server) > 0;
    if (!has_had_judge && has_waited(self, STOP_PATIENCE_MS))
        kn_log_trouble(&server->log, KN_TROUBLE_NO_JUDGE, "waiting for a judge",
                       "the answers so far have had no reward");
    uint64_t limit_ms = KN_MIN(has_had_judge ? server->settings.reward_deadline_ms : KN_NEVER,
                               frames_wait ? server->used->reward_deadline_ms : KN_NEVER);
    if (!has_waited(self, limit_ms))
        return KN_OK;
    return self->mode->fails_at_deadline
               ? kn_reward_deadline_fail(limit_ms, oldest_unjudged(server), error)
               : KN_ENDED;
}

/* Not for ever, since a client that keeps asking would keep the server from ending. */
static bool awaits_pending(const loop *self) {
    const kn_pending *pending = &self->server->pending;
    if (kn_now() < self->needed_at + STOP_PATIENCE_MS * KN_MILLISECOND)
        return pending->queues != NULL;
    return pending->on_workers > 0;
}

/* KN_ENDED when the server is done. */
static kn_status check_end(loop *self, kn_error *error) {
    kn_server *server = self->server;
    bool has_frames = server->intake.oldest != NULL, was_ending = self->is_ending;
    if (server->must_stop)
        kn_source_interrupt(server->source);
    self->is_ending = server->source ? server->source_has_ended : server->must_stop;
    bool is_held_up = has_frames ? kn_pipeline_backlog(server->pipeline).holds_stream_up
                                 : self->is_ending && self->mode->awaits_judges(server);
    if (!was_ending || has_frames || is_held_up)
        self->needed_at = kn_now();
    if (!is_held_up || self->is_ending != was_ending)
        self->deadline = (kn_reward_deadline){0};
    if (!is_held_up)
        return self->is_ending && !has_frames && !awaits_pending(self) ? KN_ENDED : KN_OK;
    uint64_t progress =
        server->log.counts.answers + server->judges.arrivals + self->mode->reward_progress(server);
    kn_reward_deadline_since(&self->deadline, progress);
    kn_reward_deadline_excuse(&self->deadline, self->checked_at);
    if (server->must_stop)
        return has_waited(self, STOP_PATIENCE_MS) || server->has_lost_judge ? KN_ENDED : KN_OK;
    return check_deadline(self, has_frames, error);
}

static kn_status serve(kn_server *server, kn_error *error) {
    loop self = {.server = server, .mode = &modes[server->mode->kind]};
    KN_TRY(kn_server_open_checkpoints(server, error));
    if (server->mode->waits_for_rewards || server->source)
        kn_history_keep_pictures(&server->history); /* for a judge who comes late */
    KN_TRY(kn_answer_writer_refresh(&server->writer, error));
    for (;;) {
        KN_TRY(take_in(&self, error));
        KN_TRY(await_work(&self, error));
        if (server->used->reward_wait_ms) {
            KN_TRY(kn_pipeline_give_defaults(server->pipeline, error));
            kn_verdicts_take_warning(&server->rewards.verdicts);
        }
        if (kn_now() >= self.upkeep_at)
            do_upkeep(&self, kn_now());
        uint64_t now = kn_now();
        KN_TRY(check_end(&self, error));
        self.checked_at = now;
    }
}

/* The poll that finds the stream ended stops the pipeline's clock. */
static kn_status sync_model(kn_server *server, kn_error *error) {
    size_t count;
    kn_pipeline_finish(server->pipeline);
    if (kn_intake_in_flight(&server->intake) == 0)
        kn_pipeline_poll(server->pipeline, server->polled, 1, &count, 0, NULL);
    return kn_pipeline_sync(server->pipeline, error);
}

kn_status kn_server_run(kn_server *server, kn_error *error) {
    if (server->has_run)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a server runs only once");
    server->has_run = true;
    kn_pipeline_lend_deadline(server->pipeline, true);
    kn_status status = serve(server, error);
    kn_pipeline_lend_deadline(server->pipeline, false);
    kn_server_abandon_pending(server);
    kn_server_await_checkpoint(server);
    if (status == KN_ENDED || status == KN_ERR_DEADLINE) {
        kn_status synced = sync_model(server, error);
        status = synced != KN_OK || status == KN_ENDED ? synced : status;
    }
    kn_journal_detach(&server->checkpointer.journal);
    kn_intake_abandon(&server->intake);
    if (server->source_has_ended && !server->must_stop)
        kn_judges_dismiss(&server->judges);
    kn_status recorded = kn_recorder_close(server->recorder, status == KN_OK ? error : NULL);
    server->recorder = NULL;
    return status == KN_OK ? recorded : status;
}
