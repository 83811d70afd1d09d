#include "bench/conclusions.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "bench/contention.h"

#define WIDE_INTERVAL 0.1
#define SATURATED 0.8 /* a stage that works for this share of the time is the limit */
enum { MOST_LISTED = 6 };

static const report_row *row_at(const table *rows, size_t index) {
    return (const report_row *)rows->rows + index;
}

static void warn_of_contention(report *results) {
    double taken = 0, seconds = 0, worst = 0;
    size_t contended = 0;
    for (const report_row *row = results->storage; row < results->storage + results->rows.count;
         row++) {
        if (isnan(row->contention))
            continue;
        taken += row->contention * row->seconds;
        seconds += row->seconds;
        worst = fmax(worst, row->contention);
        contended += row->contention >= NOTABLE_CONTENTION;
    }
    if (seconds == 0) {
        report_fact(results, "contention", "not measured");
        return;
    }
    report_fact(results, "contention", "other programs took %.0f%% of the cores' time",
                100 * taken / seconds);
    if (!contended)
        return;
    report_conclude(results,
                    "The machine was busy during %zu of %s: other programs took up to %.0f%% of "
                    "the cores' time. Schedules suffer unequally from that, so these speed-ups "
                    "may not hold on a quiet machine.",
                    contended, counted(results->rows.count, "row").text, 100 * worst);
    if (results->console.format != TABLE_TEXT)
        results->console.note("%s", results->conclusions[results->conclusion_count - 1]);
}

static void warn_of_noise(report *results) {
    size_t noisy = 0;
    for (size_t i = 0; i < results->rows.count; i++)
        noisy += results->storage[i].noise > WIDE_INTERVAL;
    if (noisy)
        report_conclude(results,
                        "The interval is wider than ±%.0f%% in %zu of %s. More --seconds and "
                        "--rounds, or a quieter machine, would narrow it.",
                        100 * WIDE_INTERVAL, noisy, counted(results->rows.count, "row").text);
}

/* The settings at which one schedule compares with another in the same way. */
typedef struct outcome_list {
    size_t count;
    bool was_busy;
    double lowest, highest; /* of the ratio */
    char places[SENTENCE_SIZE / 4];
} outcome_list;

enum { PAYS, TIES, LOSES, OUTCOMES };

static void add_outcome(outcome_list *list, const char *place, double ratio) {
    size_t used = strlen(list->places);
    list->lowest = list->count ? fmin(list->lowest, ratio) : ratio;
    list->highest = fmax(list->highest, ratio);
    if (*place && list->count <= MOST_LISTED)
        snprintf(list->places + used, sizeof list->places - used, "%s%.150s", used ? "; " : " at ",
                 list->count < MOST_LISTED ? place : "and more");
    list->count++;
}

static phrase ratio_range(const outcome_list *list) {
    phrase lowest = number_text(list->lowest, CELL_FIGURE), range;
    phrase highest = number_text(list->highest, CELL_FIGURE);
    snprintf(range.text, sizeof range.text, "%.20s to %.20s", lowest.text, highest.text);
    return strcmp(lowest.text, highest.text) == 0 ? lowest : range;
}

typedef struct rivalry {
    const char *subject, *schedule, *rival;
} rivalry;

/* Rows that differ in their schedule alone stand together. SIZE_MAX if the group has no rival. */
static size_t find_rival(const table *rows, size_t index, column_set settings, const char *rival) {
    size_t first = index;
    while (first > 0 && !table_differences(rows, first - 1, index, settings))
        first--;
    for (size_t i = first; i < rows->count && !table_differences(rows, i, index, settings); i++)
        if (strcmp(row_at(rows, i)->schedule, rival) == 0)
            return islessgreater(row_at(rows, i)->frames, row_at(rows, index)->frames) ? SIZE_MAX
                                                                                       : i;
    return SIZE_MAX;
}

static void judge_rivalry(report *results, const section *within, const char *lead, rivalry pair) {
    const table *rows = &within->rows;
    column_set settings = within->series & ~columns_named(rows, "schedule");
    outcome_list lists[OUTCOMES] = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const report_row *row = row_at(rows, i);
        size_t other = strcmp(row->schedule, pair.schedule) == 0
                           ? find_rival(rows, i, settings, pair.rival)
                           : SIZE_MAX;
        if (other == SIZE_MAX)
            continue;
        double ratio = row->rate / row_at(rows, other)->rate;
        bool is_clear = fabs(log(ratio)) > report_ratio_noise(row, row_at(rows, other), 0.95);
        outcome_list *list = &lists[!is_clear ? TIES : ratio > 1 ? PAYS : LOSES];
        add_outcome(list, table_description(rows, i, settings).text, ratio);
        list->was_busy |=
            fmax(row->contention, row_at(rows, other)->contention) >= NOTABLE_CONTENTION;
    }
    for (int which = 0; which < OUTCOMES; which++) {
        const outcome_list *list = &lists[which];
        if (list->count && which == TIES)
            report_conclude(results, "%s%s makes no clear difference%s: %s is within noise of %s.",
                            lead, pair.subject, list->places, pair.schedule, pair.rival);
        else if (list->count)
            report_conclude(results, "%s%s %s%s: %s has %s times the throughput of %s%s.", lead,
                            pair.subject, which == PAYS ? "pays" : "loses", list->places,
                            pair.schedule, ratio_range(list).text, pair.rival,
                            list->was_busy ? ", on a busy machine" : "");
    }
}

