#include "producers/numbers/turning.h"

#include <math.h>

#include "base/error.h"

/* The detector knows rows that slope by about so much. */
#define STEEPEST 0.2F

/* A turn must give more evidence than this share of the upright picture's, and so much besides.
 * Upside down, a display's 199 is a good 661. */
#define BETTER_BY 1.25F
#define MORE_BY 7.0F

#define SURE_ROW 21.0F /* a chain's score */

static float evidence_in(const kn_scan *scan) {
    float evidence = 0;
    for (size_t i = 0; i < scan->chains.digits.count; i++)
        evidence += kn_upright_evidence(&scan->chains.digits.at[i]);
    return evidence;
}

/* Nearly all that the finder sees has been read. */
static bool reads_well(const kn_scan *scan) {
    size_t sure = 0;
    for (size_t i = 0; i < scan->chains.digits.count; i++)
        sure += scan->chains.digits.at[i].odds > 1;
    return sure > 0 && 6 * sure >= 5 * scan->cuts.found.count;
}

/* A page on its side shows no run of sure digits. */
static bool has_a_sure_row(const kn_chains *chains) {
    for (size_t i = 0; i < chains->count; i++)
        if (chains->at[i].score > SURE_ROW)
            return true;
    return false;
}

typedef struct trials {
    kn_turn turns[4];
    size_t count;
} trials;

/* The finder's frames are a quick test of a turn. It sees upside-down glyphs as it sees upright
 * ones, so `quarters` is 0 or 2 beyond the view that it ran on. */
static kn_status consider(const kn_cuts *cuts, kn_scene *scene, uint32_t view_quarters,
                          uint32_t quarters, float needed, trials *worth, kn_error *error) {
    float evidence;
    KN_TRY(kn_cut_evidence(cuts, scene, quarters == 2, &evidence, error));
    if (evidence > needed)
        worth->turns[worth->count++] = kn_quarter_turn(view_quarters + quarters);
    return KN_OK;
}

static kn_status choose_trials(kn_scan *scan, kn_picture_view *view, trials *worth,
                               kn_error *error) {
    float upright, read = evidence_in(scan);
    KN_TRY(kn_cut_evidence(&scan->cuts, &scan->scene, false, &upright, error));
    /* With next to nothing read, the finder may be of no help: every turn is tried. */
    float needed = read < MORE_BY && upright < MORE_BY ? -1 : fmaxf(upright * 1.1F, read / 3) + 2;
    KN_TRY(consider(&scan->cuts, &scan->scene, 0, 2, needed, worth, error));
    if (view->upright.width > 3 * view->upright.height || has_a_sure_row(&scan->chains))
        return KN_OK;
    KN_TRY(kn_view_turn(view, kn_quarter_turn(1), error));
    KN_TRY(kn_take_cuts(&scan->other_cuts, &scan->scene, &view->grey, error));
    for (uint32_t quarters = 0; quarters <= 2; quarters += 2)
        KN_TRY(consider(&scan->other_cuts, &scan->scene, 1, quarters, needed, worth, error));
    return kn_view_turn(view, kn_quarter_turn(0), error);
}

static kn_status read_turned(kn_scan *scan, kn_picture_view *view, kn_turn turn,
                             const kn_wanted *wanted, kn_error *error) {
    KN_TRY(kn_view_turn(view, turn, error));
    return kn_scan_picture(scan, &view->grey, wanted, error);
}

kn_status kn_try_turns(kn_scan *scan, kn_picture_view *view, const kn_wanted *wanted,
                       kn_error *error) {
    trials worth = {.count = 0};
    float slope = scan->cuts.found.count ? scan->cuts.writing.slope : 0,
          upright = evidence_in(scan);
    if (fabsf(slope) > STEEPEST)
        worth.turns[worth.count++] = kn_levelling_turn(slope);
    if (!reads_well(scan))
        KN_TRY(choose_trials(scan, view, &worth, error));
    kn_turn best = kn_quarter_turn(0);
    float most = upright;
    for (const kn_turn *turn = worth.turns; turn < worth.turns + worth.count; turn++) {
        KN_TRY(read_turned(scan, view, *turn, wanted, error));
        float evidence = evidence_in(scan);
        if (evidence > most &&
            (!kn_quarters_of(*turn) || evidence > BETTER_BY * upright + MORE_BY)) {
            most = evidence;
            best = *turn;
        }
    }
    if (best.cosine == view->turn.cosine && best.sine == view->turn.sine)
        return KN_OK;
    return read_turned(scan, view, best, wanted, error);
}
