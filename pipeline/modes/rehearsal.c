/* One lesson moves a weight by one, and a trained model's lie tens apart. So a class that has only
 * a few examples is taught many distorted copies of them. Between those come the other classes'
 * examples and drawn digits, or it would take over all that looks a little like it.
 *
 * Every draw is keyed by the learner's count of lessons, so a replay makes the same frames. */
#include "pipeline/modes/rehearsal.h"

#include <inttypes.h>

#include "base/error.h"
#include "pipeline/modes/live.h"
#include "pipeline/modes/mode.h"
#include "producers/pen/pen.h"
#include "producers/source/augment.h"
#include "stages/answering.h"

enum { TRIED_DIGITS = 32 };
/* docs/reference/rewards.md has the results with these. */
enum { ROUNDS = 32, DIGITS_PER_ROUND = 15 };
enum { DRAW_EXAMPLE, DRAW_CLASS };
enum { MOST_LESSONS = ROUNDS * (2 + DIGITS_PER_ROUND), MADE_AT_ONCE = 16 };

typedef struct rehearsal {
    kn_flow *flow;
    const kn_plan *plan;
    int16_t subject;
    uint64_t newest[KN_MAX_ROWS];
    int16_t others[KN_MAX_CLASSES]; /* the classes that have examples */
    uint32_t other_count;
    bool reads_digits;
    uint64_t first; /* the learner's count at the first lesson */
    uint8_t *frames;
    kn_lesson lessons[MOST_LESSONS];
} rehearsal;

static uint32_t draw_below(const rehearsal *self, uint64_t number, uint32_t index, uint64_t bound) {
    return kn_draw_below(kn_key(self->plan->seed, KN_FOR_REHEARSAL, number), index,
                         (uint32_t)bound);
}

static kn_lesson draw_kept(const rehearsal *self, uint64_t number, int16_t class_index,
                           uint8_t *frame) {
    const kn_examples *examples = kn_live_examples(self->flow);
    uint32_t held = examples->held[class_index];
    const void *stored = held ? kn_example_at(examples, (uint32_t)class_index,
                                              draw_below(self, number, DRAW_EXAMPLE, held))
                              : (const void *)self->newest; /* a restoration empties the sample */
    kn_example_draw(self->plan, stored, frame);
    return (kn_lesson){class_index, KN_NO_CLASS};
}

/* Gives the class that has the digit's name, or the count of classes. */
static uint32_t draw_digit(const rehearsal *self, uint64_t index, uint8_t *frame) {
    const kn_plan *plan = self->plan;
    uint32_t digit = kn_pen_draw(plan->seed, index, plan->width, plan->height, frame);
    return kn_classes_find(&self->flow->classes, (const char[]){(char)('0' + digit), '\0'});
}

/* To a model that does not read digits, whose "7" may be a shoe, it says only what is not the
 * subject. */
static kn_lesson draw_digit_lesson(const rehearsal *self, uint64_t number, uint8_t *frame) {
    int16_t digit = (int16_t)draw_digit(self, number, frame);
    if (self->reads_digits && digit < (int16_t)self->flow->classes.count)
        return (kn_lesson){digit, KN_NO_CLASS};
    return (kn_lesson){KN_NO_CLASS, digit == self->subject ? KN_NO_CLASS : self->subject};
}

static size_t round_length(const rehearsal *self) {
    return 1 + (self->other_count > 0) + DIGITS_PER_ROUND;
}

/* A round has the subject, then another class if there is one, and then digits. */
static kn_lesson draw_lesson(const rehearsal *self, size_t index, uint8_t *frame) {
    size_t round = index / round_length(self), place = index % round_length(self);
    uint64_t number = self->first + index;
    if (place == 0 && round % 4 == 0) {
        kn_example_draw(self->plan, self->newest, frame);
        return (kn_lesson){self->subject, KN_NO_CLASS};
    }
    if (place == 0)
        return draw_kept(self, number, self->subject, frame);
    if (place == 1 && self->other_count > 0)
        return draw_kept(self, number,
                         self->others[draw_below(self, number, DRAW_CLASS, self->other_count)],
                         frame);
    return draw_digit_lesson(self, number, frame);
}

