/* What a source delivers: every carrier, parts, passes, skipping, shuffling and the sample. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "producers/io/spool.h"
#include "producers/pen/pen.h"
#include "producers/source/shuffle.h"
#include "producers/source/source.h"
#include "tests/support/check.h"
#include "tests/support/idx.h"

static uint32_t number_at(idx_stream stream, size_t i) {
    return idx_number(stream.frames + i * IDX_PIXELS);
}

static void every_carrier_gives_the_frames_and_labels(void **state) {
    static const uint32_t counts[] = {0, 1, 65, 3000};
    for (idx_carrier carrier = 0; carrier < IDX_CARRIERS; carrier++) {
        for (size_t c = 0; c < KN_COUNT(counts); c++) {
            kn_source *source = idx_open(idx_carry(idx_images(0, counts[c]), carrier),
                                         idx_carry(idx_labels(counts[c], 1), carrier), NULL);
            assert_int_equal(idx_info(source).frames, counts[c]);
            assert_int_equal(idx_info(source).labels, KN_MIN(counts[c], 10));
            idx_stream stream = idx_drain(source, c % 2 ? 2048 : 64);
            assert_int_equal(stream.end, KN_ENDED);
            assert_int_equal(stream.count, counts[c]);
            for (size_t i = 0; i < stream.count; i++) {
                assert_int_equal(number_at(stream, i), i);
                assert_int_equal(stream.origins[i].index, i);
                assert_int_equal(stream.origins[i].label, i % 10);
            }
            idx_release(state);
        }
    }
}

static void gzip_members_join_and_padding_is_ignored(void **state) {
    (void)state;
    blob images = idx_images(0, 50);
    blob packed = blob_join(blob_gzip(blob_slice(images, 0, 5)), blob_gzip(blob_zeros(0)));
    packed = blob_join(packed, blob_gzip(blob_slice(images, 5, 1001)));
    packed = blob_join(packed, blob_gzip(blob_slice(images, 1001, images.size)));
    packed = blob_join(packed, blob_zeros(512));
    for (idx_carrier carrier = IDX_PLAIN; carrier < IDX_CARRIERS; carrier += IDX_PIPE) {
        idx_stream stream = idx_drain(idx_open(idx_carry(packed, carrier), NULL, NULL), 7);
        assert_int_equal(stream.end, KN_ENDED);
        assert_memory_equal(stream.frames, images.data + IDX_HEADER, 50 * IDX_PIXELS);
    }
}

static void assert_sides(blob images, uint32_t width, uint32_t height) {
    images.data[images.size - 1] = 9;
    for (idx_carrier carrier = 0; carrier < IDX_CARRIERS; carrier++) {
        kn_source *source = idx_open(idx_carry(images, carrier), NULL, NULL);
        assert_int_equal(idx_info(source).width, width);
        assert_int_equal(idx_info(source).height, height);
        idx_stream stream = idx_drain(source, 1);
        assert_int_equal(stream.end, KN_ENDED);
        assert_int_equal(stream.frames[2 * width * height - 1], 9);
        assert_int_equal(stream.origins[1].label, KN_NO_LABEL);
    }
}

static void shapes_give_the_sides(void **state) {
    (void)state;
    assert_sides(IDX_ARRAY(0x08, 240, 2, 10, 12), 12, 10);
    assert_sides(IDX_ARRAY(0x08, 240, 2, 10, 12, 1), 12, 10);
    assert_sides(IDX_ARRAY(0x08, 240, 2, 1, 10, 12), 12, 10);
    assert_sides(IDX_ARRAY(0x08, 1568, 2, 784), 28, 28);
    assert_sides(IDX_ARRAY(0x08, 8192, 2, 64, 64), 64, 64);
}

static void labels_of_all_parts_are_named_in_rising_order(void **state) {
    (void)state;
    blob bytes = IDX_ARRAY(0x08, 2, 2), shorts = IDX_ARRAY(0x0B, 4, 2, 1);
    blob words = IDX_ARRAY(0x0C, 8, 2);
    memcpy(bytes.data + 8, (uint8_t[]){200, 9}, 2);
    memcpy(shorts.data + 12, (uint8_t[]){0x03, 0xE8, 0xFF, 0xFF}, 4);
    memcpy(words.data + 8, (uint8_t[]){0x80, 0, 0, 0, 0, 0, 0, 9}, 8);
    const char *images = idx_carry(idx_images(0, 2), IDX_PLAIN);
    kn_source_part parts[] = {{images, idx_carry(bytes, IDX_PLAIN)},
                              {images, NULL},
                              {images, idx_carry(shorts, IDX_GZIP)},
                              {images, idx_carry(words, IDX_PIPE)}};
    kn_source *source = idx_open_parts(parts, 4, NULL);
    static const char *const names[] = {"-2147483648", "-1", "9", "200", "1000"};
    for (uint32_t i = 0; i < 5; i++)
        assert_string_equal(kn_source_label_name(source, i), names[i]);
    assert_null(kn_source_label_name(source, 5));
    assert_false(idx_info(source).labelled);
    static const int32_t labels[] = {3, 2, KN_NO_LABEL, KN_NO_LABEL, 4, 1, 0, 2};
    idx_stream stream = idx_drain(source, 3);
    for (size_t i = 0; i < 8; i++) {
        assert_int_equal(stream.origins[i].label, labels[i]);
        assert_int_equal(stream.origins[i].part, i / 2);
    }
}

#define PASS 100

/* The frames 0 to 99, as parts of 30, 0 and 70, whose labels are their numbers' last digits. */
static kn_source *open_three(uint32_t carriers, const kn_source_settings *settings) {
    static const uint32_t starts[] = {0, 30, 30, PASS};
    kn_source_part parts[3];
    for (size_t i = 0; i < 3; i++) {
        uint32_t count = starts[i + 1] - starts[i];
        parts[i].name = idx_carry(idx_images(starts[i], count), (carriers >> 2 * i) % IDX_CARRIERS);
        parts[i].labels = idx_carry(idx_labels(count, 1), IDX_PLAIN);
    }
    return idx_open_parts(parts, 3, settings);
}

