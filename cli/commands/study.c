/* kenyon study */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/commands/study_request.h"
#include "studies/run.h"

typedef struct study_session {
    study_run run; /* first, so that its callbacks find the rest */
    table_format format;
    report whole;
    section *current;
    outcome printing;
    char last_skip[sizeof(kn_error)];
} study_session;

static void end_section(study_session *s) {
    if (s->current && s->format == TABLE_TEXT)
        report_text_remark(stdout, s->current);
    s->current = NULL;
}

static kn_status begin_section(study_session *s, section part, kn_error *error) {
    end_section(s);
    if (s->whole.section_count == MOST_SECTIONS)
        return BENCH_FAIL(error, KN_ERR_LIMIT, "the report has over %d sections", MOST_SECTIONS);
    s->current = &s->whole.sections[s->whole.section_count++];
    *s->current = part;
    return KN_OK;
}

static kn_status on_view(study_run *run, const study_view *view, kn_error *error) {
    return begin_section((study_session *)run, view_study_rows(view, run->rows + run->row_count),
                         error);
}

static kn_status on_row(study_run *run, kn_error *error) {
    (void)error;
    study_session *s = (study_session *)run;
    s->printing = report_add_row(&s->whole, s->current, s->format);
    return s->printing == DONE ? KN_OK : KN_ENDED;
}

static void on_skip(study_run *run, const char *why) {
    study_session *s = (study_session *)run;
    if (strcmp(s->last_skip, why) != 0)
        note("skipped: %s", why);
    SET_TEXT(s->last_skip, why);
}

static outcome run_one(study_session *s, const study *which) {
    study_run *run = &s->run;
    size_t first = run->finding_count;
    kn_error error;
    run->study = which->name;
    kn_status status = which->run(run, &error);
    s->whole.tables[1].rows.count = run->finding_count;
    TRY(s->printing);
    TRY(check(status, &error));
    section findings = view_findings(run->findings + first, run->finding_count - first);
    TRY(check(begin_section(s, findings, &error), &error));
    for (size_t i = 0; s->format == TABLE_TEXT && i < findings.rows.count; i++)
        report_text_row(stdout, s->current, i);
    return DONE;
}

static outcome describe_machine(study_session *s) {
    study_run *run = &s->run;
    const char *backends = run->asked.backends;
    bool wants_gpu = !backends || study_list_has(backends, "cuda");
    kn_error error;
    TRY(check(kn_graph_capacity("cpu", &run->cpu, sizeof run->cpu, &error), &error));
    run->has_gpu =
        wants_gpu && kn_graph_capacity("cuda", &run->gpu, sizeof run->gpu, &error) == KN_OK;
    if (backends && wants_gpu && !run->has_gpu)
        return FAIL("cannot open the cuda back end: %s", error.message);
    kn_machine machine;
    kn_machine_describe(&machine, sizeof machine);
    report_machine(&s->whole, &machine);
    report_fact(&s->whole, "digits", "%s", run->asked.data ? run->asked.data : "pen");
    return DONE;
}

static outcome check_agenda(study_session *s, const study_agenda *todo) {
    kn_error error;
    for (size_t i = 0; i < todo->count; i++) {
        s->run.study = todo->items[i]->name;
        TRY(check_blame(todo->items[i]->check(&s->run, &error), &error));
    }
    return s->run.asked.data ? check(study_load_digits(&s->run, &error), &error) : DONE;
}

static outcome run_agenda(study_session *s, const study_agenda *todo) {
    if (s->format == TABLE_TEXT)
        report_text_facts(stdout, &s->whole);
    for (size_t i = 0; i < todo->count; i++)
        TRY(run_one(s, todo->items[i]));
    if (s->run.differing)
        return FAIL("%s differed from the serial reference", counted(s->run.differing, "row").text);
    if (s->run.row_count + s->run.finding_count == 0)
        return FAIL("nothing could run with these back ends, schedules and parts");
    return DONE;
}

/* The rows so far are saved even after a failure. */
static outcome run_session(study_session *s, const options *given) {
    report_paths paths = {given->summary, given->bench.csv, given->bench.html};
    study_agenda todo = {0};
    TRY(study_request_parse(given, &todo, &s->run.asked));
    TRY(report_check_paths(paths, given));
    s->format = report_takes_stdout(paths) ? TABLE_NONE : (table_format)given->bench.format;
    s->whole.title = "kenyon study";
    s->whole.tables[0] = (named_table){"rows", table_of_study_rows(s->run.rows)};
    s->whole.tables[1] = (named_table){"findings", table_of_findings(s->run.findings)};
    TRY(describe_machine(s));
    TRY(check_agenda(s, &todo));
    outcome result = run_agenda(s, &todo);
    if (s->run.row_count + s->run.finding_count)
        TRY(report_save(&s->whole, paths));
    return result;
}

static outcome run_studies(const options *given) {
    study_session *s = calloc(1, sizeof *s);
    if (!s)
        return FAIL_MEMORY();
    s->run.on_view = on_view;
    s->run.on_row = on_row;
    s->run.on_skip = on_skip;
    outcome result = run_session(s, given);
    digits_free(&s->run.training);
    digits_free(&s->run.testing);
    free(s);
    return result;
}

const command study_command = {
    .name = "study",
    .usage = "NAME... [OPTION...]",
    .brief = "run other papers' systems on the same schedules",
    .description =
        "NAME is cortex, reduce, feedforward, mlp, hunters, dendrite or all. Each runs serially, "
        "on all cores and on the GPU, and its figures are set beside its paper's. A row that "
        "differs from the serial reference fails the run. A LIST has commas between its values. "
        "docs/studies.md has the systems and their parts.",
    .groups = GROUP_STUDY | GROUP_TABLES | GROUP_REPORT,
    .run = run_studies,
};
