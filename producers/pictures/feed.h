/* A feed gives pictures one after another. As a reader, it gives the digits found in them. */
#ifndef KN_PRODUCERS_PICTURES_FEED_H
#define KN_PRODUCERS_PICTURES_FEED_H

#include "producers/source/reader.h"

/* The first member of each kind's own struct. */
typedef struct kn_feed kn_feed;
struct kn_feed {
    kn_reader base;
    /* Puts the next picture in `context->picture`, and sets `origin`'s picture and, if there is
     * one, its label. Or gives KN_ENDED. */
    kn_status (*next)(kn_feed *feed, kn_error *error);
    kn_context *context;
    kn_origin origin; /* what the digits of the latest picture share */
    kn_found found;
    uint64_t first; /* the index of the first that was found there */
    kn_box whole;   /* the box of a picture that is one digit */
};

/* `name` must last as long as the feed. */
void kn_feed_init(kn_feed *feed, kn_context *context, const char *name, const char *kind,
                  kn_status (*next)(kn_feed *, kn_error *), void (*close)(kn_reader *));

/* True for a picture, and for an MJPEG stream as a server sends it. */
bool kn_holds_pictures(kn_input *input);

/* One picture, or several in a row. On success the reader owns `input`. */
kn_status kn_picture_reader_open(kn_input *input, kn_context *context, kn_reader **reader,
                                 kn_error *error);
kn_status kn_folder_reader_open(const char *path, kn_context *context, kn_reader **reader,
                                kn_error *error);
kn_status kn_raw_reader_open(const char *path, kn_context *context, kn_reader **reader,
                             kn_error *error);

/* For a stream of no known kind: true if it starts as evenly as the paper at a frame's top. */
bool kn_raw_is_likely(const kn_input *input);
/* Takes it for grey frames of the frames' own size. On success `input` has been closed. */
kn_status kn_raw_reader_assume(kn_input *input, kn_context *context, kn_reader **reader,
                               kn_error *error);

#endif
