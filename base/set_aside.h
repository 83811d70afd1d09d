/* Making way for a new file without losing the old one. */
#ifndef KN_BASE_SET_ASIDE_H
#define KN_BASE_SET_ASIDE_H

#include <limits.h>
#include <stdbool.h>

#include "kenyon/status.h"

/* With room for the suffixes that are added to a user's path. */
typedef struct kn_path {
    char text[PATH_MAX + 64];
} kn_path;

kn_path kn_path_with(const char *path, const char *suffix);

/* The name of a folder that belongs to a file. A link is followed. */
kn_path kn_folder_beside(const char *file, const char *suffix);

/* Creates it if need be, as private as the file. After a failure errno says why. */
bool kn_make_folder_like(const kn_path *folder, const char *file);

/* True for a regular file that is not empty. */
bool kn_has_content(const char *path);

/* The first of PATH.1, PATH.2... that is free, with `suffix` added too. A link is followed. */
kn_path kn_spare_name(const char *path, const char *suffix);

/* Renames what `from` leads to, so that a link stays as it is. */
kn_status kn_set_aside(const char *from, const char *to, kn_error *error);

#endif
