/* Checks that configurations of a pipeline match the scalar reference bit for bit, on one list of
 * networks. */
#ifndef KN_TESTS_AGREEMENT_H
#define KN_TESTS_AGREEMENT_H

#include <stddef.h>
#include <stdint.h>

typedef struct config {
    const char *backend, *schedule, *kernels;
    uint32_t batch, depth, threads;
    const char *tuning; /* for KENYON_CUDA_TUNING */
    const char *output;
} config;

/* One cmocka test for each network. Returns the exit status. */
int run_agreement_tests(const config *configs, size_t count);

#endif
