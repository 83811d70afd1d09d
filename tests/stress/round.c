/* A round's judge: it holds every answer to the reference, and gives rewards late and shuffled. */
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"
#include "tests/stress/producer.h"

enum { MOST_POLLED = 4096, MOST_HELD = 300 };

#define WRONG(self, ...) KN_FAIL((self)->error, KN_ERR_FORMAT, __VA_ARGS__)

typedef struct judge {
    const round_plan *plan;
    kn_model *model;
    kn_pipeline *pipeline;
    kn_error *error;
    dice dice;
    uint64_t first_sequence, answered;
    size_t held_count;
    kn_reward held[MOST_HELD];
    kn_answer answers[MOST_POLLED];
} judge;

static kn_status give_rewards(judge *self, size_t count) {
    for (size_t i = self->held_count; i > 1; i--) {
        kn_reward *other = &self->held[roll(&self->dice, (uint32_t)i)], last = self->held[i - 1];
        self->held[i - 1] = *other;
        *other = last;
    }
    if (count == 0)
        return KN_OK;
    inject_jitter();
    self->held_count -= count;
    return kn_pipeline_reward(self->pipeline, self->held + self->held_count, count, self->error);
}

static kn_status hold_reward(judge *self, kn_answer answer) {
    uint32_t digit = self->plan->subject->stream.digits[answer.tag & PLACE_MASK];
    kn_verdict verdict = rig_verdict(answer.sequence, digit, answer.class_index, SUBJECT_CLASSES);
    self->held[self->held_count++] = (kn_reward){answer.sequence, verdict, digit};
    return self->held_count == MOST_HELD ? give_rewards(self, MOST_HELD) : KN_OK;
}

/* The model must now stand at the first frame that lacks its reward. */
static kn_status checkpoint(judge *self) {
    uint64_t wanted = self->first_sequence + self->answered;
    for (size_t i = 0; i < self->held_count; i++)
        wanted = KN_MIN(wanted, self->held[i].sequence);
    KN_TRY(kn_pipeline_sync(self->pipeline, self->error));
    if (self->plan->settings.learn && kn_model_sequence(self->model) != wanted)
        return WRONG(self, "a sync left the model at %" PRIu64 ", not at %" PRIu64,
                     kn_model_sequence(self->model), wanted);
    return KN_OK;
}

static kn_status check_answers(judge *self, size_t count) {
    const subject *source = self->plan->subject;
    const kn_answer *reference = self->plan->settings.learn ? source->learned : source->read;
    for (size_t i = 0; i < count; i++) {
        kn_answer got = self->answers[i];
        uint64_t number = self->answered + i, place = got.tag & PLACE_MASK;
        if (got.sequence != self->first_sequence + number || got.tag >> PLACE_BITS != number ||
            place >= source->stream.count)
            return WRONG(self, "answer %" PRIu64 " has the sequence %" PRIu64 " and tag %" PRIx64,
                         number, got.sequence, got.tag);
        kn_answer wanted = reference[place];
        if (got.class_index != wanted.class_index || got.confidence != wanted.confidence)
            return WRONG(self, "answer %" PRIu64 " is class %u at %.9g, not class %u at %.9g",
                         number, got.class_index, got.confidence, wanted.class_index,
                         wanted.confidence);
    }
    self->answered += count;
    return KN_OK;
}

static kn_status poll_once(judge *self, size_t *count, int timeout_ms) {
    uint32_t capacity = roll(&self->dice, 2) ? MOST_POLLED : roll_size(&self->dice, MOST_POLLED);
    inject_jitter();
    return kn_pipeline_poll(self->pipeline, self->answers, capacity, count, timeout_ms,
                            self->error);
}

