/* Landmarks are found by correlation, coarsely and then finely. The largest group that agrees on a
 * similarity starts the fit of a homography. */
#include "producers/fields/registration.h"

#include "base/error.h"

/* Pixels along the longer side. */
enum { COARSE_SIDE = 160, FINE_SIDE = 640 };

/* How far fine landmarks are sought, in their own pixels: after the coarse ones, and after that. */
enum { MIDDLE_REACH = 8, SHORT_REACH = 3 };

enum { LEAST_LANDMARKS = 4, REFITS = 3 };

#define TOLERANCE 1.5 /* a landmark's pixels */

/* Shares of the fine landmarks: that make a match, and that end the search for a better one. */
#define ENOUGH 0.4
#define CONVINCING 0.7

static uint32_t factor_for(const kn_grey *picture, uint32_t side) {
    return KN_MAX((KN_MAX(picture->width, picture->height) + side / 2) / side, 1);
}

kn_status kn_reference_make(kn_reference *reference, const kn_grey *picture, const kn_field *fields,
                            size_t count, kn_error *error) {
    reference->width = picture->width;
    reference->height = picture->height;
    KN_TRY(kn_landmarks_choose(picture, factor_for(picture, COARSE_SIDE), fields, count, true,
                               &reference->coarse, error));
    KN_TRY(kn_landmarks_choose(picture, factor_for(picture, FINE_SIDE), fields, count, false,
                               &reference->fine, error));
    if (KN_MIN(reference->coarse.count, reference->fine.count) >= LEAST_LANDMARKS)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT,
                   "the reference picture has too little detail outside the fields to follow; it "
                   "needs a few corners or words");
}

/* --- One step --- */

typedef struct level {
    const kn_landmarks *landmarks;
    kn_grey picture; /* shrunk about as much as they are */
    double scale;
} level;

typedef struct registering {
    kn_point centre; /* of the reference */
    level coarse, fine;
} registering;

typedef struct matches {
    size_t count;
    kn_match at[KN_MOST_LANDMARKS];
} matches;

static void keep_agreeing(const matches *all, const kn_homography *map, double tolerance,
                          matches *kept) {
    kept->count = 0;
    for (const kn_match *each = all->at; each < all->at + all->count; each++)
        if (kn_distance(kn_project(map, each->from), each->to) < tolerance)
            kept->at[kept->count++] = *each;
}

/* False for two that would turn or scale the picture more than a patch can be found at. */
static bool similarity_of(const kn_match *a, const kn_match *b, kn_homography *map) {
    kn_point from = {b->from.x - a->from.x, b->from.y - a->from.y};
    kn_point to = {b->to.x - a->to.x, b->to.y - a->to.y};
    double length = from.x * from.x + from.y * from.y;
    kn_point turn = {(to.x * from.x + to.y * from.y) / length,
                     (to.y * from.x - to.x * from.y) / length};
    *map = kn_similarity(a->from, a->to, turn);
    return kn_distance(turn, (kn_point){1, 0}) < 0.3;
}

static void find_consensus(const matches *all, double tolerance, matches *best) {
    matches kept;
    kn_homography map;
    best->count = 0;
    for (size_t a = 0; a < all->count && best->count < all->count; a++)
        for (size_t b = a + 1; b < all->count && best->count < all->count; b++) {
            if (!similarity_of(&all->at[a], &all->at[b], &map))
                continue;
            keep_agreeing(all, &map, tolerance, &kept);
            if (kept.count > best->count)
                *best = kept;
        }
}

