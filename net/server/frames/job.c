#include "net/server/frames/job.h"

#include <stdlib.h>
#include <string.h>

void kn_job_reader_close(kn_job_reader *reader) {
    kn_pixel_reader_close(&reader->pixels);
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

kn_status kn_job_read_binary(kn_job *job, kn_job_reader *reader, const kn_wire_header *header,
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
    if (job->is_packed)
        return KN_OK;
    kn_pixels pixels = {.frames = job->frames, .count = job->count};
    KN_TRY(kn_pixels_read_bytes(&reader->pixels, &job->converted, &pixels, error));
    job->frames = pixels.frames;
    job->warning = pixels.warning;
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

/* A picture's payload is let go at once, since it is far larger than its digits. */
static void take_pixels(kn_job *job, const kn_pixels *pixels) {
    job->frames = pixels->frames;
    job->count = pixels->count;
    job->is_picture = pixels->is_picture;
    job->warning = pixels->warning;
    if (job->is_picture) {
        zmq_msg_close(&job->payload);
        zmq_msg_init(&job->payload);
    }
}

kn_status kn_job_read_json(kn_job *job, kn_job_reader *reader, const json_t *header,
                           kn_error *error) {
    const json_t *list = json_object_get(header, "tags");
    char tag[KN_MOST_TAG_BYTES + 1] = "";
    job->frame_bytes = pixels_of(&reader->network);
    job->wants_frames = json_is_true(json_object_get(header, "frames"));
    if (!list)
        KN_TRY(read_tag(job, header, tag, error));
    kn_pixels pixels = {0};
    KN_TRY(kn_pixels_read(&reader->pixels, header, kn_view_of(&job->payload), &job->converted,
                          &pixels, error));
    take_pixels(job, &pixels);
    if (list)
        KN_TRY(read_tag_list(job, list, error));
    if ((*tag || pixels.boxes) &&
        !(job->annotation = kn_annotation_create(*tag ? tag : NULL, pixels.boxes, job->count)))
        return KN_FAIL_MEMORY(error, "a tag");
    return KN_OK;
}
