#include "producers/video/player.h"

#include <errno.h>
#include <math.h>
#include <time.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"
#include "producers/pictures/canvas.h"

#define PATIENCE_SECONDS 10 /* for a camera's or a stream's next picture */
#define NAP (20 * KN_MILLISECOND)

bool kn_player_is_stopped(const kn_player *player) {
    return atomic_load(&player->stop->asked);
}

bool kn_player_sleep_until(const kn_player *player, uint64_t time) {
    for (uint64_t now; !kn_player_is_stopped(player) && (now = kn_now()) < time;)
        nanosleep(&(struct timespec){.tv_nsec = (long)KN_MIN(time - now, NAP)}, NULL);
    return !kn_player_is_stopped(player);
}

/* FFmpeg asks ten times a second while it waits. A longer silence means that this process was
 * suspended, which is not the source's fault. */
static bool should_stop(void *context) {
    kn_player *player = context;
    uint64_t now = kn_now();
    if (player->address && now - player->asked_at > KN_SECOND)
        player->deadline += now - player->asked_at;
    player->asked_at = now;
    return kn_player_is_stopped(player) || now > player->deadline;
}

static int read_file(void *context, uint64_t offset, uint8_t *bytes, int most) {
    kn_player *player = context;
    size_t got;
    kn_status status =
        kn_input_read(player->file, offset, 1, bytes, (size_t)most, &got, &player->file_fault);
    return status == KN_OK ? (int)got : status == KN_ENDED ? 0 : -1;
}

static const char *camera_cause(const kn_player *player, int code) {
    if (code == EBUSY)
        return "the camera is busy: another program is using it";
    if (code == EACCES || code == EPERM)
        return "no permission to use the camera; add this user to the group 'video'";
    if (player->has_played && (code == ENOENT || code == ENODEV || code == ENXIO))
        return "the camera was unplugged";
    if (code == ENOENT || code == ENXIO)
        return "there is no such camera: it is missing or not plugged in";
    /* One camera often has a second device, for its metadata. */
    return code == ENODEV || code == ENOTTY || code == EINVAL
               ? "the device gives no video; try the camera's other /dev/video devices"
               : NULL;
}

static kn_status explain(const kn_player *player, const kn_decoder_fault *fault, kn_error *error) {
    const char *name = player->name;
    const char *cause = player->is_camera ? camera_cause(player, fault->code) : NULL;
    if (kn_player_is_stopped(player))
        return KN_STOPPED;
    if (player->file_fault.status != KN_OK)
        return kn_error_copy(error, &player->file_fault);
    if (fault->refusal != KN_OK)
        return KN_FAIL(error, fault->refusal, "%s: %s", name, fault->text);
    if (cause)
        return KN_FAIL(error, KN_ERR_DEVICE, "%s: %s", name, cause);
    if (kn_now() > player->deadline)
        return KN_FAIL(error, KN_ERR_DEADLINE, "%s: no picture came for %d seconds", name,
                       PATIENCE_SECONDS);
    if (player->address)
        return KN_FAIL(error, KN_ERR_DEVICE, "%s: cannot read the %s (%s)", name,
                       player->is_camera ? "camera" : "stream", fault->text);
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: is a video that is damaged or cannot be read (%s)%s",
                   name, fault->text,
                   player->input.size < 0 ? "; an MP4 or MOV may have to be a plain file" : "");
}

static void start_waiting(kn_player *player) {
    player->asked_at = kn_now();
    player->deadline = player->address ? player->asked_at + PATIENCE_SECONDS * KN_SECOND : KN_NEVER;
}

static kn_status fetch(void *context, uint8_t *bytes, size_t most, size_t *got, kn_error *error) {
    kn_player *player = context;
    kn_decoder_fault fault = {0};
    int size = player->module->fetch(player->decoder, bytes, (int)most, &fault);
    if (size < 0 || (!size && should_stop(player)))
        return explain(player, &fault, error);
    *got = (size_t)size;
    return size ? KN_OK : KN_ENDED;
}

