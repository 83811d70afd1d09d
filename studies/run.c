#include "studies/run.h"

#define AT(field) offsetof(study_row, field)
#define FOUND(field) offsetof(study_finding, field)

static const column row_columns[] = {
    {"study", "study", CELL_TEXT, 11, AT(study)},
    {"part", "part", CELL_TEXT, 9, AT(experiment)},
    {"size", "size", CELL_WHOLE, 10, AT(size)},
    {"layers", "layers", CELL_WHOLE, 1, AT(layers)},
    {"width", "width", CELL_WHOLE, 5, AT(width)},
    {"variant", "variant", CELL_TEXT, 20, AT(variant)},
    {"backend", "backend", CELL_TEXT, 6, AT(backend)},
    {"schedule", "schedule", CELL_TEXT, 12, AT(schedule)},
    {"threads", "threads", CELL_WHOLE, 3, AT(threads)},
    {"blocks_per_sm", "blocks/SM", CELL_WHOLE, 2, AT(blocks_per_sm)},
    {"epoch", "epoch", CELL_WHOLE, 3, AT(epoch)},
    {"samples", "samples", CELL_WHOLE, 4, AT(samples)},
    {"seconds", "seconds", CELL_FIGURE, 6, AT(seconds)},
    {"step_us", "µs a step", CELL_FIGURE, 9, AT(step_us)},
    {"interval", "±", CELL_SHARE, 4, AT(noise)},
    {"per_second", "a second", CELL_WHOLE, 15, AT(rate)},
    {"gigabytes_per_second", "GB/s", CELL_FIGURE, 6, AT(gigabytes_per_second)},
    {"speedup", "× lock-step", CELL_FIGURE, 5, AT(speedup)},
    {"over_serial", "× serial", CELL_FIGURE, 5, AT(over_serial)},
    {"launches", "launches", CELL_FIGURE, 5, AT(launches)},
    {"launch_share", "launch", CELL_SHARE, 4, AT(launch_share)},
    {"copy_share", "copy", CELL_SHARE, 4, AT(copy_share)},
    {"hidden_copy_share", "hidden", CELL_SHARE, 4, AT(hidden_share)},
    {"kernel_share", "kernel", CELL_SHARE, 4, AT(kernel_share)},
    {"loss", "loss", CELL_FIGURE, 6, AT(loss)},
    {"accuracy", "accuracy", CELL_PERCENT, 6, AT(accuracy)},
    {"difference", "difference", CELL_FIGURE, 5, AT(difference)},
    {"check", "check", CELL_TEXT, 2, AT(check)},
    {0},
};

static const column finding_columns[] = {
    {"study", "study", CELL_TEXT, 11, FOUND(study)},
    {"what", "what", CELL_TEXT, 62, FOUND(what)},
    {"value", "value", CELL_FIGURE, 7, FOUND(value)},
    {"here", "here", CELL_TEXT, 26, FOUND(here)},
    {"paper", "the paper", CELL_TEXT, 9, FOUND(paper)},
    {0},
};

table table_of_study_rows(const study_row *first) {
    return (table){.columns = row_columns, .rows = first, .row_size = sizeof *first};
}

table table_of_findings(const study_finding *first) {
    return (table){.columns = finding_columns, .rows = first, .row_size = sizeof *first};
}

section view_study_rows(const study_view *view, const study_row *first) {
    section part = {.title = view->title, .remark = view->remark};
    table *rows = &part.rows;
    *rows = table_of_study_rows(first);
    rows->shown = columns_named(rows, view->shown);
    if (view->x) {
        const column *up = column_named(rows, view->y);
        part.plots[part.plot_count++] = (plot){
            column_named(rows, view->x), up, up->kind == CELL_PERCENT || up->kind == CELL_SHARE,
            columns_named(rows, view->series ? view->series : "")};
    }
    return part;
}

section view_findings(const study_finding *first, size_t count) {
    section part = {.title = "Beside the paper", .rows = table_of_findings(first)};
    part.rows.count = count;
    part.rows.shown = columns_named(&part.rows, "what here paper");
    part.rows.context = columns_named(&part.rows, "study");
    return part;
}
