#include "producers/source/reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/fields/fields.h"
#include "producers/idx/idx.h"
#include "producers/io/bytes.h"
#include "producers/pictures/searches.h"
#include "producers/recording/recording.h"
#include "producers/source/foreign.h"
#include "producers/tables/tables.h"
#include "producers/video/video.h"
#include "queue/workers.h"
#include "stages/detector.h"

kn_status kn_context_open(kn_context *context, const kn_source_settings *settings,
                          kn_error *error) {
    *context =
        (kn_context){.settings = settings, .width = settings->width, .height = settings->height};
    context->workers = kn_workers_share(settings->workers);
    kn_search_defaults(&context->search, sizeof context->search);
    context->search.detector = kn_detector_share(settings->detector);
    context->search.knows_symbols = settings->knows_symbols;
    context->search.fields = kn_fields_share(settings->fields);
    KN_TRY(kn_stop_open(&context->stop, error));
    KN_TRY(kn_fields_check_model(settings->fields, settings->detector, error));
    if (!settings->pattern)
        return KN_OK;
    KN_TRY(kn_pattern_check(settings->pattern, error));
    context->search.pattern =
        memcpy(context->pattern, settings->pattern, strlen(settings->pattern) + 1);
    return settings->detector ? KN_OK : kn_fail_without_detector("a pattern", error);
}

void kn_context_close(kn_context *context) {
    kn_searches_close(context);
    kn_detector_release((kn_detector *)context->search.detector);
    kn_fields_close((kn_fields *)context->search.fields);
    kn_workers_close(context->workers);
    kn_stop_close(&context->stop);
}

void kn_notify(kn_context *context, kn_notice kind, const char *format, ...) {
    const kn_source_settings *settings = context->settings;
    context->skipped += kind == KN_NOTICE_SKIPPED;
    if (!settings->on_notice)
        return;
    char message[2 * sizeof(kn_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    settings->on_notice(settings->context, kind, message);
}

static kn_status open_recording(kn_input *input, kn_context *context, kn_reader **reader,
                                kn_error *error) {
    KN_TRY(kn_recording_reader_open(input, reader, error));
    kn_recording_reader_excuse_cut(*reader, context);
    (*reader)->kind = "a recording";
    return KN_OK;
}

/* Kinds are told apart by `input->head`. IDX comes last, and refuses what is not its own. */
static kn_status open_by_content(kn_input *input, kn_context *context, kn_reader **reader,
                                 kn_error *error) {
    KN_TRY(kn_foreign_check_head(input, error));
    if (kn_is_recording(input->head, input->head_size))
        return open_recording(input, context, reader, error);
    if (kn_holds_pictures(input))
        return kn_picture_reader_open(input, context, reader, error);
    if (kn_is_video(input))
        return kn_video_file_open(input, context, reader, error);
    if (kn_is_idx(input->head, input->head_size))
        return kn_idx_reader_open(input, reader, error);
    if (kn_raw_is_likely(input))
        return kn_raw_reader_assume(input, context, reader, error);
    KN_TRY(kn_foreign_check(input, error));
    if (kn_table_kind_of(input) != KN_NO_TABLE)
        return kn_table_reader_open(input, context, reader, error);
    return kn_idx_reader_open(input, reader, error);
}

kn_status kn_reader_open(const char *path, kn_context *context, kn_reader **reader,
                         kn_error *error) {
    struct stat facts;
    if (kn_is_url(path) || kn_is_camera(path))
        return kn_video_address_open(path, NULL, context, reader, error);
    if (strcmp(path, "-") != 0 && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode))
        return kn_folder_reader_open(path, context, reader, error);
    if (context->settings->raw_width || context->settings->raw_height)
        return kn_raw_reader_open(path, context, reader, error);
    kn_input *input;
    KN_TRY(kn_input_open(path, &context->stop, &input, error));
    input->file.workers = context->workers;
    kn_status status = open_by_content(input, context, reader, error);
    if (status != KN_OK)
        kn_input_close(input);
    return status;
}

kn_status kn_reader_finish(kn_reader *reader, kn_error *error) {
    size_t count;
    kn_status status = reader->read(reader, reader->frames, (kn_room){0}, &count, error);
    return status == KN_ENDED ? KN_OK : status;
}

kn_status kn_reader_check_sides(const char *name, uint32_t width, uint32_t height,
                                kn_error *error) {
    if (KN_MIN(width, height) >= KN_MIN_SIDE && KN_MAX(width, height) <= KN_MAX_SIDE)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_LIMIT,
                   "%s: its frames are %" PRIu32 "x%" PRIu32 "; each side must be %d to %d pixels",
                   name, width, height, KN_MIN_SIDE, KN_MAX_SIDE);
}
