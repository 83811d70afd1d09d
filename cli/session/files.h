/* Questions about paths, and checks of the files that a command is to write. */
#ifndef KN_CLI_SESSION_FILES_H
#define KN_CLI_SESSION_FILES_H

#include <stdbool.h>

#include "cli/options/options.h"

/* True unless the path is known to lead nowhere: for other errors, opening it tells the cause. */
bool file_exists(const char *path);

/* Whether both lead to one regular file, through links too. Either may be NULL. */
bool same_file(const char *a, const char *b);

/* The name of the model that is built into the library. */
bool is_bundled(const char *name);

/* By content. Reads nothing from a pipe. */
bool is_model_file(const char *path);
bool is_recording_file(const char *path); /* or any other LZ4 frame */

/* A file that a command writes beside its model, such as a summary or a recording. */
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
