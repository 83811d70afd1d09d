#include "cli/output/report.h"

#include "cli/output/confusion.h"
#include "display/text.h"

pace report_pace(const stream *s) {
    kn_statistics statistics;
    kn_pipeline_statistics(s->pipeline, &statistics, sizeof statistics);
    double seconds = statistics.seconds;
    return (pace){seconds, seconds > 0 ? (double)s->tally.frames / seconds : 0};
}

static uint32_t busiest_stage(kn_pipeline *pipeline) {
    uint32_t busiest = 0;
    double most = 0;
    kn_stage_time time;
    for (uint32_t stage = 0; kn_pipeline_stage_time(pipeline, stage, &time) == KN_OK; stage++) {
        if (time.working > most) {
            most = time.working;
            busiest = stage;
        }
    }
    return busiest;
}

static void print_stages(const stream *s) {
    uint32_t busiest = busiest_stage(s->pipeline);
    fprintf(stderr, "\n%-10s %8s %8s\n", "stage", "working", "waiting");
    kn_stage_time time;
    for (uint32_t stage = 0; kn_pipeline_stage_time(s->pipeline, stage, &time) == KN_OK; stage++) {
        if (stage == KN_STAGE_LEARN && !s->given->pipeline.learn)
            continue;
        double whole = time.working + time.waiting;
        double working = whole > 0 ? 100 * time.working / whole : 0;
        fprintf(stderr, "%-10s %7.1f%% %7.1f%%%s\n", time.name, working, 100 - working,
                stage == busiest ? "  <- busiest" : "");
    }
}

static void print_pictures(const stream *s) {
    kn_source_info info = input_now(&s->input);
    fprintf(stderr, "%-10s %s", "pictures", grouped(info.pictures).text);
    if (info.live)
        fprintf(stderr, " (%s more dropped, %s)", grouped(info.dropped).text,
                counted(info.reconnections, "reconnection").text);
    fputc('\n', stderr);
}

static void print_unsure(const tally *t) {
    fprintf(stderr, "%-10s %s", "unsure", grouped(t->unsure).text);
    if (t->sure_labelled)
        fprintf(stderr, " (of the others, %.2f%% are right)",
                100 * (double)t->sure_correct / (double)t->sure_labelled);
    fputc('\n', stderr);
}

static void print_totals(const stream *s) {
    const tally *t = &s->tally;
    bool learned = s->given->pipeline.learn;
    pace run = report_pace(s);
    fprintf(stderr, "\n%-10s %s frames/s (%s in %.2f s)\n", "rate",
            grouped((uint64_t)run.frames_per_second).text, counted(t->frames, "frame").text,
            run.seconds);
    if (s->input.info.has_pictures)
        print_pictures(s);
    if (t->labelled)
        fprintf(stderr, "%-10s %.2f%% (%s of %s%s)\n", "accuracy",
                100 * (double)t->correct / (double)t->labelled, grouped(t->correct).text,
                grouped(t->labelled).text, learned ? ", answered while learning" : "");
    if (t->min_confidence > 0)
        print_unsure(t);
    fprintf(stderr, "%-10s ", learned ? "saved" : "model");
    text_print(stderr, stream_model_title(s), QUOTE_PLAIN);
    fprintf(stderr, " (hash %s, has learned from %s)\n", hash_text(kn_model_hash(s->model)).text,
            counted(kn_model_sequence(s->model), "frame").text);
}

/* The totals come last, where they stay on the screen. */
void report_print(const stream *s) {
    if (s->tally.labelled)
        confusion_print(stderr, &s->tally, s->model);
    if (s->tally.frames && input_now(&s->input).pictures != 1)
        print_stages(s);
    print_totals(s);
}
