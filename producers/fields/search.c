/* Places the fields in a picture, and reads each. */
#include "base/error.h"
#include "producers/fields/cutout.h"
#include "producers/fields/fields.h"

/* Of a field's area. Digits beyond the picture's edge would be lost in silence. */
#define LEAST_INSIDE 0.8

static kn_status place(kn_field_state *state, const kn_grey *picture,
                       const kn_search_settings *settings, kn_search_result *result,
                       kn_error *error) {
    const kn_reference *reference = settings->fields->reference;
    bool is_matched = true;
    if (reference)
        KN_TRY(kn_register(&state->registration, reference, picture, !settings->keep_upright,
                           &state->pose, &is_matched, error));
    else
        state->pose = (kn_pose){kn_scaling(1, 1, 0, 0), false};
    result->is_unmatched = !is_matched;
    if (is_matched || settings->keep_upright)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "it does not match the reference picture, so its fields cannot be placed");
}

static kn_status check_inside(const kn_fields *fields, const kn_field *field,
                              const kn_homography *pose, const kn_grey *picture, kn_error *error) {
    kn_homography map = kn_compose(*pose, kn_homography_onto(field->corners));
    kn_bounds all = kn_bounds_of(&map, (kn_bounds){0, 0, 1, 1});
    kn_box inside = kn_box_within(all, picture->width, picture->height);
    double area = (all.right - all.left) * (all.bottom - all.top);
    if (area >= 1 && (double)inside.width * inside.height >= LEAST_INSIDE * area)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "the field '%s' reaches outside the picture, which is %ux%u%s", field->name,
                   picture->width, picture->height,
                   fields->reference ? "" : "; with a reference picture, fields follow its size");
}

/* The quarter turns, clockwise, that make the writing upright. */
static uint8_t turn_of(const kn_homography *map) {
    kn_point start = kn_project(map, (kn_point){0, 0}), next = kn_project(map, (kn_point){1, 0});
    double length = kn_distance(start, next);
    return kn_quarters_of(
        (kn_turn){(float)((next.x - start.x) / length), (float)((start.y - next.y) / length)});
}

static kn_status read_field(kn_search *search, const kn_grey *picture, kn_search_settings settings,
                            uint32_t index, kn_error *error) {
    kn_field_state *state = &search->fields;
    kn_digit_list *found = &state->found;
    const kn_field *field = &settings.fields->at[index];
    size_t first = found->count;
    kn_homography map;
    KN_TRY(check_inside(settings.fields, field, &state->pose.map, picture, error));
    KN_TRY(kn_cut_field(picture, field, &state->pose.map, &state->cutouts[index], &state->spare,
                        &map, error));
    kn_grey cutout = kn_plane_view(&state->cutouts[state->cutout_count++]);
    settings.pattern = field->pattern;
    KN_TRY(kn_read_cutout(search, &cutout, &settings, found, error));
    for (size_t i = first; i < found->count; i++) {
        kn_box own = found->boxes[i];
        kn_bounds bounds = {own.x, own.y, own.x + own.width, own.y + own.height};
        found->boxes[i] =
            kn_box_within(kn_bounds_of(&map, bounds), picture->width, picture->height);
        found->boxes[i].row = index;
        found->hints[i].turn = turn_of(&map);
    }
    return KN_OK;
}

kn_status kn_search_following(kn_search *search, const kn_grey *picture,
                              const kn_search_settings *settings, kn_pose *pose,
                              kn_search_result *result, kn_error *error) {
    kn_field_state *state = &search->fields;
    kn_search_settings taken;
    *result = (kn_search_result){0};
    state->found.count = state->cutout_count = 0;
    state->pose = *pose;
    KN_TRY(kn_search_check(search, picture, settings, &taken, error));
    KN_TRY(kn_search_make_room(search, 1, error));
    KN_TRY(kn_fields_check_model(taken.fields, taken.detector, error));
    KN_TRY(place(state, picture, &taken, result, error));
    *pose = state->pose;
    for (uint32_t i = 0; i < taken.fields->count; i++)
        KN_TRY(read_field(search, picture, taken, i, error));
    /* The arrays are never NULL, as after any other search. */
    const kn_digit_list *found = &state->found;
    result->found = found->count ? (kn_found){found->count, found->frames, found->boxes}
                                 : (kn_found){0, search->frames, search->boxes};
    result->hints = found->count ? found->hints : search->hints;
    return KN_OK;
}
