/* Plays a recording through a pipeline of any shape.
 *
 * Frames wait in a ring as large as the recorded pipeline was, and go in when an entry needs them
 * to have gone. In exact mode a frame waits for its reward too, so that the pipeline never holds
 * one that it cannot finish. Frames are numbered from the recording's first. */
#include "pipeline/record/replay.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/sized.h"
#include "base/system.h"
#include "pipeline/core/internal.h"
#include "pipeline/record/recorded_run.h"
#include "pipeline/run/driver.h"
#include "producers/recording/recording.h"
#include "stages/detector.h"
#include "stages/rules.h"

#define MOST_RING_BYTES (UINT64_C(8) << 30)
#define UNRECORDED UINT32_MAX /* the answer to a lesson's frame */

typedef struct waiting_frame {
    uint32_t answer; /* the recorded one or ours, whichever came first */
    uint32_t verdict, class_index;
    kn_hint hint;
    bool is_packed, has_reward;
} waiting_frame;

typedef struct replay replay;

/* What differs between recordings of the three modes. */
typedef struct replay_mode {
    kn_status (*take_reward)(replay *self, kn_reward reward, kn_error *error);
    kn_status (*take_lesson)(replay *self, const uint8_t *frame, bool is_packed, kn_lesson lesson,
                             kn_error *error);
    uint64_t (*playable)(const replay *self); /* the frames that may go in */
    uint64_t (*finished)(const replay *self); /* those that had left the recorded pipeline */
} replay_mode;

struct replay {
    kn_recording *recording;
    kn_pipeline *pipeline;
    const replay_mode *mode;
    const kn_plan *plan;
    waiting_frame *waiting;
    uint8_t *frames;
    kn_hint next_hint;
    kn_lesson_note next_note;
    kn_model_parts parts; /* since the last restoration */
    double until;         /* seconds since 1970 */
    bool has_times;
    kn_hint hints[KN_MAX_BATCH]; /* of the buffer that is being filled */
    size_t frame_size;
    uint64_t read, answered, rewarded; /* by the recording; `rewarded` in exact mode, in a row */
    uint64_t played;
    size_t queued;
    kn_reward rewards[KN_POLLED_AT_ONCE];
    uint8_t outcomes[KN_POLLED_AT_ONCE];
    kn_answer answers[KN_POLLED_AT_ONCE];
};

static size_t place_of(const replay *self, uint64_t frame) {
    return frame % self->recording->header.in_flight;
}

static size_t size_of_frame(const replay *self, bool is_packed) {
    return is_packed ? kn_packed_size(self->plan) : self->plan->pixels;
}

static kn_status impossible(const replay *self, const char *what, kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: near frame %" PRIu64 " it has %s",
                   self->recording->name, self->read, what);
}

static kn_status give_rewards(replay *self, kn_error *error) {
    size_t count = self->queued;
    self->queued = 0;
    if (count > 0)
        KN_TRY(kn_pipeline_offer(self->pipeline, self->rewards, count, self->outcomes, error));
    for (size_t i = 0; i < count; i++)
        if (self->outcomes[i] != KN_LEARNED)
            return impossible(self, "a reward that no run could have taken", error);
    return KN_OK;
}

static kn_status compare(const replay *self, uint64_t frame, uint32_t answer, bool is_second,
                         kn_error *error) {
    waiting_frame *waiting = &self->waiting[place_of(self, frame)];
    if (is_second && waiting->answer != answer && waiting->answer != UNRECORDED)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: the replay's answer to frame %" PRIu64 " is not the recorded one",
                       self->recording->name, frame);
    waiting->answer = answer;
    return KN_OK;
}

static kn_status take_answers(replay *self, kn_error *error) {
    size_t count;
    KN_TRY(kn_pipeline_poll(self->pipeline, self->answers, KN_POLLED_AT_ONCE, &count, KN_FOREVER,
                            error));
    for (size_t i = 0; i < count; i++, self->played++) {
        const waiting_frame *frame = &self->waiting[place_of(self, self->played)];
        KN_TRY(compare(self, self->played, self->answers[i].class_index,
                       self->played < self->answered, error));
        if (frame->has_reward)
            self->rewards[self->queued++] =
                (kn_reward){self->answers[i].sequence, frame->verdict, frame->class_index};
    }
    return give_rewards(self, error);
}

