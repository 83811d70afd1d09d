#include "net/server/frames/shot.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "producers/fields/cutout.h"
#include "producers/pictures/canvas.h"

kn_shot *kn_shot_create(const char *camera, const kn_fields *fields) {
    kn_shot *shot = calloc(1, sizeof *shot + fields->count * sizeof(kn_flat_cutout *));
    if (!shot)
        return NULL;
    snprintf(shot->camera, sizeof shot->camera, "%s", camera);
    shot->fields = kn_fields_share(fields);
    shot->time = kn_seconds_now();
    return shot;
}

void kn_shot_free(kn_shot *shot) {
    if (!shot)
        return;
    for (size_t i = 0; i < shot->fields->count; i++)
        free(shot->cutouts[i]);
    kn_fields_close(shot->fields);
    free(shot->snapshot.bytes);
    free(shot);
}

static kn_status keep_cutouts(kn_shot *shot, const kn_field_state *state, kn_error *error) {
    for (size_t i = 0; i < state->cutout_count; i++) {
        kn_grey from = kn_plane_view(&state->cutouts[i]);
        size_t pixels = (size_t)from.width * from.height;
        kn_flat_cutout *cutout = shot->cutouts[i] = malloc(sizeof *cutout + pixels);
        if (!cutout)
            return KN_FAIL_MEMORY(error, "a field");
        *cutout = (kn_flat_cutout){from.width, from.height};
        memcpy(cutout->pixels, from.pixels, pixels);
    }
    return KN_OK;
}

kn_status kn_shot_search(kn_shot *shot, kn_search *search, const kn_grey *picture,
                         kn_search_settings settings, kn_search_result *result, kn_error *error) {
    kn_snapshot *snapshot = &shot->snapshot;
    snapshot->width = picture->width;
    snapshot->height = picture->height;
    if (shot->wants_snapshot)
        snapshot->bytes = kn_jpeg_encode(picture->pixels, picture->width, picture->height, false,
                                         &snapshot->size);
    settings.fields = shot->fields;
    settings.keep_upright = 1;
    KN_TRY(kn_search_following(search, picture, &settings, &shot->pose, result, error));
    shot->is_unmatched = result->is_unmatched;
    return keep_cutouts(shot, &search->fields, error);
}
