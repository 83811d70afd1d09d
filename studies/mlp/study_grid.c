/* The paper's three tables: the time of a step over sizes of picture and of layer. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/arith.h"
#include "base/error.h"
#include "studies/mlp/published.h"
#include "studies/mlp/study.h"

enum { PATTERNS = 8, USUAL_WIDTH = 32, LARGER_SIDE = 128, CHECKED_STEPS = 2 };

#define PAPER_RATE 0.2f
#define SHOWN "size variant backend schedule step_us interval over_serial difference check"

typedef struct paper_table {
    report_view view;
    uint32_t side; /* or 0, if the sizes are sides */
    const mlp_published_table *published;
    double (*bytes_for)(uint64_t size);
    const char *crossing, *gain; /* the findings' names */
} paper_table;

static const paper_table by_side = {
    {"inputs", "mlp: training time by image size",
     "As the paper's table 1. A step trains on one square image, and the size is its side.", SHOWN,
     .plots = {{"size", "step_us"}}, .series = "backend schedule"},
    0,
    &mlp_published[0],
    mlp_bytes_for_side,
    "the GPU wins from this side of picture",
    "GPU over CPU at the largest picture"};

static const paper_table by_width[] = {
    {{"layers", "mlp: training time by layer width, on 16×16 images",
      "As the paper's table 2. A step trains on one image, and the size is the first layer's "
      "width.",
      SHOWN, .plots = {{"size", "step_us"}}, .series = "backend schedule"},
     16,
     &mlp_published[1],
     mlp_bytes_for_width,
     "on 16×16, the GPU wins from this many neurons",
     "on 16×16, GPU over CPU at the largest net"},
    {{"layers", "mlp: training time by layer width, on 128×128 images",
      "As the paper's table 3. A step trains on one image, and the size is the first layer's "
      "width.",
      SHOWN, .plots = {{"size", "step_us"}}, .series = "backend schedule"},
     LARGER_SIDE,
     &mlp_published[2],
     mlp_bytes_for_width,
     "on 128×128, the GPU wins from this many neurons",
     "on 128×128, GPU over CPU at the largest net"}};

static kn_status shape_for(mlp_shape *shape, uint64_t side, uint64_t width, kn_error *error) {
    const uint32_t neurons[] = {(uint32_t)width, (uint32_t)width / 2, PATTERNS};
    return mlp_shape_for(shape, (uint32_t)(side * side), neurons, KN_COUNT(neurons), error);
}

/* The net, and beside it the first weights, the reference's changes and its own. */
static double bytes_for(uint64_t side, uint64_t width) {
    mlp_shape shape;
    kn_error unused;
    if (shape_for(&shape, side, width, &unused) != KN_OK)
        return 0;
    size_t floats = 3 * shape.weights + (size_t)2 * PATTERNS * shape.layers[0].depth;
    return (double)(mlp_bytes(&shape, (mlp_batches){{1, 0}}) + floats * sizeof(float));
}

double mlp_bytes_for_side(uint64_t side) {
    return bytes_for(side, USUAL_WIDTH);
}

double mlp_bytes_for_width(uint64_t width) {
    return bytes_for(LARGER_SIDE, width);
}

static kn_status time_problem(study_run *run, mlp_problem *problem, uint64_t size, study_rows *rows,
                              kn_error *error) {
    char name[sizeof rows->serial.variant];
    mlp_name_layers(&problem->shape, name, sizeof name);
    KN_TRY(mlp_problem_make(problem, run->asked.seed, error));
    mlp_draw_noise(problem, run->asked.seed);
    study_case which = {.system = &mlp_stepping,
                        .problem = problem,
                        .variant = name,
                        .size = (double)size,
                        .checked_steps = CHECKED_STEPS,
                        .work = 1};
    kn_status status = study_try_all(run, &which, false, rows, error);
    study_case_free(&which);
    return status;
}

/* The best time on the CPU, serial or not, over the best on the GPU, or NAN. */
static kn_status find_gain(study_run *run, const paper_table *which, uint64_t size, double *gain,
                           kn_error *error) {
    mlp_problem problem = {.examples.count = PATTERNS, .batch = 1, .rate = PAPER_RATE};
    KN_TRY(shape_for(&problem.shape, which->side ? which->side : size,
                     which->side ? size : USUAL_WIDTH, error));
    study_rows rows;
    kn_status status = time_problem(run, &problem, size, &rows, error);
    mlp_problem_free(&problem);
    KN_TRY(status);
    *gain =
        fmin(rows.serial.step_us, study_best(rows.cpu)->step_us) / study_best(rows.gpu)->step_us;
    return KN_OK;
}

static void find_crossing(study_run *run, const paper_table *which, const study_numbers *sizes,
                          const double *gains) {
    const mlp_published_table *published = which->published;
    const mlp_crossing ours = mlp_crossing_of(sizes->values, gains, sizes->count);
    const mlp_crossing openmp = mlp_published_crossing(published, published->openmp);
    const mlp_crossing opencl = mlp_published_crossing(published, published->cpu_opencl);
    char paper[sizeof run->findings->paper];
    snprintf(paper, sizeof paper, "%" PRIu64 "; it loses at %" PRIu64, openmp.first_win,
             openmp.last_loss);
    if (ours.first_win)
        study_find(run, which->crossing, paper, (double)ours.first_win, "%" PRIu64 "%s",
                   ours.first_win, ours.last_loss ? "" : ", the smallest tried");
    else if (ours.last_loss)
        study_find(run, which->crossing, paper, 0, "none up to %" PRIu64, ours.last_loss);
    snprintf(paper, sizeof paper, "%.1f× OpenMP, %.1f× CPU OpenCL at %" PRIu64, openmp.gain,
             opencl.gain, openmp.largest);
    study_find(run, which->gain, paper, ours.gain, "%.1f× at %" PRIu64, ours.gain, ours.largest);
}

static kn_status run_table(study_run *run, const paper_table *which, kn_error *error) {
    const study_numbers sizes = study_numbers_or(&run->asked.sizes, which->published->sizes);
    double gains[STUDY_MOST_VALUES];
    KN_TRY(report_begin(&run->results, &which->view, error));
    for (size_t i = 0; i < sizes.count; i++) {
        gains[i] = NAN;
        if (study_fits(run, sizes.values[i], which->bytes_for))
            KN_TRY(find_gain(run, which, sizes.values[i], &gains[i], error));
    }
    find_crossing(run, which, &sizes, gains);
    return KN_OK;
}

kn_status mlp_run_inputs(study_run *run, kn_error *error) {
    return run_table(run, &by_side, error);
}

kn_status mlp_run_layers(study_run *run, kn_error *error) {
    KN_TRY(run_table(run, &by_width[0], error));
    return run_table(run, &by_width[1], error);
}