static kn_status play_buffer(replay *self, uint64_t end, kn_error *error) {
    bool is_packed = self->waiting[place_of(self, self->played)].is_packed;
    size_t size = size_of_frame(self, is_packed);
    kn_filler filler = {.pipeline = self->pipeline, .hints = self->hints};
    KN_TRY(kn_filler_reserve(&filler, is_packed, KN_FOREVER, error));
    uint64_t next = self->played;
    while (next < end && self->waiting[place_of(self, next)].is_packed == is_packed &&
           kn_filler_copy(&filler, self->frames + place_of(self, next) * self->frame_size, size, 1))
        self->hints[filler.filled - 1] = self->waiting[place_of(self, next++)].hint;
    KN_TRY(kn_filler_submit(&filler, error));
    while (self->played < next)
        KN_TRY(take_answers(self, error));
    return KN_OK;
}

/* The queued rewards came before every frame that still waits. */
static kn_status catch_up(replay *self, kn_error *error) {
    uint64_t end = self->mode->playable(self);
    KN_TRY(give_rewards(self, error));
    while (self->played < end)
        KN_TRY(play_buffer(self, end, error));
    return KN_OK;
}

static kn_status hold_frame(replay *self, const uint8_t *frame, bool is_packed, kn_error *error) {
    const kn_recording_header *header = &self->recording->header;
    if (self->read - self->mode->finished(self) == header->in_flight)
        return impossible(self, "more frames in flight than its header allows", error);
    if (self->read - self->played == header->in_flight)
        KN_TRY(catch_up(self, error));
    size_t place = place_of(self, self->read++);
    self->waiting[place] =
        (waiting_frame){UNRECORDED, .hint = self->next_hint, .is_packed = is_packed};
    self->next_hint = (kn_hint){0};
    memcpy(self->frames + place * self->frame_size, frame, size_of_frame(self, is_packed));
    return KN_OK;
}

static kn_status read_answer(replay *self, const uint8_t *body, kn_error *error) {
    kn_recorded_answer answer;
    memcpy(&answer, body, sizeof answer);
    if (self->answered == self->read)
        return impossible(self, "an answer without a frame", error);
    uint64_t frame = self->answered++;
    return compare(self, frame, answer.class_index, frame < self->played, error);
}

static kn_status hold_reward(replay *self, kn_reward reward, kn_error *error) {
    uint64_t frame = reward.sequence - self->recording->header.sequence;
    waiting_frame *waiting = &self->waiting[place_of(self, frame)];
    if (frame < self->rewarded || frame >= self->answered || waiting->has_reward ||
        reward.verdict & KN_AMENDS)
        return impossible(self, "a reward that no run could have taken", error);
    waiting->has_reward = true;
    /* With one class it taught nothing, though there may be two by the time that it is given. */
    waiting->verdict = kn_pipeline_class_name(self->pipeline, 1) ? reward.verdict : KN_NONE;
    waiting->class_index = reward.class_index;
    while (self->rewarded < self->answered &&
           self->waiting[place_of(self, self->rewarded)].has_reward)
        self->rewarded++;
    return KN_OK;
}

static kn_status queue_reward(replay *self, kn_reward reward, kn_error *error) {
    if (self->played < self->read || self->queued == KN_POLLED_AT_ONCE)
        KN_TRY(catch_up(self, error));
    self->rewards[self->queued++] = reward;
    return KN_OK;
}

/* Exact mode answers the frame as it did before, so this reward comes to the same lesson. */
static kn_status hold_lesson(replay *self, const uint8_t *frame, bool is_packed, kn_lesson lesson,
                             kn_error *error) {
    if (self->answered < self->read)
        return impossible(self, "a lesson among unanswered frames", error);
    KN_TRY(hold_frame(self, frame, is_packed, error));
    kn_reward reward = {self->recording->header.sequence + self->answered++, KN_NONE, 0};
    if (lesson.up != KN_NO_CLASS)
        reward = (kn_reward){reward.sequence, KN_LABEL, (uint32_t)lesson.up};
    else if (lesson.down != KN_NO_CLASS)
        reward.verdict = KN_WRONG;
    return hold_reward(self, reward, error);
}

