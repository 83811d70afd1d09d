/* A file that a command writes beside its model, such as a summary or a recording. */
#ifndef KN_CLI_OUTPUT_OUTPUT_H
#define KN_CLI_OUTPUT_OUTPUT_H

#include "cli/options/options.h"

typedef struct output {
    const char *option, *noun; /* such as "--summary" and "summary" */
    const char *path;
} output;

/* Tells before the run that it can be written, and is none of the command's other files. Leaves
 * nothing behind. */
outcome output_check(const options *given, output file);

/* `code` is an errno value. */
outcome output_fail(output file, int code);

#endif
