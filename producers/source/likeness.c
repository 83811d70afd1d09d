#include "producers/source/likeness.h"

#include <stdlib.h>

#include "base/arith.h"

enum { SAMPLE = 256, LEAST_PAIRS = 30 };

/* Between what chance gives and what MNIST and Fashion-MNIST do, from 40 frames on. */
#define CLEARLY_CLOSER 0.92

typedef struct distances {
    double sum;
    size_t pairs;
} distances;

static uint32_t distance(const uint8_t *one, const uint8_t *other, size_t pixels) {
    uint32_t sum = 0;
    for (size_t at = 0; at < pixels; at++)
        sum += (uint32_t)abs(one[at] - other[at]);
    return sum;
}

static void add_if_alike(distances *within, const kn_strings *labels, size_t row, size_t other_row,
                         uint32_t apart) {
    if (strcmp(kn_strings_at(labels, row), kn_strings_at(labels, other_row)) != 0)
        return;
    within->sum += apart;
    within->pairs++;
}

static bool is_clearly_closer(distances one, distances other) {
    return KN_MIN(one.pairs, other.pairs) >= LEAST_PAIRS &&
           one.sum / (double)one.pairs < CLEARLY_CLOSER * other.sum / (double)other.pairs;
}

kn_pairing kn_likelier_pairing(kn_reader *reader, const kn_strings *labels,
                               const uint32_t *row_at) {
    if (!reader || reader->access == KN_ACCESS_ONCE || reader->has_pictures)
        return KN_PAIRING_UNCLEAR;
    size_t pixels = (size_t)reader->width * reader->height, count;
    size_t sample = (size_t)KN_MIN(reader->frames, SAMPLE), step = reader->frames / sample;
    uint8_t *frames = malloc(sample * pixels);
    distances by_id = {0}, by_order = {0};
    for (size_t i = 0; frames && i < sample; i++) {
        kn_room room = {frames + i * pixels, NULL, 1};
        if (reader->read(reader, i * step, room, &count, &(kn_error){0}) != KN_OK)
            break;
        for (size_t j = 0; j < i; j++) {
            uint32_t apart = distance(room.frames, frames + j * pixels, pixels);
            add_if_alike(&by_id, labels, row_at[i * step], row_at[j * step], apart);
            add_if_alike(&by_order, labels, i * step, j * step, apart);
        }
    }
    free(frames);
    if (is_clearly_closer(by_id, by_order))
        return KN_PAIRING_BY_ID;
    return is_clearly_closer(by_order, by_id) ? KN_PAIRING_BY_ORDER : KN_PAIRING_UNCLEAR;
}
