// The `cuda` back end: which tasks each step of the pipeline comes to.
#include "cuda/stages/setup.cuh"

#include <cstdio>
#include <new>

#include "cuda/backend.h"
#include "cuda/stages/single_reader.cuh"

namespace kn {
namespace {

bool is_hopper(const card &on) {
    return on.generation == 90;
}

class cuda_engine : public kn_engine {
  public:
    explicit cuda_engine(const card &on) : kn_engine{}, card_(on) {
        encode = step<&cuda_engine::post_encoding>;
        answer = step<&cuda_engine::post_answering>;
        learn = step<&cuda_engine::post_learning>;
        grow = step<&cuda_engine::post_growing>;
        reschedule = [](kn_engine *base, kn_schedule_kind kind, kn_error *error) {
            return static_cast<cuda_engine *>(base)->open_schedule(kind, error);
        };
        put = copy<const void, put_array>;
        get = copy<void, get_array>;
        close = [](kn_engine *base) {
            on_card current(static_cast<cuda_engine *>(base)->card_.index);
            delete static_cast<cuda_engine *>(base);
        };
    }

    ~cuda_engine() {
        if (schedule)
            schedule->close(schedule);
    }

    kn_status open(const kn_engine_settings &settings, kn_error *error) {
        const bool hopper = is_hopper(card_) && strcmp(settings.kernels, "portable") != 0;
        if (!hopper && strcmp(settings.kernels, "hopper") == 0)
            return KN_FAIL(error, KN_ERR_UNAVAILABLE, "the hopper kernels cannot run on %s",
                           card_.name);
        kernels = hopper ? "hopper" : "portable";
        workload_ = {{}, {}, &net_, 1u << KN_LANE_UPLOAD, settings.trace, kn_lane_names};
        (hopper ? set_hopper_kernels : set_portable_kernels)(&workload_);
        KN_TRY(shape_network(settings, card_, hopper, &net_, workload_.ops, error));
        KN_TRY(allocate_network(settings, memory_, &net_, error));
        steps_ = settings.has_no_lag && net_.plan.rule == KN_NET_PAPER;
        fuses_ =
            net_.is_single || (card_.knobs.fuse > 1 && !settings.learn && !settings.encodes_only);
        for (uint32_t slot = 0; slot < settings.depth; slot++) {
            kn_span span = {};
            span.slot = slot;
            const size_t first = frame_index(net_, span, 0);
            slots[slot].frames =
                const_cast<uint8_t *>(net_.host_frames) + frame_offset(net_, span, 0);
            slots[slot].results = net_.host_results + first;
            slots[slot].lessons =
                net_.host_lessons ? const_cast<kn_lesson *>(net_.host_lessons) + first : nullptr;
            slots[slot].activity = settings.encodes_only ? activity_of(net_, span, 0) : nullptr;
        }
        return open_schedule(settings.schedule, error);
    }

  private:
    kn_status open_schedule(kn_schedule_kind kind, kn_error *error) {
        on_card current(card_.index);
        if (schedule)
            schedule->close(schedule);
        schedule = nullptr;
        KN_TRY(open_gpu_schedule(kind, card_, workload_, &schedule, error));
        if (!net_.is_single)
            return KN_OK;
        const relay_words fresh = single_reader::first_relay(card_);
        *net_.mailbox = {};
        KN_TRY(memory_.copy(net_.relay, &fresh, sizeof fresh, error));
        single_ = new (std::nothrow) single_reader(net_, card_, slots, schedule,
                                                   kind == KN_QUEUE || kind == KN_QUEUE_FOLLOW);
        if (!single_)
            return KN_FAIL_MEMORY(error, "the back end");
        schedule = single_;
        return KN_OK;
    }

    // A step in the making: each task that it posts follows the one before.
    struct chain {
        kn_span span;
        kn_ticket after, also_after;
        kn_error *error;
    };

    template <kn_status (cuda_engine::*post_tasks)(chain &)>
    static kn_status step(kn_engine *base, kn_span span, kn_ticket after, kn_ticket also_after,
                          kn_ticket *ticket, kn_error *error) {
        chain tasks = {span, after, also_after, error};
        KN_TRY((static_cast<cuda_engine *>(base)->*post_tasks)(tasks));
        *ticket = tasks.after;
        return KN_OK;
    }

    template <class Values, auto convert>
    static kn_status copy(kn_engine *base, kn_array array, Values *values, uint32_t classes,
                          kn_error *error) {
        cuda_engine *self = static_cast<cuda_engine *>(base);
        on_card current(self->card_.index);
        if (self->single_)
            KN_TRY(self->single_->await_departure(error));
        return convert(self->net_, self->memory_, array, values, classes, error);
    }

    kn_status post(chain &tasks, uint32_t lane, network_op op, uint32_t items,
                   kn_ticket third_input = 0, uint32_t fan_in = 0) {
        kn_task task = kn_span_task(op, items, tasks.span, tasks.after, tasks.also_after);
        task.after[2] = third_input;
        task.fan_in = uint16_t(fan_in);
        tasks.also_after = 0;
        return schedule->post(schedule, lane, &task, &tasks.after, tasks.error);
    }

