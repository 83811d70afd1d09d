/* A file or a pipe that holds one picture, or several in a row, which are a video. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/pictures/feed.h"
#include "producers/pictures/splitter.h"

typedef struct picture_reader {
    kn_feed feed;
    /* Without an input for a file with one picture, which is opened again when its turn comes: a
     * command line may name more of them than can be open at once. */
    kn_splitter splitter;
    char kind[32];
    char name[];
} picture_reader;

static void let_go(picture_reader *self) {
    kn_input_close(self->splitter.input);
    kn_splitter_clear(&self->splitter);
}

static kn_status next_picture(kn_feed *feed, kn_feed_item *item, kn_error *error) {
    picture_reader *self = (picture_reader *)feed;
    kn_splitter *splitter = &self->splitter;
    if (!splitter->input) {
        item->path = self->name;
        return splitter->taken++ ? KN_ENDED : KN_OK;
    }
    kn_status status = KN_OK;
    if (!feed->base.is_at_hand || !kn_splitter_hand_over(splitter, &item->encoded))
        status = kn_splitter_next(splitter, &item->picture, error);
    item->number = splitter->taken - 1;
    item->is_lost = status != KN_OK && splitter->has_lost;
    return status;
}

static void close_reader(kn_reader *reader) {
    let_go((picture_reader *)reader);
    free(reader);
}

bool kn_holds_pictures(kn_input *input) {
    static const char type[] = "image/jpeg";
    if (!kn_starts_as_multipart(input->head, input->head_size))
        return kn_picture_kind(input->head, input->head_size);
    uint8_t header[256];
    return memmem(header, kn_input_peek(input, header, sizeof header), type, strlen(type));
}

kn_status kn_picture_reader_open(kn_input *input, kn_context *context, kn_reader **reader,
                                 kn_error *error) {
    const char *kind = kn_picture_kind(input->head, input->head_size);
    kn_splitter splitter = {.input = input, .is_video = !kind};
    bool several = false;
    size_t name_size = strlen(input->file.name) + 1;
    kn_status status = kn_splitter_has_several(&splitter, &several, error);
    picture_reader *self = status == KN_OK ? calloc(1, sizeof *self + name_size) : NULL;
    if (!self) {
        kn_splitter_clear(&splitter);
        return status == KN_OK ? KN_FAIL_MEMORY(error, "a reader") : status;
    }
    memcpy(self->name, input->file.name, name_size);
    snprintf(self->kind, sizeof self->kind, several ? "a video of %s pictures" : "a %s picture",
             kind ? kind : "JPEG");
    kn_feed_init(&self->feed, context, self->name, self->kind, next_picture, close_reader);
    self->splitter = splitter;
    self->feed.base.is_one_picture = !several;
    self->feed.base.is_at_hand = !several || !input->file.pipe;
    self->feed.origin.flags |= several ? KN_FROM_VIDEO : 0;
    if (!several && !input->file.pipe && !input->file.inherited)
        let_go(self);
    *reader = &self->feed.base;
    return KN_OK;
}
