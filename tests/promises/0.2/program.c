/* A user's program of release 0.2: program PICTURE DIGITS EDGE JOURNALLED DATED. It prints a line
 * for each group of calls that the release added. The last three arguments are models. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/promises/0.2/kenyon.h"

enum { MOST_DIGITS = 8, SIDE = 16, FRAMES = 4, CLASSES = 4, IDX_HEADER = 16 };

static kn_error error;

static kn_status check(kn_status status) {
    if (status > KN_ENDED) {
        fprintf(stderr, "%s: %s\n", kn_status_name(status), error.message);
        exit(1);
    }
    return status;
}

static kn_model *load(const char *path) {
    kn_model *model;
    check(kn_model_load(path, &model, &error));
    return model;
}

static void print_hash(const char *title, kn_model *model) {
    printf("%s %016" PRIx64 "\n", title, kn_model_hash(model));
    kn_model_free(model);
}

/* `hints` may be NULL. */
static void answer(kn_pipeline *pipeline, const uint8_t *frames, size_t frame_bytes,
                   const kn_hint *hints, size_t count, kn_answer *answers) {
    for (size_t i = 0, polled; i < count; i++) {
        kn_buffer buffer;
        check(kn_pipeline_acquire(pipeline, &buffer, KN_FOREVER, &error));
        memcpy(buffer.frames, frames + i * frame_bytes, frame_bytes);
        check(hints ? kn_pipeline_submit_hinted(pipeline, &hints[i], 1, &error)
                    : kn_pipeline_submit(pipeline, 1, &error));
        check(kn_pipeline_poll(pipeline, &answers[i], 1, &polled, KN_FOREVER, &error));
    }
}

static void settle(const kn_reading *reading) {
    kn_settling settling;
    kn_settler *settler;
    kn_shown shown = {reading->text, reading->value, .confidence = 1}, settled;
    kn_settling_defaults(&settling, sizeof settling);
    settling.low = 0;
    check(kn_settler_open(&settling, &settler, &error));
    for (; shown.picture < 25; shown.picture++) {
        shown.time = (double)shown.picture / 25;
        check(kn_settler_add(settler, &shown, &error));
        while (kn_settler_next(settler, shown.time, &settled) == KN_OK)
            printf("settled %s %s\n", settled.text, kn_plausibility_name(settled.plausibility));
    }
    kn_settler_close(settler);
}

static kn_fields *whole_picture_as_field(const kn_grey *picture) {
    const double box[] = {0, 0, picture->width, picture->height};
    kn_field field;
    kn_fields *fields;
    kn_field_defaults(&field, sizeof field);
    field.name = "weight";
    field.pattern = "~##.#";
    check(kn_field_place(&field, box, 4, &error));
    check(kn_fields_open(&field, 1, NULL, &fields, &error));
    return fields;
}

static size_t read_digits(kn_pipeline *pipeline, const kn_grey *picture,
                          const kn_search_settings *settings, kn_answered_digit *digits) {
    kn_search *search;
    kn_search_result result;
    kn_answer answers[MOST_DIGITS];
    check(kn_search_open(28, 28, &search, &error));
    check(kn_search_picture(search, picture, settings, &result, &error));
    size_t count = result.found.count < MOST_DIGITS ? result.found.count : MOST_DIGITS;
    answer(pipeline, result.found.frames, (size_t)28 * 28, result.hints, count, answers);
    for (size_t i = 0; i < count; i++)
        digits[i] =
            (kn_answered_digit){kn_pipeline_class_name(pipeline, answers[i].class_index),
                                result.hints[i], result.found.boxes[i], answers[i].confidence};
    kn_search_close(search);
    return count;
}

