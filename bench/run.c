#include "bench/run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/address.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"
#include "bench/conclusions.h"
#include "bench/rounds.h"
#include "bench/view.h"

enum { USUAL_FRAMES = 60000, USUAL_ROUNDS = 10 };

/* The plain run's last round starts by then, which leaves it room to end within a minute. */
#define PLAIN_RUN_SECONDS 35.0

#define ROW_SECONDS 1.0
#define PAPER_SECONDS 8.0

static void choose_once(bench_run *run, const sweep *which) {
    for (size_t i = 0; i < run->chosen_count; i++)
        if (run->chosen[i] == which)
            return;
    run->chosen[run->chosen_count++] = which;
}

static kn_status choose_named(bench_run *run, const char *name, size_t length, kn_error *error) {
    bool all = length == 3 && strncmp(name, "all", length) == 0, found = false;
    for (const sweep *each = sweeps; each->name; each++)
        if (all || (strlen(each->name) == length && strncmp(each->name, name, length) == 0)) {
            choose_once(run, each);
            found = true;
        }
    if (found)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT, "there is no sweep '%.*s' (see 'kenyon help bench')",
                   (int)KN_MIN(length, 900), name);
}

/* Choosing what to run on still gives the default table; any other list asks for one's own. */
static bool has_own_lists(const bench_request *asked) {
    for (int which = 0; which < AXES; which++)
        if (asked->lists[which] && which != AXIS_NET && which != AXIS_TASK && which != AXIS_BACKEND)
            return true;
    return false;
}

static kn_status choose_sweeps(bench_run *run, kn_error *error) {
    const char *list = run->asked.sweeps;
    if (!list)
        choose_once(run, has_own_lists(&run->asked) ? &custom_sweep : sweeps);
    while (list) {
        list += strspn(list, " ");
        size_t length = strcspn(list, ",");
        KN_TRY(choose_named(run, list, length, error));
        list = list[length] ? list + length + 1 : NULL;
    }
    return KN_OK;
}

static void choose_method(bench_run *run) {
    const bench_request *asked = &run->asked;
    bool plain = !asked->sweeps && !asked->seconds && !asked->frames && !asked->rounds &&
                 !has_own_lists(asked);
    run->deadline = plain ? timing_now() + PLAIN_RUN_SECONDS : INFINITY;
    run->how = (method){.seconds = asked->seconds ? asked->seconds : ROW_SECONDS,
                        .rounds = asked->rounds ? asked->rounds : USUAL_ROUNDS,
                        .whole_passes = asked->frames > 0,
                        .latency = !asked->no_latency,
                        .costs = asked->costs,
                        .cores = run->machine.cores};
}

static kn_status parse_axes(bench_run *run, const sweep *which, kn_error *error) {
    axis_lists lists;
    sweep_lists(which, run->asked.lists, &run->machine, run->tuning, &lists);
    return grid_parse(&run->axes, lists.of, error);
}

kn_status bench_plan(bench_run *run, kn_error *error) {
    const char *tuning = getenv(TUNING_VARIABLE);
    KN_SET_TEXT(run->tuning, tuning ? tuning : "");
    kn_machine_describe(&run->machine, sizeof run->machine);
    choose_method(run);
    KN_TRY(choose_sweeps(run, error));
    for (size_t i = 0; i < run->chosen_count; i++) {
        KN_TRY(parse_axes(run, run->chosen[i], error));
        run->needs_labels |= grid_has(&run->axes, AXIS_TASK, "learn") ||
                             !grid_has(&run->axes, AXIS_NET, "bundled") ||
                             run->axes.counts[AXIS_NET] > 1 || run->chosen[i]->traits & SWEEP_PAPER;
    }
    view_open_report(&run->results, run->fits);
    report_machine(&run->results, &run->machine);
    return KN_OK;
}

static bool is_pipe(const char *name) {
    struct stat facts;
    return name && (strcmp(name, "-") == 0 || (stat(name, &facts) == 0 && !S_ISREG(facts.st_mode) &&
                                               !S_ISDIR(facts.st_mode)));
}

static kn_status load_frames(bench_run *run, const kn_source_part *parts, size_t count,
                             kn_workers *workers, kn_error *error) {
    digits *data = &run->data, named = {.parts = parts, .part_count = count};
    size_t most = run->asked.frames ? run->asked.frames : USUAL_FRAMES;
    kn_source *source;
    kn_source_info info;
    KN_TRY(digits_open_source(&named, KN_ENDLESS, workers, &source, error));
    kn_source_describe(source, &info, sizeof info);
    kn_status status = digits_load(data, source, most, run->needs_labels, error);
    kn_source_close(source);
    data->parts = info.live ? NULL : parts;
    data->part_count = count;
    data->source_limit = run->asked.frames || info.frames == KN_ENDLESS ? most : KN_ENDLESS;
    for (const kn_source_part *part = parts; part < parts + count; part++)
        if (is_pipe(part->name) || is_pipe(part->labels))
            data->parts = NULL;
    return status;
}

