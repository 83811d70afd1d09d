/* What the command says on stderr, and how it ends. */
#ifndef KN_CLI_MESSAGE_H
#define KN_CLI_MESSAGE_H

#include <stdbool.h>

#include "kenyon/status.h"

/* The exit status, but that of CALLED_OFF is 0. With any but DONE the reason has been given. */
typedef enum outcome { DONE, FAILED, MISUSED, CALLED_OFF } outcome;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        outcome tried_ = (call);                                                                   \
        if (tried_ != DONE)                                                                        \
            return tried_;                                                                         \
    } while (0)

/* Macros, so that the compiler and the analyser see which outcome comes back. */
#define FAIL(...) (say(__VA_ARGS__), FAILED)
#define MISUSE(...) (say(__VA_ARGS__), MISUSED)
#define FAIL_MEMORY() FAIL("out of memory")

/* Writes one line, with its control characters escaped. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

/* The same, unless the user asked for quiet. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
void silence_notes(void);

/* From now on each line starts with the time. */
void date_messages(void);

/* Turns a library call's error into a failure, or into misuse. */
static inline outcome check(kn_status status, const kn_error *error) {
    return status == KN_OK ? DONE : FAIL("%s", error->message);
}

static inline outcome check_usage(kn_status status, const kn_error *error) {
    return status == KN_OK ? DONE : MISUSE("%s", error->message);
}

/* For a call that takes both the user's words and files or devices: a bad argument is misuse. */
static inline outcome check_blame(kn_status status, const kn_error *error) {
    return status == KN_ERR_ARGUMENT ? check_usage(status, error) : check(status, error);
}

#endif
