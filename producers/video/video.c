#include "producers/video/video.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/error.h"
#include "base/system.h"
#include "producers/pictures/feed.h"
#include "producers/video/capture.h"
#include "queue/workers.h"

/* --- Addresses --- */

#define V4L2_MAJOR 81

bool kn_is_camera(const char *name) {
    struct stat facts;
    if (stat(name, &facts) == 0)
        return S_ISCHR(facts.st_mode) && major(facts.st_rdev) == V4L2_MAJOR;
    return kn_starts_with(name, "/dev/video") || kn_starts_with(name, "/dev/v4l/");
}

/* --- The feed --- */

/* How long a connection may wait for its turn: a live stream's pictures grow old, and a file's
 * server gives up on a client that does not read. */
#define LONGEST_LIVE_WAIT (2 * KN_SECOND)
#define LONGEST_WAIT (20 * KN_SECOND)
#define SEEMS_ENDLESS_AFTER (2 * KN_SECOND) /* for a body of unknown length */

typedef struct video {
    kn_feed feed;
    kn_player player;
    kn_capture *capture; /* opened at the first read, so that nothing is dropped before it */
    char *name, *address;
    uint64_t taken;
    bool is_followed; /* by another part */
    bool has_started, has_ended;
    uint64_t opened_at, warn_at;
} video;

static void start_turn(video *self) {
    kn_player *player = &self->player;
    uint64_t now = kn_now();
    self->has_started = true;
    bool is_stale =
        now - self->opened_at > (self->feed.base.is_real_time ? LONGEST_LIVE_WAIT : LONGEST_WAIT);
    /* A snapshot has been fetched whole. */
    if (is_stale && player->address && self->feed.origin.part && !player->is_snapshot)
        kn_player_disconnect(player);
    if (self->is_followed && player->extent == KN_EXTENT_UNKNOWN && !player->is_snapshot)
        self->warn_at = now + SEEMS_ENDLESS_AFTER;
}

static void warn_if_endless(video *self) {
    if (!self->warn_at || kn_now() < self->warn_at)
        return;
    self->warn_at = 0;
    kn_notify(
        self->feed.context, KN_NOTICE_WARNING,
        "%s: states no length, and may be live; the sources after it are not read until it ends",
        self->name);
}

static kn_status take_in_order(video *self, kn_feed_item *item, kn_error *error) {
    kn_player *player = &self->player;
    if (!player->decoder)
        KN_TRY(kn_player_connect(player, error));
    warn_if_endless(self);
    /* The waits for a pipe or a server are no work. */
    kn_workers *workers = self->feed.base.is_at_hand ? self->feed.context->workers : NULL;
    uint64_t entered_at = kn_workers_enter(workers, KN_WORK_DECODE);
    item->number = self->taken++;
    kn_status status = kn_player_next(player, &item->picture, &item->seconds, error);
    item->is_lost = status != KN_OK && kn_player_has_lost(player);
    kn_workers_leave(workers, KN_WORK_DECODE, 0, entered_at);
    return status;
}

static kn_status take_newest(video *self, kn_feed_item *item, kn_error *error) {
    kn_context *context = self->feed.context;
    bool may_end = self->player.file || self->is_followed;
    if (!self->capture)
        KN_TRY(kn_capture_open(&self->player, context, may_end, &self->capture, error));
    kn_status status = kn_capture_take(self->capture, item, error);
    if (status <= KN_ENDED || !self->is_followed || self->player.file)
        return status;
    kn_notify(context, KN_NOTICE_SKIPPED, "%s", error->message);
    return KN_ENDED;
}

