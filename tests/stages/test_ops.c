/* Holds every entry of every set of vector kernels to the scalar reference's bits. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "stages/network.h"
#include "tests/support/check.h"

/* The portable layer at AVX-512's width checks that width's logic on any machine. Its vectors never
 * leave this file, so how they would be passed does not matter. */
#pragma GCC diagnostic ignored "-Wpsabi"
#define VECTOR_BYTES 64
#include "stages/vector/kernels.h"

enum { POISON = 0xA5, RANDOM_CASES = 24, MOST_SETS = 4 };

static kn_ops reference, sets[MOST_SETS];
static size_t set_count;
static uint32_t case_number, draws_used;

static uint32_t between(uint32_t low, uint32_t high) {
    return low + kn_draw_below(kn_mix(case_number), draws_used++, high - low + 1);
}

#define ONE_OF(type, ...)                                                                          \
    ((type[]){__VA_ARGS__}[between(0, sizeof((type[]){__VA_ARGS__}) / sizeof(type) - 1)])

/* Of the exact size, so that the address sanitizer sees any stray access. */
static void *poisoned(size_t bytes) {
    void *memory = memalign(KN_ALIGNMENT, bytes);
    assert_non_null(memory);
    return memset(memory, POISON, bytes);
}

static void *copy_of(const void *from, size_t bytes) {
    return memcpy(poisoned(bytes), from, bytes);
}

static void expect_same(const kn_ops *set, const void *got, const void *wanted, size_t bytes) {
    if (memcmp(got, wanted, bytes) != 0)
        fail_msg("%s differs from the reference in case %u", set->name, case_number);
}

/* --- Cases --- */

static void draw_shape(kn_network *network) {
    static const uint32_t corners[][3] = {{64, 64, 2}, {8, 8, 1},   {64, 16, 8}, {8, 64, 8},
                                          {32, 33, 2}, {33, 31, 3}, {63, 9, 1}};
    bool is_corner = case_number <= KN_COUNT(corners);
    network->width = is_corner ? corners[case_number - 1][0] : between(KN_MIN_SIDE, KN_MAX_SIDE);
    network->height = is_corner ? corners[case_number - 1][1] : between(KN_MIN_SIDE, 24);
    uint32_t most_levels = KN_MIN(KN_MAX_INPUTS / (network->width * network->height), 3);
    network->levels = is_corner ? corners[case_number - 1][2] : between(1, most_levels);
}

static void draw_settings(kn_network *network) {
    draw_shape(network);
    if (network->edges) {
        uint32_t greys = KN_MAX_ROWS / network->height - KN_EDGE_PLANES;
        network->levels = KN_EDGE_PLANES + (case_number % 3 ? 0 : KN_MIN(network->levels, greys));
        network->edges = ONE_OF(uint32_t, 1, 5, 15, 25, 100);
    }
    network->seed = between(0, 1000);
    network->deskew = between(0, 3) > 0;
    network->threshold = ONE_OF(uint32_t, 0, 40, 127, 127, 200, 254);
    network->window = between(6, 20);
    if (between(0, 2)) {
        network->on = ONE_OF(uint32_t, 1, 2, 3, 5, 6, 16);
        network->off = ONE_OF(uint32_t, 1, 2, 7, 10, 16);
    }
    network->shifts = ONE_OF(uint32_t, 1, 3, 5, 5);
    if (network->edges && case_number % 2) {
        network->on = BUNDLED_ON;
        network->off = BUNDLED_OFF;
    }
    network->connectivity = ONE_OF(double, 0.001, 0.03, 0.1, 0.2, 0.5);
    network->firing = ONE_OF(double, 0.001, 0.05, 0.3, 0.5);
    network->beta = ONE_OF(uint32_t, 1, 100, 1000);
    network->p_plus = ONE_OF(double, 0, 0.2, 0.7, 1);
    network->p_minus = ONE_OF(double, 0, 0.01, 0.5, 1);
}

/* Case 0 has the default settings, but for the number of cells. */
static kn_model *start_case(uint32_t number, kn_net net, uint32_t least_cells,
                            uint32_t most_cells) {
    kn_network network;
    kn_model *model;
    case_number = number;
    draws_used = 0;
    kn_network_defaults(&network, sizeof network, net);
    if (number > 0)
        draw_settings(&network);
    network.cells =
        number % 6 == 5 ? ONE_OF(uint32_t, 1, 512, 513) : between(least_cells, most_cells);
    assert_ok(kn_model_allocate(&network, &model, &test_error));
    return model;
}

