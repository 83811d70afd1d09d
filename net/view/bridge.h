/* What the page may ask of the server. Each call becomes one request of docs/reference/protocol.md.
 */
#ifndef KN_NET_VIEW_BRIDGE_H
#define KN_NET_VIEW_BRIDGE_H

#include <jansson.h>

#include "net/view/page.h"

typedef struct page_reply {
    unsigned status;  /* HTTP's */
    char *text;       /* for the caller to free; NULL when out of memory */
    const char *type; /* NULL for JSON */
} page_reply;

/* Takes the object over. */
page_reply page_reply_of(unsigned status, json_t *object);
page_reply page_refusal(unsigned status, const char *cause);

/* The most bytes that a call to this path may bring; 0 if there is no such call. */
size_t page_call_limit(const char *path);

/* `stats` counts the page's `refused` connections with the server's. */
page_reply page_call(const page_settings *settings, uint64_t refused, const char *path,
                     const char *body, size_t size);

#endif
