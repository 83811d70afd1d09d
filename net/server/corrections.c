#include "net/server/corrections.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net/server/frames/readings.h"
#include "pipeline/core/internal.h"
#include "stages/detector.h"
#include "stages/model.h"

typedef struct correction {
    kn_rewards *rewards;
    kn_picture_digits picture;
    kn_answered_digit *digits;
    kn_reading reading;
    kn_outcome outcome;
} correction;

bool kn_names_a_reading(const json_t *request) {
    return kn_is_reading_id(json_string_value(json_object_get(request, "id")));
}

/* Sets the outcome unless there is such a reading. */
static kn_status find_reading(correction *self, const char *id, kn_error *error) {
    const kn_history *history = self->rewards->history;
    char first_id[KN_ID_SIZE];
    uint64_t sequence;
    snprintf(first_id, sizeof first_id, "%.*s", (int)(strlen(id) - strlen(KN_READING_ID_SUFFIX)),
             id);
    self->outcome = KN_UNKNOWN;
    if (kn_pipeline_sequence(self->rewards->pipeline, first_id, &sequence, NULL) != KN_OK ||
        sequence < history->first || sequence >= history->answered)
        return KN_OK;
    uint64_t oldest = kn_history_oldest(history, false);
    if (sequence >= oldest)
        self->picture = kn_digits_of(kn_history_at(history, sequence)->annotation);
    if (sequence < oldest || (self->picture.count && self->picture.first < oldest))
        self->outcome = KN_EXPIRED;
    if (self->outcome == KN_EXPIRED || !self->picture.count ||
        self->picture.first + self->picture.count > history->answered)
        return KN_OK;
    if (!(self->digits = kn_recall_digits(self->rewards->writer, &self->picture)))
        return KN_FAIL_MEMORY(error, "a reading");
    kn_status status = KN_OK;
    do
        status = kn_next_reading(self->digits, self->picture.count, self->picture.pattern,
                                 &self->reading, error);
    while (status == KN_OK && self->picture.first + self->reading.first < sequence);
    if (status == KN_OK && self->picture.first + self->reading.first == sequence)
        self->outcome = KN_LEARNED;
    return status == KN_ENDED ? KN_OK : status;
}

/* The best that any of its digits would come to. */
static kn_outcome foresee(const correction *self, uint32_t verdict) {
    kn_outcome best = KN_UNKNOWN;
    for (size_t i = self->reading.first; i < self->reading.end; i++)
        best = KN_MIN(best, kn_rewards_foresee(self->rewards,
                                               (kn_reward){self->picture.first + i, verdict, 0}));
    return best;
}

static kn_status reward_digit(const correction *self, size_t place, uint32_t verdict,
                              uint32_t class_index, kn_error *error) {
    kn_reward reward = {self->picture.first + place, verdict, class_index};
    if (kn_rewards_foresee(self->rewards, reward) != KN_LEARNED)
        return KN_OK;
    return kn_rewards_offer(self->rewards, &reward, 1, error);
}

static kn_status give_verdict(const correction *self, uint32_t verdict, kn_error *error) {
    size_t count = self->reading.end - self->reading.first;
    kn_reward *rewards = kn_rewards_room(self->rewards, count);
    if (!rewards)
        return KN_FAIL_MEMORY(error, "the rewards");
    for (size_t i = 0; i < count; i++)
        rewards[i] = (kn_reward){self->picture.first + self->reading.first + i,
                                 verdict | (i ? KN_JOINED : 0), 0};
    return kn_rewards_offer(self->rewards, rewards, count, error);
}

static kn_status align(const correction *self, const kn_crop *crop, const char *text,
                       kn_alignment *alignment, kn_error *error) {
    kn_rewards *rewards = self->rewards;
    kn_search_settings settings;
    kn_detector *detector;
    if (!rewards->search)
        KN_TRY(kn_search_open(KN_WINDOW_SIDE, KN_WINDOW_SIDE, &rewards->search, error));
    KN_TRY(kn_pipeline_detector(rewards->pipeline, &detector, error));
    kn_search_defaults(&settings, sizeof settings);
    settings.detector = detector;
    settings.pattern = self->picture.pattern;
    settings.turn = self->picture.hints[self->reading.first].turn;
    kn_grey grey = kn_plane_view(&crop->plane);
    kn_box near = kn_crop_box(crop, self->reading.box);
    kn_status status =
        kn_search_align(rewards->search, &grey, &settings, text, &near, alignment, error);
    kn_detector_release(detector);
    return status;
}

static kn_status give_text(correction *self, const char *text, kn_error *error) {
    const kn_crop *crop = kn_crops_find(self->rewards->crops, self->picture.first);
    kn_alignment alignment;
    if (!kn_pipeline_model(self->rewards->pipeline)->detector)
        return kn_fail_without_detector("learning from a whole reading", error);
    if (!crop) {
        self->outcome = KN_EXPIRED;
        return KN_OK;
    }
    KN_TRY(align(self, crop, text, &alignment, error));
    KN_TRY(kn_pipeline_teach_detector(self->rewards->pipeline, alignment.lessons,
                                      alignment.lesson_count, error));
    for (size_t i = self->reading.first; i < self->reading.end; i++) {
        kn_box box = kn_crop_box(crop, self->picture.boxes[i]);
        int32_t digit = kn_aligned_digit(&alignment, &box);
        /* A false find has no class. */
        KN_TRY(reward_digit(self, i, digit < 0 ? KN_NONE : KN_LABEL, (uint32_t)KN_MAX(digit, 0),
                            error));
    }
    return KN_OK;
}

static kn_status correct(correction *self, const char *id, const char *text, uint32_t verdict,
                         kn_error *error) {
    KN_TRY(find_reading(self, id, error));
    if (self->outcome == KN_LEARNED)
        self->outcome = foresee(self, verdict);
    if (self->outcome != KN_LEARNED)
        return KN_OK;
    return text ? give_text(self, text, error) : give_verdict(self, verdict, error);
}

kn_status kn_reward_reading(kn_rewards *self, kn_requester requester, const json_t *request,
                            kn_error *error) {
    const char *id = json_string_value(json_object_get(request, "id"));
    const char *text;
    uint32_t verdict;
    KN_TRY(kn_read_reading_reward(&self->verdicts, request, &text, &verdict, error));
    correction own = {.rewards = self};
    kn_status status = correct(&own, id, text, verdict, error);
    kn_reading_clear(&own.reading);
    free(own.digits);
    KN_TRY(status);
    if (own.outcome != KN_LEARNED)
        self->replies->log->counts.rewards[own.outcome]++;
    kn_reply_json(
        self->replies, requester,
        json_pack("{ss ss ss* ss*}", "status", kn_outcome_names[own.outcome], "id", id, "error",
                  own.outcome == KN_UNKNOWN ? "no reading with that id has been given in this run"
                                            : NULL,
                  "warning", kn_verdicts_warning(&self->verdicts)));
    return KN_OK;
}
