/* Lessons from a field's true reading. Whoever corrects a reading expects it to stay corrected, so
 * a copy of the detector takes round after round of them, until it reads the field right, also
 * when that is a little larger, smaller or shifted, as in the camera's next picture. */
#include "base/error.h"
#include "base/sized.h"
#include "producers/fields/cutout.h"
#include "producers/fields/fields.h"
#include "producers/fields/warp.h"
#include "producers/numbers/pattern.h"
#include "producers/numbers/truth.h"

enum { MOST_ROUNDS = 24 };

/* How each view is scaled about its centre, and moved in pixels. The first is the cutout itself. */
static const struct view {
    double across, down, x, y;
} views[] = {{1, 1, 0, 0},           {1.04, 1.06, 1.5, -1}, {0.96, 0.94, -2.5, 1.5},
             {1.02, 0.97, -1, -2.5}, {0.97, 1.03, 2.5, 2},  {1, 1, 0.5, 0.5}};

/* Confidences: of each digit in a reading that needs no lesson, of each once its lessons may end,
 * and of a number that cannot be called a blank. */
#define SURE 0.6F
#define LEARNED 0.98F
#define UNDENIABLE 0.99F

#define MARKS (KN_HINT_AFTER_POINT | KN_HINT_AFTER_MINUS)

typedef struct teaching {
    kn_search *search;
    const kn_grey *original;
    kn_grey cutout; /* the view in hand */
    kn_search_settings settings;
    kn_pupil *pupil;
    kn_pattern pattern;
    bool shows_marks; /* the pattern does not put them in */
    char text[KN_MAX_READING + 2 * KN_MAX_PATTERN_DIGITS + 2];
    kn_truth truth;
} teaching;

static kn_status read_again(teaching *self, kn_error *error) {
    kn_digit_list *read = &self->search->fields.reread;
    read->count = 0;
    self->settings.detector = self->pupil->detector;
    KN_TRY(kn_read_cutout(self->search, &self->cutout, &self->settings, read, error));
    if (read->count && !(read->hints->flags & KN_HINT_READ))
        read->count = 0;
    return KN_OK;
}

static bool reads_right(const teaching *self, float least) {
    const kn_digit_list *read = &self->search->fields.reread;
    for (size_t i = 0; i < read->count && read->count == self->truth.count; i++)
        if (read->hints[i].digit != self->truth.digits[i] || read->hints[i].confidence < least ||
            (self->shows_marks && (read->hints[i].flags ^ self->truth.marks[i]) & MARKS))
            return false;
    return read->count == self->truth.count;
}

/* --- The text --- */

/* Digits before and after a number's point. */
typedef struct places {
    size_t whole, decimals;
} places;

static places places_in_text(const char *text, const char *digits) {
    places found = {0};
    for (bool is_after = false; *text; text++) {
        is_after |= *text == '.' || *text == ',';
        *(is_after ? &found.decimals : &found.whole) += strchr(digits, *text) != NULL;
    }
    return found;
}

/* Those that a spreadsheet has dropped: as many as the pattern needs, or else as were read. */
static places missing_zeros(const teaching *self, const char *text) {
    const kn_digit_list *read = &self->search->fields.reread;
    places given = places_in_text(text, "0123456789"), shown = {0}, zeros = {0};
    if (!self->shows_marks) {
        shown = places_in_text(self->settings.pattern, "#");
        if (given.whole + given.decimals < self->pattern.least)
            zeros = (places){shown.whole - KN_MIN(shown.whole, given.whole),
                             shown.decimals - KN_MIN(shown.decimals, given.decimals)};
        return zeros;
    }
    while (shown.whole < read->count && !(read->hints[shown.whole].flags & KN_HINT_AFTER_POINT))
        shown.whole++;
    shown.decimals = read->count - shown.whole;
    if (given.whole + given.decimals >= read->count)
        return zeros;
    while (given.whole + zeros.whole < shown.whole && !read->hints[zeros.whole].digit)
        zeros.whole++;
    while (given.decimals + zeros.decimals < shown.decimals &&
           !read->hints[read->count - 1 - zeros.decimals].digit)
        zeros.decimals++;
    return zeros;
}

/* A field holds one number, so spaces go. */
static void restore_text(teaching *self, const char *text) {
    places zeros = missing_zeros(self, text);
    char *at = self->text;
    if (*text == '-')
        *at++ = *text++;
    for (size_t i = 0; i < KN_MIN(zeros.whole, KN_MAX_PATTERN_DIGITS); i++)
        *at++ = '0';
    for (const char *from = text; *from; from++)
        if (*from != ' ')
            *at++ = *from;
    if (zeros.decimals && !strpbrk(text, ".,"))
        *at++ = '.';
    for (size_t i = 0; i < KN_MIN(zeros.decimals, KN_MAX_PATTERN_DIGITS); i++)
        *at++ = '0';
    *at = '\0';
}

