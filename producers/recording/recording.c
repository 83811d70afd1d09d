#include "producers/recording/recording.h"

#include <string.h>

#include "base/error.h"
#include "producers/recording/lz4_frame.h"
#include "stages/plan.h"

_Static_assert(sizeof(uint64_t) * KN_MAX_SIDE * KN_MAX_LEVELS <= (size_t)KN_MAX_RECORD,
               "a packed frame fits an entry");
_Static_assert(KN_MODEL_PART_BYTES <= (size_t)KN_MAX_RECORD, "and so does a part of a model");

size_t kn_entry_body_size(const kn_recording_header *header, uint32_t type) {
    bool has_model = header->kind != KN_RECORDED_FRAMES, learns = header->kind >= KN_RECORDED_EXACT;
    bool has_lessons = learns && header->format >= KN_JOURNAL_FORMAT;
    bool is_live_with_lessons = has_lessons && header->kind == KN_RECORDED_LIVE;
    size_t pixels = (size_t)header->width * header->height;
    size_t packed = sizeof(uint64_t) * header->height * header->levels;
    switch (type) {
    case KN_ENTRY_FRAME:
        return KN_TAG_BYTES + pixels;
    case KN_ENTRY_PACKED:
        return has_model ? KN_TAG_BYTES + packed : 0;
    case KN_ENTRY_ANSWER:
        return has_model ? sizeof(kn_recorded_answer) : 0;
    case KN_ENTRY_REWARD:
        return learns ? sizeof(kn_reward) : 0;
    case KN_ENTRY_CLASS:
        return learns ? KN_MAX_NAME + 1 : 0;
    case KN_ENTRY_SYNC:
        return learns ? sizeof(uint64_t) : 0;
    case KN_ENTRY_REHEARSAL:
        return header->kind == KN_RECORDED_LIVE ? sizeof(uint64_t) : 0;
    case KN_ENTRY_LESSON:
        return has_lessons ? KN_LESSON_BYTES + pixels : 0;
    case KN_ENTRY_PACKED_LESSON:
        return has_lessons ? KN_LESSON_BYTES + packed : 0;
    case KN_ENTRY_HINT:
        return header->flags & KN_RECORDED_EDGES ? sizeof(kn_hint) : 0;
    case KN_ENTRY_WINDOW_LESSON:
        return has_lessons ? sizeof(kn_window_lesson) : 0;
    case KN_ENTRY_NOTE:
        return is_live_with_lessons ? KN_NOTE_BYTES : 0;
    case KN_ENTRY_TIME:
        return has_lessons ? sizeof(uint64_t) : 0;
    case KN_ENTRY_MODEL_PART:
        return is_live_with_lessons ? KN_MODEL_PART_BYTES : 0;
    case KN_ENTRY_RESTORATION:
        return is_live_with_lessons ? sizeof(kn_recorded_restoration) : 0;
    default:
        return 0;
    }
}

static bool is_header_sound(const kn_recording_header *header) {
    bool has_flags = header->format > 1 && header->kind != KN_RECORDED_FRAMES;
    uint32_t stored_frames = header->flags >> KN_RECORDED_STORED_SHIFT;
    uint32_t known_flags = KN_RECORDED_EDGES | KN_RECORDED_NO_EARLY | KN_RECORDED_EXPLORING |
                           stored_frames << KN_RECORDED_STORED_SHIFT;
    if (header->kind > KN_RECORDED_LIVE || header->flags & ~(has_flags ? known_flags : 0) ||
        stored_frames > KN_MAX_STORED_FRAMES)
        return false;
    if (header->kind == KN_RECORDED_FRAMES)
        return true;
    bool has_edges = header->flags & KN_RECORDED_EDGES;
    uint32_t edges = has_edges ? KN_EDGE_PLANES : 0;
    return header->levels >= KN_MAX(edges, 1) && header->levels <= edges + KN_MAX_LEVELS &&
           (!has_edges || (uint64_t)header->levels * header->height <= (uint64_t)KN_MAX_ROWS) &&
           header->lag <= KN_MAX_LAG && header->keep <= KN_MAX_KEEP && header->in_flight >= 1;
}

