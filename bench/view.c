#include "bench/view.h"

#define AT(field) offsetof(row, field)
#define FIT(field) offsetof(paper_fit, field)

static const column row_columns[] = {
    {"sweep", "sweep", CELL_TEXT, 9, AT(sweep)},
    {"net", "net", CELL_TEXT, 5, AT(net)},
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
    {"traced_frames", "traced", CELL_WHOLE, 9, AT(costs.frames)},
    {"launches", "launches", CELL_WHOLE, 6, AT(costs.launches)},
    {"copies", "copies", CELL_WHOLE, 6, AT(costs.copies)},
    {"launch_share", "launch", CELL_SHARE, 4, AT(costs.launch_share)},
    {"copy_share", "copy", CELL_SHARE, 4, AT(costs.copy_share)},
    {"hidden_copy_share", "hidden", CELL_SHARE, 4, AT(costs.hidden_share)},
    {"kernel_share", "kernel", CELL_SHARE, 4, AT(costs.kernel_share)},
    {"wait_share", "wait", CELL_SHARE, 4, AT(costs.wait_share)},
    {"bytes_in", "B in", CELL_WHOLE, 5, AT(costs.bytes_in)},
    {"bytes_back", "B back", CELL_WHOLE, 5, AT(costs.bytes_back)},
    {"limit", "limit", CELL_TEXT, 8, AT(limit)},
    {"accuracy", "accuracy", CELL_PERCENT, 6, AT(accuracy)},
    {"model_hash", "model_hash", CELL_TEXT, 16, AT(hash)},
    {"check", "check", CELL_TEXT, 2, AT(check)},
    {0},
};

static const column fit_columns[] = {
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
};

table table_of_rows(const row *first) {
    return (table){.columns = row_columns, .rows = first, .row_size = sizeof *first};
}

table table_of_fits(const paper_fit *first) {
    return (table){
        .columns = fit_columns, .shown = UINT64_MAX, .rows = first, .row_size = sizeof *first};
}

static column_set axis_columns(const table *rows, const grid *axes, size_t fewest_values) {
    column_set set = 0;
    for (int which = 0; which < AXES; which++)
        if (!axes || axes->counts[which] >= fewest_values)
            set |= columns_named(rows, axis_keys[which]);
    return set;
}

static column_set figure_columns(const table *rows, const grid *axes, const method *how) {
    column_set set = columns_named(rows, "frames_per_second interval limit check");
    if (how->costs)
        set |= columns_named(rows, "traced_frames launches copies launch_share copy_share "
                                   "hidden_copy_share kernel_share wait_share bytes_in bytes_back");
    else
        set |= columns_named(rows,
                             "producer_share binarize_share cells_share output_share reward_share");
    if (grid_has(axes, AXIS_SCHEDULE, "lockstep"))
        set |= columns_named(rows, "speedup");
    if (grid_has(axes, AXIS_TASK, "learn"))
        set |= columns_named(rows, "depth memory frames learn_share accuracy model_hash");
    if (grid_has(axes, AXIS_MEMORY, "file"))
        set |= columns_named(rows, how->latency ? "frames offered_per_second" : "frames");
    if (how->latency)
        set |= columns_named(rows, "p50_us p99_us");
    if (how->latency && grid_has(axes, AXIS_BATCH, "1"))
        set |= columns_named(rows, "one_frame_p50_us one_frame_p99_us");
    return set;
}

static void add_plot(section *part, const char *x, const char *y, column_set varied) {
    const column *up = column_named(&part->rows, y);
    if (part->plot_count < MOST_PLOTS)
        part->plots[part->plot_count++] =
            (plot){column_named(&part->rows, x), up, up->kind == CELL_PERCENT,
                   varied & ~columns_named(&part->rows, x)};
}

static void add_plots(section *part, const grid *axes, column_set varied) {
    for (int which = 0; which < AXES; which++) {
        const char *x = axis_keys[which];
        if (axes->counts[which] == 1 || column_named(&part->rows, x)->kind == CELL_TEXT)
            continue;
        add_plot(part, x, which == AXIS_RATE ? "p50_us" : "frames_per_second", varied);
        if (which == AXIS_RATE || which == AXIS_LAG)
            add_plot(part, x, which == AXIS_RATE ? "p99_us" : "accuracy", varied);
    }
}

section view_grid(const char *title, const row *first, const grid *axes, const method *how) {
    section part = {.title = title, .rows = table_of_rows(first)};
    table *rows = &part.rows;
    column_set varied = axis_columns(rows, axes, 2);
    rows->shown = varied | figure_columns(rows, axes, how);
    rows->context = axis_columns(rows, axes, 1) & ~rows->shown;
    add_plots(&part, axes, varied);
    return part;
}

section view_paper_runs(const char *title, const row *first) {
    section part = {.title = title, .rows = table_of_rows(first)};
    table *rows = &part.rows;
    rows->shown =
        columns_named(rows, "frames seconds frames_per_second limit accuracy model_hash check");
    rows->context = axis_columns(rows, NULL, 1);
    add_plot(&part, "frames", "seconds", columns_named(rows, "backend threads schedule"));
    return part;
}

section view_paper_fits(const paper_fit *first) {
    return (section){
        .title = "The lines through those times, with 99% intervals",
        .remark =
            "Speed-ups are over serial. The paper's CUDA had 7.7 a digit, and 21 for the cells.\n"
            "A range that ends below 191,000 was scaled down to fit the time.",
        .rows = table_of_fits(first)};
}
