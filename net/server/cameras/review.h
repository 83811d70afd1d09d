/* The readings that wait for a person, oldest first. Each is a file of the store, named by its id.
 */
#ifndef KN_NET_SERVER_CAMERAS_REVIEW_H
#define KN_NET_SERVER_CAMERAS_REVIEW_H

#include "net/server/cameras/store.h"
#include "net/wire/json.h"

typedef struct kn_review {
    kn_state_store *store;
    size_t most;
    json_t *readings;
} kn_review;

/* The place of the reading with this id in an array, or else the array's size. */
size_t kn_place_of_id(const json_t *readings, const char *id);

/* The first two members are set. `found` is what the store held. */
kn_status kn_review_open(kn_review *self, json_t *found, kn_error *error);

/* A text waits once for each field. In a full queue, the field with the most loses its oldest. */
void kn_review_add(kn_review *self, json_t *reading);
void kn_review_remove(kn_review *self, const char *id);

#endif
