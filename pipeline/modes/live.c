/* The learner sees the rewarded frames as a stream of its own, numbered on from the model's
 * sequence in the order in which the rewards came. Ticks fall at that count, so the weights keep
 * their bounds, and how lessons are cut into batches changes nothing.
 *
 * There is one table. An answer waits for the last learning, and learning for the last answer. */
#include <string.h>

#include "base/error.h"
#include "pipeline/core/pipeline.h"

#define MOST_KEPT_BYTES (UINT64_C(8) << 30)

/* What has been said of a frame. */
typedef enum heard { NOTHING, NO_OPINION, PUNISHED, SETTLED } heard;

struct kn_kept_frame {
    kn_result result;
    uint8_t heard;
    bool is_packed;
    int16_t class_index; /* that a reward gave it, or KN_NO_CLASS */
};

static size_t form_size(const kn_pipeline *pipeline, bool is_packed) {
    const kn_plan *plan = &pipeline->model->plan;
    return is_packed ? kn_packed_size(plan) : plan->pixels;
}

/* Frames are kept packed where the engine shows them so; elsewhere as they came, since binarizing
 * again on the host would hold a GPU back. */
kn_status kn_live_open(kn_pipeline *pipeline, kn_error *error) {
    kn_live *live = &pipeline->live;
    uint64_t keep = pipeline->settings.keep;
    size_t pixels = pipeline->engine->slots[0].packed ? 0 : form_size(pipeline, false);
    if (keep * (pixels + form_size(pipeline, true) + sizeof *live->kept) > MOST_KEPT_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT, "keeping %u frames would take over 8 GiB: lower keep",
                       pipeline->settings.keep);
    KN_TRY(kn_examples_open(&live->examples, &pipeline->model->plan, error));
    live->kept = kn_alloc(keep * sizeof *live->kept);
    live->frames[false] = kn_alloc(keep * pixels);
    live->frames[true] = kn_alloc(keep * form_size(pipeline, true));
    return live->kept && live->frames[false] && live->frames[true]
               ? KN_OK
               : KN_FAIL_MEMORY(error, "the kept frames; lower keep");
}

void kn_live_close(kn_live *live) {
    kn_examples_close(&live->examples);
    kn_free(live->kept);
    kn_free(live->frames[false]);
    kn_free(live->frames[true]);
}

void kn_live_keep(kn_pipeline *pipeline, kn_span span) {
    kn_live *live = &pipeline->live;
    const kn_slot *slot = &pipeline->engine->slots[span.slot];
    const uint8_t *frames = slot->packed ? (const uint8_t *)slot->packed : slot->frames;
    bool is_packed = slot->packed || pipeline->batches[span.slot].is_packed;
    size_t size = form_size(pipeline, is_packed), place = span.sequence % pipeline->settings.keep;
    for (size_t frame = span.first, end = frame + span.count; frame < end; place = 0) {
        size_t count = KN_MIN(end - frame, pipeline->settings.keep - place);
        memcpy(live->frames[is_packed] + place * size, frames + frame * size, count * size);
        while (count--)
            live->kept[place++] =
                (kn_kept_frame){slot->results[frame++], NOTHING, is_packed, KN_NO_CLASS};
    }
}

static uint32_t lesson_slot(const kn_pipeline *pipeline) {
    return pipeline->settings.depth + pipeline->live.turn;
}

static kn_status teach_span(kn_pipeline *pipeline, kn_span span, kn_ticket encoded,
                            kn_error *error) {
    kn_engine *engine = pipeline->engine;
    span.flags = KN_SPAN_RESULTS_UNUSED;
    KN_TRY(engine->answer(engine, span, encoded, pipeline->last_learning, &pipeline->last_output,
                          error));
    span.flags = 0;
    return engine->learn(engine, span, pipeline->last_learning, pipeline->last_output,
                         &pipeline->last_learning, error);
}

kn_status kn_live_teach(kn_pipeline *pipeline, kn_error *error) {
    kn_live *live = &pipeline->live;
    if (live->waiting == 0)
        return KN_OK;
    kn_span span = {.sequence = pipeline->taught,
                    .slot = lesson_slot(pipeline),
                    .count = live->waiting,
                    .classes = pipeline->learner_classes,
                    .table = KN_TABLE_NOW,
                    .flags = live->is_packed ? KN_SPAN_PACKED : 0};
    kn_ticket encoded;
    KN_TRY(pipeline->engine->encode(pipeline->engine, span, 0, 0, &encoded, error));
    for (; span.first < live->waiting; span.first += span.count) {
        span.sequence = pipeline->taught;
        span.count =
            KN_MIN(live->waiting - span.first, KN_TICK - (uint32_t)(span.sequence % KN_TICK));
        KN_TRY(teach_span(pipeline, span, encoded, error));
        pipeline->taught += span.count;
    }
    pipeline->tables[KN_TABLE_NOW].ready = live->last_use[live->turn] = pipeline->last_learning;
    live->turn = (live->turn + 1) % KN_LESSON_SLOTS;
    live->waiting = 0;
    return KN_OK;
}

