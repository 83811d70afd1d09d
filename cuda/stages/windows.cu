// The detector's networks on the card, by the network's own edge and cell bodies. These are plain
// launches: each search has its stream, and waits for its scores.
#include <new>

#include "cuda/prelude.cuh"

#include "cuda/backend.h"
#include "cuda/stages/edges.cuh"
#include "cuda/stages/parts.cuh"
#include "cuda/stages/sliced_cells.cuh"

namespace kn {
namespace {

constexpr uint32_t most_windows = 1024, warps_for_edges = 4, score_threads = 256;

__global__ void find_edges(network net, uint32_t count) {
    __shared__ uint8_t pixels[warps_for_edges][KN_WINDOW_PIXELS];
    const uint32_t warp = threadIdx.x / 32, window = blockIdx.x * warps_for_edges + warp;
    if (window >= count)
        return;
    const auto *words =
        reinterpret_cast<const uint32_t *>(net.host_frames + size_t{window} * net.plan.pixels);
    for (uint32_t at = threadIdx.x % 32; at < net.plan.pixels / 4; at += 32)
        memcpy(pixels[warp] + 4 * at, words + at, 4);
    __syncwarp();
    pack_edges(net.plan, pixels[warp],
               reinterpret_cast<uint64_t *>(net.packed + size_t{window} * net.packed_words));
}

__global__ __launch_bounds__(block_threads) void fire_cells(network net, kn_span span) {
    extern __shared__ uint4 grid[];
    sliced_cells(net, span, gridDim.x, blockIdx.x, reinterpret_cast<uint8_t *>(grid));
}

// A block for each window, and a thread for each output of every so many words of cells.
__global__ void sum_scores(network net, const int16_t *table, kn_scores bias, kn_scores *scores) {
    __shared__ int32_t sums[KN_CLASS_GROUP];
    const uint32_t output = threadIdx.x % KN_CLASS_GROUP;
    const uint32_t *activity = net.activity + size_t{blockIdx.x} * net.plan.words;
    if (threadIdx.x < KN_CLASS_GROUP)
        sums[output] = bias.of[output];
    __syncthreads();
    int32_t sum = 0;
    for (uint32_t word = threadIdx.x / KN_CLASS_GROUP; word < net.plan.words;
         word += score_threads / KN_CLASS_GROUP)
        for (uint32_t bits = activity[word]; bits; bits &= bits - 1)
            sum += table[(32 * word + __ffs(bits) - 1) * KN_CLASS_GROUP + output];
    atomicAdd(&sums[output], sum);
    __syncthreads();
    if (threadIdx.x < KN_CLASS_GROUP)
        scores[blockIdx.x].of[output] = sums[output];
}

// One thread's copy of a detector, and its buffers.
class window_scorer {
  public:
    explicit window_scorer(const kn_detector &detector)
        : card_(card_index(detector.device.card)), cells_version_(detector.cells_version) {
    }

    ~window_scorer() {
        if (stream_)
            cudaStreamDestroy(stream_);
    }

    int card() const {
        return card_;
    }

    bool serves(const kn_detector &detector) const {
        return card_ == card_index(detector.device.card) &&
               cells_version_ == detector.cells_version;
    }

    kn_status open(const kn_detector &detector, kn_error *error) {
        kn::card found;
        KN_TRY(find_card(&found, error));
        KN_CUDA_TRY(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking),
                    "starting a search");
        KN_TRY(memory_.on_host(&windows_, size_t{most_windows} * KN_WINDOW_PIXELS, error));
        KN_TRY(memory_.on_host(&scores_, most_windows, error));
        for (uint32_t role = 0; role < KN_ROLES; role++)
            KN_TRY(lay_out(detector.networks[role], found, nets_[role], &tables_[role], error));
        return KN_OK;
    }

    kn_status score(const kn_detector &detector, kn_window_role role, const uint8_t *windows,
                    uint32_t count, kn_scores *scores, kn_error *error) {
        const network &net = nets_[role];
        kn_span span{};
        span.count = count;
        KN_TRY(refresh_tables(detector, error));
        memcpy(windows_, windows, size_t{count} * net.plan.pixels);
        find_edges<<<kn_ceil_div(count, warps_for_edges), 32 * warps_for_edges, 0, stream_>>>(
            net, count);
        fire_cells<<<sliced_items(net, span), block_threads, shared_bytes(net), stream_>>>(net,
                                                                                           span);
        sum_scores<<<count, score_threads, 0, stream_>>>(net, tables_[role],
                                                         detector.networks[role].bias, scores_);
        KN_CUDA_TRY(cudaGetLastError(), "starting on a picture's windows");
        KN_CUDA_TRY(cudaStreamSynchronize(stream_), "scoring a picture's windows");
        memcpy(scores, scores_, count * sizeof *scores);
        return KN_OK;
    }

