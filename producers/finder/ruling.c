/* Erases the lines of ruled and squared paper. Each is followed pixel by pixel, so it may tilt and
 * bend, and it is left where it is heavier than usual: there a stroke crosses it or lies on it. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/finder/candidate.h"

#define THICKEST 14  /* pixels across a rule; a coarser level takes the thicker ones */
#define SEED_LINES 7 /* places along the picture at which rules are looked for */
#define MEMORY 48    /* pixels over which the slope is taken */
#define STRIDE 4     /* pixels between looks at a line whose slope is known */
#define LONGEST_GAP 24
#define MAX_RULES 512
#define HEAVIER 1.7f

/* The candidate's ink with its axes swapped or not, so that rules run along it. */
typedef struct view {
    kn_candidate *candidate;
    bool upright;
    uint8_t *ink;
    ptrdiff_t step_along, step_across;
    int32_t length, breadth;
    float *path; /* for each step along, where the line lies across */
} view;

typedef struct section {
    int32_t from, to; /* empty for no ink */
    float centre, mass;
} section;

typedef struct rule {
    int32_t seed_along;
    int32_t first, last;
    int32_t hits, holes;   /* pixels at which it was seen, and at which there was no ink at all */
    float thickness, mass; /* the usual ones */
} rule;

static uint8_t *ink_at(const view *on, int32_t along, int32_t across) {
    return on->ink + along * on->step_along + across * on->step_across;
}

static int32_t ink_or_none(const view *on, int32_t along, int32_t across) {
    return (uint32_t)across < (uint32_t)on->breadth ? *ink_at(on, along, across) : 0;
}

/* The ink across the line near `guess`. Its mass is relative to the paper, for shadows' sake. */
static section cut_across(const view *on, int32_t along, float guess) {
    int32_t middle = (int32_t)(guess + 0.5f), at = middle, peak = ink_or_none(on, along, at);
    for (int32_t near = middle - 1; near <= middle + 1; near += 2)
        if (ink_or_none(on, along, near) > peak)
            peak = ink_or_none(on, along, at = near);
    if (peak < on->candidate->noise * 2 / 3)
        return (section){0};
    section found = {at, at + 1, 0, 0};
    while (at - found.from <= THICKEST && ink_or_none(on, along, found.from - 1) > peak / 3)
        found.from--;
    while (found.to - at <= THICKEST && ink_or_none(on, along, found.to) > peak / 3)
        found.to++;
    int32_t mass = 0, moment = 0;
    for (int32_t across = found.from; across < found.to; across++) {
        mass += *ink_at(on, along, across);
        moment += *ink_at(on, along, across) * (across - at);
    }
    int32_t x = on->upright ? at : along, y = on->upright ? along : at;
    found.centre = (float)at + (float)moment / (float)mass;
    found.mass =
        (float)mass / (float)(kn_plane_at(&on->candidate->paper, x / KN_TILE, y / KN_TILE) + 20);
    return found;
}

/* Drifts toward the median of what it is shown. */
static float settle(float usual, float seen) {
    return usual * (seen > usual ? 1.03f : 0.97f);
}

/* Follows the line one way from its seed, straight on through crossings, and returns its end. */
static int32_t follow(const view *on, rule *line, int32_t step) {
    int32_t end = line->seed_along, gap = 0;
    int32_t known = step < 0 ? line->last - line->seed_along : 0;
    for (int32_t at = end + step;
         at >= 0 && at < on->length && gap < KN_MIN(known + 4, LONGEST_GAP); at += step) {
        bool settled = known >= MEMORY / 3;
        int32_t back = KN_MIN(known, MEMORY);
        float before = on->path[at - step];
        float slope = (before - on->path[at - step * (back + 1)]) / (float)KN_MAX(back, 6);
        on->path[at] = before + slope;
        known++;
        int32_t stride = settled ? STRIDE : 1;
        if (at % stride && at > STRIDE && at < on->length - STRIDE)
            continue;
        section found = cut_across(on, at, on->path[at]);
        bool absent = found.mass < line->mass / 4;
        line->holes += absent ? 0 : gap;
        gap = absent ? gap + stride : 0;
        if (gap || found.to - found.from > THICKEST)
            continue;
        line->mass = settle(line->mass, found.mass);
        line->thickness = settle(line->thickness, (float)(found.to - found.from));
        if (found.mass > HEAVIER * line->mass || fabsf(found.centre - on->path[at]) > 2)
            continue;
        on->path[at] += (found.centre - on->path[at]) * 0.6f;
        line->hits += stride;
        end = at;
    }
    return end;
}

