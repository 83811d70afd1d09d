/* Text that comes from outside. iconv decodes and converts it, whatever the process's locale. */
#ifndef KN_BASE_TEXT_H
#define KN_BASE_TEXT_H

#include <iconv.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/arith.h"
#include "kenyon/status.h"

/* Copies into an array, and cuts what does not fit. */
#define KN_SET_TEXT(array, text) snprintf(array, sizeof(array), "%s", text)

#define KN_LAST_CODE_POINT 0x10FFFF
#define KN_STRAY_BYTE UINT32_MAX /* in place of a code point */

typedef struct kn_character {
    uint32_t code;
    size_t length; /* in bytes */
} kn_character;

/* A zeroed one opens itself at the first byte that is not ASCII. Its calls are inline because
 * display/, which is outside the library, needs them too. */
typedef struct kn_utf8_decoder {
    iconv_t converter;
    bool is_out_of_memory; /* all that is not ASCII then counts as stray bytes */
} kn_utf8_decoder;

/* NULL on failure. */
static inline iconv_t kn_iconv_open(const char *to, const char *from) {
    iconv_t converter = iconv_open(to, from);
    return (intptr_t)converter == -1 ? NULL : converter;
}

static inline void kn_iconv_close(iconv_t converter) {
    if (converter)
        iconv_close(converter);
}

/* WCHAR_T is built into glibc, and needs no gconv module. */
static inline void kn_utf8_decoder_open(kn_utf8_decoder *decoder) {
    decoder->converter = kn_iconv_open("WCHAR_T", "UTF-8");
    decoder->is_out_of_memory = !decoder->converter;
}

/* The character at `text`. glibc refuses surrogates and overlong forms, but takes code points of up
 * to 31 bits. */
static inline kn_character kn_utf8_decode(kn_utf8_decoder *decoder, const char *text) {
    if ((uint8_t)*text < 0x80)
        return (kn_character){(uint8_t)*text, 1};
    if (!decoder->converter && !decoder->is_out_of_memory)
        kn_utf8_decoder_open(decoder);
    uint32_t code = KN_STRAY_BYTE;
    char *in = (char *)text, *out = (char *)&code;
    size_t left = strnlen(text, 4), room = sizeof code;
    if (decoder->converter)
        iconv(decoder->converter, &in, &left, &out, &room);
    return code <= KN_LAST_CODE_POINT ? (kn_character){code, (size_t)(in - text)}
                                      : (kn_character){KN_STRAY_BYTE, 1};
}

static inline bool kn_is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0);
}

/* Tells whether it is UTF-8 without control characters. Fails only for lack of memory. */
kn_status kn_check_plain_text(const char *text, bool *is_plain, kn_error *error);

/* Converts UTF-16 or UCS-4 to UTF-8. */
typedef struct kn_transcoder {
    iconv_t converter;
    size_t unit; /* 2 or 4 bytes */
} kn_transcoder;

/* `name` is the file's, for messages. A zeroed transcoder may be closed too. */
kn_status kn_transcoder_open(kn_transcoder *transcoder, size_t unit, bool is_big_endian,
                             const char *name, kn_error *error);
void kn_transcoder_close(kn_transcoder *transcoder);

/* Converts the whole characters that fit in `room`, moves `*out` past them, and gives the number of
 * bytes consumed. A unit that is no character becomes a byte that is not UTF-8, so it is refused
 * just where a stray byte is. */
size_t kn_transcode(const kn_transcoder *transcoder, const uint8_t *bytes, size_t size, char **out,
                    size_t room);

typedef struct kn_choice_list {
    char text[128];
} kn_choice_list;

/* "a, b or c", for a message. `names` ends with NULL. */
static inline kn_choice_list kn_list_choices(const char *const *names) {
    kn_choice_list list = {""};
    for (size_t i = 0; names[i]; i++) {
        const char *joint = i == 0 ? "" : names[i + 1] ? ", " : " or ";
        size_t used = strlen(list.text);
        snprintf(list.text + used, sizeof list.text - used, "%s%s", joint, names[i]);
    }
    return list;
}

static inline uint64_t kn_hash_text(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = kn_mix(hash ^ (uint8_t)*text);
    return hash;
}

#endif
