#include "pipeline/record/recorded_run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/sized.h"
#include "pipeline/model/format.h"

kn_status kn_recorded_model_check(const kn_recording *recording, kn_model *model, kn_error *error) {
    const kn_recording_header *header = &recording->header;
    if (header->kind == KN_RECORDED_FRAMES)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "%s: holds frames alone, and no run to replay",
                       recording->name);
    KN_TRY(kn_model_take_earlier_bundled(model, header->model_hash, error));
    uint64_t hash = kn_model_hash(model);
    if (hash != header->model_hash || model->sequence != header->sequence)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "%s: starts from the model with model_hash %016" PRIx64
                       " at sequence %" PRIu64 ", but this one has %016" PRIx64 " at %" PRIu64,
                       recording->name, header->model_hash, header->sequence, hash,
                       model->sequence);
    uint32_t checksum;
    KN_TRY(kn_model_checksum(model, &checksum, error));
    if (checksum != header->model_checksum)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "%s: starts from a model with this model_hash, but with a different lag or "
                       "different weight snapshots",
                       recording->name);
    if (header->width != model->plan.width || header->height != model->plan.height ||
        header->levels != model->plan.levels)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: its frames do not fit its model",
                       recording->name);
    return KN_OK;
}

kn_status kn_recorded_settings(const kn_recording_header *header, const kn_pipeline_settings *asked,
                               kn_pipeline_settings *settings, kn_error *error) {
    kn_pipeline_defaults(settings, sizeof *settings);
    KN_TRY(kn_settings_take(settings, sizeof *settings, asked, error));
    settings->learn = header->kind >= KN_RECORDED_EXACT;
    settings->live = header->kind == KN_RECORDED_LIVE;
    settings->lag = header->lag;
    settings->keep = header->keep;
    settings->no_early = (header->flags & KN_RECORDED_NO_EARLY) != 0;
    settings->stored_frames = header->flags >> KN_RECORDED_STORED_SHIFT;
    settings->explore = (header->flags & KN_RECORDED_EXPLORING) != 0;
    /* What these did is in the entries. */
    settings->guard = KN_GUARD_OFF;
    settings->reward_wait_ms = settings->default_verdict = 0;
    settings->reward_noise = 0;
    return KN_OK;
}

kn_status kn_model_parts_add(kn_model_parts *parts, const kn_recording *recording,
                             const uint8_t *part, kn_error *error) {
    if (parts->size == parts->room) {
        if (parts->room > INT32_MAX)
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: holds a model that is over the size limit",
                           recording->name);
        size_t room = KN_MAX(2 * parts->room, KN_MODEL_PART_BYTES);
        uint8_t *file = realloc(parts->file, room);
        if (!file)
            return KN_FAIL_MEMORY(error, "a recorded model");
        *parts = (kn_model_parts){file, parts->size, room};
    }
    memcpy(parts->file + parts->size, part, KN_MODEL_PART_BYTES);
    parts->size += KN_MODEL_PART_BYTES;
    return KN_OK;
}
