/* Replacing a file atomically. */
#ifndef KN_BASE_REPLACE_H
#define KN_BASE_REPLACE_H

#include <limits.h>
#include <stddef.h>

#include "kenyon/status.h"

/* Where a path leads. */
typedef struct kn_target {
    char path[PATH_MAX];
    size_t folder_length; /* with its last slash */
} kn_target;

/* Unlike realpath, this also follows a link to a file that is not there yet. Returns errno. */
int kn_target_follow(kn_target *target, const char *path);

/* The same, and refuses what is there but cannot be replaced. */
kn_status kn_target_find(kn_target *target, const char *path, kn_error *error);

/* Writes beside the file, syncs, and renames over it. A link is followed, and the mode is kept. */
kn_status kn_replace_file(const char *path, const void *bytes, size_t size, kn_error *error);

/* Goes as far as creating the file beside it, then removes that. */
kn_status kn_replace_check(const char *path, kn_error *error);

/* Makes the file's name last through a power cut, where the file system can. */
void kn_sync_folder_of(const char *path);

#endif
