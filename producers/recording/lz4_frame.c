/* liblz4 hands out a stored block's bytes before it has seen their checksum, so this file finds the
 * blocks' ends itself, and gives it only whole ones. */
#include "producers/recording/lz4_frame.h"

#include <inttypes.h>
#include <lz4frame.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { WORD = 4 }; /* a block's size, or a checksum */
#define STORED_FLAG UINT32_C(0x80000000)

struct kn_unpacker {
    kn_input *input;
    uint64_t offset;
    LZ4F_dctx *context;
    LZ4F_frameInfo_t frame;
    size_t most_block;
    uint8_t *block, *content;
    size_t start, end; /* of the content that has not been taken */
    bool is_whole;
};

bool kn_is_recording(const uint8_t *head, size_t size) {
    return size >= WORD && memcmp(head, "\x04\x22\x4D\x18", WORD) == 0;
}

/* liblz4's shared library names its codes only as text. */
bool kn_lz4_lacks_memory(size_t code) {
    return LZ4F_isError(code) && strcmp(LZ4F_getErrorName(code), "ERROR_allocation_failed") == 0;
}

static kn_status read_bytes(kn_unpacker *self, uint8_t *bytes, size_t size, kn_error *error) {
    for (size_t got; size > 0; size -= got, bytes += got, self->offset += got)
        KN_TRY(kn_input_read(self->input, self->offset, 1, bytes, size, &got, error));
    return KN_OK;
}

static kn_status damaged(const kn_unpacker *self, uint64_t offset, const char *cause,
                         kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: is damaged after byte %" PRIu64 " (%s)",
                   self->input->file.name, offset, cause);
}

static kn_status read_frame_header(kn_unpacker *self, kn_error *error) {
    enum { START = LZ4F_MIN_SIZE_TO_KNOW_HEADER_LENGTH };
    uint8_t bytes[LZ4F_HEADER_SIZE_MAX];
    KN_TRY(read_bytes(self, bytes, START, error));
    if (!kn_is_recording(bytes, START))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is not a recording", self->input->file.name);
    size_t size = LZ4F_headerSize(bytes, START);
    if (LZ4F_isError(size))
        return damaged(self, 0, LZ4F_getErrorName(size), error);
    KN_TRY(read_bytes(self, bytes + START, size - START, error));
    size_t code = LZ4F_getFrameInfo(self->context, &self->frame, bytes, &size);
    return LZ4F_isError(code) ? damaged(self, 0, LZ4F_getErrorName(code), error) : KN_OK;
}

kn_status kn_unpacker_open(kn_input *input, kn_unpacker **unpacker, kn_error *error) {
    kn_unpacker *self = *unpacker = calloc(1, sizeof *self);
    if (!self || LZ4F_isError(LZ4F_createDecompressionContext(&self->context, LZ4F_VERSION)))
        return KN_FAIL_MEMORY(error, "a recording");
    self->input = input;
    KN_TRY(read_frame_header(self, error));
    self->most_block = (size_t)256 << 2 * self->frame.blockSizeID; /* 64 KiB to 4 MiB */
    self->block = malloc(WORD + self->most_block + WORD);
    self->content = malloc(KN_MAX_ENTRY + self->most_block);
    return self->block && self->content ? KN_OK : KN_FAIL_MEMORY(error, "a recording");
}

void kn_unpacker_close(kn_unpacker *unpacker) {
    if (!unpacker)
        return;
    LZ4F_freeDecompressionContext(unpacker->context);
    free(unpacker->block);
    free(unpacker->content);
    free(unpacker);
}

bool kn_unpacker_is_whole(const kn_unpacker *unpacker) {
    return unpacker->is_whole;
}

/* A block of size 0 is the end mark, and its checksum is the whole content's. */
static kn_status read_block(kn_unpacker *self, size_t *size, kn_error *error) {
    uint32_t stated;
    KN_TRY(read_bytes(self, self->block, WORD, error));
    memcpy(&stated, self->block, WORD);
    size_t bytes = stated & ~STORED_FLAG;
    if (bytes > self->most_block)
        return damaged(self, self->offset - WORD, "a block is too large", error);
    if (stated ? self->frame.blockChecksumFlag == LZ4F_blockChecksumEnabled
               : self->frame.contentChecksumFlag == LZ4F_contentChecksumEnabled)
        bytes += WORD;
    *size = WORD + bytes;
    return read_bytes(self, self->block + WORD, bytes, error);
}

static kn_status unpack_block(kn_unpacker *self, kn_error *error) {
    uint64_t offset = self->offset;
    size_t size = 0, unpacked = self->most_block;
    KN_TRY(read_block(self, &size, error));
    size_t used = size;
    size_t code = LZ4F_decompress(self->context, self->content + self->end, &unpacked, self->block,
                                  &used, NULL);
    if (kn_lz4_lacks_memory(code))
        return KN_FAIL_MEMORY(error, "a recording");
    if (LZ4F_isError(code))
        return damaged(self, offset, LZ4F_getErrorName(code), error);
    if (used != size)
        return damaged(self, offset, "a block does not decompress", error);
    self->end += unpacked;
    self->is_whole = code == 0;
    return KN_OK;
}

static kn_status check_end(kn_unpacker *self, kn_error *error) {
    uint8_t byte;
    KN_TRY(read_bytes(self, &byte, 1, error));
    return damaged(self, self->offset - 1, "there is data after the recording's end", error);
}

kn_status kn_unpacker_take(kn_unpacker *unpacker, size_t size, const uint8_t **bytes,
                           kn_error *error) {
    while (unpacker->end - unpacker->start < size) {
        if (unpacker->is_whole)
            return check_end(unpacker, error);
        unpacker->end -= unpacker->start;
        memmove(unpacker->content, unpacker->content + unpacker->start, unpacker->end);
        unpacker->start = 0;
        KN_TRY(unpack_block(unpacker, error));
    }
    *bytes = unpacker->content + unpacker->start;
    unpacker->start += size;
    return KN_OK;
}
