/* MineHunter's items on the CPU, as loops without branches that the compiler turns into vectors. */
#include <string.h>

#include "base/arith.h"
#include "studies/hunters/hunters.h"

ALWAYS_INLINE void measure_mines(const hunters_arrays *all, uint32_t hunter,
                                 float *restrict distances) {
    const float x = all->start_x[hunter], y = all->start_y[hunter];
    for (size_t mine = 0; mine < all->mines; mine++)
        distances[mine] = hunters_distance(x, y, all->mine_x[mine], all->mine_y[mine]);
}

/* Floats that are not negative are in the order of their bits, and a least integer vectorizes. */
ALWAYS_INLINE int32_t least_bits(const float *distances, size_t count) {
    int32_t least = INT32_MAX, bits;
    for (size_t i = 0; i < count; i++) {
        memcpy(&bits, distances + i, sizeof bits);
        least = KN_MIN(least, bits);
    }
    return least;
}

/* Finds the first stretch that holds the least distance, and looks through only that. */
ALWAYS_INLINE uint32_t find_closest(const float *distances, uint32_t mines) {
    enum { STRETCH = 256 };
    int32_t least = INT32_MAX;
    uint32_t closest = 0;
    for (uint32_t first = 0; first < mines; first += STRETCH) {
        int32_t found = least_bits(distances + first, KN_MIN(STRETCH, mines - first));
        closest = found < least ? first : closest;
        least = KN_MIN(least, found);
    }
    while (least_bits(distances + closest, 1) != least)
        closest++;
    return closest;
}

ALWAYS_INLINE void sense(const hunters_arrays *all, uint32_t first, uint32_t end) {
    float *restrict sensors = all->sensors;
    const size_t row = all->hunters;
    memcpy(sensors + first, all->x + first, (end - first) * sizeof(float));
    memcpy(sensors + row + first, all->y + first, (end - first) * sizeof(float));
    for (size_t hunter = first; hunter < end; hunter++) {
        sensors[2 * row + hunter] = all->mine_x[all->targets[hunter]];
        sensors[3 * row + hunter] = all->mine_y[all->targets[hunter]];
    }
}

/* Returns how many have yet to arrive. */
ALWAYS_INLINE uint32_t move(const float *restrict sensors, size_t row, size_t count, uint32_t step,
                            float *restrict x, float *restrict y, uint32_t *restrict steps) {
    uint32_t walking = 0;
    for (size_t i = 0; i < count; i++) {
        const float from_x = sensors[i], from_y = sensors[row + i];
        const float mine_x = sensors[2 * row + i], mine_y = sensors[3 * row + i];
        const float to_x = hunters_advance(from_x, mine_x), to_y = hunters_advance(from_y, mine_y);
        const bool stays = hunters_has_arrived(from_x, from_y, mine_x, mine_y);
        const uint32_t last_step = steps[i];
        x[i] = stays ? from_x : to_x;
        y[i] = stays ? from_y : to_y;
        steps[i] = stays ? last_step : step;
        walking += !hunters_has_arrived(x[i], y[i], mine_x, mine_y);
    }
    return walking;
}

ALWAYS_INLINE bool move_all(const hunters_arrays *all, uint32_t first, uint32_t end,
                            uint32_t step) {
    return move(all->sensors + first, all->hunters, end - first, step, all->x + first,
                all->y + first, all->steps + first) == 0;
}

ALWAYS_INLINE void hunt(const hunters_arrays *all, uint32_t first, uint32_t end, float *distances) {
    for (uint32_t hunter = first; hunter < end; hunter++) {
        measure_mines(all, hunter, distances);
        hunters_assign(all, hunter, find_closest(distances, all->mines));
    }
    bool is_solved = false;
    for (uint32_t step = 1; !is_solved && step <= HUNTERS_MOST_STEPS; step++) {
        sense(all, first, end);
        is_solved = move_all(all, first, end, step);
    }
}

ALWAYS_INLINE void run_item(const void *context, const kn_task *task, uint32_t item,
                            void *scratch) {
    const hunters_arrays *all = context;
    const uint32_t share = (uint32_t)task->arguments[HUNTERS_SHARE];
    const uint32_t first = item * share, end = KN_MIN(first + share, all->hunters);
    switch (task->op) {
    case HUNTERS_DISTANCES:
        for (size_t hunter = first; hunter < end; hunter++)
            measure_mines(all, hunter, all->distances + hunter * all->mines);
        break;
    case HUNTERS_CLOSEST:
        for (size_t hunter = first; hunter < end; hunter++)
            hunters_assign(all, hunter,
                           find_closest(all->distances + hunter * all->mines, all->mines));
        break;
    case HUNTERS_SENSE:
        sense(all, first, end);
        break;
    case HUNTERS_MOVE:
        if (move_all(all, first, end, (uint32_t)task->arguments[HUNTERS_STEP]))
            __atomic_store_n(&all->solved[item], 1, __ATOMIC_RELAXED);
        break;
    default:
        hunt(all, first, end, scratch);
    }
}

DEFINE_WIDEST(hunters_cpu_items, run_item)
