/* One lesson moves a weight by one, and a trained model's lie tens apart. So a class that has only
 * a few examples is taught many distorted copies of them. Between those come the other classes'
 * examples and drawn digits, or it would take over all that looks a little like it.
 *
 * Every draw is keyed by the learner's count of lessons, so a replay makes the same frames. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "pipeline/core/pipeline.h"
#include "producers/pen/pen.h"
#include "producers/source/augment.h"

enum { KEPT_PER_CLASS = 16, TRIED_DIGITS = 32 };
enum { ROUNDS = 32, DIGITS_PER_ROUND = 15 }; /* docs/live-mode.md tells how they were chosen */
enum { DRAW_EXAMPLE, DRAW_CLASS };

static uint64_t *example_at(const kn_examples *examples, const kn_plan *plan, uint32_t class_index,
                            uint64_t place) {
    return examples->frames + ((size_t)class_index * KEPT_PER_CLASS + place) * plan->rows;
}

kn_status kn_examples_open(kn_examples *examples, const kn_plan *plan, kn_error *error) {
    examples->frames = kn_alloc((size_t)KN_MAX_CLASSES * KEPT_PER_CLASS * kn_packed_size(plan));
    if (!examples->frames)
        return KN_FAIL_MEMORY(error, "the classes' examples");
    return kn_ops_vector(&examples->ops, "auto", error);
}

void kn_examples_close(kn_examples *examples) {
    kn_free(examples->frames);
    kn_probe_close(&examples->probe);
}

void kn_examples_forget(kn_examples *examples) {
    memset(examples->offered, 0, sizeof examples->offered);
}

static void pack(const kn_examples *examples, const kn_plan *plan, kn_example example,
                 uint64_t *packed) {
    if (example.is_packed)
        memcpy(packed, example.frame, kn_packed_size(plan));
    else
        examples->ops.binarize(plan, example.frame, packed);
}

void kn_examples_offer(kn_examples *examples, const kn_plan *plan, kn_example example) {
    uint64_t offered = ++examples->offered[example.class_index];
    uint64_t place = offered <= KEPT_PER_CLASS ? offered - 1 : kn_mix(offered) % offered;
    if (place < KEPT_PER_CLASS)
        pack(examples, plan, example,
             example_at(examples, plan, (uint32_t)example.class_index, place));
}

/* --- Rehearsing --- */

typedef struct rehearsal {
    kn_pipeline *pipeline;
    const kn_plan *plan;
    int16_t subject;
    uint64_t newest[KN_MAX_SIDE * KN_MAX_LEVELS];
    int16_t others[KN_MAX_CLASSES]; /* the classes that have examples */
    uint32_t other_count;
    bool reads_digits;
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
} rehearsal;

static uint64_t lesson_number(const kn_pipeline *pipeline) {
    return pipeline->taught + pipeline->live.waiting;
}

static uint32_t draw_below(const rehearsal *self, uint32_t index, uint64_t bound) {
    uint64_t key = kn_key(self->plan->seed, KN_FOR_REHEARSAL, lesson_number(self->pipeline));
    return kn_draw_below(key, index, (uint32_t)bound);
}

/* Halfway between the highest cut that a pixel passed and the next. */
static uint8_t ink_at(const kn_plan *plan, const uint64_t *packed, uint32_t x, uint32_t y) {
    for (uint32_t level = plan->levels, upper = UINT8_MAX; level-- > 0; upper = plan->cuts[level])
        if (packed[level * plan->height + y] >> x & 1)
            return (uint8_t)((plan->cuts[level] + upper + 1) / 2);
    return 0;
}

static kn_status teach(rehearsal *self, kn_lesson lesson, kn_error *error) {
    const kn_plan *plan = self->plan;
    kn_augment(plan->seed, lesson_number(self->pipeline), plan->width, plan->height, self->frame);
    return kn_live_add_lesson(self->pipeline, self->frame, false, lesson, error);
}

static kn_status teach_example(rehearsal *self, const uint64_t *packed, int16_t class_index,
                               kn_error *error) {
    for (uint32_t y = 0; y < self->plan->height; y++)
        for (uint32_t x = 0; x < self->plan->width; x++)
            self->frame[y * self->plan->width + x] = ink_at(self->plan, packed, x, y);
    return teach(self, (kn_lesson){class_index, KN_NO_CLASS}, error);
}

static kn_status teach_kept(rehearsal *self, int16_t class_index, kn_error *error) {
    const kn_examples *examples = &self->pipeline->live.examples;
    uint64_t kept = KN_MIN(examples->offered[class_index], KEPT_PER_CLASS);
    const uint64_t *packed = example_at(examples, self->plan, (uint32_t)class_index,
                                        draw_below(self, DRAW_EXAMPLE, kept));
    return teach_example(self, packed, class_index, error);
}

