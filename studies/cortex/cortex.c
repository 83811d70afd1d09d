#include "studies/cortex/cortex.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"

enum { FRAME_SIDE = 28, MARGIN = 2, FIELD_SIDE = 8, CLASSES = 10 };

hypercolumn *cortex_initial_columns(uint32_t bottom, uint64_t seed) {
    hypercolumn *columns = calloc(cortex_columns(bottom), sizeof *columns);
    for (uint32_t number = 0; columns && number < cortex_columns(bottom); number++) {
        const uint64_t key = kn_key(seed, KN_FOR_CELLS, number);
        uint32_t draws[sizeof columns->weights / 4];
        for (uint32_t i = 0; i < KN_COUNT(draws); i++)
            draws[i] = kn_draw(key, i) & FULL_RATE * 0x01010101u;
        memcpy(columns[number].weights, draws, sizeof draws);
    }
    return columns;
}

/* Fields go in Z order, so that every hypercolumn sees a rectangle. */
static uint32_t place_of(uint32_t x, uint32_t y) {
    const uint32_t across = x / FIELD_SIDE, down = y / FIELD_SIDE;
    const uint32_t field = (across & 1) | (down & 1) << 1 | (across & 2) << 1 | (down & 2) << 2;
    return field * FIELD_INPUTS + y % FIELD_SIDE * FIELD_SIDE + x % FIELD_SIDE;
}

void cortex_pad(const uint8_t *frames, size_t count, uint8_t *fields) {
    memset(fields, 0, count * PADDED_PIXELS);
    for (size_t digit = 0; digit < count; digit++, fields += PADDED_PIXELS)
        for (uint32_t y = 0; y < FRAME_SIDE; y++)
            for (uint32_t x = 0; x < FRAME_SIDE; x++)
                fields[place_of(x + MARGIN, y + MARGIN)] = *frames++ / 2;
}

static void fire_span(const cortex_context *tree, layer_item at, uint32_t end,
                      uint32_t (*fire)(const cortex_site *)) {
    for (uint32_t column = at.item * tree->span; column < end; column++) {
        const cortex_site site = cortex_site_of(tree, at, column);
        const uint32_t nearest = fire(&site);
        if (layers_is_top(&tree->shape, at.level))
            tree->answers[at.input % tree->digits] = (uint8_t)nearest;
    }
}

static void run_item(const void *context, const kn_task *task, uint32_t item, void *scratch) {
    (void)scratch;
    const cortex_context *tree = context;
    const layer_item at = layers_locate(&tree->shape, task, item);
    fire_span(tree, at, cortex_span_end(tree, at), HAS_AVX2 ? cortex_fire_avx2 : cortex_fire);
}

/* A block has four warps. A wide level gets longer items, so that the next can still follow it. */
static uint32_t own_span(uint32_t bottom, bool is_on_gpu) {
    return KN_MAX(is_on_gpu ? 4u : 64u, bottom / (2 * KN_MOST_FOLLOWERS));
}

static size_t state_bytes(const cortex_context *tree) {
    return cortex_columns(tree->bottom) * sizeof(hypercolumn) + tree->digits;
}

static kn_status give_memory(cortex *self, const cortex_problem *problem, kn_error *error) {
    cortex_context *tree = &self->tree;
    layers *stack = &self->stack;
    const size_t columns = cortex_columns(tree->bottom);
    KN_TRY(layers_share(stack, problem->fields, (size_t)tree->digits * PADDED_PIXELS, &tree->fields,
                        error));
    KN_TRY(layers_alloc(stack, LAYER_BUFFERS * (columns + 1) * MINICOLUMNS, &tree->outputs, error));
    KN_TRY(layers_alloc(stack, state_bytes(tree), &tree->columns, error));
    tree->answers = (uint8_t *)(tree->columns + columns);
    return layers_fill(stack, tree->columns, problem->initial, columns * sizeof(hypercolumn),
                       error);
}

kn_status cortex_open(cortex *self, const cortex_problem *problem, layers_form form,
                      const kn_graph_settings *settings, kn_error *error) {
    const uint32_t bottom = problem->bottom, levels = (uint32_t)__builtin_ctz(bottom) + 1;
    cortex_context *tree = &self->tree;
    *self = (cortex){.stack = {.shape = &tree->shape, .form = form, .fan_in = 2},
                     .tree = {.seed = problem->seed, .bottom = bottom, .digits = problem->digits}};
    kn_workload code = {.run_item = run_item, .gpu_kernels = problem->gpu_kernels, .context = tree};
    KN_TRY(layers_open(&self->stack, code, levels, settings, error));
    tree->span = problem->span ? problem->span : own_span(bottom, self->stack.is_on_gpu);
    for (uint32_t width = bottom; width; width /= 2)
        layers_add_level(&tree->shape, kn_ceil_div(width, tree->span));
    return give_memory(self, problem, error);
}

kn_status cortex_show(cortex *self, uint64_t images, bool learns, kn_error *error) {
    const cortex_context *tree = &self->tree;
    const uint32_t first = self->next_image;
    self->next_image += (uint32_t)images;
    if (self->stack.graph)
        return layers_run(&self->stack, first, images, learns, error);
    for (uint64_t image = 0; image < images; image++)
        for (uint32_t level = 0; level < tree->shape.levels; level++)
            fire_span(tree, (layer_item){level, first + (uint32_t)image, 0, learns},
                      tree->bottom >> level, cortex_fire);
    return KN_OK;
}

kn_status cortex_look(cortex *self, cortex_state *state, kn_error *error) {
    const size_t bytes = state_bytes(&self->tree);
    const void *view;
    KN_TRY(layers_view(&self->stack, self->tree.columns, bytes, &view, error));
    *state = (cortex_state){view, (const uint8_t *)view + bytes - self->tree.digits, bytes};
    return KN_OK;
}

cortex_purity cortex_purity_of(const uint8_t *answers, const uint8_t *labels, size_t count) {
    uint32_t tally[MINICOLUMNS][CLASSES] = {{0}}, digits = 0, units = 0, agreeing = 0;
    for (size_t i = 0; i < count; i++)
        tally[answers[i]][labels[i]]++;
    for (uint32_t unit = 0; unit < MINICOLUMNS; unit++) {
        uint32_t favourite = 0;
        for (uint32_t digit = 1; digit < CLASSES; digit++)
            favourite = tally[unit][digit] > tally[unit][favourite] ? digit : favourite;
        const uint32_t answered = tally[unit][favourite] > 0;
        agreeing += tally[unit][favourite];
        units += answered;
        digits |= answered << favourite;
    }
    return (cortex_purity){agreeing / (double)count, (uint32_t)__builtin_popcount(digits), units};
}

double cortex_processors_for(double neurons, double rate) {
    const double neurons_in_minicolumn = 100, synapses_in_minicolumn = 10000,
                 firings_a_second = 100;
    return neurons / neurons_in_minicolumn * synapses_in_minicolumn * firings_a_second / rate;
}
