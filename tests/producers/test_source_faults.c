/* Bad input: each message names the file and the cause, and good frames come before it. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "producers/io/spool.h"
#include "tests/support/check.h"
#include "tests/support/idx.h"

static size_t open_descriptors(void) {
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        abort();
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void assert_names(const char *path) {
    if (strncmp(test_error.message, path, strlen(path)) != 0)
        fail_msg("\"%s\" does not start with %s", test_error.message, path);
}

static void refuse_parts(const kn_source_part *parts, size_t count,
                         const kn_source_settings *settings, kn_status status, const char *words) {
    kn_source *source;
    assert_refused(kn_source_open(parts, count, settings, &source, &test_error), status, words);
    assert_null(source);
}

static void refuse_path(const char *path, kn_status status, const char *words) {
    refuse_parts(&(kn_source_part){path, NULL}, 1, NULL, status, words);
    assert_names(path);
}

static void refuse_images(blob images, kn_status status, const char *words) {
    for (idx_carrier carrier = 0; carrier < IDX_CARRIERS; carrier++)
        refuse_path(idx_carry(images, carrier), status, words);
}

static void refuse_labels(blob labels, uint32_t frames, kn_status status, const char *words) {
    const char *images = idx_carry(idx_images(0, frames), IDX_PLAIN);
    for (idx_carrier carrier = 0; carrier < IDX_CARRIERS; carrier++) {
        kn_source_part part = {images, idx_carry(labels, carrier)};
        refuse_parts(&part, 1, NULL, status, words);
        assert_names(part.labels);
    }
}

static blob text(const char *words) {
    return (blob){(uint8_t *)words, strlen(words)};
}

static void wrong_files_are_refused_at_open(void **state) {
    size_t before = open_descriptors();
    refuse_path(scratch_path("missing"), KN_ERR_SYSTEM, "No such file");
    refuse_path(scratch_path(""), KN_ERR_FORMAT, "is a directory");
    refuse_images(blob_zeros(0), KN_ERR_FORMAT, "is empty");
    refuse_images(blob_zeros(15), KN_ERR_FORMAT, "not an IDX file");
    refuse_path(idx_carry(blob_zeros(784), IDX_PLAIN), KN_ERR_FORMAT, "not an IDX file");
    refuse_images(text("\177ELF\2\1"), KN_ERR_FORMAT, "starts with the bytes 7f 45 4c 46)");
    refuse_images(text("%PDF-1.7"), KN_ERR_FORMAT, "is a PDF document");
    refuse_images(text("7"), KN_ERR_FORMAT, "not an IDX file");
    for (size_t size = 1; size < IDX_HEADER; size++)
        refuse_images(blob_slice(idx_images(0, 1), 0, size), KN_ERR_FORMAT, "inside its header");
    refuse_images(idx_labels(100, 1), KN_ERR_FORMAT, "swapped");
    refuse_images(IDX_ARRAY(0x0C, 8, 2, 1), KN_ERR_FORMAT, "swapped");
    refuse_images(IDX_ARRAY(0x0D, 256, 1, 8, 8), KN_ERR_FORMAT, "32-bit floats");
    refuse_images(IDX_ARRAY(0x09, 64, 1, 8, 8), KN_ERR_FORMAT, "holds signed bytes");
    refuse_images(IDX_ARRAY(0x08, 192, 1, 8, 8, 3), KN_ERR_FORMAT, "1 x 8 x 8 x 3");
    refuse_images(IDX_ARRAY(0x08, 785, 1, 785), KN_ERR_FORMAT, "1 x 785");
    refuse_images(IDX_ARRAY(0x08, 0, 1, 1, 1, 1, 1), KN_ERR_FORMAT, "5 dimensions");
    refuse_images(IDX_ARRAY(0x08, 56, 1, 7, 8), KN_ERR_LIMIT, "8x7");
    refuse_images(IDX_ARRAY(0x08, 520, 1, 8, 65), KN_ERR_LIMIT, "65x8");
    refuse_images(IDX_ARRAY(0x08, 0, UINT32_MAX, UINT32_MAX, UINT32_MAX), KN_ERR_LIMIT, "8 to 64");
    refuse_images(IDX_ARRAY(0x08, 1, 0, 8, 8), KN_ERR_FORMAT, "trailing bytes");
    idx_release(state);
    assert_int_equal(open_descriptors(), before);
}

static void wrong_labels_are_refused_at_open(void **state) {
    (void)state;
    refuse_labels(blob_zeros(0), 20, KN_ERR_FORMAT, "is empty");
    refuse_labels(text("1,2,3\n"), 4, KN_ERR_FORMAT, "has 3 labels");
    refuse_labels(text("1\n2.5\n"), 2, KN_ERR_FORMAT, "label 2 is 2.5");
    refuse_labels(text("\1\2\3"), 3, KN_ERR_FORMAT, "not an IDX file");
    refuse_labels(idx_labels(19, 1), 20, KN_ERR_FORMAT, "has 19 labels");
    refuse_labels(idx_labels(21, 1), 20, KN_ERR_FORMAT, "has 20 images");
    refuse_labels(idx_images(0, 20), 20, KN_ERR_FORMAT, "as images do");
    refuse_labels(IDX_ARRAY(0x0E, 160, 20), 20, KN_ERR_FORMAT, "64-bit floats");
    refuse_labels(IDX_ARRAY(0x0B, 39, 20), 20, KN_ERR_FORMAT, "claims 20 labels, and it holds 19");
    refuse_labels(IDX_ARRAY(0x08, 21, 20), 20, KN_ERR_FORMAT, "trailing bytes");
}

static blob distinct_labels(uint32_t count) {
    blob labels = IDX_ARRAY(0x0B, 2 * count, count);
    for (uint32_t i = 0; i < count; i++) {
        labels.data[8 + 2 * i] = (uint8_t)((count - i) >> 8);
        labels.data[9 + 2 * i] = (uint8_t)(count - i);
    }
    return labels;
}

static void classes_are_limited(void **state) {
    (void)state;
    refuse_labels(distinct_labels(257), 257, KN_ERR_LIMIT, "more than 256 distinct");
    kn_source *source = idx_open(idx_carry(idx_images(0, 256), IDX_PLAIN),
                                 idx_carry(distinct_labels(256), IDX_PLAIN), NULL);
    idx_stream stream = idx_drain(source, 100);
    for (size_t i = 0; i < 256; i++)
        assert_int_equal(stream.origins[i].label, 255 - i);
}

/* Returns how many good frames came before the error. */
static size_t frames_before_fault(const char *path, const kn_source_settings *settings,
                                  const char *words) {
    kn_source *source = idx_open(path, NULL, settings);
    idx_stream stream = idx_drain(source, 16);
    assert_refused(stream.end, KN_ERR_FORMAT, words);
    assert_names(path);
    for (size_t i = 0; i < stream.count; i++)
        assert_int_equal(idx_number(stream.frames + i * IDX_PIXELS), i);
    assert_refused(idx_drain(source, 1).end, KN_ERR_FORMAT, words);
    return stream.count;
}

