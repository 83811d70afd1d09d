#include "cli/session/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/session/input.h"

bool file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 || errno != ENOENT;
}

bool is_bundled(const char *name) {
    return strcmp(name, KN_BUNDLED) == 0 || strcmp(name, KN_BUNDLED_0_1) == 0;
}

static bool is_regular(const char *path, struct stat *status) {
    return path && stat(path, status) == 0 && S_ISREG(status->st_mode);
}

bool same_file(const char *a, const char *b) {
    struct stat first, second;
    return is_regular(a, &first) && is_regular(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A negative offset counts from the end. */
static bool peek(const char *path, long offset, void *bytes, size_t size) {
    struct stat status;
    int file = is_regular(path, &status) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool whole =
        pread(file, bytes, size, offset + (offset < 0 ? status.st_size : 0)) == (ssize_t)size;
    close(file);
    return whole;
}

bool is_model_file(const char *path) {
    char magic[8];
    return peek(path, 0, magic, sizeof magic) && memcmp(magic, "KENYONMB", sizeof magic) == 0;
}

bool is_recording_file(const char *path) {
    char magic[4];
    return peek(path, 0, magic, sizeof magic) && memcmp(magic, "\x04\x22\x4D\x18", 4) == 0;
}

outcome output_fail(output file, int code) {
    return FAIL("cannot write the %s %s: %s", file.noun, file.path, strerror(code));
}

static outcome check_apart(output file, const char *const *paths, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (paths[i] != file.path &&
            same_file(file.path, is_standard_stream(paths[i]) ? "/dev/stdin" : paths[i]))
            return MISUSE("%s %s would overwrite %s", file.option, file.path,
                          input_title(paths[i]));
    return DONE;
}

static outcome check_existing(const options *given, output file) {
    const serve_options *serve = &given->serve;
    const char *others[] = {given->model,
                            given->from,
                            given->condition,
                            serve->server.record,
                            serve->server.key,
                            serve->client.key,
                            serve->client.server_key,
                            given->pictures.seen,
                            given->trace,
                            given->prune.output,
                            given->config,
                            given->pictures.reference};
    TRY(check_apart(file, others, sizeof others / sizeof *others));
    TRY(check_apart(file, given->operands.items, given->operands.count));
    TRY(check_apart(file, given->labels.items, given->labels.count));
    TRY(check_apart(file, serve->allow.items, serve->allow.count));
    if (is_model_file(file.path))
        return MISUSE("%s %s would overwrite a model", file.option, file.path);
    struct stat status;
    if (stat(file.path, &status) != 0 || access(file.path, W_OK) != 0)
        return output_fail(file, errno);
    return S_ISDIR(status.st_mode) ? output_fail(file, EISDIR) : DONE;
}

/* Creating the file for a moment also shows whether a model yet to be saved has the same name. */
static outcome check_new(const options *given, output file) {
    int fd = open(file.path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return output_fail(file, errno);
    close(fd);
    outcome result = check_existing(given, file);
    char *created = realpath(file.path, NULL); /* not the link that may lead to it */
    unlink(created ? created : file.path);
    free(created);
    return result;
}

outcome output_check(const options *given, output file) {
    return file_exists(file.path) ? check_existing(given, file) : check_new(given, file);
}
