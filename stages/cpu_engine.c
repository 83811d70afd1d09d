/* The `scalar` and `cpu` back ends: the stages as items over an op table. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/system.h"
#include "stages/answering.h"
#include "stages/local_team.h"

enum { BINARIZE_FRAMES = 256, OUTPUT_FRAMES = 64, BRIEF_FRAMES = 8 };

/* Items a thread that the cells are cut into, at least, so that threads finish together. */
enum { CELL_ITEMS_A_THREAD = 4 };

typedef enum cpu_op {
    BINARIZE,
    CELLS,
    OUTPUT,
    EARLY,
    LEARN,
    LEARN_TOGETHER,
    GROW,
    AWAIT_ENCODER,
    NOTHING
} cpu_op;

typedef struct cpu_engine {
    kn_engine base;
    kn_engine_settings settings;
    const kn_plan *plan;
    kn_ops ops;
    kn_cell_layer layer;
    kn_learner learner;
    kn_team *team; /* NULL unless `team_size` is over 1 */
    uint32_t team_size;
    uint64_t *packed[KN_MAX_SLOTS];
    uint32_t *activity[KN_MAX_SLOTS];
    bool fuses_early_answers;
    uint32_t encoded_flags[KN_MAX_SLOTS]; /* of the spans that are fused */
    kn_error encoder_failure;
    kn_ticket last_awaited;
} cpu_engine;

static uint32_t *activity_of(const cpu_engine *engine, kn_span span, uint32_t frame) {
    return engine->activity[span.slot] + (size_t)(span.first + frame) * engine->plan->words;
}

/* The item-th run of `frames` frames, of a span that starts its buffer. */
static kn_tile tile_of(const cpu_engine *engine, kn_span span, uint32_t item, uint32_t frames) {
    const kn_slot *slot = &engine->base.slots[span.slot];
    bool is_packed = span.flags & KN_SPAN_PACKED;
    size_t bytes = is_packed ? kn_packed_size(engine->plan) : engine->plan->pixels;
    uint32_t first = item * frames;
    return (kn_tile){slot->frames + first * bytes, is_packed, KN_MIN(frames, span.count - first),
                     span.sequence + first, slot->results + first};
}

static void binarize_item(const cpu_engine *engine, kn_span span, uint32_t item) {
    kn_pack_tile(engine->plan, &engine->ops, tile_of(engine, span, item, BINARIZE_FRAMES),
                 engine->packed[span.slot] + (size_t)item * BINARIZE_FRAMES * engine->plan->rows);
}

static uint32_t frame_tiles(const cpu_engine *engine, kn_span span) {
    return kn_ceil_div(span.count, engine->layer.tile_frames);
}

static bool are_cells_brief(const cpu_engine *engine, kn_span span) {
    return span.count <= engine->layer.brief_frames;
}

/* An item is a tile of frames and a part of the cells; a large batch needs only one part. Parts
 * get smaller than the kernels like only so that every thread has one. */
static uint32_t cell_parts(const cpu_engine *engine, kn_span span) {
    if (are_cells_brief(engine, span))
        return 1;
    uint32_t threads = engine->settings.threads, tiles = frame_tiles(engine, span);
    uint32_t cells = engine->plan->padded_cells;
    uint32_t wanted = kn_ceil_div(threads > 1 ? threads * CELL_ITEMS_A_THREAD : 1, tiles);
    uint32_t cheap = cells / KN_MAX(engine->layer.part_cells, KN_CELL_TILE);
    uint32_t parts = KN_MAX(KN_MIN(wanted, cheap), kn_ceil_div(threads, tiles));
    return KN_MIN(parts, cells / KN_CELL_TILE);
}

static void cells_item(const cpu_engine *engine, kn_span span, uint32_t item, void *scratch) {
    const kn_plan *plan = engine->plan;
    uint32_t parts = cell_parts(engine, span), part = item % parts;
    uint32_t cell_tiles = plan->padded_cells / KN_CELL_TILE;
    uint32_t first = item / parts * engine->layer.tile_frames;
    engine->ops.cells[plan->cell_kind].fire(
        &engine->layer, engine->packed[span.slot] + (size_t)first * plan->rows,
        KN_MIN(engine->layer.tile_frames, span.count - first),
        cell_tiles * part / parts * KN_CELL_TILE, cell_tiles * (part + 1) / parts * KN_CELL_TILE,
        activity_of(engine, span, first), scratch);
}

