#include "studies/common/study.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"

/* The rest is for the schedules, the trace and other programs. */
#define USABLE_MEMORY 0.9

bool study_list_has(const char *list, const char *name) {
    while (*(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ", ");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length;
    }
    return false;
}

bool study_wants_experiment(const study_run *run, const char *experiment) {
    return !run->asked.experiments || study_list_has(run->asked.experiments, experiment);
}

bool study_wants_backend(const study_run *run, const char *backend) {
    if (strcmp(backend, "cuda") == 0)
        return run->has_gpu;
    return !run->asked.backends || study_list_has(run->asked.backends, backend);
}

study_numbers study_numbers_or(const study_numbers *asked, const uint64_t *own) {
    study_numbers numbers = *asked;
    while (asked->count == 0 && *own && numbers.count < STUDY_MOST_VALUES)
        numbers.values[numbers.count++] = *own++;
    return numbers;
}

static kn_status check_fit(const study_run *run, uint64_t size, double (*bytes_for)(uint64_t),
                           kn_error *error) {
    bool card_is_less = run->has_gpu && run->gpu.free_bytes < run->cpu.free_bytes;
    double room = USABLE_MEMORY * (double)(card_is_less ? run->gpu : run->cpu).free_bytes;
    if (bytes_for(size) <= room)
        return KN_OK;
    uint64_t fits = 0;
    for (uint64_t too_large = size; too_large - fits > 1;) {
        uint64_t middle = fits + (too_large - fits) / 2;
        *(bytes_for(middle) <= room ? &fits : &too_large) = middle;
    }
    return KN_FAIL(error, KN_ERR_LIMIT,
                   "%s: a size of %" PRIu64 " takes %.0f MiB, and the %s has %.0f MiB to spare; "
                   "up to %" PRIu64 " would fit",
                   run->study, size, bytes_for(size) / (1 << 20), card_is_less ? "card" : "machine",
                   room / (1 << 20), fits);
}

kn_status study_check_sizes(const study_run *run, uint64_t least, uint64_t most,
                            double (*bytes_for)(uint64_t), kn_error *error) {
    for (size_t i = 0; i < run->asked.sizes.count; i++) {
        uint64_t size = run->asked.sizes.values[i];
        if (size >= least)
            KN_TRY(check_fit(run, KN_MIN(size, most), bytes_for, error));
        if (size < least || size > most)
            return KN_FAIL(error, KN_ERR_LIMIT,
                           "%s: a size is from %" PRIu64 " to %" PRIu64 ", not %" PRIu64,
                           run->study, least, most, size);
    }
    return KN_OK;
}

bool study_fits(study_run *run, uint64_t size, double (*bytes_for)(uint64_t)) {
    kn_error why;
    if (check_fit(run, size, bytes_for, &why) == KN_OK)
        return true;
    report_skip(&run->results, why.message);
    return false;
}

kn_status study_add(study_run *run, const report_row *row, kn_error *error) {
    report_row named = *row;
    KN_SET_TEXT(named.study, run->study);
    return report_add(&run->results, &named, error);
}

void study_find(study_run *run, const char *what, const char *paper, double value,
                const char *format, ...) {
    if (isnan(value) || run->results.derived.count == STUDY_MOST_FINDINGS)
        return;
    study_finding *added = &run->findings[run->results.derived.count++];
    KN_SET_TEXT(added->study, run->study);
    KN_SET_TEXT(added->what, what);
    KN_SET_TEXT(added->paper, paper);
    added->value = value;
    va_list values;
    va_start(values, format);
    vsnprintf(added->here, sizeof added->here, format, values);
    va_end(values);
}
