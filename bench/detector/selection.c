/* New cells, and the choice among them. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "bench/detector/trainer.h"

enum { EXAMPLES_AT_ONCE = 8192, TRIES = 400 };

/* --- Making cells --- */

typedef struct spot {
    int32_t x, y, reach;
} spot;

typedef struct packed_window {
    uint64_t rows[KN_MAX_ROWS];
} packed_window;

static void pack_example(const trainer *self, size_t example, packed_window *packed) {
    self->ops->binarize(&self->network->plan, self->known->windows + example * self->known->pixels,
                        packed->rows);
}

static bool is_on(const kn_plan *plan, const packed_window *packed, uint32_t input) {
    return packed->rows[input / plan->width] >> input % plan->width & 1;
}

static uint16_t input_near(const kn_plan *plan, dice *random, spot near, uint32_t level) {
    int32_t x = near.x - near.reach + (int32_t)below(random, 2 * (uint32_t)near.reach + 1);
    int32_t y = near.y - near.reach + (int32_t)below(random, 2 * (uint32_t)near.reach + 1);
    x = kn_clamp(x, 0, (int32_t)plan->width - 1);
    y = kn_clamp(y, 0, (int32_t)plan->height - 1);
    return (uint16_t)(level * plan->pixels + (uint32_t)y * plan->width + (uint32_t)x);
}

/* One that is on in `with` and, unless that is NULL, off in `without`. */
static uint16_t find_input(const kn_plan *plan, dice *random, spot near, const packed_window *with,
                           const packed_window *without) {
    uint16_t input = 0;
    for (int tries = 0; tries < TRIES; tries++) {
        input = input_near(plan, random, near, below(random, plan->levels));
        if (is_on(plan, with, input) && !(without && is_on(plan, without, input)))
            break;
    }
    return input;
}

/* It fires for one example. Its off taps are on in another, or else they would rule little out. */
static void imprint(const trainer *self, dice *random, size_t example, uint16_t *taps) {
    const kn_plan *plan = &self->network->plan;
    packed_window own, other;
    pack_example(self, example, &own);
    pack_example(self, below(random, (uint32_t)self->known->count), &other);
    spot near = {(int32_t)((float)plan->width * (0.5F + around(random, 0.5F))),
                 (int32_t)((float)plan->height * (0.5F + around(random, 0.5F))),
                 2 + (int32_t)below(random, 9)};
    for (uint32_t tap = 0; tap < plan->on + plan->off; tap++)
        taps[tap] = tap < plan->on ? find_input(plan, random, near, &own, NULL)
                                   : find_input(plan, random, near, &other, &own);
}

static spot spot_of(const kn_plan *plan, uint32_t input, int32_t reach) {
    return (spot){(int32_t)(input % plan->width), (int32_t)(input % plan->pixels / plan->width),
                  reach};
}

/* Moves the whole cell, or one of its taps. */
static void mutate(const kn_plan *plan, dice *random, uint16_t *taps) {
    uint32_t count = plan->on + plan->off, kind = below(random, 4);
    uint16_t *changed = &taps[below(random, count)];
    int32_t right = (int32_t)below(random, 7) - 3, down = (int32_t)below(random, 7) - 3;
    for (uint32_t tap = 0; kind == 0 && tap < count; tap++) {
        spot at = spot_of(plan, taps[tap], 0);
        taps[tap] = input_near(plan, random, (spot){at.x + right, at.y + down, 0},
                               taps[tap] / plan->pixels);
    }
    if (kind == 1)
        *changed = input_near(plan, random, spot_of(plan, *changed, 3), *changed / plan->pixels);
    else if (kind > 1)
        *changed = input_near(plan, random, spot_of(plan, taps[below(random, count)], 6),
                              below(random, plan->levels));
}

static uint16_t *taps_of(const kn_window_network *network, size_t cell) {
    return network->cells.taps + cell * (network->plan.on + network->plan.off);
}

kn_status imprint_cells(trainer *self, kn_error *error) {
#pragma omp parallel for
    for (size_t cell = 0; cell < self->network->plan.cells; cell++) {
        dice random = dice_for(self->random.key, cell);
        imprint(self, &random, below(&random, (uint32_t)self->known->count),
                taps_of(self->network, cell));
        self->states[cell].is_new = true;
    }
    return kn_window_network_prepare(self->network, self->ops, error);
}

/* --- Judging them --- */

typedef struct ranked {
    float merit;
    uint32_t index;
} ranked;

static int by_merit(const void *first, const void *second) {
    const ranked *a = first, *b = second;
    return a->merit != b->merit ? (a->merit < b->merit ? 1 : -1)
                                : (a->index > b->index) - (a->index < b->index);
}

typedef struct contest {
    kn_window_network entrants;
    size_t evidence;
    uint32_t *examples; /* hard ones, each as often as it errs, with errors of one size */
    outputs *errors;
    uint32_t *activity;
    tile_sums *sums;
    ranked *new_cells, *old_cells;
} contest;

static kn_status find_hard_examples(trainer *self, contest *held, kn_error *error) {
    for (size_t found = 0; found < held->evidence;) {
        KN_TRY(learn_sheet(self, 0, error));
        for (size_t i = 0; i < SHEET && found < held->evidence; i++) {
            float square = 0;
            for (size_t output = 0; output < KN_CLASS_GROUP; output++)
                square += self->errors[i].of[output] * self->errors[i].of[output];
            float share = fminf(4 * sqrtf(square), 1);
            if (!chance(&self->random, share))
                continue;
            float scale = 1 / (share * fmaxf(sqrtf(square) / 2, 1));
            for (size_t output = 0; output < KN_CLASS_GROUP; output++)
                held->errors[found].of[output] = self->errors[i].of[output] * scale;
            held->examples[found++] = self->chosen[i];
        }
    }
    return KN_OK;
}

