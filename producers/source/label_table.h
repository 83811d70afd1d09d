/* A table of labels with keys, and how its rows are given to frames. */
#ifndef KN_PRODUCERS_SOURCE_LABEL_TABLE_H
#define KN_PRODUCERS_SOURCE_LABEL_TABLE_H

#include "producers/source/key_index.h"
#include "producers/source/labels.h"
#include "producers/source/part.h"

/* A zeroed one is empty. */
typedef struct kn_label_table {
    char *name;
    kn_strings labels;   /* with fields, one for each of them in each row */
    kn_strings pages;    /* with fields, each row's */
    kn_keys ids, names;  /* whole numbers, and any other keys; either may be empty */
    kn_key_index index;  /* of one of those, while the table may serve more parts */
    bool holds_readings; /* whole ones, which are for a detector */
    bool told_other_folder;
    /* The later parts that it does not name. */
    size_t unnamed;
    const char *first_unnamed;
} kn_label_table;

/* --- join_by_order.c: for frames that have nothing but their order --- */

/* Appends a label for each frame. Ids are taken for the frames' places where they can be. Without a
 * reader, the table says how many frames there are. */
kn_status kn_join_by_order(const kn_label_table *table, kn_reader *reader, kn_labels *labels,
                           kn_context *context, kn_error *error);

/* --- join_by_key.c: for pictures, which have names, and tables that have ids --- */

/* Appends a label for each frame of a part that has been counted. */
kn_status kn_join(kn_label_table *table, const kn_part *part, kn_labels *labels,
                  kn_context *context, kn_error *error);

/* True if the table of an earlier part names this one's pictures too. */
bool kn_join_reaches(kn_label_table *table, const kn_part *part);
kn_status kn_join_further(kn_label_table *table, const kn_part *part, kn_labels *labels,
                          kn_context *context, kn_error *error);

/* --- join_readings.c: for a table that holds readings. The part need not be counted. --- */

kn_status kn_join_readings(kn_label_table *table, kn_part *part, kn_context *context,
                           kn_error *error);

/* Warns of the rows and the parts that were left over. */
void kn_join_report(const kn_label_table *table, kn_context *context);

#endif
