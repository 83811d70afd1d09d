#include "producers/fields/homography.h"

kn_homography kn_similarity(kn_point from, kn_point to, kn_point turn) {
    return (kn_homography){{{turn.x, -turn.y, to.x - turn.x * from.x + turn.y * from.y},
                            {turn.y, turn.x, to.y - turn.y * from.x - turn.x * from.y},
                            {0, 0, 1}}};
}

kn_homography kn_compose(kn_homography second, kn_homography first) {
    kn_homography product = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int i = 0; i < 3; i++)
                product.m[row][column] += second.m[row][i] * first.m[i][column];
    return product;
}

kn_homography kn_homography_onto(const kn_point corners[4]) {
    kn_point a = corners[0], b = corners[1], c = corners[2], d = corners[3];
    kn_point right = {b.x - c.x, b.y - c.y}, bottom = {d.x - c.x, d.y - c.y};
    kn_point skew = {a.x - b.x + c.x - d.x, a.y - b.y + c.y - d.y}; /* 0 for a parallelogram */
    double area = right.x * bottom.y - right.y * bottom.x;
    double g = (skew.x * bottom.y - skew.y * bottom.x) / area;
    double h = (right.x * skew.y - right.y * skew.x) / area;
    return (kn_homography){{{b.x * (1 + g) - a.x, d.x * (1 + h) - a.x, a.x},
                            {b.y * (1 + g) - a.y, d.y * (1 + h) - a.y, a.y},
                            {g, h, 1}}};
}

/* --- Fitting. The unknowns are departures from the identity. --- */

enum { RIGHT, DOWN, ZOOM, TURN, STRETCH, SHEAR, TILT_X, TILT_Y, UNKNOWNS };

/* What a departure costs, beside a match's squared error. */
#define SIMILARITY_COST 1e-6
#define DISTORTION_COST 4e-3

/* The normal equations, each with its right-hand side last. */
typedef double equations[UNKNOWNS][UNKNOWNS + 1];

static void add_equation(equations sums, const double terms[UNKNOWNS + 1]) {
    for (int row = 0; row < UNKNOWNS; row++)
        for (int column = 0; column <= UNKNOWNS; column++)
            sums[row][column] += terms[row] * terms[column];
}

/* They are positive definite, so no pivot need be sought. */
static void solve(equations sums, double unknowns[UNKNOWNS]) {
    for (int pivot = 0; pivot < UNKNOWNS; pivot++)
        for (int row = 0; row < UNKNOWNS; row++) {
            double factor = row == pivot ? 0 : sums[row][pivot] / sums[pivot][pivot];
            for (int column = 0; column <= UNKNOWNS; column++)
                sums[row][column] -= factor * sums[pivot][column];
        }
    for (int i = 0; i < UNKNOWNS; i++)
        unknowns[i] = sums[i][UNKNOWNS] / sums[i][i];
}

kn_homography kn_homography_fit(const kn_match *matches, size_t count, kn_point centre,
                                double radius) {
    kn_homography to_unit = kn_similarity(centre, (kn_point){0}, (kn_point){1 / radius, 0});
    equations sums = {0};
    for (int i = 0; i < UNKNOWNS; i++)
        sums[i][i] = i < STRETCH ? SIMILARITY_COST : DISTORTION_COST;
    for (size_t i = 0; i < count; i++) {
        kn_point p = kn_project(&to_unit, matches[i].from), q = kn_project(&to_unit, matches[i].to);
        add_equation(sums,
                     (double[]){1, 0, p.x, -p.y, p.x, p.y, -q.x * p.x, -q.x * p.y, q.x - p.x});
        add_equation(sums,
                     (double[]){0, 1, p.y, p.x, -p.y, p.x, -q.y * p.x, -q.y * p.y, q.y - p.y});
    }
    double u[UNKNOWNS];
    solve(sums, u);
    kn_homography fit = {{{1 + u[ZOOM] + u[STRETCH], u[SHEAR] - u[TURN], u[RIGHT]},
                          {u[SHEAR] + u[TURN], 1 + u[ZOOM] - u[STRETCH], u[DOWN]},
                          {u[TILT_X], u[TILT_Y], 1}}};
    return kn_compose(kn_scaling(radius, radius, centre.x, centre.y), kn_compose(fit, to_unit));
}
