/* One pass of labelled frames in ordinary memory, and as plain IDX files on request. */
#ifndef KN_BENCH_DIGITS_H
#define KN_BENCH_DIGITS_H

#include <stdbool.h>
#include <stdio.h>

#include "kenyon/model.h"
#include "kenyon/source.h"

/* A temporary file that has no name but `path`, so that nothing is left however the run ends. */
typedef struct scratch {
    FILE *file;
    char path[32];
} scratch;

typedef struct digits {
    uint8_t *frames, *labels; /* a label is its class's index */
    size_t count, pixels;
    uint32_t width, height, classes;
    /* The source that they came from, if it can be opened again, and how far it is then read. */
    const kn_source_part *parts;
    size_t part_count;
    uint64_t source_limit;
    scratch frame_file, label_file;
} digits;

/* Takes up to `most` frames. Free it whatever the outcome. */
kn_status digits_load(digits *data, kn_source *source, size_t most, bool needs_labels,
                      kn_error *error);
void digits_free(digits *data);

/* A source of the first `count` frames, read from the files. */
kn_status digits_open_files(digits *data, size_t count, kn_workers *workers, kn_source **source,
                            kn_error *error);

/* The source that they came from, up to its `count`-th frame. */
kn_status digits_open_source(const digits *data, uint64_t count, kn_workers *workers,
                             kn_source **source, kn_error *error);

/* A model that has learned nothing, saved for kn_model_load to make copies of. */
kn_status digits_fresh_model(const digits *data, const kn_network *network, scratch *saved,
                             kn_error *error);

kn_status scratch_open(scratch *file, kn_error *error);
kn_status scratch_save_model(const kn_model *model, scratch *saved, kn_error *error);
void scratch_close(scratch *file);

#endif
