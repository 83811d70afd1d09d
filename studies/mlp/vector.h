/* The perceptron's items on the CPU. The includer sets up stages/vector/lanes.h. */
#include "stages/vector/lanes.h"
#include "studies/mlp/items.h"

enum {
    PANEL = 2 * LANES,
    PANEL_ROWS = 6,       /* twelve sums, two weights and an input fill AVX2's registers */
    CACHED_WEIGHTS = 4096 /* half of a small L1 */
};

INLINE float_vec load_floats(const float *from) {
    return (float_vec)load(from);
}

INLINE float_vec splat_float(float value) {
    return value - (float_vec){0};
}

INLINE float_vec multiply_add(float_vec a, float_vec b, float_vec sum) {
#if defined(VECTOR_AVX512)
    return _mm512_fmadd_ps(a, b, sum);
#elif defined(VECTOR_AVX2)
    return _mm256_fmadd_ps(a, b, sum);
#else
    return a * b + sum;
#endif
}

/* sums += left x right. The left may be read across or down, so it serves two of the passes. */
typedef struct product {
    float *sums;
    const float *left, *right;
    size_t sums_stride, left_stride, left_step, right_stride;
    uint32_t rows, columns, depth;
} product;

INLINE void add_panel(const product *job, uint32_t first_row, uint32_t column, const int rows) {
    float *to = job->sums + first_row * job->sums_stride + column;
    const float *left = job->left + first_row * job->left_stride, *right = job->right + column;
    float_vec sums[PANEL_ROWS][2];
    UNROLLED for (int i = 0; i < 2 * rows; i++) sums[i / 2][i % 2] =
        load_floats(to + i / 2 * job->sums_stride + i % 2 * LANES);
    for (uint32_t k = 0; k < job->depth; k++, left += job->left_step, right += job->right_stride) {
        const float_vec low = load_floats(right), high = load_floats(right + LANES);
        UNROLLED for (int row = 0; row < rows; row++) {
            const float_vec factor = splat_float(left[row * job->left_stride]);
            sums[row][0] = multiply_add(factor, low, sums[row][0]);
            sums[row][1] = multiply_add(factor, high, sums[row][1]);
        }
    }
    UNROLLED for (int i = 0; i < 2 * rows; i++)
        store(to + i / 2 * job->sums_stride + i % 2 * LANES, (vec)sums[i / 2][i % 2]);
}

INLINE uint32_t add_rows(const product *job, uint32_t row, const int rows) {
    for (uint32_t column = 0; column < job->columns; column += PANEL)
        add_panel(job, row, column, rows);
    return rows;
}

/* Eight rows go as two fours: fewer than four leave the multipliers waiting. */
static void add_product(product job) {
    for (uint32_t row = 0, left = job.rows; left > 0; left = job.rows - row)
        row += left >= PANEL_ROWS && left != 8 ? add_rows(&job, row, PANEL_ROWS)
               : left >= 4                     ? add_rows(&job, row, 4)
                                               : add_rows(&job, row, 1);
}

INLINE float_vec replaced(float_vec value, signed_vec where, float other) {
    return (float_vec)(((signed_vec)value & ~where) | ((signed_vec)splat_float(other) & where));
}

/* Within a few parts in ten million. The limit keeps deltas clear of denormals; NaN stays NaN. */
INLINE float_vec sigmoid(float_vec sum) {
    static const float series[] = {1.5403530e-4f, 1.3333558e-3f, 9.6181291e-3f, 5.5504109e-2f,
                                   0.24022651f,   0.69314718f,   1.0f}; /* 2^x, by Taylor */
    const float limit = 30, rounder = 0x1.8p23f;
    float_vec power = sum * -1.44269504f;
    power = replaced(replaced(power, power > limit, limit), power < -limit, -limit);
    const float_vec whole = power + rounder, part = power - (whole - rounder);
    float_vec value = splat_float(series[0]);
    UNROLLED for (size_t i = 1; i < KN_COUNT(series); i++) value =
        multiply_add(value, part, splat_float(series[i]));
    return 1 / (1 + value * (float_vec)(((vec)whole + 127) << 23));
}

static void emit_row(const mlp_plan *plan, const mlp_tile *tile, uint32_t row, float *sums) {
    const uint32_t first = tile->columns.first;
    const uint32_t count = KN_MIN(tile->columns.count, tile->layer.neurons - first);
    for (uint32_t column = 0; column < count; column += LANES)
        store(sums + column, (vec)sigmoid(load_floats(sums + column)));
    memcpy(mlp_outputs(tile, row) + first, sums, count * sizeof *sums);
    if (first == 0)
        mlp_outputs(tile, row)[tile->layer.neurons] = 1;
    if (mlp_is_judged(plan, tile))
        for (uint32_t column = 0; column < count; column++)
            mlp_judge(tile, row, first + column, sums[column]);
}