static void draw_stroke(const kn_plan *plan, uint8_t *frame) {
    uint32_t x = between(0, plan->width - 1) * 4, y = between(0, plan->height - 1);
    uint32_t lean = between(0, 12) - 6, thickness = between(1, 5);
    for (uint32_t rows = between(1, plan->height); rows-- && y < plan->height; y++, x += lean)
        for (uint32_t column = x / 4; column < KN_MIN(x / 4 + thickness, plan->width); column++)
            frame[y * plan->width + column] = (uint8_t)between(100, 255);
}

/* Blank, full, a pixel in each corner, noise, the frame before again, and then strokes. */
static void draw_frame(const kn_plan *plan, uint32_t kind, uint8_t *frame) {
    uint32_t corners[] = {0, plan->width - 1, plan->pixels - plan->width, plan->pixels - 1};
    memset(frame, kind == 1 ? 255 : 0, plan->pixels);
    if (kind >= 2 && kind < 6)
        frame[corners[kind - 2]] = 255;
    for (uint32_t pixel = 0; kind == 6 && pixel < plan->pixels; pixel++)
        frame[pixel] = (uint8_t)between(0, 255);
    if (kind == 7)
        memcpy(frame, frame - plan->pixels, plan->pixels);
    for (uint32_t strokes = kind > 7 ? between(1, 6) : 0; strokes > 0; strokes--)
        draw_stroke(plan, frame);
}

static uint8_t *draw_frames(const kn_plan *plan, uint32_t count) {
    uint8_t *frames = poisoned((size_t)count * plan->pixels);
    for (uint32_t frame = 0; frame < count; frame++)
        draw_frame(plan, frame % 40, frames + (size_t)frame * plan->pixels);
    return frames;
}

static uint64_t *pack(const kn_ops *ops, const kn_plan *plan, const uint8_t *frames,
                      uint32_t count) {
    uint64_t *packed = poisoned((size_t)count * plan->rows * sizeof *packed);
    for (size_t frame = 0; frame < count; frame++)
        ops->binarize(plan, frames + frame * plan->pixels, packed + frame * plan->rows);
    return packed;
}

/* Without deskewing, so that the extreme frames reach the cells as they were drawn. */
static uint64_t *draw_packed(const kn_plan *plan, uint32_t count) {
    kn_plan as_drawn = *plan;
    as_drawn.deskew = 0;
    uint8_t *frames = draw_frames(plan, count);
    uint64_t *packed = pack(&sets[set_count - 1], &as_drawn, frames, count);
    free(frames);
    return packed;
}

/* From none to all of the cells, and never the padding. */
static uint32_t *draw_activity(const kn_plan *plan, uint32_t kind) {
    static const uint32_t thousandths[] = {0, 1, 50, 500, 1000};
    uint32_t *activity = calloc(plan->words, sizeof *activity);
    assert_non_null(activity);
    for (uint32_t cell = 0; cell < plan->cells; cell++)
        activity[cell / 32] |= (uint32_t)(between(0, 999) < thousandths[kind % 5]) << cell % 32;
    return activity;
}

/* Some classes have one extreme throughout, which would overflow a sum that is too narrow. */
static int16_t *draw_weights(const kn_plan *plan, uint32_t classes, int32_t bound) {
    size_t count = kn_weight_count(plan, classes);
    int16_t *weights = poisoned(count * sizeof *weights);
    for (size_t at = 0; at < count; at++) {
        int32_t any = (int32_t)between(0, 2 * KN_TABLE_MAX) - KN_TABLE_MAX;
        weights[at] = (int16_t)(at % 4 == 1 ? bound : at % 4 == 2 ? -bound : any);
    }
    return weights;
}

/* --- Binarize and cells --- */