/* Whole tiles, so that an item can run right behind the cells that it reads. */
static uint32_t output_frames(const cpu_engine *engine, kn_span span) {
    bool can_follow = engine->settings.schedule == KN_QUEUE_FOLLOW && !engine->base.encoder &&
                      span.flags & KN_SPAN_NEVER_LEARNED;
    return can_follow ? engine->layer.tile_frames : OUTPUT_FRAMES;
}

static kn_scorer scorer_for(const cpu_engine *engine, kn_span span) {
    return (kn_scorer){engine->plan, &engine->ops, engine->learner.arrays[span.table], span.classes,
                       engine->settings.learn};
}

static void output_item(const cpu_engine *engine, kn_span span, uint32_t item) {
    uint32_t frames = output_frames(engine, span), end = KN_MIN((item + 1) * frames, span.count);
    kn_scorer scorer = scorer_for(engine, span);
    for (uint32_t frame = item * frames; frame < end; frame++) {
        const uint32_t *activity = activity_of(engine, span, frame);
        engine->base.slots[span.slot].results[span.first + frame] =
            span.flags & KN_SPAN_EARLY
                ? kn_score_early(&scorer, activity, span.sequence + frame)
                : kn_score_tier(&scorer, KN_MAIN_TIER, activity, span.sequence + frame);
    }
}

static void early_item(const cpu_engine *engine, kn_span span, uint32_t item, void *scratch) {
    kn_scorer scorer = scorer_for(engine, span);
    kn_answer_early(&scorer, &engine->layer, tile_of(engine, span, item, engine->layer.tile_frames),
                    scratch);
}

static void learn_item(const cpu_engine *engine, kn_span span) {
    const kn_learner *learner = &engine->learner;
    const kn_rule *rule = kn_rule_of(engine->plan);
    rule->learn(learner, span, activity_of(engine, span, 0),
                engine->base.slots[span.slot].lessons + span.first);
    if (span.table != KN_TABLE_NOW)
        memcpy(learner->arrays[span.table], learner->arrays[KN_TABLE_NOW],
               kn_weight_count(engine->plan, span.classes) * sizeof(int16_t));
}

static void grow_item(const kn_learner *learner, uint32_t new_class) {
    const kn_plan *plan = learner->plan;
    int16_t *weights = learner->arrays[KN_WEIGHTS], *table = learner->arrays[KN_TABLE_NOW];
    int32_t *average = learner->arrays[KN_AVERAGE];
    for (uint32_t cell = 0; cell < plan->padded_cells; cell++) {
        int64_t weight_sum = 0, average_sum = 0;
        for (uint32_t other = 0; other < new_class; other++) {
            weight_sum += weights[kn_weight_at(plan, other, cell)];
            average_sum += average[kn_weight_at(plan, other, cell)];
        }
        size_t at = kn_weight_at(plan, new_class, cell);
        weights[at] = (int16_t)kn_mean(weight_sum, new_class);
        average[at] = kn_mean(average_sum, new_class);
        table[at] = kn_strength(plan, learner->tanh_table, weights[at]);
    }
}

/* These tasks run one at a time, and the first failure is kept. */
static const kn_error *await_encoder(cpu_engine *engine, kn_ticket ticket) {
    kn_schedule *remote = engine->base.encoder->schedule;
    if (engine->encoder_failure.status == KN_OK)
        remote->wait(remote, ticket, KN_NEVER, &engine->encoder_failure);
    return engine->encoder_failure.status == KN_OK ? NULL : &engine->encoder_failure;
}

