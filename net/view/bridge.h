/* What the page may ask of the server. Each call becomes one request of docs/protocol.md. */
#ifndef KN_NET_VIEW_BRIDGE_H
#define KN_NET_VIEW_BRIDGE_H

#include "net/view/page.h"

/* JSON, and its HTTP status. */
typedef struct page_reply {
    unsigned status;
    char *text; /* for the caller to free; NULL when out of memory */
} page_reply;

page_reply page_refusal(unsigned status, const char *cause);

/* The most bytes that a call to this path may bring; 0 if there is no such call. */
size_t page_call_limit(const char *path);

/* `stats` counts the page's `refused` connections with the server's. */
page_reply page_call(const page_settings *settings, uint64_t refused, const char *path,
                     const char *body, size_t size);

#endif
