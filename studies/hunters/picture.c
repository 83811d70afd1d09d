/* A hunt as an animated SVG: the whole map, and the longest walks close up. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arith.h"
#include "base/error.h"
#include "studies/hunters/hunters.h"

/* In pixels. Four close-ups in a square stand beside the map. */
enum { MARGIN = 16, TOP = 44, MAP_SIDE = 616, CLOSE_SIDE = (MAP_SIDE - MARGIN) / 2, CLOSE_UPS = 4 };

/* The last frame stays for a while before the hunt starts over. */
enum { STEPS_A_FRAME = 2, FRAMES_A_SECOND = 8, HELD_FRAMES = 12 };
enum { MOST_FRAMES = HUNTERS_MOST_STEPS / STEPS_A_FRAME + 1 };

#define MINE_COLOUR "#d9534a"
#define HUNTER_COLOUR "#12813b"
#define REACHED_COLOUR "#1f5fd1"

typedef struct animation {
    const hunters_map *map;
    hunters_state *states; /* a row of hunters for each frame */
    uint32_t frames, steps;
    FILE *file;
} animation;

/* A square of the field, and where it is on the page. */
typedef struct panel {
    hunters_place centre;
    double reach, left, top, side, dot;
} panel;

static hunters_state *frame_at(const animation *hunt, uint32_t frame) {
    return hunt->states + (size_t)KN_MIN(frame, hunt->frames - 1) * hunt->map->hunters;
}

static kn_status keep_frame(animation *hunt, hunters_system *system, kn_error *error) {
    const hunters_state *states;
    KN_TRY(hunters_read(system, &states, error));
    hunt->frames++;
    memcpy(frame_at(hunt, hunt->frames), states, hunt->map->hunters * sizeof *states);
    return KN_OK;
}

/* A first hunt tells how many steps to record. */
static kn_status record(animation *hunt, hunters_system *system, kn_error *error) {
    const hunters_state *states;
    KN_TRY(hunters_hunt(system, error));
    KN_TRY(hunters_read(system, &states, error));
    hunt->steps = hunters_longest_walk(states, hunt->map->hunters);
    KN_TRY(hunters_run_kernel(system, HUNTERS_CLOSEST, 0, error));
    KN_TRY(keep_frame(hunt, system, error));
    for (uint32_t step = 1; step <= hunt->steps; step++) {
        KN_TRY(hunters_run_kernel(system, HUNTERS_SENSE, step, error));
        KN_TRY(hunters_run_kernel(system, HUNTERS_MOVE, step, error));
        if (step % STEPS_A_FRAME == 0 || step == hunt->steps)
            KN_TRY(keep_frame(hunt, system, error));
    }
    return KN_OK;
}

static bool shows(const panel *view, hunters_place place) {
    return fabsf(place.x - view->centre.x) <= view->reach &&
           fabsf(place.y - view->centre.y) <= view->reach;
}

static double across(const panel *view, hunters_place place) {
    return view->side / 2 * (1 + (place.x - view->centre.x) / view->reach);
}

static double down(const panel *view, hunters_place place) {
    return view->side / 2 * (1 - (place.y - view->centre.y) / view->reach);
}

static uint32_t arrival_frame(const animation *hunt, uint32_t hunter) {
    return (frame_at(hunt, hunt->frames)[hunter].steps + STEPS_A_FRAME - 1) / STEPS_A_FRAME;
}

static void begin_animation(const animation *hunt, const char *attribute) {
    fprintf(hunt->file, "<animate attributeName='%s' dur='%gs' repeatCount='indefinite' ",
            attribute, (double)(hunt->frames + HELD_FRAMES) / FRAMES_A_SECOND);
}

static double time_of(const animation *hunt, uint32_t frame) {
    return (double)frame / (hunt->frames + HELD_FRAMES);
}

