/* Back-propagation as a system to be timed, and the check of its gradients. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "studies/mlp/study.h"

enum { CHECKED_WEIGHTS = 400 };

typedef struct stepper {
    const mlp_problem *problem;
    mlp_reference reference;
    mlp_net net; /* it has no graph if this is the reference */
    mlp_examples placed;
    uint64_t steps;
    float *copy;
} stepper;

static size_t weight_bytes(const mlp_problem *problem) {
    return problem->shape.weights * sizeof(float);
}

static kn_status open_reference(stepper *self, kn_error *error) {
    const mlp_problem *problem = self->problem;
    float *weights = malloc(weight_bytes(problem));
    if (!weights)
        return KN_FAIL_MEMORY(error, "the study");
    memcpy(weights, problem->weights, weight_bytes(problem));
    return mlp_reference_open(&self->reference, &problem->shape, weights, problem->batch, error);
}

static kn_status open_stepper(const void *given, const kn_graph_settings *settings, void **instance,
                              kn_graph **graph, kn_error *error) {
    const mlp_problem *problem = given;
    stepper *self = *instance = calloc(1, sizeof *self);
    if (!self || !(self->copy = malloc(weight_bytes(problem) + MLP_MOST_LAYERS * sizeof(float))))
        return KN_FAIL_MEMORY(error, "the study");
    self->problem = problem;
    if (!settings)
        return open_reference(self, error);
    mlp_batches batches = {{problem->batch, 0}};
    KN_TRY(mlp_open(&self->net, &problem->shape, batches, mlp_best_kernels(), settings, error));
    *graph = self->net.graph;
    KN_TRY(mlp_place_examples(&self->net, problem->examples, &self->placed, error));
    return mlp_set_weights(&self->net, MLP_LEARNER, problem->weights, error);
}

/* The flush makes each step one CUDA graph, whose run of ops is always the same. */
static kn_status take_steps(void *instance, uint64_t steps, kn_error *error) {
    stepper *self = instance;
    const mlp_problem *problem = self->problem;
    for (; steps > 0 && !self->net.graph; steps--)
        mlp_reference_learn(&self->reference,
                            mlp_batch_at(problem, problem->examples, self->steps++), problem->rate);
    for (; steps > 0; steps--) {
        mlp_examples batch = mlp_batch_at(problem, self->placed, self->steps++);
        KN_TRY(mlp_post_step(&self->net, batch, problem->rate, error));
        KN_TRY(kn_graph_flush(self->net.graph, error));
    }
    return self->net.graph ? mlp_wait(&self->net, MLP_LEARNER, error) : KN_OK;
}

static kn_status copy_weights(stepper *self, kn_error *error) {
    if (self->net.graph)
        return mlp_get_weights(&self->net, MLP_LEARNER, self->copy, error);
    memcpy(self->copy, self->reference.weights, weight_bytes(self->problem));
    return KN_OK;
}

static kn_status give_changes(void *instance, study_result *result, kn_error *error) {
    stepper *self = instance;
    KN_TRY(copy_weights(self, error));
    mlp_measure_change(self->problem, self->copy);
    result->floats = self->copy;
    result->float_count = self->problem->shape.weights + self->problem->shape.count;
    return KN_OK;
}

static void close_stepper(void *instance) {
    stepper *self = instance;
    mlp_close(&self->net);
    mlp_reference_close(&self->reference);
    free(self->reference.weights);
    free(self->copy);
    free(self);
}

const study_system mlp_stepping = {open_stepper, take_steps, give_changes, close_stepper,
                                   MLP_CHANGE_TOLERANCE};

static kn_status find_gradient_error(stepper *fresh, double *found, kn_error *error) {
    const mlp_problem *problem = fresh->problem;
    KN_TRY(take_steps(fresh, 1, error));
    KN_TRY(copy_weights(fresh, error));
    mlp_reference numerical;
    kn_status status = mlp_reference_open(&numerical, &problem->shape, problem->weights, 1, error);
    if (status == KN_OK)
        *found = mlp_gradient_error(&numerical, problem->examples, problem->rate, fresh->copy,
                                    CHECKED_WEIGHTS);
    mlp_reference_close(&numerical);
    return status;
}

static kn_status check_config(study_run *run, const mlp_problem *problem, study_config config,
                              kn_error *error) {
    const kn_graph_settings settings = study_settings(run, config);
    report_row row = report_blank_row();
    void *fresh = NULL;
    kn_graph *graph;
    kn_status status =
        open_stepper(problem, config.schedule ? &settings : NULL, &fresh, &graph, error);
    if (status == KN_OK)
        status = find_gradient_error(fresh, &row.difference, error);
    if (fresh)
        close_stepper(fresh);
    KN_TRY(status);
    row.layers = problem->shape.count;
    mlp_name_layers(&problem->shape, row.variant, sizeof row.variant);
    KN_SET_TEXT(row.backend, config.backend);
    KN_SET_TEXT(row.check, row.difference <= MLP_GRADIENT_TOLERANCE ? "ok" : "DIFFERS");
    return study_add(run, &row, error);
}

static kn_status check_backends(study_run *run, mlp_problem *problem, kn_error *error) {
    study_config config = {.backend = "scalar"};
    KN_TRY(mlp_problem_make(problem, run->asked.seed, error));
    mlp_draw_noise(problem, run->asked.seed);
    if (study_wants_backend(run, config.backend))
        KN_TRY(check_config(run, problem, config, error));
    if (mlp_choose_config(run, "cpu", &config))
        KN_TRY(check_config(run, problem, config, error));
    return mlp_choose_config(run, "cuda", &config) ? check_config(run, problem, config, error)
                                                   : KN_OK;
}

kn_status mlp_run_gradient(study_run *run, kn_error *error) {
    static const report_view view = {
        .name = "gradient",
        .title = "mlp: gradient check",
        .remark = "The difference is the worst layer's relative error against numerical gradients.",
        .shown = "variant backend difference check"};
    static const uint32_t neurons[MLP_MOST_LAYERS] = {40, 24, 10};
    KN_TRY(report_begin(&run->results, &view, error));
    for (uint32_t layers = 1; layers <= MLP_MOST_LAYERS; layers++) {
        mlp_problem problem = {.examples.count = 5, .batch = 5, .rate = 1};
        const uint32_t *last_ones = neurons + MLP_MOST_LAYERS - layers;
        KN_TRY(mlp_shape_for(&problem.shape, 12 * 12, last_ones, layers, error));
        kn_status status = check_backends(run, &problem, error);
        mlp_problem_free(&problem);
        KN_TRY(status);
    }
    return KN_OK;
}
