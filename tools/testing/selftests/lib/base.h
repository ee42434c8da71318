/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Basic helpers for failing a test, waiting, buffers and files.
 *
 * Unless noted, the helpers of this library return no errors. When a step goes wrong, the helper
 * prints the cause and ends the process, from any thread. A test therefore reads as a list of
 * what must happen.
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

/* Names the current case for failure messages, and discards the reasons traced so far. */
__printf(1, 2) void begin_case(const char *format, ...);

/* Points "row" at each element of @table in turn. The elements must have a member "name". */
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
 * Use this in a test that must act before a device timer expires, or that checks an upper bound
 * on a time. A busy host can stall the guest at any point, so @attempt must return false, without
 * failing the test, if it ran too late. The test fails only if every attempt is late.
 */
#define repeat_if_late(attempt) do {					\
	for (int __count = 1; !(attempt); __count++)			\
		if (__count == MOST_ATTEMPTS)				\
			fail("%s was late %d times", #attempt, __count);	\
} while (0)

uint8_t *map_buffer(size_t size);
/* Returns the file descriptor of a new udmabuf. If @memory is not NULL, it receives a mapping. */
int create_dmabuf(size_t size, uint8_t **memory);
/* Replaces the pages of @buffer, and returns a userfaultfd. Faults wait until that is closed. */
int stall_faults(void *buffer, size_t size);
uint64_t next_random(uint64_t *state);
/* Fills @buffer with a pattern that differs at every call and contains no zero byte. */
void fill_pattern(void *buffer, size_t size);
void expect_bytes(const void *got, const void *expected, size_t size);
void expect_zero(const void *buffer, size_t size);

/* Returns the contents of a file, in a buffer that is valid until the next call. */
__printf(1, 2) const char *read_file(const char *format, ...);
__printf(2, 3) void write_file(const char *text, const char *format, ...);

pid_t start_child(void (*run)(void *argument), void *argument);
void expect_child_passed(pid_t child);

#endif
