#include <stdlib.h>

#include "base/arith.h"
#include "studies/dendrite/dendrite.h"

float *dendrite_draw_sums(uint32_t neurons, uint64_t seed) {
    const uint64_t key = kn_mix(seed);
    float *sums = calloc(neurons, sizeof *sums);
    for (size_t neuron = 1; sums && neuron < neurons; neuron += 2)
        sums[neuron] = (float)(kn_draw(key, (uint32_t)neuron) >> 8) / (1 << 22);
    return sums;
}

void dendrite_serial_pass(const dendrite_job *job, uint64_t pass, float *excitation) {
    const float inhibition = dendrite_inhibition(pass);
    for (size_t neuron = 0; neuron < job->neurons; neuron++)
        excitation[neuron] = dendrite_excitation(job->sums[neuron], job->divides, inhibition);
}
