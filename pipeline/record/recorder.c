/* Turns a pipeline's events, or frames alone, into a recording's entries. */
#include "pipeline/record/recorder.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/set_aside.h"
#include "pipeline/core/internal.h"
#include "pipeline/model/format.h"
#include "pipeline/record/block_writer.h"
#include "producers/recording/recording.h"

_Static_assert(KN_RECORDED_EXACT == KN_RECORDED_READING + KN_MODE_EXACT &&
                   KN_RECORDED_LIVE == KN_RECORDED_READING + KN_MODE_LIVE,
               "the kinds of recording are in the order of the modes");

_Static_assert(sizeof(kn_lesson) == KN_LESSON_BYTES && sizeof(kn_lesson_note) == KN_NOTE_BYTES,
               "a lesson is written as it is");

struct kn_recorder {
    kn_tap tap;
    kn_pipeline *pipeline; /* NULL unless it is attached */
    const char *path;      /* the caller's, until the file is open */
    kn_block_writer *writer;
    kn_recording_header header;
    bool is_journal, is_dated;
    uint64_t dated_at; /* as in the last entry of a time */
    uint64_t frames;
};

/* With the writer locked. Gives the body, for the caller to fill. */
static uint8_t *start_entry(kn_recorder *self, kn_entry_type type) {
    uint8_t *entry =
        kn_block_writer_room(self->writer, 1 + kn_entry_body_size(&self->header, type));
    entry[0] = (uint8_t)type;
    return entry + 1;
}

static void add_entry(kn_tap *tap, kn_entry_type type, const void *body) {
    kn_recorder *self = (kn_recorder *)tap;
    kn_block_writer_lock(self->writer);
    memcpy(start_entry(self, type), body, kn_entry_body_size(&self->header, type));
    kn_block_writer_unlock(self->writer);
}

static void add_frames(kn_tap *tap, const uint8_t *frames, bool is_packed, const uint64_t *tags,
                       const kn_hint *hints, size_t count) {
    kn_recorder *self = (kn_recorder *)tap;
    kn_entry_type type = is_packed ? KN_ENTRY_PACKED : KN_ENTRY_FRAME;
    size_t size = kn_entry_body_size(&self->header, type) - KN_TAG_BYTES;
    kn_block_writer_lock(self->writer);
    for (size_t i = 0; i < count; i++, self->frames++) {
        if (hints && (hints[i].flags & KN_HINT_READ))
            memcpy(start_entry(self, KN_ENTRY_HINT), &hints[i], sizeof *hints);
        uint8_t *body = start_entry(self, type);
        memcpy(body, tags ? &tags[i] : &self->frames, KN_TAG_BYTES);
        memcpy(body + KN_TAG_BYTES, frames + i * size, size);
    }
    kn_block_writer_unlock(self->writer);
}

static void add_answers(kn_tap *tap, const kn_answer *answers, size_t count) {
    kn_recorder *self = (kn_recorder *)tap;
    kn_block_writer_lock(self->writer);
    for (size_t i = 0; i < count; i++) {
        kn_recorded_answer answer = {answers[i].class_index, answers[i].confidence};
        memcpy(start_entry(self, KN_ENTRY_ANSWER), &answer, sizeof answer);
    }
    kn_block_writer_unlock(self->writer);
}

