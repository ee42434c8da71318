// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Programs that treat a posted WR as if it had completed must go wrong under default settings.
 */
#include "lib/native.h"
#include "lib/test.h"

#define LENGTH		(4 * KIB)
#define LONG_LENGTH	(2 * BURST + 1)
#define MOST_TRIES	50

FIXTURE(overlap)
{
};

FIXTURE_VARIANT(overlap)
{
	bool (*goes_wrong)(struct endpoint *end);
};

static bool changes_the_send_buffer(struct endpoint *end)
{
	end->buffer[0] = 1;
	post_send(end, IBV_WR_RDMA_WRITE, LENGTH);
	end->buffer[0] = 2;
	expect_send(end);
	return end->peer->buffer[0] == 2;
}

static bool uses_the_read_result(struct endpoint *end)
{
	bool is_missing;

	end->peer->buffer[0] = 1;
	post_send(end, IBV_WR_RDMA_READ, LENGTH);
	is_missing = !has_landed(end->buffer);
	expect_send(end);
	require(end->buffer[0] == 1);
	return is_missing;
}

static bool deregisters_the_local_mr(struct endpoint *end)
{
	struct ibv_mr *mr = ibv_reg_mr(end->hca->pd, end->buffer, LENGTH, 0);
	struct request write;
	struct ibv_wc wc;

	require(mr);
	request_init(&write, end, IBV_WR_RDMA_WRITE, LENGTH);
	write.sge.lkey = mr->lkey;
	post_request(end, &write);
	require(!ibv_dereg_mr(mr));
	wc = wait_completion(end->send_cq);
	require(wc.status == IBV_WC_SUCCESS || wc.status == IBV_WC_LOC_PROT_ERR);
	return wc.status != IBV_WC_SUCCESS;
}

/* READs the peer's first page, and WRITEs the same local page to the peer's second page. */
static bool forwards_stale_data(struct endpoint *end, unsigned int flags)
{
	struct request write;

	end->peer->buffer[0]++;
	request_init(&write, end, IBV_WR_RDMA_WRITE, LENGTH);
	write.wr.wr.rdma.remote_addr += LENGTH;
	write.wr.send_flags |= flags;
	post_send(end, IBV_WR_RDMA_READ, LENGTH);
	post_request(end, &write);
	expect_all_sends(end);
	require(end->buffer[0] == end->peer->buffer[0]);
	return end->peer->buffer[LENGTH] != end->peer->buffer[0];
}

static bool lacks_a_fence(struct endpoint *end)
{
	return forwards_stale_data(end, 0);
}

/* Posts a full queue of @opcode, against a responder that allows @depth at a time. */
static void post_against_depth(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length,
			       uint8_t depth)
{
	end->peer->attr.max_dest_rd_atomic = depth;
	endpoint_move(end->peer, IBV_QPS_RESET);
	endpoint_start(end->peer, IBV_QPS_RTS);
	for (int i = 0; i < DEFAULT_DEPTH; i++)
		post_send(end, opcode, length);
}

/* The requests that the responder has accepted complete, and the first one beyond them fails. */
static bool exceeds_depth(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length,
			  uint8_t depth)
{
	struct ibv_wc wc = {};
	int done;

	post_against_depth(end, opcode, length, depth);
	for (done = 0; done < DEFAULT_DEPTH && !wc.status; done++)
		wc = wait_completion(end->send_cq);
	if (!wc.status)
		return false;

	require(done > depth);
	expect_status(&wc, IBV_WC_REM_INV_REQ_ERR, SHCA_SYND_NAK_INVALID);
	expect_endpoint_reason(end->peer, SHCA_SYND_RD_ATOMIC_DEPTH);
	expect_event(end->peer->hca, IBV_EVENT_QP_ACCESS_ERR, end->peer->qp);
	expect_state(end->peer, IBV_QPS_ERR);
	return true;
}

static bool has_too_many_reads(struct endpoint *end)
{
	return exceeds_depth(end, IBV_WR_RDMA_READ, LENGTH, 1);
}

static bool has_too_many_long_reads(struct endpoint *end)
{
	return exceeds_depth(end, IBV_WR_RDMA_READ, LONG_LENGTH, 2);
}

static bool has_too_many_atomics(struct endpoint *end)
{
	return exceeds_depth(end, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE, 4);
}

