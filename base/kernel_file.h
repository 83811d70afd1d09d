/* Numbers from the kernel's text files, under /proc and /sys. */
#ifndef KN_BASE_KERNEL_FILE_H
#define KN_BASE_KERNEL_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads `count` numbers that follow `key` on the first line that starts with it. False if there is
 * no such file or line, or if one of them is a word or is negative, as "no limit" is. */
bool kn_read_numbers(const char *path, const char *key, uint64_t *numbers, size_t count);

#endif
