/* Files of labels without their frames, looked up by tag. */
#ifndef KN_NET_CLIENT_LABEL_FILES_H
#define KN_NET_CLIENT_LABEL_FILES_H

#include "kenyon/client.h"
#include "producers/source/labels.h"

typedef struct kn_label_files {
    kn_labels labels;
    const char *names[KN_MAX_CLASSES];
    char warning[sizeof(kn_error)]; /* the first that loading gave, or empty */
    size_t count;
    uint64_t starts[]; /* of each file among `labels`, and then their end */
} kn_label_files;

/* Close it after a failure too. */
kn_status kn_label_files_open(const char *const *paths, size_t count, kn_label_files **opened,
                              kn_error *error);
void kn_label_files_close(kn_label_files *files);

/* Gives a place in `names`, or KN_NO_LABEL. */
kn_status kn_label_files_find(const kn_label_files *files, uint64_t tag, int32_t *label,
                              kn_error *error);

#endif
