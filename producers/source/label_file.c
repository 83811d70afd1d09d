#include "producers/source/label_file.h"

#include <stdlib.h>

#include "base/error.h"
#include "producers/idx/idx.h"
#include "producers/source/foreign.h"
#include "producers/tables/tables.h"

#define CHUNK 1024

static kn_status check_idx(const kn_idx *idx, const kn_reader *reader, kn_error *error) {
    const char *name = idx->input->file.name;
    if (!kn_idx_is_list(idx) && !kn_idx_is_qmnist_labels(idx))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: has the shape %s, as images do; labels are one number for each image",
                       name, idx->shape_text);
    if (!idx->type->is_integer)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: holds %s; labels must be integers", name,
                       idx->type->name);
    return kn_labels_check_count(name, idx->shape[0], reader, error);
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
    size_t columns = kn_idx_is_list(&idx) ? 1 : KN_QMNIST_COLUMNS;
    KN_TRY(kn_idx_accept(&idx, columns * idx.type->bytes, error));
    uint8_t records[sizeof(int32_t) * KN_QMNIST_COLUMNS * CHUNK];
    size_t count;
    for (uint64_t index = 0;; index += count) {
        kn_status status = kn_idx_read(&idx, index, records, CHUNK, &count, error);
        if (status != KN_OK)
            return status == KN_ENDED ? KN_OK : status;
        KN_TRY(append(labels, &idx, records, count, error));
    }
}

static kn_status load_input(kn_label_load *load, kn_input *input, kn_error *error) {
    const char *name = input->file.name, *picture = kn_picture_kind(input->head, input->head_size);
    if (picture)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is a %s picture, not a file of labels", name,
                       picture);
    KN_TRY(kn_foreign_check(input, error));
    if (kn_table_kind_of(input) != KN_TEXT_TABLE)
        KN_TRY(kn_label_load_count(load, error));
    if (kn_table_kind_of(input) == KN_NO_TABLE)
        return load_idx(load->labels, input, load->reader, error);
    if (!(load->table->name = strdup(name)))
        return KN_FAIL_MEMORY(error, name);
    uint64_t before = load->labels->codes.size;
    KN_TRY(kn_table_labels_load(load, input, error));
    if (load->table->labels.count || load->table->holds_readings)
        return KN_OK;
    return kn_labels_check_count(name, load->labels->codes.size - before, load->reader, error);
}

static kn_status load_path(kn_label_load load, const char *path, kn_table_kind *kind,
                           kn_error *error) {
    kn_input *input;
    KN_TRY(kn_input_open(path, &load.context->stop, &input, error));
    *kind = kn_table_kind_of(input);
    kn_status status = load_input(&load, input, error);
    kn_input_close(input);
    return status;
}

kn_status kn_label_file_load(const kn_label_load *load, const char *path, kn_part *part,
                             kn_error *error) {
    kn_table_kind kind;
    kn_label_table *table = load->table;
    KN_TRY(load_path(*load, path, &kind, error));
    if (table->holds_readings)
        return kn_join_readings(table, part, load->context, error);
    return table->labels.count ? kn_join(table, part, load->labels, load->context, error) : KN_OK;
}

void kn_label_table_clear(kn_label_table *table) {
    kn_key_index_close(&table->index);
    kn_strings_clear(&table->labels);
    kn_strings_clear(&table->pages);
    kn_strings_clear(&table->ids.cells);
    kn_strings_clear(&table->names.cells);
    free(table->name);
    *table = (kn_label_table){0};
}

kn_status kn_label_file_load_alone(kn_labels *labels, const char *path, kn_context *context,
                                   kn_error *error) {
    kn_table_kind kind;
    kn_label_table table = {0};
    kn_status status =
        load_path((kn_label_load){labels, &table, .context = context}, path, &kind, error);
    if (status == KN_OK && table.labels.count)
        status = kn_join_by_order(&table, NULL, labels, context, error);
    kn_label_table_clear(&table);
    return status;
}

const char *kn_label_file_recognise(kn_labels *labels, const char *path, kn_context *context) {
    kn_table_kind kind;
    kn_label_table table = {0};
    kn_status status =
        load_path((kn_label_load){labels, &table, .context = context}, path, &kind, NULL);
    for (size_t row = 0; status == KN_OK && row < table.labels.count; row++)
        status = kn_labels_append_cell(labels, kn_strings_at(&table.labels, row), path, NULL);
    kn_label_table_clear(&table);
    if (status != KN_OK || kind == KN_NPZ)
        return NULL;
    if (kind != KN_TEXT_TABLE)
        return kind == KN_NPY ? "NumPy labels" : "IDX labels";
    /* Any short lines could be labels, so words count only if they vary and repeat. */
    bool has_words = !labels->count || labels->classes[labels->count - 1].is_text;
    bool repeats = labels->count > 1 && 2 * (uint64_t)labels->count <= labels->codes.size;
    return !has_words || repeats ? "labels as text" : NULL;
}
