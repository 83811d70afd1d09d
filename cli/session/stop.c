#include "cli/session/stop.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"

/* timeout(1) signals the process and then its group: that is one request, not two. */
#define ECHO_NANOSECONDS (250 * KN_MILLISECOND)

static _Atomic(kn_source *volatile *) watched;
static _Atomic uint64_t requested_at;
static void (*_Atomic also)(void *);
static void *_Atomic also_subject;
static bool is_hang_up_diverted;
static void (*_Atomic hang_up_action)(void *);
static void *_Atomic hang_up_subject;

static void on_signal(int number) {
    int kept = errno;
    uint64_t time = kn_now(), first = 0;
    if (atomic_compare_exchange_strong(&requested_at, &first, time)) {
        kn_source *volatile *slot = atomic_load(&watched);
        if (slot)
            kn_source_interrupt(*slot);
        void (*action)(void *) = also;
        if (action)
            action(also_subject);
    } else if (number != SIGHUP && time > first + ECHO_NANOSECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = kept;
}

static void catch_signals(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hang_up;
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    bool under_nohup = sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler == SIG_IGN;
    if (!under_nohup && !is_hang_up_diverted)
        sigaction(SIGHUP, &action, NULL);
}

void stop_watch(kn_source **slot) {
    atomic_store(&watched, slot);
    if (stop_requested())
        kn_source_interrupt(*slot);
    catch_signals();
}

void stop_also(void (*action)(void *), void *subject) {
    also = NULL;
    also_subject = subject;
    also = action;
    if (action && stop_requested())
        action(subject);
    catch_signals();
}

static void on_hang_up(int number) {
    (void)number;
    int kept = errno;
    void (*action)(void *) = hang_up_action;
    if (action)
        action(hang_up_subject);
    errno = kept;
}

void stop_divert_hang_up(void (*action)(void *), void *subject) {
    is_hang_up_diverted = true;
    hang_up_action = NULL;
    hang_up_subject = subject;
    hang_up_action = action;
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_hang_up, .sa_flags = SA_RESTART}, NULL);
}

void stop_unwatch(kn_source **slot) {
    if (atomic_load(&watched) == slot)
        atomic_store(&watched, NULL);
}

outcome stop_check(kn_status status, const kn_error *error) {
    if (!stop_requested())
        return check_blame(status, error);
    say("stopped before the first answer; no file was written");
    return CALLED_OFF;
}

bool stop_requested(void) {
    return atomic_load(&requested_at) != 0;
}
