/* Windows and OS/2 bitmaps: palettes, run lengths, and 16, 24 or 32 bits with any masks. */
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"
#include "producers/pictures/canvas.h"

enum { FILE_HEADER = 14, CORE_HEADER = 12, INFO_HEADER = 40, HEADER_WITH_ALPHA = 56 };
enum { PLAIN = 0, RUNS_8 = 1, RUNS_4 = 2, MASKS = 3, MASKS_WITH_ALPHA = 6 };
enum { END_OF_ROW, END_OF_PICTURE, JUMP };

typedef struct bmp {
    const uint8_t *bytes;
    size_t size, data; /* `data` is where the pixels start */
    uint32_t header, bits, packing;
    uint64_t width, height;
    bool top_down;
    uint32_t masks[4]; /* red, green, blue, alpha */
    uint8_t palette[256];
} bmp;

static void read_masks(bmp *self) {
    static const uint32_t plain[2][4] = {{0x7C00, 0x3E0, 0x1F}, {0xFF0000, 0xFF00, 0xFF}};
    memcpy(self->masks, plain[self->bits > 16], sizeof self->masks);
    if (self->packing != MASKS && self->packing != MASKS_WITH_ALPHA)
        return;
    size_t count = self->header >= HEADER_WITH_ALPHA || self->packing == MASKS_WITH_ALPHA ? 4 : 3;
    for (size_t i = 0, at = FILE_HEADER + INFO_HEADER; i < count && at + 4 <= self->size;
         i++, at += 4)
        self->masks[i] = kn_little32(self->bytes + at);
}

static void read_palette(bmp *self) {
    size_t entry = self->header == CORE_HEADER ? 3 : 4, at = FILE_HEADER + (size_t)self->header;
    for (size_t i = 0; i < sizeof self->palette && at + entry <= self->data; i++, at += entry)
        self->palette[i] = kn_luma(self->bytes[at + 2], self->bytes[at + 1], self->bytes[at]);
}

static bool read_header(bmp *self) {
    const uint8_t *info = self->bytes + FILE_HEADER;
    if (self->size < FILE_HEADER + CORE_HEADER)
        return false;
    self->data = kn_little32(self->bytes + 10);
    self->header = kn_little32(info);
    bool is_core = self->header == CORE_HEADER;
    if ((!is_core && self->header < INFO_HEADER) || self->data > self->size ||
        self->data < FILE_HEADER + (uint64_t)self->header)
        return false;
    int64_t height = is_core ? (int64_t)kn_little16(info + 6) : (int32_t)kn_little32(info + 8);
    self->width = is_core ? kn_little16(info + 4) : kn_little32(info + 4);
    self->height = (uint64_t)llabs(height);
    self->top_down = height < 0;
    self->bits = kn_little16(info + (is_core ? 10 : 14));
    self->packing = is_core ? PLAIN : kn_little32(info + 16);
    read_masks(self);
    read_palette(self);
    return true;
}

static bool has_runs(const bmp *self) {
    return (self->packing == RUNS_8 && self->bits == 8) ||
           (self->packing == RUNS_4 && self->bits == 4);
}

static bool is_supported(const bmp *self) {
    uint32_t bits = self->bits;
    if (self->packing == MASKS || self->packing == MASKS_WITH_ALPHA)
        return bits == 16 || bits == 24 || bits == 32;
    bool is_usual = bits == 24 || (bits && bits <= 32 && !(bits & (bits - 1)));
    return has_runs(self) || (self->packing == PLAIN && is_usual);
}

static uint32_t upright(const bmp *self, uint64_t row) {
    return (uint32_t)(self->top_down ? row : self->height - 1 - row);
}

static uint8_t look_up(const bmp *self, const uint8_t *packed, size_t i) {
    size_t bit = i * self->bits;
    return self->palette[packed[bit / 8] >> (8 - self->bits - bit % 8) & ((1u << self->bits) - 1)];
}

static uint8_t channel(uint32_t pixel, uint32_t mask) {
    if (!mask)
        return 0;
    int shift = __builtin_ctz(mask);
    uint64_t value = (pixel & mask) >> shift, full = mask >> shift;
    return (uint8_t)(full == UINT8_MAX ? value : (value * 255 + full / 2) / full);
}

static void put_row(const bmp *self, kn_canvas *canvas, uint32_t y, const uint8_t *packed) {
    size_t size = self->bits / 8;
    for (size_t x = 0; self->bits <= 8 && x < self->width; x++)
        canvas->row[x] = look_up(self, packed, x);
    for (size_t x = 0; self->bits > 8 && x < self->width; x++) {
        uint32_t pixel = (uint32_t)kn_number_at(packed + x * size, size, false);
        for (size_t i = 0; i < 4; i++)
            canvas->row[4 * x + i] = channel(pixel, self->masks[i]);
    }
    kn_canvas_put(canvas, y, 0, 1, canvas->row, self->bits > 8 ? KN_PIXELS_RGBA : KN_PIXELS_GREY);
}

static bool read_rows(const bmp *self, kn_canvas *canvas) {
    size_t used = (size_t)(self->width * self->bits + 7) / 8, stride = (used + 3) / 4 * 4;
    if (stride * (self->height - 1) + used > self->size - self->data)
        return false;
    for (size_t row = 0; row < self->height; row++)
        put_row(self, canvas, upright(self, row), self->bytes + self->data + row * stride);
    /* Some programs declare an alpha channel and leave it 0. */
    size_t area = (size_t)(self->width * self->height);
    if (canvas->alpha && !canvas->alpha[0] && !memcmp(canvas->alpha, canvas->alpha + 1, area - 1))
        memset(canvas->alpha, UINT8_MAX, area);
    return true;
}

/* A pair of bytes is a run, or 0 and then a command or the length of a literal stretch. */
static bool read_runs(const bmp *self, uint8_t *pixels) {
    const uint8_t *next = self->bytes + self->data, *end = self->bytes + self->size;
    uint64_t x = 0, row = 0;
    memset(pixels, self->palette[0], (size_t)(self->width * self->height));
    while (row < self->height && end - next >= 2) {
        uint32_t run = next[0], code = next[1], count = run ? run : code > JUMP ? code : 0;
        ptrdiff_t extra = run ? 0 : code == JUMP ? 2 : (count * self->bits + 15) / 16 * 2;
        if (!run && code == END_OF_PICTURE)
            return true;
        if (end - next - 2 < extra)
            return false;
        for (size_t i = 0; i < count && x < self->width; i++)
            pixels[upright(self, row) * self->width + x++] =
                run ? look_up(self, next + 1, i % (8 / self->bits)) : look_up(self, next + 2, i);
        if (!count) {
            x = code == JUMP ? x + next[2] : 0;
            row += code == JUMP ? next[3] : 1;
        }
        next += 2 + extra;
    }
    return row * self->width + x >= self->width * self->height;
}

kn_status kn_bmp_decode(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error) {
    bmp self = {.bytes = bytes, .size = size};
    if (!read_header(&self))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: is a damaged BMP file (its header is wrong or cut off)", canvas->name);
    if (!is_supported(&self))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: is a BMP file of %u bits with compression %u, which is not supported",
                       canvas->name, self.bits, self.packing);
    KN_TRY(kn_canvas_begin(canvas, self.width, self.height, self.masks[3] != 0, error));
    if (has_runs(&self) ? read_runs(&self, canvas->picture->pixels) : read_rows(&self, canvas))
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: is a damaged BMP file (it is cut off)", canvas->name);
}
