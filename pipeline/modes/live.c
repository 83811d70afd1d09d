/* Live mode: the newest frames are kept, and a reward makes a lesson of one whenever it comes.
 *
 * The learner sees the rewarded frames as a stream of its own, numbered on from the model's
 * sequence in the order in which the rewards came. Ticks fall at that count, so the weights keep
 * their bounds, and how lessons are cut into batches changes nothing.
 *
 * There is one table. An answer waits for the last learning, and learning for the last answer. */
#include "pipeline/modes/live.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "kenyon/rewards.h"
#include "pipeline/modes/detection.h"
#include "pipeline/modes/lessons.h"
#include "pipeline/modes/memory.h"
#include "pipeline/modes/mode.h"

#define MOST_KEPT_BYTES (UINT64_C(8) << 30)

enum { EXAMPLES_TO_REHEARSE = 16 };

typedef struct kept_frame {
    kn_result result;
    bool is_packed;
    uint8_t answerer;
    int16_t class_index; /* that a reward gave it, or KN_NO_CLASS */
} kept_frame;

typedef struct live_state {
    /* A frame's place is its sequence modulo `keep`. Only the judge's thread touches these. */
    kept_frame *kept;
    uint8_t *frames[2]; /* pixels, and packed: a ring for each form, so that copies run in a row */
    kn_examples examples;
} live_state;

/* Frames are kept packed where the engine shows them so; elsewhere as they came, since binarizing
 * again on the host would hold a GPU back. */
static kn_status open_live(kn_flow *flow, kn_error *error) {
    uint64_t keep = flow->settings->keep;
    size_t pixels = flow->engine->slots[0].packed ? 0 : kn_flow_frame_size(flow, false);
    if (keep * (pixels + kn_flow_frame_size(flow, true) + sizeof(kept_frame)) > MOST_KEPT_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT, "keeping %u frames would take over 8 GiB: lower keep",
                       flow->settings->keep);
    live_state *live = flow->mode_state = calloc(1, sizeof *live);
    if (!live)
        return KN_FAIL_MEMORY(error, "a pipeline");
    bool keeps_packed = kn_planes_of(&flow->model->plan)->keeps_packed;
    KN_TRY(kn_examples_open(&live->examples, EXAMPLES_TO_REHEARSE,
                            kn_flow_frame_size(flow, keeps_packed), error));
    live->kept = kn_alloc(keep * sizeof *live->kept);
    live->frames[false] = kn_alloc(keep * pixels);
    live->frames[true] = kn_alloc(keep * kn_flow_frame_size(flow, true));
    return live->kept && live->frames[false] && live->frames[true]
               ? KN_OK
               : KN_FAIL_MEMORY(error, "the kept frames; lower keep");
}

static void close_live(void *mode_state) {
    live_state *live = mode_state;
    kn_examples_close(&live->examples);
    kn_free(live->kept);
    kn_free(live->frames[false]);
    kn_free(live->frames[true]);
    free(live);
}

kn_status kn_live_load(kn_flow *flow, const kn_model *model, kn_error *error) {
    live_state *live = flow->mode_state;
    kn_examples_forget(&live->examples);
    return kn_flow_load_learner(flow, model, error);
}

static kn_status load(kn_flow *flow, kn_error *error) {
    return kn_live_load(flow, flow->model, error);
}

/* Exact mode takes up a live model with all that it has learned. */
static kn_status store(kn_flow *flow, kn_error *error) {
    kn_model *model = flow->model;
    KN_TRY(kn_flow_store(flow, model, (const kn_array[]){KN_TABLE_NOW, KN_TABLE_NOW}, error));
    for (int i = 0; i < 2 && model->lag > 0; i++)
        kn_model_learner_table(model, model->snapshots[i]);
    return KN_OK;
}

/* --- The kept frames --- */

