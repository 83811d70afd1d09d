/* Epochs of back-propagation, each validated while the next one runs. */
#ifndef KN_STUDIES_MLP_TRAIN_H
#define KN_STUDIES_MLP_TRAIN_H

#include "studies/mlp/mlp.h"

enum { MLP_MOST_EPOCHS = 1000 };

/* Examples to be answered: the rows are placed, and the truths stay with the host. */
typedef struct mlp_validation {
    mlp_examples placed; /* its labels take the answers, in the host's memory */
    const uint8_t *truths;
} mlp_validation;

kn_status mlp_place_validation(mlp_net *net, mlp_examples examples, mlp_validation *held_out,
                               kn_error *error);

typedef struct mlp_training_plan {
    mlp_examples training; /* placed */
    mlp_validation validation;
    uint32_t epochs;
    float rate; /* of the first epoch; it falls in a line towards 0 */
    uint64_t seed;
} mlp_training_plan;

typedef struct mlp_progress {
    uint32_t right[MLP_MOST_EPOCHS]; /* validation answers after each epoch */
    uint32_t best_epoch;             /* from 0; the earliest of equals */
} mlp_progress;

/* One pass in the learner's batches, whose order is drawn from `key`. */
kn_status mlp_post_epoch(mlp_net *net, mlp_examples placed, float rate, uint64_t key,
                         kn_error *error);

/* Starts from `weights`, and leaves there those of the epoch that validated best. */
kn_status mlp_train(mlp_net *net, const mlp_training_plan *plan, float *weights,
                    mlp_progress *progress, kn_error *error);

uint32_t mlp_count_right(const uint8_t *answers, const uint8_t *truths, uint32_t count);

#endif
