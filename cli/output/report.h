/* The closing report on stderr. */
#ifndef KN_CLI_OUTPUT_REPORT_H
#define KN_CLI_OUTPUT_REPORT_H

#include "cli/session/stream.h"

typedef struct pace {
    double seconds, frames_per_second;
} pace;

pace report_pace(const stream *s);
void report_print(const stream *s);

#endif
