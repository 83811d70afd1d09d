#include "studies/run.h"

#include "base/error.h"

extern const study cortex_study, reduce_study, feedforward_study, mlp_study, hunters_study,
    dendrite_study;

const study *const studies[] = {&cortex_study, &reduce_study,  &feedforward_study,
                                &mlp_study,    &hunters_study, &dendrite_study,
                                NULL};

#define AT(field) offsetof(report_row, field)
#define FOUND(field) offsetof(study_finding, field)

static const table_column row_columns[] = {
    {"study", "study", CELL_TEXT, 11, AT(study)},
    {"part", "part", CELL_TEXT, 9, AT(experiment)},
    {"size", "size", CELL_WHOLE, 10, AT(size)},
    {"layers", "layers", CELL_WHOLE, 1, AT(layers)},
    {"width", "width", CELL_WHOLE, 5, AT(width)},
    {"variant", "variant", CELL_TEXT, 20, AT(variant)},
    {"backend", "backend", CELL_TEXT, 6, AT(backend)},
    {"schedule", "schedule", CELL_TEXT, 12, AT(schedule)},
    {"threads", "threads", CELL_WHOLE, 3, AT(threads)},
    {"blocks_per_sm", "blocks/SM", CELL_WHOLE, 2, AT(blocks_per_sm)},
    {"epoch", "epoch", CELL_WHOLE, 3, AT(epoch)},
    {"samples", "samples", CELL_WHOLE, 4, AT(samples)},
    {"seconds", "seconds", CELL_FIGURE, 6, AT(seconds)},
    {"step_us", "µs a step", CELL_FIGURE, 9, AT(step_us)},
    {"interval", "±", CELL_SHARE, 4, AT(noise)},
    {"per_second", "a second", CELL_WHOLE, 15, AT(rate)},
    {"gigabytes_per_second", "GB/s", CELL_FIGURE, 6, AT(gigabytes_per_second)},
    {"speedup", "× lock-step", CELL_FIGURE, 5, AT(speedup)},
    {"over_serial", "× serial", CELL_FIGURE, 5, AT(over_serial)},
    {"launches", "launches", CELL_FIGURE, 5, AT(launches)},
    {"launch_share", "launch", CELL_SHARE, 4, AT(launch_share)},
    {"copy_share", "copy", CELL_SHARE, 4, AT(copy_share)},
    {"hidden_copy_share", "hidden", CELL_SHARE, 4, AT(hidden_share)},
    {"kernel_share", "kernel", CELL_SHARE, 4, AT(kernel_share)},
    {"loss", "loss", CELL_FIGURE, 6, AT(loss)},
    {"accuracy", "accuracy", CELL_PERCENT, 6, AT(accuracy)},
    {"difference", "difference", CELL_FIGURE, 5, AT(difference)},
    {"check", "check", CELL_TEXT, 2, AT(check)},
    {0},
};

static const table_column finding_columns[] = {
    {"study", "study", CELL_TEXT, 11, FOUND(study)},
    {"what", "what", CELL_TEXT, 62, FOUND(what)},
    {"value", "value", CELL_FIGURE, 7, FOUND(value)},
    {"here", "here", CELL_TEXT, 26, FOUND(here)},
    {"paper", "the paper", CELL_TEXT, 9, FOUND(paper)},
    {0},
};

static const report_view findings_view = {
    .title = "Comparison with the paper", .shown = "what here paper", .context = "study"};

bool study_is_asked(const study_request *asked, const study *which) {
    for (size_t i = 0; i < asked->name_count; i++)
        if (study_list_has(asked->names[i], "all") || study_list_has(asked->names[i], which->name))
            return true;
    return false;
}

static kn_status find_backends(study_run *run, kn_error *error) {
    const char *backends = run->asked.backends;
    KN_TRY(kn_graph_capacity("cpu", &run->cpu, sizeof run->cpu, error));
    if (backends && !study_list_has(backends, "cuda"))
        return KN_OK;
    kn_error why;
    run->has_gpu = kn_graph_capacity("cuda", &run->gpu, sizeof run->gpu, &why) == KN_OK;
    if (run->has_gpu || !backends)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "cannot open the cuda back end: %.900s", why.message);
}

kn_status studies_open(study_run *run, kn_error *error) {
    const table findings = {
        .columns = finding_columns, .rows = run->findings, .row_size = sizeof *run->findings};
    report_open(&run->results, "kenyon study", row_columns, "findings", findings);
    kn_machine machine;
    kn_machine_describe(&machine, sizeof machine);
    report_machine(&run->results, &machine);
    report_fact(&run->results, "digits", "%s", run->asked.data ? run->asked.data : "pen");
    /* Last, since looking for a GPU loads its driver, which takes memory too. */
    return find_backends(run, error);
}

kn_status studies_check(study_run *run, kn_error *error) {
    for (const study *const *each = studies; *each; each++) {
        run->study = (*each)->name;
        if (study_is_asked(&run->asked, *each))
            KN_TRY((*each)->check(run, error));
    }
    return KN_OK;
}

static kn_status run_study(study_run *run, const study *which, kn_error *error) {
    const size_t first_finding = run->results.derived.count;
    run->study = which->name;
    KN_TRY(which->run(run, error));
    return report_show_derived(&run->results, &findings_view, first_finding, error);
}

/* The user's digits are read first, so that bad ones are rejected before any output. */
kn_status studies_measure(study_run *run, kn_error *error) {
    if (run->asked.data)
        KN_TRY(study_load_digits(run, error));
    report_show_facts(&run->results);
    for (const study *const *each = studies; *each; each++)
        if (study_is_asked(&run->asked, *each))
            KN_TRY(run_study(run, *each, error));
    if (run->results.rows.count + run->results.derived.count > 0)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                   "nothing could run with these back ends, schedules and parts");
}

void studies_close(study_run *run) {
    digits_free(&run->training);
    digits_free(&run->testing);
}