static const kn_error *run_item(void *context, const kn_task *task, uint32_t item, void *scratch) {
    cpu_engine *engine = context;
    kn_span span;
    memcpy(&span, task->arguments, sizeof span);
    switch ((cpu_op)task->op) {
    case BINARIZE:
        binarize_item(engine, span, item);
        break;
    case CELLS:
        cells_item(engine, span, item, scratch);
        break;
    case OUTPUT:
        output_item(engine, span, item);
        break;
    case EARLY:
        early_item(engine, span, item, scratch);
        break;
    case LEARN:
        learn_item(engine, span);
        break;
    case LEARN_TOGETHER:
        kn_team_learn(engine->team, item, &engine->learner, span, activity_of(engine, span, 0),
                      engine->base.slots[span.slot].lessons + span.first);
        break;
    case GROW:
        grow_item(&engine->learner, span.classes - 1);
        break;
    case AWAIT_ENCODER:
        return await_encoder(engine, span.sequence);
    case NOTHING:
        break;
    }
    return NULL;
}

static kn_status post(kn_engine *engine, uint32_t lane, kn_task task, bool is_brief,
                      kn_ticket *ticket, kn_error *error) {
    task.is_brief = is_brief;
    return engine->schedule->post(engine->schedule, lane, &task, ticket, error);
}

static bool is_fused(const cpu_engine *engine, kn_span span) {
    return engine->fuses_early_answers && span.flags & KN_SPAN_EARLY;
}

static kn_status encode(kn_engine *base, kn_span span, kn_ticket after, kn_ticket also_after,
                        kn_ticket *ticket, kn_error *error) {
    cpu_engine *engine = (cpu_engine *)base;
    if (is_fused(engine, span)) {
        engine->encoded_flags[span.slot] = span.flags;
        *ticket = after; /* a buffer that is never learned has no second input */
        return KN_OK;
    }
    uint32_t items = kn_ceil_div(span.count, BINARIZE_FRAMES);
    KN_TRY(post(base, KN_LANE_BINARIZE, kn_span_task(BINARIZE, items, span, after, also_after),
                span.count <= BRIEF_FRAMES, ticket, error));
    items = frame_tiles(engine, span) * cell_parts(engine, span);
    return post(base, KN_LANE_CELLS, kn_span_task(CELLS, items, span, *ticket, 0),
                are_cells_brief(engine, span), ticket, error);
}

/* The encoder knows nothing of this schedule's tickets, so the host waits in both directions. */
static kn_status encode_elsewhere(kn_engine *base, kn_span span, kn_ticket after,
                                  kn_ticket also_after, kn_ticket *ticket, kn_error *error) {
    cpu_engine *engine = (cpu_engine *)base;
    kn_schedule *remote = base->encoder->schedule;
    KN_TRY(base->schedule->wait(base->schedule, after, KN_NEVER, error));
    KN_TRY(base->schedule->wait(base->schedule, also_after, KN_NEVER, error));
    kn_span awaited = {0};
    span.flags &= ~(uint32_t)KN_SPAN_EARLY;
    KN_TRY(base->encoder->encode(base->encoder, span, 0, 0, &awaited.sequence, error));
    if (remote->flush)
        KN_TRY(remote->flush(remote, error));
    KN_TRY(post(base, KN_LANE_CELLS,
                kn_span_task(AWAIT_ENCODER, 1, awaited, engine->last_awaited, 0), false, ticket,
                error));
    engine->last_awaited = *ticket;
    return KN_OK;
}

/* Its time counts as the cells'. A learner waits for the output lane, so that gets a task too. */
static kn_status answer_fused(cpu_engine *engine, kn_span span, kn_ticket after,
                              kn_ticket also_after, kn_ticket *ticket, kn_error *error) {
    uint32_t items = frame_tiles(engine, span);
    span.flags |= engine->encoded_flags[span.slot];
    KN_TRY(post(&engine->base, KN_LANE_CELLS, kn_span_task(EARLY, items, span, after, also_after),
                span.count <= BRIEF_FRAMES, ticket, error));
    if (!engine->settings.learn)
        return KN_OK;
    return post(&engine->base, KN_LANE_OUTPUT, kn_span_task(NOTHING, 1, span, *ticket, 0), true,
                ticket, error);
}

