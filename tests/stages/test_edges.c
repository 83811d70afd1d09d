/* What edge planes mean, on the scalar reference. test_ops.c holds the kernels to it. */
#include <math.h>
#include <string.h>

#include "producers/pen/pen.h"
#include "stages/network.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"

enum { SIDE = 28, PIXELS = SIDE * SIDE, ROWS = KN_EDGE_PLANES * SIDE, DIGITS = 40 };

static kn_plan plan_with(const char *changes) {
    kn_plan plan;
    kn_network network = rig_network(KN_NET_EDGE, changes);
    assert_ok(kn_network_check(&network, &test_error));
    kn_plan_make(&network, &plan);
    return plan;
}

/* A bit for each plane. */
static uint32_t planes_at(const uint64_t *packed, uint32_t x, uint32_t y) {
    uint32_t planes = 0;
    for (uint32_t plane = 0; plane < KN_EDGE_PLANES; plane++)
        planes |= (uint32_t)(packed[plane * SIDE + y] >> x & 1) << plane;
    return planes;
}

static void a_gradient_is_in_the_planes_within_41_degrees_of_it(void **state) {
    (void)state;
    kn_plan plan = plan_with("deskew=0 edges=1");
    for (int degrees = 0; degrees < 360; degrees += 9) {
        uint8_t frame[PIXELS];
        uint64_t packed[ROWS];
        double across = 60 * cos(degrees * M_PI / 180), down = 60 * sin(degrees * M_PI / 180);
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                frame[y * SIDE + x] = (uint8_t)kn_clamp(
                    (int32_t)lround(128 + (x - 14) * across + (y - 14) * down), 0, 255);
        kn_edge_planes.binarize(&plan, frame, packed);
        uint32_t wanted = 0;
        for (int plane = 0; plane < KN_EDGE_PLANES; plane++)
            wanted |= (uint32_t)(cos((degrees - 45 * plane) * M_PI / 180) > cos(41 * M_PI / 180))
                      << plane;
        assert_int_equal(planes_at(packed, 14, 14), wanted);
    }
}

static void brightness_and_contrast_do_not_matter_and_dark_ink_swaps_planes(void **state) {
    (void)state;
    kn_plan plan = plan_with("deskew=0");
    for (uint32_t digit = 0; digit < DIGITS; digit++) {
        uint8_t faint[PIXELS], bright[PIXELS], dark[PIXELS];
        uint64_t packed[3][ROWS], any = 0;
        kn_pen_draw(1, digit, SIDE, SIDE, faint);
        for (size_t at = 0; at < PIXELS; at++) {
            faint[at] /= 4;
            bright[at] = (uint8_t)(60 + 3 * faint[at]);
            dark[at] = (uint8_t)(255 - faint[at]);
        }
        kn_edge_planes.binarize(&plan, faint, packed[0]);
        kn_edge_planes.binarize(&plan, bright, packed[1]);
        kn_edge_planes.binarize(&plan, dark, packed[2]);
        assert_memory_equal(packed[0], packed[1], sizeof packed[0]);
        for (size_t row = 0; row < ROWS; row++) {
            assert_int_equal(packed[0][row], packed[2][(row + ROWS / 2) % ROWS]);
            any |= packed[0][row];
        }
        assert_true(any);
    }
}

static void weak_edges_and_the_noise_of_a_flat_frame_are_left_out(void **state) {
    (void)state;
    static const struct {
        uint8_t weak, strong;
        bool counts;
    } steps[] = {{30, 200, true}, {29, 200, false}, {2, 0, true}, {1, 0, false}};
    kn_plan plan = plan_with("deskew=0 edges=15");
    for (size_t i = 0; i < KN_COUNT(steps); i++) {
        uint8_t frame[PIXELS];
        uint64_t packed[ROWS];
        for (size_t at = 0; at < PIXELS; at++)
            frame[at] = (uint8_t)(20 + (at % SIDE > 5) * steps[i].weak +
                                  (at % SIDE > 20) * steps[i].strong);
        kn_edge_planes.binarize(&plan, frame, packed);
        assert_int_equal(planes_at(packed, 5, 9), steps[i].counts);
        assert_int_equal(planes_at(packed, 0, 0) | planes_at(packed, SIDE - 1, SIDE - 1), 0);
    }
}

static void grey_planes_follow_the_edges(void **state) {
    (void)state;
    kn_plan both = plan_with("levels=10"), edges = plan_with(""),
            greys = plan_with("levels=2 edges=0");
    uint8_t frame[PIXELS];
    uint64_t together[10 * SIDE], apart[10 * SIDE];
    kn_pen_draw(1, 0, SIDE, SIDE, frame);
    kn_edge_planes.binarize(&both, frame, together);
    kn_edge_planes.binarize(&edges, frame, apart);
    kn_grey_planes.binarize(&greys, frame, apart + ROWS);
    assert_memory_equal(together, apart, sizeof together);
}

static void a_digit_is_drawn_again_from_its_edges(void **state) {
    (void)state;
    kn_plan plan = plan_with("deskew=0");
    for (uint32_t digit = 0; digit < DIGITS; digit++) {
        uint8_t frame[PIXELS], again[PIXELS];
        uint64_t packed[ROWS];
        uint32_t both = 0, either = 0;
        kn_pen_draw(1, digit, SIDE, SIDE, frame);
        kn_edge_planes.binarize(&plan, frame, packed);
        kn_edge_planes.unpack(&plan, (const uint8_t *)packed, again);
        for (size_t at = 0; at < PIXELS; at++) {
            both += frame[at] > 127 && again[at] > 127;
            either += frame[at] > 127 || again[at] > 127;
        }
        assert_in_range(100 * both / KN_MAX(either, 1), 60, 100);
    }
}

static void settings_that_do_not_go_together_are_refused(void **state) {
    (void)state;
    static const char *const refusals[][2] = {
        {"levels=2", "use 10 for that many grey levels"},
        {"levels=9 height=57", "at most 512"},
        {"cell-kind=paper", "cell-kind local"},
        {"edges=0 levels=9", "1 to 8"},
        {"early-cells=500", "multiple of 512"},
        {"early-cells=512 cells=512", "fewer than the 512"},
        {"early-cells=512 rule=paper", "rule local"},
    };
    for (size_t i = 0; i < KN_COUNT(refusals); i++) {
        kn_network network = rig_network(KN_NET_EDGE, refusals[i][0]);
        assert_int_not_equal(kn_network_check(&network, &test_error), KN_OK);
        assert_non_null(strstr(test_error.message, refusals[i][1]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gradient_is_in_the_planes_within_41_degrees_of_it),
        cmocka_unit_test(brightness_and_contrast_do_not_matter_and_dark_ink_swaps_planes),
        cmocka_unit_test(weak_edges_and_the_noise_of_a_flat_frame_are_left_out),
        cmocka_unit_test(grey_planes_follow_the_edges),
        cmocka_unit_test(a_digit_is_drawn_again_from_its_edges),
        cmocka_unit_test(settings_that_do_not_go_together_are_refused),
    };
    return run_all_tests(tests, NULL, NULL);
}
