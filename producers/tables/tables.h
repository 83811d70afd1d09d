/* NumPy files and tables of text, as frames or as labels. */
#ifndef KN_PRODUCERS_TABLES_TABLES_H
#define KN_PRODUCERS_TABLES_TABLES_H

#include "producers/source/label_table.h"
#include "producers/tables/content.h"

typedef enum kn_table_kind { KN_NO_TABLE, KN_NPY, KN_NPZ, KN_TEXT_TABLE } kn_table_kind;

kn_table_kind kn_table_kind_of(const kn_input *input);

/* Reads and checks the whole file. On success the reader owns `input`. */
kn_status kn_table_reader_open(kn_input *input, kn_context *context, kn_reader **reader,
                               kn_error *error);

typedef struct kn_label_load {
    kn_labels *labels;
    kn_label_table *table;
    const kn_reader *reader; /* of the frames, or NULL */
    kn_context *context;
    /* Or NULL. Counts the reader's frames, which all labels but whole readings need first. */
    kn_status (*count)(void *owner, kn_error *error);
    void *owner;
} kn_label_load;

static inline kn_status kn_label_load_count(const kn_label_load *load, kn_error *error) {
    return load->count ? load->count(load->owner, error) : KN_OK;
}

/* Appends all of a file's labels: to `table` if they have keys, and else to `labels`. */
kn_status kn_table_labels_load(const kn_label_load *load, kn_input *input, kn_error *error);

/* The reader behind those calls: frames that lie one after another in some content. */
typedef struct kn_store {
    kn_reader base;
    kn_context *context;
    kn_content file;
    kn_content unpacked; /* a member of an archive */
    kn_content made;     /* frames that had to be converted */
    kn_content *frames;  /* one of those three */
    uint64_t offset;     /* of the first frame there */
    kn_labels labels;
    kn_strings keys;
} kn_store;

/* Each sets the store's size, frames and labels from its `file`. */
kn_status kn_npy_store(kn_store *store, kn_error *error);
kn_status kn_npz_store(kn_store *store, kn_error *error);
kn_status kn_text_store(kn_store *store, kn_error *error);

kn_status kn_npy_labels(kn_labels *labels, kn_content *file, kn_error *error);
kn_status kn_npz_labels(kn_labels *labels, kn_content *file, kn_context *context, kn_error *error);
kn_status kn_text_labels(const kn_label_load *load, kn_content *file, kn_error *error);

/* For a source that has fields. */
kn_status kn_form_table_load(const kn_label_load *load, kn_content *file, kn_error *error);

#endif
