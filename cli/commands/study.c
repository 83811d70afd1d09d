/* kenyon study */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "cli/command.h"
#include "cli/commands/report_files.h"
#include "studies/run.h"

typedef struct name_list {
    char text[512];
} name_list;

static void add_names(name_list *list, const char *joint, const char *names) {
    size_t length = strlen(list->text);
    snprintf(list->text + length, sizeof list->text - length, "%s%s", length ? joint : "", names);
}

static outcome check_names(const char *what, const char *list, const char *known) {
    for (const char *at = list; at;) {
        char name[64];
        at += strspn(at, " ");
        size_t length = strcspn(at, ",");
        snprintf(name, sizeof name, "%.*s", (int)KN_MIN(length, sizeof name), at);
        if (!study_list_has(known, name))
            return MISUSE("there is no %s '%s'; there are %s", what, name, known);
        at = at[length] ? at + length + 1 : NULL;
    }
    return DONE;
}

static outcome check_studies(const study_request *asked) {
    name_list known = {""};
    for (const study *const *each = studies; *each; each++)
        add_names(&known, ", ", (*each)->name);
    add_names(&known, ", ", "all");
    if (asked->name_count == 0)
        return MISUSE("name a study: %s", known.text);
    for (size_t i = 0; i < asked->name_count; i++)
        TRY(check_names("study", asked->names[i], known.text));
    return DONE;
}

static outcome check_experiments(const study_request *asked) {
    name_list known = {""};
    for (const study *const *each = studies; *each; each++)
        if (study_is_asked(asked, *each))
            add_names(&known, ",", (*each)->experiments);
    return check_names("part", asked->experiments, known.text);
}

static outcome parse_numbers(const char *name, const char *list, uint64_t most,
                             study_numbers *numbers) {
    for (const char *at = list; at;) {
        char *end;
        at += strspn(at, " ");
        uint64_t value = strtoull(at, &end, 10);
        if (*at < '0' || *at > '9' || (*end && *end != ',') || value < 1 || value > most ||
            numbers->count == STUDY_MOST_VALUES)
            return MISUSE("--%s takes up to %d whole numbers from 1 to %s, with commas between "
                          "them, not '%s'",
                          name, STUDY_MOST_VALUES, grouped(most).text, list);
        numbers->values[numbers->count++] = value;
        at = *end ? end + 1 : NULL;
    }
    return DONE;
}

static outcome make_request(const options *given, study_request *asked) {
    const study_options *own = &given->study;
    *asked = (study_request){.names = given->operands.items,
                             .name_count = given->operands.count,
                             .experiments = own->experiments,
                             .backends = own->backends,
                             .schedules = own->schedules,
                             .data = own->data,
                             .picture = own->picture,
                             .threads = own->threads,
                             .epochs = own->epochs,
                             .seed = own->seed};
    TRY(check_studies(asked));
    TRY(check_experiments(asked));
    TRY(check_names("back end", own->backends, "scalar, cpu, cuda"));
    TRY(check_names("schedule", own->schedules, "lockstep, graph, pipelined, queue, queue-follow"));
    TRY(parse_numbers("size", own->sizes, UINT64_C(1) << 50, &asked->sizes));
    TRY(parse_numbers("blocks", own->blocks, 32, &asked->blocks_per_sm));
    return take_row_seconds(given, &asked->seconds);
}

static outcome measure(study_run *run) {
    kn_error error;
    kn_status status = studies_measure(run, &error);
    TRY(run->results.reader_is_gone ? CALLED_OFF : check(status, &error));
    if (run->results.differing)
        return FAIL("%s differed from the serial reference",
                    counted(run->results.differing, "row").text);
    return DONE;
}

static outcome run_request(study_run *run, const options *given) {
    kn_error error;
    run->results.console = report_console_for(given);
    TRY(make_request(given, &run->asked));
    TRY(report_files_check(given));
    TRY(check(studies_open(run, &error), &error));
    TRY(check_blame(studies_check(run, &error), &error));
    return report_files_save(given, &run->results, measure(run));
}

static outcome run_studies(const options *given) {
    study_run *run = calloc(1, sizeof *run);
    if (!run)
        return FAIL_MEMORY();
    outcome result = run_request(run, given);
    studies_close(run);
    free(run);
    return result;
}

const command study_command = {
    .name = "study",
    .usage = "NAME... [OPTION...]",
    .brief = "run workloads from other papers, and compare the results with theirs",
    .description =
        "NAME is cortex, reduce, feedforward, mlp, hunters, dendrite or all. A study times its "
        "workload serially, on all CPU cores and on the GPU, and prints the results next to those "
        "in its paper. The command fails if any result differs from the serial reference. A LIST "
        "is comma-separated. docs/reference/studies.md describes each study and its parts.",
    .groups = GROUP_STUDY | GROUP_TABLES | GROUP_REPORT,
    .run = run_studies,
};
