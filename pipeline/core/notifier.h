/* Turns "poll has something to say" into a readable descriptor, by a thread that waits for it. */
#ifndef KN_PIPELINE_CORE_NOTIFIER_H
#define KN_PIPELINE_CORE_NOTIFIER_H

#include "base/system.h"

/* Called with the mutex held, which it may let go of for a short while. KN_OK if there is news,
 * KN_AGAIN to be called again, and KN_ENDED if there will be none before the next wake. */
typedef kn_status kn_news_check(void *context);

/* Guarded by the mutex that it is started with. Zeroed, it does nothing. */
typedef struct kn_notifier {
    bool is_running, is_stopping, is_readable;
    int descriptor;
    pthread_t thread;
    pthread_mutex_t *mutex;
    pthread_cond_t change;
    kn_news_check *check;
    void *context;
} kn_notifier;

kn_status kn_notifier_start(kn_notifier *notifier, pthread_mutex_t *mutex, kn_news_check *check,
                            void *context, kn_error *error);

/* Poll may have something new to say. */
static inline void kn_notifier_wake(kn_notifier *notifier) {
    if (notifier->is_running && !notifier->is_readable)
        pthread_cond_signal(&notifier->change);
}

/* Poll had nothing to say. */
void kn_notifier_clear(kn_notifier *notifier);

/* Without the mutex. */
void kn_notifier_close(kn_notifier *notifier);

#endif
