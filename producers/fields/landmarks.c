#include "producers/fields/landmarks.h"

#include <stdlib.h>

#include "base/error.h"

enum { AREA = KN_PATCH * KN_PATCH, WIDEST = KN_PATCH + 2 * KN_LONGEST_REACH };
enum { MOST_PLACES = 2 * KN_LONGEST_REACH + 1, CORNER_STEP = 2, ENOUGH_UNIQUE = 8 };

/* Correlations: of a match, and of a double. */
#define MATCHING 0.6F
#define DOUBLE 0.85F

/* A corner's mean squared gradient in its weaker direction: the least, and its least share of the
 * picture's best. */
#define LEAST_STRENGTH 12.0
#define LEAST_SHARE 0.02

/* --- Finding --- */

/* The normalised correlation at each place of a window. */
typedef struct correlations {
    int32_t places; /* a side */
    float at[MOST_PLACES][MOST_PLACES];
} correlations;

static int32_t product_at(const kn_landmark *landmark, const int16_t *window) {
    int32_t sum = 0;
    for (size_t y = 0; y < KN_PATCH; y++)
        for (size_t x = 0; x < KN_PATCH; x++)
            sum += landmark->pixels[y * KN_PATCH + x] * window[y * WIDEST + x];
    return sum;
}

static void correlate_row(const kn_landmark *landmark, const int16_t *window, int32_t places,
                          float *scores) {
    int32_t sums[WIDEST] = {0}, squares[WIDEST] = {0}, sum = 0, square = 0;
    for (size_t y = 0; y < KN_PATCH; y++)
        for (int32_t x = 0; x < places + KN_PATCH - 1; x++) {
            sums[x] += window[y * WIDEST + x];
            squares[x] += window[y * WIDEST + x] * window[y * WIDEST + x];
        }
    for (int32_t x = 1 - KN_PATCH; x < places; x++) {
        sum += sums[x + KN_PATCH - 1];
        square += squares[x + KN_PATCH - 1];
        if (x < 0)
            continue;
        float mean = (float)sum / AREA, energy = (float)square - mean * (float)sum;
        scores[x] = energy < AREA
                        ? 0
                        : ((float)product_at(landmark, window + x) - mean * landmark->sum) /
                              (landmark->spread * sqrtf(energy));
        sum -= sums[x];
        square -= squares[x];
    }
}

static void correlate(const kn_landmark *landmark, uint32_t factor, const kn_grey *picture,
                      const kn_homography *map, int32_t reach, correlations *scores) {
    uint8_t pixels[WIDEST * WIDEST];
    int16_t window[WIDEST * WIDEST];
    int32_t side = KN_PATCH + 2 * reach;
    double half = side / 2.0 * factor;
    kn_homography from_window = kn_compose(
        *map, kn_scaling(factor, factor, landmark->centre.x - half, landmark->centre.y - half));
    kn_resample(picture, &from_window, &(kn_plane){pixels, side, side, 0});
    for (int32_t y = 0; y < side; y++)
        for (int32_t x = 0; x < side; x++)
            window[y * WIDEST + x] = pixels[y * side + x];
    scores->places = 2 * reach + 1;
    for (int32_t y = 0; y < scores->places; y++)
        correlate_row(landmark, window + (size_t)y * WIDEST, scores->places, scores->at[y]);
}

/* Of the parabola through three scores, from the middle one. */
static double peak_of(float before, float middle, float after) {
    float bend = 2 * middle - before - after;
    return bend > 0 ? (after - before) / (2 * bend) : 0;
}

bool kn_landmark_find(const kn_landmark *landmark, uint32_t factor, const kn_grey *picture,
                      const kn_homography *map, int32_t reach, kn_point *found) {
    correlations scores;
    correlate(landmark, factor, picture, map, reach, &scores);
    int32_t x = 0, y = 0;
    float best = MATCHING;
    for (int32_t down = 0; down < scores.places; down++)
        for (int32_t across = 0; across < scores.places; across++)
            if (scores.at[down][across] > best)
                best = scores.at[y = down][x = across];
    if (KN_MIN(x, y) == 0 || KN_MAX(x, y) == scores.places - 1) /* the peak may lie beyond */
        return false;
    double right = x - reach + peak_of(scores.at[y][x - 1], best, scores.at[y][x + 1]);
    double down = y - reach + peak_of(scores.at[y - 1][x], best, scores.at[y + 1][x]);
    *found = (kn_point){landmark->centre.x + right * factor, landmark->centre.y + down * factor};
    return true;
}

/* --- Choosing --- */

typedef struct corner {
    int32_t left, top;
    double strength;
} corner;

typedef struct chooser {
    const kn_field *fields;
    size_t count;
    uint32_t factor;
    kn_plane shrunk, smooth;
    corner best[KN_MOST_LANDMARKS];
} chooser;

static bool holds(const kn_field *field, kn_point at) {
    for (int i = 0; i < 4; i++) {
        kn_point a = field->corners[i], b = field->corners[(i + 1) % 4];
        if ((b.x - a.x) * (at.y - a.y) < (b.y - a.y) * (at.x - a.x))
            return false;
    }
    return true;
}

/* What is in a field changes. A patch may have a quarter of itself there. */
static bool is_in_fields(const chooser *self, int32_t left, int32_t top) {
    enum { SAMPLES = 4, STEP = KN_PATCH / SAMPLES };
    int inside = 0;
    for (int32_t y = top + STEP / 2; y < top + KN_PATCH; y += STEP)
        for (int32_t x = left + STEP / 2; x < left + KN_PATCH; x += STEP) {
            kn_point at = {(double)x * self->factor, (double)y * self->factor};
            size_t field = 0;
            while (field < self->count && !holds(&self->fields[field], at))
                field++;
            inside += field < self->count;
        }
    return 4 * inside > SAMPLES * SAMPLES;
}

