#include "net/server/frames/job.h"

#include <stdlib.h>
#include <string.h>

#include "net/server/frames/tags.h"
#include "net/wire/json_text.h"
#include "stages/network.h"

void kn_job_reader_close(kn_job_reader *reader) {
    kn_pixel_reader_close(&reader->pixels);
    kn_bytes_free(&reader->tag_texts);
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
    kn_crop_free(job->crop);
    kn_shot_free(job->shot);
    free(job);
}

static size_t pixels_of(const kn_network *network) {
    return (size_t)network->width * network->height;
}

/* No gradient points both right and down, but a grey pixel passes both of those planes' cuts. */
static bool holds_grey_levels(const kn_job *job, const kn_network *network) {
    size_t plane_bytes = network->height * sizeof(uint64_t);
    uint8_t both = 0;
    for (size_t i = 0; i < job->count; i++) {
        const uint8_t *right = job->frames + i * job->frame_bytes, *down = right + 2 * plane_bytes;
        for (size_t at = 0; at < plane_bytes; at++)
            both |= right[at] & down[at];
    }
    return both != 0;
}

/* A client of release 0.1 overlooks `edges`, and cuts its frames at eight grey levels instead. They
 * tell the pixels well enough. */
static kn_status unpack_grey_levels(kn_job *job, kn_network network, kn_error *error) {
    kn_plan plan;
    kn_bytes unpacked = {0};
    size_t tag_bytes = job->count * sizeof(uint64_t), pixels = pixels_of(&network);
    network.edges = 0;
    kn_plan_make(&network, &plan);
    uint8_t *room = kn_bytes_extend(&unpacked, tag_bytes + job->count * pixels);
    if (!room)
        return KN_FAIL_MEMORY(error, "the frames");
    job->tags = memcpy(room, job->tags, tag_bytes);
    for (size_t i = 0; i < job->count; i++)
        kn_grey_planes.unpack(&plan, job->frames + i * job->frame_bytes,
                              room + tag_bytes + i * pixels);
    kn_bytes_free(&job->converted);
    job->converted = unpacked;
    job->frames = room + tag_bytes;
    job->frame_bytes = pixels;
    job->is_packed = false;
    return KN_OK;
}

kn_status kn_job_read_binary(kn_job *job, kn_job_reader *reader, const kn_wire_header *header,
                             kn_error *error) {
    const kn_network *network = &reader->network;
    job->is_binary = true;
    job->takes_warning = header->flags & KN_WIRE_WARNINGS;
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
    if (job->is_packed && network->edges && network->levels == KN_MAX_LEVELS &&
        holds_grey_levels(job, network))
        return unpack_grey_levels(job, *network, error);
    if (job->is_packed)
        return KN_OK;
    kn_pixels pixels = {.frames = job->frames, .count = job->count};
    KN_TRY(kn_pixels_read_bytes(&reader->pixels, &job->converted, &pixels, error));
    job->frames = pixels.frames;
    job->warning = pixels.warning;
    return KN_OK;
}

/* --- Tags --- */

static kn_status read_tag_list(kn_job *job, const json_t *list, kn_view written, kn_bytes *texts,
                               kn_error *error) {
    if (!json_is_array(list) || json_array_size(list) != job->count)
        return KN_FAIL(error, KN_ERR_FORMAT, "tags must list a tag for each of the %zu frames",
                       job->count);
    for (size_t i = 0; i < job->count; i++) {
        uint64_t tag;
        KN_TRY(kn_tag_read(kn_json_next_element(&written), &tag, texts, error));
        kn_bytes_add(&job->listed_tags, &tag, sizeof tag);
    }
    job->tags = job->listed_tags.data;
    return job->listed_tags.failed ? KN_FAIL_MEMORY(error, "the tags") : KN_OK;
}

static kn_status read_tag(kn_job *job, const json_t *header, kn_view header_text, kn_bytes *texts,
                          kn_error *error) {
    const char *name = json_object_get(header, "tag") ? "tag" : "msg";
    if (!json_object_get(header, name))
        return KN_OK;
    return kn_tag_read(kn_json_member_text(header_text, name), &job->tag, texts, error);
}

/* Each of the `tags` texts ends in a zero byte, so any more bytes are text to keep. */
static kn_status annotate(kn_job *job, const kn_bytes *texts, size_t tags, const kn_pixels *pixels,
                          kn_error *error) {
    bool has_text = texts->size > tags;
    if (!has_text && !pixels->is_picture)
        return KN_OK;
    job->annotation = kn_annotation_create((const char *)texts->data, has_text ? texts->size : 0,
                                           &pixels->searched, pixels->pattern);
    return job->annotation ? KN_OK : KN_FAIL_MEMORY(error, "a tag");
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
                           kn_view header_text, kn_error *error) {
    const json_t *list = json_object_get(header, "tags");
    kn_bytes *texts = kn_bytes_reset(&reader->tag_texts);
    job->frame_bytes = pixels_of(&reader->network);
    job->wants_frames = json_is_true(json_object_get(header, "frames"));
    if (!list)
        KN_TRY(read_tag(job, header, header_text, texts, error));
    kn_pixels pixels = {0};
    KN_TRY(kn_pixels_read(&reader->pixels, header, kn_view_of(&job->payload), &job->converted,
                          &pixels, error));
    take_pixels(job, &pixels);
    if (list)
        KN_TRY(read_tag_list(job, list, kn_json_member_text(header_text, "tags"), texts, error));
    const kn_picture *picture = &reader->pixels.picture;
    kn_grey grey = {picture->pixels, picture->width, picture->height, picture->width};
    if (reader->keeps_crops && !reader->pixels.shot && pixels.searched.found.count &&
        !(job->crop = kn_crop_create(&grey, &pixels.searched.found)))
        return KN_FAIL_MEMORY(error, "the picture");
    KN_TRY(annotate(job, texts, list ? job->count : 1, &pixels, error));
    if (reader->pixels.shot)
        kn_annotation_set_camera(job->annotation, reader->pixels.shot);
    return KN_OK;
}