/* Improves the map. Gives the share of the landmarks that agree with it, or 0 for too few. */
static double refine(const registering *self, const level *by, int32_t reach, kn_homography *map) {
    const kn_landmarks *landmarks = by->landmarks;
    kn_homography to_level = kn_compose(kn_scaling(by->scale, by->scale, 0, 0), *map), fit;
    double tolerance = TOLERANCE * landmarks->factor;
    matches all = {0}, agreeing;
    for (const kn_landmark *each = landmarks->at; each < landmarks->at + landmarks->count; each++) {
        all.at[all.count].from = each->centre;
        all.count += kn_landmark_find(each, landmarks->factor, &by->picture, &to_level, reach,
                                      &all.at[all.count].to);
    }
    find_consensus(&all, tolerance, &agreeing);
    for (int i = 0; i < REFITS; i++) {
        fit = kn_homography_fit(agreeing.at, agreeing.count, self->centre,
                                fmax(self->centre.x, self->centre.y));
        keep_agreeing(&all, &fit, tolerance, &agreeing);
    }
    if (agreeing.count < LEAST_LANDMARKS)
        return 0;
    *map = kn_compose(*map, fit);
    return (double)agreeing.count / (double)landmarks->count;
}

/* --- The search --- */

static double search_around(const registering *self, kn_homography *map) {
    if (refine(self, &self->coarse, KN_LONGEST_REACH, map) == 0 ||
        refine(self, &self->fine, MIDDLE_REACH, map) == 0)
        return 0;
    return refine(self, &self->fine, SHORT_REACH, map);
}

static kn_status open_level(level *self, const kn_landmarks *landmarks, const kn_grey *picture,
                            double zoom, kn_plane *plane, kn_error *error) {
    uint32_t factor =
        (uint32_t)fmin(zoom * landmarks->factor + 0.5,
                       KN_MIN(KN_MIN(picture->width, picture->height), KN_LARGEST_SHRINK));
    *self = (level){landmarks, *picture, 1};
    if (factor < 2)
        return KN_OK;
    KN_TRY(kn_plane_shrink(picture, factor, plane, error));
    *self = (level){landmarks, kn_plane_view(plane), 1.0 / factor};
    return KN_OK;
}

/* As complex factors. A patch bears about 8 degrees, and a tenth in size. */
static const kn_point guesses[] = {{1, 0},    {0.985, 0.174}, {0.985, -0.174},
                                   {0.84, 0}, {1.19, 0},      {0.7, 0}};
static const kn_point quarter_turns[] = {{1, 0}, {0, 1}, {0, -1}, {-1, 0}};

static kn_homography guess_at(const registering *self, const kn_grey *picture, double zoom,
                              size_t place) {
    kn_point guess = guesses[place / KN_COUNT(quarter_turns)];
    kn_point turn = quarter_turns[place % KN_COUNT(quarter_turns)];
    return kn_similarity(self->centre, (kn_point){picture->width / 2.0, picture->height / 2.0},
                         (kn_point){zoom * (guess.x * turn.x - guess.y * turn.y),
                                    zoom * (guess.x * turn.y + guess.y * turn.x)});
}

kn_status kn_register(kn_registration *memory, const kn_reference *reference,
                      const kn_grey *picture, bool may_turn, kn_pose *pose, bool *is_matched,
                      kn_error *error) {
    registering self = {.centre = {reference->width / 2.0, reference->height / 2.0}};
    double zoom =
        sqrt((double)picture->width * picture->height / reference->width / reference->height);
    if (!pose->is_known)
        pose->map = guess_at(&self, picture, zoom, 0);
    KN_TRY(open_level(&self.fine, &reference->fine, picture, zoom, &memory->fine, error));
    kn_homography best = pose->map;
    /* A page may have moved by just one row of its table. */
    double most = may_turn ? 0 : refine(&self, &self.fine, SHORT_REACH, &best);
    size_t tries = may_turn ? KN_COUNT(guesses) * KN_COUNT(quarter_turns) : 1;
    for (size_t i = 0; i < tries && most < CONVINCING; i++) {
        if (i == 0)
            KN_TRY(open_level(&self.coarse, &reference->coarse, picture, zoom, &memory->coarse,
                              error));
        kn_homography map = guess_at(&self, picture, zoom, i);
        double share = search_around(&self, &map);
        best = share > most ? map : best;
        most = fmax(most, share);
    }
    *is_matched = most >= ENOUGH;
    if (*is_matched)
        *pose = (kn_pose){best, true};
    return KN_OK;
}
