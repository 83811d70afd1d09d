/* Finds a table's rows by a picture's path or an image's id. */
#ifndef KN_PRODUCERS_SOURCE_KEY_INDEX_H
#define KN_PRODUCERS_SOURCE_KEY_INDEX_H

#include "producers/source/keys.h"

typedef struct kn_key_entry {
    const char *form;     /* the key as it is compared */
    const char *claimant; /* for the caller: what it has matched with this row */
    size_t row;
} kn_key_entry;

typedef struct kn_key_index {
    const kn_strings *keys;
    bool has_numbers; /* every key is a whole number */
    char *folder;     /* the working one, or NULL */
    kn_strings forms;
    kn_key_entry *entries; /* by form, then by row */
} kn_key_index;

/* Entries from `first` up to `end`, which is `first` if there are none. */
typedef struct kn_key_match {
    kn_key_entry *first, *end;
    bool is_ambiguous;    /* they have different keys, which fit equally well */
    bool is_other_folder; /* only the file's own name fits, and its folder does not */
} kn_key_match;

/* Close it after a failure too; closing a zeroed one does nothing. */
kn_status kn_key_index_open(kn_key_index *index, const kn_strings *keys, const char *owner,
                            kn_error *error);
void kn_key_index_close(kn_key_index *index);

/* The rows whose key shares the most with the end of this path, the extension aside. Keys that are
 * numbers match the number in its name. */
kn_key_match kn_key_index_find(const kn_key_index *index, const char *name, bool is_path);

#endif
