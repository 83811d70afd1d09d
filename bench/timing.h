/* Timing any repeated work, and saying how sure the figure is. */
#ifndef KN_BENCH_TIMING_H
#define KN_BENCH_TIMING_H

#include <stdbool.h>
#include <stddef.h>

/* Monotonic seconds. */
double timing_now(void);

/* Spinning is exact, but takes a core. */
void timing_wait_until(double time, bool spin);

/* Sampling stops at `most` seconds, or from `least` on once the noise is small. */
typedef struct time_budget {
    double least, most;
} time_budget;

/* Exactly `seconds`, or if that is 0 the usual budget. */
time_budget budget_or(double seconds, time_budget usual);

/* Samples of work done in a time. Starts zeroed. */
typedef struct sampler {
    size_t count;
    double work, seconds;
    double work_squares, second_squares, products;
} sampler;

void sampler_add(sampler *samples, double work, double seconds);
bool sampler_is_done(const sampler *samples, time_budget budget);

/* All the work over all the time. */
double sampler_rate(const sampler *samples);

/* Half the width of the rate's 95% interval, as a share of the rate. NAN for one sample. */
double sampler_noise(const sampler *samples);

/* Samples that are spread over a run, and their sums over each of its few stretches. Neighbours
 * share a spell of load, so their scatter alone would give too narrow an interval. */
enum { SERIES_STRETCHES = 5 };
typedef struct time_series {
    sampler each;
    double work[SERIES_STRETCHES], seconds[SERIES_STRETCHES];
} time_series;

void series_add(time_series *samples, size_t round, size_t rounds, double work, double seconds);

/* The larger of the samples' noise and the stretches': the method of batch means. */
double series_noise(const time_series *samples);

/* A figure's `noise`, from this many independent samples. */
typedef struct estimate {
    double noise;
    size_t samples;
} estimate;

/* Half the width of the interval of the logarithm of two figures' ratio, by Welch's method. NAN if
 * either has no noise. */
double ratio_noise(estimate first, estimate second, double confidence);

/* The t for which Student's distribution has `confidence` between -t and t. */
double student_t(double confidence, size_t degrees);

/* The intervals are half widths. */
typedef struct fitted_line {
    double slope, slope_interval, offset, offset_interval;
} fitted_line;

/* By least squares, through three points or more. */
fitted_line fit_line(const double *x, const double *y, size_t count, double confidence);

typedef struct percentiles {
    double p50, p99;
} percentiles;

/* By nearest rank. Sorts the values, of which there must be some. */
percentiles percentiles_of(float *values, size_t count);

#endif
