/* Real-time video: a thread takes each picture as it comes, and only the newest is kept. */
#ifndef KN_PRODUCERS_VIDEO_CAPTURE_H
#define KN_PRODUCERS_VIDEO_CAPTURE_H

#include "producers/pictures/item.h"
#include "producers/video/player.h"

typedef struct kn_capture kn_capture;

/* The player is the thread's until the close. A file's pictures come at their own times. With
 * `may_end`, a stream that its server ends is not opened again. */
kn_status kn_capture_open(kn_player *player, kn_context *context, bool may_end,
                          kn_capture **capture, kn_error *error);

/* Unless the capture has ended, this stops the whole source, since that is what ends the thread's
 * waits. NULL is ignored. */
void kn_capture_close(kn_capture *capture);

/* Waits for a picture that has not been taken, and swaps it into the item. */
kn_status kn_capture_take(kn_capture *capture, kn_feed_item *item, kn_error *error);

#endif
