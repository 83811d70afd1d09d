#include "pipeline/run/checkpointer.h"

#include "base/error.h"
#include "kenyon/checkpoints.h"
#include "pipeline/core/internal.h"

/* A lesson in a gap of the journal waits for the next sync, and then for its write: together well
 * under a second. */
#define EARLY_PERIOD (500 * KN_MILLISECOND)
#define QUICK_WRITE (250 * KN_MILLISECOND)
#define EARLY_RETRY (5 * KN_SECOND)

void kn_checkpointer_open(kn_checkpointer *checkpointer, kn_pipeline *pipeline, const char *path,
                          uint64_t period_ms) {
    *checkpointer = (kn_checkpointer){.pipeline = pipeline,
                                      .path = kn_pipeline_mode(pipeline)->learns ? path : NULL,
                                      .period_ms = period_ms,
                                      .period_start = kn_now(),
                                      .keeps_next = true};
}

kn_status kn_checkpointer_keep_journal(kn_checkpointer *checkpointer, kn_error *error) {
    if (!checkpointer->path)
        return KN_OK;
    return kn_journal_attach(&checkpointer->journal, checkpointer->pipeline, checkpointer->path,
                             error);
}

bool kn_checkpointer_is_due_early(const kn_checkpointer *checkpointer) {
    const kn_journal *journal = &checkpointer->journal;
    return (journal->has_gap || (checkpointer->period_ms > 0 && kn_journal_is_full(journal))) &&
           !checkpointer->is_writing && kn_now() >= checkpointer->early_from;
}

uint64_t kn_checkpointer_unsaved(const kn_checkpointer *checkpointer) {
    return kn_pipeline_changes(checkpointer->pipeline) - checkpointer->saved_rewards;
}

bool kn_checkpointer_is_due(kn_checkpointer *checkpointer) {
    if (!checkpointer->path || checkpointer->is_writing ||
        (kn_now() - checkpointer->period_start) / KN_MILLISECOND < checkpointer->period_ms)
        return false;
    checkpointer->period_start = kn_now();
    checkpointer->keeps_next = true;
    return kn_checkpointer_unsaved(checkpointer) > 0;
}

static kn_status sync_model(kn_checkpointer *checkpointer, kn_error *error) {
    checkpointer->writing_rewards = kn_pipeline_changes(checkpointer->pipeline);
    checkpointer->is_dated = checkpointer->keeps_next;
    checkpointer->keeps_next = false;
    checkpointer->synced_at = kn_now();
    checkpointer->early_from = checkpointer->synced_at + EARLY_RETRY;
    return kn_pipeline_sync(checkpointer->pipeline, error);
}

static void write_model(kn_checkpointer *checkpointer) {
    kn_error *outcome = &checkpointer->outcome;
    kn_journal_before_save(&checkpointer->journal);
    if (checkpointer->is_dated)
        checkpointer->not_dated.status = kn_checkpoint_keep(
            checkpointer->path, checkpointer->most_dated, &checkpointer->not_dated);
    outcome->status =
        kn_model_save(kn_pipeline_model(checkpointer->pipeline), checkpointer->path, outcome);
    if (outcome->status == KN_OK)
        kn_journal_trim(&checkpointer->journal);
    checkpointer->written_at = kn_now();
}

static void *write_in_background(void *argument) {
    kn_checkpointer *checkpointer = argument;
    write_model(checkpointer);
    checkpointer->model_hash = kn_model_hash(kn_pipeline_model(checkpointer->pipeline));
    checkpointer->is_written = true;
    return NULL;
}

static kn_status conclude(kn_checkpointer *checkpointer, kn_error *error) {
    kn_journal *journal = &checkpointer->journal;
    if (checkpointer->outcome.status != KN_OK) {
        journal->may_leave_gaps = false;
        kn_journal_outlive_failed_save(journal);
        return kn_error_copy(error, &checkpointer->outcome);
    }
    journal->may_leave_gaps = checkpointer->period_ms > 0 &&
                              checkpointer->written_at - checkpointer->synced_at < QUICK_WRITE;
    checkpointer->early_from = checkpointer->synced_at + EARLY_PERIOD;
    checkpointer->saved_rewards = checkpointer->writing_rewards;
    return KN_OK;
}

/* The stream stands still meanwhile, so it gets a whole period before the next. */
kn_status kn_checkpointer_save(kn_checkpointer *checkpointer, kn_error *error) {
    KN_TRY(sync_model(checkpointer, error));
    write_model(checkpointer);
    KN_TRY(conclude(checkpointer, error));
    checkpointer->period_start = kn_now();
    return KN_OK;
}

kn_status kn_checkpointer_start(kn_checkpointer *checkpointer, kn_error *error) {
    checkpointer->journal.is_save_next = true;
    kn_status status = sync_model(checkpointer, error);
    checkpointer->journal.is_save_next = false;
    KN_TRY(status);
    checkpointer->is_written = false;
    /* The outcome is the thread's once it runs. */
    if (kn_thread_start(&checkpointer->writer, write_in_background, checkpointer,
                        &checkpointer->outcome)) {
        kn_journal_before_save(&checkpointer->journal);
        return conclude(checkpointer, error);
    }
    checkpointer->is_writing = true;
    return KN_OK;
}

kn_status kn_checkpointer_collect(kn_checkpointer *checkpointer, bool may_wait, kn_error *error) {
    if (!checkpointer->is_writing || !(may_wait || checkpointer->is_written))
        return KN_AGAIN;
    pthread_join(checkpointer->writer, NULL);
    checkpointer->is_writing = false;
    return conclude(checkpointer, error);
}
