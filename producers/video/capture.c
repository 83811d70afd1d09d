#include "producers/video/capture.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"

#define FIRST_PAUSE (100 * KN_MILLISECOND)
#define LONGEST_PAUSE (2 * KN_SECOND)
#define SNAPSHOT_PAUSE (100 * KN_MILLISECOND)
#define LONGEST_GAP 10.0 /* seconds; a file's clock that jumps further is not followed */
#define SPARED_FOR 0.5   /* seconds */
#define STOP_CHECK (50 * KN_MILLISECOND) /* a signal handler cannot wake a condition */

struct kn_capture {
    kn_player *player;
    kn_context *context;
    bool may_end;
    pthread_t thread;
    kn_picture arriving; /* the thread's */
    uint64_t due;        /* for a file: when its last picture was to come, and at what time in it */
    double seconds;
    uint64_t passed;       /* pictures, damaged or spared, since the last that arrived */
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    kn_picture newest;
    double newest_seconds;
    uint64_t arrived;
    bool is_waiting; /* `newest` has not been taken */
    kn_error loss;   /* a lost connection that has not been told of */
    bool is_back;    /* likewise for its return */
    kn_error damage; /* and for the latest picture that could not be decoded */
    kn_error end;
};

static void swap(kn_picture *a, kn_picture *b) {
    kn_picture kept = *a;
    *a = *b;
    *b = kept;
}

static void publish(kn_capture *capture, bool is_back) {
    pthread_mutex_lock(&capture->mutex);
    swap(&capture->arriving, &capture->newest);
    capture->newest_seconds = capture->player->file ? capture->seconds : kn_seconds_now();
    capture->context->dropped += capture->is_waiting;
    capture->context->reconnections += is_back;
    capture->is_back |= is_back;
    capture->is_waiting = true;
    capture->arrived += 1 + capture->passed;
    capture->passed = 0;
    pthread_cond_signal(&capture->changed);
    pthread_mutex_unlock(&capture->mutex);
}

static void post(kn_capture *capture, kn_error *slot, const kn_error *news) {
    pthread_mutex_lock(&capture->mutex);
    *slot = *news;
    pthread_cond_signal(&capture->changed);
    pthread_mutex_unlock(&capture->mutex);
}

static bool is_unwanted(void *context) {
    kn_capture *capture = context;
    pthread_mutex_lock(&capture->mutex);
    bool can_wait = capture->is_waiting && kn_seconds_now() < capture->newest_seconds + SPARED_FOR;
    pthread_mutex_unlock(&capture->mutex);
    return can_wait;
}

static kn_status next_sound_picture(kn_capture *capture, double *seconds, kn_error *fault) {
    kn_player *player = capture->player;
    if (!player->decoder)
        KN_TRY(kn_player_connect(player, fault));
    player->splitter.is_unwanted = capture->context->spares_decoding ? is_unwanted : NULL;
    player->splitter.reader = capture;
    for (;; capture->passed++) {
        kn_status status = kn_player_next(player, &capture->arriving, seconds, fault);
        if (status == KN_AGAIN && !kn_player_is_stopped(player)) /* KN_STOPPED is the same */
            capture->context->dropped++;
        else if (status != KN_OK && kn_player_has_lost(player))
            post(capture, &capture->damage, fault);
        else
            return status;
    }
}

static kn_status receive(kn_capture *capture, kn_error *fault) {
    kn_player *player = capture->player;
    double seconds;
    kn_status status = next_sound_picture(capture, &seconds, fault);
    if (status == KN_ENDED && player->is_snapshot && !capture->may_end) {
        kn_player_disconnect(player);
        if (!kn_player_sleep_until(player, kn_now() + SNAPSHOT_PAUSE))
            return KN_STOPPED;
        status = next_sound_picture(capture, &seconds, fault);
    }
    if (status == KN_ENDED && !capture->may_end)
        return KN_FAIL(fault, KN_ERR_DEVICE, "%s: the stream ended", player->name);
    if (status != KN_OK || !player->file)
        return status;
    double gap = KN_MIN(KN_MAX(seconds - capture->seconds, 0), LONGEST_GAP);
    capture->due = capture->due ? capture->due + (uint64_t)(gap * (double)KN_SECOND) : kn_now();
    capture->seconds = seconds;
    return kn_player_sleep_until(player, capture->due) ? KN_OK : KN_STOPPED;
}