    // Large items waste least on their set-up; there must just be enough for all blocks. While
    // learning they are kept short, because the learner's items wait for a block to come free.
    uint32_t local_items(uint32_t frames) const {
        const uint32_t tiles = kn_ceil_div(frames, net_.local_frames);
        const uint32_t sweeps = kn_ceil_div(net_.plan.words, block_threads * 4 / net_.local_frames);
        uint32_t parts = net_.learning ? kn_ceil_div(sweeps, 2) : 1;
        while (tiles * parts < card_.blocks * card_.knobs.items_a_block && parts < sweeps)
            parts *= 2;
        return tiles * KN_MIN(parts, sweeps);
    }

    uint32_t paper_items(uint32_t frames) const {
        const uint32_t tiles = net_.plan.padded_cells / KN_CELL_TILE;
        const uint32_t enough = kn_ceil_div(card_.blocks * card_.knobs.items_a_block, tiles);
        const uint32_t short_enough = kn_ceil_div(frames, net_.learning ? 1024 : 4096);
        return tiles * KN_MAX(short_enough, KN_MIN(enough, kn_ceil_div(frames, 1024)));
    }

    // A copy engine is the quicker for a large batch, and costs a small one its start-up.
    kn_status post_upload(chain &tasks, kn_ticket *uploaded) {
        const size_t offset = frame_offset(net_, tasks.span, 0);
        const size_t bytes = size_t{tasks.span.count} * frame_bytes(net_, tasks.span);
        *uploaded = 0;
        if (bytes <= card_.knobs.mapped_kib * size_t{1024}) {
            tasks.span.flags |= span_in_place;
            return KN_OK;
        }
        const kn_task upload = kn_copy_task(net_.frames + offset, net_.host_frames + offset, bytes);
        return schedule->post(schedule, KN_LANE_UPLOAD, &upload, uploaded, tasks.error);
    }

    kn_status post_encoding(chain &tasks) {
        const uint32_t frames = tasks.span.count;
        encoded_[tasks.span.slot] = tasks.span;
        if (fuses_)
            return KN_OK;
        kn_ticket uploaded;
        KN_TRY(post_upload(tasks, &uploaded));
        KN_TRY(post(tasks, KN_LANE_BINARIZE, op_binarize, kn_ceil_div(frames, net_.binarize_frames),
                    uploaded));
        return net_.plan.cell_kind == KN_NET_LOCAL
                   ? post(tasks, KN_LANE_CELLS, op_local_cells, local_items(frames))
                   : post(tasks, KN_LANE_CELLS, op_paper_cells, paper_items(frames));
    }

    // Only when reading, where a span is a whole buffer.
    kn_status post_fused(chain &tasks) {
        tasks.span.flags |= encoded_[tasks.span.slot].flags;
        if (single_)
            return single_->read(tasks.span, &tasks.after, tasks.error);
        kn_ticket uploaded;
        KN_TRY(post_upload(tasks, &uploaded));
        return post(tasks, KN_LANE_CELLS, op_fused,
                    kn_ceil_div(tasks.span.count, net_.fused_frames), uploaded);
    }

    // An output item of a whole buffer reads a run of `local` items, but parts of all `paper` ones.
    kn_status post_output(chain &tasks) {
        const uint32_t frames = tasks.span.count;
        if (tasks.span.flags & KN_SPAN_RESULTS_UNUSED) {
            tasks.span.count = 1;
            return post(tasks, KN_LANE_OUTPUT, op_answer_few, 1);
        }
        if (frames <= card_.blocks * answer_few_frames)
            return post(tasks, KN_LANE_OUTPUT, op_answer_few,
                        kn_ceil_div(frames, answer_few_frames));
        const bool can_follow =
            net_.plan.cell_kind == KN_NET_LOCAL && tasks.span.flags & KN_SPAN_NEVER_LEARNED;
        const uint32_t fan_in = can_follow
                                    ? local_items(frames) / kn_ceil_div(frames, net_.local_frames) *
                                          answer_frames / net_.local_frames
                                    : 0;
        return post(tasks, KN_LANE_OUTPUT, op_answer, kn_ceil_div(frames, answer_frames), 0,
                    fan_in);
    }

    // Learns the lesson, which is of the frame before `first`, and answers ahead from there.
    kn_status post_step(chain &tasks, uint32_t first, kn_lesson lesson) {
        const kn_span span = tasks.span;
        ahead_.frames = {span.sequence + first - span.first,
                         span.slot,
                         first,
                         KN_MIN(step_frames, encoded_[span.slot].count - first),
                         span.classes,
                         lesson};
        kn_task task = kn_span_task(op_step, net_.plan.padded_cells / KN_CELL_TILE, span,
                                    tasks.after, tasks.also_after);
        memcpy(task.arguments, &ahead_.frames, sizeof ahead_.frames);
        task.after[2] = ahead_.ready;
        KN_TRY(schedule->post(schedule, kn_lesson_is_empty(lesson) ? KN_LANE_OUTPUT : KN_LANE_LEARN,
                              &task, &tasks.after, tasks.error));
        ahead_.ready = tasks.after;
        return KN_OK;
    }

