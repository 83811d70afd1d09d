/* A line plot of a table, as inline SVG. */
#include <math.h>

#include "bench/report/report.h"

enum { WIDTH = 560, HEIGHT = 320, LEFT = 64, RIGHT = 536, TOP = 12, BOTTOM = 276, LABEL_ROOM = 44 };

/* Okabe and Ito's colours, which stay apart for colour-blind readers. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000"};
static const char *const dashes[] = {"none", "7 4", "2 3", "9 3 2 3"};
enum { COLOURS = sizeof colours / sizeof *colours, DASHES = sizeof dashes / sizeof *dashes };

const char *plot_colour(size_t index) {
    return colours[index % COLOURS];
}

typedef struct range {
    double low, high;
} range;

typedef struct canvas {
    FILE *out;
    const table *rows;
    const plot *shape;
    range x, y; /* after scaling */
} canvas;

static double scale_x(double value) {
    return value > 0 ? log10(value) : -1;
}

static double scale_y(const canvas *c, double value) {
    return c->shape->linear_y ? value : log10(value);
}

static double place_x(const canvas *c, double value) {
    return LEFT + (scale_x(value) - c->x.low) / (c->x.high - c->x.low) * (RIGHT - LEFT);
}

static double place_y(const canvas *c, double value) {
    return BOTTOM - (scale_y(c, value) - c->y.low) / (c->y.high - c->y.low) * (BOTTOM - TOP);
}

static double x_of(const canvas *c, size_t index) {
    return cell_number(c->rows, index, c->shape->x);
}

static double y_of(const canvas *c, size_t index) {
    return cell_number(c->rows, index, c->shape->y);
}

static bool is_point(const canvas *c, size_t index) {
    return isfinite(x_of(c, index)) && isfinite(scale_y(c, y_of(c, index)));
}

/* Half the height of a point's error bar, as a share of its y. NAN for none. */
static double interval_of(const canvas *c, size_t index) {
    return c->shape->interval ? cell_number(c->rows, index, c->shape->interval) : NAN;
}

static range including(range span, double value) {
    return (range){fmin(span.low, value), fmax(span.high, value)};
}

static range padded(range span, double least) {
    double margin = fmax((span.high - span.low) * 0.05, least);
    return (range){span.low - margin, span.high + margin};
}

/* False if there is nothing to plot. */
static bool find_ranges(canvas *c) {
    c->x = c->y = (range){INFINITY, -INFINITY};
    for (size_t i = 0; i < c->rows->count; i++)
        if (is_point(c, i)) {
            c->x = including(c->x, scale_x(x_of(c, i)));
            c->y = including(c->y, scale_y(c, y_of(c, i)));
        }
    if (c->x.low > c->x.high)
        return false;
    c->x = padded(c->x, 0.02);
    c->y = c->shape->linear_y ? padded(c->y, 0.001) : padded(c->y, 0.1);
    return true;
}

static phrase tick_text(double value, cell_kind kind) {
    if (kind == CELL_PERCENT)
        return number_text(value, kind);
    phrase text;
    double unit = value >= 1e6 ? 1e6 : value >= 1e4 ? 1e3 : 1;
    snprintf(text.text, sizeof text.text, "%.4g%s", value / unit,
             unit > 1e3 ? " M"
             : unit > 1 ? " k"
                        : "");
    return text;
}

