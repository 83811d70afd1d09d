#include "net/wire/endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "net/wire/socket.h"

enum { LONGEST_HOST = 255, LONGEST_PATH = sizeof((struct sockaddr_un *)0)->sun_path - 1 };

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* By the address itself: what a name stands for can change. */
static bool is_loopback(const char *host) {
    struct in_addr address;
    return strcmp(host, "[::1]") == 0 ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

/* libzmq would take 70000 for 4464. */
static bool is_port(const char *text, bool to_bind) {
    size_t digits = strspn(text, "0123456789");
    if (strcmp(text, "*") == 0 || strcmp(text, "0") == 0)
        return to_bind;
    long port = digits > 0 && digits <= 5 && !text[digits] ? strtol(text, NULL, 10) : 0;
    return port > 0 && port <= UINT16_MAX;
}

static kn_status parse_tcp(const char *whole, const char *address, bool to_bind,
                           kn_endpoint *endpoint, kn_error *error) {
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    size_t host_length = colon ? (size_t)(colon - address) : 0;
    if (!is_port(port, to_bind) || host_length > LONGEST_HOST)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "'%.300s' is not an endpoint: write PORT, HOST:PORT, tcp://HOST:PORT or "
                       "ipc://PATH, with a port from %d to 65535",
                       whole, !to_bind);
    char host[LONGEST_HOST + 1];
    snprintf(host, sizeof host, "%.*s", (int)host_length, address);
    if (!*host || strcmp(host, "localhost") == 0)
        snprintf(host, sizeof host, "127.0.0.1");
    if (!to_bind && strcmp(host, "*") == 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "cannot connect to '%.300s': name a host, not *",
                       whole);
    snprintf(endpoint->text, sizeof endpoint->text, "tcp://%s:%.5s", host, port);
    endpoint->is_local = is_loopback(host);
    endpoint->is_ipv6 = host[0] == '[';
    return KN_OK;
}

kn_status kn_endpoint_parse(const char *text, bool to_bind, kn_endpoint *endpoint,
                            kn_error *error) {
    *endpoint = (kn_endpoint){0};
    const char *path = after(text, "ipc://"), *address = after(text, "tcp://");
    if (!path && !address && strstr(text, "://"))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the endpoint '%.300s' is neither tcp:// nor ipc://",
                       text);
    if (!path)
        return parse_tcp(text, address ? address : text, to_bind, endpoint, error);
    if (!*path || strlen(path) > LONGEST_PATH)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the path in '%.300s' must have 1 to %d bytes", text,
                       LONGEST_PATH);
    snprintf(endpoint->text, sizeof endpoint->text, "%s", text);
    endpoint->is_local = true;
    return KN_OK;
}

static bool is_abandoned(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%.*s", LONGEST_PATH, path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool refused =
        connect(fd, (struct sockaddr *)&address, sizeof address) != 0 && errno == ECONNREFUSED;
    close(fd);
    return refused;
}

/* libzmq unlinks whatever is at the path: another server's socket, or someone's file. */
static kn_status check_path_free(const char *path, kn_error *error) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return KN_OK;
    if (!S_ISSOCK(status.st_mode))
        return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                       "cannot bind ipc://%s: it exists, and is not a socket", path);
    if (!is_abandoned(path))
        return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                       "cannot bind ipc://%s: another program is listening there", path);
    return KN_OK;
}

static ino_t inode_of(const kn_endpoint *endpoint) {
    const char *path = after(endpoint->text, "ipc://");
    struct stat status;
    return path && lstat(path, &status) == 0 ? status.st_ino : 0;
}

kn_status kn_endpoint_bind(kn_endpoint *endpoint, void *socket, kn_error *error) {
    const char *path = after(endpoint->text, "ipc://");
    if (path)
        KN_TRY(check_path_free(path, error));
    kn_socket_set(socket, ZMQ_IPV6, endpoint->is_ipv6);
    if (zmq_bind(socket, endpoint->text) != 0)
        return KN_FAIL(error, KN_ERR_SYSTEM, "cannot bind %s: %s", endpoint->text,
                       zmq_errno() == ENODEV ? "this machine has no such address or interface"
                                             : zmq_strerror(zmq_errno()));
    size_t size = sizeof endpoint->text;
    zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, endpoint->text, &size);
    endpoint->inode = inode_of(endpoint);
    return KN_OK;
}

kn_status kn_endpoint_connect(const kn_endpoint *endpoint, void *socket, kn_error *error) {
    kn_socket_set(socket, ZMQ_IPV6, endpoint->is_ipv6);
    if (zmq_connect(socket, endpoint->text) != 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "cannot connect to %s: %s", endpoint->text,
                       zmq_strerror(zmq_errno()));
    return KN_OK;
}

void kn_endpoint_release(kn_endpoint *endpoint) {
    if (endpoint->inode && inode_of(endpoint) == endpoint->inode)
        unlink(after(endpoint->text, "ipc://"));
    endpoint->inode = 0;
}
