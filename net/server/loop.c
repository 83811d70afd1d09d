/* The server's loop: take in, submit, pass answers on, and wait for whichever can come next. */
#include <inttypes.h>
#include <sched.h>

#include "net/server/server.h"

enum { IDLE_MS = 20, BUSY_MS = 1, MOST_POLLED = KN_MAX_SUBSCRIPTIONS + 3 };

#define READ_AT_MOST (KN_MILLISECOND / 2)
#define CHORES_EVERY (10 * KN_MILLISECOND)
#define STOP_PATIENCE (2 * KN_SECOND)
#define STAY_AWAKE (KN_MILLISECOND / 5)

typedef struct loop {
    kn_server *server;
    uint64_t turns, chores_at;
    uint64_t answers_seen;
    bool feeds_have_more, is_ending;
} loop;

/* Leaving requests unread holds their senders back, fairly. Exact mode cannot: its frames wait for
 * rewards, which come by the same socket. */
static bool may_read(const kn_server *server) {
    return server->mode == KN_MODE_EXACT || !server->intake.waiting;
}

static kn_status read_door(kn_server *server, kn_error *error) {
    kn_letter letter;
    for (uint64_t end = kn_now() + READ_AT_MOST; may_read(server) && kn_now() < end;) {
        if (!kn_door_receive(&server->door, &letter))
            break;
        kn_server_handle(server, &letter);
        kn_message_close(&letter.message);
        if (server->failure.status != KN_OK)
            return kn_error_copy(error, &server->failure);
        KN_TRY(kn_intake_admit(server, error));
    }
    return KN_OK;
}

static kn_status read_feeds(loop *self, kn_error *error) {
    kn_server *server = self->server;
    if (server->settings.subscribe_count == 0 || server->must_stop)
        return KN_OK;
    kn_feeds_drain(server);
    self->feeds_have_more = true;
    uint64_t end = kn_now() + READ_AT_MOST;
    while (self->feeds_have_more && !server->intake.waiting && kn_now() < end) {
        self->feeds_have_more = kn_feeds_serve(server);
        KN_TRY(kn_intake_admit(server, error));
    }
    return KN_OK;
}

/* Clients and publishers take turns to go first, so that neither starves the other. */
static kn_status take_in(loop *self, kn_error *error) {
    kn_server *server = self->server;
    bool feeds_first = self->turns++ % 2;
    uint64_t turned_away = kn_guard_answer(&server->guard);
    server->counts.turned_away += turned_away;
    if (turned_away)
        kn_server_tell(server, KN_TROUBLE_KEY, "a client was turned away", "its key is not listed");
    KN_TRY(kn_intake_admit(server, error));
    if (feeds_first)
        KN_TRY(read_feeds(self, error));
    KN_TRY(read_door(server, error));
    if (!feeds_first)
        KN_TRY(read_feeds(self, error));
    return kn_intake_flush(server, error);
}

static bool lacks_rewards(const kn_server *server) {
    return server->mode != KN_MODE_READING && server->ledger.judged < server->ledger.answered;
}

/* A client that has just had its answer often sends again at once, and waking a thread costs as
 * much as half a frame. Each look yields, so it keeps no other thread from the core. */
static bool catches_next_request(loop *self, zmq_pollitem_t *items, size_t count) {
    const kn_server *server = self->server;
    bool has_answered = self->answers_seen != server->counts.answers;
    self->answers_seen = server->counts.answers;
    for (uint64_t end = kn_now() + STAY_AWAKE; has_answered && kn_now() < end; sched_yield())
        if (zmq_poll(items, (int)count, 0) != 0)
            return true;
    return false;
}

static kn_status wait_on_sockets(loop *self, kn_error *error) {
    kn_server *server = self->server;
    const kn_intake *intake = &server->intake;
    zmq_pollitem_t items[MOST_POLLED];
    size_t count = server->must_stop ? 0 : kn_feeds_poll_items(server, items);
    if (may_read(server))
        items[count++] = (zmq_pollitem_t){server->door.socket, 0, ZMQ_POLLIN, 0};
    if (server->guard.socket)
        items[count++] = (zmq_pollitem_t){server->guard.socket, 0, ZMQ_POLLIN, 0};
    if (kn_in_flight(server) > 0) {
        items[count] = (zmq_pollitem_t){.events = ZMQ_POLLIN};
        KN_TRY(kn_pipeline_descriptor(server->pipeline, &items[count++].fd, error));
    }
    bool is_busy = intake->filled || !may_read(server) || self->is_ending;
    if (!catches_next_request(self, items, count))
        kn_socket_wait(items, count, is_busy ? BUSY_MS : IDLE_MS);
    return KN_OK;
}

/* While answers are sure to come, it waits on the pipeline alone, which is the quicker wake-up;
 * what arrives meanwhile makes the next batch. */