static kn_status take_header(kn_recording *recording, kn_error *error) {
    enum { COMMON = offsetof(kn_recording_header, kind) }; /* to all formats */
    kn_recording_header *header = &recording->header;
    const uint8_t *bytes;
    KN_TRY(kn_unpacker_take(recording->unpacker, COMMON, &bytes, error));
    memcpy(header, bytes, COMMON);
    if (memcmp(header->magic, KN_RECORDING_MAGIC, sizeof header->magic) != 0)
        return KN_ENDED;
    if (header->format < 1 || header->format > KN_RECORDING_FORMAT)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: is a recording of format %u, and this version reads up to %d: a newer "
                       "version than Kenyon %s wrote it, or it is damaged",
                       recording->name, header->format, KN_RECORDING_FORMAT, kn_version());
    KN_TRY(kn_unpacker_take(recording->unpacker, sizeof *header - COMMON, &bytes, error));
    memcpy((char *)header + COMMON, bytes, sizeof *header - COMMON);
    if (header->in_flight > KN_MAX_BATCH * KN_MAX_DEPTH)
        return KN_FAIL(
            error, KN_ERR_FORMAT,
            "%s: its count of frames in flight is out of range: %u, where the most is %d",
            recording->name, header->in_flight, KN_MAX_BATCH * KN_MAX_DEPTH);
    if (!is_header_sound(header))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: a field of its header is out of range",
                       recording->name);
    return kn_reader_check_sides(recording->name, header->width, header->height, error);
}

static kn_status explain_no_header(const kn_recording *recording, kn_error *error) {
    static const kn_recording_header unread;
    if (memcmp(recording->header.magic, KN_RECORDING_MAGIC, sizeof unread.magic) == 0)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is cut short within its header", recording->name);
    if (memcmp(&recording->header, &unread, sizeof unread) == 0 &&
        !kn_unpacker_is_whole(recording->unpacker))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is cut short before its first whole block",
                       recording->name);
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: is an LZ4 file, but not a recording; `lz4 -d` unpacks it", recording->name);
}

kn_status kn_recording_open(kn_recording *recording, kn_input *input, kn_error *error) {
    *recording = (kn_recording){.name = input->file.name};
    kn_status status = kn_unpacker_open(input, &recording->unpacker, error);
    if (status == KN_OK)
        status = take_header(recording, error);
    if (status == KN_ENDED)
        return explain_no_header(recording, error);
    const kn_recording_header *header = &recording->header;
    recording->info = (kn_recording_info){.kind = header->kind,
                                          .width = header->width,
                                          .height = header->height,
                                          .lag = header->lag,
                                          .keep = header->keep,
                                          .model_hash = header->model_hash,
                                          .sequence = header->sequence};
    return status;
}

void kn_recording_close(kn_recording *recording) {
    kn_unpacker_close(recording->unpacker);
    recording->unpacker = NULL;
}

static kn_status take_entry(kn_recording *recording, kn_entry *entry, kn_error *error) {
    const uint8_t *type;
    KN_TRY(kn_unpacker_take(recording->unpacker, 1, &type, error));
    size_t size = kn_entry_body_size(&recording->header, *type);
    if (size == 0)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: has an entry of the unknown type %u",
                       recording->name, *type);
    entry->type = (kn_entry_type)*type;
    kn_status status = kn_unpacker_take(recording->unpacker, size, &entry->body, error);
    if (status == KN_ENDED && kn_unpacker_is_whole(recording->unpacker))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: ends within an entry", recording->name);
    return status;
}

kn_status kn_recording_next(kn_recording *recording, kn_entry *entry, kn_error *error) {
    kn_recording_info *info = &recording->info;
    kn_status status = take_entry(recording, entry, error);
    if (status == KN_ENDED)
        info->cut = !kn_unpacker_is_whole(recording->unpacker);
    KN_TRY(status);
    info->frames += entry->type == KN_ENTRY_FRAME || entry->type == KN_ENTRY_PACKED;
    info->answers += entry->type == KN_ENTRY_ANSWER;
    info->rewards += entry->type == KN_ENTRY_REWARD || entry->type == KN_ENTRY_LESSON ||
                     entry->type == KN_ENTRY_PACKED_LESSON || entry->type == KN_ENTRY_WINDOW_LESSON;
    return KN_OK;
}

kn_status kn_recording_skip_all(kn_recording *recording, kn_error *error) {
    kn_entry entry;
    kn_status status = KN_OK;
    while (status == KN_OK)
        status = kn_recording_next(recording, &entry, error);
    return status == KN_ENDED ? KN_OK : status;
}
