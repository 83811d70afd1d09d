#include "net/server/frames/job.h"

#include <stdlib.h>
#include <string.h>

#include "net/wire/ndarray.h"

void kn_job_reader_close(kn_job_reader *reader) {
    kn_framer_close(&reader->framer);
    kn_picture_clear(&reader->picture);
}

kn_job *kn_job_create(kn_requester requester, zmq_msg_t *payload) {
    kn_job *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    job->requester.ref = requester.ref;
    if (requester.route) {
        job->route = *requester.route;
        job->requester.route = &job->route;
    }
    job->tag = KN_NO_TAG;
    zmq_msg_init(&job->payload);
    zmq_msg_move(&job->payload, payload);
    return job;
}

void kn_job_shed_frames(kn_job *job) {
    zmq_msg_close(&job->payload);
    zmq_msg_init(&job->payload);
    kn_bytes_free(&job->converted);
    kn_bytes_free(&job->listed_tags);
    job->frames = job->tags = NULL;
}

void kn_job_free(kn_job *job) {
    kn_job_shed_frames(job);
    kn_annotation_release(job->annotation);
    free(job);
}

static size_t pixels_of(const kn_network *network) {
    return (size_t)network->width * network->height;
}

kn_status kn_job_read_binary(kn_job *job, const kn_job_reader *reader, const kn_wire_header *header,
                             kn_error *error) {
    const kn_network *network = &reader->network;
    job->is_binary = true;
    job->is_packed = header->kind == KN_WIRE_PACKED;
    if (header->width != network->width || header->height != network->height)
        return KN_FAIL(error, KN_ERR_FORMAT, "the frames are %ux%u, but the model is for %ux%u",
                       header->width, header->height, network->width, network->height);
    if (job->is_packed && header->run != reader->run)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the frames were packed for another run: ask 'hello' for the settings");
    job->count = header->count;
    job->frame_bytes = job->is_packed ? kn_packed_bytes(network) : pixels_of(network);
    kn_view payload = kn_view_of(&job->payload);
    KN_TRY(kn_wire_open_payload(header, job->count * (sizeof(uint64_t) + job->frame_bytes), 0,
                                &payload, &job->converted, error));
    job->tags = payload.data;
    job->frames = payload.data + job->count * sizeof(uint64_t);
    return KN_OK;
}

/* --- Pictures --- */

static bool is_frame_size(const kn_network *network, size_t height, size_t width) {
    return height == network->height && width == network->width;
}

static kn_status read_pixel_format(const json_t *header, size_t channels, uint32_t *format,
                                   kn_error *error) {
    const json_t *order = json_object_get(header, "channels");
    const char *name = json_is_string(order) ? json_string_value(order) : "";
    bool is_rgb = strcmp(name, "rgb") == 0;
    if (order && !is_rgb && strcmp(name, "bgr") != 0)
        return KN_FAIL(error, KN_ERR_FORMAT, "channels must be \"bgr\" or \"rgb\"");
    if (channels == 1)
        *format = KN_PIXELS_GREY;
    else if (channels == 3)
        *format = is_rgb ? KN_PIXELS_RGB : KN_PIXELS_BGR;
    else
        *format = is_rgb ? KN_PIXELS_RGBA : KN_PIXELS_BGRA;
    return KN_OK;
}

static kn_status convert_picture(kn_job_reader *reader, const json_t *header,
                                 const kn_ndarray *array, kn_error *error) {
    const kn_network *network = &reader->network;
    size_t channels = array->rank == 3 ? array->shape[2] : 1;
    if (array->rank == 1 || (channels != 1 && channels != 3 && channels != 4))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the shape is neither a picture, (H, W) or (H, W, 1, 3 or 4), nor frames "
                       "for this model, (N, %u, %u)",
                       network->height, network->width);
    uint32_t format;
    KN_TRY(read_pixel_format(header, channels, &format, error));
    return kn_picture_convert(&reader->picture, array->pixels, (uint32_t)array->shape[1],
                              (uint32_t)array->shape[0], 0, format, error);
}

static kn_status decode_picture(kn_job_reader *reader, kn_view payload, kn_error *error) {
    if (!kn_picture_kind(payload.data, payload.size))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the header has no shape, and the payload is no JPEG, PNG, BMP or PNM file");
    return kn_picture_decode(&reader->picture, payload.data, payload.size, "the picture", error);
}

static kn_framing framing_of(const json_t *header) {
    const json_t *single = json_object_get(header, "single");
    if (json_is_string(single) && strcmp(json_string_value(single), "auto") == 0)
        return KN_FRAMING_AUTO;
    return json_is_true(single) ? KN_FRAMING_SINGLE : KN_FRAMING_BY_SIZE;
}

