// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <fcntl.h>

#include "inject.h"
#include "native.h"

#define DEBUGFS		"/sys/kernel/debug/"
#define MODULE_AREA	"0xffffffffa0000000"
#define END_OF_MEMORY	"0xffffffffffffffff"

static int fail_nth;

static void set_injection(const char *knob, const char *value)
{
	static const char * const kinds[] = { "failslab", "fail_page_alloc", "fail_usercopy" };

	for (int i = 0; i < ARRAY_SIZE(kinds); i++)
		write_file(value, DEBUGFS "%s/%s", kinds[i], knob);
}

static void inject_under(const char *start, const char *end, const char *depth)
{
	set_injection("require-start", start);
	set_injection("require-end", end);
	set_injection("stacktrace-depth", depth);
}

void inject_anywhere(void)
{
	inject_under("0", END_OF_MEMORY, "32");
}

void inject_under_modules(void)
{
	inject_under(MODULE_AREA, END_OF_MEMORY, "32");
}

void inject_under_driver(void)
{
	char start[32], end[32];

	snprintf(start, sizeof(start), "%s", read_file("/sys/module/shca/sections/.text"));
	snprintf(end, sizeof(end), "0x%s",
		 run("grep ' t .*\\[shca]' /proc/kallsyms | cut -c-16 | sort | tail -n 1"));
	inject_under(start, end, "8");
}

/* These settings do nothing until a step is chosen, so they can stay. */
static void prepare(void)
{
	set_injection("verbose", "0");
	write_file("0", DEBUGFS "failslab/ignore-gfp-wait");
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	require(fail_nth >= 0);
}

void inject_at(int step)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%d", step);

	if (!fail_nth)
		prepare();
	require(pwrite(fail_nth, text, length, 0) == length);
}

bool stop_injecting(void)
{
	char left[16] = "";
	int error = errno;
	bool was_reached;

	/* This read makes a user copy of its own, which may be the one to fail. */
	was_reached = pread(fail_nth, left, sizeof(left) - 1, 0) > 0 && !atoi(left);
	/* So does this write, and then there is nothing left to cancel. */
	require(pwrite(fail_nth, "0", 1, 0) == 1 || errno == EFAULT);
	errno = error;
	return was_reached;
}
