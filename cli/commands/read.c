/* kenyon read */
#include "cli/command.h"
#include "cli/session/stream.h"

/* `learn pen` draws digit n for sequence n, so from here on `pen` draws what no model has seen. */
#define UNSEEN_SEQUENCE (UINT64_C(1) << 62)

static void warn_of_unknown_labels(const stream *s) {
    for (const tally_row *row = s->tally.rows; row < s->tally.rows + s->tally.labels; row++) {
        if (row->frames && row->class_index == KN_MAX_CLASSES) {
            say("warning: %s has no class for some labels, such as '%s'; they count as wrong",
                stream_model_title(s), row->label);
            return;
        }
    }
}

static outcome read_stream(stream *s) {
    const options *given = s->given;
    /* With these, pictures are searched at other times than their digits are answered. */
    if (given->pictures.annotate &&
        (given->labels.count || given->source.skip || given->source.passes > 1))
        return MISUSE("--annotate cannot be combined with --labels, --skip or --passes");
    TRY(stream_plan(s));
    TRY(stream_load_model(s, given->model));
    kn_network network;
    kn_model_network(s->model, &network, sizeof network);
    TRY(stream_open_input(s, &network, UNSEEN_SEQUENCE + given->source.skip));
    TRY(stream_open_pipeline(s));
    if (s->input.info.live)
        note("the input is live: Ctrl-C stops");
    TRY(stream_run(s));
    if (s->tally.labelled)
        warn_of_unknown_labels(s);
    return stream_conclude(s);
}

static outcome run_read(const options *given) {
    stream s = {.given = given};
    outcome result = read_stream(&s);
    stream_close(&s);
    return result;
}

const command read_command = {
    .name = "read",
    .usage = "SOURCE... [--labels FILE]... [--model FILE] [OPTION...]",
    .brief = "read the numbers in pictures, video or data files",
    .description =
        "Runs inference and prints the answers. It uses the bundled model unless --model is given, "
        "and never changes the model. With labels it also reports the accuracy. A SOURCE is a "
        "picture (PNG, JPEG, TIFF, WebP, HEIC, BMP, PNM) or a folder of them; a video, a camera "
        "such as /dev/video0, or an rtsp or http URL; an IDX, NumPy or CSV data file; a recording; "
        "- for standard input; or pen, an endless stream of synthetic digits that differ from "
        "those of 'learn pen'. A frame is the small image of one digit that the network sees.",
    .groups = GROUP_LABELS | GROUP_STREAM | GROUP_MODEL | GROUP_PIPELINE | GROUP_ANSWERS |
              GROUP_ANNOTATE | GROUP_SEEN | GROUP_REPORT | GROUP_SOCKETS | GROUP_RECORDING |
              GROUP_NUMBERS | GROUP_TOP,
    .run = run_read,
};
