
#ifndef KENYON_KENYON_H
#define KENYON_KENYON_H
#ifndef KENYON_ARRAY_H
#define KENYON_ARRAY_H
#ifndef KENYON_PICTURE_H
#define KENYON_PICTURE_H
#include <stddef.h>
#include <stdint.h>
#ifndef KENYON_STATUS_H
#define KENYON_STATUS_H
#if defined(__GNUC__)
#define KN_API __attribute__((visibility("default")))
#else
#define KN_API
#endif
#ifdef __cplusplus
extern "C" {
#endif
#define KN_STATUS_LIST(X)                                                                          \
    X(KN_OK, "ok")                                                                                 \
    X(KN_AGAIN, "nothing yet")                                                                     \
    X(KN_ENDED, "ended")                                                                           \
    X(KN_ERR_ARGUMENT, "bad argument")                                                             \
    X(KN_ERR_LIMIT, "over a limit")                                                                \
    X(KN_ERR_MEMORY, "out of memory")                                                              \
    X(KN_ERR_SYSTEM, "system call failed")                                                         \
    X(KN_ERR_FORMAT, "bad file")                                                                   \
    X(KN_ERR_UNAVAILABLE, "not available")                                                         \
    X(KN_ERR_DEVICE, "device failure")                                                             \
    X(KN_ERR_DEADLINE, "deadline passed")                                                          \
    X(KN_ERR_CONFLICT, "another writer has the file")
#define KN_STATUS_ENUMERATOR(name, text) name,
typedef enum kn_status { KN_STATUS_LIST(KN_STATUS_ENUMERATOR) } kn_status;
#undef KN_STATUS_ENUMERATOR
typedef struct kn_error {
    kn_status status;
    char message[1020];
} kn_error;
typedef void (*kn_listener)(void *context, const char *text);
KN_API const char *kn_status_name(kn_status status);
KN_API const char *kn_version(void);
#ifdef __cplusplus
}
#endif
#endif
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_PICTURE_PIXELS 268435456
#define KN_MAX_PICTURE_SIDE 65535
typedef struct kn_picture {
    uint8_t *pixels;
    uint32_t width, height;
    uint64_t max_pixels;
    size_t capacity;
} kn_picture;
typedef enum kn_pixel_format {
    KN_PIXELS_GREY,
    KN_PIXELS_RGB,
    KN_PIXELS_BGR,
    KN_PIXELS_RGBA,
    KN_PIXELS_BGRA,
    KN_PIXELS_GREY_ALPHA
} kn_pixel_format;
KN_API uint32_t kn_pixel_size(uint32_t format);
KN_API const char *kn_picture_kind(const void *bytes, size_t size);
KN_API kn_status kn_picture_decode(kn_picture *picture, const void *bytes, size_t size,
                                   const char *name, kn_error *error);
KN_API kn_status kn_picture_read(kn_picture *picture, const char *path, kn_error *error);
KN_API kn_status kn_picture_convert(kn_picture *picture, const void *pixels, uint32_t width,
                                    uint32_t height, size_t stride, uint32_t format,
                                    kn_error *error);
KN_API void kn_picture_clear(kn_picture *picture);
KN_API kn_status kn_picture_save(const char *path, const void *pixels, uint32_t width,
                                 uint32_t height, uint32_t format, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_WORKERS_H
#define KENYON_WORKERS_H
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_THREADS 256
typedef struct kn_workers kn_workers;
typedef enum kn_worker_stage {
    KN_WORK_READ,
    KN_WORK_INFLATE,
    KN_WORK_DECODE,
    KN_WORK_FIND,
    KN_WORK_CONVERT,
    KN_WORK_DRAW,
    KN_WORK_DISTORT,
    KN_WORK_FORMAT
} kn_worker_stage;
KN_API kn_status kn_workers_open(uint32_t threads, kn_workers **workers, kn_error *error);
KN_API void kn_workers_close(kn_workers *workers);
KN_API uint32_t kn_workers_threads(const kn_workers *workers);
typedef size_t (*kn_range_body)(void *context, size_t first, size_t end);
KN_API size_t kn_workers_spread(kn_workers *workers, uint32_t stage, size_t count, size_t grain,
                                kn_range_body body, void *context);
typedef struct kn_worker_time {
    const char *name;
    double working;
    double thread_seconds;
} kn_worker_time;
KN_API kn_status kn_workers_time(kn_workers *workers, uint32_t stage, kn_worker_time *time);
#ifdef __cplusplus
}
#endif
#endif
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_RANK 8
typedef struct kn_ndarray {
    const void *elements;
    const char *dtype;
    size_t rank;
    const size_t *shape;
    const ptrdiff_t *strides;
} kn_ndarray;
typedef enum kn_ink { KN_INK_AUTO, KN_INK_LIGHT, KN_INK_DARK } kn_ink;
typedef enum kn_transpose { KN_TRANSPOSE_WARN, KN_TRANSPOSE_YES, KN_TRANSPOSE_NO } kn_transpose;
typedef enum kn_spelling { KN_SPELL_FLAG, KN_SPELL_KEYWORD, KN_SPELL_JSON } kn_spelling;
typedef struct kn_array_settings {
    size_t size;
    double value_low, value_high;
    uint32_t ink;
    uint32_t transpose;
    uint32_t bgr;
    uint32_t spelling;
    uint32_t width, height;
    uint32_t threshold;
    uint32_t model_ink;
    kn_workers *workers;
} kn_array_settings;
typedef struct kn_array_report {
    size_t count;
    const uint8_t *frames;
    const char *warning;
} kn_array_report;
KN_API void kn_array_defaults(kn_array_settings *settings, size_t size);
KN_API kn_status kn_array_to_frames(const kn_ndarray *array, const kn_array_settings *settings,
                                    uint8_t *room, kn_array_report *report, size_t size,
                                    kn_error *error);
KN_API uint32_t kn_frames_look_like_table(const uint8_t *frames, size_t count, uint32_t width,
                                          uint32_t height);
