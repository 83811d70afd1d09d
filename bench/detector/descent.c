/* The outputs' weights: a softmax over the kinds and Huber's loss on the moves, by Adam. */
#include <stdatomic.h>
#include <string.h>

#include "base/error.h"
#include "bench/detector/trainer.h"

enum { BATCH = 2048, OUTPUTS = KN_CLASS_GROUP, FIRED_AT_ONCE = 512 };

#define NEGLIGIBLE 0.004F /* an example's error */
#define DECAY 0.03F

/* Weights are multiples of this, so that the file packs well. */
enum { COARSENESS = 8 };

/* The compiler keeps these in registers. */
typedef float lanes
    __attribute__((vector_size(sizeof(outputs) / 2), aligned(sizeof(float)), may_alias));

kn_status fire_examples(const trainer *self, const kn_window_network *network,
                        const uint32_t *chosen, size_t count, uint32_t *activity, kn_error *error) {
    size_t pixels = self->known->pixels, words = network->plan.words;
    size_t tile = KN_MIN(network->layer.tile_frames, FIRED_AT_ONCE);
    atomic_bool has_failed = false;
#pragma omp parallel
    {
        kn_window_scratch scratch = {0};
        uint8_t windows[FIRED_AT_ONCE * KN_WINDOW_PIXELS];
#pragma omp for schedule(dynamic)
        for (size_t first = 0; first < count; first += tile) {
            const uint32_t *fired;
            uint32_t taken = (uint32_t)KN_MIN(count - first, tile);
            for (size_t i = 0; i < taken; i++)
                memcpy(windows + i * pixels, self->known->windows + chosen[first + i] * pixels,
                       pixels);
            if (kn_window_network_fire(network, self->ops, windows, taken, &scratch, &fired,
                                       NULL) == KN_OK)
                memcpy(activity + first * words, fired, taken * words * sizeof *fired);
            else
                has_failed = true;
        }
        kn_window_scratch_free(&scratch);
    }
    return has_failed ? KN_FAIL_MEMORY(error, "the cells") : KN_OK;
}

static uint64_t two_words(const uint32_t *activity) {
    uint64_t bits;
    memcpy(&bits, activity, sizeof bits);
    return bits;
}

void add_errors(const uint32_t *activity, const outputs *errors, tile_sums *sums) {
    lanes low = *(const lanes *)errors->of, high = ((const lanes *)errors->of)[1];
    for (size_t first = 0; first < KN_CELL_TILE; first += 64)
        for (uint64_t bits = two_words(activity + first / 32); bits; bits &= bits - 1) {
            size_t cell = first + (size_t)__builtin_ctzll(bits);
            lanes *sum = (lanes *)sums->errors[cell].of;
            sum[0] += low;
            sum[1] += high;
            sums->fired[cell]++;
        }
}

static outputs predict(const trainer *self, const uint32_t *activity, outputs start) {
    lanes low = *(lanes *)start.of, high = ((lanes *)start.of)[1];
    for (size_t first = 0; first < self->network->plan.cells; first += 64)
        for (uint64_t bits = two_words(activity + first / 32); bits; bits &= bits - 1) {
            const lanes *weights =
                (const lanes *)self->weights[first + (size_t)__builtin_ctzll(bits)].of;
            low += weights[0];
            high += weights[1];
        }
    *(lanes *)start.of = low;
    ((lanes *)start.of)[1] = high;
    return start;
}

/* The scores when no cell fires. */
static outputs resting_scores(const trainer *self) {
    size_t cells = self->network->plan.cells;
    outputs resting = self->weights[cells];
    for (size_t cell = 0; cell < cells; cell++)
        for (size_t output = 0; output < OUTPUTS; output++)
            resting.of[output] -= self->states[cell].activity * self->weights[cell].of[output];
    return resting;
}

typedef struct verdict {
    float loss, wrong, shift, size;
} verdict;

/* Turns scores into the loss's slope. */
static verdict find_errors(uint32_t kinds, const answer *right, outputs *scores) {
    outputs errors = {0};
    verdict found = {0};
    float most = scores->of[0], sum = 0;
    for (size_t kind = 1; kind < kinds; kind++)
        most = fmaxf(most, scores->of[kind]);
    for (size_t kind = 0; kind < kinds; kind++)
        sum += errors.of[kind] = expf(scores->of[kind] - most);
    found.loss = logf(sum) + most - scores->of[right->kind];
    found.wrong = scores->of[right->kind] < most;
    for (size_t kind = 0; kind < kinds; kind++)
        errors.of[kind] = errors.of[kind] / sum - (float)(kind == right->kind);
    for (size_t move = 0; right->first_move && move < KN_MOVES; move++) {
        float off = scores->of[right->first_move + move] - right->moves[move];
        errors.of[right->first_move + move] = fminf(fmaxf(off, -0.4F), 0.4F);
        found.shift += fabsf(off) / KN_MOVES;
    }
    for (size_t output = 0; output < OUTPUTS; output++) {
        scores->of[output] = errors.of[output] * right->weight;
        found.size += fabsf(scores->of[output]);
    }
    return found;
}

