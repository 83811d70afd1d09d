#include "producers/tables/lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "producers/io/bytes.h"

#define STEP 65536
#define MARK "\xEF\xBB\xBF"
#define MINUS "\xE2\x88\x92"
#define HARD_SPACE "\xC2\xA0"

kn_status kn_lines_open(kn_lines *lines, kn_content *content, kn_error *error) {
    const uint8_t *head = content->input->head;
    bool is_big_endian = KN_STARTS_WITH(head, content->input->head_size, "\xFE\xFF");
    bool is_utf16 = is_big_endian || KN_STARTS_WITH(head, content->input->head_size, "\xFF\xFE");
    *lines = (kn_lines){
        .content = content, .buffer = malloc(4 * STEP), .capacity = 4 * STEP, .is_utf16 = is_utf16};
    if (!lines->buffer)
        return KN_FAIL_MEMORY(error, content->name);
    return is_utf16 ? kn_transcoder_open(&lines->utf16, 2, is_big_endian, content->name, error)
                    : KN_OK;
}

void kn_lines_close(kn_lines *lines) {
    kn_transcoder_close(&lines->utf16);
    free(lines->buffer);
}

void kn_lines_rewind(kn_lines *lines) {
    lines->number = lines->offset = lines->start = lines->end = lines->partial_size = 0;
    lines->has_ended = lines->is_after_return = false;
}

static kn_status read_utf8(kn_lines *lines, kn_error *error) {
    size_t got;
    KN_TRY(kn_content_read_some(lines->content, lines->offset,
                                (uint8_t *)lines->buffer + lines->end, STEP, &got, error));
    lines->offset += got;
    lines->end += got;
    return KN_OK;
}

static kn_status read_utf16(kn_lines *lines, kn_error *error) {
    uint8_t bytes[sizeof lines->partial + STEP];
    size_t kept = lines->partial_size, got;
    memcpy(bytes, lines->partial, kept);
    kn_status status =
        kn_content_read_some(lines->content, lines->offset, bytes + kept, STEP, &got, error);
    if (status == KN_ENDED && kept)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is cut off", lines->content->name);
    KN_TRY(status);
    char *end = lines->buffer + lines->end;
    size_t used = kn_transcode(&lines->utf16, bytes, kept + got, &end, 2 * STEP);
    lines->offset += got;
    lines->end = (size_t)(end - lines->buffer);
    lines->partial_size = kept + got - used;
    memcpy(lines->partial, bytes + used, lines->partial_size);
    return KN_OK;
}

/* A step of UTF-16 comes to less than two of UTF-8. */
static kn_status make_room(kn_lines *lines, kn_error *error) {
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;
    if (lines->capacity - lines->end >= 2 * STEP)
        return KN_OK;
    char *buffer = realloc(lines->buffer, 2 * lines->capacity);
    if (!buffer)
        return KN_FAIL_MEMORY(error, lines->content->name);
    lines->buffer = buffer;
    lines->capacity *= 2;
    return KN_OK;
}

static kn_status read_more(kn_lines *lines, kn_error *error) {
    KN_TRY(make_room(lines, error));
    kn_status status = lines->is_utf16 ? read_utf16(lines, error) : read_utf8(lines, error);
    lines->buffer[lines->end] = '\0';
    lines->has_ended = status == KN_ENDED;
    return lines->has_ended ? KN_OK : status;
}

/* A line ends with LF, CR or both. */
static kn_status next_line(kn_lines *lines, char **line, kn_error *error) {
    size_t length = 0;
    for (;;) {
        if (lines->is_after_return && lines->start < lines->end) {
            lines->start += lines->buffer[lines->start] == '\n';
            lines->is_after_return = false;
        }
        *line = lines->buffer + lines->start;
        length += lines->start < lines->end ? strcspn(*line + length, "\r\n") : 0;
        if (length > KN_MAX_LINE)
            return KN_FAIL(error, KN_ERR_LIMIT, "%s: line %" PRIu64 " is longer than %zu bytes",
                           lines->content->name, lines->number + 1, KN_MAX_LINE);
        if (lines->start + length < lines->end || lines->has_ended)
            break;
        KN_TRY(read_more(lines, error));
    }
    if (lines->start == lines->end)
        return KN_ENDED;
    lines->number++;
    bool is_last = lines->start + length == lines->end;
    if (!is_last && !(*line)[length])
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is not text: line %" PRIu64 " holds a zero byte",
                       lines->content->name, lines->number);
    lines->is_after_return = (*line)[length] == '\r';
    (*line)[length] = '\0';
    lines->start += length + !is_last;
    return KN_OK;
}

