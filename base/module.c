#include "base/module.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* The kernel's path is absolute. That of dladdr may be relative to a working folder. */
static bool find_module(const kn_module *module, char *path, size_t capacity) {
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t size = 0;
    bool found = false;
    while (maps && !found && getline(&line, &size, maps) > 0) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
        const char *file = strchr(line, '/');
        if (file && start <= (uintptr_t)find_module && (uintptr_t)find_module < end)
            found = snprintf(path, capacity, "%.*s/%s", (int)(strrchr(file, '/') - file), file,
                             module->file) < (int)capacity;
    }
    free(line);
    if (maps)
        fclose(maps);
    return found;
}

kn_status kn_module_load(const kn_module *module, const char *name, const void **entry,
                         kn_error *error) {
    char path[PATH_MAX] = "";
    if (!find_module(module, path, sizeof path) || access(path, F_OK) != 0)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                       "%s: %s needs %s, which is built only where %s is installed", name,
                       module->purpose, *path ? path : module->file, module->dependency);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    *entry = handle ? dlsym(handle, module->symbol) : NULL;
    if (!*entry)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "%s: cannot load the %s module: %s", name,
                       module->purpose, dlerror());
    return KN_OK;
}
