// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The device runs only in threads, softirqs and timers, and the kernel shows all three.
 */
#include <fcntl.h>
#include <sys/file.h>

#include "base.h"
#include "cpu.h"
#include "settle.h"

#define HORIZON_NS	(30 * NS_PER_MS)
/* A thread that one CPU wakes on another counts as runnable only once that CPU has run. */
#define IDLE_ROUNDS	2
/* The kernel lists timers by their position, and skips one if an earlier one ends meanwhile. */
#define TIMER_READS	3

static int runnable_threads(void)
{
	int count;

	require(sscanf(read_file("/proc/loadavg"), "%*s %*s %*s %d/", &count) == 1);
	return count;
}

/* To run on a CPU proves that it has handled its interrupts, however long the host stalled it. */
static bool other_threads_sleep(void)
{
	bool sleep = true;

	for (int visit = 0; sleep && visit < IDLE_ROUNDS * cpu_count(); visit++) {
		pin_to_cpu(0, visit % cpu_count());
		sleep = runnable_threads() == 1;
	}
	unpin(0);
	return sleep;
}

/* A timer has two lines in the list: one with its function and module, and one with its time. */
static uint64_t earliest_listed(uint64_t next)
{
	FILE *timers = fopen("/proc/timer_list", "r");
	uint64_t expiry;
	char line[256];

	require(timers);
	while (fgets(line, sizeof(line), timers)) {
		if (!strstr(line, " [shca]"))
			continue;
		require(fscanf(timers, " # expires at %*u-%lu", &expiry) == 1);
		next = expiry < next ? expiry : next;
	}
	fclose(timers);
	return next;
}

static uint64_t next_device_timer(void)
{
	uint64_t next = UINT64_MAX;

	for (int i = 0; i < TIMER_READS; i++)
		next = earliest_listed(next);
	return next;
}

void settle(void)
{
	int turn = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
	uint64_t horizon, expiry;

	/* Two callers would each wait for the other to sleep, so they take turns. */
	require(!flock(turn, LOCK_EX));
	wait_until(other_threads_sleep());
	horizon = now_ns() + HORIZON_NS;
	do {
		expiry = next_device_timer();
		if (expiry <= horizon)
			sleep_until(expiry);
		/* Also for a timer that has expired just before the list was read */
		wait_until(other_threads_sleep());
	} while (expiry <= horizon);
	close(turn);
}