static void a_wrong_length_is_found_at_open_or_where_it_lies(void **state) {
    (void)state;
    blob whole = idx_images(0, 100), longer = blob_join(whole, text("x"));
    blob cut = blob_slice(whole, 0, IDX_HEADER + 40 * IDX_PIXELS + 5);
    const char *claim = "claims 100 images, and it holds 40";
    refuse_path(idx_carry(cut, IDX_PLAIN), KN_ERR_FORMAT, claim);
    refuse_path(idx_carry(longer, IDX_PLAIN), KN_ERR_FORMAT, "trailing bytes");
    kn_source_settings skipping = idx_settings(), twice = idx_settings();
    skipping.skip = 60;
    twice.passes = 2;
    for (idx_carrier carrier = IDX_GZIP; carrier < IDX_CARRIERS; carrier++) {
        assert_int_equal(frames_before_fault(idx_carry(cut, carrier), NULL, claim), 40);
        assert_int_equal(frames_before_fault(idx_carry(cut, carrier), &twice, claim), 40);
        assert_int_equal(frames_before_fault(idx_carry(cut, carrier), &skipping, claim), 0);
        assert_int_equal(frames_before_fault(idx_carry(longer, carrier), NULL, "trailing"), 100);
        assert_int_equal(frames_before_fault(idx_carry(longer, carrier), &twice, "trailing"), 100);
    }
}

