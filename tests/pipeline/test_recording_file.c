/* A recording's bytes: cut, damaged, made by hand, and read as a source. */
#include <lz4frame.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/system.h"
#include "producers/recording/recording.h"
#include "tests/support/check.h"
#include "tests/support/streams.h"

static uint8_t bytes[1 << 20], frames[1 << 20];
static kn_recording_info info;

static const char *path(void) {
    return scratch_path("frames.lz4");
}

static size_t load(void) {
    FILE *file = fopen(path(), "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return size;
}

static void store(size_t size) {
    remove(path());
    FILE *file = fopen(path(), "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

/* As the `lz4` tool would: other blocks, and no checksum for each. */
static void store_compressed(const void *content, size_t size) {
    store(LZ4F_compressFrame(bytes, sizeof bytes, content, size, NULL));
}

static kn_status describe(void) {
    return kn_recording_describe(path(), &info, sizeof info, &test_error);
}

static void record_drawn(size_t count) {
    kn_recorder *recorder;
    assert_ok(kn_recorder_open(path(), 28, 28, &recorder, &test_error));
    assert_ok(kn_recorder_add(recorder, drawn_frame(0), NULL, count, &test_error));
    assert_ok(kn_recorder_close(recorder, &test_error));
}

static void keep_notice(void *kept, kn_notice kind, const char *message) {
    assert_int_equal(kind, KN_NOTICE_WARNING);
    snprintf(kept, sizeof test_error.message, "%s", message);
}

/* Reads all into `frames`, twice, and gives the status at the end. With `notice`, a cut is one. */
static kn_status read_as_source(size_t *count, char *notice) {
    kn_source_settings settings = {.on_notice = keep_notice, .context = notice};
    kn_stop stop;
    kn_input *input;
    kn_reader *reader;
    assert_ok(kn_stop_open(&stop, &test_error));
    assert_ok(kn_input_open(path(), &stop, &input, &test_error));
    assert_true(kn_is_recording(input->head, input->head_size));
    assert_ok(kn_recording_reader_open(input, &reader, &test_error));
    if (notice)
        kn_recording_reader_excuse_cut(reader, &(kn_context){.settings = &settings});
    size_t pixels = (size_t)reader->width * reader->height, got;
    for (int pass = 0; pass < 2; pass++)
        for (*count = 0; *count < reader->frames; *count += got)
            assert_ok(reader->read(reader, *count, (kn_room){frames + *count * pixels, NULL, 50},
                                   &got, &test_error));
    kn_status status = kn_reader_finish(reader, &test_error);
    reader->close(reader);
    kn_stop_close(&stop);
    return status;
}

static void test_a_recording_is_a_source_up_to_its_last_whole_block(void **state) {
    (void)state;
    size_t count;
    record_drawn(300);
    assert_ok(read_as_source(&count, NULL));
    assert_int_equal(count, 300);
    assert_memory_equal(frames, drawn_frame(0), 300 * DRAWN_PIXELS);

    memset(frames, 0, sizeof frames);
    store(load() / 2);
    assert_refused(read_as_source(&count, NULL), KN_ERR_FORMAT, "is cut short");
    assert_true(count > 0 && count < 300);
    assert_memory_equal(frames, drawn_frame(0), count * DRAWN_PIXELS);

    char notice[sizeof test_error.message] = "";
    assert_ok(read_as_source(&count, notice));
    assert_non_null(strstr(notice, "is cut short"));
}

static void test_a_packed_frame_comes_back_as_its_levels(void **state) {
    (void)state;
    kn_network network;
    kn_model *model;
    kn_recorder *recorder;
    kn_answer answer;
    size_t count;
    kn_network_defaults(&network, sizeof network, KN_NET_PAPER);
    network.cells = 512;
    assert_ok(kn_model_create(&network, drawn_frame(0), 300, NULL, 0, &model, &test_error));
    kn_packer *packer = packer_for(model);
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(true, "cpu", "auto", 1));
    assert_ok(kn_recorder_attach(pipeline, path(), &recorder, &test_error));
    answer_drawn(pipeline, packer, 0, 1, &answer);
    assert_ok(kn_recorder_close(recorder, &test_error));
    assert_ok(read_as_source(&count, NULL));
    for (size_t i = 0; i < DRAWN_PIXELS; i++)
        assert_int_equal(frames[i], drawn_frame(0)[i] > network.threshold ? 255 : 0);
    kn_pipeline_close(pipeline);
    kn_packer_close(packer);
    kn_model_free(model);
}

enum { FLUSHES = 3 };

/* Noise, so that some blocks are stored as they are. `ends` are the file's sizes with 0, 1, 2...
 * frames: each frame must reach the file by the timer alone. */
static size_t record_slowly(size_t ends[FLUSHES + 1]) {
    kn_recorder *recorder;
    assert_ok(kn_recorder_open(path(), 8, 8, &recorder, &test_error));
    ends[0] = load();
    for (uint64_t frame = 1; frame <= FLUSHES; frame++) {
        uint64_t noise[8] = {0}, tag = kn_mix(frame), deadline = kn_deadline(60000);
        for (size_t i = 0; frame > 1 && i < KN_COUNT(noise); i++)
            noise[i] = kn_mix(tag + i);
        assert_ok(kn_recorder_add(recorder, (const uint8_t *)noise, &tag, 1, &test_error));
        while (describe() == KN_OK && info.frames < frame && kn_now() < deadline)
            usleep(20000);
        assert_int_equal(info.frames, frame);
        ends[frame] = load();
    }
    assert_ok(kn_recorder_close(recorder, &test_error));
    return load();
}

static uint64_t frames_within(const size_t ends[FLUSHES + 1], size_t size) {
    uint64_t count = 0;
    while (count < FLUSHES && ends[count + 1] <= size)
        count++;
    return count;
}

static void test_a_cut_or_a_flipped_bit_at_any_byte_is_told(void **state) {
    (void)state;
    size_t ends[FLUSHES + 1], size = record_slowly(ends);
    for (size_t cut = 1; cut <= size; cut++) {
        store(cut);
        if (cut < ends[0]) {
            assert_refused(describe(), KN_ERR_FORMAT, "cut short before its first whole block");
            continue;
        }
        assert_ok(describe());
        assert_int_equal(info.cut, cut < size);
        assert_int_equal(info.frames, frames_within(ends, cut));
    }
    /* A damaged length can pass for a cut; either way nothing of its block is given. */
    for (size_t at = 0; at < size; at++) {
        bytes[at] ^= (uint8_t)(1 << at % 8);
        store(size);
        kn_status status = describe();
        assert_true(status == KN_ERR_FORMAT || (status == KN_OK && info.cut));
        assert_int_equal(info.frames, frames_within(ends, at));
        bytes[at] ^= (uint8_t)(1 << at % 8);
    }
    store(size + 1);
    assert_refused(describe(), KN_ERR_FORMAT, "data after");
}

static size_t load_content(void) {
    LZ4F_dctx *context;
    size_t size = load(), unpacked = sizeof frames;
    assert_int_equal(LZ4F_createDecompressionContext(&context, LZ4F_VERSION), 0);
    assert_int_equal(LZ4F_decompress(context, frames, &unpacked, bytes, &size, NULL), 0);
    LZ4F_freeDecompressionContext(context);
    return unpacked;
}

static void test_the_layout_is_the_documented_one(void **state) {
    (void)state;
    record_drawn(300);
    size_t size = load_content(), second = 64 + 1 + 8 + DRAWN_PIXELS;
    assert_int_equal(size, 64 + 300 * (1 + 8 + DRAWN_PIXELS));
    assert_memory_equal(frames, "KENYONRC\1\0\0\0\0\0\0\0\34\0\0\0\34\0\0\0", 24);
    assert_memory_equal(frames + second, "\1\1\0\0\0\0\0\0\0", 9);
    assert_memory_equal(frames + second + 9, drawn_frame(1), DRAWN_PIXELS);
    store_compressed(frames, size);
    assert_ok(describe());
    assert_true(info.frames == 300 && !info.cut);
    kn_model *model = small_model(KN_NET_LOCAL);
    assert_refused(kn_replay(path(), model, NULL, NULL, 0, &test_error), KN_ERR_ARGUMENT,
                   "frames alone");
    kn_model_free(model);
    store_compressed(frames, size - 1);
    assert_refused(describe(), KN_ERR_FORMAT, "ends within an entry");
}

typedef struct forgery {
    size_t at;
    uint8_t flipped;
    const char *words;
} forgery;

/* The content is a header, two frames, two answers, two rewards and a sync. */
static void test_content_that_no_run_wrote_is_refused(void **state) {
    (void)state;
    enum {
        ANSWERS = 64 + 2 * (9 + DRAWN_PIXELS),
        REWARDS = ANSWERS + 2 * 9,
        SYNC = REWARDS + 2 * 17
    };
    static const forgery forgeries[] = {{0, 1, "not a recording"},
                                        {8, 2, "format 3"},
                                        {12, 8, "out of range"},
                                        {16, 1, "do not fit its model"},
                                        {25, 1, "out of range"},
                                        {35, 0x80, "out of range"},
                                        {36, 3, "more frames in flight"},
                                        {39, 1, "out of range"},
                                        {60, 1, "out of range"},
                                        {64, 8, "unknown type 9"},
                                        {64, 2, "an answer without a frame"},
                                        {ANSWERS + 1, 1, "is not the recorded one"},
                                        {REWARDS + 1, 1, "no run could have taken"},
                                        {REWARDS + 1, 4, "no run could have taken"},
                                        {REWARDS + 9, 8, "unknown verdict"},
                                        {SYNC + 1, 1, "model_hash"}};
    for (int live = 0; live < 2; live++) {
        kn_model *model = small_model(KN_NET_LOCAL), *start = reloaded(model);
        kn_pipeline_settings settings = learning_settings(live, "cpu", "auto", 2);
        settings.depth = 1;
        kn_pipeline *pipeline = open_pipeline(model, settings);
        kn_recorder *recorder;
        kn_answer answers[2];
        assert_ok(kn_recorder_attach(pipeline, path(), &recorder, &test_error));
        answer_drawn(pipeline, NULL, 0, 2, answers);
        assert_ok(kn_pipeline_reward(
            pipeline, (kn_reward[]){judged(answers[0]), judged(answers[1])}, 2, &test_error));
        assert_ok(kn_pipeline_sync(pipeline, &test_error));
        assert_ok(kn_recorder_close(recorder, &test_error));
        kn_pipeline_close(pipeline);
        size_t size = load_content();
        /* Without its times, a live run is of format 1. */
        for (size_t at = REWARDS; live && at < SYNC; at += 17)
            if (frames[at] == KN_ENTRY_TIME)
                memmove(frames + at, frames + at + 9, (size -= 9) - at);
        frames[8] = 1;
        assert_int_equal(size, SYNC + 9);
        for (const forgery *next = forgeries; next < forgeries + KN_COUNT(forgeries); next++) {
            frames[next->at] ^= next->flipped;
            store_compressed(frames, size);
            frames[next->at] ^= next->flipped;
            assert_refused(kn_replay(path(), start, &settings, NULL, 0, &test_error), KN_ERR_FORMAT,
                           next->words);
        }
        kn_model_free(start);
        kn_model_free(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_recording_is_a_source_up_to_its_last_whole_block),
        cmocka_unit_test(test_a_packed_frame_comes_back_as_its_levels),
        cmocka_unit_test(test_a_cut_or_a_flipped_bit_at_any_byte_is_told),
        cmocka_unit_test(test_the_layout_is_the_documented_one),
        cmocka_unit_test(test_content_that_no_run_wrote_is_refused),
    };
    return run_all_tests(tests, NULL, NULL);
}
