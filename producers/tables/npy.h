/* An array in NumPy's .npy format. */
#ifndef KN_PRODUCERS_TABLES_NPY_H
#define KN_PRODUCERS_TABLES_NPY_H

#include "producers/arrays/dtype.h"
#include "producers/tables/tables.h"

#define KN_NPY_MAX_RANK 8
#define KN_NPY_MAX_HEADER 4096

typedef struct kn_npy {
    kn_content *content;
    uint64_t offset; /* of the first element */
    char name[320];  /* as messages give it */
    char type;       /* NumPy's letter: b, u, i, f, S or U */
    size_t size;     /* of an element */
    bool is_big_endian, is_fortran;
    size_t rank;
    uint64_t shape[KN_NPY_MAX_RANK];
    uint64_t elements;
    char shape_text[KN_NPY_MAX_RANK * 24];
} kn_npy;

/* Reads the header at `offset`. `member` is the array's name in an archive, or NULL. */
kn_status kn_npy_open(kn_npy *array, kn_content *content, uint64_t offset, const char *member,
                      kn_error *error);

/* Refuses an array that claims more than there is up to `end`. */
kn_status kn_npy_check_length(const kn_npy *array, uint64_t end, kn_error *error);

/* One value for each row, or fewer than any frame has, as in one-hot labels. */
bool kn_npy_is_list(const kn_npy *array);
bool kn_npy_may_be_labels(const kn_npy *array);

/* These two are not for strings. */
static inline kn_dtype kn_npy_dtype(const kn_npy *array) {
    return (kn_dtype){array->type, (uint8_t)array->size, array->is_big_endian};
}

double kn_npy_number(const kn_npy *array, const uint8_t *element);

kn_status kn_npy_store_frames(const kn_npy *array, kn_store *store, kn_error *error);
kn_status kn_npy_append_labels(const kn_npy *array, kn_labels *labels, kn_error *error);

#endif
