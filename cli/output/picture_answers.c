#include "cli/output/picture_answers.h"

/* Pictures without digits that the tracker is shown in a row; no track outlasts so many. */
enum { LONGEST_GAP = 256 };

bool picture_answers_accepts(const picture_answers *self, const kn_origin *origin) {
    const kn_origin *last = &self->origins[self->count ? self->count - 1 : 0];
    return !self->count || (origin->part == last->part && origin->picture == last->picture &&
                            origin->place > last->place);
}

bool picture_answers_add(picture_answers *self, const kn_answer *answer, const kn_origin *origin) {
    self->answers[self->count] = *answer;
    self->origins[self->count++] = *origin;
    return origin->place + 1 >= origin->digits;
}

/* Another video, or another pass, counts as a long gap: its tracks get new numbers. */
static kn_status pass_gap(picture_answers *self, kn_error *error) {
    const kn_origin *now = &self->origins[0], *last = &self->tracked;
    if (!self->tracker)
        return kn_tracker_open(&self->tracker, error);
    bool follows = now->part == last->part && now->picture > last->picture;
    uint64_t gap = follows ? now->picture - last->picture - 1 : LONGEST_GAP;
    kn_status status = KN_OK;
    for (uint64_t i = 0; i < gap && i < LONGEST_GAP && status == KN_OK; i++)
        status = kn_tracker_update(self->tracker, self->sightings, 0, error);
    return status;
}

outcome picture_answers_track(picture_answers *self) {
    kn_error error;
    TRY(check(pass_gap(self, &error), &error));
    self->tracked = self->origins[0];
    for (size_t i = 0; i < self->count; i++) {
        const kn_origin *at = &self->origins[i];
        self->sightings[i] = (kn_sighting){.box = {at->x, at->y, at->width, at->height, at->row},
                                           .class_index = self->answers[i].class_index,
                                           .confidence = self->answers[i].confidence};
    }
    TRY(check(kn_tracker_update(self->tracker, self->sightings, self->count, &error), &error));
    for (size_t i = 0; i < self->count; i++)
        self->origins[i].track = self->sightings[i].track;
    return DONE;
}

void picture_answers_name(picture_answers *self, size_t place, const char *name) {
    const kn_origin *at = &self->origins[place];
    self->digits[place] = (kn_answered_digit){name,
                                              at->hint,
                                              {at->x, at->y, at->width, at->height, at->row},
                                              self->answers[place].confidence};
}

void picture_answers_clear(picture_answers *self) {
    if (self->tracker)
        kn_tracker_close(self->tracker);
}
