/* What the source has seen, on its way to the printer. A picture without digits has no answers, and
 * no answer has a time, yet a video's readings and a form's rows need both. */
#ifndef KN_CLI_OUTPUT_PICTURE_LOG_H
#define KN_CLI_OUTPUT_PICTURE_LOG_H

#include <stdbool.h>

#include "kenyon/source.h"

typedef struct logged_picture {
    kn_origin origin;
    double time; /* as kn_source_picture_time gives it */
    uint32_t is_on_clock;
} logged_picture;

typedef struct picture_log picture_log;

/* NULL when out of memory. */
picture_log *picture_log_open(const kn_source_settings *settings);
void picture_log_close(picture_log *log);

/* On the thread that reads the source. False when out of memory. */
bool picture_log_add(picture_log *log, const logged_picture *picture);

/* Gives the pictures without digits that come before the one that has been `answered`, and then
 * that one. With NULL it gives those without digits that are next. */
bool picture_log_take(picture_log *log, const kn_origin *answered, logged_picture *picture);

bool picture_log_is_empty(picture_log *log);

#endif
