#include "cli/output/picture_answers.h"

#include <stdlib.h>

#include "display/text.h"

/* Pictures without digits that the tracker is shown in a row; no track outlasts so many. */
enum { LONGEST_GAP = 256 };

bool scene_accepts(const scene *s, const kn_origin *origin) {
    const kn_origin *last = &s->origins[s->count ? s->count - 1 : 0];
    return !s->count || (origin->part == last->part && origin->picture == last->picture &&
                         origin->place > last->place);
}

bool scene_add(scene *s, const kn_answer *answer, const kn_origin *origin) {
    s->answers[s->count] = *answer;
    s->origins[s->count++] = *origin;
    return origin->place + 1 >= origin->digits;
}

/* Another video, or another pass, counts as a long gap: its tracks get new numbers. */
static kn_status pass_gap(scene *s, kn_error *error) {
    const kn_origin *now = &s->origins[0], *last = &s->tracked;
    if (!s->tracker)
        return kn_tracker_open(&s->tracker, error);
    bool follows = now->part == last->part && now->picture > last->picture;
    uint64_t gap = follows ? now->picture - last->picture - 1 : LONGEST_GAP;
    kn_status status = KN_OK;
    for (uint64_t i = 0; i < gap && i < LONGEST_GAP && status == KN_OK; i++)
        status = kn_tracker_update(s->tracker, s->sightings, 0, error);
    return status;
}

outcome scene_steady(scene *s) {
    kn_error error;
    TRY(check(pass_gap(s, &error), &error));
    s->tracked = s->origins[0];
    for (size_t i = 0; i < s->count; i++) {
        const kn_origin *at = &s->origins[i];
        s->sightings[i] = (kn_sighting){.box = {at->x, at->y, at->width, at->height, at->row},
                                        .class_index = s->answers[i].class_index,
                                        .confidence = s->answers[i].confidence};
    }
    TRY(check(kn_tracker_update(s->tracker, s->sightings, s->count, &error), &error));
    for (size_t i = 0; i < s->count; i++) {
        s->origins[i].track = s->sightings[i].track;
        s->answers[i].class_index = s->sightings[i].class_index;
        s->answers[i].confidence = s->sightings[i].confidence;
    }
    return DONE;
}

static bool is_word(const char *name) {
    return name && text_width(name) > 1;
}

char *scene_rows(const scene *s, const char *prefix) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (size_t i = 0; out && i < s->count; i++) {
        if (!i || s->origins[i].row != s->origins[i - 1].row)
            fputs(prefix, out);
        else if (is_word(s->names[i]) || is_word(s->names[i - 1]))
            fputc(' ', out);
        text_print(out, s->names[i] ? s->names[i] : "?", QUOTE_PLAIN);
        if (i + 1 == s->count || s->origins[i + 1].row != s->origins[i].row)
            fputc('\n', out);
    }
    if (out && fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

void scene_clear(scene *s) {
    if (s->tracker)
        kn_tracker_close(s->tracker);
}
