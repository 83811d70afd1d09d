#include "net/server/rewards.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "net/server/labels.h"
#include "pipeline/core/internal.h"

const char *const kn_outcome_names[KN_UNKNOWN + 1] = {"learned", "duplicate", "expired", "unknown"};

#define NO_SEQUENCE UINT64_MAX

kn_status kn_rewards_check_learning(const kn_rewards *self, kn_error *error) {
    if (!kn_pipeline_mode(self->pipeline)->learns)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this server only reads, and takes no rewards");
    return KN_OK;
}

void kn_rewards_close(kn_rewards *self) {
    kn_search_close(self->search);
    kn_bytes_free(&self->unpacked);
    kn_bytes_free(&self->records);
    kn_bytes_free(&self->earlier);
}

static void find_lookalikes(kn_rewards *self) {
    for (; self->compared < self->writer->classes; self->compared++) {
        const char *name = kn_pipeline_class_name(self->pipeline, self->compared);
        uint32_t *first = &self->first_alike[self->compared];
        while (!kn_names_look_alike(name, kn_pipeline_class_name(self->pipeline, *first)))
            ++*first;
    }
}

static void warn_if_lookalike(kn_rewards *self, const char *name, uint32_t class_index) {
    find_lookalikes(self);
    if (self->first_alike[class_index] == class_index)
        return;
    snprintf(self->warning, sizeof self->warning,
             "the label \"%s\" is learned as a class of its own, apart from the class \"%s\"", name,
             kn_pipeline_class_name(self->pipeline, self->first_alike[class_index]));
    kn_log_warning(self->replies->log, self->warning);
}

/* A label that comes too late, or for no answer, must not leave a class behind. */
static kn_status find_class(kn_rewards *self, const char *name, kn_reward *reward,
                            kn_error *error) {
    reward->class_index = 0;
    if (kn_pipeline_foresee(self->pipeline, *reward) != KN_LEARNED)
        return KN_AGAIN;
    KN_TRY(kn_pipeline_class(self->pipeline, name, &reward->class_index, error));
    KN_TRY(kn_answer_writer_refresh(self->writer, error));
    warn_if_lookalike(self, name, reward->class_index);
    return KN_OK;
}

static void add_to_curve(kn_curve *curve, bool is_right) {
    if (curve->verdicts >> curve->shift == KN_CURVE_POINTS) {
        for (size_t i = 0; i < KN_CURVE_POINTS; i++)
            curve->right[i] =
                2 * i < KN_CURVE_POINTS ? curve->right[2 * i] + curve->right[2 * i + 1] : 0;
        curve->shift++;
    }
    curve->right[curve->verdicts++ >> curve->shift] += is_right;
}

static void count_learned(kn_rewards *self, kn_reward reward, kn_judgement earlier) {
    self->judged += earlier == KN_UNJUDGED;
    if (reward.verdict == KN_NONE || earlier == KN_PUNISHED)
        return;
    uint32_t answer = kn_history_at(self->history, reward.sequence)->class_index;
    add_to_curve(&self->curve, reward.verdict == KN_RIGHT ||
                                   (reward.verdict == KN_LABEL && reward.class_index == answer));
}

kn_status kn_rewards_offer(kn_rewards *self, const kn_reward *rewards, size_t count,
                           uint8_t *outcomes, uint8_t *earlier, kn_error *error) {
    KN_TRY(kn_pipeline_offer_noting(self->pipeline, rewards, count, outcomes, earlier, error));
    for (size_t i = 0; i < count; i++) {
        self->replies->log->counts.rewards[outcomes[i]]++;
        if (outcomes[i] == KN_LEARNED)
            count_learned(self, rewards[i], (kn_judgement)earlier[i]);
    }
    return KN_OK;
}

/* --- One, in JSON --- */

static kn_status read_verdict(const json_t *value, uint32_t *verdict, kn_error *error) {
    const char *text = json_string_value(value);
    if (json_is_number(value) || json_is_boolean(value))
        *verdict = json_number_value(value) > 0 || json_is_true(value) ? KN_RIGHT : KN_WRONG;
    else if (json_is_null(value) || (text && strcmp(text, "none") == 0))
        *verdict = KN_NONE;
    else
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "a reward needs \"reward\", as a number, true, false or null, or \"label\"");
    return KN_OK;
}

kn_status kn_read_reading_reward(const json_t *request, const char **text, uint32_t *verdict,
                                 kn_error *error) {
    const json_t *label = json_object_get(request, "label");
    *text = json_string_value(label);
    *verdict = KN_LABEL;
    if (!label || json_is_null(label))
        return read_verdict(json_object_get(request, "reward"), verdict, error);
    if (!*text) /* as a JSON number, 007.50 would have lost its zeros */
        return KN_FAIL(error, KN_ERR_FORMAT, "a reading's label must be its text, as a string");
    return KN_OK;
}

static kn_status read_label(kn_rewards *self, const json_t *label, kn_reward *reward,
                            kn_error *error) {
    char digits[KN_NUMBER_NAME_SIZE];
    const char *name = kn_label_name(label, digits);
    if (!name)
        return KN_FAIL(error, KN_ERR_FORMAT, "a label must be a string or a whole number");
    reward->verdict = KN_LABEL;
    kn_status status = find_class(self, name, reward, error);
    return status == KN_AGAIN ? KN_OK : status;
}

