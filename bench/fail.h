/* Errors as the library reports its own, for the benchmarks and studies, which link only its public
 * functions; and a few small macros. */
#ifndef KN_BENCH_FAIL_H
#define KN_BENCH_FAIL_H

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

#define BENCH_TRY KN_TRY
#define BENCH_FAIL(error, code, ...)                                                               \
    (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), (error)->status = (code),    \
     (code))
#define BENCH_FAIL_MEMORY(error) BENCH_FAIL(error, KN_ERR_MEMORY, "out of memory")
#define BENCH_FAIL_SYSTEM(error, what)                                                             \
    BENCH_FAIL(error, KN_ERR_SYSTEM, "cannot %s: %s", what, strerror(errno))

#define SET_TEXT(field, text) snprintf(field, sizeof(field), "%s", text)
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
