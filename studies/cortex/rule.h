/* A hypercolumn's arithmetic and the tree's wiring. Every back end compiles this text. */
#ifndef KN_STUDIES_CORTEX_RULE_H
#define KN_STUDIES_CORTEX_RULE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "studies/layers/shape.h"

#define MINICOLUMNS 32
#define FIELD_INPUTS 64 /* a hypercolumn's inputs: 8x8 pixels, or two children's outputs */
#define FULL_RATE 127   /* inputs, weights and outputs go from 0 to this */
#define MOST_LESSONS 63 /* a minicolumn counts its lessons up to here */
#define DIGIT_FIELDS 16 /* in a padded digit */
#define PADDED_PIXELS (DIGIT_FIELDS * FIELD_INPUTS)

typedef struct hypercolumn {
    uint8_t weights[MINICOLUMNS][FIELD_INPUTS];
    uint8_t lessons[MINICOLUMNS];
} hypercolumn;

/* Hypercolumns are numbered level by level from the bottom, so siblings are neighbours. */
KN_ARITH uint32_t cortex_level_start(uint32_t bottom, uint32_t level) {
    return 2 * (bottom - (bottom >> level));
}

/* An image for a wide cortex is many digits side by side, each from its own part of the list. */
KN_ARITH size_t cortex_field_offset(uint32_t listed, uint32_t image, uint32_t column) {
    const uint32_t digit = (image % listed + column / DIGIT_FIELDS * 101) % listed;
    return (size_t)digit * PADDED_PIXELS + (size_t)(column % DIGIT_FIELDS) * FIELD_INPUTS;
}

/* The least of these names the minicolumn of least cost, and the first among equals. A distance
 * is below 2^20, and a cost below 2^26. */
KN_ARITH uint32_t cortex_bid(uint32_t cost, uint32_t minicolumn) {
    return cost * MINICOLUMNS + minicolumn;
}

/* The less a minicolumn has learned, the more readily it takes a lesson: none stays unused. */
KN_ARITH uint32_t cortex_lesson_cost(uint32_t distance, uint32_t lessons) {
    return (distance + 1) * lessons;
}

/* Lateral inhibition: only a minicolumn nearer to the input than this fires. */
KN_ARITH uint32_t cortex_firing_distance(uint32_t nearest, uint32_t sum_of_distances) {
    return (3 * (sum_of_distances / MINICOLUMNS) + nearest) / 4;
}

/* A float's root of a number below 2^17 has the exact whole part. */
KN_ARITH uint32_t cortex_firing_rate(uint32_t distance, uint32_t firing_distance) {
    const uint32_t excess = distance < firing_distance ? firing_distance - distance : 0;
    const uint32_t root = (uint32_t)sqrtf((float)(excess >> 3));
    return KN_MIN(root, FULL_RATE);
}

/* A lesson moves the weights 2^-shift of the way to the input: about a running mean. */
KN_ARITH uint32_t cortex_lesson_shift(uint32_t lessons_before) {
    uint32_t shift = 0;
    while ((lessons_before + 1) >> (shift + 1))
        shift++;
    return shift;
}

KN_ARITH uint64_t cortex_lesson_key(uint64_t seed, uint32_t image, uint32_t number) {
    return kn_key(seed, KN_FOR_PLASTICITY, (uint64_t)image << 32 | number);
}

/* A minicolumn's count after its hypercolumn's lesson. Every second time one of them forgets a
 * lesson, so that one which the level below has drifted away from comes to learn again. */
KN_ARITH uint32_t cortex_lessons_after(uint32_t lessons, uint32_t minicolumn, uint32_t learner,
                                       uint32_t forgetter) {
    lessons += minicolumn == learner && lessons < MOST_LESSONS;
    return lessons - (minicolumn == forgetter && lessons > 0);
}

KN_ARITH uint32_t cortex_forgetter(uint64_t key) {
    return kn_draw(key, FIELD_INPUTS / 4) % (2 * MINICOLUMNS);
}

/* Rounds by chance, or small steps would be lost. Weight i takes byte i % 4 of draw i / 4. */
KN_ARITH uint32_t cortex_taught_weight(uint32_t weight, uint32_t input, uint32_t shift,
                                       uint32_t chance) {
    const uint32_t fraction = (1u << shift) - 1;
    return (weight * fraction + input + (chance & fraction)) >> shift;
}

/* What an item sees. The pointers are the workers'. */
typedef struct cortex_context {
    layers_shape shape;
    uint64_t seed;
    uint32_t bottom, span, digits;
    const uint8_t *fields;
    hypercolumn *columns;
    uint8_t *answers; /* the top's nearest minicolumn, for each digit */
    uint8_t *outputs; /* LAYER_BUFFERS times those of all hypercolumns */
} cortex_context;

/* One hypercolumn with one image. */
typedef struct cortex_site {
    hypercolumn *column;
    const uint8_t *input;
    uint8_t *output;
    uint64_t key;
    bool learns;
} cortex_site;

KN_ARITH cortex_site cortex_site_of(const cortex_context *tree, layer_item at, uint32_t column) {
    const uint32_t number = cortex_level_start(tree->bottom, at.level) + column;
    uint8_t *outputs =
        tree->outputs + (size_t)(at.input % LAYER_BUFFERS) * 2 * tree->bottom * MINICOLUMNS;
    const uint8_t *input = at.level
                               ? outputs + (size_t)(number - tree->bottom) * FIELD_INPUTS
                               : tree->fields + cortex_field_offset(tree->digits, at.input, column);
    const cortex_site site = {tree->columns + number, input, outputs + (size_t)number * MINICOLUMNS,
                              cortex_lesson_key(tree->seed, at.input, number), at.learns};
    return site;
}

/* The end of an item's run of its level's hypercolumns. */
KN_ARITH uint32_t cortex_span_end(const cortex_context *tree, layer_item at) {
    return KN_MIN((at.item + 1) * tree->span, tree->bottom >> at.level);
}

#endif
