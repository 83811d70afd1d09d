#include "producers/tables/content.h"

#include <inttypes.h>

#include "base/arith.h"
#include "base/error.h"

#define MEMORY (48 * KN_MEBIBYTE) /* MNIST fits */
#define STEP 65536

kn_content kn_content_of(kn_input *input, bool in_order) {
    return (kn_content){.name = input->file.name,
                        .stop = input->file.stop,
                        .input = input,
                        .copies = input->file.pipe || (input->gunzip && !in_order),
                        .copy = {MEMORY, input->file.workers}};
}

kn_content kn_content_empty(const kn_content *beside) {
    return (kn_content){.name = beside->name,
                        .stop = beside->stop,
                        .copies = true,
                        .copy = {MEMORY, beside->copy.workers}};
}

void kn_content_clear(kn_content *content) {
    kn_spool_clear(&content->copy);
}

kn_status kn_content_check_size(const char *name, uint64_t size, kn_error *error) {
    if (size <= KN_MAX_UNPACKED)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_LIMIT, "%s: unpacks to more than %" PRIu64 " bytes", name,
                   KN_MAX_UNPACKED);
}

kn_status kn_content_append(kn_content *content, const uint8_t *bytes, size_t size,
                            kn_error *error) {
    KN_TRY(kn_content_check_size(content->name, content->copy.size + size, error));
    return kn_spool_append(&content->copy, bytes, size, content->name, error);
}

static kn_status copy_past(kn_content *content, uint64_t offset, kn_error *error) {
    uint8_t bytes[STEP];
    while (content->copy.size <= offset) {
        size_t got;
        if (!content->input)
            return KN_ENDED;
        KN_TRY(kn_input_read(content->input, content->copy.size, 1, bytes, STEP, &got, error));
        KN_TRY(kn_content_append(content, bytes, got, error));
    }
    return KN_OK;
}

kn_status kn_content_measure(kn_content *content, uint64_t *size, kn_error *error) {
    kn_status status = content->copies ? copy_past(content, UINT64_MAX, error) : KN_ENDED;
    *size = content->copies ? content->copy.size : content->input->file.size;
    return status == KN_ENDED ? KN_OK : status;
}

kn_status kn_content_read_some(kn_content *content, uint64_t offset, uint8_t *bytes, size_t most,
                               size_t *got, kn_error *error) {
    if (atomic_load(&content->stop->asked))
        return KN_STOPPED;
    if (!content->copies) {
        if (content->input->gunzip)
            KN_TRY(kn_content_check_size(content->name, offset, error));
        return kn_input_read(content->input, offset, 1, bytes, most, got, error);
    }
    KN_TRY(copy_past(content, offset, error));
    *got = (size_t)KN_MIN(most, content->copy.size - offset);
    return kn_spool_read(&content->copy, offset, bytes, *got, error);
}

kn_status kn_content_read(kn_content *content, uint64_t offset, uint8_t *bytes, size_t size,
                          kn_error *error) {
    for (size_t done = 0, got = 0; done < size; done += got) {
        kn_status status =
            kn_content_read_some(content, offset + done, bytes + done, size - done, &got, error);
        if (status == KN_ENDED)
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: is cut off", content->name);
        KN_TRY(status);
    }
    return KN_OK;
}
