#include "cli/session/recording.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/replace.h"
#include "base/set_aside.h"
#include "cli/output/summary.h"
#include "cli/session/files.h"
#include "cli/session/new_model.h"
#include "display/text.h"

#define START ".start"

static kn_path start_of(const char *recording) {
    return kn_path_with(recording, START);
}

outcome record_check(const options *given) {
    const char *path = given->serve.server.record;
    if (!path)
        return DONE;
    if (is_standard_stream(path))
        return MISUSE("a recording goes to a file, not to standard output");
    TRY(output_check(given, (output){"recording to", "recording", path}));
    if (!given->pipeline.learn)
        return DONE;
    kn_path start = start_of(path);
    if (strcmp(start.text, given->model) == 0 || same_file(start.text, given->model) ||
        (file_exists(start.text) && !is_model_file(start.text)))
        return MISUSE("--record keeps the starting model in %s, but that is the --model file or is "
                      "not a model; record under another name",
                      start.text);
    kn_error error;
    return check(kn_model_check_path(start.text, &error), &error);
}

/* An earlier run's recording or starting model. */
typedef struct earlier_file {
    kn_path path, spare;
    bool is_moved;
} earlier_file;

static outcome move_aside(earlier_file *file) {
    kn_error error;
    if (!kn_has_content(file->path.text))
        return DONE;
    TRY(check(kn_set_aside(file->path.text, file->spare.text, &error), &error));
    file->is_moved = true;
    return DONE;
}

static void settle(const earlier_file *file, bool is_replaced) {
    kn_target place;
    if (!file->is_moved)
        return;
    if (is_replaced || file_exists(file->path.text) || kn_target_follow(&place, file->path.text) ||
        rename(file->spare.text, place.path) != 0)
        say("the earlier %s is kept as %s", file->path.text, file->spare.text);
}

outcome record_start(stream *s, outcome (*open_server)(stream *s)) {
    const char *path = s->given->serve.server.record;
    if (!path)
        return open_server ? open_server(s) : DONE;
    kn_path spare = kn_spare_name(path, START);
    earlier_file recording = {kn_path_with(path, ""), .spare = spare};
    earlier_file start = {start_of(path), .spare = start_of(spare.text)};
    outcome result = move_aside(&recording);
    if (result == DONE && is_model_file(start.path.text) &&
        !same_file(start.path.text, s->given->model))
        result = move_aside(&start);
    if (result == DONE && open_server)
        result = open_server(s);
    settle(&recording, result == DONE);
    settle(&start, result == DONE);
    if (result != DONE || !s->given->pipeline.learn)
        return result;
    kn_error error;
    TRY(check(kn_model_save(s->model, start.path.text, &error), &error));
    note("recording to %s; its starting model is in %s", path, start.path.text);
    return DONE;
}

bool is_replay(const options *given) {
    return given->operands.count == 1 && given->labels.count == 0 && !given->serve.server.listen &&
           is_recording_file(given->operands.items[0]);
}

const char *recording_kind_name(const kn_recording_info *info) {
    static const char *const names[] = {"frames alone", "reading", "learning in exact mode",
                                        "learning in live mode"};
    return names[info->kind];
}

outcome recording_describe(const char *path, kn_recording_info *info) {
    kn_error error;
    TRY(check(kn_recording_describe(path, info, sizeof *info, &error), &error));
    if (info->cut)
        say("warning: %s is cut off; up to its last whole block it has %s and %s", path,
            counted(info->frames, "frame").text, counted(info->rewards, "reward").text);
    return DONE;
}

typedef struct replayed {
    const stream *stream;
    kn_recording_info info;
    double seconds;
} replayed;

static json_t *figures_of(const void *subject) {
    const replayed *r = subject;
    /* clang-format off */
    return json_pack("{so so sb so so ss so}",
                     "frames", summary_count(r->info.frames),
                     "replayed_rewards", summary_count(r->info.rewards),
                     "cut", r->info.cut != 0,
                     "seconds", summary_seconds(r->seconds),
                     "frames_per_second", summary_rate((double)r->info.frames / r->seconds),
                     "model_hash", hash_text(kn_model_hash(r->stream->model)).text,
                     "model_sequence", summary_count(kn_model_sequence(r->stream->model)));
    /* clang-format on */
}

static outcome check_replayable(const options *given, const kn_recording_info *info) {
    const kn_source_settings *source = &given->source;
    const char *path = given->operands.items[0];
    if (info->kind != KN_RECORDED_EXACT && info->kind != KN_RECORDED_LIVE)
        return MISUSE("%s is a recording of %s, without rewards: learning from it needs --labels "
                      "FILE or --listen",
                      path, recording_kind_name(info));
    if (source->passes > 1 || source->skip || source->limit != KN_ENDLESS || given->teach ||
        source->augment || source->normalise || given->pictures.seen ||
        source->shuffle == KN_SHUFFLE_ALWAYS || given->classes || given->pipeline.live ||
        given->pipeline.lag != KN_MODEL_LAG || given->pipeline.reward_noise > 0 ||
        given->pipeline.stored_frames != KN_BY_NETWORK_DEFAULT ||
        given->pipeline.explore != KN_BY_NETWORK_DEFAULT || given->serve.is_linked ||
        given->serve.server.record || (given->format != NOT_GIVEN && given->format != FORMAT_NONE))
        return MISUSE(
            "%s is replayed just as it was recorded: only --from, --model, --until, --summary and "
            "the options for speed apply",
            path);
    return DONE;
}

static outcome load_start(stream *s, const char *recording) {
    const options *given = s->given;
    kn_path kept = start_of(recording);
    const char *path = given->from                 ? given->from
                       : file_exists(given->model) ? given->model
                                                   : kept.text;
    if (path == kept.text && !file_exists(path))
        return MISUSE("replaying %s needs --from MODEL, the model that the run started from",
                      recording);
    TRY(stream_load_file(s, path));
    kn_network network;
    kn_model_network(s->model, &network, sizeof network);
    return network_check_agrees(given, &network, path);
}

outcome replay(stream *s) {
    const options *given = s->given;
    const char *path = given->operands.items[0];
    replayed r = {.stream = s};
    TRY(recording_describe(path, &r.info));
    if (given->trace)
        return MISUSE("a replay cannot be traced: leave --trace out");
    TRY(check_replayable(given, &r.info));
    kn_error error;
    double until = INFINITY;
    if (given->rewards.until)
        TRY(check_usage(kn_parse_time(given->rewards.until, &until, &error), &error));
    TRY(load_start(s, path));
    TRY(stream_claim_model(s));
    uint64_t started_at = kn_now();
    TRY(check(
        kn_replay_until(path, s->model, &given->pipeline, until, &r.info, sizeof r.info, &error),
        &error));
    r.seconds = (double)(kn_now() - started_at) / KN_SECOND;
    TRY(stream_save_model(s));
    note("replayed %s and %s; saved %s (hash %s)", counted(r.info.frames, "frame").text,
         counted(r.info.rewards, "reward").text, given->model,
         hash_text(kn_model_hash(s->model)).text);
    return summary_write_figures(given, figures_of, &r);
}
