/* Replays the journal that a killed server has left. */
#include "kenyon/journal.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "pipeline/model/format.h"
#include "pipeline/record/journal_folder.h"
#include "pipeline/record/replay.h"
#include "stages/detector.h"

typedef struct recovery {
    kn_model *model;
    kn_listener notice;
    void *context;
    kn_path folder;
    kn_journal_files files;
    uint64_t lessons;  /* that were replayed */
    bool has_started;  /* a file has been found that starts from the model */
    kn_error left_out; /* why some lessons could not be */
} recovery;

#define TELL(self, ...)                                                                            \
    do {                                                                                           \
        char text_[2 * sizeof(kn_path) + sizeof(kn_error)];                                        \
        snprintf(text_, sizeof text_, __VA_ARGS__);                                                \
        if ((self)->notice)                                                                        \
            (self)->notice((self)->context, text_);                                                \
    } while (0)

/* KN_ENDED if there is nothing to recover. */
static kn_status find(recovery *self, const char *model_path, kn_error *error) {
    self->folder = kn_journal_folder_of(model_path);
    KN_TRY(kn_journal_list(&self->folder, &self->files, error));
    return self->files.first == 0 || kn_journal_is_in_use(&self->folder) ? KN_ENDED : KN_OK;
}

/* A file that cannot be read may hold some. */
static bool holds_lessons(const recovery *self) {
    for (uint64_t number = self->files.first; number <= self->files.last; number++) {
        kn_path path = kn_journal_file(&self->folder, number);
        kn_recording_info info;
        if (kn_has_content(path.text) &&
            (kn_recording_describe(path.text, &info, sizeof info, NULL) != KN_OK || info.rewards))
            return true;
    }
    return false;
}

void kn_journal_mention(const char *path, kn_listener notice, void *context) {
    recovery self = {.notice = notice, .context = context};
    if (find(&self, path, NULL) == KN_OK && holds_lessons(&self))
        TELL(&self,
             "warning: a server left unsaved lessons in the journal %s; they are applied when "
             "'kenyon serve' or 'kenyon learn' next opens %s",
             self.folder.text, path);
}

static uint64_t lessons_of(const kn_model *model) {
    return model->sequence + (model->detector ? model->detector->lessons : 0);
}

/* The files before the one that starts from the model are in it already. Those after a gap that
 * the server left hold the last moments before it was killed. */
static kn_status replay_file(recovery *self, const char *path, kn_error *error) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = "cpu";
    uint64_t before = lessons_of(self->model);
    kn_error damage = {0}, cause;
    kn_status status = kn_replay_undamaged(path, self->model, &settings, &damage, &cause);
    if (status == KN_OK) {
        self->lessons += lessons_of(self->model) - before;
        self->has_started = true;
        self->left_out = damage;
        return damage.status == KN_OK ? KN_OK : KN_ENDED;
    }
    if (status != KN_ERR_ARGUMENT && status != KN_ERR_FORMAT)
        return kn_error_copy(error, &cause);
    if (!self->has_started || status == KN_ERR_FORMAT)
        self->left_out = cause;
    return self->has_started ? KN_ENDED : KN_OK;
}

static kn_status replay_files(recovery *self, kn_error *error) {
    kn_status status = KN_OK;
    for (uint64_t number = self->files.first; number <= self->files.last && !status; number++) {
        kn_path path = kn_journal_file(&self->folder, number);
        if (kn_has_content(path.text))
            status = replay_file(self, path.text, error);
    }
    if (self->lessons > 0)
        TELL(self, "replayed %" PRIu64 " lesson%s from %s, which a server left unsaved",
             self->lessons, self->lessons == 1 ? "" : "s", self->folder.text);
    return status == KN_ENDED ? KN_OK : status;
}

kn_status kn_journal_replay(kn_model *model, const char *path, kn_listener notice, void *context,
                            kn_error *error) {
    recovery self = {model, notice, .context = context};
    kn_status status = find(&self, path, error);
    if (status != KN_OK || !holds_lessons(&self))
        return status == KN_ENDED ? KN_OK : status;
    KN_TRY(replay_files(&self, error));
    if (self.left_out.status != KN_OK)
        TELL(&self, "warning: the journal has lessons that cannot be replayed: %s",
             self.left_out.message);
    return KN_OK;
}

/* A journal belongs to the file. Whoever has removed that wants to start afresh, though the new
 * model may be the very one that the journal starts from. */
static kn_status replay_and_save(recovery *self, const char *path, kn_error *error) {
    if (!kn_model_is_saved_at(self->model, path)) {
        kn_error_write(&self->left_out, KN_ERR_CONFLICT, 0, "this run does not start from %s",
                       path);
        return KN_OK;
    }
    KN_TRY(replay_files(self, error));
    return self->lessons > 0 ? kn_model_save(self->model, path, error) : KN_OK;
}

kn_status kn_journal_recover(kn_model *model, const char *path, kn_listener notice, void *context,
                             kn_error *error) {
    recovery self = {model, notice, .context = context};
    kn_status status = find(&self, path, error);
    if (status != KN_OK)
        return status == KN_ENDED ? KN_OK : status;
    if (holds_lessons(&self))
        KN_TRY(replay_and_save(&self, path, error));
    if (self.left_out.status == KN_OK) {
        kn_journal_remove(&self.folder, self.files);
        return KN_OK;
    }
    kn_path spare = kn_spare_name(self.folder.text, "");
    KN_TRY(kn_set_aside(self.folder.text, spare.text, error));
    TELL(&self, "warning: the journal has lessons that cannot be replayed, and is kept as %s: %s",
         spare.text, self.left_out.message);
    return KN_OK;
}
