// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/udmabuf.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "base.h"
#include "reason.h"

#define DEADLINE_S	20
#define YIELD_NS	(2 * NS_PER_MS)
#define NAP_US		500

static char current_case[128];

/* Most checks fail inside the library, where __LINE__ would not say which step it was. */
static void show_callers(void)
{
	void *frames[8];
	int count = backtrace(frames, ARRAY_SIZE(frames));
	char command[128];
	FILE *resolver;

	snprintf(command, sizeof(command),
		 "addr2line -fips -e /proc/%d/exe | sed -n '/\\.c:/s/^ */#   /p' >&2", getpid());
	resolver = popen(command, "w");
	if (!resolver)
		return;
	for (int i = 2; i < count; i++)
		fprintf(resolver, "%p\n", frames[i] - 1);
	pclose(resolver);
}

void fail(const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "# %s%s", current_case, *current_case ? ": " : "");
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	trace_show();
	show_callers();
	_exit(KSFT_FAIL);
}

void begin_case(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(current_case, sizeof(current_case), format, arguments);
	va_end(arguments);
	trace_forget();
}

void require_at(bool holds, const char *condition)
{
	if (!holds)
		fail("%s is false (last errno: %m)", condition);
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	require(!clock_gettime(clock, &time));
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

void sleep_until(uint64_t time_ns)
{
	struct timespec time = { time_ns / NS_PER_S, time_ns % NS_PER_S };

	require(!clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL));
}

void yield_or_time_out(uint64_t since, const char *condition)
{
	uint64_t waited = now_ns() - since;

	if (waited > DEADLINE_S * NS_PER_S)
		fail("waited %d s for %s", DEADLINE_S, condition);
	if (waited < YIELD_NS)
		sched_yield();
	else
		usleep(NAP_US);
}

uint8_t *map_buffer(size_t size)
{
	void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(buffer != MAP_FAILED);
	return buffer;
}

int create_dmabuf(size_t size, uint8_t **memory)
{
	int memfd = memfd_create("dmabuf", MFD_ALLOW_SEALING), device, fd;

	require(!ftruncate(memfd, size) && !fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	device = open("/dev/udmabuf", O_RDWR);
	fd = ioctl(device, UDMABUF_CREATE, &(struct udmabuf_create) { memfd, .size = size });
	require(fd >= 0);
	if (memory) {
		*memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
		require(*memory != MAP_FAILED);
	}
	close(device);
	close(memfd);
	return fd;
}

int stall_faults(void *buffer, size_t size)
{
	struct uffdio_register range = { { (uintptr_t)buffer, size },
					 UFFDIO_REGISTER_MODE_MISSING };
	int fd = syscall(SYS_userfaultfd, O_CLOEXEC);

	require(mmap(buffer, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		     -1, 0) == buffer);
	require(!ioctl(fd, UFFDIO_API, &(struct uffdio_api) { .api = UFFD_API }));
	require(!ioctl(fd, UFFDIO_REGISTER, &range));
	return fd;
}

uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1;
	return *state ^ *state >> 32;
}

void fill_pattern(void *buffer, size_t size)
{
	static __thread uint64_t state = 1;
	uint64_t word;

	for (size_t at = 0; at < size; at += sizeof(word)) {
		word = next_random(&state) | 0x0101010101010101;
		if (size - at >= sizeof(word))
			memcpy(buffer + at, &word, sizeof(word));
		else
			memcpy(buffer + at, &word, size - at);
	}
}

void expect_bytes(const void *got, const void *expected, size_t size)
{
	const uint8_t *left = got, *right = expected;

	if (!memcmp(got, expected, size))
		return;
	for (size_t at = 0; at < size; at++)
		if (left[at] != right[at])
			fail("byte %zu of %zu is %#x, not %#x", at, size, left[at], right[at]);
	fail("%zu bytes differed, and then changed", size);
}

void expect_zero(const void *buffer, size_t size)
{
	const uint8_t *bytes = buffer;

	if (size && (bytes[0] || memcmp(bytes, bytes + 1, size - 1)))
		fail("something wrote to %zu bytes that should have stayed zero", size);
}

static int open_formatted(int flags, const char *format, va_list arguments)
{
	char path[PATH_MAX];
	int fd;

	vsnprintf(path, sizeof(path), format, arguments);
	fd = open(path, flags);
	if (fd < 0)
		fail("cannot open %s: %m", path);
	return fd;
}

const char *read_file(const char *format, ...)
{
	static __thread char text[4096];
	va_list arguments;
	ssize_t length;
	int fd;

	va_start(arguments, format);
	fd = open_formatted(O_RDONLY, format, arguments);
	va_end(arguments);
	length = read(fd, text, sizeof(text) - 1);
	require(length > 0);
	close(fd);
	text[length - (text[length - 1] == '\n')] = '\0';
	return text;
}

void write_file(const char *text, const char *format, ...)
{
	va_list arguments;
	int fd;

	va_start(arguments, format);
	fd = open_formatted(O_WRONLY, format, arguments);
	va_end(arguments);
	require(write(fd, text, strlen(text)) == strlen(text));
	close(fd);
}

pid_t start_child(void (*run)(void *argument), void *argument)
{
	pid_t child;

	/* A trace pipe opens only once, so the child must inherit ours. */
	trace_start();
	child = fork();
	require(child >= 0);
	if (child)
		return child;
	run(argument);
	_exit(KSFT_PASS);
}

void expect_child_passed(pid_t child)
{
	int status;

	require(waitpid(child, &status, 0) == child);
	if (status)
		fail("the child process ended with wait status %#x", status);
}
