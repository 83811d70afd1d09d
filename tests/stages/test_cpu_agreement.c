#include "base/arith.h"
#include "tests/support/agreement.h"

static const config configs[] = {
    {"cpu", "lockstep", "auto", 129, 1, 3, NULL, NULL},
    {"cpu", "pipelined", "portable", 33, 2, 2, NULL, NULL},
    {"cpu", "queue", "auto", 0, 0, 0, NULL, NULL},
    {"cpu", "queue", "auto", 7, 64, 5, NULL, NULL},
    {"cpu", "queue-follow", "auto", 600, 4, 3, NULL, NULL},
    {"cpu", "queue", "auto", 999, 3, 7, NULL, NULL},
    {"cpu", "lockstep", "portable", 1024, 2, 6, NULL, NULL},
    {"auto", "auto", "auto", 0, 0, 0, NULL, NULL},
};

int main(void) {
    return run_agreement_tests(configs, KN_COUNT(configs));
}
