/* Tells video from other files, and finds the module that decodes it. */
#include "base/arith.h"
#include "base/module.h"
#include "producers/idx/idx.h"
#include "producers/video/video.h"

#define MAGIC(offset, text)                                                                        \
    { offset, sizeof(text) - 1, text }

static const struct {
    size_t offset, size;
    const char *bytes;
} magics[] = {
    MAGIC(4, "ftyp"), /* MP4 and MOV */
    MAGIC(4, "moov"),
    MAGIC(4, "mdat"),
    MAGIC(3, "\bwide"),
    MAGIC(8, "AVI "),
    MAGIC(0, "\x1A\x45\xDF\xA3"), /* Matroska and WebM */
    MAGIC(0, "\x30\x26\xB2\x75"), /* ASF */
    MAGIC(0, "FLV\1"),
    MAGIC(0, "OggS"),
    MAGIC(0, "GIF8"),
    MAGIC(0, "DKIF"),
    MAGIC(0, "YUV4MPEG2"),
    MAGIC(0, "nut/multimedia"),
    MAGIC(0, "G@\0"), /* MPEG-TS, by its first table; camcorders put a time before it */
    MAGIC(0, "G@\x11"),
    MAGIC(4, "G@\0"),
    MAGIC(4, "G@\x11"),
    MAGIC(0, "\0\0\1\xBA"), /* MPEG-PS */
    MAGIC(0, "\0\0\1\xB3"),
    MAGIC(0, "\0\0\0\1"), /* H.264 and H.265 */
};

/* A transport stream's packet may come with a time before it, or with parity after it. */
enum { PLAIN = 188, TIMED = 192, PROTECTED = 204, SYNC = 0x47 };

/* Each packet has a sync byte, a payload or an adaptation field, and a counter that moves on unless
 * it is a null packet. Even data, such as an array of one number, cannot pass for that. */
static bool has_packets(kn_input *input, size_t first, size_t spacing) {
    enum { PACKETS = 5, HEADER = 4, DAMAGED = 0x80, SCRAMBLED = 0xC0, CONTENT = 0x30 };
    uint8_t start[PACKETS * PROTECTED + HEADER];
    for (size_t at = first; at < first + PACKETS * spacing; at += spacing) {
        const uint8_t *header = start + at;
        if (kn_input_peek(input, start, at + HEADER) < at + HEADER || header[0] != SYNC ||
            header[1] & DAMAGED || header[3] & SCRAMBLED || !(header[3] & CONTENT))
            return false;
        bool is_null = (header[1] & 0x1F) == 0x1F && header[2] == 0xFF;
        if (at > first && !is_null && memcmp(header, header - spacing, HEADER) == 0)
            return false;
    }
    return true;
}

/* A capture from the air or the network starts anywhere, in mid-packet too. */
bool kn_is_transport_stream(kn_input *input) {
    uint8_t start[PROTECTED];
    size_t size = kn_input_peek(input, start, sizeof start);
    for (size_t first = 0; first < size; first++)
        if (start[first] == SYNC &&
            (has_packets(input, first, PLAIN) || has_packets(input, first, TIMED) ||
             has_packets(input, first, PROTECTED)))
            return true;
    return false;
}

bool kn_is_video(kn_input *input) {
    const uint8_t *head = input->head;
    size_t size = input->head_size;
    /* An IDX header's count could spell any of these. */
    if (size >= 3 && !head[0] && !head[1] && head[2] >= 8)
        return !kn_is_idx(head, size) && kn_is_transport_stream(input);
    for (size_t i = 0; i < KN_COUNT(magics); i++)
        if (magics[i].offset + magics[i].size <= size &&
            memcmp(head + magics[i].offset, magics[i].bytes, magics[i].size) == 0)
            return true;
    return kn_is_transport_stream(input);
}

kn_status kn_video_module_load(const char *name, const kn_video_module **module, kn_error *error) {
    static const kn_module video = {KN_VIDEO_MODULE_FILE, KN_VIDEO_MODULE_SYMBOL, "video",
                                    "FFmpeg"};
    return kn_module_load(&video, name, (const void **)module, error);
}
