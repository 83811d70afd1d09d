/* One picture of a feed: decoded already, or left for a worker as a path or as bytes. */
#ifndef KN_PRODUCERS_PICTURES_ITEM_H
#define KN_PRODUCERS_PICTURES_ITEM_H

#include "producers/pictures/codecs.h"
#include "producers/pictures/splitter.h"

/* Of a TIFF file. A zeroed one is none. */
typedef struct kn_page {
    uint32_t number; /* from 1 */
    uint64_t place;
} kn_page;

typedef struct kn_feed_item {
    uint64_t number; /* kn_origin's `picture` */
    int32_t label;
    double seconds;   /* NaN if the source has no times */
    bool is_on_clock; /* they are of kn_now, and not from the start of a file */
    kn_picture picture;
    const char *path; /* which lasts as long as the feed */
    kn_page page;
    kn_encoded encoded;
    bool is_lost; /* with an error: only this picture has failed, and the feed goes on */
} kn_feed_item;

/* Before a feed fills it in. It keeps its memory. */
void kn_item_reset(kn_feed_item *item);
void kn_item_clear(kn_feed_item *item);

static inline bool kn_item_is_decoded(const kn_feed_item *item) {
    return !item->path && !item->encoded.size;
}

kn_status kn_item_decode(kn_feed_item *item, kn_stop *stop, kn_error *error);

/* A video without times has 25 pictures a second. */
double kn_item_time(const kn_feed_item *item);

/* Lists none unless it is a plain TIFF file. */
kn_status kn_file_list_pages(const char *path, kn_stop *stop, kn_pages *pages, kn_error *error);
kn_status kn_page_decode(const kn_codec_input *input, const char *name, kn_page page,
                         kn_picture *picture, kn_error *error);

#endif
