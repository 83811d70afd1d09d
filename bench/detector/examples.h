/* Windows of drawn scenes, with what each network should say of them. */
#ifndef KN_BENCH_DETECTOR_EXAMPLES_H
#define KN_BENCH_DETECTOR_EXAMPLES_H

#include "bench/detector/shapes.h"
#include "stages/detector.h"

typedef struct answer {
    uint8_t kind;
    uint8_t first_move; /* the output that the moves start at; 0 if there are none */
    float weight;       /* how many windows this one stands for */
    float moves[KN_MOVES];
} answer;

typedef struct examples {
    size_t pixels, count, capacity;
    uint8_t *windows;
    answer *answers;
} examples;

/* Draws scenes until there are `count` examples. The networks before `role` choose the windows, as
 * they will in a search. With `is_trained`, this role's own thins out those that it finds easy. */
kn_status gather_examples(const shapes *glyphs, const kn_detector *detector, kn_window_role role,
                          bool is_trained, uint64_t stream, size_t count, examples *gathered,
                          kn_error *error);
void examples_free(examples *gathered);

#endif
