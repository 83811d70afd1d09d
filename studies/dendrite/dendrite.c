/* The dendritic excitation on the work graph: its memory, its copies and its tasks. */
#include "studies/dendrite/dendrite.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"

enum { EXCITE_LANE, IN_LANE, OUT_LANE, LANES };

/* A piece is at least 1 MB each way, so that its copy takes longer than asking for it. */
enum { MOST_PIECES = 16, LEAST_PIECE = 250000 };

/* A block keeps this many neurons in flight, and a smaller item would end no sooner. */
enum { LEAST_GPU_ITEM = 4096, MOST_ITEMS_A_WORKER = 1024 };

/* Several items for each block even out the end of a pass, if each is long beside its hand-over. */
enum { LONG_GPU_ITEM = 32768, USUAL_LONG_ITEMS = 4 };

struct dendrite_system {
    dendrite_job job;
    kn_graph *graph;
    dendrite_arrays of_workers;
    dendrite_arrays pinned; /* NULL unless each job copies */
    float *fetched;         /* otherwise the result goes here */
    uint32_t padded, piece, items, least_item;
    uint64_t passes_done;
    kn_ticket last, last_of_other_half;
};

static kn_status alloc_arrays(dendrite_system *system, kn_memory_kind kind, dendrite_arrays *arrays,
                              kn_error *error) {
    const size_t bytes = system->padded * sizeof(float);
    KN_TRY(kn_graph_alloc(system->graph, kind, bytes, &arrays->sums, error));
    return kn_graph_alloc(system->graph, kind, bytes, &arrays->excitation, error);
}

static kn_status lay_out(dendrite_system *system, bool copies, kn_error *error) {
    const dendrite_job *job = &system->job;
    const size_t bytes = job->neurons * sizeof(float);
    uint32_t pieces = job->transfer == DENDRITE_HALVED ? 2 : 1;
    if (copies && job->transfer != DENDRITE_COPIED)
        pieces = KN_MIN(job->neurons / LEAST_PIECE, MOST_PIECES);
    system->padded = kn_round_up(job->neurons, DENDRITE_LINE);
    system->piece = kn_round_up(kn_ceil_div(system->padded, KN_MAX(pieces, 1)), DENDRITE_LINE);
    KN_TRY(alloc_arrays(system, KN_MEMORY_OF_WORKERS, &system->of_workers, error));
    if (!copies)
        return kn_graph_copy(system->graph, system->of_workers.sums, job->sums, bytes, error);
    KN_TRY(alloc_arrays(system, KN_MEMORY_OF_HOST, &system->pinned, error));
    memcpy(system->pinned.sums, job->sums, bytes);
    return KN_OK;
}

static kn_status open_graph(dendrite_system *system, const kn_graph_settings *settings,
                            const kn_gpu_kernels *gpu_kernels, kn_error *error) {
    const dendrite_job *job = &system->job;
    const bool may_copy = job->transfer != DENDRITE_RESIDENT && job->transfer != DENDRITE_HALVED;
    kn_workload workload = {.size = sizeof workload,
                            .run_item = dendrite_cpu_items(job->limit),
                            .gpu_kernels = gpu_kernels,
                            .context = &system->of_workers,
                            .ops = DENDRITE_OPS,
                            .lanes = may_copy ? LANES : 1,
                            .copy_lanes = may_copy ? 1u << IN_LANE | 1u << OUT_LANE : 0,
                            .lane_names = {"excite", "copy in", "copy out"}};
    KN_TRY(kn_graph_open(&workload, settings, &system->graph, error));
    kn_graph_info info;
    kn_graph_describe(system->graph, &info, sizeof info);
    const bool is_on_gpu = strcmp(info.backend, "cuda") == 0;
    const uint32_t long_items =
        is_on_gpu ? KN_MIN(job->neurons / info.workers / LONG_GPU_ITEM, USUAL_LONG_ITEMS) : 1;
    const uint32_t usual = job->transfer == DENDRITE_RESIDENT ? KN_MAX(long_items, 1) : 1;
    system->items = info.workers * (job->items_a_worker ? job->items_a_worker : usual);
    system->least_item = is_on_gpu ? LEAST_GPU_ITEM : DENDRITE_LINE;
    return lay_out(system, is_on_gpu ? may_copy : job->transfer == DENDRITE_REHEARSED, error);
}

static kn_status check_job(const dendrite_job *job, kn_error *error) {
    if (job->neurons < 1 || job->neurons > DENDRITE_MOST_NEURONS || job->passes < 1)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "a job has 1 to %u neurons and a pass or more, not %u and %u",
                       DENDRITE_MOST_NEURONS, job->neurons, job->passes);
    if (job->items_a_worker > MOST_ITEMS_A_WORKER)
        return KN_FAIL(error, KN_ERR_LIMIT, "a worker takes at most %d items of a pass, not %u",
                       MOST_ITEMS_A_WORKER, job->items_a_worker);
    return KN_OK;
}

