#include "cli/output/picture_log.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct picture_log {
    pthread_mutex_t mutex;
    bool has_passes;  /* each is searched once, so the log is kept for the others */
    bool is_skipping; /* until the first answer */
    logged_picture *pictures;
    size_t next, count, capacity;
};

picture_log *picture_log_open(const kn_source_settings *settings) {
    picture_log *log = malloc(sizeof *log);
    if (log)
        *log = (picture_log){PTHREAD_MUTEX_INITIALIZER, settings->passes > 1,
                             .is_skipping = settings->skip > 0};
    return log;
}

void picture_log_close(picture_log *log) {
    if (log)
        free(log->pictures);
    free(log);
}

static bool make_room(picture_log *log) {
    if (log->count < log->capacity)
        return true;
    if (!log->has_passes && 2 * log->next > log->count) {
        log->count -= log->next;
        memmove(log->pictures, log->pictures + log->next, log->count * sizeof *log->pictures);
        log->next = 0;
        return true;
    }
    logged_picture *more = realloc(log->pictures, (2 * log->capacity + 64) * sizeof *more);
    if (more) {
        log->pictures = more;
        log->capacity = 2 * log->capacity + 64;
    }
    return more;
}

bool picture_log_add(picture_log *log, const logged_picture *picture) {
    pthread_mutex_lock(&log->mutex);
    bool has_room = make_room(log);
    if (has_room)
        log->pictures[log->count++] = *picture;
    pthread_mutex_unlock(&log->mutex);
    return has_room;
}

static int compare(const kn_origin *a, const kn_origin *b) {
    if (a->part != b->part)
        return a->part < b->part ? -1 : 1;
    return (a->picture > b->picture) - (a->picture < b->picture);
}

static const logged_picture *take_next(picture_log *log, const kn_origin *answered) {
    for (;; log->next++) {
        bool is_of_next_pass = answered && log->has_passes && log->next &&
                               compare(&log->pictures[log->next - 1].origin, answered) >= 0;
        if (is_of_next_pass && log->next == log->count) {
            log->next = 0;
            is_of_next_pass = false;
        }
        if (log->next == log->count)
            return NULL;
        const logged_picture *next = &log->pictures[log->next];
        bool is_blank = !next->origin.digits;
        int order = !answered         ? (is_blank && !log->is_skipping ? -1 : 1)
                    : is_of_next_pass ? -1
                                      : compare(&next->origin, answered);
        if (order > 0)
            return NULL;
        if (order == 0 || (is_blank && !log->is_skipping)) {
            log->is_skipping = false;
            log->next++;
            return next;
        }
    }
}

bool picture_log_take(picture_log *log, const kn_origin *answered, logged_picture *picture) {
    pthread_mutex_lock(&log->mutex);
    const logged_picture *next = take_next(log, answered);
    if (next)
        *picture = *next;
    pthread_mutex_unlock(&log->mutex);
    return next;
}

bool picture_log_is_empty(picture_log *log) {
    pthread_mutex_lock(&log->mutex);
    bool is_empty = log->next == log->count;
    pthread_mutex_unlock(&log->mutex);
    return is_empty;
}
