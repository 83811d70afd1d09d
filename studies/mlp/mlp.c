#include "studies/mlp/mlp.h"

#include <string.h>

#include "base/error.h"

_Static_assert(sizeof(mlp_order) == sizeof((kn_task){0}.arguments), "an order fills a task");

static item_body *find_body(const char *kernels) {
    bool is_auto = strcmp(kernels, "auto") == 0;
#ifdef __x86_64__
    if (HAS_AVX512 && (is_auto || strcmp(kernels, "avx512") == 0))
        return mlp_item_avx512;
    if (HAS_AVX2 && (is_auto || strcmp(kernels, "avx2") == 0))
        return mlp_item_avx2;
#endif
    return is_auto || strcmp(kernels, "portable") == 0 ? mlp_item_portable : NULL;
}

static kn_status open_graph(mlp_net *net, mlp_kernels kernels, const kn_graph_settings *settings,
                            kn_error *error) {
    kn_workload workload = {.size = sizeof workload,
                            .run_item = find_body(kernels.cpu),
                            .gpu_kernels = kernels.gpu,
                            .context = &net->plan,
                            .scratch_bytes = MLP_TILE_SUMS * sizeof(float),
                            .shared_bytes = MLP_SHARED_BYTES,
                            .ops = MLP_OPS,
                            .lanes = MLP_LANES,
                            .copy_lanes = 1 << MLP_COPY_LANE,
                            .lane_names = {"learn", "read", "copy"}};
    if (!workload.run_item)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "this processor has no '%s' kernels",
                       kernels.cpu);
    return kn_graph_open(&workload, settings, &net->graph, error);
}

uint64_t mlp_bytes(const mlp_shape *shape, mlp_batches batches) {
    uint64_t bytes = 0;
    for (int role = 0; role < MLP_ROLES; role++)
        if (batches.of[role])
            bytes += KN_MAX(mlp_side_bytes(shape, batches.of[role], false),
                            mlp_side_bytes(shape, batches.of[role], true));
    return bytes;
}

static kn_status place_side(mlp_net *net, mlp_side *side, uint32_t batch, kn_error *error) {
    if (batch > MLP_MOST_BATCH)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a batch has at most %d examples, not %u",
                       MLP_MOST_BATCH, batch);
    float *memory;
    KN_TRY(kn_graph_alloc(net->graph, KN_MEMORY_OF_WORKERS,
                          mlp_side_bytes(&net->plan.shape, batch, net->is_on_gpu), &memory, error));
    *side = mlp_side_in(memory, &net->plan.shape, batch, net->is_on_gpu);
    return KN_OK;
}

kn_status mlp_open(mlp_net *net, const mlp_shape *shape, mlp_batches batches, mlp_kernels kernels,
                   const kn_graph_settings *settings, kn_error *error) {
    *net = (mlp_net){.plan.shape = *shape};
    KN_TRY(open_graph(net, kernels, settings, error));
    kn_graph_info info;
    kn_graph_describe(net->graph, &info, sizeof info);
    net->is_on_gpu = strcmp(info.backend, "cpu") != 0;
    for (int role = 0; role < MLP_ROLES; role++)
        if (batches.of[role])
            KN_TRY(place_side(net, &net->plan.sides[role], batches.of[role], error));
    return KN_OK;
}

void mlp_close(mlp_net *net) {
    kn_graph_close(net->graph);
    net->graph = NULL;
}

kn_status mlp_place_examples(mlp_net *net, mlp_examples examples, mlp_examples *placed,
                             kn_error *error) {
    size_t bytes = (size_t)examples.count * net->plan.shape.layers[0].depth * sizeof(float);
    placed->count = examples.count;
    KN_TRY(kn_graph_alloc(net->graph, KN_MEMORY_OF_WORKERS, bytes, &placed->rows, error));
    KN_TRY(kn_graph_alloc(net->graph, KN_MEMORY_OF_WORKERS, placed->count, &placed->labels, error));
    KN_TRY(kn_graph_copy(net->graph, placed->rows, examples.rows, bytes, error));
    return kn_graph_copy(net->graph, placed->labels, examples.labels, placed->count, error);
}

