#include "net/server/pending.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/system.h"
#include "producers/pictures/searches.h"

enum { MOST_HELD = 16384 };

/* A connection is not read while it has this share of the memory, or so many requests a worker. */
enum { CONNECTION_SHARE = 8, HELD_A_WORKER = 2 };

/* Parsed JSON can take about this many times the bytes of its text. */
enum { JSON_GROWTH = 64 };

/* The most that a worker's search takes. */
enum { FINDER_BYTES = 64 << 20 };

/* A large pool leaves cores to the server's thread and to libzmq's. */
static uint32_t affordable_workers(const kn_pending *self) {
    uint32_t threads = self->threads;
    uint64_t each =
        self->model_reader->pixels.picture.max_pixels * KN_DECODER_BYTES_A_PIXEL + FINDER_BYTES;
    return (uint32_t)KN_MAX(KN_MIN(threads - (threads > 4 ? 2 : 0), kn_free_memory() / 2 / each),
                            1);
}

/* One worker is kept for whoever comes next. */
static uint32_t workers_a_client(const kn_pending *self) {
    return KN_MAX(self->most_on_workers - 1, 1);
}

kn_status kn_pending_open(kn_pending *self, kn_error *error) {
    const kn_job_reader *model = self->model_reader;
    uint32_t threads = self->threads = kn_workers_threads(self->workers);
    if (!(self->readers = calloc(threads + 1, sizeof *self->readers)))
        return KN_FAIL_MEMORY(error, "a server");
    for (kn_job_reader *reader = self->readers; reader <= self->readers + threads; reader++) {
        reader->network = model->network;
        reader->run = model->run;
        reader->keeps_crops = model->keeps_crops;
        reader->pixels.search_settings = model->pixels.search_settings;
        reader->pixels.settings = model->pixels.settings;
        reader->pixels.settings.workers = NULL;
        reader->pixels.clock = self->workers;
        reader->pixels.worker = (uint32_t)(reader - self->readers);
        reader->pixels.picture.max_pixels = model->pixels.picture.max_pixels;
    }
    self->most_on_workers = affordable_workers(self);
    self->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return self->wake < 0 ? KN_FAIL_SYSTEM(error, errno, "cannot open a server") : KN_OK;
}

void kn_pending_close(kn_pending *self) {
    if (!self->readers)
        return;
    for (uint32_t worker = 0; worker <= self->threads; worker++)
        kn_job_reader_close(&self->readers[worker]);
    free(self->readers);
    if (self->wake >= 0)
        close(self->wake);
}

/* --- The queues --- */

kn_queue *kn_pending_queue_of(const kn_pending *self, const kn_route *route) {
    for (kn_queue *queue = self->queues; queue; queue = queue->next) {
        const kn_route *own = queue->first->request.requester.route;
        if (own && route ? kn_route_equals(own, route) : own == route)
            return queue;
    }
    return NULL;
}

/* `sign` is 1 or -1. The sender of too much is held back, and the others are still heard. */
static void account_for(kn_pending *self, const kn_held *held, int sign) {
    const kn_route *route = held->request.requester.route;
    self->count += (uint64_t)sign;
    self->bytes += (uint64_t)sign * held->bytes;
    self->published += route ? 0 : (uint64_t)sign;
    if (!route)
        return;
    kn_connection *connection = kn_router_connection(self->router, route);
    connection->held += (uint32_t)sign;
    connection->held_bytes += (uint64_t)sign * held->bytes;
    kn_throttle_pause(route->connection,
                      connection->held > HELD_A_WORKER * self->most_on_workers ||
                          connection->held_bytes > self->most_bytes / CONNECTION_SHARE);
}

static void take_over(kn_held *held, kn_parsed *request) {
    held->request = *request;
    held->request.parts = held->parts;
    request->json = NULL;
    request->shot = NULL;
    request->lesson = NULL;
    if (request->requester.route) {
        held->route = *request->requester.route;
        held->request.requester.route = &held->route;
    }
    held->bytes = sizeof *held;
    for (size_t i = 0; i < KN_COUNT(held->parts); i++) {
        zmq_msg_init(&held->parts[i]);
        if (i < request->count)
            zmq_msg_move(&held->parts[i], &request->parts[i]);
        held->bytes += zmq_msg_size(&held->parts[i]);
    }
    if (held->request.json)
        held->bytes += JSON_GROWTH * zmq_msg_size(&held->parts[0]);
}

kn_status kn_pending_hold(kn_pending *self, kn_parsed *request, kn_wait wait, kn_error *error) {
    kn_queue *queue = kn_pending_queue_of(self, request->requester.route);
    kn_held *held = calloc(1, sizeof *held);
    if (!held || (!queue && !(queue = calloc(1, sizeof *queue)))) {
        free(held);
        return KN_FAIL_MEMORY(error, "a request");
    }
    held->pending = self;
    held->wait = wait;
    take_over(held, request);
    if (!queue->first) {
        queue->next = self->queues;
        queue->served_at = self->starts;
        self->queues = queue;
    }
    *(queue->first ? &queue->last->next : &queue->first) = held;
    queue->last = held;
    account_for(self, held, 1);
    return KN_OK;
}

