#include "kenyon/break_even.h"

#include <math.h>

kn_pace kn_pace_fit(double alone, double together, double frames) {
    return (kn_pace){.a_batch = alone, .a_frame = fmax(together - alone, together / 2) / frames};
}

double kn_pace_steady(kn_pace pace, double batch) {
    return pace.a_frame + (batch > 0 ? pace.a_batch / batch : 0);
}

double kn_pace_seconds(kn_pace pace, double frames, double batch) {
    return pace.start + (batch > 0 ? 0 : pace.a_batch) + frames * kn_pace_steady(pace, batch);
}

/* N frames in batches of n pay the batch cost N / n times, and one batch's frames to fill the
 * pipeline. The sum is least at the root of N * a_batch / a_frame. */
double kn_pace_best_batch(kn_pace pace, double frames) {
    return sqrt(frames * pace.a_batch / pace.a_frame);
}

double kn_break_even(kn_pace usual, kn_pace rival, double batch) {
    double handicap = kn_pace_seconds(rival, 0, batch) - kn_pace_seconds(usual, 0, batch);
    double gain = kn_pace_steady(usual, batch) - kn_pace_steady(rival, batch);
    if (gain > 0)
        return fmax(handicap, 0) / gain;
    return gain == 0 && handicap < 0 ? 0 : INFINITY;
}
