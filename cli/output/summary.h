/* --summary: a run's figures as JSON. Nothing is done without the option. */
#ifndef KN_CLI_OUTPUT_SUMMARY_H
#define KN_CLI_OUTPUT_SUMMARY_H

#include <jansson.h>

#include "cli/session/stream.h"

/* Tells before the run that the file can be written and is none of the command's other files.
 * Leaves nothing behind. */
outcome summary_check(const options *given);

outcome summary_write(const stream *s);

/* For a command with figures of its own, which `make` gives as an object. */
typedef json_t *summary_figures(const void *subject);
outcome summary_write_figures(const options *given, summary_figures *make, const void *subject);

/* Values for json_pack's "o". Each is NULL when out of memory, which makes json_pack give NULL. */
json_t *summary_count(uint64_t count);
json_t *summary_count_if(bool is_known, uint64_t count); /* or null */
json_t *summary_accuracy(uint64_t correct, uint64_t labelled);
json_t *summary_seconds(double seconds);
json_t *summary_rate(double frames_per_second);
json_t *summary_rewards(const uint64_t rewards[4]);

#endif
