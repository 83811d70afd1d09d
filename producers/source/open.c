/* Opens a source's parts, checks them against each other, and plans how they are read. */
#include "producers/source/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/system.h"
#include "producers/pictures/searches.h"
#include "producers/source/labels.h"
#include "producers/video/video.h"

/* Memory for kept frames, over all parts; the rest go to temporary files. MNIST fits the first. */
#define MEMORY_FOR_ALL (48 * KN_MEBIBYTE)
#define MEMORY_FOR_SAMPLE (8 * KN_MEBIBYTE)

/* The most that is kept so as not to inflate it again for each pass. */
#define MEMORY_FOR_PASSES (512 * KN_MEBIBYTE)

static const kn_source_settings defaults = {.size = sizeof defaults,
                                            .limit = KN_ENDLESS,
                                            .passes = 1,
                                            .width = 28,
                                            .height = 28,
                                            .reconnect_ms = 30000,
                                            .threshold = 100};

void kn_source_defaults(kn_source_settings *settings, size_t size) {
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

static kn_status take_settings(kn_source_settings *ours, const kn_source_settings *theirs,
                               kn_error *error) {
    *ours = defaults;
    KN_TRY(kn_settings_take(ours, sizeof *ours, theirs, error));
    if (!ours->passes)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "passes must be at least 1");
    if (ours->shuffle > KN_SHUFFLE_ALWAYS)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "shuffle is %" PRIu32 ", which is not a kn_shuffle",
                       ours->shuffle);
    if (ours->normalise > KN_NORMALISE_ALWAYS || ours->label_column > KN_COLUMN_LAST)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "normalise or label_column is out of range");
    if (ours->raw_format && !ours->raw_width && !ours->raw_height)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a raw pixel format needs the size of the raw pictures too");
    if (!ours->camera_width != !ours->camera_height)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a camera's size needs both a width and a height");
    if (ours->tls_check > KN_TLS_NO_VERIFY)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "tls_check is %" PRIu32 ", which is not a kn_tls_check", ours->tls_check);
    if (ours->reserved)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a source's reserved setting must be 0");
    return KN_OK;
}

static bool is_pen(const kn_source_part *part) {
    return strcmp(part->name, "pen") == 0;
}

static kn_status check_names(const kn_source_part *parts, size_t count, kn_error *error) {
    if (!parts || !count)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a source needs at least one part");
    for (const kn_source_part *part = parts; part < parts + count; part++) {
        if (!part->name || !*part->name || (part->labels && !*part->labels))
            return KN_FAIL(error, KN_ERR_ARGUMENT, "a file's name is empty");
        if (is_pen(part) && part->labels)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "%s: pen has its own labels, and takes no file",
                           kn_file_name(part->labels));
        if (is_pen(part) && part + 1 < parts + count)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "pen never ends, so it must come last");
    }
    return KN_OK;
}

/* Each part's images, then its labels. NULL where there is no file. */
static const char *nth_path(const kn_source_part *parts, size_t n) {
    const kn_source_part *part = &parts[n / 2];
    if (n % 2)
        return part->labels;
    return is_pen(part) ? NULL : part->name;
}

static bool identify_nth(const kn_source_part *parts, size_t n, kn_pipe_id *id) {
    return nth_path(parts, n) && kn_file_identify_pipe(nth_path(parts, n), id);
}

static kn_status check_pipes(const kn_source_part *parts, size_t count, kn_error *error) {
    for (size_t n = 0; n < 2 * count; n++) {
        if (nth_path(parts, n))
            KN_TRY(kn_file_check_inherited(nth_path(parts, n), error));
        kn_pipe_id id, other;
        if (!identify_nth(parts, n, &id))
            continue;
        for (size_t earlier = 0; earlier < n; earlier++)
            if (identify_nth(parts, earlier, &other) && memcmp(&id, &other, sizeof id) == 0)
                return KN_FAIL(error, KN_ERR_ARGUMENT,
                               "%s: is named twice, but can be read only once",
                               kn_file_name(nth_path(parts, n)));
    }
    return KN_OK;
}

