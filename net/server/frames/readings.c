#include "net/server/frames/readings.h"

#include <stdlib.h>

kn_picture_digits kn_digits_of(const kn_annotation *annotation) {
    if (!annotation || !annotation->hints)
        return (kn_picture_digits){0};
    return (kn_picture_digits){annotation->first, annotation->count, annotation->boxes,
                               annotation->hints,
                               *annotation->pattern ? annotation->pattern : NULL};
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

static void write_reading(const kn_answer_writer *writer, kn_bytes *text,
                          const kn_picture_digits *picture, const kn_reading *reading) {
    char id[KN_ID_SIZE];
    kn_pipeline_id(writer->pipeline, picture->first + reading->first, id);
    kn_bytes_add_text(text, "{\"id\":\"");
    kn_bytes_add_text(text, id);
    kn_bytes_add_text(text, KN_READING_ID_SUFFIX "\",\"value\":");
    kn_bytes_add_text(text, *reading->value ? reading->value : "null");
    kn_write_confidence(text, reading->confidence);
    kn_write_box(text, &reading->box);
    kn_json_add_members(text, json_pack("{ss si s[II]}", "text", reading->text, "turn",
                                        90 * picture->hints[reading->first].turn, "answers",
                                        (json_int_t)reading->first, (json_int_t)reading->end));
    kn_bytes_add_text(text, "}");
}

void kn_write_readings(const kn_answer_writer *writer, kn_bytes *text,
                       const kn_picture_digits *picture) {
    kn_answered_digit *digits = kn_recall_digits(writer, picture);
    kn_reading reading = {0};
    kn_status status = digits ? KN_OK : KN_ERR_MEMORY;
    kn_bytes_add_text(text, ",\"readings\":[");
    for (const char *comma = ""; status == KN_OK; comma = ",") {
        status = kn_next_reading(digits, picture->count, picture->pattern, &reading, NULL);
        if (status != KN_OK)
            break;
        kn_bytes_add_text(text, comma);
        write_reading(writer, text, picture, &reading);
    }
    kn_bytes_add_text(text, "]");
    text->failed |= status != KN_ENDED;
    free(digits);
}
