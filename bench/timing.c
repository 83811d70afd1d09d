#include "bench/timing.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"

#define SMALL_NOISE 0.01
enum { FEWEST_SAMPLES = 5 };

double timing_now(void) {
    return (double)kn_now() / KN_SECOND;
}

void timing_wait_until(double time, bool spin) {
    struct timespec until = {(time_t)time, (long)((time - floor(time)) * 1e9)};
    while (timing_now() < time)
        if (!spin)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

time_budget budget_or(double seconds, time_budget usual) {
    return seconds > 0 ? (time_budget){seconds, seconds} : usual;
}

void sampler_add(sampler *samples, double work, double seconds) {
    samples->count++;
    samples->work += work;
    samples->seconds += seconds;
    samples->work_squares += work * work;
    samples->second_squares += seconds * seconds;
    samples->products += work * seconds;
}

bool sampler_is_done(const sampler *samples, time_budget budget) {
    return samples->seconds >= budget.most ||
           (samples->seconds >= budget.least && samples->count >= FEWEST_SAMPLES &&
            sampler_noise(samples) < SMALL_NOISE);
}

double sampler_rate(const sampler *samples) {
    return samples->work / samples->seconds;
}

/* The standard error of a ratio of sums, from each sample's distance to the common rate. */
double sampler_noise(const sampler *samples) {
    if (samples->count < 2)
        return NAN;
    double rate = sampler_rate(samples), count = (double)samples->count;
    double scatter = samples->work_squares - 2 * rate * samples->products +
                     rate * rate * samples->second_squares;
    double error = sqrt(fmax(scatter, 0) * count / (count - 1)) / samples->work;
    return student_t(0.95, samples->count - 1) * error;
}

void series_add(time_series *samples, size_t round, size_t rounds, double work, double seconds) {
    sampler_add(&samples->each, work, seconds);
    samples->work[round * SERIES_STRETCHES / rounds] += work;
    samples->seconds[round * SERIES_STRETCHES / rounds] += seconds;
}

double series_noise(const time_series *samples) {
    sampler stretches = {0};
    for (int i = 0; i < SERIES_STRETCHES; i++)
        if (samples->seconds[i] > 0)
            sampler_add(&stretches, samples->work[i], samples->seconds[i]);
    return fmax(sampler_noise(&samples->each), sampler_noise(&stretches));
}

static double variance_of(estimate figure) {
    return pow(figure.noise / student_t(0.95, figure.samples - 1), 2);
}

double ratio_noise(estimate first, estimate second, double confidence) {
    if (first.samples < 2 || second.samples < 2 || isnan(first.noise + second.noise))
        return NAN;
    double a = variance_of(first), b = variance_of(second);
    double degrees = pow(a + b, 2) /
                     (a * a / (double)(first.samples - 1) + b * b / (double)(second.samples - 1));
    /* Without any scatter the degrees are not a number, and do not matter. */
    return student_t(confidence, (size_t)fmin(fmax(degrees + 1e-6, 1), 1e6)) * sqrt(a + b);
}

/* With t = sqrt(degrees) tan(angle), the density is a power of the angle's cosine. */
double student_t(double confidence, size_t degrees) {
    enum { STEPS = 1000, MOST_DEGREES = 300 };
    double n = (double)(degrees < MOST_DEGREES ? degrees : MOST_DEGREES), step = M_PI_2 / STEPS;
    double left = confidence * sqrt(M_PI) / 2 * tgamma(n / 2) / tgamma((n + 1) / 2);
    for (int i = 0; i < STEPS; i++) {
        double slice = pow(cos((i + 0.5) * step), n - 1) * step;
        if (slice >= left)
            return sqrt(n) * tan((i + left / slice) * step);
        left -= slice;
    }
    return INFINITY;
}

static double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

fitted_line fit_line(const double *x, const double *y, size_t count, double confidence) {
    double mean_x = mean_of(x, count), mean_y = mean_of(y, count), xx = 0, xy = 0, residue = 0;
    for (size_t i = 0; i < count; i++) {
        xx += (x[i] - mean_x) * (x[i] - mean_x);
        xy += (x[i] - mean_x) * (y[i] - mean_y);
    }
    double slope = xy / xx, offset = mean_y - slope * mean_x;
    for (size_t i = 0; i < count; i++)
        residue += pow(y[i] - offset - slope * x[i], 2);
    double reach = student_t(confidence, count - 2) * sqrt(residue / (double)(count - 2));
    return (fitted_line){slope, reach / sqrt(xx), offset,
                         reach * sqrt(1 / (double)count + mean_x * mean_x / xx)};
}

static int by_value(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

percentiles percentiles_of(float *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
    return (percentiles){values[(count - 1) / 2], values[(count * 99 - 1) / 100]};
}