static void assert_window(uint64_t key, kn_source_settings settings, idx_stream whole) {
    settings.skip = kn_draw_below(key, 0, 3 * PASS + 20);
    settings.sequence += settings.skip;
    settings.limit = kn_draw(key, 1) % 2 ? KN_ENDLESS : kn_draw_below(key, 2, 2 * PASS);
    kn_source *source = open_three(kn_draw(key, 3), &settings);
    uint8_t sample[2 * PASS * IDX_PIXELS];
    size_t capacity = kn_draw(key, 4) % 2 ? kn_draw_below(key, 5, 2 * PASS) : 0, count;
    assert_ok(kn_source_sample(source, sample, capacity, &count, &test_error));
    assert_int_equal(count, KN_MIN(capacity, PASS));
    assert_memory_equal(sample, whole.frames, count * IDX_PIXELS);

    idx_stream stream = idx_drain(source, 1 + kn_draw_below(key, 6, 150));
    assert_int_equal(stream.end, KN_ENDED);
    assert_int_equal(stream.count, idx_info(source).frames);
    assert_int_equal(stream.count,
                     KN_MIN(settings.limit, whole.count - KN_MIN(settings.skip, whole.count)));
    for (size_t i = 0; i < stream.count; i++) {
        uint32_t number = number_at(stream, i);
        assert_int_equal(number, number_at(whole, settings.skip + i));
        assert_int_equal(stream.origins[i].label, number % 10);
        assert_int_equal(stream.origins[i].part, number < 30 ? 0 : 2);
        assert_int_equal(stream.origins[i].index, number < 30 ? number : number - 30);
    }
}

