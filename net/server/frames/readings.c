#include "net/server/frames/readings.h"

#include <stdlib.h>

kn_picture_digits kn_digits_of(const kn_annotation *annotation) {
    if (!annotation || !annotation->hints)
        return (kn_picture_digits){.fields = annotation ? annotation->fields : NULL};
    return (kn_picture_digits){annotation->first,
                               annotation->count,
                               annotation->boxes,
                               annotation->hints,
                               *annotation->pattern ? annotation->pattern : NULL,
                               annotation->fields};
}

kn_answered_digit *kn_recall_digits(const kn_answer_writer *writer,
                                    const kn_picture_digits *picture) {
    kn_answered_digit *digits = malloc((picture->count + 1) * sizeof *digits);
    for (size_t i = 0; digits && i < picture->count; i++) {
        kn_answer answer = kn_history_recall(writer->history, picture->first + i);
        digits[i] =
            (kn_answered_digit){kn_pipeline_class_name(writer->pipeline, answer.class_index),
                                picture->hints[i], picture->boxes[i], answer.confidence};
    }
    return digits;
}

/* An empty field has no digit to be named by. */
static void write_id(const kn_answer_writer *writer, kn_bytes *text,
                     const kn_picture_digits *picture, const kn_reading *reading) {
    char id[KN_ID_SIZE];
    if (reading->first == reading->end) {
        kn_bytes_add_text(text, "null");
        return;
    }
    kn_pipeline_id(writer->pipeline, picture->first + reading->first, id);
    kn_bytes_add_text(text, "\"");
    kn_bytes_add_text(text, id);
    kn_bytes_add_text(text, KN_READING_ID_SUFFIX "\"");
}

static void write_reading(const kn_answer_writer *writer, kn_bytes *text,
                          const kn_picture_digits *picture, const kn_reading *reading) {
    const kn_field *field = kn_fields_at(picture->fields, reading->box.row);
    int turn = reading->first < reading->end ? picture->hints[reading->first].turn : 0;
    kn_bytes_add_text(text, "{\"id\":");
    write_id(writer, text, picture, reading);
    kn_bytes_add_text(text, ",\"value\":");
    kn_bytes_add_text(text, *reading->value ? reading->value : "null");
    kn_write_confidence(text, reading->confidence);
    kn_write_box(text, &reading->box);
    kn_json_add_members(text,
                        json_pack("{ss si s[II] ss*}", "text", reading->text, "turn", 90 * turn,
                                  "answers", (json_int_t)reading->first, (json_int_t)reading->end,
                                  "field", field ? field->name : NULL));
    kn_bytes_add_text(text, "}");
}

static kn_status next_reading(const kn_picture_digits *picture, const kn_answered_digit *digits,
                              size_t done, kn_reading *reading) {
    if (!picture->fields)
        return kn_next_reading(digits, picture->count, picture->pattern, reading, NULL);
    return done < picture->fields->count
               ? kn_field_reading(picture->fields, done, digits, picture->count, reading, NULL)
               : KN_ENDED;
}

void kn_write_readings(const kn_answer_writer *writer, kn_bytes *text,
                       const kn_picture_digits *picture) {
    kn_answered_digit *digits = kn_recall_digits(writer, picture);
    kn_reading reading = {0};
    kn_status status = digits ? KN_OK : KN_ERR_MEMORY;
    kn_bytes_add_text(text, ",\"readings\":[");
    for (size_t done = 0;
         status == KN_OK && (status = next_reading(picture, digits, done, &reading)) == KN_OK;
         done++) {
        kn_bytes_add_text(text, done ? "," : "");
        write_reading(writer, text, picture, &reading);
    }
    kn_bytes_add_text(text, "]");
    text->failed |= status != KN_ENDED;
    kn_reading_clear(&reading);
    free(digits);
}
