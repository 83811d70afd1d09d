/* Sources that are named by a URL. Inline, because the command needs them too. */
#ifndef KN_BASE_ADDRESS_H
#define KN_BASE_ADDRESS_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* In any case. */
static inline bool kn_starts_with(const char *name, const char *start) {
    return strncasecmp(name, start, strlen(start)) == 0;
}

static inline bool kn_is_url(const char *name) {
    return kn_starts_with(name, "rtsp://") || kn_starts_with(name, "rtsps://") ||
           kn_starts_with(name, "http://") || kn_starts_with(name, "https://");
}

/* A copy that may be shown and stored. NULL when out of memory. */
static inline char *kn_address_without_password(const char *name) {
    const char *host = kn_is_url(name) ? strstr(name, "//") + 2 : "";
    const char *at = memrchr(host, '@', strcspn(host, "/?#"));
    const char *colon = at ? memchr(host, ':', (size_t)(at - host)) : NULL;
    if (!colon)
        return strdup(name);
    char *shown;
    return asprintf(&shown, "%.*s%s", (int)(colon - name), name, at) < 0 ? NULL : shown;
}

#endif