static kn_status teach_lesson(replay *self, const uint8_t *frame, bool is_packed, kn_lesson lesson,
                              kn_error *error) {
    KN_TRY(catch_up(self, error)); /* which leaves the ring free */
    memcpy(self->frames, frame, size_of_frame(self, is_packed));
    if (is_packed)
        kn_clear_stray_bits(self->plan, self->frames, 1);
    kn_lesson_note note = self->next_note;
    self->next_note = KN_PLAIN_LESSON;
    return kn_pipeline_teach(self->pipeline, self->frames, is_packed, lesson, note, error);
}

static uint64_t frames_read(const replay *self) {
    return self->read;
}

static uint64_t frames_answered(const replay *self) {
    return self->answered;
}

static uint64_t frames_rewarded(const replay *self) {
    return self->rewarded;
}

static const replay_mode modes[] = {
    [KN_RECORDED_READING] = {queue_reward, NULL, frames_read, frames_answered},
    [KN_RECORDED_EXACT] = {hold_reward, hold_lesson, frames_rewarded, frames_rewarded},
    [KN_RECORDED_LIVE] = {queue_reward, teach_lesson, frames_read, frames_answered},
};

static kn_status read_reward(replay *self, const uint8_t *body, kn_error *error) {
    kn_reward reward;
    memcpy(&reward, body, sizeof reward);
    if ((reward.verdict & ~KN_AMENDS) > KN_LABEL ||
        !kn_pipeline_class_name(self->pipeline, reward.class_index))
        return impossible(self, "a reward with an unknown verdict or class", error);
    return self->mode->take_reward(self, reward, error);
}

static bool is_class_or_none(const replay *self, int16_t class_index) {
    return class_index == KN_NO_CLASS ||
           kn_pipeline_class_name(self->pipeline, (uint32_t)class_index) != NULL;
}

static kn_status read_lesson(replay *self, const uint8_t *body, bool is_packed, kn_error *error) {
    kn_lesson lesson;
    memcpy(&lesson, body, sizeof lesson);
    bool teaches = lesson.up != lesson.down && kn_pipeline_class_name(self->pipeline, 1);
    if (!is_class_or_none(self, lesson.up) || !is_class_or_none(self, lesson.down) ||
        !(teaches || kn_lesson_is_empty(lesson)))
        return impossible(self, "a lesson that no run could have taught", error);
    return self->mode->take_lesson(self, body + sizeof lesson, is_packed, lesson, error);
}

static kn_status read_note(replay *self, const uint8_t *body, kn_error *error) {
    memcpy(&self->next_note, body, sizeof self->next_note);
    return is_class_or_none(self, self->next_note.withdrawn)
               ? KN_OK
               : impossible(self, "a lesson that no run could have taught", error);
}

/* KN_ENDED past the time to stop at. */
static kn_status read_time(replay *self, const uint8_t *body) {
    uint64_t milliseconds;
    memcpy(&milliseconds, body, sizeof milliseconds);
    self->has_times = true;
    return (double)milliseconds / 1000 > self->until ? KN_ENDED : KN_OK;
}

static kn_status read_restoration(replay *self, const uint8_t *body, kn_error *error) {
    kn_recorded_restoration entry;
    memcpy(&entry, body, sizeof entry);
    KN_TRY(catch_up(self, error));
    kn_restoration restoration = {self->parts.file, KN_MIN(entry.file_bytes, self->parts.size),
                                  entry.keeps_classes};
    self->parts.size = 0;
    self->next_note = KN_PLAIN_LESSON;
    kn_status status = kn_pipeline_restore_again(self->pipeline, restoration, error);
    return status == KN_ERR_ARGUMENT || status == KN_ERR_FORMAT
               ? impossible(self, "a model that no run could have rolled back to", error)
               : status;
}

