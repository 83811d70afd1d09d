/* kenyon bench */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/fail.h"
#include "bench/run.h"
#include "cli/command.h"
#include "cli/session/input.h"

enum { USUAL_FRAMES = 60000, MOST_SWEEPS = 24 };

/* The plain run's last row starts by then, which leaves it room to end within a minute. */
#define PLAIN_RUN_SECONDS 45.0

typedef struct agenda {
    const sweep *items[MOST_SWEEPS];
    size_t count;
} agenda;

static void add_once(agenda *todo, const sweep *which) {
    for (size_t i = 0; i < todo->count; i++)
        if (todo->items[i] == which)
            return;
    todo->items[todo->count++] = which;
}

static outcome add_named(agenda *todo, const char *name, size_t length) {
    bool all = length == 3 && strncmp(name, "all", length) == 0, found = false;
    for (const sweep *each = sweeps; each->name; each++)
        if (all || (strlen(each->name) == length && strncmp(each->name, name, length) == 0)) {
            add_once(todo, each);
            found = true;
        }
    return found ? DONE
                 : MISUSE("there is no sweep '%.*s' (see 'kenyon help bench')", (int)length, name);
}

/* Choosing what to run on still gives the default table; any other list asks for one's own. */
static bool has_own_lists(const bench_options *asked) {
    for (int which = 0; which < AXES; which++)
        if (asked->lists[which] && which != AXIS_NET && which != AXIS_TASK && which != AXIS_BACKEND)
            return true;
    return false;
}

static outcome plan_agenda(session *s, agenda *todo) {
    const char *list = s->asked->sweeps;
    if (!list)
        add_once(todo, has_own_lists(s->asked) ? &custom_sweep : sweeps);
    while (list) {
        list += strspn(list, " ");
        size_t length = strcspn(list, ",");
        TRY(add_named(todo, list, length));
        list = list[length] ? list + length + 1 : NULL;
    }
    for (size_t i = 0; i < todo->count; i++)
        TRY(session_plan(s, todo->items[i]));
    return DONE;
}

static outcome choose_method(session *s) {
    const bench_options *asked = s->asked;
    bool plain = !asked->sweeps && !asked->seconds && !asked->frames && !has_own_lists(asked);
    s->deadline = plain ? timing_now() + PLAIN_RUN_SECONDS : INFINITY;
    s->how =
        (method){{0.3, 1}, asked->frames > 0, !asked->no_latency, asked->costs, s->machine.cores};
    return report_take_seconds(asked->seconds, &s->how.budget);
}

static outcome read_digits(session *s, const options *given, input *in) {
    bool drawn = given->operands.count == 0 && given->labels.count == 0;
    TRY(drawn ? input_plan_one(in, "pen") : input_plan(in, given));
    kn_error error;
    TRY(check_blame(kn_source_open(in->parts, in->count, NULL, &in->source, &error), &error));
    size_t most = s->asked->frames ? s->asked->frames : USUAL_FRAMES;
    TRY(check_blame(digits_load(&s->data, in->source, most, &error), &error));
    report_fact(&s->whole, "source", "%s%s: %s of %ux%u", input_title(in->parts[0].name),
                in->count > 1 ? " and more" : "", counted(s->data.count, "frame").text,
                s->data.width, s->data.height);
    return DONE;
}

static void begin_report(session *s) {
    report *whole = &s->whole;
    whole->title = "kenyon bench";
    whole->tables[0] = (named_table){"rows", table_of_rows(s->rows)};
    whole->tables[1] = (named_table){"paper_fits", table_of_fits(s->fits)};
    report_machine(whole, &s->machine);
}

static outcome run_agenda(session *s, const agenda *todo) {
    if (s->format == TABLE_TEXT)
        report_text_facts(stdout, &s->whole);
    s->nets = (fixture_cache){.data = &s->data, .checked = s->asked->checked};
    outcome result = DONE;
    for (size_t i = 0; i < todo->count && result == DONE; i++)
        result = session_run(s, todo->items[i]);
    if (s->differing)
        return FAIL("%s gave other answers or another model than the rest",
                    counted(s->differing, "row").text);
    if (result == DONE && s->row_count == 0)
        return FAIL("no row could run%s%s", s->refusal_count ? ": " : "", s->refusals[0].message);
    return result;
}

/* The rows so far are saved even after a failure. */
static outcome run_session(session *s, const options *given) {
    report_paths paths = {given->summary, s->asked->csv, s->asked->html};
    const char *tuning = getenv(TUNING_VARIABLE);
    SET_TEXT(s->tuning, tuning ? tuning : "");
    s->format = report_takes_stdout(paths) ? TABLE_NONE : (table_format)s->asked->format;
    kn_machine_describe(&s->machine, sizeof s->machine);
    agenda todo = {0};
    TRY(choose_method(s));
    TRY(plan_agenda(s, &todo));
    TRY(report_check_paths(paths, given));
    begin_report(s);
    input in = {0};
    outcome result = read_digits(s, given, &in);
    input_close(&in);
    TRY(result);
    result = run_agenda(s, &todo);
    if (s->row_count)
        TRY(report_save(&s->whole, paths));
    return result;
}

static outcome run_bench(const options *given) {
    session *s = calloc(1, sizeof *s);
    if (!s)
        return FAIL_MEMORY();
    s->asked = &given->bench;
    outcome result = run_session(s, given);
    fixture_cache_free(&s->nets);
    digits_free(&s->data);
    free(s);
    return result;
}

const command bench_command = {
    .name = "bench",
    .usage = "[SOURCE --labels FILE] [OPTION...]",
    .brief = "measure the schedules against each other on this machine",
    .description =
        "Times the pipeline on drawn digits, or on a SOURCE. A LIST has commas between its values, "
        "and there is a row for each way to pick from the lists. A row whose answers differ from "
        "the others', or from the scalar back end's, fails the run. docs/bench.md has the sweeps "
        "and the method.",
    .groups = GROUP_LABELS | GROUP_BENCH | GROUP_TABLES | GROUP_REPORT,
    .run = run_bench,
};
