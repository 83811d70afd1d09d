#include "net/server/rewards.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "net/server/frames/readings.h"
#include "net/server/labels.h"
#include "pipeline/core/internal.h"

const char *const kn_outcome_names[KN_UNKNOWN + 1] = {"learned", "duplicate", "expired", "unknown"};

#define NO_SEQUENCE UINT64_MAX

void kn_rewards_close(kn_rewards *self) {
    kn_search_close(self->search);
    kn_bytes_free(&self->unpacked);
    kn_bytes_free(&self->records);
    kn_bytes_free(&self->taken);
    kn_bytes_free(&self->outcomes);
}

void kn_rewards_forget_classes(kn_rewards *self) {
    memset(self->first_alike, 0, sizeof self->first_alike);
    self->compared = 0;
}

kn_reward *kn_rewards_room(kn_rewards *self, size_t count) {
    return kn_bytes_extend(kn_bytes_reset(&self->records), count * sizeof(kn_reward));
}

kn_outcome kn_rewards_foresee(const kn_rewards *self, kn_reward reward) {
    reward.verdict |= self->verdicts.bits;
    return kn_pipeline_foresee(self->pipeline, reward);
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
    snprintf(self->verdicts.warning, sizeof self->verdicts.warning,
             "the label \"%s\" is learned as a class of its own, apart from the class \"%s\"", name,
             kn_pipeline_class_name(self->pipeline, self->first_alike[class_index]));
    kn_log_warning(self->replies->log, self->verdicts.warning);
}

/* A label that comes too late, or for no answer, must not leave a class behind. */
static kn_status find_class(kn_rewards *self, const char *name, kn_reward *reward,
                            kn_error *error) {
    reward->class_index = 0;
    if (kn_rewards_foresee(self, *reward) != KN_LEARNED)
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

static void count_learned(kn_rewards *self, kn_reward reward, kn_taken_reward taken) {
    self->judged += taken.earlier == KN_UNJUDGED;
    if (taken.verdict == KN_NONE || taken.earlier > KN_NO_OPINION)
        return;
    uint32_t answer = kn_history_at(self->history, reward.sequence)->class_index;
    add_to_curve(&self->curve, taken.verdict == KN_RIGHT ||
                                   (taken.verdict == KN_LABEL && reward.class_index == answer));
}

kn_status kn_rewards_offer(kn_rewards *self, kn_reward *rewards, size_t count, kn_error *error) {
    uint8_t *outcomes = kn_bytes_extend(kn_bytes_reset(&self->outcomes), count);
    kn_taken_reward *taken = kn_bytes_extend(kn_bytes_reset(&self->taken), count * sizeof *taken);
    if (!outcomes || !taken)
        return KN_FAIL_MEMORY(error, "the rewards");
    for (size_t i = 0; i < count; i++)
        rewards[i].verdict |= self->verdicts.bits;
    KN_TRY(kn_pipeline_offer_noting(self->pipeline, rewards, count, outcomes, taken, error));
    for (size_t i = 0; i < count; i++) {
        self->replies->log->counts.rewards[outcomes[i]]++;
        if (outcomes[i] == KN_LEARNED)
            count_learned(self, rewards[i], taken[i]);
    }
    kn_verdicts_take_warning(&self->verdicts);
    return KN_OK;
}

/* --- In JSON --- */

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

static uint64_t sequence_of(const kn_rewards *self, const char *id) {
    uint64_t sequence;
    return kn_pipeline_sequence(self->pipeline, id, &sequence, NULL) == KN_OK ? sequence
                                                                              : NO_SEQUENCE;
}

static const char *cause_if_unknown(kn_outcome outcome, uint64_t sequence) {
    return outcome != KN_UNKNOWN     ? NULL
           : sequence == NO_SEQUENCE ? "that id was never given, or is from before a restart"
                                     : "no answer with that id has been given";
}

static bool has_label(const json_t *request) {
    const json_t *label = json_object_get(request, "label");
    return label && !json_is_null(label);
}

static kn_status reward_one(kn_rewards *self, kn_requester requester, const json_t *request,
                            const char *id, kn_error *error) {
    kn_reward reward = {.sequence = sequence_of(self, id)};
    KN_TRY(has_label(request) ? read_label(self, json_object_get(request, "label"), &reward, error)
                              : kn_read_verdict(&self->verdicts, request, &reward.verdict, error));
    KN_TRY(kn_rewards_offer(self, &reward, 1, error));
    uint8_t outcome = self->outcomes.data[0];
    kn_reply_json(self->replies, requester,
                  json_pack("{ss ss ss* ss* so*}", "status", kn_outcome_names[outcome], "id", id,
                            "error", cause_if_unknown(outcome, reward.sequence), "warning",
                            kn_verdicts_warning(&self->verdicts), "rehearsed",
                            rehearse(self, request, reward, outcome)));
    return KN_OK;
}

static kn_status read_group(kn_rewards *self, const json_t *request, const json_t *ids,
                            kn_reward *rewards, kn_error *error) {
    if (has_label(request))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "\"ids\" share a verdict, not a label: send each label with its own id");
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        if (!id || kn_is_reading_id(id))
            return KN_FAIL(error, KN_ERR_FORMAT,
                           "each of \"ids\" must be an answer's id, a string");
        rewards[i] = (kn_reward){sequence_of(self, id), i ? KN_JOINED : 0, 0};
    }
    uint32_t verdict;
    KN_TRY(kn_read_verdict(&self->verdicts, request, &verdict, error));
    for (size_t i = 0; i < json_array_size(ids); i++)
        rewards[i].verdict |= verdict;
    return KN_OK;
}

