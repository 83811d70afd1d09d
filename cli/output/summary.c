#include "cli/output/summary.h"

#include <errno.h>
#include <inttypes.h>

#include "cli/output/report.h"
#include "cli/session/files.h"
#include "cli/session/sockets.h"
#include "display/text.h"

outcome summary_check(const options *given) {
    if (!given->summary || is_standard_stream(given->summary))
        return DONE;
    return output_check(given, (output){"--summary", "summary", given->summary});
}

void summary_put_text(FILE *out, const char *key, const char *text) {
    fprintf(out, "  \"%s\": ", key);
    text_print(out, text, QUOTE_JSON);
    fputs(",\n", out);
}

void summary_put_count(FILE *out, const char *key, uint64_t count, bool known) {
    if (known)
        fprintf(out, "  \"%s\": %" PRIu64 ",\n", key, count);
    else
        fprintf(out, "  \"%s\": null,\n", key);
}

static void put_results(FILE *out, const stream *s) {
    const tally *t = &s->tally;
    summary_put_count(out, "frames", t->frames, true);
    summary_put_count(out, "labelled", t->labelled, true);
    summary_put_count(out, "correct", t->correct, t->labelled > 0);
    if (t->labelled)
        fprintf(out, "  \"accuracy\": %.15g,\n", (double)t->correct / (double)t->labelled);
    else
        fputs("  \"accuracy\": null,\n", out);
    pace run = report_pace(s);
    fprintf(out, "  \"seconds\": %.6f,\n", run.seconds);
    fprintf(out, "  \"frames_per_second\": %.1f,\n", run.frames_per_second);
    summary_put_count(out, "next_skip", s->given->source.skip + s->done, s->stopped);
    summary_put_text(out, "model_hash", hash_text(kn_model_hash(s->model)).text);
    summary_put_count(out, "model_sequence", kn_model_sequence(s->model), true);
}

static void put_input(FILE *out, const stream *s) {
    kn_source_info info = input_now(&s->input);
    summary_put_count(out, "unsure", s->tally.unsure, s->tally.min_confidence > 0);
    summary_put_count(out, "pictures", info.pictures, info.has_pictures);
    summary_put_count(out, "dropped_pictures", info.dropped, info.live);
    summary_put_count(out, "reconnections", info.reconnections, info.live);
    summary_put_count(out, "skipped", info.skipped, true);
}

static void put_settings(FILE *out, const stream *s) {
    kn_pipeline_settings used;
    kn_pipeline_describe(s->pipeline, &used, sizeof used);
    summary_put_text(out, "backend", used.backend);
    summary_put_text(out, "schedule", used.schedule);
    summary_put_text(out, "link", s->server ? "zmq" : used.link);
    summary_put_text(out, "kernels", used.kernels);
    summary_put_count(out, "batch", used.batch, true);
    summary_put_count(out, "depth", used.depth, true);
    summary_put_count(out, "threads", used.threads, true);
    summary_put_count(out, "lag", used.lag, used.learn && !used.live);
}

static void put_stream(FILE *out, const void *subject) {
    const stream *s = subject;
    put_results(out, s);
    if (s->input.source)
        put_input(out, s);
    if (s->server)
        serve_put_counts(out, s->server);
    put_settings(out, s);
    fputs("  \"stages\": {", out);
    kn_stage_time time;
    for (uint32_t stage = 0; kn_pipeline_stage_time(s->pipeline, stage, &time) == KN_OK; stage++)
        fprintf(out, "%s\n    \"%s\": {\"working\": %.6f, \"waiting\": %.6f}", stage ? "," : "",
                time.name, time.working, time.waiting);
    fputs("\n  },\n", out);
}

static void put_summary(FILE *out, summary_figures *put, const void *subject) {
    fputs("{\n", out);
    put(out, subject);
    fprintf(out, "  \"version\": \"%s\"\n}\n", kn_version());
}

outcome summary_write_figures(const options *given, summary_figures *put, const void *subject) {
    const char *path = given->summary;
    output summary = {"--summary", "summary", path};
    if (!path)
        return DONE;
    if (is_standard_stream(path)) {
        put_summary(stdout, put, subject);
        return DONE;
    }
    FILE *out = fopen(path, "w");
    if (!out)
        return output_fail(summary, errno);
    put_summary(out, put, subject);
    bool failed = ferror(out);
    return fclose(out) != 0 || failed ? output_fail(summary, errno) : DONE;
}

outcome summary_write(const stream *s) {
    return summary_write_figures(s->given, put_stream, s);
}
