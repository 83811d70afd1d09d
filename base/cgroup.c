/* /proc/self/cgroup gives our group's path in each hierarchy, and /proc/self/mountinfo says where
 * which part of a hierarchy is mounted. See cgroups(7), cgroup_namespaces(7) and proc(5). */
#include "base/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/kernel_file.h"

#define NO_LIMIT UINT64_MAX

/* The limit that one group's folder sets. */
typedef uint64_t limit_reader(const char *folder);

typedef struct hierarchy {
    const char *controller; /* of version 1, or "" for version 2 */
    limit_reader *limit_in;
} hierarchy;

typedef struct mount {
    char *top; /* the group that appears at `point` */
    char *point, *type, *options;
} mount;

/* --- One group's limits --- */

static bool read_setting(const char *folder, const char *name, const char *key, uint64_t *numbers,
                         size_t count) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path &&
           kn_read_numbers(path, key, numbers, count);
}

static uint64_t setting(const char *folder, const char *name, const char *key) {
    uint64_t number;
    return read_setting(folder, name, key, &number, 1) ? number : NO_LIMIT;
}

static uint64_t cores_for(uint64_t quota, uint64_t period) {
    bool is_set = quota && quota != NO_LIMIT && period && period != NO_LIMIT;
    return is_set ? (quota - 1) / period + 1 : NO_LIMIT;
}

static uint64_t cores_in_v1(const char *folder) {
    return cores_for(setting(folder, "cpu.cfs_quota_us", ""),
                     setting(folder, "cpu.cfs_period_us", ""));
}

static uint64_t cores_in_v2(const char *folder) {
    uint64_t times[2];
    return read_setting(folder, "cpu.max", "", times, 2) ? cores_for(times[0], times[1]) : NO_LIMIT;
}

/* The hierarchical limit counts the ancestors that a container cannot see. */
static uint64_t memory_in_v1(const char *folder) {
    uint64_t own = setting(folder, "memory.limit_in_bytes", ""),
             inherited = setting(folder, "memory.stat", "hierarchical_memory_limit ");
    return KN_MIN(own, inherited);
}

/* Past memory.high a process is not killed, but is slowed to a crawl. */
static uint64_t memory_in_v2(const char *folder) {
    uint64_t hard = setting(folder, "memory.max", ""), soft = setting(folder, "memory.high", "");
    return KN_MIN(hard, soft);
}

/* --- Finding the groups --- */

static FILE *open_under(const char *root, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, name);
    return fopen(path, "re");
}

/* An empty list has the empty word. */
static bool has_word(char *comma_list, const char *word) {
    while (comma_list)
        if (strcmp(strsep(&comma_list, ","), word) == 0)
            return true;
    return false;
}

/* Lines are ID:CONTROLLERS:PATH. */
static bool find_group(const char *root, const char *controller, char group[PATH_MAX]) {
    FILE *file = open_under(root, "/proc/self/cgroup");
    if (!file)
        return false;
    char *line = NULL;
    size_t size = 0;
    bool found = false;
    while (!found && getline(&line, &size, file) > 0) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        found = rest && has_word(controllers, controller) &&
                snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n")) < PATH_MAX;
    }
    free(line);
    fclose(file);
    return found;
}

/* mountinfo writes a space as \040 and a backslash, which systemd's names have, as \134. */
static char *unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++)
        if (from[0] == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 4;
        } else {
            *to = *from++;
        }
    *to = '\0';
    return path;
}

static char *field_after(char **fields, int skipped) {
    while (skipped--)
        strsep(fields, " ");
    return strsep(fields, " \n");
}

/* Lines are ID PARENT DEVICE TOP POINT ... - TYPE SOURCE OPTIONS. */
static bool parse_mount(char *line, mount *found) {
    char *tail = strstr(line, " - ");
    found->top = field_after(&line, 3);
    found->point = field_after(&line, 0);
    found->type = field_after(&tail, 2);
    found->options = field_after(&tail, 1);
    return found->point && found->options && unescape(found->top) && unescape(found->point);
}

static bool is_mount_of(const mount *mounted, const char *controller) {
    if (!*controller)
        return strcmp(mounted->type, "cgroup2") == 0;
    return strcmp(mounted->type, "cgroup") == 0 && has_word(mounted->options, controller);
}

/* What follows `folder` in `path`, or NULL if the path lies elsewhere. */
static const char *path_below(const char *folder, const char *path) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    const char *below = path + length;
    return strcmp(below, "/..") == 0 || strncmp(below, "/../", 4) == 0 ? NULL : below;
}

static uint64_t least_in_mount(const char *root, const mount *mounted, const char *group,
                               limit_reader *limit_in) {
    const char *below = path_below(mounted->top, group);
    /* A cgroup namespace can hide the way down to our group. The usual mount is still ours then,
     * but one elsewhere is some container's. */
    if (!below && !path_below("/sys/fs/cgroup", mounted->point))
        return NO_LIMIT;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, mounted->point, below ? below : "") >=
        (int)sizeof folder)
        return NO_LIMIT;
    char *top_end = folder + strlen(root) + strlen(mounted->point);
    uint64_t least = limit_in(folder);
    for (char *slash; (slash = strrchr(top_end, '/'));) {
        *slash = '\0';
        uint64_t limit = limit_in(folder);
        least = KN_MIN(least, limit);
    }
    return least;
}

static uint64_t least_in_hierarchy(const char *root, hierarchy wanted) {
    char group[PATH_MAX], *line = NULL;
    FILE *mounts = find_group(root, wanted.controller, group)
                       ? open_under(root, "/proc/self/mountinfo")
                       : NULL;
    if (!mounts)
        return NO_LIMIT;
    uint64_t least = NO_LIMIT;
    mount mounted;
    for (size_t size = 0; getline(&line, &size, mounts) > 0;)
        if (parse_mount(line, &mounted) && is_mount_of(&mounted, wanted.controller)) {
            uint64_t limit = least_in_mount(root, &mounted, group, wanted.limit_in);
            least = KN_MIN(least, limit);
        }
    free(line);
    fclose(mounts);
    return least;
}

/* A machine may have both versions, each with some of the controllers. */
static uint64_t least_of_both(const char *root, hierarchy v1, limit_reader *limit_in_v2) {
    uint64_t in_v1 = least_in_hierarchy(root, v1),
             in_v2 = least_in_hierarchy(root, (hierarchy){"", limit_in_v2});
    return KN_MIN(in_v1, in_v2);
}

uint64_t kn_cgroup_cores(const char *root) {
    return least_of_both(root, (hierarchy){"cpu", cores_in_v1}, cores_in_v2);
}

uint64_t kn_cgroup_memory(const char *root) {
    return least_of_both(root, (hierarchy){"memory", memory_in_v1}, memory_in_v2);
}
