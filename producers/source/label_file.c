#include "producers/source/labels.h"

#include <inttypes.h>

#include "base/error.h"
#include "producers/idx/idx.h"
#include "producers/tables/tables.h"

#define CHUNK 1024

/* Without a reader any count will do. */
static kn_status check_count(const char *name, uint64_t count, const kn_reader *reader,
                             kn_error *error) {
    if (!reader || count == reader->frames)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: has %" PRIu64 " labels, but %s has %" PRIu64 " %s",
                   name, count, reader->name, reader->frames,
                   reader->has_pictures ? "digits that were found" : "images");
}

static kn_status check_idx(const kn_idx *idx, const kn_reader *reader, kn_error *error) {
    const char *name = idx->input->file.name;
    if (!kn_idx_is_list(idx))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: has the shape %s, as images do; labels are one number for each image",
                       name, idx->shape_text);
    if (!idx->type->is_integer)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: holds %s; labels must be integers", name,
                       idx->type->name);
    return check_count(name, idx->shape[0], reader, error);
}

static kn_status append(kn_labels *labels, const kn_idx *idx, const uint8_t *records, size_t count,
                        kn_error *error) {
    const char *name = idx->input->file.name;
    uint8_t codes[CHUNK];
    for (size_t i = 0; i < count; i++) {
        int32_t value = kn_idx_integer(idx->type, records + i * idx->record_size);
        KN_TRY(kn_labels_code_number(labels, value, name, &codes[i], error));
    }
    return kn_labels_append_codes(labels, codes, count, name, error);
}

static kn_status load_idx(kn_labels *labels, kn_input *input, const kn_reader *reader,
                          kn_error *error) {
    kn_idx idx;
    KN_TRY(kn_idx_open(&idx, input, "labels", error));
    KN_TRY(check_idx(&idx, reader, error));
    KN_TRY(kn_idx_accept(&idx, idx.type->bytes, error));
    uint8_t records[CHUNK * sizeof(int32_t)];
    size_t count;
    for (uint64_t index = 0;; index += count) {
        kn_status status = kn_idx_read(&idx, index, records, CHUNK, &count, error);
        if (status != KN_OK)
            return status == KN_ENDED ? KN_OK : status;
        KN_TRY(append(labels, &idx, records, count, error));
    }
}

static kn_status load(kn_labels *labels, const char *path, const kn_reader *reader,
                      kn_context *context, kn_table_kind *kind, kn_error *error) {
    kn_input *input;
    KN_TRY(kn_input_open(path, &context->stop, &input, error));
    uint64_t before = labels->codes.size;
    *kind = kn_table_kind_of(input);
    kn_status status = *kind == KN_NO_TABLE ? load_idx(labels, input, reader, error)
                                            : kn_table_labels_load(labels, input, context, error);
    if (status == KN_OK)
        status = check_count(input->file.name, labels->codes.size - before, reader, error);
    kn_input_close(input);
    return status;
}

kn_status kn_label_file_load(kn_labels *labels, const char *path, const kn_reader *reader,
                             kn_context *context, kn_error *error) {
    kn_table_kind kind;
    return load(labels, path, reader, context, &kind, error);
}

const char *kn_label_file_recognise(kn_labels *labels, const char *path, kn_context *context) {
    kn_table_kind kind;
    if (load(labels, path, NULL, context, &kind, NULL) != KN_OK || kind == KN_NPZ)
        return NULL;
    if (kind != KN_TEXT_TABLE)
        return kind == KN_NPY ? "NumPy labels" : "IDX labels";
    /* Any short lines could be labels, so words count only if they vary and repeat. */
    bool has_words = !labels->count || labels->classes[labels->count - 1].is_text;
    bool repeats = labels->count > 1 && 2 * (uint64_t)labels->count <= labels->codes.size;
    return !has_words || repeats ? "labels as text" : NULL;
}
