/* A source, as open.c builds it and source.c reads it.
 *
 * A frame's position counts from the start of the first pass, skipped frames included. Its place is
 * its position in an unshuffled pass. */
#ifndef KN_PRODUCERS_SOURCE_SOURCE_H
#define KN_PRODUCERS_SOURCE_SOURCE_H

#include "kenyon/source.h"
#include "producers/source/label_file.h"
#include "producers/source/part.h"

struct kn_source {
    kn_source_settings settings;
    kn_source_info info;
    kn_context context;
    kn_labels labels;
    kn_label_table table; /* the latest file of labels, while the parts are opened */
    kn_part *parts;
    size_t part_count;
    size_t placed; /* the parts whose first place is known: up to the first uncounted one */
    bool has_pipe;
    bool is_hurried;         /* a read may give less than there is room for */
    uint64_t first_sequence; /* of position 0 */
    uint64_t finite;         /* frames in one pass over the counted parts at the start */
    bool endless;            /* no end of the first pass is known */
    uint64_t position, end;  /* of the next frame to deliver, and just past the last */
    bool loaded;             /* every part can be read in any order */
    bool reading;            /* kn_source_read has been called */
    kn_part *unchecked;      /* a part whose last frame has been read, but not what follows it */
    const kn_part *current;  /* the one that was read last, in order */
    kn_error outcome;        /* once it is not KN_OK, every call gives it */
};

/* Works out the places and the end from the counts that are known by now. The parts before `from`
 * are not visited again, so thousands of uncounted parts take linear time. */
void kn_source_lay_out(kn_source *source, const kn_part *from);

/* Has the workers inflate this part. One gzip stream cannot be shared out, so they start on the
 * parts that follow too. */
void kn_source_inflate_ahead(kn_source *source, const kn_part *part);

#endif
