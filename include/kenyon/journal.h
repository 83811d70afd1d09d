/* The journal is a server's write-ahead log, in the folder PATH.journal. It holds the training that
 * is not yet in the model file, and is removed once the file is up to date. See
 * docs/reference/recordings.md. */
#ifndef KENYON_JOURNAL_H
#define KENYON_JOURNAL_H

#include "kenyon/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Calls `notice` if a killed server has left a journal that the file at `path` may not include. */
KN_API void kn_journal_mention(const char *path, kn_listener notice, void *context);

/* Applies the journal to a model that was loaded from `path`, without changing any file. Does
 * nothing if there is no journal, or if its server is still running. `notice`, which may be NULL,
 * reports what was replayed and what could not be. */
KN_API kn_status kn_journal_replay(kn_model *model, const char *path, kn_listener notice,
                                   void *context, kn_error *error);

/* Like kn_journal_replay, but then saves the model and removes the journal. A journal that is
 * damaged, or belongs to another model, is renamed and kept. kn_server_open calls this. */
KN_API kn_status kn_journal_recover(kn_model *model, const char *path, kn_listener notice,
                                    void *context, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
