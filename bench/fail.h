/* Errors, reported as the library reports its own, and a few small macros. */
#ifndef KN_BENCH_FAIL_H
#define KN_BENCH_FAIL_H

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "studies/common/common.h"

#define BENCH_TRY WORK_TRY
#define BENCH_FAIL WORK_FAIL
#define BENCH_FAIL_MEMORY WORK_FAIL_MEMORY
#define BENCH_FAIL_SYSTEM(error, what)                                                             \
    BENCH_FAIL(error, KN_ERR_SYSTEM, "cannot %s: %s", what, strerror(errno))

#define SET_TEXT(field, text) snprintf(field, sizeof(field), "%s", text)
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
