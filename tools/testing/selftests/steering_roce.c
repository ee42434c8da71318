// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Flow steering by verbs, by mlx5dv_create_flow() and by the flow tables of DEVX.
 */
#include <sys/socket.h>

#include "lib/devx.h"
#include "lib/raw.h"
#include "lib/reason.h"
#include "lib/test.h"

#define OTHER_PORT	5001
#define MARKER_PORT	5002
#define VXLAN_PORT	4789
#define TAG		0xabcdef
#define MATCH_SIZE	0x180

#define REFORMAT(type)	MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_##type
#define TO_QP(raw)	{ MLX5DV_FLOW_ACTION_DEST_IBV_QP, .qp = (raw)->qp }
#define DO(what)	{ MLX5DV_FLOW_ACTION_IBV_FLOW_ACTION, .action = (what) }
#define ACTIONS(...)	((struct mlx5dv_flow_action_attr[2]) { __VA_ARGS__ })

static struct raw tx, rx, other;

static void open_all(void)
{
	raw_open(&tx, 1);
	raw_open(&rx, 0);
	raw_open(&other, 0);
}

static struct datagram send_to(uint16_t port)
{
	struct datagram sent = datagram_to(port);

	raw_send(&tx, &sent, sizeof(sent));
	return sent;
}

static struct arrival expect_steered(uint16_t port, struct raw *to)
{
	struct datagram sent = send_to(port);

	return expect_frame(to, &sent, sizeof(sent));
}

/* Frames keep their order, so nothing has arrived if a later frame is the first. */
static void expect_nothing_at(struct raw *raw)
{
	struct ibv_flow *flow = steer(raw->qp, rule_for(MARKER_PORT, 0));

	expect_steered(MARKER_PORT, raw);
	require(!ibv_destroy_flow(flow));
}

static void expect_stack_gets(int fd, uint16_t port)
{
	struct datagram sent = send_to(port);

	expect_in_stack(fd, &sent);
}

TEST(the_stack_gets_what_no_flow_takes)
{
	int usual = listen_at(USUAL_PORT), unsteered = listen_at(OTHER_PORT);
	struct ibv_flow *flow;

	open_all();
	flow = steer(rx.qp, rule_for(USUAL_PORT, 0));
	expect_steered(USUAL_PORT, &rx);
	expect_stack_gets(unsteered, OTHER_PORT);
	EXPECT_EQ(EBUSY, ibv_destroy_qp(rx.qp));
	ASSERT_EQ(0, ibv_destroy_flow(flow));
	expect_stack_gets(usual, USUAL_PORT);
	expect_nothing_at(&rx);
}

TEST(priorities_order_flows_and_dont_trap_passes_on)
{
	struct rule copying = rule_for(USUAL_PORT, 2);
	int fd = listen_at(USUAL_PORT);
	struct ibv_flow *first, *last;
	struct datagram sent;

	open_all();
	last = steer(other.qp, rule_for(USUAL_PORT, 3));
	first = steer(rx.qp, rule_for(USUAL_PORT, 1));
	expect_steered(USUAL_PORT, &rx);
	expect_nothing_at(&other);
	ASSERT_EQ(0, ibv_destroy_flow(first));

	copying.attr.flags = IBV_FLOW_ATTR_FLAGS_DONT_TRAP;
	steer(rx.qp, copying);
	sent = send_to(USUAL_PORT);
	expect_frame(&rx, &sent, sizeof(sent));
	expect_frame(&other, &sent, sizeof(sent));
	ASSERT_EQ(0, ibv_destroy_flow(last));
	sent = send_to(USUAL_PORT);
	expect_frame(&rx, &sent, sizeof(sent));
	expect_in_stack(fd, &sent);
}

static struct rule counted(struct rule rule, struct ibv_counters **counters)
{
	*counters = ibv_create_counters(rx.hca->context, &(struct ibv_counters_init_attr) {});
	require(*counters);
	for (int i = 0; i < 2; i++) {
		struct ibv_counter_attach_attr attr = {
			i ? IBV_COUNTER_BYTES : IBV_COUNTER_PACKETS, i
		};

		require(!ibv_attach_counters_point_flow(*counters, &attr, NULL));
	}
	ADD_SPEC(&rule, ibv_flow_spec_counter_action, IBV_FLOW_SPEC_ACTION_COUNT, *counters);
	return rule;
}

