#include "pipeline/modes/exploration.h"

#include "pipeline/modes/detection.h"

enum { DRAW_COIN, DRAW_CLASS };
enum { WHOLE = 65536, RECENT_VERDICTS = 256 };

/* Only answers that are less confident are given up for a try. */
#define UNSURE 0.8F

/* Without replay a run of punishments can bury a class again, and so counts against its rewards. */
static void note_punishment(kn_flow *flow, int16_t class_index) {
    uint8_t *needed = &flow->exploration.unproven[class_index];
    flow->exploration.wrong_share += WHOLE / RECENT_VERDICTS;
    if (flow->settings->stored_frames)
        return;
    flow->unproven_classes += *needed == 0;
    *needed += *needed < KN_REWARDS_TO_PROVE;
}

void kn_exploration_note(kn_flow *flow, kn_lesson lesson) {
    kn_exploration *state = &flow->exploration;
    if (!flow->settings->explore || !flow->unproven_classes || kn_lesson_is_empty(lesson))
        return;
    state->wrong_share -= kn_ceil_div(state->wrong_share, RECENT_VERDICTS);
    if (lesson.up == KN_NO_CLASS)
        note_punishment(flow, lesson.down);
    else if (state->unproven[lesson.up])
        flow->unproven_classes -= --state->unproven[lesson.up] == 0;
    if (!flow->unproven_classes)
        state->wrong_share = 0;
}

void kn_explore(kn_flow *flow, const kn_asked_span *asked, kn_answer *answers) {
    const kn_span span = asked->span;
    /* Less than all of it, or failed tries would keep the share up by themselves. */
    uint32_t share = asked->exploration.wrong_share / 4 * 3, count = 0;
    uint16_t unproven[KN_MAX_CLASSES];
    if (!share || !flow->settings->explore)
        return;
    for (uint32_t i = 0; i < span.classes; i++)
        if (asked->exploration.unproven[i])
            unproven[count++] = (uint16_t)i;
    for (uint32_t i = 0, frame = span.first; count && i < span.count; i++, frame++) {
        if (answers[i].confidence >= UNSURE ||
            kn_answerer_of(&flow->batches[span.slot], frame) != KN_BY_NETWORK)
            continue;
        uint64_t key = kn_key(flow->model->plan.seed, KN_FOR_EXPLORATION, span.sequence + i);
        if (kn_draw_below(key, DRAW_COIN, WHOLE) >= share)
            continue;
        uint16_t tried = unproven[kn_draw_below(key, DRAW_CLASS, count)];
        flow->engine->slots[span.slot].results[frame] = (kn_result){.winner = tried};
        answers[i].class_index = tried;
        answers[i].confidence = 0;
    }
}
