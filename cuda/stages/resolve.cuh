// The `local` rule is serial: whether a frame updates depends on every update before it. But an
// update by frame i moves frame j's scores by just the number of cells that they share. So all
// frames are scored at once, the overlaps are counted at once, and one block then walks from update
// to update, mending the later scores. It finds exactly the updates that the serial rule makes.
#pragma once

#include "cuda/stages/bit_product.cuh"
#include "cuda/stages/network.cuh"

namespace kn {

KN_DEVICE uint32_t *overlaps_of(const network &net, const kn_span &span, uint32_t tier,
                                uint32_t frame) {
    return net.tiers[tier].overlaps + frame_index(net, span, frame) * KN_TICK +
           span.sequence % KN_TICK;
}

// The items are the squares on and above the diagonal, column by column.
KN_DEVICE void overlap(const network &net, const kn_span &span, uint32_t tier, uint32_t item) {
    uint32_t square_column = 0;
    while (item > square_column)
        item -= ++square_column;
    const uint32_t warp = threadIdx.x / 32, g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    const uint32_t first_row = item * overlap_side + warp / 4 * 32;
    const uint32_t first_column = square_column * overlap_side + warp % 4 * 32;
    if (first_row > first_column || first_column >= span.count)
        return;
    const uint4 *activity = reinterpret_cast<const uint4 *>(activity_of(net, span, 0)) + t;
    const uint32_t row_quads = net.plan.words / 4, last = span.count - 1;
    bit_product shared_cells;
    const kn_tier cells = kn_tier_at(&net.plan, tier);
    for (uint32_t at = cells.first / 128; at < cells.end / 128; at += 4) {
        uint4 rows[4], columns[4];
#pragma unroll
        for (uint32_t i = 0; i < 4; i++) {
            rows[i] = activity[KN_MIN(first_row + i * 8 + g, last) * row_quads + at];
            columns[i] = activity[KN_MIN(first_column + i * 8 + g, last) * row_quads + at];
        }
        shared_cells.add(rows, columns);
    }
#pragma unroll
    for (uint32_t i = 0; i < 4; i++)
#pragma unroll
        for (uint32_t j = 0; j < 8; j++) {
            const uint32_t row = first_row + i * 8 + g,
                           column = first_column + j / 2 * 8 + t * 2 + j % 2;
            if (row < column && column <= last)
                overlaps_of(net, span, tier, row)[column] = shared_cells.count(i, j / 2, j % 2);
        }
}

// Frames take turns in groups of 32, a frame a thread of the group's warp. Between its turns a warp
// brings its next group's scores up to date with the updates found meanwhile.
struct resolve_words {
    update updates[KN_TICK];
    uint32_t counts[2]; // after even and odd turns
};

constexpr uint32_t resolve_pitch = block_threads + 1; // a frame's classes lie in different banks
constexpr uint32_t updates_at_once = 8;

// `near`: the scores of the groups in hand are in shared memory. With many classes they do not fit.
template <bool near> class resolver {
  public:
    __device__ resolver(const network &net, const kn_span &span, uint32_t tier,
                        resolve_words &words)
        : net_(net), span_(span), words_(words), overlaps_(overlaps_of(net, span, tier, 0)),
          first_scores_(net.tiers[tier].scores), lane_(threadIdx.x % 32) {
    }

    // Returns how many updates it found.
    __device__ __forceinline__ uint32_t run() {
        const kn_lesson second = read_lesson(threadIdx.x + block_threads);
        take_up(threadIdx.x, read_lesson(threadIdx.x));
        uint32_t count = 0;
        for (uint32_t turn = 0; turn * 32 < span_.count; turn++) {
            const uint32_t group = frame_ / 32;
            if (group == turn) {
                while (applied_ < count)
                    catch_up(count);
                count = take_turn(count);
                if (lane_ == 0)
                    words_.counts[turn % 2] = count;
            } else if (group < turn && group < block_warps) {
                take_up(frame_ + block_threads, second);
            } else if (group > turn && group * 32 < span_.count) {
                if (group == turn + 2)
                    prefetch_overlaps();
                if (applied_ + (group > turn + 2 ? updates_at_once : 1) <= count)
                    catch_up(count);
            }
            __syncthreads();
            count = words_.counts[turn % 2];
        }
        return count;
    }

  private:
    static constexpr uint32_t pitch = near ? resolve_pitch : KN_TICK;

    __device__ kn_lesson read_lesson(uint32_t frame) const {
        return frame < span_.count ? lesson_of(net_, span_, frame)
                                   : kn_lesson{KN_NO_CLASS, KN_NO_CLASS};
    }

    __device__ int32_t *scores() const {
        return near ? reinterpret_cast<int32_t *>(&words_ + 1) + threadIdx.x
                    : first_scores_ + frame_;
    }

    __device__ void take_up(uint32_t frame, kn_lesson lesson) {
        frame_ = frame;
        lesson_ = lesson;
        applied_ = 0;
        margin_ = kn_local_margin(&net_.plan, first_scores_[KN_MAX_CLASSES * KN_TICK + frame]);
        for (uint32_t first = 0; near && first < span_.classes; first += output_classes) {
            int32_t held[output_classes];
#pragma unroll
            for (uint32_t i = 0; i < output_classes; i++)
                held[i] = first_scores_[(first + i) * KN_TICK + frame];
#pragma unroll
            for (uint32_t i = 0; i < output_classes; i++)
                scores()[(first + i) * pitch] = held[i];
        }
    }

    // What this group's turn may need, into L1: its overlaps with itself and with the group before.
    __device__ void prefetch_overlaps() const {
        for (uint32_t row = frame_ - 32; row <= KN_MIN(frame_, span_.count - 1); row += 32)
            prefetch(overlaps_ + row * KN_TICK + frame_ - lane_);
    }

    __device__ int32_t shared_with(uint32_t earlier) const {
        return earlier < frame_ && frame_ < span_.count ? overlaps_[earlier * KN_TICK + frame_] : 0;
    }

    // Only this thread writes its scores. In shared memory an atomic is still the quicker, as
    // nothing waits for its result.
    __device__ void mend(kn_lesson moved, int32_t shared_cells) const {
        const auto add = [](int32_t &score, int32_t step) {
            near ? atomicAdd(&score, step) : score += step;
        };
        if (moved.up != KN_NO_CLASS)
            add(scores()[moved.up * pitch], shared_cells);
        add(scores()[moved.down * pitch], -shared_cells);
    }

    __device__ void catch_up(uint32_t count) {
        int32_t shared_cells[updates_at_once];
#pragma unroll
        for (uint32_t i = 0; i < updates_at_once; i++)
            shared_cells[i] =
                applied_ + i < count ? shared_with(words_.updates[applied_ + i].frame) : 0;
#pragma unroll
        for (uint32_t i = 0; i < updates_at_once; i++)
            if (applied_ + i < count)
                mend(words_.updates[applied_ + i].classes, shared_cells[i]);
        applied_ = KN_MIN(applied_ + updates_at_once, count);
    }

    __device__ int32_t best_other(uint32_t subject) const {
        int32_t best = INT32_MIN;
        for (uint32_t first = 0; first < span_.classes; first += output_classes)
#pragma unroll
            for (uint32_t other = first; other < first + output_classes; other++) {
                const int32_t score = scores()[other * pitch];
                best = max(best, other != subject && other < span_.classes ? score : INT32_MIN);
            }
        return best;
    }

    // Unless classes tie for it, the rival is the one that has the best other score.
    __device__ uint32_t rival_of(uint32_t owner, uint32_t subject, int32_t best) const {
        const int32_t *theirs = scores() - lane_ + owner;
        const uint32_t level = __ballot_sync(
            whole_warp, lane_ < span_.classes && lane_ != subject && theirs[lane_ * pitch] == best);
        if (span_.classes <= 32 && (level & (level - 1)) == 0)
            return 31 - __clz(level);
        return kn_local_rival(&net_.plan, span_.sequence + frame_ - lane_ + owner, theirs, pitch,
                              span_.classes, subject);
    }

    __device__ uint32_t take_turn(uint32_t count) {
        const bool has_lesson = !kn_lesson_is_empty(lesson_);
        const uint32_t subject = has_lesson ? kn_local_subject(lesson_) : 0;
        for (uint32_t start = 0;; count++) {
            __syncwarp();
            const int32_t best = best_other(subject);
            const bool is_due = has_lesson && lane_ >= start &&
                                kn_local_is_due(lesson_, scores()[subject * pitch] - best, margin_);
            const uint32_t due = __ballot_sync(whole_warp, is_due);
            if (!due)
                return count;
            const uint32_t owner = __ffs(due) - 1, frame = frame_ - lane_ + owner;
            const int32_t shared_cells = shared_with(frame);
            const kn_lesson lesson = {int16_t(__shfl_sync(whole_warp, lesson_.up, owner)),
                                      int16_t(__shfl_sync(whole_warp, lesson_.down, owner))};
            const kn_lesson moved =
                kn_local_update(lesson, rival_of(owner, kn_local_subject(lesson),
                                                 __shfl_sync(whole_warp, best, owner)));
            if (lane_ > owner)
                mend(moved, shared_cells);
            if (lane_ == owner)
                words_.updates[count] = {frame, moved};
            start = owner + 1;
        }
    }

    const network &net_;
    const kn_span span_;
    resolve_words &words_;
    const uint32_t *overlaps_;
    int32_t *const first_scores_;
    const uint32_t lane_;
    uint32_t frame_, applied_;
    kn_lesson lesson_;
    int32_t margin_;
};

KN_DEVICE void resolve(const network &net, const kn_span &span, uint32_t tier, uint8_t *shared) {
    resolve_words &words = *reinterpret_cast<resolve_words *>(shared);
    const uint32_t count = span.classes <= net.resolve_classes
                               ? resolver<true>(net, span, tier, words).run()
                               : resolver<false>(net, span, tier, words).run();
    for (uint32_t i = threadIdx.x; i < count; i += block_threads)
        net.tiers[tier].updates[i] = words.updates[i];
    if (threadIdx.x == 0)
        *net.tiers[tier].update_count = count;
}

} // namespace kn