static void check_binarize(kn_net net) {
    enum { FRAMES = 60 };
    for (uint32_t number = 0; number <= 2 * RANDOM_CASES; number++) {
        kn_model *model = start_case(number, net, 1, 1);
        const kn_plan *plan = &model->plan;
        uint8_t *frames = draw_frames(plan, FRAMES);
        uint64_t *wanted = pack(&reference, plan, frames, FRAMES);
        for (const kn_ops *set = sets; set < sets + set_count; set++) {
            uint64_t *got = pack(set, plan, frames, FRAMES);
            expect_same(set, got, wanted, FRAMES * plan->rows * sizeof *got);
            free(got);
        }
        free(wanted);
        free(frames);
        kn_model_free(model);
    }
}

static void test_binarize(void **state) {
    (void)state;
    check_binarize(KN_NET_LOCAL);
}

static void test_binarize_edges(void **state) {
    (void)state;
    check_binarize(KN_NET_EDGE);
}

typedef struct firing {
    uint32_t frames, first_cell, end_cell;
} firing;

static uint32_t *fire_all(const kn_ops *ops, const kn_model *model, const uint64_t *packed,
                          firing part) {
    const kn_plan *plan = &model->plan;
    const kn_cell_ops *cells = &ops->cells[plan->cell_kind];
    kn_cell_layer layer = {.plan = plan, .cells = &model->cells};
    assert_ok(cells->prepare(&layer, &test_error));
    uint32_t *activity = poisoned((size_t)part.frames * plan->words * sizeof *activity);
    void *scratch = poisoned(layer.scratch_bytes);
    for (size_t first = 0; first < part.frames; first += layer.tile_frames)
        cells->fire(&layer, packed + first * plan->rows,
                    KN_MIN(layer.tile_frames, part.frames - (uint32_t)first), part.first_cell,
                    part.end_cell, activity + first * plan->words, scratch);
    free(scratch);
    kn_free(layer.prepared);
    return activity;
}

/* Returns how many times a cell fired. Outside the part's cells, the poison must stay. */
static size_t check_firing(const kn_model *model, const uint64_t *packed, firing part) {
    size_t words = model->plan.words, fired = 0;
    uint32_t *wanted = fire_all(&reference, model, packed, part);
    for (const kn_ops *set = sets; set < sets + set_count; set++) {
        uint32_t *got = fire_all(set, model, packed, part);
        expect_same(set, got, wanted, part.frames * words * sizeof *got);
        free(got);
    }
    for (size_t frame = 0; frame < part.frames; frame++)
        for (size_t word = part.first_cell / 32; word < part.end_cell / 32; word++)
            fired += count_bits(wanted[frame * words + word]);
    free(wanted);
    return fired;
}

/* A model file may hold any threshold, also one that a cell always passes or never can. */
static void scatter_thresholds(kn_model *model) {
    for (uint32_t cell = 0; cell < model->plan.cells; cell += between(1, 200))
        model->cells.thresholds[cell] = ONE_OF(uint16_t, 0, 1, 127, 128, 8192, UINT16_MAX);
}

/* One frame has a kernel of its own, which must meet every kind of frame. */
static void check_single_frames(const kn_model *model, const uint64_t *packed, uint32_t first) {
    const kn_plan *plan = &model->plan;
    for (size_t frame = 0; frame < 10; frame++)
        check_firing(model, packed + frame * plan->rows, (firing){1, first, first + KN_CELL_TILE});
    check_firing(model, packed + 10 * plan->rows, (firing){1, 0, plan->padded_cells});
}

/* Fires all the cells, then one tile of them. Returns whether any fired. */
static bool check_stream(kn_model *model, uint32_t frames) {
    enum { SAMPLE = 40 };
    const kn_plan *plan = &model->plan;
    uint64_t *packed = draw_packed(plan, SAMPLE + frames);
    assert_ok(kn_cell_kind_of(plan)->condition(model, &reference, packed, SAMPLE, &test_error));
    if (plan->cell_kind == KN_CELLS_PAPER && case_number % 2)
        scatter_thresholds(model);
    const uint64_t *stream = packed + (frames < SAMPLE ? SAMPLE - 1 : SAMPLE) * plan->rows;
    size_t fired = check_firing(model, stream, (firing){frames, 0, plan->padded_cells});
    uint32_t first = between(0, plan->padded_cells / KN_CELL_TILE - 1) * KN_CELL_TILE;
    check_firing(model, packed, (firing){SAMPLE + frames, first, first + KN_CELL_TILE});
    if (plan->cell_kind == KN_CELLS_LOCAL)
        check_single_frames(model, packed, first);
    free(packed);
    return fired > 0;
}