static void step(outputs *weights, cell_state *state, const outputs *slope, float rate) {
    for (size_t output = 0; output < OUTPUTS; output++) {
        float along = slope->of[output], *mean = &state->mean.of[output],
              *square = &state->square.of[output];
        *mean += 0.1F * (along - *mean);
        *square += (state->is_new ? 1 : 0.01F) * (along * along - *square);
        weights->of[output] -=
            rate * (*mean / (sqrtf(*square) + 0.3F) + DECAY * weights->of[output]);
    }
    state->is_new = false;
}

static void step_tile(trainer *self, size_t first_cell, const uint32_t *rows, size_t count,
                      const outputs *total, float rate) {
    tile_sums sums = {0};
    size_t words = self->network->plan.words;
    for (size_t i = 0; i < count; i++)
        add_errors(self->activity + rows[i] * words + first_cell / 32, &self->errors[rows[i]],
                   &sums);
    for (size_t i = 0; i < KN_CELL_TILE; i++) {
        cell_state *state = &self->states[first_cell + i];
        for (size_t output = 0; output < OUTPUTS; output++)
            sums.errors[i].of[output] -= state->activity * total->of[output];
        step(&self->weights[first_cell + i], state, &sums.errors[i], rate);
    }
}

static void learn_batch(trainer *self, uint32_t first, float rate) {
    const kn_plan *plan = &self->network->plan;
    outputs resting = resting_scores(self), total = {0};
    verdict verdicts[BATCH];
    uint32_t rows[BATCH], count = 0;
#pragma omp parallel for schedule(dynamic, 16)
    for (size_t i = first; i < first + BATCH; i++) {
        self->errors[i] = predict(self, self->activity + i * plan->words, resting);
        verdicts[i - first] =
            find_errors(self->kinds, &self->known->answers[self->chosen[i]], &self->errors[i]);
    }
    for (uint32_t i = 0; i < BATCH; i++) {
        float weight = self->known->answers[self->chosen[first + i]].weight;
        self->loss += verdicts[i].loss * weight;
        self->wrong += verdicts[i].wrong * weight;
        self->shift += verdicts[i].shift;
        self->weight++;
        if (verdicts[i].size < NEGLIGIBLE)
            continue;
        rows[count++] = first + i;
        for (size_t output = 0; output < OUTPUTS; output++)
            total.of[output] += self->errors[first + i].of[output];
    }
    if (rate == 0)
        return;
#pragma omp parallel for schedule(dynamic)
    for (size_t cell = 0; cell < plan->cells; cell += KN_CELL_TILE)
        step_tile(self, cell, rows, count, &total, rate);
    step(&self->weights[plan->cells], &self->states[plan->cells], &total, 8 * rate);
}

static void measure_new_cells(trainer *self) {
    enum { SAMPLE = 4096 };
    const kn_plan *plan = &self->network->plan;
#pragma omp parallel for schedule(dynamic)
    for (size_t first = 0; first < plan->cells; first += KN_CELL_TILE) {
        cell_state *states = self->states + first;
        tile_sums sums = {0};
        bool has_new = false;
        for (size_t i = 0; i < KN_CELL_TILE; i++)
            has_new |= states[i].is_new;
        for (size_t i = 0; has_new && i < SAMPLE; i++)
            add_errors(self->activity + i * plan->words + first / 32, &(outputs){0}, &sums);
        for (size_t i = 0; i < KN_CELL_TILE; i++)
            if (states[i].is_new)
                states[i].activity = (float)sums.fired[i] / SAMPLE;
    }
}

kn_status learn_sheet(trainer *self, float rate, kn_error *error) {
    self->random = dice_for(self->random.key, 0);
    for (size_t i = 0; i < SHEET; i++)
        self->chosen[i] = below(&self->random, (uint32_t)self->known->count);
    KN_TRY(fire_examples(self, self->network, self->chosen, SHEET, self->activity, error));
    measure_new_cells(self);
    for (uint32_t first = 0; first < SHEET; first += BATCH)
        learn_batch(self, first, rate);
    return KN_OK;
}

void write_table(trainer *self) {
    enum { MOST = KN_TABLE_MAX / COARSENESS };
    kn_window_network *network = self->network;
    for (uint32_t cell = 0; cell < network->plan.cells; cell++)
        network->rates[cell] = (uint8_t)lroundf(fminf(self->states[cell].activity * 256, 255));
    for (uint32_t output = 0; output < OUTPUTS; output++) {
        double bias = self->weights[network->plan.cells].of[output] * KN_SCORE_UNIT;
        for (uint32_t cell = 0; cell < network->plan.cells; cell++) {
            long steps = lroundf(self->weights[cell].of[output] * KN_SCORE_UNIT / COARSENESS);
            int32_t weight = kn_clamp((int32_t)steps, -MOST, MOST) * COARSENESS;
            network->table[kn_weight_at(&network->plan, output, cell)] = (int16_t)weight;
            bias -= (double)self->states[cell].activity * weight;
        }
        network->bias.of[output] = (int32_t)lround(bias);
    }
}
