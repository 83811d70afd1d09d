#include "cli/commands/report_files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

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

/* The one true name of a file that may be written, whether or not it exists yet. */
static void find_true_name(const char *path, char name[PATH_MAX]) {
    if (realpath(path, name))
        return;
    char folder[PATH_MAX];
    const char *slash = strrchr(path, '/');
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    size_t used = realpath(folder, name) ? strlen(name) : 0;
    snprintf(name + used, PATH_MAX - used, "/%s", slash ? slash + 1 : path);
}

static outcome check_path(const char *path, const options *given, char name[PATH_MAX]) {
    if (is_standard_stream(path)) {
        snprintf(name, PATH_MAX, "-");
        return DONE;
    }
    TRY(output_check(given, (output){.path = path, .option = "the report", .noun = "report"}));
    find_true_name(path, name);
    return DONE;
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
