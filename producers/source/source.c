/* Reads a source: from positions to parts, in order or shuffled. */
#include "producers/source/source.h"

#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"
#include "producers/source/augment.h"
#include "producers/source/shuffle.h"

#define GATHERING (20 * KN_MILLISECOND)
#define MAX_BLANKS 65536 /* that a sample passes over */

/* Bytes that are inflated ahead in the file that is being read, and in each of the next ones. */
#define AHEAD_IN_FILE (8 * KN_MEBIBYTE)
#define AHEAD_OF_FILE (48 * KN_MEBIBYTE)

enum { MOST_FILES_AHEAD = 10 };
enum { ORIGINS_AT_ONCE = 2048, DISTORTED_AT_ONCE = 16 };

static size_t pixels_of(const kn_source *source) {
    return (size_t)source->info.width * source->info.height;
}

static kn_room rest_of(const kn_source *source, kn_room room, size_t done) {
    return (kn_room){room.frames + done * pixels_of(source),
                     room.origins ? room.origins + done : NULL, room.capacity - done};
}

void kn_source_lay_out(kn_source *source, const kn_part *from) {
    const kn_source_settings *settings = &source->settings;
    source->placed = (size_t)(from - source->parts);
    source->finite = from->first;
    source->endless = false;
    while (!source->endless && source->placed < source->part_count) {
        kn_part *part = &source->parts[source->placed++];
        part->first = source->finite;
        source->endless = !kn_reader_is_counted(part->reader);
        source->finite += source->endless ? 0 : part->reader->frames;
    }
    uint64_t total;
    if (source->endless || __builtin_mul_overflow(source->finite, settings->passes, &total))
        total = KN_ENDLESS;
    uint64_t start = KN_MIN(settings->skip, total);
    source->end = start + KN_MIN(settings->limit, total - start);
}

/* The last part that starts at or before `place`, which passes over those without frames. */
static kn_part *part_at(const kn_source *source, uint64_t place) {
    size_t low = 0, high = source->placed;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (source->parts[middle].first <= place)
            low = middle;
        else
            high = middle;
    }
    return &source->parts[low];
}

typedef struct frames_read {
    const kn_source *source;
    const kn_part *part;
    uint64_t index;
    kn_origin *origins;
} frames_read;

static kn_status fill_origins(const frames_read *read, size_t first, size_t end, kn_error *error) {
    const kn_labels *labels = &read->source->labels;
    const kn_part *part = read->part;
    const kn_reader *reader = part->reader;
    kn_origin *origins = read->origins;
    for (size_t i = first; i < end; i++) {
        int32_t own = reader->own_labels ? origins[i].label : KN_NO_LABEL;
        if (!reader->has_pictures)
            origins[i] = (kn_origin){0};
        origins[i].index = read->index + i;
        origins[i].part = (uint32_t)(part - read->source->parts);
        origins[i].label = own == KN_NO_LABEL ? own : labels->class_of_code[part->own_codes[own]];
    }
    if (!part->has_label_list)
        return KN_OK;
    return kn_labels_give(labels, part->first_label + read->index + first, origins + first,
                          end - first, error);
}

/* Only a list of labels can fail it, and then it may be done again. */
static size_t fill_origin_range(void *context, size_t first, size_t end) {
    return fill_origins(context, first, end, NULL) == KN_OK ? end : first;
}

static kn_status give_origins(frames_read read, size_t count, kn_error *error) {
    size_t done = kn_workers_spread(read.source->context.workers, KN_WORK_READ, count,
                                    ORIGINS_AT_ONCE, fill_origin_range, &read);
    return done < count ? fill_origins(&read, done, count, error) : KN_OK;
}

void kn_source_inflate_ahead(kn_source *source, const kn_part *part) {
    const kn_part *end = source->parts + source->placed;
    source->current = part;
    if (part->reader->gunzip)
        kn_gunzip_read_ahead(part->reader->gunzip, AHEAD_IN_FILE);
    size_t files = KN_MIN(kn_workers_threads(source->context.workers) - 1, MOST_FILES_AHEAD);
    for (size_t share = 0; files-- && ++part < end && part->first < source->end;) {
        if (!part->reader->gunzip)
            continue;
        if (!share)
            share = (size_t)KN_MIN(AHEAD_OF_FILE, kn_free_memory() / 4 / (files + 1));
        kn_gunzip_read_ahead(part->reader->gunzip, share);
    }
}

/* Reads frames of one part, from `place` on; or none, if it finds that the part has ended. */
static kn_status read_place(kn_source *source, uint64_t place, kn_room room, size_t *count,
                            kn_error *error) {
    kn_part *part = part_at(source, place);
    uint64_t index = place - part->first, left = part->reader->frames - index;
    room.capacity = (size_t)KN_MIN(room.capacity, left);
    if (part != source->current && !source->loaded)
        kn_source_inflate_ahead(source, part);
    kn_status status = kn_part_read(part, index, room, count, error);
    if (status == KN_ENDED) {
        *count = 0;
        part->reader->frames = KN_MIN(part->reader->frames, index);
        kn_source_lay_out(source, part);
        return KN_OK;
    }
    KN_TRY(status);
    if (source->reading && !source->info.shuffled && *count == left)
        source->unchecked = part;
    if (!room.origins)
        return KN_OK;
    return give_origins((frames_read){source, part, index, room.origins}, *count, error);
}

/* A shuffle needs every frame at hand, so it finds a fault before it gives any. */
static kn_status load_parts(kn_source *source, kn_error *error) {
    for (size_t i = 0; !source->loaded && i < source->part_count; i++) {
        kn_source_inflate_ahead(source, &source->parts[i]);
        if (source->parts[i].reader->frames != KN_ENDLESS)
            KN_TRY(kn_part_finish(&source->parts[i], error));
    }
    source->loaded = true;
    return KN_OK;
}

