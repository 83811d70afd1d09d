#include "net/view/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"
#define USUAL_PORT "8555"

/* Gives errno. */
static int bind_to(const struct addrinfo *address, page_listener *listener) {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } bound = {0};
    int own = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (own >= 0 && setsockopt(own, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(own, address->ai_addr, address->ai_addrlen) == 0 && listen(own, SOMAXCONN) == 0 &&
        getsockname(own, &bound.any, &(socklen_t){sizeof bound}) == 0) {
        *listener = (page_listener){
            own, ntohs(address->ai_family == AF_INET ? bound.four.sin_port : bound.six.sin6_port)};
        return 0;
    }
    int cause = errno;
    if (own >= 0)
        close(own);
    return cause;
}

static kn_status listen_on(const char *what, const char *host, const char *port,
                           page_listener *listener, kn_error *error) {
    struct addrinfo *found,
        hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    if (!*port || strtoul(port, NULL, 10) > UINT16_MAX ||
        getaddrinfo(host, port, &hints, &found) != 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "%s: give a port, or ADDRESS:PORT, such as 0.0.0.0:9555", what);
    int cause = bind_to(found, listener);
    freeaddrinfo(found);
    if (cause)
        return KN_FAIL(error, cause == EADDRINUSE ? KN_ERR_UNAVAILABLE : KN_ERR_SYSTEM,
                       "cannot serve %s on port %s: %s", what, port, strerror(cause));
    return KN_OK;
}

static kn_status listen_for_metrics(const char *address, page_listener *listener, kn_error *error) {
    const char *colon = strrchr(address, ':'), *start = address + (*address == '[');
    char host[64] = LOOPBACK;
    if (colon)
        snprintf(host, sizeof host, "%.*s", (int)(colon - start) - (start > address), start);
    return listen_on("the metrics", host, colon ? colon + 1 : address, listener, error);
}

kn_status page_listen(const page_settings *settings, page_listener *listener, kn_error *error) {
    char port[16] = USUAL_PORT;
    bool may_move = settings->port == PAGE_USUAL_PORT;
    if (settings->metrics_address)
        return listen_for_metrics(settings->metrics_address, listener, error);
    if (!may_move)
        snprintf(port, sizeof port, "%u", settings->port);
    kn_status status = listen_on("the page", LOOPBACK, port, listener, error);
    return status == KN_ERR_UNAVAILABLE && may_move
               ? listen_on("the page", LOOPBACK, "0", listener, error)
               : status;
}