static kn_status await_work(loop *self, kn_error *error) {
    kn_server *server = self->server;
    if (self->feeds_have_more && !server->intake.waiting && !server->must_stop)
        return kn_intake_collect(server, 0, error);
    if (kn_in_flight(server) > 0 && !(server->mode == KN_MODE_EXACT && lacks_rewards(server)))
        return kn_intake_collect(server, BUSY_MS, error);
    KN_TRY(wait_on_sockets(self, error));
    return kn_intake_collect(server, 0, error);
}

static void do_chores(loop *self, uint64_t now) {
    kn_server *server = self->server;
    kn_error cause;
    self->chores_at = now + CHORES_EVERY;
    kn_door_watch(&server->door);
    kn_feeds_watch_onlookers(server);
    kn_judges_deliver(server);
    kn_judges_beat(server, now);
    kn_saver_tick(server, now);
    if (server->recorder && kn_recorder_check(server->recorder, &cause) != KN_OK)
        kn_server_tell(server, KN_TROUBLE_RECORDING, "the recording has stopped", cause.message);
}

static bool awaits_judges(const kn_server *server) {
    if (server->mode == KN_MODE_READING)
        return !kn_judges_have_all(server);
    bool may_come = server->mode == KN_MODE_EXACT || server->judge_count > 0 || !server->must_stop;
    return lacks_rewards(server) && may_come;
}

static kn_status check_deadline(kn_server *server, uint64_t waited, kn_error *error) {
    if (!server->has_had_judge && waited > STOP_PATIENCE)
        kn_server_tell(server, KN_TROUBLE_NO_JUDGE, "waiting for a judge",
                       "the answers so far have had no reward");
    if (!server->has_had_judge || waited < server->settings.reward_deadline_ms * KN_MILLISECOND)
        return KN_OK;
    if (server->mode != KN_MODE_EXACT)
        return KN_ENDED;
    return KN_FAIL(error, KN_ERR_DEADLINE, "frame %" PRIu64 " got no reward within %" PRIu64 " ms",
                   server->ledger.judged, server->settings.reward_deadline_ms);
}

/* KN_ENDED when the server is done. */
static kn_status check_end(loop *self, uint64_t now, kn_error *error) {
    kn_server *server = self->server;
    bool has_frames = server->intake.oldest != NULL, was_ending = self->is_ending;
    if (server->must_stop)
        kn_source_interrupt(server->source);
    self->is_ending = server->source ? server->source_has_ended : server->must_stop;
    bool is_held_up = (server->mode == KN_MODE_EXACT && has_frames && lacks_rewards(server)) ||
                      (self->is_ending && !has_frames && awaits_judges(server));
    if (!is_held_up || self->is_ending != was_ending)
        server->progress_at = now;
    if (!is_held_up)
        return self->is_ending && !has_frames ? KN_ENDED : KN_OK;
    uint64_t waited = now - server->progress_at;
    if (server->must_stop)
        return waited > STOP_PATIENCE || server->has_lost_judge ? KN_ENDED : KN_OK;
    return check_deadline(server, waited, error);
}

static kn_status serve(kn_server *server, kn_error *error) {
    loop self = {.server = server};
    server->saver.due_at = kn_now() + server->settings.checkpoint_ms * KN_MILLISECOND;
    if (server->mode == KN_MODE_EXACT || server->source)
        server->ledger.pictures_from = server->ledger.first; /* for a judge who comes late */
    KN_TRY(kn_classes_refresh(server, error));
    for (;;) {
        KN_TRY(take_in(&self, error));
        KN_TRY(await_work(&self, error));
        if (kn_now() >= self.chores_at)
            do_chores(&self, kn_now());
        KN_TRY(check_end(&self, kn_now(), error));
    }
}

/* The poll that finds the stream ended stops the pipeline's clock. */
static kn_status sync_model(kn_server *server, kn_error *error) {
    size_t count;
    kn_pipeline_finish(server->pipeline);
    if (kn_in_flight(server) == 0)
        kn_pipeline_poll(server->pipeline, server->polled, 1, &count, 0, NULL);
    return kn_pipeline_sync(server->pipeline, error);
}

kn_status kn_server_run(kn_server *server, kn_error *error) {
    if (server->has_run)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a server runs only once");
    server->has_run = true;
    kn_status status = serve(server, error);
    kn_saver_join(server);
    if (status == KN_ENDED || status == KN_ERR_DEADLINE) {
        kn_status synced = sync_model(server, error);
        status = synced != KN_OK || status == KN_ENDED ? synced : status;
    }
    kn_intake_abandon(server);
    if (server->source_has_ended && !server->must_stop)
        kn_judges_dismiss(server);
    kn_status recorded = kn_recorder_close(server->recorder, status == KN_OK ? error : NULL);
    server->recorder = NULL;
    return status == KN_OK ? recorded : status;
}
