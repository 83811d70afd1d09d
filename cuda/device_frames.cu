// Frames that a caller has on a card.
#include "cuda/card.cuh"

#include <mutex>

#include "cuda/backend.h"

namespace kn {
namespace {

constexpr uint32_t screen_threads = 256;

// One word serves all calls, since freeing one would wait for the whole card.
__device__ uint32_t has_suspect;
std::mutex screening;

// From the centre on, where nearly every frame soon shows its ink.
KN_DEVICE bool has_small_values(const uint8_t *frame, kn_frame_screen screen) {
    const uint32_t pixels = screen.width * screen.height;
    uint32_t at = screen.height / 2 * screen.width + screen.width / 2, peak = 0;
    for (uint32_t i = 0; i < pixels && peak <= screen.small_value; i++) {
        peak = max(peak, uint32_t{frame[at]});
        at = at + 1 == pixels ? 0 : at + 1;
    }
    return peak > 0 && peak <= screen.small_value;
}

__global__ void screen_frames(const uint8_t *frames, size_t count, kn_frame_screen screen) {
    const size_t index = size_t{blockIdx.x} * screen_threads + threadIdx.x;
    if (index >= count)
        return;
    const uint8_t *top = frames + index * screen.width * screen.height;
    const uint8_t *bottom = top + (screen.height - 1) * screen.width;
    const uint32_t corners = top[0] | top[screen.width - 1] | bottom[0] | bottom[screen.width - 1];
    if (corners >= screen.corner_limit || has_small_values(top, screen))
        has_suspect = 1;
}

kn_status find_owner(const void *address, int *owner, kn_error *error) {
    cudaPointerAttributes found;
    if (const cudaError_t code = cudaPointerGetAttributes(&found, address))
        return why_no_card(code, error);
    *owner = found.device;
    if (found.type != cudaMemoryTypeDevice && found.type != cudaMemoryTypeManaged)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the frames are not in a GPU's memory");
    return KN_OK;
}

} // namespace
} // namespace kn

kn_status kn_cuda_locate(const void *address, size_t bytes, uint64_t *device, kn_error *error) {
    int first = 0, last = 0;
    KN_TRY(kn::find_owner(address, &first, error));
    if (bytes > 1)
        KN_TRY(kn::find_owner(static_cast<const char *>(address) + bytes - 1, &last, error));
    *device = KN_CARD(first);
    return KN_OK;
}

kn_status kn_cuda_await_stream(uint64_t device, void *stream, kn_error *error) {
    kn::on_card current(kn::card_index(device));
    return kn::checked(cudaStreamSynchronize(cudaStream_t(stream)), "making the frames", error);
}

kn_status kn_cuda_download(uint64_t device, void *to, const void *from, size_t bytes, size_t stride,
                           size_t count, void *stream, kn_error *error) {
    kn::on_card current(kn::card_index(device));
    const cudaStream_t queue = cudaStream_t(stream);
    KN_CUDA_TRY(count == 1 ? cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue)
                           : cudaMemcpy2DAsync(to, bytes, from, stride, bytes, count,
                                               cudaMemcpyDefault, queue),
                "copying frames to the host");
    return kn::checked(cudaStreamSynchronize(queue), "copying frames to the host", error);
}

kn_status kn_cuda_screen_frames(uint64_t device, const uint8_t *frames, size_t count,
                                kn_frame_screen screen, void *stream, bool *all_pass,
                                kn_error *error) {
    static const char doing[] = "checking frames";
    kn::on_card current(kn::card_index(device));
    const cudaStream_t queue = cudaStream_t(stream);
    std::lock_guard<std::mutex> lock(kn::screening);
    uint32_t suspect = 0;
    void *word, *arguments[] = {&frames, &count, &screen};
    KN_CUDA_TRY(cudaGetSymbolAddress(&word, kn::has_suspect), doing);
    KN_CUDA_TRY(cudaMemsetAsync(word, 0, sizeof suspect, queue), doing);
    KN_CUDA_TRY(cudaLaunchKernel((const void *)kn::screen_frames,
                                 uint32_t((count - 1) / kn::screen_threads + 1), kn::screen_threads,
                                 arguments, 0, queue),
                doing);
    KN_CUDA_TRY(cudaMemcpyAsync(&suspect, word, sizeof suspect, cudaMemcpyDefault, queue), doing);
    KN_CUDA_TRY(cudaStreamSynchronize(queue), doing);
    *all_pass = !suspect;
    return KN_OK;
}