static void a_huge_claim_takes_nothing(void **state) {
    (void)state;
    blob images = IDX_ARRAY(0x08, 3 * 4096, UINT32_MAX, 64, 64);
    const char *claim = "claims 4294967295 images, and it holds 3";
    refuse_path(idx_carry(images, IDX_PLAIN), KN_ERR_FORMAT, claim);
    kn_source_settings settings = idx_settings();
    settings.shuffle = KN_SHUFFLE_ALWAYS;
    for (idx_carrier carrier = IDX_GZIP; carrier < IDX_CARRIERS; carrier++) {
        kn_source *source = idx_open(idx_carry(images, carrier), NULL, &settings);
        uint8_t frame[4096];
        size_t count;
        assert_refused(kn_source_sample(source, frame, 1, &count, &test_error), KN_ERR_FORMAT,
                       claim);
    }
    settings.passes = UINT32_MAX;
    const char *path = idx_carry(images, IDX_GZIP);
    refuse_parts((kn_source_part[]){{path, NULL}, {path, NULL}}, 2, &settings, KN_ERR_LIMIT,
                 "more frames than");
}

static void gzip_is_checked_to_its_trailer(void **state) {
    (void)state;
    blob packed = blob_gzip(idx_images(0, 100)), bad_sum = blob_join(packed, blob_zeros(0));
    blob bloated = blob_gzip(blob_join(idx_images(0, 100), blob_zeros(9000)));
    bad_sum.data[packed.size - 8] ^= 1;
    bloated.data[bloated.size - 8] ^= 1;
    const struct {
        blob bytes;
        const char *words;
    } cases[] = {{bad_sum, "damaged (incorrect data check)"},
                 {bloated, "damaged (incorrect data check)"},
                 {blob_slice(packed, 0, packed.size - 1), "cut off"},
                 {blob_join(packed, text("junk")), "trailing bytes after its gzip"}};
    kn_source_settings exact = idx_settings();
    exact.limit = 100;
    for (size_t i = 0; i < KN_COUNT(cases); i++) {
        const char *file = idx_carry(cases[i].bytes, IDX_PLAIN), *words = cases[i].words;
        assert_int_equal(frames_before_fault(file, NULL, words), 100);
        assert_int_equal(frames_before_fault(file, &exact, words), 100);
        assert_int_equal(frames_before_fault(idx_carry(cases[i].bytes, IDX_PIPE), NULL, words),
                         100);
    }
    blob half = blob_slice(packed, 0, packed.size / 2);
    assert_in_range(frames_before_fault(idx_carry(half, IDX_PLAIN), NULL, "cut off"), 10, 90);
}

static kn_status read_to_end(const char *path) {
    kn_source *source;
    uint8_t frames[4 * 4096];
    size_t count;
    kn_status status = kn_source_open(&(kn_source_part){path, NULL}, 1, NULL, &source, NULL);
    while (status == KN_OK)
        status = kn_source_read(source, frames, NULL, 4, &count, NULL);
    kn_source_close(source);
    return status;
}

static void no_cut_or_flipped_gzip_passes(void **state) {
    (void)state;
    enum { UNCHECKED = 10 }; /* gzip's own header has no checksum */
    blob packed = blob_gzip(idx_images(0, 6));
    assert_int_equal(read_to_end(idx_carry(packed, IDX_PLAIN)), KN_ENDED);
    for (size_t i = 0; i < packed.size; i++) {
        assert_int_equal(read_to_end(idx_carry(blob_slice(packed, 0, i), IDX_PLAIN)),
                         KN_ERR_FORMAT);
        packed.data[i] ^= 0xFF;
        assert_true(i < UNCHECKED || read_to_end(idx_carry(packed, IDX_PLAIN)) > KN_ENDED);
        packed.data[i] ^= 0xFF;
    }
}

static void a_file_that_shrinks_is_cut_off(void **state) {
    (void)state;
    const char *path = idx_carry(idx_images(0, 100), IDX_PLAIN);
    kn_source *source = idx_open(path, NULL, NULL);
    assert_int_equal(truncate(path, IDX_HEADER + 30 * IDX_PIXELS), 0);
    idx_stream stream = idx_drain(source, 64);
    assert_int_equal(stream.count, 30);
    assert_refused(stream.end, KN_ERR_FORMAT, "cut off");
}

