#include "cli/session/input.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/session/stop.h"
#include "display/text.h"

bool is_pen(const char *name) {
    return strcmp(name, "pen") == 0;
}

bool is_standard_stream(const char *name) {
    return name && strcmp(name, "-") == 0;
}

const char *input_title(const char *name) {
    return is_standard_stream(name) ? "standard input" : name;
}

static outcome allocate_parts(input *in, size_t count) {
    *in = (input){.parts = calloc(count, sizeof *in->parts), .count = count};
    return in->parts ? DONE : FAIL_MEMORY();
}

outcome input_plan(input *in, const options *given) {
    if (given->operands.count == 0)
        return MISUSE("name a source: a picture, a folder, a video, a camera, a data file, - for "
                      "standard input, or pen");
    TRY(allocate_parts(in, given->operands.count));
    size_t paired = 0, from_stdin = is_standard_stream(given->condition);
    for (size_t i = 0; i < in->count; i++) {
        kn_source_part *part = &in->parts[i];
        part->name = given->operands.items[i];
        if (!is_pen(part->name) && paired < given->labels.count)
            part->labels = given->labels.items[paired++];
        from_stdin += is_standard_stream(part->name) + is_standard_stream(part->labels);
    }
    if (paired < given->labels.count)
        return MISUSE("--labels %s has no file of frames to go with", given->labels.items[paired]);
    return from_stdin > 1 ? MISUSE("standard input (-) can be read only once") : DONE;
}

outcome input_plan_one(input *in, const char *name) {
    TRY(allocate_parts(in, 1));
    in->parts[0].name = name;
    return DONE;
}

void input_tell(void *context, kn_notice kind, const char *message) {
    (void)context;
    if (kind == KN_NOTICE_CHOICE)
        note("%s", message);
    else
        say("%s: %s", kind == KN_NOTICE_SKIPPED ? "skipped" : "warning", message);
}

static void note_no_digits(const input *in, const kn_origin *origin) {
    const char *name = input_title(kn_source_origin_name(in->source, origin));
    if (origin->flags & KN_FROM_PAGES)
        note("%s, page %" PRIu64 ": no digits found", name,
             kn_source_origin_page(in->source, origin));
    else
        note("%s: no digits found", name);
}

static void stop_for_memory(input *in) {
    (void)FAIL_MEMORY();
    in->has_failed = true;
    kn_source_interrupt(in->source);
}

static void see_picture(void *context, const kn_picture *picture, const kn_origin *origin) {
    input *in = context;
    logged_picture seen = {.origin = *origin};
    seen.time = kn_source_picture_time(in->source, &seen.is_on_clock);
    if (in->log && !picture_log_add(in->log, &seen))
        stop_for_memory(in);
    if (!origin->digits && !(origin->flags & KN_FROM_VIDEO) && !in->has_fields)
        note_no_digits(in, origin);
    if (in->annotator)
        annotator_keep(in->annotator, picture, origin);
}

static void see_frames(void *context, const uint8_t *frames, size_t count) {
    input *in = context;
    if (in->seen.frames)
        sheet_add(&in->seen, frames, count);
    if (in->ranking && !ranking_add(in->ranking, frames, count))
        stop_for_memory(in);
}

outcome input_keep_log(input *in, const kn_source_settings *settings) {
    return (in->log = picture_log_open(settings)) ? DONE : FAIL_MEMORY();
}

outcome input_open(input *in, kn_source_settings settings, const kn_network *network) {
    settings.seed = network->seed;
    settings.width = network->width;
    settings.height = network->height;
    settings.threshold = network->threshold;
    settings.on_notice = input_tell;
    settings.on_picture = see_picture;
    settings.on_frames = see_frames;
    settings.context = in;
    in->workers = settings.workers;
    in->has_fields = settings.fields;
    stop_watch(&in->source);
    kn_error error;
    kn_status status = kn_source_open(in->parts, in->count, &settings, &in->source, &error);
    TRY(stop_check(status, &error));
    in->info = input_now(in);
    return DONE;
}

outcome input_check_size(const input *in, const kn_network *network, const char *owner) {
    if (in->info.width == network->width && in->info.height == network->height)
        return DONE;
    return FAIL("%s has frames of %ux%u pixels, but %s is for %ux%u; --normalise would fit them",
                input_title(in->parts[0].name), in->info.width, in->info.height, owner,
                network->width, network->height);
}

outcome input_check_pictures(const input *in, const options *given) {
    const char *flag = given->pictures.readings ? "--readings"
                       : given->source.fields   ? "a field"
                       : given->source.pattern  ? "--pattern"
                                                : NULL;
    for (size_t i = 0; flag && i < in->count; i++)
        if (!input_part(in, i).has_pictures)
            return MISUSE("%s is for pictures and video, but %s holds frames of one digit each",
                          flag, input_title(input_part(in, i).name));
    return DONE;
}

kn_part_info input_part(const input *in, size_t part) {
    kn_part_info info;
    kn_source_describe_part(in->source, (uint32_t)part, &info, sizeof info);
    return info;
}

kn_source_info input_now(const input *in) {
    kn_source_info info = {0};
    if (in->source)
        kn_source_describe(in->source, &info, sizeof info);
    return info;
}

outcome input_check_skipped(uint64_t skipped) {
    return skipped
               ? FAIL("skipped %s, named above; the rest was read", counted(skipped, "item").text)
               : DONE;
}

void input_close(input *in) {
    annotator_close(in->annotator);
    sheet_close(&in->seen);
    stop_unwatch(&in->source);
    kn_source_close(in->source);
    ranking_close(in->ranking);
    picture_log_close(in->log);
    free(in->parts);
    *in = (input){0};
}
