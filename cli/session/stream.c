#include "cli/session/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/output/report.h"
#include "cli/output/summary.h"
#include "cli/session/files.h"
#include "cli/session/recording.h"
#include "cli/session/sockets.h"
#include "cli/session/stop.h"
#include "display/text.h"
#include "kenyon/bundled.h"
#include "kenyon/journal.h"

#define REFRESH_NANOSECONDS (100 * KN_MILLISECOND)

#define TRACED_EVENTS 1000000

outcome stream_check_outputs(const options *given) {
    TRY(record_check(given));
    if (given->trace)
        TRY(output_check(given, (output){"--trace", "trace", given->trace}));
    return summary_check(given);
}

/* Pictures and video come far slower than the CPU answers them, so they count as one frame. */
static uint64_t expected_frames(const input *in) {
    if (!in->source)
        return 0;
    if (in->info.has_pictures || in->info.frames == 0)
        return 1;
    return in->info.frames >= KN_UNCOUNTED ? 0 : in->info.frames;
}

/* So that it starts while the source is opened and the cells are conditioned. */
static void start_device(stream *s, uint64_t frames) {
    kn_pipeline_settings settings = s->given->pipeline;
    settings.expected_frames = frames;
    if (!s->starter)
        s->starter = kn_device_start(&settings);
}

outcome stream_plan(stream *s) {
    TRY(input_plan(&s->input, s->given));

    if (s->given->pictures.seen)
        TRY(output_check(s->given, (output){"--seen", "picture", s->given->pictures.seen}));
    return stream_check_outputs(s->given);
}

static bool means_bundled(const stream *s, const char *path) {
    return !path || (is_bundled(path) && (path == s->given->from || !file_exists(path)));
}

outcome stream_load_file(stream *s, const char *path) {
    kn_error error;
    if (means_bundled(s, path))
        return check(kn_model_load_builtin(path ? path : KN_BUNDLED, &s->model, &error), &error);
    return check(kn_model_load(path, &s->model, &error), &error);
}

outcome stream_load_model(stream *s, const char *path) {
    TRY(stream_load_file(s, path));
    if (means_bundled(s, path))
        return DONE;
    kn_error error;
    if (!s->given->pipeline.learn) {
        kn_journal_mention(path, serve_tell, NULL);
        return DONE;
    }
    bool is_its_writer = same_file(path, s->given->model);
    return check((is_its_writer ? kn_journal_recover : kn_journal_replay)(s->model, path,
                                                                          serve_tell, NULL, &error),
                 &error);
}

outcome stream_claim_model(const stream *s) {
    kn_error error;
    return check(kn_model_claim(s->model, s->given->model, &error), &error);
}

static void save_elsewhere(const kn_model *model) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/rescued-XXXXXX.kenyon", folder && *folder ? folder : "/tmp");
    int descriptor = mkstemps(path, strlen(".kenyon"));
    if (descriptor < 0)
        return;
    close(descriptor);
    if (kn_model_save(model, path, NULL) == KN_OK)
        say("the model is saved as %s instead", path);
    else
        unlink(path);
}

outcome stream_save_model(const stream *s) {
    kn_error error;
    if (kn_checkpoint_keep(s->given->model, s->given->serve.server.dated_checkpoints, &error))
        say("warning: %s", error.message);
    kn_status status = kn_model_save(s->model, s->given->model, &error);
    outcome result = check(status, &error);
    if (status != KN_OK && status != KN_ERR_CONFLICT)
        save_elsewhere(s->model);
    return result;
}

const char *stream_model_title(const stream *s) {
    return s->given->model ? s->given->model : "the bundled model";
}

static outcome describe_model(const stream *s, kn_source_settings *settings) {
    kn_error error;
    settings->knows_symbols = kn_model_classes(s->model) > 10;
    settings->aligns_readings = s->given->pipeline.learn && !s->given->serve.server.listen;
    TRY(check(kn_model_ink(s->model, &settings->model_ink, &error), &error));
    return check_blame(
        kn_model_detector(s->model, &s->given->pipeline, &settings->detector, &error), &error);
}

static answer_format format_of(const stream *s) {
    if (s->given->format != NOT_GIVEN)
        return s->given->format;
    return s->given->pipeline.learn ? FORMAT_NONE : FORMAT_TEXT;
}

