#include "studies/mlp/published.h"

#include <math.h>

const mlp_published_table mlp_published[3] = {
    {.sizes = {16, 32, 64, 128, 256, 512, 1024},
     .openmp = {8, 9, 12, 23, 96, 432, 1712},
     .cpu_opencl = {9.2, 10, 13, 34, 156, 353, 892},
     .gpu = {33, 40, 48, 69, 45, 80, 140}},
    {.sizes = {32, 64, 128, 256, 512, 1024, 2048},
     .openmp = {10.6, 10.1, 11, 14, 23, 75, 334},
     .cpu_opencl = {9.3, 9.7, 12, 16, 26, 78, 747},
     .gpu = {32, 33, 41, 45, 57, 46, 120}},
    {.sizes = {32, 64, 128, 256, 512},
     .openmp = {24, 42, 45, 130, 499},
     .cpu_opencl = {31, 61, 141, 279, 546},
     .gpu = {70, 30, 43, 69, 93}},
};

mlp_crossing mlp_crossing_of(const uint64_t *sizes, const double *gains, size_t count) {
    mlp_crossing found = {.gain = NAN};
    for (size_t i = 0; i < count; i++) {
        if (gains[i] <= 1 && sizes[i] > found.last_loss)
            found.last_loss = sizes[i];
        if (!isnan(gains[i]) && sizes[i] > found.largest) {
            found.largest = sizes[i];
            found.gain = gains[i];
        }
    }
    for (size_t i = 0; i < count; i++)
        if (gains[i] > 1 && sizes[i] > found.last_loss &&
            (!found.first_win || sizes[i] < found.first_win))
            found.first_win = sizes[i];
    return found;
}

mlp_crossing mlp_published_crossing(const mlp_published_table *published, const double *cpu) {
    double gains[MLP_MOST_PUBLISHED];
    size_t count = 0;
    for (; published->sizes[count]; count++)
        gains[count] = cpu[count] / published->gpu[count];
    return mlp_crossing_of(published->sizes, gains, count);
}