static void animate_coordinate(const animation *hunt, const panel *view, uint32_t hunter,
                               bool is_x) {
    begin_animation(hunt, is_x ? "cx" : "cy");
    for (uint32_t frame = 0; frame <= hunt->frames + HELD_FRAMES; frame++)
        fprintf(hunt->file, "%s%.1f", frame ? ";" : "values='",
                (is_x ? across : down)(view, frame_at(hunt, frame)[hunter].place));
    fputs("'/>", hunt->file);
}

static void draw_hunter(const animation *hunt, const panel *view, uint32_t hunter) {
    const hunters_place start = hunt->map->starts[hunter];
    const hunters_place mine = hunt->map->mine_places[hunt->states[hunter].target];
    if (!shows(view, start) && !shows(view, mine))
        return;
    fprintf(hunt->file,
            "<path d='M%.1f %.1fL%.1f %.1f' stroke='#888' stroke-dasharray='3 3'/>"
            "<circle class='hunter' cx='%.1f' cy='%.1f' r='%.1f' fill='none' stroke-width='2.2' "
            "stroke='" HUNTER_COLOUR "'>",
            across(view, start), down(view, start), across(view, mine), down(view, mine),
            across(view, start), down(view, start), view->dot / 2 + 3.5);
    animate_coordinate(hunt, view, hunter, true);
    animate_coordinate(hunt, view, hunter, false);
    begin_animation(hunt, "stroke");
    fprintf(hunt->file,
            "calcMode='discrete' keyTimes='0;%.4f' values='" HUNTER_COLOUR ";" REACHED_COLOUR
            "'/></circle>\n",
            time_of(hunt, arrival_frame(hunt, hunter)));
}

/* Not a nested svg element, which a browser would give a clock of its own. */
static void draw_panel(const animation *hunt, const panel *view) {
    fprintf(hunt->file,
            "<clipPath id='at-%g-%g'><rect width='%g' height='%g'/></clipPath>"
            "<g transform='translate(%g %g)' clip-path='url(#at-%g-%g)'>",
            view->left, view->top, view->side, view->side, view->left, view->top, view->left,
            view->top);
    fprintf(hunt->file,
            "<rect width='%g' height='%g' fill='#fcfaf5' stroke='#777' stroke-width='2'/>\n"
            "<path stroke='" MINE_COLOUR "' stroke-linecap='round' stroke-width='%g' d='",
            view->side, view->side, view->dot);
    for (uint32_t mine = 0; mine < hunt->map->mines; mine++)
        if (shows(view, hunt->map->mine_places[mine]))
            fprintf(hunt->file, "M%.1f %.1fh0", across(view, hunt->map->mine_places[mine]),
                    down(view, hunt->map->mine_places[mine]));
    fputs("'/>\n", hunt->file);
    for (uint32_t hunter = 0; hunter < hunt->map->hunters; hunter++)
        draw_hunter(hunt, view, hunter);
    fputs("</g>\n", hunt->file);
}

/* The hunter that has `rank` longer walks than its own, counting equals that come before it. */
static uint32_t hunter_of_rank(const animation *hunt, uint32_t rank) {
    const hunters_state *last = frame_at(hunt, hunt->frames);
    for (uint32_t hunter = 0;; hunter++) {
        uint32_t longer = 0;
        for (uint32_t other = 0; other < hunt->map->hunters; other++)
            longer += last[other].steps + (other < hunter) > last[hunter].steps;
        if (longer == rank)
            return hunter;
    }
}

static void draw_close_up(const animation *hunt, const panel *whole, uint32_t rank) {
    const uint32_t hunter = hunter_of_rank(hunt, rank), column = rank % 2, row = rank / 2;
    const hunters_place start = hunt->map->starts[hunter];
    const hunters_place end = frame_at(hunt, hunt->frames)[hunter].place;
    const panel view = {start,
                        1.5 * fmaxf(hypotf(end.x - start.x, end.y - start.y), 1),
                        2 * MARGIN + MAP_SIDE + column * (CLOSE_SIDE + MARGIN),
                        TOP + row * (CLOSE_SIDE + MARGIN),
                        CLOSE_SIDE,
                        8};
    const double half = view.reach / whole->reach * MAP_SIDE / 2;
    const double left = whole->left + across(whole, start), top = whole->top + down(whole, start);
    draw_panel(hunt, &view);
    fprintf(hunt->file,
            "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='none' stroke='#222'/>"
            "<g font-weight='bold'><text x='%.1f' y='%.1f'>%c</text><text x='%g' y='%g'>%c</text>"
            "</g>\n",
            left - half, top - half, 2 * half, 2 * half, left + half + 2, top + 5, 'A' + rank,
            view.left + 8, view.top + 20, 'A' + rank);
}