/* Before whatever changes the model. The coarse clock costs a reward next to nothing. */
static void add_time(kn_tap *tap) {
    kn_recorder *self = (kn_recorder *)tap;
    struct timespec now;
    if (!self->is_dated || clock_gettime(CLOCK_REALTIME_COARSE, &now) != 0)
        return;
    uint64_t milliseconds = (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / KN_MILLISECOND;
    if (milliseconds != self->dated_at)
        add_entry(tap, KN_ENTRY_TIME, &milliseconds);
    self->dated_at = milliseconds;
}

static void add_reward(kn_tap *tap, kn_reward reward) {
    if (kn_plain_verdict(reward) != KN_LABEL)
        reward.class_index = 0;
    add_time(tap);
    add_entry(tap, KN_ENTRY_REWARD, &reward);
}

void kn_recorder_add_class(kn_recorder *recorder, const char *name) {
    char padded[KN_MAX_NAME + 1] = {0};
    memcpy(padded, name, strnlen(name, KN_MAX_NAME));
    add_entry(&recorder->tap, KN_ENTRY_CLASS, padded);
}

static void add_class(kn_tap *tap, const char *name) {
    add_time(tap);
    kn_recorder_add_class((kn_recorder *)tap, name);
}

size_t kn_recorder_add_lesson(kn_recorder *recorder, const uint8_t *frame, bool is_packed,
                              kn_lesson lesson, kn_lesson_note note) {
    if (note.is_made_up || note.withdrawn != KN_NO_CLASS)
        add_entry(&recorder->tap, KN_ENTRY_NOTE, &note);
    kn_entry_type type = is_packed ? KN_ENTRY_PACKED_LESSON : KN_ENTRY_LESSON;
    size_t size = kn_entry_body_size(&recorder->header, type);
    kn_block_writer_lock(recorder->writer);
    uint8_t *body = start_entry(recorder, type);
    memcpy(body, &lesson, KN_LESSON_BYTES);
    memcpy(body + KN_LESSON_BYTES, frame, size - KN_LESSON_BYTES);
    kn_block_writer_unlock(recorder->writer);
    return size;
}

void kn_recorder_add_window_lessons(kn_recorder *recorder, const kn_window_lesson *lessons,
                                    size_t count) {
    for (size_t i = 0; i < count; i++)
        add_entry(&recorder->tap, KN_ENTRY_WINDOW_LESSON, &lessons[i]);
}

static void add_window_lessons(kn_tap *tap, const kn_window_lesson *lessons, size_t count) {
    add_time(tap);
    kn_recorder_add_window_lessons((kn_recorder *)tap, lessons, count);
}

static void add_sync(kn_tap *tap, const kn_model *model) {
    uint64_t hash = kn_model_hash(model);
    add_entry(tap, KN_ENTRY_SYNC, &hash);
}

static void add_rehearsal(kn_tap *tap, uint64_t sequence) {
    add_entry(tap, KN_ENTRY_REHEARSAL, &sequence);
}

static void add_restoration(kn_tap *tap, kn_restoration restoration) {
    add_time(tap);
    for (size_t done = 0; done < restoration.size; done += KN_MODEL_PART_BYTES) {
        uint8_t part[KN_MODEL_PART_BYTES] = {0};
        memcpy(part, restoration.file + done, KN_MIN(restoration.size - done, sizeof part));
        add_entry(tap, KN_ENTRY_MODEL_PART, part);
    }
    add_entry(tap, KN_ENTRY_RESTORATION,
              &(kn_recorded_restoration){(uint32_t)restoration.size, restoration.keeps_classes});
}

static kn_status open_file(kn_recorder *self, kn_error *error) {
    kn_recording_header *header = &self->header;
    KN_TRY(kn_reader_check_sides(self->path, header->width, header->height, error));
    memcpy(header->magic, KN_RECORDING_MAGIC, sizeof header->magic);
    if (kn_has_content(self->path))
        KN_TRY(kn_set_aside(self->path, kn_spare_name(self->path, ".start").text, error));
    return kn_block_writer_open(self->path, self->is_journal, self->is_journal ? NULL : header,
                                sizeof *header, &self->writer, error);
}

static void describe_run(const kn_pipeline *pipeline, kn_recording_header *header) {
    const kn_pipeline_settings *settings = kn_pipeline_settings_of(pipeline);
    const kn_model *model = kn_pipeline_model(pipeline);
    uint32_t flags = (model->plan.planes == KN_PLANES_EDGE ? KN_RECORDED_EDGES : 0) |
                     (model->plan.early_cells && settings->no_early ? KN_RECORDED_NO_EARLY : 0) |
                     (settings->explore ? KN_RECORDED_EXPLORING : 0) |
                     settings->stored_frames << KN_RECORDED_STORED_SHIFT;
    *header = (kn_recording_header){.format = flags ? KN_RECORDING_FORMAT : 1,
                                    .flags = flags,
                                    .kind = KN_RECORDED_READING + kn_pipeline_mode(pipeline)->kind,
                                    .width = model->plan.width,
                                    .height = model->plan.height,
                                    .levels = model->plan.levels,
                                    .lag = settings->lag,
                                    .keep = settings->keep,
                                    .in_flight = settings->batch * settings->depth,
                                    .sequence = model->sequence};
}

static kn_status name_model(const kn_model *model, kn_recording_header *header, kn_error *error) {
    header->model_hash = kn_model_hash(model);
    return kn_model_checksum(model, &header->model_checksum, error);
}

static kn_status start_run(kn_tap *tap, kn_error *error) {
    kn_recorder *self = (kn_recorder *)tap;
    describe_run(self->pipeline, &self->header);
    self->is_dated = self->header.kind == KN_RECORDED_LIVE ||
                     (self->is_dated && self->header.kind == KN_RECORDED_EXACT);
    if (self->is_dated)
        self->header.format = KN_RECORDING_FORMAT;
    KN_TRY(name_model(kn_pipeline_model(self->pipeline), &self->header, error));
    return open_file(self, error);
}

static kn_status create(kn_recorder wanted, kn_recorder **recorder, kn_error *error) {
    kn_recorder *self = *recorder = malloc(sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "a recorder");
    *self = wanted;
    self->tap = (kn_tap){start_run,
                         add_frames,
                         add_answers,
                         add_reward,
                         add_class,
                         add_sync,
                         .rehearsed = add_rehearsal,
                         .taught_detector = add_window_lessons,
                         .restored = add_restoration};
    kn_status status = self->pipeline ? kn_pipeline_attach(self->pipeline, &self->tap, error)
                                      : open_file(self, error);
    if (status != KN_OK) {
        free(self);
        *recorder = NULL;
    }
    return status;
}

kn_status kn_recorder_attach(kn_pipeline *pipeline, const char *path, kn_recorder **recorder,
                             kn_error *error) {
    return create((kn_recorder){.pipeline = pipeline, .path = path}, recorder, error);
}

kn_status kn_recorder_attach_dated(kn_pipeline *pipeline, const char *path, kn_recorder **recorder,
                                   kn_error *error) {
    return create((kn_recorder){.pipeline = pipeline, .path = path, .is_dated = true}, recorder,
                  error);
}

kn_status kn_recorder_open(const char *path, uint32_t width, uint32_t height,
                           kn_recorder **recorder, kn_error *error) {
    kn_recording_header header = {
        .format = 1, .kind = KN_RECORDED_FRAMES, .width = width, .height = height};
    return create((kn_recorder){.path = path, .header = header}, recorder, error);
}

kn_status kn_recorder_open_lessons(const kn_pipeline *pipeline, const char *path,
                                   kn_recorder **recorder, kn_error *error) {
    kn_recording_header header;
    describe_run(pipeline, &header);
    header.format = KN_JOURNAL_FORMAT;
    return create((kn_recorder){.path = path, .header = header, .is_journal = true}, recorder,
                  error);
}

void kn_recorder_begin_lessons(kn_recorder *recorder, const kn_model *model) {
    kn_recording_header header = recorder->header;
    kn_error cause;
    bool is_named = name_model(model, &header, &cause) == KN_OK;
    kn_block_writer_begin(recorder->writer, is_named ? &header : NULL, sizeof header, &cause);
}

kn_status kn_recorder_add(kn_recorder *recorder, const uint8_t *frames, const uint64_t *tags,
                          size_t count, kn_error *error) {
    if (recorder->pipeline)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this recorder takes its frames from a pipeline");
    add_frames(&recorder->tap, frames, false, tags, NULL, count);
    return kn_recorder_check(recorder, error);
}

kn_status kn_recorder_check(kn_recorder *recorder, kn_error *error) {
    return kn_block_writer_check(recorder->writer, error);
}

kn_status kn_recorder_close(kn_recorder *recorder, kn_error *error) {
    if (!recorder)
        return KN_OK;
    if (recorder->pipeline)
        kn_pipeline_detach(recorder->pipeline, &recorder->tap);
    kn_status status = kn_block_writer_close(recorder->writer, error);
    free(recorder);
    return status;
}