static void any_window_on_any_carriers_is_the_same_stream(void **state) {
    for (uint64_t trial = 0; trial < 200; trial++) {
        kn_source_settings settings = idx_settings();
        settings.seed = settings.sequence = trial;
        settings.passes = 1 + trial % 3;
        settings.shuffle = trial % 2 ? KN_SHUFFLE_ALWAYS : KN_SHUFFLE_NEVER;
        idx_stream whole = idx_drain(open_three(0, &settings), 1000);
        assert_int_equal(whole.count, settings.passes * PASS);
        for (size_t i = 0; settings.shuffle == KN_SHUFFLE_NEVER && i < whole.count; i++)
            assert_int_equal(number_at(whole, i), i % PASS);
        assert_window(kn_mix(trial), settings, whole);
        idx_release(state);
    }
}

static idx_stream shuffled(uint64_t seed, uint64_t sequence, uint32_t passes) {
    kn_source_settings settings = idx_settings();
    settings.shuffle = KN_SHUFFLE_ALWAYS;
    settings.seed = seed;
    settings.sequence = sequence;
    settings.passes = passes;
    return idx_drain(open_three(0, &settings), 64);
}

static void two_passes_equal_two_runs(void **state) {
    (void)state;
    size_t size = PASS * IDX_PIXELS;
    idx_stream both = shuffled(1, 5, 2);
    assert_memory_equal(both.frames, shuffled(1, 5, 1).frames, size);
    assert_memory_equal(both.frames + size, shuffled(1, 5 + PASS, 1).frames, size);
    assert_memory_not_equal(both.frames, both.frames + size, size);
    assert_memory_not_equal(both.frames, shuffled(2, 5, 1).frames, size);
}

static void a_shuffle_beyond_memory_is_the_same_from_a_file_and_a_pipe(void **state) {
    (void)state;
    blob images = idx_images(0, (uint32_t)(50 * KN_MEBIBYTE / IDX_PIXELS));
    kn_source_settings settings = idx_settings();
    settings.shuffle = KN_SHUFFLE_ALWAYS;
    settings.limit = 1000;
    idx_stream direct = idx_drain(idx_open(idx_carry(images, IDX_PLAIN), NULL, &settings), 64);
    idx_stream spooled = idx_drain(idx_open(idx_carry(images, IDX_PIPE), NULL, &settings), 64);
    assert_int_equal(spooled.count, 1000);
    assert_memory_equal(direct.frames, spooled.frames, 1000 * IDX_PIXELS);
    for (size_t i = 0; i < spooled.count; i++)
        assert_int_equal(number_at(spooled, i), spooled.origins[i].index);
}

static void a_shuffle_is_a_fair_permutation(void **state) {
    (void)state;
    for (uint64_t count = 1; count < 300; count++) {
        bool seen[300] = {0};
        for (uint64_t place = 0; place < count; place++)
            seen[kn_shuffled(kn_mix(count), count, place)] = true;
        for (uint64_t i = 0; i < count; i++)
            assert_true(seen[i]);
    }
    uint32_t pairs[5][5] = {0};
    for (uint64_t key = 0; key < 20000; key++)
        pairs[kn_shuffled(kn_mix(key), 5, 0)][kn_shuffled(kn_mix(key), 5, 1)]++;
    for (size_t i = 0; i < 25; i++)
        if (i / 5 != i % 5)
            assert_in_range(pairs[i / 5][i % 5], 870, 1130);
}

static kn_source_info info_when_sorted(const kn_source_part *parts, size_t count) {
    kn_source_settings settings = idx_settings();
    settings.shuffle = KN_SHUFFLE_SORTED;
    return idx_info(idx_open_parts(parts, count, &settings));
}

static kn_source_part with_runs(uint32_t count, uint32_t run, idx_carrier carrier) {
    return (kn_source_part){idx_carry(idx_images(0, count), carrier),
                            idx_carry(idx_labels(count, run), IDX_PLAIN)};
}

