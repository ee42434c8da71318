// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Memory regions: where they may lie, and what pinning them costs.
 */
#include <sys/resource.h>

#include "lib/test.h"

#define HUGE_PAGE	(2 * MIB)
#define HUGE_POOL	"/proc/sys/vm/nr_hugepages"
#define NOBODY		65534

/* The peer writes and reads the whole MR, and then the MR is used as a receive buffer. */
static void exercise(struct pair *pair, struct ibv_mr *mr, uint64_t iova)
{
	struct ibv_sge whole = { iova, mr->length, mr->lkey };
	struct endpoint *a = &pair->a, *b = &pair->b;
	struct request request;

	fill_pattern(a->buffer, mr->length);
	request_init(&request, a, IBV_WR_RDMA_WRITE, mr->length);
	request_set_target(&request, iova, mr->rkey);
	post_request(a, &request);
	expect_send(a);
	expect_bytes(mr->addr, a->buffer, mr->length);

	fill_pattern(mr->addr, mr->length);
	request.wr.opcode = IBV_WR_RDMA_READ;
	post_request(a, &request);
	expect_send(a);
	expect_bytes(a->buffer, mr->addr, mr->length);

	fill_pattern(a->buffer, mr->length);
	post_recv_list(b, &whole, 1);
	post_send(a, IBV_WR_SEND, mr->length);
	expect_send(a);
	expect_recv(b, mr->length);
	expect_bytes(mr->addr, a->buffer, mr->length);
}

static void expect_refused(void *start, size_t size, int access, int error)
{
	struct hca *hca = shared_hca(0);
	struct object_counts before = count_objects(hca);

	trace_forget();
	require(!ibv_reg_mr(hca->pd, start, size, access) && errno == error);
	expect_reason(hca, SHCA_SYND_VERB_PIN);
	expect_objects(hca, &before);
}

TEST(any_alignment_and_iova)
{
	const size_t ragged = 2 * PAGE + 809;
	const struct {
		const char *name;
		size_t offset, length;
		/* Negative for the region's own address. */
		int64_t iova;
	} cases[] = {
		{ "one byte", PAGE - 1, 1, -1 },
		{ "two bytes on two pages", PAGE - 1, 2, -1 },
		{ "whole pages", PAGE, 2 * PAGE, -1 },
		{ "ragged ends", 1001, ragged, -1 },
		{ "zero-based", PAGE, ragged, 0 },
		{ "small iova", 1001, ragged, 1001 },
		{ "high iova", 1001, ragged, 0x7ffffffffff00000 + 1001 },
	};
	struct ibv_mr *mr;
	struct pair pair;
	uint8_t *start;
	uint64_t iova;

	pair_open(&pair, OPTIONS());
	for_each_case(cases) {
		memset(pair.b.buffer, 0, pair.b.size);
		start = pair.b.buffer + row->offset;
		iova = row->iova < 0 ? (uintptr_t)start : row->iova;
		mr = ibv_reg_mr_iova(pair.b.hca->pd, start, row->length, iova, FULL_ACCESS);
		require(mr);
		exercise(&pair, mr, iova);
		expect_zero(pair.b.buffer, row->offset);
		expect_zero(start + row->length, pair.b.size - row->offset - row->length);
		require(!ibv_dereg_mr(mr));
	}
}