static rule trace(const view *on, int32_t along, int32_t across) {
    section seed = cut_across(on, along, (float)across);
    rule line = {along, along, along, 0, 0, (float)(seed.to - seed.from), seed.mass};
    if (seed.to == seed.from || seed.to - seed.from > THICKEST)
        return line;
    on->path[along] = seed.centre;
    line.last = follow(on, &line, 1);
    line.first = follow(on, &line, -1);
    return line;
}

/* A column of 1s is straight too, but has holes. */
static bool is_long_and_straight(const view *on, const rule *line) {
    int32_t length = line->last - line->first;
    if (length < on->length / 3 || (float)length < 20 * line->thickness ||
        line->hits < length / 2 || line->holes > length * 3 / 10)
        return false;
    float start = on->path[line->first], rise = on->path[line->last] - start;
    for (int32_t part = 1; part < 8; part++)
        if (fabsf(on->path[line->first + length * part / 8] - start - rise * (float)part / 8) >
            0.025f * (float)length)
            return false;
    return true;
}

static bool is_at_edge(const view *on, int32_t along) {
    float across = on->path[along] / (float)on->breadth, part = (float)along / (float)on->length;
    return KN_MIN(across, 1 - across) < 0.01f || KN_MIN(part, 1 - part) < 0.03f;
}

static void erase(const view *on, const rule *line) {
    float mass = line->mass;
    for (int32_t at = line->first; at <= line->last; at++) {
        section found = cut_across(on, at, on->path[at]);
        if (found.to == found.from || found.mass > HEAVIER * mass)
            continue;
        mass += (KN_MIN(found.mass, 1.3f * line->mass) - mass) / 32;
        for (int32_t across = KN_MAX(found.from - 1, 0); across <= found.to; across++)
            if (across < on->breadth)
                *ink_at(on, at, across) = 0;
    }
}

static bool is_seed(const view *on, int32_t along, int32_t across) {
    int32_t ink = *ink_at(on, along, across);
    return ink > on->candidate->noise && ink > ink_or_none(on, along, across - 1) &&
           ink >= ink_or_none(on, along, across + 1);
}

/* A line from edge to edge is a rule. Shorter ones may be the strokes of large digits, unless they
 * are very slender, and more than a few cross one seed line. */
static void erase_rules_through(const view *on, int32_t along) {
    int32_t shorter[MAX_RULES], count = 0, traced = 0;
    for (int32_t across = 0; across < on->breadth && traced < MAX_RULES; across++) {
        if (!is_seed(on, along, across))
            continue;
        rule line = trace(on, along, across);
        traced++;
        if (!is_long_and_straight(on, &line))
            continue;
        if (is_at_edge(on, line.first) && is_at_edge(on, line.last))
            erase(on, &line);
        else if ((float)(line.last - line.first) > 50 * line.thickness)
            shorter[count++] = across;
    }
    for (int32_t i = 0; count >= (on->upright ? 5 : 3) && i < count; i++) {
        rule line = trace(on, along, shorter[i]);
        if (is_long_and_straight(on, &line))
            erase(on, &line);
    }
}

kn_status kn_candidate_erase_ruling(kn_candidate *candidate, kn_error *error) {
    int32_t width = candidate->ink.width, height = candidate->ink.height;
    KN_TRY(kn_reserve(&candidate->scratch, &candidate->scratch_capacity,
                      (size_t)KN_MAX(width, height) * sizeof(float), 1, error));
    for (int upright = 0; upright < 2; upright++) {
        view on = {.candidate = candidate,
                   .upright = upright,
                   .ink = candidate->ink.pixels,
                   .step_along = upright ? width : 1,
                   .step_across = upright ? 1 : width,
                   .length = upright ? height : width,
                   .breadth = upright ? width : height,
                   .path = (float *)candidate->scratch};
        for (int32_t i = 0; i < SEED_LINES; i++)
            erase_rules_through(&on, on.length * (2 * i + 1) / (2 * SEED_LINES));
    }
    return KN_OK;
}
