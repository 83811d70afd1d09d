#include "producers/pictures/true_readings.h"

#include "base/error.h"
#include "producers/fields/fields.h"
#include "producers/numbers/truth.h"
#include "producers/source/keys.h"

typedef struct taking {
    kn_true_readings *truth;
    kn_search *search;
    kn_search_settings settings;
    const kn_found *found;
    kn_hint *hints;
    bool teaches;
} taking;

void kn_true_readings_reset(kn_true_readings *truth) {
    truth->is_given = truth->is_whole = false;
    truth->lessons.count = 0;
    truth->misfit.status = KN_OK;
}

/* `status` and `cause` are the alignment's. */
static kn_status keep_lessons(const taking *self, kn_status status, const kn_error *cause,
                              const char *field, const kn_alignment *alignment, kn_error *error) {
    kn_true_readings *truth = self->truth;
    if (status == KN_ERR_FORMAT) {
        kn_error before = truth->misfit;
        bool is_further = before.status != KN_OK;
        kn_error_write(&truth->misfit, status, 0, "%s%s%s%s%s", is_further ? before.message : "",
                       is_further ? "; " : "", field ? field : "", field ? ": " : "",
                       cause->message);
    } else if (status != KN_OK) {
        return kn_error_copy(error, cause);
    }
    return kn_lessons_append(&truth->lessons, alignment, error);
}

static kn_status take_whole(taking *self, const kn_picture *picture, const char *text,
                            kn_error *error) {
    const kn_found *found = self->found;
    kn_truth parsed;
    KN_TRY(kn_truth_parse(text, self->settings.pattern, &parsed, error));
    self->truth->is_whole = parsed.count == found->count;
    if (!self->teaches) {
        kn_truth_match(&parsed, self->hints, found->count, self->truth->labels);
        return KN_OK;
    }
    kn_alignment alignment;
    kn_error cause;
    self->settings.turn = found->count ? self->hints->turn : 0;
    kn_status status = kn_search_align(
        self->search, &(kn_grey){picture->pixels, picture->width, picture->height, picture->width},
        &self->settings, text, NULL, &alignment, &cause);
    for (size_t i = 0; i < found->count; i++)
        self->truth->labels[i] = (int8_t)kn_aligned_digit(&alignment, &found->boxes[i]);
    return keep_lessons(self, status, &cause, NULL, &alignment, error);
}

/* Its digits are those from `first` to `end`. */
static kn_status take_field(const taking *self, size_t index, const char *text, size_t first,
                            size_t end, kn_error *error) {
    const kn_field *field = &self->settings.fields->at[index];
    kn_truth parsed = {0};
    if (self->teaches) {
        kn_alignment alignment;
        kn_error cause;
        kn_status status =
            kn_search_align_field(self->search, &self->settings, index, text, &alignment, &cause);
        KN_TRY(keep_lessons(self, status, &cause, field->name, &alignment, error));
        for (; parsed.count < alignment.count; parsed.count++)
            parsed.digits[parsed.count] = alignment.digits[parsed.count];
    } else if (strcmp(text, KN_BLANK_READING) != 0) {
        KN_TRY(kn_truth_parse(text, field->pattern, &parsed, error));
    }
    self->truth->is_whole &= parsed.count == end - first;
    /* Where the counts differ a label is a guess, which is fit to score but not to teach. */
    if (parsed.count == end - first || !self->teaches)
        kn_truth_match(&parsed, self->hints + first, end - first, self->truth->labels + first);
    return KN_OK;
}

static kn_status take_fields(const taking *self, const kn_strings *readings, uint64_t picture,
                             kn_error *error) {
    size_t count = self->settings.fields->count;
    self->truth->is_whole = true;
    for (size_t index = 0, first = 0, end = 0; index < count; index++, first = end) {
        const char *text = kn_strings_at(readings, picture * count + index);
        while (end < self->found->count && self->found->boxes[end].row == index)
            end++;
        self->truth->is_given |= *text != '\0';
        if (*text)
            KN_TRY(take_field(self, index, text, first, end, error));
    }
    return KN_OK;
}

kn_status kn_true_readings_take(kn_true_readings *truth, const kn_feed *feed,
                                const kn_feed_item *item, kn_search *search,
                                const kn_search_settings *settings, const kn_found *found,
                                kn_hint *hints, kn_error *error) {
    taking self = {truth, search, *settings,
                   found, hints,  feed->context->settings->aligns_readings};
    memset(truth->labels, -1, found->count);
    if (settings->fields) {
        KN_TRY(take_fields(&self, feed->readings, item->number, error));
    } else {
        const char *text = kn_strings_at(feed->readings, item->number);
        if ((truth->is_given = *text))
            KN_TRY(take_whole(&self, &item->picture, text, error));
    }
    truth->is_whole &= truth->is_given;
    for (size_t i = 0; self.teaches && truth->is_given && i < found->count; i++)
        hints[i].flags |= KN_HINT_TAUGHT;
    return KN_OK;
}
