/* From a picture to frames, boxes and hints. */
#include "producers/numbers/search.h"

#include <math.h>
#include <stdlib.h>

#include "base/sized.h"
#include "producers/numbers/layout.h"
#include "producers/numbers/pattern.h"
#include "producers/numbers/turning.h"

void kn_search_defaults(kn_search_settings *settings, size_t size) {
    kn_settings_give(settings, size, &(kn_search_settings){0}, sizeof *settings);
}

kn_status kn_search_open(uint32_t width, uint32_t height, kn_search **search, kn_error *error) {
    kn_finder *finder;
    *search = NULL;
    KN_TRY(kn_finder_open(width, height, &finder, error));
    *search = calloc(1, sizeof **search);
    if (!*search) {
        kn_finder_close(finder);
        return KN_FAIL_MEMORY(error, "a search");
    }
    (*search)->width = width;
    (*search)->height = height;
    (*search)->finder = finder;
    return KN_OK;
}

void kn_search_close(kn_search *search) {
    if (!search)
        return;
    kn_finder_close(search->finder);
    kn_view_free(&search->view);
    kn_scan_free(&search->scan);
    free(search->frames);
    free(search->boxes);
    free(search->hints);
    free(search->aligned.at);
    free(search->lessons.at);
    kn_field_state_free(&search->fields);
    free(search);
}

kn_status kn_search_check(kn_search *search, const kn_grey *picture,
                          const kn_search_settings *settings, kn_search_settings *taken,
                          kn_error *error) {
    kn_search_defaults(taken, sizeof *taken);
    KN_TRY(kn_settings_take(taken, sizeof *taken, settings, error));
    KN_TRY(kn_check_picture(picture, error));
    if (taken->framing > KN_FRAMING_SINGLE || taken->turn > 3)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a search's framing or turn is out of range");
    if (!taken->detector)
        return taken->pattern ? kn_fail_without_detector("a pattern", error) : KN_OK;
    if (search->width != KN_WINDOW_SIDE || search->height != KN_WINDOW_SIDE)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a detector gives frames of 28x28, not %ux%u",
                       search->width, search->height);
    search->scan.scene.detector = taken->detector;
    return KN_OK;
}

kn_status kn_search_make_room(kn_search *search, size_t count, kn_error *error) {
    KN_TRY(kn_reserve(&search->frames, &search->frame_capacity, count,
                      (size_t)search->width * search->height, error));
    KN_TRY(kn_reserve(&search->boxes, &search->box_capacity, count, sizeof(kn_box), error));
    return kn_reserve(&search->hints, &search->hint_capacity, count, sizeof(kn_hint), error);
}

/* --- With the finder alone --- */

kn_status kn_search_with_finder(kn_search *search, const kn_grey *picture, kn_search_result *result,
                                kn_error *error) {
    kn_glyphs *digits = &search->scan.chains.digits;
    KN_TRY(kn_finder_find(search->finder, picture, &result->found, error));
    size_t count = result->found.count;
    KN_TRY(kn_reserve(&search->hints, &search->hint_capacity, count + 1, sizeof(kn_hint), error));
    digits->count = 0;
    for (const kn_box *box = result->found.boxes; box < KN_END(result->found.boxes, count); box++)
        KN_TRY(kn_glyphs_add(
            digits, &(kn_glyph){.box = kn_glyph_box_of(box, false), .row = box->row}, error));
    kn_part_numbers(digits->at, count);
    for (size_t i = 0; i < count; i++)
        search->hints[i] = (kn_hint){.flags = digits->at[i].marks};
    result->hints = search->hints;
    return KN_OK;
}

/* --- With a detector --- */

/* The model may know a mark that the detector does not. A mark with a picture to itself is offered
 * in any case, so that a new symbol can be taught. */
static kn_status add_passed_over(kn_scan *scan, bool knows_symbols, kn_error *error) {
    const kn_glyphs *cuts = &scan->cuts.glyphs;
    kn_chains *chains = &scan->chains;
    bool is_alone = cuts->count == 1 && chains->count == 0 && scan->cuts.writing.is_tidy;
    for (size_t i = 0; (knows_symbols || is_alone) && i < cuts->count; i++) {
        kn_glyph mark = cuts->at[i];
        mark.marks = KN_HINT_MAY_BE_SYMBOL;
        if (!kn_clashes_with_any(&mark.box, &chains->digits))
            KN_TRY(kn_add_lone_chain(chains, &mark, error));
    }
    return KN_OK;
}

/* Real pictures are harder than drawn ones, so the classifier is surer than it should be. A digit
 * that is in a chain is likelier than its own odds say. */
