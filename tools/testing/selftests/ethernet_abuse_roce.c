// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Raw Ethernet with random WQEs, frames and flows, and with each allocation failing in turn.
 */
#include "lib/devx.h"
#include "lib/fuzz.h"
#include "lib/inject.h"
#include "lib/raw.h"
#include "lib/test.h"

#define MATCH_SIZE	0xc0

static struct raw tx, rx;

static struct mlx5dv_flow_match_parameters *empty_match(void)
{
	static union {
		struct mlx5dv_flow_match_parameters match;
		uint8_t bytes[sizeof(size_t) + MATCH_SIZE];
	} empty = { { MATCH_SIZE } };

	return &empty.match;
}

static void expect_traffic(void)
{
	struct datagram sent = datagram_to(USUAL_PORT);
	struct ibv_flow *flow;
	struct raw fresh;

	raw_open(&tx, 1);
	raw_open(&fresh, 0);
	flow = steer(fresh.qp, rule_for(USUAL_PORT, 0));
	raw_send(&tx, &sent, sizeof(sent));
	/* Random frames may still be on their way. */
	wait_until(!memcmp(raw_await(&fresh).bytes, &sent, sizeof(sent)));
	require(!ibv_destroy_flow(flow));
}

static struct mlx5dv_qp rings_of(struct raw *raw)
{
	struct mlx5dv_qp qp = {};

	require(!mlx5dv_init_obj(&(struct mlx5dv_obj) { .qp = { raw->qp, &qp } }, MLX5DV_OBJ_QP));
	return qp;
}

/* A round starts with a valid WQE of each opcode, and changes a few places of both rings. */
TEST(random_rings)
{
	static const uint8_t opcodes[] = {
		MLX5_OPCODE_SEND, MLX5_OPCODE_TSO, MULTI_PACKET, MLX5_OPCODE_NOP
	};
	struct datagram sent = datagram_to(USUAL_PORT);
	struct ibv_flow *flow;

	raw_open(&tx, 1);
	raw_open(&rx, 0);
	flow = steer(rx.qp, rule_for(USUAL_PORT, 0));
	while (next_round(60)) {
		struct mlx5dv_qp sq = rings_of(&tx), rq = rings_of(&rx);
		const size_t headers = offsetof(struct datagram, payload);
		uint8_t opcode = one_of(opcodes), *wqe = sq.sq.buf;

		offer_word(tx.mr->lkey);
		memcpy(tx.outbox, &sent, sizeof(sent));
		memset(wqe, 0, 2 * MLX5_SEND_WQE_BB);
		mlx5dv_set_ctrl_seg(sq.sq.buf, 0, opcode, 0, tx.qp->qp_num, MLX5_WQE_CTRL_CQ_UPDATE,
				    opcode == MULTI_PACKET ? 3 : 6, 0, 0);
		mlx5dv_set_eth_seg((void *)wqe + 16, MLX5_ETH_WQE_L3_CSUM | MLX5_ETH_WQE_L4_CSUM,
				   below(64), 0, tx.outbox);
		wqe[29] = headers;
		memcpy(wqe + 30, &sent, headers);
		mlx5dv_set_data_seg((void *)wqe + (opcode == MULTI_PACKET ? 32 : 80), sizeof(sent),
				    tx.mr->lkey, (uintptr_t)tx.outbox);
		for (int i = below(4); i; i--)
			mutate(wqe, 96);
		if (one_in(2))
			mutate(one_in(4) ? (void *)rq.dbrec : rq.rq.buf, one_in(2) ? 4 : 8);

		__atomic_store_n(&sq.dbrec[MLX5_SND_DBR], htonl(one_in(8) ? odd_word() : 2),
				 __ATOMIC_SEQ_CST);
		__atomic_store_n((uint64_t *)sq.bf.reg, *(uint64_t *)wqe, __ATOMIC_RELAXED);
		for (int i = 0; i < 2; i++) {
			struct raw *raw = i ? &rx : &tx;

			if (one_in(2))
				raw_move(raw, IBV_QPS_ERR);
			raw_move(raw, IBV_QPS_RESET);
			raw_start(raw);
		}
	}
	ASSERT_EQ(0, ibv_destroy_flow(flow));
	expect_traffic();
}

static struct ibv_flow_action *random_action(struct hca *hca, enum mlx5dv_flow_table_type type)
{
	struct datagram headers = datagram_to(4789);
	uint64_t actions[4] = {};

