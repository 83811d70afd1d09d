/* Votes on whole readings by time. A reading gains the time for which it is shown, and loses the
 * time for which others are. It settles once its lead is long enough. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "producers/fields/limits.h"

enum { MOST_CANDIDATES = 8 };

/* A display changes somewhere between two pictures. So the time from a reading's last picture to
 * the next counts half, less at most this many seconds. */
#define MOST_UNSEEN 0.06

/* Below this confidence a reading's time counts for less, down to a share of it. */
#define SURE 0.8F
#define LEAST_WEIGHT 0.2

/* The standing reading takes this much more from its rivals, so that a flicker changes nothing. */
#define STANDING_WEIGHT 2

#define ROUNDING 1e-6 /* seconds */

typedef struct candidate {
    kn_shown shown; /* its text, value and note lie in `memory` */
    char *memory;   /* NULL for no candidate */
    double lead;
} candidate;

struct kn_settler {
    kn_limits limits;
    candidate standing, rivals[MOST_CANDIDATES];
    bool is_unreported; /* the standing one */
    candidate *latest;  /* that the latest picture showed, or NULL */
    double latest_time;
    float latest_confidence;
};

kn_status kn_settler_open(const kn_settling *settling, kn_settler **settler, kn_error *error) {
    kn_settling rules;
    *settler = NULL;
    KN_TRY(kn_settling_take(&rules, settling, error));
    if (!(*settler = calloc(1, sizeof **settler)))
        return KN_FAIL_MEMORY(error, "a settler");
    (*settler)->limits.rules = rules;
    return KN_OK;
}

static void forget(candidate *each) {
    free(each->memory);
    *each = (candidate){0};
}

static void forget_rivals(kn_settler *self) {
    for (size_t i = 0; i < MOST_CANDIDATES; i++)
        forget(&self->rivals[i]);
}

void kn_settler_close(kn_settler *settler) {
    if (!settler)
        return;
    forget_rivals(settler);
    forget(&settler->standing);
    free(settler);
}

static double weight_of(float confidence) {
    return fmax(fmin(confidence / SURE, 1), LEAST_WEIGHT);
}

/* What the latest picture's reading has gained by `now`. */
static double gain_until(const kn_settler *self, double now, bool is_still_shown) {
    double gap = fmax(now - self->latest_time, 0);
    return weight_of(self->latest_confidence) *
           (is_still_shown ? gap : gap - fmin(gap / 2, MOST_UNSEEN));
}

static bool has_settled(const kn_settler *self, double gain) {
    return self->latest && self->latest != &self->standing &&
           self->latest->lead + gain + ROUNDING >= self->limits.rules.seconds;
}

static void promote_latest(kn_settler *self) {
    forget(&self->standing);
    self->standing = *self->latest;
    *self->latest = (candidate){0};
    forget_rivals(self);
    self->latest = &self->standing;
    self->is_unreported = true;
    kn_shown *shown = &self->standing.shown;
    shown->plausibility =
        *shown->text ? kn_limits_judge(&self->limits, shown, self->latest_time) : KN_PLAUSIBLE;
}

static void count_vote(kn_settler *self, double gain) {
    double loss = self->latest == &self->standing ? STANDING_WEIGHT * gain : gain;
    for (candidate *each = self->rivals; each < self->rivals + MOST_CANDIDATES; each++)
        if (each != self->latest && (each->lead -= loss) <= 0)
            forget(each);
    self->latest->lead += gain;
}

static bool shows(const candidate *each, const kn_shown *shown) {
    return each && each->memory && strcmp(each->shown.text, shown->text) == 0;
}

/* The one with that text, or else an empty place. */
static candidate *place_for(kn_settler *self, const kn_shown *shown) {
    candidate *weakest = self->rivals;
    if (shows(&self->standing, shown))
        return &self->standing;
    for (candidate *each = self->rivals; each < self->rivals + MOST_CANDIDATES; each++) {
        if (shows(each, shown))
            return each;
        weakest = each->lead < weakest->lead ? each : weakest;
    }
    forget(weakest);
    return weakest;
}

static kn_status keep(candidate *each, const kn_shown *shown, kn_error *error) {
    size_t text_size = strlen(shown->text) + 1, value_size = strlen(shown->value) + 1;
    char *memory = malloc(shown->note_size + text_size + value_size);
    if (!memory)
        return KN_FAIL_MEMORY(error, "a reading");
    if (!each->memory)
        each->shown = *shown;
    free(each->memory);
    each->memory = memory;
    each->shown.confidence = shown->confidence;
    each->shown.note_size = shown->note_size;
    each->shown.note = shown->note_size ? memcpy(memory, shown->note, shown->note_size) : NULL;
    each->shown.text = memcpy(memory + shown->note_size, shown->text, text_size);
    each->shown.value = memcpy(memory + shown->note_size + text_size, shown->value, value_size);
    return KN_OK;
}

kn_status kn_settler_add(kn_settler *self, const kn_shown *shown, kn_error *error) {
    bool is_same = shows(self->latest, shown);
    if (self->latest)
        count_vote(self, gain_until(self, shown->time, is_same));
    if (!is_same && has_settled(self, 0))
        promote_latest(self);
    candidate *own = place_for(self, shown);
    self->latest = NULL;
    if (own != &self->standing && (!own->memory || shown->confidence >= own->shown.confidence))
        KN_TRY(keep(own, shown, error));
    self->latest = own;
    self->latest_time = shown->time;
    self->latest_confidence = shown->confidence;
    return KN_OK;
}

kn_status kn_settler_next(kn_settler *self, double now, kn_shown *settled) {
    kn_shown *standing = &self->standing.shown;
    if (!self->is_unreported && has_settled(self, gain_until(self, now, false)))
        promote_latest(self);
    if (!self->is_unreported && self->latest == &self->standing) {
        uint32_t before = standing->plausibility;
        standing->plausibility = kn_limits_review(&self->limits, standing, self->latest_time);
        self->is_unreported = before != KN_PLAUSIBLE && standing->plausibility == KN_PLAUSIBLE;
    }
    if (!self->is_unreported)
        return KN_AGAIN;
    self->is_unreported = false;
    *settled = *standing;
    return KN_OK;
}

void kn_settler_finish(kn_settler *self) {
    if (has_settled(self, INFINITY) && *self->latest->shown.text &&
        self->latest->shown.confidence >= SURE)
        promote_latest(self);
    forget_rivals(self);
    self->latest = NULL;
}

void kn_settler_store(kn_settler *self, double value, double time) {
    self->limits.has_stored = true;
    self->limits.stored = (kn_timed_value){value, time, time};
    self->limits.dissent = 0;
}
