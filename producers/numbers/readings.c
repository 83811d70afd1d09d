/* From a picture's answered digits to its numbers: their text and their value. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/numbers/pattern.h"

#define DIGITS "0123456789"

/* For a mark that the detector passed over to count, when it has the picture to itself. */
#define LEAST_LONE_CONFIDENCE 0.5F

/* Of a digit that is too unsure to show. */
#define UNSURE "?"

static bool is_digit_name(const char *name) {
    return !name || (strchr(DIGITS, name[0]) && name[0] && !name[1]);
}

/* A mark that the detector took for no digit is part of a word, unless the model knows it. */
static bool is_shown(const kn_answered_digit *digit, size_t count) {
    bool is_passed_over =
        (digit->hint.flags & (KN_HINT_READ | KN_HINT_MAY_BE_SYMBOL)) == KN_HINT_MAY_BE_SYMBOL;
    return !is_passed_over || !is_digit_name(digit->name) ||
           (count == 1 && digit->confidence >= LEAST_LONE_CONFIDENCE);
}

/* --- Text --- */

static bool is_word(const char *name) {
    size_t characters = 0;
    for (; name && *name; name++)
        characters += (*name & 0xC0) != 0x80;
    return characters > 1;
}

static void put_name(FILE *out, const kn_answered_digit *digit) {
    fputs(digit->name ? digit->name : UNSURE, out);
}

static void spell_as_shown(FILE *out, const kn_answered_digit *digits, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i && (is_word(digits[i].name) || is_word(digits[i - 1].name)))
            fputc(' ', out);
        if (digits[i].hint.flags & KN_HINT_AFTER_POINT)
            fputc('.', out);
        put_name(out, &digits[i]);
    }
}

static void spell_sign(FILE *out, const kn_answered_digit *first) {
    if (first->hint.flags & KN_HINT_AFTER_MINUS)
        fputc('-', out);
}

/* A display fills its places from the right, so the first optional ones are those that are empty.
 */
static void spell_by_pattern(FILE *out, const char *text, kn_pattern pattern,
                             const kn_answered_digit *digits, size_t count) {
    const kn_answered_digit *first = digits;
    size_t absent = pattern.is_open ? 0 : pattern.most - count;
    for (; *text; text++) {
        if (*text == KN_OPTIONAL_PLACE && absent > 0) {
            absent--;
        } else if (*text == KN_DIGIT_PLACE || *text == KN_OPTIONAL_PLACE) {
            put_name(out, digits++);
        } else if (*text == KN_ANY_NUMBER) {
            spell_as_shown(out, digits, count - pattern.least + 1);
            digits += count - pattern.least + 1;
        } else if (*text == KN_SIGN_PLACE) {
            spell_sign(out, first);
        } else {
            fputc(*text == KN_ESCAPE ? *++text : *text, out);
        }
    }
}

static char *spell(const kn_answered_digit *digits, size_t count, const char *text,
                   kn_pattern pattern) {
    char *spelled = NULL;
    size_t size;
    FILE *out = open_memstream(&spelled, &size);
    if (!out)
        return NULL;
    /* A run that was stopped or skipped may have only some of a picture's digits. */
    if (text && count >= pattern.least && count <= pattern.most) {
        spell_by_pattern(out, text, pattern, digits, count);
    } else {
        spell_sign(out, digits);
        spell_as_shown(out, digits, count);
    }
    bool is_whole = !ferror(out);
    if (fclose(out) == 0 && is_whole)
        return spelled;
    free(spelled);
    return NULL;
}

/* --- Value --- */

/* One run of digits, with at most one point or comma. A pattern may put a unit on either side.
 * `value` has room for the text and two more bytes. */
static void write_value(const char *text, char *value) {
    const char *digits = text + strcspn(text, DIGITS), *start = digits;
    bool starts_at_point = start > text && (start[-1] == '.' || start[-1] == ',');
    size_t whole = starts_at_point ? 0 : strspn(digits, DIGITS);
    start -= starts_at_point;
    size_t places =
        start[whole] == '.' || start[whole] == ',' ? strspn(start + whole + 1, DIGITS) : 0;
    *value = '\0';
    if (!*digits || strpbrk(start + whole + (places ? places + 1 : 0), DIGITS))
        return;
    if (memchr(text, '-', (size_t)(start - text)))
        *value++ = '-';
    size_t zeros = whole ? KN_MIN(strspn(start, "0"), whole - 1) : 0;
    value = whole ? mempcpy(value, start + zeros, whole - zeros) : stpcpy(value, "0");
    if (places)
        value = mempcpy(stpcpy(value, "."), start + whole + 1, places);
    *value = '\0';
}

/* --- Readings --- */

void kn_reading_clear(kn_reading *reading) {
    free(reading->text);
    free(reading->value);
    reading->text = reading->value = NULL;
}

static kn_box around(kn_box box, const kn_box *other) {
    uint32_t left = KN_MIN(box.x, other->x), top = KN_MIN(box.y, other->y);
    return (kn_box){left, top, KN_MAX(box.x + box.width, other->x + other->width) - left,
                    KN_MAX(box.y + box.height, other->y + other->height) - top, box.row};
}

static kn_status describe(const kn_answered_digit *digits, size_t count, const char *text,
                          kn_pattern pattern, kn_reading *reading, kn_error *error) {
    bool is_number = true;
    reading->box = digits->box;
    reading->confidence = 1;
    for (size_t i = 0; i < count; i++) {
        reading->box = around(reading->box, &digits[i].box);
        reading->confidence *= digits[i].confidence;
        is_number &= digits[i].name && is_digit_name(digits[i].name);
    }
    reading->text = spell(digits, count, text, pattern);
    reading->value = reading->text ? calloc(strlen(reading->text) + 3, 1) : NULL;
    if (!reading->value) {
        kn_reading_clear(reading);
        return KN_FAIL_MEMORY(error, "a reading");
    }
    if (is_number)
        write_value(reading->text, reading->value);
    return KN_OK;
}

kn_status kn_next_reading(const kn_answered_digit *digits, size_t count, const char *pattern,
                          kn_reading *reading, kn_error *error) {
    kn_pattern parsed = {0};
    size_t first = reading->end;
    kn_reading_clear(reading);
    if (pattern)
        KN_TRY(kn_pattern_parse(pattern, &parsed, error));
    while (first < count && !is_shown(&digits[first], count))
        first++;
    if (first >= count)
        return KN_ENDED;
    size_t end = first + 1;
    while (end < count && !(digits[end].hint.flags & KN_HINT_STARTS_NUMBER) &&
           digits[end].box.row == digits[first].box.row && is_shown(&digits[end], count))
        end++;
    reading->first = first;
    reading->end = end;
    return describe(digits + first, end - first, pattern, parsed, reading, error);
}
