/* The sources and labels that a command line names, as one open source. */
#ifndef KN_CLI_SESSION_INPUT_H
#define KN_CLI_SESSION_INPUT_H

#include "cli/options/options.h"
#include "cli/output/annotator.h"
#include "cli/output/picture_log.h"
#include "cli/output/ranking.h"
#include "cli/output/sheet.h"

typedef struct input {
    kn_source_part *parts;
    size_t count;
    kn_source *source;
    kn_source_info info; /* as of the open */
    kn_workers *workers;
    annotator *annotator; /* these three are shown all that is read, once they are open */
    sheet seen;
    ranking *ranking;
    picture_log *log; /* or NULL */
    bool has_fields;
    bool has_failed; /* to log a picture or rank a frame, which has been told */
} input;

bool is_pen(const char *name);
bool is_standard_stream(const char *name);

/* "standard input" for "-". */
const char *input_title(const char *name);

/* Pairs the operands with the labels, and touches no file. */
outcome input_plan(input *in, const options *given);

/* The same for one source without labels. */
outcome input_plan_one(input *in, const char *name);

/* Before it is opened, if its pictures will be printed as readings. */
outcome input_keep_log(input *in, const kn_source_settings *settings);

/* `pen` and the shuffle take the network's seed, and `pen` and pictures its frame size. From here
 * on a signal interrupts the source instead of killing. */
outcome input_open(input *in, kn_source_settings settings, const kn_network *network);

/* Fails unless the frames have the network's size. `owner` says whose network it is. */
outcome input_check_size(const input *in, const kn_network *network, const char *owner);

/* Refuses the options for pictures if a source has none. */
outcome input_check_pictures(const input *in, const options *given);

kn_part_info input_part(const input *in, size_t part);

/* With its counts as they are now. */
kn_source_info input_now(const input *in);

/* A kn_notice_hook that tells the user. */
void input_tell(void *context, kn_notice kind, const char *message);

/* Fails if `skipped` pieces of input, each of which has been named, were left out. */
outcome input_check_skipped(uint64_t skipped);

/* Safe on a zeroed input. */
void input_close(input *in);

#endif