  private:
    static size_t shared_bytes(const network &net) {
        return sliced_words(net.plan) * sizeof(uint32_t);
    }

    static size_t table_entries(const kn_plan &plan) {
        return kn_weight_count(&plan, KN_CLASS_GROUP);
    }

    kn_status lay_out(const kn_window_network &from, const kn::card &found, network &net,
                      int16_t **table, kn_error *error) {
        net.plan = from.plan;
        net.slot_frames = most_windows;
        net.packed_words = 2 * net.plan.rows;
        net.wanted_items = found.blocks;
        net.host_frames = windows_;
        const size_t quads = gpu_sliced_cells.quads(net);
        uint4 *staged, *cells;
        KN_TRY(memory_.on_host(&staged, quads, error));
        KN_TRY(memory_.on_card(&cells, quads, error));
        gpu_sliced_cells.lay_out(net, from.cells, reinterpret_cast<uint32_t *>(staged));
        KN_TRY(memory_.copy(cells, staged, quads * sizeof *cells, error));
        net.cells = cells;
        KN_TRY(memory_.on_card(&net.packed, size_t{most_windows} * net.packed_words, error));
        KN_TRY(memory_.on_card(&net.activity, size_t{most_windows} * net.plan.words, error));
        return memory_.on_card(table, table_entries(net.plan), error);
    }

    kn_status refresh_tables(const kn_detector &detector, kn_error *error) {
        for (uint32_t role = 0; version_ != detector.version && role < KN_ROLES; role++)
            KN_TRY(memory_.copy(tables_[role], detector.networks[role].table,
                                table_entries(nets_[role].plan) * sizeof(int16_t), error));
        version_ = detector.version;
        return KN_OK;
    }

    const int card_;
    const uint64_t cells_version_;
    uint64_t version_ = 0;
    card_memory memory_;
    cudaStream_t stream_ = nullptr;
    uint8_t *windows_ = nullptr; // these two are pinned
    kn_scores *scores_ = nullptr;
    network nets_[KN_ROLES] = {};
    int16_t *tables_[KN_ROLES] = {};
};

void close_scorer(void *state) {
    auto *scorer = static_cast<window_scorer *>(state);
    const on_card current(scorer->card());
    scorer->~window_scorer();
    free(scorer);
}

kn_status open_scorer(const kn_detector &detector, kn_window_scratch *scratch, kn_error *error) {
    if (scratch->device_state)
        close_scorer(scratch->device_state);
    scratch->device_state = nullptr;
    void *room = malloc(sizeof(window_scorer));
    if (!room)
        return KN_FAIL_MEMORY(error, "a search");
    auto *scorer = new (room) window_scorer(detector);
    const kn_status status = scorer->open(detector, error);
    if (status != KN_OK) {
        close_scorer(scorer);
        return status;
    }
    scratch->device_state = scorer;
    scratch->close_device = close_scorer;
    return KN_OK;
}

kn_status score_windows(const kn_detector *detector, kn_window_role role, const uint8_t *windows,
                        size_t count, kn_scores *scores, kn_window_scratch *scratch,
                        kn_error *error) {
    const on_card current(card_index(detector->device.card));
    const auto scorer = [&] { return static_cast<window_scorer *>(scratch->device_state); };
    if (!scorer() || !scorer()->serves(*detector))
        KN_TRY(open_scorer(*detector, scratch, error));
    for (size_t first = 0; first < count; first += most_windows)
        KN_TRY(
            scorer()->score(*detector, role, windows + first * detector->networks[role].plan.pixels,
                            uint32_t(KN_MIN(count - first, most_windows)), scores + first, error));
    return KN_OK;
}

} // namespace
} // namespace kn

kn_status kn_cuda_window_device(uint64_t device, kn_window_device *chosen, kn_error *error) {
    int index;
    KN_TRY(kn::find_driver(error));
    KN_TRY(kn::choose_card(device, &index, error));
    *chosen = {KN_CARD(index), kn::score_windows};
    return KN_OK;
}
