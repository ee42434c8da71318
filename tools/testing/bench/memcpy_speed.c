// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The limit for a device that copies: how fast the kernel's memcpy() moves one buffer
 * to another, again and again as perftest does.
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

static unsigned int bytes = SZ_1M;
module_param(bytes, uint, 0444);
MODULE_PARM_DESC(bytes, "The size of each buffer");

static unsigned int ms = 2 * MSEC_PER_SEC;
module_param(ms, uint, 0444);
MODULE_PARM_DESC(ms, "How long to copy, in milliseconds");

static unsigned long mib_per_second;
module_param(mib_per_second, ulong, 0444);
MODULE_PARM_DESC(mib_per_second, "The result");

static int __init memcpy_speed_init(void)
{
	void *(*copy)(void *to, const void *from, size_t size) = memcpy;
	u8 *buffers = vzalloc(2UL * bytes);
	ktime_t start = ktime_get();
	u64 copied = 0;
	s64 elapsed;

	if (!buffers)
		return -ENOMEM;

	/* In code that runs once, the compiler would put a slower "rep movsb" in its place. */
	OPTIMIZER_HIDE_VAR(copy);
	do {
		copy(buffers + bytes, buffers, bytes);
		barrier_data(buffers);
		copied += bytes;
		cond_resched();
		elapsed = ktime_us_delta(ktime_get(), start);
	} while (elapsed < ms * USEC_PER_MSEC);

	mib_per_second = div64_u64(copied / SZ_1M * USEC_PER_SEC, elapsed);
	vfree(buffers);
	return 0;
}
module_init(memcpy_speed_init);

static void __exit memcpy_speed_exit(void)
{
}
module_exit(memcpy_speed_exit);

MODULE_DESCRIPTION("Times memcpy() for the benchmarks of shca");
MODULE_LICENSE("Dual BSD/GPL");
