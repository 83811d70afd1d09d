/* A row's latency: at an offered rate, and for one frame alone. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "bench/measure.h"

#define LATENCY_SHARE 0.25
enum { CPU_OFFERED = 5000, GPU_OFFERED = 50000, MOST_LATENCIES = 1 << 20 };

static percentiles in_microseconds(float *times, size_t count) {
    percentiles seconds = percentiles_of(times, count);
    return (percentiles){seconds.p50 * 1e6, seconds.p99 * 1e6};
}

/* A row that cannot keep up with the offer has no latency, only a backlog that grows. */
static kn_status time_latencies(measurement *m, float *times, kn_error *error) {
    const kn_pipeline_settings *settings = &m->rig->settings;
    double seconds = LATENCY_SHARE * m->how->seconds;
    size_t most = settings->learn ? KN_MIN(m->data->count, MOST_LATENCIES) : MOST_LATENCIES;
    double usual = strcmp(settings->backend, "cuda") == 0 ? GPU_OFFERED : CPU_OFFERED;
    flow plan = {.rate = m->asked.rate ? m->asked.rate : usual,
                 .spin = m->how->cores > 2 && settings->threads + 2 <= m->how->cores,
                 .latencies = times};
    plan.frames = KN_MIN((size_t)ceil(plan.rate * seconds), most);
    m->figures.offered = plan.rate;
    if (plan.rate < m->figures.rate) {
        flow_result result;
        KN_TRY(rig_stream(m->rig, &plan, &result, error));
        m->figures.latency = in_microseconds(times, result.frames);
    }
    if (settings->batch == 1) {
        KN_TRY(rig_single_frames(m->rig, times, &most, seconds, error));
        m->figures.single = in_microseconds(times, most);
    }
    return KN_OK;
}

kn_status measure_latency(measurement *m, kn_error *error) {
    float *times = malloc(MOST_LATENCIES * sizeof *times);
    kn_status status =
        times ? time_latencies(m, times, error) : KN_FAIL_MEMORY(error, "the benchmark");
    free(times);
    return status;
}
