/* A recording as a source: its frames, without its answers and rewards. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "producers/recording/recording.h"
#include "stages/planes.h"

typedef struct recording_reader {
    kn_reader base;
    kn_input *input;
    kn_recording recording;
    kn_error end; /* what follows the last frame: the end, a cut or damage */
} recording_reader;

/* The grey values are gone, so each level up to the highest that is on is a share of ink. */
static void unpack(const kn_recording_header *header, const uint8_t *packed, uint8_t *frame) {
    if (header->flags & KN_RECORDED_EDGES) {
        kn_draw_from_edges(header->width, header->height, packed, frame);
        return;
    }
    for (size_t y = 0; y < header->height; y++)
        for (size_t x = 0; x < header->width; x++) {
            uint32_t ink = 0;
            for (size_t level = 0; level < header->levels; level++)
                if (kn_packed_bit(packed, level * header->height + y, x))
                    ink = (uint32_t)((level + 1) * 255 / header->levels);
            *frame++ = (uint8_t)ink;
        }
}

static kn_status find_frame(kn_recording *recording, uint64_t index, kn_entry *entry,
                            kn_error *error) {
    kn_status status;
    do
        status = kn_recording_next(recording, entry, error);
    while (status == KN_OK && recording->info.frames <= index);
    if (status == KN_ENDED)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: changed while it was read", recording->name);
    return status;
}

static kn_status start_again(recording_reader *self, kn_error *error) {
    kn_recording_close(&self->recording);
    KN_TRY(kn_recording_open(&self->recording, self->input, error));
    const kn_recording_header *header = &self->recording.header;
    if (header->width != self->base.width || header->height != self->base.height)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: changed while it was read", self->base.name);
    return KN_OK;
}

static kn_status read_frames(kn_reader *base, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    recording_reader *self = (recording_reader *)base;
    size_t pixels = (size_t)base->width * base->height;
    *count = 0;
    if (index >= base->frames)
        return self->end.status == KN_OK ? KN_ENDED : kn_error_copy(error, &self->end);
    if (index < self->recording.info.frames)
        KN_TRY(start_again(self, error));
    for (; *count < room.capacity && index + *count < base->frames; ++*count) {
        kn_entry entry;
        uint8_t *frame = room.frames + *count * pixels;
        KN_TRY(find_frame(&self->recording, index + *count, &entry, error));
        if (entry.type == KN_ENTRY_PACKED)
            unpack(&self->recording.header, entry.body + KN_TAG_BYTES, frame);
        else
            memcpy(frame, entry.body + KN_TAG_BYTES, pixels);
    }
    return KN_OK;
}

static void close_reader(kn_reader *base) {
    recording_reader *self = (recording_reader *)base;
    kn_recording_close(&self->recording);
    kn_input_close(self->input);
    free(self);
}

/* A fault is kept until the frames before it have been given. */
static kn_status count_frames(recording_reader *self, kn_input *input, kn_error *error) {
    kn_recording *recording = &self->recording;
    KN_TRY(kn_recording_open(recording, input, error));
    if (kn_recording_skip_all(recording, &self->end) == KN_STOPPED)
        return KN_STOPPED;
    if (recording->info.cut)
        kn_error_write(&self->end, KN_ERR_FORMAT, 0,
                       "%s: is cut short, and is read up to its last whole block: %" PRIu64
                       " frames",
                       recording->name, recording->info.frames);
    return KN_OK;
}

kn_status kn_recording_reader_open(kn_input *input, kn_reader **reader, kn_error *error) {
    if (input->file.pipe)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "%s: a recording must be a file, not a pipe: its frames are counted first",
                       input->file.name);
    recording_reader *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "a recording");
    kn_status status = count_frames(self, input, error);
    if (status != KN_OK) {
        close_reader(&self->base);
        return status;
    }
    self->input = input;
    self->base = (kn_reader){.read = read_frames,
                             .close = close_reader,
                             .name = input->file.name,
                             .frames = self->recording.info.frames,
                             .width = self->recording.header.width,
                             .height = self->recording.header.height,
                             .access = KN_ACCESS_FORWARD};
    *reader = &self->base;
    return KN_OK;
}

void kn_recording_reader_excuse_cut(kn_reader *reader, kn_context *context) {
    recording_reader *self = (recording_reader *)reader;
    if (!self->recording.info.cut)
        return;
    kn_notify(context, KN_NOTICE_WARNING, "%s", self->end.message);
    self->end.status = KN_OK;
}