static bool claims_body(void *context, const uint8_t *head, size_t size, bool is_multipart) {
    kn_player *player = context;
    is_multipart |= kn_starts_as_multipart(head, size);
    if (!is_multipart && !kn_picture_kind(head, size))
        return false;
    player->splitter = (kn_splitter){
        .fetch = fetch, .context = player, .name = player->name, .is_video = is_multipart};
    return true;
}

kn_status kn_player_connect(kn_player *player, kn_error *error) {
    bool has_size = player->file && kn_input_is_direct(player->file);
    player->input = (kn_decoder_input){.address = player->address,
                                       .is_camera = player->is_camera,
                                       .is_transport_stream = player->is_transport_stream,
                                       .settings = &player->settings,
                                       .claims_body = claims_body,
                                       .threads = player->threads,
                                       .size = has_size ? (int64_t)player->file->file.size : -1,
                                       .read = read_file,
                                       .should_stop = should_stop,
                                       .context = player};
    kn_decoder_fault fault = {0};
    start_waiting(player);
    player->decoder = player->module->open(&player->input, &fault);
    if (!player->decoder)
        return explain(player, &fault, error);
    bool is_multipart = player->splitter.is_video, has_several = true;
    player->extent = is_multipart ? KN_EXTENT_LIVE : player->module->extent(player->decoder);
    if (player->splitter.fetch)
        KN_TRY(kn_splitter_has_several(&player->splitter, &has_several, error));
    player->is_snapshot = !has_several;
    return KN_OK;
}

static kn_status draw(kn_canvas *canvas, const kn_decoded *decoded, kn_error *error) {
    KN_TRY(kn_canvas_begin(canvas, decoded->width, decoded->height, false, error));
    for (uint32_t y = 0; y < decoded->height; y++)
        kn_canvas_put(canvas, y, 0, 1, decoded->pixels + y * decoded->stride, KN_PIXELS_GREY);
    return KN_OK;
}

static kn_status split_next(kn_player *player, kn_picture *picture, kn_error *error) {
    kn_status status = kn_splitter_next(&player->splitter, picture, error);
    player->has_played |= player->splitter.taken > 0;
    if (status == KN_ENDED && !player->has_played)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: the stream has no picture", player->name);
    return status;
}

/* How threads conceal damage depends on their timing, so one thread decodes such a file again. */
static kn_status decode_next(kn_player *player, kn_decoded *decoded, kn_decoder_fault *fault,
                             kn_error *error) {
    kn_status status = player->module->next(player->decoder, decoded, fault);
    if (status == KN_AGAIN) {
        kn_player_disconnect(player);
        player->threads = 1;
        KN_TRY(kn_player_connect(player, error));
        status = KN_OK;
        for (uint64_t i = 0; i <= player->decoded && status == KN_OK; i++)
            status = player->module->next(player->decoder, decoded, fault);
    }
    player->decoded += status == KN_OK;
    bool is_clean_end = status == KN_ENDED && player->has_played && !should_stop(player) &&
                        player->file_fault.status == KN_OK;
    return status == KN_OK || is_clean_end ? status : explain(player, fault, error);
}

kn_status kn_player_next(kn_player *player, kn_picture *picture, double *seconds, kn_error *error) {
    kn_decoder_fault fault = {.text = "it has no picture"};
    kn_decoded decoded;
    *seconds = NAN;
    start_waiting(player);
    if (player->splitter.fetch)
        return split_next(player, picture, error);
    KN_TRY(decode_next(player, &decoded, &fault, error));
    player->has_played = true;
    *seconds = decoded.seconds;
    kn_canvas canvas = {.picture = picture,
                        .name = player->name,
                        .orientation = decoded.orientation,
                        .pixel_aspect = decoded.pixel_aspect};
    return kn_canvas_end(&canvas, draw(&canvas, &decoded, error), error);
}

void kn_player_disconnect(kn_player *player) {
    if (player->decoder)
        player->module->close(player->decoder);
    player->decoder = NULL;
    kn_splitter_clear(&player->splitter);
}