TEST(iova_hides_the_address)
{
	struct pair pair;

	pair_open(&pair, OPTIONS());
	pair.a.remote.rkey = ibv_reg_mr_iova(pair.b.hca->pd, pair.b.buffer, PAGE, 0,
					     FULL_ACCESS)->rkey;
	post_send(&pair.a, IBV_WR_RDMA_WRITE, 1);
	expect_send_error(&pair.a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	expect_endpoint_reason(&pair.b, SHCA_SYND_RKEY_BOUNDS);
}

FIXTURE(huge)
{
	char pool_size[16];
};

FIXTURE_SETUP(huge)
{
	char larger[16];

	snprintf(self->pool_size, sizeof(self->pool_size), "%s", read_file(HUGE_POOL));
	snprintf(larger, sizeof(larger), "%d", atoi(self->pool_size) + 2);
	write_file(larger, HUGE_POOL);
}

FIXTURE_TEARDOWN_PARENT(huge)
{
	write_file(self->pool_size, HUGE_POOL);
}

TEST_F(huge, pages)
{
	uint8_t *pages = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	uint8_t *start = pages + HUGE_PAGE - BURST - 123;
	struct pair pair;

	ASSERT_NE(MAP_FAILED, pages);
	pair_open(&pair, OPTIONS(.size = 3 * BURST));
	exercise(&pair, register_memory(pair.b.hca->pd, start, 3 * BURST, FULL_ACCESS),
		 (uintptr_t)start);

	begin_case("a part of a region of whole pages");
	pair.b.buffer = pages;
	pair.b.size = 2 * HUGE_PAGE;
	pair.b.mr = register_memory(pair.b.hca->pd, pages, pair.b.size, FULL_ACCESS);
	endpoint_aim(&pair.a, &pair.b);
	transfer_at(&pair.a, IBV_WR_RDMA_WRITE, 2 * BURST, 1, start - pages);
	transfer_at(&pair.a, IBV_WR_RDMA_READ, BURST, 1, pair.b.size - BURST);
}

TEST(read_only_memory)
{
	struct pair pair;

	pair_open(&pair, OPTIONS());
	fill_pattern(pair.a.buffer, pair.a.size);
	ASSERT_EQ(0, ibv_dereg_mr(pair.a.mr));
	ASSERT_EQ(0, mprotect(pair.a.buffer, pair.a.size, PROT_READ));
	expect_refused(pair.a.buffer, pair.a.size, IBV_ACCESS_LOCAL_WRITE, EFAULT);

	pair.a.mr = register_memory(pair.a.hca->pd, pair.a.buffer, pair.a.size,
				    IBV_ACCESS_REMOTE_READ);
	endpoint_aim(&pair.b, &pair.a);
	post_send(&pair.b, IBV_WR_RDMA_READ, pair.a.size);
	expect_send(&pair.b);
	expect_bytes(pair.b.buffer, pair.a.buffer, pair.a.size);

	memset(pair.b.buffer, 0, pair.b.size);
	post_send(&pair.a, IBV_WR_RDMA_WRITE, pair.a.size);
	expect_send(&pair.a);
	expect_bytes(pair.b.buffer, pair.a.buffer, pair.a.size);
}

TEST(memory_that_is_not_there)
{
	uint8_t *pages = map_buffer(3 * PAGE);

	/* Opened first, or its mappings could fill the hole. */
	shared_hca(0);
	ASSERT_EQ(0, munmap(pages + PAGE, PAGE));
	expect_refused(pages, 3 * PAGE, FULL_ACCESS, EFAULT);
	EXPECT_EQ(NULL, ibv_reg_mr(shared_hca(0)->pd, pages, SIZE_MAX, FULL_ACCESS));
	EXPECT_EQ(NULL, ibv_reg_mr(shared_hca(0)->pd, pages, PAGE, IBV_ACCESS_REMOTE_WRITE));
}

TEST(region_outlives_its_mapping)
{
	struct ibv_mr *mr;
	struct pair pair;
	uint8_t *page;

	pair_open(&pair, OPTIONS());
	page = map_buffer(PAGE);
	fill_pattern(page, PAGE);
	memcpy(pair.b.buffer, page, PAGE);
	mr = register_memory(pair.b.hca->pd, page, PAGE, FULL_ACCESS);
	ASSERT_EQ(0, munmap(page, PAGE));

	pair.a.remote.buffer = (uintptr_t)page;
	pair.a.remote.rkey = mr->rkey;
	post_send(&pair.a, IBV_WR_RDMA_READ, PAGE);
	expect_send(&pair.a);
	expect_bytes(pair.a.buffer, pair.b.buffer, PAGE);
}

static unsigned long pinned_kib(void)
{
	const char *line = strstr(read_file("/proc/self/status"), "VmPin:");

	require(line);
	return strtoul(strchr(line, ':') + 1, NULL, 10);
}

static void expect_write_denied(struct pair *pair, enum shca_syndrome cause)
{
	post_send(&pair->a, IBV_WR_RDMA_WRITE, 1);
	expect_send_error(&pair->a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	expect_endpoint_reason(&pair->b, cause);
	pair_restart(pair);
}

TEST(reregistration)
{
	struct endpoint *b;
	unsigned long before;
	struct pair pair;

	pair_open(&pair, OPTIONS());
	b = &pair.b;
	before = pinned_kib();

	ASSERT_EQ(0, ibv_rereg_mr(b->mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
				  IBV_ACCESS_REMOTE_READ));
	transfer(&pair.a, IBV_WR_RDMA_READ, PAGE);
	expect_write_denied(&pair, SHCA_SYND_RKEY_RIGHTS);

	b->buffer = map_buffer(b->size);
	ASSERT_EQ(0, ibv_rereg_mr(b->mr, IBV_REREG_MR_CHANGE_ACCESS |
					 IBV_REREG_MR_CHANGE_TRANSLATION,
				  NULL, b->buffer, b->size, FULL_ACCESS));
	expect_write_denied(&pair, SHCA_SYND_RKEY_BOUNDS);
	endpoint_aim(&pair.a, b);
	transfer(&pair.a, IBV_WR_RDMA_WRITE, PAGE);

	begin_case("a failure changes nothing");
	EXPECT_NE(0, ibv_rereg_mr(b->mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, (void *)PAGE,
				  PAGE, 0));
	transfer(&pair.a, IBV_WR_RDMA_WRITE, PAGE);

	ASSERT_EQ(0, ibv_rereg_mr(b->mr, IBV_REREG_MR_CHANGE_PD, ibv_alloc_pd(b->hca->context),
				  NULL, 0, 0));
	expect_write_denied(&pair, SHCA_SYND_RKEY_PD);
	EXPECT_EQ(before, pinned_kib());
}

TEST(memlock_limit)
{
	const struct rlimit limit = { MIB, MIB };
	uint8_t *memory = map_buffer(2 * MIB);
	struct hca *hca = shared_hca(0);
	unsigned long before = pinned_kib();
	struct ibv_mr *mr;

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &limit));
	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, NOBODY));
	expect_refused(memory, 2 * MIB, FULL_ACCESS, ENOMEM);
	EXPECT_EQ(before, pinned_kib());

	mr = register_memory(hca->pd, memory, 768 * KIB, FULL_ACCESS);
	EXPECT_EQ(before + 768, pinned_kib());
	expect_refused(memory + MIB, 512 * KIB, FULL_ACCESS, ENOMEM);
	/* Rings are charged too. */
	EXPECT_EQ(NULL, ibv_create_cq(hca->context, 512 * KIB / 64 - 1, NULL, NULL, 0));
	EXPECT_EQ(ENOMEM, errno);
	ASSERT_EQ(0, ibv_dereg_mr(mr));
	EXPECT_EQ(before, pinned_kib());
}

TEST_HARNESS_MAIN
