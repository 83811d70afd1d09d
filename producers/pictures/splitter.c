/* Measuring needs no care for damage: a wrong length only leaves the decoder to name the fault. */
#include "producers/pictures/splitter.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"
#include "producers/pictures/canvas.h"

#define STEP ((size_t)1 << 16)
#define WHOLE SIZE_MAX /* a length: all that there is */

static kn_status read_more(kn_splitter *self, kn_error *error) {
    const char *name = self->input->file.name;
    if (self->size >= KN_MAX_PICTURE_FILE)
        return KN_FAIL(error, KN_ERR_LIMIT, "%s: a picture's file may have %zu bytes", name,
                       KN_MAX_PICTURE_FILE);
    if (self->capacity - self->size < STEP) {
        size_t capacity = 2 * self->capacity + STEP;
        uint8_t *bytes = realloc(self->bytes, capacity);
        if (!bytes)
            return KN_FAIL_MEMORY(error, name);
        self->bytes = bytes;
        self->capacity = capacity;
    }
    size_t got;
    KN_TRY(kn_input_read(self->input, self->offset + self->size, 1, self->bytes + self->size, STEP,
                         &got, error));
    self->size += got;
    return KN_OK;
}

static bool has(kn_splitter *self, size_t size) {
    while (self->size < size && self->end.status == KN_OK)
        self->end.status = read_more(self, &self->end);
    return self->size >= size;
}

static size_t measure_png(kn_splitter *self) {
    enum { SIGNATURE = 8, CHUNK_FRAME = 12 };
    for (size_t at = SIGNATURE; has(self, at + CHUNK_FRAME);) {
        bool is_last = memcmp(self->bytes + at + 4, "IEND", 4) == 0;
        at += CHUNK_FRAME + (size_t)kn_number_at(self->bytes + at, 4, true);
        if (is_last)
            return at;
    }
    return WHOLE;
}

static size_t measure_jpeg(kn_splitter *self) {
    enum { MARK = 0xFF, FIRST_RESTART = 0xD0, END = 0xD9, MULTI_PICTURE = 0xE2 };
    for (size_t at = 2; has(self, at + 2);) {
        const uint8_t *mark = memchr(self->bytes + at, MARK, self->size - at - 1);
        at = mark ? (size_t)(mark - self->bytes) : self->size - 1;
        uint8_t code = mark ? mark[1] : 0;
        if (code == END)
            return at + 2;
        if (code <= 1 || code == MARK || (code >= FIRST_RESTART && code < END)) {
            at += mark != NULL;
        } else if (has(self, at + 8)) {
            self->has_attachments |=
                code == MULTI_PICTURE && !memcmp(self->bytes + at + 4, "MPF", 4);
            at += 2 + (size_t)kn_number_at(self->bytes + at + 2, 2, true);
        } else {
            break;
        }
    }
    return WHOLE;
}

static size_t measure_pnm(kn_splitter *self) {
    size_t length = 0;
    for (size_t size = 1; !length && has(self, size); size = self->size + 1)
        length = kn_pnm_length(self->bytes, self->size);
    return length ? length : WHOLE;
}

static size_t measure_bmp(kn_splitter *self) {
    size_t claimed = kn_little32(self->bytes + 2);
    /* Many programs write a wrong size, so it counts only if another bitmap starts there. */
    bool is_right = claimed && has(self, claimed + KN_HEAD_BYTES) &&
                    kn_picture_kind(self->bytes + claimed, KN_HEAD_BYTES);
    return is_right ? claimed : WHOLE;
}

static bool starts_picture(kn_splitter *self, size_t at) {
    has(self, at + KN_HEAD_BYTES);
    return at < self->size && kn_picture_kind(self->bytes + at, self->size - at);
}

static kn_status report_fault(const kn_splitter *self, kn_error *error) {
    kn_status status = self->end.status;
    if (status == KN_OK || status == KN_ENDED)
        return KN_OK;
    return status == KN_STOPPED ? status : kn_error_copy(error, &self->end);
}

static size_t measure_any(kn_splitter *self) {
    if (!starts_picture(self, 0))
        return self->size;
    switch (self->bytes[0]) {
    case 'P':
        return measure_pnm(self);
    case 'B':
        return measure_bmp(self);
    case 0xFF:
        return measure_jpeg(self);
    default:
        return measure_png(self);
    }
}

static kn_status measure(kn_splitter *self, kn_error *error) {
    if (self->length)
        return KN_OK;
    size_t length = measure_any(self);
    if (!has(self, length) || !length)
        KN_TRY(report_fault(self, error));
    self->length = KN_MIN(length, self->size);
    return self->length ? KN_OK : KN_ENDED;
}

kn_status kn_splitter_next(kn_splitter *self, kn_picture *picture, kn_error *error) {
    KN_TRY(measure(self, error));
    KN_TRY(kn_picture_decode(picture, self->bytes, self->length, self->input->file.name, error));
    self->size -= self->length;
    self->offset += self->length;
    memmove(self->bytes, self->bytes + self->length, self->size);
    self->length = 0;
    return KN_OK;
}

kn_status kn_splitter_has_several(kn_splitter *self, bool *several, kn_error *error) {
    KN_TRY(measure(self, error));
    *several = !self->has_attachments && starts_picture(self, self->length);
    return *several ? KN_OK : report_fault(self, error);
}

void kn_splitter_clear(kn_splitter *self) {
    free(self->bytes);
    *self = (kn_splitter){0};
}

kn_status kn_picture_load(kn_picture *picture, const char *path, kn_stop *stop, kn_error *error) {
    kn_input *input;
    KN_TRY(kn_input_open(path, stop, &input, error));
    kn_splitter splitter = {.input = input};
    kn_status status = kn_splitter_next(&splitter, picture, error);
    kn_splitter_clear(&splitter);
    kn_input_close(input);
    return status;
}
