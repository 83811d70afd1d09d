/* One part of a source: a reader, and a copy of the frames that it could not give again in time. */
#ifndef KN_PRODUCERS_SOURCE_PART_H
#define KN_PRODUCERS_SOURCE_PART_H

#include "producers/io/spool.h"
#include "producers/source/keys.h"
#include "producers/source/reader.h"

typedef enum kn_keeping {
    KN_KEEP_NOTHING, /* what is kept already is dropped once reading has passed it */
    KN_KEEP_SAMPLE,  /* everything, until the first kn_source_read */
    KN_KEEP_ALL
} kn_keeping;

typedef struct kn_part {
    kn_reader *reader;
    uint64_t first;                    /* its first frame's place in an unshuffled pass */
    uint64_t first_label;              /* where its labels start among the source's */
    bool has_label_list;               /* from a file of labels, or from its own file */
    uint8_t own_codes[KN_MAX_CLASSES]; /* the source's codes for the reader's own labels */
    char *name;                        /* as in kn_part_info */
    kn_strings readings;               /* by picture, if a table has them; "" for none */
    kn_keeping keeping;
    kn_spool kept;         /* its frames from the first on */
    kn_spool kept_origins; /* and their origins, if the reader sets any */
} kn_part;

static inline bool kn_part_is_labelled(const kn_part *part) {
    return part->has_label_list || part->reader->own_labels;
}

void kn_part_close(kn_part *part);

/* Sets what is kept, and how much of that may stay in memory. */
void kn_part_keep(kn_part *part, kn_keeping keeping, size_t memory);

/* As a reader's `read`, for an index below its `frames`. */
kn_status kn_part_read(kn_part *part, uint64_t index, kn_room room, size_t *count, kn_error *error);

/* Of a frame that has been kept. */
kn_status kn_part_kept_origin(const kn_part *part, uint64_t index, kn_origin *origin,
                              kn_error *error);

/* Reads a finite part to its end and checks that, keeping what it is meant to keep. An uncounted
 * part must be one that keeps. */
kn_status kn_part_finish(kn_part *part, kn_error *error);

#endif
