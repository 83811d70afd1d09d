#include "cli/output/summary.h"

#include <errno.h>
#include <math.h>

#include "cli/output/report.h"
#include "cli/session/files.h"
#include "display/text.h"

outcome summary_check(const options *given) {
    if (!given->summary || is_standard_stream(given->summary))
        return DONE;
    return output_check(given, (output){"--summary", "summary", given->summary});
}

/* Jansson's integers have 63 bits. The largest counts, a model's sequence and --skip, have 62. */
json_t *summary_count(uint64_t count) {
    return json_integer((json_int_t)count);
}

json_t *summary_count_if(bool is_known, uint64_t count) {
    return is_known ? summary_count(count) : json_null();
}

json_t *summary_accuracy(uint64_t correct, uint64_t labelled) {
    return labelled ? json_real((double)correct / (double)labelled) : json_null();
}

json_t *summary_seconds(double seconds) {
    return json_real(round(seconds * 1e6) / 1e6);
}

json_t *summary_rate(double frames_per_second) {
    return json_real(round(frames_per_second * 10) / 10);
}

/* A key and its value to a line. */
/* clang-format off */
json_t *summary_rewards(const uint64_t rewards[4]) {
    return json_pack("{so so so so}",
                     "learned", summary_count(rewards[KN_LEARNED]),
                     "duplicate", summary_count(rewards[KN_DUPLICATE]),
                     "expired", summary_count(rewards[KN_EXPIRED]),
                     "unknown", summary_count(rewards[KN_UNKNOWN]));
}

static json_t *result_figures(const stream *s) {
    const tally *t = &s->tally;
    pace run = report_pace(s);
    bool is_early = stream_answers_early(s);
    kn_statistics counts;
    kn_pipeline_statistics(s->pipeline, &counts, sizeof counts);
    return json_pack("{so so so so so so so so ss so}",
                     "frames", summary_count(t->frames),
                     "labelled", summary_count(t->labelled),
                     "correct", summary_count_if(t->labelled > 0, t->correct),
                     "accuracy", summary_accuracy(t->correct, t->labelled),
                     "answered_early", summary_count_if(is_early, counts.answered_early),
                     "seconds", summary_seconds(run.seconds),
                     "frames_per_second", summary_rate(run.frames_per_second),
                     "next_skip", summary_count_if(s->stopped, s->given->source.skip + s->done),
                     "model_hash", hash_text(kn_model_hash(s->model)).text,
                     "model_sequence", summary_count(kn_model_sequence(s->model)));
}

static json_t *input_figures(const stream *s) {
    kn_source_info info = input_now(&s->input);
    return json_pack("{so so so so so so so so}",
                     "readings", summary_count_if(info.has_readings, info.readings),
                     "right_readings", summary_count_if(info.has_readings, s->tally.right_readings),
                     "unaligned_readings", summary_count_if(info.has_readings && s->given->pipeline.learn, info.unaligned),
                     "unsure", summary_count_if(s->tally.min_confidence > 0, s->tally.unsure),
                     "pictures", summary_count_if(info.has_pictures, info.pictures),
                     "dropped_pictures", summary_count_if(info.live, info.dropped),
                     "reconnections", summary_count_if(info.live, info.reconnections),
                     "skipped", summary_count(info.skipped));
}

static json_t *server_figures(const kn_server *server) {
    kn_server_counts counts;
    kn_server_count(server, &counts, sizeof counts);
    return json_pack("{so so s{so so so so}}",
                     "rewards", summary_rewards(counts.rewards),
                     "errors", summary_count(counts.errors),
                     "dropped",
                         "pictures", summary_count(counts.dropped_pictures),
                         "requests", summary_count(counts.dropped_requests),
                         "replies", summary_count(counts.dropped_replies),
                         "deliveries", summary_count(counts.missed));
}

static json_t *setting_figures(const stream *s) {
    kn_pipeline_settings used;
    kn_pipeline_describe(s->pipeline, &used, sizeof used);
    return json_pack("{ss ss ss ss so so so so}",
                     "backend", used.backend,
                     "schedule", used.schedule,
                     "link", s->server ? "zmq" : used.link,
                     "kernels", used.kernels,
                     "batch", summary_count(used.batch),
                     "depth", summary_count(used.depth),
                     "threads", summary_count(used.threads),
                     "lag", summary_count_if(learns_in_exact_mode(&used), used.lag));
}
/* clang-format on */

/* Takes both objects, and gives one with the keys of both. NULL if either is. */
static json_t *join(json_t *object, json_t *more) {
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *stage_figures(kn_pipeline *pipeline) {
    json_t *stages = json_object();
    kn_stage_time time;
    for (uint32_t stage = 0; kn_pipeline_stage_time(pipeline, stage, &time) == KN_OK; stage++)
        stages = join(stages,
                      json_pack("{s{so so}}", time.name, "working", summary_seconds(time.working),
                                "waiting", summary_seconds(time.waiting)));
    return json_pack("{so}", "stages", stages);
}

static json_t *worker_figures(const stream *s) {
    stage_times times = stage_times_of_workers(s->given->workers, &s->before);
    json_t *stages = json_object();
    for (const kn_worker_time *time = times.of; time < times.of + WORKER_STAGES; time++)
        stages = join(stages,
                      json_pack("{s{so so}}", time->name, "working", summary_seconds(time->working),
                                "thread_seconds", summary_seconds(time->thread_seconds)));
    return json_pack("{so so}", "workers", summary_count(kn_workers_threads(s->given->workers)),
                     "worker_stages", stages);
}

static json_t *stream_figures(const void *subject) {
    const stream *s = subject;
    json_t *figures = result_figures(s);
    if (s->input.source)
        figures = join(figures, input_figures(s));
    if (s->server)
        figures = join(figures, server_figures(s->server));
    figures = join(figures, setting_figures(s));
    return join(join(figures, worker_figures(s)), stage_figures(s->pipeline));
}

/* With 15 digits, a rounded number is printed without binary noise. */
static bool print_figures(FILE *out, const json_t *figures) {
    return json_dumpf(figures, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) == 0 &&
           fputc('\n', out) != EOF && !ferror(out);
}

static outcome write_figures(const char *path, const json_t *figures) {
    output summary = {"--summary", "summary", path};
    if (is_standard_stream(path)) /* whose errors are told on exit */
        return print_figures(stdout, figures) || ferror(stdout) ? DONE : FAIL_MEMORY();
    FILE *out = fopen(path, "w");
    if (!out)
        return output_fail(summary, errno);
    bool is_printed = print_figures(out, figures);
    return fclose(out) == 0 && is_printed ? DONE : output_fail(summary, errno);
}

outcome summary_write_figures(const options *given, summary_figures *make, const void *subject) {
    if (!given->summary)
        return DONE;
    json_t *figures = join(make(subject), json_pack("{ss}", "version", kn_version()));
    outcome result = figures ? write_figures(given->summary, figures) : FAIL_MEMORY();
    json_decref(figures);
    return result;
}

outcome summary_write(const stream *s) {
    return summary_write_figures(s->given, stream_figures, s);
}
