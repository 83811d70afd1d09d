/* Ctrl-C, SIGTERM and a hang-up: the first ends the source, and a second kills. */
#ifndef KN_CLI_SESSION_STOP_H
#define KN_CLI_SESSION_STOP_H

#include <stdbool.h>

#include "cli/message.h"
#include "kenyon/source.h"

/* From now on a signal interrupts the source in `slot`, also while kn_source_open fills it. Until
 * the first call the signals kill. */
void stop_watch(kn_source **slot);

/* From now on a signal also calls `action`, which must be safe there. NULL ends that. */
void stop_also(void (*action)(void *), void *subject);

/* From now on a hang-up stops nothing, and calls `action`, as above. After NULL it does nothing. */
void stop_divert_hang_up(void (*action)(void *), void *subject);

/* Call it before closing a source that may be watched. */
void stop_unwatch(kn_source **slot);

/* The outcome of a call that may wait for input before the run has begun. */
outcome stop_check(kn_status status, const kn_error *error);

bool stop_requested(void);

#endif
