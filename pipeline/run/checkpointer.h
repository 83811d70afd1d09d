/* Saves a learning pipeline's model in each period in which a reward came. A save that fails is
 * reported, and is due again a period later; whether to go on till then is the caller's choice.
 * With a journal it also saves whenever that needs it. Only the judge's thread calls. */
#ifndef KN_PIPELINE_RUN_CHECKPOINTER_H
#define KN_PIPELINE_RUN_CHECKPOINTER_H

#include <stdatomic.h>

#include "base/system.h"
#include "pipeline/record/journal.h"

typedef struct kn_checkpointer {
    kn_pipeline *pipeline;
    const char *path; /* NULL if nothing is saved */
    uint64_t period_ms, period_start;
    uint64_t saved_rewards, writing_rewards; /* how many the file holds, and will hold */
    uint32_t most_dated;                     /* earlier files to keep; set it after opening */
    bool keeps_next;    /* the journal's early saves keep none, or they would crowd the rest out */
    kn_error not_dated; /* why the last was not kept, which does not stop the save */
    kn_journal journal;
    uint64_t synced_at, early_from; /* the time from which the journal may have its checkpoint */

    pthread_t writer;
    bool is_writing, is_dated;
    atomic_bool is_written;
    uint64_t written_at;
    uint64_t model_hash; /* of the last model that the thread wrote */
    kn_error outcome;
} kn_checkpointer;

/* The first period starts now. `path` may be NULL, and is ignored if the pipeline only reads. */
void kn_checkpointer_open(kn_checkpointer *checkpointer, kn_pipeline *pipeline, const char *path,
                          uint64_t period_ms);

/* Before the first frame, if anything is saved. The caller detaches and closes `journal`. */
kn_status kn_checkpointer_keep_journal(kn_checkpointer *checkpointer, kn_error *error);

/* True while the journal has a gap, or has outgrown the model, and no write is going on. With a
 * period of 0 it may grow as it likes. */
bool kn_checkpointer_is_due_early(const kn_checkpointer *checkpointer);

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
