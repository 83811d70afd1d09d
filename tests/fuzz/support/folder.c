#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/fuzz/support/fuzz.h"

enum { MOST_FILES = 16, LONGEST_PATH = 200 };

static char folder[PATH_MAX];
static int previous;

/* A path that could lead out of the folder gets no file. */
static void write_file(char *path, kn_view content) {
    if (*path == '/' || strstr(path, ".."))
        return;
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (file < 0)
        return;
    REQUIRE(write(file, content.data, content.size) == (long)content.size);
    close(file);
}

void enter_folder(kn_view content) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/kenyon-fuzz-XXXXXX", parent ? parent : "/tmp");
    previous = open(".", O_RDONLY | O_DIRECTORY);
    REQUIRE(previous >= 0 && mkdtemp(folder) && chdir(folder) == 0);
    for (size_t i = 0; content.size && i < MOST_FILES; i++) {
        kn_view file = take_until(&content, MESSAGE_END), line = take_until(&file, "\n");
        char path[LONGEST_PATH + 1] = "";
        memcpy(path, line.data, KN_MIN(line.size, LONGEST_PATH));
        write_file(path, file);
    }
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void leave_folder(void) {
    REQUIRE(fchdir(previous) == 0 && close(previous) == 0);
    REQUIRE(nftw(folder, remove_entry, MOST_FILES, FTW_DEPTH | FTW_PHYS) == 0);
}
