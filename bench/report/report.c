#include "bench/report/report.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

report_row report_blank_row(void) {
    report_row row = {0};
    const double blank = NAN;
    for (size_t at = offsetof(report_row, size); at < sizeof row; at += sizeof blank)
        memcpy((char *)&row + at, &blank, sizeof blank);
    return row;
}

bool report_row_differs(const report_row *row) {
    return *row->check && strcmp(row->check, "ok") != 0;
}

static estimate estimate_of(const report_row *row) {
    return (estimate){row->noise,
                      row->samples >= 2 ? (size_t)fmin(row->samples, SERIES_STRETCHES) : 0};
}

double report_ratio_noise(const report_row *first, const report_row *second, double confidence) {
    return ratio_noise(estimate_of(first), estimate_of(second), confidence);
}

void report_open(report *whole, const char *title, const table_column *columns,
                 const char *derived_key, table derived) {
    whole->title = title;
    whole->rows =
        (table){.columns = columns, .rows = whole->storage, .row_size = sizeof *whole->storage};
    whole->derived_key = derived_key;
    whole->derived = derived;
}

void report_fact(report *whole, const char *key, const char *format, ...) {
    if (whole->fact_count == MOST_FACTS)
        return;
    va_list values;
    va_start(values, format);
    whole->facts[whole->fact_count].key = key;
    vsnprintf(whole->facts[whole->fact_count++].text, sizeof whole->facts->text, format, values);
    va_end(values);
}

bool report_is_virtual(const report *whole) {
    for (size_t i = 0; i < whole->fact_count; i++)
        if (strcmp(whole->facts[i].key, "processor") == 0)
            return strstr(whole->facts[i].text, IN_VIRTUAL_MACHINE) != NULL;
    return false;
}

void report_conclude(report *whole, const char *format, ...) {
    if (whole->conclusion_count == MOST_CONCLUSIONS)
        return;
    va_list values;
    va_start(values, format);
    vsnprintf(whole->conclusions[whole->conclusion_count++], SENTENCE_SIZE, format, values);
    va_end(values);
}

static bool shows_text(const report *whole) {
    return whole->console.format == TABLE_TEXT;
}

void report_show_facts(const report *whole) {
    for (size_t i = 0; shows_text(whole) && i < whole->fact_count; i++) {
        printf("%-10s ", whole->facts[i].key);
        text_print(stdout, whole->facts[i].text, QUOTE_PLAIN);
        putchar('\n');
    }
}

void report_show_conclusions(const report *whole) {
    for (size_t i = 0; shows_text(whole) && i < whole->conclusion_count; i++) {
        fputs(i ? "- " : "\nWhat this run found\n- ", stdout);
        text_print(stdout, whole->conclusions[i], QUOTE_PLAIN);
        putchar('\n');
    }
}

static void show_row(const section *current, size_t index) {
    if (index == 0)
        printf("\n%s\n", current->title);
    table_text_row(stdout, &current->rows, index);
}

static void show_remark(const section *ended) {
    if (ended->remark && ended->rows.count)
        printf("%s\n", ended->remark);
}

/* A rate, and the time that is its inverse, share one interval. */
static const table_column *interval_of(const table *rows, const char *key) {
    bool is_rate = strstr(key, "per_second") || strcmp(key, "step_us") == 0;
    const table_column *found =
        column_named(rows, is_rate                       ? "interval"
                           : strcmp(key, "speedup") == 0 ? "speedup_interval"
                                                         : "");
    return found->key ? found : NULL;
}

static plot plot_of(const section *within, plot_axes keys) {
    const table *rows = &within->rows;
    const table_column *across = column_named(rows, keys.x), *up = column_named(rows, keys.y);
    return (plot){across, up, interval_of(rows, keys.y),
                  up->kind == CELL_PERCENT || up->kind == CELL_SHARE,
                  within->series & ~column_bit(rows, across)};
}

