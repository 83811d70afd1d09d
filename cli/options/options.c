/* Parses a command line by option_table. */
#include "cli/options/options.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/site/config.h"
#include "display/text.h"

typedef struct parser {
    options *given;
    const char *command_name;
    unsigned groups;
    char **rest;
} parser;

static outcome append(words *list, const char *word) {
    const char **items =
        (const char **)realloc((void *)list->items, (list->count + 1) * sizeof word);
    if (!items)
        return FAIL_MEMORY();
    items[list->count++] = word;
    list->items = items;
    return DONE;
}

static bool is_named(const char *name, const char *text, size_t length) {
    return strlen(name) == length && strncmp(name, text, length) == 0;
}

static outcome store_number(const option *row, const char *value, void *field) {
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(value, &end, 10);
    bool digits = value[0] >= '0' && value[0] <= '9' && *end == '\0' && errno == 0;
    if (!digits || number < row->least || number > row->most)
        return MISUSE("--%s takes a whole number from %s to %s, not '%s'", row->name,
                      grouped(row->least).text, grouped(row->most).text, value);
    if (row->size == sizeof(uint32_t))
        *(uint32_t *)field = (uint32_t)number;
    else
        *(uint64_t *)field = number;
    return DONE;
}

static outcome store_share(const option *row, const char *value, double *field) {
    char *end;
    *field = strtod(value, &end);
    if (*end || !(*field >= 0 && *field <= 1))
        return MISUSE("--%s takes a number from 0 to 1, such as 0.9, not '%s'", row->name, value);
    return DONE;
}

static outcome store_real(const option *row, const char *value, double *field) {
    char *end;
    *field = strtod(value, &end);
    if (*end || !(*field >= 0 && *field <= (double)row->most))
        return MISUSE("--%s takes a number from 0 to %s, such as 0.5, not '%s'", row->name,
                      grouped(row->most).text, value);
    return DONE;
}

static outcome store_signed(const option *row, const char *value, double *field) {
    char *end;
    *field = strtod(value, &end);
    if (*end || !isfinite(*field))
        return MISUSE("--%s takes a number, such as 0.5 or -1, not '%s'", row->name, value);
    return DONE;
}

static outcome store_sides(const option *row, const char *value, char *field) {
    const char *at = value;
    for (size_t i = 0; i < 2; i++) {
        char *end;
        uint64_t side = strtoull(at, &end, 10);
        if (side < row->least || side > row->most || *end != (i ? '\0' : 'x'))
            return MISUSE("--%s takes WIDTHxHEIGHT, such as 640x480, with sides up to %s, not '%s'",
                          row->name, grouped(row->most).text, value);
        memcpy(field + i * sizeof(uint32_t), &(uint32_t){(uint32_t)side}, sizeof(uint32_t));
        at = end + 1;
    }
    return DONE;
}

static outcome store_range(const option *row, const char *value, char *field) {
    char *comma, *end = NULL;
    double ends[2] = {strtod(value, &comma)};
    if (comma != value && *comma == ',')
        ends[1] = strtod(comma + 1, &end);
    if (!end || end == comma + 1 || *end || !(ends[0] < ends[1]) || !isfinite(ends[1] - ends[0]))
        return MISUSE("--%s takes LOW,HIGH, such as 0,1023 or -1,1, not '%s'", row->name, value);
    memcpy(field, ends, sizeof ends);
    return DONE;
}

static outcome store_choice(const option *row, const char *value, uint32_t *field) {
    const char *choice = row->value;
    for (uint32_t place = 0; *choice; place++) {
        size_t length = strcspn(choice, "|");
        if (is_named(value, choice, length)) {
            *field = place;
            return DONE;
        }
        choice += length + (choice[length] == '|');
    }
    return MISUSE("--%s takes %s, not '%s'", row->name, row->value, value);
}

/* `attached` is what follows the name: "" or "=value". */
static outcome take_value(parser *p, const char *name, const char *attached, const char **value) {
    *value = "";
    if (*attached)
        *value = attached + 1;
    else if (*p->rest && strncmp(*p->rest, "--", 2) != 0)
        *value = *p->rest++;
    return **value ? DONE : MISUSE("--%s needs a value", name);
}

static outcome take_option(parser *p, const option *row, const char *attached) {
    void *field = (char *)p->given + row->offset;
    if (row->kind == OPTION_SWITCH) {
        *(uint32_t *)field = (uint32_t)row->most;
        return *attached ? MISUSE("--%s takes no value", row->name) : DONE;
    }
    const char *value;
    TRY(take_value(p, row->name, attached, &value));
    switch (row->kind) {
    case OPTION_NUMBER:
        return store_number(row, value, field);
    case OPTION_CHOICE:
        return store_choice(row, value, field);
    case OPTION_SHARE:
        return store_share(row, value, field);
    case OPTION_REAL:
        return store_real(row, value, field);
    case OPTION_SIGNED:
        return store_signed(row, value, field);
    case OPTION_SIDES:
        return store_sides(row, value, field);
    case OPTION_RANGE:
        return store_range(row, value, field);
    case OPTION_LIST:
        return append(field, value);
    default:
        *(const char **)field = value;
        return DONE;
    }
}

