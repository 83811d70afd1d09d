#include "bench/view.h"

#include <string.h>

#define AT(field) offsetof(report_row, field)
#define FIT(field) offsetof(paper_fit, field)

static const table_column row_columns[] = {
    {"sweep", "sweep", CELL_TEXT, 9, AT(experiment)},
    {"net", "net", CELL_TEXT, 7, AT(net)},
    {"cells", "cells", CELL_WHOLE, 7, AT(cells)},
    {"task", "task", CELL_TEXT, 5, AT(task)},
    {"lag", "lag", CELL_WHOLE, 6, AT(lag)},
    {"backend", "backend", CELL_TEXT, 6, AT(backend)},
    {"kernels", "kernels", CELL_TEXT, 8, AT(kernels)},
    {"output", "output", CELL_TEXT, 3, AT(output)},
    {"threads", "threads", CELL_WHOLE, 3, AT(threads)},
    {"memory", "memory", CELL_TEXT, 8, AT(memory)},
    {"input", "input", CELL_TEXT, 6, AT(input)},
    {"link", "link", CELL_TEXT, 4, AT(link)},
    {"tuning", "tuning", CELL_TEXT, 18, AT(tuning)},
    {"depth", "depth", CELL_WHOLE, 2, AT(depth)},
    {"offered_per_second", "offered/s", CELL_WHOLE, 10, AT(offered)},
    {"batch", "batch", CELL_WHOLE, 6, AT(batch)},
    {"schedule", "schedule", CELL_TEXT, 12, AT(schedule)},
    {"frames", "frames", CELL_WHOLE, 7, AT(frames)},
    {"samples", "samples", CELL_WHOLE, 4, AT(samples)},
    {"seconds", "seconds", CELL_FIGURE, 4, AT(seconds)},
    {"frames_per_second", "frames/s", CELL_WHOLE, 10, AT(rate)},
    {"interval", "±", CELL_PERCENT, 6, AT(noise)},
    {"speedup", "speed-up", CELL_FIGURE, 5, AT(speedup)},
    {"p50_us", "p50 µs", CELL_FIGURE, 7, AT(latency.p50)},
    {"p99_us", "p99 µs", CELL_FIGURE, 7, AT(latency.p99)},
    {"one_frame_p50_us", "one p50", CELL_FIGURE, 6, AT(single.p50)},
    {"one_frame_p99_us", "one p99", CELL_FIGURE, 6, AT(single.p99)},
    {"producer_share", "prod", CELL_SHARE, 4, AT(shares[KN_STAGE_PRODUCER])},
    {"binarize_share", "bin", CELL_SHARE, 4, AT(shares[KN_STAGE_BINARIZE])},
    {"cells_share", "cell", CELL_SHARE, 4, AT(shares[KN_STAGE_CELLS])},
    {"output_share", "out", CELL_SHARE, 4, AT(shares[KN_STAGE_OUTPUT])},
    {"reward_share", "rew", CELL_SHARE, 4, AT(shares[KN_STAGE_REWARD])},
    {"learn_share", "lrn", CELL_SHARE, 4, AT(shares[KN_STAGE_LEARN])},
    {"traced_frames", "traced", CELL_WHOLE, 9, AT(traced_frames)},
    {"launches", "launches", CELL_WHOLE, 6, AT(launches)},
    {"copies", "copies", CELL_WHOLE, 6, AT(copies)},
    {"launch_share", "launch", CELL_SHARE, 4, AT(launch_share)},
    {"copy_share", "copy", CELL_SHARE, 4, AT(copy_share)},
    {"hidden_copy_share", "hidden", CELL_SHARE, 4, AT(hidden_share)},
    {"kernel_share", "kernel", CELL_SHARE, 4, AT(kernel_share)},
    {"wait_share", "wait", CELL_SHARE, 4, AT(wait_share)},
    {"bytes_in", "B in", CELL_WHOLE, 5, AT(bytes_in)},
    {"bytes_back", "B back", CELL_WHOLE, 5, AT(bytes_back)},
    {"limit", "limit", CELL_TEXT, 8, AT(limit)},
    {"accuracy", "accuracy", CELL_PERCENT, 6, AT(accuracy)},
    {"model_hash", "model_hash", CELL_TEXT, 16, AT(hash)},
    {"check", "check", CELL_TEXT, 2, AT(check)},
    {"early", "early", CELL_TEXT, 3, AT(early)},
    {"early_share", "answered early", CELL_PERCENT, 6, AT(early_share)},
    {0},
};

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
    report_open(results, "kenyon bench", row_columns, "paper_fits",
                (table){.columns = fit_columns, .rows = fits, .row_size = sizeof *fits});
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
    add_keys(list, "frames_per_second interval limit check");
    if (how->costs)
        add_keys(list, "traced_frames launches copies launch_share copy_share hidden_copy_share "
                       "kernel_share wait_share bytes_in bytes_back");
    else
        add_keys(list, "producer_share binarize_share cells_share output_share reward_share");
    if (grid_has(axes, AXIS_SCHEDULE, "lockstep"))
        add_keys(list, "speedup");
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
    .remark = "Speed-ups are over serial. The paper's CUDA had 7.7 a digit, and 21 for the cells.\n"
              "A range that ends below 191,000 was scaled down to fit the time.",
    .shown = "program fewest_frames most_frames tested_frames slope_us slope_interval_us offset_ms "
             "offset_interval_ms cells_us speedup cells_speedup"};
