/* A journal on the disk: a folder of numbered recordings, each of which starts from the model that
 * the one before ends with. */
#ifndef KN_PIPELINE_RECORD_JOURNAL_FOLDER_H
#define KN_PIPELINE_RECORD_JOURNAL_FOLDER_H

#include <stdint.h>

#include "base/set_aside.h"

kn_path kn_journal_folder_of(const char *model_path);
kn_path kn_journal_file(const kn_path *folder, uint64_t number);

/* The files' numbers lie from `first` to `last`. Both are 0 if there are none, or no folder. */
typedef struct kn_journal_files {
    uint64_t first, last;
} kn_journal_files;

kn_status kn_journal_list(const kn_path *folder, kn_journal_files *files, kn_error *error);

/* Creates the folder, as private as the model, and marks it as in use until `*descriptor` is
 * closed or the process ends. KN_ERR_CONFLICT if it is in use. */
kn_status kn_journal_occupy(const kn_path *folder, const char *model_path, int *descriptor,
                            kn_error *error);
bool kn_journal_is_in_use(const kn_path *folder);

/* Removes those files, the oldest first, and the folder if that empties it. */
void kn_journal_remove(const kn_path *folder, kn_journal_files files);

#endif
