/* Rewards, from either form of message to the pipeline, and their outcomes back. */
#include <stdio.h>
#include <string.h>

#include "net/server/server.h"

const char *const kn_outcome_names[KN_UNKNOWN + 1] = {"learned", "duplicate", "expired", "unknown"};

#define NO_SEQUENCE UINT64_MAX

static kn_status check_learning(const kn_server *server, kn_error *error) {
    if (server->mode == KN_MODE_READING)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this server only reads, and takes no rewards");
    return KN_OK;
}

static uint64_t oldest_kept(const kn_server *server) {
    uint64_t submitted = server->ledger.admitted - server->intake.filled;
    return server->mode == KN_MODE_LIVE ? submitted - KN_MIN(submitted, server->used.keep) : 0;
}

static bool is_open(const kn_server *server, uint64_t sequence) {
    const kn_ledger *ledger = &server->ledger;
    return sequence < ledger->answered &&
           sequence >= KN_MAX(kn_ledger_oldest(ledger, false), oldest_kept(server)) &&
           !kn_ledger_at(ledger, sequence)->is_settled;
}

/* A label that comes too late, or for no answer, must not leave a class behind. */
static kn_status find_class(kn_server *server, const char *name, kn_reward *reward,
                            kn_error *error) {
    reward->class_index = 0;
    if (!is_open(server, reward->sequence))
        return KN_AGAIN;
    KN_TRY(kn_pipeline_class(server->pipeline, name, &reward->class_index, error));
    return kn_classes_refresh(server, error);
}

static void mark_judged(kn_server *server, kn_reward reward) {
    kn_ledger_entry *entry = kn_ledger_at(&server->ledger, reward.sequence);
    if (reward.verdict != KN_NONE && !entry->is_scored)
        kn_curve_add(&server->meters.curve,
                     reward.verdict == KN_RIGHT ||
                         (reward.verdict == KN_LABEL && reward.class_index == entry->class_index));
    entry->is_scored |= reward.verdict != KN_NONE;
    server->meters.judged += !entry->is_judged;
    entry->is_judged = true;
    entry->is_settled =
        server->mode == KN_MODE_EXACT || reward.verdict == KN_RIGHT || reward.verdict == KN_LABEL;
}

static kn_status offer(kn_server *server, const kn_reward *rewards, size_t count, uint8_t *outcomes,
                       kn_error *error) {
    KN_TRY(kn_pipeline_offer(server->pipeline, rewards, count, outcomes, error));
    uint64_t learned = server->counts.rewards[KN_LEARNED];
    for (size_t i = 0; i < count; i++) {
        server->counts.rewards[outcomes[i]]++;
        if (outcomes[i] == KN_LEARNED)
            mark_judged(server, rewards[i]);
    }
    bool moved = kn_ledger_advance(&server->ledger, oldest_kept(server));
    if (moved || (server->mode == KN_MODE_LIVE && server->counts.rewards[KN_LEARNED] > learned))
        server->progress_at = kn_now();
    server->has_had_judge |= server->counts.rewards[KN_LEARNED] > 0;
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

static kn_status read_label(kn_server *server, const json_t *label, kn_reward *reward,
                            kn_error *error) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(label));
    const char *name = json_is_integer(label) ? digits : json_string_value(label);
    if (!name)
        return KN_FAIL(error, KN_ERR_FORMAT, "a label must be a string or a whole number");
    reward->verdict = KN_LABEL;
    kn_status status = find_class(server, name, reward, error);
    return status == KN_AGAIN ? KN_OK : status;
}

/* The count of lessons, if they were asked for. Where there can be none, the reward still holds. */
static json_t *rehearse(kn_server *server, const json_t *request, kn_reward reward,
                        uint8_t outcome) {
    if (!json_is_true(json_object_get(request, "rehearse")))
        return NULL;
    uint32_t lessons = 0;
    uint64_t start = kn_now();
    if (outcome == KN_LEARNED)
        kn_pipeline_rehearse(server->pipeline, reward.sequence, &lessons, NULL);
    server->meters.rehearsing += kn_now() - start;
    return json_integer(lessons);
}

kn_status kn_reward_json(kn_server *server, kn_asker asker, const json_t *request,
                         kn_error *error) {
    const json_t *label = json_object_get(request, "label");
    const char *id = json_string_value(json_object_get(request, "id"));
    kn_reward reward = {0};
    uint8_t outcome;
    KN_TRY(check_learning(server, error));
    if (!id)
        return KN_FAIL(error, KN_ERR_FORMAT, "a reward needs the answer's \"id\", a string");
    bool is_ours = kn_pipeline_sequence(server->pipeline, id, &reward.sequence, NULL) == KN_OK;
    if (!is_ours)
        reward.sequence = NO_SEQUENCE;
    if (label && !json_is_null(label))
        KN_TRY(read_label(server, label, &reward, error));
    else
        KN_TRY(read_verdict(json_object_get(request, "reward"), &reward.verdict, error));
    KN_TRY(offer(server, &reward, 1, &outcome, error));
    const char *cause = is_ours ? "no answer with that id has been given"
                                : "that id was never given, or is from before a restart";
    kn_reply_json(server, asker,
                  json_pack("{ss ss ss* so*}", "status", kn_outcome_names[outcome], "id", id,
                            "error", outcome == KN_UNKNOWN ? cause : NULL, "rehearsed",
                            rehearse(server, request, reward, outcome)));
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

static kn_status find_classes(kn_server *server, kn_reward *rewards, size_t count,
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
        kn_status status = find_class(server, labels->items[label], reward, error);
        if (status == KN_OK)
            found[label] = reward->class_index + 1;
        else if (status != KN_AGAIN)
            return status;
    }
    return KN_OK;
}

kn_status kn_reward_binary(kn_server *server, kn_asker asker, const kn_wire_header *header,
                           kn_view payload, kn_error *error) {
    size_t count = header->count, size = count * sizeof(kn_reward);
    kn_wire_names labels;
    KN_TRY(check_learning(server, error));
    KN_TRY(
        kn_wire_open_payload(header, size, KN_MOST_NAME_BYTES, &payload, &server->unpacked, error));
    KN_TRY(kn_wire_read_names(payload, size, &labels, error));
    kn_reward *rewards = kn_bytes_extend(kn_bytes_reset(&server->rewards), size);
    uint8_t *outcomes = kn_bytes_extend(kn_bytes_reset(&server->payload), count);
    if (!rewards || !outcomes)
        return KN_FAIL_MEMORY(error, "the rewards");
    memcpy(rewards, payload.data, size);
    for (size_t i = 0; header->run != server->framer.run && i < count; i++)
        rewards[i].sequence = NO_SEQUENCE;
    KN_TRY(check_records(rewards, count, &labels, error));
    KN_TRY(find_classes(server, rewards, count, &labels, error));
    KN_TRY(offer(server, rewards, count, outcomes, error));
    kn_wire_header reply = kn_wire_header_for(KN_WIRE_OUTCOMES, count, server->framer.run);
    reply.ref = header->ref;
    kn_reply_binary(server, asker.route, reply, &server->payload);
    return KN_OK;
}
