#include "bench/rounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"

/* No more rows take turns, so that a long run gives some rows before it ends. */
enum { MOST_TURNS = 2 * MOST_VALUES, TIMELINE_BATCHES = 4 };

/* Whole groups of rows, each of which differ in their schedule alone. */
typedef struct block {
    bench_run *run;
    const method *how;
    size_t count, group_size, reported;
    measurement rows[MOST_TURNS];
} block;

static bool is_sampled(const measurement *row) {
    return row->samples.each.count > 0;
}

static kn_status sample_first(block *self, size_t first_row, kn_error *error) {
    bench_run *run = self->run;
    for (size_t i = 0; i < self->count; i++) {
        if (timing_now() > run->deadline) {
            run->results.console.note(
                "skipped the last %s to end within a minute; --seconds lifts that limit",
                counted(self->count - i, "row").text);
            break;
        }
        bench_config asked = bench_row_config(run, first_row + i);
        kn_status status = measure_plan(&self->rows[i], &run->nets, &asked, self->how, error);
        if (status == KN_OK)
            status = measure_sample(&self->rows[i], 0, error);
        KN_TRY(bench_skip_unavailable(run, status, error));
    }
    return KN_OK;
}

/* A row whose shortest sample outlasts its share of the time sits rounds out, but never the middle
 * one or the last. */
static bool has_turn(const measurement *row, uint32_t round) {
    const method *how = row->how;
    return is_sampled(row) &&
           (round == how->rounds / 2 ||
            row->samples.each.seconds < how->seconds * (round + 1) / how->rounds);
}

static kn_status sample_between(block *self, kn_error *error) {
    for (uint32_t round = 1; round + 1 < self->how->rounds && timing_now() < self->run->deadline;
         round++)
        for (measurement *row = self->rows; row < self->rows + self->count; row++)
            if (has_turn(row, round))
                KN_TRY(measure_sample(row, round, error));
    return KN_OK;
}

/* The row of that schedule in the same group. NULL if there is none. */
static measurement *sibling(block *self, size_t index, const char *schedule) {
    measurement *group = self->rows + index / self->group_size * self->group_size;
    for (measurement *row = group; row < group + self->group_size; row++)
        if (is_sampled(row) && strcmp(row->asked.pipeline.schedule, schedule) == 0)
            return row;
    return NULL;
}

static kn_status report_next(block *self, kn_error *error) {
    measurement *baseline = sibling(self, self->reported, "lockstep");
    measurement *row = &self->rows[self->reported++];
    if (!is_sampled(row))
        return KN_OK;
    if (baseline)
        row_compare(&row->figures, &baseline->figures);
    return report_add(&self->run->results, &row->figures, error);
}

static kn_status sample_last(block *self, kn_error *error) {
    while (self->reported < self->count) {
        measurement *row = &self->rows[self->reported];
        if (is_sampled(row)) {
            KN_TRY(measure_sample(row, self->how->rounds - 1, error));
            KN_TRY(measure_extras(row, error));
        }
        KN_TRY(report_next(self, error));
    }
    return KN_OK;
}

/* The row that gains most over lock-step. At batch 1 a GPU bypasses the stages, so larger batches
 * go first. SIZE_MAX if no row can be traced beside lock-step. */
static size_t row_to_draw(block *self) {
    size_t best = SIZE_MAX;
    double best_gain = 0;
    for (size_t i = 0; i < self->count; i++) {
        const measurement *row = &self->rows[i];
        if (!is_sampled(row) || measure_is_from_files(row) ||
            (row != sibling(self, i, "pipelined") && row != sibling(self, i, "queue")))
            continue;
        double gain = row->figures.speedup * (row->figures.batch > 1 ? 1 : 1e-6);
        if (gain > best_gain) {
            best = i;
            best_gain = gain;
        }
    }
    return best;
}

static kn_status draw_group(block *self, size_t index, kn_error *error) {
    static const char *const schedules[MOST_TIMELINES] = {"lockstep", "pipelined", "queue"};
    report *results = &self->run->results;
    const report_row *baseline = &sibling(self, index, "lockstep")->figures;
    size_t count = 0;
    for (size_t i = 0; i < MOST_TIMELINES; i++) {
        measurement *row = sibling(self, index, schedules[i]);
        if (!row)
            continue;
        timeline *line = &results->timelines[count++];
        line->count = 0;
        line->length = TIMELINE_BATCHES * baseline->batch / baseline->rate * 1e6;
        snprintf(line->title, sizeof line->title, "%s: %s frames/s", schedules[i],
                 number_text(row->figures.rate, CELL_WHOLE).text);
        KN_TRY(measure_timeline(row, line, error));
    }
    const table drawn = {.columns = results->rows.columns, .rows = baseline, .count = 1};
    snprintf(results->timeline_caption, sizeof results->timeline_caption,
             "From traces with %s. Each colour follows one batch through the stages. Tracing "
             "takes time, so the throughputs are those of the untraced runs.",
             table_description(&drawn, 0, columns_named(&drawn, "net task backend batch")).text);
    results->timeline_count = count;
    return KN_OK;
}

static kn_status draw_timelines(block *self, kn_error *error) {
    size_t index = row_to_draw(self);
    kn_status status = index == SIZE_MAX ? KN_OK : draw_group(self, index, error);
    if (status == KN_AGAIN)
        report_skip(&self->run->results, "the timelines, whose trace would be too large");
    return status == KN_AGAIN ? KN_OK : status;
}

static kn_status measure_block(block *self, size_t first_row, kn_error *error) {
    const bench_run *run = self->run;
    KN_TRY(sample_first(self, first_row, error));
    KN_TRY(sample_between(self, error));
    KN_TRY(sample_last(self, error));
    return run->asked.timelines && !run->results.timeline_count ? draw_timelines(self, error)
                                                                : KN_OK;
}

/* Rows show only in the last round, which may be a long time coming. */
static void announce(const bench_run *run, const method *how, size_t rows) {
    enum { PATIENCE_SECONDS = 5 };
    if ((double)rows * how->seconds >= PATIENCE_SECONDS)
        run->results.console.note("timing %s for %g s each, in %u rounds; they appear in the last",
                                  counted(rows, "row").text, how->seconds, how->rounds);
}

kn_status rounds_measure(bench_run *run, const method *how, kn_error *error) {
    size_t rows = grid_rows(&run->axes), group_size = run->axes.counts[AXIS_SCHEDULE];
    size_t block_size = MOST_TURNS / group_size * group_size;
    kn_status status = KN_OK;
    announce(run, how, rows);
    for (size_t first = 0; first < rows && status == KN_OK; first += block_size) {
        block *self = calloc(1, sizeof *self);
        if (!self)
            return KN_FAIL_MEMORY(error, "the benchmark");
        self->run = run;
        self->how = how;
        self->count = KN_MIN(block_size, rows - first);
        self->group_size = group_size;
        status = measure_block(self, first, error);
        while (self->reported < self->count && report_next(self, &(kn_error){0}) == KN_OK)
            continue;
        free(self);
    }
    return status;
}
