#include "producers/tables/zip.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"

enum { END_RECORD = 22, LOCATOR = 20, END_RECORD_64 = 56, ENTRY = 46, LOCAL_HEADER = 30 };
enum { STORED = 0, DEFLATED = 8, ENCRYPTED_FLAG = 1, STEP = 65536 };

static uint64_t little64(const uint8_t *bytes) {
    return kn_number_at(bytes, 8, false);
}

static kn_status refuse(const kn_zip *zip, const char *cause, kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: is a damaged ZIP archive (%s)", zip->file->name,
                   cause);
}

static kn_status find_directory(kn_zip *zip, const uint8_t *tail, size_t at, kn_error *error) {
    zip->next = kn_little32(tail + at + 16);
    zip->end = zip->next + kn_little32(tail + at + 12);
    if (at < LOCATOR || memcmp(tail + at - LOCATOR, "PK\6\7", 4) != 0)
        return KN_OK;
    uint8_t record[END_RECORD_64];
    uint64_t offset = little64(tail + at - LOCATOR + 8) & INT64_MAX / 2;
    KN_TRY(kn_content_read(zip->file, offset, record, sizeof record, error));
    zip->next = little64(record + 48) & INT64_MAX / 2;
    zip->end = zip->next + little64(record + 40);
    return KN_OK;
}

kn_status kn_zip_open(kn_zip *zip, kn_content *file, kn_error *error) {
    uint8_t tail[LOCATOR + END_RECORD + UINT16_MAX];
    uint64_t size;
    *zip = (kn_zip){.file = file};
    KN_TRY(kn_content_measure(file, &size, error));
    size_t kept = (size_t)KN_MIN(size, sizeof tail);
    KN_TRY(kn_content_read(file, size - kept, tail, kept, error));
    for (size_t end = kept; end >= END_RECORD; end--)
        if (memcmp(tail + end - END_RECORD, "PK\5\6", 4) == 0)
            return find_directory(zip, tail, end - END_RECORD, error);
    return refuse(zip, "it is cut off", error);
}

/* ZIP64's extra field holds, in this order, those of the three that did not fit. */
static void widen(kn_zip_member *member, const uint8_t *extra, size_t size) {
    uint64_t *fields[] = {&member->size, &member->packed_size, &member->offset};
    size_t at = 0;
    while (at + 4 <= size && kn_little16(extra + at) != 1)
        at += 4 + (size_t)kn_little16(extra + at + 2);
    at += 4;
    for (size_t i = 0; i < KN_COUNT(fields) && at + 8 <= size; i++) {
        if (*fields[i] == UINT32_MAX) {
            *fields[i] = little64(extra + at) & INT64_MAX / 2;
            at += 8;
        }
    }
}

kn_status kn_zip_next(kn_zip *zip, kn_zip_member *member, kn_error *error) {
    uint8_t entry[ENTRY], extra[UINT16_MAX];
    if (zip->next >= zip->end)
        return KN_ENDED;
    KN_TRY(kn_content_read(zip->file, zip->next, entry, sizeof entry, error));
    if (memcmp(entry, "PK\1\2", 4) != 0)
        return refuse(zip, "its directory is wrong", error);
    *member =
        (kn_zip_member){.method = entry[8] & ENCRYPTED_FLAG ? UINT32_MAX : kn_little16(entry + 10),
                        .checksum = kn_little32(entry + 16),
                        .packed_size = kn_little32(entry + 20),
                        .size = kn_little32(entry + 24),
                        .offset = kn_little32(entry + 42)};
    size_t name_size = kn_little16(entry + 28), extra_size = kn_little16(entry + 30);
    KN_TRY(kn_content_read(zip->file, zip->next + ENTRY, (uint8_t *)member->name,
                           KN_MIN(name_size, sizeof member->name - 1), error));
    KN_TRY(kn_content_read(zip->file, zip->next + ENTRY + name_size, extra, extra_size, error));
    widen(member, extra, extra_size);
    zip->next += ENTRY + name_size + extra_size + kn_little16(entry + 32);
    return KN_OK;
}

typedef struct unpacking {
    const kn_zip *zip;
    const kn_zip_member *member;
    struct inflate_state stream;
    uint64_t offset, left; /* of the packed bytes */
    uint8_t packed[STEP], plain[STEP];
} unpacking;

/* Puts the next bytes in `plain`. None means that the member has no more. */
static kn_status unpack_some(unpacking *u, size_t *got, kn_error *error) {
    struct inflate_state *stream = &u->stream;
    bool is_stored = u->member->method == STORED;
    *got = 0;
    for (bool may_go_on = true; !*got && may_go_on;) {
        size_t size = stream->avail_in ? 0 : (size_t)KN_MIN(u->left, STEP);
        KN_TRY(kn_content_read(u->zip->file, u->offset, is_stored ? u->plain : u->packed, size,
                               error));
        u->offset += size;
        u->left -= size;
        *got = size;
        if (is_stored)
            break;
        stream->next_in = size ? u->packed : stream->next_in;
        stream->avail_in += (uint32_t)size;
        stream->next_out = u->plain;
        stream->avail_out = STEP;
        may_go_on = isal_inflate(stream) == ISAL_DECOMP_OK &&
                    stream->block_state != ISAL_BLOCK_FINISH && (u->left || stream->avail_in);
        *got = STEP - stream->avail_out;
    }
    return KN_OK;
}

static kn_status unpack(unpacking *u, uint64_t most, kn_content *into, kn_error *error) {
    uint64_t done = 0, size = u->member->size;
    uint32_t checksum = 0;
    for (size_t got = 1; got && done < KN_MIN(most, size); done += got) {
        KN_TRY(unpack_some(u, &got, error));
        KN_TRY(kn_content_append(into, u->plain, got, error));
        checksum = crc32_gzip_refl(checksum, u->plain, got);
    }
    bool is_sound = most < size ? done >= most : done == size && checksum == u->member->checksum;
    return is_sound ? KN_OK : refuse(u->zip, "a member's length or checksum is wrong", error);
}

kn_status kn_zip_unpack(const kn_zip *zip, const kn_zip_member *member, uint64_t most,
                        kn_content *into, kn_error *error) {
    uint8_t header[LOCAL_HEADER];
    if (member->method != STORED && member->method != DEFLATED)
        return KN_FAIL(
            error, KN_ERR_FORMAT,
            "%s: %s is encrypted, or compressed with an unsupported method; unpack it first",
            zip->file->name, member->name);
    KN_TRY(kn_content_check_size(zip->file->name, KN_MIN(most, member->size), error));
    KN_TRY(kn_content_read(zip->file, member->offset, header, sizeof header, error));
    unpacking *u = malloc(sizeof *u);
    if (!u)
        return KN_FAIL_MEMORY(error, zip->file->name);
    u->zip = zip;
    u->member = member;
    u->offset = member->offset + LOCAL_HEADER + kn_little16(header + 26) + kn_little16(header + 28);
    u->left = member->packed_size;
    isal_inflate_init(&u->stream);
    kn_status status = unpack(u, most, into, error);
    free(u);
    return status;
}
