#include "producers/source/part.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"

enum { KEPT_AT_ONCE = 512, MEMORY_FOR_PICTURE = 1 << 19 };

static void drop_kept(kn_part *part) {
    kn_spool_clear(&part->kept);
    kn_spool_clear(&part->kept_origins);
}

void kn_part_close(kn_part *part) {
    if (part->reader)
        part->reader->close(part->reader);
    drop_kept(part);
    kn_strings_clear(&part->readings);
    free(part->name);
}

void kn_part_keep(kn_part *part, kn_keeping keeping, size_t memory) {
    /* Among thousands a share is less than a frame, and each would need a temporary file. */
    if (part->reader->is_one_picture)
        memory = KN_MAX(memory, MEMORY_FOR_PICTURE);
    part->keeping = keeping;
    part->kept.allowance = memory;
    part->kept_origins.allowance = memory / 8;
}

static bool sets_origins(const kn_part *part) {
    return part->reader->own_labels || part->reader->has_pictures;
}

static size_t pixels_of(const kn_part *part) {
    return (size_t)part->reader->width * part->reader->height;
}

static uint64_t kept_frames(const kn_part *part) {
    return part->kept.size / pixels_of(part);
}

/* Reads the next frames into `room`, which has origins if the reader sets any, and keeps them. */
static kn_status keep_through(kn_part *part, kn_room room, size_t *count, kn_error *error) {
    kn_reader *reader = part->reader;
    KN_TRY(reader->read(reader, kept_frames(part), room, count, error));
    if (sets_origins(part))
        KN_TRY(kn_spool_append(&part->kept_origins, (const uint8_t *)room.origins,
                               *count * sizeof *room.origins, reader->name, error));
    return kn_spool_append(&part->kept, room.frames, *count * pixels_of(part), reader->name, error);
}

/* Keeps 1 to `most` more frames. */
static kn_status keep_more(kn_part *part, uint64_t most, kn_error *error) {
    uint8_t frames[8 * KN_MAX_RECORD];
    kn_origin origins[KEPT_AT_ONCE];
    size_t fit = KN_MIN(sizeof frames / pixels_of(part), KEPT_AT_ONCE), count;
    kn_room room = {frames, sets_origins(part) ? origins : NULL, (size_t)KN_MIN(fit, most)};
    return keep_through(part, room, &count, error);
}

static kn_status read_kept(const kn_part *part, uint64_t index, kn_room room, size_t *count,
                           kn_error *error) {
    *count = (size_t)KN_MIN(room.capacity, kept_frames(part) - index);
    if (room.origins && sets_origins(part))
        KN_TRY(kn_spool_read(&part->kept_origins, index * sizeof(kn_origin),
                             (uint8_t *)room.origins, *count * sizeof(kn_origin), error));
    return kn_spool_read(&part->kept, index * pixels_of(part), room.frames,
                         *count * pixels_of(part), error);
}

kn_status kn_part_read(kn_part *part, uint64_t index, kn_room room, size_t *count,
                       kn_error *error) {
    if (index >= kept_frames(part) && part->keeping == KN_KEEP_NOTHING) {
        drop_kept(part);
        return part->reader->read(part->reader, index, room, count, error);
    }
    if (index == kept_frames(part) && !sets_origins(part))
        return keep_through(part, room, count, error);
    while (index >= kept_frames(part))
        KN_TRY(keep_more(part, index - kept_frames(part) + room.capacity, error));
    return read_kept(part, index, room, count, error);
}

kn_status kn_part_kept_origin(const kn_part *part, uint64_t index, kn_origin *origin,
                              kn_error *error) {
    return kn_spool_read(&part->kept_origins, index * sizeof *origin, (uint8_t *)origin,
                         sizeof *origin, error);
}

kn_status kn_part_finish(kn_part *part, kn_error *error) {
    while (part->keeping != KN_KEEP_NOTHING && kept_frames(part) < part->reader->frames) {
        kn_status status = keep_more(part, part->reader->frames - kept_frames(part), error);
        if (status != KN_OK)
            return status == KN_ENDED ? KN_OK : status;
    }
    return kn_reader_finish(part->reader, error);
}
