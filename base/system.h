/* Deadlines, memory and threads, as the library uses them. */
#ifndef KN_BASE_SYSTEM_H
#define KN_BASE_SYSTEM_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"
#include "kenyon/status.h"

#define KN_NEVER UINT64_MAX

/* A negative timeout gives KN_NEVER. */
uint64_t kn_deadline(int timeout_ms);

/* Zeroed and aligned to a cache line. A large block takes no memory until it is touched, so room
 * for classes that never come is free. */
#define KN_ALIGNMENT 64
void *kn_alloc(size_t bytes);
void kn_free(void *memory);

/* Those that this process may run on, or as many as its CPU quota keeps busy, if that is fewer. */
uint32_t kn_cores(void);

/* For whoever names no number of threads: OMP_NUM_THREADS, or else kn_cores. */
uint32_t kn_default_threads(void);

/* False under a CPU quota of one core or less: a thread that spun would use it up, and the kernel
 * would then stop all our threads for the rest of the period. */
bool kn_may_spin(void);

/* The least of what the machine and this process's cgroups and limits leave it, in bytes. */
uint64_t kn_free_memory(void);

/* A number that no other call, in any process on any machine, is likely to get. */
uint64_t kn_unique_number(void);

/* The thread starts with signals blocked: they are the host program's to take. */
kn_status kn_thread_start(pthread_t *thread, void *(*body)(void *), void *argument,
                          kn_error *error);

/* Between these two, this thread's write to a closed pipe fails, and raises no SIGPIPE that would
 * end the host program. The second takes what the first gave, and keeps errno. */
sigset_t kn_hold_sigpipe(void);
void kn_drop_sigpipe(sigset_t before);

/* A condition variable on the clock of kn_now. The wait is false once the deadline has passed. */
void kn_condition_init(pthread_cond_t *condition);
bool kn_condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline);

#endif
