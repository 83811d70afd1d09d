/* MNIST's training digits in memory, for the programs that make the bundled model. */
#ifndef KN_BENCH_FINDER_MNIST_H
#define KN_BENCH_FINDER_MNIST_H

#include "kenyon/source.h"

enum { MNIST_SIDE = 28, MNIST_PIXELS = MNIST_SIDE * MNIST_SIDE };

typedef struct mnist {
    uint8_t *frames;
    kn_origin *origins; /* with the labels */
    size_t count;
} mnist;

/* `known` starts as zeros. Free it after a failure too. */
kn_status mnist_load(mnist *known, const char *images, const char *labels, kn_error *error);
void mnist_free(mnist *known);

#endif
