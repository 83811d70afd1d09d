/* The CUDA back end as the rest of the library sees it, with or without a toolkit in the build. */
#ifndef KN_CUDA_BACKEND_H
#define KN_CUDA_BACKEND_H

#include "kenyon/machine.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "queue/runner.h"
#include "stages/detector.h"
#include "stages/engine.h"

bool kn_cuda_is_built(void);

/* Quick: it does not start the driver. */
bool kn_cuda_has_driver(kn_error *why_not);

/* Fills in has_gpu, gpu and gpu_kernels. */
void kn_cuda_describe(kn_machine *machine);

/* KN_ERR_UNAVAILABLE where there is no card that can run this model. */
kn_status kn_cuda_engine_open(const kn_engine_settings *settings, kn_engine **engine,
                              kn_error *error);

/* The same for a user's workload. */
kn_status kn_cuda_runner_open(const kn_runner_settings *settings, kn_runner **opened,
                              kn_error *error);
kn_status kn_cuda_capacity(kn_capacity *capacity, kn_error *error);

/* For a detector, on a device as in kn_pipeline_settings. */
kn_status kn_cuda_window_device(uint64_t device, kn_window_device *chosen, kn_error *error);

/* Makes the context of a device, as in kn_pipeline_settings. It reports no fault. */
void kn_cuda_start(uint64_t device);

/* --- A caller's memory on a card. `stream` is a cudaStream_t, or NULL for the default one. --- */

/* Checks that the bytes lie on a card, and gives KN_CARD of its number. */
kn_status kn_cuda_locate(const void *address, size_t bytes, uint64_t *device, kn_error *error);

kn_status kn_cuda_await_stream(uint64_t device, void *stream, kn_error *error);

/* Brings `count` runs of `bytes`, which start `stride` apart, to the host without gaps. */
kn_status kn_cuda_download(uint64_t device, void *to, const void *from, size_t bytes, size_t stride,
                           size_t count, void *stream, kn_error *error);

/* What would make the rules of arrays change a frame of bytes, or might. */
typedef struct kn_frame_screen {
    uint32_t width, height;
    uint32_t corner_limit; /* a corner this light may be paper; 256 for none */
    uint32_t small_value;  /* a frame with ink, but none over this, is on another scale */
} kn_frame_screen;

kn_status kn_cuda_screen_frames(uint64_t device, const uint8_t *frames, size_t count,
                                kn_frame_screen screen, void *stream, bool *all_pass,
                                kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
