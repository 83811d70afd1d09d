/* Turns "poll has something to say" into a readable descriptor, by a thread that waits for it. */
#ifndef KN_PIPELINE_CORE_NOTIFIER_H
#define KN_PIPELINE_CORE_NOTIFIER_H

#include "base/system.h"
#include "kenyon/pipeline.h"

/* Guarded by the pipeline's mutex. Zeroed, it does nothing. */
typedef struct kn_notifier {
    bool is_running, is_stopping, is_readable;
    int descriptor;
    pthread_t thread;
    pthread_cond_t change;
} kn_notifier;

/* Poll may have something new to say. */
static inline void kn_notifier_wake(kn_notifier *notifier) {
    if (notifier->is_running && !notifier->is_readable)
        pthread_cond_signal(&notifier->change);
}

/* Poll had nothing to say. */
void kn_notifier_clear(kn_notifier *notifier);

/* Without the mutex. */
void kn_notifier_close(kn_pipeline *pipeline);

#endif