/* No wait has a limit, so that a lost wake-up is a hang. */
static kn_status take_answers(judge *self, size_t *count) {
    kn_status status;
    while ((status = poll_once(self, count, 0)) == KN_AGAIN) {
        KN_TRY(give_rewards(self, self->held_count));
        if (self->plan->wait != WATCHES_DESCRIPTOR) {
            status = poll_once(self, count, self->plan->wait == BLOCKS ? KN_FOREVER : 1);
            if (status != KN_AGAIN)
                break;
            continue;
        }
        struct pollfd watched = {.events = POLLIN};
        KN_TRY(kn_pipeline_descriptor(self->pipeline, &watched.fd, self->error));
        poll(&watched, 1, -1);
    }
    return status;
}

static kn_status judge_some(judge *self) {
    size_t count;
    KN_TRY(take_answers(self, &count));
    KN_TRY(check_answers(self, count));
    if (!self->plan->settings.learn)
        return KN_OK;
    for (size_t i = 0; i < count; i++)
        KN_TRY(hold_reward(self, self->answers[i]));
    KN_TRY(give_rewards(self, roll(&self->dice, (uint32_t)self->held_count + 1)));
    return roll(&self->dice, 24) == 0 ? checkpoint(self) : KN_OK;
}

/* KN_ENDED if it saw the end of the stream. */
static kn_status judge_all(judge *self) {
    round_end end = self->plan->end;
    while (end != PRODUCER_FINISHES && self->answered < self->plan->stop_after)
        KN_TRY(judge_some(self));
    inject_jitter();
    if (end == JUDGE_SYNCS || end == JUDGE_LEAVES)
        return end == JUDGE_SYNCS ? checkpoint(self) : KN_OK;
    if (end == JUDGE_FINISHES)
        kn_pipeline_finish(self->pipeline);
    for (;;)
        KN_TRY(judge_some(self));
}

static kn_status settle(judge *self, const producer *other, kn_status judged) {
    if (judged > KN_ENDED)
        return judged;
    if (other->status > KN_ENDED)
        return kn_error_copy(self->error, &other->error);
    if (judged != KN_ENDED)
        return KN_OK;
    if (self->answered != other->sent)
        return WRONG(self, "%" PRIu64 " frames got %" PRIu64 " answers", other->sent,
                     self->answered);
    KN_TRY(give_rewards(self, self->held_count));
    return checkpoint(self);
}

static kn_status play_stream(judge *self) {
    producer other = {.plan = self->plan,
                      .pipeline = self->pipeline,
                      .first_place = self->first_sequence - self->plan->subject->first_sequence,
                      .dice = {self->dice.state + 1}};
    KN_TRY(kn_thread_start(&other.thread, produce, &other, self->error));
    kn_status judged = judge_all(self);
    kn_pipeline_finish(self->pipeline);
    pthread_join(other.thread, NULL);
    return settle(self, &other, judged);
}

/* However often it was stopped on the way, a learner ends as the reference did. */
static kn_status graduate(judge *self) {
    subject *learner = self->plan->subject;
    if (kn_model_sequence(learner->learner) < learner->first_sequence + learner->stream.count)
        return KN_OK;
    bool agrees = kn_model_hash(learner->learner) == learner->hash;
    subject_restart(learner);
    return agrees ? KN_OK : WRONG(self, "the model is not the reference's");
}

kn_status play_round(const round_plan *plan, uint64_t *answered, kn_error *error) {
    kn_model *model = plan->settings.learn ? plan->subject->learner : plan->subject->reader;
    judge self = {.plan = plan,
                  .model = model,
                  .error = error,
                  .dice = {plan->jitter.seed + 1},
                  .first_sequence = kn_model_sequence(model)};
    set_jitter(plan->jitter);
    setenv("KENYON_CUDA_TUNING", plan->tuning, 1);
    kn_status status = kn_pipeline_open(model, &plan->settings, &self.pipeline, error);
    if (status == KN_OK) {
        age_pipeline(self.pipeline);
        status = play_stream(&self);
    }
    kn_pipeline_close(self.pipeline);
    set_jitter((jitter){0});
    *answered += self.answered;
    return status == KN_OK ? graduate(&self) : status;
}
