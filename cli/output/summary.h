/* --summary: a run's figures as JSON. Nothing is done without the option. */
#ifndef KN_CLI_OUTPUT_SUMMARY_H
#define KN_CLI_OUTPUT_SUMMARY_H

#include <stdio.h>

#include "cli/session/stream.h"

/* Tells before the run that the file can be written and is none of the command's other files.
 * Leaves nothing behind. */
outcome summary_check(const options *given);

outcome summary_write(const stream *s);

/* For a command with figures of its own, which `put` writes with the two calls below. */
typedef void summary_figures(FILE *out, const void *subject);
outcome summary_write_figures(const options *given, summary_figures *put, const void *subject);
void summary_put_text(FILE *out, const char *key, const char *text);
void summary_put_count(FILE *out, const char *key, uint64_t count, bool known);

#endif
