/* The reader of arrays and tables: frames that lie one after another in some content. */
#ifndef KN_PRODUCERS_TABLES_STORE_H
#define KN_PRODUCERS_TABLES_STORE_H

#include "producers/source/labels.h"
#include "producers/tables/content.h"

typedef struct kn_store {
    kn_reader base;
    kn_context *context;
    kn_content file;
    kn_content unpacked; /* a member of an archive */
    kn_content made;     /* frames that had to be converted */
    kn_content *frames;  /* one of those three */
    uint64_t offset;     /* of the first frame there */
    kn_labels labels;
} kn_store;

/* Each sets the store's size, frames and labels from its `file`. */
kn_status kn_npy_store(kn_store *store, kn_error *error);
kn_status kn_npz_store(kn_store *store, kn_error *error);
kn_status kn_text_store(kn_store *store, kn_error *error);

kn_status kn_npy_labels(kn_labels *labels, kn_content *file, kn_error *error);
kn_status kn_npz_labels(kn_labels *labels, kn_content *file, kn_context *context, kn_error *error);
kn_status kn_text_labels(kn_labels *labels, kn_content *file, kn_error *error);

#endif