static kn_status find_digits(kn_job *job, kn_job_reader *reader, const json_t *header,
                             const kn_box **boxes, kn_error *error) {
    kn_found found;
    KN_TRY(kn_framer_find(&reader->framer, &reader->picture, framing_of(header),
                          reader->network.width, reader->network.height, &found, error));
    job->is_picture = true;
    kn_job_shed_frames(job);
    kn_bytes_add(&job->converted, found.frames, found.count * job->frame_bytes);
    job->frames = job->converted.data;
    job->count = found.count;
    *boxes = found.boxes;
    return job->converted.failed ? KN_FAIL_MEMORY(error, "the digits") : KN_OK;
}

/* No side of a frame is as short as a picture's channels, so (N, H, W) is never (H, W, C). */
static bool holds_frames(const kn_network *network, const kn_ndarray *array, size_t *count) {
    bool is_flat = array->rank <= 2 && array->shape[array->rank - 1] == pixels_of(network);
    *count = array->rank == (is_flat ? 2 : 3) ? array->shape[0] : 1;
    if (is_flat || array->rank == 1)
        return is_flat;
    return is_frame_size(network, array->shape[array->rank - 2], array->shape[array->rank - 1]);
}

static kn_status read_frames(kn_job *job, kn_job_reader *reader, const json_t *header,
                             const kn_box **boxes, kn_error *error) {
    kn_view payload = kn_view_of(&job->payload);
    if (!json_object_get(header, "shape")) {
        KN_TRY(decode_picture(reader, payload, error));
        return find_digits(job, reader, header, boxes, error);
    }
    kn_ndarray array;
    KN_TRY(kn_ndarray_read(header, payload, &job->converted, &array, error));
    if (!holds_frames(&reader->network, &array, &job->count)) {
        KN_TRY(convert_picture(reader, header, &array, error));
        return find_digits(job, reader, header, boxes, error);
    }
    if (job->count > KN_MAX_RECORDS)
        return KN_FAIL(error, KN_ERR_LIMIT, "a message may hold %d frames, not %zu", KN_MAX_RECORDS,
                       job->count);
    job->frames = array.pixels;
    return KN_OK;
}

/* --- Tags --- */

static bool is_whole(const json_t *value) {
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

/* imagezmq's `msg` is most often text, so "17" counts as 17 for a judge that wants a number. */
static uint64_t number_of(const json_t *tag) {
    if (is_whole(tag))
        return (uint64_t)json_integer_value(tag);
    const char *text = json_is_string(tag) ? json_string_value(tag) : "";
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits < 20 && !text[digits] ? strtoull(text, NULL, 10) : KN_NO_TAG;
}

static kn_status read_tag_list(kn_job *job, const json_t *list, kn_error *error) {
    bool is_valid = json_is_array(list) && json_array_size(list) == job->count;
    for (size_t i = 0; is_valid && i < job->count; i++) {
        uint64_t tag = number_of(json_array_get(list, i));
        is_valid = is_whole(json_array_get(list, i));
        kn_bytes_add(&job->listed_tags, &tag, sizeof tag);
    }
    if (!is_valid)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "tags must list a whole number for each of the %zu frames", job->count);
    job->tags = job->listed_tags.data;
    return job->listed_tags.failed ? KN_FAIL_MEMORY(error, "the tags") : KN_OK;
}

/* Leaves `text` empty if the number says all. */
static kn_status read_tag(kn_job *job, const json_t *header, char text[KN_MOST_TAG_BYTES + 1],
                          kn_error *error) {
    const json_t *tag = json_object_get(header, "tag");
    if (!tag)
        tag = json_object_get(header, "msg");
    job->tag = number_of(tag);
    if (!tag || is_whole(tag))
        return KN_OK;
    size_t size = json_dumpb(tag, text, KN_MOST_TAG_BYTES, JSON_ENCODE_ANY | JSON_COMPACT);
    if (size == 0)
        return KN_FAIL_MEMORY(error, "a tag");
    if (size > KN_MOST_TAG_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT, "a tag may take %d bytes as JSON, not %zu",
                       KN_MOST_TAG_BYTES, size);
    text[size] = '\0';
    return KN_OK;
}

kn_status kn_job_read_json(kn_job *job, kn_job_reader *reader, const json_t *header,
                           kn_error *error) {
    const json_t *list = json_object_get(header, "tags");
    const kn_box *boxes = NULL;
    char tag[KN_MOST_TAG_BYTES + 1] = "";
    job->frame_bytes = pixels_of(&reader->network);
    job->wants_frames = json_is_true(json_object_get(header, "frames"));
    if (!list)
        KN_TRY(read_tag(job, header, tag, error));
    KN_TRY(read_frames(job, reader, header, &boxes, error));
    if (list)
        KN_TRY(read_tag_list(job, list, error));
    if ((*tag || boxes) &&
        !(job->annotation = kn_annotation_create(*tag ? tag : NULL, boxes, job->count)))
        return KN_FAIL_MEMORY(error, "a tag");
    return KN_OK;
}
