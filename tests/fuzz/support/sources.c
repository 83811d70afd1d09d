#include <unistd.h>
#include <zlib.h>

#include "net/client/label_files.h"
#include "producers/recording/recording.h"
#include "tests/fuzz/support/fuzz.h"

enum { GZIPPED = 1, PIPED = 2, AS_LABELS = 4, TRAINING = 8, SHUFFLED = 16, INSPECTED = 32 };
enum { COLUMN_SHIFT = 6, MOST_FRAMES = 64, AT_ONCE = 3, MOST_HELD = 4096 };

static uint64_t read_all(kn_source *source) {
    uint8_t frames[AT_ONCE * KN_MAX_SIDE * KN_MAX_SIDE];
    kn_origin origins[AT_ONCE];
    kn_source_info info;
    kn_source_describe(source, &info, sizeof info);
    REQUIRE(KN_MIN(info.width, info.height) >= KN_MIN_SIDE);
    REQUIRE(KN_MAX(info.width, info.height) <= KN_MAX_SIDE);
    kn_error error = {0};
    kn_status status;
    uint64_t sum = 0, total = 0;
    size_t count, pixels = (size_t)info.width * info.height;
    while ((status = kn_source_read(source, frames, origins, AT_ONCE, &count, &error)) == KN_OK)
        for (size_t i = 0; i < count; i++, total++) {
            const char *label = kn_source_label_name(source, (uint32_t)origins[i].label);
            REQUIRE(label || origins[i].label == KN_NO_LABEL);
            uLong frame = crc32(0, frames + i * pixels, (uInt)pixels);
            sum += label ? crc32(frame, (const Bytef *)label, (uInt)strlen(label)) : frame;
        }
    is_accepted(status, &error);
    REQUIRE(status != KN_ENDED || info.frames >= KN_UNCOUNTED || info.frames == total);
    return status == KN_ENDED && !info.has_pictures ? sum : REFUSED;
}

uint64_t read_source(kn_source_part part, const kn_source_settings *settings) {
    kn_source *source;
    kn_error error = {0};
    if (!is_accepted(kn_source_open(&part, 1, settings, &source, &error), &error))
        return REFUSED;
    uint64_t sum = read_all(source);
    kn_source_close(source);
    return sum;
}

static uint64_t read_frames(const char *path, uint8_t options) {
    static kn_inspection inspection;
    kn_source_part part = {.name = path};
    kn_source_settings settings;
    kn_source_defaults(&settings, sizeof settings);
    settings.training = !!(options & TRAINING);
    settings.label_column = (uint32_t)(options >> COLUMN_SHIFT) % 3;
    settings.array = options >> COLUMN_SHIFT == 3 ? "x" : NULL;
    kn_error error = {0};
    if (options & INSPECTED) {
        kn_status status =
            kn_source_inspect(&part, &settings, &inspection, sizeof inspection, &error);
        return is_accepted(status, &error) ? inspection.frames : REFUSED;
    }
    settings.shuffle = options & SHUFFLED ? KN_SHUFFLE_ALWAYS : KN_SHUFFLE_NEVER;
    settings.passes = 2;
    settings.limit = MOST_FRAMES;
    return read_source(part, &settings);
}

static uint64_t read_labels(const char *path) {
    kn_label_files *files = NULL;
    kn_error error = {0};
    uint64_t sum = REFUSED;
    if (is_accepted(kn_label_files_open(&path, 1, &files, &error), &error)) {
        int32_t label;
        sum = 0;
        for (uint64_t tag = 0; tag < files->starts[1]; tag++) {
            REQUIRE(kn_label_files_find(files, tag, &label, NULL) == KN_OK);
            sum = crc32(sum, (const Bytef *)files->names[label], strlen(files->names[label]) + 1);
        }
    }
    kn_label_files_close(files);
    return sum;
}

static uint64_t read_file(held_file file, uint8_t options) {
    uint64_t sum = options & AS_LABELS ? read_labels(file.path) : read_frames(file.path, options);
    close(file.descriptor);
    return sum;
}

void try_source(kn_view content, uint8_t options) {
    uint64_t plain = read_file(hold_file(content), options);
    if (!(options & (GZIPPED | PIPED)))
        return;
    kn_bytes zipped = {0};
    if (options & GZIPPED) {
        add_deflated(&zipped, content, 31);
        content = view_of(&zipped);
    }
    uint64_t other = read_file(options & PIPED ? hold_pipe(content) : hold_file(content), options);
    REQUIRE(plain == REFUSED || other == REFUSED || plain == other);
    kn_bytes_free(&zipped);
}

bool is_modest(const char *path) {
    kn_stop stop;
    kn_input *input = NULL;
    kn_recording recording = {0};
    REQUIRE(kn_stop_open(&stop, NULL) == KN_OK);
    if (kn_input_open(path, &stop, &input, NULL) == KN_OK)
        kn_recording_open(&recording, input, NULL);
    kn_recording_close(&recording);
    kn_input_close(input);
    kn_stop_close(&stop);
    return KN_MAX(recording.header.in_flight, recording.header.keep) <= MOST_HELD;
}