static kn_status answer(kn_engine *base, kn_span span, kn_ticket after, kn_ticket also_after,
                        kn_ticket *ticket, kn_error *error) {
    if (span.flags & KN_SPAN_RESULTS_UNUSED)
        return post(base, KN_LANE_OUTPUT, kn_span_task(NOTHING, 1, span, after, also_after), true,
                    ticket, error);
    cpu_engine *engine = (cpu_engine *)base;
    if (is_fused(engine, span))
        return answer_fused(engine, span, after, also_after, ticket, error);
    uint32_t frames = output_frames(engine, span);
    kn_task task = kn_span_task(OUTPUT, kn_ceil_div(span.count, frames), span, after, also_after);
    if (!base->encoder && span.flags & KN_SPAN_NEVER_LEARNED && frames == engine->layer.tile_frames)
        task.fan_in = (uint16_t)cell_parts(engine, span);
    return post(base, KN_LANE_OUTPUT, task, span.count <= BRIEF_FRAMES, ticket, error);
}

static kn_status learn(kn_engine *base, kn_span span, kn_ticket after, kn_ticket also_after,
                       kn_ticket *ticket, kn_error *error) {
    const cpu_engine *engine = (const cpu_engine *)base;
    /* Under `pipelined` the lanes' threads outnumber the cores, so a team would stall. */
    bool is_shared =
        engine->team && span.count >= KN_TEAM_FRAMES && engine->settings.schedule != KN_PIPELINED;
    kn_task task = kn_span_task(is_shared ? LEARN_TOGETHER : LEARN,
                                is_shared ? engine->team_size : 1, span, after, also_after);
    task.is_gang = is_shared;
    return post(base, KN_LANE_LEARN, task, span.count <= BRIEF_FRAMES, ticket, error);
}

static kn_status grow(kn_engine *base, kn_span span, kn_ticket after, kn_ticket also_after,
                      kn_ticket *ticket, kn_error *error) {
    return post(base, KN_LANE_LEARN, kn_span_task(GROW, 1, span, after, also_after), false, ticket,
                error);
}

static size_t array_bytes(const cpu_engine *engine, kn_array array, uint32_t classes) {
    return kn_weight_count(engine->plan, classes) * kn_array_entry_bytes(array);
}

static kn_status put(kn_engine *base, kn_array array, const void *values, uint32_t classes,
                     kn_error *error) {
    (void)error;
    const cpu_engine *engine = (const cpu_engine *)base;
    memcpy(engine->learner.arrays[array], values, array_bytes(engine, array, classes));
    return KN_OK;
}

static kn_status get(kn_engine *base, kn_array array, void *values, uint32_t classes,
                     kn_error *error) {
    (void)error;
    const cpu_engine *engine = (const cpu_engine *)base;
    memcpy(values, engine->learner.arrays[array], array_bytes(engine, array, classes));
    return KN_OK;
}

static void close_engine(kn_engine *base) {
    cpu_engine *engine = (cpu_engine *)base;
    if (base->schedule)
        base->schedule->close(base->schedule);
    for (uint32_t slot = 0; slot < engine->settings.depth; slot++) {
        kn_free(base->encoder ? NULL : base->slots[slot].frames);
        kn_free(base->slots[slot].results);
        kn_free(base->slots[slot].lessons);
        kn_free(engine->packed[slot]);
        kn_free(base->encoder ? NULL : engine->activity[slot]);
    }
    if (base->encoder)
        base->encoder->close(base->encoder);
    void **arrays = engine->learner.arrays;
    if (arrays[KN_WEIGHTS] == arrays[KN_TABLE_NOW])
        arrays[KN_WEIGHTS] = NULL;
    for (int array = 0; array < KN_ARRAYS; array++)
        kn_free(arrays[array]);
    kn_free(engine->layer.prepared);
    kn_free(engine->team);
    free(engine);
}

static bool allocate_slot(cpu_engine *engine, uint32_t index) {
    size_t batch = engine->settings.batch;
    kn_slot *slot = &engine->base.slots[index];
    slot->results = kn_alloc(batch * sizeof(kn_result));
    slot->lessons = kn_alloc(batch * sizeof(kn_lesson));
    if (engine->base.encoder) {
        slot->frames = engine->base.encoder->slots[index].frames;
        engine->activity[index] = engine->base.encoder->slots[index].activity;
        return slot->results && slot->lessons;
    }
    slot->frames = kn_alloc(batch * kn_slot_frame_size(engine->plan));
    engine->packed[index] = kn_alloc(batch * kn_packed_size(engine->plan));
    slot->packed = kn_planes_of(engine->plan)->keeps_packed ? engine->packed[index] : NULL;
    engine->activity[index] = kn_alloc(batch * engine->plan->words * sizeof(uint32_t));
    return slot->frames && slot->results && slot->lessons && engine->packed[index] &&
           engine->activity[index];
}

