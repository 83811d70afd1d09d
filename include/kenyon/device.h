/* Starting the GPU in the background, and using arrays in device memory. docs/internals/gpu.md has
 * an example. A `stream` is a cudaStream_t: the work queued on it completes before the memory is
 * read. */
#ifndef KENYON_DEVICE_H
#define KENYON_DEVICE_H

#include "kenyon/array.h"
#include "kenyon/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kn_device_starter kn_device_starter;

/* Initialises CUDA on a background thread if a pipeline with these settings will use it, and
 * otherwise returns NULL. For "auto", that is when `expected_frames` is too many for the CPU to
 * finish first. Errors are left for kn_pipeline_open to report. */
KN_API kn_device_starter *kn_device_start(const kn_pipeline_settings *settings);

/* Waits for that thread, which a program must do before it exits. NULL is ignored. */
KN_API void kn_device_await(kn_device_starter *starter);

/* Gives KN_CARD(n) for the GPU that owns the address. */
KN_API kn_status kn_device_locate(const void *address, uint64_t *device, kn_error *error);

KN_API kn_status kn_device_download(void *to, const void *from, size_t bytes, void *stream,
                                    kn_error *error);

/* Like kn_array_to_frames with a NULL `room`, for an array in device memory. If the array certainly
 * needs no conversion, the report's `frames` points to its elements, which can go to
 * kn_pipeline_submit_device. If `frames` is NULL, download the array and convert it. */
KN_API kn_status kn_device_check_frames(const kn_ndarray *array, const kn_array_settings *settings,
                                        void *stream, kn_array_report *report, size_t size,
                                        kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
