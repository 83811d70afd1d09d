/* Stands in for the rest of this folder in a build without the page. */
#include <stdio.h>

#include "net/view/page.h"

kn_status page_check(kn_error *error) {
    return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                   "this build has no live page: install libmicrohttpd (Debian's "
                   "libmicrohttpd-dev) and build with -DKENYON_VIEW=ON, or attach to this "
                   "machine's server from one that has it, with 'kenyon view --connect'");
}

kn_status page_open(const page_settings *settings, page **opened, kn_error *error) {
    (void)settings;
    *opened = NULL;
    return page_check(error);
}

uint16_t page_port(const page *self) {
    (void)self;
    return 0;
}

void page_close(page *self) {
    (void)self;
}