static void keep_span(kn_flow *flow, kn_span span) {
    live_state *live = flow->mode_state;
    const kn_slot *slot = &flow->engine->slots[span.slot];
    kn_frames frames = kn_flow_frames(flow, span.slot);
    size_t size = frames.size, place = span.sequence % flow->settings->keep;
    for (size_t frame = span.first, end = frame + span.count; frame < end; place = 0) {
        size_t count = KN_MIN(end - frame, flow->settings->keep - place);
        memcpy(live->frames[frames.is_packed] + place * size, frames.bytes + frame * size,
               count * size);
        for (; count--; frame++)
            live->kept[place++] =
                (kept_frame){slot->results[frame], frames.is_packed,
                             kn_answerer_of(&flow->batches[span.slot], frame), KN_NO_CLASS};
    }
}

static kn_example example_at(const kn_flow *flow, size_t place) {
    const live_state *live = flow->mode_state;
    const kept_frame *kept = &live->kept[place];
    return (kn_example){live->frames[kept->is_packed] +
                            place * kn_flow_frame_size(flow, kept->is_packed),
                        kept->is_packed, kept->class_index};
}

kn_example kn_live_answered(const kn_flow *flow, uint64_t sequence) {
    const live_state *live = flow->mode_state;
    size_t place = sequence % flow->settings->keep;
    kn_example example = example_at(flow, place);
    example.class_index = (int16_t)live->kept[place].result.winner;
    return example;
}

bool kn_live_recall(const kn_flow *flow, uint64_t sequence, kn_example *example) {
    if (sequence < KN_MAX(flow->judgements.first, kn_flow_oldest_kept(flow)) ||
        sequence >= flow->polled)
        return false;
    *example = example_at(flow, sequence % flow->settings->keep);
    return example->class_index != KN_NO_CLASS;
}

const kn_examples *kn_live_examples(const kn_flow *flow) {
    const live_state *live = flow->mode_state;
    return &live->examples;
}

void kn_example_store(const kn_flow *flow, kn_example example, void *stored) {
    const kn_plan *plan = &flow->model->plan;
    const kn_planes *planes = kn_planes_of(plan);
    if (example.is_packed == planes->keeps_packed)
        memcpy(stored, example.frame, kn_flow_frame_size(flow, example.is_packed));
    else if (example.is_packed)
        planes->unpack(plan, example.frame, stored);
    else
        flow->ops.binarize(plan, example.frame, stored);
}

void kn_example_draw(const kn_plan *plan, const void *stored, uint8_t *frame) {
    if (kn_planes_of(plan)->keeps_packed)
        kn_planes_of(plan)->unpack(plan, stored, frame);
    else
        memcpy(frame, stored, plan->pixels);
}

static kn_result result_of(kn_flow *flow, uint64_t sequence) {
    const live_state *live = flow->mode_state;
    return live->kept[sequence % flow->settings->keep].result;
}

/* --- Lessons --- */

uint64_t kn_live_next_lesson(const kn_flow *flow) {
    return flow->taught + flow->lessons.waiting;
}

/* Posts the lessons that wait, if any: every later answer follows them. */
static kn_status teach(kn_flow *flow, kn_error *error) {
    uint64_t first = flow->taught;
    flow->taught = kn_live_next_lesson(flow);
    return kn_lessons_post(flow, first, error);
}

/* While the learner is busy, lessons may as well gather into a larger batch. */
static kn_status teach_if_idle(kn_flow *flow, kn_error *error) {
    kn_status status = kn_flow_await_learning(flow, 0, error);
    if (status == KN_OK)
        return teach(flow, error);
    return status == KN_AGAIN ? KN_OK : status;
}

kn_status kn_live_add_lesson(kn_flow *flow, const uint8_t *frame, bool is_packed, kn_lesson lesson,
                             kn_lesson_note note, kn_error *error) {
    kn_lesson_queue *queue = &flow->lessons;
    uint64_t sequence = kn_live_next_lesson(flow);
    const kn_slot *slot;
    if (queue->waiting == flow->settings->batch || queue->is_packed != is_packed)
        KN_TRY(teach(flow, error));
    KN_TRY(kn_lessons_slot(flow, &slot, error));
    KN_TELL(flow->taps, lesson, frame, is_packed, lesson, note);
    if (note.withdrawn != KN_NO_CLASS && flow->settings->stored_frames)
        kn_memory_withdraw(flow, (kn_example){frame, is_packed, note.withdrawn});
    size_t size = kn_flow_frame_size(flow, is_packed);
    memcpy(slot->frames + queue->waiting * size, frame, size);
    slot->lessons[queue->waiting++] = lesson;
    if (!note.is_made_up && kn_memory_is_active(flow))
        kn_memory_note(flow, frame, is_packed, lesson);
    queue->is_packed = is_packed;
    if (sequence + 1 != kn_next_replay(flow, sequence))
        return KN_OK;
    KN_TRY(teach(flow, error));
    return kn_memory_replay(flow, error);
}

