/* Measuring finds where a picture ends, or where the next starts if it was cut short. The decoder
 * names the fault. */
#include "producers/pictures/splitter.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"
#include "producers/pictures/codecs.h"
#include "producers/pictures/stretch.h"

#define STEP ((size_t)1 << 16)
#define WHOLE SIZE_MAX                /* a length: all that there is */
#define LONGEST_GAP ((size_t)1 << 25) /* that the search for a second picture crosses */
#define SHARED_BYTES 20  /* of a JPEG's start, which the pictures from one encoder share */
#define LEAST_REMAINS 32 /* bytes that are neither padding nor text */

/* JPEG's marker codes, each of which follows a MARK. */
enum {
    FIRST_CODE = 0xC0,
    FIRST_RESTART = 0xD0,
    START = 0xD8,
    END = 0xD9,
    SCAN = 0xDA,
    QUANTISERS = 0xDB,
    FIRST_APPLICATION = 0xE0,
    MULTI_PICTURE = 0xE2,
    MARK = 0xFF
};

/* --- The buffer --- */

static const char *name_of(const kn_splitter *self) {
    return self->input ? self->input->file.name : self->name;
}

static kn_status read_more(kn_splitter *self, kn_error *error) {
    const char *name = name_of(self);
    if (self->size >= KN_MAX_PICTURE_FILE)
        return KN_FAIL(error, KN_ERR_LIMIT, "%s: a picture's file may have at most %zu bytes", name,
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
    uint8_t *room = self->bytes + self->size;
    KN_TRY(self->input
               ? kn_input_read(self->input, self->offset + self->size, 1, room, STEP, &got, error)
               : self->fetch(self->context, room, STEP, &got, error));
    self->size += got;
    return KN_OK;
}

static bool has(kn_splitter *self, size_t size) {
    while (self->size < size && self->end.status == KN_OK)
        self->end.status = read_more(self, &self->end);
    return self->size >= size;
}

static void drop(kn_splitter *self, size_t size) {
    self->size -= size;
    self->offset += size;
    if (size)
        memmove(self->bytes, self->bytes + size, self->size);
}

static kn_status report_fault(const kn_splitter *self, kn_error *error) {
    kn_status status = self->end.status;
    if (status == KN_OK || status == KN_ENDED)
        return KN_OK;
    return status == KN_STOPPED ? status : kn_error_copy(error, &self->end);
}

/* --- Where pictures start --- */

static bool starts_picture(kn_splitter *self, size_t at) {
    has(self, at + KN_HEAD_BYTES);
    const char *kind = at < self->size ? kn_picture_kind(self->bytes + at, self->size - at) : NULL;
    /* A photo's trailer may well start as a TIFF file does. */
    return kind && (!kn_codec_kind(self->bytes + at, self->size - at) || self->offset + at == 0 ||
                    kind == self->codec_kind);
}

static bool is_jpeg_start(const uint8_t *bytes, size_t size) {
    return KN_STARTS_WITH(bytes, size, "\xFF\xD8\xFF") && size > 3 && bytes[3] >= FIRST_CODE;
}

/* Amid other bytes, the two letters of BMP and PNM are too little to go by. */
static bool surely_starts_picture(kn_splitter *self, size_t at) {
    if (!starts_picture(self, at))
        return false;
    const uint8_t *bytes = self->bytes + at;
    size_t size = self->size - at;
    return is_jpeg_start(bytes, size) || bytes[0] == 0x89 ||
           (size >= KN_SIGNATURE_BYTES && !memcmp(bytes, self->signature, KN_SIGNATURE_BYTES));
}

static void keep_signature(kn_splitter *self) {
    memcpy(self->signature, self->bytes, KN_MIN(self->size, KN_SIGNATURE_BYTES));
}

static bool is_padding(uint8_t byte) {
    return !byte || byte == 0xFF || isspace(byte);
}

/* Where padding ends, or `limit`. */
static size_t pass_padding(kn_splitter *self, size_t at, size_t limit) {
    for (; at < limit && has(self, at + 1) && is_padding(self->bytes[at]); at++)
        if ((self->bytes[at] == MARK || self->codec_kind) && starts_picture(self, at))
            break;
    return at;
}

bool kn_starts_as_multipart(const uint8_t *head, size_t size) {
    static const char header[] = "Content-";
    for (; size && isspace(*head); size--)
        head++;
    return KN_STARTS_WITH(head, size, "--") ||
           (size >= strlen(header) && !strncasecmp((const char *)head, header, strlen(header)));
}

/* --- Where they end --- */

/* For a picture that may have been cut: the start of another within its `length`, or that. */
static size_t end_early(kn_splitter *self, size_t length) {
    has(self, length);
    const uint8_t *next = self->size > KN_SIGNATURE_BYTES
                              ? memmem(self->bytes + 1, KN_MIN(length, self->size) - 1,
                                       self->signature, KN_SIGNATURE_BYTES)
                              : NULL;
    return next ? (size_t)(next - self->bytes) : length;
}

static size_t measure_png(kn_splitter *self) {
    enum { SIGNATURE = 8, CHUNK_FRAME = 12 };
    for (size_t at = SIGNATURE; has(self, at + CHUNK_FRAME);) {
        const uint8_t *type = self->bytes + at + 4;
        if (!isalpha(type[0]) || !isalpha(type[1]) || !isalpha(type[2]) || !isalpha(type[3]))
            return end_early(self, at + CHUNK_FRAME + KN_SIGNATURE_BYTES);
        at += CHUNK_FRAME + (size_t)kn_number_at(self->bytes + at, 4, true);
        if (memcmp(type, "IEND", 4) == 0)
            return at;
    }
    return end_early(self, WHOLE);
}

/* It ends within its segment, and does not start as the picture around it does. */
static bool is_thumbnail(const kn_splitter *self, const uint8_t *bytes, size_t size) {
    return size > KN_SIGNATURE_BYTES && memcmp(bytes, self->signature, KN_SIGNATURE_BYTES) != 0 &&
           memmem(bytes, size, "\xFF\xD9", 2);
}

/* The start of a JPEG that cuts into the segment from `at` to `end`, or 0. A sound segment is
 * followed by a marker, and one with metadata may hold a whole thumbnail. */
static size_t find_cut(kn_splitter *self, size_t at, size_t end, bool is_header) {
    uint8_t code = self->bytes[at + 1];
    bool is_metadata = is_header && code >= FIRST_APPLICATION;
    has(self, end + 3);
    const uint8_t *bytes = self->bytes;
    bool looks_sound = end + 1 < self->size && bytes[end] == MARK && bytes[end + 1] >= FIRST_CODE;
    if (looks_sound && (is_metadata || code == QUANTISERS))
        return 0;
    end = KN_MIN(end, self->size);
    for (size_t start = at + 2; start < end; start++)
        if (is_jpeg_start(bytes + start, self->size - start) &&
            !(is_metadata && start > at + 4 && is_thumbnail(self, bytes + start, end - start)))
            return start;
    return 0;
}

static size_t measure_jpeg(kn_splitter *self) {
    bool is_header = true;
    for (size_t at = 2; has(self, at + 2);) {
        const uint8_t *mark = memchr(self->bytes + at, MARK, self->size - at - 1);
        at = mark ? (size_t)(mark - self->bytes) : self->size - 1;
        uint8_t code = mark ? mark[1] : 0;
        if (code == END)
            return at + 2;
        if (code == START && starts_picture(self, at))
            return at;
        if (code < FIRST_CODE || code == MARK || (code >= FIRST_RESTART && code < END)) {
            at += mark != NULL;
        } else if (has(self, at + 8)) {
            self->has_attachments |=
                code == MULTI_PICTURE && !memcmp(self->bytes + at + 4, "MPF", 4);
            size_t end = at + 2 + (size_t)kn_number_at(self->bytes + at + 2, 2, true);
            size_t cut = find_cut(self, at, end, is_header);
            if (cut)
                return cut;
            is_header &= code != SCAN;
            at = end;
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
    if (!length || length == WHOLE)
        return WHOLE;
    /* Nothing waits for the next picture, but if it is here it saves the search. */
    has(self, length);
    bool is_whole =
        length < self->size && kn_picture_kind(self->bytes + length, self->size - length);
    return is_whole ? length : end_early(self, length);
}

static size_t measure_bmp(kn_splitter *self) {
    size_t claimed = kn_little32(self->bytes + 2);
    if (claimed < KN_HEAD_BYTES)
        return WHOLE;
    /* Many programs write a wrong size, so it counts only if another picture starts there. */
    if (starts_picture(self, pass_padding(self, claimed, WHOLE)))
        return claimed;
    size_t next = end_early(self, self->is_video ? claimed + KN_SIGNATURE_BYTES : WHOLE);
    return next == WHOLE ? WHOLE : KN_MIN(next, claimed);
}

/* HEIC is a row of boxes, each of which starts with its size. */
static size_t measure_boxes(kn_splitter *self) {
    size_t at = 0;
    while (has(self, at + 8) && (!at || memcmp(self->bytes + at + 4, "ftyp", 4) != 0)) {
        uint64_t size = kn_number_at(self->bytes + at, 4, true);
        if (size == 1 && has(self, at + 16))
            size = kn_number_at(self->bytes + at + 8, 8, true);
        if (size < 8 || size > KN_MAX_PICTURE_FILE)
            return WHOLE;
        at += (size_t)size;
    }
    return at;
}

/* Nothing says where a TIFF file ends. */
static size_t measure_for_codec(kn_splitter *self) {
    if (kn_is_tiff(self->bytes, self->size))
        return WHOLE;
    return self->bytes[0] == 'R' ? 8 + (size_t)kn_little32(self->bytes + 4) : measure_boxes(self);
}

static size_t measure_any(kn_splitter *self) {
    if (!starts_picture(self, 0))
        return self->size;
    if ((self->codec_kind = kn_codec_kind(self->bytes, self->size)))
        return measure_for_codec(self);
    if (self->signature[0] != self->bytes[0])
        keep_signature(self);
    switch (self->bytes[0]) {
    case 'P':
        return measure_pnm(self);
    case 'B':
        return measure_bmp(self);
    case MARK:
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

/* --- Pictures in a row --- */

/* Drops what lies before the next picture. True if that was a picture without its start. */
static bool cross_gap(kn_splitter *self) {
    size_t at, remains = 0;
    while ((at = pass_padding(self, 0, STEP)) == STEP)
        drop(self, at);
    bool lacks_end_mark = self->signature[0] == 'B' || self->signature[0] == 'P', is_lost = false;
    bool is_there = starts_picture(self, at);
    for (; !is_there && at < self->size; is_there = surely_starts_picture(self, ++at)) {
        const uint8_t *bytes = self->bytes + at;
        remains += !is_padding(*bytes) && !isprint(*bytes);
        is_lost |= remains >= LEAST_REMAINS &&
                   (lacks_end_mark || KN_STARTS_WITH(bytes, self->size - at, "\xFF\xD9") ||
                    KN_STARTS_WITH(bytes, self->size - at, "IEND"));
        if (at >= STEP) {
            drop(self, at);
            at = 0;
        }
    }
    drop(self, at);
    return is_lost;
}

/* libjpeg would take the zeros after a JPEG that was cut for its missing pixels. */
static size_t unpadded_length(const kn_splitter *self) {
    size_t length = self->length;
    while (self->bytes[0] == MARK && !self->bytes[length - 1])
        length--;
    return length;
}

/* FFmpeg keeps a pixel's shape in a JFIF header, as densities without a unit. */
static double pixel_aspect(const uint8_t *bytes, size_t size) {
    enum { NAME = 6, UNIT = 13, ACROSS = 14, DOWN = 16, SIZE = 18 };
    if (size < SIZE || bytes[0] != MARK || memcmp(bytes + NAME, "JFIF", 5) != 0 || bytes[UNIT])
        return 0;
    double down = (double)kn_number_at(bytes + DOWN, 2, true);
    return down > 0 ? (double)kn_number_at(bytes + ACROSS, 2, true) / down : 0;
}

kn_status kn_encoded_decode(const kn_encoded *encoded, kn_picture *picture, kn_error *error) {
    char name[sizeof error->message];
    snprintf(name, sizeof name, "%s, picture %" PRIu64, encoded->video, encoded->number);
    KN_TRY(kn_picture_decode(picture, encoded->bytes, encoded->size, name, error));
    return kn_picture_stretch(picture, pixel_aspect(encoded->bytes, encoded->size), name, error);
}

void kn_encoded_clear(kn_encoded *encoded) {
    free(encoded->bytes);
    *encoded = (kn_encoded){0};
}

/* The picture that has been measured, where it lies. */
static kn_encoded measured(const kn_splitter *self) {
    return (kn_encoded){self->bytes, unpadded_length(self), name_of(self), self->taken};
}

static void pass_picture(kn_splitter *self) {
    self->taken++;
    drop(self, self->length);
    self->length = 0;
}

static kn_status decode(kn_splitter *self, kn_picture *picture, kn_error *error) {
    KN_TRY(measure(self, error));
    if (self->is_video && self->is_unwanted && self->is_unwanted(self->reader)) {
        pass_picture(self);
        return KN_AGAIN;
    }
    kn_encoded next = measured(self);
    kn_status status =
        self->is_video ? kn_encoded_decode(&next, picture, error)
                       : kn_picture_decode(picture, next.bytes, next.size, name_of(self), error);
    self->has_lost = self->is_video && kn_is_damage(status);
    if (status == KN_OK)
        keep_signature(self);
    pass_picture(self);
    return status;
}

kn_status kn_splitter_next(kn_splitter *self, kn_picture *picture, kn_error *error) {
    if (!self->is_video)
        return self->taken ? KN_ENDED : decode(self, picture, error);
    /* What follows a damaged picture may be the rest of it, and a stream may start anywhere. */
    bool expects_remains = self->has_lost || !self->taken;
    self->has_lost = !self->length && cross_gap(self) && !expects_remains;
    if (!self->has_lost)
        return decode(self, picture, error);
    return KN_FAIL(error, KN_ERR_FORMAT, "%s, picture %" PRIu64 ": is damaged at its start",
                   name_of(self), self->taken++);
}

/* Its decoding would tell whether to keep its signature, and what a gap after it means. */
bool kn_splitter_hand_over(kn_splitter *self, kn_encoded *encoded) {
    if (!self->is_video || !starts_picture(self, 0) || measure(self, NULL) != KN_OK ||
        !starts_picture(self, self->length) || self->length < KN_SIGNATURE_BYTES ||
        memcmp(self->bytes, self->signature, KN_SIGNATURE_BYTES) != 0)
        return false;
    kn_encoded next = measured(self);
    uint8_t *copy = malloc(next.size);
    if (!copy)
        return false;
    next.bytes = memcpy(copy, next.bytes, next.size);
    *encoded = next;
    self->has_lost = false;
    pass_picture(self);
    return true;
}

/* A photo's trailer may hold other pictures, so past anything but padding, only a picture that
 * starts as the first does is taken for a second. */
static bool has_second(kn_splitter *self) {
    size_t limit = self->length + LONGEST_GAP, at = pass_padding(self, self->length, limit);
    if (starts_picture(self, at))
        return true;
    for (; at < limit && has(self, at + SHARED_BYTES); at++)
        if (memcmp(self->bytes + at, self->bytes, SHARED_BYTES) == 0)
            return true;
    return false;
}

kn_status kn_splitter_has_several(kn_splitter *self, bool *several, kn_error *error) {
    if (!self->is_video) {
        KN_TRY(measure(self, error));
        self->is_video = !self->has_attachments && has_second(self);
    }
    *several = self->is_video;
    return *several ? KN_OK : report_fault(self, error);
}

void kn_splitter_clear(kn_splitter *self) {
    free(self->bytes);
    *self = (kn_splitter){0};
}
