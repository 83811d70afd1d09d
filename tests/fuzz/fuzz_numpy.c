/* NumPy's .npy and .npz. An input that starts as neither lists the members of an archive, each as a
 * name, a newline and its content: so they can change without breaking sizes and checksums. */
#include <zlib.h>

#include "producers/io/bytes.h"
#include "tests/fuzz/support/fuzz.h"

#define MEMBER_END "\xFE\xFD"

enum { STORED = 0, DEFLATED = 8, LOCAL_FIELDS = 26 };

static void add_member(kn_bytes *archive, kn_bytes *directory, kn_view content) {
    kn_view name = take_until(&content, "\n");
    uint32_t method = content.size % 3 ? DEFLATED : STORED;
    size_t offset = archive->size;
    kn_bytes packed = {0};
    if (method == DEFLATED)
        add_deflated(&packed, content, -15);
    else
        kn_bytes_add(&packed, content.data, content.size);
    kn_bytes_add(archive, "PK\3\4\x14\0\0\0", 8);
    add_little(archive, method, 6);
    add_little(archive, crc32(0, content.data, (uInt)content.size), 4);
    add_little(archive, packed.size, 4);
    add_little(archive, content.size, 4);
    add_little(archive, name.size, 4);
    kn_bytes_add(directory, "PK\1\2\x14\0", 6);
    kn_bytes_add(directory, archive->data + offset + 4, LOCAL_FIELDS);
    add_little(directory, 0, 6);
    add_little(directory, (uint64_t)offset << 32, 8);
    kn_bytes_add(directory, name.data, name.size);
    kn_bytes_add(archive, name.data, name.size);
    kn_bytes_add(archive, packed.data, packed.size);
    kn_bytes_free(&packed);
}

static void try_members(kn_view members, uint8_t options) {
    kn_bytes archive = {0}, directory = {0};
    while (members.size)
        add_member(&archive, &directory, take_until(&members, MEMBER_END));
    size_t offset = archive.size;
    kn_bytes_add(&archive, directory.data, directory.size);
    kn_bytes_add_text(&archive, "PK\5\6");
    add_little(&archive, 0, 8);
    add_little(&archive, directory.size, 4);
    add_little(&archive, offset, 6);
    try_source(view_of(&archive), options);
    kn_bytes_free(&archive);
    kn_bytes_free(&directory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    uint8_t options = take_options(&input);
    if (KN_STARTS_WITH(data, input.size, "\x93NUMPY") || KN_STARTS_WITH(data, input.size, "PK\3\4"))
        try_source(input, options);
    else
        try_members(input, options);
    return 0;
}
