#include "studies/feedforward/feedforward.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"

enum { FRAME_SIDE = 28, VECTOR = 8, LINE = 16, CPU_SPAN = 25 };

/* A padded row reads a little past a layer's last output, so each is followed by zeros. */
net_plan net_plan_make(void) {
    static const uint32_t maps[NET_LAYERS] = {6, 50, 100, NET_CLASSES};
    net_plan plan = {0};
    for (uint32_t level = 0, side = NET_SIDE; level < NET_LAYERS; level++) {
        net_layer *layer = &plan.layers[level];
        *layer = (net_layer){.in_side = side,
                             .in_maps = level ? maps[level - 1] : 1,
                             .window = KN_MIN(side, 5),
                             .maps = maps[level],
                             .first_weight = plan.weights,
                             .first_output = plan.activations};
        side = layer->side = (side - layer->window) / 2 + 1;
        layer->row = layer->window * layer->in_maps;
        layer->padded_row = kn_round_up(layer->row, VECTOR);
        layer->first_bias = net_first_weight(layer, layer->maps);
        plan.weights = kn_round_up(layer->first_bias + layer->maps, LINE);
        plan.activations += kn_round_up(side * side * layer->maps + VECTOR, LINE);
    }
    return plan;
}

/* A sum starts with about the variance of its inputs. */
float *net_initial_weights(uint64_t seed) {
    const net_plan plan = net_plan_make();
    const uint64_t key = kn_key(seed, KN_FOR_CELLS, 0);
    float *weights = calloc(plan.weights, sizeof *weights);
    for (const net_layer *layer = plan.layers; weights && layer < plan.layers + NET_LAYERS;
         layer++) {
        const float reach = sqrtf(3.0f / (float)(layer->window * layer->row));
        for (uint32_t i = layer->first_weight; i < layer->first_bias; i++)
            if ((i - layer->first_weight) % layer->padded_row < layer->row)
                weights[i] = reach * ((float)kn_draw(key, i) * 0x1p-31f - 1);
    }
    return weights;
}

void net_pad(const uint8_t *frame, float *input) {
    memset(input, 0, NET_INPUTS * sizeof *input);
    for (uint32_t y = 0; y < FRAME_SIDE; y++)
        for (uint32_t x = 0; x < FRAME_SIDE; x++)
            input[y * NET_SIDE + x] = (float)*frame++ / UINT8_MAX;
}

static void run_item(const void *context, const kn_task *task, uint32_t item, void *scratch) {
    (void)scratch;
    const feedforward_context *net = context;
    const net_site site = net_site_of(net, layers_locate(&net->shape, task, item));
    net_maps(&site);
}

static size_t score_count(const feedforward_context *net) {
    return (size_t)NET_KEPT_STEPS * net->batch * NET_CLASSES;
}

static kn_status give_memory(feedforward *self, const feedforward_problem *problem,
                             kn_error *error) {
    feedforward_context *net = &self->net;
    layers *stack = &self->stack;
    const size_t size = sizeof(float), buffered = (size_t)LAYER_BUFFERS * net->batch;
    KN_TRY(layers_share(stack, problem->weights, size * net->plan.weights, &net->weights, error));
    KN_TRY(
        layers_share(stack, problem->inputs, size * net->digits * NET_INPUTS, &net->inputs, error));
    KN_TRY(layers_alloc(stack, size * buffered * net->plan.activations, &net->activations, error));
    return layers_alloc(stack, size * score_count(net), &net->scores, error);
}

kn_status feedforward_open(feedforward *self, const feedforward_problem *problem, layers_form form,
                           const kn_graph_settings *settings, kn_error *error) {
    feedforward_context *net = &self->net;
    *self = (feedforward){
        .stack = {.shape = &net->shape, .form = form},
        .net = {.plan = net_plan_make(), .batch = problem->batch, .digits = problem->digits}};
    kn_workload code = {.run_item = run_item,
                        .gpu_kernels = problem->gpu_kernels,
                        .context = net,
                        .shared_bytes = LAYER_SHARED_BYTES};
    KN_TRY(layers_open(&self->stack, code, NET_LAYERS, settings, error));
    net->span = self->stack.is_on_gpu ? 1 : CPU_SPAN;
    for (uint32_t level = 0; level < NET_LAYERS; level++)
        layers_add_level(&net->shape,
                         net->batch * kn_ceil_div(net->plan.layers[level].maps, net->span));
    return give_memory(self, problem, error);
}

static void run_serial_step(const feedforward_context *net, uint32_t step) {
    for (uint32_t level = 0; level < NET_LAYERS; level++)
        for (uint32_t item = 0; item < layers_items(&net->shape, level); item++) {
            const net_site site = net_site_of(net, (layer_item){level, step, item, false});
            net_maps_plain(&site);
        }
}

kn_status feedforward_run(feedforward *self, uint64_t steps, kn_error *error) {
    uint32_t step = self->next_step;
    self->next_step += (uint32_t)steps;
    if (self->stack.graph)
        return layers_run(&self->stack, step, steps, false, error);
    while (steps--)
        run_serial_step(&self->net, step++);
    return KN_OK;
}

kn_status feedforward_scores(feedforward *self, const float **scores, size_t *count,
                             kn_error *error) {
    const void *view;
    *count = score_count(&self->net);
    KN_TRY(layers_view(&self->stack, self->net.scores, *count * sizeof(float), &view, error));
    *scores = view;
    return KN_OK;
}
