/* What `bench` and `study` share: the options that say where their report goes. */
#ifndef KN_CLI_COMMANDS_REPORT_FILES_H
#define KN_CLI_COMMANDS_REPORT_FILES_H

#include "bench/report/report.h"
#include "cli/options/options.h"

/* The value of --seconds, or 0 if it is not given. */
outcome take_row_seconds(const options *given, double *seconds);

report_console report_console_for(const options *given);

/* Tells before the run that each file can be written, and is no input, model or other output. */
outcome report_files_check(const options *given);

/* Saves the rows so far whatever the run's `result`, which it gives back unless saving fails. */
outcome report_files_save(const options *given, const report *results, outcome result);

#endif
