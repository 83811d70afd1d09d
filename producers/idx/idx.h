/* The IDX format: a big-endian header, then an array whose first axis counts its records. */
#ifndef KN_PRODUCERS_IDX_IDX_H
#define KN_PRODUCERS_IDX_IDX_H

#include "producers/io/input.h"

#define KN_IDX_MAX_RANK 4

typedef struct kn_idx_type {
    const char *name;
    uint8_t code, bytes;
    bool is_integer, is_signed;
} kn_idx_type;

typedef struct kn_idx {
    kn_input *input;  /* not owned */
    const char *noun; /* for the records, in messages */
    const kn_idx_type *type;
    uint32_t rank, shape[KN_IDX_MAX_RANK];
    char shape_text[64]; /* such as "60000 x 28 x 28" */
    size_t record_size;  /* set by kn_idx_accept */
} kn_idx;

bool kn_is_idx(const uint8_t *head, size_t size);

/* Reads the header. */
kn_status kn_idx_open(kn_idx *idx, kn_input *input, const char *noun, kn_error *error);

/* True if each record is one number, as in a file of labels. */
bool kn_idx_is_list(const kn_idx *idx);

/* QMNIST gives each image its class, and then seven facts about its writer and its origin. */
#define KN_QMNIST_COLUMNS 8
bool kn_idx_is_qmnist_labels(const kn_idx *idx);

/* Once the caller has checked the shape: sets the record's size, and holds a plain file's length to
 * the header. */
kn_status kn_idx_accept(kn_idx *idx, size_t record_size, kn_error *error);

/* Gives 1 to `capacity` records from the index-th. Just past the last it gives KN_ENDED, if the
 * file ends there and is sound. */
kn_status kn_idx_read(const kn_idx *idx, uint64_t index, uint8_t *records, size_t capacity,
                      size_t *count, kn_error *error);

/* One element of an integer type. */
int32_t kn_idx_integer(const kn_idx_type *type, const uint8_t *bytes);

#endif
