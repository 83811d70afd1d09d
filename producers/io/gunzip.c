#include "producers/io/gunzip.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/arith.h"
#include "base/error.h"

#define GZIP_ONLY (16 + MAX_WBITS)

static const uint8_t magic[KN_GZIP_MAGIC_BYTES] = {0x1F, 0x8B};

struct kn_gunzip {
    kn_file *file;
    z_stream stream;
    uint64_t offset; /* in the file */
    int verdict;     /* of the last inflate; Z_STREAM_END between members */
    uint8_t packed[65536];
};

bool kn_is_gzip(const uint8_t *head, size_t size) {
    return size >= sizeof magic && memcmp(head, magic, sizeof magic) == 0;
}

kn_status kn_gunzip_open(kn_file *file, kn_gunzip **gunzip, kn_error *error) {
    kn_gunzip *made = calloc(1, sizeof *made);
    if (!made || inflateInit2(&made->stream, GZIP_ONLY) != Z_OK) {
        free(made);
        return KN_FAIL_MEMORY(error, "gzip");
    }
    made->file = file;
    kn_gunzip_rewind(made);
    *gunzip = made;
    return KN_OK;
}

void kn_gunzip_close(kn_gunzip *gunzip) {
    if (gunzip)
        inflateEnd(&gunzip->stream);
    free(gunzip);
}

static void begin_member(kn_gunzip *gunzip) {
    inflateReset(&gunzip->stream);
    gunzip->verdict = Z_OK;
}

void kn_gunzip_rewind(kn_gunzip *gunzip) {
    begin_member(gunzip);
    memcpy(gunzip->packed, magic, sizeof magic);
    gunzip->stream.next_in = gunzip->packed;
    gunzip->stream.avail_in = sizeof magic;
    gunzip->offset = sizeof magic;
}

static kn_status refill(kn_gunzip *gunzip, bool wait, kn_error *error) {
    size_t got;
    kn_status status = kn_file_read(gunzip->file, gunzip->offset, gunzip->packed,
                                    sizeof gunzip->packed, wait, &got, error);
    gunzip->offset += got;
    gunzip->stream.next_in = gunzip->packed;
    gunzip->stream.avail_in = (uInt)got;
    if (status == KN_ENDED && gunzip->verdict != Z_STREAM_END)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: is cut off: the gzip data ends early, at byte %llu", gunzip->file->name,
                       (unsigned long long)gunzip->offset);
    return status;
}

/* Zeros after a member are padding, as they are to gzip itself. */
static kn_status find_member(kn_gunzip *gunzip, kn_error *error) {
    z_stream *stream = &gunzip->stream;
    for (; stream->avail_in && !*stream->next_in; stream->avail_in--)
        stream->next_in++;
    if (!stream->avail_in)
        return KN_OK;
    if (*stream->next_in != magic[0])
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: has trailing bytes after its gzip data",
                       gunzip->file->name);
    begin_member(gunzip);
    return KN_OK;
}

static kn_status check_verdict(const kn_gunzip *gunzip, kn_error *error) {
    int verdict = gunzip->verdict;
    if (verdict == Z_OK || verdict == Z_BUF_ERROR || verdict == Z_STREAM_END)
        return KN_OK;
    if (verdict == Z_MEM_ERROR)
        return KN_FAIL_MEMORY(error, "gzip");
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: the gzip data is damaged (%s)", gunzip->file->name,
                   gunzip->stream.msg ? gunzip->stream.msg : zError(verdict));
}

/* Inflating comes before refilling, since zlib may hold output back with no input left. */
kn_status kn_gunzip_read(kn_gunzip *gunzip, uint8_t *bytes, size_t most, bool wait, size_t *got,
                         kn_error *error) {
    z_stream *stream = &gunzip->stream;
    stream->next_out = bytes;
    stream->avail_out = (uInt)KN_MIN(most, UINT_MAX);
    *got = 0;
    for (;;) {
        if (gunzip->verdict == Z_STREAM_END)
            KN_TRY(find_member(gunzip, error));
        if (gunzip->verdict == Z_OK || gunzip->verdict == Z_BUF_ERROR)
            gunzip->verdict = inflate(stream, Z_SYNC_FLUSH);
        *got = (size_t)(stream->next_out - bytes);
        if (*got)
            return KN_OK;
        KN_TRY(check_verdict(gunzip, error));
        if (!stream->avail_in) {
            KN_TRY(refill(gunzip, wait, error));
            if (!stream->avail_in)
                return KN_OK;
        }
    }
}
