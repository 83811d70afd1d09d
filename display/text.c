#include "display/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define NOT_UTF8 UINT32_MAX

typedef struct character {
    uint32_t code; /* NOT_UTF8 for a stray byte */
    size_t length;
} character;

static character decode(const char *text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    const character stray = {NOT_UTF8, 1};
    if (bytes[0] < 0x80)
        return (character){bytes[0], 1};
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return stray;
    size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return stray;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code > 0x10ffff || surrogate ? stray : (character){code, length};
}

static bool needs_escape(uint32_t code) {
    bool control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
    bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return control || breaks_or_reorders || code == NOT_UTF8;
}

static void print_character(FILE *out, const char *bytes, character c, quoting how) {
    if (!needs_escape(c.code)) {
        if (how == QUOTE_JSON && (c.code == '"' || c.code == '\\'))
            fputc('\\', out);
        if (how == QUOTE_CSV && c.code == '"')
            fputc('"', out);
        fwrite(bytes, 1, c.length, out);
    } else if (how == QUOTE_JSON) {
        fprintf(out, "\\u%04" PRIx32, c.code == NOT_UTF8 ? 0xfffd : c.code);
    } else {
        for (size_t i = 0; i < c.length; i++)
            fprintf(out, "\\x%02x", (unsigned char)bytes[i]);
    }
}

/* A sign alone, such as the "-" of standard input, is no formula. */
static bool looks_like_formula(const char *text) {
    text += strspn(text, " ");
    return text[0] && strchr("=+-@", text[0]) && text[1];
}

void text_print(FILE *out, const char *text, quoting how) {
    bool defuse = how == QUOTE_CSV && looks_like_formula(text);
    bool enclose = how == QUOTE_JSON || defuse || (how == QUOTE_CSV && strpbrk(text, ",;\" "));
    if (enclose)
        fputs(defuse ? "\"'" : "\"", out);
    while (*text) {
        character c = decode(text);
        print_character(out, text, c, how);
        text += c.length;
    }
    if (enclose)
        fputc('"', out);
}

char *text_quoted(const char *text, quoting how) {
    char *quoted = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&quoted, &length);
    if (!out)
        return NULL;
    text_print(out, text, how);
    if (fclose(out) == 0)
        return quoted;
    free(quoted);
    return NULL;
}

int text_width(const char *text) {
    size_t width = 0;
    while (*text) {
        character c = decode(text);
        width += needs_escape(c.code) ? 4 * c.length : 1;
        text += c.length;
    }
    return (int)width;
}

phrase grouped(uint64_t number) {
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    phrase result = {""};
    for (int i = 0, at = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            result.text[at++] = ',';
        result.text[at++] = digits[i];
    }
    return result;
}

phrase counted(uint64_t number, const char *one) {
    phrase result;
    snprintf(result.text, sizeof result.text, "%.26s %s%s", grouped(number).text, one,
             number == 1 ? "" : "s");
    return result;
}

phrase hash_text(uint64_t hash) {
    phrase result;
    snprintf(result.text, sizeof result.text, "%016" PRIx64, hash);
    return result;
}
