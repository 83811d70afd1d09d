#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"
#include "pipeline/core/pipeline.h"

/* How soon the thread sees that it is to stop while the engine is stuck. */
enum { PATIENCE_MS = 100 };

static bool is_over(const kn_pipeline *pipeline) {
    return pipeline->failure.status != KN_OK ||
           (pipeline->finished && pipeline->polled == pipeline->submitted);
}

/* False if the span is not there yet, or was polled meanwhile. A failure is left for poll. */
static bool await_next_span(kn_pipeline *pipeline) {
    kn_schedule *schedule = pipeline->engine->schedule;
    uint64_t span = pipeline->polled_spans;
    kn_ticket ticket = pipeline->spans[span % KN_COUNT(pipeline->spans)].ticket;
    kn_error ignored;
    pthread_mutex_unlock(&pipeline->mutex);
    kn_status status = schedule->wait(schedule, ticket, kn_deadline(PATIENCE_MS), &ignored);
    pthread_mutex_lock(&pipeline->mutex);
    return status != KN_AGAIN && pipeline->polled_spans == span;
}

static void *watch(void *argument) {
    kn_pipeline *pipeline = argument;
    kn_notifier *notifier = &pipeline->notifier;
    pthread_mutex_lock(&pipeline->mutex);
    while (!notifier->is_stopping) {
        bool has_span = pipeline->polled_spans < pipeline->asked_spans;
        if (notifier->is_readable || !(has_span || is_over(pipeline)))
            pthread_cond_wait(&notifier->change, &pipeline->mutex);
        else if (is_over(pipeline) || await_next_span(pipeline))
            notifier->is_readable = eventfd_write(notifier->descriptor, 1) == 0;
    }
    pthread_mutex_unlock(&pipeline->mutex);
    return NULL;
}

static kn_status start(kn_pipeline *pipeline, kn_error *error) {
    kn_notifier *notifier = &pipeline->notifier;
    notifier->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (notifier->descriptor < 0)
        return KN_FAIL_SYSTEM(error, errno, "cannot make a descriptor for the answers");
    kn_condition_init(&notifier->change);
    kn_status status = kn_thread_start(&notifier->thread, watch, pipeline, error);
    notifier->is_running = status == KN_OK;
    if (status != KN_OK) {
        pthread_cond_destroy(&notifier->change);
        close(notifier->descriptor);
    }
    return status;
}

kn_status kn_pipeline_descriptor(kn_pipeline *pipeline, int *descriptor, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    kn_status status = pipeline->notifier.is_running ? KN_OK : start(pipeline, error);
    *descriptor = status == KN_OK ? pipeline->notifier.descriptor : -1;
    return kn_pipeline_leave(pipeline, status);
}

void kn_notifier_clear(kn_notifier *notifier) {
    eventfd_t count;
    if (!notifier->is_readable)
        return;
    eventfd_read(notifier->descriptor, &count);
    notifier->is_readable = false;
    kn_notifier_wake(notifier);
}

void kn_notifier_close(kn_pipeline *pipeline) {
    kn_notifier *notifier = &pipeline->notifier;
    if (!notifier->is_running)
        return;
    pthread_mutex_lock(&pipeline->mutex);
    notifier->is_stopping = true;
    pthread_cond_signal(&notifier->change);
    pthread_mutex_unlock(&pipeline->mutex);
    pthread_join(notifier->thread, NULL);
    pthread_cond_destroy(&notifier->change);
    close(notifier->descriptor);
}