outcome stream_open_input(stream *s, const kn_network *network, uint64_t sequence) {
    kn_source_settings settings = s->given->source;
    settings.sequence = sequence;
    if (!s->given->pipeline.learn && settings.normalise == KN_NORMALISE_NEVER)
        settings.normalise = KN_NORMALISE_OTHER_SIZES;
    start_device(s, 1);
    if (s->model)
        TRY(describe_model(s, &settings));
    if (settings.pattern && !settings.detector)
        return MISUSE("--pattern needs a model with a detector: the bundled one, or one made with "
                      "--from bundled");
    outcome result =
        prints_readings(s->given, format_of(s)) ? input_keep_log(&s->input, &settings) : DONE;
    if (result == DONE)
        result = input_open(&s->input, settings, network);
    kn_detector_release(settings.detector);
    TRY(result);
    TRY(input_check_pictures(&s->input, s->given));
    start_device(s, expected_frames(&s->input));
    return DONE;
}

static void announce(const kn_pipeline *pipeline) {
    kn_pipeline_settings used;
    kn_pipeline_describe(pipeline, &used, sizeof used);
    const char *fallback = kn_pipeline_fallback(pipeline);
    char lag[32] = "";
    if (used.live)
        snprintf(lag, sizeof lag, ", live mode");
    else if (used.learn)
        snprintf(lag, sizeof lag, ", lag %u", used.lag);
    char where[96] = "";
    bool on_gpu = strcmp(used.backend, "cuda") == 0;
    if (strcmp(used.output, "cpu") == 0)
        snprintf(where, sizeof where, "%s%s, ", on_gpu ? "output on the CPU, " : "",
                 counted(used.threads, "thread").text);
    note("%s on %s (%s kernels, %s schedule, %sbatch %u%s)%s%s",
         used.learn ? "learning" : "reading", used.backend, used.kernels, used.schedule, where,
         used.batch, lag, *fallback ? "; using the CPU: " : "", fallback);
}

outcome stream_open_pipeline(stream *s) {
    if (s->given->pipeline.learn && s->given->model)
        TRY(stream_claim_model(s));
    stop_watch(&s->input.source);
    kn_pipeline_settings settings = s->given->pipeline;
    settings.trace = s->given->trace ? TRACED_EVENTS : 0;
    settings.expected_frames = s->given->site ? 1 : expected_frames(&s->input); /* only pictures */
    kn_error error;
    TRY(check_blame(kn_pipeline_open(s->model, &settings, &s->pipeline, &error), &error));
    s->before = stage_times_of_workers(s->given->workers, NULL);
    announce(s->pipeline);
    return DONE;
}

bool stream_answers_early(const stream *s) {
    kn_network network;
    kn_pipeline_settings used;
    kn_model_network(s->model, &network, sizeof network);
    kn_pipeline_describe(s->pipeline, &used, sizeof used);
    return network.early_cells && !used.no_early && !learns_in_exact_mode(&used);
}

static int output_error(const stream *s) {
    return s->printer ? printer_error(s->printer) : 0;
}

static bool has_caught_up(const stream *s) {
    kn_statistics statistics;
    kn_pipeline_statistics(s->pipeline, &statistics, sizeof statistics);
    return statistics.submitted == s->tally.frames;
}

static kn_status observe(void *context, const kn_answer *answers, const kn_origin *origins,
                         size_t count, kn_error *error) {
    (void)error;
    stream *s = context;
    tally_add(&s->tally, answers, origins, count);
    uint64_t time = kn_now();
    bool due = time - s->refreshed_at >= REFRESH_NANOSECONDS;
    if (due)
        s->refreshed_at = time;
    if (due && s->shows_progress)
        progress_show(&s->progress, &s->tally);
    if (s->printer) {
        printer_add(s->printer, answers, origins, count);
        if (due || has_caught_up(s))
            printer_flush(s->printer);
    }
    /* An error from here would end the run with nothing synced. */
    if (output_error(s))
        kn_source_interrupt(s->input.source);
    return KN_OK;
}

static const char *pipeline_class_name(void *pipeline, uint32_t class_index) {
    return kn_pipeline_class_name(pipeline, class_index);
}

static void pipeline_id(void *pipeline, uint64_t sequence, char *id) {
    kn_pipeline_id(pipeline, sequence, id);
}

static outcome open_outputs(stream *s, answer_format format) {
    const picture_options *pictures = &s->given->pictures;
    TRY(tally_open(&s->tally, &s->input, s->pipeline, s->given->min_confidence));
    if (pictures->annotate)
        TRY(annotator_open(&s->input.annotator, s->given, s->input.source));
    if (pictures->seen)
        TRY(sheet_open(&s->input.seen, s->input.info.width, s->input.info.height));
    if (s->given->top)
        TRY(ranking_open(&s->input.ranking, s->model, s->given));
    if (format != FORMAT_NONE || pictures->annotate)
        TRY(printer_open(&s->printer, format, s->given, &s->input,
                         (namer){s->pipeline, pipeline_class_name, .id = pipeline_id}));
    bool answers_on_screen = format != FORMAT_NONE && isatty(STDOUT_FILENO);
    s->shows_progress = !s->given->quiet && isatty(STDERR_FILENO) && !answers_on_screen;
    progress_start(&s->progress, s->input.info.frames);
    s->refreshed_at = kn_now();
    return DONE;
}

