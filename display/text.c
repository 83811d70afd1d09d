#include "display/text.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static kn_utf8_decoder decoder;
static pthread_mutex_t decoder_mutex = PTHREAD_MUTEX_INITIALIZER;

/* Opened at the start, so that printing needs no memory and cannot fail. */
__attribute__((constructor)) static void open_decoder(void) {
    kn_utf8_decoder_open(&decoder);
}

static kn_character decode(const char *text) {
    pthread_mutex_lock(&decoder_mutex);
    kn_character next = kn_utf8_decode(&decoder, text);
    pthread_mutex_unlock(&decoder_mutex);
    return next;
}

static bool needs_escape(uint32_t code) {
    bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return kn_is_control(code) || breaks_or_reorders || code == KN_STRAY_BYTE;
}

static void print_character(FILE *out, const char *bytes, kn_character c, quoting how) {
    if (!needs_escape(c.code)) {
        if (how == QUOTE_JSON && (c.code == '"' || c.code == '\\'))
            fputc('\\', out);
        if (how == QUOTE_CSV && c.code == '"')
            fputc('"', out);
        fwrite(bytes, 1, c.length, out);
    } else if (how == QUOTE_JSON) {
        fprintf(out, "\\u%04" PRIx32, c.code == KN_STRAY_BYTE ? 0xfffd : c.code);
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
        kn_character c = decode(text);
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
        kn_character c = decode(text);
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
