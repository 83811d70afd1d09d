#include "producers/arrays/reader.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/arrays/array.h"
#include "producers/arrays/convert.h"
#include "producers/arrays/scale.h"

enum { BETWEEN_SURVEYS = 16384 }; /* frames */
enum { INVERTING = KN_LOOKS_TRANSPOSED + 1, UNUSED_SETTINGS };

typedef struct converter {
    kn_reader base;
    kn_reader *inner;
    kn_context *context;
    kn_conversion conversion;
    bool is_normalised; /* afterwards, which takes any paper and ink */
    bool has_surveyed;
    uint64_t until_survey; /* frames */
} converter;

kn_status kn_array_settings_of_source(const kn_source_settings *source, kn_array_settings *settings,
                                      kn_error *error) {
    kn_array_settings given;
    kn_array_defaults(&given, sizeof given);
    given.value_low = source->value_low;
    given.value_high = source->value_high;
    given.ink = source->ink;
    given.transpose = source->transpose;
    given.threshold = source->threshold;
    given.model_ink = source->model_ink;
    given.workers = source->workers;
    return kn_array_settings_take(settings, &given, error);
}

/* A source says each thing once, however many parts it has. `news` is one of those above, or a
 * kn_finding. */
static bool is_news(kn_context *context, unsigned news) {
    bool is_told = context->told >> news & 1;
    context->told |= 1u << news;
    return !is_told;
}

kn_status kn_warn_of_unused_settings(kn_context *context, const kn_reader *reader,
                                     kn_error *error) {
    kn_array_settings settings;
    KN_TRY(kn_array_settings_of_source(context->settings, &settings, error));
    if ((settings.transpose == KN_TRANSPOSE_YES || kn_scale_is_declared(&settings)) &&
        is_news(context, UNUSED_SETTINGS))
        kn_notify(context, KN_NOTICE_WARNING,
                  "%s: --transpose and --value-range apply to files of frames, not to pictures",
                  reader->name);
    return KN_OK;
}

/* Only a file's start can look transposed: later on, sorted letters may all be wide. */
static void conclude_survey(converter *self) {
    kn_conversion *conversion = &self->conversion;
    kn_finding finding = kn_survey_finding(&conversion->survey, &conversion->settings);
    bool counts = finding == KN_LOOKS_TRANSPOSED ? !self->has_surveyed : !self->is_normalised;
    if (finding != KN_LOOKS_RIGHT && counts && is_news(self->context, finding))
        kn_notify(self->context, KN_NOTICE_WARNING, "%s: %s", self->base.name,
                  kn_finding_warning(finding, KN_SPELL_FLAG));
    conversion->survey = (kn_survey){0};
    self->has_surveyed = true;
    self->until_survey = BETWEEN_SURVEYS;
}

/* `end` follows the last frame that was read. */
static void tell(converter *self, uint64_t end) {
    uint64_t surveyed = self->conversion.survey.frames;
    bool is_last = end >= self->base.frames || end >= self->context->settings->limit;
    if (surveyed >= KN_SURVEY_FRAMES || (surveyed && is_last && !self->has_surveyed))
        conclude_survey(self);
    if (self->conversion.has_inverted && is_news(self->context, INVERTING))
        kn_notify(self->context, KN_NOTICE_CHOICE, "%s: frames that are dark on light are inverted",
                  self->base.name);
}

static kn_status read_frames(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    converter *self = (converter *)reader;
    kn_status status = self->inner->read(self->inner, index, room, count, error);
    reader->frames = self->inner->frames;
    if (status != KN_OK) {
        if (status == KN_ENDED)
            tell(self, reader->frames);
        return status;
    }
    const uint8_t *frames;
    KN_TRY(kn_convert(&self->conversion, room.frames, *count, room.frames, !self->until_survey,
                      &frames, error));
    self->until_survey -= KN_MIN(self->until_survey, *count);
    tell(self, index + *count);
    return KN_OK;
}

static void close_reader(kn_reader *reader) {
    converter *self = (converter *)reader;
    self->inner->close(self->inner);
    free(self);
}

static void fit_settings(const kn_reader *file, bool is_normalised, kn_array_settings *settings) {
    bool swaps = settings->transpose == KN_TRANSPOSE_YES;
    settings->width = swaps ? file->height : file->width;
    settings->height = swaps ? file->width : file->height;
    if (file->is_table)
        settings->threshold = KN_MAX(settings->threshold, KN_SMALL_VALUE);
    if (file->is_scaled) {
        settings->value_low = 0;
        settings->value_high = UINT8_MAX;
    }
    if (is_normalised)
        settings->model_ink = KN_INK_AUTO;
}

kn_status kn_reader_convert(kn_context *context, kn_reader **reader, bool is_normalised,
                            kn_error *error) {
    kn_reader *file = *reader;
    kn_array_settings settings;
    KN_TRY(kn_array_settings_of_source(context->settings, &settings, error));
    fit_settings(file, is_normalised, &settings);
    converter *self = malloc(sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "a reader");
    *self = (converter){
        .base = *file, .inner = file, .context = context, .is_normalised = is_normalised};
    kn_axis all[] = {
        {1, (ptrdiff_t)file->width * file->height}, {file->height, file->width}, {file->width, 1}};
    kn_conversion_plan(&self->conversion, &settings, KN_DTYPE_BYTE, all, KN_COUNT(all));
    self->conversion.inverts_white = file->is_table;
    self->base.read = read_frames;
    self->base.close = close_reader;
    self->base.width = settings.width;
    self->base.height = settings.height;
    *reader = &self->base;
    return KN_OK;
}
