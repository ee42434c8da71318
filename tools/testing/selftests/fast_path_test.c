// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The fast path must not be noticeable. Each test does the same on two connections, of which only
 * one can use the fast path, and compares everything that a program can see.
 */
#include "lib/cpu.h"
#include "lib/native.h"
#include "lib/test.h"

#define LIST		4
#define PART		(4 * BURST)
#define SIZE		(LIST * PART)
#define ROUNDS		150
#define MAX_INLINE	200
#define NUM_LATE	4
#define TRAFFIC		"/sys/class/infiniband/%s/ports/%d/counters/%s"

struct counters {
	uint64_t of[10];
};

/* What a program has seen of one connection. Numbers that differ by chance are made relative. */
struct record {
	uint64_t values[16 * LIST * ROUNDS];
	size_t count;
	struct counters counters;
	uint8_t memory[2][SIZE];
};

static struct record records[2], *record;
static struct pair pair;
static struct endpoint * const a = &pair.a, * const b = &pair.b;

static void note(uint64_t value)
{
	require(record->count < ARRAY_SIZE(record->values));
	record->values[record->count++] = value;
}

static void note_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc = wait_completion(cq);

	note(wc.status);
	if (wc.status) {
		note(wc.vendor_err);
		return;
	}

	note(wc.opcode << 16 | wc.wc_flags);
	if (wc.opcode & IBV_WC_RECV || wc.opcode == IBV_WC_RDMA_READ)
		note(wc.byte_len);
	if (wc.wc_flags & IBV_WC_WITH_IMM)
		note(wc.imm_data);
	if (wc.opcode & IBV_WC_RECV)
		note((uint64_t)wc.slid << 48 | (uint64_t)wc.sl << 32 | wc.src_qp);
}

static struct counters read_counters(void)
{
	static const char * const traffic[] = {
		"port_xmit_data", "port_xmit_packets", "port_rcv_data", "port_rcv_packets"
	};
	struct counters counters = { {
		port_counter(b->hca, "rx_write_requests"), port_counter(b->hca, "rx_read_requests")
	} };

	for (int i = 0; i < 2 * ARRAY_SIZE(traffic); i++)
		counters.of[2 + i] = atoll(read_file(TRAFFIC, (i % 2 ? a : b)->hca->name, PORT,
						     traffic[i / 2]));
	return counters;
}

/* Runs @scenario on a new connection, and returns how many WQEs the fast path has executed. */
static uint64_t run_on(bool is_fast, const struct options *options, void (*scenario)(void))
{
	struct counters before, after;
	uint64_t seed = 1, count;

	record = &records[is_fast];
	record->count = 0;
	pair_create(&pair, options);
	a->attr.rnr_retry = 0;
	pair_start(&pair);
	/* Any flag keeps a QP off the fast path, and this one changes nothing else here. */
	if (!is_fast)
		set_flags(a, SHCA_QP_LOW_LATENCY, 0);
	for (int i = 0; i < NUM_LATE; i++)
		transfer(a, IBV_WR_RDMA_WRITE, 1);
	for (size_t i = 0; i < SIZE; i++) {
		a->buffer[i] = next_random(&seed);
		b->buffer[i] = next_random(&seed);
	}

	before = read_counters();
	count = hca_counter(a->hca, "fast_path_wqes");
	scenario();
	count = hca_counter(a->hca, "fast_path_wqes") - count;
	after = read_counters();

	for (int i = 0; i < ARRAY_SIZE(after.of); i++)
		record->counters.of[i] = after.of[i] - before.of[i];
	note((endpoint_query(a).sq_psn - a->attr.sq_psn) & PSN_MASK);
	note((endpoint_query(b).rq_psn - b->attr.rq_psn) & PSN_MASK);
	note(endpoint_query(a).qp_state << 8 | endpoint_query(b).qp_state);
	memcpy(record->memory[0], a->buffer, SIZE);
	memcpy(record->memory[1], b->buffer, SIZE);
	pair_close(&pair);
	return count;
}

/*
 * Returns whether the counters agree too, and the fast path has executed at least @least WQEs. WQEs
 * that happen to run late can prevent both, because they overlap and then need fewer packets.
 */
static bool is_the_same(const struct options *options, void (*scenario)(void), uint64_t least)
{
	const struct record *slow = &records[0], *fast = &records[1];
	uint64_t count = run_on(true, options, scenario);

	require(!run_on(false, options, scenario) && fast->count == slow->count);
	for (size_t i = 0; i < slow->count; i++)
		if (fast->values[i] != slow->values[i])
			fail("value %zu of %zu is %#lx, and without the fast path %#lx", i,
			     slow->count, fast->values[i], slow->values[i]);
	expect_bytes(fast->memory, slow->memory, sizeof(slow->memory));
	return count >= least && !memcmp(&fast->counters, &slow->counters, sizeof(slow->counters));
}