static void leave_worker(kn_pending *self, kn_queue *queue, kn_held *held) {
    kn_workers_cancel(self->workers, &held->work);
    kn_detector_release(held->detector);
    held->detector = NULL;
    held->wait = KN_WAITS_ITS_TURN;
    queue->on_workers--;
    self->on_workers--;
}

bool kn_pending_drop_first(kn_pending *self, kn_queue *queue) {
    kn_held *held = queue->first;
    if (held->wait == KN_WAITS_ON_WORKER)
        leave_worker(self, queue, held);
    account_for(self, held, -1);
    queue->first = held->next;
    if (held->job)
        kn_job_free(held->job);
    kn_preview_free(&held->preview);
    kn_parsed_free(&held->request);
    for (size_t i = 0; i < KN_COUNT(held->parts); i++)
        zmq_msg_close(&held->parts[i]);
    free(held);
    if (queue->first)
        return true;
    kn_queue **link = &self->queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    free(queue);
    return false;
}

bool kn_pending_wants_save(const kn_pending *self) {
    for (const kn_queue *queue = self->queues; queue; queue = queue->next)
        if (queue->first->wait == KN_WAITS_FOR_SAVE)
            return true;
    return false;
}

bool kn_pending_is_full(const kn_pending *self) {
    return self->bytes > self->most_bytes || self->count >= MOST_HELD;
}

bool kn_pending_takes_published(const kn_pending *self) {
    return self->published < workers_a_client(self) && !kn_pending_is_full(self);
}

/* --- The workers --- */

static void read_frames(kn_held *held, kn_job_reader *reader) {
    kn_pending *self = held->pending;
    const kn_parsed *request = &held->request;
    reader->pixels.search_settings.keep_upright =
        !request->requester.route; /* a publisher's are video */
    reader->pixels.shot = request->shot;
    kn_job *job = kn_job_create(request->requester, &held->parts[1]);
    kn_status status =
        job ? kn_job_read_json(job, reader, request->json, kn_view_of(held->parts), &held->outcome)
            : KN_FAIL_MEMORY(&held->outcome, "a request");
    if (status == KN_OK && job->is_picture)
        kn_previews_prepare(self->previews, &reader->pixels.picture, kn_job_found(job),
                            &held->preview);
    if (status == KN_OK)
        held->job = job;
    else if (job)
        kn_job_free(job);
}

static void do_work(kn_work *work, uint32_t worker) {
    kn_held *held = (kn_held *)work;
    kn_pending *self = held->pending;
    kn_job_reader *reader = &self->readers[worker];
    reader->pixels.search_settings.detector = held->detector;
    reader->pixels.search_settings.knows_symbols = held->knows_symbols;
    if (held->request.lesson)
        kn_field_lesson_align(held->request.lesson, &reader->pixels);
    else
        read_frames(held, reader);
    held->is_read = true;
    eventfd_write(self->wake, 1);
}

/* A picture's search must know what the client's earlier rewards have taught. */
static kn_held *first_for_worker(const kn_queue *queue) {
    for (kn_held *held = queue->first; held; held = held->next) {
        bool has_frames = kn_request_has_frames(&held->request);
        if (held->wait == KN_WAITS_FOR_WORKER && (has_frames || held == queue->first))
            return held;
        if (!has_frames)
            break;
    }
    return NULL;
}

/* The client with the fewest workers, and of those the one that has waited longest. */
static kn_queue *whose_turn(const kn_pending *self) {
    kn_queue *best = NULL;
    for (kn_queue *each = self->queues; each; each = each->next) {
        bool is_better =
            !best || each->on_workers < best->on_workers ||
            (each->on_workers == best->on_workers && each->served_at <= best->served_at);
        if (is_better && each->on_workers < workers_a_client(self) && first_for_worker(each))
            best = each;
    }
    return best;
}

static void start(kn_pending *self, kn_queue *queue) {
    kn_held *held = first_for_worker(queue);
    held->wait = KN_WAITS_ON_WORKER;
    held->work.run = do_work;
    kn_pipeline_detector(self->pipeline, &held->detector,
                         NULL); /* a failure ends the server anyway */
    held->knows_symbols = kn_pipeline_class_name(self->pipeline, 10);
    queue->on_workers++;
    self->on_workers++;
    queue->served_at = ++self->starts;
    if (!kn_workers_post(self->workers, &held->work))
        kn_workers_finish(self->workers, &held->work);
}

void kn_pending_tend(kn_pending *self, bool may_start) {
    eventfd_t done;
    eventfd_read(self->wake, &done);
    for (kn_queue *queue = self->queues; queue; queue = queue->next)
        for (kn_held *held = queue->first; held && queue->on_workers; held = held->next)
            if (held->wait == KN_WAITS_ON_WORKER && held->is_read)
                leave_worker(self, queue, held);
    kn_queue *queue;
    while (may_start && self->on_workers < self->most_on_workers && (queue = whose_turn(self)))
        start(self, queue);
}
