/* The commands. To add one: a file that defines it, a line here, and a row in main.c. */
#ifndef KN_CLI_COMMAND_H
#define KN_CLI_COMMAND_H

#include <stdio.h>

#include "cli/options/options.h"

typedef struct command {
    const char *name;
    const char *usage;       /* what follows the name */
    const char *brief;       /* a line in the list of commands */
    const char *description; /* a paragraph, which the help wraps */
    unsigned groups;         /* the option_groups that it takes */
    outcome (*run)(const options *given);
} command;

extern const command learn_command;
extern const command read_command;
extern const command prune_command;
extern const command info_command;
extern const command bench_command;
extern const command study_command;
extern const command serve_command;
extern const command view_command;
extern const command send_command;
extern const command judge_command;
extern const command record_command;
extern const command checkpoints_command;
extern const command rollback_command;
extern const command edit_command;
extern const command keygen_command;

/* `commands` ends with NULL. */
void help_overview(FILE *out, const command *const *commands);
void help_command(const command *which);
void help_man_page(const command *const *commands);

/* Prints what the last of `typed` could become, for a shell. `typed` ends with NULL. */
void help_complete(const command *const *commands, char **typed);

typedef struct help_visitor {
    void (*title)(const void *context, const char *title); /* may be NULL */
    void (*option)(const void *context, const char *name, const char *value, const char *help);
    const void *context;
} help_visitor;

/* Goes through a command's options, section by section. A switch has no value. */
void help_visit(const command *which, const help_visitor *visitor);

#endif
