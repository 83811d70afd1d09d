/* The `mlp` study: Kłyś, Szymczyk, Szymczyk and Gajer's perceptron. */
#include "studies/mlp/study.h"

#include <stdio.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "studies/common/gpu_kernels.h"

typedef struct experiment {
    const char *name;
    kn_status (*run)(study_run *run, kn_error *error);
    double (*bytes_for)(uint64_t size); /* NULL if it has one size */
    uint64_t largest;
} experiment;

static const experiment experiments[] = {
    {"gradient", mlp_run_gradient, NULL, 0},
    {"learn", mlp_run_learn, mlp_bytes_for_hidden, MLP_WIDEST},
    {"steps", mlp_run_steps, mlp_bytes_for_hidden, MLP_WIDEST},
    {"inputs", mlp_run_inputs, mlp_bytes_for_side, MLP_LARGEST_SIDE},
    {"layers", mlp_run_layers, mlp_bytes_for_width, MLP_WIDEST},
    {"pipeline", mlp_run_pipeline, NULL, 0},
};

mlp_kernels mlp_best_kernels(void) {
    return (mlp_kernels){"auto", mlp_gpu_kernels()};
}

void mlp_name_layers(const mlp_shape *shape, char *name, size_t size) {
    size_t length = 0;
    for (uint32_t i = 0; i < shape->count && length < size; i++)
        length += (size_t)snprintf(name + length, size - length, "%s%u", i ? "," : "",
                                   shape->layers[i].neurons);
}

bool mlp_choose_config(const study_run *run, const char *backend, study_config *config) {
    const bool is_cpu = strcmp(backend, "cpu") == 0;
    for (int i = 0; i < STUDY_SCHEDULES && study_wants_backend(run, backend); i++) {
        int schedule = (i + STUDY_QUEUE) % STUDY_SCHEDULES;
        *config = (study_config){.backend = backend, .schedule = study_schedule_names[schedule]};
        if (!(is_cpu && schedule == STUDY_GRAPH) &&
            (!run->asked.schedules || study_list_has(run->asked.schedules, config->schedule)))
            return true;
    }
    return false;
}

static kn_status check(study_run *run, kn_error *error) {
    if (run->asked.epochs > MLP_MOST_EPOCHS)
        return KN_FAIL(error, KN_ERR_LIMIT, "mlp: it trains for up to %d epochs, not %u",
                       MLP_MOST_EPOCHS, run->asked.epochs);
    for (const experiment *each = experiments; each < experiments + KN_COUNT(experiments); each++)
        if (each->bytes_for && study_wants_experiment(run, each->name))
            KN_TRY(study_check_sizes(run, MLP_LEAST_SIZE, each->largest, each->bytes_for, error));
    return KN_OK;
}

static kn_status run_experiments(study_run *run, kn_error *error) {
    for (const experiment *each = experiments; each < experiments + KN_COUNT(experiments); each++)
        if (study_wants_experiment(run, each->name))
            KN_TRY(each->run(run, error));
    return KN_OK;
}

const study mlp_study = {"mlp", "gradient,learn,steps,inputs,layers,pipeline", check,
                         run_experiments};