TEST(flows_tag_count_and_drop)
{
	struct rule tagging = rule_for(USUAL_PORT, 0), dropping = rule_for(OTHER_PORT, 0);
	int fd = listen_at(OTHER_PORT);
	struct ibv_counters *counters;
	struct ibv_flow *flow;
	uint64_t counts[2];

	open_all();
	ADD_SPEC(&tagging, ibv_flow_spec_action_tag, IBV_FLOW_SPEC_ACTION_TAG, TAG);
	ADD_SPEC(&dropping, ibv_flow_spec_action_drop, IBV_FLOW_SPEC_ACTION_DROP);
	steer(rx.qp, tagging);
	flow = steer(rx.qp, counted(dropping, &counters));
	for (int i = 0; i < 3; i++)
		send_to(OTHER_PORT);
	EXPECT_EQ(TAG, expect_steered(USUAL_PORT, &rx).tag);

	ASSERT_EQ(0, ibv_read_counters(counters, counts, 2, 0));
	EXPECT_EQ(3, counts[0]);
	EXPECT_EQ(3 * sizeof(struct datagram), counts[1]);
	EXPECT_EQ(EINVAL, ibv_read_counters(counters, counts, 1, 0));
	EXPECT_EQ(EBUSY, ibv_destroy_counters(counters));
	ASSERT_EQ(0, ibv_destroy_flow(flow));
	EXPECT_EQ(0, ibv_destroy_counters(counters));
	expect_stack_gets(fd, OTHER_PORT);
}

static int refusal_of(struct rule rule)
{
	return ibv_create_flow(rx.qp, &rule.attr) ? 0 : errno;
}

TEST(bad_flows_are_refused)
{
	struct rule rule = rule_at(0);

	open_all();
	EXPECT_EQ(ENOMEM, refusal_of(rule_for(USUAL_PORT, 16)));
	ADD_SPEC(&rule, ibv_flow_spec_eth, IBV_FLOW_SPEC_ETH, { .ether_type = htons(ETH_P_IPV6) },
		 { .ether_type = UINT16_MAX });
	ADD_SPEC(&rule, ibv_flow_spec_ipv4, IBV_FLOW_SPEC_IPV4);
	EXPECT_EQ(EINVAL, refusal_of(rule));

	rule = rule_at(0);
	ADD_SPEC(&rule, ibv_flow_spec_ipv4_ext, IBV_FLOW_SPEC_IPV4_EXT, {}, { .ttl = 1 });
	EXPECT_EQ(EOPNOTSUPP, refusal_of(rule));

	rule = rule_for(USUAL_PORT, 0);
	ADD_SPEC(&rule, ibv_flow_spec_tcp_udp, IBV_FLOW_SPEC_TCP);
	EXPECT_EQ(EINVAL, refusal_of(rule));

	rule = rule_for(USUAL_PORT, 0);
	steer(other.qp, rule);
	ADD_SPEC(&rule, ibv_flow_spec_action_tag, IBV_FLOW_SPEC_ACTION_TAG, TAG);
	EXPECT_EQ(EEXIST, refusal_of(rule));
}

static struct datagram await_datagram(struct raw *raw)
{
	struct arrival arrival;
	struct datagram got;

	/* The stacks send frames of their own, such as router solicitations. */
	do {
		arrival = raw_await(raw);
		memcpy(&got, arrival.bytes, sizeof(got));
	} while (got.eth.h_proto != htons(ETH_P_IP) || got.ip.protocol != IPPROTO_UDP);
	return got;
}

TEST(sniffers_copy_and_default_flows_take_the_rest)
{
	struct rule sniffer = rule_at(0), rest = rule_at(0);
	struct datagram sent[2], got;
	int fd = listen_at(USUAL_PORT);

	open_all();
	sniffer.attr.type = IBV_FLOW_ATTR_SNIFFER;
	rest.attr.type = IBV_FLOW_ATTR_ALL_DEFAULT;
	steer(other.qp, sniffer);
	steer(rx.qp, rest);
	sent[0] = send_to(USUAL_PORT);
	sent[1] = datagram_to(USUAL_PORT);
	sent[1].eth.h_dest[ETH_ALEN - 1] ^= 1;
	raw_send(&tx, &sent[1], sizeof(got));

	expect_in_stack(fd, &sent[0]);
	got = await_datagram(&rx);
	expect_bytes(&got, &sent[1], sizeof(got));
	for (int i = 0; i < ARRAY_SIZE(sent); i++) {
		got = await_datagram(&other);
		expect_bytes(&got, &sent[i], sizeof(got));
	}
}