/* As read_place. It waits for no more than one frame. */
static kn_status read_position(kn_source *source, uint64_t position, kn_room room, size_t *count,
                               kn_error *error) {
    if (atomic_load(&source->context.stop.asked))
        return KN_STOPPED;
    uint64_t place = source->endless ? position : position % source->finite;
    if (source->info.shuffled && place < source->finite) {
        KN_TRY(load_parts(source, error));
        uint64_t pass_start = source->first_sequence + (position - place);
        uint64_t key = kn_key(source->settings.seed, KN_FOR_SHUFFLE, pass_start);
        place = kn_shuffled(key, source->finite, place);
        room.capacity = 1;
    }
    return read_place(source, place, room, count, error);
}

/* Moves the frames that are not blank to the front, and counts them. */
static size_t drop_blanks(uint8_t *frames, size_t count, size_t pixels) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kn_is_blank(frames + i * pixels, pixels))
            memmove(frames + kept++ * pixels, frames + i * pixels, pixels);
    return kept;
}

static kn_status gather_sample(kn_source *source, kn_room room, size_t *count, kn_error *error) {
    uint64_t position = 0;
    while (*count < room.capacity && (source->endless || position < source->finite) &&
           position - *count < MAX_BLANKS) {
        kn_room rest = rest_of(source, room, *count);
        /* So that where the sample gives up does not depend on how a pipe's bytes arrive. */
        rest.capacity = (size_t)KN_MIN(rest.capacity, MAX_BLANKS - (position - *count));
        size_t got;
        KN_TRY(read_position(source, position, rest, &got, error));
        position += got;
        *count += drop_blanks(rest.frames, got, pixels_of(source));
    }
    return KN_OK;
}

static kn_status give_outcome(const kn_source *source, kn_error *error) {
    kn_status status = source->outcome.status;
    if (status == KN_STOPPED)
        return KN_FAIL(error, KN_ENDED, "the source was interrupted");
    return status == KN_OK || status == KN_ENDED ? status : kn_error_copy(error, &source->outcome);
}

kn_status kn_source_sample(kn_source *source, uint8_t *frames, size_t capacity, size_t *count,
                           kn_error *error) {
    *count = 0;
    if (source->reading)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a source is sampled before its first read");
    if (source->outcome.status == KN_OK)
        source->outcome.status =
            gather_sample(source, (kn_room){frames, NULL, capacity}, count, &source->outcome);
    return give_outcome(source, error);
}

static void start_reading(kn_source *source) {
    source->reading = true;
    for (size_t i = 0; i < source->part_count; i++)
        if (source->parts[i].keeping == KN_KEEP_SAMPLE)
            source->parts[i].keeping = KN_KEEP_NOTHING;
}

/* Once the limit is reached nothing is left to wait for, not even a pipe's end. */
static kn_status check_part_end(kn_source *source, kn_error *error) {
    kn_part *part = source->unchecked;
    source->unchecked = NULL;
    bool limited = source->position - source->settings.skip == source->settings.limit;
    if (!part || (limited && part->reader->access == KN_ACCESS_ONCE))
        return KN_OK;
    return kn_part_finish(part, error);
}

typedef struct distortion {
    const kn_source *source;
    uint64_t sequence; /* of the first frame */
    uint8_t *frames;
} distortion;

static size_t distort_range(void *context, size_t first, size_t end) {
    const distortion *self = context;
    const kn_source *source = self->source;
    for (size_t i = first; i < end; i++)
        kn_augment(source->settings.seed, self->sequence + i, source->info.width,
                   source->info.height, self->frames + i * pixels_of(source));
    return end;
}

/* Small pictures share a batch, but no answer waits long for the search of later ones. */
static bool may_go_on(const kn_source *source, uint64_t started) {
    if (source->loaded || !source->is_hurried)
        return true;
    return !source->has_pipe && kn_now() - started < GATHERING;
}

/* Counts the frames that it has put in `room`, whatever it returns. */
static kn_status deliver(kn_source *source, kn_room room, size_t *count, kn_error *error) {
    uint64_t started = source->is_hurried ? kn_now() : 0;
    do {
        KN_TRY(check_part_end(source, error));
        if (source->position >= source->end)
            return KN_ENDED;
        kn_room rest = rest_of(source, room, *count);
        rest.capacity = (size_t)KN_MIN(rest.capacity, source->end - source->position);
        size_t got;
        KN_TRY(read_position(source, source->position, rest, &got, error));
        source->position += got;
        *count += got;
    } while (!*count || (*count < room.capacity && may_go_on(source, started)));
    return KN_OK;
}

kn_status kn_source_read(kn_source *source, uint8_t *frames, kn_origin *origins, size_t capacity,
                         size_t *count, kn_error *error) {
    *count = 0;
    if (!frames || !capacity)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a read needs room for at least one frame");
    if (!source->reading)
        start_reading(source);
    distortion read = {source, source->first_sequence + source->position, frames};
    if (source->outcome.status == KN_OK)
        source->outcome.status =
            deliver(source, (kn_room){frames, origins, capacity}, count, &source->outcome);
    if (source->settings.augment)
        kn_workers_spread(source->context.workers, KN_WORK_DISTORT, *count, DISTORTED_AT_ONCE,
                          distort_range, &read);
    if (*count && source->settings.on_frames)
        source->settings.on_frames(source->settings.context, frames, *count);
    return *count ? KN_OK : give_outcome(source, error);
}

void kn_source_interrupt(kn_source *source) {
    if (source)
        kn_stop_ask(&source->context.stop);
}
