#include "producers/source/labels.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"
#include "producers/tables/lines.h"

#define CHUNK 1024
#define HANDFUL 32  /* fewer frames than this are never called sorted */
#define LONG_RUN 64 /* one run of this length can be enough */

_Static_assert(KN_MAX_CLASSES <= UINT8_MAX + 1, "a class's code is one byte");

void kn_labels_init(kn_labels *labels) {
    *labels = (kn_labels){.codes.allowance = KN_MEBIBYTE};
}

void kn_labels_clear(kn_labels *labels) {
    kn_spool_clear(&labels->codes);
}

kn_status kn_check_label_name(const char *text, bool *is_valid, kn_error *error) {
    *is_valid = *text && strlen(text) <= KN_MAX_NAME;
    return *is_valid ? kn_check_plain_text(text, is_valid, error) : KN_OK;
}

/* A label that is looked up: text, or else a number. */
typedef struct key {
    const char *text;
    int64_t value;
} key;

static key key_of(const char *name) {
    char written[24];
    int64_t value = strtoll(name, NULL, 10);
    snprintf(written, sizeof written, "%" PRId64, value);
    return (key){strcmp(written, name) == 0 ? NULL : name, value};
}

static int compare(const kn_label_class *entry, key wanted) {
    if (entry->is_text != (wanted.text != NULL))
        return entry->is_text ? 1 : -1;
    if (wanted.text)
        return strcmp(entry->name, wanted.text);
    return (entry->value > wanted.value) - (entry->value < wanted.value);
}

/* For a key with no class, where one would go. */
static uint32_t find(const kn_labels *labels, key wanted) {
    uint32_t low = 0, high = labels->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (compare(&labels->classes[middle], wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_at(const kn_labels *labels, uint32_t place, key wanted) {
    return place < labels->count && compare(&labels->classes[place], wanted) == 0;
}

static kn_status find_or_add(kn_labels *labels, key wanted, const char *owner, uint8_t *code,
                             kn_error *error) {
    uint32_t place = find(labels, wanted);
    kn_label_class *entry = &labels->classes[place];
    if (is_at(labels, place, wanted)) {
        *code = entry->code;
        return KN_OK;
    }
    if (labels->count == KN_MAX_CLASSES)
        return KN_FAIL(error, KN_ERR_LIMIT, "%s: makes more than %d distinct labels", owner,
                       KN_MAX_CLASSES);
    memmove(entry + 1, entry, (labels->count - place) * sizeof *entry);
    *code = (uint8_t)labels->count++;
    *entry = (kn_label_class){.is_text = wanted.text, .value = wanted.value, .code = *code};
    if (wanted.text)
        snprintf(entry->name, sizeof entry->name, "%s", wanted.text);
    else
        snprintf(entry->name, sizeof entry->name, "%" PRId64, wanted.value);
    for (uint32_t i = place; i < labels->count; i++)
        labels->class_of_code[labels->classes[i].code] = (uint8_t)i;
    return KN_OK;
}

static void count_frame(kn_labels *labels, uint8_t code) {
    kn_label_class *entry = &labels->classes[labels->class_of_code[code]];
    if (!labels->runs || code != labels->run_code) {
        labels->runs++;
        labels->run_code = code;
        labels->run_length = 0;
    }
    labels->run_length++;
    entry->frames++;
    entry->longest_run = KN_MAX(entry->longest_run, labels->run_length);
}

kn_status kn_labels_append_codes(kn_labels *labels, const uint8_t *codes, size_t count,
                                 const char *owner, kn_error *error) {
    for (size_t i = 0; i < count; i++)
        count_frame(labels, codes[i]);
    return kn_spool_append(&labels->codes, codes, count, owner, error);
}

kn_status kn_labels_code_number(kn_labels *labels, int64_t value, const char *owner, uint8_t *code,
                                kn_error *error) {
    return find_or_add(labels, (key){NULL, value}, owner, code, error);
}

kn_status kn_labels_append_number(kn_labels *labels, double value, const char *owner,
                                  kn_error *error) {
    uint8_t code;
    if (!(fabs(value) < 1e15) || value != floor(value))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: label %" PRIu64 " is %g; a number that is a label must be whole", owner,
                       labels->codes.size + 1, value);
    KN_TRY(kn_labels_code_number(labels, (int64_t)value, owner, &code, error));
    return kn_labels_append_codes(labels, &code, 1, owner, error);
}

kn_status kn_labels_append_text(kn_labels *labels, const char *text, const char *owner,
                                kn_error *error) {
    uint8_t code;
    key wanted = key_of(text);
    bool is_valid = is_at(labels, find(labels, wanted), wanted); /* so a name is decoded once */
    if (!is_valid)
        KN_TRY(kn_check_label_name(text, &is_valid, error));
    if (!is_valid)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: label %" PRIu64 " is '%.70s'; a label is 1 to %d bytes of UTF-8 text",
                       owner, labels->codes.size + 1, text, KN_MAX_NAME);
    KN_TRY(find_or_add(labels, wanted, owner, &code, error));
    return kn_labels_append_codes(labels, &code, 1, owner, error);
}

kn_status kn_labels_append_cell(kn_labels *labels, const char *cell, const char *owner,
                                kn_error *error) {
    double value = kn_cell_number(cell);
    return isnan(value) ? kn_labels_append_text(labels, cell, owner, error)
                        : kn_labels_append_number(labels, value, owner, error);
}

kn_status kn_labels_check_count(const char *owner, uint64_t count, const kn_reader *reader,
                                kn_error *error) {
    if (!reader || count == reader->frames)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: has %" PRIu64 " labels, but %s has %" PRIu64 " %s",
                   owner, count, reader->name, reader->frames, kn_reader_noun(reader));
}