/* One lesson more takes the earlier verdict's step back. Like any, it changes nothing if the frame
 * is already answered as it should be. */
static kn_status withdraw(kn_flow *flow, size_t place, kn_lesson replacement, kn_error *error) {
    live_state *live = flow->mode_state;
    kn_example example = example_at(flow, place);
    uint64_t stored[KN_MAX_ROWS];
    kn_example_store(flow, example, stored);
    if (example.class_index != KN_NO_CLASS)
        kn_examples_withdraw(&live->examples, (uint32_t)example.class_index, stored);
    live->kept[place].class_index = KN_NO_CLASS;
    return kn_live_add_lesson(flow, example.frame, example.is_packed, replacement,
                              (kn_lesson_note){example.class_index, .is_made_up = 1}, error);
}

static kn_status take_reward(kn_flow *flow, kn_reward reward, kn_error *error) {
    bool amends = reward.verdict & KN_AMENDS;
    reward.verdict &= ~KN_AMENDS;
    if (reward.verdict == KN_NONE && !amends)
        return KN_OK;
    live_state *live = flow->mode_state;
    size_t place = reward.sequence % flow->settings->keep;
    kn_lesson lesson = kn_flow_lesson(flow, reward, live->kept[place].result);
    if (kn_judgement_of(&flow->judgements, reward.sequence) == KN_PUNISHED)
        lesson.down = KN_NO_CLASS;
    uint8_t answerer = live->kept[place].answerer;
    KN_TRY(kn_teach_detector_frame(flow, example_at(flow, place).frame, lesson, answerer, error));
    lesson = kn_lesson_for_network(lesson, answerer);
    if (amends)
        KN_TRY(withdraw(flow, place, lesson, error));
    if (reward.verdict == KN_NONE)
        return KN_OK;
    live->kept[place].class_index = lesson.up;
    kn_example example = example_at(flow, place);
    uint8_t *room =
        lesson.up == KN_NO_CLASS ? NULL : kn_examples_offer(&live->examples, (uint32_t)lesson.up);
    if (room)
        kn_example_store(flow, example, room);
    return kn_live_add_lesson(flow, example.frame, example.is_packed, lesson, KN_PLAIN_LESSON,
                              error);
}

/* The learner has it at once, and so have the answers. */
static kn_status add_class(kn_flow *flow, kn_error *error) {
    KN_TRY(teach(flow, error));
    KN_TRY(kn_flow_grow(flow, error));
    flow->tables[KN_TABLE_NOW].classes = flow->learner_classes;
    return KN_OK;
}

/* Every buffer is asked for at once: no later lesson may get ahead of it. */
static kn_status advance(kn_flow *flow, kn_error *error) {
    return kn_flow_answer_buffers(flow, KN_MAX_DEPTH, error);
}

static kn_status drain(kn_flow *flow, kn_error *error) {
    KN_TRY(teach(flow, error));
    return advance(flow, error);
}

const kn_mode_ops kn_live_mode = {
    .open = open_live,
    .close = close_live,
    .load = load,
    .before_encoding = teach, /* the answers must wait for these lessons, so their cells go first */
    .advance = advance,
    .keep = keep_span,
    .judgement_after = {[KN_NONE] = KN_NO_OPINION,
                        [KN_RIGHT] = KN_SETTLED,
                        [KN_WRONG] = KN_PUNISHED,
                        [KN_LABEL] = KN_SETTLED},
    .result_of = result_of,
    .take_reward = take_reward,
    .after_rewards = teach_if_idle,
    .add_class = add_class,
    .drain = drain,
    .store = store,
};
