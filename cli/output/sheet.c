#include "cli/output/sheet.h"

#include <stdlib.h>
#include <string.h>

#include "kenyon/picture.h"

enum { MOST_FRAMES = 1000, COLUMNS = 20, ZOOM = 2, GAP = 2, GAP_GREY = 96 };

outcome sheet_open(sheet *s, uint32_t width, uint32_t height) {
    *s = (sheet){calloc(MOST_FRAMES, (size_t)width * height), width, height, 0};
    return s->frames ? DONE : FAIL_MEMORY();
}

void sheet_add(sheet *s, const uint8_t *frames, size_t count) {
    size_t pixels = (size_t)s->width * s->height, room = MOST_FRAMES - s->count;
    size_t taken = count < room ? count : room;
    memcpy(s->frames + s->count * pixels, frames, taken * pixels);
    s->count += taken;
}

static void draw_frame(const sheet *s, const uint8_t *frame, uint8_t *corner, size_t stride) {
    for (size_t y = 0; y < (size_t)ZOOM * s->height; y++)
        for (size_t x = 0; x < (size_t)ZOOM * s->width; x++)
            corner[y * stride + x] = frame[y / ZOOM * s->width + x / ZOOM];
}

outcome sheet_save(const sheet *s, const char *path) {
    size_t across = ZOOM * s->width + GAP, down = ZOOM * s->height + GAP;
    size_t width = GAP + across * (s->count < COLUMNS ? s->count : COLUMNS);
    size_t height = GAP + down * ((s->count + COLUMNS - 1) / COLUMNS);
    uint8_t *pixels = malloc(width * height);
    if (!pixels)
        return FAIL_MEMORY();
    memset(pixels, GAP_GREY, width * height);
    for (size_t i = 0; i < s->count; i++)
        draw_frame(s, s->frames + i * s->width * s->height,
                   pixels + (GAP + i / COLUMNS * down) * width + GAP + i % COLUMNS * across, width);
    kn_error error;
    kn_status status =
        kn_picture_save(path, pixels, (uint32_t)width, (uint32_t)height, KN_PIXELS_GREY, &error);
    free(pixels);
    return check(status, &error);
}

void sheet_close(sheet *s) {
    free(s->frames);
}