static kn_status next_picture(kn_feed *feed, kn_feed_item *item, kn_error *error) {
    video *self = (video *)feed;
    kn_player *player = &self->player;
    if (self->has_ended)
        return KN_ENDED;
    if (!self->has_started)
        start_turn(self);
    kn_status status = (feed->base.is_real_time ? take_newest : take_in_order)(self, item, error);
    if (status != KN_ENDED)
        return status;
    bool is_finite = player->extent != KN_EXTENT_LIVE;
    item->is_lost = is_finite && player->decoder && player->module->met_damage(player->decoder);
    self->has_ended = true;
    kn_player_disconnect(player);
    if (!item->is_lost)
        return KN_ENDED;
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: is damaged or cut off; some of its pictures were lost", self->name);
}

static void close_video(kn_reader *reader) {
    video *self = (video *)reader;
    kn_capture_close(self->capture);
    kn_player_disconnect(&self->player);
    kn_input_close(self->player.file);
    free(self->player.settings.camera_format);
    free(self->player.settings.camera_rate);
    free(self->player.settings.tls_ca);
    free(self->name);
    free(self->address);
    free(self);
}

/* --- Opening --- */

static bool copy_text(char **copy, const char *text) {
    return !text || (*copy = strdup(text));
}

static kn_status take_settings(video *self, kn_context *context, kn_error *error) {
    const kn_source_settings *given = context->settings;
    kn_connection_settings *kept = &self->player.settings;
    bool warns = given->tls_check == KN_TLS_WARN && !given->tls_ca;
    kept->verifies_tls = !warns && given->tls_check != KN_TLS_NO_VERIFY;
    kept->camera_width = given->camera_width;
    kept->camera_height = given->camera_height;
    if (!copy_text(&kept->camera_format, given->camera_format) ||
        !copy_text(&kept->camera_rate, given->camera_rate) ||
        !copy_text(&kept->tls_ca, kept->verifies_tls ? given->tls_ca : NULL))
        return KN_FAIL_MEMORY(error, self->name);
    if (kept->tls_ca && access(kept->tls_ca, R_OK) != 0)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot read the certificate authorities",
                              kept->tls_ca);
    if (warns && (kn_starts_with(self->name, "https:") || kn_starts_with(self->name, "rtsps:")))
        kn_notify(
            context, KN_NOTICE_WARNING,
            "%s: its certificate is not checked, so another host could pose as it and get its "
            "password; --tls-verify or --tls-ca FILE checks it, and --no-tls-verify ends this "
            "warning",
            self->name);
    return KN_OK;
}

/* A body of unknown length may be a camera's, or a file from a server that sends in chunks. As the
 * only URL, with nothing after it, it is taken for a camera's. */
static bool is_live(const video *self, const kn_context *context) {
    const kn_player *player = &self->player;
    if (player->extent != KN_EXTENT_UNKNOWN)
        return player->address && player->extent == KN_EXTENT_LIVE;
    return !self->is_followed && !context->has_address &&
           (context->settings->reconnect_ms || !player->is_snapshot);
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
    if (self->address)
        KN_TRY(take_settings(self, context, error));
    KN_TRY(kn_player_connect(player, error));
    self->opened_at = kn_now();
    self->is_followed = context->part + 1 < context->part_count;
    bool is_stream = is_live(self, context);
    context->has_address |= self->address != NULL;
    if (is_stream && player->is_snapshot)
        kn_notify(context, KN_NOTICE_CHOICE,
                  "%s: is one picture of no stated length, and is fetched again and again; "
                  "--reconnect 0 reads it once",
                  self->name);
    const char *kind = player->is_camera ? "a camera" : is_stream ? "a live stream" : "a video";
    kn_feed_init(&self->feed, context, self->name, kind, next_picture, close_video);
    kn_feed_holds_several(&self->feed);
    self->feed.base.is_real_time = is_stream || (player->file && context->settings->pace);
    self->feed.base.is_at_hand = player->input.size >= 0 && !self->feed.base.is_real_time;
    /* A decoder holds much memory, and a file can wait for its turn without one. */
    if (player->input.size >= 0)
        kn_player_disconnect(player);
    player->threads = self->feed.base.is_at_hand ? kn_workers_threads(context->workers) : 1;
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
    self->player.is_transport_stream = kn_is_transport_stream(input);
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
