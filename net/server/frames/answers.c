#include "net/server/frames/answers.h"

#include <stdlib.h>

#include "base/error.h"

kn_status kn_answer_writer_refresh(kn_answer_writer *writer, kn_error *error) {
    for (const char *name; (name = kn_pipeline_class_name(writer->pipeline, writer->classes));) {
        json_t *string = json_string(name);
        char *quoted = json_dumps(string, JSON_ENCODE_ANY);
        json_decref(string);
        writer->quoted[writer->classes++] = quoted;
        kn_wire_add_name(&writer->names, name);
        if (!quoted || writer->names.failed) {
            (void)KN_FAIL_MEMORY(&writer->failure, "the classes' names");
            return kn_error_copy(error, &writer->failure);
        }
    }
    return KN_OK;
}

void kn_answer_writer_close(kn_answer_writer *writer) {
    for (uint32_t i = 0; i < writer->classes; i++)
        free(writer->quoted[i]);
    kn_bytes_free(&writer->names);
    *writer = (kn_answer_writer){writer->pipeline, .history = writer->history};
}

void kn_write_confidence(kn_bytes *text, float confidence) {
    unsigned thousandths = (unsigned)(confidence * 1000 + 0.5F);
    kn_json_add_number(text, ",\"confidence\":", thousandths / 1000);
    kn_json_add_number(text, ".", thousandths / 100 % 10);
    kn_json_add_number(text, "", thousandths / 10 % 10);
    kn_json_add_number(text, "", thousandths % 10);
}

void kn_write_box(kn_bytes *text, const kn_box *box) {
    kn_json_add_number(text, ",\"box\":[", box->x);
    kn_json_add_number(text, ",", box->y);
    kn_json_add_number(text, ",", box->width);
    kn_json_add_number(text, ",", box->height);
    kn_json_add_number(text, "],\"row\":", box->row);
}

void kn_write_answer(const kn_answer_writer *writer, kn_bytes *text, const kn_answer *answer,
                     const kn_box *box, const uint8_t *frame) {
    const kn_annotation *annotation = kn_history_at(writer->history, answer->sequence)->annotation;
    char id[KN_ID_SIZE];
    kn_pipeline_id(writer->pipeline, answer->sequence, id);
    kn_bytes_add_text(text, "{\"id\":\"");
    kn_bytes_add_text(text, id);
    kn_bytes_add_text(text, "\",\"answer\":");
    kn_bytes_add_text(text, writer->quoted[answer->class_index]);
    kn_write_confidence(text, answer->confidence);
    const char *tag = kn_annotation_tag(annotation, answer->sequence);
    if (*tag) {
        kn_bytes_add_text(text, ",\"tag\":");
        kn_bytes_add_text(text, tag);
    } else if (answer->tag != KN_NO_TAG) {
        kn_json_add_number(text, ",\"tag\":", answer->tag);
    }
    if (box || (annotation && annotation->boxes && !annotation->is_one_digit))
        kn_write_box(text, box ? box : &annotation->boxes[answer->sequence - annotation->first]);
    if (annotation && annotation->boxes && annotation->fields) {
        uint32_t field = annotation->boxes[answer->sequence - annotation->first].row;
        kn_json_add_members(text, json_pack("{ss ss}", "camera", annotation->camera, "field",
                                            annotation->fields->at[field].name));
    }
    if (frame) {
        kn_bytes_add_text(text, ",\"frame\":\"");
        kn_base64_add(text, frame, (size_t)writer->history->width * writer->history->height);
        kn_bytes_add_text(text, "\"");
    }
    kn_bytes_add_text(text, "}");
}

void kn_write_answers(const kn_answer_writer *writer, kn_bytes *text, const kn_answer *answers,
                      size_t count, const uint8_t *frames) {
    size_t pixels = (size_t)writer->history->width * writer->history->height;
    kn_bytes_add_text(text, "{\"answers\":[");
    for (size_t i = 0; i < count; i++) {
        kn_bytes_add_text(text, i ? "," : "");
        kn_write_answer(writer, text, &answers[i], NULL, frames ? frames + i * pixels : NULL);
    }
    kn_bytes_add_text(text, "]");
}

void kn_write_class_names(const kn_answer_writer *writer, kn_bytes *payload) {
    kn_bytes_add(payload, writer->names.data, writer->names.size);
}
