#include "bench/grid.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

static const struct {
    const char *name;
    const char *choices[5]; /* the first is what "auto" means */
    uint32_t least, most;   /* of a number */
} rules[AXES] = {
    [AXIS_NET] = {"net", {"local", "paper", "edge", "bundled"}, 0, 0},
    [AXIS_CELLS] = {"cells", {0}, 1, KN_MAX_CELLS},
    [AXIS_TASK] = {"task", {"read", "learn"}, 0, 0},
    [AXIS_EARLY] = {"early", {"on", "off"}, 0, 0},
    [AXIS_LAG] = {"lag", {0}, 0, KN_MAX_LAG},
    [AXIS_BACKEND] = {"backend", {0}, 0, 0},
    [AXIS_KERNELS] = {"kernels", {0}, 0, 0},
    [AXIS_OUTPUT] = {"output-on", {0}, 0, 0},
    [AXIS_THREADS] = {"threads", {0}, 1, KN_MAX_THREADS},
    [AXIS_MEMORY] = {"memory", {"pinned", "pageable", "file", "source"}, 0, 0},
    [AXIS_INPUT] = {"input", {"bytes", "packed"}, 0, 0},
    [AXIS_LINK] = {"link", {"ring", "zmq"}, 0, 0},
    [AXIS_TUNING] = {"tuning", {0}, 0, 0},
    [AXIS_DEPTH] = {"depth", {0}, 1, KN_MAX_DEPTH},
    [AXIS_RATE] = {"rate", {0}, 10, 1000000000},
    [AXIS_BATCH] = {"batch", {0}, 1, KN_MAX_BATCH},
    [AXIS_SCHEDULE] = {"schedule", {0}, 0, 0},
};

static bool is_auto(const char *value) {
    return strcmp(value, "auto") == 0;
}

static int choice_of(axis which, const char *value) {
    for (int i = 0; rules[which].choices[i]; i++)
        if (is_auto(value) || strcmp(value, rules[which].choices[i]) == 0)
            return i;
    return -1;
}

static kn_status check_number(axis which, const char *value, kn_error *error) {
    unsigned long long number = strtoull(value, NULL, 10);
    if (value[strspn(value, "0123456789")] == '\0' && number >= rules[which].least &&
        number <= rules[which].most)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT, "--%s takes whole numbers from %u to %u, not '%s'",
                   rules[which].name, rules[which].least, rules[which].most, value);
}

static kn_status check_choice(axis which, const char *value, kn_error *error) {
    if (choice_of(which, value) >= 0)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT, "--%s takes %s, not '%s'", rules[which].name,
                   kn_list_choices(rules[which].choices).text, value);
}

/* A schedule may be for one back end only, so those are left to each row. */
static kn_status check_value(axis which, const char *value, kn_error *error) {
    if (is_auto(value))
        return KN_OK;
    if (rules[which].most)
        return check_number(which, value, error);
    if (rules[which].choices[0])
        return check_choice(which, value, error);
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    if (which == AXIS_BACKEND)
        settings.backend = value;
    if (which == AXIS_KERNELS)
        settings.kernels = value;
    if (which == AXIS_OUTPUT)
        settings.output = value;
    return kn_pipeline_check(&settings, error);
}

static kn_status parse_list(grid *axes, axis which, const char *list, kn_error *error) {
    axes->counts[which] = 0;
    do {
        list += strspn(list, " ");
        size_t length = strcspn(list, which == AXIS_TUNING ? ";" : ",");
        if (length == 0 || length >= VALUE_SIZE || axes->counts[which] == MOST_VALUES)
            return KN_FAIL(error, KN_ERR_ARGUMENT,
                           "--%s takes up to %d values, each of 1 to %d characters",
                           rules[which].name, MOST_VALUES, VALUE_SIZE - 1);
        char *value = axes->values[which][axes->counts[which]++];
        snprintf(value, VALUE_SIZE, "%.*s", (int)length, list);
        KN_TRY(check_value(which, value, error));
        list += length;
    } while (*list++);
    return KN_OK;
}

/* The baseline runs first, so that the other rows have their speed-up as they end. */
static void put_lockstep_first(grid *axes) {
    char(*names)[VALUE_SIZE] = axes->values[AXIS_SCHEDULE];
    for (size_t i = 1; i < axes->counts[AXIS_SCHEDULE]; i++)
        if (strcmp(names[i], "lockstep") == 0) {
            memmove(names + 1, names, i * VALUE_SIZE);
            snprintf(names[0], VALUE_SIZE, "lockstep");
        }
}

kn_status grid_parse(grid *axes, const char *const lists[AXES], kn_error *error) {
    size_t rows = 1;
    for (int which = 0; which < AXES; which++) {
        KN_TRY(parse_list(axes, (axis)which, lists[which] ? lists[which] : "auto", error));
        if ((rows *= axes->counts[which]) > BENCH_MOST_ROWS)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "the lists make over %d rows", BENCH_MOST_ROWS);
    }
    put_lockstep_first(axes);
    return KN_OK;
}

size_t grid_rows(const grid *axes) {
    size_t rows = 1;
    for (int which = 0; which < AXES; which++)
        rows *= axes->counts[which];
    return rows;
}

bool grid_has(const grid *axes, axis which, const char *value) {
    for (size_t i = 0; i < axes->counts[which]; i++)
        if (strcmp(axes->values[which][i], value) == 0)
            return true;
    return false;
}

const char *grid_choice(axis which, uint32_t choice) {
    return rules[which].choices[choice];
}

static uint32_t number_of(const char *value, uint32_t automatic) {
    return is_auto(value) ? automatic : (uint32_t)strtoul(value, NULL, 10);
}

static kn_pipeline_settings settings_of(const char *const *values) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = values[AXIS_BACKEND];
    settings.schedule = values[AXIS_SCHEDULE];
    settings.kernels = values[AXIS_KERNELS];
    settings.output = values[AXIS_OUTPUT];
    settings.learn = (uint32_t)choice_of(AXIS_TASK, values[AXIS_TASK]);
    settings.lag = settings.learn ? number_of(values[AXIS_LAG], KN_MODEL_LAG) : KN_MODEL_LAG;
    settings.no_early = (uint64_t)choice_of(AXIS_EARLY, values[AXIS_EARLY]);
    settings.batch = number_of(values[AXIS_BATCH], 0);
    settings.depth = number_of(values[AXIS_DEPTH], 0);
    settings.threads = number_of(values[AXIS_THREADS], 0);
    return settings;
}

bench_config grid_config(const grid *axes, size_t index) {
    bench_config picked;
    const char *values[AXES];
    for (int which = AXES - 1; which >= 0; index /= axes->counts[which--])
        values[which] = axes->values[which][index % axes->counts[which]];
    picked.net = (uint32_t)choice_of(AXIS_NET, values[AXIS_NET]);
    picked.memory = (frame_memory)choice_of(AXIS_MEMORY, values[AXIS_MEMORY]);
    picked.packed = choice_of(AXIS_INPUT, values[AXIS_INPUT]) == 1;
    picked.over_zmq = choice_of(AXIS_LINK, values[AXIS_LINK]) == 1;
    picked.cells = number_of(values[AXIS_CELLS], 0);
    picked.rate = number_of(values[AXIS_RATE], 0);
    picked.tuning = is_auto(values[AXIS_TUNING]) ? "" : values[AXIS_TUNING];
    picked.pipeline = settings_of(values);
    return picked;
}
