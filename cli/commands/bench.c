/* kenyon bench */
#include <stdlib.h>

#include "bench/changes.h"
#include "bench/run.h"
#include "cli/command.h"
#include "cli/commands/report_files.h"
#include "cli/session/input.h"

static outcome load_digits(bench_run *run, const options *given, input *in) {
    bool drawn = given->operands.count == 0 && given->labels.count == 0;
    TRY(drawn ? input_plan_one(in, "pen") : input_plan(in, given));
    kn_error error;
    return check_blame(
        bench_load(run, in->parts, in->count, input_title(in->parts[0].name), &error), &error);
}

static outcome measure(bench_run *run) {
    kn_error error;
    kn_status status = bench_measure(run, &error);
    outcome result = run->results.reader_is_gone ? CALLED_OFF : check_blame(status, &error);
    if (run->results.differing)
        return FAIL("%s gave other answers or another model than the rest",
                    counted(run->results.differing, "row").text);
    return result;
}

static outcome run_request(bench_run *run, const options *given) {
    kn_error error;
    run->asked = given->bench;
    run->asked.device = given->pipeline.device;
    run->asked.timelines = given->tables.html != NULL;
    TRY(take_row_seconds(given, &run->asked.seconds));
    TRY(check_usage(bench_plan(run, &error), &error));
    TRY(report_files_check(given));
    input in = {0};
    outcome result = load_digits(run, given, &in);
    if (result == DONE)
        result = report_files_save(given, &run->results, measure(run));
    input_close(&in);
    return result;
}

static bool asks_to_measure(const options *given) {
    const bench_request *asked = &given->bench;
    bool has_lists = false;
    for (int which = 0; which < AXES; which++)
        has_lists |= asked->lists[which] != NULL;
    return has_lists || asked->sweeps || asked->frames || asked->checked || asked->rounds ||
           asked->no_latency || asked->costs || given->tables.seconds || given->labels.count;
}

static outcome compare_reports(report *results, const options *given) {
    if (given->operands.count != 2)
        return MISUSE("--compare takes two reports from --summary: --compare FIRST SECOND");
    if (asks_to_measure(given))
        return MISUSE("--compare measures nothing, so it takes only the options for its output");
    TRY(report_files_check(given));
    kn_error error;
    const char *const *paths = given->operands.items;
    kn_status status = changes_report(results, paths[0], paths[1], &error);
    return report_files_save(given, results,
                             results->reader_is_gone ? CALLED_OFF : check(status, &error));
}

static outcome run_bench(const options *given) {
    bench_run *run = calloc(1, sizeof *run);
    if (!run)
        return FAIL_MEMORY();
    run->results.console = report_console_for(given);
    outcome result =
        given->bench.compare ? compare_reports(&run->results, given) : run_request(run, given);
    bench_close(run);
    free(run);
    return result;
}

const command bench_command = {
    .name = "bench",
    .usage = "[SOURCE... [--labels FILE]...] [OPTION...]",
    .brief = "measure the schedules against each other on this machine",
    .description =
        "Measures throughput and latency on synthetic digits, or on a SOURCE. A LIST is values "
        "separated by commas, and there is a row for each combination of values. The run fails if "
        "a row's answers differ from the scalar back end's or from another row's. With --compare, "
        "it shows what changed between two saved reports. For the sweeps and the method, see "
        "docs/reference/bench.md.",
    .groups = GROUP_LABELS | GROUP_BENCH | GROUP_TABLES | GROUP_REPORT,
    .run = run_bench,
};