	if (one_in(2)) {
		mutate(&headers, 50);
		return mlx5dv_create_flow_action_packet_reformat(hca->context, below(130), &headers,
								 2 * below(2) + type, type);
	}
	fill_randomly(actions, sizeof(actions));
	for (int i = 0; i < ARRAY_SIZE(actions); i++) {
		DEVX_SET(copy_action_in, &actions[i], action_type, 1 + below(3));
		DEVX_SET(copy_action_in, &actions[i], src_field, 1 + below(0x18));
		DEVX_SET(copy_action_in, &actions[i], dst_field, 1 + below(0x18));
	}
	return mlx5dv_create_flow_action_modify_header(hca->context, sizeof(actions), actions,
						       type);
}

static struct ibv_flow *random_flow(struct raw *raw, enum mlx5dv_flow_table_type type)
{
	struct mlx5dv_flow_matcher_attr attr = {
		.priority = below(17), .match_criteria_enable = below(8),
		.match_mask = empty_match(),
		.comp_mask = MLX5DV_FLOW_MATCHER_MASK_FT_TYPE, .ft_type = type,
	};
	struct mlx5dv_flow_action_attr actions[] = {
		{ MLX5DV_FLOW_ACTION_IBV_FLOW_ACTION, .action = random_action(raw->hca, type) },
		{ MLX5DV_FLOW_ACTION_DEST_IBV_QP, .qp = raw->qp },
	};
	struct mlx5dv_flow_matcher *matcher;

	if (one_in(3))
		mutate(attr.match_mask->match_buf, MATCH_SIZE);
	matcher = mlx5dv_create_flow_matcher(raw->hca->context, &attr);
	memset(attr.match_mask->match_buf, 0, MATCH_SIZE);
	require(matcher);
	if (!actions[0].action)
		return NULL;
	return mlx5dv_create_flow(matcher, empty_match(), type ? 1 : 2, actions);
}

/* The frames are tunnels, so that the parser and the actions meet several headers. */
TEST(random_flows_and_frames)
{
	static const uint16_t ports[] = { USUAL_PORT, 4789, 6081 };

	raw_open(&tx, 1);
	raw_open(&rx, 0);
	while (next_round(40)) {
		struct ibv_flow *flows[] = {
			random_flow(&tx, MLX5DV_FLOW_TABLE_TYPE_NIC_TX),
			random_flow(&rx, MLX5DV_FLOW_TABLE_TYPE_NIC_RX),
		};

		for (int i = 0; i < 8; i++) {
			struct datagram sent = datagram_to(one_of(ports)), inner = sent;

			memset(sent.payload, 0, 8);
			memcpy(sent.payload + 8, &inner, PAYLOAD_SIZE - 8);
			/* This address keeps the stack from answering or forwarding. */
			sent.eth.h_dest[ETH_ALEN - 1] ^= 1;
			if (one_in(4))
				sent.ip.protocol = IPPROTO_GRE;
			if (one_in(4)) {
				sent.eth.h_proto = htons(ETH_P_IPV6);
				sent.ip.version = 6;
			}
			for (int changes = below(4); changes; changes--)
				mutate(&sent.eth.h_proto, 88);
			raw_post(&tx, (struct ibv_send_wr) {
				.opcode = IBV_WR_SEND,
				.send_flags = one_in(2) ? IBV_SEND_IP_CSUM : 0
			}, &sent, one_in(2) ? sizeof(sent) : ETH_HLEN + below(PAYLOAD_SIZE));
			ASSERT_EQ(IBV_WC_SUCCESS, raw_await_send(&tx));
		}
		for (int i = 0; i < ARRAY_SIZE(flows); i++)
			ASSERT_TRUE(!flows[i] || !ibv_destroy_flow(flows[i]));
		raw_move(&rx, IBV_QPS_RESET);
		raw_start(&rx);
	}
	expect_traffic();
}

/* Each of these creates objects, destroys them again, and returns whether a step failed. */
static bool try_qp(void)
{
	struct ibv_qp *qp = raw_try_qp(&rx, 0, 0);
	bool was_reached = stop_injecting();

	require(qp ? !ibv_destroy_qp(qp) : was_reached);
	return was_reached;
}

