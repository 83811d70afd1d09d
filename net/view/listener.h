/* The page's listening socket. It is ours, because libmicrohttpd would not say why it cannot bind.
 */
#ifndef KN_NET_VIEW_LISTENER_H
#define KN_NET_VIEW_LISTENER_H

#include "net/view/page.h"

typedef struct page_listener {
    int socket;
    uint16_t port;
} page_listener;

kn_status page_listen(const page_settings *settings, page_listener *listener, kn_error *error);

#endif
