// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base.h"
#include "cpu.h"

static pthread_t spinners[CPU_SETSIZE];
static int spinner_count;
static atomic_int spinning;
static atomic_bool released;

int cpu_count(void)
{
	static int count;

	count = count ?: sysconf(_SC_NPROCESSORS_ONLN);
	return count;
}

static cpu_set_t cpu_range(int first, int last)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (int cpu = first; cpu <= last; cpu++)
		CPU_SET(cpu, &cpus);
	return cpus;
}

void pin_to_cpu(pid_t thread, int cpu)
{
	cpu_set_t cpus = cpu_range(cpu, cpu);

	require(!sched_setaffinity(thread, sizeof(cpus), &cpus));
}

void unpin(pid_t thread)
{
	cpu_set_t cpus = cpu_range(0, cpu_count() - 1);

	require(!sched_setaffinity(thread, sizeof(cpus), &cpus));
}

int hold_cpu(void)
{
	int cpu = sched_getcpu();

	pin_to_cpu(0, cpu);
	require(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param) { .sched_priority = 1 }));
	return cpu;
}

static void *spin_until_released(void *unused)
{
	spinning++;
	while (!released)
		continue;
	return NULL;
}

/* The new threads inherit the caller's priority. */
void hold_every_cpu(void)
{
	int own = hold_cpu();
	pthread_attr_t attr;

	released = false;
	require(!pthread_attr_init(&attr));
	for (int cpu = 0; cpu < cpu_count(); cpu++) {
		cpu_set_t cpus = cpu_range(cpu, cpu);

		if (cpu == own)
			continue;
		require(!pthread_attr_setaffinity_np(&attr, sizeof(cpus), &cpus));
		require(!pthread_create(&spinners[spinner_count++], &attr, spin_until_released,
					NULL));
	}
	pthread_attr_destroy(&attr);
	wait_until(spinning == spinner_count);
}

void release_cpus(void)
{
	released = true;
	while (spinner_count)
		require(!pthread_join(spinners[--spinner_count], NULL));
	spinning = 0;
	require(!sched_setscheduler(0, SCHED_OTHER, &(struct sched_param) {}));
	unpin(0);
}

void spin_until(uint64_t time_ns)
{
	while (now_ns() < time_ns)
		continue;
}
