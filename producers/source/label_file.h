/* Files of labels: IDX, NumPy or text. */
#ifndef KN_PRODUCERS_SOURCE_LABEL_FILE_H
#define KN_PRODUCERS_SOURCE_LABEL_FILE_H

#include "producers/tables/tables.h"

/* Appends a label for each frame of a part, or gives it its readings. A table with keys stays in
 * the load's `table`, since it may name later parts' pictures too; clear that after a failure too.
 */
kn_status kn_label_file_load(const kn_label_load *load, const char *path, kn_part *part,
                             kn_error *error);
void kn_label_table_clear(kn_label_table *table);

/* Appends a file's labels in the order of frames that are not at hand. */
kn_status kn_label_file_load_alone(kn_labels *labels, const char *path, kn_context *context,
                                   kn_error *error);

/* Loads a file that may hold anything. Gives its kind, such as "IDX labels", or NULL. */
const char *kn_label_file_recognise(kn_labels *labels, const char *path, kn_context *context);

#endif
