#include "pipeline/record/journal.h"

#include <unistd.h>

#include "base/error.h"
#include "pipeline/core/internal.h"
#include "pipeline/model/format.h"

/* So that a small model is not saved for every few lessons. */
#define LEAST_FILE_BYTES ((size_t)1 << 20)

static bool takes_lessons(kn_journal *self) {
    self->has_gap |= !self->recorder || (self->may_leave_gaps && kn_journal_is_full(self));
    return !self->has_gap;
}

static void add_lesson(kn_tap *tap, const uint8_t *frame, bool is_packed, kn_lesson lesson,
                       kn_lesson_note note) {
    kn_journal *self = (kn_journal *)tap;
    if (takes_lessons(self))
        self->bytes += kn_recorder_add_lesson(self->recorder, frame, is_packed, lesson, note);
}

static void add_window_lessons(kn_tap *tap, const kn_window_lesson *lessons, size_t count) {
    kn_journal *self = (kn_journal *)tap;
    if (!takes_lessons(self))
        return;
    kn_recorder_add_window_lessons(self->recorder, lessons, count);
    self->bytes += count * sizeof *lessons;
}

static void add_class(kn_tap *tap, const char *name) {
    kn_journal *self = (kn_journal *)tap;
    if (self->recorder && !self->has_gap)
        kn_recorder_add_class(self->recorder, name);
}

/* A checkpoint is no larger than the model that would have to go here. */
static void leave_gap(kn_tap *tap, kn_restoration restoration) {
    (void)restoration;
    ((kn_journal *)tap)->has_gap = true;
}

static void leave_folder(kn_journal *self) {
    if (self->folder_descriptor >= 0)
        close(self->folder_descriptor);
    self->folder_descriptor = -1;
}

static kn_status open_file(kn_journal *self, kn_error *error) {
    if (access(self->folder.text, F_OK) != 0) /* someone has removed it */
        leave_folder(self);
    if (self->folder_descriptor < 0)
        KN_TRY(kn_journal_occupy(&self->folder, self->model_path, &self->folder_descriptor, error));
    kn_path path = kn_journal_file(&self->folder, ++self->files.last);
    return kn_recorder_open_lessons(self->pipeline, path.text, &self->recorder, error);
}

static void begin_file(kn_journal *self) {
    if (self->unbegun)
        kn_recorder_begin_lessons(self->unbegun, kn_pipeline_model(self->pipeline));
    self->unbegun = NULL;
}

static void start_file(kn_journal *self) {
    size_t model_bytes = kn_model_max_bytes(kn_pipeline_model(self->pipeline));
    self->most_bytes = KN_MAX(model_bytes, LEAST_FILE_BYTES);
    self->failure.status = open_file(self, &self->failure);
    self->unbegun = self->recorder;
    if (self->is_save_next)
        return;
    begin_file(self);
    kn_journal_check(self, NULL);
}

/* It is started before the model is saved, so that some file always starts from the saved one. */
static void start_next_file(kn_tap *tap, const kn_model *model) {
    (void)model;
    kn_journal *self = (kn_journal *)tap;
    kn_journal_before_save(self); /* in case the last sync had none */
    self->is_broken |= !self->recorder || self->has_gap;
    self->has_old_lessons |= self->bytes > 0 || self->has_gap;
    self->ended = self->recorder;
    self->recorder = NULL;
    self->bytes = 0;
    self->has_gap = false;
    start_file(self);
}

static kn_status start(kn_tap *tap, kn_error *error) {
    (void)error;
    kn_journal *self = (kn_journal *)tap;
    if (kn_model_is_saved_at(kn_pipeline_model(self->pipeline), self->model_path))
        start_file(self);
    return KN_OK;
}

kn_status kn_journal_attach(kn_journal *journal, kn_pipeline *pipeline, const char *model_path,
                            kn_error *error) {
    *journal = (kn_journal){.tap = {start, .class_added = add_class, .synced = start_next_file,
                                    .lesson = add_lesson, .window_lessons = add_window_lessons,
                                    .restored = leave_gap},
                            .pipeline = pipeline,
                            .model_path = model_path,
                            .folder = kn_journal_folder_of(model_path),
                            .folder_descriptor = -1,
                            .files = {.first = 1}};
    kn_status status = kn_pipeline_attach(pipeline, &journal->tap, error);
    if (status != KN_OK)
        *journal = (kn_journal){0};
    return status;
}

static void end_file(kn_journal *self) {
    kn_recorder_close(self->recorder, NULL);
    self->recorder = NULL;
}

void kn_journal_detach(kn_journal *journal) {
    if (!journal->pipeline)
        return;
    kn_pipeline_detach(journal->pipeline, &journal->tap);
    kn_journal_before_save(journal);
    end_file(journal);
}

void kn_journal_close(kn_journal *journal) {
    if (!journal->pipeline || journal->folder_descriptor < 0)
        return;
    const kn_model *model = kn_pipeline_model(journal->pipeline);
    if (journal->bytes == 0 &&
        (!journal->has_old_lessons || kn_model_is_saved_at(model, journal->model_path)))
        kn_journal_remove(&journal->folder, journal->files);
    leave_folder(journal);
}

kn_status kn_journal_check(kn_journal *journal, kn_error *error) {
    if (journal->recorder && kn_recorder_check(journal->recorder, &journal->failure) != KN_OK) {
        end_file(journal);
        journal->has_gap = true;
    }
    return journal->failure.status == KN_OK ? KN_OK : kn_error_copy(error, &journal->failure);
}

void kn_journal_before_save(kn_journal *journal) {
    begin_file(journal);
    journal->is_broken |= kn_recorder_close(journal->ended, NULL) != KN_OK;
    journal->ended = NULL;
}

void kn_journal_trim(kn_journal *journal) {
    kn_journal_files *files = &journal->files;
    for (; files->first < files->last; files->first++)
        unlink(kn_journal_file(&journal->folder, files->first).text);
    journal->is_broken = journal->has_old_lessons = false;
}

/* The newest file starts from a model that nothing on the disk leads to, so it is of no use. */
void kn_journal_outlive_failed_save(kn_journal *journal) {
    if (!journal->is_broken)
        return;
    if (journal->recorder)
        unlink(kn_journal_file(&journal->folder, journal->files.last--).text);
    end_file(journal);
    journal->has_gap = true;
}
