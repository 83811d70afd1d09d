#include "producers/numbers/pattern.h"

#include "base/error.h"
#include "base/text.h"

static kn_status check_text(const char *text, kn_error *error) {
    bool is_plain;
    if (strlen(text) > KN_MAX_PATTERN)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a pattern has at most %d bytes, not %zu",
                       KN_MAX_PATTERN, strlen(text));
    KN_TRY(kn_check_plain_text(text, &is_plain, error));
    if (!is_plain)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a pattern must be UTF-8 without control characters");
    return KN_OK;
}

kn_status kn_pattern_parse(const char *text, kn_pattern *pattern, kn_error *error) {
    uint32_t needed = 0, optional = 0, open = 0;
    KN_TRY(check_text(text, error));
    for (const char *at = text; *at; at++) {
        needed += *at == KN_DIGIT_PLACE;
        optional += *at == KN_OPTIONAL_PLACE;
        open += *at == KN_ANY_NUMBER;
        if (*at == KN_ESCAPE && !*++at)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "the pattern '%s' ends in a lone backslash",
                           text);
    }
    if (needed + optional + open == 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the pattern '%s' has no placeholder for a digit, such as the # in '###.#'",
                       text);
    if (open > 1 || (open && optional))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the pattern '%s' has a * beside a ? or another *, so it is not clear which "
                       "takes a digit",
                       text);
    if (needed + optional + open > KN_MAX_PATTERN_DIGITS)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a pattern has at most %d digits, not %u",
                       KN_MAX_PATTERN_DIGITS, needed + optional + open);
    *pattern = (kn_pattern){needed + open ? needed + open : 1,
                            open ? KN_MAX_PATTERN_DIGITS : needed + optional, open};
    return KN_OK;
}

kn_status kn_pattern_check(const char *pattern, kn_error *error) {
    return kn_pattern_parse(pattern, &(kn_pattern){0}, error);
}
