#include "bench/report/report.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/session/files.h"
#include "cli/session/input.h"

void report_fact(report *whole, const char *key, const char *format, ...) {
    if (whole->fact_count == MOST_FACTS)
        return;
    va_list values;
    va_start(values, format);
    whole->facts[whole->fact_count].key = key;
    vsnprintf(whole->facts[whole->fact_count++].text, sizeof whole->facts->text, format, values);
    va_end(values);
}

void report_text_facts(FILE *out, const report *whole) {
    for (size_t i = 0; i < whole->fact_count; i++) {
        fprintf(out, "%-8s ", whole->facts[i].key);
        text_print(out, whole->facts[i].text, QUOTE_PLAIN);
        fputc('\n', out);
    }
}

void report_text_row(FILE *out, const section *part, size_t index) {
    if (index == 0)
        fprintf(out, "\n%s\n", part->title);
    table_text_row(out, &part->rows, index);
}

void report_text_remark(FILE *out, const section *part) {
    if (part->remark && part->rows.count)
        fprintf(out, "%s\n", part->remark);
}

void report_machine(report *whole, const kn_machine *machine) {
    report_fact(whole, "version", "%s", kn_version());
    report_fact(whole, "cpu", "%s, %s", counted(machine->cores, "core").text, machine->cpu_kernels);
    report_fact(whole, "gpu", "%s", machine->gpu);
}

/* Nobody waits for the rest once a reader such as head(1) has gone. */
outcome report_add_row(report *whole, section *part, table_format format) {
    table *all = &whole->tables[0].rows;
    size_t index = all->count++, index_in_part = part->rows.count++;
    if (format == TABLE_TEXT)
        report_text_row(stdout, part, index_in_part);
    if (format == TABLE_CSV)
        table_csv_row(stdout, all, index);
    if (format == TABLE_JSONL) {
        table_json_row(stdout, all, index);
        putchar('\n');
    }
    if (fflush(stdout) == 0)
        return DONE;
    return errno == EPIPE ? CALLED_OFF
                          : FAIL("cannot write to standard output: %s", strerror(errno));
}

outcome report_take_seconds(const char *text, time_budget *budget) {
    if (!text)
        return DONE;
    char *end;
    double seconds = strtod(text, &end);
    *budget = (time_budget){seconds, seconds};
    if (*end || !(seconds >= 0.001 && seconds <= 3600))
        return MISUSE("--seconds takes a number from 0.001 to 3600, not '%s'", text);
    return DONE;
}

static void write_json(FILE *out, const report *whole) {
    fputc('{', out);
    for (size_t i = 0; i < whole->fact_count; i++) {
        fprintf(out, "\n  \"%s\": ", whole->facts[i].key);
        text_print(out, whole->facts[i].text, QUOTE_JSON);
        fputc(',', out);
    }
    for (size_t i = 0; i < MOST_TABLES && whole->tables[i].key; i++) {
        fprintf(out, "%s\n  \"%s\": ", i ? "," : "", whole->tables[i].key);
        table_json(out, &whole->tables[i].rows);
    }
    fputs("\n}\n", out);
}

static void write_csv(FILE *out, const report *whole) {
    for (size_t i = 0; i < whole->tables[0].rows.count; i++)
        table_csv_row(out, &whole->tables[0].rows, i);
}

static outcome cannot_write(const char *path, int code) {
    return FAIL("cannot write the report %s: %s", path, strerror(code));
}

static outcome save(const report *whole, const char *path, void (*write)(FILE *, const report *)) {
    if (!path)
        return DONE;
    FILE *out = is_standard_stream(path) ? stdout : fopen(path, "w");
    if (!out)
        return cannot_write(path, errno);
    write(out, whole);
    if (out == stdout)
        return DONE;
    bool failed = ferror(out);
    return fclose(out) != 0 || failed ? cannot_write(path, errno) : DONE;
}

/* One file's failure does not cost the others. */
outcome report_save(const report *whole, report_paths paths) {
    bool failed = save(whole, paths.json, write_json) != DONE;
    failed |= save(whole, paths.csv, write_csv) != DONE;
    failed |= save(whole, paths.html, report_html) != DONE;
    return failed ? FAILED : DONE;
}

bool report_takes_stdout(report_paths paths) {
    return is_standard_stream(paths.json) || is_standard_stream(paths.csv) ||
           is_standard_stream(paths.html);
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

outcome report_check_paths(report_paths paths, const options *given) {
    const char *each[] = {paths.json, paths.csv, paths.html};
    char names[3][PATH_MAX] = {"", "", ""};
    for (int i = 0; i < 3; i++) {
        if (!each[i])
            continue;
        TRY(check_path(each[i], given, names[i]));
        for (int earlier = 0; earlier < i; earlier++)
            if (strcmp(names[i], names[earlier]) == 0)
                return MISUSE("two reports would go to %s", each[i]);
    }
    return DONE;
}
