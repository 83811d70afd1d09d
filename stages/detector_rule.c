/* How a detector goes on learning: logistic regression, in integers. A perceptron's full steps
 * would undo the calibration that chains rely on. */
#include <string.h>

#include "base/error.h"
#include "base/system.h"
#include "stages/detector.h"
#include "stages/rules.h"

enum { LESSON_RUN = 32 };

const uint32_t kn_kinds_of_role[KN_ROLES] = {KN_PROPOSER_KINDS, KN_ALIGNER_KINDS,
                                             KN_CLASSIFIER_KINDS};

bool kn_window_lesson_is_sound(const kn_window_lesson *lesson) {
    return lesson->network < KN_ROLES && lesson->output < kn_kinds_of_role[lesson->network] &&
           lesson->is_denial <= 1 && lesson->step > 0;
}

/* A cell that seldom fires is the more particular to this window, so it takes more of the change.
 */
static int32_t share_of(uint8_t rate) {
    return 1 + 16000 / ((rate + 8) * (rate + 8));
}

/* Rounded by a draw, since most cells' steps are a fraction of one. */
static int32_t step_of(const kn_window_network *network, uint32_t cell, int64_t scale,
                       uint64_t key) {
    return (int32_t)((share_of(network->rates[cell]) * scale + (kn_draw(key, cell) >> 16)) >> 16);
}

/* Raises one score by about `amount` for this window. The bias stays: blank paper fires no cell, so
 * no lesson could undo a drift in it. */
static void raise_score(kn_window_network *network, const uint32_t *activity, uint32_t output,
                        int32_t amount, uint64_t key) {
    int64_t effect = 1;
    for (uint32_t cell = 0; cell < network->plan.cells; cell++)
        if (kn_bit(activity, cell))
            effect += share_of(network->rates[cell]);
    int64_t scale = KN_MIN((amount < 0 ? -(int64_t)amount : amount) * 65536 / effect, 2 << 16);
    for (uint32_t cell = 0; cell < network->plan.cells; cell++)
        if (kn_bit(activity, cell)) {
            int16_t *weight = &network->table[kn_weight_at(&network->plan, output, cell)];
            int32_t step = step_of(network, cell, scale, key);
            *weight = (int16_t)kn_clamp(*weight + (amount < 0 ? -step : step), -KN_TABLE_MAX,
                                        KN_TABLE_MAX);
        }
}

/* The lead at which half a step is taken. The first two networks need only pass a digit on. */
static int32_t aim_for(const kn_window_lesson *lesson) {
    if (lesson->network != KN_CLASSIFIER)
        return -KN_SCORE_UNIT;
    if (lesson->is_denial) /* with a margin, since lessons on digits draw marks up with them */
        return 2 * KN_SCORE_UNIT;
    return 3 * KN_SCORE_UNIT / 2;
}

/* 256 / (1 + e^x), for x to the nearest unit. */
static int32_t doubt_at(int32_t score) {
    static const int32_t doubts[] = {251, 244, 225, 187, 128, 69, 31, 12, 5, 0};
    return doubts[(kn_clamp(score, -4 * KN_SCORE_UNIT, 5 * KN_SCORE_UNIT) + 9 * KN_SCORE_UNIT / 2) /
                  KN_SCORE_UNIT];
}

static void learn_one(kn_window_network *network, const kn_ops *ops, const uint32_t *activity,
                      const kn_window_lesson *lesson) {
    kn_scores scores;
    kn_window_network_score(network, ops, activity, &scores);
    uint32_t subject = lesson->output, rival = subject == 0;
    for (uint32_t other = 0; other < kn_kinds_of_role[lesson->network]; other++)
        rival = other != subject && scores.of[other] > scores.of[rival] ? other : rival;
    int32_t lead = scores.of[subject] - scores.of[rival], sign = lesson->is_denial ? -1 : 1;
    int32_t most = lesson->step * KN_SCORE_UNIT / KN_STEP_UNIT;
    int32_t amount = sign * most * doubt_at(sign * lead - aim_for(lesson)) / 256 / 2;
    if (amount == 0)
        return;
    uint64_t key = kn_key(0, KN_FOR_PLASTICITY, (uint32_t)lead);
    raise_score(network, activity, subject, amount, key);
    raise_score(network, activity, rival, -amount, key);
}

/* A run of lessons for one network, whose cells fire together. */
static kn_status learn_run(kn_detector *detector, const kn_window_lesson *lessons, uint32_t count,
                           kn_window_scratch *scratch, kn_error *error) {
    kn_window_network *network = &detector->networks[lessons->network];
    uint8_t windows[LESSON_RUN * KN_WINDOW_PIXELS];
    const uint32_t *activity;
    for (size_t i = 0; i < count; i++)
        memcpy(windows + i * network->plan.pixels, lessons[i].window, network->plan.pixels);
    for (uint32_t first = 0, taken; first < count; first += taken) {
        taken = KN_MIN(count - first, network->layer.tile_frames);
        KN_TRY(kn_window_network_fire(network, &detector->ops,
                                      windows + (size_t)first * network->plan.pixels, taken,
                                      scratch, &activity, error));
        for (size_t i = 0; i < taken; i++)
            learn_one(network, &detector->ops, activity + i * network->plan.words,
                      &lessons[first + i]);
    }
    return KN_OK;
}

kn_status kn_detector_learn(kn_detector **detector, const kn_window_lesson *lessons, size_t count,
                            kn_window_scratch *scratch, kn_error *error) {
    if (kn_detector_is_shared(*detector)) {
        kn_detector *copy;
        KN_TRY(
            kn_detector_copy(*detector, (*detector)->ops.name, (*detector)->device, &copy, error));
        kn_detector_release(*detector);
        *detector = copy;
    }
    (*detector)->version = kn_unique_number();
    (*detector)->lessons += count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && end - first < LESSON_RUN &&
               lessons[end].network == lessons[first].network)
            end++;
        KN_TRY(learn_run(*detector, lessons + first, (uint32_t)(end - first), scratch, error));
    }
    return KN_OK;
}