    kn_status answer_by_steps(chain &tasks) {
        const step_task &known = ahead_.frames;
        if (ahead_.encoded == tasks.after && ahead_.table == tasks.also_after &&
            known.classes == tasks.span.classes && tasks.span.first - known.first < known.count) {
            tasks.after = ahead_.ready;
            return KN_OK;
        }
        ahead_.encoded = tasks.after;
        ahead_.table = tasks.also_after;
        return post_step(tasks, tasks.span.first, {KN_NO_CLASS, KN_NO_CLASS});
    }

    kn_status learn_by_steps(chain &tasks) {
        const kn_lesson lesson = slots[tasks.span.slot].lessons[tasks.span.first];
        if (kn_lesson_is_empty(lesson))
            return KN_OK;
        KN_TRY(post_step(tasks, tasks.span.first + 1, lesson));
        ahead_.table = tasks.after;
        return KN_OK;
    }

    // Overlaps need no weights, so they are counted while the answers go to the judge and back.
    kn_status post_answering(chain &tasks) {
        if (fuses_)
            return post_fused(tasks);
        if (steps_ && !(tasks.span.flags & KN_SPAN_NEVER_LEARNED))
            return answer_by_steps(tasks);
        const kn_span span = tasks.span;
        chain overlaps = {span, tasks.after, 0, tasks.error};
        KN_TRY(post_output(tasks));
        if (!net_.overlaps || span.count == 1 || span.flags & KN_SPAN_NEVER_LEARNED)
            return KN_OK;
        const uint32_t squares = kn_ceil_div(span.count, overlap_side);
        KN_TRY(post(overlaps, KN_LANE_OVERLAP, op_overlap, squares * (squares + 1) / 2));
        recent_overlaps_[overlap_tasks_++ % KN_LANE_TASKS] = {span.sequence, overlaps.after};
        return KN_OK;
    }

    // The newest overlap task that starts before `end`. Any older than those kept is done.
    kn_ticket overlaps_before(uint64_t end) const {
        for (uint64_t back = 1; back <= KN_MIN(overlap_tasks_, KN_LANE_TASKS); back++)
            if (const auto &task = recent_overlaps_[(overlap_tasks_ - back) % KN_LANE_TASKS];
                task.sequence < end)
                return task.ticket;
        return 0;
    }

    kn_status post_learning(chain &tasks) {
        const kn_span span = tasks.span;
        const uint32_t cells = net_.plan.padded_cells;
        if (steps_)
            return learn_by_steps(tasks);
        if (net_.plan.rule == KN_NET_PAPER) {
            KN_TRY(post(tasks, KN_LANE_LEARN, op_fetch_lessons, 1));
            return post(tasks, KN_LANE_LEARN, op_apply_paper, cells / block_threads);
        }
        const uint32_t scoring = kn_ceil_div(span.count, answer_few_frames);
        KN_TRY(post(tasks, KN_LANE_LEARN, op_rescore, scoring));
        KN_TRY(post(tasks, KN_LANE_LEARN, op_resolve, 1,
                    overlaps_before(span.sequence + span.count), scoring));
        return post(tasks, KN_LANE_LEARN, op_apply_local, cells / apply_local_cells);
    }

    kn_status post_growing(chain &tasks) {
        return post(tasks, KN_LANE_LEARN, op_grow, net_.plan.padded_cells / block_threads);
    }

    const card card_;
    card_memory memory_;
    network net_ = {};
    gpu_workload workload_ = {};
    bool fuses_ = false;
    single_reader *single_ = nullptr; // the same as `schedule`, if any
    kn_span encoded_[KN_MAX_SLOTS] = {};
    bool steps_ = false;
    struct {
        step_task frames;
        kn_ticket encoded, table, ready; // they hold while the first two do
    } ahead_ = {};
    struct {
        uint64_t sequence;
        kn_ticket ticket;
    } recent_overlaps_[KN_LANE_TASKS] = {};
    uint64_t overlap_tasks_ = 0;
};

} // namespace
} // namespace kn

bool kn_cuda_is_built(void) {
    return true;
}

bool kn_cuda_has_driver(kn_error *why_not) {
    return kn::find_driver(why_not) == KN_OK;
}

void kn_cuda_describe(kn_machine *machine) {
    kn::card found;
    kn_error why;
    machine->has_gpu = kn::find_card(&found, &why) == KN_OK;
    snprintf(machine->gpu, sizeof machine->gpu, "%.255s",
             machine->has_gpu ? found.name : why.message);
    if (machine->has_gpu)
        strcpy(machine->gpu_kernels, kn::is_hopper(found) ? "hopper" : "portable");
}

kn_status kn_cuda_engine_open(const kn_engine_settings *settings, kn_engine **opened,
                              kn_error *error) {
    kn::card found;
    KN_TRY(kn::find_card(&found, error));
    auto *engine = new (std::nothrow) kn::cuda_engine(found);
    if (!engine)
        return KN_FAIL_MEMORY(error, "the back end");
    kn_status status = engine->open(*settings, error);
    if (status == KN_OK)
        *opened = engine;
    else
        delete engine;
    return status;
}
