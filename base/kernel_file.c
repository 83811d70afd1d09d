#include "base/kernel_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool parse_numbers(char *text, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        text += strspn(text, " \t");
        if (*text < '0' || *text > '9')
            return false;
        numbers[i] = strtoull(text, &text, 10);
    }
    return true;
}

bool kn_read_numbers(const char *path, const char *key, uint64_t *numbers, size_t count) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    return found && parse_numbers(line + strlen(key), numbers, count);
}