/* The frame crosses the interface of shca1, and then that of shca0 in another namespace. */
TEST(a_flow_sees_only_its_own_interface)
{
	struct sockaddr_in local = { AF_INET, htons(USUAL_PORT), { htonl(OUR_ADDRESS) } };
	struct datagram sent, back = datagram_to(USUAL_PORT);
	int fd = listen_at(USUAL_PORT);

	open_all();
	steer(tx.qp, rule_for(USUAL_PORT, 0));
	expect_stack_gets(fd, USUAL_PORT);
	steer(rx.qp, rule_for(USUAL_PORT, 0));
	sent = datagram_to(USUAL_PORT);
	require(sendto(fd, sent.payload, PAYLOAD_SIZE, 0, (void *)&local, sizeof(local)) > 0);
	expect_in_stack(fd, &sent);
	expect_nothing_at(&rx);

	read_mac(tx.hca, back.eth.h_dest);
	raw_send(&rx, &back, sizeof(back));
	expect_frame(&tx, &back, sizeof(back));
}

TEST(rdma_passes_a_flow_that_takes_everything)
{
	struct pair pair;

	pair_open(&pair, OPTIONS());
	expect_pair_works(&pair);
	open_all();
	steer(rx.qp, rule_for(ROCE_PORT, 0));
	expect_pair_works(&pair);
	expect_nothing_at(&rx);
}

TEST(multicast_loops_back_to_other_contexts)
{
	struct datagram sent = datagram_to(USUAL_PORT);
	struct raw self, guest;

	open_all();
	raw_open_with(&self, rx.hca, 0, MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_MC);
	raw_open_with(&guest, hca_open(0), 0, 0);
	steer(self.qp, rule_for(USUAL_PORT, 0));
	steer(guest.qp, rule_for(USUAL_PORT, 0));
	steer(other.qp, rule_for(USUAL_PORT, 0));
	steer(tx.qp, rule_for(USUAL_PORT, 0));
	sent.eth.h_dest[0] |= 1;
	raw_send(&rx, &sent, sizeof(sent));
	expect_frame(&self, &sent, sizeof(sent));
	expect_frame(&guest, &sent, sizeof(sent));
	expect_frame(&tx, &sent, sizeof(sent));
	expect_nothing_at(&other);
}

static struct mlx5dv_flow_match_parameters *port_match(uint16_t port)
{
	struct mlx5dv_flow_match_parameters *match = calloc(1, sizeof(*match) + MATCH_SIZE);

	match->match_sz = MATCH_SIZE;
	DEVX_SET(fte_match_param, match->match_buf, outer_headers.udp_dport, port);
	return match;
}

static struct ibv_flow *steer_by_matcher(struct hca *hca, enum mlx5dv_flow_table_type type,
					 uint16_t port, struct mlx5dv_flow_action_attr actions[2])
{
	/* A second action that is left out reads as forwarding to no QP. */
	size_t count = actions[1].type || actions[1].qp ? 2 : 1;
	struct mlx5dv_flow_matcher_attr attr = {
		.match_criteria_enable = 1, .match_mask = port_match(UINT16_MAX),
		.comp_mask = MLX5DV_FLOW_MATCHER_MASK_FT_TYPE, .ft_type = type,
	};
	struct mlx5dv_flow_matcher *matcher = mlx5dv_create_flow_matcher(hca->context, &attr);
	struct ibv_flow *flow = mlx5dv_create_flow(matcher, port_match(port), count, actions);

	require(flow && mlx5dv_destroy_flow_matcher(matcher) == EBUSY);
	return flow;
}