static void check_cells(kn_net net) {
    static const uint32_t counts[] = {530, 1, 2, 7, 8, 9, 16, 17, 31, 33, 70, 127, 250, 257, 500};
    uint32_t cases_that_fired = 0;
    for (uint32_t number = 0; number <= RANDOM_CASES; number++) {
        kn_model *model = start_case(number, net, 2, 1400);
        cases_that_fired += check_stream(model, counts[number * 7 % KN_COUNT(counts)]);
        kn_model_free(model);
    }
    assert_true(cases_that_fired > RANDOM_CASES / 2);
    kn_model *wide = start_case(0, net, 2 * BAND_CELLS + 1, 2 * BAND_CELLS + 1000);
    assert_true(check_stream(wide, 20));
    kn_model_free(wide);
}

static void test_local_cells(void **state) {
    (void)state;
    check_cells(KN_NET_LOCAL);
}

static void test_local_cells_on_edges(void **state) {
    (void)state;
    check_cells(KN_NET_EDGE);
}

static void check_firing_on_pixels(kn_model *model, uint32_t count) {
    const kn_plan *plan = &model->plan;
    uint8_t *frames = draw_frames(plan, count);
    uint64_t *packed = pack(&reference, plan, frames, count);
    assert_ok(kn_local_cells.condition(model, &reference, packed, count, &test_error));
    uint32_t *wanted = fire_all(&reference, model, packed, (firing){count, 0, plan->padded_cells});
    for (const kn_ops *set = sets; set < sets + set_count; set++) {
        const kn_cell_ops *cells = &set->cells[KN_CELLS_LOCAL];
        kn_cell_layer layer = {.plan = plan, .cells = &model->cells};
        assert_ok(cells->prepare(&layer, &test_error));
        uint32_t some = KN_MIN(count, layer.tile_frames) - case_number % 5;
        size_t bytes = (size_t)some * plan->words * sizeof *wanted;
        uint32_t *got = poisoned(bytes);
        uint8_t *exact = copy_of(frames, (size_t)some * plan->pixels);
        void *scratch = poisoned(layer.scratch_bytes);
        assert_true(cells->fire_on_pixels(&layer, exact, some, kn_tier_at(plan, KN_MAIN_TIER), got,
                                          scratch));
        expect_same(set, got, wanted, bytes);
        free(scratch);
        free(exact);
        free(got);
        kn_free(layer.prepared);
    }
    free(wanted);
    free(packed);
    free(frames);
}

static void test_local_cells_on_pixels(void **state) {
    (void)state;
    static const uint32_t sides[][2] = {{28, 28}, {8, 8}, {32, 9}, {17, 40}, {31, 13}};
    for (size_t i = 0; i < KN_COUNT(sides); i++) {
        kn_network network;
        kn_model *model;
        case_number = (uint32_t)i;
        kn_network_defaults(&network, sizeof network, KN_NET_EDGE);
        network.width = sides[i][0];
        network.height = sides[i][1];
        network.shifts = 5 - i % 3 * 2;
        network.cells = 500;
        network.deskew = 0;
        assert_ok(kn_model_allocate(&network, &model, &test_error));
        check_firing_on_pixels(model, i % 2 ? 400 : 512);
        kn_model_free(model);
    }
}

static void test_paper_cells(void **state) {
    (void)state;
    check_cells(KN_NET_PAPER);
}

static void check_thresholds(kn_model *model, uint32_t frames) {
    const kn_plan *plan = &model->plan;
    uint32_t allowed = (uint32_t)(model->network.firing * frames);
    uint64_t *packed = draw_packed(plan, frames);
    assert_ok(reference.set_thresholds(plan, &model->cells, packed, frames, allowed, &test_error));
    for (const kn_ops *set = sets; set < sets + set_count; set++) {
        kn_cells got = {.links = model->cells.links,
                        .thresholds = poisoned(plan->padded_cells * sizeof *got.thresholds)};
        assert_ok(set->set_thresholds(plan, &got, packed, frames, allowed, &test_error));
        expect_same(set, got.thresholds, model->cells.thresholds,
                    plan->cells * sizeof *got.thresholds);
        free(got.thresholds);
    }
    free(packed);
}

