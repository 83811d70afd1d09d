/* The limits of this process's control groups, of version 1 or 2: the least of its own group's and
 * its ancestors', or UINT64_MAX if there is none. `root` goes before every path; it is "" but in
 * tests. */
#ifndef KN_BASE_CGROUP_H
#define KN_BASE_CGROUP_H

#include <stdint.h>

/* The CPU quota in cores, rounded up so that all of it can be used. */
uint64_t kn_cgroup_cores(const char *root);

/* In bytes. */
uint64_t kn_cgroup_memory(const char *root);

#endif
