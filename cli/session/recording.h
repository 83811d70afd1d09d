/* Recordings: the checks before one is written, and replaying one. */
#ifndef KN_CLI_SESSION_RECORDING_H
#define KN_CLI_SESSION_RECORDING_H

#include "cli/session/stream.h"
#include "kenyon/recording.h"

/* Tells before the run that --record's files can be written, if it is given. */
outcome record_check(const options *given);

/* Keeps an earlier recording and its starting model under another name, and saves this run's
 * starting model, which a replay needs. `open_server`, which may be NULL, runs in between, since a
 * server starts its recording as it opens: if it fails, the earlier files get their names back. */
outcome record_start(stream *s, outcome (*open_server)(stream *s));

/* True if `learn` was given only a recording, and nothing else to take rewards from. */
bool is_replay(const options *given);
outcome replay(stream *s);

/* Says so if the file was cut. */
outcome recording_describe(const char *path, kn_recording_info *info);
const char *recording_kind_name(const kn_recording_info *info);

#endif
