/* Whether a picture is a frame already, one cropped digit, or to be searched. */
#include "base/error.h"
#include "producers/fields/cutout.h"
#include "producers/source/reader.h"

#define BLACK 32 /* and below */

/* With worse odds, the detector's best match is no better than the picture as a whole. */
#define LEAST_CROP_CONFIDENCE 0.05F

static bool has_size(const kn_grey *picture, const kn_search *search) {
    return picture->width == search->width && picture->height == search->height;
}

/* As MNIST's frames are: light on a black ground, which most of the edge shows. */
static bool is_a_frame(const kn_grey *picture, const kn_search *search) {
    const uint8_t *top = picture->pixels, *bottom = top + (picture->height - 1) * picture->stride;
    size_t black = 0;
    if (!has_size(picture, search))
        return false;
    for (size_t x = 0; x < picture->width; x++)
        black += (top[x] <= BLACK) + (bottom[x] <= BLACK);
    for (const uint8_t *row = top; row <= bottom; row += picture->stride)
        black += (row[0] <= BLACK) + (row[picture->width - 1] <= BLACK);
    return 3 * black >= 2 * ((size_t)picture->width + picture->height);
}

/* Small, and hardly wide enough for a number. */
static bool is_small(const kn_grey *picture) {
    return KN_MAX(picture->width, picture->height) <= KN_MAX_SIDE &&
           4 * picture->width <= 5 * picture->height;
}

typedef enum picture_form { A_FRAME, TO_BE_NORMALISED, ONE_DIGIT, TO_BE_SEARCHED } picture_form;

static picture_form form_of(const kn_search *search, const kn_grey *picture,
                            const kn_search_settings *settings) {
    kn_framing framing = (kn_framing)settings->framing;
    if (settings->pattern)
        return TO_BE_SEARCHED;
    if (framing <= KN_FRAMING_LABELLED && is_a_frame(picture, search))
        return A_FRAME;
    if (framing == KN_FRAMING_BY_SIZE)
        return has_size(picture, search) ? TO_BE_NORMALISED : TO_BE_SEARCHED;
    if (framing != KN_FRAMING_SINGLE && !is_small(picture))
        return TO_BE_SEARCHED;
    if (!settings->detector || framing == KN_FRAMING_NORMALISED)
        return TO_BE_NORMALISED;
    return framing == KN_FRAMING_AUTO ? TO_BE_SEARCHED : ONE_DIGIT;
}

/* The frame is the search's first. */
static void give_one(kn_search *search, const kn_grey *picture, const kn_search_settings *settings,
                     kn_hint hint, kn_search_result *result) {
    bool keeps_blank = settings->framing >= KN_FRAMING_BY_SIZE;
    bool is_blank = kn_is_blank(search->frames, (size_t)search->width * search->height);
    search->boxes[0] = (kn_box){.width = picture->width, .height = picture->height};
    search->hints[0] = hint;
    search->hints[0].flags =
        (hint.flags & ~(KN_HINT_AFTER_MINUS | KN_HINT_AFTER_POINT)) | KN_HINT_STARTS_NUMBER;
    *result = (kn_search_result){{keeps_blank || !is_blank, search->frames, search->boxes},
                                 search->hints,
                                 .is_one_digit = 1};
}

static kn_status normalise(kn_search *search, const kn_grey *picture,
                           const kn_search_settings *settings, kn_hint hint,
                           kn_search_result *result, kn_error *error) {
    KN_TRY(kn_finder_normalise(search->finder, picture, search->frames, error));
    give_one(search, picture, settings, hint, result);
    return KN_OK;
}

/* A symbol must reach the model in the form that it was taught in: all of the picture's ink. */
static kn_status read_one_digit(kn_search *search, const kn_grey *picture,
                                const kn_search_settings *settings, kn_search_result *result,
                                kn_error *error) {
    kn_search_settings one = *settings;
    one.pattern = "#";
    KN_TRY(kn_search_with_detector(search, picture, &one, result, error));
    bool is_read = result->found.count && result->hints->confidence > LEAST_CROP_CONFIDENCE;
    kn_hint hint = is_read ? *result->hints : (kn_hint){0};
    if (is_read && !settings->knows_symbols) {
        give_one(search, picture, settings, hint, result);
        return KN_OK;
    }
    hint.flags |= is_read ? KN_HINT_MAY_BE_SYMBOL : 0;
    return normalise(search, picture, settings, hint, result, error);
}

kn_status kn_search_picture(kn_search *search, const kn_grey *picture,
                            const kn_search_settings *settings, kn_search_result *result,
                            kn_error *error) {
    kn_search_settings taken;
    *result = (kn_search_result){0};
    KN_TRY(kn_search_check(search, picture, settings, &taken, error));
    KN_TRY(kn_search_make_room(search, 1, error));
    if (taken.fields) /* from no pose, so that no result depends on an earlier picture */
        return kn_search_following(search, picture, &taken, &(kn_pose){0}, result, error);
    picture_form form = form_of(search, picture, &taken);
    if (form == A_FRAME) {
        for (size_t y = 0; y < picture->height; y++)
            memcpy(search->frames + y * picture->width, picture->pixels + y * picture->stride,
                   picture->width);
        give_one(search, picture, &taken, (kn_hint){0}, result);
        return KN_OK;
    }
    if (form == TO_BE_NORMALISED)
        return normalise(search, picture, &taken, (kn_hint){0}, result, error);
    if (!taken.detector)
        return kn_search_with_finder(search, picture, result, error);
    if (form == TO_BE_SEARCHED)
        KN_TRY(kn_search_with_detector(search, picture, &taken, result, error));
    bool may_be_one =
        !taken.pattern && taken.framing == KN_FRAMING_AUTO && is_small(picture) &&
        (result->found.count == 0 || (result->found.count == 1 && taken.knows_symbols));
    return form == ONE_DIGIT || may_be_one ? read_one_digit(search, picture, &taken, result, error)
                                           : KN_OK;
}
