/* MineHunter on the work graph: its memory, and the posting of its tasks. */
#include "studies/hunters/hunters.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"

/* The host learns late that the map is solved, and the steps posted by then change nothing. This
 * many keep a queue fed, and are more than the `graph` schedule holds back. */
enum { STEPS_AHEAD = 8 };

/* On the CPU an item of the search takes a vector of hunters; on the GPU, one. */
enum { CPU_SHARE = 16, MOST_BRIEF_GROUPS = 16 };

#define FAR_AWAY 1e6f

struct hunters_system {
    const hunters_map *map;
    kn_graph *graph;
    hunters_arrays arrays; /* the reference has only `distances` and `sensors` */
    hunters_state *states;
    uint32_t *words; /* on their way to or from the workers */
    uint32_t groups, search_share;
    kn_ticket last;
    bool is_solved; /* for the reference */
};

static kn_status alloc_words(hunters_system *system, size_t count, void *memory, kn_error *error) {
    return kn_graph_alloc(system->graph, KN_MEMORY_OF_WORKERS, count * sizeof(float), memory,
                          error);
}

static kn_status send_places(hunters_system *system, const hunters_place *places, uint32_t count,
                             size_t padded, float **x, float **y, kn_error *error) {
    for (size_t i = 0; i < padded; i++) {
        hunters_place place = i < count ? places[i] : (hunters_place){FAR_AWAY, FAR_AWAY};
        memcpy(system->words + i, &place.x, sizeof place.x);
        memcpy(system->words + padded + i, &place.y, sizeof place.y);
    }
    KN_TRY(alloc_words(system, 2 * padded, x, error));
    *y = *x + padded;
    return kn_graph_copy(system->graph, *x, system->words, 2 * padded * sizeof(float), error);
}

static kn_status lay_out(hunters_system *system, kn_error *error) {
    const hunters_map *map = system->map;
    hunters_arrays *all = &system->arrays;
    const size_t hunters = all->hunters;
    KN_TRY(send_places(system, map->mine_places, map->mines, all->mines, &all->mine_x, &all->mine_y,
                       error));
    KN_TRY(send_places(system, map->starts, map->hunters, hunters, &all->start_x, &all->start_y,
                       error));
    KN_TRY(alloc_words(system, hunters * all->mines, &all->distances, error));
    KN_TRY(alloc_words(system, hunters * HUNTERS_SENSORS, &all->sensors, error));
    KN_TRY(alloc_words(system, hunters, &all->x, error));
    KN_TRY(alloc_words(system, hunters, &all->y, error));
    KN_TRY(alloc_words(system, hunters, &all->targets, error));
    KN_TRY(alloc_words(system, hunters, &all->steps, error));
    return kn_graph_alloc(system->graph, KN_MEMORY_OF_HOST, system->groups * sizeof *all->solved,
                          &all->solved, error);
}

static kn_status open_graph(hunters_system *system, const kn_graph_settings *settings,
                            const kn_gpu_kernels *gpu_kernels, vector_limit limit,
                            kn_error *error) {
    hunters_arrays *all = &system->arrays;
    all->hunters = system->map->hunters;
    all->mines = kn_round_up(system->map->mines, HUNTERS_MINE_ROW);
    kn_workload workload = {.size = sizeof workload,
                            .run_item = hunters_cpu_items(limit),
                            .gpu_kernels = gpu_kernels,
                            .context = all,
                            .scratch_bytes = all->mines * sizeof(float),
                            .shared_bytes = HUNTERS_BLOCK / 32 * sizeof(uint64_t),
                            .ops = HUNTERS_OPS,
                            .lanes = 1,
                            .lane_names = {"hunt"}};
    KN_TRY(kn_graph_open(&workload, settings, &system->graph, error));
    kn_graph_info info;
    kn_graph_describe(system->graph, &info, sizeof info);
    system->search_share = strcmp(info.backend, "cuda") == 0 ? 1 : CPU_SHARE;
    system->groups = kn_ceil_div(all->hunters, HUNTERS_GROUP);
    system->words = calloc(KN_MAX(all->hunters, all->mines), 2 * sizeof *system->words);
    return system->words ? lay_out(system, error) : KN_FAIL_MEMORY(error, "the study");
}

kn_status hunters_open(const hunters_map *map, const kn_graph_settings *settings,
                       const kn_gpu_kernels *gpu_kernels, vector_limit limit,
                       hunters_system **opened, kn_error *error) {
    *opened = NULL;
    KN_TRY(hunters_map_check(map, error));
    hunters_system *system = *opened = calloc(1, sizeof *system);
    if (!system || !(system->states = calloc(map->hunters, sizeof *system->states)))
        return KN_FAIL_MEMORY(error, "the study");
    system->map = map;
    if (settings)
        return open_graph(system, settings, gpu_kernels, limit, error);
    system->arrays.distances = calloc(map->hunters, map->mines * sizeof(float));
    system->arrays.sensors = calloc(map->hunters, HUNTERS_SENSORS * sizeof(float));
    return system->arrays.distances && system->arrays.sensors ? KN_OK
                                                              : KN_FAIL_MEMORY(error, "the study");
}

