#include "bench/sweep.h"

#include <stdio.h>
#include <string.h>

#include "base/arith.h"
#include "kenyon/pipeline.h"

#define CPU_SCHEDULES "lockstep,pipelined,queue,queue-follow"
#define GPU_SCHEDULES "lockstep,graph,pipelined,queue,queue-follow"
#define GPU_BATCHES "1,64,1024,16384"

const sweep custom_sweep = {"custom",
                            "The settings asked for",
                            0,
                            {[AXIS_SCHEDULE] = CPU_SCHEDULES},
                            {[AXIS_SCHEDULE] = GPU_SCHEDULES}};

const sweep sweeps[] = {
    {"schedules",
     "Schedules by batch size",
     0,
     {[AXIS_SCHEDULE] = CPU_SCHEDULES, [AXIS_BATCH] = "1,16,128,1024"},
     {[AXIS_SCHEDULE] = GPU_SCHEDULES, [AXIS_BATCH] = GPU_BATCHES}},
    {"costs",
     "Where the time went",
     SWEEP_COSTS,
     {[AXIS_SCHEDULE] = CPU_SCHEDULES, [AXIS_BATCH] = "1,1024"},
     {[AXIS_SCHEDULE] = GPU_SCHEDULES, [AXIS_BATCH] = "1,1024,16384"}},
    {"rate",
     "Latency as the offered rate grows",
     0,
     {[AXIS_SCHEDULE] = CPU_SCHEDULES, [AXIS_RATE] = "1000,4000,16000,64000"},
     {[AXIS_SCHEDULE] = GPU_SCHEDULES, [AXIS_RATE] = "4000,40000,400000,4000000"}},
    {"depth",
     "Buffers in flight",
     0,
     {[AXIS_SCHEDULE] = "pipelined,queue", [AXIS_DEPTH] = "1,2,3,4,8,16"},
     {0}},
    {"lag",
     "Lag, with the accuracy of the first pass",
     SWEEP_WHOLE_PASSES,
     {[AXIS_TASK] = "learn", [AXIS_LAG] = "0,16,256,1024,4096,16384"},
     {0}},
    {"threads", "Threads on the CPU", SWEEP_ALL_CORES, {[AXIS_BACKEND] = "cpu"}, {0}},
    {"cells", "Cells in the network", 0, {[AXIS_CELLS] = "4096,16384,65536,163840"}, {0}},
    {"memory", "Where the frames start", 0, {[AXIS_MEMORY] = "pinned,pageable,file"}, {0}},
    {"paths",
     "The whole path, from the source's bytes to answers",
     0,
     {[AXIS_NET] = "bundled",
      [AXIS_MEMORY] = "source",
      [AXIS_SCHEDULE] = "lockstep,pipelined,queue"},
     {0}},
    {"binarize",
     "Binarizing in the pipeline, in the producer (pageable, packed) or beforehand (pinned, "
     "packed)",
     0,
     {[AXIS_MEMORY] = "pinned,pageable", [AXIS_INPUT] = "bytes,packed"},
     {0}},
    {"output",
     "The output stage and learning on the GPU, against on the CPU",
     SWEEP_NEEDS_GPU,
     {[AXIS_TASK] = "read,learn", [AXIS_OUTPUT] = "gpu,cpu"},
     {0}},
    {"blocks",
     "Blocks of the persistent kernel, up to one for each SM",
     SWEEP_NEEDS_GPU,
     {[AXIS_SCHEDULE] = "queue", [AXIS_TUNING] = "blocks=8;blocks=16;blocks=32;blocks=64;auto"},
     {0}},
    {"copy",
     "Frames read in place, against copied to the card first",
     SWEEP_NEEDS_GPU,
     {[AXIS_SCHEDULE] = "lockstep,queue",
      [AXIS_BATCH] = GPU_BATCHES,
      [AXIS_TUNING] = "mapped_kib=999999;mapped_kib=0"},
     {0}},
    {"fusion",
     "Separate stages against fused ones",
     SWEEP_NEEDS_GPU,
     {[AXIS_SCHEDULE] = "lockstep,queue",
      [AXIS_BATCH] = GPU_BATCHES,
      [AXIS_TUNING] = "fuse=0;fuse=2"},
     {0}},
    {"early",
     "Early answers, against all cells for every frame",
     0,
     {[AXIS_NET] = "bundled", [AXIS_EARLY] = "on,off", [AXIS_SCHEDULE] = "lockstep,queue"},
     {[AXIS_SCHEDULE] = "lockstep,graph,pipelined,queue", [AXIS_BATCH] = "64,1024,16384"}},
    {"link",
     "Host stages joined by a ring in memory, against ZeroMQ",
     SWEEP_WHOLE_PASSES,
     {[AXIS_TASK] = "read,learn", [AXIS_LINK] = "ring,zmq"},
     {0}},
    {"paper", "The paper's experiment: time against digits trained", SWEEP_PAPER, {0}, {0}},
    {0},
};

static void list_threads(uint32_t cores, axis_lists *lists) {
    uint32_t most = KN_MIN(cores, KN_MAX_THREADS);
    size_t length = 0;
    for (uint32_t threads = 1; threads < most; threads *= 2)
        length += (size_t)snprintf(lists->threads + length, sizeof lists->threads - length, "%u,",
                                   threads);
    snprintf(lists->threads + length, sizeof lists->threads - length, "%u", most);
    lists->of[AXIS_THREADS] = lists->threads;
}

/* Named outright, so that a card which refuses a setting is not quietly replaced by the CPU. */
static const char *choose_backend(const sweep *which, const char *const given[AXES],
                                  const kn_machine *machine) {
    if (given[AXIS_BACKEND])
        return given[AXIS_BACKEND];
    if (which->lists[AXIS_BACKEND])
        return which->lists[AXIS_BACKEND];
    if (given[AXIS_KERNELS])
        return "auto";
    return machine->has_gpu ? "cuda" : "cpu";
}

void sweep_lists(const sweep *which, const char *const given[AXES], const kn_machine *machine,
                 const char *tuning, axis_lists *lists) {
    const char *backend = choose_backend(which, given, machine);
    bool on_gpu = machine->has_gpu && (strstr(backend, "cuda") || strstr(backend, "auto"));
    for (int i = 0; i < AXES; i++) {
        const char *preset = on_gpu && which->gpu_lists[i] ? which->gpu_lists[i] : which->lists[i];
        lists->of[i] = given[i] ? given[i] : preset;
    }
    lists->of[AXIS_BACKEND] = backend;
    if (!lists->of[AXIS_THREADS] && (which->traits & SWEEP_ALL_CORES))
        list_threads(machine->cores, lists);
    if (!lists->of[AXIS_MEMORY] && lists->of[AXIS_LINK] && strstr(lists->of[AXIS_LINK], "zmq"))
        lists->of[AXIS_MEMORY] = "file";
    if (!lists->of[AXIS_TUNING] && *tuning)
        lists->of[AXIS_TUNING] = tuning;
}
