// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fault rules for commands, work requests, queues and adapters.
 */
#include "lib/native.h"
#include "lib/test.h"

#define LENGTH 100

FIXTURE(faults)
{
	struct pair pair;
};

FIXTURE_SETUP(faults)
{
	pair_create(&self->pair, OPTIONS());
	self->pair.a.attr.timeout = SHORT_TIMEOUT;
	pair_start(&self->pair);
}

FIXTURE_TEARDOWN_PARENT(faults)
{
	run("exec shcactl fault clear");
}

TEST_F(faults, nth_command)
{
	run("exec shcactl fault command --device shca0 --command alloc_pd --nth 2 --status limit");
	for (int i = 1; i <= 3; i++) {
		EXPECT_NE(NULL, ibv_alloc_pd(shared_hca(1)->context));
		EXPECT_EQ(i == 2 ? ENOMEM : 0, ibv_alloc_pd(shared_hca(0)->context) ? 0 : errno);
	}
	expect_reason(shared_hca(0), SHCA_SYND_CMD_INJECTED);
	EXPECT_NE(NULL, strstr(run("exec shcactl fault"), "(hit 1 of 3)"));
}

/* A bit for each of 64 commands that fails */
static uint64_t failures_with(const char *options)
{
	uint64_t failures = 0;

	run("shcactl fault clear && shcactl fault command %s", options);
	for (int i = 0; i < 64; i++)
		failures |= (uint64_t)!ibv_alloc_pd(shared_hca(0)->context) << i;
	return failures;
}

TEST_F(faults, ranges_and_after)
{
	uint64_t half = failures_with("--percent 50");

	EXPECT_EQ(0x1c, failures_with("--nth 3-5"));
	EXPECT_NE(NULL, strstr(run("exec shcactl fault"), " --nth 3-5 (hit 3 of 64)"));
	EXPECT_EQ(0x4, failures_with("--nth 3-3"));
	EXPECT_EQ(~0x7ULL, failures_with("--after 3"));
	EXPECT_NE(NULL, strstr(run("exec shcactl fault"), " --after 3 (hit 61 of 64)"));
	EXPECT_EQ(half & ~0xffffULL, failures_with("--after 16 --percent 50"));
}

TEST_F(faults, verbs_name_commands)
{
	struct endpoint *a = &self->pair.a;

	run("exec shcactl fault command --command reg_mr --nth 2 --status limit");
	for (int i = 1; i <= 3; i++)
		EXPECT_EQ(i == 2 ? ENOMEM : 0,
			  ibv_reg_mr(a->hca->pd, a->buffer, LENGTH, 0) ? 0 : errno);
	EXPECT_NE(NULL, strstr(run("exec shcactl fault"), " --command reg_mr "));

	run("exec shcactl fault command --command modify_qp --nth 3");
	endpoint_move(a, IBV_QPS_RESET);
	endpoint_move(a, IBV_QPS_INIT);
	EXPECT_EQ(EIO, endpoint_try_move(a, IBV_QPS_RTR, transition_mask(a, IBV_QPS_RTR)));
	endpoint_move(a, IBV_QPS_RTR);
}

TEST_F(faults, seed_chooses_the_share)
{
	uint64_t failures = failures_with("--percent 50 --seed 7");

	EXPECT_TRUE(abs(__builtin_popcountll(failures) - 32) <= 12);
	EXPECT_EQ(__builtin_popcountll(failures), rule_hits());
	EXPECT_EQ(failures, failures_with("--percent 50 --seed 7"));
	EXPECT_NE(failures, failures_with("--percent 50 --seed 8"));
}

TEST_F(faults, destroying_fails_and_closing_does_not)
{
	struct object_counts before = count_objects(shared_hca(0));
	struct hca *hca = hca_open(0);
	struct ibv_cq *cq = ibv_create_cq(hca->context, 1, NULL, NULL, 0);
	struct ibv_pd *pd = ibv_alloc_pd(hca->context);
	struct endpoint end;

	endpoint_create(&end, hca, OPTIONS());
	run("exec shcactl fault command --status busy");
	EXPECT_EQ(EBUSY, ibv_destroy_qp(end.qp));
	EXPECT_EQ(EBUSY, ibv_destroy_cq(cq));
	EXPECT_EQ(EBUSY, ibv_dereg_mr(end.mr));
	EXPECT_EQ(EBUSY, ibv_dealloc_pd(pd));
	hca_close(hca);
	expect_objects(shared_hca(0), &before);
}

