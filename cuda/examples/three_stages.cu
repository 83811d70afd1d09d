// A workload of your own on every schedule: three stages that estimate pi.
//     nvcc -std=c++17 -arch=sm_75 three_stages.cu -lkenyon -o three_stages && ./three_stages cuda
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include <kenyon/cuda/scheduler.cuh>
#include <kenyon/graph.h>

// Each stage has an op and a lane. The last comes first, so that it wins when lanes compete.
enum { add, count, draw, stages };

constexpr uint32_t batches = 40, items = 64, points = 4096; // the last are an item's
constexpr uint32_t fan_in = 4, threads = 256;

struct darts {
    uint32_t *thrown; // two buffers of a batch each
    uint32_t *hits;   // two buffers too
    uint64_t *total;  // in host memory

    __host__ __device__ static uint32_t point(uint64_t number) {
        number *= 0x9E3779B97F4A7C15u;
        return uint32_t((number ^ number >> 29) * 0xBF58476D1CE4E5B9u >> 32);
    }

    // Thread `me` of `team` does its share of an item, and returns the hits that it saw.
    __host__ __device__ uint32_t share(uint32_t op, uint64_t batch, uint32_t item, uint32_t me,
                                       uint32_t team) const {
        uint32_t *buffer = thrown + batch % 2 * items * points, found = 0;
        for (uint32_t i = me; op == draw && i < points; i += team)
            buffer[item * points + i] = point((batch * items + item) * points + i);
        for (uint32_t i = me; op == count && i < fan_in * points; i += team) {
            const uint32_t both = buffer[item * fan_in * points + i];
            const uint64_t x = both >> 16, y = both & 0xFFFF;
            found += x * x + y * y < uint64_t{1} << 32;
        }
        for (uint32_t i = me; op == add && i < items / fan_in; i += team)
            found += hits[batch % 2 * items + i];
        return found;
    }

    __host__ __device__ void keep(uint32_t op, uint64_t batch, uint32_t item, uint32_t sum) const {
        if (op == count)
            hits[batch % 2 * items + item] = sum;
        if (op == add)
            *total += sum;
    }

    // On the GPU, a whole block runs an item.
    __device__ void run_item(uint32_t op, const kn_task &task, uint32_t item,
                             uint8_t *shared) const {
        uint32_t *sum = reinterpret_cast<uint32_t *>(shared);
        if (threadIdx.x == 0)
            *sum = 0;
        __syncthreads();
        atomicAdd(sum, share(op, task.arguments[0], item, threadIdx.x, threads));
        __syncthreads();
        if (threadIdx.x == 0)
            keep(op, task.arguments[0], item, *sum);
    }
};

static void run_on_cpu(const void *context, const kn_task *task, uint32_t item, void *) {
    const darts *self = static_cast<const darts *>(context);
    const uint64_t batch = task->arguments[0];
    self->keep(task->op, batch, item, self->share(task->op, batch, item, 0, 1));
}

static kn_error error;

static void must(kn_status status) {
    if (status == KN_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

// `input` gives the stage its data; `other` frees the buffer or the total that it writes.
static kn_ticket post(kn_graph *graph, uint8_t stage, uint32_t batch, kn_ticket input,
                      kn_ticket other) {
    kn_task task = {};
    task.op = stage;
    task.items = stage == draw ? items : stage == count ? items / fan_in : 1;
    task.fan_in = stage == count ? fan_in : 0;
    task.after[0] = input;
    task.after[1] = other;
    task.arguments[0] = batch;
    kn_ticket ticket;
    must(kn_graph_post(graph, stage, &task, &ticket, &error));
    return ticket;
}

static uint64_t throw_darts(const char *backend, const char *schedule) {
    darts context;
    kn_workload workload = {};
    workload.size = sizeof workload;
    workload.run_item = run_on_cpu;
    workload.gpu_kernels = kn::kernels_for<darts, stages, threads, 4>();
    workload.context = &context;
    workload.shared_bytes = sizeof(uint32_t);
    workload.ops = workload.lanes = stages;

    kn_graph_settings settings;
    kn_graph_defaults(&settings, sizeof settings);
    settings.backend = backend;
    settings.schedule = schedule;
    kn_graph *graph;
    must(kn_graph_open(&workload, &settings, &graph, &error));
    must(kn_graph_alloc(graph, KN_MEMORY_OF_WORKERS, 8 * items * points, &context.thrown, &error));
    must(kn_graph_alloc(graph, KN_MEMORY_OF_WORKERS, 8 * items, &context.hits, &error));
    must(kn_graph_alloc(graph, KN_MEMORY_OF_HOST, sizeof(uint64_t), &context.total, &error));

    kn_ticket counted[2] = {}, added = 0;
    for (uint32_t batch = 0; batch < batches; batch++) {
        const kn_ticket drawn = post(graph, draw, batch, 0, counted[batch % 2]);
        counted[batch % 2] = post(graph, count, batch, drawn, added);
        added = post(graph, add, batch, counted[batch % 2], added);
    }
    must(kn_graph_wait(graph, added, KN_FOREVER, &error));
    const uint64_t total = *context.total;
    kn_graph_close(graph);
    return total;
}

int main(int argument_count, char **arguments) {
    const char *backend = argument_count > 1 ? arguments[1] : "cpu";
    for (const char *schedule : {"lockstep", "graph", "pipelined", "queue", "queue-follow"}) {
        if (strcmp(schedule, "graph") == 0 && strcmp(backend, "cuda") != 0)
            continue;
        const uint64_t hits = throw_darts(backend, schedule);
        printf("%-12s %" PRIu64 " hits: pi is about %.4f\n", schedule, hits,
               4.0 * double(hits) / (batches * items * points));
    }
}
