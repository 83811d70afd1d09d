/* Many clients' frames go into shared buffers, and each message is answered once it is whole. */
#include <string.h>

#include "net/server/server.h"

/* Only exact mode comes near it: there the socket must be read on, since rewards come by it. */
#define MOST_WAITING_BYTES (UINT64_C(256) << 20)

static uint64_t weight_of(const kn_job *job) {
    return sizeof *job + zmq_msg_size(&job->payload) + job->converted.capacity;
}

kn_status kn_intake_add(kn_server *server, kn_job *job, kn_error *error) {
    kn_intake *intake = &server->intake;
    if (intake->waiting_bytes + weight_of(job) > MOST_WAITING_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "256 MiB of frames are waiting already: wait for answers before sending "
                       "more");
    job->first = server->ledger.admitted + intake->waiting_frames;
    if (job->note)
        job->note->first = job->first;
    intake->waiting_frames += job->count;
    intake->waiting_bytes += weight_of(job);
    *(intake->oldest ? &intake->newest->next : &intake->oldest) = job;
    intake->newest = job;
    if (!intake->waiting)
        intake->waiting = job;
    return KN_OK;
}

static kn_status submit(kn_server *server, kn_error *error) {
    kn_intake *intake = &server->intake;
    size_t count = intake->filled;
    intake->filled = 0;
    return (intake->is_packed ? kn_pipeline_submit_packed : kn_pipeline_submit)(server->pipeline,
                                                                                count, error);
}

/* A buffer holds pixels or packed frames, never both. KN_AGAIN if none is free. */
static kn_status make_room(kn_server *server, const kn_job *job, kn_error *error) {
    kn_intake *intake = &server->intake;
    if (intake->filled && intake->is_packed != job->is_packed)
        KN_TRY(submit(server, error));
    if (intake->filled)
        return KN_OK;
    KN_TRY(kn_pipeline_acquire(server->pipeline, &intake->buffer, 0, error));
    intake->is_packed = job->is_packed;
    intake->filling_since = kn_now();
    return KN_OK;
}

static void fill(kn_server *server, kn_job *job) {
    kn_intake *intake = &server->intake;
    size_t count = KN_MIN(job->count - job->admitted, intake->buffer.capacity - intake->filled);
    const uint8_t *frames = job->frames + job->admitted * job->frame_bytes;
    uint64_t *tags = intake->buffer.tags + intake->filled;
    memcpy(intake->buffer.frames + intake->filled * job->frame_bytes, frames,
           count * job->frame_bytes);
    if (job->tags)
        memcpy(tags, job->tags + job->admitted * sizeof *tags, count * sizeof *tags);
    for (size_t i = 0; !job->tags && i < count; i++)
        tags[i] = job->tag;
    kn_ledger_admit(&server->ledger, frames, job->frame_bytes, job->is_packed, tags, job->note,
                    count);
    job->admitted += count;
    intake->filled += count;
    intake->waiting_frames -= count;
    server->counts.frames += count;
}

static void reply_to_finished(kn_server *server) {
    kn_intake *intake = &server->intake;
    for (kn_job *job; (job = intake->oldest) != intake->waiting;) {
        if (job->first + job->count > server->ledger.answered)
            return;
        if (job->asker.route)
            kn_reply_answers(server, job);
        intake->oldest = job->next;
        kn_job_free(job);
    }
}

static kn_status admit_job(kn_server *server, kn_job *job, kn_error *error) {
    kn_intake *intake = &server->intake;
    while (job->admitted < job->count) {
        KN_TRY(make_room(server, job, error));
        fill(server, job);
        if (intake->filled == intake->buffer.capacity)
            KN_TRY(submit(server, error));
    }
    intake->waiting_bytes -= weight_of(job);
    intake->waiting = job->next;
    kn_job_shed_frames(job);
    return KN_OK;
}

kn_status kn_intake_admit(kn_server *server, kn_error *error) {
    kn_status status = KN_OK;
    while (status == KN_OK && server->intake.waiting)
        status = admit_job(server, server->intake.waiting, error);
    reply_to_finished(server); /* a picture without digits */
    return status == KN_AGAIN ? KN_OK : status;
}

kn_status kn_intake_flush(kn_server *server, kn_error *error) {
    const kn_intake *intake = &server->intake;
    uint64_t due = intake->filling_since + server->settings.latency_us * UINT64_C(1000);
    if (intake->filled && (kn_in_flight(server) == 0 || kn_now() >= due))
        return submit(server, error);
    return KN_OK;
}

kn_status kn_intake_collect(kn_server *server, int timeout_ms, kn_error *error) {
    for (; kn_in_flight(server) > 0; timeout_ms = 0) {
        size_t count;
        kn_status status = kn_pipeline_poll(server->pipeline, server->polled,
                                            KN_COUNT(server->polled), &count, timeout_ms, error);
        if (status != KN_OK)
            return status == KN_AGAIN ? KN_OK : status;
        kn_ledger_answer(&server->ledger, server->polled, count);
        server->counts.answers += count;
        server->progress_at = kn_now();
        kn_judges_deliver(server);
        reply_to_finished(server);
        kn_feeds_publish(server, server->polled, count);
    }
    return KN_OK;
}

void kn_intake_abandon(kn_server *server) {
    kn_error cause;
    kn_error_write(&cause, KN_ENDED, 0, "the server stopped before it could answer");
    for (kn_job *job = server->intake.oldest, *next; job; job = next) {
        next = job->next;
        if (job->asker.route)
            kn_refuse(server, job->asker, &cause);
        kn_job_free(job);
    }
    server->intake = (kn_intake){0};
}