#define TEMPERING 0.8F
#define CHAIN_ODDS 2.0F

static float confidence_of(const kn_glyph *digit) {
    float rivals = 0, own = digit->outputs[KN_ZERO + digit->digit];
    for (uint32_t other = 0; other < 10; other++)
        rivals +=
            other == digit->digit ? 0 : expf(TEMPERING * (digit->outputs[KN_ZERO + other] - own));
    return 1 / (1 + rivals + expf(-TEMPERING * (digit->odds + CHAIN_ODDS)));
}

/* A cut-out is the better frame for the model if it shows the same digit, and the only one in which
 * the model knows a symbol. Gives the flag that says which, or 0 for a window. */
static uint16_t choose_frame(const kn_cuts *cuts, const kn_glyph *cut, const kn_glyph *digit,
                             bool knows_symbols) {
    if (!cut || (digit->marks & KN_HINT_MAY_BE_SYMBOL))
        return digit->marks & KN_HINT_MAY_BE_SYMBOL;
    if (cut->odds > 0 && (cut->digit == digit->digit || cuts->writing.is_tidy))
        return KN_HINT_CUT_OUT;
    return knows_symbols ? KN_HINT_MAY_BE_SYMBOL : 0;
}

static void describe(kn_search *search, size_t place, bool knows_symbols) {
    const kn_cuts *cuts = &search->scan.cuts;
    const kn_glyph *digit = &search->scan.chains.digits.at[place],
                   *cut = kn_cut_at(cuts, &digit->box);
    uint16_t kind = choose_frame(cuts, cut, digit, knows_symbols);
    uint8_t *frame = search->frames + place * KN_WINDOW_PIXELS;
    kn_hint hint = {.flags = digit->marks | kind, .turn = kn_quarters_of(search->view.turn)};
    if (cut && kind)
        memcpy(frame, cuts->found.frames + (size_t)(cut - cuts->glyphs.at) * KN_WINDOW_PIXELS,
               KN_WINDOW_PIXELS);
    else
        kn_cut_window(&search->scan.scene.pyramid, &digit->box, frame);
    if (!(digit->marks & KN_HINT_MAY_BE_SYMBOL)) {
        hint.flags |= KN_HINT_READ;
        hint.digit = digit->digit;
        hint.confidence = confidence_of(digit);
    }
    search->hints[place] = hint;
    search->boxes[place] = kn_view_locate(&search->view, &digit->box);
    search->boxes[place].row = digit->row;
}

static kn_status conclude(kn_search *search, const kn_search_settings *settings,
                          kn_search_result *result, kn_error *error) {
    kn_glyphs *digits = &search->scan.chains.digits;
    bool knows_symbols = settings->knows_symbols && !settings->pattern;
    if (!settings->pattern)
        KN_TRY(add_passed_over(&search->scan, knows_symbols, error));
    size_t count = digits->count;
    if (count > KN_MAX_FOUND)
        return KN_FAIL(error, KN_ERR_LIMIT, "the picture has over %d marks that look like digits",
                       KN_MAX_FOUND);
    KN_TRY(kn_order_digits(&search->scan.chains, error));
    for (size_t i = 0; settings->pattern && i < count; i++)
        digits->at[i].marks = i ? digits->at[i].marks & KN_HINT_AFTER_POINT
                                : digits->at[i].marks | KN_HINT_STARTS_NUMBER;
    if (!settings->pattern)
        kn_part_numbers(digits->at, count);
    KN_TRY(kn_search_make_room(search, count, error));
    for (size_t i = 0; i < count; i++)
        describe(search, i, knows_symbols);
    *result = (kn_search_result){{count, search->frames, search->boxes}, .hints = search->hints};
    return KN_OK;
}

kn_status kn_search_with_detector(kn_search *search, const kn_grey *picture,
                                  const kn_search_settings *settings, kn_search_result *result,
                                  kn_error *error) {
    kn_pattern pattern = {0};
    if (settings->pattern)
        KN_TRY(kn_pattern_parse(settings->pattern, &pattern, error));
    const kn_wanted *wanted =
        settings->pattern ? &(kn_wanted){pattern.least, pattern.most, NULL} : NULL;
    KN_TRY(kn_view_open(&search->view, picture, error));
    KN_TRY(kn_scan_picture(&search->scan, &search->view.grey, wanted, error));
    if (!settings->keep_upright && pattern.most != 1)
        KN_TRY(kn_try_turns(&search->scan, &search->view, wanted, error));
    return conclude(search, settings, result, error);
}
