// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fault rules that fail a request after it has taken effect at the peer.
 */
#include "lib/native.h"
#include "lib/test.h"

#define LENGTH	(2 * BURST + 1)
#define RULE	"request --status retry-exc --executed"

FIXTURE(executed)
{
	struct pair pair;
};

FIXTURE_SETUP(executed)
{
	pair_open(&self->pair, OPTIONS(.size = LENGTH));
}

FIXTURE_TEARDOWN_PARENT(executed)
{
	run("exec shcactl fault clear");
}

static void expect_failure(struct endpoint *end)
{
	expect_send_error(end, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_INJECTED);
	expect_sends_flushed(end);
	expect_state(end, IBV_QPS_ERR);
	expect_state(end->peer, IBV_QPS_RTS);
}

TEST_F(executed, later_atomics_are_not)
{
	struct endpoint *a = &self->pair.a;

	strike_qp(a, RULE " --nth 4");
	for (int i = 0; i < 6; i++)
		post_send(a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	for (int i = 0; i < 3; i++)
		expect_send(a);
	expect_failure(a);
	EXPECT_EQ(4, *(uint64_t *)a->peer->buffer);
	/* The third atomic has returned 2. The result of the fourth is lost. */
	EXPECT_EQ(2, *(uint64_t *)a->buffer);
	EXPECT_NE(NULL, strstr(run("exec shcactl fault"), " --executed --nth 4 (hit 1 of 4)"));
}

TEST_F(executed, send_is_received_whole)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	strike_qp(a, RULE);
	fill_pattern(a->buffer, LENGTH);
	post_recv(b, LENGTH);
	post_recv(b, LENGTH);
	post_send(a, IBV_WR_SEND, LENGTH);
	post_send(a, IBV_WR_SEND, 1);
	expect_failure(a);
	expect_recv(b, LENGTH);
	expect_bytes(b->buffer, a->buffer, LENGTH);
	expect_no_completion(b);
}

TEST_F(executed, response_to_a_read_is_lost)
{
	struct endpoint *a = &self->pair.a;
	uint64_t reads = port_counter(a->peer->hca, "rx_read_requests");

	strike_qp(a, RULE);
	fill_pattern(a->peer->buffer, LENGTH);
	post_send(a, IBV_WR_RDMA_READ, LENGTH);
	expect_failure(a);
	expect_zero(a->buffer, LENGTH);
	EXPECT_LT(reads, port_counter(a->peer->hca, "rx_read_requests"));
}

TEST_HARNESS_MAIN