/* The lesser eigenvalue of the gradients' covariance. The patch's rim is left out, so that a corner
 * lies well inside. */
static double strength_at(const kn_plane *plane, int32_t left, int32_t top) {
    enum { RIM = 3, INNER = (KN_PATCH - 2 * RIM) * (KN_PATCH - 2 * RIM) };
    int32_t across = 0, down = 0, both = 0;
    for (int32_t y = top + RIM; y < top + KN_PATCH - RIM; y++) {
        const uint8_t *row = kn_plane_row(plane, y);
        for (int32_t x = left + RIM; x < left + KN_PATCH - RIM; x++) {
            int32_t dx = row[x + 1] - row[x - 1],
                    dy = row[x + plane->width] - row[x - plane->width];
            across += dx * dx;
            down += dy * dy;
            both += dx * dy;
        }
    }
    double gap = across - down;
    return (across + down - sqrt(gap * gap + 4.0 * both * both)) / 2 / INNER;
}

static double find_corners(chooser *self) {
    const kn_plane *plane = &self->smooth;
    int32_t columns = plane->width - KN_PATCH + 1, rows = plane->height - KN_PATCH + 1;
    double strongest = 0;
    for (int32_t top = 0; top < rows; top += CORNER_STEP)
        for (int32_t left = 0; left < columns; left += CORNER_STEP) {
            corner *best = &self->best[top * KN_LANDMARK_GRID / rows * KN_LANDMARK_GRID +
                                       left * KN_LANDMARK_GRID / columns];
            double strength = strength_at(plane, left, top);
            if (strength > best->strength && !is_in_fields(self, left, top))
                *best = (corner){left, top, strength};
            strongest = fmax(strongest, best->strength);
        }
    return strongest;
}

static kn_landmark landmark_at(const chooser *self, corner at) {
    kn_landmark made = {.centre = {(at.left + KN_PATCH / 2.0) * self->factor,
                                   (at.top + KN_PATCH / 2.0) * self->factor}};
    int32_t total = 0;
    for (int32_t i = 0; i < AREA; i++)
        total += made.pixels[i] =
            (int16_t)kn_plane_at(&self->shrunk, at.left + i % KN_PATCH, at.top + i / KN_PATCH);
    float squares = 0;
    for (int32_t i = 0; i < AREA; i++) {
        made.pixels[i] = (int16_t)(made.pixels[i] - total / AREA);
        made.sum += made.pixels[i];
        squares += (float)(made.pixels[i] * made.pixels[i]);
    }
    made.spread = sqrtf(squares - made.sum * made.sum / AREA);
    return made;
}

/* Neighbouring cells often have their best at one corner, which would vote twice. */
static bool is_taken(const kn_landmarks *landmarks, const kn_landmark *added) {
    for (size_t i = 0; i < landmarks->count; i++)
        if (kn_distance(landmarks->at[i].centre, added->centre) <
            0.4 * KN_PATCH * landmarks->factor)
            return true;
    return false;
}

static bool has_double(const chooser *self, const kn_landmark *landmark) {
    enum { OWN_PEAK = 3 };
    kn_grey shrunk = kn_plane_view(&self->shrunk);
    kn_homography map = kn_scaling(1.0 / self->factor, 1.0 / self->factor, 0, 0);
    correlations scores;
    correlate(landmark, self->factor, &shrunk, &map, KN_LONGEST_REACH, &scores);
    for (int32_t y = 0; y < scores.places; y++)
        for (int32_t x = 0; x < scores.places; x++)
            if (scores.at[y][x] > DOUBLE &&
                KN_MAX(abs(x - KN_LONGEST_REACH), abs(y - KN_LONGEST_REACH)) > OWN_PEAK)
                return true;
    return false;
}

static void take_corners(const chooser *self, double least, bool must_be_unique,
                         kn_landmarks *landmarks) {
    landmarks->count = 0;
    for (const corner *each = self->best; each < self->best + KN_MOST_LANDMARKS; each++) {
        if (each->strength < least)
            continue;
        kn_landmark made = landmark_at(self, *each);
        if (!is_taken(landmarks, &made) && !(must_be_unique && has_double(self, &made)))
            landmarks->at[landmarks->count++] = made;
    }
}

kn_status kn_landmarks_choose(const kn_grey *reference, uint32_t factor, const kn_field *fields,
                              size_t count, bool must_be_unique, kn_landmarks *landmarks,
                              kn_error *error) {
    chooser self = {fields, count, .factor = factor};
    *landmarks = (kn_landmarks){.factor = factor};
    if (KN_MIN(reference->width, reference->height) < KN_PATCH * factor)
        return KN_OK;
    kn_status status = kn_plane_shrink(reference, factor, &self.shrunk, error);
    kn_grey shrunk = kn_plane_view(&self.shrunk);
    if (status == KN_OK)
        status = kn_plane_smooth(&shrunk, &self.smooth, error);
    if (status == KN_OK) {
        double least = fmax(LEAST_STRENGTH, LEAST_SHARE * find_corners(&self));
        take_corners(&self, least, must_be_unique, landmarks);
        if (must_be_unique && landmarks->count < ENOUGH_UNIQUE)
            take_corners(&self, least, false, landmarks);
    }
    free(self.shrunk.pixels);
    free(self.smooth.pixels);
    return status;
}