TEST(headers_are_rewritten_with_their_checksums)
{
	uint64_t actions[3] = {};
	struct ibv_flow_action *rewrite;
	int fd = listen_at(OTHER_PORT);
	struct datagram sent;
	struct ibv_flow *flow;

	open_all();
	DEVX_SET(set_action_in, &actions[0], action_type, MLX5_ACTION_TYPE_SET);
	DEVX_SET(set_action_in, &actions[0], field, MLX5_ACTION_IN_FIELD_OUT_UDP_DPORT);
	DEVX_SET(set_action_in, &actions[0], length, 16);
	DEVX_SET(set_action_in, &actions[0], data, OTHER_PORT);
	DEVX_SET(add_action_in, &actions[1], action_type, MLX5_ACTION_TYPE_ADD);
	DEVX_SET(add_action_in, &actions[1], field, MLX5_ACTION_IN_FIELD_OUT_IP_TTL);
	DEVX_SET(add_action_in, &actions[1], data, UINT32_MAX);
	DEVX_SET(copy_action_in, &actions[2], action_type, MLX5_ACTION_TYPE_COPY);
	DEVX_SET(copy_action_in, &actions[2], src_field, MLX5_ACTION_IN_FIELD_OUT_UDP_DPORT);
	DEVX_SET(copy_action_in, &actions[2], dst_field, MLX5_ACTION_IN_FIELD_OUT_UDP_SPORT);
	DEVX_SET(copy_action_in, &actions[2], length, 16);
	rewrite = mlx5dv_create_flow_action_modify_header(rx.hca->context, sizeof(actions), actions,
							  MLX5DV_FLOW_TABLE_TYPE_NIC_RX);
	ASSERT_NE(NULL, rewrite);

	flow = steer_by_matcher(rx.hca, MLX5DV_FLOW_TABLE_TYPE_NIC_RX, USUAL_PORT,
				ACTIONS(DO(rewrite), TO_QP(&rx)));
	sent = send_to(USUAL_PORT);
	sent.udp.dest = htons(OTHER_PORT);
	sent.udp.source = sent.udp.dest;
	sent.ip.ttl--;
	seal_datagram(&sent);
	expect_frame(&rx, &sent, sizeof(sent));
	EXPECT_EQ(EBUSY, ibv_destroy_flow_action(rewrite));
	ASSERT_EQ(0, ibv_destroy_flow(flow));

	begin_case("on the way to the stack");
	steer_by_matcher(rx.hca, MLX5DV_FLOW_TABLE_TYPE_NIC_RX, USUAL_PORT,
			 ACTIONS(DO(rewrite), { MLX5DV_FLOW_ACTION_DEFAULT_MISS }));
	expect_stack_gets(fd, USUAL_PORT);
}

TEST(tunnels_are_added_matched_and_removed)
{
	enum { VNI = 0x42, HEADERS = offsetof(struct datagram, payload) + 8 };
	struct datagram outer = datagram_to(VXLAN_PORT), sent;
	struct ibv_flow_action *encap, *decap;
	struct rule rule = rule_at(0);

	open_all();
	outer.udp.check = 0;
	memcpy(outer.payload, (uint8_t[]) { 8, 0, 0, 0, 0, 0, VNI, 0 }, 8);
	encap = mlx5dv_create_flow_action_packet_reformat(tx.hca->context, HEADERS, &outer,
							  REFORMAT(L2_TO_L2_TUNNEL),
							  MLX5DV_FLOW_TABLE_TYPE_NIC_TX);
	decap = mlx5dv_create_flow_action_packet_reformat(rx.hca->context, 0, NULL,
							  REFORMAT(L2_TUNNEL_TO_L2),
							  MLX5DV_FLOW_TABLE_TYPE_NIC_RX);
	ASSERT_TRUE(encap && decap);
	steer_by_matcher(tx.hca, MLX5DV_FLOW_TABLE_TYPE_NIC_TX, USUAL_PORT, ACTIONS(DO(encap)));
	steer_by_matcher(rx.hca, MLX5DV_FLOW_TABLE_TYPE_NIC_RX, VXLAN_PORT,
			 ACTIONS(DO(decap), TO_QP(&rx)));
	rule.attr.flags = IBV_FLOW_ATTR_FLAGS_DONT_TRAP;
	ADD_SPEC(&rule, ibv_flow_spec_tunnel, IBV_FLOW_SPEC_VXLAN_TUNNEL, { htonl(VNI) },
		 { htonl(0xffffff) });
	ADD_SPEC(&rule, ibv_flow_spec_tcp_udp, IBV_FLOW_SPEC_UDP | IBV_FLOW_SPEC_INNER,
		 { htons(USUAL_PORT) }, { UINT16_MAX });
	steer(other.qp, rule);

	sent = send_to(USUAL_PORT);
	expect_frame(&rx, &sent, sizeof(sent));
	EXPECT_TRUE(raw_await(&other).has_good_checksums);
	memcpy(&outer, other.buffer, sizeof(outer));
	EXPECT_EQ(HEADERS + sizeof(sent) - ETH_HLEN, ntohs(outer.ip.tot_len));
	expect_bytes(other.buffer + HEADERS, &sent, sizeof(sent));
}

