/* Model files. One that loads must run, give the same answers on both CPU back ends, and still be a
 * sound model after it has learned. */
#include <unistd.h>
#include <zlib.h>

#include "pipeline/model/format.h"
#include "stages/detector.h"
#include "tests/fuzz/support/fuzz.h"

enum { PLANES = 1, OWN_HEADER = 2, OWN_CHECKSUM = 4, MODE_SHIFT = 3, FORMAT_2 = 128 };

static void add_packed(kn_bytes *file, kn_view body, uint32_t format, uint32_t packing) {
    kn_bytes packed = {0}, planes = {0};
    for (size_t plane = 0; packing == PLANES && plane < 4; plane++)
        for (size_t at = plane; at < body.size; at += 4)
            kn_bytes_add(&planes, body.data + at, 1);
    if (packing == PLANES)
        add_deflated(&packed, view_of(&planes), 15);
    else
        kn_wire_compress(body, &packed, NULL);
    kn_bytes_add(file, "KENYONMB", 8);
    add_little(file, format, 4);
    add_little(file, packing, 4);
    add_little(file, body.size, 4);
    add_little(file, packed.size, 4);
    kn_bytes_add(file, packed.data, packed.size);
    kn_bytes_free(&packed);
    kn_bytes_free(&planes);
}

static kn_model *load(const char *path) {
    kn_model *model;
    kn_error error = {0};
    return is_accepted(kn_model_load(path, &model, &error), &error) ? model : NULL;
}

static void check_sound(const kn_model *model) {
    kn_bytes body = {0};
    kn_model *copy;
    kn_model_encode(model, kn_bytes_extend(&body, kn_model_encode(model, NULL)));
    REQUIRE(kn_model_decode(kn_model_format(model), body.data, body.size, &copy, NULL) == KN_OK);
    REQUIRE(kn_model_hash(copy) == kn_model_hash(model));
    kn_model_free(copy);
    kn_bytes_free(&body);
}

/* What a lesson changes depends on the window's scores, so the hash covers those too. */
static void teach_detector(kn_pipeline *pipeline) {
    kn_window_lesson lesson = {.output = 1, .step = KN_STEP_UNIT};
    memcpy(lesson.window, tiny_frames(), sizeof lesson.window);
    for (; lesson.network < KN_ROLES; lesson.network++)
        REQUIRE(kn_pipeline_teach_detector(pipeline, &lesson, 1, NULL) == KN_OK);
}

/* Gives the model's hash afterwards, and frees it. */
static uint64_t run(kn_model *model, const char *backend, kn_mode mode, uint32_t *answers) {
    kn_pipeline_settings settings = tiny_pipeline(mode);
    settings.backend = backend;
    kn_pipeline *pipeline;
    kn_error error = {0};
    if (is_accepted(kn_pipeline_open(model, &settings, &pipeline, &error), &error)) {
        run_tiny(pipeline, tiny_frames(), answers);
        if (model->detector && settings.learn)
            teach_detector(pipeline);
        REQUIRE(kn_pipeline_sync(pipeline, NULL) == KN_OK);
        kn_pipeline_close(pipeline);
    }
    check_sound(model);
    uint64_t hash = kn_model_hash(model);
    kn_model_free(model);
    return hash;
}

static void try_file(const char *path, kn_mode mode) {
    kn_model *model = load(path);
    if (!model)
        return;
    uint32_t reference[TINY_FRAMES] = {0}, answers[TINY_FRAMES] = {0};
    uint64_t hash = run(model, "scalar", mode, reference);
    REQUIRE(run(load(path), "cpu", mode, answers) == hash);
    REQUIRE(memcmp(answers, reference, sizeof answers) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    uint8_t options = take_options(&input);
    kn_bytes bytes = {0};
    if (options & OWN_HEADER)
        kn_bytes_add(&bytes, input.data, input.size);
    else
        add_packed(&bytes, input, options & FORMAT_2 ? 2 : 1, options & PLANES);
    if (!(options & OWN_CHECKSUM))
        add_little(&bytes, crc32(0, bytes.data, (uInt)bytes.size), 4);
    held_file file = hold_file(view_of(&bytes));
    try_file(file.path, (kn_mode)((options % FORMAT_2 >> MODE_SHIFT) % 3));
    close(file.descriptor);
    kn_bytes_free(&bytes);
    return 0;
}
