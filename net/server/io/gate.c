#include "net/server/io/gate.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "net/server/io/imports.h"

enum { PAUSE_US = 1000 };

/* Descriptors belong to the process, so its servers share these. */
static kn_import accept_import;
static atomic_int all_outgoing;
static _Atomic uint64_t refusals;

/* libzmq passes over ECONNABORTED on both transports. The system call is made directly because a
 * libzmq that is linked statically shares our imports. */
static int accept_or_refuse(int listener, struct sockaddr *address, socklen_t *size, int flags) {
    int connection = (int)syscall(SYS_accept4, listener, address, size, flags);
    if (connection >= 0 && connection < kn_first_reserved_descriptor() - all_outgoing)
        return connection;
    if (connection >= 0) {
        close(connection);
        refusals++;
    } else if (errno == EMFILE || errno == ENOBUFS || errno == ENOMEM) {
        usleep(PAUSE_US); /* the connection still waits, so libzmq will try again at once */
    } else {
        return -1;
    }
    errno = ECONNABORTED;
    return -1;
}

void kn_gate_open(kn_gate *gate, size_t outgoing, kn_log *log) {
    *gate = (kn_gate){log, (int)outgoing, refusals};
    all_outgoing += gate->outgoing;
    if (!kn_import_redirect(&accept_import, "accept4", (uintptr_t)accept_or_refuse))
        kn_log_say(log, "with this build of libzmq, connections can use up all file descriptors");
}

void kn_gate_close(kn_gate *gate) {
    if (!gate->log)
        return;
    all_outgoing -= gate->outgoing;
    kn_import_restore(&accept_import, "accept4");
    *gate = (kn_gate){0};
}

void kn_gate_watch(kn_gate *gate) {
    uint64_t fresh = refusals - gate->refusals_seen;
    if (!gate->log || !fresh)
        return;
    gate->refusals_seen += fresh;
    gate->log->counts.refused_connections += fresh;
    kn_log_trouble(gate->log, KN_TROUBLE_CONNECTIONS, "too many connections are open",
                   "new ones are refused until some close; the limit on open files (ulimit -n) "
                   "sets how many there may be");
}