static kn_status open_reader(kn_source *source, const kn_source_part *named, kn_reader **reader,
                             kn_error *error) {
    kn_context *context = &source->context;
    if (is_pen(named))
        return kn_pen_reader_open(context, source->first_sequence + source->finite, reader, error);
    KN_TRY(kn_reader_open(named->name, context, reader, error));
    return kn_reader_fit(context, reader, error);
}

static kn_status check_same_size(const kn_reader *reader, const kn_reader *first, kn_error *error) {
    if (reader->width == first->width && reader->height == first->height)
        return KN_OK;
    return KN_FAIL(
        error, KN_ERR_FORMAT,
        "%s: its frames are %" PRIu32 "x%" PRIu32 ", but those of %s are %" PRIu32 "x%" PRIu32,
        reader->name, reader->width, reader->height, first->name, first->width, first->height);
}

/* Reads an uncounted part to its end, and keeps it. `purpose` says what needs the count. */
static kn_status count_part(const kn_source *source, kn_part *part, const char *purpose,
                            kn_error *error) {
    if (part->reader->frames != KN_UNCOUNTED)
        return KN_OK;
    if (part->reader->is_real_time)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "%s: is live, and so cannot have %s",
                       part->reader->name, purpose);
    kn_part_keep(part, KN_KEEP_ALL, MEMORY_FOR_ALL / source->part_count);
    return kn_part_finish(part, error);
}

static void finish_table(kn_source *source) {
    kn_join_report(&source->table, &source->context);
    kn_label_table_clear(&source->table);
}

/* The part is the one that is being opened. */
static kn_status count_for_labels(void *owner, kn_error *error) {
    kn_source *source = owner;
    kn_part *part = &source->parts[source->context.part];
    part->has_label_list = true;
    return count_part(source, part, "a file of labels", error);
}

/* Without a path, from the table of an earlier part. */
static kn_status take_label_file(kn_source *source, const char *path, kn_part *part,
                                 kn_error *error) {
    kn_reader *reader = part->reader;
    kn_label_load load = {&source->labels,  &source->table,   reader,
                          &source->context, count_for_labels, source};
    reader->own_labels = 0;
    reader->is_sorted = false;
    if (reader->has_pictures)
        ((kn_feed *)reader)->is_labelled = true;
    if (path)
        return kn_label_file_load(&load, path, part, error);
    if (source->table.holds_readings)
        return kn_join_readings(&source->table, part, &source->context, error);
    KN_TRY(count_for_labels(source, error));
    return kn_join_further(&source->table, part, &source->labels, &source->context, error);
}

static kn_status take_labels(kn_source *source, const char *path, kn_part *part, kn_error *error) {
    kn_reader *reader = part->reader;
    part->first_label = source->labels.codes.size;
    if (path)
        finish_table(source);
    if (path || kn_join_reaches(&source->table, part)) {
        KN_TRY(take_label_file(source, path, part, error));
    } else if (reader->labels) {
        part->has_label_list = true;
        return kn_labels_append_all(&source->labels, reader->labels, reader->name, error);
    }
    return kn_labels_adopt(&source->labels, reader, part->own_codes, error);
}

static kn_status open_part(kn_source *source, const kn_source_part *named, kn_part *part,
                           kn_error *error) {
    if (!(part->name = kn_address_without_password(named->name)))
        return KN_FAIL_MEMORY(error, "a file's name");
    source->context.part = (uint32_t)(part - source->parts);
    part->kept.workers = source->context.workers;
    source->context.label_path = named->labels;
    KN_TRY(open_reader(source, named, &part->reader, error));
    const kn_reader *reader = part->reader;
    KN_TRY(check_same_size(reader, source->parts[0].reader, error));
    source->context.width = reader->width;
    source->context.height = reader->height;
    source->has_pipe |= reader->access == KN_ACCESS_ONCE && !reader->is_at_hand;
    source->is_hurried |= reader->access == KN_ACCESS_ONCE;
    KN_TRY(take_labels(source, named->labels, part, error));
    if (reader->is_real_time && source->settings.passes > 1)
        KN_TRY(count_part(source, part, "several passes", error));
    source->finite += kn_reader_is_counted(reader) ? reader->frames : 0;
    /* No read will ever come to a part without frames. */
    return reader->frames ? KN_OK : kn_part_finish(part, error);
}

