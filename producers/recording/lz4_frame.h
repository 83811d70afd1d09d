/* The content of one LZ4 frame. No byte of a block is shown before the whole block is checked. */
#ifndef KN_PRODUCERS_RECORDING_LZ4_FRAME_H
#define KN_PRODUCERS_RECORDING_LZ4_FRAME_H

#include "producers/recording/recording.h"

/* KN_ENDED if the file is cut within the frame's header. Close after a failure too. */
kn_status kn_unpacker_open(kn_input *input, kn_unpacker **unpacker, kn_error *error);
void kn_unpacker_close(kn_unpacker *unpacker);

/* The next `size` bytes, at most KN_MAX_ENTRY, which last until the next call; or KN_ENDED. */
kn_status kn_unpacker_take(kn_unpacker *unpacker, size_t size, const uint8_t **bytes,
                           kn_error *error);

/* Whether the frame's end mark has been read. */
bool kn_unpacker_is_whole(const kn_unpacker *unpacker);

/* `code` is what a call of liblz4's frame interface returned. */
bool kn_lz4_lacks_memory(size_t code);

#endif
