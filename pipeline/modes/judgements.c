#include "pipeline/modes/judgements.h"

#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"

uint64_t kn_remembered_answers(const kn_pipeline_settings *settings) {
    uint64_t in_flight = (uint64_t)settings->batch * (settings->depth + 1);
    return kn_power_of_two_from(KN_MAX(settings->keep, KN_LEAST_REMEMBERED) + in_flight);
}

kn_status kn_judgements_open(kn_judgements *judgements, const kn_pipeline_settings *settings,
                             kn_error *error) {
    judgements->capacity = kn_remembered_answers(settings);
    judgements->ring = kn_alloc(judgements->capacity * (settings->live ? 2 : 1));
    if (judgements->ring && settings->live)
        judgements->judges = judgements->ring + judgements->capacity;
    return judgements->ring ? KN_OK : KN_FAIL_MEMORY(error, "the rewards");
}

void kn_judgements_close(kn_judgements *judgements) {
    kn_free(judgements->ring);
}

void kn_judgements_restart(kn_judgements *judgements, uint64_t sequence) {
    judgements->first = judgements->end = judgements->first_unjudged = sequence;
}

void kn_judgements_extend(kn_judgements *judgements, uint64_t count) {
    uint64_t place = judgements->end & (judgements->capacity - 1);
    uint64_t before_wrap = KN_MIN(count, judgements->capacity - place);
    memset(judgements->ring + place, KN_UNJUDGED, before_wrap);
    memset(judgements->ring, KN_UNJUDGED, count - before_wrap);
    judgements->end += count;
}

void kn_judgements_advance(kn_judgements *judgements, uint64_t oldest_kept) {
    uint64_t next = KN_MAX(judgements->first_unjudged, KN_MIN(oldest_kept, judgements->end));
    while (next < judgements->end && kn_judgement_of(judgements, next) != KN_UNJUDGED)
        next++;
    judgements->first_unjudged = next;
}
