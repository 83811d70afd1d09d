/* A hypercolumn's rule, written plainly. */
#include "studies/cortex/cortex.h"

/* |x - w|^2 is |x|^2 less twice the dot product's lead over its threshold, |w|^2 / 2. */
static uint32_t distance_of(const uint8_t *weights, const uint8_t *input) {
    int32_t sum = 0;
    for (uint32_t i = 0; i < FIELD_INPUTS; i++) {
        const int16_t gap = (int16_t)(input[i] - weights[i]);
        sum += gap * gap;
    }
    return (uint32_t)sum;
}

static bool is_silent(const uint8_t *input) {
    uint8_t any = 0;
    for (uint32_t i = 0; i < FIELD_INPUTS; i++)
        any |= input[i];
    return !any;
}

static void teach(const cortex_site *site, const uint32_t *distances) {
    hypercolumn *column = site->column;
    uint32_t bid = UINT32_MAX;
    for (uint32_t m = 0; m < MINICOLUMNS; m++)
        bid = KN_MIN(bid, cortex_bid(cortex_lesson_cost(distances[m], column->lessons[m]), m));
    const uint32_t learner = bid % MINICOLUMNS, forgetter = cortex_forgetter(site->key);
    const uint32_t shift = cortex_lesson_shift(column->lessons[learner]);
    uint8_t *weights = column->weights[learner];
    for (uint32_t i = 0; i < FIELD_INPUTS; i++)
        weights[i] = (uint8_t)cortex_taught_weight(weights[i], site->input[i], shift,
                                                   kn_draw(site->key, i / 4) >> i % 4 * 8);
    for (uint32_t m = 0; m < MINICOLUMNS; m++)
        column->lessons[m] =
            (uint8_t)cortex_lessons_after(column->lessons[m], m, learner, forgetter);
}

uint32_t cortex_fire(const cortex_site *site) {
    uint32_t distances[MINICOLUMNS], sum = 0, nearest = UINT32_MAX;
    for (uint32_t m = 0; m < MINICOLUMNS; m++) {
        distances[m] = distance_of(site->column->weights[m], site->input);
        sum += distances[m];
        nearest = KN_MIN(nearest, cortex_bid(distances[m], m));
    }
    const uint32_t firing_distance = cortex_firing_distance(nearest / MINICOLUMNS, sum);
    for (uint32_t m = 0; m < MINICOLUMNS; m++)
        site->output[m] = (uint8_t)cortex_firing_rate(distances[m], firing_distance);
    if (site->learns && !is_silent(site->input))
        teach(site, distances);
    return nearest % MINICOLUMNS;
}
