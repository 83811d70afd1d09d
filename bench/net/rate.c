/* Frames a second, in process and through clients. The clock runs until all that was sent is back.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "bench/net/trial.h"
#include "bench/timing.h"

enum { MOST_AT_ONCE = 4096, WINDOW = 8, PATIENCE_MS = 10000, CREDIT = 1 << 24 };

typedef struct driver {
    const workload *work;
    kn_mode mode;
    kn_client *client;
    pthread_t thread;
    size_t message_frames, next_frame;
    uint64_t sent, settled, counted; /* frames */
    double end;
    kn_error outcome;
    uint64_t tags[MOST_AT_ONCE];
    kn_answer answers[MOST_AT_ONCE];
    kn_reward rewards[MOST_AT_ONCE];
} driver;

/* The next run of the file's frames, round and round, each tagged with its index. */
static const uint8_t *take_frames(driver *d, size_t most, uint64_t *tags, size_t *count) {
    size_t first = d->next_frame;
    *count = KN_MIN(most, d->work->count - first);
    for (size_t i = 0; i < *count; i++)
        tags[i] = first + i;
    d->next_frame = first + *count < d->work->count ? first + *count : 0;
    d->sent += *count;
    return d->work->frames + first * d->work->pixels;
}

static void judge(driver *d, const kn_answer *answers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bool is_right = answers[i].class_index == d->work->classes[answers[i].tag];
        d->rewards[i] = (kn_reward){answers[i].sequence, is_right ? KN_RIGHT : KN_WRONG, 0};
    }
}

static void count_outcomes(driver *d, const uint8_t *outcomes, size_t count) {
    d->settled += count;
    for (size_t i = 0; i < count; i++)
        d->counted += outcomes[i] == KN_LEARNED;
}

/* --- In process --- */

static kn_status fill_pipeline(driver *d, kn_pipeline *pipeline, kn_error *error) {
    while (timing_now() < d->end) {
        kn_buffer buffer;
        size_t count;
        kn_status status = kn_pipeline_acquire(pipeline, &buffer, 0, error);
        if (status != KN_OK)
            return status == KN_AGAIN ? KN_OK : status;
        const uint8_t *frames = take_frames(d, buffer.capacity, buffer.tags, &count);
        memcpy(buffer.frames, frames, count * d->work->pixels);
        KN_TRY(kn_pipeline_submit(pipeline, count, error));
    }
    return KN_OK;
}

static kn_status drive_pipeline(driver *d, kn_pipeline *pipeline, kn_error *error) {
    for (;;) {
        KN_TRY(fill_pipeline(d, pipeline, error));
        if (d->settled == d->sent && timing_now() >= d->end)
            return KN_OK;
        if (d->settled == d->sent)
            continue;
        size_t count;
        uint8_t outcomes[MOST_AT_ONCE] = {KN_LEARNED};
        KN_TRY(kn_pipeline_poll(pipeline, d->answers, MOST_AT_ONCE, &count, KN_FOREVER, error));
        if (d->mode != KN_MODE_READING) {
            judge(d, d->answers, count);
            KN_TRY(kn_pipeline_offer(pipeline, d->rewards, count, outcomes, error));
        }
        count_outcomes(d, outcomes, count);
    }
}

/* --- Through a client --- */

/* In exact mode a message's last answers wait for its first rewards, so the client is a judge. */
static kn_status take_event(driver *d, const kn_event *event, kn_error *error) {
    if (event->kind == KN_EVENT_LOST)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "the connection was lost");
    if (event->kind == KN_EVENT_OUTCOMES) {
        count_outcomes(d, event->outcomes, event->count);
    } else if (d->mode == KN_MODE_READING) {
        d->settled += event->count;
        d->counted += event->count;
    } else if ((event->kind == KN_EVENT_DELIVERY) == (d->mode == KN_MODE_EXACT)) {
        judge(d, event->answers, event->count);
        return kn_client_reward(d->client, d->rewards, event->count, NULL, 0, error);
    }
    return KN_OK;
}

