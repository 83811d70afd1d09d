#include "producers/arrays/polarity.h"

#include "base/arith.h"

enum {
    GRAIN = 12,          /* pixels this near the paper's grey are not ink */
    LEAST_CONTRAST = 48, /* less is not stretched to white, so that blank paper stays blank */
    MIDDLE = 128
};

static int32_t median_of_border(const uint8_t *frame, size_t width, size_t height) {
    uint16_t counts[UINT8_MAX + 1] = {0};
    for (size_t x = 0; x < width; x++) {
        counts[frame[x]]++;
        counts[frame[(height - 1) * width + x]]++;
    }
    for (size_t y = 1; y + 1 < height; y++) {
        counts[frame[y * width]]++;
        counts[frame[y * width + width - 1]]++;
    }
    int32_t grey = UINT8_MAX;
    for (size_t above = counts[grey]; above < width + height - 2; above += counts[grey])
        grey--;
    return grey;
}

/* A large object may cover most of the border, but seldom three corners. */
static int32_t paper_of(const uint8_t *frame, size_t width, size_t height) {
    const uint8_t *bottom = frame + (height - 1) * width;
    int32_t a = frame[0], b = frame[width - 1], c = bottom[0], d = bottom[width - 1];
    int32_t one = KN_MAX(KN_MIN(a, b), KN_MIN(c, d)), other = KN_MIN(KN_MAX(a, b), KN_MAX(c, d));
    if (one == other || KN_MAX(one, other) < KN_GREY_PAPER)
        return one;
    return kn_clamp(median_of_border(frame, width, height), KN_MIN(one, other), KN_MAX(one, other));
}

uint32_t kn_light_paper(const uint8_t *frame, size_t width, size_t height) {
    int32_t paper = paper_of(frame, width, height);
    if (paper < KN_GREY_PAPER)
        return 0;
    uint8_t below = (uint8_t)(paper - GRAIN), above = (uint8_t)KN_MIN(paper + GRAIN, UINT8_MAX);
    uint32_t darker = 0, lighter = 0;
    for (size_t i = 0; i < width * height; i++) {
        darker += (uint8_t)(below - KN_MIN(frame[i], below));
        lighter += (uint8_t)(KN_MAX(frame[i], above) - above);
    }
    bool is_dark = darker || lighter ? darker > 2 * lighter : paper >= MIDDLE;
    return is_dark || paper >= KN_WHITE_PAPER ? (uint32_t)paper : 0;
}

void kn_invert(uint8_t *frame, size_t pixels, uint32_t paper) {
    uint8_t darkest = UINT8_MAX;
    for (size_t i = 0; i < pixels; i++)
        darkest = KN_MIN(darkest, frame[i]);
    if (!paper || (paper >= KN_WHITE_PAPER && darkest < MIDDLE)) {
        for (size_t i = 0; i < pixels; i++)
            frame[i] = (uint8_t)(UINT8_MAX - frame[i]);
        return;
    }
    uint32_t gain = (UINT8_MAX << 8) / KN_MAX(paper - darkest, LEAST_CONTRAST);
    for (size_t i = 0; i < pixels; i++)
        frame[i] = (uint8_t)(((paper - KN_MIN(frame[i], paper)) * gain + 128) >> 8);
}
