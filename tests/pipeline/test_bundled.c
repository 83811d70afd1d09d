/* The bundled model and what goes into it: distortions, rare forms, its packing, confidence. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "kenyon/bundled.h"
#include "kenyon/pipeline.h"
#include "pipeline/model/format.h"
#include "producers/pen/pen.h"
#include "producers/source/augment.h"
#include "stages/network.h"
#include "tests/support/check.h"

#define SIDE 28
#define PIXELS (SIDE * SIDE)
#define BUNDLED_HASH UINT64_C(0xef2d6990ceab7805)

/* The bundled model is made from these pixels, bit for bit, on any machine. */
static void distortions_and_rare_forms_are_pinned(void **state) {
    (void)state;
    uLong sum = 0;
    for (uint32_t i = 0; i < 1000; i++) {
        uint32_t width = i % 2 ? SIDE : 8 + i % 57, height = i % 2 ? SIDE : 64 - i % 53;
        uint8_t *frame = test_malloc((size_t)width * height);
        uint8_t digit = (uint8_t)kn_pen_draw_rare(i % 3, i, width, height, frame);
        kn_augment(i % 5, i, width, height, frame);
        sum = crc32(crc32(sum, frame, width * height), &digit, 1);
        test_free(frame);
    }
    assert_int_equal(sum, 0xE457F43F);
}

static uint32_t ink_of(const uint8_t *frame) {
    uint32_t sum = 0;
    for (size_t i = 0; i < PIXELS; i++)
        sum += frame[i];
    return sum;
}

static void a_distortion_changes_a_digit_and_keeps_it_in_view(void **state) {
    (void)state;
    uint8_t plain[PIXELS], frames[2][PIXELS] = {0};
    kn_pen_draw(1, 0, SIDE, SIDE, plain);
    for (uint32_t i = 0; i < 500; i++) {
        memcpy(frames[i % 2], plain, PIXELS);
        kn_augment(1 + i % 2, i / 2, SIDE, SIDE, frames[i % 2]);
        assert_memory_not_equal(frames[0], frames[1], PIXELS);
        assert_in_range(ink_of(frames[i % 2]), ink_of(plain) / 5, ink_of(plain) * 4);
    }
    memset(plain, 0, PIXELS);
    kn_augment(1, 1, SIDE, SIDE, plain);
    assert_int_equal(ink_of(plain), 0);
}

static void the_bundled_model_is_the_documented_one_and_under_two_megabytes(void **state) {
    (void)state;
    kn_model *model, *again;
    assert_ok(kn_model_load_bundled(&model, &test_error));
    assert_int_equal(kn_model_hash(model), BUNDLED_HASH);
    assert_int_equal(kn_model_classes(model), 10);
    const char *path = scratch_path("small.kenyon");
    assert_ok(kn_model_save_small(model, path, &test_error));
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    assert_in_range(file.st_size, 1, 2000000 - 1);
    assert_ok(kn_model_load(path, &again, &test_error));
    assert_int_equal(kn_model_hash(again), BUNDLED_HASH);
    kn_model_free(again);
    kn_model_free(model);
}

static void the_model_of_release_0_1_stays_and_both_take_light_ink(void **state) {
    (void)state;
    static const char *const names[] = {KN_BUNDLED, KN_BUNDLED_0_1};
    static const uint64_t hashes[] = {BUNDLED_HASH, UINT64_C(0xfc79908c18ffdece)};
    kn_model *model;
    for (size_t i = 0; i < KN_COUNT(names); i++) {
        uint32_t ink;
        assert_ok(kn_model_load_builtin(names[i], &model, &test_error));
        assert_int_equal(kn_model_hash(model), hashes[i]);
        assert_ok(kn_model_ink(model, &ink, &test_error));
        assert_int_equal(ink, KN_INK_LIGHT);
        kn_model_free(model);
    }
    assert_refused(kn_model_load_builtin("bundled-9", &model, &test_error), KN_ERR_ARGUMENT,
                   "not 'bundled-9'");
}