static void name_limit(report *results, const section *within, const char *lead, const char *which,
                       size_t index) {
    const table *rows = &within->rows;
    const report_row *row = row_at(rows, index);
    description settings =
        table_description(rows, index, within->series | columns_named(rows, "schedule"));
    double busiest = 0;
    for (int stage = 0; stage <= KN_STAGE_LEARN; stage++)
        busiest = fmax(busiest, row->shares[stage]);
    char limit[256];
    if (busiest >= SATURATED)
        snprintf(limit, sizeof limit, "The limit is the %s stage, busy for %.0f%% of the time",
                 row->limit, 100 * busiest);
    else
        snprintf(limit, sizeof limit,
                 "No stage is busy for over %.0f%% of the time, so the limit is what lies between "
                 "them: %s",
                 ceil(100 * busiest),
                 strcmp(row->backend, "cuda") == 0 ? "waiting, launches or copies (see --costs)"
                                                   : "waiting for each other, or for a core");
    report_conclude(results, "%sThe %s is %s frames/s, with %s. %s.", lead, which,
                    number_text(row->rate, CELL_WHOLE).text, settings.text, limit);
}

static void name_limits(report *results, const section *within, const char *lead) {
    const table *rows = &within->rows;
    size_t fastest = 0, slowest = 0;
    for (size_t i = 1; i < rows->count; i++) {
        fastest = row_at(rows, i)->rate > row_at(rows, fastest)->rate ? i : fastest;
        slowest = row_at(rows, i)->rate < row_at(rows, slowest)->rate ? i : slowest;
    }
    name_limit(results, within, lead, rows->count > 1 ? "highest throughput" : "throughput",
               fastest);
    if (slowest != fastest)
        name_limit(results, within, lead, "lowest", slowest);
}

/* Where the offered rate varies, the throughput does not, and latency is the question. */
static void name_latencies(report *results, const section *within, const char *lead) {
    const table *rows = &within->rows;
    column_set settings = within->series & ~columns_named(rows, "schedule");
    for (size_t first = 0, end, told = 0; first < rows->count && told < MOST_LISTED; first = end) {
        const report_row *best = row_at(rows, first), *worst = best;
        for (end = first; end < rows->count && !table_differences(rows, first, end, settings);
             end++) {
            const report_row *row = row_at(rows, end);
            best = isnan(best->latency.p50) || row->latency.p50 < best->latency.p50 ? row : best;
            worst =
                isnan(worst->latency.p50) || row->latency.p50 > worst->latency.p50 ? row : worst;
        }
        if (best == worst)
            continue;
        report_conclude(results,
                        "%sAt %s, the median latency runs from %s µs with %s to %s µs with %s.",
                        lead, table_description(rows, first, settings).text,
                        number_text(best->latency.p50, CELL_FIGURE).text, best->schedule,
                        number_text(worst->latency.p50, CELL_FIGURE).text, worst->schedule);
        told++;
    }
}

/* The paper's experiment has its own summary. */
static bool is_grid(const section *which) {
    return which->rows.count && which->name && strcmp(which->name, "paper") != 0;
}

void conclusions_draw(report *results) {
    if (results->differing)
        report_conclude(results, "%s gave other results than the reference: see the check column.",
                        counted(results->differing, "row").text);
    warn_of_contention(results);
    warn_of_noise(results);
    for (const section *each = results->sections; each < results->sections + results->section_count;
         each++) {
        if (!is_grid(each))
            continue;
        char lead[NAME_SIZE + 16] = "";
        if (results->section_count > 1)
            snprintf(lead, sizeof lead, "[%s] ", each->name);
        if (each->series & columns_named(&each->rows, "offered_per_second")) {
            name_latencies(results, each, lead);
            continue;
        }
        judge_rivalry(results, each, lead, (rivalry){"Overlap", "pipelined", "lockstep"});
        judge_rivalry(results, each, lead, (rivalry){"The queue", "queue", "pipelined"});
        name_limits(results, each, lead);
    }
    if (report_is_virtual(results))
        report_conclude(
            results, "This is a virtual machine. From run to run, its host's load can move every "
                     "throughput by more than its interval. Speed-ups move far less.");
}
