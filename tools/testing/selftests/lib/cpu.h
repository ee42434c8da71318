/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Choosing a thread's CPU, and keeping the device's workers from running.
 */
#ifndef SELFTESTS_CPU_H
#define SELFTESTS_CPU_H

#include <stdint.h>
#include <sys/types.h>

int cpu_count(void);
/* Thread 0 is the caller. */
void pin_to_cpu(pid_t thread, int cpu);
void unpin(pid_t thread);

/* Until release_cpus(), no worker runs on the caller's CPU unless the caller sleeps. Returns it. */
int hold_cpu(void);
/* The other CPUs then run nothing at all. */
void hold_every_cpu(void);
void release_cpus(void);
void spin_until(uint64_t time_ns);

#endif
