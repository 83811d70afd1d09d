/* What the experiments of the `mlp` study share. */
#ifndef KN_STUDIES_MLP_STUDY_H
#define KN_STUDIES_MLP_STUDY_H

#include "studies/common/measure.h"
#include "studies/mlp/features.h"
#include "studies/mlp/problem.h"
#include "studies/mlp/train.h"

enum { MLP_HIDDEN = 128, MLP_LEAST_SIZE = 2, MLP_LARGEST_SIDE = 8192, MLP_WIDEST = 32768 };

/* Steps of back-propagation on an mlp_problem. */
extern const study_system mlp_stepping;

mlp_kernels mlp_best_kernels(void);

/* "128,64,10". */
void mlp_name_layers(const mlp_shape *shape, char *name, size_t size);

/* A schedule of a back end's that the user wants, or false. `queue` comes first on the CPU too:
 * with one core taken by another program, each of OpenMP's barriers costs a time slice. */
bool mlp_choose_config(const study_run *run, const char *backend, study_config *config);

mlp_frames mlp_frames_of(const digits *data);

/* The net for digits, with up to `most` training frames in a drawn order. Free it in any case. */
kn_status mlp_digit_problem(study_run *run, uint32_t layers, uint32_t hidden, uint32_t most,
                            mlp_problem *problem, kn_error *error);

/* Trains on all but the last sixth of the examples, which validates. The problem gets the best
 * weights, and `seconds` leaves out the placing of the examples. */
typedef struct mlp_fit_result {
    mlp_progress progress;
    uint32_t trained, validated;
    double seconds;
} mlp_fit_result;

kn_status mlp_fit(const study_run *run, study_config config, uint32_t epochs, mlp_problem *problem,
                  mlp_fit_result *fitted, kn_error *error);

/* The experiments, and the memory that a size takes in them. */
kn_status mlp_run_gradient(study_run *run, kn_error *error);
kn_status mlp_run_learn(study_run *run, kn_error *error);
kn_status mlp_run_steps(study_run *run, kn_error *error);
kn_status mlp_run_inputs(study_run *run, kn_error *error);
kn_status mlp_run_layers(study_run *run, kn_error *error);
kn_status mlp_run_pipeline(study_run *run, kn_error *error);

double mlp_bytes_for_side(uint64_t side);
double mlp_bytes_for_width(uint64_t width);
double mlp_bytes_for_hidden(uint64_t hidden);

#endif
