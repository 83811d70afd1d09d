/* Sending replies and refusals. */
#ifndef KN_NET_SERVER_IO_REPLIES_H
#define KN_NET_SERVER_IO_REPLIES_H

#include "net/server/io/log.h"
#include "net/server/io/router.h"
#include "net/wire/json.h"

#define KN_NO_REF (-1)

/* Who asked, and the number that they want back. A publisher has no route. */
typedef struct kn_requester {
    const kn_route *route;
    int64_t ref;
} kn_requester;

typedef struct kn_replies {
    kn_router *router;
    kn_log *log;
    uint64_t run;           /* for binary headers */
    kn_bytes text, payload; /* room for whoever is writing a reply */
} kn_replies;

void kn_replies_close(kn_replies *replies);

/* These three are false if the reply could not go. Bytes that have failed to grow become an error
 * for the client. `payload` may be NULL in the first, and so may `warning`, and `object`, which is
 * taken over. */
bool kn_reply(kn_replies *replies, const kn_route *route, const kn_bytes *text,
              const kn_bytes *payload);
bool kn_reply_binary(kn_replies *replies, const kn_route *route, kn_wire_header header,
                     const kn_bytes *payload, const char *warning);
bool kn_reply_json(kn_replies *replies, kn_requester requester, json_t *object);

/* Closes the object that is open in `text`, and sends it. */
void kn_reply_written(kn_replies *replies, kn_requester requester);

void kn_refuse(kn_replies *replies, kn_requester requester, const kn_error *cause);

#endif
