#include "producers/io/gzip_stream.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"

static const uint8_t magic[KN_GZIP_MAGIC_BYTES] = {0x1F, 0x8B};

struct kn_gzip_stream {
    kn_file *file;
    uint64_t offset; /* in the file */
    /* Read apart from the body, since isal_inflate forgets a header that comes in two pieces. */
    struct isal_gzip_header header;
    bool has_header;
    int verdict; /* ISA-L's last; negative for damage */
    struct inflate_state state;
    uint8_t packed[65536];
};

bool kn_is_gzip(const uint8_t *head, size_t size) {
    return size >= sizeof magic && memcmp(head, magic, sizeof magic) == 0;
}

kn_gzip_stream *kn_gzip_stream_open(kn_file *file) {
    kn_gzip_stream *self = calloc(1, sizeof *self);
    if (self) {
        self->file = file;
        isal_inflate_init(&self->state);
        self->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
        kn_gzip_stream_rewind(self);
    }
    return self;
}

static void begin_member(kn_gzip_stream *self) {
    isal_inflate_reset(&self->state);
    isal_gzip_header_init(&self->header);
    self->has_header = false;
    self->verdict = ISAL_DECOMP_OK;
}

void kn_gzip_stream_rewind(kn_gzip_stream *self) {
    begin_member(self);
    memcpy(self->packed, magic, sizeof magic);
    self->state.next_in = self->packed;
    self->state.avail_in = sizeof magic;
    self->offset = sizeof magic;
}

static bool is_between_members(const kn_gzip_stream *self) {
    return self->state.block_state == ISAL_BLOCK_FINISH && self->verdict >= 0;
}

static kn_status refill(kn_gzip_stream *self, bool wait, kn_error *error) {
    size_t got;
    kn_status status = kn_file_read(self->file, self->offset, self->packed, sizeof self->packed,
                                    wait, &got, error);
    self->offset += got;
    self->state.next_in = self->packed;
    self->state.avail_in = (uint32_t)got;
    if (status == KN_ENDED && !is_between_members(self))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: is cut off: the gzip data ends early, at byte %llu", self->file->name,
                       (unsigned long long)self->offset);
    return status;
}

/* Zeros after a member are padding, as they are to gzip itself. */
static kn_status find_member(kn_gzip_stream *self, kn_error *error) {
    struct inflate_state *state = &self->state;
    for (; state->avail_in && !*state->next_in; state->avail_in--)
        state->next_in++;
    if (!state->avail_in)
        return KN_OK;
    if (*state->next_in != magic[0])
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: has trailing bytes after its gzip data",
                       self->file->name);
    begin_member(self);
    return KN_OK;
}

static void inflate_some(kn_gzip_stream *self) {
    if (!self->has_header && self->state.avail_in) {
        self->verdict = isal_read_gzip_header(&self->state, &self->header);
        self->has_header = self->verdict == ISAL_DECOMP_OK;
    }
    if (self->has_header)
        self->verdict = isal_inflate(&self->state);
}

/* ISA-L checks a trailer's two words as one. They are the last bytes that it has taken. */
static bool has_sound_checksum(const kn_gzip_stream *self) {
    enum { TRAILER = 8 };
    const struct inflate_state *state = &self->state;
    return state->next_in - self->packed >= TRAILER &&
           kn_little32(state->next_in - TRAILER) == state->crc;
}

static const char *name_damage(const kn_gzip_stream *self) {
    if (!self->has_header)
        return "incorrect header check";
    if (self->verdict != ISAL_INCORRECT_CHECKSUM)
        return "invalid compressed data";
    return has_sound_checksum(self) ? "incorrect length check" : "incorrect data check";
}

/* Inflating comes before refilling, since output may be held back with no input left. */
kn_status kn_gzip_stream_read(kn_gzip_stream *self, uint8_t *bytes, size_t most, bool wait,
                              size_t *got, kn_error *error) {
    struct inflate_state *state = &self->state;
    state->next_out = bytes;
    state->avail_out = (uint32_t)KN_MIN(most, INT32_MAX);
    *got = 0;
    for (;;) {
        if (is_between_members(self))
            KN_TRY(find_member(self, error));
        if (self->verdict >= 0 && !is_between_members(self))
            inflate_some(self);
        *got = (size_t)(state->next_out - bytes);
        if (*got)
            return KN_OK;
        if (self->verdict < 0)
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: the gzip data is damaged (%s)",
                           self->file->name, name_damage(self));
        if (!state->avail_in) {
            KN_TRY(refill(self, wait, error));
            if (!state->avail_in)
                return KN_OK;
        }
    }
}
