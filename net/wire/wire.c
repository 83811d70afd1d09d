#include "net/wire/wire.h"

#include <lz4.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"

const char *const kn_mode_names[KN_MODE_LIVE + 1] = {"reading", "exact", "live"};

kn_wire_header kn_wire_header_for(kn_wire_kind kind, size_t count, uint64_t run) {
    kn_wire_header header = {.kind = (uint8_t)kind, .count = (uint32_t)count, .run = run};
    memcpy(header.magic, KN_WIRE_MAGIC, sizeof header.magic);
    return header;
}

/* All but the version, so that a later one is refused by name. */
bool kn_wire_is_binary(kn_view part) {
    return part.size >= 4 && memcmp(part.data, KN_WIRE_MAGIC, 3) == 0;
}

kn_status kn_wire_read_header(kn_view part, kn_wire_header *header, kn_error *error) {
    if (memcmp(part.data, KN_WIRE_MAGIC, sizeof header->magic) != 0)
        return KN_FAIL(error, KN_ERR_FORMAT, "the binary header's version is not " KN_WIRE_MAGIC);
    if (part.size != sizeof *header)
        return KN_FAIL(error, KN_ERR_FORMAT, "a binary header has %zu bytes, not %zu",
                       sizeof *header, part.size);
    memcpy(header, part.data, sizeof *header);
    if (header->flags & ~(KN_WIRE_LZ4 | KN_WIRE_WARNINGS))
        return KN_FAIL(error, KN_ERR_FORMAT, "the binary header has unknown flags: %#x",
                       header->flags);
    if (header->count > KN_MAX_RECORDS)
        return KN_FAIL(error, KN_ERR_LIMIT, "a message may hold %d frames or rewards, not %u",
                       KN_MAX_RECORDS, header->count);
    return KN_OK;
}

static kn_status unpack(kn_view *payload, size_t most, kn_bytes *room, kn_error *error) {
    char *unpacked = kn_bytes_extend(kn_bytes_reset(room), most);
    if (!unpacked)
        return KN_FAIL_MEMORY(error, "an unpacked payload");
    int size =
        LZ4_decompress_safe((const char *)payload->data, unpacked, (int)payload->size, (int)most);
    if (size < 0)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the payload is not an LZ4 block, or decompresses to more than the %zu "
                       "bytes that its header allows",
                       most);
    *payload = (kn_view){room->data, (size_t)size};
    return KN_OK;
}

kn_status kn_wire_open_payload(const kn_wire_header *header, size_t size, size_t extra,
                               kn_view *payload, kn_bytes *room, kn_error *error) {
    if (size > KN_MAX_MESSAGE)
        return KN_FAIL(error, KN_ERR_LIMIT, "%u records take %zu bytes, and the limit is %d",
                       header->count, size, KN_MAX_MESSAGE);
    if (header->flags & KN_WIRE_LZ4)
        KN_TRY(unpack(payload, size + extra, room, error));
    if (payload->size < size || payload->size > size + extra)
        return KN_FAIL(error, KN_ERR_FORMAT, "%u records take %zu bytes, but the payload has %zu",
                       header->count, size, payload->size);
    return KN_OK;
}

kn_status kn_wire_compress(kn_view payload, kn_bytes *room, kn_error *error) {
    int most = LZ4_compressBound((int)payload.size);
    char *packed = kn_bytes_extend(kn_bytes_reset(room), (size_t)most);
    if (!packed)
        return KN_FAIL_MEMORY(error, "a compressed payload");
    room->size =
        (size_t)LZ4_compress_default((const char *)payload.data, packed, (int)payload.size, most);
    return KN_OK;
}

kn_status kn_wire_read_names(kn_view payload, size_t offset, kn_wire_names *names,
                             kn_error *error) {
    for (names->count = 0; offset < payload.size; names->count++) {
        const char *name = (const char *)payload.data + offset;
        size_t length = strnlen(name, payload.size - offset);
        if (names->count == KN_MAX_CLASSES || length == 0 || length == payload.size - offset)
            return KN_FAIL(error, KN_ERR_FORMAT,
                           "only up to %d names may follow the records, each ended by a zero "
                           "byte: is the count right?",
                           KN_MAX_CLASSES);
        names->items[names->count] = name;
        offset += length + 1;
    }
    return KN_OK;
}

void kn_wire_add_name(kn_bytes *payload, const char *name) {
    kn_bytes_add(payload, name, strlen(name) + 1);
}
