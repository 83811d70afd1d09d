#include "bench/digits.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/error.h"

static kn_status read_frames(digits *data, kn_source *source, size_t most, kn_error *error) {
    kn_origin origins[256];
    while (data->count < most) {
        size_t count;
        kn_status status =
            kn_source_read(source, data->frames + data->count * data->pixels, origins,
                           KN_MIN(KN_COUNT(origins), most - data->count), &count, error);
        if (status == KN_ENDED)
            break;
        KN_TRY(status);
        for (size_t i = 0; i < count; i++)
            data->labels[data->count++] = (uint8_t)origins[i].label;
    }
    return data->count ? KN_OK : KN_FAIL(error, KN_ERR_FORMAT, "the source has no frames");
}

kn_status digits_load(digits *data, kn_source *source, size_t most, bool needs_labels,
                      kn_error *error) {
    kn_source_info info;
    kn_source_describe(source, &info, sizeof info);
    *data = (digits){.width = info.width, .height = info.height, .classes = info.labels};
    if (needs_labels && !info.labelled)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a file of frames needs --labels FILE, to train on");
    data->pixels = (size_t)info.width * info.height;
    data->frames = malloc(most * data->pixels);
    data->labels = malloc(most);
    if (!data->frames || !data->labels)
        return KN_FAIL_MEMORY(error, "the benchmark");
    return read_frames(data, source, most, error);
}

void scratch_close(scratch *file) {
    if (file->file)
        fclose(file->file);
    file->file = NULL;
}

void digits_free(digits *data) {
    free(data->frames);
    free(data->labels);
    scratch_close(&data->frame_file);
    scratch_close(&data->label_file);
}

static kn_status make_temporary(char name[PATH_MAX], kn_error *error) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    snprintf(name, PATH_MAX, "%s/kenyon-bench-XXXXXX", folder);
    int descriptor = mkstemp(name);
    if (descriptor < 0)
        return KN_FAIL(error, KN_ERR_SYSTEM, "cannot make a temporary file in %.900s: %s", folder,
                       strerror(errno));
    close(descriptor);
    return KN_OK;
}

static kn_status adopt(scratch *file, const char *name, kn_error *error) {
    file->file = fopen(name, "r+b");
    kn_status status =
        file->file ? KN_OK : KN_FAIL_SYSTEM(error, errno, "cannot open a temporary file");
    unlink(name);
    if (file->file)
        snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", fileno(file->file));
    return status;
}

kn_status scratch_open(scratch *file, kn_error *error) {
    char name[PATH_MAX];
    KN_TRY(make_temporary(name, error));
    return adopt(file, name, error);
}

static kn_status write_idx(scratch *file, const digits *data, bool of_frames, kn_error *error) {
    KN_TRY(scratch_open(file, error));
    uint32_t header[] = {htonl(of_frames ? 0x803 : 0x801), htonl((uint32_t)data->count),
                         htonl(data->height), htonl(data->width)};
    fwrite(header, sizeof *header, of_frames ? 4 : 2, file->file);
    fwrite(of_frames ? data->frames : data->labels, of_frames ? data->pixels : 1, data->count,
           file->file);
    if (fflush(file->file) != 0 || ferror(file->file))
        return KN_FAIL_SYSTEM(error, errno, "cannot write a temporary file");
    return KN_OK;
}

static kn_status open_parts(const kn_source_part *parts, size_t part_count, uint64_t count,
                            kn_workers *workers, kn_source **source, kn_error *error) {
    kn_source_settings settings;
    kn_source_defaults(&settings, sizeof settings);
    settings.limit = count;
    settings.workers = workers;
    return kn_source_open(parts, part_count, &settings, source, error);
}

kn_status digits_open_source(const digits *data, uint64_t count, kn_workers *workers,
                             kn_source **source, kn_error *error) {
    if (!data->parts)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "a pipe or a live source cannot be read again");
    return open_parts(data->parts, data->part_count, count, workers, source, error);
}

kn_status digits_open_files(digits *data, size_t count, kn_workers *workers, kn_source **source,
                            kn_error *error) {
    if (!data->frame_file.file) {
        KN_TRY(write_idx(&data->frame_file, data, true, error));
        KN_TRY(write_idx(&data->label_file, data, false, error));
    }
    kn_source_part part = {data->frame_file.path, data->label_file.path};
    return open_parts(&part, 1, count, workers, source, error);
}

kn_status scratch_save_model(const kn_model *model, scratch *saved, kn_error *error) {
    char name[PATH_MAX];
    KN_TRY(make_temporary(name, error));
    kn_status status = kn_model_save(model, name, error);
    if (status == KN_OK)
        return adopt(saved, name, error);
    unlink(name);
    return status;
}

kn_status digits_fresh_model(const digits *data, const kn_network *network, scratch *saved,
                             kn_error *error) {
    char numbers[KN_MAX_CLASSES][12];
    const char *names[KN_MAX_CLASSES];
    for (uint32_t i = 0; i < data->classes; i++) {
        snprintf(numbers[i], sizeof *numbers, "%u", i);
        names[i] = numbers[i];
    }
    kn_model *model;
    KN_TRY(
        kn_model_create(network, data->frames, data->count, names, data->classes, &model, error));
    kn_status status = scratch_save_model(model, saved, error);
    kn_model_free(model);
    return status;
}
