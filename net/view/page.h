/* The live page: an HTTP server on loopback, and behind it a client of the ZeroMQ protocol. It is
 * part of the command, not of the library, and sees the library through its public headers alone.
 */
#ifndef KN_NET_VIEW_PAGE_H
#define KN_NET_VIEW_PAGE_H

#include <stdbool.h>

#include "base/error.h"
#include "kenyon/client.h"

typedef struct page page;

#define PAGE_USUAL_PORT UINT32_MAX /* 8555, or any free one if that is taken */

/* All of it must outlive the page. */
typedef struct page_settings {
    kn_client *client;  /* only the page's thread may use it from now on */
    const char *server; /* the endpoint that it attaches to; NULL for a server in this process */
    const char *model;  /* the file that the latter saves to */
    uint32_t port;      /* 0 for any free one; PAGE_USUAL_PORT */
    /* HOST:PORT instead, which need not be loopback, for /metrics and /health and nothing else. */
    const char *metrics_address;
    /* Changes the file of `serve --config` as a call's body says; NULL if there is none. */
    kn_status (*edit)(void *site, const char *body, size_t size, kn_error *error);
    void *site;
} page_settings;

/* KN_OK, or why this build has no page. */
kn_status page_check(kn_error *error);

/* Serves on a thread of its own. */
kn_status page_open(const page_settings *settings, page **opened, kn_error *error);
uint16_t page_port(const page *self);

/* Interrupts the client. NULL is ignored. */
void page_close(page *self);

#endif
