/* One video's decoder, with its deadlines and the words for its faults. */
#ifndef KN_PRODUCERS_VIDEO_PLAYER_H
#define KN_PRODUCERS_VIDEO_PLAYER_H

#include "producers/pictures/splitter.h"
#include "producers/video/video.h"

/* Zero it, and set the members up to `settings`. */
typedef struct kn_player {
    const kn_video_module *module;
    const char *name;
    kn_stop *stop;
    kn_input *file;      /* or else */
    const char *address; /* a URL or a camera */
    bool is_camera, is_transport_stream;
    kn_connection_settings settings;
    uint32_t threads; /* for the next connection; more than one only for a plain file */
    kn_decoder *decoder;
    uint64_t decoded; /* pictures */
    /* Pictures that come over HTTP are decoded here, as a file's are. */
    kn_splitter splitter;
    kn_extent extent;
    bool is_snapshot; /* the connection gives one picture */
    kn_decoder_input input;
    uint64_t deadline, asked_at;
    bool has_played;
    kn_error file_fault;
} kn_player;

/* These two give KN_STOPPED once a stop is asked for. `seconds` is NaN if there are no times. */
kn_status kn_player_connect(kn_player *player, kn_error *error);
kn_status kn_player_next(kn_player *player, kn_picture *picture, double *seconds, kn_error *error);

/* True if the last call failed for one damaged picture, and the next goes on. */
static inline bool kn_player_has_lost(const kn_player *player) {
    return player->splitter.has_lost;
}

void kn_player_disconnect(kn_player *player);

bool kn_player_is_stopped(const kn_player *player);

/* False if it was stopped before that time of kn_now. */
bool kn_player_sleep_until(const kn_player *player, uint64_t time);

#endif
