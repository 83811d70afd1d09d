/* Preprocessing on the CPU and classifying on either back end: in turn, and overlapped. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "studies/mlp/stream.h"
#include "studies/mlp/study.h"

enum { BATCHES = 4, BATCH = 2048, TRAINED_FRAMES = 12288, CLASSES = 10 };

typedef struct job {
    const mlp_problem *net;
    mlp_frames frames;
    uint32_t batch;
    bool overlaps;
    double (*outputs)[CLASSES]; /* for each frame; the reference, which runs first, writes them */
} job;

typedef struct reader {
    const job *job;
    mlp_reference reference;
    mlp_net net; /* it has no graph if this is the reference */
    mlp_stream stream;
    float *row;
    uint8_t answers[BATCHES * BATCH];
    float strengths[BATCHES * BATCH];
} reader;

/* The pool of `queue` preprocesses while the posting thread looks after the net. */
static kn_status open_stream(reader *self, kn_graph_settings settings, kn_error *error) {
    const job *given = self->job;
    mlp_batches batches = {{0, given->batch}};
    KN_TRY(mlp_open(&self->net, &given->net->shape, batches, mlp_best_kernels(), &settings, error));
    KN_TRY(mlp_set_weights(&self->net, MLP_READER, given->net->weights, error));
    const kn_workload workload = mlp_features_workload(&given->frames);
    kn_graph *features;
    settings.backend = "cpu";
    settings.schedule = "queue";
    KN_TRY(kn_graph_open(&workload, &settings, &features, error));
    return mlp_stream_place(&self->stream, &self->net, features, given->frames.count, error);
}

static kn_status open_reader(const void *problem, const kn_graph_settings *settings,
                             void **instance, kn_graph **graph, kn_error *error) {
    const job *given = problem;
    reader *self = *instance = calloc(1, sizeof *self);
    if (!self || !(self->row = calloc(given->net->shape.layers[0].depth, sizeof(float))))
        return KN_FAIL_MEMORY(error, "the study");
    self->job = given;
    if (!settings)
        return mlp_reference_open(&self->reference, &given->net->shape, given->net->weights, 1,
                                  error);
    KN_TRY(open_stream(self, *settings, error));
    *graph = self->net.graph;
    return KN_OK;
}

static void read_serially(reader *self, uint32_t index) {
    mlp_reference_features(&self->job->frames, index, self->row);
    const double *outputs = mlp_reference_respond(&self->reference, self->row);
    memcpy(self->job->outputs[index], outputs, sizeof *self->job->outputs);
    uint32_t best = 0;
    for (uint32_t each = 1; each < CLASSES; each++)
        best = outputs[each] > outputs[best] ? each : best;
    self->answers[index] = (uint8_t)best;
}

static kn_status read_batches(void *instance, uint64_t batches, kn_error *error) {
    reader *self = instance;
    if (self->net.graph)
        return mlp_stream_run(&self->stream, batches, self->job->overlaps, error);
    for (uint64_t i = 0; i < batches * self->job->batch; i++)
        read_serially(self, (uint32_t)(i % self->job->frames.count));
    return KN_OK;
}

/* The reference's output for each answer, so that rounding may decide a tie and nothing else. */
static kn_status give_strengths(void *instance, study_result *result, kn_error *error) {
    (void)error;
    reader *self = instance;
    const uint8_t *answers = self->net.graph ? self->stream.answers : self->answers;
    for (uint32_t i = 0; i < self->job->frames.count; i++)
        self->strengths[i] = answers[i] < CLASSES ? (float)self->job->outputs[i][answers[i]] : NAN;
    *result = (study_result){.floats = self->strengths, .float_count = self->job->frames.count};
    return KN_OK;
}

static void close_reader(void *instance) {
    reader *self = instance;
    kn_graph_close(self->stream.features);
    mlp_close(&self->net);
    mlp_reference_close(&self->reference);
    free(self->row);
    free(self);
}

static const study_system reading = {open_reader, read_batches, give_strengths, close_reader, 1e-5};

/* Gives the best time in turn over the best time overlapped. */
static kn_status try_backend(study_run *run, study_case *which, const char *backend, double *gain,
                             kn_error *error) {
    job jobs[2] = {*(const job *)which->problem, *(const job *)which->problem};
    report_row rows[2][STUDY_SCHEDULES];
    jobs[1].overlaps = true;
    for (int i = 0; i < 2 * STUDY_SCHEDULES; i++) {
        study_config config = {.backend = backend,
                               .schedule = study_schedule_names[i / 2],
                               .problem = &jobs[i % 2],
                               .variant = i % 2 ? "overlapped" : "in turn"};
        rows[i % 2][i / 2] = report_blank_row();
        if (i / 2 != STUDY_GRAPH || strcmp(backend, "cpu") != 0)
            KN_TRY(study_try(run, which, config, &rows[i % 2][i / 2], error));
    }
    *gain = study_best(rows[0])->step_us / study_best(rows[1])->step_us;
    return KN_OK;
}

static kn_status try_configs(study_run *run, study_case *which, kn_error *error) {
    report_row serial;
    double gain;
    KN_TRY(study_try(run, which, (study_config){.backend = "scalar"}, &serial, error));
    KN_TRY(try_backend(run, which, "cpu", &gain, error));
    study_find(run, "overlapped over in turn, all on the CPU", "", gain, "%.2f×", gain);
    KN_TRY(try_backend(run, which, "cuda", &gain, error));
    study_find(run, "overlapped over in turn, classifying on the GPU", "proposed, not measured",
               gain, "%.2f×", gain);
    return KN_OK;
}

static kn_status time_reading(study_run *run, const mlp_problem *net, kn_error *error) {
    job given = {.net = net, .frames = mlp_frames_of(&run->training)};
    given.batch = (uint32_t)KN_MIN(BATCH, given.frames.count / BATCHES);
    given.frames.count = BATCHES * given.batch;
    if (!(given.outputs = calloc(given.frames.count, sizeof *given.outputs)))
        return KN_FAIL_MEMORY(error, "the study");
    study_case which = {.system = &reading,
                        .problem = &given,
                        .size = given.batch,
                        .checked_steps = BATCHES,
                        .work = given.batch};
    kn_status status = try_configs(run, &which, error);
    study_case_free(&which);
    free(given.outputs);
    return status;
}

/* It trains first: an untrained net gives nearly all frames one answer, which checks little. */
kn_status mlp_run_pipeline(study_run *run, kn_error *error) {
    static const report_view view = {
        .name = "pipeline",
        .title = "mlp: preprocessing on the CPU, then inference",
        .remark = "The size is the number of frames in a step, which runs from pixels to answers "
                  "in host memory.",
        .shown = "size variant backend schedule step_us interval per_second difference check"};
    const study_config trainer = {.backend = "cpu", .schedule = "queue"};
    KN_TRY(report_begin(&run->results, &view, error));
    mlp_problem net;
    mlp_fit_result fitted;
    kn_status status = mlp_digit_problem(run, 2, MLP_HIDDEN, TRAINED_FRAMES, &net, error);
    if (status == KN_OK)
        status = mlp_fit(run, trainer, 1, &net, &fitted, error);
    if (status == KN_OK)
        status = time_reading(run, &net, error);
    mlp_problem_free(&net);
    return status;
}
