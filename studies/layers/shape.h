/* A stack of levels that a stream of inputs climbs, as items see it. For host and device. */
#ifndef KN_STUDIES_LAYERS_SHAPE_H
#define KN_STUDIES_LAYERS_SHAPE_H

#include <stdbool.h>

#include "base/arith.h"
#include "kenyon/task.h"

#define MOST_LEVELS 25
#define LAYER_BUFFERS 8        /* a level writes input i's results to buffer i % LAYER_BUFFERS */
#define LAYER_SHARED_BYTES 128 /* on the GPU: a word for each warp, to sum a block */

typedef struct layers_shape {
    uint32_t levels;
    uint32_t first_item[MOST_LEVELS + 1]; /* counting through all levels from the bottom */
} layers_shape;

typedef struct layer_item {
    uint32_t level, input, item;
    bool learns;
} layer_item;

enum { LAYER_LOWEST, LAYER_INPUT, LAYER_LEARNS }; /* a task's arguments */

/* A task may hold several levels. Each is then one input behind the level below. */
KN_ARITH layer_item layers_locate(const layers_shape *shape, const kn_task *task, uint32_t item) {
    layer_item at = {(uint32_t)task->arguments[LAYER_LOWEST],
                     (uint32_t)task->arguments[LAYER_INPUT], 0, task->arguments[LAYER_LEARNS] != 0};
    item += shape->first_item[at.level];
    for (; item >= shape->first_item[at.level + 1]; at.level++)
        at.input--;
    at.item = item - shape->first_item[at.level];
    return at;
}

KN_ARITH uint32_t layers_items(const layers_shape *shape, uint32_t level) {
    return shape->first_item[level + 1] - shape->first_item[level];
}

KN_ARITH bool layers_is_top(const layers_shape *shape, uint32_t level) {
    return level + 1 == shape->levels;
}

#endif