FIXTURE_VARIANT_ADD(overlap, send_buffer) { changes_the_send_buffer };
FIXTURE_VARIANT_ADD(overlap, read_result) { uses_the_read_result };
FIXTURE_VARIANT_ADD(overlap, local_mr) { deregisters_the_local_mr };
FIXTURE_VARIANT_ADD(overlap, fence) { lacks_a_fence };
FIXTURE_VARIANT_ADD(overlap, read_depth) { has_too_many_reads };
FIXTURE_VARIANT_ADD(overlap, long_read_depth) { has_too_many_long_reads };
FIXTURE_VARIANT_ADD(overlap, atomic_depth) { has_too_many_atomics };

FIXTURE_SETUP(overlap)
{
}

FIXTURE_TEARDOWN(overlap)
{
}

static bool shows(bool (*goes_wrong)(struct endpoint *end))
{
	bool has_shown = false;
	struct pair pair;

	for (int i = 0; i < MOST_TRIES && !has_shown; i++) {
		pair_open(&pair, OPTIONS(.size = LONG_LENGTH));
		has_shown = goes_wrong(&pair.a);
		pair_close(&pair);
	}
	return has_shown;
}

TEST_F(overlap, the_bug_shows)
{
	EXPECT_TRUE(shows(variant->goes_wrong));
}

FIXTURE(controlled)
{
};

FIXTURE_SETUP(controlled)
{
}

FIXTURE_TEARDOWN_PARENT(controlled)
{
	run("shcactl fault clear && shcactl delay shca0 0");
}

TEST_F(controlled, delayed_wrs_overlap)
{
	run("exec shcactl delay shca0 1000");
	EXPECT_TRUE(shows(has_too_many_reads));
}

TEST_F(controlled, wrs_overlap_while_a_rule_exists)
{
	run("exec shcactl fault request --nth 1000000");
	EXPECT_TRUE(shows(lacks_a_fence));
}