kn_status kn_live_teach_if_idle(kn_pipeline *pipeline, kn_error *error) {
    kn_schedule *schedule = pipeline->engine->schedule;
    kn_status status = schedule->wait(schedule, pipeline->last_learning, 0, error);
    if (status == KN_OK)
        return kn_live_teach(pipeline, error);
    return status == KN_AGAIN ? KN_OK : status;
}

kn_status kn_live_add_lesson(kn_pipeline *pipeline, const uint8_t *frame, bool is_packed,
                             kn_lesson lesson, kn_error *error) {
    kn_live *live = &pipeline->live;
    kn_schedule *schedule = pipeline->engine->schedule;
    if (live->waiting == pipeline->settings.batch || live->is_packed != is_packed)
        KN_TRY(kn_live_teach(pipeline, error));
    if (live->waiting == 0)
        KN_TRY(schedule->wait(schedule, live->last_use[live->turn], KN_NEVER, error));
    const kn_slot *slot = &pipeline->engine->slots[lesson_slot(pipeline)];
    size_t size = form_size(pipeline, is_packed);
    memcpy(slot->frames + live->waiting * size, frame, size);
    slot->lessons[live->waiting++] = lesson;
    live->is_packed = is_packed;
    return KN_OK;
}

static kn_example example_at(const kn_pipeline *pipeline, size_t place) {
    const kn_kept_frame *kept = &pipeline->live.kept[place];
    const uint8_t *frames = pipeline->live.frames[kept->is_packed];
    return (kn_example){frames + place * form_size(pipeline, kept->is_packed), kept->is_packed,
                        kept->class_index};
}

bool kn_live_recall(const kn_pipeline *pipeline, uint64_t sequence, kn_example *example) {
    if (sequence < pipeline->first_sequence || sequence >= pipeline->polled ||
        pipeline->submitted - sequence > pipeline->settings.keep)
        return false;
    *example = example_at(pipeline, sequence % pipeline->settings.keep);
    return example->class_index != KN_NO_CLASS;
}

static bool is_news(heard before, uint32_t verdict) {
    return before == NOTHING || (before == NO_OPINION && verdict != KN_NONE) ||
           (before == PUNISHED && verdict == KN_LABEL);
}

kn_status kn_live_take(kn_pipeline *pipeline, kn_reward reward, kn_outcome *outcome,
                       kn_error *error) {
    static const heard after[] = {
        [KN_NONE] = NO_OPINION, [KN_RIGHT] = SETTLED, [KN_WRONG] = PUNISHED, [KN_LABEL] = SETTLED};
    size_t place = reward.sequence % pipeline->settings.keep;
    kn_kept_frame *kept = &pipeline->live.kept[place];
    /* By what was submitted, not by what was polled, so that timing has no say. */
    if (pipeline->submitted - reward.sequence > pipeline->settings.keep)
        *outcome = KN_EXPIRED;
    else
        *outcome = is_news((heard)kept->heard, reward.verdict) ? KN_LEARNED : KN_DUPLICATE;
    if (*outcome != KN_LEARNED)
        return KN_OK;
    kn_lesson lesson = kn_lesson_from(pipeline, reward, kept->result);
    if (kept->heard == PUNISHED)
        lesson.down = KN_NO_CLASS;
    kept->heard = (uint8_t)after[reward.verdict];
    if (reward.verdict == KN_NONE)
        return KN_OK;
    kept->class_index = lesson.up;
    kn_example example = example_at(pipeline, place);
    if (lesson.up != KN_NO_CLASS)
        kn_examples_offer(&pipeline->live.examples, &pipeline->model->plan, example);
    return kn_live_add_lesson(pipeline, example.frame, example.is_packed, lesson, error);
}

kn_status kn_live_grow(kn_pipeline *pipeline, kn_error *error) {
    KN_TRY(kn_live_teach(pipeline, error));
    kn_span span = {.classes = ++pipeline->learner_classes};
    KN_TRY(pipeline->engine->grow(pipeline->engine, span, pipeline->last_learning,
                                  pipeline->last_output, &pipeline->last_learning, error));
    pipeline->tables[KN_TABLE_NOW] = (kn_table_state){pipeline->last_learning, span.classes};
    return KN_OK;
}