/* A video file that is paced is live too, but it has an end. */
static void warn_of_unreached(kn_source *source) {
    for (size_t i = 0; i + 1 < source->part_count; i++) {
        const kn_part *part = &source->parts[i];
        size_t later = source->part_count - i - 2;
        if (!part->reader->is_real_time || !(kn_is_url(part->name) || kn_is_camera(part->name)))
            continue;
        kn_notify(&source->context, KN_NOTICE_WARNING,
                  "%s: is live, so %s%s will not be read unless it ends; sources are read one "
                  "after another, so give each live one a run of its own",
                  part->name, kn_file_name(part[1].name), later ? " and what follows" : "");
        return;
    }
}

/* So that the workers go on from one part's pictures to the next one's. */
static void link_feeds(kn_source *source) {
    for (kn_part *part = source->parts; part + 1 < source->parts + source->part_count; part++)
        if (part->reader->has_pictures && part[1].reader->has_pictures)
            ((kn_feed *)part->reader)->following = (kn_feed *)part[1].reader;
}

static void summarise(kn_source *source) {
    kn_source_info *info = &source->info;
    info->width = source->context.width;
    info->height = source->context.height;
    info->labels = source->labels.count;
    info->labelled = 1;
    info->has_readings = source->context.has_readings;
    info->sorted = kn_labels_sorted(&source->labels);
    for (kn_part *part = source->parts; part < source->parts + source->part_count; part++) {
        info->labelled &= kn_part_is_labelled(part);
        info->sorted |= part->reader->is_sorted && info->labels > 1;
        info->has_pictures |= part->reader->has_pictures;
        info->live |= part->reader->is_real_time;
    }
}

static kn_status plan_order(kn_source *source, kn_error *error) {
    uint32_t shuffle = source->settings.shuffle;
    bool is_wanted = shuffle == KN_SHUFFLE_ALWAYS ||
                     (shuffle == KN_SHUFFLE_SORTED && source->info.sorted && !source->has_pipe);
    for (size_t i = 0; is_wanted && i < source->part_count; i++)
        KN_TRY(count_part(source, &source->parts[i], "a shuffle", error));
    kn_source_lay_out(source, source->parts);
    source->info.shuffled = is_wanted && source->finite;
    return KN_OK;
}

static kn_status plan_range(kn_source *source, kn_error *error) {
    const kn_source_settings *settings = &source->settings;
    if (!source->endless && source->finite > (KN_UNCOUNTED - 1) / settings->passes)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "%" PRIu32 " passes are more frames than can be counted", settings->passes);
    source->position = KN_MIN(settings->skip, source->end);
    source->info.frames = source->end - source->position;
    if (source->parts[source->part_count - 1].reader->frames == KN_ENDLESS)
        source->info.frames = settings->limit == KN_ENDLESS ? KN_ENDLESS : source->info.frames;
    else if (source->endless)
        source->info.frames = KN_UNCOUNTED;
    return KN_OK;
}

static bool is_gzip_file(const kn_reader *reader) {
    return reader->gunzip && reader->access == KN_ACCESS_FORWARD;
}

/* Gzip files that are read more than once are inflated only once, if all of them fit. */
static void plan_cache(kn_source *source) {
    if (source->endless || source->end - source->position <= source->finite)
        return;
    uint64_t bytes = 0;
    for (const kn_part *part = source->parts; part < source->parts + source->part_count; part++)
        if (is_gzip_file(part->reader))
            bytes += part->reader->frames * part->reader->width * part->reader->height;
    if (!bytes || bytes > KN_MIN(MEMORY_FOR_PASSES, kn_free_memory() / 4))
        return;
    for (kn_part *part = source->parts; part < source->parts + source->part_count; part++)
        if (is_gzip_file(part->reader))
            kn_part_keep(part, KN_KEEP_ALL, MEMORY_FOR_PASSES);
}

