/* A file or a pipe that holds one picture, several in a row, or the pages of a TIFF file. */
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
    kn_pages pages; /* none unless it is a TIFF file */
    size_t next_page;
    char kind[32];
    char name[];
} picture_reader;

static void let_go(picture_reader *self) {
    kn_input_close(self->splitter.input);
    kn_splitter_clear(&self->splitter);
}

static kn_status next_page(picture_reader *self, kn_feed_item *item, kn_error *error) {
    if (self->next_page == self->pages.count)
        return KN_ENDED;
    item->number = self->next_page++;
    item->page = (kn_page){(uint32_t)self->next_page, self->pages.places[item->number]};
    if (!self->splitter.input) {
        item->path = self->name;
        return KN_OK;
    }
    kn_codec_input bytes = kn_codec_input_of_bytes(self->splitter.bytes, self->splitter.size);
    kn_status status = kn_page_decode(&bytes, self->name, item->page, &item->picture, error);
    item->is_lost = kn_is_damage(status);
    return status;
}

static kn_status next_picture(kn_feed *feed, kn_feed_item *item, kn_error *error) {
    picture_reader *self = (picture_reader *)feed;
    kn_splitter *splitter = &self->splitter;
    if (self->pages.count > 1)
        return next_page(self, item, error);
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
    free(((picture_reader *)reader)->pages.places);
    free(reader);
}

bool kn_holds_pictures(kn_input *input) {
    static const char type[] = "image/jpeg";
    if (!kn_starts_as_multipart(input->head, input->head_size))
        return kn_picture_kind(input->head, input->head_size);
    uint8_t header[256];
    return memmem(header, kn_input_peek(input, header, sizeof header), type, strlen(type));
}

static bool can_be_opened_again(const kn_input *input) {
    return !input->file.pipe && !input->file.inherited;
}

/* A plain TIFF file may be far larger than one page, so it is not read whole. */
static kn_status survey(picture_reader *self, kn_input *input, kn_error *error) {
    kn_splitter *splitter = &self->splitter;
    bool is_tiff = kn_is_tiff(input->head, input->head_size), several;
    kn_codec_input file = kn_codec_input_of_file(input);
    if (!is_tiff || !kn_input_is_direct(input) || !can_be_opened_again(input)) {
        KN_TRY(kn_splitter_has_several(splitter, &several, error));
        file = kn_codec_input_of_bytes(splitter->bytes, splitter->size);
    }
    return is_tiff ? kn_tiff_list_pages(&file, self->name, &self->pages, error) : KN_OK;
}

kn_status kn_picture_reader_open(kn_input *input, kn_context *context, kn_reader **reader,
                                 kn_error *error) {
    const char *kind = kn_picture_kind(input->head, input->head_size);
    size_t name_size = strlen(input->file.name) + 1;
    picture_reader *self = calloc(1, sizeof *self + name_size);
    if (!self)
        return KN_FAIL_MEMORY(error, "a reader");
    memcpy(self->name, input->file.name, name_size);
    self->splitter = (kn_splitter){.input = input, .is_video = !kind};
    kn_reader *base = &self->feed.base;
    kn_status status = survey(self, input, error);
    if (status != KN_OK) {
        self->splitter.input = NULL;
        close_reader(base);
        return status;
    }
    bool several = self->splitter.is_video, has_pages = self->pages.count > 1;
    snprintf(self->kind, sizeof self->kind,
             has_pages ? "%s pages"
             : several ? "a video of %s pictures"
                       : "a %s picture",
             kind ? kind : "JPEG");
    kn_feed_init(&self->feed, context, self->name, self->kind, next_picture, close_reader);
    base->is_one_picture = !several && !has_pages;
    base->is_at_hand = !several || !input->file.pipe;
    base->named_pictures = self->pages.count;
    if (several)
        kn_feed_holds_several(&self->feed);
    if (!several && can_be_opened_again(input) && (!has_pages || kn_input_is_direct(input)))
        let_go(self);
    *reader = base;
    return KN_OK;
}