void hunters_close(hunters_system *system) {
    if (!system)
        return;
    if (!system->graph) {
        free(system->arrays.distances);
        free(system->arrays.sensors);
    }
    kn_graph_close(system->graph);
    free(system->states);
    free(system->words);
    free(system);
}

kn_graph *hunters_graph(const hunters_system *system) {
    return system->graph;
}

static void run_serially(hunters_system *system, hunters_op op, uint32_t step) {
    const hunters_arrays *all = &system->arrays;
    if (op == HUNTERS_DISTANCES)
        hunters_serial_distances(system->map, all->distances);
    else if (op == HUNTERS_CLOSEST)
        hunters_serial_closest(system->map, all->distances, system->states);
    else if (op == HUNTERS_SENSE)
        hunters_serial_sense(system->map, system->states, all->sensors);
    else
        system->is_solved = hunters_serial_move(system->map, all->sensors, step, system->states);
}

/* Each task waits for the one before. `fan_in` says that an item needs only its own hunters'. */
static kn_status start(hunters_system *system, hunters_op op, uint32_t step, uint32_t fan_in,
                       kn_error *error) {
    if (!system->graph) {
        run_serially(system, op, step);
        return KN_OK;
    }
    const bool is_of_loop = op == HUNTERS_SENSE || op == HUNTERS_MOVE;
    const uint32_t share = is_of_loop ? HUNTERS_GROUP : system->search_share;
    kn_task task = {.op = (uint8_t)op,
                    .is_brief = is_of_loop && system->groups <= MOST_BRIEF_GROUPS,
                    .fan_in = (uint16_t)fan_in,
                    .items = kn_ceil_div(system->arrays.hunters, share),
                    .after = {system->last},
                    .arguments = {[HUNTERS_SHARE] = share, [HUNTERS_STEP] = step}};
    return kn_graph_post(system->graph, 0, &task, &system->last, error);
}

static kn_status wait_for(hunters_system *system, kn_ticket ticket, kn_error *error) {
    return system->graph ? kn_graph_wait(system->graph, ticket, KN_FOREVER, error) : KN_OK;
}

/* Items may be setting these words just now. They order nothing: a wait for the tasks follows. */
static bool is_solved(const hunters_system *system) {
    for (uint32_t group = 0; group < system->groups; group++)
        if (!__atomic_load_n(&system->arrays.solved[group], __ATOMIC_RELAXED))
            return false;
    return system->graph || system->is_solved;
}

static kn_status walk(hunters_system *system, kn_error *error) {
    kn_ticket ahead[STEPS_AHEAD] = {0};
    for (uint32_t step = 1; step <= HUNTERS_MOST_STEPS && !is_solved(system); step++) {
        KN_TRY(start(system, HUNTERS_SENSE, step, step > 1, error));
        KN_TRY(start(system, HUNTERS_MOVE, step, 1, error));
        KN_TRY(wait_for(system, ahead[step % STEPS_AHEAD], error));
        ahead[step % STEPS_AHEAD] = system->last;
    }
    return wait_for(system, system->last, error);
}

kn_status hunters_hunt(hunters_system *system, kn_error *error) {
    system->is_solved = false;
    for (uint32_t group = 0; group < system->groups; group++)
        system->arrays.solved[group] = 0;
    KN_TRY(start(system, HUNTERS_DISTANCES, 0, 0, error));
    KN_TRY(start(system, HUNTERS_CLOSEST, 0, 1, error));
    KN_TRY(walk(system, error));
    if (!is_solved(system))
        return KN_FAIL(error, KN_ERR_DEVICE, "some hunters were still walking after %d steps",
                       HUNTERS_MOST_STEPS);
    return KN_OK;
}

kn_status hunters_run_kernel(hunters_system *system, hunters_op op, uint32_t step,
                             kn_error *error) {
    if (op == HUNTERS_FUSED && !system->graph)
        return hunters_hunt(system, error);
    KN_TRY(start(system, op, step, 0, error));
    return wait_for(system, system->last, error);
}

static kn_status fetch_field(hunters_system *system, const void *array, size_t offset,
                             kn_error *error) {
    const uint32_t count = system->arrays.hunters;
    KN_TRY(kn_graph_copy(system->graph, system->words, array, count * sizeof(uint32_t), error));
    for (uint32_t hunter = 0; hunter < count; hunter++)
        memcpy((char *)&system->states[hunter] + offset, &system->words[hunter], sizeof(uint32_t));
    return KN_OK;
}

kn_status hunters_read(hunters_system *system, const hunters_state **states, kn_error *error) {
    const hunters_arrays *all = &system->arrays;
    *states = system->states;
    if (!system->graph)
        return KN_OK;
    KN_TRY(fetch_field(system, all->x, offsetof(hunters_state, place.x), error));
    KN_TRY(fetch_field(system, all->y, offsetof(hunters_state, place.y), error));
    KN_TRY(fetch_field(system, all->targets, offsetof(hunters_state, target), error));
    return fetch_field(system, all->steps, offsetof(hunters_state, steps), error);
}
