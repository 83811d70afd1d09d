/* A message's frames, from its arrival until its reply. */
#ifndef KN_NET_SERVER_FRAMES_JOB_H
#define KN_NET_SERVER_FRAMES_JOB_H

#include <jansson.h>

#include "kenyon/picture.h"
#include "net/server/io/router.h"
#include "net/server/frames/history.h"

#define KN_NO_REF (-1)

/* Who asked, and the number that they want back. A publisher has no route. */
typedef struct kn_asker {
    const kn_route *route;
    int64_t ref;
} kn_asker;

typedef struct kn_job {
    struct kn_job *next;
    kn_asker asker;
    kn_route route;
    bool is_binary, is_packed;
    bool wants_frames, is_picture;
    size_t count, frame_bytes;
    const uint8_t *frames;
    const uint8_t *tags; /* not aligned; NULL if all frames have `tag` */
    uint64_t tag;
    kn_note *note;
    uint64_t first; /* the sequence of its first frame */
    size_t admitted;
    zmq_msg_t payload;  /* `frames` lie here, */
    kn_bytes converted; /* or here */
    kn_bytes listed_tags;
} kn_job;

/* Turns payloads into frames for one network. */
typedef struct kn_framer {
    kn_network network;
    uint64_t run;
    kn_picture picture;
    kn_finder *finder;
} kn_framer;

/* Takes the payload over. NULL when out of memory. */
kn_job *kn_job_create(kn_asker asker, zmq_msg_t *payload);

/* Once its frames are in the pipeline. */
void kn_job_shed_frames(kn_job *job);
void kn_job_free(kn_job *job);

kn_status kn_job_read_binary(kn_job *job, const kn_framer *framer, const kn_wire_header *header,
                             kn_error *error);
kn_status kn_job_read_json(kn_job *job, kn_framer *framer, const json_t *header, kn_error *error);

/* A NumPy array as its header describes it. */
typedef struct kn_ndarray {
    size_t rank, shape[3];
    const uint8_t *pixels; /* a byte for each element */
} kn_ndarray;

/* Elements that are not bytes are converted into `room`. */
kn_status kn_ndarray_read(const json_t *header, kn_view payload, kn_bytes *room, kn_ndarray *array,
                          kn_error *error);

#endif