kn_status kn_labels_append_all(kn_labels *labels, const kn_labels *more, const char *owner,
                               kn_error *error) {
    uint8_t ours[KN_MAX_CLASSES] = {0}, codes[CHUNK];
    for (const kn_label_class *entry = more->classes; entry < more->classes + more->count; entry++)
        KN_TRY(find_or_add(labels, key_of(entry->name), owner, &ours[entry->code], error));
    for (uint64_t done = 0; done < more->codes.size; done += CHUNK) {
        size_t size = (size_t)KN_MIN(more->codes.size - done, CHUNK);
        KN_TRY(kn_spool_read(&more->codes, done, codes, size, error));
        for (size_t i = 0; i < size; i++)
            codes[i] = ours[codes[i]];
        KN_TRY(kn_labels_append_codes(labels, codes, size, owner, error));
    }
    return KN_OK;
}

kn_status kn_labels_adopt(kn_labels *labels, const kn_reader *reader, uint8_t *codes,
                          kn_error *error) {
    for (uint32_t i = 0; i < reader->own_labels; i++) {
        key own = reader->own_names ? key_of(reader->own_names[i]) : (key){NULL, i};
        KN_TRY(find_or_add(labels, own, reader->name, &codes[i], error));
    }
    return KN_OK;
}

kn_status kn_labels_give(const kn_labels *labels, uint64_t first, kn_origin *origins, size_t count,
                         kn_error *error) {
    uint8_t codes[CHUNK];
    for (size_t done = 0; done < count; done += CHUNK) {
        size_t size = KN_MIN(count - done, CHUNK);
        KN_TRY(kn_spool_read(&labels->codes, first + done, codes, size, error));
        for (size_t i = 0; i < size; i++)
            origins[done + i].label = labels->class_of_code[codes[i]];
    }
    return KN_OK;
}

/* By squaring and not by pow(), whose last bit differs between machines. */
static double power(double base, uint64_t exponent) {
    double result = 1;
    for (; exponent; exponent /= 2) {
        result *= exponent % 2 ? base : 1;
        base *= base;
    }
    return result;
}

/* Either of two signs: the label changes less than a quarter as often as it would in a random
 * order, or there is a long run that a random order has less than one chance in a million to give.
 * The second finds a sorted part among mixed ones. */
bool kn_labels_sorted(const kn_labels *labels) {
    if (labels->codes.size < HANDFUL)
        return false;
    double frames = (double)labels->codes.size, expected_changes = 0;
    for (uint32_t i = 0; i < labels->count; i++) {
        const kn_label_class *entry = &labels->classes[i];
        double share = (double)entry->frames / frames;
        if (entry->longest_run >= LONG_RUN && frames * power(share, entry->longest_run) < 1e-6)
            return true;
        expected_changes += (double)entry->frames * (1 - share);
    }
    return 4 * (double)(labels->runs - 1) < expected_changes;
}
