/* NumPy files and tables of text, as frames or as labels. */
#ifndef KN_PRODUCERS_TABLES_TABLES_H
#define KN_PRODUCERS_TABLES_TABLES_H

#include "producers/source/labels.h"

typedef enum kn_table_kind { KN_NO_TABLE, KN_NPY, KN_NPZ, KN_TEXT_TABLE } kn_table_kind;

kn_table_kind kn_table_kind_of(const kn_input *input);

/* Reads and checks the whole file. On success the reader owns `input`. */
kn_status kn_table_reader_open(kn_input *input, kn_context *context, kn_reader **reader,
                               kn_error *error);

/* Appends all of a file's labels. */
kn_status kn_table_labels_load(kn_labels *labels, kn_input *input, kn_context *context,
                               kn_error *error);

#endif
