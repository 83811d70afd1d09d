/* Recordings: the checks before one is written, and replaying one. */
#ifndef KN_CLI_SESSION_RECORDING_H
#define KN_CLI_SESSION_RECORDING_H

#include "cli/session/stream.h"
#include "kenyon/recording.h"

/* Tells before the run that --record's files can be written. These two do nothing without it. */
outcome record_check(const options *given);

/* A replay needs the starting model, and the run is about to replace that. */
outcome record_keep_start(const stream *s);

/* True if `learn` was given only a recording, and nothing else to take rewards from. */
bool is_replay(const options *given);
outcome replay(stream *s);

/* Says so if the file was cut. */
outcome recording_describe(const char *path, kn_recording_info *info);
const char *recording_kind_name(const kn_recording_info *info);

#endif
