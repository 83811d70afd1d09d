#include "studies/mlp/train.h"

#include "studies/common/common.h"

kn_status mlp_place_exam(mlp_net *net, mlp_examples examples, mlp_exam *exam, kn_error *error) {
    exam->truths = examples.labels;
    WORK_TRY(mlp_place_examples(net, examples, &exam->placed, error));
    return kn_graph_alloc(net->graph, KN_MEMORY_OF_HOST, examples.count, &exam->placed.labels,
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
        WORK_TRY(mlp_post_step(net, some, rate * (float)some.count / (float)batch, error));
    }
    return KN_OK;
}

static kn_status mark_epoch(mlp_net *net, const mlp_exam *exam, uint32_t epoch, float *best,
                            mlp_progress *progress, kn_error *error) {
    WORK_TRY(mlp_wait(net, MLP_READER, error));
    progress->right[epoch] = mlp_count_right(exam->placed.labels, exam->truths, exam->placed.count);
    if (epoch > 0 && progress->right[epoch] <= progress->right[progress->best_epoch])
        return KN_OK;
    progress->best_epoch = epoch;
    return mlp_get_weights(net, MLP_READER, best, error);
}

kn_status mlp_train(mlp_net *net, const mlp_course *course, float *weights, mlp_progress *progress,
                    kn_error *error) {
    if (course->epochs < 1 || course->epochs > MLP_MOST_EPOCHS)
        return WORK_FAIL(error, KN_ERR_ARGUMENT, "training takes 1 to %d epochs, not %u",
                         MLP_MOST_EPOCHS, course->epochs);
    WORK_TRY(mlp_set_weights(net, MLP_LEARNER, weights, error));
    for (uint32_t epoch = 0; epoch < course->epochs; epoch++) {
        float rate = course->rate * (float)(course->epochs - epoch) / (float)course->epochs;
        uint64_t key = kn_key(course->seed, KN_FOR_SHUFFLE, epoch);
        WORK_TRY(mlp_post_epoch(net, course->training, rate, key, error));
        if (epoch > 0)
            WORK_TRY(mark_epoch(net, &course->validation, epoch - 1, weights, progress, error));
        WORK_TRY(mlp_post_snapshot(net, error));
        WORK_TRY(mlp_post_reading(net, course->validation.placed, 0, error));
    }
    return mark_epoch(net, &course->validation, course->epochs - 1, weights, progress, error);
}
