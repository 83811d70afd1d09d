/* A recording's layout, and reading it entry by entry. docs/reference/recordings.md gives the same
 * in words.
 */
#ifndef KN_PRODUCERS_RECORDING_RECORDING_H
#define KN_PRODUCERS_RECORDING_RECORDING_H

#include "kenyon/numbers.h"
#include "kenyon/recording.h"
#include "producers/source/reader.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "recordings are little-endian");

#define KN_RECORDING_MAGIC "KENYONRC"

typedef struct kn_recording_header {
    char magic[8];
    uint32_t format, kind;
    uint32_t width, height, levels;
    uint32_t lag, keep;
    uint32_t in_flight; /* the most frames that the pipeline held */
    uint64_t model_hash, sequence;
    uint32_t model_checksum; /* of all that the model holds, which is more than its hash covers */
    uint32_t flags;          /* none in format 1 */
} kn_recording_header;

/* The upper half of the flags is the setting `stored_frames`. */
enum { KN_RECORDED_EDGES = 1, KN_RECORDED_NO_EARLY = 2, KN_RECORDED_EXPLORING = 4 };
enum { KN_RECORDED_STORED_SHIFT = 16 };

_Static_assert(sizeof(kn_recording_header) == 64, "the header has no padding");

/* An entry is one of these as a byte, and then a body whose size the header settles. */
typedef enum kn_entry_type {
    KN_ENTRY_FRAME = 1, /* a 64-bit tag, then the pixels */
    KN_ENTRY_PACKED,    /* a tag, then the packed frame */
    KN_ENTRY_ANSWER,    /* kn_recorded_answer, for the oldest frame that has none */
    KN_ENTRY_REWARD,    /* kn_reward */
    KN_ENTRY_CLASS,     /* its name, padded with zeros */
    KN_ENTRY_SYNC,      /* the model's hash, 64 bits */
    KN_ENTRY_REHEARSAL, /* the sequence of its frame, 64 bits */
    KN_ENTRY_LESSON,    /* the classes to strengthen and weaken, 16 bits each, then the pixels */
    KN_ENTRY_PACKED_LESSON,
    KN_ENTRY_HINT,          /* kn_hint, for the frame that follows it */
    KN_ENTRY_WINDOW_LESSON, /* kn_window_lesson */
    KN_ENTRY_NOTE,          /* kn_lesson_note, for the lesson that follows it */
    KN_ENTRY_TIME,          /* of what follows: milliseconds since 1970, 64 bits */
    KN_ENTRY_MODEL_PART,    /* the next KN_MODEL_PART_BYTES of a model's file, padded with zeros */
    KN_ENTRY_RESTORATION    /* kn_recorded_restoration, of the model whose parts came before */
} kn_entry_type;

enum { KN_MODEL_PART_BYTES = 4096, KN_NOTE_BYTES = 4 };

typedef struct kn_recorded_restoration {
    uint32_t file_bytes;
    uint32_t keeps_classes;
} kn_recorded_restoration;

#define KN_TAG_BYTES sizeof(uint64_t)
#define KN_LESSON_BYTES (2 * sizeof(int16_t))
#define KN_MAX_ENTRY (1 + KN_TAG_BYTES + KN_MAX_RECORD)

typedef struct kn_recorded_answer {
    uint32_t class_index;
    float confidence;
} kn_recorded_answer;

typedef struct kn_entry {
    kn_entry_type type;
    const uint8_t *body; /* not aligned; it lasts until the next entry is read */
} kn_entry;

/* 0 for a type that such a recording cannot hold. */
size_t kn_entry_body_size(const kn_recording_header *header, uint32_t type);

typedef struct kn_unpacker kn_unpacker;

typedef struct kn_recording {
    const char *name;
    kn_recording_header header;
    kn_recording_info info; /* the counts are of the entries read so far */
    kn_unpacker *unpacker;
} kn_recording;

/* Reads the header from the start of `input`, which stays the caller's. Close after a failure too.
 */
kn_status kn_recording_open(kn_recording *recording, kn_input *input, kn_error *error);
void kn_recording_close(kn_recording *recording);

/* KN_ENDED after the last whole entry, when `info.cut` says whether the file stopped short. */
kn_status kn_recording_next(kn_recording *recording, kn_entry *entry, kn_error *error);

/* Reads all entries that are left, for the counts. */
kn_status kn_recording_skip_all(kn_recording *recording, kn_error *error);

/* Whether a file starts with the LZ4 frame magic. */
bool kn_is_recording(const uint8_t *head, size_t size);

/* On success the reader owns `input`. */
kn_status kn_recording_reader_open(kn_input *input, kn_reader **reader, kn_error *error);

/* Makes a cut a notice, given now, instead of an error after the last frame. */
void kn_recording_reader_excuse_cut(kn_reader *reader, kn_context *context);

#endif
