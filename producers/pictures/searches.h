/* A source's pictures on their way to digits. Workers decode and search them ahead of the reader,
 * which takes them in order. Parts with pictures are read one after another, so one queue serves
 * them all. */
#ifndef KN_PRODUCERS_PICTURES_SEARCHES_H
#define KN_PRODUCERS_PICTURES_SEARCHES_H

#include "producers/pictures/feed.h"

typedef struct kn_searched {
    kn_feed_item item;
    kn_error outcome; /* of getting, decoding or searching it */
    bool is_decoded;  /* so a fault is the search's */
    kn_found found;   /* always with boxes */
} kn_searched;

/* The feed's next picture, which lasts until the next call. NULL when out of memory. */
const kn_searched *kn_searches_next(kn_feed *feed);

/* Before the feeds are closed. */
void kn_searches_close(kn_context *context);

#endif
