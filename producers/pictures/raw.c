/* Pictures without any header, as `ffmpeg -f rawvideo` writes them. Grey ones that have the frames'
 * size are frames already. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/pictures/canvas.h"
#include "producers/pictures/feed.h"
#include "producers/tables/tables.h"

#define LEAST_BUFFER ((size_t)1 << 18)
#define PAPER_SPREAD 64 /* grey levels */
#define LIGHT 128

typedef struct raw_format {
    const char *name;
    kn_pixel_format pixels; /* grey unless it is given */
    uint8_t across, down; /* pixels that share a sample of the two colour planes; 0 for no planes */
    uint8_t packed;       /* in packed YUV, 1 + the place of the luma in each pair of bytes */
    uint8_t depth;        /* the bits of a 16-bit sample, or 0 for bytes */
    bool is_big_endian;
} raw_format;

static const raw_format formats[] = {
    {"gray", .pixels = KN_PIXELS_GREY},
    {"grey", .pixels = KN_PIXELS_GREY},
    {"rgb24", .pixels = KN_PIXELS_RGB},
    {"bgr24", .pixels = KN_PIXELS_BGR},
    {"rgba", .pixels = KN_PIXELS_RGBA},
    {"bgra", .pixels = KN_PIXELS_BGRA},
    {"yuv420p", .across = 2, .down = 2},
    {"yuvj420p", .across = 2, .down = 2},
    {"yuv422p", .across = 2, .down = 1},
    {"yuvj422p", .across = 2, .down = 1},
    {"yuv444p", .across = 1, .down = 1},
    {"yuvj444p", .across = 1, .down = 1},
    {"nv12", .across = 2, .down = 2},
    {"nv21", .across = 2, .down = 2},
    {"yuyv422", .packed = 1},
    {"uyvy422", .packed = 2},
    {"gray10le", .depth = 10},
    {"gray10be", .depth = 10, .is_big_endian = true},
    {"gray12le", .depth = 12},
    {"gray12be", .depth = 12, .is_big_endian = true},
    {"gray14le", .depth = 14},
    {"gray14be", .depth = 14, .is_big_endian = true},
    {"gray16le", .depth = 16},
    {"gray16be", .depth = 16, .is_big_endian = true},
};

typedef struct raw {
    kn_feed feed;
    kn_file file;
    const raw_format *format;
    uint32_t width, height;
    size_t record;     /* bytes in a picture */
    uint64_t taken;    /* pictures before the one at `start` */
    size_t start, end; /* of the bytes that wait in the buffer */
    size_t capacity;
    uint8_t buffer[];
} raw;

static size_t record_size(const raw_format *format, uint32_t width, uint32_t height) {
    if (format->packed)
        return 2 * (size_t)kn_round_up(width, 2) * height;
    size_t size = (size_t)width * height * kn_pixel_size(format->pixels) * (format->depth ? 2 : 1);
    if (format->across)
        size += 2 * (size_t)kn_ceil_div(width, format->across) * kn_ceil_div(height, format->down);
    return size;
}

static kn_status refuse_rest(const raw *self, uint64_t rest, kn_error *error) {
    return KN_FAIL(
        error, KN_ERR_FORMAT,
        "%s: is cut off, or is not %ux%u %s: its last picture has %" PRIu64 " of %zu bytes",
        self->file.name, self->width, self->height, self->format->name, rest, self->record);
}

/* Waits until the buffer holds a whole picture. */
static kn_status fill(raw *self, kn_error *error) {
    if (self->end - self->start >= self->record)
        return KN_OK;
    self->end -= self->start;
    memmove(self->buffer, self->buffer + self->start, self->end);
    self->start = 0;
    for (size_t got; self->end < self->record; self->end += got) {
        kn_status status =
            kn_file_read(&self->file, self->taken * self->record + self->end,
                         self->buffer + self->end, self->capacity - self->end, true, &got, error);
        if (status == KN_ENDED && !self->taken && !self->end)
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: is empty", self->file.name);
        if (status != KN_OK)
            return status == KN_ENDED && self->end ? refuse_rest(self, self->end, error) : status;
    }
    return KN_OK;
}

static uint8_t *take(raw *self, size_t count) {
    uint8_t *first = self->buffer + self->start;
    self->start += count * self->record;
    self->taken += count;
    return first;
}

/* Cameras with fewer bits call their pictures gray16 too, so its depth is left to be found. */
static kn_status convert_deep(const raw *self, const uint8_t *pixels, kn_picture *picture,
                              kn_error *error) {
    const raw_format *format = self->format;
    kn_canvas canvas = {.picture = picture,
                        .name = self->file.name,
                        .depth = format->depth < 16 ? format->depth : 0};
    kn_status status = kn_canvas_begin(&canvas, self->width, self->height, false, error);
    if (status == KN_OK)
        status = kn_canvas_deepen(&canvas, error);
    for (uint32_t y = 0; status == KN_OK && y < self->height; y++)
        kn_canvas_put_deep(&canvas, y, 0, 1, pixels + y * (self->record / self->height),
                           format->pixels, format->is_big_endian);
    return kn_canvas_end(&canvas, status, error);
}

static kn_status next_picture(kn_feed *feed, kn_feed_item *item, kn_error *error) {
    raw *self = (raw *)feed;
    const raw_format *format = self->format;
    KN_TRY(fill(self, error));
    item->number = self->taken;
    uint8_t *pixels = take(self, 1);
    if (format->depth)
        return convert_deep(self, pixels, &item->picture, error);
    for (size_t i = 0; format->packed && i < self->record / 2; i++)
        pixels[i] = pixels[2 * i + format->packed - 1];
    return kn_picture_convert(&item->picture, pixels, self->width, self->height,
                              format->packed ? kn_round_up(self->width, 2) : 0, format->pixels,
                              error);
}

