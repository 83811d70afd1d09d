/* A mesh of knots is moved by an affine map, and then each knot by itself. The frame is read
 * through the mesh. All of it is integer arithmetic. */
#include "producers/source/augment.h"

#include <string.h>

#include "base/arith.h"
#include "kenyon/network.h"

#define ONE 4096 /* fractions and positions are in these parts */
#define SPANS 4  /* of the mesh along each axis */
#define KNOTS (SPANS + 1)
#define BORDER 2 /* of paper around the copy: every read is clamped into it */
#define STRIDE (KN_MAX_SIDE + 2 * BORDER)

/* The furthest that each distortion goes. */
#define TURN (ONE * 36 / 100)
#define SHEAR (ONE * 20 / 100)
#define STRETCH (ONE * 22 / 100)
#define ZOOM (ONE * 15 / 100)
#define FAR_ZOOM (ONE * 38 / 100) /* one frame in four: not everyone fits a digit to 20 pixels */
#define WOBBLE (ONE * 9 / 100)    /* of the frame's side, as is the shift */
#define SHIFT (ONE * 5 / 100)

enum {
    DRAW_TURN,
    DRAW_SHEAR,
    DRAW_STRETCH,
    DRAW_ZOOM,
    DRAW_FAR,
    DRAW_SHIFT_X,
    DRAW_SHIFT_Y,
    DRAW_WEIGHT,
    DRAW_KNOTS
};

typedef struct place {
    int32_t x, y;
} place;

typedef struct sheet {
    uint8_t pixels[STRIDE][STRIDE];
    int32_t width, height;
} sheet;

/* From -reach to reach, most often near 0. */
static int32_t vary(uint64_t key, uint32_t index, int32_t reach) {
    uint32_t bits = kn_draw(key, index);
    return ((int32_t)(bits >> 16) - (int32_t)(bits & 0xFFFF)) * reach / 65536;
}

static int32_t choose_zoom(uint64_t key) {
    if (kn_draw_below(key, DRAW_FAR, 4))
        return ONE + vary(key, DRAW_ZOOM, ZOOM);
    return ONE - FAR_ZOOM + (int32_t)kn_draw_below(key, DRAW_ZOOM, 2 * FAR_ZOOM);
}

/* Where each knot reads from, in pixels. */
static void lay_mesh(uint64_t key, int32_t width, int32_t height, place mesh[KNOTS][KNOTS]) {
    int32_t turn = vary(key, DRAW_TURN, TURN), shear = vary(key, DRAW_SHEAR, SHEAR);
    int32_t zoom = choose_zoom(key), wide = ONE + vary(key, DRAW_STRETCH, STRETCH);
    place shift = {vary(key, DRAW_SHIFT_X, SHIFT), vary(key, DRAW_SHIFT_Y, SHIFT)};
    for (int32_t knot = 0; knot < KNOTS * KNOTS; knot++) {
        int32_t x = (knot % KNOTS * ONE / SPANS - ONE / 2) * width;
        int32_t y = (knot / KNOTS * ONE / SPANS - ONE / 2) * height;
        x = x + width * vary(key, DRAW_KNOTS + 2 * (uint32_t)knot, WOBBLE);
        y = y + height * vary(key, DRAW_KNOTS + 2 * (uint32_t)knot + 1, WOBBLE);
        place turned = {(x * wide + y * (shear - turn)) / zoom, (y * ONE + x * turn) / zoom};
        mesh[knot / KNOTS][knot % KNOTS] = (place){turned.x + width * (ONE / 2 + shift.x),
                                                   turned.y + height * (ONE / 2 + shift.y)};
    }
}

static place between(place from, place to, int32_t part) {
    return (place){from.x + (to.x - from.x) * part / 256, from.y + (to.y - from.y) * part / 256};
}

/* How far along the mesh a pixel's centre lies, in 256ths of a span. */
static int32_t along_mesh(int32_t pixel, int32_t side) {
    return (2 * pixel + 1) * SPANS * 128 / side;
}

static uint8_t blend(const sheet *from, place at) {
    int32_t inset = BORDER * ONE - ONE / 2;
    uint32_t x = (uint32_t)kn_clamp(at.x + inset, 0, (from->width + BORDER) * ONE) / (ONE / 256);
    uint32_t y = (uint32_t)kn_clamp(at.y + inset, 0, (from->height + BORDER) * ONE) / (ONE / 256);
    const uint8_t *upper = &from->pixels[y / 256][x / 256];
    const uint8_t *lower = &from->pixels[y / 256 + 1][x / 256];
    uint32_t right = x % 256, down = y % 256;
    uint32_t sum = (upper[0] * (256 - right) + upper[1] * right) * (256 - down) +
                   (lower[0] * (256 - right) + lower[1] * right) * down;
    return (uint8_t)((sum + 32768) >> 16);
}

static void read_through(const sheet *from, place mesh[KNOTS][KNOTS], uint8_t *frame) {
    int32_t columns[KN_MAX_SIDE];
    for (int32_t x = 0; x < from->width; x++)
        columns[x] = along_mesh(x, from->width);
    for (int32_t y = 0; y < from->height; y++) {
        int32_t down = along_mesh(y, from->height);
        place row[KNOTS];
        for (int32_t knot = 0; knot < KNOTS; knot++)
            row[knot] = between(mesh[down / 256][knot], mesh[down / 256 + 1][knot], down % 256);
        for (int32_t x = 0; x < from->width; x++) {
            const place *left = &row[columns[x] >> 8];
            *frame++ = blend(from, between(left[0], left[1], columns[x] & 255));
        }
    }
}

/* Moves each pixel `part` 256ths toward its brightest neighbour, or if negative its darkest. */
static void change_weight(const sheet *from, int32_t part, sheet *to) {
    uint8_t flip = part < 0 ? 255 : 0;
    uint16_t share = (uint16_t)(part < 0 ? -part : part);
    int32_t end = BORDER + from->width;
    for (int32_t y = BORDER; y < BORDER + from->height; y++)
        for (int32_t x = BORDER; x < end; x++) {
            uint8_t own = from->pixels[y][x] ^ flip;
            uint8_t beside = KN_MAX(from->pixels[y][x - 1] ^ flip, from->pixels[y][x + 1] ^ flip);
            uint8_t above = KN_MAX(from->pixels[y - 1][x] ^ flip, from->pixels[y + 1][x] ^ flip);
            uint8_t most = KN_MAX(own, KN_MAX(beside, above));
            to->pixels[y][x] = (uint8_t)(own + ((uint16_t)((most - own) * share) >> 8)) ^ flip;
        }
}

void kn_augment(uint64_t seed, uint64_t sequence, uint32_t width, uint32_t height, uint8_t *frame) {
    uint64_t key = kn_key(seed, KN_FOR_AUGMENT, sequence);
    sheet plain = {.width = (int32_t)width, .height = (int32_t)height}, weighted = plain;
    for (uint32_t y = 0; y < height; y++)
        memcpy(&plain.pixels[BORDER + y][BORDER], frame + (size_t)y * width, width);
    int32_t weight = vary(key, DRAW_WEIGHT, 256);
    change_weight(&plain, weight < 0 ? weight / 2 : weight, &weighted);
    place mesh[KNOTS][KNOTS];
    lay_mesh(key, plain.width, plain.height, mesh);
    read_through(&weighted, mesh, frame);
}
