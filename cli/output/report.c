#include "cli/output/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "display/text.h"

enum {
    SCREEN_WIDTH = 120,
    NAME_WIDTH = 10,
    LABEL_WIDTH = 5,
    SHARE_WIDTH = 8,
    MISTAKES_LISTED = 10
};

typedef struct mistake {
    const char *label;
    uint32_t answer;
    uint64_t frames;
} mistake;

static void print_right_aligned(FILE *out, const char *name, int width) {
    int padding = width - text_width(name);
    fprintf(out, "%*s", padding > 0 ? padding : 0, "");
    text_print(out, name, QUOTE_PLAIN);
}

/* With the gap before it. A column is as wide as the largest count anywhere, or as its name. */
static int column_width(const tally *t, const char *name) {
    int width = text_width(name);
    for (uint32_t i = 0; i < t->labels; i++) {
        int digits = snprintf(NULL, 0, "%" PRIu64, t->rows[i].frames);
        width = digits > width ? digits : width;
    }
    return width + 1;
}

static void print_row(FILE *out, const tally_row *row, const int *widths, uint32_t classes) {
    print_right_aligned(out, row->label, LABEL_WIDTH);
    for (uint32_t i = 0; i < classes; i++) {
        if (row->answers[i])
            fprintf(out, "%*" PRIu64, widths[i], row->answers[i]);
        else
            fprintf(out, "%*s", widths[i], ".");
    }
    uint64_t right = row->class_index < classes ? row->answers[row->class_index] : 0;
    fprintf(out, "%*.1f%%\n", SHARE_WIDTH - 1, 100 * (double)right / (double)row->frames);
}

static void print_matrix(FILE *out, const tally *t, const kn_model *model, const int *widths) {
    uint32_t classes = kn_model_classes(model);
    fprintf(out, "\nconfusion (a row for each label, a column for each answer)\n%*s", LABEL_WIDTH,
            "");
    for (uint32_t i = 0; i < classes; i++)
        print_right_aligned(out, kn_model_class_name(model, i), widths[i]);
    fprintf(out, "%*s\n", SHARE_WIDTH, "right");
    for (uint32_t i = 0; i < t->labels; i++)
        if (t->rows[i].frames)
            print_row(out, &t->rows[i], widths, classes);
}

static void rank(mistake *commonest, mistake candidate) {
    for (int i = 0; i < MISTAKES_LISTED; i++) {
        if (candidate.frames > commonest[i].frames) {
            mistake displaced = commonest[i];
            commonest[i] = candidate;
            candidate = displaced;
        }
    }
}

static void print_mistakes(FILE *out, const tally *t, const kn_model *model) {
    mistake commonest[MISTAKES_LISTED] = {0};
    for (const tally_row *row = t->rows; row < t->rows + t->labels; row++)
        for (uint32_t answer = 0; answer < KN_MAX_CLASSES; answer++)
            if (answer != row->class_index)
                rank(commonest, (mistake){row->label, answer, row->answers[answer]});
    fprintf(out, "\nconfusion (%s among %u classes)\n",
            commonest[0].frames ? "the commonest mistakes" : "no mistakes",
            kn_model_classes(model));
    for (int i = 0; i < MISTAKES_LISTED && commonest[i].frames; i++) {
        print_right_aligned(out, commonest[i].label, LABEL_WIDTH);
        fputs(" read as ", out);
        text_print(out, kn_model_class_name(model, commonest[i].answer), QUOTE_PLAIN);
        fprintf(out, ": %s\n", counted(commonest[i].frames, "frame").text);
    }
}

/* The matrix, or its commonest mistakes when it is too wide for a screen. */
static void print_confusion(FILE *out, const tally *t, const kn_model *model) {
    int widths[KN_MAX_CLASSES] = {0}, total = LABEL_WIDTH + SHARE_WIDTH;
    for (uint32_t i = 0; i < kn_model_classes(model); i++) {
        widths[i] = column_width(t, kn_model_class_name(model, i));
        total += widths[i];
    }
    if (total <= SCREEN_WIDTH)
        print_matrix(out, t, model, widths);
    else
        print_mistakes(out, t, model);
}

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

/* The producer waits for the workers' stages, and the reward stage for formatting. */
static uint32_t stage_served_by(uint32_t worker_stage) {
    return worker_stage == KN_WORK_FORMAT ? KN_STAGE_REWARD : KN_STAGE_PRODUCER;
}

