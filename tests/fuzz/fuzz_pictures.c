/* BMP, PNM, EXIF, our use of the codec libraries, the splitter of streams, and raw video. */
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "producers/io/bytes.h"
#include "producers/pictures/canvas.h"
#include "producers/pictures/codecs.h"
#include "producers/pictures/splitter.h"
#include "tests/fuzz/support/fuzz.h"

enum {
    PIPED = 1,
    MENDS_PNG = 2,
    HANDS_OVER = 4,
    RAW = 8,
    MOST_PIXELS = 128 * 128,
    MOST_PICTURES = 8
};

/* libheif 1.15 leaves some of dav1d's memory behind when an AVIF file is damaged. */
const char *__lsan_default_suppressions(void);
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) {
    return "leak:libdav1d";
}

static void add_big(kn_bytes *bytes, uint32_t number) {
    add_little(bytes, __builtin_bswap32(number), 4);
}

/* Compresses each IDAT chunk, which the input holds plain, and sets every chunk's checksum. */
static void mend_png(kn_bytes *file, kn_view input) {
    enum { SIGNATURE = 8, CHUNK_FRAME = 12 };
    kn_bytes_add(file, input.data, SIGNATURE);
    for (size_t at = SIGNATURE; at + CHUNK_FRAME <= input.size;) {
        size_t stated = kn_number_at(input.data + at, 4, true);
        kn_view content = {input.data + at + 8, KN_MIN(stated, input.size - at - CHUNK_FRAME)};
        kn_bytes chunk = {0};
        kn_bytes_add(&chunk, input.data + at + 4, 4);
        if (memcmp(chunk.data, "IDAT", 4) == 0)
            add_deflated(&chunk, content, 15);
        else
            kn_bytes_add(&chunk, content.data, content.size);
        add_big(file, (uint32_t)chunk.size - 4);
        kn_bytes_add(file, chunk.data, chunk.size);
        add_big(file, (uint32_t)crc32(0, chunk.data, (uInt)chunk.size));
        kn_bytes_free(&chunk);
        at += CHUNK_FRAME + content.size;
    }
}

/* From a block of just that size, so that a read past the end shows. Decoding over other pixels
 * shows any that are left unset. */
static void decode(kn_view file) {
    uint8_t *exact = memcpy(malloc(file.size), file.data, file.size);
    kn_picture picture = {.max_pixels = MOST_PIXELS};
    kn_error error = {0};
    kn_exif_orientation(exact, file.size);
    if (is_accepted(kn_picture_decode(&picture, exact, file.size, NULL, &error), &error)) {
        uInt area = picture.width * picture.height;
        uLong sum = crc32(0, picture.pixels, area);
        memset(picture.pixels, 0x5A, area);
        REQUIRE(kn_picture_decode(&picture, exact, file.size, NULL, NULL) == KN_OK);
        REQUIRE(area > 0 && area <= MOST_PIXELS && crc32(0, picture.pixels, area) == sum);
    }
    kn_picture_clear(&picture);
    free(exact);
}

static void decode_pages(kn_view file) {
    kn_codec_input input = kn_codec_input_of_bytes(file.data, file.size);
    kn_picture picture = {.max_pixels = MOST_PIXELS};
    kn_pages pages = {0};
    kn_error error = {0};
    if (is_accepted(kn_tiff_list_pages(&input, "input", &pages, &error), &error))
        for (size_t i = 1; i < KN_MIN(pages.count, MOST_PICTURES); i++)
            is_accepted(kn_tiff_decode_page(&input, "input", pages.places[i], &picture, &error),
                        &error);
    free(pages.places);
    kn_picture_clear(&picture);
}

/* Whether the stream goes on. */
static bool take_next(kn_splitter *splitter, bool hands_over, kn_picture *picture) {
    kn_encoded encoded = {0};
    kn_error error = {0};
    if (!hands_over || !kn_splitter_hand_over(splitter, &encoded))
        return is_accepted(kn_splitter_next(splitter, picture, &error), &error) ||
               splitter->has_lost;
    is_accepted(kn_encoded_decode(&encoded, picture, &error), &error);
    kn_encoded_clear(&encoded);
    return true;
}

/* The first line is the pixel format, and the options give the size. */
static void read_raw(kn_view input, uint8_t options) {
    kn_view line = take_until(&input, "\n");
    char *format = strndup((const char *)line.data, line.size);
    kn_source_settings settings;
    kn_source_defaults(&settings, sizeof settings);
    settings.raw_format = format;
    settings.raw_width = 7 + (options >> 4 & 3);
    settings.raw_height = 7 + (options >> 6);
    settings.width = settings.height = TINY_SIDE;
    held_file file = options & PIPED ? hold_pipe(input) : hold_file(input);
    read_source((kn_source_part){.name = file.path}, &settings);
    close(file.descriptor);
    free(format);
}

static void split(held_file file, bool hands_over) {
    kn_stop stop;
    kn_splitter splitter = {0};
    kn_picture picture = {.max_pixels = MOST_PIXELS};
    kn_error error = {0};
    bool several;
    REQUIRE(kn_stop_open(&stop, NULL) == KN_OK);
    bool goes_on = is_accepted(kn_input_open(file.path, &stop, &splitter.input, &error), &error);
    splitter.is_video =
        goes_on && kn_starts_as_multipart(splitter.input->head, splitter.input->head_size);
    goes_on = goes_on && is_accepted(kn_splitter_has_several(&splitter, &several, &error), &error);
    for (size_t i = 0; goes_on && i < MOST_PICTURES; i++)
        goes_on = take_next(&splitter, hands_over, &picture);
    kn_input_close(splitter.input);
    kn_splitter_clear(&splitter);
    kn_picture_clear(&picture);
    kn_stop_close(&stop);
    close(file.descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    uint8_t options = take_options(&input);
    kn_bytes mended = {0};
    if (!input.size)
        return 0;
    if (options & RAW) {
        read_raw(input, options);
        return 0;
    }
    if (options & MENDS_PNG && KN_STARTS_WITH(data, input.size, "\x89PNG\r\n\x1A\n")) {
        mend_png(&mended, input);
        input = view_of(&mended);
    }
    decode(input);
    if (kn_is_tiff(input.data, input.size))
        decode_pages(input);
    split(options & PIPED ? hold_pipe(input) : hold_file(input), options & HANDS_OVER);
    kn_bytes_free(&mended);
    return 0;
}