/* Adds to one 32-bit word of a small model's file, mends its checksum, and reads it. */
static kn_status read_altered(size_t word, uint32_t change) {
    kn_network network;
    kn_model *model;
    kn_network_defaults(&network, sizeof network, KN_NET_LOCAL);
    network.cells = 37;
    assert_ok(kn_model_create(&network, NULL, 0, NULL, 0, &model, &test_error));
    const char *path = scratch_path("altered.kenyon");
    assert_ok(kn_model_save_small(model, path, &test_error));
    kn_model_free(model);
    uint32_t words[2048];
    FILE *file = fopen(path, "rb");
    size_t size = fread(words, 1, sizeof words, file);
    fclose(file);
    words[word] += change;
    uint32_t crc = (uint32_t)crc32(0, (Bytef *)words, size - sizeof crc);
    memcpy((char *)words + size - sizeof crc, &crc, sizeof crc);
    file = fmemopen(words, size, "rb");
    model = NULL;
    kn_status status = kn_model_read(file, "altered", &model, &test_error);
    fclose(file);
    kn_model_free(model);
    return status;
}

static void a_tightly_packed_file_is_checked(void **state) {
    (void)state;
    enum { PACKING = 3, BODY_BYTES = 4, IN_THE_STREAM = 40 };
    assert_ok(read_altered(PACKING, 0));
    assert_refused(read_altered(PACKING, 1), KN_ERR_FORMAT, "header is invalid");
    assert_refused(read_altered(PACKING, UINT32_MAX), KN_ERR_FORMAT, "does not decompress");
    assert_refused(read_altered(BODY_BYTES, 1), KN_ERR_FORMAT, "does not decompress");
    assert_refused(read_altered(BODY_BYTES, UINT32_MAX), KN_ERR_FORMAT, "does not decompress");
    assert_refused(read_altered(BODY_BYTES, 100000000), KN_ERR_FORMAT, "header is invalid");
    assert_refused(read_altered(IN_THE_STREAM, 1), KN_ERR_FORMAT, "does not decompress");
}

static void confidence_rises_with_the_lead_from_a_tie_to_one(void **state) {
    (void)state;
    kn_plan plan = {.read_scale = 16, .confidence_lead = 3.85F};
    float unit = kn_local_rule.confidence_unit(&plan, true, false);
    float reading_unit = kn_local_rule.confidence_unit(&plan, false, false);
    float before = kn_confidence(unit, (kn_result){-5, -5, 999, 0, 0});
    assert_true(before == 0);
    for (int32_t lead = 1; lead < 10000; lead *= 2) {
        float learning = kn_confidence(unit, (kn_result){lead, 0, 999, 0, 0});
        assert_true(learning > before && learning < 1);
        assert_true(learning == kn_confidence(reading_unit, (kn_result){16 * lead, 0, 999, 0, 0}));
        before = learning;
    }
    assert_true(kn_confidence(unit, (kn_result){INT32_MAX, INT32_MIN, 0, 0, 0}) == 1);
}

static void auto_times_the_bundled_model_with_its_early_answers(void **state) {
    (void)state;
    kn_model *model;
    kn_pipeline *pipeline;
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.expected_frames = 6400;
    assert_int_equal(kn_model_load_bundled(&model, NULL), KN_OK);
    assert_int_equal(kn_pipeline_open(model, &settings, &pipeline, NULL), KN_OK);
    const char *share = strstr(kn_pipeline_reasoning(pipeline), "of which ");
    assert_non_null(share);
    assert_in_range(strtol(share + strlen("of which "), NULL, 10), 90, 100);
    kn_pipeline_close(pipeline);
    kn_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distortions_and_rare_forms_are_pinned),
        cmocka_unit_test(a_distortion_changes_a_digit_and_keeps_it_in_view),
        cmocka_unit_test(the_bundled_model_is_the_documented_one_and_under_two_megabytes),
        cmocka_unit_test(the_model_of_release_0_1_stays_and_both_take_light_ink),
        cmocka_unit_test(auto_times_the_bundled_model_with_its_early_answers),
        cmocka_unit_test(a_tightly_packed_file_is_checked),
        cmocka_unit_test(confidence_rises_with_the_lead_from_a_tie_to_one),
    };
    return run_all_tests(tests, NULL, NULL);
}
