/* kenyon learn */
#include "cli/command.h"
#include "cli/session/files.h"
#include "cli/session/new_model.h"
#include "cli/session/recording.h"
#include "cli/session/stream.h"
#include "display/text.h"

static outcome open_labelled(stream *s, const kn_network *network, uint64_t sequence) {
    TRY(stream_open_input(s, network, sequence));
    for (size_t i = 0; !s->given->serve.server.listen && i < s->input.count; i++) {
        kn_part_info part = input_part(&s->input, i);
        if (!part.labelled)
            return MISUSE("learning from %s needs --labels FILE%s, to tell right from wrong",
                          input_title(part.name),
                          part.has_pictures ? ", or a subfolder for each class" : "");
    }
    return DONE;
}

static void tell_order(const stream *s) {
    const kn_source_info *info = &s->input.info;
    kn_pipeline_settings used;
    kn_pipeline_describe(s->pipeline, &used, sizeof used);
    if (info->shuffled)
        note("shuffling each pass%s", info->sorted ? ", since the input is sorted by label" : "");
    else if (info->sorted && !used.stored_frames)
        say("warning: the input is sorted by label, which teaches little, and %s",
            s->given->source.shuffle == KN_SHUFFLE_NEVER ? "--no-shuffle keeps that order"
                                                         : "a pipe cannot be shuffled");
}

static outcome go_on_with(stream *s, const char *path, class_list *classes) {
    TRY(stream_load_model(s, path));
    kn_network network;
    kn_model_network(s->model, &network, sizeof network);
    TRY(network_check_agrees(s->given, &network, path));
    TRY(open_labelled(s, &network, kn_model_sequence(s->model)));
    TRY(input_check_size(&s->input, &network, path));
    TRY(classes_cover_labels(classes, &s->input, s->model));
    note("continuing from %s, which has learned from %s%s", path,
         counted(kn_model_sequence(s->model), "frame").text,
         s->given->condition ? "; --condition applies only to a new model" : "");
    return DONE;
}

static outcome start_afresh(stream *s, class_list *classes) {
    kn_network network;
    TRY(network_from_options(s->given, &network));
    TRY(open_labelled(s, &network, 0));
    TRY(classes_cover_labels(classes, &s->input, NULL));
    return new_model(s->given, network, &s->input, classes, &s->model);
}

static outcome open_model_and_input(stream *s, class_list *classes) {
    const options *given = s->given;
    if (given->from)
        return go_on_with(s, given->from, classes);
    if (file_exists(given->model))
        return go_on_with(s, given->model, classes);
    return start_afresh(s, classes);
}

static outcome learn_stream(stream *s) {
    const options *given = s->given;
    if (!given->model)
        return MISUSE("learn needs --model FILE, the model to create or continue");
    class_list classes;
    TRY(classes_parse(&classes, given->classes));
    TRY(stream_plan(s));
    TRY(model_check_paths(given));
    if (is_replay(given))
        return replay(s);
    if (given->rewards.until)
        return MISUSE("--until applies only to replaying a recording");
    TRY(open_model_and_input(s, &classes));
    TRY(stream_open_pipeline(s));
    tell_order(s);
    TRY(classes_add(&classes, s->pipeline));
    if (s->input.info.frames == KN_ENDLESS || s->input.info.live)
        note("the input has no end: Ctrl-C stops and saves");
    TRY(stream_run(s));
    TRY(stream_save_model(s));
    return stream_conclude(s);
}

static outcome run_learn(const options *given) {
    stream s = {.given = given};
    outcome result = learn_stream(&s);
    stream_close(&s);
    return result;
}

const command learn_command = {
    .name = "learn",
    .usage = "SOURCE... [--labels FILE]... --model FILE [OPTION...]",
    .brief = "train a model online from right or wrong",
    .description = "Trains online: answers each frame (the image of one digit), and learns from "
                   "whether the answer matched its label. Creates the model, or continues training "
                   "it if it exists. A SOURCE is any that 'kenyon read' takes. Tables and .npz "
                   "files may include labels, a folder's labels are the names of its subfolders, "
                   "and pen generates labelled synthetic digits. With --listen the rewards come "
                   "from external judges, such as 'kenyon judge'. Given a recording of a learning "
                   "run and no --labels, it replays that run. Ctrl-C stops and saves.",
    .groups = GROUP_LABELS | GROUP_STREAM | GROUP_MODEL | GROUP_LEARNING | GROUP_NETWORK |
              GROUP_PIPELINE | GROUP_ANSWERS | GROUP_SEEN | GROUP_REPORT | GROUP_SOCKETS |
              GROUP_REWARDS | GROUP_RECORDING | GROUP_NUMBERS,
    .run = run_learn,
};