static void draw_y_tick(const canvas *c, double value) {
    double y = place_y(c, value);
    if (y >= TOP && y <= BOTTOM)
        fprintf(c->out,
                "<path d=\"M%d %.1fH%d\" stroke=\"#e1e4e8\"/>"
                "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                LEFT, y, RIGHT, LEFT - 6, y + 4, tick_text(value, c->shape->y->kind).text);
}

static void draw_linear_ticks(const canvas *c, double low, double high) {
    double span = high - low, step = pow(10, floor(log10(span / 3)));
    step *= span / step > 16 ? 5 : span / step > 8 ? 2 : 1;
    for (int i = 0; i <= 8; i++)
        draw_y_tick(c, (ceil(low / step) + i) * step);
}

static void draw_logarithmic_ticks(const canvas *c) {
    static const double factors[] = {1, 2, 5};
    int in_a_decade = c->y.high - c->y.low > 3.5 ? 1 : 3;
    for (int decade = (int)floor(c->y.low); decade <= c->y.high; decade++)
        for (int i = 0; i < in_a_decade; i++)
            draw_y_tick(c, factors[i] * pow(10, decade));
}

/* The point with the least x over `after`, of all or of one row's line. SIZE_MAX if there is none.
 */
static size_t next_point(const canvas *c, double after, column_set series, size_t member) {
    size_t next = SIZE_MAX;
    for (size_t i = 0; i < c->rows->count; i++)
        if (is_point(c, i) && x_of(c, i) > after &&
            (next == SIZE_MAX || x_of(c, i) < x_of(c, next)) &&
            !table_differences(c->rows, i, member, series))
            next = i;
    return next;
}

/* At the values measured, where their labels have room. */
static void draw_x_ticks(const canvas *c) {
    double last = -INFINITY;
    for (size_t i = next_point(c, -1, 0, 0); i != SIZE_MAX; i = next_point(c, x_of(c, i), 0, 0)) {
        double x = place_x(c, x_of(c, i));
        if (x - last < LABEL_ROOM)
            continue;
        fprintf(c->out,
                "<path d=\"M%.1f %dv5\" stroke=\"#57606a\"/>"
                "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                x, BOTTOM, x, BOTTOM + 18, number_text(x_of(c, i), CELL_WHOLE).text);
        last = x;
    }
}

static void draw_axes(const canvas *c) {
    if (c->shape->linear_y)
        draw_linear_ticks(c, c->y.low, c->y.high);
    else if (c->y.high - c->y.low < 1)
        draw_linear_ticks(c, pow(10, c->y.low), pow(10, c->y.high));
    else
        draw_logarithmic_ticks(c);
    draw_x_ticks(c);
    fprintf(c->out,
            "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#57606a\"/>"
            "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">",
            LEFT, TOP, BOTTOM, RIGHT, (LEFT + RIGHT) / 2, HEIGHT - 6);
    html_text(c->out, c->shape->x->title);
    fputs("</text>\n", c->out);
}

static void open_stroke(FILE *out, size_t line) {
    fprintf(out,
            "<path fill=\"none\" stroke=\"%s\" stroke-width=\"2\" stroke-dasharray=\"%s\" d=\"",
            plot_colour(line), dashes[line / COLOURS % DASHES]);
}

/* A bar that leaves the plot ends at its edge. */
static void draw_error_bar(const canvas *c, size_t index, size_t line) {
    double value = y_of(c, index), share = interval_of(c, index), x = place_x(c, x_of(c, index));
    if (!isfinite(share))
        return;
    double top = fmax(place_y(c, value * (1 + share)), TOP);
    double bottom = share < 1 ? fmin(place_y(c, value * (1 - share)), BOTTOM) : BOTTOM;
    fprintf(c->out,
            "<path class=\"interval\" stroke=\"%s\" d=\"M%.1f %.1fh10m-5 0V%.1fm-5 0h10\"/>\n",
            plot_colour(line), x - 5, top, bottom);
}

static void draw_point(const canvas *c, size_t index, size_t line) {
    draw_error_bar(c, index, line);
    fprintf(c->out,
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\" fill=\"%s\"><title>%s</title></circle>\n",
            place_x(c, x_of(c, index)), place_y(c, y_of(c, index)), plot_colour(line),
            number_text(y_of(c, index), c->shape->y->kind).text);
}

static void draw_line(const canvas *c, size_t member, size_t line) {
    column_set series = c->shape->series;
    size_t first = next_point(c, -1, series, member);
    open_stroke(c->out, line);
    for (size_t i = first; i != SIZE_MAX; i = next_point(c, x_of(c, i), series, member))
        fprintf(c->out, "%c%.1f %.1f", i == first ? 'M' : 'L', place_x(c, x_of(c, i)),
                place_y(c, y_of(c, i)));
    fputs("\"/>\n", c->out);
    for (size_t i = 0; i < c->rows->count; i++)
        if (is_point(c, i) && !table_differences(c->rows, i, member, series))
            draw_point(c, i, line);
}

static void draw_legend(const canvas *c, size_t member, size_t line) {
    fputs("<li><svg viewBox=\"0 0 28 10\">", c->out);
    open_stroke(c->out, line);
    fputs("M0 5H26\"/></svg> ", c->out);
    column_set varying = c->shape->series & table_varying(c->rows);
    html_text(c->out, table_description(c->rows, member, varying).text);
    fputs("</li>\n", c->out);
}

static bool starts_line(const canvas *c, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (is_point(c, i) && !table_differences(c->rows, i, index, c->shape->series))
            return false;
    return is_point(c, index);
}

static void for_each_line(const canvas *c,
                          void (*draw)(const canvas *, size_t member, size_t line)) {
    for (size_t i = 0, line = 0; i < c->rows->count; i++)
        if (starts_line(c, i))
            draw(c, i, line++);
}

void plot_svg(FILE *out, const table *rows, const plot *shape) {
    canvas c = {.out = out, .rows = rows, .shape = shape};
    if (!find_ranges(&c))
        return;
    fputs("<figure><figcaption>", out);
    html_text(out, shape->y->title);
    fputs(" against ", out);
    html_text(out, shape->x->title);
    fputs(shape->interval ? ", with 95% intervals" : "", out);
    fprintf(out, "</figcaption>\n<svg viewBox=\"0 0 %d %d\" role=\"img\">\n", WIDTH, HEIGHT);
    draw_axes(&c);
    for_each_line(&c, draw_line);
    fputs("</svg>\n<ul>\n", out);
    if (shape->series & table_varying(rows))
        for_each_line(&c, draw_legend);
    fputs("</ul></figure>\n", out);
}
