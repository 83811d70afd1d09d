#include "cli/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/session/files.h"
#include "cli/session/input.h"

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
    const char *others[] = {
        given->model,      given->from,       given->condition,         serve->server.record,
        serve->server.key, serve->client.key, serve->client.server_key, given->pictures.seen,
        given->trace};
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