TEST_F(faults, request)
{
	struct endpoint *a = &self->pair.a;

	strike_qp(a, "request --opcode read --nth 2 --status rem-access");
	transfer(a, IBV_WR_RDMA_READ, LENGTH);
	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
	transfer(a->peer, IBV_WR_RDMA_READ, LENGTH);
	post_send(a, IBV_WR_RDMA_READ, LENGTH);
	post_send(a, IBV_WR_RDMA_READ, LENGTH);
	expect_send_error(a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_INJECTED);
	expect_sends_flushed(a);
	expect_state(a, IBV_QPS_ERR);
}

TEST_F(faults, receive)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	strike_qp(b, "receive --nth 2 --status loc-prot");
	transfer(a, IBV_WR_SEND, LENGTH);
	post_recv(b, LENGTH);
	post_send(a, IBV_WR_SEND, LENGTH);
	expect_recv_error(b, IBV_WC_LOC_PROT_ERR, SHCA_SYND_INJECTED);
	expect_send_error(a, IBV_WC_REM_OP_ERR, SHCA_SYND_NAK_OPERATION);
}

/* expect_send_error() and expect_recv_error() check the vendor byte. */
TEST_F(faults, forced_status_has_its_vendor_byte)
{
	static const struct {
		const char *name;
		enum ibv_wc_status status;
	} cases[] = {
		{ "loc-len", IBV_WC_LOC_LEN_ERR },
		{ "loc-qp-op", IBV_WC_LOC_QP_OP_ERR },
		{ "loc-prot", IBV_WC_LOC_PROT_ERR },
		{ "wr-flush", IBV_WC_WR_FLUSH_ERR },
		{ "mw-bind", IBV_WC_MW_BIND_ERR },
		{ "bad-resp", IBV_WC_BAD_RESP_ERR },
		{ "loc-access", IBV_WC_LOC_ACCESS_ERR },
		{ "rem-inv-req", IBV_WC_REM_INV_REQ_ERR },
		{ "rem-access", IBV_WC_REM_ACCESS_ERR },
		{ "rem-op", IBV_WC_REM_OP_ERR },
		{ "retry-exc", IBV_WC_RETRY_EXC_ERR },
		{ "rnr-retry-exc", IBV_WC_RNR_RETRY_EXC_ERR },
		{ "rem-abort", IBV_WC_REM_ABORT_ERR },
	};
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	char rule[64];

	for_each_case(cases) {
		snprintf(rule, sizeof(rule), "request --nth 1 --status %s", row->name);
		strike_qp(a, rule);
		post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
		expect_send_error(a, row->status, SHCA_SYND_INJECTED);
		pair_restart(&self->pair);

		snprintf(rule, sizeof(rule), "receive --nth 1 --status %s", row->name);
		strike_qp(b, rule);
		post_recv(b, LENGTH);
		post_send(a, IBV_WR_SEND, LENGTH);
		expect_recv_error(b, row->status, SHCA_SYND_INJECTED);
		expect_send_error(a, IBV_WC_REM_OP_ERR, SHCA_SYND_NAK_OPERATION);
		pair_restart(&self->pair);
	}
}

TEST_F(faults, rnr)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	strike_qp(b, "rnr");
	post_recv(b, LENGTH);
	post_send(a, IBV_WR_SEND, LENGTH);
	expect_endpoint_reason(b, SHCA_SYND_RECV_EMPTY);
	expect_no_completion(a);
	run("exec shcactl fault clear");
	expect_send(a);
	expect_recv(b, LENGTH);
}