static void test_thresholds(void **state) {
    (void)state;
    for (uint32_t number = 0; number <= RANDOM_CASES; number++) {
        kn_model *model = start_case(number, KN_NET_PAPER, 2, 700);
        bool is_small = model->plan.inputs == KN_MIN_SIDE * KN_MIN_SIDE;
        check_thresholds(model, is_small ? 16384 : ONE_OF(uint32_t, 1, 2, 45, 256, 257, 600));
        kn_model_free(model);
    }
}

/* --- Scores and learning --- */

typedef void output_check(const kn_model *model, const uint32_t *activity, uint32_t classes);

static void for_each_activity(output_check *check) {
    for (uint32_t number = 0; number <= RANDOM_CASES; number++) {
        uint32_t classes = (uint32_t[]){10, 1, 16, 17, 40, KN_MAX_CLASSES}[number % 6];
        kn_model *model = start_case(number, KN_NET_LOCAL, 2, classes > 17 ? 1500 : 40000);
        for (uint32_t kind = 0; kind < 2; kind++) {
            uint32_t *activity = draw_activity(&model->plan, number + 2 * kind);
            check(model, activity, classes);
            free(activity);
        }
        kn_model_free(model);
    }
}

static kn_tier draw_tier(const kn_plan *plan) {
    uint32_t cut = between(0, plan->padded_cells / KN_CELL_TILE - 1) * KN_CELL_TILE;
    return ONE_OF(kn_tier, {0, plan->padded_cells}, {cut, plan->padded_cells},
                  {0, cut + KN_CELL_TILE});
}

static void check_score(const kn_model *model, const uint32_t *activity, uint32_t classes) {
    int16_t *table = draw_weights(&model->plan, classes, KN_TABLE_MAX);
    int32_t wanted[KN_MAX_CLASSES];
    kn_tier tier = draw_tier(&model->plan);
    uint32_t active = reference.score(&model->plan, tier, activity, table, classes, wanted);
    for (const kn_ops *set = sets; set < sets + set_count; set++) {
        int32_t *got = poisoned(kn_round_up(classes, KN_CLASS_GROUP) * sizeof *got);
        assert_int_equal(set->score(&model->plan, tier, activity, table, classes, got), active);
        expect_same(set, got, wanted, classes * sizeof *got);
        free(got);
    }
    free(table);
}

static void check_nudge(const kn_model *model, const uint32_t *activity, uint32_t classes) {
    size_t bytes = kn_weight_count(&model->plan, classes) * sizeof(int16_t);
    int16_t *before = draw_weights(&model->plan, classes, KN_TABLE_MAX - 1);
    int16_t *wanted = copy_of(before, bytes);
    kn_lesson update = {(int16_t)(between(0, 3) ? (int)between(0, classes - 1) : KN_NO_CLASS),
                        (int16_t)(between(0, 3) ? (int)between(0, classes - 1) : KN_NO_CLASS)};
    kn_tier tier = draw_tier(&model->plan);
    reference.nudge(&model->plan, tier, activity, update, wanted);
    for (const kn_ops *set = sets; set < sets + set_count; set++) {
        int16_t *got = copy_of(before, bytes);
        set->nudge(&model->plan, tier, activity, update, got);
        expect_same(set, got, wanted, bytes);
        free(got);
    }
    free(wanted);
    free(before);
}

/* The frames before this one are its bits, turned round by a word more each. */
static void check_overlap(const kn_model *model, const uint32_t *activity, uint32_t classes) {
    enum { FRAMES = 5 };
    const kn_plan *plan = &model->plan;
    uint32_t *frames = poisoned((size_t)FRAMES * plan->words * sizeof *frames);
    for (uint32_t at = 0; at < FRAMES * plan->words; at++)
        frames[at] = activity[(at + at / plan->words) % plan->words];
    uint32_t frame = classes % FRAMES, wanted[FRAMES] = {0};
    kn_tier tier = draw_tier(plan);
    reference.overlap(plan, tier, frames, frame, wanted);
    for (const kn_ops *set = sets; set < sets + set_count; set++) {
        uint32_t got[FRAMES] = {0};
        set->overlap(plan, tier, frames, frame, got);
        expect_same(set, got, wanted, sizeof got);
    }
    free(frames);
}

