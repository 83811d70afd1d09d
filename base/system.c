#include "base/system.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/cgroup.h"
#include "base/error.h"
#include "base/kernel_file.h"
#include "kenyon/pipeline.h"

uint64_t kn_deadline(int timeout_ms) {
    return timeout_ms < 0 ? KN_NEVER : kn_now() + (uint64_t)timeout_ms * KN_MILLISECOND;
}

/* Over calloc, which leaves large blocks untouched; the byte before ours says how far back its own
 * pointer lies. */
void *kn_alloc(size_t bytes) {
    uint8_t *block = calloc(1, bytes + KN_ALIGNMENT);
    if (!block)
        return NULL;
    uint8_t shift = (uint8_t)(KN_ALIGNMENT - (uintptr_t)block % KN_ALIGNMENT);
    block[shift - 1] = shift;
    return block + shift;
}

void kn_free(void *memory) {
    uint8_t *bytes = memory;
    if (bytes)
        free(bytes - bytes[-1]);
}

static uint64_t quota_cores;

static void read_quota(void) {
    quota_cores = kn_cgroup_cores("");
}

static uint64_t cores_of_quota(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_quota);
    return quota_cores;
}

uint32_t kn_cores(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (uint32_t)KN_MIN((uint64_t)cores, cores_of_quota()) : 1;
}

uint32_t kn_default_threads(void) {
    /* Of a list such as "4,2", the first is for the outermost level. */
    const char *text = getenv("OMP_NUM_THREADS");
    long asked = text ? strtol(text, NULL, 10) : 0;
    return (uint32_t)KN_MIN(asked > 0 ? asked : (long)kn_cores(), KN_MAX_THREADS);
}

bool kn_may_spin(void) {
    return cores_of_quota() > 1;
}

static uint64_t kib_in(const char *path, const char *key, uint64_t absent) {
    uint64_t kib;
    return kn_read_numbers(path, key, &kib, 1) ? kib * 1024 : absent;
}

static uint64_t left_under(int resource, const char *used_key) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    uint64_t used = kib_in("/proc/self/status", used_key, 0);
    return limit.rlim_cur - KN_MIN(used, limit.rlim_cur);
}

uint64_t kn_free_memory(void) {
    const uint64_t bounds[] = {kib_in("/proc/meminfo", "MemAvailable:", UINT64_MAX),
                               kn_cgroup_memory(""), left_under(RLIMIT_AS, "VmSize:"),
                               left_under(RLIMIT_DATA, "VmData:")};
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < KN_COUNT(bounds); i++)
        least = KN_MIN(least, bounds[i]);
    return least;
}

uint64_t kn_unique_number(void) {
    /* Early in a boot there may be no entropy yet; the time and the process then stand in. */
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        random = kn_mix(kn_mix((uint64_t)time(NULL)) + (uint64_t)getpid()) + kn_now();
    return kn_mix(random);
}

kn_status kn_thread_start(pthread_t *thread, void *(*body)(void *), void *argument,
                          kn_error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code ? KN_FAIL_SYSTEM(error, code, "cannot start a thread") : KN_OK;
}

static sigset_t only_sigpipe(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

sigset_t kn_hold_sigpipe(void) {
    sigset_t held = only_sigpipe(), before;
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

void kn_drop_sigpipe(sigset_t before) {
    int code = errno;
    sigset_t held = only_sigpipe();
    if (!sigismember(&before, SIGPIPE))
        sigtimedwait(&held, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = code;
}

void kn_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool kn_condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline) {
    if (deadline == KN_NEVER)
        return pthread_cond_wait(condition, mutex) == 0;
    if (kn_now() >= deadline)
        return false;
    struct timespec until = {(time_t)(deadline / KN_SECOND), (long)(deadline % KN_SECOND)};
    return pthread_cond_timedwait(condition, mutex, &until) == 0;
}
