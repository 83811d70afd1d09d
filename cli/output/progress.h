/* The progress line on stderr. */
#ifndef KN_CLI_OUTPUT_PROGRESS_H
#define KN_CLI_OUTPUT_PROGRESS_H

#include "cli/output/tally.h"

typedef struct progress {
    uint64_t total; /* frames, or KN_ENDLESS */
    uint64_t started_at;
    uint64_t labelled, correct;             /* as last shown */
    double recent_labelled, recent_correct; /* older frames fade */
    int width;                              /* of what is on the screen */
} progress;

void progress_start(progress *p, uint64_t total);
void progress_show(progress *p, const tally *t);
void progress_clear(progress *p);

#endif