/* The group's status is that of its worst id. */
static kn_status reward_group(kn_rewards *self, kn_requester requester, const json_t *request,
                              const json_t *ids, kn_error *error) {
    size_t count = json_array_size(ids), worst = 0;
    if (count == 0 || count > KN_MAX_RECORDS)
        return KN_FAIL(error, KN_ERR_LIMIT, "\"ids\" must be a list of 1 to %d ids",
                       KN_MAX_RECORDS);
    kn_reward *rewards = kn_rewards_room(self, count);
    if (!rewards)
        return KN_FAIL_MEMORY(error, "the rewards");
    KN_TRY(read_group(self, request, ids, rewards, error));
    KN_TRY(kn_rewards_offer(self, rewards, count, error));
    const uint8_t *outcomes = self->outcomes.data;
    json_t *statuses = json_array();
    bool has_taught = false;
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(statuses, json_string(kn_outcome_names[outcomes[i]]));
        worst = outcomes[i] > outcomes[worst] ? i : worst;
        has_taught |= outcomes[i] == KN_LEARNED;
    }
    kn_outcome outcome =
        has_taught && outcomes[worst] == KN_DUPLICATE ? KN_LEARNED : outcomes[worst];
    kn_reply_json(self->replies, requester,
                  json_pack("{ss so ss* ss*}", "status", kn_outcome_names[outcome], "statuses",
                            statuses, "error", cause_if_unknown(outcome, rewards[worst].sequence),
                            "warning", kn_verdicts_warning(&self->verdicts)));
    return KN_OK;
}

kn_status kn_reward_json(kn_rewards *self, kn_requester requester, const json_t *request,
                         kn_error *error) {
    const char *id = json_string_value(json_object_get(request, "id"));
    const json_t *ids = json_object_get(request, "ids");
    if (id)
        return reward_one(self, requester, request, id, error);
    if (ids)
        return reward_group(self, requester, request, ids, error);
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "a reward needs the answer's \"id\", a string, or a list of \"ids\"");
}

/* --- Many, in binary --- */

static kn_status check_records(const kn_reward *rewards, size_t count, const kn_wire_names *labels,
                               kn_error *error) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = rewards[i].verdict, verdict = bits & ~(KN_JOINED | KN_AMENDS);
        if (verdict > KN_LABEL)
            return KN_FAIL(error, KN_ERR_FORMAT, "reward %zu has the unknown verdict %u", i, bits);
        if (verdict == KN_LABEL && rewards[i].class_index >= labels->count)
            return KN_FAIL(error, KN_ERR_FORMAT, "reward %zu has label %u, but %u names follow", i,
                           rewards[i].class_index, labels->count);
        if (bits & KN_JOINED &&
            (i == 0 || verdict == KN_LABEL || (rewards[i - 1].verdict | KN_JOINED) != bits))
            return KN_FAIL(error, KN_ERR_FORMAT,
                           "reward %zu is joined, so it must follow one with the same verdict, "
                           "which cannot be a label",
                           i);
    }
    return KN_OK;
}

static kn_status find_classes(kn_rewards *self, kn_reward *rewards, size_t count,
                              const kn_wire_names *labels, kn_error *error) {
    uint32_t found[KN_MAX_CLASSES] = {0}; /* one more than the class */
    for (kn_reward *reward = rewards; reward < rewards + count; reward++) {
        uint32_t label = reward->class_index;
        if (kn_plain_verdict(*reward) != KN_LABEL)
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
    KN_TRY(
        kn_wire_open_payload(header, size, KN_MOST_NAME_BYTES, &payload, &self->unpacked, error));
    KN_TRY(kn_wire_read_names(payload, size, &labels, error));
    kn_reward *rewards = kn_rewards_room(self, count);
    if (!rewards)
        return KN_FAIL_MEMORY(error, "the rewards");
    memcpy(rewards, payload.data, size);
    for (size_t i = 0; header->run != self->replies->run && i < count; i++)
        rewards[i].sequence = NO_SEQUENCE;
    KN_TRY(check_records(rewards, count, &labels, error));
    KN_TRY(find_classes(self, rewards, count, &labels, error));
    KN_TRY(kn_rewards_offer(self, rewards, count, error));
    kn_wire_header reply = kn_wire_header_for(KN_WIRE_OUTCOMES, count, self->replies->run);
    reply.ref = header->ref;
    kn_reply_binary(self->replies, requester.route, reply, &self->outcomes,
                    header->flags & KN_WIRE_WARNINGS ? kn_verdicts_warning(&self->verdicts) : NULL);
    return KN_OK;
}