static kn_status take_text(teaching *self, const char *text, kn_error *error) {
    const char *pattern = self->settings.pattern;
    text += strspn(text, " ");
    if (!*text)
        return KN_OK;
    if (pattern)
        KN_TRY(kn_pattern_parse(pattern, &self->pattern, error));
    KN_TRY(kn_truth_parse(text, pattern, &self->truth, error));
    self->shows_marks = !pattern || (self->pattern.is_open &&
                                     kn_truth_parse(text, false, &self->truth, NULL) == KN_OK);
    restore_text(self, text);
    KN_TRY(kn_truth_parse(self->text, !self->shows_marks, &self->truth, error));
    if (pattern &&
        (self->truth.count < self->pattern.least || self->truth.count > self->pattern.most))
        return KN_FAIL(error, KN_ERR_FORMAT, "the reading '%.64s' does not fit the pattern '%s'",
                       text, pattern);
    return KN_OK;
}

/* --- Rounds --- */

static kn_status make_blank_lessons(teaching *self, kn_error *error) {
    const kn_digit_list *read = &self->search->fields.reread;
    float confidence = 1;
    for (size_t i = 0; i < read->count; i++)
        confidence *= read->hints[i].confidence;
    if (confidence > UNDENIABLE)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the field cannot be taught as empty: it clearly shows a number");
    return kn_make_blank_lessons(&self->search->scan, &self->search->lessons, error);
}

static kn_status make_lessons(teaching *self, kn_error *error) {
    kn_search_settings settings = self->settings;
    settings.pattern = self->shows_marks ? NULL : settings.pattern;
    kn_confine_scan(&self->search->scan, &self->cutout);
    kn_status status = self->truth.count
                           ? kn_search_align(self->search, &self->cutout, &settings, self->text,
                                             NULL, &(kn_alignment){0}, error)
                           : make_blank_lessons(self, error);
    kn_confine_scan(&self->search->scan, NULL);
    return status;
}

static kn_status read_view(teaching *self, const struct view *view, kn_error *error) {
    kn_plane *plane = &self->search->fields.spare;
    double width = self->original->width, height = self->original->height;
    kn_homography map =
        kn_scaling(view->across, view->down, view->x + width * (1 - view->across) / 2,
                   view->y + height * (1 - view->down) / 2);
    KN_TRY(kn_plane_resize(plane, (int32_t)width, (int32_t)height, error));
    kn_resample(self->original, &map, plane);
    self->cutout = view == views ? *self->original : kn_plane_view(plane);
    return read_again(self, error);
}

/* Only the cutout itself must fit the text. */
static kn_status correct(teaching *self, kn_error *error) {
    kn_lessons *lessons = &self->search->lessons;
    for (uint32_t turn = 0, round = 0, passed = 0; passed < KN_COUNT(views) && round < MOST_ROUNDS;
         turn++) {
        if (turn)
            KN_TRY(read_view(self, &views[turn % KN_COUNT(views)], error));
        passed++;
        if (reads_right(self, LEARNED))
            continue;
        lessons->round = round++;
        lessons->denies_sides |= self->search->fields.reread.count > self->truth.count;
        kn_status status = make_lessons(self, error);
        if (status == KN_ERR_FORMAT && turn > 0)
            continue;
        KN_TRY(status);
        KN_TRY(kn_pupil_learn(self->pupil, lessons, error));
        KN_TRY(kn_pupil_remember(self->pupil, lessons, error));
        passed = 0;
    }
    return KN_OK;
}

/* A field that is read right is only remembered, so that later corrections leave it right. */
static kn_status teach(teaching *self, const char *text, kn_error *error) {
    KN_TRY(read_view(self, views, error));
    KN_TRY(take_text(self, text, error));
    if (!reads_right(self, SURE))
        return correct(self, error);
    kn_status status = make_lessons(self, error);
    if (status == KN_OK)
        return kn_pupil_remember(self->pupil, &self->search->lessons, error);
    return status == KN_ERR_FORMAT ? KN_OK : status;
}

kn_status kn_align_cutout(kn_search *search, const kn_grey *cutout,
                          const kn_search_settings *settings, const char *text,
                          kn_alignment *alignment, kn_error *error) {
    kn_field_state *state = &search->fields;
    kn_lessons *taken = &state->pupil.taken;
    teaching self = {search, cutout, .pupil = &state->pupil};
    *alignment = (kn_alignment){0};
    KN_TRY(kn_search_check(search, cutout, settings, &self.settings, error));
    if (!self.settings.detector)
        return kn_fail_without_detector("learning from a whole reading", error);
    kn_pupil_start(self.pupil, self.settings.detector);
    self.settings.turn = 0;
    taken->count = 0;
    kn_status status = teach(&self, text, error);
    search->lessons.round = 0;
    search->lessons.denies_sides = false;
    memcpy(state->true_digits, self.truth.digits, self.truth.count);
    if (status == KN_OK)
        *alignment =
            (kn_alignment){self.truth.count, NULL, state->true_digits, taken->count, taken->at};
    return status;
}

kn_status kn_search_align_field(kn_search *search, const kn_search_settings *settings, size_t index,
                                const char *text, kn_alignment *alignment, kn_error *error) {
    kn_search_settings taken;
    *alignment = (kn_alignment){0};
    kn_search_defaults(&taken, sizeof taken);
    KN_TRY(kn_settings_take(&taken, sizeof taken, settings, error));
    if (!kn_fields_at(taken.fields, index) || index >= search->fields.cutout_count)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the last search had no field %zu", index);
    kn_grey cutout = kn_plane_view(&search->fields.cutouts[index]);
    taken.pattern = taken.fields->at[index].pattern;
    return kn_align_cutout(search, &cutout, &taken, text, alignment, error);
}
