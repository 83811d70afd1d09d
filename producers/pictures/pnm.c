/* Netpbm's PBM, PGM and PPM, as text (P1 to P3) or binary (P4 to P6). */
#include <ctype.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"
#include "producers/pictures/canvas.h"

typedef struct pnm {
    const uint8_t *next, *end;
    bool is_text, is_bitmap;
    uint64_t width, height, white;
    uint32_t channels;
} pnm;

static void skip_comment(pnm *self) {
    if (self->next < self->end && *self->next == '#')
        while (self->next < self->end && *self->next != '\n' && *self->next != '\r')
            self->next++;
}

static bool read_number(pnm *self, ptrdiff_t most_digits, uint64_t *value) {
    for (skip_comment(self); self->next < self->end && isspace(*self->next); skip_comment(self))
        self->next++;
    const uint8_t *start = self->next;
    for (*value = 0; self->next < self->end && isdigit(*self->next); self->next++) {
        if (self->next - start == most_digits)
            return most_digits == 1; /* a bitmap's digits need no space between them */
        *value = *value * 10 + (uint64_t)(*self->next - '0');
    }
    return self->next > start;
}

static size_t binary_row(const pnm *self) {
    if (self->is_bitmap)
        return (size_t)(self->width + 7) / 8;
    return (size_t)self->width * self->channels * (self->white > UINT8_MAX ? 2 : 1);
}

static bool read_header(pnm *self) {
    int kind = self->next[1] - '1';
    self->next += 2;
    self->is_text = kind < 3;
    self->is_bitmap = kind % 3 == 0;
    self->channels = kind % 3 == 2 ? 3 : 1;
    self->white = 1;
    if (!read_number(self, 18, &self->width) || !read_number(self, 18, &self->height) ||
        (!self->is_bitmap && !read_number(self, 18, &self->white)))
        return false;
    skip_comment(self);
    self->next += self->next < self->end;
    return self->white >= 1 && self->white <= UINT16_MAX;
}

size_t kn_pnm_length(const uint8_t *bytes, size_t size) {
    pnm self = {.next = bytes, .end = bytes + size};
    bool is_sound = read_header(&self);
    if (self.next == self.end)
        return 0;
    size_t header = (size_t)(self.next - bytes);
    if (!is_sound || kn_picture_check_size("", self.width, self.height, 0, NULL) != KN_OK)
        return header + 1; /* enough for the decoder to refuse it */
    return self.is_text ? SIZE_MAX : header + binary_row(&self) * self.height;
}

static uint64_t binary_sample(const pnm *self, size_t i) {
    if (self->is_bitmap)
        return self->next[i / 8] >> (7 - i % 8) & 1;
    return self->white > UINT8_MAX ? kn_number_at(self->next + 2 * i, 2, true) : self->next[i];
}

/* Programs write this maximum for any 16-bit array, whatever bits it uses. */
static bool is_deep(const pnm *self) {
    return self->white == UINT16_MAX;
}

/* Gives the row in bytes, or if it is deep in big-endian pairs of them; or NULL. */
static const uint8_t *read_row(pnm *self, uint8_t *row) {
    const uint8_t *start = self->next;
    bool is_ready = !self->is_text && (self->white == UINT8_MAX || is_deep(self));
    for (size_t i = 0; !is_ready && i < self->width * self->channels; i++) {
        uint64_t value = self->is_text ? 0 : binary_sample(self, i);
        if (self->is_text && !read_number(self, self->is_bitmap ? 1 : 18, &value))
            return NULL;
        value = KN_MIN(value, self->white);
        if (is_deep(self)) {
            row[2 * i] = (uint8_t)(value >> 8);
            row[2 * i + 1] = (uint8_t)value;
            continue;
        }
        value = (value * 255 + self->white / 2) / self->white;
        row[i] = (uint8_t)(self->is_bitmap ? 255 - value : value);
    }
    self->next += self->is_text ? 0 : binary_row(self);
    return is_ready ? start : row;
}

static kn_status refuse(const kn_canvas *canvas, const char *cause, kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: is a damaged PNM file (%s)", canvas->name, cause);
}

kn_status kn_pnm_decode(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error) {
    pnm self = {.next = bytes, .end = bytes + size};
    if (!read_header(&self))
        return refuse(canvas, "its header is not a width, a height and a largest value", error);
    KN_TRY(kn_canvas_begin(canvas, self.width, self.height, false, error));
    if (!self.is_text && binary_row(&self) * self.height > (size_t)(self.end - self.next))
        return refuse(canvas, "it is cut off", error);
    if (is_deep(&self))
        KN_TRY(kn_canvas_deepen(canvas, error));
    kn_pixel_format format = self.channels == 3 ? KN_PIXELS_RGB : KN_PIXELS_GREY;
    for (uint32_t y = 0; y < self.height; y++) {
        const uint8_t *row = read_row(&self, canvas->row);
        if (!row)
            return refuse(
                canvas, self.next == self.end ? "it is cut off" : "a pixel is not a number", error);
        if (is_deep(&self))
            kn_canvas_put_deep(canvas, y, 0, 1, row, format, true);
        else
            kn_canvas_put(canvas, y, 0, 1, row, format);
    }
    return KN_OK;
}
