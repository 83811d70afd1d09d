/* What an open source says of itself, and what reading one to its end finds. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/sized.h"
#include "producers/source/label_file.h"
#include "producers/source/source.h"

enum { CHUNK = 32 };

void kn_source_describe(const kn_source *source, kn_source_info *info, size_t size) {
    kn_source_info now = source->info;
    now.pictures = source->context.pictures;
    now.dropped = source->context.dropped;
    now.skipped = source->context.skipped;
    now.reconnections = source->context.reconnections;
    now.readings = source->context.readings;
    now.unaligned = source->context.unaligned;
    kn_sized_give(info, size, &now, sizeof now);
}

void kn_source_describe_part(const kn_source *source, uint32_t part, kn_part_info *info,
                             size_t size) {
    kn_part_info ours = {0};
    if (part < source->part_count) {
        const kn_reader *reader = source->parts[part].reader;
        ours = (kn_part_info){.name = source->parts[part].name,
                              .kind = reader->kind,
                              .labelled = kn_part_is_labelled(&source->parts[part]),
                              .has_pictures = reader->has_pictures,
                              .is_one_picture = reader->is_one_picture,
                              .is_video = reader->is_video};
    }
    kn_sized_give(info, size, &ours, sizeof ours);
}

const char *kn_source_origin_name(const kn_source *source, const kn_origin *origin) {
    if (origin->part >= source->part_count)
        return NULL;
    const kn_part *part = &source->parts[origin->part];
    const kn_reader *reader = part->reader;
    return reader->picture_name ? reader->picture_name(reader, origin->picture) : part->name;
}

uint64_t kn_source_origin_page(const kn_source *source, const kn_origin *origin) {
    return origin->part < source->part_count
               ? kn_picture_page(source->parts[origin->part].reader, origin->picture)
               : 0;
}

double kn_source_picture_time(const kn_source *source, uint32_t *is_on_clock) {
    *is_on_clock = source->context.is_on_clock;
    return source->context.picture_time;
}

const char *kn_source_label_name(const kn_source *source, uint32_t label) {
    return label < source->labels.count ? source->labels.classes[label].name : NULL;
}

typedef struct inspector {
    kn_inspection found;
    kn_source_settings theirs;
    kn_source *source;
    uint8_t frames[CHUNK * KN_MAX_RECORD];
} inspector;

static void pass_notice(void *context, kn_notice kind, const char *message) {
    const kn_source_settings *theirs = &((inspector *)context)->theirs;
    if (theirs->on_notice)
        theirs->on_notice(theirs->context, kind, message);
}

static void note_picture(void *context, const kn_picture *picture, const kn_origin *origin) {
    (void)origin;
    inspector *self = context;
    if (self->found.pictures++)
        return;
    self->found.picture_width = picture->width;
    self->found.picture_height = picture->height;
    if (self->source->info.live)
        kn_source_interrupt(self->source);
}

static void name_labels(kn_inspection *found, const kn_labels *labels) {
    found->labels = labels->count;
    for (uint32_t i = 0; i < labels->count; i++)
        memcpy(found->label_names[i], labels->classes[i].name, sizeof found->label_names[i]);
}

static kn_status count_frames(inspector *self, kn_error *error) {
    kn_inspection *found = &self->found;
    kn_origin origins[CHUNK];
    size_t pixels = (size_t)found->width * found->height, count;
    do {
        KN_TRY(kn_source_read(self->source, self->frames, origins, CHUNK, &count, error));
        found->frames += count;
        for (size_t i = 0; i < count; i++) {
            found->blank += kn_is_blank(self->frames + i * pixels, pixels);
            if (origins[i].label != KN_NO_LABEL)
                found->label_frames[origins[i].label]++;
        }
    } while (self->source->info.frames != KN_ENDLESS);
    return KN_OK;
}

static kn_status inspect_frames(inspector *self, kn_error *error) {
    kn_inspection *found = &self->found;
    const kn_source *source = self->source;
    snprintf(found->name, sizeof found->name, "%s", source->parts[0].name);
    snprintf(found->kind, sizeof found->kind, "%s", source->parts[0].reader->kind);
    found->width = source->info.width;
    found->height = source->info.height;
    found->sorted = source->info.sorted;
    name_labels(found, &source->labels);
    kn_status status = count_frames(self, error);
    found->skipped = source->context.skipped;
    return status == KN_ENDED ? KN_OK : status;
}

static bool inspect_labels(inspector *self, const char *path) {
    kn_inspection *found = &self->found;
    kn_labels labels;
    kn_context context;
    kn_labels_init(&labels);
    const char *kind = kn_context_open(&context, &self->theirs, NULL) == KN_OK
                           ? kn_label_file_recognise(&labels, path, &context)
                           : NULL;
    snprintf(found->name, sizeof found->name, "%s", path);
    snprintf(found->kind, sizeof found->kind, "%s", kind ? kind : "");
    found->frames = labels.codes.size;
    found->sorted = kn_labels_sorted(&labels);
    name_labels(found, &labels);
    for (uint32_t i = 0; i < labels.count; i++)
        found->label_frames[i] = labels.classes[i].frames;
    kn_context_close(&context);
    kn_labels_clear(&labels);
    return kind != NULL;
}

static kn_status inspect(inspector *self, const kn_source_part *part,
                         const kn_source_settings *settings, kn_error *error) {
    kn_source_defaults(&self->theirs, sizeof self->theirs);
    KN_TRY(kn_settings_take(&self->theirs, sizeof self->theirs, settings, error));
    kn_source_settings ours = self->theirs;
    ours.on_notice = pass_notice;
    ours.on_picture = note_picture;
    ours.on_frames = NULL;
    ours.context = self;
    kn_status status = kn_source_open(part, 1, &ours, &self->source, error);
    if (status == KN_OK)
        return inspect_frames(self, error);
    kn_pipe_id pipe;
    bool may_be_labels =
        status == KN_ERR_FORMAT && !part->labels && !kn_file_identify_pipe(part->name, &pipe);
    errno = 0;
    if (may_be_labels && inspect_labels(self, part->name))
        return KN_OK;
    return errno == ENOMEM ? KN_FAIL_MEMORY(error, part->name) : status;
}

kn_status kn_source_inspect(const kn_source_part *part, const kn_source_settings *settings,
                            kn_inspection *inspection, size_t size, kn_error *error) {
    inspector *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "a source");
    kn_status status = inspect(self, part, settings, error);
    kn_sized_give(inspection, size, &self->found, status == KN_OK ? sizeof self->found : 0);
    kn_source_close(self->source);
    free(self);
    return status;
}