KN_API kn_status kn_array_to_picture(const kn_ndarray *array, const kn_array_settings *settings,
                                     kn_picture *picture, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_BREAK_EVEN_H
#define KENYON_BREAK_EVEN_H
#ifdef __cplusplus
extern "C" {
#endif
typedef struct kn_pace {
    double start, a_batch, a_frame;
} kn_pace;
KN_API kn_pace kn_pace_fit(double alone, double together, double frames);
KN_API double kn_pace_seconds(kn_pace pace, double frames, double batch);
KN_API double kn_pace_steady(kn_pace pace, double batch);
KN_API double kn_pace_best_batch(kn_pace pace, double frames);
KN_API double kn_break_even(kn_pace usual, kn_pace rival, double batch);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_BUNDLED_H
#define KENYON_BUNDLED_H
#ifndef KENYON_MODEL_H
#define KENYON_MODEL_H
#ifndef KENYON_NETWORK_H
#define KENYON_NETWORK_H
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MIN_SIDE 8
#define KN_MAX_SIDE 64
#define KN_MAX_INPUTS 8192
#define KN_MAX_CELLS 524288
#define KN_EDGE_PLANES 8
typedef enum kn_net { KN_NET_LOCAL, KN_NET_PAPER, KN_NET_EDGE } kn_net;
typedef struct kn_network {
    size_t size;
    uint64_t seed;
    uint32_t cell_kind, rule;
    uint32_t width, height;
    uint32_t cells, sample;
    uint32_t deskew, levels, threshold;
    uint32_t window, on, off, shifts;
    uint32_t clip, average;
    uint32_t beta, start_weight;
    double margin;
    double connectivity, firing;
    double p_plus, p_minus, guard;
    uint32_t edges;
    uint32_t early_cells;
    double early_lead, confidence_lead;
    uint32_t floored_classes, reserved;
} kn_network;
KN_API void kn_network_defaults(kn_network *network, size_t size, kn_net net);
KN_API kn_status kn_network_check(const kn_network *network, kn_error *error);
typedef struct kn_setting {
    const char *name;
    const char *help;
    const char *limits;
} kn_setting;
KN_API const kn_setting *kn_network_setting(size_t index);
KN_API kn_status kn_network_set(kn_network *network, const char *name, const char *text,
                                kn_error *error);
KN_API kn_status kn_network_get(const kn_network *network, const char *name, char *text,
                                size_t capacity, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_CLASSES 256
#define KN_MAX_NAME 63
#define KN_MODEL_FORMAT 2
typedef struct kn_model kn_model;
KN_API kn_status kn_model_create(const kn_network *network, const uint8_t *frames, size_t count,
                                 const char *const *class_names, uint32_t classes, kn_model **model,
                                 kn_error *error);
KN_API kn_status kn_model_load(const char *path, kn_model **model, kn_error *error);
KN_API kn_status kn_model_save(const kn_model *model, const char *path, kn_error *error);
KN_API kn_status kn_model_claim(kn_model *model, const char *path, kn_error *error);
KN_API size_t kn_model_max_bytes(const kn_model *model);
KN_API kn_status kn_model_save_bytes(const kn_model *model, void *bytes, size_t capacity,
                                     size_t *size, kn_error *error);
KN_API kn_status kn_model_load_bytes(const void *bytes, size_t size, kn_model **model,
                                     kn_error *error);
KN_API kn_status kn_model_check_path(const char *path, kn_error *error);
KN_API void kn_model_free(kn_model *model);
KN_API void kn_model_network(const kn_model *model, kn_network *network, size_t size);
KN_API uint32_t kn_model_classes(const kn_model *model);
KN_API const char *kn_model_class_name(const kn_model *model, uint32_t index);
KN_API uint64_t kn_model_sequence(const kn_model *model);
KN_API uint32_t kn_model_lag(const kn_model *model);
KN_API uint64_t kn_model_hash(const kn_model *model);
KN_API uint64_t kn_model_stored_frames(const kn_model *model);
KN_API kn_status kn_model_remove_class(kn_model *model, const char *name, kn_error *error);
KN_API kn_status kn_model_rename_class(kn_model *model, const char *name, const char *new_name,
                                       kn_error *error);
KN_API void kn_model_strip_frames(kn_model *model);
KN_API void kn_model_relearn(kn_model *model);
#ifdef __cplusplus
}
#endif
#endif
#ifdef __cplusplus
extern "C" {
#endif
KN_API kn_status kn_model_load_bundled(kn_model **model, kn_error *error);
#define KN_BUNDLED "bundled"
#define KN_BUNDLED_0_1 "bundled-0.1"
KN_API kn_status kn_model_load_builtin(const char *name, kn_model **model, kn_error *error);
KN_API kn_status kn_model_ink(const kn_model *model, uint32_t *ink, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_CAMERAS_H
#define KENYON_CAMERAS_H
#ifndef KENYON_FIELDS_H
#define KENYON_FIELDS_H
#ifndef KENYON_NUMBERS_H
#define KENYON_NUMBERS_H
#ifndef KENYON_FINDER_H
#define KENYON_FINDER_H
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_FOUND 4096
typedef struct kn_finder kn_finder;
typedef struct kn_grey {
    const uint8_t *pixels;
    uint32_t width, height;
    size_t stride;
} kn_grey;
typedef struct kn_box {
    uint32_t x, y, width, height;
    uint32_t row;
} kn_box;
typedef struct kn_found {
    size_t count;
    const uint8_t *frames;
    const kn_box *boxes;
} kn_found;
KN_API kn_status kn_finder_open(uint32_t width, uint32_t height, kn_finder **finder,
                                kn_error *error);
KN_API void kn_finder_close(kn_finder *finder);
KN_API kn_status kn_finder_find(kn_finder *finder, const kn_grey *picture, kn_found *found,
                                kn_error *error);
KN_API kn_status kn_finder_normalise(kn_finder *finder, const kn_grey *picture, uint8_t *frame,
                                     kn_error *error);
typedef struct kn_tracker kn_tracker;
typedef struct kn_sighting {
    kn_box box;
    uint64_t track;
    uint32_t class_index;
    float confidence;
} kn_sighting;
KN_API kn_status kn_tracker_open(kn_tracker **tracker, kn_error *error);
KN_API void kn_tracker_close(kn_tracker *tracker);
KN_API kn_status kn_tracker_update(kn_tracker *tracker, kn_sighting *sightings, size_t count,
                                   kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_PIPELINE_H
#define KENYON_PIPELINE_H
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_BATCH 65536
#define KN_MAX_DEPTH 64
#define KN_MAX_LAG 1048576
#define KN_MAX_KEEP 16777216
#define KN_MAX_TRACE 16777216
#define KN_MAX_STORED_FRAMES 4096
#define KN_MODEL_LAG UINT32_MAX
#define KN_BY_NETWORK_DEFAULT UINT32_MAX
#define KN_FOREVER (-1)
#define KN_ID_SIZE 40
#define KN_MAX_CARDS 1024
#define KN_CARD(number) ((uint64_t)(number) + 1)
typedef struct kn_pipeline kn_pipeline;
typedef enum kn_mode { KN_MODE_READING, KN_MODE_EXACT, KN_MODE_LIVE } kn_mode;
typedef enum kn_judge_guard { KN_GUARD_WARNS, KN_GUARD_ACTS, KN_GUARD_OFF } kn_judge_guard;
typedef struct kn_pipeline_settings {
    size_t size;
    const char *backend;
    const char *schedule;
    const char *link;
    const char *kernels;
    uint32_t learn;
    uint32_t lag;
    uint32_t batch;
    uint32_t depth;
    uint32_t threads;
    uint32_t reward_deadline_ms;
    uint32_t live;
    uint32_t keep;
    const char *output;
    uint64_t expected_frames;
    uint64_t trace;
    uint64_t no_early;
    kn_workers *workers;
    uint64_t device;
    uint32_t stored_frames;
    uint32_t in_order;
    uint32_t explore;
    uint32_t guard;
    uint32_t reward_wait_ms;
    uint32_t default_verdict;
    double reward_noise;
} kn_pipeline_settings;
KN_API void kn_pipeline_defaults(kn_pipeline_settings *settings, size_t size);
KN_API kn_status kn_pipeline_check(const kn_pipeline_settings *settings, kn_error *error);
KN_API kn_status kn_pipeline_open(kn_model *model, const kn_pipeline_settings *settings,
                                  kn_pipeline **pipeline, kn_error *error);
KN_API void kn_pipeline_close(kn_pipeline *pipeline);
KN_API void kn_pipeline_describe(const kn_pipeline *pipeline, kn_pipeline_settings *settings,
                                 size_t size);
KN_API const char *kn_pipeline_fallback(const kn_pipeline *pipeline);
KN_API const char *kn_pipeline_reasoning(const kn_pipeline *pipeline);
typedef struct kn_buffer {
    uint8_t *frames;
    uint64_t *tags;
    size_t capacity;
} kn_buffer;
KN_API kn_status kn_pipeline_acquire(kn_pipeline *pipeline, kn_buffer *buffer, int timeout_ms,
                                     kn_error *error);
KN_API kn_status kn_pipeline_submit(kn_pipeline *pipeline, size_t count, kn_error *error);
KN_API kn_status kn_pipeline_submit_packed(kn_pipeline *pipeline, size_t count, kn_error *error);
KN_API kn_status kn_pipeline_submit_device(kn_pipeline *pipeline, const void *frames, size_t count,
                                           void *stream, kn_error *error);
KN_API void kn_pipeline_finish(kn_pipeline *pipeline);
typedef struct kn_packer kn_packer;
KN_API size_t kn_packed_bytes(const kn_network *network);
KN_API kn_status kn_packer_open(const kn_network *network, kn_packer **packer, kn_error *error);
KN_API void kn_packer_close(kn_packer *packer);
KN_API void kn_pack(const kn_packer *packer, const uint8_t *frames, size_t count, uint8_t *packed);
typedef struct kn_answer {
    uint64_t sequence;
    uint64_t tag;
    uint32_t class_index;
    float confidence;
} kn_answer;
KN_API kn_status kn_pipeline_poll(kn_pipeline *pipeline, kn_answer *answers, size_t capacity,
                                  size_t *count, int timeout_ms, kn_error *error);
KN_API kn_status kn_pipeline_descriptor(kn_pipeline *pipeline, int *descriptor, kn_error *error);
typedef enum kn_verdict { KN_NONE, KN_RIGHT, KN_WRONG, KN_LABEL } kn_verdict;
typedef struct kn_reward {
    uint64_t sequence;
    uint32_t verdict;
    uint32_t class_index;
} kn_reward;
KN_API kn_status kn_pipeline_reward(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                                    kn_error *error);
typedef enum kn_outcome { KN_LEARNED, KN_DUPLICATE, KN_EXPIRED, KN_UNKNOWN } kn_outcome;
KN_API kn_status kn_pipeline_offer(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                                   uint8_t *outcomes, kn_error *error);
KN_API kn_status kn_pipeline_rehearse(kn_pipeline *pipeline, uint64_t sequence, uint32_t *lessons,
                                      kn_error *error);
KN_API kn_status kn_pipeline_class(kn_pipeline *pipeline, const char *name, uint32_t *class_index,
                                   kn_error *error);
KN_API const char *kn_pipeline_class_name(kn_pipeline *pipeline, uint32_t class_index);
KN_API void kn_pipeline_id(const kn_pipeline *pipeline, uint64_t sequence, char id[KN_ID_SIZE]);
KN_API kn_status kn_pipeline_sequence(const kn_pipeline *pipeline, const char *id,
                                      uint64_t *sequence, kn_error *error);
KN_API kn_status kn_pipeline_sync(kn_pipeline *pipeline, kn_error *error);
KN_API kn_status kn_pipeline_revert(kn_pipeline *pipeline, kn_error *error);
typedef enum kn_stage {
    KN_STAGE_PRODUCER,
    KN_STAGE_BINARIZE,
    KN_STAGE_CELLS,
    KN_STAGE_OUTPUT,
    KN_STAGE_REWARD,
    KN_STAGE_LEARN
} kn_stage;
typedef struct kn_stage_time {
    const char *name;
    double working, waiting;
} kn_stage_time;
typedef struct kn_statistics {
    uint64_t submitted, answered, rewarded;
    double seconds;
    uint64_t duplicate, expired, unknown;
    uint64_t answered_early;
    uint64_t readings_taught;
    uint64_t restored;
} kn_statistics;
KN_API void kn_pipeline_statistics(kn_pipeline *pipeline, kn_statistics *statistics, size_t size);
KN_API kn_status kn_pipeline_stage_time(kn_pipeline *pipeline, uint32_t stage, kn_stage_time *time);
typedef struct kn_costs {
    double seconds;
    double launch_seconds;
    double copy_seconds;
    double hidden_copy_seconds;
    double kernel_seconds;
    double wait_seconds;
    uint64_t launches, copies, bytes_copied;
    uint64_t bytes_back;
    uint64_t is_cut;
} kn_costs;
KN_API kn_status kn_pipeline_costs(kn_pipeline *pipeline, kn_costs *costs, size_t size,
                                   kn_error *error);
KN_API kn_status kn_pipeline_write_trace(kn_pipeline *pipeline, const char *path, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_PATTERN 63
#define KN_MAX_PATTERN_DIGITS 32
#define KN_MAX_READING 255
#define KN_WINDOW_BYTES 784
typedef struct kn_detector kn_detector;
KN_API kn_status kn_model_detector(const kn_model *model, const kn_pipeline_settings *settings,
                                   kn_detector **detector, kn_error *error);
KN_API kn_status kn_pipeline_detector(kn_pipeline *pipeline, kn_detector **detector,
                                      kn_error *error);
KN_API void kn_detector_release(kn_detector *detector);
#define KN_HINT_READ 1u
#define KN_HINT_CUT_OUT 2u
#define KN_HINT_MAY_BE_SYMBOL 4u
#define KN_HINT_STARTS_NUMBER 8u
#define KN_HINT_AFTER_MINUS 16u
#define KN_HINT_AFTER_POINT 32u
#define KN_HINT_TAUGHT 64u
#define KN_HINT_IN_DOUBT 128u
typedef struct kn_hint {
    float confidence;
    uint16_t flags;
    uint8_t digit;
    uint8_t turn;
} kn_hint;
typedef enum kn_framing {
    KN_FRAMING_AUTO,
    KN_FRAMING_LABELLED,
    KN_FRAMING_NORMALISED,
    KN_FRAMING_BY_SIZE,
    KN_FRAMING_SINGLE
} kn_framing;
typedef struct kn_fields kn_fields;
typedef struct kn_search_settings {
    size_t size;
    const kn_detector *detector;
    const char *pattern;
    uint32_t framing;
    uint32_t keep_upright;
    uint32_t knows_symbols;
    uint32_t turn;
    const kn_fields *fields;
} kn_search_settings;
typedef struct kn_search_result {
    kn_found found;
    const kn_hint *hints;
    uint64_t is_one_digit;
    uint64_t is_unmatched;
} kn_search_result;
typedef struct kn_search kn_search;
KN_API void kn_search_defaults(kn_search_settings *settings, size_t size);
KN_API kn_status kn_search_open(uint32_t width, uint32_t height, kn_search **search,
                                kn_error *error);
KN_API void kn_search_close(kn_search *search);
KN_API kn_status kn_search_picture(kn_search *search, const kn_grey *picture,
                                   const kn_search_settings *settings, kn_search_result *result,
                                   kn_error *error);
KN_API kn_status kn_pattern_check(const char *pattern, kn_error *error);
KN_API kn_status kn_pipeline_submit_hinted(kn_pipeline *pipeline, const kn_hint *hints,
                                           size_t count, kn_error *error);
typedef struct kn_answered_digit {
    const char *name;
    kn_hint hint;
    kn_box box;
    float confidence;
} kn_answered_digit;
typedef struct kn_reading {
    size_t first, end;
    char *text;
    char *value;
    kn_box box;
    float confidence;
} kn_reading;
KN_API kn_status kn_next_reading(const kn_answered_digit *digits, size_t count, const char *pattern,
                                 kn_reading *reading, kn_error *error);
KN_API void kn_reading_clear(kn_reading *reading);
#define KN_READING_ID_SUFFIX "r"
typedef struct kn_window_lesson {
    uint8_t network, output, is_denial;
    uint8_t step;
    uint8_t window[KN_WINDOW_BYTES];
} kn_window_lesson;
typedef struct kn_alignment {
    size_t count;
    const kn_box *boxes;
    const uint8_t *digits;
    size_t lesson_count;
    const kn_window_lesson *lessons;
} kn_alignment;
KN_API kn_status kn_search_align(kn_search *search, const kn_grey *picture,
                                 const kn_search_settings *settings, const char *text,
                                 const kn_box *near, kn_alignment *alignment, kn_error *error);
KN_API int32_t kn_aligned_digit(const kn_alignment *alignment, const kn_box *box);
KN_API kn_status kn_pipeline_teach_detector(kn_pipeline *pipeline, const kn_window_lesson *lessons,
                                            size_t count, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_SETTLE_H
#define KENYON_SETTLE_H
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif
typedef struct kn_settling {
    size_t size;
    double seconds;
    double low, high;
    double max_rate;
    double recover_seconds;
    uint64_t never_falls;
} kn_settling;
typedef enum kn_plausibility {
    KN_PLAUSIBLE,
    KN_NOT_A_NUMBER,
    KN_OUT_OF_RANGE,
    KN_FALLS,
    KN_TOO_FAST
} kn_plausibility;
typedef struct kn_shown {
    const char *text, *value;
    double time;
    uint64_t picture;
    const void *note;
    size_t note_size;
    float confidence;
    uint32_t plausibility;
} kn_shown;
typedef struct kn_settler kn_settler;
KN_API void kn_settling_defaults(kn_settling *settling, size_t size);
KN_API kn_status kn_settler_open(const kn_settling *settling, kn_settler **settler,
                                 kn_error *error);
KN_API void kn_settler_close(kn_settler *settler);
KN_API kn_status kn_settler_add(kn_settler *settler, const kn_shown *shown, kn_error *error);
KN_API kn_status kn_settler_next(kn_settler *settler, double now, kn_shown *settled);
KN_API void kn_settler_finish(kn_settler *settler);
KN_API void kn_settler_store(kn_settler *settler, double value, double time);
KN_API const char *kn_plausibility_name(uint32_t plausibility);
#ifdef __cplusplus
}
#endif
#endif
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_FIELDS 256
#define KN_MIN_FIELD_SIDE 8
typedef struct kn_point {
    double x, y;
} kn_point;
typedef struct kn_field {
    size_t size;
    const char *name;
    const char *pattern;
    kn_point corners[4];
    const kn_settling *settling;
} kn_field;
KN_API void kn_field_defaults(kn_field *field, size_t size);
KN_API kn_status kn_field_place(kn_field *field, const double *numbers, size_t count,
                                kn_error *error);
KN_API kn_status kn_field_check(const kn_field *field, kn_error *error);
KN_API kn_status kn_fields_open(const kn_field *list, size_t count, const kn_grey *reference,
                                kn_fields **fields, kn_error *error);
KN_API void kn_fields_close(kn_fields *fields);
KN_API const kn_field *kn_fields_at(const kn_fields *fields, size_t index);
KN_API kn_status kn_field_reading(const kn_fields *fields, size_t index,
                                  const kn_answered_digit *digits, size_t count,
                                  kn_reading *reading, kn_error *error);
KN_API kn_status kn_search_align_field(kn_search *search, const kn_search_settings *settings,
                                       size_t index, const char *text, kn_alignment *alignment,
                                       kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_SERVER_H
#define KENYON_SERVER_H
#ifndef KENYON_RUN_H
#define KENYON_RUN_H
#ifndef KENYON_SOURCE_H
#define KENYON_SOURCE_H
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif
#define KN_ENDLESS UINT64_MAX
#define KN_UNCOUNTED (UINT64_MAX - 1)
#define KN_NO_LABEL (-1)
typedef struct kn_source kn_source;
typedef struct kn_source_part {
    const char *name;
    const char *labels;
} kn_source_part;
typedef enum kn_shuffle { KN_SHUFFLE_NEVER, KN_SHUFFLE_SORTED, KN_SHUFFLE_ALWAYS } kn_shuffle;
typedef enum kn_normalise {
    KN_NORMALISE_NEVER,
    KN_NORMALISE_OTHER_SIZES,
    KN_NORMALISE_ALWAYS
} kn_normalise;
typedef enum kn_label_column { KN_COLUMN_AUTO, KN_COLUMN_FIRST, KN_COLUMN_LAST } kn_label_column;
typedef enum kn_tls_check { KN_TLS_WARN, KN_TLS_VERIFY, KN_TLS_NO_VERIFY } kn_tls_check;
#define KN_FROM_PICTURE 1u
#define KN_FROM_VIDEO 2u
#define KN_FROM_WHOLE_READING 4u
#define KN_FROM_PAGES 8u
typedef struct kn_origin {
    uint64_t index;
    uint32_t part;
    int32_t label;
    uint64_t picture;
    uint16_t x, y, width, height;
    uint16_t row;
    uint16_t place, digits;
    uint16_t flags;
    uint64_t track;
    union {
        uint64_t reserved;
        kn_hint hint;
    };
} kn_origin;
typedef enum kn_notice { KN_NOTICE_CHOICE, KN_NOTICE_WARNING, KN_NOTICE_SKIPPED } kn_notice;
typedef void (*kn_notice_hook)(void *context, kn_notice kind, const char *message);
typedef void (*kn_picture_hook)(void *context, const kn_picture *picture, const kn_origin *origin);
typedef void (*kn_frames_hook)(void *context, const uint8_t *frames, size_t count);
typedef struct kn_source_settings {
    size_t size;
    uint64_t seed;
    uint64_t sequence;
    uint64_t skip;
    uint64_t limit;
    uint32_t passes;
    uint32_t shuffle;
    uint32_t width, height;
    uint32_t normalise;
    uint32_t augment;
    uint32_t training;
    uint32_t label_column;
    const char *array;
    uint32_t raw_width, raw_height;
    const char *raw_format;
    uint32_t pace;
    uint32_t reconnect_ms;
    kn_notice_hook on_notice;
    kn_picture_hook on_picture;
    kn_frames_hook on_frames;
    void *context;
    uint32_t camera_width, camera_height;
    const char *camera_format;
    const char *camera_rate;
    const char *tls_ca;
    uint32_t tls_check;
    uint32_t reserved;
    double value_low, value_high;
    uint32_t ink, transpose;
    uint32_t threshold, model_ink;
    kn_workers *workers;
    kn_detector *detector;
    const char *pattern;
    uint32_t knows_symbols;
    uint32_t aligns_readings;
    kn_fields *fields;
    uint64_t pages;
} kn_source_settings;
typedef struct kn_source_info {
    uint64_t frames;
    uint32_t width, height;
    uint32_t labels;
    uint32_t labelled;
    uint32_t sorted;
    uint32_t shuffled;
    uint32_t has_pictures;
    uint32_t live;
    uint64_t pictures;
    uint64_t dropped;
    uint64_t skipped;
    uint64_t reconnections;
    uint64_t has_readings;
    uint64_t readings, unaligned;
} kn_source_info;
typedef struct kn_part_info {
    const char *name;
    const char *kind;
    uint32_t labelled, has_pictures;
    uint32_t is_one_picture;
    uint32_t reserved;
    uint64_t is_video;
} kn_part_info;
typedef struct kn_inspection {
    char name[4096];
    char kind[32];
    uint64_t frames, blank, pictures, skipped;
    uint32_t width, height;
    uint32_t labels, sorted;
    uint32_t picture_width, picture_height;
    char label_names[KN_MAX_CLASSES][KN_MAX_NAME + 1];
    uint64_t label_frames[KN_MAX_CLASSES];
} kn_inspection;
KN_API void kn_source_defaults(kn_source_settings *settings, size_t size);
KN_API kn_status kn_source_open(const kn_source_part *parts, size_t count,
                                const kn_source_settings *settings, kn_source **source,
                                kn_error *error);
KN_API void kn_source_close(kn_source *source);
KN_API void kn_source_describe(const kn_source *source, kn_source_info *info, size_t size);
KN_API void kn_source_describe_part(const kn_source *source, uint32_t part, kn_part_info *info,
                                    size_t size);
KN_API const char *kn_source_origin_name(const kn_source *source, const kn_origin *origin);
KN_API uint64_t kn_source_origin_page(const kn_source *source, const kn_origin *origin);
KN_API const char *kn_source_label_name(const kn_source *source, uint32_t label);
KN_API double kn_source_picture_time(const kn_source *source, uint32_t *is_on_clock);
KN_API kn_status kn_source_sample(kn_source *source, uint8_t *frames, size_t capacity,
                                  size_t *count, kn_error *error);
KN_API kn_status kn_source_read(kn_source *source, uint8_t *frames, kn_origin *origins,
                                size_t capacity, size_t *count, kn_error *error);
KN_API void kn_source_interrupt(kn_source *source);
KN_API kn_status kn_source_inspect(const kn_source_part *part, const kn_source_settings *settings,
                                   kn_inspection *inspection, size_t size, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifdef __cplusplus
extern "C" {
#endif
typedef kn_status (*kn_observer)(void *context, const kn_answer *answers, const kn_origin *origins,
                                 size_t count, kn_error *error);
typedef struct kn_run_settings {
    size_t size;
    kn_observer observer;
    void *context;
    uint64_t teach;
    const char *record;
    const char *checkpoint;
    uint64_t checkpoint_ms;
    uint64_t dated_checkpoints;
} kn_run_settings;
KN_API void kn_run_defaults(kn_run_settings *settings, size_t size);
KN_API kn_status kn_run(kn_pipeline *pipeline, kn_source *source, const kn_run_settings *settings,
                        kn_error *error);
typedef struct kn_frame_run {
    size_t size;
    size_t count;
    const uint8_t *frames;
    kn_answer *answers;
    const int32_t *classes;
    uint64_t teach;
    size_t submitted, answered;
    uint64_t on_device;
    void *stream;
    const kn_hint *hints;
} kn_frame_run;
KN_API kn_status kn_run_frames(kn_pipeline *pipeline, kn_frame_run *run, int timeout_ms,
                               kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifdef __cplusplus
extern "C" {
#endif
#define KN_PROTOCOL 1
#define KN_DEFAULT_ENDPOINT "tcp://127.0.0.1:5555"
#define KN_MAX_MESSAGE 67108864
#define KN_MAX_RECORDS 65536
#define KN_MAX_CLIENTS 16384
#define KN_MAX_SUBSCRIPTIONS 256
#define KN_MAX_QUEUE_MIB 1048576
#define KN_NO_TAG UINT64_MAX
typedef struct kn_server kn_server;
typedef struct kn_server_settings {
    size_t size;
    const char *listen, *publish;
    const char *const *subscribe;
    size_t subscribe_count;
    const char *key;
    const char *const *allow;
    size_t allow_count;
    const char *save;
    const char *record;
    kn_listener notice;
    void *context;
    uint64_t max_pixels;
    uint32_t insecure;
    uint32_t clients;
    uint32_t latency_us;
    uint32_t checkpoint_ms;
    uint64_t reward_deadline_ms;
    uint32_t queue_mib;
    uint32_t no_journal;
    kn_listener on_event;
    const char *state;
    uint64_t review;
    double reward_threshold;
    uint32_t costs;
    uint32_t dated_checkpoints;
} kn_server_settings;
KN_API void kn_server_defaults(kn_server_settings *settings, size_t size);
KN_API kn_status kn_server_check(const kn_server_settings *settings, kn_error *error);
KN_API kn_status kn_server_open(kn_model *model, kn_pipeline *pipeline,
                                const kn_server_settings *settings, kn_server **server,
                                kn_error *error);
KN_API void kn_server_close(kn_server *server);
KN_API const char *kn_server_endpoint(const kn_server *server);
KN_API const char *kn_server_feed_endpoint(const kn_server *server);
KN_API kn_status kn_server_run(kn_server *server, kn_error *error);
KN_API kn_status kn_server_run_source(kn_server *server, kn_source *source,
                                      const kn_run_settings *settings, kn_error *error);
KN_API void kn_server_stop(kn_server *server);
typedef struct kn_server_counts {
    uint64_t frames, answers;
    uint64_t rewards[4];
    uint64_t errors;
    uint64_t dropped_pictures, dropped_requests, dropped_replies;
    uint64_t missed;
    uint64_t turned_away;
    uint64_t checkpoints;
    uint64_t refused_connections;
} kn_server_counts;
KN_API void kn_server_count(const kn_server *server, kn_server_counts *counts, size_t size);
KN_API kn_status kn_keys_create(const char *name, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_CAMERAS 256
#define KN_MAX_REVIEW 1000
typedef struct kn_camera {
    size_t size;
    const char *name;
    const char *source;
    const kn_source_settings *source_settings;
    kn_fields *fields;
    double interval;
    double timeout;
    double unsure_below;
} kn_camera;
KN_API void kn_camera_defaults(kn_camera *camera, size_t size);
KN_API kn_status kn_camera_check(const kn_camera *camera, kn_error *error);
KN_API kn_status kn_server_set_cameras(kn_server *server, const kn_camera *cameras, size_t count,
                                       kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_CHECKPOINTS_H
#define KENYON_CHECKPOINTS_H
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_CHECKPOINTS 1000
KN_API kn_status kn_checkpoint_keep(const char *path, uint32_t most, kn_error *error);
KN_API kn_status kn_checkpoint_list(const char *path, double times[KN_MAX_CHECKPOINTS + 1],
                                    size_t *count, kn_error *error);
KN_API kn_status kn_checkpoint_load(const char *path, double *time, kn_model **model,
                                    kn_error *error);
KN_API kn_status kn_parse_time(const char *text, double *time, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_CLIENT_H
#define KENYON_CLIENT_H
#ifndef KENYON_REWARDS_H
#define KENYON_REWARDS_H
#ifdef __cplusplus
extern "C" {
#endif
#define KN_JOINED 0x100u
#define KN_AMENDS 0x200u
#define KN_FROM_JUDGE(number) ((uint32_t)(number) << 16)
typedef struct kn_grader {
    double threshold;
    uint64_t are_costs;
    uint64_t seen[8];
} kn_grader;
KN_API const char *kn_grade(kn_grader *grader, const double *values, size_t count,
                            kn_reward *rewards);
#define KN_MAX_JUDGE_NAMES 256
#define KN_UNNAMED_JUDGE 0
#define KN_DEFAULT_REWARD_JUDGE 1
KN_API kn_status kn_pipeline_judge(kn_pipeline *pipeline, const char *name, uint32_t *number,
                                   kn_error *error);
typedef struct kn_judge_info {
    const char *name;
    uint64_t verdicts[4];
    uint64_t amended;
    uint64_t doubted;
    uint64_t is_blocked;
} kn_judge_info;
KN_API kn_status kn_pipeline_judge_info(kn_pipeline *pipeline, uint32_t number, kn_judge_info *info,
                                        size_t size);
KN_API kn_status kn_pipeline_trust(kn_pipeline *pipeline, uint32_t number, kn_error *error);
KN_API const char *kn_pipeline_warning(kn_pipeline *pipeline);
KN_API kn_status kn_pipeline_give_defaults(kn_pipeline *pipeline, kn_error *error);
KN_API kn_status kn_pipeline_snapshot(kn_pipeline *pipeline, kn_model **snapshot, kn_error *error);
KN_API kn_status kn_pipeline_restore(kn_pipeline *pipeline, const kn_model *model, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifdef __cplusplus
extern "C" {
#endif
typedef struct kn_client kn_client;
typedef struct kn_client_settings {
    size_t size;
    const char *endpoint;
    kn_server *server;
    const char *key, *server_key;
    uint32_t raw;
    uint32_t lz4;
    uint64_t silence_ms;
    const char *name;
    double unsure_below;
} kn_client_settings;
KN_API void kn_client_defaults(kn_client_settings *settings, size_t size);
KN_API kn_status kn_client_open(const kn_client_settings *settings, kn_client **client,
                                kn_error *error);
KN_API void kn_client_close(kn_client *client);
KN_API void kn_client_interrupt(kn_client *client);
KN_API kn_status kn_client_connect(kn_client *client, int timeout_ms, kn_error *error);
typedef struct kn_server_info {
    uint64_t run;
    uint64_t sequence;
    uint32_t mode;
    uint32_t lag;
    uint32_t ink;
    uint32_t reserved;
} kn_server_info;
KN_API void kn_client_describe(const kn_client *client, kn_server_info *info, size_t size);
KN_API void kn_client_network(const kn_client *client, kn_network *network, size_t size);
KN_API kn_status kn_client_send(kn_client *client, const uint8_t *frames, const uint64_t *tags,
                                size_t count, kn_error *error);
KN_API kn_status kn_client_reward(kn_client *client, const kn_reward *rewards, size_t count,
                                  const char *const *labels, uint32_t label_count, kn_error *error);
KN_API kn_status kn_client_judge(kn_client *client, uint32_t credit, uint32_t wants_pictures,
                                 kn_error *error);
typedef enum kn_event_kind {
    KN_EVENT_ANSWERS,
    KN_EVENT_OUTCOMES,
    KN_EVENT_DELIVERY,
    KN_EVENT_ENDED,
    KN_EVENT_LOST
} kn_event_kind;
typedef struct kn_event {
    uint32_t kind;
    uint32_t classes;
    const char *const *class_names;
    size_t count;
    const kn_answer *answers;
    const uint8_t *outcomes;
    const uint8_t *pictures;
    const char *warning;
} kn_event;
KN_API kn_status kn_client_receive(kn_client *client, kn_event *event, size_t size, int timeout_ms,
                                   kn_error *error);
KN_API kn_status kn_client_ask(kn_client *client, const char *operation, const char **reply,
                               int timeout_ms, kn_error *error);
KN_API kn_status kn_client_request(kn_client *client, const char *header, const void *payload,
                                   size_t size, const char **reply, int timeout_ms,
                                   kn_error *error);
KN_API void kn_client_id(const kn_client *client, uint64_t sequence, char id[KN_ID_SIZE]);
KN_API const char *kn_client_class_name(const kn_client *client, uint32_t class_index);
#define KN_PART_TAGS (UINT64_C(1) << 40)
typedef struct kn_send_settings {
    size_t size;
    kn_observer observer;
    kn_listener notice;
    void *context;
    uint32_t batch;
    uint32_t can_rewind;
} kn_send_settings;
KN_API void kn_send_defaults(kn_send_settings *settings, size_t size);
KN_API kn_status kn_send(kn_client *client, kn_source *source, const kn_send_settings *settings,
                         kn_error *error);
typedef int32_t (*kn_labeller)(void *context, const kn_answer *answer);
typedef struct kn_judge_settings {
    size_t size;
    const char *const *files;
    size_t file_count;
    kn_labeller labeller;
    const char *const *labels;
    kn_listener notice;
    void *context;
    uint64_t limit;
    uint32_t label_count;
    uint32_t teach;
} kn_judge_settings;
typedef struct kn_judge_counts {
    uint64_t answers, labelled, correct;
    uint64_t rewards[4];
} kn_judge_counts;
KN_API void kn_judge_defaults(kn_judge_settings *settings, size_t size);
KN_API kn_status kn_judge(kn_client *client, const kn_judge_settings *settings,
                          kn_judge_counts *counts, size_t size, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_DEVICE_H
#define KENYON_DEVICE_H
#ifdef __cplusplus
extern "C" {
#endif
typedef struct kn_device_starter kn_device_starter;
KN_API kn_device_starter *kn_device_start(const kn_pipeline_settings *settings);
KN_API void kn_device_await(kn_device_starter *starter);
KN_API kn_status kn_device_locate(const void *address, uint64_t *device, kn_error *error);
KN_API kn_status kn_device_download(void *to, const void *from, size_t bytes, void *stream,
                                    kn_error *error);
KN_API kn_status kn_device_check_frames(const kn_ndarray *array, const kn_array_settings *settings,
                                        void *stream, kn_array_report *report, size_t size,
                                        kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_GRAPH_H
#define KENYON_GRAPH_H
#include <stddef.h>
#ifndef KENYON_TASK_H
#define KENYON_TASK_H
#include <stdint.h>
#define KN_LANES 8
#define KN_LANE_TASKS 32
#define KN_TASK_INPUTS 3
#define KN_MOST_FOLLOWERS 1024
#define KN_MAX_OPS 16
#define KN_MAX_ITEMS (1u << 30)
typedef uint64_t kn_ticket;
typedef struct kn_task {
    uint8_t op;
    __extension__ uint8_t is_brief : 1;
    __extension__ uint8_t is_gang : 1;
    uint16_t fan_in;
    uint32_t items;
    kn_ticket after[KN_TASK_INPUTS];
    uint64_t arguments[4];
} kn_task;
#endif
#ifdef __cplusplus
extern "C" {
#endif
#define KN_MAX_SCRATCH (1u << 30)
typedef struct kn_graph kn_graph;
typedef struct kn_gpu_kernels kn_gpu_kernels;
typedef struct kn_workload {
    size_t size;
    void (*run_item)(const void *context, const kn_task *task, uint32_t item, void *scratch);
    const kn_gpu_kernels *gpu_kernels;
    const void *context;
    uint32_t scratch_bytes;
    uint32_t shared_bytes;
    uint32_t ops, lanes;
    uint32_t copy_lanes;
    const char *lane_names[KN_LANES];
} kn_workload;
typedef struct kn_graph_settings {
    size_t size;
    const char *backend;
    const char *schedule;
    uint32_t threads;
    uint32_t blocks_per_sm;
    uint32_t trace;
} kn_graph_settings;
KN_API void kn_graph_defaults(kn_graph_settings *settings, size_t size);
KN_API kn_status kn_graph_open(const kn_workload *workload, const kn_graph_settings *settings,
                               kn_graph **graph, kn_error *error);
KN_API void kn_graph_close(kn_graph *graph);
typedef struct kn_graph_info {
    const char *backend, *schedule;
    uint32_t workers;
    uint32_t blocks_per_sm;
    uint32_t most_gang_items;
} kn_graph_info;
KN_API void kn_graph_describe(const kn_graph *graph, kn_graph_info *info, size_t size);
typedef struct kn_capacity {
    uint64_t free_bytes;
    double bytes_per_second;
    uint32_t processors;
} kn_capacity;
KN_API kn_status kn_graph_capacity(const char *backend, kn_capacity *capacity, size_t size,
                                   kn_error *error);
typedef enum kn_memory_kind { KN_MEMORY_OF_WORKERS, KN_MEMORY_OF_HOST } kn_memory_kind;
KN_API kn_status kn_graph_alloc(kn_graph *graph, kn_memory_kind kind, size_t bytes, void *memory,
                                kn_error *error);
KN_API kn_status kn_graph_copy(kn_graph *graph, void *to, const void *from, size_t bytes,
                               kn_error *error);
KN_API kn_status kn_graph_post(kn_graph *graph, uint32_t lane, const kn_task *task,
                               kn_ticket *ticket, kn_error *error);
KN_API kn_status kn_graph_post_copy(kn_graph *graph, uint32_t lane, void *to, const void *from,
                                    size_t bytes, kn_ticket after, kn_ticket *ticket,
                                    kn_error *error);
KN_API kn_status kn_graph_wait(kn_graph *graph, kn_ticket ticket, int timeout_ms, kn_error *error);
KN_API kn_status kn_graph_drain(kn_graph *graph, kn_error *error);
KN_API kn_status kn_graph_flush(kn_graph *graph, kn_error *error);
KN_API kn_status kn_graph_costs(kn_graph *graph, kn_costs *costs, size_t size, kn_error *error);
KN_API kn_status kn_graph_write_trace(kn_graph *graph, const char *path, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_JOURNAL_H
#define KENYON_JOURNAL_H
#ifdef __cplusplus
extern "C" {
#endif
KN_API void kn_journal_mention(const char *path, kn_listener notice, void *context);
KN_API kn_status kn_journal_replay(kn_model *model, const char *path, kn_listener notice,
                                   void *context, kn_error *error);
KN_API kn_status kn_journal_recover(kn_model *model, const char *path, kn_listener notice,
                                    void *context, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_MACHINE_H
#define KENYON_MACHINE_H
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif
typedef struct kn_machine {
    uint32_t cores;
    uint32_t has_openmp, has_cuda;
    uint32_t has_gpu;
    char cpu_kernels[16];
    char gpu_kernels[16];
    char gpu[256];
} kn_machine;
KN_API void kn_machine_describe(kn_machine *machine, size_t size);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_PRUNE_H
#define KENYON_PRUNE_H
#ifdef __cplusplus
extern "C" {
#endif
#define KN_PRUNE_AUTO UINT32_MAX
#define KN_FEWEST_PRUNING_FRAMES 60
typedef struct kn_prune_step {
    uint32_t main_cells, early_cells;
    uint64_t held_out;
    double accuracy, early_share, frames_per_second;
} kn_prune_step;
typedef struct kn_prune_settings {
    size_t size;
    uint32_t main_cells;
    uint32_t early_cells;
    uint32_t passes;
    uint32_t augment;
    const kn_pipeline_settings *pipeline;
    void (*on_step)(void *context, const kn_prune_step *step);
    int (*is_stopped)(void *context);
    void *context;
} kn_prune_settings;
KN_API void kn_prune_defaults(kn_prune_settings *settings, size_t size);
KN_API kn_status kn_prune_check(const kn_model *model, const kn_prune_settings *settings,
                                kn_error *error);
KN_API kn_status kn_model_prune(kn_model *model, const uint8_t *frames, const int32_t *classes,
                                size_t count, const kn_prune_settings *settings, kn_model **pruned,
                                kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_RECORDING_H
#define KENYON_RECORDING_H
#ifdef __cplusplus
extern "C" {
#endif
#define KN_RECORDING_FORMAT 2
#define KN_JOURNAL_FORMAT 2
typedef struct kn_recorder kn_recorder;
KN_API kn_status kn_recorder_attach(kn_pipeline *pipeline, const char *path, kn_recorder **recorder,
                                    kn_error *error);
KN_API kn_status kn_recorder_open(const char *path, uint32_t width, uint32_t height,
                                  kn_recorder **recorder, kn_error *error);
KN_API kn_status kn_recorder_add(kn_recorder *recorder, const uint8_t *frames, const uint64_t *tags,
                                 size_t count, kn_error *error);
KN_API kn_status kn_recorder_check(kn_recorder *recorder, kn_error *error);
KN_API kn_status kn_recorder_close(kn_recorder *recorder, kn_error *error);
typedef enum kn_recorded {
    KN_RECORDED_FRAMES,
    KN_RECORDED_READING,
    KN_RECORDED_EXACT,
    KN_RECORDED_LIVE
} kn_recorded;
typedef struct kn_recording_info {
    uint32_t kind;
    uint32_t width, height;
    uint32_t lag, keep;
    uint32_t cut;
    uint64_t model_hash, sequence;
    uint64_t frames, answers, rewards;
} kn_recording_info;
KN_API kn_status kn_recording_describe(const char *path, kn_recording_info *info, size_t size,
                                       kn_error *error);
KN_API kn_status kn_replay(const char *path, kn_model *model, const kn_pipeline_settings *settings,
                           kn_recording_info *info, size_t size, kn_error *error);
KN_API kn_status kn_replay_until(const char *path, kn_model *model,
                                 const kn_pipeline_settings *settings, double time,
                                 kn_recording_info *info, size_t size, kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#ifndef KENYON_SCORES_H
#define KENYON_SCORES_H
#ifdef __cplusplus
extern "C" {
#endif
typedef struct kn_inspector kn_inspector;
KN_API kn_status kn_inspector_open(const kn_model *model, const kn_pipeline_settings *settings,
                                   kn_inspector **inspector, kn_error *error);
KN_API void kn_inspector_close(kn_inspector *inspector);
KN_API kn_status kn_inspect(const kn_inspector *inspector, const uint8_t *frames, size_t count,
                            float *scores, float *probabilities, uint8_t *activity,
                            kn_error *error);
#ifdef __cplusplus
}
#endif
#endif
#endif
