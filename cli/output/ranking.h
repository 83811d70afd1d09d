/* --top: each frame's likeliest classes. The thread that reads the frames ranks them, and the one
 * that prints their answers takes them in the same order. */
#ifndef KN_CLI_OUTPUT_RANKING_H
#define KN_CLI_OUTPUT_RANKING_H

#include "cli/options/options.h"

typedef struct ranking ranking;

typedef struct ranked_class {
    uint32_t class_index;
    float probability;
} ranked_class;

outcome ranking_open(ranking **opened, const kn_model *model, const options *given);

/* --top, or the count of classes if that is less. */
uint32_t ranking_length(const ranking *self);

/* False for want of memory. */
bool ranking_add(ranking *self, const uint8_t *frames, size_t count);

/* The next frame's classes, likeliest first. False if it could not be ranked. */
bool ranking_take(ranking *self, ranked_class classes[KN_MAX_CLASSES]);

/* Accepts NULL. */
void ranking_close(ranking *self);

#endif
