/* A layer's maps on the CPU. */
#include "studies/feedforward/feedforward.h"

void net_maps_plain(const net_site *site) {
    const net_layer *layer = &site->layer;
    for (uint32_t map = site->first_map; map < site->end_map; map++)
        for (uint32_t position = 0; position < layer->side * layer->side; position++) {
            const float *weights = site->weights + net_first_weight(layer, map);
            const float *input = site->input + net_window_start(layer, position);
            float sum = site->weights[layer->first_bias + map];
            for (uint32_t y = 0; y < layer->window; y++)
                for (uint32_t i = 0; i < layer->row; i++)
                    sum += weights[y * layer->padded_row + i] * input[y * net_row_step(layer) + i];
            site->output[position * layer->maps + map] = net_activate(layer, sum);
        }
}

typedef float floats __attribute__((vector_size(32), aligned(4), may_alias));
enum { LANES = 8, MOST_POSITIONS = 176 };

/* A running sum for each row, so that the additions need not wait on each other. */
ALWAYS_INLINE float window_sum(const float *weights, const float *input, uint32_t rows,
                               uint32_t padded_row, uint32_t row_step) {
    floats sums[5] = {{0}};
    for (uint32_t i = 0; i < padded_row; i += LANES)
        for (uint32_t y = 0; y < rows; y++)
            sums[y] += *(const floats *)(weights + y * padded_row + i) *
                       *(const floats *)(input + y * row_step + i);
    const floats all = (sums[0] + sums[1]) + (sums[2] + sums[3]) + sums[4];
    return ((all[0] + all[4]) + (all[2] + all[6])) + ((all[1] + all[5]) + (all[3] + all[7]));
}

/* The constants are the layer's own, given apart so that the loops unroll. */
ALWAYS_INLINE void maps_of_shape(const net_site *site, uint32_t side, uint32_t rows,
                                 uint32_t padded_row) {
    net_layer layer = site->layer;
    layer.side = side;
    layer.window = rows;
    for (uint32_t map = site->first_map; map < site->end_map; map++) {
        const float *weights = site->weights + net_first_weight(&layer, map);
        const float bias = site->weights[layer.first_bias + map];
        float sums[MOST_POSITIONS];
        for (uint32_t position = 0; position < side * side; position++)
            sums[position] = window_sum(weights, site->input + net_window_start(&layer, position),
                                        rows, padded_row, net_row_step(&layer));
        for (uint32_t position = 0; position < side * side; position++)
            site->output[position * layer.maps + map] = net_activate(&layer, sums[position] + bias);
    }
}

ALWAYS_INLINE void vector_maps(const net_site *site) {
    if (site->layer.side == 13)
        maps_of_shape(site, 13, 5, 8);
    else if (site->layer.side == 5)
        maps_of_shape(site, 5, 5, 32);
    else if (site->layer.window == 5)
        maps_of_shape(site, 1, 5, 256);
    else
        maps_of_shape(site, 1, 1, 104);
}

void net_maps_portable(const net_site *site) {
    vector_maps(site);
}

TARGET_AVX2 static void wide_maps(const net_site *site) {
    vector_maps(site);
}

void net_maps(const net_site *site) {
    (HAS_AVX2 ? wide_maps : net_maps_portable)(site);
}
