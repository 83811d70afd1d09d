#include "net/server/labels.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *kn_label_name(const json_t *label, char digits[KN_NUMBER_NAME_SIZE]) {
    double real = json_real_value(label);
    if (json_is_integer(label))
        snprintf(digits, KN_NUMBER_NAME_SIZE, "%" JSON_INTEGER_FORMAT, json_integer_value(label));
    else if (json_is_real(label) && real == trunc(real))
        snprintf(digits, KN_NUMBER_NAME_SIZE, "%.0f", real == 0 ? 0.0 : real); /* not "-0" */
    else
        return json_string_value(label);
    return digits;
}

/* A space, a no-break space, and the byte-order mark that starts many a file of labels. */
static const char *const blanks[] = {" ", "\xC2\xA0", "\xEF\xBB\xBF"};

typedef struct span {
    const char *start, *end;
} span;

static span trim(span text) {
    for (size_t i = 0; i < sizeof blanks / sizeof *blanks;) {
        size_t size = strlen(blanks[i]);
        bool fits = (size_t)(text.end - text.start) >= size;
        bool leads = fits && memcmp(text.start, blanks[i], size) == 0;
        bool trails = fits && !leads && memcmp(text.end - size, blanks[i], size) == 0;
        text = (span){text.start + leads * size, text.end - trails * size};
        i = leads || trails ? 0 : i + 1;
    }
    return text;
}

/* Of a whole number, the digits without a plus, leading zeros or ".0". */
static span essence(const char *name) {
    span text = trim((span){name, name + strlen(name)});
    span digits = {text.start + (*text.start == '+'), NULL};
    const char *end = digits.end = digits.start + strspn(digits.start, "0123456789");
    if (*end == '.')
        end += 1 + strspn(end + 1, "0");
    if (digits.start == digits.end || end != text.end)
        return text;
    while (*digits.start == '0' && digits.start + 1 < digits.end)
        digits.start++;
    return digits;
}

bool kn_names_look_alike(const char *a, const char *b) {
    span first = essence(a), second = essence(b);
    return first.end - first.start == second.end - second.start &&
           memcmp(first.start, second.start, (size_t)(first.end - first.start)) == 0;
}
