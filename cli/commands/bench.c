/* kenyon bench */
#include <stdlib.h>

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
    run->results.console = report_console_for(given);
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

static outcome run_bench(const options *given) {
    bench_run *run = calloc(1, sizeof *run);
    if (!run)
        return FAIL_MEMORY();
    outcome result = run_request(run, given);
    bench_close(run);
    free(run);
    return result;
}

const command bench_command = {
    .name = "bench",
    .usage = "[SOURCE... [--labels FILE]...] [OPTION...]",
    .brief = "measure the schedules against each other on this machine",
    .description =
        "Times the pipeline on drawn digits, or on a SOURCE. A LIST has commas between its values, "
        "and there is a row for each way to pick from the lists. A row whose answers differ from "
        "the others', or from the scalar back end's, fails the run. docs/reference/bench.md has "
        "the sweeps "
        "and the method.",
    .groups = GROUP_LABELS | GROUP_BENCH | GROUP_TABLES | GROUP_REPORT,
    .run = run_bench,
};
