#include "producers/numbers/truth.h"

#include <string.h>

#include "base/arith.h"
#include "base/error.h"

static kn_status refuse(const char *text, const char *cause, kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT, "the reading '%.64s' %s", text, cause);
}

/* What a character that is no digit says of the next one; 0 if it has no place in a number. */
static uint16_t mark_of(char character, uint16_t marks) {
    if (character == ' ')
        return KN_HINT_STARTS_NUMBER;
    if (character == '-' && marks == KN_HINT_STARTS_NUMBER)
        return marks | KN_HINT_AFTER_MINUS;
    bool is_point = character == '.' || character == ',';
    return is_point && !(marks & KN_HINT_AFTER_POINT) ? marks | KN_HINT_AFTER_POINT : 0;
}

kn_status kn_truth_parse(const char *text, bool has_pattern, kn_truth *truth, kn_error *error) {
    uint16_t marks = KN_HINT_STARTS_NUMBER;
    size_t in_number = truth->count = 0;
    if (strlen(text) > KN_MAX_READING)
        return KN_FAIL(error, KN_ERR_FORMAT, "a reading has at most %d bytes, not %zu",
                       KN_MAX_READING, strlen(text));
    for (const char *at = text; *at; at++) {
        if (*at < '0' || *at > '9') {
            if (!has_pattern && !(marks = mark_of(*at, marks)))
                return refuse(text, "has more than digits, signs, points and spaces", error);
            continue;
        }
        in_number = marks & KN_HINT_STARTS_NUMBER ? 1 : in_number + 1;
        if (in_number > KN_MAX_PATTERN_DIGITS)
            return KN_FAIL(error, KN_ERR_FORMAT, "a number that is taught has at most %d digits",
                           KN_MAX_PATTERN_DIGITS);
        truth->digits[truth->count] = (uint8_t)(*at - '0');
        truth->marks[truth->count++] = marks;
        marks = 0;
    }
    return truth->count ? KN_OK : refuse(text, "has no digit", error);
}

void kn_truth_match(const kn_truth *truth, const kn_hint *hints, size_t count, int8_t *labels) {
    uint16_t edits[KN_MAX_READING + 1][KN_MAX_READING + 1];
    size_t found = KN_MIN(count, KN_MAX_READING), wanted = truth->count;
    memset(labels, -1, count);
    for (size_t i = 0; i <= found; i++)
        for (size_t j = 0; j <= wanted; j++) {
            if (!i || !j) {
                edits[i][j] = (uint16_t)(i + j);
                continue;
            }
            int paired = edits[i - 1][j - 1] + (hints[i - 1].digit != truth->digits[j - 1]);
            edits[i][j] = (uint16_t)KN_MIN(paired, KN_MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
        }
    while (found && wanted) {
        int here = edits[found][wanted];
        if (here ==
            edits[found - 1][wanted - 1] + (hints[found - 1].digit != truth->digits[wanted - 1]))
            labels[--found] = (int8_t)truth->digits[--wanted];
        else if (here == edits[found - 1][wanted] + 1)
            found--;
        else
            wanted--;
    }
}
