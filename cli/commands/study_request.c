#include "cli/commands/study_request.h"

#include <stdlib.h>

#include "bench/report/report.h"

static const study *const studies[STUDY_COUNT] = {&cortex_study, &reduce_study,  &feedforward_study,
                                                  &mlp_study,    &hunters_study, &dendrite_study};

static const char study_names[] = "cortex, reduce, feedforward, mlp, hunters, dendrite, all";

static outcome check_names(const char *what, const char *list, const char *known) {
    for (const char *at = list; at;) {
        char name[64];
        at += strspn(at, " ");
        size_t length = strcspn(at, ",");
        snprintf(name, sizeof name, "%.*s", (int)LEAST(length, sizeof name), at);
        if (!study_list_has(known, name))
            return MISUSE("there is no %s '%s'; there are %s", what, name, known);
        at = at[length] ? at + length + 1 : NULL;
    }
    return DONE;
}

static outcome choose_studies(words names, study_agenda *todo) {
    if (names.count == 0)
        return MISUSE("name a study: %s", study_names);
    for (size_t i = 0; i < names.count; i++)
        TRY(check_names("study", names.items[i], study_names));
    for (size_t each = 0; each < STUDY_COUNT; each++) {
        bool is_named = false;
        for (size_t i = 0; i < names.count; i++)
            is_named |= study_list_has(names.items[i], "all") ||
                        study_list_has(names.items[i], studies[each]->name);
        if (is_named)
            todo->items[todo->count++] = studies[each];
    }
    return DONE;
}

static outcome check_parts(const study_agenda *todo, const char *list) {
    char known[512] = "";
    for (size_t i = 0; i < todo->count; i++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", i ? "," : "",
                 todo->items[i]->experiments);
    return check_names("part", list, known);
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

outcome study_request_parse(const options *given, study_agenda *todo, study_request *asked) {
    const study_options *own = &given->study;
    *asked = (study_request){.experiments = own->parts,
                             .backends = own->backends,
                             .schedules = own->schedules,
                             .data = own->data,
                             .picture = own->picture,
                             .threads = own->threads,
                             .epochs = own->epochs,
                             .seed = own->seed,
                             .budget = {0.04, 0.1}};
    TRY(choose_studies(given->operands, todo));
    TRY(check_parts(todo, own->parts));
    TRY(check_names("back end", own->backends, "scalar, cpu, cuda"));
    TRY(check_names("schedule", own->schedules, "lockstep, graph, pipelined, queue, queue-follow"));
    TRY(parse_numbers("size", own->sizes, UINT64_C(1) << 50, &asked->sizes));
    TRY(parse_numbers("blocks", own->blocks, 32, &asked->blocks_per_sm));
    return report_take_seconds(given->bench.seconds, &asked->budget);
}
