/* Saves a learning pipeline's model in each period in which a reward came. A save that fails is
 * reported, and is due again a period later; whether to go on till then is the caller's choice.
 * Only the judge's thread calls. */
#ifndef KN_PIPELINE_RUN_CHECKPOINTER_H
#define KN_PIPELINE_RUN_CHECKPOINTER_H

#include <stdatomic.h>

#include "base/system.h"
#include "kenyon/pipeline.h"

typedef struct kn_checkpointer {
    kn_pipeline *pipeline;
    const char *path; /* NULL if nothing is saved */
    uint64_t period_ms, period_start;
    uint64_t saved_rewards, writing_rewards; /* how many the file holds, and will hold */

    pthread_t writer;
    bool is_writing;
    atomic_bool is_written;
    kn_error outcome;
} kn_checkpointer;

/* The first period starts now. `path` may be NULL, and is ignored if the pipeline only reads. */
void kn_checkpointer_open(kn_checkpointer *checkpointer, kn_pipeline *pipeline, const char *path,
                          uint64_t period_ms);

/* How many of the rewards that were learned are not in the file. */
uint64_t kn_checkpointer_unsaved(const kn_checkpointer *checkpointer);

/* True once for each period that has ended with rewards unsaved, and no write going on. */
bool kn_checkpointer_is_due(kn_checkpointer *checkpointer);

/* Syncs the model and saves it, while no write is going on. */
kn_status kn_checkpointer_save(kn_checkpointer *checkpointer, kn_error *error);

/* The same, but a thread does the writing while the stream goes on. Only a sync changes the model,
 * so there must be none until the write has been collected. */
kn_status kn_checkpointer_start(kn_checkpointer *checkpointer, kn_error *error);

/* The outcome of that write. KN_AGAIN if there is none, or if it goes on and may not be awaited. */
kn_status kn_checkpointer_collect(kn_checkpointer *checkpointer, bool may_wait, kn_error *error);

#endif