static void read_number(const char *path) {
    kn_model *model;
    kn_detector *detector;
    kn_pipeline *pipeline;
    kn_pipeline_settings reading_only;
    kn_picture picture = {0};
    kn_pipeline_defaults(&reading_only, sizeof reading_only);
    reading_only.learn = 0;
    check(kn_model_load_builtin(KN_BUNDLED, &model, &error));
    check(kn_model_detector(model, NULL, &detector, &error));
    check(kn_pipeline_open(model, &reading_only, &pipeline, &error));
    check(kn_picture_read(&picture, path, &error));

    const kn_grey grey = {picture.pixels, picture.width, picture.height, picture.width};
    kn_search_settings settings;
    kn_answered_digit digits[MOST_DIGITS];
    kn_reading reading = {0};
    kn_search_defaults(&settings, sizeof settings);
    settings.detector = detector;
    size_t count = read_digits(pipeline, &grey, &settings, digits);
    while (check(kn_next_reading(digits, count, NULL, &reading, &error)) == KN_OK)
        printf("number %s\n", reading.text);

    kn_fields *fields = whole_picture_as_field(&grey);
    settings.fields = fields;
    count = read_digits(pipeline, &grey, &settings, digits);
    reading = (kn_reading){0};
    check(kn_field_reading(fields, 0, digits, count, &reading, &error));
    printf("%s %s\n", kn_fields_at(fields, 0)->name, reading.text);
    settle(&reading);

    kn_reading_clear(&reading);
    kn_fields_close(fields);
    kn_picture_clear(&picture);
    kn_pipeline_close(pipeline);
    kn_detector_release(detector);
    kn_model_free(model);
}

static void print_winners(const kn_model *model, const uint8_t *frames) {
    kn_inspector *inspector;
    float scores[FRAMES][CLASSES];
    check(kn_inspector_open(model, NULL, &inspector, &error));
    check(kn_inspect(inspector, frames, FRAMES, scores[0], NULL, NULL, &error));
    printf("winners");
    for (int frame = 0; frame < FRAMES; frame++) {
        uint32_t best = 0;
        for (uint32_t rival = 1; rival < CLASSES; rival++)
            best = scores[frame][rival] > scores[frame][best] ? rival : best;
        printf(" %s", kn_model_class_name(model, best));
    }
    putchar('\n');
    kn_inspector_close(inspector);
}

/* A named judge gives one verdict for all frames, which is then taken back. */
static void reward_and_restore(kn_model *model, const uint8_t *frames) {
    kn_pipeline_settings settings;
    kn_pipeline *pipeline;
    kn_model *before, *after;
    kn_answer answers[FRAMES];
    kn_reward rewards[FRAMES];
    uint32_t judge;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.learn = settings.live = 1;
    check(kn_workers_open(2, &settings.workers, &error));
    check(kn_pipeline_open(model, &settings, &pipeline, &error));
    check(kn_pipeline_snapshot(pipeline, &before, &error));
    check(kn_pipeline_judge(pipeline, "check digit", &judge, &error));
    answer(pipeline, frames, (size_t)SIDE * SIDE, NULL, FRAMES, answers);
    for (int i = 0; i < FRAMES; i++)
        rewards[i] = (kn_reward){answers[i].sequence,
                                 KN_WRONG | KN_FROM_JUDGE(judge) | (i ? KN_JOINED : 0), 0};
    check(kn_pipeline_reward(pipeline, rewards, FRAMES, &error));
    check(kn_pipeline_snapshot(pipeline, &after, &error));
    print_hash("rewarded", after);
    check(kn_pipeline_restore(pipeline, before, &error));
    check(kn_pipeline_sync(pipeline, &error));
    kn_pipeline_close(pipeline);
    kn_workers_close(settings.workers);
    kn_model_free(before);
}

int main(int count, char **arguments) {
    static double times[KN_MAX_CHECKPOINTS + 1];
    uint8_t digits[IDX_HEADER + FRAMES * SIDE * SIDE];
    FILE *file = count == 6 ? fopen(arguments[2], "rb") : NULL;
    if (!file || fread(digits, sizeof digits, 1, file) != 1 || fclose(file) != 0)
        return 2;
    read_number(arguments[1]);

    kn_model *model = load(arguments[3]);
    print_winners(model, digits + IDX_HEADER);
    reward_and_restore(model, digits + IDX_HEADER);
    print_hash("restored", model);

    model = load(arguments[4]);
    check(kn_journal_replay(model, arguments[4], NULL, NULL, &error));
    print_hash("journal", model);

    size_t checkpoints;
    check(kn_checkpoint_list(arguments[5], times, &checkpoints, &error));
    check(kn_checkpoint_load(arguments[5], &times[0], &model, &error));
    print_hash("checkpoint", model);
    return 0;
}
