/* A column of a table that tells its rows apart: ids, or the names of files. */
#ifndef KN_PRODUCERS_SOURCE_KEYS_H
#define KN_PRODUCERS_SOURCE_KEYS_H

#include "producers/io/spool.h"

#define KN_MAX_COLUMN_BYTES (256 * KN_MEBIBYTE)

/* A column's cells, in memory. A zeroed one is empty. */
typedef struct kn_strings {
    kn_spool text, starts;
    size_t count;
} kn_strings;

/* `owner` names the file in messages. */
kn_status kn_strings_append(kn_strings *cells, const char *cell, const char *owner,
                            kn_error *error);
const char *kn_strings_at(const kn_strings *cells, size_t row);
void kn_strings_clear(kn_strings *cells);

/* How sure it is that a column is a key, from least to most. */
typedef enum kn_key_rank {
    KN_NO_KEY,
    KN_KEY_DISTINCT, /* only its values say so */
    KN_KEY_UNNAMED,  /* as pandas writes its index */
    KN_KEY_ID,
    KN_KEY_FILE
} kn_key_rank;

typedef struct kn_keys {
    kn_strings cells;
    kn_key_rank rank;
} kn_keys;

/* The key as a whole number, or -1. */
int64_t kn_key_number(const char *key);

/* What a list of whole numbers is like. A zeroed one has seen none. */
typedef struct kn_id_survey {
    size_t count;
    int64_t first, last, low, high;
    bool has_text; /* or anything else that is no whole number */
    bool falls;    /* one is not above the one before */
    bool skips;    /* one is neither next after the one before, nor the first again after a run */
} kn_id_survey;

void kn_id_survey_add(kn_id_survey *survey, int64_t id);
kn_id_survey kn_id_survey_of(const kn_strings *keys);

/* True if each is one more than the one before. */
static inline bool kn_ids_count_up(const kn_id_survey *survey) {
    return survey->count && !survey->has_text && !survey->falls && !survey->skips;
}

/* The dot of an extension such as ".png", or NULL. */
const char *kn_picture_extension(const char *name);

/* The one number in a file's own name, as in "scans/img_012.png"; or -1. */
int64_t kn_number_in_name(const char *name);

#endif
