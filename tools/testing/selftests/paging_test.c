// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Regions that are registered on demand.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/native.h"
#include "lib/test.h"

#define SIZE	(3 * BURST)
#define LENGTH	100

static void register_on_demand(struct endpoint *end, size_t size)
{
	require(!ibv_dereg_mr(end->mr));
	end->mr = register_memory(end->hca->pd, end->buffer, size,
				  FULL_ACCESS | IBV_ACCESS_ON_DEMAND);
	end->peer->remote.rkey = end->mr->rkey;
}

static bool is_resident(void *page)
{
	unsigned char flags;

	require(!mincore(page, PAGE, &flags));
	return flags & 1;
}

FIXTURE(paging)
{
	struct pair pair;
};

FIXTURE_SETUP(paging)
{
	pair_open(&self->pair, OPTIONS(.size = SIZE));
	register_on_demand(&self->pair.a, SIZE);
	register_on_demand(&self->pair.b, SIZE);
}

FIXTURE_TEARDOWN(paging)
{
	pair_close(&self->pair);
}

TEST_F(paging, every_operation)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	/* The result waits for its page after the addition has been made. */
	*(uint64_t *)b->buffer = 41;
	post_send(a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	expect_send(a);
	EXPECT_EQ(41, *(uint64_t *)a->buffer);
	EXPECT_EQ(42, *(uint64_t *)b->buffer);
	transfer_all_ways(a);
}

TEST_F(paging, only_what_is_used_is_fetched)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	uint64_t faults = reason_count(b->hca, SHCA_SYND_PAGE_FAULT);

	ASSERT_EQ(0, madvise(b->buffer, SIZE, MADV_DONTNEED));
	register_on_demand(b, 1UL << 30);
	fill_pattern(a->buffer, LENGTH);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send(a);
	EXPECT_TRUE(is_resident(b->buffer) && !is_resident(b->buffer + BURST));
	EXPECT_LT(faults, reason_count(b->hca, SHCA_SYND_PAGE_FAULT));
	expect_bytes(b->buffer, a->buffer, LENGTH);
}

TEST_F(paging, follows_the_mapping)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	for (int round = 0; round < 20; round++) {
		transfer(a, round % 2 ? IBV_WR_RDMA_READ : IBV_WR_SEND, BURST);
		ASSERT_EQ(0, madvise(a->buffer, SIZE, MADV_DONTNEED));
		ASSERT_EQ(b->buffer, mmap(b->buffer, SIZE, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	}
}

TEST_F(paging, obeys_the_mapping)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
	ASSERT_EQ(0, mprotect(b->buffer, PAGE, PROT_READ));
	post_send(a, IBV_WR_RDMA_READ, LENGTH);
	expect_send(a);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	expect_endpoint_reason(b, SHCA_SYND_RKEY_RIGHTS);

	begin_case("the sender's own page");
	pair_restart(&self->pair);
	ASSERT_EQ(0, mprotect(a->buffer, PAGE, PROT_NONE));
	post_send(a, IBV_WR_SEND, LENGTH);
	expect_send_error(a, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_RIGHTS);

	begin_case("mapped again");
	pair_restart(&self->pair);
	ASSERT_EQ(0, mprotect(a->buffer, PAGE, PROT_READ | PROT_WRITE));
	ASSERT_EQ(0, mprotect(b->buffer, PAGE, PROT_READ | PROT_WRITE));
	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
}

static void map_over(struct endpoint *end, int flags, int fd)
{
	require(mmap(end->buffer, SIZE, PROT_READ | PROT_WRITE, flags | MAP_FIXED, fd, 0) ==
		end->buffer);
}

/* Unlike transfer(), it does not touch the target first. */
static void write_untouched(struct endpoint *a)
{
	fill_pattern(a->buffer, SIZE);
	post_send(a, IBV_WR_RDMA_WRITE, SIZE);
	expect_send(a);
}

static void do_nothing(void *unused)
{
}

/* An initialised static buffer is such a mapping. */
TEST_F(paging, a_private_file_before_and_after_fork)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	int fd = open("/usr/bin/bash", O_RDONLY);

	map_over(b, MAP_PRIVATE, fd);
	for (int round = 0; round < 2; round++) {
		write_untouched(a);
		expect_bytes(b->buffer, a->buffer, SIZE);
		expect_child_passed(start_child(do_nothing, NULL));
	}
}