static bool allocate_array(cpu_engine *engine, kn_array array) {
    void **arrays = engine->learner.arrays;
    if (!engine->settings.learn && array != KN_TABLE_NOW)
        return true;
    if (array == KN_WEIGHTS && !engine->plan->uses_tanh)
        arrays[array] = arrays[KN_TABLE_NOW];
    else
        arrays[array] = kn_alloc(array_bytes(engine, array, KN_MAX_CLASSES));
    return arrays[array] != NULL;
}

static kn_status reschedule(kn_engine *base, kn_schedule_kind kind, kn_error *error) {
    cpu_engine *engine = (cpu_engine *)base;
    if (base->schedule)
        base->schedule->close(base->schedule);
    base->schedule = NULL;
    engine->settings.schedule = kind;
    engine->last_awaited = 0;
    size_t scratch_bytes = engine->fuses_early_answers ? kn_early_scratch_bytes(&engine->layer)
                                                       : engine->layer.scratch_bytes;
    kn_cpu_workload workload = {run_item, engine, scratch_bytes, KN_LANE_CELLS + 1,
                                engine->settings.trace};
    return kn_cpu_schedule_open(kind, &workload, engine->settings.threads, &base->schedule, error);
}

static kn_status set_up(cpu_engine *engine, kn_error *error) {
    const kn_engine_settings *settings = &engine->settings;
    bool is_scalar = strcmp(settings->kernels, "scalar") == 0;
    engine->fuses_early_answers = engine->plan->early_cells && !is_scalar && !settings->encoder;
    KN_TRY(kn_ops_named(&engine->ops, settings->kernels, error));
    engine->base.kernels = settings->encoder ? settings->encoder->kernels : engine->ops.name;
    if (!settings->encoder)
        KN_TRY(engine->ops.cells[engine->plan->cell_kind].prepare(&engine->layer, error));
    for (uint32_t slot = 0; slot < settings->depth; slot++)
        if (!allocate_slot(engine, slot))
            return KN_FAIL_MEMORY(error, "the buffers; try a smaller batch or depth");
    for (int array = 0; array < KN_ARRAYS; array++)
        if (!allocate_array(engine, (kn_array)array))
            return KN_FAIL_MEMORY(error, "the weights");
    engine->team_size =
        settings->learn && !is_scalar ? kn_team_size(engine->plan, settings->threads) : 1;
    if (engine->team_size > 1 && !(engine->team = kn_team_open(engine->plan, engine->team_size)))
        return KN_FAIL_MEMORY(error, "the learners");
    return reschedule(&engine->base, settings->schedule, error);
}

kn_status kn_cpu_engine_open(const kn_engine_settings *settings, kn_engine **opened,
                             kn_error *error) {
    cpu_engine *engine = malloc(sizeof *engine);
    if (!engine && settings->encoder)
        settings->encoder->close(settings->encoder);
    if (!engine)
        return KN_FAIL_MEMORY(error, "the back end");
    const kn_model *model = settings->model;
    *engine = (cpu_engine){
        .base = {.encode = settings->encoder ? encode_elsewhere : encode,
                 .answer = answer,
                 .learn = learn,
                 .grow = grow,
                 .put = put,
                 .get = get,
                 .reschedule = reschedule,
                 .close = close_engine,
                 .encoder = settings->encoder},
        .settings = *settings,
        .plan = &model->plan,
        .layer = {.plan = &model->plan, .cells = &model->cells},
        .learner = {.plan = &model->plan, .ops = &engine->ops, .tanh_table = model->tanh_table},
    };
    kn_status status = set_up(engine, error);
    if (status == KN_OK)
        *opened = &engine->base;
    else
        close_engine(&engine->base);
    return status;
}