static section section_of(const report_view *view, const table *all, size_t first) {
    section made = {view->name, view->title, view->remark, .rows = table_from(all, first)};
    table *rows = &made.rows;
    rows->shown = columns_named(rows, view->shown);
    rows->context = columns_named(rows, view->context) & ~rows->shown;
    made.series = columns_named(rows, view->series);
    for (; made.plot_count < MOST_PLOTS && view->plots[made.plot_count].x; made.plot_count++)
        made.plots[made.plot_count] = plot_of(&made, view->plots[made.plot_count]);
    return made;
}

static kn_status add_section(report *whole, section added, kn_error *error) {
    if (whole->open_section && shows_text(whole))
        show_remark(whole->open_section);
    whole->open_section = NULL;
    if (whole->section_count == MOST_SECTIONS)
        return KN_FAIL(error, KN_ERR_LIMIT, "the report has over %d sections", MOST_SECTIONS);
    whole->sections[whole->section_count++] = added;
    return KN_OK;
}

kn_status report_begin(report *whole, const report_view *view, kn_error *error) {
    KN_TRY(add_section(whole, section_of(view, &whole->rows, whole->rows.count), error));
    whole->open_section = &whole->sections[whole->section_count - 1];
    return KN_OK;
}

kn_status report_show_derived(report *whole, const report_view *view, size_t first,
                              kn_error *error) {
    const section figures = section_of(view, &whole->derived, first);
    KN_TRY(add_section(whole, figures, error));
    if (!shows_text(whole))
        return KN_OK;
    for (size_t i = 0; i < figures.rows.count; i++)
        show_row(&figures, i);
    show_remark(&figures);
    return KN_OK;
}

/* Nobody waits for the rest once a reader such as head(1) has gone. */
static kn_status show_last_row(report *whole, kn_error *error) {
    const table_format format = whole->console.format;
    if (format == TABLE_TEXT)
        show_row(whole->open_section, whole->open_section->rows.count - 1);
    if (format == TABLE_CSV)
        table_csv_row(stdout, &whole->rows, whole->rows.count - 1);
    if (format == TABLE_JSONL && !table_json_line(stdout, &whole->rows, whole->rows.count - 1))
        return KN_FAIL_MEMORY(error, "the benchmark");
    if (fflush(stdout) == 0)
        return KN_OK;
    whole->reader_is_gone = errno == EPIPE;
    return KN_FAIL_SYSTEM(error, errno, "cannot write to standard output");
}

kn_status report_add(report *whole, const report_row *row, kn_error *error) {
    if (whole->rows.count == BENCH_MOST_ROWS)
        return KN_FAIL(error, KN_ERR_LIMIT, "the run makes over %s",
                       counted(BENCH_MOST_ROWS, "row").text);
    report_row *added = &whole->storage[whole->rows.count++];
    *added = *row;
    if (whole->open_section->name)
        KN_SET_TEXT(added->experiment, whole->open_section->name);
    whole->open_section->rows.count++;
    whole->differing += report_row_differs(row);
    return show_last_row(whole, error);
}

void report_skip(report *whole, const char *why) {
    for (size_t i = 0; i < whole->skip_count; i++)
        if (strcmp(whole->skips[i].message, why) == 0)
            return;
    if (whole->skip_count < MOST_SKIPS) {
        kn_error *kept = &whole->skips[whole->skip_count++];
        KN_SET_TEXT(kept->message, why);
    }
    whole->console.note("skipped: %s", why);
}

bool report_csv(FILE *out, const report *whole) {
    for (size_t i = 0; i < whole->rows.count; i++)
        table_csv_row(out, &whole->rows, i);
    return true;
}

kn_status report_save(const report *whole, report_writer *write, const char *path,
                      kn_error *error) {
    if (strcmp(path, "-") == 0)
        return write(stdout, whole) ? KN_OK : KN_FAIL_MEMORY(error, "the benchmark");
    FILE *out = fopen(path, "w");
    if (out) {
        bool is_written = write(out, whole) && !ferror(out);
        if (fclose(out) == 0 && is_written)
            return KN_OK;
    }
    return KN_FAIL(error, KN_ERR_SYSTEM, "cannot write the report %.900s: %s", path,
                   strerror(errno));
}