static kn_status read_class(replay *self, const uint8_t *body, kn_error *error) {
    uint32_t class_index;
    if (body[KN_MAX_NAME] != '\0')
        return impossible(self, "an unterminated class name", error);
    KN_TRY(catch_up(self, error));
    return kn_pipeline_class(self->pipeline, (const char *)body, &class_index, error);
}

static kn_status read_rehearsal(replay *self, const uint8_t *body, kn_error *error) {
    uint64_t sequence;
    memcpy(&sequence, body, sizeof sequence);
    KN_TRY(catch_up(self, error));
    kn_status status = kn_pipeline_rehearse(self->pipeline, sequence, NULL, error);
    return status == KN_ERR_ARGUMENT
               ? impossible(self, "a rehearsal that no run could have made", error)
               : status;
}

static kn_status read_hint(replay *self, const uint8_t *body, kn_error *error) {
    kn_hint *hint = &self->next_hint;
    memcpy(hint, body, sizeof *hint);
    if (!kn_hint_is_sound(hint) || !kn_pipeline_model(self->pipeline)->detector)
        return impossible(self, "a hint that no search could have given", error);
    return KN_OK;
}

static kn_status read_window_lesson(replay *self, const uint8_t *body, kn_error *error) {
    KN_TRY(catch_up(self, error));
    kn_status status =
        kn_pipeline_teach_detector(self->pipeline, (const kn_window_lesson *)body, 1, error);
    return status == KN_ERR_ARGUMENT
               ? impossible(self, "a lesson that no run could have taught", error)
               : status;
}

static kn_status sync_model(replay *self, kn_error *error) {
    KN_TRY(catch_up(self, error));
    return kn_pipeline_sync(self->pipeline, error);
}

static kn_status read_sync(replay *self, const uint8_t *body, kn_error *error) {
    KN_TRY(sync_model(self, error));
    uint64_t recorded, ours = kn_model_hash(kn_pipeline_model(self->pipeline));
    memcpy(&recorded, body, sizeof recorded);
    if (ours == recorded)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: after %" PRIu64 " frames the replay's model_hash is %016" PRIx64
                   ", and the recorded one %016" PRIx64,
                   self->recording->name, self->read, ours, recorded);
}

static kn_status play_entry(replay *self, kn_entry entry, kn_error *error) {
    switch (entry.type) {
    case KN_ENTRY_ANSWER:
        return read_answer(self, entry.body, error);
    case KN_ENTRY_REWARD:
        return read_reward(self, entry.body, error);
    case KN_ENTRY_CLASS:
        return read_class(self, entry.body, error);
    case KN_ENTRY_REHEARSAL:
        return read_rehearsal(self, entry.body, error);
    case KN_ENTRY_HINT:
        return read_hint(self, entry.body, error);
    case KN_ENTRY_WINDOW_LESSON:
        return read_window_lesson(self, entry.body, error);
    case KN_ENTRY_NOTE:
        return read_note(self, entry.body, error);
    case KN_ENTRY_TIME:
        return read_time(self, entry.body);
    case KN_ENTRY_MODEL_PART:
        return kn_model_parts_add(&self->parts, self->recording, entry.body, error);
    case KN_ENTRY_RESTORATION:
        return read_restoration(self, entry.body, error);
    case KN_ENTRY_SYNC:
        return read_sync(self, entry.body, error);
    case KN_ENTRY_LESSON:
    case KN_ENTRY_PACKED_LESSON:
        return read_lesson(self, entry.body, entry.type == KN_ENTRY_PACKED_LESSON, error);
    default:
        return hold_frame(self, entry.body + KN_TAG_BYTES, entry.type == KN_ENTRY_PACKED, error);
    }
}