static void draw_caption(const animation *hunt, uint32_t frame) {
    uint32_t reached = 0;
    for (uint32_t hunter = 0; hunter < hunt->map->hunters; hunter++)
        reached += arrival_frame(hunt, hunter) <= frame;
    fprintf(hunt->file, "<text x='%d' y='28' opacity='%d'>Step %u: %u of %u targets reached",
            MARGIN, frame == 0, KN_MIN(frame * STEPS_A_FRAME, hunt->steps), reached,
            hunt->map->hunters);
    begin_animation(hunt, "opacity");
    fprintf(hunt->file, "calcMode='discrete' keyTimes='0;%.4f;%.4f' values='0;1;0'/></text>\n",
            time_of(hunt, frame), frame + 1 < hunt->frames ? time_of(hunt, frame + 1) : 1);
}

static void draw_all(const animation *hunt) {
    const panel whole = {{0, 0}, 1.02 * HUNTERS_EDGE, MARGIN, TOP, MAP_SIDE, 1.8};
    fprintf(hunt->file,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' "
            "font-size='15'>\n<title>%u hunters among %u mines</title>"
            "<rect width='100%%' height='100%%' fill='#fff'/>\n"
            "<text x='%d' y='28'>The longest walks, close up.  <tspan fill='" MINE_COLOUR
            "'>● mine</tspan>  <tspan fill='" HUNTER_COLOUR
            "'>○ hunter</tspan>  <tspan fill='" REACHED_COLOUR "'>○ at its target</tspan></text>\n",
            2 * MAP_SIDE + 3 * MARGIN, TOP + MAP_SIDE + MARGIN, hunt->map->hunters,
            hunt->map->mines, 2 * MARGIN + MAP_SIDE);
    draw_panel(hunt, &whole);
    for (uint32_t rank = 0; rank < KN_MIN(CLOSE_UPS, hunt->map->hunters); rank++)
        draw_close_up(hunt, &whole, rank);
    for (uint32_t frame = 0; frame < hunt->frames; frame++)
        draw_caption(hunt, frame);
    fputs("</svg>\n", hunt->file);
}

static kn_status write_file(animation *hunt, const char *path, kn_error *error) {
    if ((hunt->file = fopen(path, "w"))) {
        draw_all(hunt);
        bool is_whole = !ferror(hunt->file);
        if (fclose(hunt->file) == 0 && is_whole)
            return KN_OK;
    }
    return KN_FAIL(error, KN_ERR_SYSTEM, "cannot write %.900s: %s", path, strerror(errno));
}

kn_status hunters_picture_check(const char *path, kn_error *error) {
    const char *ending = strrchr(path, '.');
    if (ending && strcasecmp(ending, ".svg") == 0)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT,
                   "hunters: the picture is an animated SVG, so its name must end in .svg");
}

kn_status hunters_picture_write(const char *path, const hunters_map *map, kn_error *error) {
    animation hunt = {.map = map,
                      .states = calloc(map->hunters, MOST_FRAMES * sizeof *hunt.states)};
    hunters_system *system;
    kn_status status = hunters_open(map, NULL, NULL, UP_TO_AVX512, &system, error);
    if (status == KN_OK)
        status = hunt.states ? record(&hunt, system, error) : KN_FAIL_MEMORY(error, "the study");
    if (status == KN_OK)
        status = write_file(&hunt, path, error);
    hunters_close(system);
    free(hunt.states);
    return status;
}
