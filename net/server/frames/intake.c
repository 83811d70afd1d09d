#include "net/server/frames/intake.h"

#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "net/server/frames/readings.h"

static uint64_t weight_of(const kn_job *job) {
    return sizeof *job + zmq_msg_size(&job->payload) + job->converted.capacity +
           job->listed_tags.capacity;
}

/* Only in exact mode do several jobs wait: there the socket must be read on, since rewards come by
 * it. One alone may be larger than the queue. */
kn_status kn_intake_add(kn_intake *intake, kn_job *job, kn_error *error) {
    if (intake->waiting && intake->held_bytes + weight_of(job) > intake->queue_bytes)
        return KN_FAIL(
            error, KN_ERR_LIMIT,
            "the waiting frames fill the queue's %llu MiB: wait for answers before sending more",
            (unsigned long long)intake->queue_bytes >> 20);
    kn_log_warning(intake->replies->log, job->warning);
    job->first = kn_intake_next_sequence(intake);
    if (job->annotation)
        job->annotation->first = job->first;
    intake->waiting_frames += job->count;
    intake->held_bytes += weight_of(job);
    *(intake->oldest ? &intake->newest->next : &intake->oldest) = job;
    intake->newest = job;
    if (!intake->waiting)
        intake->waiting = job;
    return KN_OK;
}

/* For the last `count` frames of the buffer. A buffer without any costs nothing. */
static void fill_hints(kn_intake *intake, const kn_job *job, size_t count) {
    kn_filler *filler = &intake->filler;
    const kn_hint *own = job->annotation ? job->annotation->hints : NULL;
    size_t first = filler->filled - count;
    if (first == 0)
        filler->hints = NULL;
    if (!intake->hints || !(own || intake->source_hints || filler->hints))
        return;
    if (!filler->hints)
        filler->hints = memset(intake->hints, 0, first * sizeof(kn_hint));
    for (size_t i = 0, frame = job->admitted; i < count; i++, frame++)
        intake->hints[first + i] =
            own ? own[frame]
            : intake->source_hints
                ? intake->source_hints[(job->first + frame) % intake->source_hint_count]
                : (kn_hint){0};
}

static void fill(kn_intake *intake, kn_job *job) {
    kn_filler *filler = &intake->filler;
    if (filler->filled == 0)
        intake->filling_since = kn_now();
    const uint8_t *frames = job->frames + job->admitted * job->frame_bytes;
    uint64_t *tags = filler->buffer.tags + filler->filled;
    size_t count = kn_filler_copy(filler, frames, job->frame_bytes, job->count - job->admitted);
    fill_hints(intake, job, count);
    if (job->tags)
        memcpy(tags, job->tags + job->admitted * sizeof *tags, count * sizeof *tags);
    for (size_t i = 0; !job->tags && i < count; i++)
        tags[i] = job->tag;
    kn_history_admit(intake->history, frames, job->frame_bytes, job->is_packed, tags,
                     job->annotation, count);
    job->admitted += count;
    intake->waiting_frames -= count;
    intake->replies->log->counts.frames += count;
}

/* KN_AGAIN when no buffer is free. */
static kn_status admit_job(kn_intake *intake, kn_job *job, kn_error *error) {
    kn_filler *filler = &intake->filler;
    while (job->admitted < job->count) {
        KN_TRY(kn_filler_reserve(filler, job->is_packed, 0, error));
        fill(intake, job);
        if (filler->filled == filler->buffer.capacity)
            KN_TRY(kn_filler_submit(filler, error));
    }
    intake->waiting = job->next;
    if (!job->wants_frames) {
        intake->held_bytes -= weight_of(job);
        kn_job_shed_frames(job);
        intake->held_bytes += weight_of(job);
    }
    return KN_OK;
}

kn_status kn_intake_admit(kn_intake *intake, kn_error *error) {
    kn_status status = KN_OK;
    while (status == KN_OK && intake->waiting)
        status = admit_job(intake, intake->waiting, error);
    kn_intake_reply(intake); /* a picture without digits */
    return status == KN_AGAIN ? KN_OK : status;
}

kn_status kn_intake_flush(kn_intake *intake, kn_error *error) {
    uint64_t due = intake->filling_since + intake->latency;
    if (intake->filler.filled && (kn_intake_in_flight(intake) == 0 || kn_now() >= due))
        return kn_filler_submit(&intake->filler, error);
    return KN_OK;
}

static void reply_to(kn_intake *intake, const kn_job *job) {
    kn_replies *replies = intake->replies;
    kn_bytes *payload = kn_bytes_reset(&replies->payload), *text = kn_bytes_reset(&replies->text);
    kn_answer *answers = kn_bytes_extend(payload, job->count * sizeof *answers);
    if (!answers) {
        kn_reply(replies, job->requester.route, payload, NULL); /* which tells of the failure */
        return;
    }
    for (size_t i = 0; i < job->count; i++)
        answers[i] = kn_history_recall(intake->history, job->first + i);
    if (job->is_binary) {
        kn_wire_header header = kn_wire_header_for(KN_WIRE_ANSWERS, job->count, replies->run);
        header.ref = (uint32_t)job->requester.ref;
        kn_write_class_names(intake->writer, payload);
        kn_reply_binary(replies, job->requester.route, header, payload,
                        job->takes_warning ? job->warning : NULL);
        return;
    }
    kn_write_answers(intake->writer, text, answers, job->count,
                     job->wants_frames ? job->frames : NULL);
    if (job->is_picture) {
        kn_picture_digits picture = kn_digits_of(job->annotation);
        kn_write_readings(intake->writer, text, &picture);
    }
    if (job->shot)
        kn_json_add_members(text, json_pack("{ss}", "camera", job->shot->camera));
    if (job->warning)
        kn_json_add_members(text, json_pack("{so}", "warning", kn_json_string(job->warning)));
    kn_reply_written(replies, job->requester);
}

void kn_intake_reply(kn_intake *intake) {
    for (kn_job *job; (job = intake->oldest) != intake->waiting;) {
        if (job->first + job->count > intake->history->answered)
            return;
        if (job->shot)
            intake->on_shot(intake->cameras, job->shot, job->annotation);
        if (job->requester.route)
            reply_to(intake, job);
        intake->held_bytes -= weight_of(job);
        intake->oldest = job->next;
        kn_job_free(job);
    }
}

void kn_intake_abandon(kn_intake *intake) {
    kn_error cause;
    kn_error_write(&cause, KN_ENDED, 0, "the server stopped before it could answer");
    for (kn_job *job; (job = intake->oldest);) {
        if (job->requester.route)
            kn_refuse(intake->replies, job->requester, &cause);
        intake->oldest = job->next;
        kn_job_free(job);
    }
    intake->waiting = NULL;
    intake->waiting_frames = intake->held_bytes = 0;
}