/* Each WR of a list has its own part of the buffers, so that a late list has the same result. */
static void choose_request(struct request *request, size_t part, uint64_t *seed)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_RDMA_READ,
	};
	enum ibv_wr_opcode opcode = opcodes[next_random(seed) % ARRAY_SIZE(opcodes)];
	uint32_t length = 1 + next_random(seed) % (PART >> next_random(seed) % 17);
	size_t remote = part + next_random(seed) % (PART - length + 1);
	struct ibv_sge receive = buffer_sge(b, remote, length);

	request_init(request, a, opcode, length);
	request->sge.addr += part + next_random(seed) % (PART - length + 1);
	request_set_target(request, a->remote.buffer + remote, a->remote.rkey);
	request->wr.imm_data = next_random(seed);
	if (length <= MAX_INLINE && opcode != IBV_WR_RDMA_READ && next_random(seed) % 2)
		request->wr.send_flags |= IBV_SEND_INLINE;
	if (operation_of(opcode)->takes_receive)
		post_recv_list(b, &receive, 1);
}

static void random_lists(void)
{
	uint64_t seed = 2;

	for (int round = 0; round < ROUNDS; round++) {
		int count = 1 + next_random(&seed) % LIST;
		struct request requests[LIST];

		for (int i = 0; i < count; i++) {
			choose_request(&requests[i], i * PART, &seed);
			requests[i].wr.next = i + 1 < count ? &requests[i + 1].wr : NULL;
			if (i + 1 < count && next_random(&seed) % 2)
				requests[i].wr.send_flags &= ~IBV_SEND_SIGNALED;
		}
		post_request(a, requests);
		for (int i = 0; i < count; i++) {
			if (requests[i].wr.send_flags & IBV_SEND_SIGNALED)
				note_completion(a->send_cq);
			if (operation_of(requests[i].wr.opcode)->takes_receive)
				note_completion(b->recv_cq);
		}
	}
}

TEST(good_requests_have_the_same_effects)
{
	static const struct {
		const char *name;
		struct options options;
		bool has_srq;
	} connections[] = {
		{ "plain" },
		{ "on one adapter", { .same_hca = true } },
		{ "with responses in CQEs", { .dv_flags = MLX5DV_QP_CREATE_ALLOW_SCATTER_TO_CQE } },
		{ "with no data in CQEs", { .dv_flags = MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE } },
		{ "with an SRQ", .has_srq = true },
	};

	for_each_case(connections) {
		struct ibv_srq_init_attr attr = { .attr = { .max_wr = LIST, .max_sge = 1 } };
		struct options options = row->options;

		options.size = SIZE;
		options.max_inline = MAX_INLINE;
		options.srq = row->has_srq ? ibv_create_srq(shared_hca(1)->pd, &attr) : NULL;
		require(options.srq || !row->has_srq);
		repeat_if_late(is_the_same(&options, random_lists, ROUNDS));
	}
}

static const struct mistake {
	const char *name;
	enum ibv_wr_opcode opcode;
	int64_t local_shift, remote_shift;
	uint32_t lkey_change, rkey_change;
	int local_lacks, remote_lacks;
	bool has_no_receive;
	uint32_t receive_lacks;
} *mistake, mistakes[] = {
	{ "start before the local MR", IBV_WR_RDMA_WRITE, .local_shift = -1 },
	{ "end past the local MR", IBV_WR_SEND, .local_shift = SIZE - KIB + 1 },
	{ "start before the remote MR", IBV_WR_RDMA_READ, .remote_shift = -1 },
	{ "end past the remote MR", IBV_WR_RDMA_WRITE, .remote_shift = SIZE - KIB + 1 },
	{ "end past the receive's MR", IBV_WR_SEND, .remote_shift = SIZE - KIB + 1 },
	{ "wrong lkey", IBV_WR_RDMA_READ, .lkey_change = 1 },
	{ "wrong rkey", IBV_WR_RDMA_WRITE_WITH_IMM, .rkey_change = 1 },
	{ "wrong lkey in the receive", IBV_WR_SEND, .rkey_change = 1 },
	{ "no local write access", IBV_WR_RDMA_READ, .local_lacks = FULL_ACCESS },
	{ "no remote write access", IBV_WR_RDMA_WRITE, .remote_lacks = IBV_ACCESS_REMOTE_WRITE },
	{ "no remote read access", IBV_WR_RDMA_READ, .remote_lacks = IBV_ACCESS_REMOTE_READ },
	{ "no receive", IBV_WR_SEND, .has_no_receive = true },
	{ "short receive", IBV_WR_SEND, .receive_lacks = 1 },
};

