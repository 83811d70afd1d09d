/* A message's frames, from its arrival until its reply. */
#ifndef KN_NET_SERVER_FRAMES_JOB_H
#define KN_NET_SERVER_FRAMES_JOB_H

#include "net/server/frames/crops.h"
#include "net/server/frames/history.h"
#include "net/server/frames/pixels.h"
#include "net/server/io/replies.h"

typedef struct kn_job {
    struct kn_job *next;
    kn_requester requester;
    kn_route route;
    bool is_binary, is_packed;
    bool takes_warning; /* in the binary form, a client must say so */
    bool wants_frames, is_picture;
    size_t count, frame_bytes;
    const uint8_t *frames;
    const uint8_t *tags; /* not aligned; NULL if all frames have `tag` */
    uint64_t tag;
    kn_annotation *annotation;
    kn_crop *crop;       /* of a picture whose readings may be corrected */
    kn_shot *shot;       /* of a camera's picture */
    const char *warning; /* for the reply, or NULL */
    uint64_t first;      /* the sequence of its first frame */
    size_t admitted;
    zmq_msg_t payload;  /* `frames` lie here, */
    kn_bytes converted; /* or here */
    kn_bytes listed_tags;
} kn_job;

/* Turns payloads into frames for one network. */
typedef struct kn_job_reader {
    kn_network network;
    uint64_t run;
    bool keeps_crops;
    kn_pixel_reader pixels;
    kn_bytes tag_texts; /* of the message that is being read */
} kn_job_reader;

void kn_job_reader_close(kn_job_reader *reader);

/* Takes the payload over. NULL when out of memory. */
kn_job *kn_job_create(kn_requester requester, zmq_msg_t *payload);

/* Once its frames are in the pipeline, unless its reply is to bring them back. */
void kn_job_shed_frames(kn_job *job);
void kn_job_free(kn_job *job);

/* A picture's digits. */
static inline kn_search_result kn_job_found(const kn_job *job) {
    const kn_annotation *notes = job->annotation;
    if (!notes)
        return (kn_search_result){0};
    return (kn_search_result){
        {job->count, job->frames, notes->boxes}, notes->hints, .is_one_digit = notes->is_one_digit};
}

kn_status kn_job_read_binary(kn_job *job, kn_job_reader *reader, const kn_wire_header *header,
                             kn_error *error);
kn_status kn_job_read_json(kn_job *job, kn_job_reader *reader, const json_t *header,
                           kn_view header_text, kn_error *error);

#endif