/* The weights after a reward and a punishment, followed by their table. */
static int16_t *reinforced(const kn_ops *ops, const kn_model *model, const uint32_t *activity,
                           const int16_t *before, uint32_t classes) {
    const kn_plan *plan = &model->plan;
    size_t count = kn_weight_count(plan, classes);
    int16_t *weights = poisoned(2 * count * sizeof *weights), *table = weights + count;
    for (size_t at = 0; at < count; at++) {
        weights[at] = before[at];
        table[at] = kn_paper_strength(plan, model->tanh_table, before[at]);
    }
    for (uint32_t lesson = 0; lesson < 4; lesson++) {
        uint64_t key = kn_key(case_number, KN_FOR_PLASTICITY, lesson);
        ops->reinforce(plan, activity, key, kn_draw_below(key, 0, classes), lesson % 2,
                       model->tanh_table, weights, table);
    }
    return weights;
}

static void check_reinforce(const kn_model *model, const uint32_t *activity, uint32_t classes) {
    int16_t *before = draw_weights(&model->plan, classes, INT16_MAX);
    int16_t *wanted = reinforced(&reference, model, activity, before, classes);
    for (const kn_ops *set = sets; set < sets + set_count; set++) {
        int16_t *got = reinforced(set, model, activity, before, classes);
        expect_same(set, got, wanted, 2 * kn_weight_count(&model->plan, classes) * sizeof *got);
        free(got);
    }
    free(wanted);
    free(before);
}

static void test_most_cells(void **state) {
    (void)state;
    kn_model *model = start_case(0, KN_NET_LOCAL, KN_MAX_CELLS, KN_MAX_CELLS);
    uint32_t *activity = draw_activity(&model->plan, 2);
    check_score(model, activity, 1);
    free(activity);
    kn_model_free(model);
}

static void test_score(void **state) {
    (void)state;
    for_each_activity(check_score);
}

static void test_nudge(void **state) {
    (void)state;
    for_each_activity(check_nudge);
}

static void test_overlap(void **state) {
    (void)state;
    for_each_activity(check_overlap);
}

static void test_reinforce(void **state) {
    (void)state;
    for_each_activity(check_reinforce);
}

/* --- Choosing a set --- */

static void test_auto_is_the_widest_set(void **state) {
    (void)state;
    kn_ops ops;
    assert_ok(kn_ops_vector(&ops, "auto", &test_error));
    assert_string_equal(ops.name, sets[set_count - 1].name);
    assert_refused(kn_ops_vector(&ops, "avx3", &test_error), KN_ERR_ARGUMENT, "not 'avx3'");
}

static int find_sets(void **state) {
    (void)state;
    static const char *const names[] = {"portable", "avx2", "avx512"};
    kn_ops_reference(&reference);
    fill_ops(&sets[0]);
    sets[set_count++].name = "portable at 64 bytes";
    for (size_t i = 0; i < KN_COUNT(names); i++) {
        kn_status status = kn_ops_vector(&sets[set_count], names[i], &test_error);
        if (i > 0 && status != KN_OK) {
            assert_refused(status, KN_ERR_UNAVAILABLE, "which this processor lacks");
            print_message("skipped: %s\n", test_error.message);
            continue;
        }
        assert_ok(status);
        assert_string_equal(sets[set_count++].name, names[i]);
    }
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_binarize),
        cmocka_unit_test(test_binarize_edges),
        cmocka_unit_test(test_local_cells),
        cmocka_unit_test(test_local_cells_on_edges),
        cmocka_unit_test(test_local_cells_on_pixels),
        cmocka_unit_test(test_paper_cells),
        cmocka_unit_test(test_thresholds),
        cmocka_unit_test(test_score),
        cmocka_unit_test(test_most_cells),
        cmocka_unit_test(test_nudge),
        cmocka_unit_test(test_overlap),
        cmocka_unit_test(test_reinforce),
        cmocka_unit_test(test_auto_is_the_widest_set),
    };
    return run_all_tests(tests, find_sets, NULL);
}
