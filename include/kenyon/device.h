/* Starting a GPU early, and arrays that lie in its memory. docs/internals/gpu.md has an example. A
 * `stream` is a cudaStream_t, whose queued work is done before the memory is read. */
#ifndef KENYON_DEVICE_H
#define KENYON_DEVICE_H

#include "kenyon/array.h"
#include "kenyon/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kn_device_starter kn_device_starter;

/* Starts CUDA on a thread of its own, if a pipeline with these settings will use it: for "auto", if
 * `expected_frames` are so many that the CPU could not finish first. Otherwise it gives NULL. Any
 * fault is left for kn_pipeline_open to report. */
KN_API kn_device_starter *kn_device_start(const kn_pipeline_settings *settings);

/* Waits for that thread, which a program must do before it ends. NULL is ignored. */
KN_API void kn_device_await(kn_device_starter *starter);

/* Gives KN_CARD(n) of the card that holds the address. */
KN_API kn_status kn_device_locate(const void *address, uint64_t *device, kn_error *error);

KN_API kn_status kn_device_download(void *to, const void *from, size_t bytes, void *stream,
                                    kn_error *error);

/* As kn_array_to_frames without room, for an array on a card. The report's `frames` are its
 * elements if they are surely frames already, and so fit kn_pipeline_submit_device. If they are
 * NULL, download the array and convert it. */
KN_API kn_status kn_device_check_frames(const kn_ndarray *array, const kn_array_settings *settings,
                                        void *stream, kn_array_report *report, size_t size,
                                        kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