/* Tries until a picture comes or the time is up. */
static kn_status reconnect(kn_capture *capture, kn_error *fault) {
    uint32_t patience = capture->context->settings->reconnect_ms;
    uint64_t deadline = kn_now() + patience * KN_MILLISECOND;
    if (!patience)
        return fault->status;
    post(capture, &capture->loss, fault);
    for (uint64_t pause = FIRST_PAUSE; kn_now() < deadline;
         pause = KN_MIN(2 * pause, LONGEST_PAUSE)) {
        kn_player_disconnect(capture->player);
        uint64_t next_try = kn_now() + pause;
        if (!kn_player_sleep_until(capture->player, KN_MIN(next_try, deadline)))
            return KN_STOPPED;
        kn_status status = receive(capture, fault);
        if (status <= KN_ENDED)
            return status;
    }
    kn_error last = *fault;
    return KN_FAIL(fault, last.status, "%s; gave up after %g s", last.message, patience / 1000.0);
}

static void *keep_up(void *argument) {
    kn_capture *capture = argument;
    kn_error fault = {0};
    while (fault.status == KN_OK && !kn_player_is_stopped(capture->player)) {
        kn_status status = receive(capture, &fault);
        bool was_lost = status > KN_ENDED && capture->arrived && !capture->player->file;
        fault.status = was_lost ? reconnect(capture, &fault) : status;
        if (fault.status == KN_OK)
            publish(capture, was_lost);
    }
    fault.status = fault.status == KN_OK ? KN_STOPPED : fault.status;
    post(capture, &capture->end, &fault);
    return NULL;
}

static void free_capture(kn_capture *capture) {
    kn_picture_clear(&capture->arriving);
    kn_picture_clear(&capture->newest);
    pthread_cond_destroy(&capture->changed);
    pthread_mutex_destroy(&capture->mutex);
    free(capture);
}

kn_status kn_capture_open(kn_player *player, kn_context *context, bool may_end,
                          kn_capture **capture, kn_error *error) {
    kn_capture *made = malloc(sizeof *made);
    if (!made)
        return KN_FAIL_MEMORY(error, player->name);
    *made = (kn_capture){.player = player,
                         .context = context,
                         .may_end = may_end,
                         .mutex = PTHREAD_MUTEX_INITIALIZER};
    kn_condition_init(&made->changed);
    kn_status status = kn_thread_start(&made->thread, keep_up, made, error);
    if (status == KN_OK)
        *capture = made;
    else
        free_capture(made);
    return status;
}

void kn_capture_close(kn_capture *capture) {
    if (!capture)
        return;
    pthread_mutex_lock(&capture->mutex);
    if (capture->end.status == KN_OK)
        kn_stop_ask(capture->player->stop);
    pthread_mutex_unlock(&capture->mutex);
    pthread_join(capture->thread, NULL);
    free_capture(capture);
}

/* The hook runs without the lock, so that it cannot hold the thread up. */
static void tell_news(kn_capture *capture) {
    kn_error loss = capture->loss, damage = capture->damage;
    bool is_back = capture->is_back;
    capture->loss.status = capture->damage.status = KN_OK;
    capture->is_back = false;
    if (loss.status == KN_OK && damage.status == KN_OK && !is_back)
        return;
    pthread_mutex_unlock(&capture->mutex);
    if (damage.status != KN_OK)
        kn_notify(capture->context, KN_NOTICE_WARNING, "%s", damage.message);
    if (loss.status != KN_OK)
        kn_notify(capture->context, KN_NOTICE_WARNING, "%s; reconnecting", loss.message);
    if (is_back)
        kn_notify(capture->context, KN_NOTICE_WARNING, "%s: reconnected", capture->player->name);
    pthread_mutex_lock(&capture->mutex);
}

kn_status kn_capture_take(kn_capture *capture, kn_feed_item *item, kn_error *error) {
    pthread_mutex_lock(&capture->mutex);
    for (tell_news(capture); !capture->is_waiting && capture->end.status == KN_OK &&
                             !kn_player_is_stopped(capture->player);
         tell_news(capture))
        kn_condition_wait(&capture->changed, &capture->mutex, kn_now() + STOP_CHECK);
    kn_status status = capture->end.status == KN_OK ? KN_STOPPED : capture->end.status;
    if (capture->is_waiting) {
        swap(&capture->newest, &item->picture);
        capture->is_waiting = false;
        item->number = capture->arrived - 1;
        item->seconds = capture->newest_seconds;
        item->is_on_clock = !capture->player->file;
        status = KN_OK;
    } else if (status > KN_ENDED) {
        kn_error_copy(error, &capture->end);
    }
    pthread_mutex_unlock(&capture->mutex);
    return status;
}
