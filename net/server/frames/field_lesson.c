#include "net/server/frames/field_lesson.h"

#include <string.h>

#include "base/error.h"
#include "producers/fields/cutout.h"

kn_status kn_field_lesson_create(const json_t *reading, const char *text, kn_field_lesson **made,
                                 kn_error *error) {
    if (strlen(text) > KN_MAX_READING)
        return KN_FAIL(error, KN_ERR_LIMIT, "a reading may have at most %d bytes", KN_MAX_READING);
    kn_field_lesson *lesson = calloc(1, sizeof *lesson);
    if (!lesson || !(lesson->reading = json_deep_copy(reading))) {
        free(lesson);
        return KN_FAIL_MEMORY(error, "a correction");
    }
    memcpy(lesson->text, text, strlen(text) + 1);
    kn_error_write(&lesson->outcome, KN_ENDED, 0, "the server is stopping");
    *made = lesson;
    return KN_OK;
}

void kn_field_lesson_free(kn_field_lesson *lesson) {
    if (!lesson)
        return;
    json_decref(lesson->reading);
    free(lesson->windows.at);
    free(lesson);
}

static kn_status decode_crop(const char *text, kn_picture *picture, kn_error *error) {
    size_t size = kn_base64_size(text);
    uint8_t *bytes = malloc(size + 1);
    kn_status status = !bytes ? KN_FAIL_MEMORY(error, "a correction")
                       : kn_base64_read(text, bytes, size)
                           ? kn_picture_decode(picture, bytes, size, "the reading's crop", error)
                           : KN_FAIL(error, KN_ERR_FORMAT, "the reading's crop is damaged");
    free(bytes);
    return status;
}

static kn_status align(kn_field_lesson *lesson, kn_pixel_reader *reader, kn_error *error) {
    kn_picture *crop = &reader->picture;
    kn_search_settings settings = reader->search_settings;
    kn_alignment alignment;
    settings.pattern = json_string_value(json_object_get(lesson->reading, "pattern"));
    KN_TRY(decode_crop(json_string_value(json_object_get(lesson->reading, "crop")), crop, error));
    KN_TRY(kn_pixel_reader_open_search(reader, error));
    kn_grey cutout = {crop->pixels, crop->width, crop->height, crop->width};
    KN_TRY(kn_align_cutout(reader->search, &cutout, &settings, lesson->text, &alignment, error));
    return kn_lessons_append(&lesson->windows, &alignment, error);
}

void kn_field_lesson_align(kn_field_lesson *lesson, kn_pixel_reader *reader) {
    lesson->outcome.status = align(lesson, reader, &lesson->outcome);
}

kn_status kn_field_lesson_teach(const kn_field_lesson *lesson, kn_pipeline *pipeline,
                                kn_error *error) {
    if (lesson->outcome.status != KN_OK)
        return kn_error_copy(error, &lesson->outcome);
    return kn_pipeline_teach_detector(pipeline, lesson->windows.at, lesson->windows.count, error);
}
