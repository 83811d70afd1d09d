#include <stdlib.h>

#include "base/arith.h"
#include "tests/support/agreement.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"

/* "portable" with 64 KiB of shared memory is what a Turing card runs. */
static const config configs[] = {
    {"cuda", "queue", "auto", 0, 0, 0, NULL, "gpu"},
    {"cuda", "lockstep", "auto", 129, 1, 0, "mapped_kib=0", "gpu"},
    {"cuda", "pipelined", "auto", 1000, 3, 0, NULL, "gpu"},
    {"cuda", "queue", "portable", 2500, 2, 0, "shared_kib=64,blocks=5", "gpu"},
    {"cuda", "pipelined", "portable", 33, 64, 0, "mapped_kib=0", "gpu"},
    {"cuda", "queue", "auto", 65, 40, 0, "idle_us=0,residence_us=30,mapped_kib=1,backlog=0", "gpu"},
    {"cuda", "graph", "auto", 300, 2, 0, NULL, "gpu"},
    {"cuda", "queue-follow", "auto", 700, 8, 0, "blocks=3,residence_us=200", "gpu"},
    {"cuda", "queue", "auto", 257, 3, 2, NULL, "cpu"},
    {"cuda", "graph", "auto", 500, 2, 2, NULL, "cpu"},
    {"cuda", "lockstep", "auto", 1000, 2, 0, "fuse=2,mapped_kib=999999", "auto"},
    {"cuda", "queue", "portable", 200, 4, 0, "fuse=2,shared_kib=64", "auto"},
    {"cuda", "queue", "auto", 1, 5, 0, "idle_us=20,residence_us=300", "auto"},
    {"cuda", "graph", "portable", 1, 2, 0, NULL, "auto"},
};

/* For a run under compute-sanitizer, arguments pick one config, and networks by a pattern. */
int main(int count, char **arguments) {
    if (!has_gpu())
        return EXIT_SKIPPED;
    if (count > 2)
        cmocka_set_test_filter(arguments[2]);
    if (count > 1)
        return run_agreement_tests(&configs[strtoul(arguments[1], NULL, 10) % KN_COUNT(configs)],
                                   1);
    return run_agreement_tests(configs, KN_COUNT(configs));
}
