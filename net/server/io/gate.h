/* Refuses connections before they use up the process's file descriptors.
 *
 * libzmq accepts every connection on a thread of its own, and has no limit or hook for that. Out of
 * descriptors it spins over TCP, and aborts over ipc. Its monitor tells of a connection only
 * afterwards, by when a flood may have taken them all. So while a gate is open, libzmq's calls to
 * accept4 come here, for all its sockets in the process. */
#ifndef KN_NET_SERVER_IO_GATE_H
#define KN_NET_SERVER_IO_GATE_H

#include <stdbool.h>

#include "net/server/io/log.h"

/* Zeroed, it is closed. */
typedef struct kn_gate {
    kn_log *log;
    int outgoing;
    uint64_t refusals_seen;
} kn_gate;

/* Before anything is bound. It also leaves room for `outgoing` connections of the server's own. */
void kn_gate_open(kn_gate *gate, size_t outgoing, kn_log *log);
void kn_gate_close(kn_gate *gate);

/* Counts and reports the refusals since the last call. */
void kn_gate_watch(kn_gate *gate);

#endif
