// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Regions that are registered on demand.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/mman.h>

#include "lib/devx_work.h"
#include "lib/native.h"
#include "lib/netlink.h"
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

TEST_F(paging, userfaultfd_stalls_nobody_else)
{
	struct endpoint *a = &self->pair.a;
	int fd = stall_faults(a->buffer, SIZE);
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
	fd = stall_faults(a->buffer, SIZE);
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

static void register_implicitly(struct endpoint *end)
{
	require(!ibv_dereg_mr(end->mr));
	end->mr = register_memory(end->hca->pd, NULL, SIZE_MAX, FULL_ACCESS | IBV_ACCESS_ON_DEMAND);
	end->peer->remote.rkey = end->mr->rkey;
}

TEST_F(paging, implicit_region_covers_the_address_space)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	struct request request;

	register_implicitly(a);
	register_implicitly(b);
	transfer_all_ways(a);
	map_over(b, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	write_untouched(a);
	expect_bytes(b->buffer, a->buffer, SIZE);
	EXPECT_NE(NULL, strstr(run("rdma -dd resource show mr dev %s", a->hca->name), "implicit"));

	for (int i = 0; i < 3; i++) {
		const uint64_t outside[] = { 0, 0xffff888000000000, -LENGTH - 1 };

		begin_case("address %#lx", outside[i]);
		request_init(&request, a, IBV_WR_RDMA_READ, LENGTH);
		request_set_target(&request, outside[i], b->mr->rkey);
		post_request(a, &request);
		expect_send_error(a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
		pair_restart(&self->pair);
	}
}

/* Returns a counter of the endpoint's MR, which is the only on-demand MR of its adapter. */
static unsigned long pages_counted(const struct endpoint *end, const char *name)
{
	const char *at = strstr(run("rdma statistic show mr"), end->hca->name);

	at = at ? strstr(at, name) : NULL;
	require(at);
	return strtoul(at + strlen(name), NULL, 10);
}

static int advise(struct endpoint *end, enum ibv_advise_mr_advice advice, uint32_t flags)
{
	struct ibv_sge range = buffer_sge(end, 0, SIZE);

	return ibv_advise_mr(end->hca->pd, advice, flags, &range, 1);
}

TEST_F(paging, counts_pages_and_prefetches_them)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	/* The kernel does not move locked pages unless it has to. */
	ASSERT_EQ(0, mlock(b->buffer, SIZE));
	write_untouched(a);
	EXPECT_EQ(SIZE / PAGE, pages_counted(b, "page_faults"));
	map_over(b, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	EXPECT_EQ(SIZE / PAGE, pages_counted(b, "page_invalidations"));

	begin_case("only the pages that are there");
	b->buffer[PAGE] = 1;
	ASSERT_EQ(0, advise(b, IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, IBV_ADVISE_MR_FLAG_FLUSH));
	EXPECT_EQ(1, pages_counted(b, "page_prefetch"));
	EXPECT_FALSE(is_resident(b->buffer));

	begin_case("waiting");
	ASSERT_EQ(0, advise(b, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, IBV_ADVISE_MR_FLAG_FLUSH));
	EXPECT_EQ(SIZE / PAGE, pages_counted(b, "page_prefetch"));
	write_untouched(a);
	EXPECT_EQ(SIZE / PAGE, pages_counted(b, "page_faults"));

	begin_case("not waiting");
	map_over(b, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	ASSERT_EQ(0, advise(b, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0));
	wait_until(is_resident(b->buffer + SIZE - PAGE));

	begin_case("more advice than is kept, and then the MR goes");
	for (int i = 0; i < 2000; i++)
		ASSERT_EQ(0, advise(b, IBV_ADVISE_MR_ADVICE_PREFETCH, 0));
}

TEST_F(paging, wrong_prefetches_get_the_errnos_of_mlx5)
{
	struct endpoint *a = &self->pair.a;
	struct ibv_pd *pd = a->hca->pd, *other_pd = ibv_alloc_pd(pd->context);
	struct ibv_mr *pinned = register_memory(pd, a->buffer, PAGE, FULL_ACCESS);
	struct ibv_mr *read_only = register_memory(pd, a->buffer, PAGE, IBV_ACCESS_ON_DEMAND);
	const uint64_t start = (uintptr_t)a->buffer;
	struct {
		const char *name;
		struct ibv_pd *pd;
		struct ibv_sge range;
		int error;
	} cases[] = {
		{ "pinned", pd, { start, 1, pinned->lkey }, ENOENT },
		{ "wrong key byte", pd, { start, 1, a->mr->lkey ^ 1 }, ENOENT },
		{ "other context", hca_open(0)->pd, { start, 1, a->mr->lkey }, ENOENT },
		{ "other PD", other_pd, { start, 1, a->mr->lkey }, EPERM },
		{ "read-only", pd, { start, 1, read_only->lkey }, EPERM },
		{ "before", pd, { start - 1, 1, a->mr->lkey }, EFAULT },
		{ "after", pd, { start, SIZE + 1, a->mr->lkey }, EFAULT },
		{ "protected", pd, { start + PAGE, 1, a->mr->lkey }, EFAULT },
	};

	ASSERT_EQ(0, mprotect(a->buffer + PAGE, PAGE, PROT_READ));
	for_each_case(cases) {
		require(ibv_advise_mr(row->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE,
				      IBV_ADVISE_MR_FLAG_FLUSH, &row->range, 1) == row->error);
		require(ibv_advise_mr(row->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0, &row->range,
				      1) == (row->error == EFAULT ? 0 : row->error));
	}
}

static int reregister(struct endpoint *end, int flags, int access)
{
	int error = ibv_rereg_mr(end->mr, flags, NULL, end->buffer, SIZE, access) ? errno : 0;

	end->peer->remote.rkey = end->mr->rkey;
	return error;
}

TEST_F(paging, reregistration)
{
	const int both = IBV_REREG_MR_CHANGE_ACCESS | IBV_REREG_MR_CHANGE_TRANSLATION;
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	uint32_t rkey = b->mr->rkey;

	EXPECT_EQ(EOPNOTSUPP, reregister(b, IBV_REREG_MR_CHANGE_ACCESS, FULL_ACCESS));
	EXPECT_EQ(0, reregister(b, IBV_REREG_MR_CHANGE_ACCESS,
				IBV_ACCESS_ON_DEMAND | IBV_ACCESS_REMOTE_READ));
	EXPECT_EQ(rkey, b->mr->rkey);
	transfer(a, IBV_WR_RDMA_READ, LENGTH);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	pair_restart(&self->pair);

	begin_case("to pinned memory, and back");
	EXPECT_EQ(0, reregister(b, both, FULL_ACCESS));
	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
	EXPECT_EQ(0, reregister(b, both, IBV_ACCESS_ON_DEMAND | IBV_ACCESS_REMOTE_READ));
	map_over(b, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	transfer(a, IBV_WR_RDMA_READ, LENGTH);
	EXPECT_EQ(EACCES, reregister(b, IBV_REREG_MR_CHANGE_ACCESS,
				     IBV_ACCESS_ON_DEMAND | FULL_ACCESS));
}

TEST(dc_waits_for_pages_at_both_ends)
{
	struct endpoint *a, *b;
	struct pair pair;

	pair_open(&pair, OPTIONS(.type = IBV_QPT_DRIVER, .size = SIZE));
	a = &pair.a;
	b = &pair.b;
	register_on_demand(a, SIZE);
	register_on_demand(b, SIZE);
	*(uint64_t *)b->buffer = 41;
	post_send(a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	expect_send(a);
	EXPECT_TRUE(*(uint64_t *)a->buffer == 41 && *(uint64_t *)b->buffer == 42);
	transfer_all_ways(a);

	ASSERT_EQ(0, mprotect(b->buffer, PAGE, PROT_NONE));
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
}

TEST(wrong_ranges_are_refused)
{
	struct ibv_pd *pd = shared_hca(0)->pd;

	EXPECT_EQ(NULL, ibv_reg_mr(pd, (void *)-(2 * PAGE), PAGE, IBV_ACCESS_ON_DEMAND));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_EQ(NULL, ibv_reg_mr_iova(pd, NULL, SIZE_MAX, PAGE, IBV_ACCESS_ON_DEMAND));
	EXPECT_EQ(EINVAL, errno);
}

TEST(a_check_reports_the_page_fault_of_a_devx_qp)
{
	struct scene *scene;
	struct ibv_mr *mr;
	struct link link;

	start_check(1, SHCA_CHECK_NO_POISON);
	scene = scene_open(0);
	adopt(scene, PD, scene->hca->pd);
	link_open(&link, scene, QP);
	mr = register_memory(link.scene->hca->pd, map_buffer(PAGE), PAGE,
			     FULL_ACCESS | IBV_ACCESS_ON_DEMAND);
	link.peer.remote.rkey = mr->rkey;
	link.peer.remote.buffer = (uintptr_t)mr->addr;
	post_send(&link.peer, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send(&link.peer);
	expect_qp_reason(link.scene->hca, link.qp->number, SHCA_SYND_NOT_ON_CARD);
}

TEST_HARNESS_MAIN
