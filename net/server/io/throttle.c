#include "net/server/io/throttle.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "net/server/io/imports.h"

/* libzmq's own buffer has 8 KiB, so a larger read is for one part. CURVE shortens a part a little.
 */
enum { LEAST_READ = 16384, LEAST_PART = LEAST_READ - 256 };
enum { FIRST_ID = 55550, PAUSE_US = 500, THREAD_NAME_BYTES = 16 };

/* An idle server waits this long for parts that have stalled, and that long for slow ones. */
#define STALLED (100 * KN_MILLISECOND)
#define SLOW KN_SECOND

/* A connection's parts that have room. Those of an earlier epoch have been written off. */
typedef struct account {
    uint64_t epoch, bytes, parts;
    uint64_t ticket; /* its place in the line of those that wait, from 1; or 0 */
} account;

struct kn_throttle {
    kn_throttle *next;
    int id; /* starts the names of its context's threads */
    uint64_t budget, bytes;
    uint64_t epoch, admitted_at;
    uint64_t tickets_given, tickets_served;
    uint64_t small_in_a_row; /* messages; only the server's thread uses it */
    account accounts[KN_MOST_DESCRIPTORS];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards the list and all in it */
static kn_throttle *throttles;
static kn_import recv_import;

/* By descriptor: what is still to come of the part that has been let in. */
static _Atomic size_t rest_of_part[KN_MOST_DESCRIPTORS];

static atomic_bool paused[KN_MOST_DESCRIPTORS];

static _Atomic uint64_t last_read_at; /* of a large part */

static kn_throttle *find_throttle(long id) {
    kn_throttle *each = throttles;
    while (each && each->id != id)
        each = each->next;
    return each;
}

static account *account_of(kn_throttle *self, int connection) {
    account *found = &self->accounts[connection];
    if (found->epoch != self->epoch)
        *found = (account){.epoch = self->epoch};
    return found;
}

/* libzmq has allocated each part that waits. In a long line that must cost no more than addresses,
 * so the heap's unused pages are then given back. */
static bool is_line_long(const kn_throttle *self, size_t part_size) {
    uint64_t waiting = self->tickets_given - self->tickets_served;
    return waiting > 1 && waiting * part_size > self->budget / 2;
}

/* --- On libzmq's threads --- */

/* The heap may have given libzmq pages that were in use, and nothing is in them yet. */
static void give_pages_back(uint8_t *buffer, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), before = -(uintptr_t)buffer % page;
    if (size > before)
        madvise(buffer + before, (size - before) / page * page, MADV_DONTNEED);
}

/* One part alone may be larger than the budget. */
static bool admit(kn_throttle *self, int connection, void *buffer, size_t size) {
    account *own = account_of(self, connection);
    if (!own->ticket) {
        own->ticket = ++self->tickets_given;
        if (is_line_long(self, size))
            give_pages_back(buffer, size);
    }
    bool has_room = !self->bytes || self->bytes + size <= self->budget;
    if (!has_room || own->ticket != self->tickets_served + 1)
        return false;
    *own = (account){self->epoch, own->bytes + size, own->parts + 1, 0};
    self->tickets_served++;
    self->bytes += size;
    self->admitted_at = kn_now();
    return true;
}

static bool may_start_part(int connection, void *buffer, size_t size) {
    char thread[THREAD_NAME_BYTES] = "";
    prctl(PR_GET_NAME, thread);
    pthread_mutex_lock(&mutex);
    kn_throttle *self = find_throttle(strtol(thread, NULL, 10));
    bool may = !self || admit(self, connection, buffer, size);
    pthread_mutex_unlock(&mutex);
    return may;
}

/* libzmq tries a waiting connection again at once. The thread pauses when it comes back to one
 * without having read from any other. The system call is made directly, since the thread sanitizer
 * would take a call of ours that fills libzmq's buffers for a race. */
static ssize_t receive_in_turn(int connection, void *buffer, size_t size, int flags) {
    static _Thread_local int first_waiting = -1;
    bool is_known = connection >= 0 && connection < KN_MOST_DESCRIPTORS;
    bool is_large = is_known && size >= LEAST_READ;
    if (is_large ? size != rest_of_part[connection] && !may_start_part(connection, buffer, size)
                 : is_known && paused[connection]) {
        if (first_waiting == connection)
            usleep(PAUSE_US);
        if (first_waiting < 0)
            first_waiting = connection;
        errno = EAGAIN;
        return -1;
    }
    first_waiting = -1;
    ssize_t count = syscall(SYS_recvfrom, connection, buffer, size, flags, NULL, NULL);
    if (is_large) {
        rest_of_part[connection] = size - (size_t)KN_MAX(count, 0);
        last_read_at = kn_now();
    }
    return count;
}

/* --- On the server's thread --- */

kn_status kn_throttle_open(void *context, uint64_t budget, kn_log *log, kn_throttle **throttle,
                           kn_error *error) {
    kn_throttle *self = *throttle = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "the connections");
    self->budget = budget;
    pthread_mutex_lock(&mutex);
    for (self->id = FIRST_ID; find_throttle(self->id);)
        self->id++;
    self->next = throttles;
    throttles = self;
    pthread_mutex_unlock(&mutex);
    if (!kn_import_redirect(&recv_import, "recv", (uintptr_t)receive_in_turn) ||
        zmq_ctx_set(context, ZMQ_THREAD_NAME_PREFIX, self->id) != 0)
        kn_log_say(log, "with this build of libzmq, large requests can take much memory");
    return KN_OK;
}

void kn_throttle_close(kn_throttle *self) {
    if (!self)
        return;
    kn_import_restore(&recv_import, "recv");
    pthread_mutex_lock(&mutex);
    kn_throttle **link = &throttles;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    pthread_mutex_unlock(&mutex);
    free(self);
}

/* A part's first bytes came before it was counted, so its size is not what was charged. The mean
 * of the connection's parts adds up to that. */
static void release_part(kn_throttle *self, int connection) {
    pthread_mutex_lock(&mutex);
    account *own = account_of(self, connection);
    uint64_t mean = own->parts ? own->bytes / own->parts-- : 0;
    own->bytes -= mean;
    self->bytes -= mean;
    self->small_in_a_row = 0;
    bool must_trim = is_line_long(self, mean);
    pthread_mutex_unlock(&mutex);
    if (must_trim)
        malloc_trim(0);
}

void kn_throttle_release(kn_throttle *self, kn_message *message) {
    self->small_in_a_row++;
    for (zmq_msg_t *part = message->parts; part < message->parts + message->count; part++) {
        int connection = zmq_msg_size(part) >= LEAST_PART ? zmq_msg_get(part, ZMQ_SRCFD) : -1;
        if (connection >= 0 && connection < KN_MOST_DESCRIPTORS)
            release_part(self, connection);
    }
}

void kn_throttle_pause(int connection, bool is_paused) {
    if (connection >= 0 && connection < KN_MOST_DESCRIPTORS)
        paused[connection] = is_paused;
}

/* Connections are read in turn, so after that many small messages no large one is waiting. */
void kn_throttle_watch(kn_throttle *self, bool is_idle) {
    if (!is_idle && self->small_in_a_row < KN_MOST_DESCRIPTORS)
        return;
    self->small_in_a_row = 0;
    pthread_mutex_lock(&mutex);
    uint64_t now = kn_now();
    if (now > KN_MAX(last_read_at, self->admitted_at) + STALLED || now > self->admitted_at + SLOW) {
        self->epoch++;
        self->bytes = self->tickets_given = self->tickets_served = 0;
    }
    pthread_mutex_unlock(&mutex);
}
