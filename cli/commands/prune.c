/* kenyon prune */
#include "cli/command.h"
#include "cli/output/summary.h"
#include "cli/session/files.h"
#include "cli/session/frame_store.h"
#include "cli/session/stop.h"
#include "display/text.h"

typedef struct pruning {
    stream stream; /* for its input and its model */
    frame_store store;
    kn_model *pruned;
    json_t *steps;
    uint64_t held_out;
    bool lacks_memory;
} pruning;

static void print_step(bool is_first, kn_prune_step step) {
    if (is_first)
        printf("%10s %11s %9s %8s %12s\n", "main cells", "early cells", "accuracy", "early",
               "frames/s");
    printf("%10s %11s %8.2f%% %7.1f%% %12s\n", grouped(step.main_cells).text,
           grouped(step.early_cells).text, 100 * step.accuracy, 100 * step.early_share,
           grouped((uint64_t)step.frames_per_second).text);
    fflush(stdout);
}

static void note_step(void *context, const kn_prune_step *found) {
    pruning *self = context;
    kn_prune_step step = *found;
    self->held_out = step.held_out;
    if (json_array_size(self->steps) == 0)
        note("measuring on %s of %s; the first row is the original model, which may have been "
             "trained on them",
             grouped(step.held_out).text, counted(self->store.count, "frame").text);
    const char *summary = self->stream.given->summary;
    if (!summary || !is_standard_stream(summary))
        print_step(json_array_size(self->steps) == 0, step);
    /* clang-format off */
    json_t *figures = json_pack("{so so sf sf so}",
                                "cells", summary_count(step.main_cells),
                                "early_cells", summary_count(step.early_cells),
                                "accuracy", step.accuracy,
                                "early_share", step.early_share,
                                "frames_per_second", summary_rate(step.frames_per_second));
    /* clang-format on */
    self->lacks_memory |= json_array_append_new(self->steps, figures) != 0;
}

static json_t *figures_of(const void *subject) {
    const pruning *self = subject;
    if (self->lacks_memory)
        return NULL;
    return json_pack("{so so sO ss}", "frames", summary_count(self->store.count), "held_out",
                     summary_count(self->held_out), "steps", self->steps, "model_hash",
                     hash_text(kn_model_hash(self->pruned)).text);
}

static outcome check_paths(const options *given) {
    const char *path = given->prune.output;
    kn_error error;
    if (!given->model || !path)
        return MISUSE("prune needs --model FILE, and --output FILE for the smaller one");
    if (file_exists(path))
        return MISUSE("--output would replace %s, which exists; name a new file", path);
    if (given->trace)
        return MISUSE("pruning cannot be traced: leave --trace out");
    TRY(summary_check(given));
    return check(kn_model_check_path(path, &error), &error);
}

static int is_stopped(void *context) {
    (void)context;
    return stop_requested();
}

static kn_prune_settings settings_for(pruning *self) {
    const options *given = self->stream.given;
    kn_prune_settings settings;
    _Static_assert(NOT_GIVEN == KN_PRUNE_AUTO, "sizes that are not given are the library's choice");
    kn_prune_defaults(&settings, sizeof settings);
    settings.main_cells = given->prune.cells;
    settings.early_cells = given->prune.early_cells;
    settings.passes = (uint32_t)given->source.passes;
    settings.augment = (uint32_t)given->source.augment;
    settings.pipeline = &given->pipeline;
    settings.on_step = note_step;
    settings.is_stopped = is_stopped;
    settings.context = self;
    return settings;
}

/* The passes and the distortions are for the rounds of training, not for the reading. */
static outcome load_frames(pruning *self) {
    stream *s = &self->stream;
    kn_source_settings settings = s->given->source;
    settings.passes = 1;
    settings.augment = 0;
    kn_error error;
    TRY(check(kn_model_ink(s->model, &settings.model_ink, &error), &error));
    kn_network network;
    kn_model_network(s->model, &network, sizeof network);
    TRY(input_open(&s->input, settings, &network));
    TRY(input_check_size(&s->input, &network, s->given->model));
    return frame_store_load(&self->store, &s->input, s->model);
}

static outcome make_smaller(pruning *self, const kn_prune_settings *settings) {
    const frame_store *store = &self->store;
    kn_error error;
    kn_status status = kn_model_prune(self->stream.model, store->frames, store->classes,
                                      store->count, settings, &self->pruned, &error);
    if (status == KN_ENDED)
        return FAIL("stopped before the end; no file was written");
    return check_blame(status, &error);
}

static outcome prune(pruning *self) {
    stream *s = &self->stream;
    const options *given = s->given;
    kn_prune_settings settings = settings_for(self);
    kn_error error;
    TRY(input_plan(&s->input, given));
    TRY(check_paths(given));
    TRY(stream_load_model(s, given->model));
    TRY(check_usage(kn_prune_check(s->model, &settings, &error), &error));
    TRY(load_frames(self));
    TRY(make_smaller(self, &settings));
    options saving = {.model = given->prune.output};
    stream result = {.given = &saving, .model = self->pruned};
    kn_model_claim(self->pruned, saving.model, NULL); /* a conflict shows in the save, too */
    TRY(stream_save_model(&result));
    note("saved %s (hash %s)", saving.model, hash_text(kn_model_hash(self->pruned)).text);
    TRY(summary_write_figures(given, figures_of, self));
    return input_check_skipped(input_now(&s->input).skipped);
}

static outcome run_prune(const options *given) {
    pruning self = {.stream = {.given = given}, .steps = json_array()};
    outcome result = self.steps ? prune(&self) : FAIL_MEMORY();
    json_decref(self.steps);
    kn_model_free(self.pruned);
    frame_store_free(&self.store);
    stream_close(&self.stream);
    return result;
}

const command prune_command = {
    .name = "prune",
    .usage = "SOURCE... [--labels FILE]... --model FILE --output FILE [OPTION...]",
    .brief = "make a smaller, faster model from a model's most useful cells",
    .description =
        "Keeps the half of the cells whose weights differ most between classes, retrains them on "
        "the labelled frames, and repeats. Then it chooses early cells the same way. It prints "
        "each size's accuracy and throughput on a sixth of the frames, which it holds out. Each "
        "round of training takes --passes passes, and at least 131,072 frames.",
    .groups =
        GROUP_LABELS | GROUP_STREAM | GROUP_MODEL | GROUP_PRUNE | GROUP_PIPELINE | GROUP_REPORT,
    .run = run_prune,
};