kn_status mlp_set_weights(mlp_net *net, mlp_role role, const float *weights, kn_error *error) {
    KN_TRY(mlp_wait(net, role, error));
    return kn_graph_copy(net->graph, net->plan.sides[role].weights, weights,
                         net->plan.shape.weights * sizeof *weights, error);
}

kn_status mlp_get_weights(mlp_net *net, mlp_role role, float *weights, kn_error *error) {
    KN_TRY(mlp_wait(net, role, error));
    return kn_graph_copy(net->graph, weights, net->plan.sides[role].weights,
                         net->plan.shape.weights * sizeof *weights, error);
}

/* Each task of a role waits for the one before. */
static kn_status post(mlp_net *net, kn_task task, mlp_order order, kn_error *error) {
    memcpy(task.arguments, &order, sizeof order);
    task.after[0] = net->last[order.role];
    return kn_graph_post(net->graph, order.role, &task, &net->last[order.role], error);
}

static kn_task layer_task(const mlp_net *net, mlp_op op, mlp_order order) {
    return (kn_task){.op = op, .items = mlp_layer_items(&net->plan, op, order)};
}

static kn_status post_forward(mlp_net *net, mlp_order order, kn_ticket after, kn_error *error) {
    for (order.layer = 0; order.layer < net->plan.shape.count; order.layer++) {
        kn_task forward = layer_task(net, MLP_FORWARD, order);
        kn_task gather = layer_task(net, MLP_GATHER, order);
        forward.after[1] = order.layer ? 0 : after;
        gather.fan_in = (uint16_t)(forward.items / gather.items);
        KN_TRY(post(net, forward, order, error));
        if (gather.fan_in > 1)
            KN_TRY(post(net, gather, order, error));
    }
    return KN_OK;
}

kn_status mlp_post_step(mlp_net *net, mlp_examples examples, float rate, kn_error *error) {
    const uint32_t batch = net->plan.sides[MLP_LEARNER].batch, layers = net->plan.shape.count;
    if (examples.count < 1 || examples.count > batch)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a step takes 1 to %u examples, not %u", batch,
                       examples.count);
    mlp_order order = {examples.rows,  examples.labels,
                       examples.count, -rate / (float)examples.count,
                       MLP_LEARNER,    0};
    KN_TRY(post_forward(net, order, 0, error));
    for (order.layer = layers - 1; order.layer > 0; order.layer--)
        KN_TRY(post(net, layer_task(net, MLP_BACKWARD, order), order, error));
    kn_task update = {.op = MLP_UPDATE};
    for (order.layer = 0; order.layer < layers; order.layer++)
        update.items += mlp_layer_items(&net->plan, MLP_UPDATE, order);
    return post(net, update, order, error);
}

kn_status mlp_post_snapshot(mlp_net *net, kn_error *error) {
    size_t items = (net->plan.shape.weights + MLP_SNAPSHOT_WEIGHTS - 1) / MLP_SNAPSHOT_WEIGHTS;
    kn_task task = {.op = MLP_SNAPSHOT, .items = items, .after[1] = net->last[MLP_LEARNER]};
    KN_TRY(post(net, task, (mlp_order){.role = MLP_READER}, error));
    net->last[MLP_LEARNER] = net->last[MLP_READER];
    return KN_OK;
}

kn_status mlp_post_reading(mlp_net *net, mlp_examples rows, kn_ticket after, kn_error *error) {
    const mlp_shape *shape = &net->plan.shape;
    const uint32_t batch = net->plan.sides[MLP_READER].batch;
    if (batch == 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this perceptron was opened without a reader");
    for (uint32_t first = 0; first < rows.count; first += batch) {
        mlp_examples some = mlp_some_examples(shape, rows, first, batch);
        mlp_order order = {some.rows, some.labels, some.count, 0, MLP_READER, shape->count - 1};
        kn_task answer = {.op = MLP_ANSWER, .items = kn_ceil_div(some.count, MLP_ANSWER_ROWS)};
        KN_TRY(post_forward(net, order, after, error));
        KN_TRY(post(net, answer, order, error));
    }
    return KN_OK;
}
