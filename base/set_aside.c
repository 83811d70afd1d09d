#include "base/set_aside.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/replace.h"

kn_path kn_path_with(const char *path, const char *suffix) {
    kn_path joined;
    snprintf(joined.text, sizeof joined.text, "%.*s%.32s", PATH_MAX, path, suffix);
    return joined;
}

kn_path kn_folder_beside(const char *file, const char *suffix) {
    kn_target target;
    return kn_path_with(kn_target_follow(&target, file) == 0 ? target.path : file, suffix);
}

bool kn_make_folder_like(const kn_path *folder, const char *file) {
    struct stat facts = {.st_mode = 0666};
    stat(file, &facts);
    mode_t mode = S_IRWXU | (facts.st_mode & 0066) | (facts.st_mode & 0044) >> 2;
    return mkdir(folder->text, mode) == 0 || errno == EEXIST;
}

bool kn_has_content(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
}

static bool is_taken(const char *path) {
    return lstat(path, &(struct stat){0}) == 0;
}

static kn_path followed(const char *path) {
    kn_target target;
    return kn_path_with(kn_target_follow(&target, path) == 0 ? target.path : path, "");
}

kn_path kn_spare_name(const char *path, const char *suffix) {
    kn_path old = followed(path);
    for (unsigned number = 1;; number++) {
        char ending[16];
        snprintf(ending, sizeof ending, ".%u", number);
        kn_path spare = kn_path_with(old.text, ending);
        if (!is_taken(spare.text) && !is_taken(kn_path_with(spare.text, suffix).text))
            return spare;
    }
}

kn_status kn_set_aside(const char *from, const char *to, kn_error *error) {
    if (rename(followed(from).text, to) != 0)
        return KN_FAIL_SYSTEM(error, errno, "%s: already exists, and cannot be renamed to %s", from,
                              to);
    return KN_OK;
}
