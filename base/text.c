#include "base/text.h"

#include <errno.h>

#include "base/error.h"

kn_status kn_check_plain_text(const char *text, bool *is_plain, kn_error *error) {
    kn_utf8_decoder decoder = {0};
    for (*is_plain = true; *is_plain && *text;) {
        kn_character next = kn_utf8_decode(&decoder, text);
        *is_plain = next.code != KN_STRAY_BYTE && !kn_is_control(next.code);
        text += next.length;
    }
    kn_iconv_close(decoder.converter);
    return decoder.is_out_of_memory ? KN_FAIL_MEMORY(error, "a UTF-8 decoder") : KN_OK;
}

/* glibc's errno does not tell a missing module from one that it had no memory to load. */
kn_status kn_transcoder_open(kn_transcoder *transcoder, size_t unit, bool is_big_endian,
                             const char *name, kn_error *error) {
    static const char *const encodings[2][2] = {{"UTF-16LE", "UTF-16BE"}, {"UCS-4LE", "UCS-4BE"}};
    const char *encoding = encodings[unit == 4][is_big_endian];
    *transcoder = (kn_transcoder){kn_iconv_open("UTF-8", encoding), unit};
    if (transcoder->converter)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_SYSTEM,
                   "%s: cannot convert %s: out of memory, or the C library lacks its gconv module",
                   name, encoding);
}

void kn_transcoder_close(kn_transcoder *transcoder) {
    kn_iconv_close(transcoder->converter);
}

size_t kn_transcode(const kn_transcoder *transcoder, const uint8_t *bytes, size_t size, char **out,
                    size_t room) {
    char *in = (char *)bytes;
    size_t left = size;
    while (iconv(transcoder->converter, &in, &left, out, &room) == (size_t)-1 && errno == EILSEQ &&
           room > 0) {
        *(*out)++ = '\xFF';
        room--;
        in += transcoder->unit;
        left -= transcoder->unit;
    }
    return size - left;
}
