/* MineHunter (Pendlebury, Xiong and Walshe): each hunter takes the closest mine as its target, and
 * a net of two neurons steers it there. */
#ifndef KN_STUDIES_HUNTERS_HUNTERS_H
#define KN_STUDIES_HUNTERS_HUNTERS_H

#include "kenyon/graph.h"
#include "studies/common/widest.h"
#include "studies/hunters/items.h"

enum { HUNTERS_MOST = 1 << 20, HUNTERS_MOST_MINES = 1 << 20 };

typedef struct hunters_place {
    float x, y;
} hunters_place;

typedef struct hunters_map {
    uint32_t hunters, mines;
    hunters_place *starts, *mine_places;
} hunters_map;

/* Places them all at random. Free the map whatever the outcome. */
kn_status hunters_map_draw(hunters_map *map, uint32_t hunters, uint32_t mines, uint64_t seed,
                           kn_error *error);
void hunters_map_free(hunters_map *map);

/* Refuses counts out of range, and places outside the field. */
kn_status hunters_map_check(const hunters_map *map, kn_error *error);

typedef struct hunters_state {
    hunters_place place;
    uint32_t target, steps;
} hunters_state;

/* The serial reference. `distances` has a row for each hunter, and `sensors` four values. */
void hunters_serial_distances(const hunters_map *map, float *distances);
void hunters_serial_closest(const hunters_map *map, const float *distances, hunters_state *states);
void hunters_serial_sense(const hunters_map *map, const hunters_state *states, float *sensors);

/* True if every target is reached. */
bool hunters_serial_move(const hunters_map *map, const float *sensors, uint32_t step,
                         hunters_state *states);

typedef struct hunters_system hunters_system;

/* With no settings it runs the serial reference. The map must outlive it. Close it whatever the
 * outcome. */
kn_status hunters_open(const hunters_map *map, const kn_graph_settings *settings,
                       const kn_gpu_kernels *gpu_kernels, vector_limit limit,
                       hunters_system **opened, kn_error *error);
void hunters_close(hunters_system *system);

/* NULL for the reference. */
kn_graph *hunters_graph(const hunters_system *system);

/* From the starts until every target is reached, with a task for each kernel and step. */
kn_status hunters_hunt(hunters_system *system, kn_error *error);

/* One kernel, and the wait for it. It needs those before it to have run, and may be repeated.
 * HUNTERS_FUSED needs none, and is a whole hunt in one task. */
kn_status hunters_run_kernel(hunters_system *system, hunters_op op, uint32_t step, kn_error *error);

/* A state for each hunter, which lasts until the next call on the system. */
kn_status hunters_read(hunters_system *system, const hunters_state **states, kn_error *error);

/* The steps of the hunter that took the most. */
uint32_t hunters_longest_walk(const hunters_state *states, uint32_t count);

item_body *hunters_cpu_items(vector_limit limit);

/* A hunt as an animated SVG. The first refuses a name that promises another format. */
kn_status hunters_picture_check(const char *path, kn_error *error);
kn_status hunters_picture_write(const char *path, const hunters_map *map, kn_error *error);

#endif
