/* A folder's files: folder.c lists and reads them, and folder_classes.c labels them. */
#ifndef KN_PRODUCERS_PICTURES_FOLDER_H
#define KN_PRODUCERS_PICTURES_FOLDER_H

#include "producers/pictures/item.h"
#include "producers/source/reader.h"

typedef struct kn_folder_file {
    char *path;
    const char *rest; /* of the path, below the folders that are no classes */
    int32_t label;
    kn_page page; /* a file of several pages is listed once for each */
} kn_folder_file;

typedef struct kn_folder {
    const char *name;
    kn_context *context;
    kn_folder_file *files; /* those of one subfolder are neighbours */
    size_t count, capacity;
    char *labels[KN_MAX_CLASSES];
    uint32_t label_count;
    bool has_unfit_label;
} kn_folder;

/* Labels the files by their subfolders. For training, it drops those of a set for tests. Refuses a
 * folder without pictures. */
kn_status kn_folder_classify(kn_folder *self, kn_error *error);

#endif
