/* The one clock of the library, the command and the benchmarks. */
#ifndef KN_BASE_CLOCK_H
#define KN_BASE_CLOCK_H

#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define KN_MILLISECOND UINT64_C(1000000)
#define KN_SECOND UINT64_C(1000000000)

/* Monotonic nanoseconds. Safe in a signal handler. */
static inline uint64_t kn_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * KN_SECOND + (uint64_t)time.tv_nsec;
}

static inline double kn_seconds_now(void) {
    return (double)kn_now() / (double)KN_SECOND;
}

/* What to add to a time of kn_seconds_now, for the seconds since 1970. */
static inline double kn_unix_offset(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / (double)KN_SECOND - kn_seconds_now();
}

typedef struct kn_date {
    char text[40];
} kn_date;

/* As ISO 8601 in UTC, to the millisecond. */
static inline kn_date kn_date_of(double unix_time) {
    int64_t milliseconds = (int64_t)(unix_time * 1000 + 0.5);
    time_t seconds = (time_t)(milliseconds / 1000);
    struct tm parts;
    kn_date date;
    size_t length = strftime(date.text, sizeof date.text, "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(date.text + length, sizeof date.text - length, ".%03dZ", (int)(milliseconds % 1000));
    return date;
}

#endif
