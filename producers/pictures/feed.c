#include "producers/pictures/feed.h"

#include <inttypes.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/pictures/searches.h"

typedef struct title {
    char text[sizeof(kn_error)];
} title;

static bool is_page(const kn_feed *feed, const kn_searched *searched) {
    return searched->item.page.number ||
           (!feed->base.picture_page && feed->origin.flags & KN_FROM_PAGES);
}

static title title_of(const kn_feed *feed, const kn_searched *searched) {
    uint64_t picture = searched->item.number;
    title made;
    if (is_page(feed, searched))
        snprintf(made.text, sizeof made.text, "%s, page %" PRIu64,
                 kn_picture_name(&feed->base, picture), kn_picture_page(&feed->base, picture));
    else
        snprintf(made.text, sizeof made.text, "%s", kn_picture_name(&feed->base, picture));
    return made;
}

/* One picture that is damaged, or too much for the finder, does not end a folder or a video. */
static kn_status report_fault(kn_feed *feed, const kn_searched *searched, kn_error *error) {
    kn_error fault = searched->outcome;
    if (fault.status <= KN_ENDED)
        return fault.status;
    if (searched->is_decoded)
        kn_error_write(&fault, fault.status, 0, "%s: %s", title_of(feed, searched).text,
                       searched->outcome.message);
    if (!searched->item.is_lost)
        return kn_error_copy(error, &fault);
    kn_notify(feed->context, KN_NOTICE_SKIPPED, "%s", fault.message);
    return KN_OK;
}

static void announce(kn_feed *feed, const kn_searched *searched) {
    kn_context *context = feed->context;
    const kn_picture *picture = &searched->item.picture;
    context->pictures++;
    feed->result = searched->result;
    feed->labels = searched->truth.is_given ? searched->truth.labels : NULL;
    bool is_one_of_pages = is_page(feed, searched);
    feed->origin.flags &= ~(KN_FROM_WHOLE_READING | KN_FROM_PAGES);
    feed->origin.flags |= is_one_of_pages ? KN_FROM_PAGES : 0;
    feed->origin.flags |= searched->truth.is_whole ? KN_FROM_WHOLE_READING : 0;
    feed->origin.picture = searched->item.number;
    feed->origin.label = searched->item.label;
    feed->origin.digits = (uint16_t)feed->result.found.count;
    context->picture_time = kn_item_time(&searched->item);
    context->is_on_clock = searched->item.is_on_clock;
    if (feed->result.is_unmatched && !feed->was_unmatched)
        kn_notify(context, KN_NOTICE_WARNING,
                  "%s, picture %" PRIu64 ": does not match the reference picture, so the fields "
                  "are read where they were drawn",
                  feed->base.name, searched->item.number);
    feed->was_unmatched = feed->result.is_unmatched;
    if (context->on_found)
        context->on_found(context->on_found_context, picture, &feed->result, feed->origin.part,
                          feed->first);
    if (context->settings->on_picture)
        context->settings->on_picture(context->settings->context, picture, &feed->origin);
}

static kn_status pass_on_lessons(kn_feed *feed, const kn_searched *searched, kn_error *error) {
    kn_context *context = feed->context;
    context->readings++;
    if (searched->truth.misfit.status != KN_OK) {
        context->unaligned++;
        kn_notify(context, KN_NOTICE_WARNING, "%s: %s", title_of(feed, searched).text,
                  searched->truth.misfit.message);
    }
    if (!context->teach || !searched->truth.lessons.count)
        return KN_OK;
    return context->teach(context->pupil, searched->truth.lessons.at, searched->truth.lessons.count,
                          error);
}

static kn_status advance(kn_feed *feed, kn_error *error) {
    feed->first += feed->result.found.count;
    feed->result.found.count = 0;
    if (atomic_load(&feed->context->stop.asked))
        return KN_STOPPED;
    const kn_searched *searched = kn_searches_next(feed);
    if (!searched)
        return KN_FAIL_MEMORY(error, feed->base.name);
    if (searched->outcome.status == KN_ENDED)
        feed->base.frames = feed->first;
    KN_TRY(report_fault(feed, searched, error));
    if (searched->is_decoded)
        announce(feed, searched);
    return searched->truth.is_given ? pass_on_lessons(feed, searched, error) : KN_OK;
}

static kn_origin origin_of(const kn_feed *feed, size_t place) {
    const kn_box *box = &feed->result.found.boxes[place];
    kn_origin origin = feed->origin;
    origin.x = (uint16_t)box->x;
    origin.y = (uint16_t)box->y;
    origin.width = (uint16_t)box->width;
    origin.height = (uint16_t)box->height;
    origin.row = (uint16_t)box->row;
    origin.place = (uint16_t)place;
    origin.hint = feed->result.hints[place];
    if (feed->labels)
        origin.label = feed->labels[place] < 0 ? KN_NO_LABEL : feed->labels[place];
    return origin;
}

static kn_status read_digits(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    kn_feed *feed = (kn_feed *)reader;
    *count = 0;
    if (index >= reader->frames)
        return KN_ENDED;
    while (index >= feed->first + feed->result.found.count)
        KN_TRY(advance(feed, error));
    size_t place = (size_t)(index - feed->first), pixels = (size_t)reader->width * reader->height;
    *count = KN_MIN(room.capacity, feed->result.found.count - place);
    memcpy(room.frames, feed->result.found.frames + place * pixels, *count * pixels);
    for (size_t i = 0; room.origins && i < *count; i++)
        room.origins[i] = origin_of(feed, place + i);
    return KN_OK;
}

void kn_feed_init(kn_feed *feed, kn_context *context, const char *name, const char *kind,
                  kn_feed_next *next, void (*close)(kn_reader *)) {
    *feed = (kn_feed){
        .base = {.read = read_digits,
                 .close = close,
                 .name = name,
                 .frames = KN_UNCOUNTED,
                 .width = context->width,
                 .height = context->height,
                 .access = KN_ACCESS_ONCE,
                 .kind = kind,
                 .has_pictures = true},
        .next = next,
        .context = context,
        .origin = {.part = context->part, .label = KN_NO_LABEL, .flags = KN_FROM_PICTURE}};
}

void kn_feed_holds_several(kn_feed *feed) {
    feed->base.is_video = !feed->context->settings->pages;
    feed->origin.flags |= feed->base.is_video ? KN_FROM_VIDEO : KN_FROM_PAGES;
}
