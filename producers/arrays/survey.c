#include "producers/arrays/survey.h"

#include "base/arith.h"
#include "producers/arrays/axes.h"
#include "producers/arrays/polarity.h"

enum {
    FEWEST_EMPTY = 8, /* a few empty frames are no fault */
    FEWEST_WIDE = 14, /* nor are a few wide digits: one in ten is */
    MARGIN = 3        /* ink that leaves less free is no centred character */
};

typedef struct ink {
    uint8_t peak;
    uint32_t covered;     /* pixels that are not clearly paper */
    size_t width, height; /* of its box */
} ink;

static size_t span_over(const uint8_t *peaks, size_t count, uint32_t threshold) {
    size_t first = 0;
    while (first < count && peaks[first] <= threshold)
        first++;
    while (count > first && peaks[count - 1] <= threshold)
        count--;
    return count - first;
}

static ink measure(const uint8_t *frame, size_t width, size_t height, uint32_t threshold) {
    uint8_t columns[KN_MAX_ARRAY_SIDE] = {0}, rows[KN_MAX_ARRAY_SIDE] = {0};
    const uint8_t paper = (uint8_t)(2 * threshold / 3);
    ink found = {0};
    for (size_t i = 0; i < width * height; i++)
        found.covered += frame[i] > paper;
    for (size_t y = 0; y < height; y++, frame += width) {
        uint8_t peak = 0;
        for (size_t x = 0; x < width; x++) {
            columns[x] = KN_MAX(columns[x], frame[x]);
            peak = KN_MAX(peak, frame[x]);
        }
        rows[y] = peak;
        found.peak = KN_MAX(found.peak, peak);
    }
    found.width = span_over(columns, width, threshold);
    found.height = span_over(rows, height, threshold);
    return found;
}

/* A wide letter such as m still has upright strokes. */
static bool has_lying_strokes(const uint8_t *frame, size_t side, uint8_t threshold) {
    uint32_t upright = 0, lying = 0;
    for (size_t i = 0; i < side * (side - 1); i++) {
        upright += (frame[i] > threshold) != (frame[i + 1] > threshold);
        lying += (frame[i] > threshold) != (frame[i + side] > threshold);
    }
    return lying > upright;
}

void kn_survey_add(kn_survey *survey, const uint8_t *frame, const kn_array_settings *settings) {
    size_t width = settings->width, height = settings->height;
    ink found = measure(frame, width, height, settings->threshold);
    survey->frames++;
    if (!found.peak)
        survey->empty++;
    else if (found.peak <= settings->threshold)
        survey->faint++;
    else if (kn_light_paper(frame, width, height))
        survey->dark++;
    else if (100 * (size_t)found.covered >= 97 * width * height)
        survey->full++;
    else if (width == height && found.width > found.height && found.width + MARGIN <= width) {
        survey->wide++;
        survey->lying += has_lying_strokes(frame, width, (uint8_t)settings->threshold);
    }
}

void kn_survey_merge(kn_survey *survey, const kn_survey *part) {
    survey->frames += part->frames;
    survey->empty += part->empty;
    survey->faint += part->faint;
    survey->dark += part->dark;
    survey->full += part->full;
    survey->wide += part->wide;
    survey->lying += part->lying;
}

static bool is_nearly_all(uint32_t part, uint32_t whole) {
    return part && 8 * part >= 7 * whole;
}

/* Most digits and letters are taller than they are wide. */
static bool is_mostly_wide(const kn_survey *survey) {
    uint32_t inked = survey->frames - survey->empty;
    return survey->wide >= FEWEST_WIDE && 5 * survey->wide >= 3 * inked &&
           4 * survey->lying >= inked;
}

kn_finding kn_survey_finding(const kn_survey *survey, const kn_array_settings *settings) {
    uint32_t inked = survey->frames - survey->empty;
    bool is_ink_meant = settings->ink == KN_INK_LIGHT;
    if (is_nearly_all(survey->faint, inked) || (!inked && survey->empty >= FEWEST_EMPTY))
        return KN_LOOKS_BLANK;
    if (!is_ink_meant && survey->dark && 4 * survey->dark >= inked)
        return KN_LOOKS_DARK;
    if (!is_ink_meant && is_nearly_all(survey->full + survey->dark, inked))
        return KN_LOOKS_FULL;
    bool is_transposed = settings->transpose == KN_TRANSPOSE_WARN && is_mostly_wide(survey);
    return is_transposed ? KN_LOOKS_TRANSPOSED : KN_LOOKS_RIGHT;
}

kn_finding kn_survey_finding_among(const kn_survey *survey, kn_survey *recent,
                                   const kn_array_settings *settings) {
    kn_finding own = kn_survey_finding(survey, settings);
    if (own != KN_LOOKS_RIGHT || survey->frames >= KN_SURVEY_FRAMES ||
        settings->transpose != KN_TRANSPOSE_WARN)
        return own;
    if (recent->frames >= KN_SURVEY_FRAMES)
        *recent = (kn_survey){
            .frames = recent->frames / 2, .wide = recent->wide / 2, .lying = recent->lying / 2};
    recent->frames += survey->frames - survey->empty;
    recent->wide += survey->wide;
    recent->lying += survey->lying;
    bool is_transposed = 2 * survey->wide > survey->frames &&
                         recent->frames >= KN_SURVEY_FRAMES / 2 && is_mostly_wide(recent);
    return is_transposed ? KN_LOOKS_TRANSPOSED : KN_LOOKS_RIGHT;
}

#define WARNINGS(dark, light, faint_range, grey_range, transpose, upright)                         \
    {                                                                                              \
        [KN_LOOKS_DARK] =                                                                          \
            "the frames look dark on light, but paper is 0 and ink is 255; " dark                  \
            " inverts them, and " light " keeps them for a model that was trained that way",       \
        [KN_LOOKS_BLANK] =                                                                         \
            "the frames come out nearly all blank; if their ink is faint, name the "               \
            "values of paper and ink, as in " faint_range,                                         \
        [KN_LOOKS_FULL] =                                                                          \
            "the frames come out nearly all ink; name the values of paper and ink, as "            \
            "in " grey_range ", or " dark " if the ink is the darker",                             \
        [KN_LOOKS_TRANSPOSED] = "the frames look transposed, as EMNIST's are stored; " transpose   \
                                " swaps their rows and columns, and " upright " keeps them"        \
    }

const char *kn_finding_warning(kn_finding finding, kn_spelling spelling) {
    static const char *const warnings[][KN_LOOKS_TRANSPOSED + 1] = {
        [KN_SPELL_FLAG] = WARNINGS("--ink dark", "--ink light", "--value-range 0,63",
                                   "--value-range 128,255", "--transpose", "--no-transpose"),
        [KN_SPELL_KEYWORD] =
            WARNINGS("ink=\"dark\"", "ink=\"light\"", "value_range=(0, 63)",
                     "value_range=(128, 255)", "transpose=True", "transpose=False"),
        [KN_SPELL_JSON] =
            WARNINGS("\"ink\": \"dark\"", "\"ink\": \"light\"", "\"value_range\": [0, 63]",
                     "\"value_range\": [128, 255]", "\"transpose\": true", "\"transpose\": false")};
    return warnings[spelling][finding];
}
