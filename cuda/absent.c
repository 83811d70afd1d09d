/* Stands in for the CUDA back end in a build without a toolkit. */
#include <stdio.h>

#include "base/error.h"
#include "cuda/backend.h"

static const char reason[] = "this build has no CUDA";

bool kn_cuda_is_built(void) {
    return false;
}

bool kn_cuda_has_driver(kn_error *why_not) {
    kn_error_write(why_not, KN_ERR_UNAVAILABLE, 0, "%s", reason);
    return false;
}

void kn_cuda_describe(kn_machine *machine) {
    snprintf(machine->gpu, sizeof machine->gpu, "%s", reason);
}

kn_status kn_cuda_engine_open(const kn_engine_settings *settings, kn_engine **engine,
                              kn_error *error) {
    (void)settings, (void)engine;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "%s", reason);
}

kn_status kn_cuda_runner_open(const kn_runner_settings *settings, kn_runner **opened,
                              kn_error *error) {
    (void)settings, (void)opened;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "%s", reason);
}

kn_status kn_cuda_capacity(kn_capacity *capacity, kn_error *error) {
    (void)capacity;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "%s", reason);
}

kn_status kn_cuda_window_device(uint64_t device, kn_window_device *chosen, kn_error *error) {
    (void)device, (void)chosen;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "%s", reason);
}

void kn_cuda_start(uint64_t device) {
    (void)device;
}

kn_status kn_cuda_locate(const void *address, size_t bytes, uint64_t *device, kn_error *error) {
    (void)address, (void)bytes;
    *device = 0;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "%s", reason);
}

kn_status kn_cuda_await_stream(uint64_t device, void *stream, kn_error *error) {
    (void)device, (void)stream;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "%s", reason);
}

kn_status kn_cuda_download(uint64_t device, void *to, const void *from, size_t bytes, size_t stride,
                           size_t count, void *stream, kn_error *error) {
    (void)device, (void)to, (void)from, (void)bytes, (void)stride, (void)count, (void)stream;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "%s", reason);
}

kn_status kn_cuda_screen_frames(uint64_t device, const uint8_t *frames, size_t count,
                                kn_frame_screen screen, void *stream, bool *all_pass,
                                kn_error *error) {
    (void)device, (void)frames, (void)count, (void)screen, (void)stream;
    *all_pass = false;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "%s", reason);
}
