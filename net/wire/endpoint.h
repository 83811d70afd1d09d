/* Endpoints as people write them, and binding without harm. */
#ifndef KN_NET_WIRE_ENDPOINT_H
#define KN_NET_WIRE_ENDPOINT_H

#include <stdbool.h>
#include <sys/types.h>

#include "kenyon/status.h"

typedef struct kn_endpoint {
    char text[320]; /* as libzmq takes it */
    bool is_local;  /* no other machine can reach it */
    bool is_ipv6;
    ino_t inode; /* of the socket file that binding made, or 0 */
} kn_endpoint;

kn_status kn_endpoint_parse(const char *text, bool to_bind, kn_endpoint *endpoint, kn_error *error);

/* Afterwards `text` names the port that was chosen. */
kn_status kn_endpoint_bind(kn_endpoint *endpoint, void *socket, kn_error *error);
kn_status kn_endpoint_connect(const kn_endpoint *endpoint, void *socket, kn_error *error);

/* Removes the socket file, which libzmq leaves behind. */
void kn_endpoint_release(kn_endpoint *endpoint);

#endif