/* A shuffle of plain files costs a system call a frame, so they too are kept if all fits. */
static kn_keeping keeping_for(const kn_source *source, const kn_reader *reader) {
    bool fits = source->finite <= MEMORY_FOR_ALL / ((size_t)reader->width * reader->height);
    if (reader->frames == KN_ENDLESS)
        return KN_KEEP_NOTHING;
    if (source->info.shuffled && (fits || reader->access != KN_ACCESS_ANY))
        return KN_KEEP_ALL;
    if (reader->access != KN_ACCESS_ONCE)
        return KN_KEEP_NOTHING;
    bool comes_again = source->info.frames == KN_UNCOUNTED
                           ? source->settings.passes > 1
                           : !source->endless && source->end > source->finite;
    return comes_again ? KN_KEEP_ALL : KN_KEEP_SAMPLE;
}

/* Each part's share of the memory follows its share of the frames that may be kept. An uncounted
 * part gets an even share, and one that was counted by reading it has its share already. */
static void plan_keeping(kn_source *source) {
    double frames = 0;
    for (kn_part *part = source->parts; part < source->parts + source->part_count; part++)
        if (kn_reader_is_counted(part->reader) && keeping_for(source, part->reader))
            frames += (double)part->reader->frames;
    for (kn_part *part = source->parts; part < source->parts + source->part_count; part++) {
        kn_keeping keeping = keeping_for(source, part->reader);
        double memory = keeping == KN_KEEP_ALL ? MEMORY_FOR_ALL : MEMORY_FOR_SAMPLE;
        double share = kn_reader_is_counted(part->reader)
                           ? (double)part->reader->frames / KN_MAX(frames, 1)
                           : 1 / (double)source->part_count;
        if (keeping != KN_KEEP_NOTHING && part->keeping == KN_KEEP_NOTHING)
            kn_part_keep(part, keeping, (size_t)(memory * share));
    }
}

static kn_status open_parts(kn_source *source, const kn_source_part *parts, size_t count,
                            kn_error *error) {
    source->parts = calloc(count, sizeof *source->parts);
    if (!source->parts)
        return KN_FAIL_MEMORY(error, "a source's parts");
    source->part_count = source->context.part_count = count;
    for (size_t i = 0; i < count; i++)
        KN_TRY(open_part(source, &parts[i], &source->parts[i], error));
    source->context.label_path = NULL;
    link_feeds(source);
    finish_table(source);
    warn_of_unreached(source);
    summarise(source);
    KN_TRY(plan_order(source, error));
    KN_TRY(plan_range(source, error));
    plan_keeping(source);
    plan_cache(source);
    kn_source_inflate_ahead(source, source->parts);
    return KN_OK;
}

kn_status kn_source_open(const kn_source_part *parts, size_t count,
                         const kn_source_settings *settings, kn_source **source, kn_error *error) {
    kn_source_settings taken;
    *source = NULL;
    KN_TRY(take_settings(&taken, settings, error));
    KN_TRY(check_names(parts, count, error));
    KN_TRY(check_pipes(parts, count, error));
    kn_source *made = calloc(1, sizeof *made);
    if (!made)
        return KN_FAIL_MEMORY(error, "a source");
    made->settings = taken;
    made->first_sequence = taken.sequence - taken.skip;
    kn_labels_init(&made->labels);
    kn_status status = kn_context_open(&made->context, &made->settings, error);
    if (status == KN_OK) {
        /* Before any wait, so that a signal handler can interrupt it. */
        *(kn_source *volatile *)source = made;
        status = open_parts(made, parts, count, error);
    }
    if (status == KN_STOPPED)
        status = KN_FAIL(error, KN_ENDED, "%s: interrupted while it was being opened",
                         kn_file_name(made->parts[made->context.part].name));
    if (status != KN_OK) {
        *(kn_source *volatile *)source = NULL;
        kn_source_close(made);
    }
    return status;
}

void kn_source_close(kn_source *source) {
    if (!source)
        return;
    kn_searches_close(&source->context);
    for (size_t i = 0; i < source->part_count; i++)
        kn_part_close(&source->parts[i]);
    free(source->parts);
    kn_labels_clear(&source->labels);
    kn_label_table_clear(&source->table);
    kn_context_close(&source->context);
    free(source);
}
