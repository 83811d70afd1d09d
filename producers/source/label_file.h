/* Files of labels: IDX, NumPy or text. */
#ifndef KN_PRODUCERS_SOURCE_LABEL_FILE_H
#define KN_PRODUCERS_SOURCE_LABEL_FILE_H

#include "producers/source/labels.h"

/* Appends a file with one label for each of the reader's frames. */
kn_status kn_label_file_load(kn_labels *labels, const char *path, const kn_reader *reader,
                             kn_context *context, kn_error *error);

/* Loads a file that may hold anything. Gives its kind, such as "IDX labels", or NULL. */
const char *kn_label_file_recognise(kn_labels *labels, const char *path, kn_context *context);

#endif
