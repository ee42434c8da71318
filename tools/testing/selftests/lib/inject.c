// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <fcntl.h>

#include "inject.h"

#define DEBUGFS "/sys/kernel/debug/"

static int fail_nth;

void set_injection(const char *knob, const char *value)
{
	static const char * const kinds[] = { "failslab", "fail_page_alloc", "fail_usercopy" };

	for (int i = 0; i < ARRAY_SIZE(kinds); i++)
		write_file(value, DEBUGFS "%s/%s", kinds[i], knob);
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
