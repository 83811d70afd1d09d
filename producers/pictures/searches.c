#include "producers/pictures/searches.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"
#include "producers/finder/plane.h"
#include "queue/workers.h"

/* For each thread. Pictures take unequal times, and the quick ones wait for their turn. */
enum { QUEUED_A_THREAD = 4, HELD_BYTES_A_THREAD = 16 << 20 };

typedef enum progress { WAITING, PUT_OFF, SEARCHED } progress;

typedef struct search {
    kn_work work;
    struct kn_searches *queue;
    const kn_feed *feed;
    kn_searched result;
    _Atomic progress progress;
    bool is_posted, is_of_video;
    size_t held_bytes;
    kn_box *digits; /* their boxes, and then their hints, frames and labels */
    size_t digit_room;
} search;

struct kn_searches {
    kn_context *context;
    uint32_t threads, size;
    uint64_t taken, queued;   /* free-running; the one before `taken` is still the reader's */
    kn_feed *asked;           /* the feed of the last that was queued */
    atomic_size_t held_bytes; /* of decoded pictures */
    uint64_t most_pixels;     /* that each worker can afford at once; the reader does larger ones */
    kn_search **searchers;    /* by worker */
    search ring[];
};

typedef struct kn_searches queue;

static queue *open_queue(kn_context *context) {
    uint32_t threads = kn_workers_threads(context->workers);
    uint32_t size = threads > 1 ? QUEUED_A_THREAD * threads : 1;
    queue *self = calloc(1, sizeof *self + size * sizeof(search));
    kn_search **searchers = self ? calloc(threads + 1, sizeof(kn_search *)) : NULL;
    if (!searchers) {
        free(self);
        return NULL;
    }
    *self = (queue){context, threads, size, .searchers = searchers};
    return self;
}

static search *search_at(queue *self, uint64_t number) {
    return &self->ring[number % self->size];
}

static bool is_full(const queue *self) {
    return self->held_bytes > (size_t)self->threads * HELD_BYTES_A_THREAD;
}

/* --- One picture, on any thread --- */

static void hold(search *self, size_t bytes) {
    self->queue->held_bytes += bytes - self->held_bytes;
    self->held_bytes = bytes;
}

static kn_status decode(search *self, uint32_t worker, kn_error *error) {
    kn_context *context = self->queue->context;
    kn_feed_item *item = &self->result.item;
    if (kn_item_is_decoded(item))
        return KN_OK;
    uint64_t entered_at = kn_workers_enter(context->workers, KN_WORK_DECODE);
    item->picture.max_pixels = worker ? self->queue->most_pixels : 0;
    kn_status status = kn_item_decode(item, &context->stop, error);
    item->picture.max_pixels = 0;
    item->is_lost = item->path ? !self->feed->base.is_one_picture && status != KN_ERR_MEMORY
                               : kn_is_damage(status);
    hold(self, item->picture.capacity);
    kn_workers_leave(context->workers, KN_WORK_DECODE, worker, entered_at);
    return status;
}

/* The worker's search goes on to another picture. */
static kn_status keep_digits(search *self, kn_search_result found, kn_error *error) {
    size_t pixels = (size_t)self->feed->base.width * self->feed->base.height,
           count = found.found.count;
    KN_TRY(kn_reserve(&self->digits, &self->digit_room, count + 1,
                      sizeof(kn_box) + sizeof(kn_hint) + pixels + 1, error));
    kn_hint *hints = (kn_hint *)(self->digits + count);
    uint8_t *frames = (uint8_t *)(hints + count);
    memcpy(self->digits, found.found.boxes, count * sizeof(kn_box));
    memcpy(hints, found.hints, count * sizeof(kn_hint));
    memcpy(frames, found.found.frames, count * pixels);
    self->result.result = found;
    self->result.result.found = (kn_found){count, frames, self->digits};
    self->result.result.hints = hints;
    self->result.truth.labels = (int8_t *)(frames + count * pixels);
    return KN_OK;
}

static bool has_symbol_label(const kn_reader *reader) {
    for (uint32_t i = 0; reader->own_names && i < reader->own_labels; i++)
        if (strspn(reader->own_names[i], "0123456789") != 1 || reader->own_names[i][1])
            return true;
    return false;
}

static kn_search_settings settings_for(const search *self) {
    const kn_feed *feed = self->feed;
    kn_search_settings settings = self->queue->context->search;
    if (self->queue->context->settings->normalise == KN_NORMALISE_ALWAYS)
        settings.framing = KN_FRAMING_NORMALISED;
    else if (!feed->readings && (feed->is_labelled || feed->base.own_labels))
        settings.framing = KN_FRAMING_LABELLED;
    settings.keep_upright = self->is_of_video;
    settings.knows_symbols |= has_symbol_label(&feed->base);
    return settings;
}

static kn_status find_digits(search *self, uint32_t worker, kn_error *error) {
    const kn_reader *reader = &self->feed->base;
    const kn_picture *picture = &self->result.item.picture;
    kn_grey grey = {picture->pixels, picture->width, picture->height, picture->width};
    kn_search_settings settings = settings_for(self);
    kn_search **searcher = &self->queue->searchers[worker];
    kn_search_result found;
    if (!*searcher)
        KN_TRY(kn_search_open(reader->width, reader->height, searcher, error));
    kn_status status = kn_search_picture(*searcher, &grey, &settings, &found, error);
    /* Fields that do not fit one picture of a video fit none. */
    self->result.item.is_lost =
        (status == KN_ERR_LIMIT || (status == KN_ERR_FORMAT && !self->is_of_video)) &&
        !reader->is_one_picture;
    KN_TRY(status);
    KN_TRY(keep_digits(self, found, error));
    if (!self->feed->readings)
        return KN_OK;
    kn_searched *result = &self->result;
    result->item.label = KN_NO_LABEL;
    return kn_true_readings_take(&result->truth, self->feed, &result->item, *searcher, &settings,
                                 &result->result.found, (kn_hint *)result->result.hints, error);
}

