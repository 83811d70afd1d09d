/* Recordings: checked, read as a source, and replayed on the model that the seeds start from. An
 * input that is no LZ4 frame is packed into one. */
#include <lz4frame.h>
#include <unistd.h>

#include "producers/recording/recording.h"
#include "tests/fuzz/support/fuzz.h"

enum { AS_SOURCE = 4, CUT = 8, AS_SOURCE_OPTIONS = 0x33, DETECTS = 64 };

static void pack(kn_bytes *file, kn_view content) {
    LZ4F_preferences_t checked = {.frameInfo = {.contentChecksumFlag = LZ4F_contentChecksumEnabled,
                                                .blockChecksumFlag = LZ4F_blockChecksumEnabled}};
    size_t most = LZ4F_compressFrameBound(content.size, &checked);
    void *room = kn_bytes_extend(file, most);
    file->size = LZ4F_compressFrame(room, most, content.data, content.size, &checked);
    REQUIRE(!LZ4F_isError(file->size));
}

static void try_replay(const char *path, bool detects) {
    kn_recording_info whole, played;
    kn_error error = {0};
    bool is_sound = is_accepted(kn_recording_describe(path, &whole, sizeof whole, &error), &error);
    if (!is_modest(path))
        return;
    kn_model *model = detects ? tiny_detecting_model() : tiny_model(KN_NET_LOCAL, KN_NET_LOCAL);
    kn_pipeline_settings settings = tiny_pipeline(KN_MODE_READING);
    if (is_accepted(kn_replay(path, model, &settings, &played, sizeof played, &error), &error))
        REQUIRE(is_sound && memcmp(&whole, &played, sizeof whole) == 0);
    kn_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    uint8_t options = take_options(&input);
    kn_bytes packed = {0};
    if (!kn_is_recording(input.data, input.size)) {
        pack(&packed, input);
        input = (kn_view){packed.data, packed.size - (options & CUT ? 5 : 0)};
    }
    if (options & AS_SOURCE) {
        try_source(input, options & AS_SOURCE_OPTIONS);
    } else {
        held_file file = hold_file(input);
        try_replay(file.path, options & DETECTS);
        close(file.descriptor);
    }
    kn_bytes_free(&packed);
    return 0;
}