outcome stream_run(stream *s) {
    TRY(record_start(s, s->given->serve.is_linked ? serve_open : NULL));
    TRY(open_outputs(s, format_of(s)));
    uint64_t first = kn_model_sequence(s->model);
    kn_run_settings settings;
    kn_run_defaults(&settings, sizeof settings);
    settings.observer = observe;
    settings.context = s;
    settings.teach = s->given->teach;
    settings.record = s->given->serve.server.record;
    settings.checkpoint_ms = s->given->serve.server.checkpoint_ms;
    settings.dated_checkpoints = s->given->serve.server.dated_checkpoints;
    settings.checkpoint = settings.checkpoint_ms ? s->given->model : NULL;
    kn_error error;
    kn_status status = s->server
                           ? kn_server_run_source(s->server, s->input.source, &settings, &error)
                           : kn_run(s->pipeline, s->input.source, &settings, &error);
    if (s->printer)
        printer_finish(s->printer);
    progress_clear(&s->progress);
    bool may_lack_rewards = s->server && learns_in_exact_mode(&s->given->pipeline);
    s->done = may_lack_rewards ? kn_model_sequence(s->model) - first : s->tally.frames;
    s->stopped = (stop_requested() || output_error(s)) && s->done < s->input.info.frames;
    /* Ctrl-C also kills the program that feeds a pipe, and the source may see that cut first. */
    if (status == KN_ERR_FORMAT && s->stopped && stop_requested())
        status = s->given->pipeline.learn ? kn_pipeline_sync(s->pipeline, &error) : KN_OK;
    bool is_outside_fault = status == KN_ERR_DEADLINE || status == KN_ERR_SYSTEM;
    if (is_outside_fault && kn_model_sequence(s->model) != first)
        return serve_salvage(s, &error);
    return check(status, &error);
}

static void explain_stop(const stream *s) {
    const options *given = s->given;
    uint64_t done = s->done;
    char limit[48] = "";
    if (given->pipeline.learn && s->input.info.has_readings && !given->serve.server.listen) {
        say("stopped after %s", counted(input_now(&s->input).readings, "reading").text);
        return;
    }
    if (given->source.limit != KN_ENDLESS)
        snprintf(limit, sizeof limit, " --frames %" PRIu64, given->source.limit - done);
    /* A model that has learned only part of its input is worth a word even under --quiet. */
    void (*tell)(const char *, ...) = given->pipeline.learn ? say : note;
    tell("stopped after %s%s; to resume, run it again%s with --skip %" PRIu64 "%s",
         counted(done, "frame").text, output_error(s) ? " as standard output failed" : "",
         given->from ? " without --from and" : "", given->source.skip + done, limit);
}

outcome stream_write_outputs(const stream *s) {
    kn_error error;
    outcome result = summary_write(s);
    if (s->given->trace)
        TRY(check(kn_pipeline_write_trace(s->pipeline, s->given->trace, &error), &error));
    return result;
}

outcome stream_conclude(const stream *s) {
    int error = output_error(s);
    bool reader_left = error == EPIPE;
    if (!s->given->quiet && !reader_left)
        report_print(s);
    /* For `read | head` a closed pipe is the normal end. */
    if (s->stopped && !s->input.info.live && (s->given->pipeline.learn || !error))
        explain_stop(s);
    outcome result = stream_write_outputs(s);
    if (s->input.seen.frames)
        TRY(sheet_save(&s->input.seen, s->given->pictures.seen));
    if (annotator_has_failed(s->input.annotator) || s->input.has_failed)
        return FAILED;
    if (error && !reader_left)
        return FAIL("cannot write the answers to standard output: %s", strerror(error));
    return result == DONE ? input_check_skipped(input_now(&s->input).skipped) : result;
}

void stream_close(stream *s) {
    printer_close(s->printer);
    tally_close(&s->tally);
    serve_close(s);
    if (s->pipeline)
        kn_pipeline_close(s->pipeline);
    input_close(&s->input);
    if (s->model)
        kn_model_free(s->model);
    kn_device_await(s->starter);
}