/* A good WR comes first in the list, so that the fast path has kept the keys of the bad one. */
static void make_mistake(void)
{
	struct ibv_mr *local = register_memory(a->hca->pd, a->buffer, SIZE,
					       FULL_ACCESS & ~mistake->local_lacks);
	struct ibv_mr *remote = register_memory(b->hca->pd, b->buffer, SIZE,
						FULL_ACCESS & ~mistake->remote_lacks);
	struct ibv_sge receive = {
		a->remote.buffer + mistake->remote_shift, KIB - mistake->receive_lacks,
		remote->lkey ^ mistake->rkey_change
	};
	struct request good, bad;

	request_init(&good, a, mistake->remote_lacks == IBV_ACCESS_REMOTE_WRITE ?
			       IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, KIB);
	good.sge.addr += BURST;
	good.sge.lkey = local->lkey;
	request_set_target(&good, a->remote.buffer + BURST, remote->rkey);
	good.wr.next = &bad.wr;

	request_init(&bad, a, mistake->opcode, KIB);
	bad.sge.addr += mistake->local_shift;
	bad.sge.lkey = local->lkey ^ mistake->lkey_change;
	request_set_target(&bad, receive.addr, receive.lkey);

	if (!mistake->has_no_receive)
		post_recv_list(b, &receive, 1);
	post_request(a, &good);
	note_completion(a->send_cq);
	note_completion(a->send_cq);
	expect_state(a, IBV_QPS_ERR);
	if (endpoint_query(b).qp_state == IBV_QPS_ERR)
		note_completion(b->recv_cq);
	require(!ibv_dereg_mr(local) && !ibv_dereg_mr(remote));
}

TEST(mistakes_have_the_same_effects)
{
	for_each_case(mistakes) {
		mistake = row;
		repeat_if_late(is_the_same(OPTIONS(.size = SIZE), make_mistake, 1));
	}
}

static struct ibv_mr *changing_mr;

static void deregister(void)
{
	require(!ibv_dereg_mr(changing_mr));
	changing_mr = NULL;
}

static void take_the_mrs_access(void)
{
	require(!ibv_rereg_mr(changing_mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0));
}

static void take_the_qps_access(void)
{
	require(!ibv_modify_qp(b->qp, &(struct ibv_qp_attr){}, IBV_QP_ACCESS_FLAGS));
}

/* The peer expects the same PSN as before, so only its other attributes show the change. */
static void reconnect_the_peer(void)
{
	b->attr.rq_psn = endpoint_query(b).rq_psn;
	b->attr.dest_qp_num ^= 1;
	endpoint_move(b, IBV_QPS_RESET);
	endpoint_start(b, IBV_QPS_RTS);
}

static void destroy_the_peer(void)
{
	endpoint_destroy_qp(b);
}

static void disable_the_port(void)
{
	run("exec shcactl fault port-down --device %s", b->hca->name);
}

/* A CPU keeps what it knows about a connection from one doorbell to the next. */
TEST(a_change_applies_to_the_next_request)
{
	static const struct {
		const char *name;
		void (*change)(void);
		enum ibv_wc_status status;
	} changes[] = {
		{ "MR deregistered", deregister, IBV_WC_REM_ACCESS_ERR },
		{ "MR without access", take_the_mrs_access, IBV_WC_REM_ACCESS_ERR },
		{ "QP without access", take_the_qps_access, IBV_WC_REM_INV_REQ_ERR },
		{ "peer connected elsewhere", reconnect_the_peer, IBV_WC_RETRY_EXC_ERR },
		{ "peer destroyed", destroy_the_peer, IBV_WC_RETRY_EXC_ERR },
		{ "port down", disable_the_port, IBV_WC_RETRY_EXC_ERR },
	};

	pin_to_cpu(0, 0);
	for_each_case(changes) {
		uint64_t before = hca_counter(shared_hca(0), "fast_path_wqes");
		enum ibv_wc_status status;
		struct request request;

		pair_create(&pair, OPTIONS());
		a->attr.timeout = 8;
		pair_start(&pair);
		changing_mr = register_memory(b->hca->pd, b->buffer, DEFAULT_SIZE, FULL_ACCESS);
		request_init(&request, a, IBV_WR_RDMA_WRITE, 1);
		request_set_target(&request, a->remote.buffer, changing_mr->rkey);
		for (int i = 0; i < 4 * NUM_LATE; i++) {
			post_request(a, &request);
			expect_send(a);
		}
		EXPECT_GT(hca_counter(a->hca, "fast_path_wqes"), before);

		row->change();
		post_request(a, &request);
		status = wait_completion(a->send_cq).status;
		if (row->change == disable_the_port)
			run("exec shcactl fault clear");
		EXPECT_EQ(row->status, status);
		require(!changing_mr || !ibv_dereg_mr(changing_mr));
		pair_close(&pair);
	}
}

TEST(a_whole_message_of_1_mib)
{
	pair_open(&pair, OPTIONS(.size = 2 * MIB));
	for (int i = 0; i < NUM_LATE; i++)
		transfer(a, IBV_WR_RDMA_WRITE, 1);
	for (uint32_t length = MIB - 1; length <= MIB + 1; length++) {
		transfer_at(a, IBV_WR_RDMA_WRITE, length, 100, 3000);
		transfer_at(a, IBV_WR_RDMA_READ, length, 4095, 17);
		transfer_at(a, IBV_WR_SEND, length, 64, 64);
	}
}

TEST_HARNESS_MAIN
