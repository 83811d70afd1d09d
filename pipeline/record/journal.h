/* Writes a pipeline's lessons to the disk as they come, in a new file after each sync.
 *
 * Lessons can come faster than a disk takes them, and then a checkpoint is far smaller than they
 * are. So a file stops at about the model's size, and leaves a gap that a checkpoint must cover
 * soon. A file that cannot be written does the same. Only the judge's thread calls, except where a
 * comment says otherwise. */
#ifndef KN_PIPELINE_RECORD_JOURNAL_H
#define KN_PIPELINE_RECORD_JOURNAL_H

#include "pipeline/record/journal_folder.h"
#include "pipeline/record/recorder.h"

/* Zeroed, it is off, and the calls do nothing. */
typedef struct kn_journal {
    kn_tap tap;
    kn_pipeline *pipeline;
    const char *model_path;
    kn_path folder;
    int folder_descriptor;
    kn_journal_files files;
    kn_error failure; /* of the newest file */

    /* Since the last sync. */
    kn_recorder *recorder; /* NULL while no file on the disk leads up to that sync */
    size_t bytes, most_bytes;
    bool has_gap, may_leave_gaps;
    bool is_save_next;    /* set for a sync that kn_journal_before_save is sure to follow */
    kn_recorder *unbegun; /* the recorder, if its header has been left to that call */

    /* Before it. */
    kn_recorder *ended;
    bool is_broken;       /* the files do not lead up to that sync */
    bool has_old_lessons; /* that the model's file may lack */
} kn_journal;

/* Before the first frame. A file that cannot be written is no error: see kn_journal_check. */
kn_status kn_journal_attach(kn_journal *journal, kn_pipeline *pipeline, const char *model_path,
                            kn_error *error);

/* Ends the files, and leaves them on the disk. */
void kn_journal_detach(kn_journal *journal);

/* Once it is detached: removes the files if the model's file has all that they hold. */
void kn_journal_close(kn_journal *journal);

/* Finds out whether a write has failed, which leaves a gap. */
kn_status kn_journal_check(kn_journal *journal, kn_error *error);

static inline bool kn_journal_is_full(const kn_journal *journal) {
    return journal->bytes > journal->most_bytes;
}

/* --- A checkpoint's steps, after its sync. The first two may run on the thread that saves. --- */

void kn_journal_before_save(kn_journal *journal);
void kn_journal_trim(kn_journal *journal);
void kn_journal_outlive_failed_save(kn_journal *journal);

#endif
