// Edge planes. A thread walks down a column twice: for the strongest gradient, and then for a bit
// of each row. The warp then turns columns into rows.
#pragma once

#include "cuda/stages/network.cuh"
#include "cuda/stages/warp.cuh"

namespace kn {

// Sobel's filter, a row further down at each step.
class gradient_walk {
  public:
    __device__ gradient_walk(const kn_plan &plan, const uint8_t *frame, uint32_t x, uint32_t top)
        : width_(plan.width), last_row_(plan.pixels - plan.width), row_(top * plan.width),
          left_(frame + KN_MAX(x, 1) - 1), middle_(frame + x),
          right_(frame + KN_MIN(x + 1, plan.width - 1)),
          above_(filter(row_ - KN_MIN(row_, width_))), here_(filter(row_)) {
    }

    __device__ int2 next() {
        row_ = min(row_ + width_, last_row_);
        const int2 below = filter(row_);
        const int2 gradient = {above_.x + 2 * here_.x + below.x, below.y - above_.y};
        above_ = here_;
        here_ = below;
        return gradient;
    }

  private:
    // The difference and the sum along a row.
    __device__ int2 filter(uint32_t row) const {
        const int32_t left = left_[row], right = right_[row];
        return {right - left, left + 2 * middle_[row] + right};
    }

    const uint32_t width_, last_row_;
    uint32_t row_;
    const uint8_t *const left_, *const middle_, *const right_;
    int2 above_, here_;
};

KN_DEVICE int32_t strongest_gradient(const kn_plan &plan, const uint8_t *frame) {
    int32_t strongest = 0;
    for (uint32_t x = threadIdx.x % 32; x < plan.width; x += 32) {
        gradient_walk walk(plan, frame, x, 0);
#pragma unroll 4
        for (uint32_t y = 0; y < plan.height; y++) {
            const int2 gradient = walk.next();
            strongest = max(strongest, kn_edge_strength(abs(gradient.x), abs(gradient.y)));
        }
    }
    return warp_max(strongest);
}

// Each test of the reference is a difference, and its sign is shifted in.
KN_DEVICE void push_sign(uint32_t &bits, int32_t difference) {
    bits = __funnelshift_l(difference, bits, 1);
}

// Up to 32 by 32 pixels. Thread y gets row y of them.
KN_DEVICE kn_edge_row classify_square(const kn_plan &plan, const uint8_t *frame, uint32_t left,
                                      uint32_t top, int32_t threshold) {
    const uint32_t column = left + threadIdx.x % 32, rows = KN_MIN(32, plan.height - top);
    gradient_walk walk(plan, frame, KN_MIN(column, plan.width - 1), top);
    uint32_t strong = 0, horizontal = 0, vertical = 0, diagonal = 0, leftward = 0, upward = 0;
#pragma unroll 4
    for (uint32_t row = 0; row < rows; row++) {
        const int2 gradient = walk.next();
        const int32_t x = abs(gradient.x), y = abs(gradient.y);
        push_sign(strong, threshold - 1 - kn_edge_strength(x, y));
        push_sign(horizontal, 8 * y - 7 * x);
        push_sign(vertical, 8 * x - 7 * y);
        push_sign(diagonal, max(x, y) - 16 * min(x, y));
        push_sign(leftward, gradient.x);
        push_sign(upward, gradient.y);
    }
    strong = column < plan.width ? strong : 0;
    const auto by_row = [&](uint32_t bits) {
        return uint64_t{transposed(__brev(bits) >> (32 - rows))};
    };
    return {by_row(horizontal & strong), by_row(vertical & strong), by_row(diagonal & strong),
            by_row(leftward), by_row(upward)};
}

KN_DEVICE void pack_edges(const kn_plan &plan, const uint8_t *frame, uint64_t *packed) {
    const int32_t threshold = kn_edge_threshold(&plan, strongest_gradient(plan, frame));
    for (uint32_t top = 0; top < plan.height; top += 32) {
        kn_edge_row row = {};
        for (uint32_t left = 0; left < plan.width; left += 32)
            row = kn_join_edge_rows(row, classify_square(plan, frame, left, top, threshold), left);
        if (const uint32_t y = top + threadIdx.x % 32; y < plan.height)
            kn_write_edge_row(row, packed + y, plan.height);
    }
}

} // namespace kn
