#include "producers/pictures/feed.h"

#include "base/arith.h"
#include "base/error.h"

static kn_status find_digits(kn_feed *feed, kn_error *error) {
    kn_context *context = feed->context;
    const kn_picture *picture = &context->picture;
    bool normalises = context->settings->normalise == KN_NORMALISE_ALWAYS;
    KN_TRY(kn_framer_find(&context->framer, picture,
                          normalises ? KN_FRAMING_NORMALISED : KN_FRAMING_AUTO, feed->base.width,
                          feed->base.height, &feed->found, error));
    feed->whole = (kn_box){.width = picture->width, .height = picture->height};
    if (!feed->found.boxes)
        feed->found.boxes = &feed->whole;
    return KN_OK;
}

/* One picture that is too much for the finder does not end a folder or a video. */
static kn_status search(kn_feed *feed, kn_error *error) {
    const kn_reader *reader = &feed->base;
    kn_error fault;
    kn_status status = find_digits(feed, &fault);
    if (status == KN_OK)
        return KN_OK;
    const char *name =
        reader->picture_name ? reader->picture_name(reader, feed->origin.picture) : reader->name;
    feed->found.count = 0;
    if (status != KN_ERR_LIMIT || reader->is_one_picture || !feed->context->framer.finder)
        return KN_FAIL(error, status, "%s: %s", name, fault.message);
    kn_notify(feed->context, KN_NOTICE_SKIPPED, "%s: %s", name, fault.message);
    return KN_OK;
}

static kn_status advance(kn_feed *feed, kn_error *error) {
    kn_context *context = feed->context;
    feed->first += feed->found.count;
    feed->found.count = 0;
    if (atomic_load(&context->stop.asked))
        return KN_STOPPED;
    kn_status status = feed->next(feed, error);
    if (status == KN_ENDED)
        feed->base.frames = feed->first;
    KN_TRY(status);
    KN_TRY(search(feed, error));
    context->pictures++;
    feed->origin.digits = (uint16_t)feed->found.count;
    if (context->on_found)
        context->on_found(context->on_found_context, &context->picture, &feed->found,
                          feed->origin.part, feed->first);
    if (context->settings->on_picture)
        context->settings->on_picture(context->settings->context, &context->picture, &feed->origin);
    return KN_OK;
}

static kn_origin origin_of(const kn_feed *feed, size_t place) {
    const kn_box *box = &feed->found.boxes[place];
    kn_origin origin = feed->origin;
    origin.x = (uint16_t)box->x;
    origin.y = (uint16_t)box->y;
    origin.width = (uint16_t)box->width;
    origin.height = (uint16_t)box->height;
    origin.row = (uint16_t)box->row;
    origin.place = (uint16_t)place;
    return origin;
}

static kn_status read_digits(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    kn_feed *feed = (kn_feed *)reader;
    *count = 0;
    if (index >= reader->frames)
        return KN_ENDED;
    while (index >= feed->first + feed->found.count)
        KN_TRY(advance(feed, error));
    size_t place = (size_t)(index - feed->first), pixels = (size_t)reader->width * reader->height;
    *count = KN_MIN(room.capacity, feed->found.count - place);
    memcpy(room.frames, feed->found.frames + place * pixels, *count * pixels);
    for (size_t i = 0; room.origins && i < *count; i++)
        room.origins[i] = origin_of(feed, place + i);
    return KN_OK;
}

void kn_feed_init(kn_feed *feed, kn_context *context, const char *name, const char *kind,
                  kn_status (*next)(kn_feed *, kn_error *), void (*close)(kn_reader *)) {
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
