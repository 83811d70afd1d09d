/* What the readers of one source share. */
#ifndef KN_PRODUCERS_SOURCE_CONTEXT_H
#define KN_PRODUCERS_SOURCE_CONTEXT_H

#include "kenyon/source.h"
#include "producers/io/file.h"
#include "producers/pictures/framer.h"

/* A picture and all that was found in it. `index` is that of the first digit, within the part. */
typedef void (*kn_found_hook)(void *onlooker, const kn_picture *picture, const kn_found *found,
                              uint32_t part, uint64_t index);

typedef struct kn_context {
    const kn_source_settings *settings;
    kn_stop stop;
    uint32_t part;          /* the one that is being opened */
    uint32_t width, height; /* of the frames: the settings', until a part has set them */
    /* Parts with pictures are read one after another, so one of each serves them all. */
    kn_framer framer;
    kn_picture picture;
    kn_found_hook on_found; /* may be NULL; set it while nobody reads */
    void *onlooker;
    atomic_uint_least64_t pictures, dropped, skipped, reconnections;
} kn_context;

/* Close it after a failure too. */
kn_status kn_context_open(kn_context *context, const kn_source_settings *settings, kn_error *error);
void kn_context_close(kn_context *context);

/* Only on the thread that opens or reads the source. */
__attribute__((format(printf, 3, 4))) void kn_notify(kn_context *context, kn_notice kind,
                                                     const char *format, ...);

#endif
