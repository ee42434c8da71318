/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Failing, waiting, buffers and files.
 *
 * The library returns no errors. When a step goes wrong it says why and ends the
 * process, from any thread, so a test reads as the list of what must happen.
 */
#ifndef SELFTESTS_BASE_H
#define SELFTESTS_BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include <kselftest.h>

#define KIB		1024UL
#define MIB		(1024 * KIB)
#define PAGE		((size_t)getpagesize())
#define NS_PER_MS	1000000ULL
#define NS_PER_S	(1000 * NS_PER_MS)
#define MOST_ATTEMPTS	10

__noreturn __printf(1, 2) void fail(const char *format, ...);

/* Name the row of a table for failure messages, and forget the reasons traced so far. */
__printf(1, 2) void begin_case(const char *format, ...);

/* Points "row" at each element of an array of structures that have a name. */
#define for_each_case(table)								\
	for (typeof(table[0]) *row = (table), *__end = (void *)row + sizeof(table);	\
	     row < __end && (begin_case("%s", row->name), true); row++)

void require_at(bool holds, const char *condition);
#define require(condition) require_at(condition, #condition)

uint64_t clock_ns(clockid_t clock);
uint64_t now_ns(void);
void sleep_until(uint64_t time_ns);
void yield_or_time_out(uint64_t since, const char *condition);

#define wait_until(condition) do {				\
	uint64_t __since = now_ns();				\
								\
	while (!(condition))					\
		yield_or_time_out(__since, #condition);		\
} while (0)

/*
 * For a test that must act before a timer of the device's expires, or that bounds a time
 * from above. A busy host can stall the guest at any point, so @attempt returns false, and
 * judges nothing, if it was too late. One attempt has to be in time.
 */
#define repeat_if_late(attempt) do {					\
	for (int __count = 1; !(attempt); __count++)			\
		if (__count == MOST_ATTEMPTS)				\
			fail("%s was late %d times", #attempt, __count);	\
} while (0)

uint8_t *map_buffer(size_t size);
uint64_t next_random(uint64_t *state);
/* Different at every call, and never zero. */
void fill_pattern(void *buffer, size_t size);
void expect_bytes(const void *got, const void *expected, size_t size);
void expect_zero(const void *buffer, size_t size);

/* The contents last until the next call. */
__printf(1, 2) const char *read_file(const char *format, ...);
__printf(2, 3) void write_file(const char *text, const char *format, ...);

pid_t start_child(void (*run)(void *argument), void *argument);
void expect_child_passed(pid_t child);

#endif
