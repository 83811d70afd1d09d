/* When each stage worked on which batch, over a short stretch of a trace. */
#ifndef KN_BENCH_REPORT_TIMELINE_H
#define KN_BENCH_REPORT_TIMELINE_H

#include <stdint.h>
#include <stdio.h>

enum { MOST_BARS = 4096 };

typedef struct timeline_bar {
    double start, end; /* microseconds from the timeline's start */
    uint32_t stage;
    uint32_t batch; /* 0 for none */
} timeline_bar;

/* Starts zeroed, but for the title, the length and the first batch. */
typedef struct timeline {
    char title[96];
    double length;        /* microseconds */
    uint32_t first_batch; /* which gets the first colour */
    size_t count;
    timeline_bar bars[MOST_BARS];
} timeline;

/* Events come by start. What lies outside the timeline, or is of no stage, is left out. */
void timeline_add(timeline *line, const char *stage, uint32_t batch, double start, double end);

/* One beneath the other, on one time axis. */
void timelines_svg(FILE *out, const timeline *lines, size_t count);

#endif
