/* Edge planes: where the upright frame grows brighter in each of eight directions. Any further
 * planes are grey levels. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "stages/edges.h"
#include "stages/network.h"
#include "stages/planes.h"

typedef struct vector {
    int32_t x, y;
} vector;

static const vector directions[KN_EDGE_PLANES] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                                  {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};

static kn_status check(const kn_network *network, kn_error *error) {
    if (network->levels < KN_EDGE_PLANES)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "with edges, levels must be 8 to 16, not %u: it includes the 8 edge planes, "
                       "so use %u for that many grey levels as well",
                       network->levels, network->levels + KN_EDGE_PLANES);
    if (network->height * network->levels > KN_MAX_ROWS)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "with edges, height * levels must be at most %d, not %u", KN_MAX_ROWS,
                       network->height * network->levels);
    if (network->cell_kind != KN_CELLS_LOCAL)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "edges need cell-kind local");
    return KN_OK;
}

static void plan_planes(const kn_network *network, kn_plan *plan) {
    plan->edge_percent = network->edges;
    kn_plan_grey_levels(plan, network->levels - KN_EDGE_PLANES, network->threshold);
}

/* --- The scalar reference --- */

/* Sobel's. The border's pixels repeat outward, so that a bright ground has no edge there. */
static vector gradient_at(const kn_plan *plan, const uint8_t *frame, uint32_t pixel) {
    int32_t width = (int32_t)plan->width, height = (int32_t)plan->height;
    vector sum = {0, 0};
    for (const vector *step = directions; step < directions + KN_EDGE_PLANES; step++) {
        int32_t x = kn_clamp((int32_t)pixel % width + step->x, 0, width - 1);
        int32_t y = kn_clamp((int32_t)pixel / width + step->y, 0, height - 1);
        int32_t weighted = frame[y * width + x] * (step->x && step->y ? 1 : 2);
        sum.x += weighted * step->x;
        sum.y += weighted * step->y;
    }
    return sum;
}

static int32_t strength_of(vector gradient) {
    return kn_edge_strength(abs(gradient.x), abs(gradient.y));
}

/* To within 41 degrees. */
static bool points_toward(vector gradient, vector direction) {
    int32_t x = gradient.x * direction.x, y = gradient.y * direction.y;
    if (direction.y == 0)
        return 8 * abs(gradient.y) < 7 * x;
    if (direction.x == 0)
        return 8 * abs(gradient.x) < 7 * y;
    return KN_MAX(x, y) < 16 * KN_MIN(x, y) && x > 0;
}

static void binarize(const kn_plan *plan, const uint8_t *frame, uint64_t *packed) {
    uint8_t upright[KN_MAX_SIDE * KN_MAX_SIDE] = {0};
    vector gradients[KN_MAX_SIDE * KN_MAX_SIDE];
    int32_t strongest = 0;
    kn_make_upright(plan, frame, upright);
    for (uint32_t pixel = 0; pixel < plan->pixels; pixel++) {
        gradients[pixel] = gradient_at(plan, upright, pixel);
        strongest = KN_MAX(strongest, strength_of(gradients[pixel]));
    }
    memset(packed, 0, plan->rows * sizeof *packed);
    for (uint32_t pixel = 0; pixel < plan->pixels; pixel++) {
        if (strength_of(gradients[pixel]) < kn_edge_threshold(plan, strongest))
            continue;
        for (uint32_t plane = 0; plane < KN_EDGE_PLANES; plane++)
            packed[plane * plan->height + pixel / plan->width] |=
                (uint64_t)points_toward(gradients[pixel], directions[plane]) << pixel % plan->width;
    }
    kn_cut_grey_levels(plan, upright, packed + (size_t)KN_EDGE_PLANES * plan->height);
}

/* --- Back to a picture --- */

/* Whether the first edge in a direction is a fall, as it is from inside a stroke. */
static bool leaves_ink(vector size, const uint8_t *packed, vector at, uint32_t plane) {
    size_t rises = plane * (size_t)size.y;
    size_t falls = (plane + KN_EDGE_PLANES / 2) % KN_EDGE_PLANES * (size_t)size.y;
    for (;;) {
        at = (vector){at.x + directions[plane].x, at.y + directions[plane].y};
        if (at.x < 0 || at.x >= size.x || at.y < 0 || at.y >= size.y ||
            kn_packed_bit(packed, rises + (size_t)at.y, (size_t)at.x))
            return false;
        if (kn_packed_bit(packed, falls + (size_t)at.y, (size_t)at.x))
            return true;
    }
}

void kn_draw_from_edges(uint32_t width, uint32_t height, const uint8_t *packed, uint8_t *frame) {
    static const uint8_t ink_by_votes[KN_EDGE_PLANES + 1] = {0, 0, 0, 50, 150, 230, 255, 255, 255};
    vector size = {(int32_t)width, (int32_t)height};
    for (int32_t y = 0; y < size.y; y++)
        for (int32_t x = 0; x < size.x; x++) {
            uint32_t votes = 0;
            for (uint32_t plane = 0; plane < KN_EDGE_PLANES; plane++)
                votes += leaves_ink(size, packed, (vector){x, y}, plane);
            *frame++ = ink_by_votes[votes];
        }
}

static void unpack(const kn_plan *plan, const uint8_t *packed, uint8_t *frame) {
    kn_draw_from_edges(plan->width, plan->height, packed, frame);
}

const kn_planes kn_edge_planes = {
    .check = check,
    .plan = plan_planes,
    .binarize = binarize,
    .unpack = unpack,
};
