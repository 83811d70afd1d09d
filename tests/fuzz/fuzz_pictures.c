/* BMP, PNM, EXIF, our use of libpng and libjpeg, and the splitter of streams. */
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "producers/io/bytes.h"
#include "producers/pictures/canvas.h"
#include "producers/pictures/splitter.h"
#include "tests/fuzz/support/fuzz.h"

enum { PIPED = 1, MENDS_PNG = 2, MOST_PIXELS = 128 * 128, MOST_PICTURES = 8 };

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

static void split(held_file file) {
    kn_stop stop;
    kn_splitter splitter = {0};
    kn_picture picture = {.max_pixels = MOST_PIXELS};
    kn_error error = {0};
    bool several;
    REQUIRE(kn_stop_open(&stop, NULL) == KN_OK);
    bool goes_on = is_accepted(kn_input_open(file.path, &stop, &splitter.input, &error), &error) &&
                   is_accepted(kn_splitter_has_several(&splitter, &several, &error), &error);
    for (size_t i = 0; goes_on && i < MOST_PICTURES; i++)
        goes_on = is_accepted(kn_splitter_next(&splitter, &picture, &error), &error);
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
    if (options & MENDS_PNG && KN_STARTS_WITH(data, input.size, "\x89PNG\r\n\x1A\n")) {
        mend_png(&mended, input);
        input = view_of(&mended);
    }
    decode(input);
    split(options & PIPED ? hold_pipe(input) : hold_file(input));
    kn_bytes_free(&mended);
    return 0;
}
