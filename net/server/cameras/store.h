/* A folder of JSON files that outlast a server. A thread writes them, so a slow disk holds no
 * reading up. A zeroed store keeps nothing. */
#ifndef KN_NET_SERVER_CAMERAS_STORE_H
#define KN_NET_SERVER_CAMERAS_STORE_H

#include <jansson.h>
#include <pthread.h>
#include <stdbool.h>

#include "net/server/io/log.h"

typedef struct kn_state_store {
    const char *folder;
    pthread_t thread;
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    json_t *unwritten; /* each file's text by its name, or null to remove it */
    bool is_closing;
    kn_error fault;
} kn_state_store;

/* Makes the folder if need be. `found` gets an object with what its files hold, by their names
 * without ".json". A damaged file is told of, and left alone. */
kn_status kn_state_store_open(kn_state_store *self, const char *folder, kn_log *log, json_t **found,
                              kn_error *error);

/* Writes all that is left first. */
void kn_state_store_close(kn_state_store *self);

/* NULL removes the file. */
void kn_state_store_put(kn_state_store *self, const char *name, const json_t *content);

/* Tells of a write that has failed. */
void kn_state_store_check(kn_state_store *self, kn_log *log);

#endif