static kn_status read_frames(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    raw *self = (raw *)reader;
    *count = 0;
    for (;; take(self, 1)) {
        kn_status status = index < reader->frames ? fill(self, error) : KN_ENDED;
        if (status == KN_ENDED)
            reader->frames = self->taken;
        KN_TRY(status);
        if (self->taken == index)
            break;
    }
    *count = KN_MIN(room.capacity, (self->end - self->start) / self->record);
    memcpy(room.frames, take(self, *count), *count * self->record);
    return KN_OK;
}

static kn_status read_file(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                           kn_error *error) {
    raw *self = (raw *)reader;
    size_t wanted = (size_t)KN_MIN(room.capacity, reader->frames - index) * self->record, done = 0;
    kn_status status = wanted ? KN_OK : KN_ENDED;
    for (size_t got; status == KN_OK && done < wanted; done += got)
        status = kn_file_read(&self->file, index * self->record + done, room.frames + done,
                              wanted - done, true, &got, error);
    *count = done / self->record;
    if (status == KN_ENDED && wanted && !*count)
        return refuse_rest(self, done, error);
    return *count ? KN_OK : status;
}

static void close_raw(kn_reader *reader) {
    kn_file_close(&((raw *)reader)->file);
    free(reader);
}

static kn_status find_format(const char *name, const raw_format **found, kn_error *error) {
    for (*found = formats; *found < formats + KN_COUNT(formats); ++*found)
        if (!name || strcmp((*found)->name, name) == 0)
            return KN_OK;
    return KN_FAIL(
        error, KN_ERR_ARGUMENT,
        "'%s' is not a supported pixel format: use gray, rgb24, bgr24, rgba, bgra, yuv420p, "
        "yuv422p, yuv444p, nv12, nv21, yuyv422, uyvy422, or gray10le to gray16be",
        name);
}

static raw *make(const raw_format *format, uint32_t width, uint32_t height) {
    size_t record = record_size(format, width, height), capacity = KN_MAX(record, LEAST_BUFFER);
    raw *self = malloc(sizeof *self + capacity);
    if (self)
        *self = (raw){.format = format,
                      .width = width,
                      .height = height,
                      .record = record,
                      .capacity = capacity};
    return self;
}

static kn_status start(raw *self, kn_context *context, kn_error *error) {
    if (self->file.size % self->record)
        return refuse_rest(self, self->file.size % self->record, error);
    if (!self->file.pipe && !self->file.size)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is empty", self->file.name);
    kn_reader *base = &self->feed.base;
    self->file.workers = context->workers;
    kn_feed_init(&self->feed, context, self->file.name, "raw video", next_picture, close_raw);
    kn_feed_holds_several(&self->feed);
    base->is_at_hand = !self->file.pipe;
    if (self->width == base->width && self->height == base->height &&
        self->record == (size_t)self->width * self->height) {
        base->read = read_frames;
        base->kind = "raw frames";
        base->has_pictures = false;
        if (!self->file.pipe) {
            base->read = read_file;
            base->frames = self->file.size / self->record;
            base->access = KN_ACCESS_ANY;
        }
    }
    return KN_OK;
}

kn_status kn_raw_reader_open(const char *path, kn_context *context, kn_reader **reader,
                             kn_error *error) {
    uint32_t width = context->settings->raw_width, height = context->settings->raw_height;
    const raw_format *format;
    KN_TRY(find_format(context->settings->raw_format, &format, error));
    KN_TRY(kn_picture_check_size(kn_file_name(path), width, height, 0, error));
    raw *self = make(format, width, height);
    if (!self)
        return KN_FAIL_MEMORY(error, kn_file_name(path));
    kn_status status = kn_file_open(&self->file, path, &context->stop, error);
    if (status == KN_OK)
        status = start(self, context, error);
    if (status == KN_OK)
        *reader = &self->feed.base;
    else
        close_raw(&self->feed.base);
    return status;
}

bool kn_raw_is_likely(const kn_input *input) {
    if (input->gunzip || input->head_size < KN_HEAD_BYTES ||
        !(input->file.pipe || input->file.inherited))
        return false;
    uint8_t low = UINT8_MAX, high = 0;
    for (size_t i = 0; i < KN_HEAD_BYTES; i++) {
        low = KN_MIN(low, input->head[i]);
        high = KN_MAX(high, input->head[i]);
    }
    /* A row of a table is even too, but it is ASCII. */
    return high - low <= PAPER_SPREAD && (low >= LIGHT || kn_table_kind_of(input) == KN_NO_TABLE);
}

kn_status kn_raw_reader_assume(kn_input *input, kn_context *context, kn_reader **reader,
                               kn_error *error) {
    raw *self = make(formats, context->width, context->height);
    if (!self)
        return KN_FAIL_MEMORY(error, input->file.name);
    self->file = input->file;
    self->end = input->recent_size; /* the head, and whatever else was peeked at */
    memcpy(self->buffer, input->recent, self->end);
    kn_notify(context, KN_NOTICE_WARNING,
              "%s: has no header, and is read as raw grey frames of %ux%u; for other raw video, "
              "give --raw-size and --raw-format",
              self->file.name, self->width, self->height);
    kn_reader *made = &self->feed.base;
    kn_status status = start(self, context, error);
    if (status == KN_OK && input->head[0] >= LIGHT)
        status = kn_reader_normalise(context, &made, error);
    if (status != KN_OK) {
        free(self);
        return status;
    }
    input->file = (kn_file){0};
    kn_input_close(input);
    *reader = made;
    return KN_OK;
}
