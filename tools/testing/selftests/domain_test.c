// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Thread and parent domains, and objects that another process imports.
 */
#include <sys/mman.h>

#include "lib/test.h"

static int allocations;

static void *allocate(struct ibv_pd *pd, void *context, size_t size, size_t alignment,
		      uint64_t resource)
{
	allocations++;
	return map_buffer(size);
}

static void release(struct ibv_pd *pd, void *context, void *memory, uint64_t resource)
{
	allocations--;
}

TEST(thread_domain_has_its_own_doorbell)
{
	struct hca *hca = shared_hca(0), in_domain = *hca;
	struct ibv_parent_domain_init_attr init = {
		.pd = hca->pd,
		.td = ibv_alloc_td(hca->context, &(struct ibv_td_init_attr) {}),
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS,
		.alloc = allocate,
		.free = release,
	};
	struct ring own, shared;
	struct pair pair;

	ASSERT_NE(NULL, init.td);
	in_domain.pd = ibv_alloc_parent_domain(hca->context, &init);
	ASSERT_NE(NULL, in_domain.pd);
	endpoint_create(&pair.a, &in_domain, OPTIONS());
	endpoint_create(&pair.b, hca, OPTIONS());
	EXPECT_LT(0, allocations);
	endpoint_aim(&pair.a, &pair.b);
	endpoint_aim(&pair.b, &pair.a);
	pair_start(&pair);
	expect_pair_works(&pair);

	ring_attach(&own, &pair.a);
	ring_attach(&shared, &pair.b);
	EXPECT_NE(ring_uar_page(&own), ring_uar_page(&shared));

	pair_close(&pair);
	EXPECT_EQ(0, allocations);
	EXPECT_EQ(0, ibv_dealloc_pd(in_domain.pd));
	EXPECT_EQ(0, ibv_dealloc_td(init.td));
}

/* Copies the first page of the parent's region to its second, by the keys alone. */
static void use_imported(void *argument)
{
	const struct ibv_mr *exported = argument;
	struct hca hca = *shared_hca(0);
	struct request request;
	struct endpoint end;
	struct ibv_mr *mr;

	hca.context = ibv_import_device(dup(exported->context->cmd_fd));
	require(hca.context);
	hca.pd = ibv_import_pd(hca.context, exported->pd->handle);
	require(hca.pd);
	mr = ibv_import_mr(hca.pd, exported->handle);
	require(mr && mr->length == exported->length);

	endpoint_create(&end, &hca, OPTIONS());
	endpoint_aim(&end, &end);
	endpoint_start(&end, IBV_QPS_RTS);
	request_init(&request, &end, IBV_WR_RDMA_WRITE, 0);
	request.sge = (struct ibv_sge) { (uintptr_t)exported->addr, PAGE, mr->lkey };
	request_set_target(&request, request.sge.addr + PAGE, mr->rkey);
	post_request(&end, &request);
	expect_send(&end);
	endpoint_destroy(&end);
}

TEST(another_process_imports_a_region)
{
	uint8_t *memory = map_buffer(2 * PAGE);
	struct ibv_mr *mr = register_memory(shared_hca(0)->pd, memory, 2 * PAGE, FULL_ACCESS);

	fill_pattern(memory, PAGE);
	expect_child_passed(start_child(use_imported, mr));
	expect_bytes(memory + PAGE, memory, PAGE);
	EXPECT_EQ(0, ibv_dereg_mr(mr));
}

TEST_HARNESS_MAIN
