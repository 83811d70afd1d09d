/* The times that the perceptron's paper reports, and the rule by which the GPU is said to win. */
#ifndef KN_STUDIES_MLP_PUBLISHED_H
#define KN_STUDIES_MLP_PUBLISHED_H

#include <stddef.h>
#include <stdint.h>

enum { MLP_MOST_PUBLISHED = 7 };

/* Seconds for 5,000 epochs: the paper's columns 2 and 3 (Core i7 3770K) and 5 (Radeon HD 7970). */
typedef struct mlp_published_table {
    uint64_t sizes[MLP_MOST_PUBLISHED + 1]; /* ascending, and ending with 0 */
    double openmp[MLP_MOST_PUBLISHED], cpu_opencl[MLP_MOST_PUBLISHED], gpu[MLP_MOST_PUBLISHED];
} mlp_published_table;

/* The paper's tables 1 to 3. */
extern const mlp_published_table mlp_published[3];

typedef struct mlp_crossing {
    uint64_t last_loss; /* the largest size at which the GPU is no faster than the CPU, or 0 */
    uint64_t first_win; /* the smallest size above that at which it is faster, or 0 */
    uint64_t largest;   /* the largest size that was measured, or 0 */
    double gain;        /* at that size, or NAN */
} mlp_crossing;

/* A gain is the CPU's time over the GPU's, or NAN if not measured. Sizes may be in any order. */
mlp_crossing mlp_crossing_of(const uint64_t *sizes, const double *gains, size_t count);

/* The GPU against one of the table's two CPU columns. */
mlp_crossing mlp_published_crossing(const mlp_published_table *published, const double *cpu);

#endif
