/* Grey planes: the upright frame, cut at each of some grey levels. */
#include <string.h>

#include "stages/deskew.h"
#include "stages/network.h"

static uint32_t count(const kn_network *network) {
    return network->levels;
}

/* The levels are evenly spaced, and the threshold is the middle one. */
static uint8_t level_cut(const kn_network *network, uint32_t level) {
    uint32_t step = (network->threshold + 1) * 2 * (level + 1) / (network->levels + 1);
    return (uint8_t)kn_clamp((int32_t)step - 1, 0, 254);
}

static void plan_cuts(const kn_network *network, kn_plan *plan) {
    for (uint32_t level = 0; level < network->levels; level++)
        plan->cuts[level] = level_cut(network, level);
}

static kn_moments moments(const kn_plan *plan, const uint8_t *frame) {
    kn_moments sums = {0};
    for (int32_t y = 0; y < (int32_t)plan->height; y++)
        for (int32_t x = 0; x < (int32_t)plan->width; x++) {
            int32_t ink = kn_pixel(plan, frame, x, y);
            sums.mass += ink;
            sums.x += ink * x;
            sums.y += ink * y;
            sums.xy += ink * x * y;
            sums.yy += ink * y * y;
        }
    return sums;
}

static void binarize(const kn_plan *plan, const uint8_t *frame, uint64_t *packed) {
    kn_pose pose = plan->deskew ? kn_pose_of(plan, moments(plan, frame)) : (kn_pose){0};
    memset(packed, 0, plan->rows * sizeof *packed);
    for (uint32_t y = 0; y < plan->height; y++)
        for (uint32_t x = 0; x < plan->width; x++) {
            int32_t ink = kn_upright_pixel(plan, frame, pose, (int32_t)x, (int32_t)y);
            for (uint32_t level = 0; level < plan->levels; level++)
                packed[level * plan->height + y] |= (uint64_t)(ink > plan->cuts[level]) << x;
        }
}

const kn_planes kn_grey_planes = {.count = count, .plan = plan_cuts, .binarize = binarize};