/* Each WR is matched once, and the WRs before the one that fails are unharmed. */
TEST_F(controlled, a_rule_fails_one_of_overlapping_wrs)
{
	struct pair pair;

	pair_open(&pair, OPTIONS());
	strike_qp(&pair.a, "request --nth 4");
	for (int i = 0; i < 6; i++)
		post_send(&pair.a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	for (int i = 0; i < 3; i++)
		expect_send(&pair.a);
	expect_send_error(&pair.a, IBV_WC_LOC_QP_OP_ERR, SHCA_SYND_INJECTED);
	expect_sends_flushed(&pair.a);
	EXPECT_EQ(3, *(uint64_t *)pair.b.buffer);
	EXPECT_EQ(1, rule_hits());
}

TEST(a_fence_is_honoured)
{
	struct pair pair;

	pair_open(&pair, OPTIONS());
	for (int i = 0; i < MOST_TRIES; i++)
		ASSERT_FALSE(forwards_stale_data(&pair.a, IBV_SEND_FENCE));
}

/* A card rounds both depths up to a power of two, and takes a max_rd_atomic of 0 as 1. */
TEST(matching_depths_work)
{
	static const struct {
		const char *name;
		uint8_t requester, responder;
	} depths[] = { { "0 and 1", 0, 1 }, { "4 and 3", 4, 3 }, { "16 and 16", 16, 16 } };
	struct pair pair;

	pair_create(&pair, OPTIONS(.size = LONG_LENGTH));
	for_each_case(depths) {
		pair.a.attr.max_rd_atomic = row->requester;
		pair_restart(&pair);
		fill_pattern(pair.b.buffer, LONG_LENGTH);
		post_against_depth(&pair.a, IBV_WR_RDMA_READ, LONG_LENGTH, row->responder);
		expect_all_sends(&pair.a);
		expect_bytes(pair.a.buffer, pair.b.buffer, LONG_LENGTH);
	}
}

TEST(one_long_read_needs_one_resource)
{
	struct pair pair;

	pair_create(&pair, OPTIONS(.size = 16 * MIB));
	pair.b.attr.max_dest_rd_atomic = 1;
	pair_start(&pair);
	fill_pattern(pair.b.buffer, pair.b.size);
	post_send(&pair.a, IBV_WR_RDMA_READ, pair.a.size);
	post_send(&pair.a, IBV_WR_RDMA_WRITE, 0);
	expect_all_sends(&pair.a);
	expect_bytes(pair.a.buffer, pair.b.buffer, pair.b.size);
}

/* The atomics have been executed when the SEND is refused, and must not be executed again. */
TEST(an_rnr_nak_waits_behind_responses)
{
	struct pair pair;

	pair_open(&pair, OPTIONS());
	for (int i = 0; i < 6; i++)
		post_send(&pair.a, i == 3 ? IBV_WR_SEND : IBV_WR_ATOMIC_FETCH_AND_ADD,
			  i == 3 ? 0 : ATOMIC_SIZE);
	for (int i = 0; i < 3; i++)
		expect_send(&pair.a);
	expect_endpoint_reason(&pair.b, SHCA_SYND_RECV_EMPTY);
	post_recv(&pair.b, 0);
	expect_all_sends(&pair.a);
	EXPECT_EQ(5, *(uint64_t *)pair.b.buffer);
	EXPECT_EQ(4, *(uint64_t *)pair.a.buffer);
}

/* The responder leaves when it sees the atomic's effect. A card has sent the response by then. */
TEST(a_late_response_is_sent_before_its_qp_is_destroyed)
{
	struct pair pair;

	pair_open(&pair, OPTIONS());
	post_send(&pair.a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	while (!has_landed(pair.b.buffer))
		continue;
	endpoint_destroy_qp(&pair.b);
	expect_send(&pair.a);
}

/* rdma_disconnect() after a last message does this, and a card has sent the message by then. */
TEST(a_late_wr_runs_before_its_qp_is_modified)
{
	struct pair pair;

	pair_open(&pair, OPTIONS());
	for (int i = 0; i < 3; i++) {
		post_recv(&pair.b, LENGTH);
		post_send(&pair.a, IBV_WR_SEND, LENGTH);
	}
	endpoint_move(&pair.a, IBV_QPS_ERR);
	for (int i = 0; i < 3; i++)
		expect_recv(&pair.b, LENGTH);
}

static void post_and_close(void *remote)
{
	struct request send;
	struct endpoint end;

	endpoint_create(&end, hca_open(0), OPTIONS(.type = IBV_QPT_UD));
	endpoint_aim_at(&end, remote);
	endpoint_start(&end, IBV_QPS_RTS);
	request_init(&send, &end, IBV_WR_SEND, LENGTH);
	send.sge.lkey = register_memory(end.hca->pd, end.buffer, LENGTH, 0)->lkey;
	post_request(&end, &send);
	require(!ibv_close_device(end.hca->context));
	_exit(0);
}

/* The MR is newer than the QP, so the RDMA core destroys it first. */
TEST(a_late_wr_runs_before_its_context_is_closed)
{
	struct address address;
	struct endpoint end;

	endpoint_create(&end, hca_open(1), OPTIONS(.type = IBV_QPT_UD));
	endpoint_start(&end, IBV_QPS_RTR);
	address = endpoint_address(&end);
	for (int i = 0; i < 4; i++) {
		post_recv(&end, GRH_SIZE + LENGTH);
		expect_child_passed(start_child(post_and_close, &address));
		expect_recv(&end, GRH_SIZE + LENGTH);
	}
}

static void bind_and_close(void *unused)
{
	struct ibv_mw_bind bind = { .bind_info = { .length = LENGTH } };
	struct endpoint *a, *b;
	struct pair pair;

	pair_open(&pair, OPTIONS());
	a = &pair.a;
	b = &pair.b;
	bind.bind_info.mr = a->mr;
	bind.bind_info.addr = (uintptr_t)a->buffer;
	post_recv(b, 0);
	require(!ibv_bind_mw(a->qp, ibv_alloc_mw(a->hca->pd, IBV_MW_TYPE_1), &bind));
	post_send(a, IBV_WR_SEND, 0);
	require(!ibv_close_device(a->hca->context));
	expect_recv(b, 0);
}

/* The RDMA core tells the provider less about a memory window than about other objects. */
TEST(a_late_bind_runs_before_its_context_is_closed)
{
	for (int i = 0; i < 4; i++)
		expect_child_passed(start_child(bind_and_close, NULL));
}

TEST_HARNESS_MAIN