/* The count of lessons, if they were asked for. Where there can be none, the reward still holds. */
static json_t *rehearse(kn_rewards *self, const json_t *request, kn_reward reward,
                        uint8_t outcome) {
    if (!json_is_true(json_object_get(request, "rehearse")))
        return NULL;
    uint32_t lessons = 0;
    uint64_t start = kn_now();
    if (outcome == KN_LEARNED)
        kn_pipeline_rehearse(self->pipeline, reward.sequence, &lessons, NULL);
    self->rehearsing += kn_now() - start;
    return json_integer(lessons);
}

kn_status kn_reward_json(kn_rewards *self, kn_requester requester, const json_t *request,
                         kn_error *error) {
    const json_t *label = json_object_get(request, "label");
    const char *id = json_string_value(json_object_get(request, "id"));
    kn_reward reward = {0};
    uint8_t outcome, earlier;
    KN_TRY(kn_rewards_check_learning(self, error));
    *self->warning = '\0';
    if (!id)
        return KN_FAIL(error, KN_ERR_FORMAT, "a reward needs the answer's \"id\", a string");
    bool is_ours = kn_pipeline_sequence(self->pipeline, id, &reward.sequence, NULL) == KN_OK;
    if (!is_ours)
        reward.sequence = NO_SEQUENCE;
    if (label && !json_is_null(label))
        KN_TRY(read_label(self, label, &reward, error));
    else
        KN_TRY(read_verdict(json_object_get(request, "reward"), &reward.verdict, error));
    KN_TRY(kn_rewards_offer(self, &reward, 1, &outcome, &earlier, error));
    const char *cause = is_ours ? "no answer with that id has been given"
                                : "that id was never given, or is from before a restart";
    kn_reply_json(self->replies, requester,
                  json_pack("{ss ss ss* ss* so*}", "status", kn_outcome_names[outcome], "id", id,
                            "error", outcome == KN_UNKNOWN ? cause : NULL, "warning",
                            *self->warning ? self->warning : NULL, "rehearsed",
                            rehearse(self, request, reward, outcome)));
    return KN_OK;
}

/* --- Many, in binary --- */

static kn_status check_records(const kn_reward *rewards, size_t count, const kn_wire_names *labels,
                               kn_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (rewards[i].verdict > KN_LABEL)
            return KN_FAIL(error, KN_ERR_FORMAT, "reward %zu has the unknown verdict %u", i,
                           rewards[i].verdict);
        if (rewards[i].verdict == KN_LABEL && rewards[i].class_index >= labels->count)
            return KN_FAIL(error, KN_ERR_FORMAT, "reward %zu has label %u, but %u names follow", i,
                           rewards[i].class_index, labels->count);
    }
    return KN_OK;
}

static kn_status find_classes(kn_rewards *self, kn_reward *rewards, size_t count,
                              const kn_wire_names *labels, kn_error *error) {
    uint32_t found[KN_MAX_CLASSES] = {0}; /* one more than the class */
    for (kn_reward *reward = rewards; reward < rewards + count; reward++) {
        uint32_t label = reward->class_index;
        if (reward->verdict != KN_LABEL)
            continue;
        if (found[label]) {
            reward->class_index = found[label] - 1;
            continue;
        }
        kn_status status = find_class(self, labels->items[label], reward, error);
        if (status == KN_OK)
            found[label] = reward->class_index + 1;
        else if (status != KN_AGAIN)
            return status;
    }
    return KN_OK;
}

kn_status kn_reward_binary(kn_rewards *self, kn_requester requester, const kn_wire_header *header,
                           kn_view payload, kn_error *error) {
    size_t count = header->count, size = count * sizeof(kn_reward);
    kn_wire_names labels;
    KN_TRY(kn_rewards_check_learning(self, error));
    *self->warning = '\0';
    KN_TRY(
        kn_wire_open_payload(header, size, KN_MOST_NAME_BYTES, &payload, &self->unpacked, error));
    KN_TRY(kn_wire_read_names(payload, size, &labels, error));
    kn_reward *rewards = kn_bytes_extend(kn_bytes_reset(&self->records), size);
    uint8_t *outcomes = kn_bytes_extend(kn_bytes_reset(&self->replies->payload), count);
    uint8_t *earlier = kn_bytes_extend(kn_bytes_reset(&self->earlier), count);
    if (!rewards || !outcomes || !earlier)
        return KN_FAIL_MEMORY(error, "the rewards");
    memcpy(rewards, payload.data, size);
    for (size_t i = 0; header->run != self->replies->run && i < count; i++)
        rewards[i].sequence = NO_SEQUENCE;
    KN_TRY(check_records(rewards, count, &labels, error));
    KN_TRY(find_classes(self, rewards, count, &labels, error));
    KN_TRY(kn_rewards_offer(self, rewards, count, outcomes, earlier, error));
    kn_wire_header reply = kn_wire_header_for(KN_WIRE_OUTCOMES, count, self->replies->run);
    reply.ref = header->ref;
    bool warns = *self->warning && header->flags & KN_WIRE_WARNINGS;
    kn_reply_binary(self->replies, requester.route, reply, &self->replies->payload,
                    warns ? self->warning : NULL);
    return KN_OK;
}