/* By how much its scores vary. */
static void rank_old_cells(const trainer *self, ranked *ranks) {
    for (uint32_t cell = 0; cell < self->network->plan.cells; cell++) {
        const float *weights = self->weights[cell].of;
        float mean = 0, spread = 0, share = self->states[cell].activity;
        for (size_t kind = 0; kind < self->kinds; kind++)
            mean += weights[kind] / (float)self->kinds;
        for (size_t output = 0; output < KN_CLASS_GROUP; output++) {
            float own = output < self->kinds ? weights[output] - mean : 3 * weights[output];
            spread += own * own;
        }
        ranks[cell] = (ranked){spread * sqrtf(share) * (1 - share), cell};
    }
    qsort(ranks, self->network->plan.cells, sizeof *ranks, by_merit);
}

static void make_entrants(const trainer *self, contest *held) {
    const kn_plan *plan = &self->network->plan;
#pragma omp parallel for
    for (size_t cell = 0; cell < held->entrants.plan.cells; cell++) {
        dice random = dice_for(self->random.key, cell);
        uint16_t *taps = taps_of(&held->entrants, cell);
        if (chance(&random, 0.4F)) {
            imprint(self, &random, held->examples[below(&random, (uint32_t)held->evidence)], taps);
            continue;
        }
        uint32_t parent = held->old_cells[below(&random, plan->cells / 2)].index;
        memcpy(taps, taps_of(self->network, parent), (plan->on + plan->off) * sizeof *taps);
        mutate(plan, &random, taps);
    }
}

static kn_status sum_errors(const trainer *self, contest *held, kn_error *error) {
    const kn_plan *plan = &held->entrants.plan;
    for (size_t first = 0; first < held->evidence; first += EXAMPLES_AT_ONCE) {
        size_t count = KN_MIN(held->evidence - first, EXAMPLES_AT_ONCE);
        KN_TRY(fire_examples(self, &held->entrants, held->examples + first, count, held->activity,
                             error));
#pragma omp parallel for schedule(dynamic)
        for (size_t tile = 0; tile < plan->cells / KN_CELL_TILE; tile++)
            for (size_t i = 0; i < count; i++) {
                const uint32_t *activity =
                    held->activity + i * plan->words + tile * KN_CELL_TILE / 32;
                __builtin_prefetch(activity + (size_t)8 * plan->words);
                add_errors(activity, &held->errors[first + i], &held->sums[tile]);
            }
    }
    return KN_OK;
}

/* By how much of the squared error it would take away. A cell that fires often costs time. */
static void rank_new_cells(contest *held) {
    outputs total = {0};
    for (size_t i = 0; i < held->evidence; i++)
        for (size_t output = 0; output < KN_CLASS_GROUP; output++)
            total.of[output] += held->errors[i].of[output];
    for (uint32_t cell = 0; cell < held->entrants.plan.cells; cell++) {
        const tile_sums *sums = &held->sums[cell / KN_CELL_TILE];
        float fired = (float)sums->fired[cell % KN_CELL_TILE],
              share = fired / (float)held->evidence, gain = 0;
        for (size_t output = 0; output < KN_CLASS_GROUP; output++) {
            float sum = sums->errors[cell % KN_CELL_TILE].of[output] - share * total.of[output];
            gain += sum * sum;
        }
        held->new_cells[cell] = (ranked){gain / (fired + 100), cell};
    }
    qsort(held->new_cells, held->entrants.plan.cells, sizeof *held->new_cells, by_merit);
}

static kn_status hold(trainer *self, contest *held, uint32_t count, kn_error *error) {
    const kn_plan *plan = &self->network->plan;
    KN_TRY(find_hard_examples(self, held, error));
    rank_old_cells(self, held->old_cells);
    make_entrants(self, held);
    KN_TRY(kn_window_network_prepare(&held->entrants, self->ops, error));
    KN_TRY(sum_errors(self, held, error));
    rank_new_cells(held);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t cell = held->old_cells[plan->cells - 1 - i].index;
        memcpy(taps_of(self->network, cell), taps_of(&held->entrants, held->new_cells[i].index),
               (plan->on + plan->off) * sizeof(uint16_t));
        self->weights[cell] = (outputs){0};
        self->states[cell] = (cell_state){.is_new = true};
    }
    return kn_window_network_prepare(self->network, self->ops, error);
}

kn_status replace_cells(trainer *self, uint32_t count, uint32_t tried, size_t evidence,
                        kn_error *error) {
    kn_network settings = self->network->settings;
    settings.cells = tried;
    contest held = {.evidence = evidence,
                    .examples = malloc(evidence * sizeof *held.examples),
                    .errors = malloc(evidence * sizeof *held.errors),
                    .activity = malloc((size_t)(EXAMPLES_AT_ONCE + 8) * tried / 8),
                    .sums = calloc(tried / KN_CELL_TILE, sizeof *held.sums),
                    .new_cells = malloc(tried * sizeof(ranked)),
                    .old_cells = malloc(self->network->plan.cells * sizeof(ranked))};
    kn_status status = kn_window_network_create(&held.entrants, &settings, error);
    if (!held.examples || !held.errors || !held.activity || !held.sums || !held.new_cells ||
        !held.old_cells)
        status = KN_FAIL_MEMORY(error, "new cells");
    if (status == KN_OK)
        status = hold(self, &held, count, error);
    kn_window_network_free(&held.entrants);
    free(held.examples);
    free(held.errors);
    free(held.activity);
    free(held.sums);
    free(held.new_cells);
    free(held.old_cells);
    return status;
}
