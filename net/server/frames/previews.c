#include "net/server/frames/previews.h"

#include "base/arith.h"
#include "base/system.h"

#define WATCHED_FOR (2 * KN_SECOND)
#define UNWATCHED_PAUSE KN_SECOND

void kn_scenes_open(kn_scenes *scenes, const kn_network *network) {
    *scenes = (kn_scenes){.network = network};
    pthread_mutex_init(&scenes->mutex, NULL);
}

static void free_scene(kn_scene *scene) {
    kn_bytes_free(&scene->pixels);
    kn_bytes_free(&scene->frames);
    kn_bytes_free(&scene->boxes);
}

void kn_scenes_close(kn_scenes *scenes) {
    free_scene(&scenes->newest);
    free_scene(&scenes->held);
    pthread_mutex_destroy(&scenes->mutex);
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

static void shrink(kn_scene *scene, const kn_picture *picture) {
    uint32_t factor = kn_ceil_div(KN_MAX(picture->width, picture->height), KN_SHOWN_SIDE);
    uint32_t width = scene->shown_width = kn_ceil_div(picture->width, factor);
    uint32_t height = scene->shown_height = kn_ceil_div(picture->height, factor);
    uint8_t *pixels = kn_bytes_extend(kn_bytes_reset(&scene->pixels), (size_t)width * height);
    for (uint32_t y = 0; pixels && y < height; y++)
        for (uint32_t x = 0; x < width; x++)
            *pixels++ = mean_of_block(picture, x * factor, y * factor, factor);
}

static bool copy(kn_scene *scene, const kn_picture *picture, const kn_found *found,
                 size_t frame_bytes) {
    scene->width = picture->width;
    scene->height = picture->height;
    scene->count = KN_MIN(found->count, KN_MOST_SHOWN);
    shrink(scene, picture);
    kn_bytes_add(kn_bytes_reset(&scene->frames), found->frames, scene->count * frame_bytes);
    kn_bytes_add(kn_bytes_reset(&scene->boxes), found->boxes,
                 found->boxes ? scene->count * sizeof *found->boxes : 0);
    return !scene->pixels.failed && !scene->frames.failed && !scene->boxes.failed;
}

void kn_scenes_offer(kn_scenes *scenes, const kn_picture *picture, const kn_found *found,
                     uint64_t first) {
    size_t frame_bytes = (size_t)scenes->network->width * scenes->network->height;
    kn_scene *scene = &scenes->newest;
    pthread_mutex_lock(&scenes->mutex);
    uint64_t now = kn_now();
    if (now < scenes->watched_at + WATCHED_FOR || now > scene->seen_at + UNWATCHED_PAUSE) {
        scene->number = copy(scene, picture, found, frame_bytes) ? ++scenes->offered : 0;
        scene->first = first;
        scene->seen_at = now;
    }
    pthread_mutex_unlock(&scenes->mutex);
}
