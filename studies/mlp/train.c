#include "studies/mlp/train.h"

#include "base/error.h"

kn_status mlp_place_validation(mlp_net *net, mlp_examples examples, mlp_validation *held_out,
                               kn_error *error) {
    held_out->truths = examples.labels;
    KN_TRY(mlp_place_examples(net, examples, &held_out->placed, error));
    return kn_graph_alloc(net->graph, KN_MEMORY_OF_HOST, examples.count, &held_out->placed.labels,
                          error);
}

uint32_t mlp_count_right(const uint8_t *answers, const uint8_t *truths, uint32_t count) {
    uint32_t right = 0;
    for (uint32_t i = 0; i < count; i++)
        right += answers[i] == truths[i];
    return right;
}

static bool is_coprime(uint32_t a, uint32_t b) {
    for (uint32_t rest; b; a = b, b = rest)
        rest = a % b;
    return a == 1;
}

/* Strides of this length reach each of `count` places once. */
static uint64_t draw_stride(uint64_t key, uint32_t count) {
    uint32_t stride = kn_draw_below(key, 0, count);
    while (!is_coprime(stride, count))
        stride++;
    return stride;
}

kn_status mlp_post_epoch(mlp_net *net, mlp_examples placed, float rate, uint64_t key,
                         kn_error *error) {
    const uint32_t batch = net->plan.sides[MLP_LEARNER].batch;
    const uint32_t steps = kn_ceil_div(placed.count, batch);
    const uint64_t stride = draw_stride(key, steps), start = kn_draw(key, 1);
    for (uint32_t step = 0; step < steps; step++) {
        uint32_t first = (uint32_t)((start + step * stride) % steps) * batch;
        mlp_examples some = mlp_some_examples(&net->plan.shape, placed, first, batch);
        /* In a short last batch an example counts no more than in the others. */
        KN_TRY(mlp_post_step(net, some, rate * (float)some.count / (float)batch, error));
    }
    return KN_OK;
}

static kn_status validate_epoch(mlp_net *net, const mlp_validation *held_out, uint32_t epoch,
                                float *best, mlp_progress *progress, kn_error *error) {
    KN_TRY(mlp_wait(net, MLP_READER, error));
    progress->right[epoch] =
        mlp_count_right(held_out->placed.labels, held_out->truths, held_out->placed.count);
    if (epoch > 0 && progress->right[epoch] <= progress->right[progress->best_epoch])
        return KN_OK;
    progress->best_epoch = epoch;
    return mlp_get_weights(net, MLP_READER, best, error);
}

kn_status mlp_train(mlp_net *net, const mlp_training_plan *plan, float *weights,
                    mlp_progress *progress, kn_error *error) {
    if (plan->epochs < 1 || plan->epochs > MLP_MOST_EPOCHS)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "training takes 1 to %d epochs, not %u",
                       MLP_MOST_EPOCHS, plan->epochs);
    KN_TRY(mlp_set_weights(net, MLP_LEARNER, weights, error));
    for (uint32_t epoch = 0; epoch < plan->epochs; epoch++) {
        float rate = plan->rate * (float)(plan->epochs - epoch) / (float)plan->epochs;
        uint64_t key = kn_key(plan->seed, KN_FOR_SHUFFLE, epoch);
        KN_TRY(mlp_post_epoch(net, plan->training, rate, key, error));
        if (epoch > 0)
            KN_TRY(validate_epoch(net, &plan->validation, epoch - 1, weights, progress, error));
        KN_TRY(mlp_post_snapshot(net, error));
        KN_TRY(mlp_post_reading(net, plan->validation.placed, 0, error));
    }
    return validate_epoch(net, &plan->validation, plan->epochs - 1, weights, progress, error);
}
