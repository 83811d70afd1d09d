/* When answers were given, roughly, so that those without a reward can get the default one. */
#ifndef KN_PIPELINE_CORE_DEFAULT_REWARD_H
#define KN_PIPELINE_CORE_DEFAULT_REWARD_H

#include "base/arith.h"

/* A mark covers this part of the wait, which is how much too long an answer may wait. */
enum { KN_MARKS_A_WAIT = 64 };

/* Zeroed, it is empty. */
typedef struct kn_answer_times {
    struct kn_answer_mark {
        uint64_t from, until; /* times */
        uint64_t end;         /* of the answers that had been given by `until` */
    } marks[2 * KN_MARKS_A_WAIT];
    uint64_t first, count;
} kn_answer_times;

static inline void kn_answer_times_add(kn_answer_times *times, uint64_t now, uint64_t wait,
                                       uint64_t end) {
    size_t room = KN_COUNT(times->marks);
    struct kn_answer_mark *last = &times->marks[(times->first + times->count + room - 1) % room];
    if (times->count == 0 || (now > last->from + wait / KN_MARKS_A_WAIT && times->count < room)) {
        last = &times->marks[(times->first + times->count++) % room];
        last->from = now;
    }
    last->until = now;
    last->end = end;
}

/* Gives the end of the answers whose wait is over, or 0, and forgets them. */
static inline uint64_t kn_answer_times_take(kn_answer_times *times, uint64_t now, uint64_t wait) {
    uint64_t end = 0;
    for (; times->count > 0; times->first++, times->count--) {
        const struct kn_answer_mark *mark = &times->marks[times->first % KN_COUNT(times->marks)];
        if (now < mark->until + wait)
            break;
        end = mark->end;
    }
    return end;
}

#endif
