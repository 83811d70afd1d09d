#include "base/clock.h"

#include <ctype.h>
#include <stdbool.h>

#include "base/error.h"
#include "kenyon/checkpoints.h"

/* Gives what follows the seconds, which may be absent, and their fraction. */
static const char *read_seconds(const char *text, struct tm *parts, double *fraction) {
    if (*text != ':' || !(text = strptime(text, ":%S", parts)) || *text != '.')
        return text;
    double unit = 1;
    while (isdigit((unsigned char)*++text)) {
        unit /= 10;
        *fraction += (*text - '0') * unit;
    }
    return text;
}

kn_status kn_parse_time(const char *text, double *time, kn_error *error) {
    struct tm parts = {.tm_isdst = -1};
    double fraction = 0;
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    rest = rest && (*rest == 'T' || *rest == ' ') ? strptime(rest + 1, "%H:%M", &parts) : NULL;
    rest = rest ? read_seconds(rest, &parts, &fraction) : NULL;
    bool is_local = rest && !*rest;
    if (rest && !is_local)
        rest = strptime(rest, "%z", &parts);
    long offset = parts.tm_gmtoff;
    int day = parts.tm_mday;
    time_t seconds = is_local ? mktime(&parts) : timegm(&parts) - offset;
    if (!rest || *rest || parts.tm_mday != day) /* such as 30 February */
        return KN_FAIL(
            error, KN_ERR_ARGUMENT,
            "a time is written like 2026-03-01T14:30, with optional seconds and zone, not '%.64s'",
            text);
    *time = (double)seconds + fraction;
    return KN_OK;
}