static void long_runs_are_shuffled_unless_piped(void **state) {
    (void)state;
    static const struct {
        uint32_t count, run, sorted;
    } cases[] = {{1000, 100, 1}, {1000, 10, 1}, {50, 5, 1},    {40, 20, 1},
                 {1000, 1, 0},   {1000, 2, 0},  {500, 500, 0}, {20, 10, 0}};
    for (size_t i = 0; i < KN_COUNT(cases); i++) {
        for (idx_carrier carrier = IDX_GZIP; carrier <= IDX_PIPE; carrier++) {
            kn_source_part part = with_runs(cases[i].count, cases[i].run, carrier);
            kn_source_info info = info_when_sorted(&part, 1);
            assert_int_equal(info.sorted, cases[i].sorted);
            assert_int_equal(info.shuffled, cases[i].sorted && carrier != IDX_PIPE);
        }
    }
}

static void runs_are_found_across_parts(void **state) {
    (void)state;
    kn_source_part zeros = with_runs(40, 40, IDX_PLAIN), ones = zeros;
    blob labels = idx_labels(40, 40);
    memset(labels.data + 8, 1, 40);
    ones.labels = idx_carry(labels, IDX_PLAIN);
    assert_true(info_when_sorted((kn_source_part[]){zeros, ones}, 2).shuffled);
    kn_source_part mixed[] = {with_runs(5000, 1, IDX_PLAIN), with_runs(1000, 100, IDX_PLAIN)};
    assert_true(info_when_sorted(mixed, 2).shuffled);
}

static void assert_sample_after_blanks(uint32_t blanks, idx_carrier carrier, size_t expected) {
    blob images = idx_images(0, blanks + 5);
    memset(images.data + IDX_HEADER, 77, blanks * IDX_PIXELS);
    kn_source *source = idx_open(idx_carry(images, carrier), NULL, NULL);
    uint8_t sample[40 * IDX_PIXELS];
    size_t count;
    assert_ok(kn_source_sample(source, sample, 40, &count, &test_error));
    assert_int_equal(count, expected);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(idx_number(sample + i * IDX_PIXELS), blanks + i);
    idx_stream stream = idx_drain(source, 500);
    assert_int_equal(stream.end, KN_ENDED);
    assert_memory_equal(stream.frames, images.data + IDX_HEADER, images.size - IDX_HEADER);
}

static void the_sample_passes_over_so_many_blanks(void **state) {
    (void)state;
    for (idx_carrier carrier = 0; carrier < IDX_CARRIERS; carrier++)
        assert_sample_after_blanks(97, carrier, 5);
    assert_sample_after_blanks(65535, IDX_PIPE, 5);
    assert_sample_after_blanks(65536, IDX_PIPE, 0);
}

static void pen_follows_the_sequence_and_the_files_size(void **state) {
    (void)state;
    kn_source_settings settings = idx_settings();
    assert_int_equal(idx_info(idx_open("pen", NULL, &settings)).frames, KN_ENDLESS);
    settings.seed = 3;
    settings.sequence = 2;
    settings.skip = 6;
    settings.limit = 40;
    blob labels = idx_labels(10, 1);
    labels.data[2] = 0x09;
    labels.data[8] = 0xFF; /* -1 comes before the digits */
    kn_source_part parts[] = {{idx_carry(idx_images(0, 10), IDX_GZIP), idx_carry(labels, IDX_GZIP)},
                              {"pen", NULL}};
    for (size_t from = 0; from < 2; from++) {
        kn_source *source = idx_open_parts(parts + from, 2 - from, &settings);
        uint32_t side = from ? 28 : IDX_SIDE;
        idx_stream stream = idx_drain(source, 7);
        assert_int_equal(stream.count, 40);
        assert_true(idx_info(source).labelled);
        for (size_t i = from ? 0 : 4; i < 40; i++) {
            uint8_t frame[28 * 28];
            char name[] = {(char)('0' + kn_pen_draw(3, 2 + i, side, side, frame)), 0};
            assert_memory_equal(stream.frames + i * side * side, frame, (size_t)side * side);
            assert_string_equal(kn_source_label_name(source, stream.origins[i].label), name);
        }
    }
}