static void misuse_is_refused(void **state) {
    (void)state;
    const char *small = idx_carry(idx_images(0, 1), IDX_PLAIN);
    const char *large = idx_carry(IDX_ARRAY(0x08, 784, 1, 784), IDX_PLAIN);
    refuse_parts((kn_source_part[]){{small, NULL}, {large, NULL}}, 2, NULL, KN_ERR_FORMAT, "28x28");
    assert_names(large);
    refuse_parts(NULL, 0, NULL, KN_ERR_ARGUMENT, "at least one part");
    refuse_parts(&(kn_source_part){"", NULL}, 1, NULL, KN_ERR_ARGUMENT, "name is empty");
    refuse_parts(&(kn_source_part){"pen", small}, 1, NULL, KN_ERR_ARGUMENT, "its own labels");
    refuse_parts((kn_source_part[]){{"pen", NULL}, {small, NULL}}, 2, NULL, KN_ERR_ARGUMENT,
                 "last");
    kn_source_part pen = {"pen", NULL};
    kn_source_settings settings[] = {idx_settings(), idx_settings(), idx_settings()};
    settings[0].passes = 0;
    settings[1].shuffle = 3;
    settings[2].width = 65;
    refuse_parts(&pen, 1, &settings[0], KN_ERR_ARGUMENT, "passes");
    refuse_parts(&pen, 1, &settings[1], KN_ERR_ARGUMENT, "shuffle");
    refuse_parts(&pen, 1, &settings[2], KN_ERR_LIMIT, "65x28");

    kn_source *source = idx_open(small, NULL, NULL);
    uint8_t frame[IDX_PIXELS];
    size_t count;
    assert_refused(kn_source_read(source, frame, NULL, 0, &count, &test_error), KN_ERR_ARGUMENT,
                   "room");
    assert_ok(kn_source_read(source, frame, NULL, 1, &count, &test_error));
    assert_refused(kn_source_sample(source, frame, 1, &count, &test_error), KN_ERR_ARGUMENT,
                   "before its first read");
}

static void settings_for_cameras_are_checked(void **state) {
    (void)state;
    kn_source_part pen = {"pen", NULL};
    kn_source_settings settings[] = {idx_settings(), idx_settings(), idx_settings(),
                                     idx_settings()};
    settings[0].tls_check = KN_TLS_NO_VERIFY + 1;
    settings[1].reserved = 1;
    settings[2].camera_width = 640;
    settings[3].camera_height = 480;
    refuse_parts(&pen, 1, &settings[0], KN_ERR_ARGUMENT, "tls_check is 3");
    refuse_parts(&pen, 1, &settings[1], KN_ERR_ARGUMENT, "reserved");
    refuse_parts(&pen, 1, &settings[2], KN_ERR_ARGUMENT, "a width and a height");
    refuse_parts(&pen, 1, &settings[3], KN_ERR_ARGUMENT, "a width and a height");
}

static void a_missing_temporary_folder_is_named(void **state) {
    (void)state;
    kn_spool spool = {.allowance = 4};
    const uint8_t bytes[8] = {0};
    setenv("TMPDIR", scratch_path("nowhere"), 1);
    assert_refused(kn_spool_append(&spool, bytes, sizeof bytes, "digits", &test_error),
                   KN_ERR_SYSTEM, "nowhere (TMPDIR");
    assert_names("digits");
    unsetenv("TMPDIR");
    kn_spool_clear(&spool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IDX_TEST(wrong_files_are_refused_at_open),
        IDX_TEST(wrong_labels_are_refused_at_open),
        IDX_TEST(classes_are_limited),
        IDX_TEST(a_wrong_length_is_found_at_open_or_where_it_lies),
        IDX_TEST(a_huge_claim_takes_nothing),
        IDX_TEST(gzip_is_checked_to_its_trailer),
        IDX_TEST(no_cut_or_flipped_gzip_passes),
        IDX_TEST(a_file_that_shrinks_is_cut_off),
        IDX_TEST(misuse_is_refused),
        IDX_TEST(settings_for_cameras_are_checked),
        IDX_TEST(a_missing_temporary_folder_is_named),
    };
    return run_all_tests(tests, NULL, NULL);
}
