/* The options of all commands. To add one: a field here, and a row in option_table.c. */
#ifndef KN_CLI_OPTIONS_OPTIONS_H
#define KN_CLI_OPTIONS_OPTIONS_H

#include <stddef.h>

#include "bench/request.h"
#include "cli/message.h"
#include "kenyon/client.h"
#include "kenyon/kenyon.h"

/* A command takes whole groups of options. */
typedef enum option_group {
    GROUP_LABELS = 1 << 0,
    GROUP_STREAM = 1 << 1,
    GROUP_MODEL = 1 << 2,
    GROUP_LEARNING = 1 << 3,
    GROUP_NETWORK = 1 << 4, /* --net, and the library's settings */
    GROUP_PIPELINE = 1 << 5,
    GROUP_ANSWERS = 1 << 6,
    GROUP_REPORT = 1 << 7,
    GROUP_BENCH = 1 << 8,
    GROUP_INFO = 1 << 9,
    GROUP_SEEN = 1 << 10,
    GROUP_ANNOTATE = 1 << 11,
    GROUP_VIEW = 1 << 12,
    GROUP_STUDY = 1 << 14,
    GROUP_TABLES = 1 << 15,
    GROUP_SOCKETS = 1 << 16, /* what a server binds, and who may connect */
    GROUP_REWARDS = 1 << 17,
    GROUP_RECORDING = 1 << 18,
    GROUP_CLIENT = 1 << 19,
    GROUP_SERVE = 1 << 20, /* the rest are their commands' own */
    GROUP_SEND = 1 << 21,
    GROUP_JUDGE = 1 << 22,
    GROUP_RECORD = 1 << 23,
    GROUP_SERVE_INPUT = 1 << 24,
    GROUP_PRUNE = 1 << 25,
    GROUP_NUMBERS = 1 << 26,
    GROUP_SITE = 1 << 27,
    GROUP_TOP = 1 << 13,
    GROUP_TARGET = 1 << 28, /* a model's file, or a server */
    GROUP_EDIT = 1 << 29
} option_group;

/* In the order of --format's choices. */
typedef enum answer_format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSONL, FORMAT_NONE } answer_format;

#define NOT_GIVEN UINT32_MAX

/* Words of the command line, which the list does not own. */
typedef struct words {
    const char **items;
    size_t count;
} words;

typedef struct picture_options {
    const char *annotate, *seen;
    const char *reference, *camera;
    words fields;
    kn_settling settling;
    uint32_t readings, pages, never_falls;
    uint32_t reconnect; /* seconds, or NOT_GIVEN */
} picture_options;

/* For ZeroMQ, checkpoints and recording. */
typedef struct serve_options {
    kn_server_settings server;
    kn_client_settings client;
    words subscribe, allow;
    uint32_t exact, read_only;
    uint32_t checkpoint, reward_deadline; /* seconds */
    bool is_linked;                       /* the stages of `learn` or `read` speak ZeroMQ */
} serve_options;

/* Those that are not given are NOT_GIVEN, or -1 for the wait. */
typedef struct reward_options {
    uint32_t default_reward; /* kn_verdict */
    uint32_t guard;          /* kn_judge_guard */
    uint32_t checkpoints;
    uint32_t no_explore;
    double wait; /* seconds */
    const char *until;
} reward_options;

typedef struct edit_options {
    words removed;
    const char *renamed, *new_name, *trusted;
    uint32_t strips_frames, relearns;
} edit_options;

typedef struct view_options {
    const char *connect;
    uint32_t port; /* or NOT_GIVEN */
} view_options;

/* For `bench` and `study`. */
typedef struct table_options {
    const char *seconds, *csv, *html;
    uint32_t format; /* table_format */
} table_options;

typedef struct study_options {
    const char *experiments, *backends, *schedules, *sizes, *blocks, *data, *picture;
    uint32_t threads, epochs;
    uint64_t seed;
} study_options;

typedef struct prune_options {
    const char *output;
    uint32_t cells, early_cells; /* or NOT_GIVEN */
} prune_options;

typedef struct options {
    words operands, labels;
    words setting_names, setting_values; /* of the network, in pairs */
    const char *model, *from, *classes, *condition, *summary, *trace, *config;
    struct site_config *site; /* what that file says, or NULL */
    uint32_t net;             /* kn_net, or NOT_GIVEN */
    uint32_t format;          /* answer_format, or NOT_GIVEN */
    uint32_t device;          /* or NOT_GIVEN */
    kn_workers *workers;      /* which the settings below name too */
    uint32_t teach, top, no_early, quiet, help;
    double min_confidence;
    picture_options pictures;
    kn_source_settings source;
    kn_pipeline_settings pipeline;
    serve_options serve;
    reward_options rewards;
    edit_options edit;
    view_options view;
    prune_options prune;
    table_options tables;
    bench_request bench;
    study_options study;
} options;

typedef enum option_kind {
    OPTION_SWITCH, /* a uint32_t, set to `most` */
    OPTION_NUMBER, /* a uint32_t or uint64_t, from `least` to `most` */
    OPTION_CHOICE, /* a uint32_t: the value's place in `value`, such as "a|b" */
    OPTION_SHARE,  /* a double, from 0 to 1 */
    OPTION_REAL,   /* a double, from 0 to `most` */
    OPTION_SIGNED, /* a finite double */
    OPTION_SIDES,  /* two uint32_t in a row, from WIDTHxHEIGHT, each from `least` to `most` */
    OPTION_RANGE,  /* two doubles in a row, from LOW,HIGH */
    OPTION_TEXT,   /* a const char * */
    OPTION_LIST    /* words: it may be given many times */
} option_kind;

typedef struct option {
    const char *name;
    const char *value; /* as the help shows it; NULL for a switch */
    option_group group;
    option_kind kind;
    size_t offset, size; /* of its field in `options` */
    uint64_t least, most;
    const char *help;
} option;

/* Ends with a row without a name. */
extern const option option_table[];

/* `arguments` are those after the command's name, and end with NULL. Free whatever the outcome. */
outcome options_parse(options *given, const char *command_name, unsigned groups, char **arguments);
void options_free(options *given);

/* After parsing: makes the source's fields, or completes the options of `serve` from its file. */
outcome field_options_settle(options *given, unsigned groups);

/* After the mode and the sockets are settled. */
outcome reward_options_settle(options *given, unsigned groups);

void serve_options_default(serve_options *given);

/* After parsing: completes the library's settings, and refuses what they or it would. */
outcome serve_options_settle(options *given, unsigned groups);

#endif
