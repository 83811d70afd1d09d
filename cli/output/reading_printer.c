#include "cli/output/reading_printer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

#define USUALLY_UNSURE 0.9

/* What a settler keeps of a picture, to print it later. */
typedef struct sighting {
    uint64_t sequence;
    kn_answered_digit digits[KN_MAX_FOUND];
} sighting;

struct reading_printer {
    FILE *out;
    const input *input;
    reading_style style;
    const kn_settling *settling;
    /* For the video that is being read: one for each field, or one for the whole picture. */
    kn_settler *settlers[KN_MAX_FIELDS];
    size_t settler_count;
    logged_picture latest;
    bool has_printed;
    sighting sighting;
};

static bool has_video(const input *in) {
    for (size_t i = 0; i < in->count; i++)
        if (input_part(in, i).is_video)
            return true;
    return false;
}

outcome reading_printer_open(reading_printer **opened, FILE *out, answer_format format,
                             const options *given, const input *in, namer names) {
    reading_printer *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    self->out = out;
    self->input = in;
    self->settling = &given->pictures.settling;
    self->style = (reading_style){
        .format = format,
        .is_table = given->source.fields && format != FORMAT_TEXT && !given->pictures.readings &&
                    !has_video(in),
        .names_source = in->count > 1 || !input_part(in, 0).is_one_picture,
        .pattern = given->source.pattern,
        .fields = given->source.fields,
        .unsure_below = given->min_confidence > 0 ? given->min_confidence : USUALLY_UNSURE,
        .names = names};
    return readings_print_header(out, &self->style);
}

bool reading_printer_keeps_guesses(const reading_printer *self) {
    return self->style.is_table;
}

/* --- Video --- */

static void warn_of(const reading_printer *self, const answered_picture *picture,
                    const kn_shown *shown) {
    const kn_field *field = kn_fields_at(self->style.fields, picture->field);
    say("warning: %s, picture %" PRIu64 ": %s%s%s is implausible (%s)",
        input_title(kn_source_origin_name(self->style.source, &picture->seen.origin)),
        shown->picture, field ? field->name : "", field ? " " : "", shown->text,
        kn_plausibility_name(shown->plausibility));
}

/* Text has no column to mark a reading in, so there an implausible one goes to stderr. */
static bool print_settled(reading_printer *self, size_t index, const kn_shown *shown) {
    const char *note = shown->note;
    answered_picture picture = {
        .seen = self->latest,
        .field = self->style.fields ? index : ALL_FIELDS,
        .digits = (const kn_answered_digit *)(note + offsetof(sighting, digits)),
        .count = (shown->note_size - offsetof(sighting, digits)) / sizeof(kn_answered_digit),
        .plausibility = shown->plausibility};
    memcpy(&picture.sequence, note, sizeof picture.sequence);
    picture.seen.origin.picture = shown->picture;
    picture.seen.time = shown->time;
    if (!*shown->text && !self->style.fields && !self->has_printed)
        return true;
    self->has_printed = true;
    if (shown->plausibility == KN_PLAUSIBLE || self->style.format != FORMAT_TEXT)
        return readings_print(self->out, &self->style, &picture);
    warn_of(self, &picture, shown);
    return true;
}

static bool print_changes(reading_printer *self, double now) {
    bool is_made = true;
    kn_shown shown;
    for (size_t i = 0; i < self->settler_count; i++)
        while (kn_settler_next(self->settlers[i], now, &shown) == KN_OK)
            is_made &= print_settled(self, i, &shown);
    return is_made;
}

static void close_settlers(reading_printer *self) {
    while (self->settler_count)
        kn_settler_close(self->settlers[--self->settler_count]);
}

static bool end_video(reading_printer *self) {
    for (size_t i = 0; i < self->settler_count; i++)
        kn_settler_finish(self->settlers[i]);
    bool is_made = print_changes(self, self->latest.time);
    close_settlers(self);
    self->has_printed = false;
    return is_made;
}

static bool start_video(reading_printer *self) {
    const kn_fields *fields = self->style.fields;
    for (size_t i = 0; fields ? kn_fields_at(fields, i) != NULL : i == 0; i++)
        if (kn_settler_open(fields ? kn_fields_at(fields, i)->settling : self->settling,
                            &self->settlers[self->settler_count++], NULL) != KN_OK)
            return false;
    return true;
}

static bool vote(reading_printer *self, answered_picture picture, size_t index) {
    kn_reading whole;
    picture.field = self->style.fields ? index : ALL_FIELDS;
    bool is_made = readings_as_one(&self->style, &picture, &whole);
    kn_shown shown = {whole.text,
                      whole.value,
                      picture.seen.time,
                      picture.seen.origin.picture,
                      &self->sighting,
                      offsetof(sighting, digits) + picture.count * sizeof *picture.digits,
                      .confidence = whole.confidence};
    is_made = is_made && kn_settler_add(self->settlers[index], &shown, NULL) == KN_OK;
    kn_reading_clear(&whole);
    return is_made;
}

/* --- Any picture --- */

static bool take_picture(reading_printer *self, const answered_picture *picture) {
    const kn_origin *origin = &picture->seen.origin, *before = &self->latest.origin;
    bool is_next = origin->part == before->part && origin->picture > before->picture;
    if (self->settler_count && !is_next && !end_video(self))
        return false;
    if (!(origin->flags & KN_FROM_VIDEO) || self->input->info.shuffled)
        return readings_print(self->out, &self->style, picture);
    if (!self->settler_count && !start_video(self))
        return false;
    self->latest = picture->seen;
    self->sighting.sequence = picture->sequence;
    for (size_t i = 0; i < picture->count; i++)
        self->sighting.digits[i] = picture->digits[i];
    for (size_t i = 0; i < self->settler_count; i++)
        if (!vote(self, *picture, i))
            return false;
    return print_changes(self, picture->seen.time);
}

/* Those without digits. It stops at the picture that was `answered`, and gives that in `seen`. */
static bool take_blanks(reading_printer *self, const kn_origin *answered, logged_picture *seen) {
    const input *in = self->input;
    self->style.source = in->source; /* `send` may have opened it again */
    for (logged_picture next; !in->info.shuffled && picture_log_take(in->log, answered, &next);) {
        if (next.origin.digits) {
            *seen = next;
            break;
        }
        if (!take_picture(self, &(answered_picture){next, .field = ALL_FIELDS,
                                                    .digits = self->sighting.digits}))
            return false;
    }
    return true;
}

bool reading_printer_add(reading_printer *self, const picture_answers *answers) {
    answered_picture picture = {{.origin = answers->origins[0]},
                                ALL_FIELDS,
                                answers->digits,
                                answers->count,
                                .sequence = answers->answers[0].sequence};
    return take_blanks(self, answers->origins, &picture.seen) && take_picture(self, &picture);
}

bool reading_printer_catch_up(reading_printer *self) {
    if (!take_blanks(self, NULL, &(logged_picture){0}))
        return false;
    bool is_waiting = self->latest.is_on_clock && picture_log_is_empty(self->input->log);
    return !is_waiting || print_changes(self, kn_seconds_now());
}

bool reading_printer_finish(reading_printer *self) {
    return take_blanks(self, NULL, &(logged_picture){0}) && end_video(self);
}

void reading_printer_close(reading_printer *self) {
    if (self)
        close_settlers(self);
    free(self);
}
