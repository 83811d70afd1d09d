#include "producers/video/video.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/error.h"
#include "producers/pictures/feed.h"
#include "producers/video/capture.h"

/* --- Addresses --- */

#define V4L2_MAJOR 81

static bool starts_with(const char *name, const char *start) {
    return strncasecmp(name, start, strlen(start)) == 0;
}

bool kn_is_url(const char *name) {
    return starts_with(name, "rtsp://") || starts_with(name, "rtsps://") ||
           starts_with(name, "http://") || starts_with(name, "https://");
}

bool kn_is_camera(const char *name) {
    struct stat facts;
    if (stat(name, &facts) == 0)
        return S_ISCHR(facts.st_mode) && major(facts.st_rdev) == V4L2_MAJOR;
    return starts_with(name, "/dev/video") || starts_with(name, "/dev/v4l/");
}

char *kn_address_without_password(const char *name) {
    const char *host = kn_is_url(name) ? strstr(name, "//") + 2 : "";
    const char *at = memrchr(host, '@', strcspn(host, "/?#"));
    const char *colon = at ? memchr(host, ':', (size_t)(at - host)) : NULL;
    if (!colon)
        return strdup(name);
    char *shown;
    return asprintf(&shown, "%.*s%s", (int)(colon - name), name, at) < 0 ? NULL : shown;
}

/* --- The feed --- */

typedef struct video {
    kn_feed feed;
    kn_player player;
    kn_capture *capture; /* opened at the first read, so that nothing is dropped before it */
    char *name, *address;
    uint64_t taken;
} video;

static kn_status take_next(video *self, kn_error *error) {
    kn_player *player = &self->player;
    double seconds;
    if (!player->decoder)
        KN_TRY(kn_player_connect(player, error));
    if (!self->feed.base.is_real_time) {
        self->feed.origin.picture = self->taken++;
        return kn_player_next(player, &self->feed.context->picture, &seconds, error);
    }
    return kn_capture_open(player, self->feed.context, &self->capture, error);
}

static kn_status next_picture(kn_feed *feed, kn_error *error) {
    video *self = (video *)feed;
    kn_player *player = &self->player;
    kn_status status = self->capture ? KN_OK : take_next(self, error);
    if (self->capture)
        status = kn_capture_take(self->capture, &feed->origin.picture, error);
    if (status != KN_ENDED)
        return status;
    if (player->module->met_damage(player->decoder))
        kn_notify(feed->context, KN_NOTICE_SKIPPED,
                  "%s: is damaged or cut off; some of its pictures were lost", self->name);
    kn_player_disconnect(player);
    return KN_ENDED;
}

static void close_video(kn_reader *reader) {
    video *self = (video *)reader;
    kn_capture_close(self->capture);
    kn_player_disconnect(&self->player);
    kn_input_close(self->player.file);
    free(self->name);
    free(self->address);
    free(self);
}

static kn_status connect_video(video *self, kn_context *context, kn_error *error) {
    kn_player *player = &self->player;
    if (!self->name || (!player->file && !self->address))
        return KN_FAIL_MEMORY(error, "a video");
    player->name = self->name;
    player->address = self->address;
    player->stop = &context->stop;
    if (!player->module)
        KN_TRY(kn_video_module_load(self->name, &player->module, error));
    KN_TRY(kn_player_connect(player, error));
    bool is_stream = player->address && !player->module->has_duration(player->decoder);
    const char *kind = player->is_camera ? "a camera" : is_stream ? "a live stream" : "a video";
    kn_feed_init(&self->feed, context, self->name, kind, next_picture, close_video);
    self->feed.origin.flags |= KN_FROM_VIDEO;
    self->feed.base.is_real_time = is_stream || (player->file && context->settings->pace);
    self->feed.base.is_at_hand = player->input.size >= 0 && !self->feed.base.is_real_time;
    /* A decoder holds much memory, and a file can wait for its turn without one. */
    if (player->input.size >= 0)
        kn_player_disconnect(player);
    return KN_OK;
}

static kn_status finish_opening(video *self, kn_context *context, kn_reader **reader,
                                kn_error *error) {
    kn_status status = connect_video(self, context, error);
    if (status == KN_OK) {
        *reader = &self->feed.base;
    } else {
        self->player.file = NULL;
        close_video(&self->feed.base);
    }
    return status;
}

kn_status kn_video_file_open(kn_input *input, kn_context *context, kn_reader **reader,
                             kn_error *error) {
    video *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "a video");
    self->name = strdup(input->file.name);
    self->player.file = input;
    return finish_opening(self, context, reader, error);
}

kn_status kn_video_address_open(const char *address, const kn_video_module *module,
                                kn_context *context, kn_reader **reader, kn_error *error) {
    video *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "a video");
    self->name = kn_address_without_password(address);
    self->address = strdup(address);
    self->player.module = module;
    self->player.is_camera = !kn_is_url(address);
    return finish_opening(self, context, reader, error);
}