static size_t make_lessons(void *context, size_t first, size_t end) {
    rehearsal *self = context;
    const kn_plan *plan = self->plan;
    for (size_t i = first; i < end; i++) {
        uint8_t *frame = self->frames + i * plan->pixels;
        self->lessons[i] = draw_lesson(self, i, frame);
        kn_augment(plan->seed, self->first + i, plan->width, plan->height, frame);
    }
    return end;
}

/* True if it reads over half of them. It stops once that is settled. */
static bool reads_most_digits(rehearsal *self, kn_probe *probe, const int16_t *weights) {
    kn_scorer scorer = {self->plan, &probe->ops, weights, self->flow->classes.count, false};
    uint32_t right = 0;
    for (uint32_t index = 0; 2 * right <= TRIED_DIGITS && 2 * (index - right) < TRIED_DIGITS;
         index++) {
        uint32_t digit = draw_digit(self, index, self->frames);
        kn_probe_encode(probe, self->frames);
        right += kn_score_tier(&scorer, KN_MAIN_TIER, probe->activity, 0).winner == digit;
    }
    return 2 * right > TRIED_DIGITS;
}

/* By the learner's weights and not the model's, so that a sync still changes no result. */
static kn_status try_digits(rehearsal *self, kn_rehearser *rehearser, kn_error *error) {
    kn_flow *flow = self->flow;
    KN_TRY(kn_live_mode.drain(flow, error));
    KN_TRY(kn_flow_await_learning(flow, KN_NEVER, error));
    KN_TRY(flow->engine->get(flow->engine, KN_WEIGHTS, rehearser->weights, flow->classes.count,
                             error));
    self->reads_digits = reads_most_digits(self, &rehearser->probe, rehearser->weights);
    return KN_OK;
}

static kn_status rehearse(kn_rehearser *rehearser, kn_flow *flow, kn_error *error) {
    const kn_examples *examples = kn_live_examples(flow);
    rehearsal self = {flow, &flow->model->plan, .subject = rehearser->subject.class_index,
                      .first = kn_live_next_lesson(flow), .frames = rehearser->frames};
    kn_example_store(flow, rehearser->subject, self.newest);
    for (int16_t other = 0; other < (int16_t)flow->classes.count; other++)
        if (other != self.subject && examples->held[other])
            self.others[self.other_count++] = other;
    KN_TRY(try_digits(&self, rehearser, error));
    size_t count = kn_workers_spread(flow->workers, KN_WORK_DRAW, ROUNDS * round_length(&self),
                                     MADE_AT_ONCE, make_lessons, &self);
    for (size_t i = 0; i < count; i++)
        KN_TRY(kn_live_add_lesson(flow, self.frames + i * self.plan->pixels, false, self.lessons[i],
                                  KN_MADE_UP_LESSON, error));
    return kn_live_mode.after_rewards(flow, error);
}

kn_status kn_rehearsal_prepare(kn_rehearser *rehearser, const kn_flow *flow, uint64_t sequence,
                               kn_error *error) {
    if (!kn_live_recall(flow, sequence, &rehearser->subject))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "frame %" PRIu64 " is not kept, or no reward has given it a class",
                       sequence);
    KN_TRY(kn_probe_open(&rehearser->probe, flow->model, error));
    if (!rehearser->frames &&
        !(rehearser->frames = kn_alloc((size_t)MOST_LESSONS * flow->model->plan.pixels)))
        return KN_FAIL_MEMORY(error, "a rehearsal's frames");
    rehearser->weights = kn_alloc(kn_weight_count(&flow->model->plan, flow->classes.count) *
                                  sizeof *rehearser->weights);
    return rehearser->weights ? KN_OK : KN_FAIL_MEMORY(error, "a copy of the weights");
}

kn_status kn_rehearsal_run(kn_rehearser *rehearser, kn_flow *flow, uint32_t *lessons,
                           kn_error *error) {
    uint64_t first = kn_live_next_lesson(flow);
    kn_status status = rehearse(rehearser, flow, error);
    *lessons = (uint32_t)(kn_live_next_lesson(flow) - first);
    kn_free(rehearser->weights);
    rehearser->weights = NULL;
    return status;
}

void kn_rehearser_close(kn_rehearser *rehearser) {
    kn_probe_close(&rehearser->probe);
    kn_free(rehearser->frames);
}
