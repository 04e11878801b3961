/* The resource limits that the hardware, cgroups and rlimits impose on this process. */
#ifndef WCMR_SYSTEM_LIMITS_H
#define WCMR_SYSTEM_LIMITS_H

#include "wcmr/base.h"

/* Returns the minimum of the CPUs in the affinity mask and the cgroup's CPU quota. */
size_t limits_get_cpu_count(void);

/* Returns the minimum of physical memory and the cgroup's memory limit, in bytes. */
size_t limits_get_memory(void);

/* Returns the minimum of RLIMIT_AS, RLIMIT_RSS and RLIMIT_DATA, or SIZE_MAX if unlimited. */
size_t limits_get_address_space(void);

/* Returns how many more tasks (threads and processes) RLIMIT_NPROC and the cgroup now allow, or
   SIZE_MAX if unlimited. */
size_t limits_count_spare_tasks(void);

/* Whether there are too few spare tasks to start optional threads. Cached at the first call. */
bool limits_lack_spare_tasks(void);

/* Returns RLIMIT_NOFILE, or SIZE_MAX if unlimited. */
size_t limits_get_max_open_files(void);

#endif