static void sum_slice(const mlp_tile *tile, float *sums) {
    const uint32_t columns = tile->columns.count, chunk = CACHED_WEIGHTS / columns;
    const uint32_t end = tile->depths.first + tile->depths.count;
    memset(sums, 0, tile->rows.count * columns * sizeof *sums);
    for (uint32_t input = tile->depths.first; input < end; input += chunk)
        add_product((product){sums, mlp_inputs(tile, tile->rows.first) + input,
                              mlp_weights(tile, input) + tile->columns.first, columns,
                              tile->layer.depth, 1, tile->layer.width, tile->rows.count, columns,
                              KN_MIN(chunk, end - input)});
}

static void forward(const mlp_plan *plan, mlp_tile tile, float *sums) {
    sum_slice(&tile, sums);
    for (uint32_t i = 0; i < tile.rows.count; i++) {
        float *row_sums = sums + i * tile.columns.count;
        if (tile.slices == 1)
            emit_row(plan, &tile, tile.rows.first + i, row_sums);
        else
            memcpy(mlp_slice_sums(&tile, tile.slice, tile.rows.first + i) + tile.columns.first,
                   row_sums, tile.columns.count * sizeof *sums);
    }
}

static void gather(const mlp_plan *plan, mlp_tile tile, float *sums) {
    for (uint32_t row = tile.rows.first; row < tile.rows.first + tile.rows.count; row++) {
        for (uint32_t column = 0; column < tile.columns.count; column += LANES) {
            float_vec sum = {0};
            for (uint32_t slice = 0; slice < tile.slices; slice++)
                sum += load_floats(mlp_slice_sums(&tile, slice, row) + tile.columns.first + column);
            store(sums + column, (vec)sum);
        }
        emit_row(plan, &tile, row, sums);
    }
}

INLINE float dot(const float *a, const float *b, uint32_t count) {
    float_vec low = {0}, high = {0};
    for (uint32_t i = 0; i < count; i += PANEL) {
        low = multiply_add(load_floats(a + i), load_floats(b + i), low);
        high = multiply_add(load_floats(a + i + LANES), load_floats(b + i + LANES), high);
    }
    typedef float quad __attribute__((vector_size(16)));
    union {
        float_vec whole;
        quad parts[LANES / 4];
    } sums = {low + high};
    quad sum = sums.parts[0];
    UNROLLED for (int part = 1; part < LANES / 4; part++) sum += sums.parts[part];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

static void backward(mlp_tile tile) {
    for (uint32_t row = tile.rows.first; row < tile.rows.first + tile.rows.count; row++)
        for (uint32_t i = tile.depths.first; i < tile.depths.first + tile.depths.count; i++)
            mlp_pass_back(&tile, row, i,
                          dot(mlp_deltas(&tile, row), mlp_weights(&tile, i), tile.layer.neurons));
}

static void update(mlp_tile tile) {
    add_product((product){
        mlp_weights(&tile, tile.depths.first) + tile.columns.first, tile.inputs + tile.depths.first,
        mlp_deltas(&tile, 0) + tile.columns.first, tile.layer.width, 1, tile.layer.depth,
        tile.layer.width, tile.depths.count, tile.columns.count, tile.rows.count});
}

static void snapshot(const mlp_plan *plan, uint32_t item) {
    const size_t first = (size_t)item * MLP_SNAPSHOT_WEIGHTS;
    memcpy(plan->sides[MLP_READER].weights + first, plan->sides[MLP_LEARNER].weights + first,
           KN_MIN(MLP_SNAPSHOT_WEIGHTS, plan->shape.weights - first) * sizeof(float));
}

static void answer(mlp_tile tile, uint32_t item) {
    const mlp_span rows = mlp_take_span(&item, MLP_ANSWER_ROWS, tile.rows.count);
    for (uint32_t row = rows.first; row < rows.first + rows.count; row++)
        mlp_answer(&tile, row);
}

static void run_item(const mlp_plan *plan, const kn_task *task, uint32_t item, float *sums) {
    const mlp_order order = mlp_order_of(task);
    if (task->op == MLP_FORWARD)
        forward(plan, mlp_forward_tile(plan, order, item), sums);
    else if (task->op == MLP_GATHER)
        gather(plan, mlp_gather_tile(plan, order, item), sums);
    else if (task->op == MLP_BACKWARD)
        backward(mlp_backward_tile(plan, order, item));
    else if (task->op == MLP_UPDATE)
        update(mlp_update_tile(plan, order, item));
    else if (task->op == MLP_SNAPSHOT)
        snapshot(plan, item);
    else
        answer(mlp_whole_layer(plan, order), item);
}
