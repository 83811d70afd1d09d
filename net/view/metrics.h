/* /metrics for Prometheus, and /health. Both are made from the server's `stats`. */
#ifndef KN_NET_VIEW_METRICS_H
#define KN_NET_VIEW_METRICS_H

#include "net/view/bridge.h"

bool page_is_monitoring(const char *path);
page_reply page_monitor(const page_settings *settings, const char *path);

#endif
