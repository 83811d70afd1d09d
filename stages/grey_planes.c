/* Grey planes: the upright frame, cut at each of some grey levels. */
#include <string.h>

#include "base/error.h"
#include "stages/deskew.h"
#include "stages/network.h"
#include "stages/planes.h"

static kn_status check(const kn_network *network, kn_error *error) {
    uint32_t inputs = network->width * network->height * network->levels;
    if (network->levels > KN_MAX_LEVELS)
        return KN_FAIL(error, KN_ERR_LIMIT, "without edges, levels must be 1 to %d, not %u",
                       KN_MAX_LEVELS, network->levels);
    if (inputs > KN_MAX_INPUTS)
        return KN_FAIL(error, KN_ERR_LIMIT, "width * height * levels must be at most %d, not %u",
                       KN_MAX_INPUTS, inputs);
    return KN_OK;
}

void kn_plan_grey_levels(kn_plan *plan, uint32_t levels, uint32_t threshold) {
    plan->grey_levels = levels;
    for (uint32_t level = 0; level < levels; level++) {
        uint32_t step = (threshold + 1) * 2 * (level + 1) / (levels + 1);
        plan->cuts[level] = (uint8_t)kn_clamp((int32_t)step - 1, 0, 254);
    }
}

static void plan_planes(const kn_network *network, kn_plan *plan) {
    kn_plan_grey_levels(plan, network->levels, network->threshold);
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

void kn_make_upright(const kn_plan *plan, const uint8_t *frame, uint8_t *upright) {
    kn_pose pose = plan->deskew ? kn_pose_of(plan, moments(plan, frame)) : (kn_pose){0};
    for (int32_t y = 0; y < (int32_t)plan->height; y++)
        for (int32_t x = 0; x < (int32_t)plan->width; x++)
            *upright++ = (uint8_t)kn_upright_pixel(plan, frame, pose, x, y);
}

void kn_cut_grey_levels(const kn_plan *plan, const uint8_t *upright, uint64_t *packed) {
    memset(packed, 0, sizeof *packed * plan->grey_levels * plan->height);
    for (uint32_t y = 0; y < plan->height; y++)
        for (uint32_t x = 0; x < plan->width; x++, upright++)
            for (uint32_t level = 0; level < plan->grey_levels; level++)
                packed[level * plan->height + y] |= (uint64_t)(*upright > plan->cuts[level]) << x;
}

static void binarize(const kn_plan *plan, const uint8_t *frame, uint64_t *packed) {
    uint8_t upright[KN_MAX_SIDE * KN_MAX_SIDE] = {0};
    kn_make_upright(plan, frame, upright);
    kn_cut_grey_levels(plan, upright, packed);
}

/* Halfway between the highest cut that a pixel passed and the next. */
static uint8_t ink_at(const kn_plan *plan, const uint8_t *packed, uint32_t x, uint32_t y) {
    for (uint32_t level = plan->levels, upper = UINT8_MAX; level-- > 0; upper = plan->cuts[level])
        if (kn_packed_bit(packed, level * plan->height + y, x))
            return (uint8_t)((plan->cuts[level] + upper + 1) / 2);
    return 0;
}

static void unpack(const kn_plan *plan, const uint8_t *packed, uint8_t *frame) {
    for (uint32_t y = 0; y < plan->height; y++)
        for (uint32_t x = 0; x < plan->width; x++)
            *frame++ = ink_at(plan, packed, x, y);
}

const kn_planes kn_grey_planes = {
    .keeps_packed = true,
    .check = check,
    .plan = plan_planes,
    .binarize = binarize,
    .unpack = unpack,
};
