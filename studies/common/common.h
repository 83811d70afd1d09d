/* Errors as the library reports its own, for code that sees only its public interface. */
#ifndef KN_STUDIES_COMMON_COMMON_H
#define KN_STUDIES_COMMON_COMMON_H

#include <stdio.h>

#include "kenyon/status.h"

#define WORK_TRY(call)                                                                             \
    do {                                                                                           \
        kn_status work_tried_ = (call);                                                            \
        if (work_tried_ != KN_OK)                                                                  \
            return work_tried_;                                                                    \
    } while (0)

#define WORK_FAIL(error, code, ...)                                                                \
    (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), (error)->status = (code),    \
     (code))
#define WORK_FAIL_MEMORY(error) WORK_FAIL(error, KN_ERR_MEMORY, "out of memory")

#endif
