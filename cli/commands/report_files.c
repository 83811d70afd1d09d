#include "cli/commands/report_files.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/session/files.h"
#include "cli/session/input.h"

enum { REPORT_FILES = 3 };

typedef struct report_files {
    struct {
        const char *path; /* NULL if it is not asked for, or "-" for stdout */
        report_writer *write;
    } each[REPORT_FILES];
} report_files;

static report_files files_of(const options *given) {
    return (report_files){{{given->summary, report_json},
                           {given->tables.csv, report_csv},
                           {given->tables.html, report_html}}};
}

outcome take_row_seconds(const options *given, double *seconds) {
    const char *text = given->tables.seconds;
    *seconds = 0;
    if (!text)
        return DONE;
    char *end;
    *seconds = strtod(text, &end);
    if (*end || !(*seconds >= 0.001 && *seconds <= 3600))
        return MISUSE("--seconds takes a number from 0.001 to 3600, not '%s'", text);
    return DONE;
}

/* A file that goes to stdout has it to itself. */
report_console report_console_for(const options *given) {
    const report_files files = files_of(given);
    for (int i = 0; i < REPORT_FILES; i++)
        if (is_standard_stream(files.each[i].path))
            return (report_console){TABLE_NONE, note};
    return (report_console){(table_format)given->tables.format, note};
}

static outcome cannot_write(const char *path, int code) {
    return FAIL("cannot write the report %s: %s", path, strerror(code));
}

static outcome check_spares(const char *path, words inputs) {
    for (size_t i = 0; i < inputs.count; i++)
        if (same_file(path, is_standard_stream(inputs.items[i]) ? "/dev/stdin" : inputs.items[i]))
            return MISUSE("the report %s would overwrite %s", path, input_title(inputs.items[i]));
    return DONE;
}

/* Gives the file's one true name, whether or not it exists yet. */
static outcome check_writable(const char *path, char name[PATH_MAX]) {
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode) || access(path, W_OK) != 0)
            return cannot_write(path, S_ISDIR(status.st_mode) ? EISDIR : errno);
        if (!realpath(path, name))
            snprintf(name, PATH_MAX, "%s", path);
        return DONE;
    }
    char folder[PATH_MAX];
    const char *slash = strrchr(path, '/');
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    if (errno != ENOENT || !realpath(folder, name) || access(name, W_OK) != 0)
        return cannot_write(path, errno);
    snprintf(name + strlen(name), PATH_MAX - strlen(name), "/%s", slash ? slash + 1 : path);
    return DONE;
}

static outcome check_path(const char *path, const options *given, char name[PATH_MAX]) {
    if (is_standard_stream(path)) {
        snprintf(name, PATH_MAX, "-");
        return DONE;
    }
    TRY(check_spares(path, given->operands));
    TRY(check_spares(path, given->labels));
    if (is_model_file(path))
        return MISUSE("the report %s would overwrite a model", path);
    return check_writable(path, name);
}

outcome report_files_check(const options *given) {
    const report_files files = files_of(given);
    char names[REPORT_FILES][PATH_MAX] = {""};
    for (int i = 0; i < REPORT_FILES; i++) {
        const char *path = files.each[i].path;
        if (!path)
            continue;
        TRY(check_path(path, given, names[i]));
        for (int earlier = 0; earlier < i; earlier++)
            if (strcmp(names[i], names[earlier]) == 0)
                return MISUSE("two reports would go to %s", path);
    }
    return DONE;
}

/* One file's failure does not cost the others. */
outcome report_files_save(const options *given, const report *results, outcome result) {
    const report_files files = files_of(given);
    if (results->rows.count + results->derived.count == 0)
        return result;
    for (int i = 0; i < REPORT_FILES; i++) {
        kn_error error;
        const char *path = files.each[i].path;
        if (path && report_save(results, files.each[i].write, path, &error) != KN_OK)
            result = FAIL("%s", error.message);
    }
    return result;
}
