#include "cli/session/frame_store.h"

#include <stdlib.h>
#include <string.h>

#include "cli/session/stop.h"
#include "display/text.h"

enum { READ_AT_ONCE = 256, MOST_BYTES = 1 << 30 };

static outcome refuse_size(const frame_store *store) {
    return MISUSE("at most 1 GiB of frames, or %s, can be held in memory: limit them with --frames",
                  grouped(MOST_BYTES / store->pixels).text);
}

static outcome make_room(frame_store *store) {
    if (store->count > MOST_BYTES / store->pixels)
        return refuse_size(store);
    if (store->count + READ_AT_ONCE <= store->capacity)
        return DONE;
    store->capacity = 2 * store->capacity + READ_AT_ONCE;
    uint8_t *frames = realloc(store->frames, store->capacity * store->pixels);
    store->frames = frames ? frames : store->frames;
    int32_t *classes = realloc(store->classes, store->capacity * sizeof *classes);
    store->classes = classes ? classes : store->classes;
    return frames && classes ? DONE : FAIL_MEMORY();
}

static outcome find_class(const input *in, const kn_model *model, kn_origin origin,
                          int32_t *found) {
    if (origin.label == KN_NO_LABEL)
        return MISUSE("%s has a frame without a label: give --labels FILE",
                      input_title(kn_source_origin_name(in->source, &origin)));
    const char *label = kn_source_label_name(in->source, (uint32_t)origin.label), *name;
    for (*found = 0; (name = kn_model_class_name(model, (uint32_t)*found)); ++*found)
        if (strcmp(name, label) == 0)
            return DONE;
    return FAIL("the model has no class for the label '%s'", label);
}

static outcome read_all(frame_store *store, const input *in, const kn_model *model) {
    for (;;) {
        kn_origin origins[READ_AT_ONCE];
        kn_error error;
        size_t count;
        TRY(make_room(store));
        kn_status status = kn_source_read(in->source, store->frames + store->count * store->pixels,
                                          origins, READ_AT_ONCE, &count, &error);
        TRY(stop_check(status == KN_ENDED ? KN_OK : status, &error));
        if (status == KN_ENDED)
            return DONE;
        for (size_t i = 0; i < count; i++)
            TRY(find_class(in, model, origins[i], &store->classes[store->count++]));
    }
}

outcome frame_store_load(frame_store *store, const input *in, const kn_model *model) {
    *store = (frame_store){.pixels = (size_t)in->info.width * in->info.height};
    if (in->info.frames != KN_UNCOUNTED && in->info.frames > MOST_BYTES / store->pixels)
        return refuse_size(store);
    return read_all(store, in, model);
}

void frame_store_free(frame_store *store) {
    free(store->frames);
    free(store->classes);
}
