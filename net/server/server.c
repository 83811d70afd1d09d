/* A server's settings, its opening and closing, and the steps that take several of its parts. */
#include "net/server/server.h"

#include <math.h>
#include <stdlib.h>

#include "base/sized.h"
#include "kenyon/checkpoints.h"
#include "kenyon/journal.h"

enum { MOST_LATENCY_US = 1000000, PUBLISHED_AT_ONCE = 256 };

/* Of the queue memory: reading further ahead would make nothing faster. */
enum { READ_AHEAD_SHARE = 4 };

_Static_assert(offsetof(kn_server, host) == 0, "a client in this process finds it there");

void kn_server_defaults(kn_server_settings *settings, size_t size) {
    kn_server_settings defaults = {.max_pixels = UINT64_C(1) << 24,
                                   .clients = 256,
                                   .latency_us = 1000,
                                   .checkpoint_ms = 60000,
                                   .reward_deadline_ms = 60000,
                                   .queue_mib = 256,
                                   .review = 100};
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
    KN_TRY(within("queue_mib", settings->queue_mib, 1, KN_MAX_QUEUE_MIB, error));
    KN_TRY(within("review", settings->review, 0, KN_MAX_REVIEW, error));
    KN_TRY(within("subscriptions", settings->subscribe_count, 0, KN_MAX_SUBSCRIPTIONS, error));
    KN_TRY(within("costs", settings->costs, 0, 1, error));
    KN_TRY(within("dated_checkpoints", settings->dated_checkpoints, 0, KN_MAX_CHECKPOINTS, error));
    if (!isfinite(settings->reward_threshold))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the rewards' threshold must be a finite number");
    if (!settings->key != !settings->allow_count)
        return KN_FAIL(
            error, KN_ERR_ARGUMENT,
            "the server's key (--key) and the clients' keys (--allow) must be given together");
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

static bool keeps_journal(const kn_server *server) {
    const kn_server_settings *settings = &server->settings;
    bool judges_itself = server->source && !settings->listen;
    return settings->save && server->mode->learns && !settings->no_journal && !judges_itself;
}

/* The pipeline then starts again from the model, and is given back the classes that it had. */
static kn_status recover_journal(kn_server *server, kn_error *error) {
    const kn_server_settings *settings = &server->settings;
    kn_pipeline *pipeline = server->pipeline;
    kn_model *model = kn_pipeline_model(pipeline);
    uint64_t sequence = model->sequence;
    KN_TRY(kn_journal_recover(model, settings->save, settings->notice, settings->context, error));
    if (model->sequence == sequence)
        return KN_OK;
    kn_classes had = {0};
    for (const char *name; (name = kn_pipeline_class_name(pipeline, had.count));)
        KN_TRY(kn_classes_add(&had, name, error));
    KN_TRY(kn_pipeline_revert(pipeline, error));
    for (uint32_t i = 0, class_index; i < had.count; i++)
        KN_TRY(kn_pipeline_class(pipeline, had.names[i], &class_index, error));
    return KN_OK;
}

static kn_status adopt_pipeline(kn_server *server, kn_error *error) {
    kn_statistics statistics;
    kn_pipeline_statistics(server->pipeline, &statistics, sizeof statistics);
    if (statistics.submitted || kn_pipeline_held_buffers(server->pipeline))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a server needs a pipeline that has had no frame");
    const kn_model *model = kn_pipeline_model(server->pipeline);
    kn_job_reader *reader = &server->reader;
    server->used = kn_pipeline_settings_of(server->pipeline);
    server->mode = kn_pipeline_mode(server->pipeline);
    if (keeps_journal(server))
        KN_TRY(recover_journal(server, error));
    reader->run = kn_pipeline_run_number(server->pipeline);
    KN_TRY(kn_pixel_reader_open(&reader->pixels, model, server->settings.max_pixels,
                                kn_pipeline_workers(server->pipeline), error));
    kn_model_network(model, &reader->network, sizeof reader->network);
    reader->keeps_crops = model->detector && server->mode->learns;
    if (model->detector && !(server->hints = calloc(server->used->batch, sizeof *server->hints)))
        return KN_FAIL_MEMORY(error, "a server");
    return kn_history_open(&server->history, &reader->network, server->used,
                           kn_model_sequence(model), error);
}

/* Each part gets those that it calls. */
static void wire_parts(kn_server *server) {
    const kn_server_settings *settings = &server->settings;
    kn_pipeline *pipeline = server->pipeline;
    kn_history *history = &server->history;
    kn_answer_writer *writer = &server->writer;
    kn_replies *replies = &server->replies;
    server->log = (kn_log){.listener = settings->notice, .context = settings->context};
    *replies = (kn_replies){&server->router, &server->log, .run = server->reader.run};
    *writer = (kn_answer_writer){pipeline, .history = history};
    server->intake = (kn_intake){history,
                                 writer,
                                 replies,
                                 settings->latency_us * UINT64_C(1000),
                                 kn_queue_bytes(settings),
                                 .filler = {.pipeline = pipeline},
                                 .hints = server->hints,
                                 .on_shot = kn_cameras_take,
                                 .cameras = &server->cameras};
    server->crops = (kn_crops){.most_bytes = kn_queue_bytes(settings) / 4};
    server->pending = (kn_pending){pipeline,        kn_pipeline_workers(pipeline),
                                   &server->reader, &server->previews,
                                   &server->router, .most_bytes = kn_queue_bytes(settings)};
    server->rewards = (kn_rewards){
        pipeline, history,        writer,
        replies,  &server->crops, .verdicts = {pipeline, settings, .replies = replies}};
    server->judges = (kn_judges){pipeline, history, writer, .replies = replies};
    server->watcher =
        (kn_watcher){pipeline, history, writer, replies, .previews = &server->previews};
    server->cameras = (kn_cameras){settings, &server->rewards, &server->publisher,
                                   kn_pipeline_model(pipeline)->detector != NULL,
                                   .mutex = PTHREAD_MUTEX_INITIALIZER};
}

static kn_status open_sockets(kn_server *server, kn_error *error) {
    const kn_server_settings *settings = &server->settings;
    KN_TRY(kn_zmq_open(&server->host.context, error));
    void *context = server->host.context;
    KN_TRY(kn_throttle_open(context, kn_queue_bytes(settings) / READ_AHEAD_SHARE, &server->log,
                            &server->throttle, error));
    server->router.throttle = server->throttle;
    if (settings->listen || settings->publish)
        kn_gate_open(&server->gate, settings->subscribe_count, &server->log);
    KN_TRY(kn_guard_open(&server->guard, context, settings, error));
    KN_TRY(kn_router_open(&server->router, context, &server->guard, settings, error));
    if (settings->publish)
        KN_TRY(kn_publisher_open(&server->publisher, context, &server->guard, settings,
                                 &server->log, error));
    return kn_subscriptions_open(&server->subscriptions, context, settings, server->throttle,
                                 &server->log, error);
}

/* The recording comes last, so that a port in use costs no file. */
static kn_status set_up(kn_server *server, const kn_server_settings *asked, kn_error *error) {
    KN_TRY(take_settings(asked, &server->settings, error));
    KN_TRY(adopt_pipeline(server, error));
    wire_parts(server);
    KN_TRY(kn_pending_open(&server->pending, error));
    KN_TRY(open_sockets(server, error));
    KN_TRY(kn_cameras_open(&server->cameras, error));
    if (!server->settings.record)
        return KN_OK;
    return kn_recorder_attach_dated(server->pipeline, server->settings.record, &server->recorder,
                                    error);
}

kn_status kn_server_open(kn_model *model, kn_pipeline *pipeline, const kn_server_settings *settings,
                         kn_server **opened, kn_error *error) {
    (void)model; /* the pipeline's */
    *opened = NULL;
    kn_server *server = calloc(1, sizeof *server);
    if (!server)
        return KN_FAIL_MEMORY(error, "a server");
    server->pipeline = pipeline;
    server->opened_at = kn_now();
    kn_previews_open(&server->previews, &server->reader.network);
    kn_status status = set_up(server, settings, error);
    if (status == KN_OK)
        *opened = server;
    else
        kn_server_close(server);
    return status;
}

/* The guard outlives the sockets that it protects. */
static void close_sockets(kn_server *server) {
    kn_subscriptions_close(&server->subscriptions);
    kn_publisher_close(&server->publisher);
    kn_router_close(&server->router);
    kn_guard_close(&server->guard);
    kn_zmq_close(server->host.context);
    kn_throttle_close(server->throttle);
    kn_gate_close(&server->gate);
    kn_router_free(&server->router);
}

void kn_server_close(kn_server *server) {
    if (!server)
        return;
    kn_recorder_close(server->recorder, NULL);
    kn_journal_close(&server->checkpointer.journal);
    kn_cameras_close(&server->cameras);
    close_sockets(server);
    kn_pending_close(&server->pending);
    kn_watcher_close(&server->watcher);
    kn_judges_close(&server->judges);
    for (size_t i = 0; i < server->undo.count; i++)
        kn_model_free(server->undo.models[i]);
    kn_rewards_close(&server->rewards);
    kn_crops_close(&server->crops);
    free(server->hints);
    kn_previews_close(&server->previews);
    kn_answer_writer_close(&server->writer);
    kn_history_close(&server->history);
    kn_job_reader_close(&server->reader);
    kn_replies_close(&server->replies);
    free(server);
}

const char *kn_server_endpoint(const kn_server *server) {
    return server->router.endpoint.text;
}

const char *kn_server_feed_endpoint(const kn_server *server) {
    return server->publisher.endpoint.text;
}

kn_status kn_server_set_cameras(kn_server *server, const kn_camera *cameras, size_t count,
                                kn_error *error) {
    if (server->mode->waits_for_rewards)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a server in exact mode can have no cameras");
    return kn_cameras_replace(&server->cameras, server, cameras, count, error);
}

void kn_server_stop(kn_server *server) {
    server->must_stop = true;
}

void kn_server_count(const kn_server *server, kn_server_counts *counts, size_t size) {
    kn_sized_give(counts, size, &server->log.counts, sizeof server->log.counts);
}

void kn_server_watch_sockets(kn_server *server) {
    kn_gate_watch(&server->gate);
    kn_router_watch(&server->router);
    kn_publisher_watch(&server->publisher);
    kn_subscriptions_watch(&server->subscriptions);
    kn_throttle_watch(server->throttle, kn_router_is_idle(&server->router));
}

/* --- Answers --- */

static void publish(kn_server *server, const kn_answer *answers, size_t count) {
    for (size_t done = 0; done < count; done += PUBLISHED_AT_ONCE) {
        kn_bytes *text = kn_bytes_reset(&server->replies.text);
        kn_write_answers(&server->writer, text, answers + done,
                         KN_MIN(count - done, PUBLISHED_AT_ONCE), NULL);
        kn_bytes_add_text(text, "}");
        kn_publisher_send(&server->publisher, text);
    }
}

kn_status kn_server_collect(kn_server *server, int timeout_ms, kn_error *error) {
    for (; kn_intake_in_flight(&server->intake) > 0; timeout_ms = 0) {
        size_t count;
        kn_status status = kn_pipeline_poll(server->pipeline, server->polled,
                                            KN_COUNT(server->polled), &count, timeout_ms, error);
        if (status != KN_OK)
            return status == KN_AGAIN ? KN_OK : status;
        kn_history_answer(&server->history, server->polled, count);
        server->log.counts.answers += count;
        kn_judges_deliver(&server->judges);
        kn_intake_reply(&server->intake);
        if (kn_publisher_is_wanted(&server->publisher))
            publish(server, server->polled, count);
    }
    return KN_OK;
}

/* --- Checkpoints. A server outlives one that fails. --- */

static void log_checkpoint(kn_log *log, kn_status status, const kn_error *cause) {
    if (status == KN_OK) {
        log->counts.checkpoints++;
        kn_log_recovery(log, KN_TROUBLE_CHECKPOINT);
    } else if (status != KN_AGAIN) {
        kn_log_trouble(log, KN_TROUBLE_CHECKPOINT, "a checkpoint failed, and will be tried again",
                       cause->message);
    }
}

static void collect_checkpoint(kn_server *server, bool may_wait) {
    kn_error cause;
    if (!server->is_saving)
        log_checkpoint(&server->log,
                       kn_checkpointer_collect(&server->checkpointer, may_wait, &cause), &cause);
}

kn_status kn_server_open_checkpoints(kn_server *server, kn_error *error) {
    kn_checkpointer_open(&server->checkpointer, server->pipeline, server->settings.save,
                         server->settings.checkpoint_ms);
    server->checkpointer.most_dated = server->settings.dated_checkpoints;
    return keeps_journal(server) ? kn_checkpointer_keep_journal(&server->checkpointer, error)
                                 : KN_OK;
}

void kn_server_tend_checkpoints(kn_server *server) {
    kn_checkpointer *checkpointer = &server->checkpointer;
    kn_error cause;
    collect_checkpoint(server, false);
    if (kn_journal_check(&checkpointer->journal, &cause) != KN_OK)
        kn_log_trouble(
            &server->log, KN_TROUBLE_JOURNAL,
            "the journal cannot be written, so checkpoints are saved sooner after each reward",
            cause.message);
    if (!checkpointer->is_writing && checkpointer->not_dated.status != KN_OK)
        kn_log_trouble(&server->log, KN_TROUBLE_DATED, "earlier checkpoints are not being kept",
                       checkpointer->not_dated.message);
    if (kn_pending_wants_save(&server->pending)) /* or slow checkpoints would keep it waiting */
        return;
    bool is_due = server->settings.checkpoint_ms && kn_checkpointer_is_due(checkpointer);
    if (!is_due && !kn_checkpointer_is_due_early(checkpointer))
        return;
    kn_status status = kn_checkpointer_start(checkpointer, &cause);
    if (status != KN_OK)
        log_checkpoint(&server->log, status, &cause);
}

void kn_server_await_checkpoint(kn_server *server) {
    collect_checkpoint(server, true);
}
