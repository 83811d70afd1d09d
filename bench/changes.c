#include "bench/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"
#include "bench/columns.h"
#include "bench/contention.h"
#include "bench/saved_report.h"

/* Rows that agree in the first do the same work. The second may follow from the machine. */
#define WORKLOAD_KEYS "net cells task lag memory input link batch schedule early "
#define MACHINE_KEYS "backend kernels output threads tuning depth offered_per_second "

/* The chance that any row of two runs of the same code is called a change. */
#define FALSE_ALARMS 0.05

#define AT(field) offsetof(report_row, field)

static const table_column change_columns[] = {
    {"earlier_frames_per_second", "first/s", CELL_WHOLE, 10, AT(earlier_rate)},
    {"frames_per_second", "second/s", CELL_WHOLE, 10, AT(rate)},
    {"change", "change", CELL_PERCENT, 8, AT(change)},
    {"change_noise", "noise", CELL_PERCENT, 7, AT(change_noise)},
    {"verdict", "verdict", CELL_TEXT, 14, AT(verdict)},
    {"changed_settings", "changed to", CELL_TEXT, 0, AT(changed_settings)},
    {0},
};

typedef struct comparison {
    report *results;
    saved_report earlier, later;
    size_t partners[BENCH_MOST_ROWS]; /* of each later row, counted from 1; 0 for none */
    bool is_taken[BENCH_MOST_ROWS];   /* of each earlier row */
    size_t pairs;
} comparison;

/* The settings' columns, and then the changes'. */
static const table_column *all_columns(void) {
    static table_column columns[sizeof(column_set) * 8];
    const table bench = {.columns = bench_columns};
    column_set settings = columns_named(&bench, "sweep frames " WORKLOAD_KEYS MACHINE_KEYS);
    table_column *next = columns;
    for (const table_column *field = bench_columns; field->key; field++)
        if (settings & column_bit(&bench, field))
            *next++ = *field;
    memcpy(next, change_columns, sizeof change_columns);
    return columns;
}

/* Pairs the rows still free that agree in these keys, in order. False when out of memory. */
static bool pair_rows(comparison *self, const char *keys) {
    const table *earlier = &self->earlier.rows, *later = &self->later.rows;
    column_set shared = columns_named(earlier, keys);
    json_t *waiting = json_object(); /* for each description, its rows from the last to the first */
    int failed = !waiting;
    for (size_t i = earlier->count; i-- > 0 && !failed;) {
        description key = table_description(earlier, i, shared);
        if (!json_object_get(waiting, key.text))
            failed |= json_object_set_new_nocheck(waiting, key.text, json_array());
        if (!self->is_taken[i])
            failed |= json_array_append_new(json_object_get(waiting, key.text),
                                            json_integer((json_int_t)i));
    }
    for (size_t i = 0; i < later->count && !failed; i++) {
        json_t *alike = json_object_get(waiting, table_description(later, i, shared).text);
        size_t count = json_array_size(alike);
        if (self->partners[i] || count == 0)
            continue;
        size_t partner = (size_t)json_integer_value(json_array_get(alike, count - 1));
        json_array_remove(alike, count - 1);
        self->is_taken[partner] = true;
        self->partners[i] = partner + 1;
        self->pairs++;
    }
    json_decref(waiting);
    return !failed;
}

static const char *verdict_on(const report_row *earlier, const report_row *row) {
    if (islessgreater(earlier->frames, row->frames))
        return "other pass";
    if (isnan(row->change_noise))
        return "no interval";
    if (fabs(log1p(row->change)) <= log1p(row->change_noise))
        return "within noise";
    return row->change > 0 ? "faster" : "slower";
}

/* Many rows give many chances of a false alarm, so each gets its share (Bonferroni). */
static report_row compare_rows(const comparison *self, const report_row *earlier,
                               const report_row *later) {
    const report_row both[] = {*earlier, *later};
    const table pair = {bench_columns, .rows = both, .row_size = sizeof *both, .count = 2};
    column_set changed = table_differences(&pair, 0, 1, columns_named(&pair, MACHINE_KEYS));
    report_row row = *later;
    *row.check = '\0';
    snprintf(row.changed_settings, sizeof row.changed_settings, "%.199s",
             table_description(&pair, 1, changed).text);
    row.earlier_rate = earlier->rate;
    row.change = later->rate / earlier->rate - 1;
    row.change_noise =
        expm1(report_ratio_noise(earlier, later, 1 - FALSE_ALARMS / (double)self->pairs));
    KN_SET_TEXT(row.verdict, verdict_on(earlier, &row));
    return row;
}

static void note_facts(comparison *self, const char *earlier_path, const char *later_path) {
    static const char *const keys[] = {"version", "commit", "command", "date",   "processor", "cpu",
                                       "gpu",     "driver", "system",  "source", "contention"};
    report_fact(self->results, "reports", "%s → %s", earlier_path, later_path);
    for (size_t i = 0; i < KN_COUNT(keys); i++) {
        const char *earlier = saved_report_fact(&self->earlier, keys[i]);
        const char *later = saved_report_fact(&self->later, keys[i]);
        if (earlier && later && strcmp(earlier, later) == 0)
            report_fact(self->results, keys[i], "%s", later);
        else if (earlier || later)
            report_fact(self->results, keys[i], "%.2000s → %.2000s", earlier ? earlier : "unknown",
                        later ? later : "unknown");
    }
}

