#include "bench/report/timeline.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "bench/report/report.h"

enum { WIDTH = 960, LEFT = 76, RIGHT = 940, TITLE_HEIGHT = 30, ROW_HEIGHT = 20, AXIS_HEIGHT = 36 };
enum { BAR_HEIGHT = 16, MOST_LEVELS = 8 };

/* In the order that a batch passes them. */
static const char *const stages[] = {"producer", "launch", "upload", "binarize", "cells",
                                     "overlap",  "output", "reward", "learn"};

void timeline_add(timeline *line, const char *stage, uint32_t batch, double start, double end) {
    timeline_bar added = {fmax(start, 0), fmin(end, line->length), 0, batch};
    while (added.stage < KN_COUNT(stages) && strcmp(stages[added.stage], stage) != 0)
        added.stage++;
    if (added.stage == KN_COUNT(stages) || added.start > added.end)
        return;
    /* A stage's many items make one bar, unless the gap between them is wide enough to see. */
    double gap = line->length / (RIGHT - LEFT);
    for (timeline_bar *bar = line->bars + line->count; bar-- > line->bars;)
        if (bar->stage == added.stage && bar->batch == batch && added.start <= bar->end + gap) {
            bar->end = fmax(bar->end, added.end);
            return;
        }
    if (line->count < MOST_BARS)
        line->bars[line->count++] = added;
}

/* The stages that any of the timelines has. */
typedef struct stage_rows {
    int of[KN_COUNT(stages)]; /* -1 for none */
    int count;
} stage_rows;

static stage_rows find_rows(const timeline *lines, size_t count) {
    unsigned present = 0;
    for (const timeline *line = lines; line < lines + count; line++)
        for (size_t i = 0; i < line->count; i++)
            present |= 1u << line->bars[i].stage;
    stage_rows rows = {.count = 0};
    for (size_t stage = 0; stage < KN_COUNT(stages); stage++)
        rows.of[stage] = present >> stage & 1 ? rows.count++ : -1;
    return rows;
}

static double place_x(const timeline *line, double time) {
    return LEFT + time / line->length * (RIGHT - LEFT);
}

static void draw_bar(FILE *out, const timeline *line, const timeline_bar *bar, double y,
                     double height) {
    enum { BATCH_COLOURS = 6 }; /* all but black */
    uint32_t colour =
        (bar->batch + BATCH_COLOURS - line->first_batch % BATCH_COLOURS) % BATCH_COLOURS;
    double x = place_x(line, bar->start);
    fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n", x, y,
            fmax(place_x(line, bar->end) - x, 1), height,
            bar->batch ? plot_colour(colour) : "#57606a");
}

/* Batches that a stage works on at once share its row's height, each on the first free level. */
static void draw_bars(FILE *out, const timeline *line, uint32_t stage, int y) {
    double free_from[MOST_LEVELS] = {0};
    uint8_t level_of[MOST_BARS] = {0}, levels = 1;
    for (size_t i = 0; i < line->count; i++) {
        if (line->bars[i].stage != stage)
            continue;
        uint8_t level = 0;
        while (level + 1 < MOST_LEVELS && free_from[level] > line->bars[i].start)
            level++;
        free_from[level] = line->bars[i].end;
        level_of[i] = level;
        levels = KN_MAX(levels, level + 1);
    }
    double height = (double)BAR_HEIGHT / levels;
    for (size_t i = 0; i < line->count; i++)
        if (line->bars[i].stage == stage)
            draw_bar(out, line, &line->bars[i], y + level_of[i] * height, height);
}

static void draw_panel(FILE *out, const timeline *line, const stage_rows *rows, int top) {
    fprintf(out, "<text x=\"%d\" y=\"%d\" font-size=\"14\" font-weight=\"600\">", LEFT, top - 7);
    html_text(out, line->title);
    fputs("</text>\n", out);
    for (uint32_t stage = 0; stage < KN_COUNT(stages); stage++) {
        if (rows->of[stage] < 0)
            continue;
        int y = top + rows->of[stage] * ROW_HEIGHT;
        fprintf(out,
                "<path d=\"M%d %dH%d\" stroke=\"#f0f2f4\" stroke-width=\"%d\"/>"
                "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n",
                LEFT, y + BAR_HEIGHT / 2, RIGHT, BAR_HEIGHT, LEFT - 8, y + 12, stages[stage]);
        draw_bars(out, line, stage, y);
    }
}

static void draw_axis(FILE *out, const timeline *line, int y) {
    double step = pow(10, floor(log10(line->length / 4)));
    step *= line->length / step > 20 ? 5 : line->length / step > 10 ? 2 : 1;
    bool in_milliseconds = step >= 1000;
    fprintf(out, "<path d=\"M%d %dH%d\" stroke=\"#57606a\"/>\n", LEFT, y, RIGHT);
    for (int tick = 0; tick * step <= line->length; tick++) {
        double x = place_x(line, tick * step);
        fprintf(out,
                "<path d=\"M%.1f %dv5\" stroke=\"#57606a\"/>"
                "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g %s</text>\n",
                x, y, x, y + 18, tick * step / (in_milliseconds ? 1000 : 1),
                in_milliseconds ? "ms" : "µs");
    }
}

void timelines_svg(FILE *out, const timeline *lines, size_t count) {
    stage_rows rows = find_rows(lines, count);
    int panel = TITLE_HEIGHT + rows.count * ROW_HEIGHT, panels = (int)count * panel;
    fprintf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\">\n", WIDTH, panels + AXIS_HEIGHT);
    for (size_t i = 0; i < count; i++)
        draw_panel(out, &lines[i], &rows, (int)i * panel + TITLE_HEIGHT);
    draw_axis(out, lines, panels + 6);
    fputs("</svg>\n", out);
}
