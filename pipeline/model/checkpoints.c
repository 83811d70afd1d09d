#include "kenyon/checkpoints.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/replace.h"
#include "base/set_aside.h"

#define SUFFIX ".checkpoints"

/* Times are compared to the millisecond that they are shown with. */
#define HALF_A_MILLISECOND 0.0005

/* A date, with dashes for the colons that some file systems refuse. */
static kn_path file_of(const kn_path *folder, double time) {
    char name[sizeof(kn_date) + 16];
    snprintf(name, sizeof name, "/%s.kenyon", kn_date_of(time).text);
    for (char *colon; (colon = strchr(name, ':'));)
        *colon = '-';
    return kn_path_with(folder->text, name);
}

/* False for any other file. */
static bool read_name(const kn_path *folder, const char *name, double *time) {
    char date[sizeof "2026-03-01T14:30:00.250Z"];
    if (snprintf(date, sizeof date, "%s", name) < (int)sizeof date)
        return false;
    date[sizeof "2026-03-01T14" - 1] = date[sizeof "2026-03-01T14:30" - 1] = ':';
    return kn_parse_time(date, time, NULL) == KN_OK &&
           strcmp(strrchr(file_of(folder, *time).text, '/') + 1, name) == 0;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static kn_status list_folder(const kn_path *folder, double *times, size_t room, size_t *count,
                             kn_error *error) {
    *count = 0;
    DIR *listing = opendir(folder->text);
    if (!listing)
        return errno == ENOENT || errno == ENAMETOOLONG
                   ? KN_OK
                   : KN_FAIL_SYSTEM(error, errno, "%s: cannot list it", folder->text);
    double time;
    for (const struct dirent *entry; *count <= room && (entry = readdir(listing));)
        if (read_name(folder, entry->d_name, &time) && (*count)++ < room)
            times[*count - 1] = time;
    closedir(listing);
    if (*count > room)
        return KN_FAIL(error, KN_ERR_LIMIT, "%s: has over %d checkpoints: remove some",
                       folder->text, KN_MAX_CHECKPOINTS);
    qsort(times, *count, sizeof *times, compare_times);
    return KN_OK;
}

static double saved_at(const struct stat *file) {
    long milliseconds = file->st_mtim.tv_nsec / (long)KN_MILLISECOND;
    return (double)file->st_mtim.tv_sec + (double)milliseconds / 1000;
}

kn_status kn_checkpoint_list(const char *path, double times[KN_MAX_CHECKPOINTS + 1], size_t *count,
                             kn_error *error) {
    kn_path folder = kn_folder_beside(path, SUFFIX);
    struct stat file;
    KN_TRY(list_folder(&folder, times, KN_MAX_CHECKPOINTS, count, error));
    if (stat(path, &file) != 0)
        return *count ? KN_OK : KN_FAIL_SYSTEM(error, errno, "%s: cannot find the model", path);
    if (*count == 0 || fabs(times[*count - 1] - saved_at(&file)) > HALF_A_MILLISECOND)
        times[(*count)++] = saved_at(&file);
    return KN_OK;
}

kn_status kn_checkpoint_load(const char *path, double *time, kn_model **model, kn_error *error) {
    double times[KN_MAX_CHECKPOINTS + 1], found = -INFINITY;
    size_t count;
    *model = NULL;
    KN_TRY(kn_checkpoint_list(path, times, &count, error));
    for (size_t i = 0; i < count; i++)
        if (times[i] < *time + HALF_A_MILLISECOND && times[i] > found)
            found = times[i];
    if (found == -INFINITY)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "%s has no checkpoint that early: the first is from %s", path,
                       kn_date_of(times[0]).text);
    *time = found;
    kn_path folder = kn_folder_beside(path, SUFFIX), file = file_of(&folder, found);
    bool is_current = found == times[count - 1] && !kn_has_content(file.text);
    return kn_model_load(is_current ? path : file.text, model, error);
}

/* --- Keeping --- */

/* Neither the oldest nor the newest, while there are others: the one that leaves the smallest gap
 * for its age. */
static size_t least_missed(const double *times, size_t count) {
    size_t chosen = 0;
    double least = INFINITY;
    for (size_t i = 1; i + 1 < count; i++) {
        double share = (times[i + 1] - times[i - 1]) / (times[count - 1] - times[i - 1]);
        if (share < least) {
            least = share;
            chosen = i;
        }
    }
    return chosen;
}

static kn_status thin_out(const kn_path *folder, size_t most, kn_error *error) {
    double times[KN_MAX_CHECKPOINTS + 1];
    size_t count;
    KN_TRY(list_folder(folder, times, KN_COUNT(times), &count, error));
    while (count > most) {
        size_t place = least_missed(times, count--);
        kn_path file = file_of(folder, times[place]);
        if (unlink(file.text) != 0)
            return KN_FAIL_SYSTEM(error, errno, "%s: cannot remove the checkpoint", file.text);
        memmove(times + place, times + place + 1, (count - place) * sizeof *times);
    }
    return KN_OK;
}

static kn_status copy_into(const kn_path *folder, const char *path, int descriptor,
                           kn_error *error) {
    struct stat file;
    void *bytes = MAP_FAILED;
    if (fstat(descriptor, &file) != 0 || !kn_make_folder_like(folder, path) ||
        (bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)) ==
            MAP_FAILED)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot keep a checkpoint", folder->text);
    kn_status status =
        kn_replace_file(file_of(folder, saved_at(&file)).text, bytes, (size_t)file.st_size, error);
    munmap(bytes, (size_t)file.st_size);
    return status;
}

kn_status kn_checkpoint_keep(const char *path, uint32_t most, kn_error *error) {
    if (most > KN_MAX_CHECKPOINTS)
        return KN_FAIL(error, KN_ERR_LIMIT, "at most %d checkpoints can be kept, not %u",
                       KN_MAX_CHECKPOINTS, most);
    if (most == 0 || !kn_has_content(path))
        return KN_OK;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot keep it as a checkpoint", path);
    kn_path folder = kn_folder_beside(path, SUFFIX);
    kn_status status = copy_into(&folder, path, descriptor, error);
    close(descriptor);
    return status == KN_OK ? thin_out(&folder, most, error) : status;
}
