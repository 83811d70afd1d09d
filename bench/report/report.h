/* The report of `kenyon bench` or `kenyon study`: shown row by row as it grows, and saved at the
 * end. */
#ifndef KN_BENCH_REPORT_REPORT_H
#define KN_BENCH_REPORT_REPORT_H

#include <stdio.h>

#include "bench/report/table.h"
#include "bench/report/timeline.h"
#include "bench/request.h"
#include "bench/timing.h"
#include "kenyon/machine.h"
#include "kenyon/pipeline.h"

enum { MOST_PLOTS = 12, MOST_SECTIONS = 48, MOST_FACTS = 16, MOST_SKIPS = 16, NAME_SIZE = 32 };
enum { MOST_CONCLUSIONS = 96, MOST_TIMELINES = 3, SENTENCE_SIZE = 4096 };

/* One measurement. What does not apply is "" or NAN; a report's columns say which fields it writes.
 * The texts come first, and every field from `size` on is a double. */
typedef struct report_row {
    char study[NAME_SIZE], experiment[NAME_SIZE], variant[NAME_SIZE];
    char net[NAME_SIZE], task[NAME_SIZE], backend[NAME_SIZE], schedule[NAME_SIZE];
    char kernels[NAME_SIZE], output[NAME_SIZE], memory[NAME_SIZE], input[NAME_SIZE];
    char link[NAME_SIZE], early[NAME_SIZE], tuning[VALUE_SIZE];
    char limit[NAME_SIZE], hash[NAME_SIZE];
    char check[NAME_SIZE]; /* "ok", or how the row differs from its reference */
    char verdict[NAME_SIZE], changed_settings[VALUE_SIZE]; /* against an earlier report */
    /* The settings. */
    double size, width, layers, cells, lag, batch, depth, threads, blocks_per_sm, offered, epoch;
    /* The timing. */
    double frames, samples, seconds; /* `frames` in a pass */
    double rate, noise, step_us, gigabytes_per_second;
    double speedup, speedup_noise; /* over the same back end's lock-step */
    double over_serial, contention;
    double earlier_rate, change, change_noise;
    percentiles latency, single; /* microseconds */
    double shares[KN_STAGE_LEARN + 1];
    /* From a trace. Shares of its time overlap; the hidden share is of the copying. */
    double traced_frames, launches, copies;
    double launch_share, copy_share, hidden_share, kernel_share, wait_share;
    double bytes_in, bytes_back; /* for a frame */
    /* The results. */
    double accuracy, early_share, loss;
    double difference; /* the largest from the reference, as a share of max(1, |reference|) */
} report_row;

report_row report_blank_row(void);

/* Whether its check failed. */
bool report_row_differs(const report_row *row);

/* As ratio_noise, for two rows' rates. */
double report_ratio_noise(const report_row *first, const report_row *second, double confidence);

typedef struct plot_axes {
    const char *x, *y;
} plot_axes;

/* How people see a run of rows. Columns are named by their keys, with spaces between them. */
typedef struct report_view {
    const char *name;           /* of the sweep or the experiment, which the rows get; or NULL */
    const char *title, *remark; /* the second may be NULL, as may all that follow */
    const char *shown;
    const char *context; /* seldom change, and stand in a line above the rows unless shown */
    plot_axes plots[MOST_PLOTS];
    const char *series; /* rows that agree in these, but for x, make a line of a plot */
} report_view;

typedef struct plot {
    const table_column *x, *y;    /* x is on a logarithmic scale that has room for 0 */
    const table_column *interval; /* of y, as a share of it; may be NULL */
    bool linear_y;
    column_set series;
} plot;

/* A view with its rows, and its keys looked up. */
typedef struct section {
    const char *name, *title, *remark;
    table rows;
    column_set series;
    plot plots[MOST_PLOTS];
    size_t plot_count;
} section;

/* In the order of --format's choices. */
typedef enum table_format { TABLE_TEXT, TABLE_CSV, TABLE_JSONL, TABLE_NONE } table_format;

/* Where a report speaks while it grows. */
typedef struct report_console {
    table_format format; /* of stdout */
    __attribute__((format(printf, 1, 2))) void (*note)(const char *format, ...);
} report_console;

/* Starts zeroed, and stays where it is. */
typedef struct report {
    report_console console;
    const char *title;
    struct {
        const char *key;
        char text[SENTENCE_SIZE];
    } facts[MOST_FACTS];
    size_t fact_count;
    char conclusions[MOST_CONCLUSIONS][SENTENCE_SIZE]; /* what the run found */
    size_t conclusion_count;
    timeline timelines[MOST_TIMELINES]; /* all of one length */
    size_t timeline_count;
    char timeline_caption[SENTENCE_SIZE];
    table rows;
    /* Figures worked out from the rows, such as fitted lines. Their owner fills and counts them. */
    table derived;
    const char *derived_key; /* NULL if there are none */
    section sections[MOST_SECTIONS];
    size_t section_count;
    section *open_section;      /* takes the rows that are added */
    size_t differing;           /* rows whose check failed */
    bool reader_is_gone;        /* stdout was a pipe, and has closed */
    kn_error skips[MOST_SKIPS]; /* those already told */
    size_t skip_count;
    report_row storage[BENCH_MOST_ROWS];
} report;

/* The console is set already. `columns` are of report_row. */
void report_open(report *whole, const char *title, const table_column *columns,
                 const char *derived_key, table derived);

__attribute__((format(printf, 3, 4))) void report_fact(report *whole, const char *key,
                                                       const char *format, ...);

#define IN_VIRTUAL_MACHINE ", in a virtual machine" /* ends the fact "processor" */
bool report_is_virtual(const report *whole);

/* The facts that say where, when and how the run was made. */
void report_machine(report *whole, const kn_machine *machine);
void report_show_facts(const report *whole);

__attribute__((format(printf, 2, 3))) void report_conclude(report *whole, const char *format, ...);
void report_show_conclusions(const report *whole);

/* The rows that follow belong to this view. Its name, title and remark outlive the report. */
kn_status report_begin(report *whole, const report_view *view, kn_error *error);

/* Keeps the row, in the view that was begun last, and prints it. */
kn_status report_add(report *whole, const report_row *row, kn_error *error);

/* Shows the derived figures from `first` on, in a section of their own. */
kn_status report_show_derived(report *whole, const report_view *view, size_t first,
                              kn_error *error);

/* Tells the user why something was left out, once for each reason. */
void report_skip(report *whole, const char *why);

/* Each is false when out of memory. A failed write shows in the stream. */
typedef bool report_writer(FILE *out, const report *whole);
report_writer report_json, report_csv, report_html;

/* The path "-" is stdout. */
kn_status report_save(const report *whole, report_writer *write, const char *path, kn_error *error);

/* What the column with this key holds, in a sentence. NULL if there is none. */
const char *column_meaning(const char *key);

/* The n-th colour of a palette that repeats. */
const char *plot_colour(size_t index);
void plot_svg(FILE *out, const table *rows, const plot *shape);
void html_text(FILE *out, const char *text);

#endif