static kn_status drive_client(driver *d, kn_error *error) {
    if (d->mode == KN_MODE_EXACT)
        KN_TRY(kn_client_judge(d->client, CREDIT, 0, error));
    for (;;) {
        while (d->sent - d->settled < WINDOW * d->message_frames && timing_now() < d->end &&
               (d->mode != KN_MODE_EXACT || d->sent + d->message_frames < CREDIT)) {
            size_t count;
            const uint8_t *frames = take_frames(d, d->message_frames, d->tags, &count);
            KN_TRY(kn_client_send(d->client, frames, d->tags, count, error));
        }
        if (d->settled == d->sent)
            return KN_OK;
        kn_event event;
        kn_status status = kn_client_receive(d->client, &event, sizeof event, PATIENCE_MS, error);
        if (status == KN_AGAIN)
            return KN_FAIL(error, KN_ERR_DEADLINE, "the server does not answer");
        KN_TRY(status);
        KN_TRY(take_event(d, &event, error));
    }
}

static void *run_client(void *argument) {
    driver *d = argument;
    d->outcome.status = drive_client(d, &d->outcome);
    return NULL;
}

static kn_status connect_client(driver *d, const trial *t, path way, kn_error *error) {
    kn_client_settings settings;
    kn_client_defaults(&settings, sizeof settings);
    settings.endpoint = kn_server_endpoint(t->server);
    settings.raw = !way.packed;
    KN_TRY(kn_client_open(&settings, &d->client, error));
    kn_status status = kn_client_connect(d->client, PATIENCE_MS, error);
    return status == KN_AGAIN ? KN_FAIL(error, KN_ERR_DEADLINE, "cannot connect") : status;
}

static kn_status run_clients(driver *drivers, size_t count, kn_error *error) {
    size_t started = 0;
    while (started < count && (errno = pthread_create(&drivers[started].thread, NULL, run_client,
                                                      drivers + started)) == 0)
        started++;
    kn_status status =
        started == count ? KN_OK : KN_FAIL_SYSTEM(error, errno, "cannot start a thread");
    for (driver *d = drivers; d < drivers + started; d++) {
        pthread_join(d->thread, NULL);
        if (d->outcome.status != KN_OK) {
            *error = d->outcome;
            status = error->status;
        }
    }
    return status;
}

static kn_status drive(const workload *work, const trial *t, path way, driver *drivers,
                       double *rate, kn_error *error) {
    size_t count = way.transport && way.mode != KN_MODE_EXACT ? work->clients : 1;
    for (size_t i = 0; i < count; i++) {
        drivers[i].work = work;
        drivers[i].mode = way.mode;
        drivers[i].message_frames = KN_MIN(t->used.batch, MOST_AT_ONCE);
        drivers[i].next_frame = work->count * i / count;
        if (way.transport)
            KN_TRY(connect_client(&drivers[i], t, way, error));
    }
    double start = timing_now(), frames = 0;
    for (size_t i = 0; i < count; i++)
        drivers[i].end = start + work->seconds;
    KN_TRY(way.transport ? run_clients(drivers, count, error)
                         : drive_pipeline(drivers, t->pipeline, error));
    for (size_t i = 0; i < count; i++)
        frames += (double)drivers[i].counted;
    *rate = frames / (timing_now() - start);
    return KN_OK;
}

kn_status measure_rate(const workload *work, path way, double *rate, kn_error *error) {
    driver *drivers = calloc(MOST_CLIENTS, sizeof *drivers);
    if (!drivers)
        return KN_FAIL_MEMORY(error, "the benchmark");
    trial t;
    kn_status status = trial_open(&t, work, way, error);
    if (status == KN_OK)
        status = drive(work, &t, way, drivers, rate, error);
    for (size_t i = 0; i < MOST_CLIENTS; i++)
        kn_client_close(drivers[i].client);
    free(drivers);
    return trial_close(&t, status, error);
}