static struct mlx5dv_devx_obj *make(void *in, size_t size, uint16_t opcode, uint32_t *id)
{
	uint32_t out[HEADER_SIZE / 4] = {};
	struct mlx5dv_devx_obj *obj;

	DEVX_SET(alloc_pd_in, in, opcode, opcode);
	obj = mlx5dv_devx_obj_create(rx.hca->context, in, size, out, sizeof(out));
	require(obj);
	*id = DEVX_GET(alloc_pd_out, out, pd);
	return obj;
}

static struct mlx5dv_devx_obj *make_table(uint8_t level, uint32_t miss, uint32_t *id)
{
	uint32_t in[DEVX_ST_SZ_DW(create_flow_table_in)] = {};

	DEVX_SET(create_flow_table_in, in, flow_table_context.level, level);
	DEVX_SET(create_flow_table_in, in, flow_table_context.table_miss_action, !!miss);
	DEVX_SET(create_flow_table_in, in, flow_table_context.table_miss_id, miss);
	return make(in, sizeof(in), MLX5_CMD_OP_CREATE_FLOW_TABLE, id);
}

static uint32_t tir_of(const struct raw *raw)
{
	struct mlx5dv_qp qp = { .comp_mask = MLX5DV_QP_MASK_RAW_QP_HANDLES };

	require(!mlx5dv_init_obj(&(struct mlx5dv_obj) { .qp = { raw->qp, &qp } }, MLX5DV_OBJ_QP));
	return qp.tirn;
}

/* Gives the table its only entry, which sends frames from @source to @to with a tag. */
static struct mlx5dv_devx_obj *make_entry(uint32_t table, uint16_t source, struct raw *to,
					  uint32_t counter)
{
	uint32_t group[DEVX_ST_SZ_DW(create_flow_group_in)] = {};
	uint32_t in[DEVX_ST_SZ_DW(flow_lists)] = {}, id;

	DEVX_SET(create_flow_group_in, group, table_id, table);
	DEVX_SET(create_flow_group_in, group, match_criteria_enable, 1);
	DEVX_SET(create_flow_group_in, group, match_criteria.outer_headers.udp_sport, UINT16_MAX);
	make(group, sizeof(group), MLX5_CMD_OP_CREATE_FLOW_GROUP, &id);

	DEVX_SET(set_fte_in, in, table_id, table);
	DEVX_SET(set_fte_in, in, flow_context.group_id, id);
	DEVX_SET(set_fte_in, in, flow_context.match_value.outer_headers.udp_sport, source);
	DEVX_SET(set_fte_in, in, flow_context.flow_tag, source);
	DEVX_SET(set_fte_in, in, flow_context.action,
		 MLX5_FLOW_CONTEXT_ACTION_FWD_DEST | MLX5_FLOW_CONTEXT_ACTION_COUNT);
	DEVX_SET(set_fte_in, in, flow_context.destination_list_size, 1);
	DEVX_SET(set_fte_in, in, flow_context.flow_counter_list_size, 1);
	DEVX_SET(flow_lists, in, destination.destination_type, MLX5_IFC_FLOW_DESTINATION_TYPE_TIR);
	DEVX_SET(flow_lists, in, destination.destination_id, tir_of(to));
	DEVX_SET(flow_lists, in, counter.flow_counter_id, counter);
	return make(in, sizeof(in), MLX5_CMD_OP_SET_FLOW_TABLE_ENTRY, &id);
}

