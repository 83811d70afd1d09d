/* A server keeps the lessons that its model's file still lacks in the folder PATH.journal, and
 * removes that once the file has them all. See docs/reference/recordings.md. */
#ifndef KENYON_JOURNAL_H
#define KENYON_JOURNAL_H

#include "kenyon/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Tells `notice` if a killed server has left lessons that the file at `path` may lack. */
KN_API void kn_journal_mention(const char *path, kn_listener notice, void *context);

/* Teaches a model that was loaded from `path` those lessons, and changes no file.
 * It does nothing if there is no journal, or if its server still runs. `notice`, which may be
 * NULL, hears what was replayed and what could not be. */
KN_API kn_status kn_journal_replay(kn_model *model, const char *path, kn_listener notice,
                                   void *context, kn_error *error);

/* The same for a writer: it then saves the model, and removes the journal. One that is damaged, or
 * of another model, is kept under another name. kn_server_open calls this. */
KN_API kn_status kn_journal_recover(kn_model *model, const char *path, kn_listener notice,
                                    void *context, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
