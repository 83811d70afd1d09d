/* A feed gives pictures one after another. As a reader, it gives the digits found in them. */
#ifndef KN_PRODUCERS_PICTURES_FEED_H
#define KN_PRODUCERS_PICTURES_FEED_H

#include "producers/pictures/item.h"
#include "producers/source/reader.h"

/* The first member of each kind's own struct. */
typedef struct kn_feed kn_feed;

/* Fills in the next item, or gives KN_ENDED. A feed that `is_at_hand` is asked ahead of its reader,
 * so it gives no notices itself. */
typedef kn_status kn_feed_next(kn_feed *feed, kn_feed_item *item, kn_error *error);

struct kn_feed {
    kn_reader base;
    kn_feed_next *next;
    kn_context *context;
    kn_feed *following;                /* the next part, if that is a feed too */
    bool is_exhausted;                 /* `next` has ended or failed */
    kn_origin origin;                  /* what the digits of the latest picture share */
    bool is_labelled;                  /* by a file */
    const struct kn_strings *readings; /* by picture and then by field, or NULL */
    kn_search_result result;
    const int8_t *labels; /* of its digits, from a reading; or NULL */
    bool was_unmatched;   /* by the fields' reference */
    uint64_t first;       /* the index of the first that was found there */
};

/* `name` must last as long as the feed. */
void kn_feed_init(kn_feed *feed, kn_context *context, const char *name, const char *kind,
                  kn_feed_next *next, void (*close)(kn_reader *));

/* For a part that holds several pictures: they are a video, unless the settings say otherwise. */
void kn_feed_holds_several(kn_feed *feed);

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
