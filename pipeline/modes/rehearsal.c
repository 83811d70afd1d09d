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
enum { ROUNDS = 32, DIGITS_PER_ROUND = 15 }; /* docs/live-mode.md tells how they were chosen */
enum { DRAW_EXAMPLE, DRAW_CLASS };

typedef struct rehearsal {
    kn_flow *flow;
    const kn_plan *plan;
    int16_t subject;
    uint64_t newest[KN_MAX_ROWS];
    int16_t others[KN_MAX_CLASSES]; /* the classes that have examples */
    uint32_t other_count;
    bool reads_digits;
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
} rehearsal;

static uint32_t draw_below(const rehearsal *self, uint32_t index, uint64_t bound) {
    uint64_t key = kn_key(self->plan->seed, KN_FOR_REHEARSAL, kn_live_next_lesson(self->flow));
    return kn_draw_below(key, index, (uint32_t)bound);
}

static kn_status teach(rehearsal *self, kn_lesson lesson, kn_error *error) {
    const kn_plan *plan = self->plan;
    kn_augment(plan->seed, kn_live_next_lesson(self->flow), plan->width, plan->height, self->frame);
    return kn_live_add_lesson(self->flow, self->frame, false, lesson, error);
}

static kn_status teach_example(rehearsal *self, const uint64_t *stored, int16_t class_index,
                               kn_error *error) {
    kn_example_draw(self->plan, stored, self->frame);
    return teach(self, (kn_lesson){class_index, KN_NO_CLASS}, error);
}

static kn_status teach_kept(rehearsal *self, int16_t class_index, kn_error *error) {
    const kn_examples *examples = kn_live_examples(self->flow);
    uint64_t kept = KN_MIN(examples->offered[class_index], KN_EXAMPLES_PER_CLASS);
    const uint64_t *stored = kn_example_at(examples, self->plan, (uint32_t)class_index,
                                           draw_below(self, DRAW_EXAMPLE, kept));
    return teach_example(self, stored, class_index, error);
}

/* Gives the class that has the digit's name, or the count of classes. */
static uint32_t draw_digit(rehearsal *self, uint64_t index) {
    const kn_plan *plan = self->plan;
    uint32_t digit = kn_pen_draw(plan->seed, index, plan->width, plan->height, self->frame);
    return kn_classes_find(&self->flow->classes, (const char[]){(char)('0' + digit), '\0'});
}

/* To a model that does not read digits, whose "7" may be a shoe, it says only what is not `other`.
 */
static kn_status teach_digit(rehearsal *self, int16_t other, kn_error *error) {
    int16_t digit = (int16_t)draw_digit(self, kn_live_next_lesson(self->flow));
    if (self->reads_digits && digit < (int16_t)self->flow->classes.count)
        return teach(self, (kn_lesson){digit, KN_NO_CLASS}, error);
    return teach(self, (kn_lesson){KN_NO_CLASS, digit == other ? KN_NO_CLASS : other}, error);
}

static kn_status teach_round(rehearsal *self, uint32_t round, kn_error *error) {
    if (round % 4 == 0)
        KN_TRY(teach_example(self, self->newest, self->subject, error));
    else
        KN_TRY(teach_kept(self, self->subject, error));
    if (self->other_count > 0)
        KN_TRY(
            teach_kept(self, self->others[draw_below(self, DRAW_CLASS, self->other_count)], error));
    for (int i = 0; i < DIGITS_PER_ROUND; i++)
        KN_TRY(teach_digit(self, self->subject, error));
    return KN_OK;
}

static uint32_t count_digits_read(rehearsal *self, kn_probe *probe, const int16_t *weights) {
    kn_scorer scorer = {self->plan, &probe->ops, weights, self->flow->classes.count, false};
    uint32_t right = 0;
    for (uint32_t index = 0; index < TRIED_DIGITS; index++) {
        uint32_t digit = draw_digit(self, index);
        kn_probe_encode(probe, self->frame);
        right += kn_score_tier(&scorer, KN_MAIN_TIER, probe->activity, 0).winner == digit;
    }
    return right;
}

/* By the learner's weights and not the model's, so that a sync still changes no result. */
static kn_status try_digits(rehearsal *self, kn_rehearser *rehearser, kn_error *error) {
    kn_flow *flow = self->flow;
    KN_TRY(kn_live_mode.drain(flow, error));
    KN_TRY(kn_flow_await_learning(flow, KN_NEVER, error));
    KN_TRY(flow->engine->get(flow->engine, KN_WEIGHTS, rehearser->weights, flow->classes.count,
                             error));
    self->reads_digits =
        2 * count_digits_read(self, &rehearser->probe, rehearser->weights) > TRIED_DIGITS;
    return KN_OK;
}

static kn_status rehearse(kn_rehearser *rehearser, kn_flow *flow, kn_error *error) {
    const kn_examples *examples = kn_live_examples(flow);
    rehearsal self = {flow, &flow->model->plan, .subject = rehearser->subject.class_index};
    kn_example_store(examples, self.plan, rehearser->subject, self.newest);
    for (int16_t other = 0; other < (int16_t)flow->classes.count; other++)
        if (other != self.subject && examples->offered[other])
            self.others[self.other_count++] = other;
    KN_TRY(try_digits(&self, rehearser, error));
    for (uint32_t round = 0; round < ROUNDS; round++)
        KN_TRY(teach_round(&self, round, error));
    return kn_live_mode.after_rewards(flow, error);
}

kn_status kn_rehearsal_prepare(kn_rehearser *rehearser, const kn_flow *flow, uint64_t sequence,
                               kn_error *error) {
    if (!kn_live_recall(flow, sequence, &rehearser->subject))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "frame %" PRIu64 " is not kept, or no reward has given it a class",
                       sequence);
    KN_TRY(kn_probe_open(&rehearser->probe, flow->model, error));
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
}
