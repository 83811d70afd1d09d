/* What we rely on the C library's iconv for. In C, so that it also runs where only qemu does. */
#include <string.h>

#include "base/text.h"
#include "tests/support/check.h"

static bool is_plain(const char *text) {
    bool result;
    assert_ok(kn_check_plain_text(text, &result, &test_error));
    return result;
}

static void only_well_formed_utf8_without_controls_is_plain(void **state) {
    (void)state;
    static const char *const good[] = {"a ~",          "\xC2\xA0",     "\xE0\xA0\x80",
                                       "\xED\x9F\xBF", "\xEE\x80\x80", "\xF4\x8F\xBF\xBF"};
    static const char *const bad[] = {
        "\x1F",         "\x7F",         "\xC2\x9F",         "\x80",
        "\xE2\x82",     "\xC1\xBF",     "\xE0\x9F\xBF",     "\xF0\x8F\xBF\xBF",
        "\xED\xA0\x80", "\xED\xBF\xBF", "\xF4\x90\x80\x80", "\xFC\x84\x80\x80\x80\x80"};
    for (size_t i = 0; i < KN_COUNT(good); i++)
        assert_true(is_plain(good[i]));
    for (size_t i = 0; i < KN_COUNT(bad); i++)
        assert_false(is_plain(bad[i]));
}

/* Gives the number of bytes that were left over. */
static size_t check_transcoded(size_t unit, bool is_big_endian, const char *bytes, size_t size,
                               const char *wanted) {
    char text[9] = "", *end = text;
    kn_transcoder transcoder;
    assert_ok(kn_transcoder_open(&transcoder, unit, is_big_endian, "text", &test_error));
    size_t used = kn_transcode(&transcoder, (const uint8_t *)bytes, size, &end, sizeof text - 1);
    kn_transcoder_close(&transcoder);
    assert_string_equal(text, wanted);
    assert_int_equal(end - text, strlen(wanted));
    return size - used;
}

#define LEFT_OVER(unit, is_big_endian, bytes, wanted)                                              \
    check_transcoded(unit, is_big_endian, bytes, sizeof(bytes) - 1, wanted)

static void utf16_and_ucs4_become_utf8(void **state) {
    (void)state;
    assert_int_equal(LEFT_OVER(2, false, "\xE9\0\x3D\xD8\0\xDE", "\xC3\xA9\xF0\x9F\x98\x80"), 0);
    assert_int_equal(LEFT_OVER(2, true, "\0\xE9\xD8\x3D\xDE\0", "\xC3\xA9\xF0\x9F\x98\x80"), 0);
    assert_int_equal(LEFT_OVER(4, false, "\0\xF6\x01\0", "\xF0\x9F\x98\x80"), 0);
    assert_int_equal(LEFT_OVER(4, true, "\0\x01\xF6\0", "\xF0\x9F\x98\x80"), 0);
}

static void a_bad_unit_becomes_a_stray_byte_and_spares_the_next(void **state) {
    (void)state;
    assert_int_equal(LEFT_OVER(2, true, "\xD8\0\0\n\xDC\0\0x", "\xFF\n\xFFx"), 0);
    assert_int_equal(LEFT_OVER(4, true, "\0\0\0x\0\0\xD8\0\0\0\0y\xFF\xFF\xFF\xFF", "x\xFFy\xFF"),
                     0);
}

static void what_is_cut_or_does_not_fit_is_left_over(void **state) {
    (void)state;
    assert_int_equal(LEFT_OVER(2, true, "\0x\xD8\x3D\xDE", "x"), 3);
    assert_int_equal(LEFT_OVER(2, true, "\x20\xAC\x20\xAC\x20\xAC", "\xE2\x82\xAC\xE2\x82\xAC"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_well_formed_utf8_without_controls_is_plain),
        cmocka_unit_test(utf16_and_ucs4_become_utf8),
        cmocka_unit_test(a_bad_unit_becomes_a_stray_byte_and_spares_the_next),
        cmocka_unit_test(what_is_cut_or_does_not_fit_is_left_over),
    };
    return run_all_tests(tests, NULL, NULL);
}
