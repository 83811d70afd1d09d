#include "cuda/tracer.cuh"

#include <utility>

#include "kenyon/cuda/ordering.cuh"

namespace kn {

static __global__ void tell_time(uint64_t *clock) {
    poke_to_host(clock, card_nanoseconds());
}

// Of a few tries, the one in which the card's time reached the host soonest: right to within a
// couple of microseconds.
kn_status tracer::match_clocks(host_words *host, kn_error *error) {
    uint64_t *clock = &host->clock;
    void *arguments[] = {&clock};
    for (int tries = 0; tries < 8; tries++) {
        release_to_card(&host->clock, 0);
        KN_CUDA_TRY(cudaLaunchKernel((const void *)tell_time, 1, 1, arguments, 0, stream_),
                    "starting a trace");
        KN_CUDA_TRY(cudaEventRecord(reference_, stream_), "starting a trace");
        for (const uint64_t due = kn_now() + 10 * KN_SECOND; !acquire_from_card(&host->clock);)
            if (kn_now() > due)
                return KN_FAIL(error, KN_ERR_DEADLINE, "cannot read the GPU's clock for the trace");
        reference_time_ = kn_now();
        card_to_host_ = KN_MIN(card_to_host_, int64_t(reference_time_ - host->clock));
        KN_CUDA_TRY(cudaStreamSynchronize(stream_), "starting a trace");
    }
    return KN_OK;
}

kn_status tracer::open(kn_trace *trace, card_memory &memory, host_words *host, card_words *device,
                       kn_error *error) {
    if (!trace)
        return KN_OK;
    trace_ = trace;
    device_ = device;
    items_.capacity = kn_trace_capacity(trace);
    KN_TRY(memory.on_card(&items_.events, items_.capacity, error));
    KN_CUDA_TRY(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "starting a trace");
    KN_CUDA_TRY(cudaEventCreate(&reference_), "starting a trace");
    for (timed_copy &copy : copies_)
        for (cudaEvent_t *event : {&copy.began, &copy.ended})
            KN_CUDA_TRY(cudaEventCreate(event), "starting a trace");
    return match_clocks(host, error);
}

tracer::~tracer() {
    for (const timed_copy &copy : copies_)
        for (cudaEvent_t event : {copy.began, copy.ended})
            if (event)
                cudaEventDestroy(event);
    if (reference_)
        cudaEventDestroy(reference_);
    if (stream_)
        cudaStreamDestroy(stream_);
}

kn_status tracer::collect_copy(kn_error *error) {
    timed_copy &copy = copies_[copies_collected_++ % KN_COUNT(copies_)];
    float to_start, to_end;
    KN_CUDA_TRY(cudaEventSynchronize(copy.ended), "timing a copy");
    KN_CUDA_TRY(cudaEventElapsedTime(&to_start, reference_, copy.began), "timing a copy");
    KN_CUDA_TRY(cudaEventElapsedTime(&to_end, reference_, copy.ended), "timing a copy");
    copy.event.start = reference_time_ + int64_t(to_start * 1e6);
    copy.event.end = reference_time_ += int64_t(to_end * 1e6);
    std::swap(reference_, copy.ended);
    kn_trace_add(trace_, &copy.event, 1);
    return KN_OK;
}

kn_status tracer::begin_copy(uint8_t traced_lane, size_t bytes, cudaStream_t stream,
                             kn_error *error) {
    if (!trace_)
        return KN_OK;
    if (copies_begun_ - copies_collected_ == KN_COUNT(copies_))
        KN_TRY(collect_copy(error));
    timed_copy &copy = copies_[copies_begun_ % KN_COUNT(copies_)];
    copy.event = {0, 0, uint32_t(bytes), 0, traced_lane, KN_TRACED_COPY};
    return checked(cudaEventRecord(copy.began, stream), "timing a copy", error);
}

kn_status tracer::end_copy(cudaStream_t stream, kn_error *error) {
    if (!trace_)
        return KN_OK;
    return checked(cudaEventRecord(copies_[copies_begun_++ % KN_COUNT(copies_)].ended, stream),
                   "timing a copy", error);
}

kn_status tracer::collect(card_memory &memory, kn_error *error) {
    if (!trace_)
        return KN_OK;
    while (copies_collected_ < copies_begun_)
        KN_TRY(collect_copy(error));
    uint64_t begun;
    KN_TRY(memory.copy(&begun, &device_->events_begun, sizeof begun, error));
    for (const uint64_t kept = KN_MIN(begun, items_.capacity); items_collected_ < kept;) {
        kn_trace_event events[2048];
        const size_t count = KN_MIN(KN_COUNT(events), kept - items_collected_);
        KN_TRY(
            memory.copy(events, items_.events + items_collected_, count * sizeof *events, error));
        for (kn_trace_event *event = events; event < events + count; event++) {
            if (!event->start || !event->end || event->kind != KN_TRACED_GPU_ITEM)
                return KN_OK; // still being written
            event->start += card_to_host_;
            event->end += card_to_host_;
            kn_trace_add(trace_, event, 1);
            if (++items_collected_ == items_.capacity)
                kn_trace_cut(trace_, event->end);
        }
    }
    return KN_OK;
}

} // namespace kn
