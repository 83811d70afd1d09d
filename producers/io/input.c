#include "producers/io/input.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"

bool kn_input_is_direct(const kn_input *input) {
    return !input->file.pipe && !input->gunzip;
}

/* Reads on to `most` bytes, but waits only until there are `least`. Whatever stops it is kept in
 * `end`, so that the bytes before a fault can be delivered first. */
static size_t advance(kn_input *input, uint8_t *bytes, size_t least, size_t most) {
    size_t done = 0;
    for (size_t got = 1; done < most && got && input->end.status == KN_OK; done += got) {
        bool wait = done < least || !input->file.pipe;
        input->end.status =
            input->gunzip
                ? kn_gunzip_read(input->gunzip, bytes + done, most - done, wait, &got, &input->end)
                : kn_file_read(&input->file, input->position, bytes + done, most - done, wait, &got,
                               &input->end);
        input->position += got;
    }
    return done;
}

static kn_status report_end(const kn_input *input, kn_error *error) {
    kn_status status = input->end.status;
    return status == KN_ENDED || status == KN_STOPPED ? status : kn_error_copy(error, &input->end);
}

static void restart_at(kn_input *input, uint64_t position) {
    input->position = position;
    input->recent_size = 0;
    input->end.status = KN_OK;
}

static kn_status read_head(kn_input *input, kn_error *error) {
    size_t size = advance(input, input->head, KN_GZIP_MAGIC_BYTES, KN_GZIP_MAGIC_BYTES);
    if (kn_is_gzip(input->head, size)) {
        KN_TRY(kn_gunzip_open(&input->file, &input->gunzip, error));
        restart_at(input, 0);
        size = 0;
    }
    size += advance(input, input->head + size, KN_HEAD_BYTES - size, KN_HEAD_BYTES - size);
    if (size < KN_HEAD_BYTES && input->end.status != KN_ENDED)
        return report_end(input, error);
    if (!size)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is empty", input->file.name);
    memcpy(input->recent, input->head, size);
    input->head_size = input->recent_size = size;
    return KN_OK;
}

kn_status kn_input_open(const char *path, kn_stop *stop, kn_input **input, kn_error *error) {
    kn_input *made = calloc(1, sizeof *made);
    if (!made)
        return KN_FAIL_MEMORY(error, "a file");
    kn_status status = kn_file_open(&made->file, path, stop, error);
    if (status == KN_OK)
        status = read_head(made, error);
    if (status == KN_OK)
        *input = made;
    else
        kn_input_close(made);
    return status;
}

void kn_input_close(kn_input *input) {
    if (!input)
        return;
    kn_gunzip_close(input->gunzip);
    kn_file_close(&input->file);
    free(input);
}

size_t kn_input_peek(kn_input *input, uint8_t *bytes, size_t most) {
    size_t wanted = most - KN_MIN(most, input->recent_size);
    input->recent_size += advance(input, input->recent + input->recent_size, wanted, wanted);
    size_t size = KN_MIN(most, input->recent_size);
    memcpy(bytes, input->recent, size);
    return size;
}

/* Leaves `offset` at `position` or among the recent bytes. */
static kn_status seek(kn_input *input, uint64_t offset, kn_error *error) {
    if (kn_input_is_direct(input)) {
        restart_at(input, offset);
    } else if (offset < input->position - input->recent_size) {
        if (input->file.pipe)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "%s: a pipe cannot be read again",
                           input->file.name);
        kn_gunzip_rewind(input->gunzip);
        restart_at(input, 0);
    }
    while (input->position < offset) {
        size_t unwanted = (size_t)KN_MIN(offset - input->position, sizeof input->recent);
        input->recent_size = 0;
        if (advance(input, input->recent, unwanted, unwanted) < unwanted)
            return report_end(input, error);
    }
    return KN_OK;
}

kn_status kn_input_read(kn_input *input, uint64_t offset, size_t size, uint8_t *records,
                        size_t capacity, size_t *count, kn_error *error) {
    *count = 0;
    KN_TRY(seek(input, offset, error));
    size_t most = size * capacity, behind = (size_t)(input->position - offset);
    size_t done = KN_MIN(behind, most);
    memcpy(records, input->recent + input->recent_size - behind, done);
    if (done < most) {
        done += advance(input, records + done, done < size ? size - done : 0, most - done);
        input->recent_size = done % size;
        memcpy(input->recent, records + done - input->recent_size, input->recent_size);
    }
    *count = done / size;
    return *count ? KN_OK : report_end(input, error);
}
