/* A source's pictures on their way to digits. Workers decode and search them ahead of the reader,
 * which takes them in order. Parts with pictures are read one after another, so one queue serves
 * them all. */
#ifndef KN_PRODUCERS_PICTURES_SEARCHES_H
#define KN_PRODUCERS_PICTURES_SEARCHES_H

#include "producers/pictures/true_readings.h"

/* The most that decoding a picture takes, with a progressive JPEG's coefficients. */
enum { KN_DECODER_BYTES_A_PIXEL = 8 };

typedef struct kn_searched {
    kn_feed_item item;
    kn_error outcome; /* of getting, decoding or searching it */
    bool is_decoded;  /* so a fault is the search's */
    kn_search_result result;
    kn_true_readings truth;
} kn_searched;

/* The feed's next picture, which lasts until the next call. NULL when out of memory. */
const kn_searched *kn_searches_next(kn_feed *feed);

/* Before the feeds are closed. */
void kn_searches_close(kn_context *context);

#endif