bool kn_cell_is_missing(const char *cell) {
    bool is_spreadsheet_error = cell[0] == '#' && cell[1] >= 'A' && cell[1] <= 'Z';
    return !*cell || is_spreadsheet_error || strcasecmp(cell, "nan") == 0 ||
           strcasecmp(cell, "n/a") == 0 || strcmp(cell, "NA") == 0 || strcmp(cell, "NULL") == 0;
}

static bool says_nothing(const char *line) {
    bool is_comment =
        *line == '#' && !(line[1] && strchr(",;\t", line[1])) && !kn_cell_is_missing(line);
    return is_comment || strncmp(line, "```", 3) == 0 ||
           !line[strspn(line, KN_SEPARATORS "\"\x1A")];
}

kn_status kn_lines_next(kn_lines *lines, char **line, kn_error *error) {
    do {
        KN_TRY(next_line(lines, line, error));
        while (strncmp(*line, MARK, strlen(MARK)) == 0)
            *line += strlen(MARK);
    } while (says_nothing(*line));
    return KN_OK;
}

/* The length of the blank at `at`. A tab that separates is none. */
static size_t blank_at(const char *at, char separator) {
    if (*at == ' ' || (*at == '\t' && separator != '\t'))
        return 1;
    return *at == HARD_SPACE[0] && at[1] == HARD_SPACE[1] ? 2 : 0;
}

static char *skip_blanks(char *at, char separator) {
    for (size_t size; (size = blank_at(at, separator));)
        at += size;
    return at;
}

static void trim_end(const char *cell, char *end) {
    while (end > cell &&
           (blank_at(end - 1, 0) == 1 || (end - cell > 1 && blank_at(end - 2, 0) == 2)))
        end -= blank_at(end - 1, 0) == 1 ? 1 : 2;
    *end = '\0';
}

char *kn_cell_next(char **rest, char separator) {
    char *cell = skip_blanks(*rest, separator), *from = cell, *to = cell;
    if (*from == '"') {
        for (from++; *from && (*from != '"' || *++from == '"');)
            *to++ = *from++;
    }
    while (*from && *from != separator && !(separator == ' ' && *from == '\t'))
        *to++ = *from++;
    *rest = *from ? from + 1 : NULL;
    *to = '\0';
    trim_end(cell, to);
    return skip_blanks(cell, 0);
}

/* A full-width digit, as East Asian keyboards type it, is EF BC 90 to EF BC 99. */
static const char *read_digits(const char *text, double *value) {
    for (const uint8_t *at = (const uint8_t *)text;; at++) {
        bool is_wide = at[0] == 0xEF && at[1] == 0xBC && at[2] >= 0x90 && at[2] <= 0x99;
        if (!is_wide && (*at < '0' || *at > '9'))
            return (const char *)at;
        at += is_wide ? 2 : 0;
        *value = *value * 10 + (*at & 0x0F);
    }
}

static const char *read_sign(const char *at, double *sign) {
    bool is_long = *at == MINUS[0] && strncmp(at, MINUS, strlen(MINUS)) == 0;
    *sign = *at == '-' || is_long ? -1 : 1;
    return at + (is_long ? strlen(MINUS) : *at == '-' || *at == '+');
}

/* Not by pow(), whose last bit differs between machines. */
static double shift(double value, double places) {
    double power = 1;
    for (int i = 0; i < fabs(places) && i < 300; i++)
        power *= 10;
    return places < 0 ? value / power : value * power;
}

double kn_cell_number(const char *cell) {
    if (cell[0] == '0' && !cell[1]) /* most pixels */
        return 0;
    double sign, value = 0, places = 0, exponent = 0, exponent_sign = 1;
    const char *start = read_sign(cell, &sign), *at = read_digits(start, &value);
    if (!*at)
        return at > start ? sign * value : NAN;
    bool has_digits = at > start;
    if (*at == '.' || *at == ',') {
        start = at + 1;
        at = read_digits(start, &value);
        places = (double)(start - at) / (*start & 0x80 ? 3 : 1);
        has_digits |= at > start;
    }
    if (*at == 'e' || *at == 'E') {
        start = read_sign(at + 1, &exponent_sign);
        at = read_digits(start, &exponent);
        has_digits &= at > start;
    }
    return has_digits && !*at ? sign * shift(value, places + exponent_sign * exponent) : NAN;
}