static kn_status find_digits_timed(search *self, uint32_t worker, kn_error *error) {
    kn_workers *workers = self->queue->context->workers;
    uint64_t entered_at = kn_workers_enter(workers, KN_WORK_FIND);
    kn_status status = find_digits(self, worker, error);
    kn_workers_leave(workers, KN_WORK_FIND, worker, entered_at);
    return status;
}

/* A fault that may be due to the other workers' needs is left for the reader to meet again. */
static void run_search(kn_work *work, uint32_t worker) {
    search *self = (search *)work;
    kn_searched *result = &self->result;
    bool needs_room = !self->held_bytes && is_full(self->queue);
    if (worker && (needs_room || atomic_load(&self->queue->context->stop.asked))) {
        self->progress = PUT_OFF;
        return;
    }
    kn_true_readings_reset(&result->truth);
    kn_status status = decode(self, worker, &result->outcome);
    result->is_decoded = status == KN_OK;
    result->outcome.status =
        status == KN_OK ? find_digits_timed(self, worker, &result->outcome) : status;
    if (!worker || (status == KN_OK && result->outcome.status != KN_ERR_MEMORY))
        self->progress = SEARCHED;
}

/* --- The reader's side --- */

/* A field's lessons build on those of the fields before it, so one search makes them all. */
static bool may_run_ahead(const queue *self, const kn_feed *feed) {
    const kn_context *context = self->context;
    bool teaches_fields = context->settings->aligns_readings && context->search.fields;
    return self->threads > 1 && feed && feed->base.is_at_hand && !teaches_fields;
}

static void post(queue *self, search *added) {
    if (!self->most_pixels)
        self->most_pixels = 1 + kn_free_memory() / 2 / KN_DECODER_BYTES_A_PIXEL / self->threads;
    added->progress = WAITING;
    added->is_posted = true;
    kn_workers_post(self->context->workers, &added->work);
}

static void enqueue(queue *self, kn_feed *feed) {
    search *added = search_at(self, self->queued++);
    kn_searched *result = &added->result;
    kn_feed_item *item = &result->item;
    added->work.run = run_search;
    added->queue = self;
    added->feed = self->asked = feed;
    kn_true_readings_reset(&result->truth);
    kn_item_reset(item);
    result->result.found.count = 0;
    added->is_of_video = feed->origin.flags & KN_FROM_VIDEO;
    result->is_decoded = false;
    kn_status status = result->outcome.status = feed->next(feed, item, &result->outcome);
    feed->is_exhausted = status != KN_OK && !item->is_lost;
    added->progress = status == KN_OK ? WAITING : SEARCHED;
    if (status == KN_OK && kn_item_is_decoded(item))
        hold(added, item->picture.capacity);
    bool is_only_picture = feed->base.is_one_picture && self->context->part_count == 1;
    if (status == KN_OK && may_run_ahead(self, feed) && !is_only_picture)
        post(self, added);
}

/* A video is decoded here, so this stops once there is a picture to give. */
static void run_ahead(queue *self) {
    enum { LEAST_ADDED = 2 };
    const search *oldest = search_at(self, self->taken);
    for (uint64_t at = self->taken; at < self->queued && !is_full(self); at++)
        if (search_at(self, at)->progress == PUT_OFF)
            post(self, search_at(self, at));
    for (int added = 0; self->queued - self->taken < self->size && !is_full(self); added++) {
        kn_feed *feed = self->asked->is_exhausted ? self->asked->following : self->asked;
        if (!may_run_ahead(self, feed) || feed->is_exhausted ||
            (added >= LEAST_ADDED && oldest->progress == SEARCHED))
            return;
        enqueue(self, feed);
    }
}

static void release(queue *self, search *spent) {
    kn_feed_item *item = &spent->result.item;
    hold(spent, 0);
    if (self->size > 1 && item->picture.capacity > HELD_BYTES_A_THREAD / QUEUED_A_THREAD)
        kn_picture_clear(&item->picture);
    kn_encoded_clear(&item->encoded);
}

static void withdraw(queue *self, search *each) {
    if (each->is_posted)
        kn_workers_cancel(self->context->workers, &each->work);
    each->is_posted = false;
}

const kn_searched *kn_searches_next(kn_feed *feed) {
    kn_context *context = feed->context;
    if (!context->searches && !(context->searches = open_queue(context)))
        return NULL;
    queue *self = context->searches;
    if (self->taken > 0)
        release(self, search_at(self, self->taken - 1));
    if (self->taken == self->queued)
        enqueue(self, feed);
    run_ahead(self);
    search *oldest = search_at(self, self->taken++);
    withdraw(self, oldest);
    if (oldest->progress != SEARCHED)
        run_search(&oldest->work, 0);
    return &oldest->result;
}

void kn_searches_close(kn_context *context) {
    queue *self = context->searches;
    if (!self)
        return;
    /* The newest first, so that no worker starts another meanwhile. */
    for (uint64_t at = self->queued; at > self->taken; at--)
        withdraw(self, search_at(self, at - 1));
    for (search *each = self->ring; each < self->ring + self->size; each++) {
        kn_item_clear(&each->result.item);
        free(each->digits);
        free(each->result.truth.lessons.at);
    }
    for (uint32_t worker = 0; worker <= self->threads; worker++)
        kn_search_close(self->searchers[worker]);
    free((void *)self->searchers);
    free(self);
    context->searches = NULL;
}
