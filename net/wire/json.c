/* Jansson 2.14 reports a failed allocation as bad syntax, or drops a character and goes on. Only
 * errno tells, and reading a number clears that; so it gets a byte at a time, with a look between.
 */
#include "net/wire/json.h"

#include <errno.h>

#include "base/error.h"

typedef struct feeder {
    kn_view rest;
    bool is_starved;
} feeder;

static size_t feed(void *buffer, size_t room, void *context) {
    (void)room;
    feeder *self = context;
    self->is_starved |= errno == ENOMEM;
    if (self->is_starved || self->rest.size == 0)
        return 0;
    *(uint8_t *)buffer = *self->rest.data++;
    self->rest.size--;
    return 1;
}

kn_status kn_json_parse(kn_view text, const char *what, json_t **json, kn_error *error) {
    feeder self = {text, false};
    json_error_t fault;
    errno = 0;
    *json = json_load_callback(feed, &self, 0, &fault);
    if (!self.is_starved && errno != ENOMEM)
        return *json ? KN_OK
                     : KN_FAIL(error, KN_ERR_FORMAT, "%s is not valid JSON: %s", what, fault.text);
    json_decref(*json);
    *json = NULL;
    return KN_FAIL_MEMORY(error, "a message");
}