static kn_status set_up(replay *self, kn_model *model, const kn_pipeline_settings *asked,
                        kn_error *error) {
    const kn_recording_header *header = &self->recording->header;
    KN_TRY(kn_recorded_model_check(self->recording, model, error));
    self->mode = &modes[header->kind];
    self->plan = &model->plan;
    self->frame_size = kn_slot_frame_size(&model->plan);
    if ((uint64_t)header->in_flight * self->frame_size > MOST_RING_BYTES)
        return impossible(self, "over 8 GiB of frames in flight", error);
    self->waiting = kn_alloc(header->in_flight * sizeof *self->waiting);
    self->frames = kn_alloc(header->in_flight * self->frame_size);
    if (!self->waiting || !self->frames)
        return KN_FAIL_MEMORY(error, "the replay's frames");
    kn_pipeline_settings settings;
    KN_TRY(kn_recorded_settings(header, asked, &settings, error));
    return kn_pipeline_open(model, &settings, &self->pipeline, error);
}

/* With `damage`, an entry that cannot be read is the end, and that is where its cause goes. */
static kn_status play_entries(replay *self, kn_error *damage, kn_error *error) {
    for (;;) {
        kn_entry entry;
        kn_error cause;
        kn_status status = kn_recording_next(self->recording, &entry, &cause);
        bool is_excused = damage && status == KN_ERR_FORMAT;
        if (is_excused)
            *damage = cause;
        if (status == KN_ENDED || is_excused)
            return sync_model(self, error);
        if (status != KN_OK)
            return kn_error_copy(error, &cause);
        if (self->until < INFINITY && !self->has_times && entry.type == KN_ENTRY_REWARD)
            return KN_FAIL(
                error, KN_ERR_ARGUMENT,
                "%s: its rewards have no timestamps, which only servers and live mode record",
                self->recording->name);
        status = play_entry(self, entry, error);
        if (status != KN_OK)
            return status == KN_ENDED ? sync_model(self, error) : status;
    }
}

/* Without a model, the entries are only checked and counted. */
typedef struct request {
    kn_model *model;
    const kn_pipeline_settings *settings;
    double until;
    kn_error *damage;
} request;

static kn_status play(kn_recording *recording, request asked, kn_error *error) {
    replay *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "a replay");
    self->recording = recording;
    self->until = asked.until;
    self->next_note = KN_PLAIN_LESSON;
    kn_status status = set_up(self, asked.model, asked.settings, error);
    if (status == KN_OK)
        status = play_entries(self, asked.damage, error);
    kn_pipeline_close(self->pipeline);
    kn_free(self->waiting);
    kn_free(self->frames);
    free(self->parts.file);
    free(self);
    return status;
}

static kn_status read_file(const char *path, request asked, kn_recording_info *info, size_t size,
                           kn_error *error) {
    kn_stop stop;
    kn_input *input = NULL;
    kn_recording recording = {0};
    KN_TRY(kn_file_check_inherited(path, error));
    KN_TRY(kn_stop_open(&stop, error));
    kn_status status = kn_input_open(path, &stop, &input, error);
    if (status == KN_OK)
        status = kn_recording_open(&recording, input, error);
    if (status == KN_OK)
        status =
            asked.model ? play(&recording, asked, error) : kn_recording_skip_all(&recording, error);
    if (info)
        kn_sized_give(info, size, &recording.info, sizeof recording.info);
    kn_recording_close(&recording);
    kn_input_close(input);
    kn_stop_close(&stop);
    return status;
}

kn_status kn_recording_describe(const char *path, kn_recording_info *info, size_t size,
                                kn_error *error) {
    return read_file(path, (request){0}, info, size, error);
}

kn_status kn_replay_until(const char *path, kn_model *model, const kn_pipeline_settings *settings,
                          double time, kn_recording_info *info, size_t size, kn_error *error) {
    return read_file(path, (request){model, settings, .until = time}, info, size, error);
}

kn_status kn_replay(const char *path, kn_model *model, const kn_pipeline_settings *settings,
                    kn_recording_info *info, size_t size, kn_error *error) {
    return kn_replay_until(path, model, settings, INFINITY, info, size, error);
}

kn_status kn_replay_undamaged(const char *path, kn_model *model,
                              const kn_pipeline_settings *settings, kn_error *damage,
                              kn_error *error) {
    return read_file(path, (request){model, settings, INFINITY, damage}, NULL, 0, error);
}
