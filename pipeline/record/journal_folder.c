#include "pipeline/record/journal_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/replace.h"

#define ENDING ".lz4"

/* Each failed checkpoint leaves a file, so a stray name cannot make a search endless. */
#define MOST_FILES 1000000

kn_path kn_journal_folder_of(const char *model_path) {
    return kn_folder_beside(model_path, ".journal");
}

kn_path kn_journal_file(const kn_path *folder, uint64_t number) {
    char name[32];
    snprintf(name, sizeof name, "/%" PRIu64 ENDING, number);
    return kn_path_with(folder->text, name);
}

kn_status kn_journal_list(const kn_path *folder, kn_journal_files *files, kn_error *error) {
    *files = (kn_journal_files){0};
    DIR *listing = opendir(folder->text);
    if (!listing && (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG))
        return KN_OK;
    if (!listing)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot read the journal", folder->text);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *ending;
        uint64_t number = strtoull(entry->d_name, &ending, 10);
        if (number == 0 || number > INT64_MAX || strcmp(ending, ENDING) != 0)
            continue;
        files->first = files->first ? KN_MIN(files->first, number) : number;
        files->last = KN_MAX(files->last, number);
    }
    closedir(listing);
    if (files->last - files->first >= MOST_FILES)
        return KN_FAIL(
            error, KN_ERR_FORMAT,
            "%s: its files' numbers are too far apart for a journal, which spans at most %d",
            folder->text, MOST_FILES);
    return KN_OK;
}

/* A folder takes only read locks. Unlike flock, these can be tested without being taken. */
bool kn_journal_is_in_use(const kn_path *folder) {
    struct flock holder = {.l_type = F_WRLCK};
    int descriptor = open(folder->text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_locked = fcntl(descriptor, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(descriptor);
    return is_locked;
}

kn_status kn_journal_occupy(const kn_path *folder, const char *model_path, int *descriptor,
                            kn_error *error) {
    if (kn_journal_is_in_use(folder))
        return KN_FAIL(error, KN_ERR_CONFLICT, "%s: another server writes there", folder->text);
    if (!kn_make_folder_like(folder, model_path) ||
        (*descriptor = open(folder->text, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot make the journal", folder->text);
    fcntl(*descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    kn_sync_folder_of(folder->text);
    return KN_OK;
}

void kn_journal_remove(const kn_path *folder, kn_journal_files files) {
    for (uint64_t number = files.first; number <= files.last; number++)
        unlink(kn_journal_file(folder, number).text);
    rmdir(folder->text);
}
