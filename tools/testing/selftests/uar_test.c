// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Whatever a program does with its UAR page, the kernel survives and the QP still works.
 */
#include <fcntl.h>
#include <sys/uio.h>

#include "lib/test.h"

FIXTURE(uar)
{
	struct pair pair;
	struct ring ring;
	void *page;
	int device;
};

FIXTURE_SETUP(uar)
{
	pair_open(&self->pair, OPTIONS());
	ring_attach(&self->ring, &self->pair.a);
	self->page = ring_uar_page(&self->ring);
	self->device = self->pair.a.hca->context->cmd_fd;
}

FIXTURE_TEARDOWN(uar)
{
	expect_ring_works(&self->ring);
	pair_close(&self->pair);
}

static void *map(int device, size_t size, int flags, off_t offset)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, flags, device, offset);
}

TEST_F(uar, bad_mappings_are_refused)
{
	off_t offset = self->ring.dv.uar_mmap_offset;
	struct hca *other = hca_open(0);

	EXPECT_EQ(MAP_FAILED, map(self->device, PAGE, MAP_PRIVATE, offset));
	EXPECT_EQ(MAP_FAILED, map(self->device, 2 * PAGE, MAP_SHARED, offset));
	EXPECT_EQ(MAP_FAILED, map(other->context->cmd_fd, PAGE, MAP_SHARED, offset));
	EXPECT_EQ(MAP_FAILED, map(self->device, PAGE, MAP_SHARED, offset + 1000 * PAGE));
	EXPECT_EQ(NULL, ibv_reg_mr(self->pair.a.hca->pd, self->page, PAGE, FULL_ACCESS));
	hca_close(other);
}

TEST_F(uar, second_mapping_rings_too)
{
	void *alias = map(self->device, PAGE, MAP_SHARED | MAP_POPULATE,
			  self->ring.dv.uar_mmap_offset);

	ASSERT_NE(MAP_FAILED, alias);
	for (int round = 0; round < 2; round++) {
		self->ring.dv.bf.reg = alias + SEND_REGISTER;
		expect_ring_works(&self->ring);
		/* The device stops polling, and so unmaps both. */
		settle();
		self->ring.dv.bf.reg = self->page + SEND_REGISTER;
		expect_ring_works(&self->ring);
	}
	EXPECT_EQ(0, munmap(alias, PAGE));
}

TEST_F(uar, mremap_moves_but_does_not_grow)
{
	void *elsewhere = map_buffer(PAGE);

	EXPECT_EQ(MAP_FAILED, mremap(self->page, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
	expect_ring_works(&self->ring);
	ASSERT_EQ(elsewhere,
		  mremap(self->page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere));
	self->ring.dv.bf.reg = elsewhere + SEND_REGISTER;
	expect_ring_works(&self->ring);
	settle();
}

static void expect_unmapped(void *page)
{
	require(msync(page, PAGE, MS_ASYNC) && errno == ENOMEM);
}

TEST_F(uar, child_does_not_inherit_it)
{
	expect_ring_works(&self->ring);
	expect_child_passed(start_child(expect_unmapped, self->page));
}

static sigjmp_buf after_fault;

static void leave_fault(int signal)
{
	siglongjmp(after_fault, 1);
}

TEST_F(uar, loads)
{
	signal(SIGBUS, leave_fault);
	signal(SIGSEGV, leave_fault);
	/* The page is write-only, which x86 cannot express: a load may fault or not. */
	if (!sigsetjmp(after_fault, 1))
		__atomic_load_n((uint64_t *)self->ring.dv.bf.reg, __ATOMIC_RELAXED);
	signal(SIGBUS, SIG_DFL);
	signal(SIGSEGV, SIG_DFL);
	expect_ring_works(&self->ring);

	/* Reading must not leave the page open with nobody watching it. */
	ASSERT_EQ(0, mprotect(self->page, PAGE, PROT_READ | PROT_WRITE));
	settle();
	EXPECT_EQ(0, __atomic_load_n((uint64_t *)self->page, __ATOMIC_RELAXED));
	settle();
}

static void expect_clean_end(ssize_t result)
{
	if (result != sizeof(uint64_t) && (result != -1 || (errno != EFAULT && errno != EIO)))
		fail("the access returned %zd: %m", result);
}

TEST_F(uar, kernel_accesses)
{
	uint64_t word = 0;
	struct iovec local = { &word, sizeof(word) }, uar = { self->ring.dv.bf.reg, sizeof(word) };
	int memory = open("/proc/self/mem", O_RDWR), ends[2];

	ASSERT_GE(memory, 0);
	ASSERT_EQ(0, pipe(ends));
	/* Once on a page that was never touched, and once just after a doorbell. */
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(sizeof(word), write(ends[1], &word, sizeof(word)));
		expect_clean_end(read(ends[0], uar.iov_base, sizeof(word)));
		expect_clean_end(write(ends[1], uar.iov_base, sizeof(word)));
		expect_clean_end(process_vm_readv(getpid(), &local, 1, &uar, 1, 0));
		expect_clean_end(process_vm_writev(getpid(), &local, 1, &uar, 1, 0));
		expect_clean_end(pread(memory, &word, sizeof(word), (uintptr_t)uar.iov_base));
		expect_clean_end(pwrite(memory, &word, sizeof(word), (uintptr_t)uar.iov_base));
		expect_ring_works(&self->ring);
	}
	settle();
}

TEST_F(uar, stores_all_over_the_page)
{
	uint64_t state = 1;

	for (uint64_t *word = self->page; word < (uint64_t *)(self->page + PAGE); word++)
		__atomic_store_n(word, next_random(&state), __ATOMIC_RELAXED);
	expect_no_completion(&self->pair.a);
	expect_no_event(self->pair.a.hca);
}

TEST_HARNESS_MAIN
