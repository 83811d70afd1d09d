#include "pipeline/core/notifier.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"

static void *watch(void *argument) {
    kn_notifier *notifier = argument;
    pthread_mutex_lock(notifier->mutex);
    while (!notifier->is_stopping) {
        kn_status news = notifier->is_readable ? KN_ENDED : notifier->check(notifier->context);
        if (news == KN_ENDED)
            pthread_cond_wait(&notifier->change, notifier->mutex);
        else if (news == KN_OK)
            notifier->is_readable = eventfd_write(notifier->descriptor, 1) == 0;
    }
    pthread_mutex_unlock(notifier->mutex);
    return NULL;
}

kn_status kn_notifier_start(kn_notifier *notifier, pthread_mutex_t *mutex, kn_news_check *check,
                            void *context, kn_error *error) {
    *notifier = (kn_notifier){.mutex = mutex, .check = check, .context = context};
    notifier->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (notifier->descriptor < 0)
        return KN_FAIL_SYSTEM(error, errno, "cannot make a descriptor for the answers");
    kn_condition_init(&notifier->change);
    kn_status status = kn_thread_start(&notifier->thread, watch, notifier, error);
    notifier->is_running = status == KN_OK;
    if (status != KN_OK) {
        pthread_cond_destroy(&notifier->change);
        close(notifier->descriptor);
    }
    return status;
}

void kn_notifier_clear(kn_notifier *notifier) {
    eventfd_t count;
    if (!notifier->is_readable)
        return;
    eventfd_read(notifier->descriptor, &count);
    notifier->is_readable = false;
    kn_notifier_wake(notifier);
}

void kn_notifier_close(kn_notifier *notifier) {
    if (!notifier->is_running)
        return;
    pthread_mutex_lock(notifier->mutex);
    notifier->is_stopping = true;
    pthread_cond_signal(&notifier->change);
    pthread_mutex_unlock(notifier->mutex);
    pthread_join(notifier->thread, NULL);
    pthread_cond_destroy(&notifier->change);
    close(notifier->descriptor);
}