/* A setting is applied later, once it is known to which network, but a bad value is refused now. */
static outcome take_setting(parser *p, const char *name, const char *attached) {
    const char *value;
    TRY(take_value(p, name, attached, &value));
    kn_network trial;
    kn_error error;
    kn_network_defaults(&trial, sizeof trial, KN_NET_LOCAL);
    TRY(check_usage(kn_network_set(&trial, name, value, &error), &error));
    TRY(append(&p->given->setting_names, name));
    return append(&p->given->setting_values, value);
}

static outcome take_flag(parser *p, const char *flag) {
    const char *name = flag + 2;
    size_t length = flag[1] == '-' ? strcspn(name, "=") : 0;
    for (const option *row = option_table; row->name; row++)
        if ((row->group & p->groups) && is_named(row->name, name, length))
            return take_option(p, row, name + length);
    for (size_t i = 0; (p->groups & GROUP_NETWORK) && kn_network_setting(i); i++)
        if (is_named(kn_network_setting(i)->name, name, length))
            return take_setting(p, kn_network_setting(i)->name, name + length);
    return MISUSE("%s has no option %.*s (see 'kenyon help %s')", p->command_name,
                  (int)strcspn(flag, "="), flag, p->command_name);
}

static void set_defaults(options *given, unsigned groups) {
    *given = (options){.net = NOT_GIVEN,
                       .format = NOT_GIVEN,
                       .device = NOT_GIVEN,
                       .pictures.reconnect = NOT_GIVEN,
                       .rewards = {NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, .wait = -1}};
    kn_source_defaults(&given->source, sizeof given->source);
    kn_pipeline_defaults(&given->pipeline, sizeof given->pipeline);
    kn_settling_defaults(&given->pictures.settling, sizeof given->pictures.settling);
    serve_options_default(&given->serve);
    given->view.port = given->prune.cells = given->prune.early_cells = NOT_GIVEN;
    given->source.training = (groups & GROUP_PRUNE) != 0;
    if (groups & GROUP_LEARNING) {
        given->source.shuffle = KN_SHUFFLE_SORTED;
        given->source.training = 1;
        given->pipeline.learn = 1;
    }
}

outcome options_parse(options *given, const char *command_name, unsigned groups, char **arguments) {
    set_defaults(given, groups);
    parser p = {given, command_name, groups, arguments};
    bool only_operands = false;
    while (*p.rest && !given->help) {
        const char *word = *p.rest++;
        if (only_operands || word[0] != '-' || word[1] == '\0')
            TRY(append(&given->operands, word));
        else if (strcmp(word, "--") == 0)
            only_operands = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            given->help = 1;
        else
            TRY(take_flag(&p, word));
    }
    if (given->pictures.reconnect != NOT_GIVEN)
        given->source.reconnect_ms = given->pictures.reconnect * 1000;
    given->source.pages = given->pictures.pages;
    given->pictures.settling.never_falls = given->pictures.never_falls;
    given->pipeline.no_early = given->no_early;
    given->pipeline.device = given->device == NOT_GIVEN ? 0 : KN_CARD(given->device);
    if (given->help)
        return DONE;
    kn_error error;
    if (given->source.pattern)
        TRY(check_usage(kn_pattern_check(given->source.pattern, &error), &error));
    if (given->pictures.readings && given->format == FORMAT_TEXT)
        return MISUSE("--readings gives records, so its --format is csv or jsonl");
    if (given->top && (given->format == FORMAT_TEXT || given->format == FORMAT_NONE ||
                       given->pictures.readings || given->pictures.fields.count || given->config))
        return MISUSE("--top adds to the records of single digits, so its --format is csv or "
                      "jsonl, and it cannot be combined with --readings or fields");
    if ((given->pictures.readings || given->top) && given->format == NOT_GIVEN)
        given->format = FORMAT_CSV;
    TRY(check(kn_workers_open(given->pipeline.threads, &given->workers, &error), &error));
    given->source.workers = given->pipeline.workers = given->workers;
    TRY(field_options_settle(given, groups));
    return serve_options_settle(given, groups);
}

void options_free(options *given) {
    kn_workers_close(given->workers);
    if (!given->site)
        kn_fields_close(given->source.fields);
    config_free(given->site);
    free((void *)given->pictures.fields.items);
    free((void *)given->edit.removed.items);
    free((void *)given->operands.items);
    free((void *)given->labels.items);
    free((void *)given->serve.subscribe.items);
    free((void *)given->serve.allow.items);
    free((void *)given->setting_names.items);
    free((void *)given->setting_values.items);
}