/* The settings that vary get columns, and the others a line above. */
static kn_status begin_section(comparison *self, kn_error *error) {
    const table *later = &self->later.rows;
    column_set varying = table_varying(later) & columns_named(later, WORKLOAD_KEYS MACHINE_KEYS);
    char shown[1024] = "earlier_frames_per_second frames_per_second change change_noise verdict "
                       "changed_settings";
    for (const table_column *field = bench_columns; field->key; field++)
        if (varying & column_bit(later, field))
            snprintf(shown + strlen(shown), sizeof shown - strlen(shown), " %s", field->key);
    const report_view view = {.title = "The second report against the first",
                              .shown = shown,
                              .context = "sweep " WORKLOAD_KEYS MACHINE_KEYS};
    return report_begin(self->results, &view, error);
}

static size_t count_verdicts(const report *results, const char *verdict) {
    size_t count = 0;
    for (size_t i = 0; i < results->rows.count; i++)
        count += strcmp(results->storage[i].verdict, verdict) == 0;
    return count;
}

static void warn_of(report *results, const saved_report *saved, const char *which) {
    size_t contended = 0, wrong = 0;
    for (const report_row *row = saved->storage; row < saved->storage + saved->rows.count; row++) {
        contended += row->contention >= NOTABLE_CONTENTION;
        wrong += report_row_differs(row);
    }
    if (wrong)
        report_conclude(results, "In the %s report, %s gave other results than the reference.",
                        which, counted(wrong, "row").text);
    if (contended)
        report_conclude(results,
                        "The machine was busy during %s of the %s report, which may explain a "
                        "change.",
                        counted(contended, "row").text, which);
    if (!saved_report_fact(saved, "date"))
        report_conclude(results,
                        "The %s report is from release 0.1, whose intervals are too narrow: small "
                        "changes may be noise.",
                        which);
}

static void conclude(comparison *self) {
    report *results = self->results;
    size_t faster = count_verdicts(results, "faster"), slower = count_verdicts(results, "slower");
    size_t same = count_verdicts(results, "within noise");
    report_conclude(results, "Of %s in common: %zu faster, %zu slower, %zu within noise.",
                    counted(self->pairs, "row").text, faster, slower, same);
    if (faster + slower + same < self->pairs)
        report_conclude(results,
                        "%s cannot be judged, for want of an interval or of passes of one length.",
                        counted(self->pairs - faster - slower - same, "row").text);
    if (self->pairs < KN_MAX(self->earlier.rows.count, self->later.rows.count))
        report_conclude(results,
                        "Left out, for want of a partner: %s of the first report, and %s "
                        "of the second.",
                        counted(self->earlier.rows.count - self->pairs, "row").text,
                        counted(self->later.rows.count - self->pairs, "row").text);
    if (faster + slower > 0 && report_is_virtual(results))
        report_conclude(results,
                        "On a virtual machine, the host's load can move every row at once. "
                        "Repeat both runs before trusting such a change.");
    warn_of(results, &self->earlier, "first");
    warn_of(results, &self->later, "second");
}

static kn_status compare(comparison *self, const char *earlier_path, const char *later_path,
                         kn_error *error) {
    KN_TRY(saved_report_read(&self->earlier, earlier_path, error));
    KN_TRY(saved_report_read(&self->later, later_path, error));
    if (!pair_rows(self, "sweep frames " WORKLOAD_KEYS MACHINE_KEYS) ||
        !pair_rows(self, WORKLOAD_KEYS MACHINE_KEYS) || !pair_rows(self, WORKLOAD_KEYS))
        return KN_FAIL_MEMORY(error, "the comparison");
    if (self->pairs == 0)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%.400s and %.400s have no row in common: run both with the same lists",
                       earlier_path, later_path);
    report_open(self->results, "kenyon bench --compare", all_columns(), NULL, (table){0});
    note_facts(self, earlier_path, later_path);
    report_show_facts(self->results);
    KN_TRY(begin_section(self, error));
    for (size_t i = 0; i < self->later.rows.count; i++) {
        if (!self->partners[i])
            continue;
        report_row row = compare_rows(self, &self->earlier.storage[self->partners[i] - 1],
                                      &self->later.storage[i]);
        KN_TRY(report_add(self->results, &row, error));
    }
    conclude(self);
    report_show_conclusions(self->results);
    return KN_OK;
}

kn_status changes_report(report *results, const char *earlier_path, const char *later_path,
                         kn_error *error) {
    comparison *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "the comparison");
    self->results = results;
    kn_status status = compare(self, earlier_path, later_path, error);
    saved_report_free(&self->earlier);
    saved_report_free(&self->later);
    free(self);
    return status;
}
