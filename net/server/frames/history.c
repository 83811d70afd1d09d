#include "net/server/frames/history.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"

enum { LEAST_PICTURES = 16384 };

kn_note *kn_note_create(const char *tag, const kn_box *boxes, size_t count) {
    size_t box_bytes = boxes ? count * sizeof *boxes : 0, tag_bytes = tag ? strlen(tag) + 1 : 0;
    kn_note *note = malloc(sizeof *note + box_bytes + tag_bytes);
    if (!note)
        return NULL;
    *note = (kn_note){.users = 1, .has_boxes = boxes != NULL};
    if (boxes)
        memcpy(note->boxes, boxes, box_bytes);
    if (tag)
        note->tag = memcpy((char *)note->boxes + box_bytes, tag, tag_bytes);
    return note;
}

void kn_note_release(kn_note *note) {
    if (note && --note->users == 0)
        free(note);
}

static uint64_t power_of_two_from(uint64_t least) {
    uint64_t power = 1;
    while (power < least)
        power *= 2;
    return power;
}

/* It holds all that can be rewarded, and the whole of a message until its last frame is answered.
 */
kn_status kn_ledger_open(kn_ledger *ledger, const kn_network *network,
                         const kn_pipeline_settings *settings, uint64_t sequence, kn_error *error) {
    uint64_t in_flight = (uint64_t)settings->batch * (settings->depth + 1);
    uint64_t kept = settings->learn && settings->live ? settings->keep : 0;
    *ledger = (kn_ledger){
        .capacity = power_of_two_from(KN_MAX(kept, KN_MAX_RECORDS) + in_flight),
        .picture_capacity = power_of_two_from(KN_MAX(in_flight, LEAST_PICTURES)),
        .width = network->width,
        .height = network->height,
        .picture_bytes = KN_MAX(network->width, sizeof(uint64_t)) * network->height,
        .pictures_from = UINT64_MAX,
    };
    ledger->first = ledger->admitted = ledger->answered = ledger->judged = sequence;
    ledger->entries = kn_alloc(ledger->capacity * sizeof *ledger->entries);
    ledger->pictures = kn_alloc(ledger->picture_capacity * ledger->picture_bytes);
    return ledger->entries && ledger->pictures ? KN_OK : KN_FAIL_MEMORY(error, "the answers");
}

void kn_ledger_close(kn_ledger *ledger) {
    for (uint64_t sequence = kn_ledger_oldest(ledger, false); sequence < ledger->admitted;)
        kn_note_release(kn_ledger_at(ledger, sequence++)->note);
    kn_free(ledger->entries);
    kn_free(ledger->pictures);
}

static uint8_t *picture_at(const kn_ledger *ledger, uint64_t sequence) {
    return ledger->pictures + (sequence & (ledger->picture_capacity - 1)) * ledger->picture_bytes;
}

void kn_ledger_admit(kn_ledger *ledger, const uint8_t *frames, size_t frame_bytes, bool are_packed,
                     const uint64_t *tags, kn_note *note, size_t count) {
    size_t kept_bytes = are_packed ? ledger->height * sizeof(uint64_t) : frame_bytes;
    if (note)
        note->users += (uint32_t)count;
    for (size_t i = 0; i < count; i++, ledger->admitted++) {
        kn_ledger_entry *entry = kn_ledger_at(ledger, ledger->admitted);
        kn_note_release(entry->note);
        *entry = (kn_ledger_entry){.tag = tags[i], .note = note, .is_packed = are_packed};
        if (ledger->admitted >= ledger->pictures_from)
            memcpy(picture_at(ledger, ledger->admitted), frames + i * frame_bytes, kept_bytes);
    }
}

void kn_ledger_answer(kn_ledger *ledger, const kn_answer *answers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        kn_ledger_entry *entry = kn_ledger_at(ledger, ledger->answered++);
        entry->class_index = (uint16_t)answers[i].class_index;
        entry->confidence = answers[i].confidence;
    }
}

uint64_t kn_ledger_oldest(const kn_ledger *ledger, bool with_picture) {
    uint64_t capacity = with_picture ? ledger->picture_capacity : ledger->capacity;
    uint64_t oldest = ledger->admitted - KN_MIN(capacity, ledger->admitted - ledger->first);
    return with_picture ? KN_MAX(oldest, ledger->pictures_from) : oldest;
}

bool kn_ledger_advance(kn_ledger *ledger, uint64_t least) {
    uint64_t before = ledger->judged;
    ledger->judged = KN_MAX(before, KN_MIN(least, ledger->answered));
    while (ledger->judged < ledger->answered && kn_ledger_at(ledger, ledger->judged)->is_judged)
        ledger->judged++;
    return ledger->judged != before;
}

kn_answer kn_ledger_recall(const kn_ledger *ledger, uint64_t sequence) {
    const kn_ledger_entry *entry = kn_ledger_at(ledger, sequence);
    return (kn_answer){sequence, entry->tag, entry->class_index, entry->confidence};
}

void kn_ledger_picture(const kn_ledger *ledger, uint64_t sequence, uint8_t *pixels) {
    const uint8_t *kept = picture_at(ledger, sequence);
    if (!kn_ledger_at(ledger, sequence)->is_packed) {
        memcpy(pixels, kept, (size_t)ledger->width * ledger->height);
        return;
    }
    for (uint32_t y = 0; y < ledger->height; y++)
        for (uint32_t x = 0; x < ledger->width; x++)
            *pixels++ = kept[y * sizeof(uint64_t) + x / 8] >> x % 8 & 1 ? UINT8_MAX : 0;
}
