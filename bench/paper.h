/* The timing experiment of Nowotny, Muezzinoglu and Huerta: whole runs that train on 1,000 to
 * 191,000 digits and then read 10,000, and a straight line through their times. */
#ifndef KN_BENCH_PAPER_H
#define KN_BENCH_PAPER_H

#include "bench/fixture.h"
#include "bench/row.h"

enum { PAPER_POINTS = 6, PAPER_PROGRAMS = 4 };

typedef struct program {
    const char *name, *backend, *schedule;
    bool serial;
} program;

/* Slowest first. The second is the serial one, with which the others are compared. */
extern const program paper_programs[PAPER_PROGRAMS];

/* Times are for a digit, but for the offset. Intervals are half widths at 99%. */
typedef struct paper_fit {
    char program[NAME_SIZE];
    double fewest, most, tested;
    double slope_us, slope_interval_us, offset_ms, offset_interval_ms, cells_us;
    double speedup, cells_speedup;
} paper_fit;

/* Warms up, and halves the experiment until its longest run should take at most `seconds`. */
kn_status paper_choose_scale(fixture_cache *all, const bench_config *asked, double seconds,
                             double *scale, kn_error *error);

kn_status paper_measure(fixture_cache *all, const bench_config *asked, double scale, size_t point,
                        report_row *figures, kn_error *error);

paper_fit paper_fit_line(const program *which, double scale, const report_row points[PAPER_POINTS]);
void paper_compare(paper_fit *fits, size_t count);

#endif