TEST_F(faults, cq_overrun)
{
	struct endpoint *a = &self->pair.a;

	run("exec shcactl fault cq-overrun --device shca0 --cq %u --nth 2",
	    watch(a, SHCA_DESCRIPTOR_CQ)->number);
	expect_pair_works(&self->pair);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_event(a->hca, IBV_EVENT_CQ_ERR, a->send_cq);
	expect_event(a->hca, IBV_EVENT_QP_FATAL, a->qp);
}

TEST_F(faults, srq_error)
{
	struct ibv_srq *srq = endpoint_create_srq(&self->pair.b, NULL);
	struct pair pair;

	pair_open(&pair, OPTIONS(.srq = srq));
	run("exec shcactl fault srq-error --nth 2");
	transfer(&pair.a, IBV_WR_SEND, LENGTH);
	post_recv(&pair.b, LENGTH);
	post_send(&pair.a, IBV_WR_SEND, LENGTH);
	expect_send_error(&pair.a, IBV_WC_REM_OP_ERR, SHCA_SYND_NAK_OPERATION);
	expect_event(pair.b.hca, IBV_EVENT_SRQ_ERR, srq);
	expect_event(pair.b.hca, IBV_EVENT_QP_FATAL, pair.b.qp);
}

TEST_F(faults, port_down)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	run("exec shcactl fault port-down --device shca1");
	expect_event(b->hca, IBV_EVENT_PORT_ERR, NULL);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(a, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);

	run("exec shcactl fault clear");
	expect_event(b->hca, IBV_EVENT_PORT_ACTIVE, NULL);
	pair_restart(&self->pair);
	expect_pair_works(&self->pair);
}

TEST_F(faults, fatal)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	const struct shca_descriptor *qp = watch(b, SHCA_DESCRIPTOR_QP);

	/* It leaves a packet behind that nobody will deliver. */
	strike_qp(b, "delay --delay 10000000");
	post_send(b, IBV_WR_RDMA_WRITE, LENGTH);
	wait_until(rule_hits());

	run("exec shcactl fault fatal --device shca1");
	expect_event(b->hca, IBV_EVENT_DEVICE_FATAL, NULL);
	EXPECT_TRUE(!ibv_alloc_pd(b->hca->context) && errno == EIO);
	EXPECT_NE(NULL, strstr(run("exec shcactl status"), "FAILED"));
	expect_zero(qp, sizeof(*qp));
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(a, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);

	run("exec shcactl fault clear");
	EXPECT_EQ(b->hca->lid, hca_open(1)->lid);
}

/* Two WRITEs succeed. The third makes the rule fire, and must not arrive. */
static void write_until_third(struct endpoint *a, const char *kind)
{
	run("exec shcactl fault %s --device shca0 --opcode write --nth 3", kind);
	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
	transfer(a, IBV_WR_RDMA_READ, LENGTH);
	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_no_event(a->hca);
	memset(a->peer->buffer, 0, LENGTH);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
}

TEST_F(faults, port_down_at_a_request)
{
	struct endpoint *a = &self->pair.a;

	write_until_third(a, "port-down");
	expect_event(a->hca, IBV_EVENT_PORT_ERR, NULL);
	expect_send_error(a, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
	expect_zero(a->peer->buffer, LENGTH);
	EXPECT_NE(NULL, strstr(run("exec shcactl status"), "DOWN"));
	EXPECT_NE(NULL, strstr(run("exec shcactl fault"), "(hit 1 of 3)"));

	run("exec shcactl fault clear");
	expect_event(a->hca, IBV_EVENT_PORT_ACTIVE, NULL);
	pair_restart(&self->pair);
	expect_pair_works(&self->pair);
}

TEST_F(faults, fatal_at_a_request)
{
	struct endpoint *a = &self->pair.a;

	write_until_third(a, "fatal");
	expect_event(a->hca, IBV_EVENT_DEVICE_FATAL, NULL);
	EXPECT_NE(NULL, strstr(run("exec shcactl status"), "FAILED"));
	expect_zero(a->peer->buffer, LENGTH);

	run("exec shcactl fault clear");
	EXPECT_EQ(a->hca->lid, hca_open(0)->lid);
}

TEST_HARNESS_MAIN
