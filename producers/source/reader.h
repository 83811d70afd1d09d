/* A reader gives one part's frames by index. Parts, passes, skipping, sampling and shuffling are
 * written once above it, in source.c. A new kind of file needs a reader, and a line in reader.c. */
#ifndef KN_PRODUCERS_SOURCE_READER_H
#define KN_PRODUCERS_SOURCE_READER_H

#include <string.h>

#include "kenyon/finder.h"
#include "kenyon/source.h"
#include "producers/io/input.h"

/* A picture and all that was found in it. `index` is that of the first digit, within the part. */
typedef void (*kn_found_hook)(void *context, const kn_picture *picture,
                              const kn_search_result *result, uint32_t part, uint64_t index);

typedef kn_status (*kn_lesson_hook)(void *pupil, const kn_window_lesson *lessons, size_t count,
                                    kn_error *error);

/* What the readers of one source share. */
typedef struct kn_context {
    const kn_source_settings *settings;
    kn_stop stop;
    uint32_t part;          /* the one that is being opened */
    const char *label_path; /* its file of labels, or NULL */
    bool has_address;       /* a part before that one is a URL or a camera */
    size_t part_count;
    uint32_t width, height;       /* of the frames: the settings', until a part has set them */
    kn_workers *workers;          /* may be NULL */
    struct kn_searches *searches; /* from the first picture on */
    kn_found_hook on_found;       /* may be NULL; set it while nobody reads */
    void *on_found_context;
    kn_lesson_hook teach; /* likewise */
    void *pupil;
    kn_search_settings search;
    char pattern[KN_MAX_PATTERN + 1];
    bool has_readings;
    /* While an MJPEG stream's picture waits, the next are dropped undecoded. Otherwise too many
     * cameras would take all cores for decoding, and leave none for reading. */
    bool spares_decoding;
    double picture_time; /* of the latest, as kn_source_picture_time gives it */
    bool is_on_clock;
    uint32_t told; /* a bit for each notice about frames that has been given */
    atomic_uint_least64_t pictures, dropped, skipped, reconnections, readings, unaligned;
} kn_context;

/* Close it after a failure too. */
kn_status kn_context_open(kn_context *context, const kn_source_settings *settings, kn_error *error);
void kn_context_close(kn_context *context);

/* Only on the thread that opens or reads the source. */
__attribute__((format(printf, 3, 4))) void kn_notify(kn_context *context, kn_notice kind,
                                                     const char *format, ...);

typedef enum kn_access {
    KN_ACCESS_ANY,     /* every index is as quick as the next */
    KN_ACCESS_FORWARD, /* going back means reading again from the start */
    KN_ACCESS_ONCE     /* there is no going back */
} kn_access;

/* Room for a run of frames. */
typedef struct kn_room {
    uint8_t *frames;
    kn_origin *origins; /* may be NULL */
    size_t capacity;
} kn_room;

/* The first member of each kind's own struct. */
typedef struct kn_reader kn_reader;
struct kn_reader {
    /* Gives 1 to `capacity` frames from the index-th. At index `frames` it checks what follows the
     * last, touches no room, and gives KN_ENDED. The frames before a fault come before its error.
     * An uncounted reader sets `frames` when it meets its end, and gives KN_ENDED from there on. */
    kn_status (*read)(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                      kn_error *error);
    void (*close)(kn_reader *reader);
    const char *name;
    uint64_t frames; /* or KN_ENDLESS, or KN_UNCOUNTED */
    uint32_t width, height;
    uint32_t own_labels; /* if not 0, `read` sets each origin's label to a number below this */
    kn_access access;
    /* The rest may be left 0. */
    const char *kind;               /* as in kn_part_info */
    const char *const *own_names;   /* of the own labels; without them, their numbers */
    const struct kn_labels *labels; /* one for each frame, if the file holds them */
    const struct kn_strings *keys;  /* the same for ids or file names */
    const char *(*picture_name)(const kn_reader *reader, uint64_t picture);
    uint64_t (*picture_page)(const kn_reader *reader, uint64_t picture); /* in its file */
    uint64_t named_pictures;                                             /* how many that names */
    kn_gunzip *gunzip; /* of a gzip file that is inflated as it is read */
    bool has_pictures; /* `read` sets all of each origin but its index and part */
    bool is_one_picture, is_video;
    bool is_table;   /* or a NumPy array */
    bool is_scaled;  /* its values have been made bytes, by the settings' range if they have one */
    bool is_sorted;  /* by its own labels */
    bool is_at_hand; /* though it is read once, it never waits for a writer */
    bool is_real_time; /* it drops pictures rather than wait: kn_source_info's `live` */
};

static inline bool kn_is_blank(const uint8_t *frame, size_t pixels) {
    return memcmp(frame, frame + 1, pixels - 1) == 0;
}

static inline bool kn_reader_is_counted(const kn_reader *reader) {
    return reader->frames < KN_UNCOUNTED;
}

static inline uint64_t kn_named_pictures(const kn_reader *reader) {
    return reader->is_one_picture ? 1 : reader->named_pictures;
}

static inline const char *kn_picture_name(const kn_reader *reader, uint64_t picture) {
    return reader->picture_name ? reader->picture_name(reader, picture) : reader->name;
}

/* From 1. */
static inline uint64_t kn_picture_page(const kn_reader *reader, uint64_t picture) {
    return reader->picture_page ? reader->picture_page(reader, picture) : picture + 1;
}

/* For messages that give its count. */
static inline const char *kn_reader_noun(const kn_reader *reader) {
    return reader->has_pictures ? "digits that were found" : "images";
}

/* Chooses the kind by the file's content. */
kn_status kn_reader_open(const char *path, kn_context *context, kn_reader **reader,
                         kn_error *error);

/* Replaces `*reader` by one that owns it, and makes each frame anew in the context's size. */
kn_status kn_reader_normalise(const kn_context *context, kn_reader **reader, kn_error *error);

/* Wraps `*reader` in whatever the settings and the model call for. */
kn_status kn_reader_fit(kn_context *context, kn_reader **reader, kn_error *error);

/* Reads to the end of a finite reader, which checks it. */
kn_status kn_reader_finish(kn_reader *reader, kn_error *error);

kn_status kn_reader_check_sides(const char *name, uint32_t width, uint32_t height, kn_error *error);

/* On success the reader owns `input`. */
kn_status kn_idx_reader_open(kn_input *input, kn_reader **reader, kn_error *error);

/* Its index-th frame is the seed's digit number `first + index`. */
kn_status kn_pen_reader_open(const kn_context *context, uint64_t first, kn_reader **reader,
                             kn_error *error);

#endif
