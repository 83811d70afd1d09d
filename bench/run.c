#include "bench/run.h"

#include <math.h>
#include <string.h>

#include "bench/fail.h"

/* A row takes about this many times its budget, with warming up and latency. */
#define ROW_OVERHEAD 2.0
#define PAPER_SECONDS 8.0

static void tell_refusal(session *s, const kn_error *refusal) {
    for (size_t i = 0; i < s->refusal_count; i++)
        if (strcmp(s->refusals[i].message, refusal->message) == 0)
            return;
    if (s->refusal_count < MOST_REFUSALS)
        s->refusals[s->refusal_count++] = *refusal;
    note("skipped: %s", refusal->message);
}

static section *add_section(session *s, section part) {
    section *added = &s->whole.sections[s->whole.section_count++];
    *added = part;
    return added;
}

static void show_section(const session *s, const section *part) {
    for (size_t i = 0; s->format == TABLE_TEXT && i < part->rows.count; i++)
        report_text_row(stdout, part, i);
    if (s->format == TABLE_TEXT)
        report_text_remark(stdout, part);
}

static outcome add_row(session *s, const sweep *which, section *part, const row *figures) {
    if (s->row_count == BENCH_MOST_ROWS)
        return FAIL("the sweeps make over %s", counted(BENCH_MOST_ROWS, "row").text);
    row *added = &s->rows[s->row_count++];
    *added = *figures;
    SET_TEXT(added->sweep, which->name);
    s->differing += row_differs(added);
    return report_add_row(&s->whole, part, s->format);
}

static method method_for(const session *s, const sweep *which) {
    method how = s->how;
    how.whole_passes |= (which->traits & SWEEP_WHOLE_PASSES) != 0;
    how.costs |= (which->traits & SWEEP_COSTS) != 0;
    how.latency &= !(which->traits & SWEEP_COSTS);
    return how;
}

/* Under a deadline the rows share the time that is left. */
static double seconds_for_row(const session *s, size_t rows_left) {
    return fmin(s->how.budget.most,
                (s->deadline - timing_now()) / (double)rows_left / ROW_OVERHEAD);
}

static outcome run_grid(session *s, const sweep *which) {
    method how = method_for(s, which);
    section *part = add_section(s, view_grid(which->title, s->rows + s->row_count, &s->axes, &how));
    row figures, baseline = {.rate = NAN};
    for (size_t i = 0, count = grid_rows(&s->axes); i < count; i++) {
        bench_config asked = grid_config(&s->axes, i);
        how.budget.most = seconds_for_row(s, count - i);
        if (how.budget.most <= 0) {
            note("skipped the last %s to end within a minute; --seconds lifts that limit",
                 counted(count - i, "row").text);
            break;
        }
        if (i % s->axes.counts[AXIS_SCHEDULE] == 0)
            baseline.rate = NAN;
        kn_error error;
        kn_status status = measure_row(&s->nets, &asked, &how, &figures, &error);
        if (status == KN_ERR_UNAVAILABLE) {
            tell_refusal(s, &error);
            continue;
        }
        TRY(check_blame(status, &error));
        if (strcmp(asked.pipeline.schedule, "lockstep") == 0)
            baseline = figures;
        row_compare(&figures, &baseline);
        TRY(add_row(s, which, part, &figures));
    }
    return DONE;
}

/* Of the user's lists, the first values hold for what the experiment leaves open. */
static bench_config program_config(const session *s, const program *which) {
    bench_config asked = grid_config(&s->axes, 0);
    asked.net = KN_NET_PAPER;
    asked.memory = MEMORY_PAGEABLE;
    asked.over_zmq = false;
    asked.pipeline.learn = 1;
    asked.pipeline.lag = 0;
    asked.pipeline.backend = which->backend;
    asked.pipeline.schedule = which->schedule;
    asked.pipeline.kernels = asked.pipeline.output = "auto";
    if (which->serial)
        asked.pipeline.threads = 1;
    return asked;
}

static bool is_wanted(const session *s, const char *backend) {
    return !s->asked->lists[AXIS_BACKEND] || grid_has(&s->axes, AXIS_BACKEND, "auto") ||
           grid_has(&s->axes, AXIS_BACKEND, backend);
}

static outcome run_program(session *s, const sweep *which, const program *each, section *runs,
                           table *fits) {
    bench_config asked = program_config(s, each);
    double scale, seconds = s->asked->seconds ? s->how.budget.most : PAPER_SECONDS;
    kn_error error;
    kn_status status = paper_choose_scale(&s->nets, &asked, seconds, &scale, &error);
    if (status == KN_ERR_UNAVAILABLE) {
        tell_refusal(s, &error);
        return DONE;
    }
    TRY(check_blame(status, &error));
    for (size_t point = 0; point < PAPER_POINTS; point++) {
        row figures;
        TRY(check(paper_measure(&s->nets, &asked, scale, point, &figures, &error), &error));
        TRY(add_row(s, which, runs, &figures));
    }
    s->fits[fits->count++] = paper_fit_line(each, scale, s->rows + s->row_count - PAPER_POINTS);
    return DONE;
}

static outcome run_paper(session *s, const sweep *which) {
    section *runs = add_section(s, view_paper_runs(which->title, s->rows + s->row_count));
    section *lines = add_section(s, view_paper_fits(s->fits));
    for (const program *each = paper_programs; each < paper_programs + PAPER_PROGRAMS; each++)
        if (is_wanted(s, each->backend))
            TRY(run_program(s, which, each, runs, &lines->rows));
    paper_compare(s->fits, lines->rows.count);
    s->whole.tables[1].rows = lines->rows;
    show_section(s, lines);
    return DONE;
}

outcome session_plan(session *s, const sweep *which) {
    axis_lists lists;
    kn_error error;
    sweep_lists(which, s->asked->lists, &s->machine, s->tuning, &lists);
    return check_usage(grid_parse(&s->axes, lists.of, &error), &error);
}

outcome session_run(session *s, const sweep *which) {
    TRY(session_plan(s, which));
    if ((which->traits & SWEEP_NEEDS_GPU) && !(s->machine.has_gpu && is_wanted(s, "cuda"))) {
        note("skipped: the %s sweep is for the cuda back end", which->name);
        return DONE;
    }
    return which->traits & SWEEP_PAPER ? run_paper(s, which) : run_grid(s, which);
}
