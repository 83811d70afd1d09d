/* The map, and the paper's four functions as plain loops. */
#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "studies/hunters/hunters.h"

static kn_status check_counts(uint32_t hunters, uint32_t mines, kn_error *error) {
    if (hunters < 1 || hunters > HUNTERS_MOST || mines < 1 || mines > HUNTERS_MOST_MINES)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "a map has 1 to %d hunters and 1 to %d mines, not %u and %u", HUNTERS_MOST,
                       HUNTERS_MOST_MINES, hunters, mines);
    return KN_OK;
}

static kn_status check_places(const hunters_place *places, uint32_t count, const char *what,
                              kn_error *error) {
    for (uint32_t i = 0; i < count; i++)
        if (!(fabsf(places[i].x) <= HUNTERS_EDGE && fabsf(places[i].y) <= HUNTERS_EDGE))
            return KN_FAIL(error, KN_ERR_ARGUMENT, "%s %u is outside the field, at (%g, %g)", what,
                           i, places[i].x, places[i].y);
    return KN_OK;
}

kn_status hunters_map_check(const hunters_map *map, kn_error *error) {
    KN_TRY(check_counts(map->hunters, map->mines, error));
    KN_TRY(check_places(map->starts, map->hunters, "hunter", error));
    return check_places(map->mine_places, map->mines, "mine", error);
}

static float draw_coordinate(uint64_t key, uint32_t index) {
    return HUNTERS_EDGE * ((float)(kn_draw(key, index) >> 8) / (1 << 23) - 1);
}

static hunters_place *draw_places(uint64_t key, uint32_t count) {
    hunters_place *places = malloc(count * sizeof *places);
    for (uint32_t i = 0; places && i < count; i++)
        places[i] = (hunters_place){draw_coordinate(key, 2 * i), draw_coordinate(key, 2 * i + 1)};
    return places;
}

kn_status hunters_map_draw(hunters_map *map, uint32_t hunters, uint32_t mines, uint64_t seed,
                           kn_error *error) {
    *map = (hunters_map){.hunters = hunters, .mines = mines};
    KN_TRY(check_counts(hunters, mines, error));
    map->starts = draw_places(kn_mix(seed), hunters);
    map->mine_places = draw_places(kn_mix(kn_mix(seed)), mines);
    return map->starts && map->mine_places ? KN_OK : KN_FAIL_MEMORY(error, "the study");
}

void hunters_map_free(hunters_map *map) {
    free(map->starts);
    free(map->mine_places);
    *map = (hunters_map){0};
}

void hunters_serial_distances(const hunters_map *map, float *distances) {
    for (uint32_t hunter = 0; hunter < map->hunters; hunter++) {
        hunters_place start = map->starts[hunter];
        for (uint32_t mine = 0; mine < map->mines; mine++)
            *distances++ = hunters_distance(start.x, start.y, map->mine_places[mine].x,
                                            map->mine_places[mine].y);
    }
}

void hunters_serial_closest(const hunters_map *map, const float *distances, hunters_state *states) {
    for (uint32_t hunter = 0; hunter < map->hunters; hunter++, distances += map->mines) {
        uint32_t target = 0;
        float least = distances[0];
        for (uint32_t mine = 1; mine < map->mines; mine++)
            if (distances[mine] < least)
                least = distances[target = mine];
        states[hunter] = (hunters_state){.place = map->starts[hunter], .target = target};
    }
}

void hunters_serial_sense(const hunters_map *map, const hunters_state *states, float *sensors) {
    for (uint32_t hunter = 0; hunter < map->hunters; hunter++, sensors += HUNTERS_SENSORS) {
        sensors[0] = states[hunter].place.x;
        sensors[1] = states[hunter].place.y;
        sensors[2] = map->mine_places[states[hunter].target].x;
        sensors[3] = map->mine_places[states[hunter].target].y;
    }
}

bool hunters_serial_move(const hunters_map *map, const float *sensors, uint32_t step,
                         hunters_state *states) {
    bool is_solved = true;
    for (uint32_t hunter = 0; hunter < map->hunters; hunter++, sensors += HUNTERS_SENSORS) {
        if (hunters_has_arrived(sensors[0], sensors[1], sensors[2], sensors[3]))
            continue;
        hunters_place next = {hunters_advance(sensors[0], sensors[2]),
                              hunters_advance(sensors[1], sensors[3])};
        states[hunter].place = next;
        states[hunter].steps = step;
        is_solved &= hunters_has_arrived(next.x, next.y, sensors[2], sensors[3]);
    }
    return is_solved;
}

uint32_t hunters_longest_walk(const hunters_state *states, uint32_t count) {
    uint32_t longest = 0;
    for (uint32_t hunter = 0; hunter < count; hunter++)
        longest = KN_MAX(longest, states[hunter].steps);
    return longest;
}
