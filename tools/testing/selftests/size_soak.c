// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Messages and regions of a gigabyte and more.
 */
#include "lib/test.h"

#define GIB (1024 * MIB)

TEST(longest_message)
{
	struct ibv_port_attr port;
	struct pair pair;

	ASSERT_EQ(0, ibv_query_port(shared_hca(0)->context, PORT, &port));
	pair_open(&pair, OPTIONS(.size = port.max_msg_sz + PAGE));
	transfer(&pair.a, IBV_WR_SEND, port.max_msg_sz);
	transfer(&pair.a, IBV_WR_RDMA_WRITE, port.max_msg_sz);
	transfer(&pair.a, IBV_WR_RDMA_READ, port.max_msg_sz);

	post_send(&pair.a, IBV_WR_RDMA_WRITE, port.max_msg_sz + 4);
	expect_send_error(&pair.a, IBV_WC_LOC_LEN_ERR, SHCA_SYND_WQE_LENGTH);
}

TEST(region_above_4_gib)
{
	const size_t size = 4 * GIB + MIB + 3;
	struct request request;
	struct pair pair;

	pair_open(&pair, OPTIONS());
	pair.b.size = size;
	pair.b.buffer = map_buffer(size);
	pair.b.mr = register_memory(pair.b.hca->pd, pair.b.buffer, size, FULL_ACCESS);
	endpoint_aim(&pair.a, &pair.b);

	transfer_at(&pair.a, IBV_WR_RDMA_WRITE, PAGE, 0, 4 * GIB - 100);
	transfer_at(&pair.a, IBV_WR_RDMA_WRITE, PAGE, 0, size - PAGE);
	transfer_at(&pair.a, IBV_WR_RDMA_READ, PAGE, 0, size - PAGE);
	transfer_at(&pair.a, IBV_WR_SEND, PAGE, 0, size - PAGE);
	expect_zero(pair.b.buffer, 2 * MIB);

	request_init(&request, &pair.a, IBV_WR_RDMA_WRITE, 2);
	request_set_target(&request, pair.a.remote.buffer + size - 1, pair.a.remote.rkey);
	post_request(&pair.a, &request);
	expect_send_error(&pair.a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
}

TEST_HARNESS_MAIN