/* Gives the class that has the digit's name, or the count of classes. */
static uint32_t draw_digit(rehearsal *self, uint64_t index) {
    const kn_plan *plan = self->plan;
    uint32_t digit = kn_pen_draw(plan->seed, index, plan->width, plan->height, self->frame);
    return kn_classes_find(&self->pipeline->classes, (const char[]){(char)('0' + digit), '\0'});
}

/* To a model that does not read digits, whose "7" may be a shoe, it says only what is not `other`.
 */
static kn_status teach_digit(rehearsal *self, int16_t other, kn_error *error) {
    int16_t digit = (int16_t)draw_digit(self, lesson_number(self->pipeline));
    if (self->reads_digits && digit < (int16_t)self->pipeline->classes.count)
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
    uint32_t classes = self->pipeline->classes.count, right = 0;
    for (uint32_t index = 0; index < TRIED_DIGITS; index++) {
        uint32_t digit = draw_digit(self, index), winner = 0;
        int32_t scores[KN_MAX_CLASSES];
        kn_probe_encode(probe, self->frame);
        probe->ops.score(self->plan, probe->activity, weights, classes, scores);
        for (uint32_t other = 1; other < classes; other++)
            winner = scores[other] > scores[winner] ? other : winner;
        right += winner == digit;
    }
    return right;
}

/* By the learner's weights and not the model's, so that a sync still changes no result. */
static kn_status try_digits(rehearsal *self, int16_t *weights, kn_error *error) {
    kn_pipeline *pipeline = self->pipeline;
    kn_engine *engine = pipeline->engine;
    KN_TRY(kn_pipeline_advance(pipeline, true, error));
    KN_TRY(engine->schedule->wait(engine->schedule, pipeline->last_learning, KN_NEVER, error));
    KN_TRY(engine->get(engine, KN_WEIGHTS, weights, pipeline->classes.count, error));
    self->reads_digits =
        2 * count_digits_read(self, &pipeline->live.examples.probe, weights) > TRIED_DIGITS;
    return KN_OK;
}

static kn_status rehearse(kn_pipeline *pipeline, kn_example example, int16_t *weights,
                          kn_error *error) {
    const kn_examples *examples = &pipeline->live.examples;
    rehearsal self = {pipeline, &pipeline->model->plan, .subject = example.class_index};
    pack(examples, self.plan, example, self.newest);
    for (int16_t other = 0; other < (int16_t)pipeline->classes.count; other++)
        if (other != self.subject && examples->offered[other])
            self.others[self.other_count++] = other;
    KN_TRY(try_digits(&self, weights, error));
    for (uint32_t round = 0; round < ROUNDS; round++)
        KN_TRY(teach_round(&self, round, error));
    return kn_live_teach_if_idle(pipeline, error);
}

/* All that can fail without harm comes before the recorder hears of it. */
static kn_status rehearse_frame(kn_pipeline *pipeline, uint64_t sequence, kn_error *error) {
    kn_example example;
    if (!kn_live_recall(pipeline, sequence, &example))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "frame %" PRIu64 " is not kept, or no reward has given it a class",
                       sequence);
    KN_TRY(kn_probe_open(&pipeline->live.examples.probe, pipeline->model, error));
    int16_t *weights = kn_alloc(kn_weight_count(&pipeline->model->plan, pipeline->classes.count) *
                                sizeof *weights);
    if (!weights)
        return KN_FAIL_MEMORY(error, "a copy of the weights");
    if (pipeline->tap)
        pipeline->tap->rehearsed(pipeline->tap, sequence);
    kn_error cause;
    kn_status status = rehearse(pipeline, example, weights, &cause);
    kn_free(weights);
    return kn_pipeline_stick(pipeline, status, &cause, error);
}

kn_status kn_pipeline_rehearse(kn_pipeline *pipeline, uint64_t sequence, uint32_t *lessons,
                               kn_error *error) {
    if (!pipeline->settings.live || pipeline->model->plan.rule != KN_NET_LOCAL)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "rehearsal needs live mode and the local rule");
    KN_TRY(kn_pipeline_enter(pipeline, error));
    uint64_t first = lesson_number(pipeline);
    kn_status status = rehearse_frame(pipeline, sequence, error);
    if (lessons)
        *lessons = (uint32_t)(lesson_number(pipeline) - first);
    return kn_pipeline_leave(pipeline, status);
}
