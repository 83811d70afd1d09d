/* Times pictures from their files' bytes to their answers, one at a time on one thread. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/arith.h"
#include "base/error.h"
#include "kenyon/bundled.h"
#include "kenyon/numbers.h"
#include "kenyon/picture.h"
#include "kenyon/pipeline.h"

#define SIDE 28
#define BATCH 64
#define REPEATS 20
#define LARGEST_FILE (1 << 28)

enum { DECODE, FIND, ANSWER, STEPS };

typedef struct rig {
    kn_model *model;
    kn_pipeline *pipeline;
    kn_detector *detector;
    kn_search *search;
    kn_search_settings settings;
    kn_picture picture;
    uint8_t *bytes;
    double seconds[STEPS];
    size_t pictures, digits;
} rig;

/* The processor time of all threads, so that other programs on the machine count for little. */
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static kn_status open_rig(rig *with, kn_error *error) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = "cpu";
    settings.threads = 1;
    settings.batch = BATCH;
    with->bytes = malloc(LARGEST_FILE);
    if (!with->bytes)
        return KN_FAIL_MEMORY(error, "a file");
    KN_TRY(kn_model_load_bundled(&with->model, error));
    KN_TRY(kn_pipeline_open(with->model, &settings, &with->pipeline, error));
    KN_TRY(kn_model_detector(with->model, &settings, &with->detector, error));
    with->settings.detector = with->detector;
    return kn_search_open(SIDE, SIDE, &with->search, error);
}

static kn_status answer(kn_pipeline *pipeline, const uint8_t *frames, const kn_hint *hints,
                        size_t count, kn_error *error) {
    kn_buffer buffer;
    kn_answer answers[BATCH];
    KN_TRY(kn_pipeline_acquire(pipeline, &buffer, KN_FOREVER, error));
    memcpy(buffer.frames, frames, count * SIDE * SIDE);
    KN_TRY(kn_pipeline_submit_hinted(pipeline, hints, count, error));
    for (size_t got = 0; count > 0; count -= got)
        KN_TRY(kn_pipeline_poll(pipeline, answers, BATCH, &got, KN_FOREVER, error));
    return KN_OK;
}

static kn_status read_once(rig *with, const char *path, size_t size, kn_error *error) {
    double start = now();
    KN_TRY(kn_picture_decode(&with->picture, with->bytes, size, path, error));
    double decoded = now();
    kn_grey grey = {with->picture.pixels, with->picture.width, with->picture.height,
                    with->picture.width};
    kn_search_result result;
    KN_TRY(kn_search_picture(with->search, &grey, &with->settings, &result, error));
    kn_found found = result.found;
    double searched = now();
    for (size_t done = 0; done < found.count; done += BATCH)
        KN_TRY(answer(with->pipeline, found.frames + done * SIDE * SIDE, result.hints + done,
                      KN_MIN(found.count - done, BATCH), error));
    with->seconds[DECODE] += decoded - start;
    with->seconds[FIND] += searched - decoded;
    with->seconds[ANSWER] += now() - searched;
    with->pictures++;
    with->digits += found.count;
    return KN_OK;
}

static kn_status time_file(rig *with, const char *path, kn_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return KN_FAIL_SYSTEM(error, errno, "%s", path);
    size_t size = fread(with->bytes, 1, LARGEST_FILE, file);
    fclose(file);
    for (int i = 0; i < REPEATS; i++)
        KN_TRY(read_once(with, path, size, error));
    return KN_OK;
}

static void report(const rig *with) {
    double pictures = (double)with->pictures;
    const double *seconds = with->seconds;
    printf("%.1f pictures/s; each has %.1f digits and takes %.2f ms to decode, %.2f to search and "
           "%.2f to answer\n",
           pictures / (seconds[DECODE] + seconds[FIND] + seconds[ANSWER]),
           (double)with->digits / pictures, 1000 * seconds[DECODE] / pictures,
           1000 * seconds[FIND] / pictures, 1000 * seconds[ANSWER] / pictures);
}

int main(int count, char **words) {
    if (count < 2) {
        fprintf(stderr, "Usage: %s PICTURE...\n", words[0]);
        return 2;
    }
    rig with = {0};
    kn_error error;
    kn_search_defaults(&with.settings, sizeof with.settings);
    kn_status status = open_rig(&with, &error);
    for (int i = 1; status == KN_OK && i < count; i++)
        status = time_file(&with, words[i], &error);
    if (status == KN_OK)
        report(&with);
    else
        fprintf(stderr, "%s: %s\n", words[0], error.message);
    kn_search_close(with.search);
    kn_detector_release(with.detector);
    kn_pipeline_close(with.pipeline);
    kn_model_free(with.model);
    kn_picture_clear(&with.picture);
    free(with.bytes);
    return status != KN_OK;
}
