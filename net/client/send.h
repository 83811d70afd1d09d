/* kn_send, for a judge in the same process. */
#ifndef KN_NET_CLIENT_SEND_H
#define KN_NET_CLIENT_SEND_H

#include "kenyon/client.h"

enum { KN_SEND_WINDOW = 8 }; /* messages that may be unanswered */

/* Sees each frame's origin on the reading thread, before the frame is sent. */
typedef void (*kn_send_tap)(void *context, const kn_origin *origins, size_t count);

kn_status kn_send_tapped(kn_client *client, kn_source *source, const kn_send_settings *settings,
                         kn_send_tap tap, void *tap_context, kn_error *error);

#endif
