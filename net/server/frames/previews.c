#include "net/server/frames/previews.h"

#include "base/arith.h"
#include "base/system.h"

#define WATCHED_FOR (2 * KN_SECOND)
#define UNWATCHED_PAUSE KN_SECOND

void kn_previews_open(kn_previews *previews, const kn_network *network) {
    *previews = (kn_previews){.network = network};
    pthread_mutex_init(&previews->mutex, NULL);
}

void kn_preview_free(kn_preview *preview) {
    kn_bytes_free(&preview->pixels);
    kn_bytes_free(&preview->frames);
    kn_bytes_free(&preview->boxes);
    kn_bytes_free(&preview->hints);
}

void kn_previews_close(kn_previews *previews) {
    kn_preview_free(&previews->newest);
    kn_preview_free(&previews->held);
    pthread_mutex_destroy(&previews->mutex);
}

static uint8_t mean_of_block(const kn_picture *picture, uint32_t left, uint32_t top,
                             uint32_t side) {
    uint32_t right = KN_MIN(left + side, picture->width);
    uint32_t bottom = KN_MIN(top + side, picture->height), sum = 0;
    for (size_t y = top; y < bottom; y++)
        for (size_t x = left; x < right; x++)
            sum += picture->pixels[y * picture->width + x];
    return (uint8_t)(sum / KN_MAX((right - left) * (bottom - top), 1));
}

static void shrink(kn_preview *preview, const kn_picture *picture) {
    uint32_t factor = kn_ceil_div(KN_MAX(picture->width, picture->height), KN_SHOWN_SIDE);
    uint32_t width = preview->shown_width = kn_ceil_div(picture->width, factor);
    uint32_t height = preview->shown_height = kn_ceil_div(picture->height, factor);
    uint8_t *pixels = kn_bytes_extend(kn_bytes_reset(&preview->pixels), (size_t)width * height);
    for (uint32_t y = 0; pixels && y < height; y++)
        for (uint32_t x = 0; x < width; x++)
            *pixels++ = mean_of_block(picture, x * factor, y * factor, factor);
}

static bool copy(kn_preview *preview, const kn_picture *picture, const kn_search_result *result,
                 size_t frame_bytes) {
    const kn_found *found = &result->found;
    preview->is_one_digit = result->is_one_digit;
    preview->width = picture->width;
    preview->height = picture->height;
    preview->count = KN_MIN(found->count, KN_MOST_SHOWN);
    shrink(preview, picture);
    kn_bytes_add(kn_bytes_reset(&preview->frames), found->frames, preview->count * frame_bytes);
    kn_bytes_add(kn_bytes_reset(&preview->boxes), found->boxes, preview->count * sizeof(kn_box));
    kn_bytes_add(kn_bytes_reset(&preview->hints), result->hints, preview->count * sizeof(kn_hint));
    return !preview->pixels.failed && !preview->frames.failed && !preview->boxes.failed &&
           !preview->hints.failed;
}

void kn_previews_prepare(kn_previews *previews, const kn_picture *picture, kn_search_result found,
                         kn_preview *made) {
    size_t frame_bytes = (size_t)previews->network->width * previews->network->height;
    pthread_mutex_lock(&previews->mutex);
    uint64_t now = kn_now();
    bool is_wanted =
        now < previews->watched_at + WATCHED_FOR || now > previews->prepared_at + UNWATCHED_PAUSE;
    previews->prepared_at = is_wanted ? now : previews->prepared_at;
    pthread_mutex_unlock(&previews->mutex);
    made->number = is_wanted && copy(made, picture, &found, frame_bytes);
}

void kn_previews_publish(kn_previews *previews, kn_preview *made, uint64_t first) {
    if (!made->number)
        return;
    pthread_mutex_lock(&previews->mutex);
    kn_preview newest = *made;
    newest.number = ++previews->offered;
    newest.first = first;
    newest.seen_at = kn_now();
    *made = previews->newest;
    previews->newest = newest;
    pthread_mutex_unlock(&previews->mutex);
}

void kn_previews_offer(kn_previews *previews, const kn_picture *picture, kn_search_result found,
                       uint64_t first) {
    kn_preview made = {0};
    kn_previews_prepare(previews, picture, found, &made);
    kn_previews_publish(previews, &made, first);
    kn_preview_free(&made);
}