kn_status bench_load(bench_run *run, const kn_source_part *parts, size_t count, const char *name,
                     kn_error *error) {
    digits *data = &run->data;
    kn_workers *workers;
    KN_TRY(kn_workers_open(0, &workers, error));
    kn_status status = load_frames(run, parts, count, workers, error);
    kn_workers_close(workers);
    KN_TRY(status);
    run->nets = (fixture_cache){.data = data, .checked = run->asked.checked};
    char *shown = kn_address_without_password(name);
    if (!shown)
        return KN_FAIL_MEMORY(error, "the benchmark");
    report_fact(&run->results, "source", "%s%s: %s of %ux%u", shown, count > 1 ? " and more" : "",
                counted(data->count, "frame").text, data->width, data->height);
    free(shown);
    return KN_OK;
}

kn_status bench_skip_unavailable(bench_run *run, kn_status status, const kn_error *error) {
    if (status != KN_ERR_UNAVAILABLE)
        return status;
    report_skip(&run->results, error->message);
    return KN_OK;
}

static method method_for(const bench_run *run, const sweep *which) {
    method how = run->how;
    how.whole_passes |= (which->traits & SWEEP_WHOLE_PASSES) != 0;
    how.costs |= (which->traits & SWEEP_COSTS) != 0;
    how.latency &= !(which->traits & SWEEP_COSTS);
    return how;
}

static void choose_device(const bench_run *run, bench_config *asked) {
    const char *backend = asked->pipeline.backend;
    if (strcmp(backend, "cuda") == 0 || strcmp(backend, "auto") == 0)
        asked->pipeline.device = run->asked.device;
}

bench_config bench_row_config(const bench_run *run, size_t index) {
    bench_config asked = grid_config(&run->axes, index);
    choose_device(run, &asked);
    return asked;
}

static kn_status run_grid(bench_run *run, const sweep *which, kn_error *error) {
    method how = method_for(run, which);
    KN_TRY(view_begin_grid(&run->results, which, &run->axes, &how, error));
    return rounds_measure(run, &how, error);
}

/* Of the user's lists, the first values hold for what the experiment leaves open. */
static bench_config program_config(const bench_run *run, const program *which) {
    bench_config asked = grid_config(&run->axes, 0);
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
    choose_device(run, &asked);
    return asked;
}

static bool is_wanted(const bench_run *run, const char *backend) {
    return !run->asked.lists[AXIS_BACKEND] || grid_has(&run->axes, AXIS_BACKEND, "auto") ||
           grid_has(&run->axes, AXIS_BACKEND, backend);
}

static kn_status run_program(bench_run *run, const program *which, kn_error *error) {
    bench_config asked = program_config(run, which);
    double scale, seconds = run->asked.seconds ? run->asked.seconds : PAPER_SECONDS;
    kn_status status = paper_choose_scale(&run->nets, &asked, seconds, &scale, error);
    if (status != KN_OK)
        return bench_skip_unavailable(run, status, error);
    report_row points[PAPER_POINTS];
    for (size_t i = 0; i < PAPER_POINTS; i++) {
        KN_TRY(paper_measure(&run->nets, &asked, scale, i, &points[i], error));
        KN_TRY(report_add(&run->results, &points[i], error));
    }
    run->fits[run->results.derived.count++] = paper_fit_line(which, scale, points);
    return KN_OK;
}

static kn_status run_paper(bench_run *run, const sweep *which, kn_error *error) {
    KN_TRY(view_begin_paper(&run->results, which, error));
    for (const program *each = paper_programs; each < paper_programs + PAPER_PROGRAMS; each++)
        if (is_wanted(run, each->backend))
            KN_TRY(run_program(run, each, error));
    paper_compare(run->fits, run->results.derived.count);
    return report_show_derived(&run->results, &paper_fits_view, 0, error);
}

static kn_status run_sweep(bench_run *run, const sweep *which, kn_error *error) {
    KN_TRY(parse_axes(run, which, error));
    if ((which->traits & SWEEP_NEEDS_GPU) && !(run->machine.has_gpu && is_wanted(run, "cuda"))) {
        run->results.console.note("skipped: the %s sweep is for the cuda back end", which->name);
        return KN_OK;
    }
    return (which->traits & SWEEP_PAPER ? run_paper : run_grid)(run, which, error);
}

kn_status bench_measure(bench_run *run, kn_error *error) {
    report *results = &run->results;
    report_show_facts(results);
    kn_status status = KN_OK;
    for (size_t i = 0; i < run->chosen_count && status == KN_OK; i++)
        status = run_sweep(run, run->chosen[i], error);
    if (status == KN_OK && results->rows.count == 0)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "no row could run%s%.900s",
                       results->skip_count ? ": " : "", results->skips[0].message);
    conclusions_draw(results);
    if (status == KN_OK)
        report_show_conclusions(results);
    return status;
}

void bench_close(bench_run *run) {
    fixture_cache_free(&run->nets);
    digits_free(&run->data);
}