static void expect_written_back(struct pair *pair, int fd)
{
	static uint8_t stored[SIZE];

	write_untouched(&pair->a);
	require(!fsync(fd) && !madvise(pair->b.buffer, SIZE, MADV_DONTNEED));
	require(!posix_fadvise(fd, 0, SIZE, POSIX_FADV_DONTNEED));
	require(pread(fd, stored, SIZE, 0) == SIZE);
	expect_bytes(stored, pair->a.buffer, SIZE);
}

TEST_F(paging, ext4_gets_what_is_written_after_writeback)
{
	int fd;

	run("modprobe -a loop ext4 && cd /tmp && truncate -s 4M ext4.img && mkdir -p ext4");
	run("cd /tmp && busybox mke2fs -F ext4.img && mount -t ext4 -o loop ext4.img ext4");
	fd = open("/tmp/ext4/file", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	run("umount --lazy /tmp/ext4 && rm /tmp/ext4.img");
	ASSERT_EQ(0, ftruncate(fd, SIZE));
	map_over(&self->pair.b, MAP_SHARED, fd);

	for (int round = 0; round < 2; round++) {
		write_untouched(&self->pair.a);
		ASSERT_EQ(0, fsync(fd));
		expect_written_back(&self->pair, fd);
	}
}

/* Returns a userfaultfd. Faults in the buffer wait until that is closed. */
static int stall_faults(struct endpoint *end)
{
	struct uffdio_register range = { { (uintptr_t)end->buffer, SIZE },
					 UFFDIO_REGISTER_MODE_MISSING };
	int fd = syscall(SYS_userfaultfd, O_CLOEXEC);

	map_over(end, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	require(!ioctl(fd, UFFDIO_API, &(struct uffdio_api) { .api = UFFD_API }));
	require(!ioctl(fd, UFFDIO_REGISTER, &range));
	return fd;
}

TEST_F(paging, userfaultfd_stalls_nobody_else)
{
	struct endpoint *a = &self->pair.a;
	int fd = stall_faults(a);
	struct uffd_msg fault;
	struct pair others;

	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	ASSERT_EQ(sizeof(fault), read(fd, &fault, sizeof(fault)));
	pair_open(&others, OPTIONS(.size = SIZE));
	register_on_demand(&others.a, SIZE);
	register_on_demand(&others.b, SIZE);
	write_untouched(&others.a);
	expect_no_completion(a);
	close(fd);
	expect_send(a);

	begin_case("not even the deregistration");
	fd = stall_faults(a);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	ASSERT_EQ(sizeof(fault), read(fd, &fault, sizeof(fault)));
	register_on_demand(a, SIZE);
	expect_send_error(a, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_UNKNOWN);
	close(fd);
}

/* Otherwise many QPs on one region would take the pages from each other. */
TEST(a_large_region_keeps_its_pages)
{
	struct pair pair;
	uint64_t faults;

	pair_open(&pair, OPTIONS(.size = 24 * MIB));
	register_on_demand(&pair.a, pair.a.size);
	post_send(&pair.a, IBV_WR_RDMA_WRITE, pair.a.size);
	expect_send(&pair.a);
	faults = reason_count(pair.a.hca, SHCA_SYND_PAGE_FAULT);
	post_send(&pair.a, IBV_WR_RDMA_WRITE, pair.a.size);
	expect_send(&pair.a);
	/* The kernel may have moved a few of the 384 bursts' pages meanwhile. */
	EXPECT_GT(faults + 38, reason_count(pair.a.hca, SHCA_SYND_PAGE_FAULT));
}

TEST_F(paging, what_it_cannot_do_is_refused)
{
	struct endpoint *a = &self->pair.a;

	EXPECT_EQ(NULL, ibv_reg_mr(a->hca->pd, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND));
	EXPECT_EQ(EOPNOTSUPP, errno);
	EXPECT_EQ(NULL, ibv_reg_mr(a->hca->pd, (void *)-(2 * PAGE), PAGE, IBV_ACCESS_ON_DEMAND));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_NE(0, ibv_rereg_mr(a->mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, FULL_ACCESS));
	expect_reason(a->hca, SHCA_SYND_VERB_UNSUPPORTED);
	expect_pair_works(&self->pair);
}

TEST_HARNESS_MAIN
