#include "studies/mlp/features.h"

#include <string.h>

#include "stages/deskew.h"
#include "studies/mlp/shape.h"

/* Centring and slant each move a row by half a side at most. */
enum { ITEM_FRAMES = 64, MARGIN = KN_MAX_SIDE + 2 };

static const float per_grey = 1.0f / 255;

static const uint8_t *frame_at(const mlp_frames *frames, uint32_t index) {
    return frames->pixels + (size_t)index * frames->width * frames->height;
}

static kn_pose pose_of(const kn_plan *plan, const uint8_t *frame) {
    kn_moments sums = {0};
    for (int32_t y = 0; y < (int32_t)plan->height; y++, frame += plan->width) {
        int32_t mass = 0, moment = 0;
        for (int16_t x = 0; x < (int16_t)plan->width; x++) {
            mass += frame[x];
            moment += frame[x] * x;
        }
        sums = (kn_moments){sums.mass + mass, sums.x + moment, sums.y + mass * y,
                            sums.xy + moment * y, sums.yy + mass * y * y};
    }
    return kn_pose_of(plan, sums);
}

void mlp_reference_features(const mlp_frames *frames, uint32_t index, float *row) {
    const kn_plan plan = {.width = frames->width, .height = frames->height};
    const uint8_t *frame = frame_at(frames, index);
    const kn_pose pose = pose_of(&plan, frame);
    for (int32_t y = 0; y < (int32_t)plan.height; y++)
        for (int32_t x = 0; x < (int32_t)plan.width; x++)
            *row++ = (float)kn_upright_pixel(&plan, frame, pose, x, y) * per_grey;
    *row = 1;
}

/* Two rows blended, in 16ths. A row outside the frame weighs nothing. */
static void blend_rows(const kn_plan *plan, const uint8_t *frame, int32_t source,
                       uint16_t *restrict line) {
    const uint32_t top = (uint32_t)(source >> 4), width = plan->width;
    const uint8_t *upper = frame + (top < plan->height ? top : 0) * width;
    const uint8_t *lower = frame + (top + 1 < plan->height ? top + 1 : 0) * width;
    const uint16_t upper_part = top < plan->height ? 16 - (source & 15) : 0;
    const uint16_t lower_part = top + 1 < plan->height ? source & 15 : 0;
    for (size_t x = 0; x < width; x++)
        line[x] = upper[x] * upper_part + lower[x] * lower_part;
}

void mlp_features(const mlp_frames *frames, uint32_t index, float *row) {
    const kn_plan plan = {.width = frames->width, .height = frames->height};
    const uint8_t *frame = frame_at(frames, index);
    const kn_pose pose = pose_of(&plan, frame);
    uint16_t line[MARGIN + KN_MAX_SIDE + MARGIN] = {0};
    for (int32_t y = 0; y < (int32_t)plan.height; y++, row += plan.width) {
        blend_rows(&plan, frame, kn_source_row(pose, y), line + MARGIN);
        const int32_t shift = kn_source_shift(&plan, pose, y), right = shift & 15;
        const uint16_t *from = line + MARGIN + (shift >> 4);
        for (size_t x = 0; x < plan.width; x++)
            row[x] = (float)((uint16_t)(from[x] * (16 - right) + from[x + 1] * right + 128) >> 8) *
                     per_grey;
    }
    *row = 1;
}

typedef struct request {
    float *rows;
    uint32_t first, count;
} request;

static void run_item(const void *context, const kn_task *task, uint32_t item, void *scratch) {
    (void)scratch;
    const mlp_frames *frames = context;
    const size_t depth = mlp_depth_for(frames->width * frames->height);
    request asked;
    memcpy(&asked, task->arguments, sizeof asked);
    for (uint32_t i = item * ITEM_FRAMES; i < KN_MIN(asked.count, (item + 1) * ITEM_FRAMES); i++)
        mlp_features(frames, asked.first + i, asked.rows + i * depth);
}

kn_workload mlp_features_workload(const mlp_frames *frames) {
    return (kn_workload){.size = sizeof(kn_workload),
                         .run_item = run_item,
                         .context = frames,
                         .ops = 1,
                         .lanes = 1,
                         .lane_names = {"features"}};
}

kn_status mlp_post_features(kn_graph *graph, uint32_t first, uint32_t count, float *rows,
                            kn_ticket *ticket, kn_error *error) {
    kn_task task = {.items = kn_ceil_div(count, ITEM_FRAMES)};
    memcpy(task.arguments, &(request){rows, first, count}, sizeof(request));
    return kn_graph_post(graph, 0, &task, ticket, error);
}
