/* A report of tables and plots about anything: shown row by row as it grows, and saved at the end.
 */
#ifndef KN_BENCH_REPORT_REPORT_H
#define KN_BENCH_REPORT_REPORT_H

#include "bench/report/table.h"
#include "bench/timing.h"
#include "cli/options/options.h"

enum { MOST_PLOTS = 12, MOST_SECTIONS = 48, MOST_FACTS = 12, MOST_TABLES = 4 };

typedef struct plot {
    const column *x, *y; /* x is on a logarithmic scale that has room for 0 */
    bool linear_y;
    column_set series; /* rows that agree in these columns make a line */
} plot;

/* Some of a table's rows, and the columns that people see of them. */
typedef struct section {
    const char *title, *remark; /* the second may be NULL */
    table rows;
    plot plots[MOST_PLOTS];
    size_t plot_count;
} section;

typedef struct named_table {
    const char *key;
    table rows;
} named_table;

typedef struct report {
    const char *title;
    struct {
        const char *key;
        char text[512];
    } facts[MOST_FACTS];
    size_t fact_count;
    /* For programs: all rows, with all columns. The first table is the one for CSV. */
    named_table tables[MOST_TABLES];
    section sections[MOST_SECTIONS];
    size_t section_count;
} report;

/* Each may be NULL, or "-" for stdout. */
typedef struct report_paths {
    const char *json, *csv, *html;
} report_paths;

__attribute__((format(printf, 3, 4))) void report_fact(report *whole, const char *key,
                                                       const char *format, ...);

void report_machine(report *whole, const kn_machine *machine);

/* Counts the row that follows the first table's and the section's last, and prints it. */
outcome report_add_row(report *whole, section *part, table_format format);

/* The value of --seconds. NULL leaves the budget as it is. */
outcome report_take_seconds(const char *text, time_budget *budget);

/* Tells before the run that each file can be written, and is no input, model or other output. */
outcome report_check_paths(report_paths paths, const options *given);
bool report_takes_stdout(report_paths paths);
outcome report_save(const report *whole, report_paths paths);

void report_text_facts(FILE *out, const report *whole);

/* With the first row comes the section's title. */
void report_text_row(FILE *out, const section *part, size_t index);
void report_text_remark(FILE *out, const section *part);

void report_html(FILE *out, const report *whole);
void html_text(FILE *out, const char *text);
void plot_svg(FILE *out, const table *rows, const plot *shape);

#endif
