#include "bench/view.h"

#include <string.h>

#include "bench/columns.h"

#define FIT(field) offsetof(paper_fit, field)

static const table_column fit_columns[] = {
    {"program", "program", CELL_TEXT, 7, FIT(program)},
    {"fewest_frames", "from", CELL_WHOLE, 5, FIT(fewest)},
    {"most_frames", "to", CELL_WHOLE, 7, FIT(most)},
    {"tested_frames", "tested", CELL_WHOLE, 6, FIT(tested)},
    {"slope_us", "slope µs", CELL_FIGURE, 7, FIT(slope_us)},
    {"slope_interval_us", "± µs", CELL_FIGURE, 6, FIT(slope_interval_us)},
    {"offset_ms", "offset ms", CELL_FIGURE, 7, FIT(offset_ms)},
    {"offset_interval_ms", "± ms", CELL_FIGURE, 6, FIT(offset_interval_ms)},
    {"cells_us", "cells µs", CELL_FIGURE, 7, FIT(cells_us)},
    {"speedup", "speed-up", CELL_FIGURE, 5, FIT(speedup)},
    {"cells_speedup", "of the cells", CELL_FIGURE, 5, FIT(cells_speedup)},
    {0},
};

static const char *const axis_keys[AXES] = {
    [AXIS_NET] = "net",         [AXIS_CELLS] = "cells",
    [AXIS_TASK] = "task",       [AXIS_LAG] = "lag",
    [AXIS_BACKEND] = "backend", [AXIS_KERNELS] = "kernels",
    [AXIS_OUTPUT] = "output",   [AXIS_THREADS] = "threads",
    [AXIS_MEMORY] = "memory",   [AXIS_INPUT] = "input",
    [AXIS_LINK] = "link",       [AXIS_TUNING] = "tuning",
    [AXIS_DEPTH] = "depth",     [AXIS_RATE] = "offered_per_second",
    [AXIS_BATCH] = "batch",     [AXIS_SCHEDULE] = "schedule",
    [AXIS_EARLY] = "early",
};

void view_open_report(report *results, const paper_fit *fits) {
    report_open(results, "kenyon bench", bench_columns, "paper_fits",
                (table){.columns = fit_columns, .rows = fits, .row_size = sizeof *fits});
    results->rows.last_in_csv = columns_named(&results->rows, "speedup_interval contention");
}

/* Has room for every column's key. */
typedef struct key_list {
    char text[1024];
} key_list;

static void add_keys(key_list *list, const char *keys) {
    size_t length = strlen(list->text);
    snprintf(list->text + length, sizeof list->text - length, "%s ", keys);
}

/* Without a grid, all of them. */
static key_list axes_with(const grid *axes, size_t fewest_values) {
    key_list list = {""};
    for (int which = 0; which < AXES; which++)
        if (!axes || axes->counts[which] >= fewest_values)
            add_keys(&list, axis_keys[which]);
    return list;
}

static void add_figures(key_list *list, const grid *axes, const method *how) {
    add_keys(list, "frames_per_second interval limit check contention");
    if (how->costs)
        add_keys(list, "traced_frames launches copies launch_share copy_share hidden_copy_share "
                       "kernel_share wait_share bytes_in bytes_back");
    else
        add_keys(list, "producer_share binarize_share cells_share output_share reward_share");
    if (grid_has(axes, AXIS_SCHEDULE, "lockstep"))
        add_keys(list, "speedup speedup_interval");
    if (grid_has(axes, AXIS_NET, "bundled"))
        add_keys(list, "early_share");
    if (grid_has(axes, AXIS_TASK, "learn"))
        add_keys(list, "depth memory frames learn_share accuracy model_hash");
    if (grid_has(axes, AXIS_MEMORY, "file") || grid_has(axes, AXIS_MEMORY, "source"))
        add_keys(list, how->latency ? "frames offered_per_second" : "frames");
    if (how->latency)
        add_keys(list, "p50_us p99_us");
    if (how->latency && grid_has(axes, AXIS_BATCH, "1"))
        add_keys(list, "one_frame_p50_us one_frame_p99_us");
}

/* Six axes are numbers, and two of them get a second plot, so the view has room for all. */
static void add_plots(report_view *view, const table *rows, const grid *axes) {
    plot_axes *next = view->plots;
    for (int which = 0; which < AXES; which++) {
        const char *x = axis_keys[which];
        if (axes->counts[which] == 1 || column_named(rows, x)->kind == CELL_TEXT)
            continue;
        *next++ = (plot_axes){x, which == AXIS_RATE ? "p50_us" : "frames_per_second"};
        if (which == AXIS_RATE || which == AXIS_LAG)
            *next++ = (plot_axes){x, which == AXIS_RATE ? "p99_us" : "accuracy"};
    }
}

kn_status view_begin_grid(report *results, const sweep *which, const grid *axes, const method *how,
                          kn_error *error) {
    key_list all = axes_with(axes, 1), varied = axes_with(axes, 2), shown = varied;
    add_figures(&shown, axes, how);
    report_view view = {.name = which->name,
                        .title = which->title,
                        .shown = shown.text,
                        .context = all.text,
                        .series = varied.text};
    add_plots(&view, &results->rows, axes);
    return report_begin(results, &view, error);
}

kn_status view_begin_paper(report *results, const sweep *which, kn_error *error) {
    key_list all = axes_with(NULL, 1);
    report_view view = {.name = which->name,
                        .title = which->title,
                        .shown = "frames seconds frames_per_second limit accuracy model_hash check",
                        .context = all.text,
                        .plots = {{"frames", "seconds"}},
                        .series = "backend threads schedule"};
    return report_begin(results, &view, error);
}

const report_view paper_fits_view = {
    .title = "The lines through those times, with 99% intervals",
    .remark = "Speed-ups are over serial, which has vector kernels. Over plain C, like scalar, the "
              "paper's CUDA had 7.7 a digit, and 21 for the cells.\n"
              "A range that ends below 191,000 was scaled down to fit the time.",
    .shown = "program fewest_frames most_frames tested_frames slope_us slope_interval_us offset_ms "
             "offset_interval_ms cells_us speedup cells_speedup"};