kn_status dendrite_open(const dendrite_job *job, const kn_graph_settings *settings,
                        const kn_gpu_kernels *gpu_kernels, dendrite_system **opened,
                        kn_error *error) {
    *opened = NULL;
    KN_TRY(check_job(job, error));
    dendrite_system *system = *opened = calloc(1, sizeof *system);
    if (!system)
        return KN_FAIL_MEMORY(error, "the study");
    system->job = *job;
    if (settings)
        KN_TRY(open_graph(system, settings, gpu_kernels, error));
    if (!system->pinned.sums && !(system->fetched = calloc(job->neurons, sizeof(float))))
        return KN_FAIL_MEMORY(error, "the study");
    return KN_OK;
}

void dendrite_close(dendrite_system *system) {
    if (!system)
        return;
    kn_graph_close(system->graph);
    free(system->fetched);
    free(system);
}

kn_graph *dendrite_graph(const dendrite_system *system) {
    return system->graph;
}

static uint32_t piece_length(const dendrite_system *system, uint32_t first) {
    return KN_MIN(system->piece, system->padded - first);
}

/* There is no fan_in: an item that followed its last pass at once would find its neurons in the
 * cache, which a simulation with more to do in a step would not. */
static kn_status post_passes(dendrite_system *system, uint32_t first, kn_ticket copied,
                             kn_error *error) {
    const uint32_t count = piece_length(system, first);
    const uint32_t even_share = kn_round_up(kn_ceil_div(count, system->items), DENDRITE_LINE);
    const uint32_t share = KN_MAX(even_share, system->least_item);
    kn_task task = {.op = system->job.divides ? DENDRITE_DIVIDED : DENDRITE_PLAIN,
                    .items = (count - 1) / share + 1,
                    .arguments = {first, first + count, share}};
    for (uint32_t pass = 0; pass < system->job.passes; pass++) {
        task.after[0] = system->last;
        task.after[1] = pass == 0 ? copied : 0;
        task.arguments[DENDRITE_PASS] = system->passes_done + pass;
        KN_TRY(kn_graph_post(system->graph, EXCITE_LANE, &task, &system->last, error));
    }
    return KN_OK;
}

/* Under most schedules, posting a copy waits for its input. So all pieces are sent off first. */
static kn_status run_with_copies(dendrite_system *system, kn_error *error) {
    const dendrite_arrays host = system->pinned, card = system->of_workers;
    const uint32_t pieces = (system->padded - 1) / system->piece + 1;
    kn_ticket copied[MOST_PIECES];
    for (uint32_t piece = 0, first = 0; piece < pieces; piece++, first += system->piece)
        KN_TRY(kn_graph_post_copy(system->graph, IN_LANE, card.sums + first, host.sums + first,
                                  piece_length(system, first) * sizeof(float), 0, &copied[piece],
                                  error));
    for (uint32_t piece = 0, first = 0; piece < pieces; piece++, first += system->piece) {
        KN_TRY(post_passes(system, first, copied[piece], error));
        KN_TRY(kn_graph_post_copy(
            system->graph, OUT_LANE, host.excitation + first, card.excitation + first,
            piece_length(system, first) * sizeof(float), system->last, NULL, error));
    }
    return kn_graph_drain(system->graph, error);
}

/* A half waits only for its own last pass. The other comes between, so neither stays in a cache. */
static kn_status post_resident(dendrite_system *system, kn_error *error) {
    KN_TRY(post_passes(system, 0, 0, error));
    if (system->piece == system->padded)
        return KN_OK;
    const kn_ticket last_of_first_half = system->last;
    system->last = system->last_of_other_half;
    KN_TRY(post_passes(system, system->piece, 0, error));
    system->last_of_other_half = system->last;
    system->last = last_of_first_half;
    return KN_OK;
}

static kn_status start_job(dendrite_system *system, kn_error *error) {
    if (system->graph)
        return system->pinned.sums ? run_with_copies(system, error) : post_resident(system, error);
    for (uint32_t pass = 0; pass < system->job.passes; pass++)
        dendrite_serial_pass(&system->job, system->passes_done + pass, system->fetched);
    return KN_OK;
}

kn_status dendrite_run(dendrite_system *system, uint64_t times, kn_error *error) {
    for (uint64_t time = 0; time < times; time++) {
        KN_TRY(start_job(system, error));
        system->passes_done += system->job.passes;
    }
    return system->graph ? kn_graph_drain(system->graph, error) : KN_OK;
}

kn_status dendrite_read(dendrite_system *system, const float **excitation, size_t *count,
                        kn_error *error) {
    *count = system->job.neurons;
    *excitation = system->fetched ? system->fetched : system->pinned.excitation;
    if (!system->graph || !system->fetched)
        return KN_OK;
    return kn_graph_copy(system->graph, system->fetched, system->of_workers.excitation,
                         system->job.neurons * sizeof(float), error);
}
