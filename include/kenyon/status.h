/* How calls report their outcome. The library never prints, exits or keeps global state. */
#ifndef KENYON_STATUS_H
#define KENYON_STATUS_H

#if defined(__GNUC__)
#define KN_API __attribute__((visibility("default")))
#else
#define KN_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Values are never renumbered: new ones go at the end. */
#define KN_STATUS_LIST(X)                                                                          \
    X(KN_OK, "ok")                                                                                 \
    X(KN_AGAIN, "nothing yet")                                                                     \
    X(KN_ENDED, "ended")                                                                           \
    X(KN_ERR_ARGUMENT, "bad argument")                                                             \
    X(KN_ERR_LIMIT, "over a limit")                                                                \
    X(KN_ERR_MEMORY, "out of memory")                                                              \
    X(KN_ERR_SYSTEM, "system call failed")                                                         \
    X(KN_ERR_FORMAT, "bad file")                                                                   \
    X(KN_ERR_UNAVAILABLE, "not available")                                                         \
    X(KN_ERR_DEVICE, "device failure")                                                             \
    X(KN_ERR_DEADLINE, "deadline passed")                                                          \
    X(KN_ERR_CONFLICT, "another writer has the file")

#define KN_STATUS_ENUMERATOR(name, text) name,
typedef enum kn_status { KN_STATUS_LIST(KN_STATUS_ENUMERATOR) } kn_status;
#undef KN_STATUS_ENUMERATOR

/* A call that returns a KN_ERR_ status writes the cause here. Any call accepts NULL instead. */
typedef struct kn_error {
    kn_status status;
    char message[1020];
} kn_error;

/* A callback for messages that are worth showing to a user, but are not errors. */
typedef void (*kn_listener)(void *context, const char *text);

KN_API const char *kn_status_name(kn_status status);

/* The library's version, as "major.minor.patch". */
KN_API const char *kn_version(void);

#ifdef __cplusplus
}
#endif
#endif