static void a_spool_reads_across_its_memory_and_its_file(void **state) {
    (void)state;
    blob bytes = idx_images(0, 10);
    kn_spool spool = {.allowance = 100};
    for (size_t done = 0; done < 600; done += 60)
        assert_ok(kn_spool_append(&spool, bytes.data + done, 60, "bytes", &test_error));
    assert_true(spool.has_file);
    for (size_t offset = 0; offset <= 550; offset += 10) {
        uint8_t back[50];
        assert_ok(kn_spool_read(&spool, offset, back, sizeof back, &test_error));
        assert_memory_equal(back, bytes.data + offset, sizeof back);
    }
    kn_spool_clear(&spool);
}

static kn_source *open_data(const char *stem) {
    const char *folder = require_data();
    char images[512], labels[512];
    snprintf(images, sizeof images, "%s/%s-images-idx3-ubyte.gz", folder, stem);
    snprintf(labels, sizeof labels, "%s/%s-labels-idx1-ubyte.gz", folder, stem);
    return idx_open(images, labels, NULL);
}

static void real_data_is_found_mixed_or_sorted(void **state) {
    (void)state;
    assert_true(idx_info(open_data("writers/hwd-1000/hwd")).sorted);
    assert_false(idx_info(open_data("mnist/train")).sorted);
    kn_source *source = open_data("mnist/t10k");
    assert_false(idx_info(source).sorted);
    idx_stream stream = idx_drain(source, 1000);
    assert_int_equal(stream.end, KN_ENDED);
    assert_int_equal(stream.count, 10000);
    assert_int_equal(stream.origins[0].label, 7);
}

/* The first part's place is never read once it is past, so a mark there shows a second visit. */
static void a_part_that_ends_does_not_lay_out_those_before_it(void **state) {
    (void)state;
    enum { PARTS = 50, MARK = 12345 };
    uint8_t picture[16 + 28 * 28] = "P5 28 28 255\n", frame[28 * 28];
    size_t header = strlen((char *)picture), count;
    picture[header + 14 * 28 + 14] = 255;
    const char *path = idx_carry((blob){picture, header + sizeof frame}, IDX_PLAIN);
    kn_source_part parts[PARTS];
    for (size_t i = 0; i < PARTS; i++)
        parts[i] = (kn_source_part){path, NULL};
    kn_source *source;
    assert_ok(kn_source_open(parts, PARTS, NULL, &source, &test_error));
    for (uint32_t i = 0; i < PARTS; i++) {
        kn_origin origin;
        assert_ok(kn_source_read(source, frame, &origin, 1, &count, &test_error));
        assert_int_equal(origin.part, i);
        if (i == 1)
            source->parts[0].first = MARK;
    }
    assert_int_equal(source->parts[0].first, MARK);
    kn_source_close(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IDX_TEST(a_part_that_ends_does_not_lay_out_those_before_it),
        IDX_TEST(every_carrier_gives_the_frames_and_labels),
        IDX_TEST(gzip_members_join_and_padding_is_ignored),
        IDX_TEST(shapes_give_the_sides),
        IDX_TEST(labels_of_all_parts_are_named_in_rising_order),
        IDX_TEST(any_window_on_any_carriers_is_the_same_stream),
        IDX_TEST(two_passes_equal_two_runs),
        IDX_TEST(a_shuffle_beyond_memory_is_the_same_from_a_file_and_a_pipe),
        IDX_TEST(a_shuffle_is_a_fair_permutation),
        IDX_TEST(long_runs_are_shuffled_unless_piped),
        IDX_TEST(runs_are_found_across_parts),
        IDX_TEST(the_sample_passes_over_so_many_blanks),
        IDX_TEST(pen_follows_the_sequence_and_the_files_size),
        IDX_TEST(a_spool_reads_across_its_memory_and_its_file),
        IDX_TEST(real_data_is_found_mixed_or_sorted),
    };
    return run_all_tests(tests, NULL, NULL);
}