/* Which of the workers' stages takes most of a pipeline stage's time, or WORKER_STAGES. */
static uint32_t busiest_within(uint32_t stage, kn_stage_time time, const stage_times *workers) {
    uint32_t busiest = WORKER_STAGES;
    double most = 0, covered = 0;
    for (uint32_t each = 0; each < WORKER_STAGES; each++) {
        if (stage_served_by(each) != stage)
            continue;
        covered += workers->of[each].working;
        if (workers->of[each].thread_seconds > most) {
            most = workers->of[each].thread_seconds;
            busiest = each;
        }
    }
    return 2 * covered > time.working ? busiest : WORKER_STAGES;
}

static void print_stage(const char *indent, const char *name, double seconds, double whole) {
    double working = whole > 0 ? fmin(100 * seconds / whole, 100) : 0;
    fprintf(stderr, "%s%-*s %7.1f%% %7.1f%%", indent, NAME_WIDTH - (int)strlen(indent), name,
            working, 100 - working);
}

static void print_with_workers(uint32_t stage, kn_stage_time time, const stage_times *workers,
                               bool is_busiest) {
    double whole = time.working + time.waiting;
    uint32_t cause = is_busiest ? busiest_within(stage, time, workers) : WORKER_STAGES;
    print_stage("", time.name, time.working, whole);
    fputs(is_busiest ? "  <- busiest\n" : "\n", stderr);
    for (uint32_t each = 0; whole > 0 && each < WORKER_STAGES; each++) {
        const kn_worker_time *part = &workers->of[each];
        if (stage_served_by(each) != stage || part->working <= 0)
            continue;
        print_stage("  ", part->name, part->working, whole);
        fprintf(stderr, "  on %.1f threads%s\n", part->thread_seconds / part->working,
                each == cause ? "  <- most of it" : "");
    }
}

static void print_stages(const stream *s) {
    uint32_t busiest = busiest_stage(s->pipeline);
    stage_times workers = stage_times_of_workers(s->given->workers, &s->before);
    fprintf(stderr, "\n%-*s %8s %8s\n", NAME_WIDTH, "stage", "working", "waiting");
    kn_stage_time time;
    for (uint32_t stage = 0; kn_pipeline_stage_time(s->pipeline, stage, &time) == KN_OK; stage++)
        if (stage != KN_STAGE_LEARN || s->given->pipeline.learn)
            print_with_workers(stage, time, &workers, stage == busiest);
}

static void print_pictures(const stream *s) {
    kn_source_info info = input_now(&s->input);
    fprintf(stderr, "%-10s %s", "pictures", grouped(info.pictures).text);
    if (info.live)
        fprintf(stderr, " (%s more dropped, %s)", grouped(info.dropped).text,
                counted(info.reconnections, "reconnection").text);
    fputc('\n', stderr);
}

static void print_readings(const stream *s) {
    kn_source_info info = input_now(&s->input);
    fprintf(stderr, "%-10s %s of %s with every digit right",
            s->input.has_fields ? "pages" : "readings", grouped(s->tally.right_readings).text,
            grouped(info.readings).text);
    if (s->given->pipeline.learn)
        fprintf(stderr, " before learning; %s could not be aligned", grouped(info.unaligned).text);
    fputc('\n', stderr);
}

static void print_unsure(const tally *t) {
    fprintf(stderr, "%-10s %s", "unsure", grouped(t->unsure).text);
    if (t->sure_labelled)
        fprintf(stderr, " (of the others, %.2f%% are right)",
                100 * (double)t->sure_correct / (double)t->sure_labelled);
    fputc('\n', stderr);
}

static void print_early(const stream *s) {
    kn_statistics counts;
    kn_pipeline_statistics(s->pipeline, &counts, sizeof counts);
    if (counts.answered && stream_answers_early(s))
        fprintf(stderr, "%-10s %.2f%% (%s of %s answered by the early cells alone)\n", "early",
                100 * (double)counts.answered_early / (double)counts.answered,
                grouped(counts.answered_early).text, grouped(counts.answered).text);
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
    if (s->input.info.has_readings)
        print_readings(s);
    if (t->min_confidence > 0)
        print_unsure(t);
    print_early(s);
    fprintf(stderr, "%-10s ", learned ? "saved" : "model");
    text_print(stderr, stream_model_title(s), QUOTE_PLAIN);
    fprintf(stderr, " (hash %s, has learned from %s)\n", hash_text(kn_model_hash(s->model)).text,
            counted(kn_model_sequence(s->model), "frame").text);
}

/* The totals come last, where they stay on the screen. */
void report_print(const stream *s) {
    if (s->tally.labelled)
        print_confusion(stderr, &s->tally, s->model);
    if (s->tally.frames && input_now(&s->input).pictures != 1)
        print_stages(s);
    print_totals(s);
}
