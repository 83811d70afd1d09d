/* kenyon info */
#include <inttypes.h>
#include <string.h>

#include "cli/command.h"
#include "cli/session/files.h"
#include "cli/session/input.h"
#include "cli/session/recording.h"
#include "cli/session/sockets.h"
#include "display/text.h"
#include "kenyon/bundled.h"
#include "kenyon/journal.h"
#include "kenyon/numbers.h"

#define FACT "  %-13s "

static void print_machine(void) {
    kn_machine machine;
    kn_machine_describe(&machine, sizeof machine);
    printf("%-8s %s\n", "version", kn_version());
    printf("%-8s %s OpenMP, %s CUDA\n", "build", machine.has_openmp ? "with" : "without",
           machine.has_cuda ? "with" : "without");
    printf("%-8s %s, %s kernels\n", "cpu", counted(machine.cores, "core").text,
           machine.cpu_kernels);
    if (machine.has_gpu)
        printf("%-8s %s, %s kernels\n", "gpu", machine.gpu, machine.gpu_kernels);
    else
        printf("%-8s none: %s\n", "gpu", machine.gpu);
}

static outcome print_choice(kn_model *model, uint32_t learn) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.learn = learn;
    kn_pipeline *pipeline;
    kn_error error;
    TRY(check(kn_pipeline_open(model, &settings, &pipeline, &error), &error));
    kn_pipeline_describe(pipeline, &settings, sizeof settings);
    printf("\nFor %s a long stream with the default network, auto chooses %s:\n",
           learn ? "learning" : "reading", settings.backend);
    for (const char *line = kn_pipeline_reasoning(pipeline); *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length;
    }
    if (*kn_pipeline_fallback(pipeline))
        printf("  using the CPU: %s\n", kn_pipeline_fallback(pipeline));
    kn_pipeline_close(pipeline);
    return DONE;
}

static outcome print_choices(void) {
    kn_model *model;
    kn_error error;
    TRY(check(kn_model_create(NULL, NULL, 0, NULL, 0, &model, &error), &error));
    outcome result = print_choice(model, 0);
    if (result == DONE)
        result = print_choice(model, 1);
    kn_model_free(model);
    return result;
}

static void print_heading(const char *path, const char *kind) {
    text_print(stdout, input_title(path), QUOTE_PLAIN);
    printf(": %s\n", kind);
}

static outcome print_model(const kn_model *model) {
    kn_detector *detector;
    kn_error error;
    TRY(check(kn_model_detector(model, NULL, &detector, &error), &error));
    printf(FACT "%s\n", "hash", hash_text(kn_model_hash(model)).text);
    printf(FACT "%" PRIu64 "\n", "sequence", kn_model_sequence(model));
    printf(FACT "%u\n" FACT, "lag", kn_model_lag(model), "classes");
    for (uint32_t i = 0; i < kn_model_classes(model); i++) {
        fputs(i ? ", " : "", stdout);
        text_print(stdout, kn_model_class_name(model, i), QUOTE_PLAIN);
    }
    putchar('\n');
    printf(FACT "%s\n", "detector", detector ? "yes" : "no: pictures are searched by the finder");
    kn_detector_release(detector);
    if (kn_model_stored_frames(model))
        printf(FACT "%" PRIu64 "\n", "stored frames", kn_model_stored_frames(model));
    kn_network network;
    kn_model_network(model, &network, sizeof network);
    const kn_setting *setting;
    char value[64];
    for (size_t i = 0; (setting = kn_network_setting(i)); i++)
        if (kn_network_get(&network, setting->name, value, sizeof value, NULL) == KN_OK)
            printf(FACT "%s\n", setting->name, value);
    return DONE;
}

static outcome describe_model(const char *path) {
    kn_model *model;
    kn_error error;
    TRY(check(file_exists(path) ? kn_model_load(path, &model, &error)
                                : kn_model_load_builtin(path, &model, &error),
              &error));
    kn_journal_mention(path, serve_tell, NULL);
    print_heading(path, "a model");
    outcome result = print_model(model);
    kn_model_free(model);
    return result;
}

static void print_labels(const kn_inspection *found) {
    printf(FACT, "labels");
    for (uint32_t i = 0; i < found->labels; i++) {
        fputs(i ? ", " : "", stdout);
        text_print(stdout, found->label_names[i], QUOTE_PLAIN);
        printf(" (%" PRIu64 ")", found->label_frames[i]);
    }
    printf("\n" FACT "%s\n", "sorted", found->sorted ? "yes" : "no");
}

static outcome describe_source(const options *given, kn_source_part part) {
    kn_source_settings settings = given->source;
    settings.on_notice = input_tell;
    kn_inspection found;
    kn_error error;
    TRY(check(kn_source_inspect(&part, &settings, &found, sizeof found, &error), &error));
    print_heading(found.name, found.kind);
    if (found.pictures) {
        printf(FACT "%" PRIu64 "\n", "pictures", found.pictures);
        printf(FACT "%ux%u\n", found.pictures > 1 ? "first size" : "size", found.picture_width,
               found.picture_height);
    }
    printf(FACT "%" PRIu64 "\n", found.pictures ? "digits" : "frames", found.frames);
    if (found.width && !found.pictures) {
        printf(FACT "%ux%u\n", "size", found.width, found.height);
        printf(FACT "%" PRIu64 "\n", "blank", found.blank);
    }
    if (found.labels)
        print_labels(&found);
    return input_check_skipped(found.skipped);
}

static outcome describe_recording(const char *path) {
    kn_recording_info info;
    TRY(recording_describe(path, &info));
    print_heading(path, "a recording");
    printf(FACT "%s\n", "of", recording_kind_name(&info));
    printf(FACT "%ux%u\n", "size", info.width, info.height);
    printf(FACT "%" PRIu64 "\n", "frames", info.frames);
    printf(FACT "%" PRIu64 "\n", "answers", info.answers);
    printf(FACT "%" PRIu64 "\n", "rewards", info.rewards);
    if (info.kind != KN_RECORDED_FRAMES)
        printf(FACT "%s\n", "start hash", hash_text(info.model_hash).text);
    printf(FACT "%s\n", "cut", info.cut ? "yes" : "no");
    return DONE;
}

static outcome describe(const options *given, const char *path, const char *labels) {
    if (is_pen(path)) {
        print_heading(path, "endless synthetic digits with labels, at any frame size");
        return DONE;
    }
    if (!labels && is_recording_file(path))
        return describe_recording(path);
    bool is_model = is_model_file(path) || (is_bundled(path) && !file_exists(path));
    if (is_standard_stream(path) || !is_model)
        return describe_source(given, (kn_source_part){path, labels});
    return labels ? MISUSE("%s is a model, and takes no --labels", path) : describe_model(path);
}

static outcome run_info(const options *given) {
    if (given->operands.count + given->labels.count == 0) {
        print_machine();
        return print_choices();
    }
    input files = {0};
    outcome planned = input_plan(&files, given), worst = planned;
    for (size_t i = 0; planned == DONE && i < files.count; i++) {
        outcome result = describe(given, files.parts[i].name, files.parts[i].labels);
        worst = result > worst ? result : worst;
    }
    input_close(&files);
    return worst;
}

const command info_command = {
    .name = "info",
    .usage = "[FILE...] [--labels FILE]...",
    .brief = "describe this machine, a model or a data file",
    .description =
        "Without a file, describes this build and this machine. Otherwise reads each model, source "
        "or label file to the end, validates it, and describes its contents.",
    .groups = GROUP_LABELS | GROUP_INFO,
    .run = run_info,
};