static bool try_rate_limits(void)
{
	struct mlx5dv_pp *limit = mlx5dv_pp_alloc(rx.hca->context, 4, &(__be32) { htonl(8) }, 0);
	int error = ibv_modify_qp_rate_limit(rx.qp, &(struct ibv_qp_rate_limit_attr) { 8 });
	bool was_reached = stop_injecting();

	require((limit && !error) || was_reached);
	if (limit)
		mlx5dv_pp_free(limit);
	require(!ibv_modify_qp_rate_limit(rx.qp, &(struct ibv_qp_rate_limit_attr) {}));
	return was_reached;
}

static bool try_rss(void)
{
	static uint8_t key[40];
	struct ibv_wq *wq = ibv_create_wq(rx.hca->context, &(struct ibv_wq_init_attr) {
		.wq_type = IBV_WQT_RQ, .max_wr = 1, .max_sge = 1, .pd = rx.hca->pd, .cq = rx.send_cq
	});
	struct ibv_rwq_ind_table_init_attr table = { 0, &wq };
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
		.pd = rx.hca->pd,
		.rwq_ind_tbl = wq ? ibv_create_rwq_ind_table(wq->context, &table) : NULL,
		.rx_hash_conf = { IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(key), key },
	};
	struct ibv_qp *qp = attr.rwq_ind_tbl ? ibv_create_qp_ex(wq->context, &attr) : NULL;
	bool was_reached = stop_injecting();

	require(qp ? !ibv_destroy_qp(qp) : was_reached);
	require(!attr.rwq_ind_tbl || !ibv_destroy_rwq_ind_table(attr.rwq_ind_tbl));
	require(!wq || !ibv_destroy_wq(wq));
	return was_reached;
}

static bool try_counted_flow(void)
{
	struct rule rule = rule_for(USUAL_PORT, 0);
	struct ibv_flow *flow = NULL;
	struct ibv_counters *counters;
	bool was_reached;

	counters = ibv_create_counters(rx.hca->context, &(struct ibv_counters_init_attr) {});
	if (counters) {
		struct ibv_counter_attach_attr packets = {};

		require(!ibv_attach_counters_point_flow(counters, &packets, NULL));
		ADD_SPEC(&rule, ibv_flow_spec_counter_action, IBV_FLOW_SPEC_ACTION_COUNT, counters);
		flow = ibv_create_flow(rx.qp, &rule.attr);
	}
	was_reached = stop_injecting();
	require(flow ? !ibv_destroy_flow(flow) : was_reached);
	require(!counters || !ibv_destroy_counters(counters));
	return was_reached;
}

static bool try_matched_flow(void)
{
	struct mlx5dv_flow_matcher_attr attr = { .match_mask = empty_match() };
	struct mlx5dv_flow_matcher *matcher = mlx5dv_create_flow_matcher(rx.hca->context, &attr);
	uint64_t header[2] = { htobe64(0x1001000000000000) };
	struct mlx5dv_flow_action_attr actions[] = {
		{ MLX5DV_FLOW_ACTION_IBV_FLOW_ACTION }, { MLX5DV_FLOW_ACTION_IBV_FLOW_ACTION },
	};
	const int reformat = MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L3_TUNNEL_TO_L2;
	struct ibv_flow *flow = NULL;
	bool was_reached;

	actions[0].action = mlx5dv_create_flow_action_modify_header(rx.hca->context, 8, header, 0);
	actions[1].action = mlx5dv_create_flow_action_packet_reformat(rx.hca->context, ETH_HLEN,
								      header, reformat, 0);
	if (matcher && actions[0].action && actions[1].action)
		flow = mlx5dv_create_flow(matcher, empty_match(), ARRAY_SIZE(actions), actions);
	was_reached = stop_injecting();
	require(flow ? !ibv_destroy_flow(flow) : was_reached);
	for (int i = 0; i < ARRAY_SIZE(actions); i++)
		require(!actions[i].action || !ibv_destroy_flow_action(actions[i].action));
	require(!matcher || !mlx5dv_destroy_flow_matcher(matcher));
	return was_reached;
}

TEST(every_allocation_fails_in_turn)
{
	static const struct {
		const char *name;
		bool (*try)(void);
	} verbs[] = {
		{ "QP", try_qp }, { "rate limits", try_rate_limits }, { "RSS", try_rss },
		{ "counted flow", try_counted_flow }, { "matched flow", try_matched_flow },
	};
	struct census before;

	raw_open(&rx, 0);
	before = take_census(rx.hca);
	inject_under_driver();
	for_each_case(verbs) {
		int step = 0;

		do
			inject_at(++step);
		while (row->try());
		EXPECT_GT(step, 1);
		expect_census(rx.hca, &before);
	}
}

TEST_HARNESS_MAIN
