#include "pipeline/modes/memory.h"

#include <string.h>

#include "base/error.h"
#include "pipeline/modes/exploration.h"
#include "pipeline/modes/lessons.h"
#include "producers/pen/pen.h"
#include "stages/stored_frames.h"

enum { DRAW_CLASS, DRAW_EXAMPLE, DRAW_COIN };
enum { REPLAYED_AT_ONCE = KN_REPLAYED_A_TICK / (KN_TICK / KN_REPLAY_PERIOD) };

/* The bundled model stores none of the frames that it was trained on, so one in so many of its
 * digits is drawn, and all of a digit that has no frame yet. */
enum { DRAWN_ONE_IN = 4 };

void kn_memory_note(kn_flow *flow, const uint8_t *frame, bool is_packed, kn_lesson lesson) {
    kn_exploration_note(flow, lesson);
    if (!flow->settings->stored_frames || lesson.up == KN_NO_CLASS)
        return;
    uint8_t *place = kn_examples_offer(&flow->stored, (uint32_t)lesson.up);
    if (place)
        kn_store_frame(&flow->model->plan, &flow->ops, (kn_example){frame, is_packed, lesson.up},
                       place);
}

void kn_memory_withdraw(kn_flow *flow, kn_example example) {
    uint8_t stored[KN_MAX_ROWS * sizeof(uint64_t)];
    kn_store_frame(&flow->model->plan, &flow->ops, example, stored);
    kn_examples_withdraw(&flow->stored, (uint32_t)example.class_index, stored);
}

typedef struct replay {
    const kn_flow *flow;
    const kn_slot *slot;
    uint64_t first; /* the sequence of the slot's first lesson, which keys its draws */
    int16_t classes[KN_MAX_CLASSES];
    uint32_t class_count;
} replay;

bool kn_memory_draws_digits(const kn_flow *flow) {
    return flow->model->detector && !flow->has_relearned;
}

int16_t kn_memory_draw_digit(const kn_flow *flow, uint64_t number, uint8_t *packed) {
    const kn_plan *plan = &flow->model->plan;
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
    uint64_t rows[KN_MAX_ROWS];
    uint32_t digit = kn_pen_draw(plan->seed, number, plan->width, plan->height, frame);
    flow->ops.binarize(plan, frame, rows);
    memcpy(packed, rows, kn_packed_size(plan));
    return (int16_t)digit;
}

static int16_t draw_frame(const replay *self, uint64_t number, uint8_t *frame) {
    const kn_plan *plan = &self->flow->model->plan;
    const kn_examples *stored = &self->flow->stored;
    uint64_t key = kn_key(plan->seed, KN_FOR_REPLAY, number);
    int16_t class_index = self->classes[kn_draw_below(key, DRAW_CLASS, self->class_count)];
    uint32_t held = stored->held[class_index];
    if (class_index < KN_DETECTOR_DIGITS && kn_memory_draws_digits(self->flow) &&
        (!held || kn_draw_below(key, DRAW_COIN, DRAWN_ONE_IN) == 0))
        return kn_memory_draw_digit(self->flow, number, frame);
    uint32_t place = kn_draw_below(key, DRAW_EXAMPLE, held);
    kn_recall_frame(plan, kn_example_at(stored, (uint32_t)class_index, place), frame);
    return class_index;
}

static void fill_slot(const replay *self, uint32_t count) {
    size_t size = kn_packed_size(&self->flow->model->plan);
    for (uint32_t i = 0; i < count; i++)
        self->slot->lessons[i] = (kn_lesson){
            draw_frame(self, self->first + i, self->slot->frames + i * size), KN_NO_CLASS};
}

kn_status kn_memory_replay(kn_flow *flow, kn_error *error) {
    replay self = {flow, .first = KN_ASIDE + flow->taught / KN_REPLAY_PERIOD * KN_TICK};
    for (int16_t i = 0; i < (int16_t)flow->learner_classes; i++)
        if (flow->stored.held[i] || (i < KN_DETECTOR_DIGITS && kn_memory_draws_digits(flow)))
            self.classes[self.class_count++] = i;
    for (uint32_t left = self.class_count ? REPLAYED_AT_ONCE : 0; left > 0;) {
        uint32_t count = KN_MIN(left, flow->settings->batch);
        KN_TRY(kn_lessons_slot(flow, &self.slot, error));
        fill_slot(&self, count);
        flow->lessons.waiting = count;
        flow->lessons.is_packed = true;
        KN_TRY(kn_lessons_post(flow, self.first, error));
        self.first += count;
        left -= count;
    }
    return KN_OK;
}
