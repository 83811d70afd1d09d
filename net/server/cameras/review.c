#include "net/server/cameras/review.h"

#include <string.h>

#include "base/error.h"

static bool agree(const json_t *one, const json_t *other, const char *key) {
    return strcmp(kn_text_in(one, key), kn_text_in(other, key)) == 0;
}

size_t kn_place_of_id(const json_t *readings, const char *id) {
    size_t place = 0;
    while (place < json_array_size(readings) &&
           strcmp(kn_text_in(json_array_get(readings, place), "id"), id) != 0)
        place++;
    return place;
}

/* Names hold no control character. */
static json_int_t add_to_count(json_t *counts, const json_t *reading, int step) {
    char key[2 * KN_MAX_NAME + 2];
    snprintf(key, sizeof key, "%s\n%s", kn_text_in(reading, "camera"),
             kn_text_in(reading, "field"));
    json_int_t count = json_integer_value(json_object_get(counts, key)) + step;
    json_object_set_new(counts, key, json_integer(count));
    return count;
}

static void remove_at(kn_review *self, size_t place) {
    kn_state_store_put(self->store, kn_text_in(json_array_get(self->readings, place), "id"), NULL);
    json_array_remove(self->readings, place);
}

static void drop_from_fullest(kn_review *self) {
    json_t *counts = json_object(), *each;
    json_int_t most = 0;
    size_t place, oldest = 0;
    json_array_foreach(self->readings, place, each) {
        json_int_t count = add_to_count(counts, each, 1);
        most = count > most ? count : most;
    }
    while (oldest + 1 < json_array_size(self->readings) &&
           add_to_count(counts, json_array_get(self->readings, oldest), 0) < most)
        oldest++;
    json_decref(counts);
    remove_at(self, oldest);
}

/* A queue that has been made shorter keeps what waits, and shrinks as that is answered. */
kn_status kn_review_open(kn_review *self, json_t *found, kn_error *error) {
    const char *name;
    json_t *reading;
    if (!(self->readings = json_array()))
        return KN_FAIL_MEMORY(error, "the review queue");
    json_object_foreach(found, name, reading) {
        size_t place = json_array_size(self->readings);
        if (!*name || strcmp(kn_text_in(reading, "id"), name) != 0)
            continue;
        while (place && strcmp(kn_text_in(json_array_get(self->readings, place - 1), "date"),
                               kn_text_in(reading, "date")) > 0)
            place--;
        if (json_array_insert(self->readings, place, reading) != 0)
            return KN_FAIL_MEMORY(error, "the review queue");
    }
    return KN_OK;
}

void kn_review_add(kn_review *self, json_t *reading) {
    size_t place;
    const json_t *each;
    json_array_foreach(self->readings, place, each) {
        if (agree(each, reading, "text") && agree(each, reading, "field") &&
            agree(each, reading, "camera"))
            return;
    }
    if (!self->most || json_array_append(self->readings, reading) != 0)
        return;
    kn_state_store_put(self->store, kn_text_in(reading, "id"), reading);
    if (json_array_size(self->readings) > self->most)
        drop_from_fullest(self);
}

void kn_review_remove(kn_review *self, const char *id) {
    size_t place = kn_place_of_id(self->readings, id);
    if (place < json_array_size(self->readings))
        remove_at(self, place);
}
