// The `cuda` back end: which tasks each step of the pipeline comes to.
#include "cuda/stages/setup.cuh"

#include <cstdio>
#include <memory>
#include <new>

#include "cuda/backend.h"
#include "cuda/stages/single_reader.cuh"

namespace kn {

kn_status task_chain::post(uint32_t lane, network_op op, uint32_t items, kn_ticket third_input,
                           uint32_t fan_in) {
    kn_task task = kn_span_task(op, items, span, after, also_after);
    task.after[2] = third_input;
    task.fan_in = uint16_t(fan_in);
    also_after = 0;
    return schedule->post(schedule, lane, &task, &after, error);
}

kn_status task_chain::post_output() {
    const uint32_t frames = span.count;
    if (span.flags & KN_SPAN_RESULTS_UNUSED) {
        span.count = 1;
        return post(KN_LANE_OUTPUT, op_answer_few, 1);
    }
    if (frames <= on.blocks * answer_few_frames)
        return post(KN_LANE_OUTPUT, op_answer_few, kn_ceil_div(frames, answer_few_frames));
    const gpu_cell_kind &cells = cell_kind_of(net.plan);
    const bool can_follow = cells.fan_in && span.flags & KN_SPAN_NEVER_LEARNED;
    return post(KN_LANE_OUTPUT, op_answer, kn_ceil_div(frames, answer_frames), 0,
                can_follow ? cells.fan_in(net, on, span) : 0);
}

// The card counts these tasks' items. The numbers here are the most, which a launch must assume.
kn_status task_chain::post_late_output() {
    span.flags |= span_late;
    KN_TRY(
        post(KN_LANE_OUTPUT, op_sliced_cells, KN_MIN(sliced_items(net, span), net.wanted_items)));
    return post(KN_LANE_OUTPUT, op_answer_few,
                KN_MIN(kn_ceil_div(span.count, answer_few_frames), net.wanted_items));
}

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
        if (settings.learn && !settings.encodes_only)
            KN_TRY(open_learner(settings, error));
        fuses_ = net_.is_single || (card_.knobs.fuse > 1 && net_.fused_frames && !settings.learn &&
                                    !settings.encodes_only);
        device = fuses_ ? 0 : KN_CARD(card_.index);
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
    kn_status open_learner(const kn_engine_settings &settings, kn_error *error) {
        learner_.reset(new_learner(settings));
        if (!learner_)
            return KN_FAIL_MEMORY(error, "the back end");
        return learner_->allocate(*settings.model, size_t{net_.slot_frames} * settings.depth,
                                  memory_, &net_, error);
    }

    kn_status open_schedule(kn_schedule_kind kind, kn_error *error) {
        on_card current(card_.index);
        if (schedule)
            schedule->close(schedule);
        schedule = single_ = nullptr;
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

    template <kn_status (cuda_engine::*post_tasks)(task_chain &)>
    static kn_status step(kn_engine *base, kn_span span, kn_ticket after, kn_ticket also_after,
                          kn_ticket *ticket, kn_error *error) {
        cuda_engine *self = static_cast<cuda_engine *>(base);
        task_chain tasks = {self->net_, self->card_, self->schedule, self->encoded_,
                            span,       after,       also_after,     error};
        KN_TRY((self->*post_tasks)(tasks));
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

    // A copy engine is the quicker for a large batch, and costs a small one its start-up.
    kn_status post_upload(task_chain &tasks, kn_ticket *uploaded) {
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

    kn_status post_encoding(task_chain &tasks) {
        const uint32_t frames = tasks.span.count;
        encoded_[tasks.span.slot] = tasks.span;
        if (fuses_)
            return KN_OK;
        kn_ticket uploaded = 0;
        if (const void *address = slots[tasks.span.slot].device_frames) {
            tasks.span.flags |= span_at_address;
            tasks.span.sequence = uintptr_t(address);
        } else {
            KN_TRY(post_upload(tasks, &uploaded));
        }
        KN_TRY(tasks.post(KN_LANE_BINARIZE, op_binarize, kn_ceil_div(frames, net_.binarize_frames),
                          uploaded));
        tasks.span = encoded_[tasks.span.slot];
        return tasks.post(KN_LANE_CELLS, net_.cells_op,
                          cell_kind_of(net_.plan).items(net_, card_, tasks.span));
    }

    // Only when reading, where a span is a whole buffer.
    kn_status post_fused(task_chain &tasks) {
        tasks.span.flags |= encoded_[tasks.span.slot].flags;
        if (single_)
            return single_->read(tasks.span, &tasks.after, tasks.error);
        kn_ticket uploaded;
        KN_TRY(post_upload(tasks, &uploaded));
        return tasks.post(KN_LANE_CELLS, op_fused, kn_ceil_div(tasks.span.count, net_.fused_frames),
                          uploaded);
    }

    kn_status post_answering(task_chain &tasks) {
        if (fuses_)
            return post_fused(tasks);
        if (tasks.span.flags & KN_SPAN_EARLY) {
            KN_TRY(tasks.post_output());
            return tasks.post_late_output();
        }
        if (!learner_ || tasks.span.flags & KN_SPAN_NEVER_LEARNED)
            return tasks.post_output();
        return learner_->answer(tasks);
    }

    kn_status post_learning(task_chain &tasks) {
        return learner_->learn(tasks);
    }

    kn_status post_growing(task_chain &tasks) {
        return tasks.post(KN_LANE_LEARN, op_grow, net_.plan.padded_cells / block_threads);
    }

    const card card_;
    card_memory memory_;
    network net_ = {};
    gpu_workload workload_ = {};
    bool fuses_ = false;
    single_reader *single_ = nullptr; // the same as `schedule`, if any
    kn_span encoded_[KN_MAX_SLOTS] = {};
    std::unique_ptr<gpu_learner> learner_; // if it learns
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

void kn_cuda_start(uint64_t device) {
    int index;
    if (kn::choose_card(device, &index, nullptr) == KN_OK)
        kn::checked(cudaSetDevice(index), "starting", nullptr);
}

kn_status kn_cuda_engine_open(const kn_engine_settings *settings, kn_engine **opened,
                              kn_error *error) {
    int index;
    KN_TRY(kn::choose_card(settings->device, &index, error));
    kn::on_card current(index);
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
