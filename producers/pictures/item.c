#include "producers/pictures/item.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "kenyon/source.h"
#include "producers/source/foreign.h"

#define USUAL_RATE 25.0

void kn_item_reset(kn_feed_item *item) {
    kn_encoded_clear(&item->encoded);
    *item = (kn_feed_item){.label = KN_NO_LABEL, .seconds = NAN, .picture = item->picture};
}

void kn_item_clear(kn_feed_item *item) {
    kn_picture_clear(&item->picture);
    kn_encoded_clear(&item->encoded);
}

double kn_item_time(const kn_feed_item *item) {
    return isnan(item->seconds) ? (double)item->number / USUAL_RATE : item->seconds;
}

kn_status kn_file_list_pages(const char *path, kn_stop *stop, kn_pages *pages, kn_error *error) {
    kn_input *input;
    kn_status status = KN_OK;
    pages->count = 0;
    KN_TRY(kn_input_open(path, stop, &input, error));
    if (kn_input_is_direct(input) && kn_is_tiff(input->head, input->head_size)) {
        kn_codec_input file = kn_codec_input_of_file(input);
        status = kn_tiff_list_pages(&file, input->file.name, pages, error);
    }
    kn_input_close(input);
    return status;
}

kn_status kn_page_decode(const kn_codec_input *input, const char *name, kn_page page,
                         kn_picture *picture, kn_error *error) {
    char title[sizeof error->message];
    snprintf(title, sizeof title, "%s, page %u", name, page.number);
    return kn_tiff_decode_page(input, title, page.place, picture, error);
}

static kn_status decode_file(kn_input *input, kn_feed_item *item, kn_error *error) {
    if (item->page.number) {
        kn_codec_input file = kn_codec_input_of_file(input);
        return kn_page_decode(&file, input->file.name, item->page, &item->picture, error);
    }
    KN_TRY(kn_foreign_check_pdf(input, error));
    kn_splitter splitter = {.input = input};
    kn_status status = kn_splitter_next(&splitter, &item->picture, error);
    kn_splitter_clear(&splitter);
    return status;
}

kn_status kn_item_decode(kn_feed_item *item, kn_stop *stop, kn_error *error) {
    kn_input *input;
    if (!item->path)
        return item->encoded.size ? kn_encoded_decode(&item->encoded, &item->picture, error)
                                  : KN_OK;
    KN_TRY(kn_input_open(item->path, stop, &input, error));
    kn_status status = decode_file(input, item, error);
    kn_input_close(input);
    return status;
}

static kn_status read_first(kn_feed_item *item, kn_stop *stop, kn_pages *pages, kn_error *error) {
    kn_pipe_id pipe;
    if (!kn_file_identify_pipe(item->path, &pipe))
        KN_TRY(kn_file_list_pages(item->path, stop, pages, error));
    if (pages->count)
        item->page = (kn_page){1, pages->places[0]};
    return kn_item_decode(item, stop, error);
}

kn_status kn_picture_read(kn_picture *picture, const char *path, kn_error *error) {
    kn_feed_item item = {.picture = *picture, .path = path};
    kn_pages pages = {0};
    kn_stop stop;
    KN_TRY(kn_stop_open(&stop, error));
    kn_status status = read_first(&item, &stop, &pages, error);
    *picture = item.picture;
    if (status != KN_OK)
        picture->width = picture->height = 0;
    kn_stop_close(&stop);
    free(pages.places);
    return status;
}