TEST(devx_tables_steer_count_and_miss)
{
	uint32_t out[DEVX_ST_SZ_DW(query_flow_counter_out) + DEVX_ST_SZ_DW(traffic_counter)];
	uint32_t in[DEVX_ST_SZ_DW(query_flow_counter_in)] = {}, first, second, counter_id;
	struct mlx5dv_devx_obj *table, *counter, *entry;
	struct datagram sent = datagram_to(USUAL_PORT);

	open_all();
	counter = make(in, DEVX_ST_SZ_BYTES(alloc_flow_counter_in), MLX5_CMD_OP_ALLOC_FLOW_COUNTER,
		       &counter_id);
	make_table(2, 0, &second);
	table = make_table(1, second, &first);
	entry = make_entry(first, USUAL_PORT, &rx, counter_id);
	make_entry(second, OTHER_PORT, &other, counter_id);
	steer_by_matcher(rx.hca, MLX5DV_FLOW_TABLE_TYPE_NIC_RX, USUAL_PORT,
			 ACTIONS({ MLX5DV_FLOW_ACTION_DEST_DEVX, .obj = table }));

	EXPECT_EQ(USUAL_PORT, expect_steered(USUAL_PORT, &rx).tag);
	sent.udp.source = htons(OTHER_PORT);
	raw_send(&tx, &sent, sizeof(sent));
	EXPECT_EQ(OTHER_PORT, expect_frame(&other, &sent, sizeof(sent)).tag);

	EXPECT_NE(0, ibv_destroy_qp(rx.qp));
	ASSERT_EQ(0, mlx5dv_devx_obj_destroy(entry));
	send_to(USUAL_PORT);
	expect_nothing_at(&rx);

	DEVX_SET(query_flow_counter_in, in, opcode, MLX5_CMD_OP_QUERY_FLOW_COUNTER);
	DEVX_SET(query_flow_counter_in, in, flow_counter_id, counter_id);
	ASSERT_EQ(0, mlx5dv_devx_obj_query(counter, in, sizeof(in), out, sizeof(out)));
	EXPECT_EQ(2, DEVX_GET64(query_flow_counter_out, out, flow_statistics[0].packets));
}

TEST(devx_reads_the_nic_context)
{
	uint32_t in[DEVX_ST_SZ_DW(query_nic_vport_context_in)] = {};
	uint32_t out[DEVX_ST_SZ_DW(query_nic_vport_context_out)];
	const void *ctx = DEVX_ADDR_OF(query_nic_vport_context_out, out, nic_vport_context);
	struct hca *hca = shared_hca(0);
	uint8_t mac[ETH_ALEN];

	read_mac(hca, mac);
	DEVX_SET(query_nic_vport_context_in, in, opcode, MLX5_CMD_OP_QUERY_NIC_VPORT_CONTEXT);
	ASSERT_EQ(0, mlx5dv_devx_general_cmd(hca->context, in, sizeof(in), out, sizeof(out)));
	EXPECT_EQ(1, DEVX_GET(nic_vport_context, ctx, roce_en));
	expect_bytes(DEVX_ADDR_OF(nic_vport_context, ctx, permanent_address.mac_addr_47_32), mac,
		     ETH_ALEN);
}

/* DEVX reaches the SQ of a raw packet QP through the handle of the QP. */
TEST(devx_gives_an_sq_a_rate_limit)
{
	uint32_t in[DEVX_ST_SZ_DW(modify_sq_in)] = {}, out[HEADER_SIZE / 4];
	struct mlx5dv_pp *limit;
	uint64_t start;

	open_all();
	limit = mlx5dv_pp_alloc(tx.hca->context, sizeof(__be32), &(__be32) { htonl(8) }, 0);
	ASSERT_NE(NULL, limit);
	DEVX_SET(modify_sq_in, in, opcode, MLX5_CMD_OP_MODIFY_SQ);
	DEVX_SET(modify_sq_in, in, sqn, tx.qp->qp_num);
	DEVX_SET(modify_sq_in, in, sq_state, MLX5_SQC_STATE_RDY);
	DEVX_SET(modify_sq_in, in, ctx.state, MLX5_SQC_STATE_RDY);
	DEVX_SET64(modify_sq_in, in, modify_bitmask, 1);
	DEVX_SET(modify_sq_in, in, ctx.packet_pacing_rate_limit_index, limit->index);
	ASSERT_EQ(0, mlx5dv_devx_qp_modify(tx.qp, in, sizeof(in), out, sizeof(out)));

	/* At 8 kbit/s, a byte takes a millisecond. */
	start = now_ns();
	for (int i = 0; i < 3; i++)
		send_to(USUAL_PORT);
	EXPECT_GE(now_ns() - start, 2 * sizeof(struct datagram) * NS_PER_MS);
	mlx5dv_pp_free(limit);
	EXPECT_NE(0, mlx5dv_devx_qp_modify(tx.qp, in, sizeof(in), out, sizeof(out)));
}

TEST_HARNESS_MAIN
