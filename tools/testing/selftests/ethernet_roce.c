// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Raw packet QPs and work queues: frames, offloads, RSS, rate limits, states and privilege.
 */
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/userfaultfd.h>
#include <netinet/ip6.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <zlib.h>

#include "lib/raw.h"
#include "lib/reason.h"
#include "lib/test.h"

#define VLAN_TCI	0x6123
#define VLAN_SIZE	4
#define ADDRESSES	(2 * ETH_ALEN)
#define WORKERS_PER_USER 64
#define NOP		MLX5_OPCODE_NOP
#define SEND		MLX5_OPCODE_SEND

static struct raw tx, rx;

/* The key of Microsoft's verification suite for RSS */
static uint8_t rss_key[] = {
	0x6d, 0x5a, 0x56, 0xda, 0x25, 0x5b, 0x0e, 0xc2, 0x41, 0x67, 0x25, 0x3d, 0x43, 0xa3,
	0x8f, 0xb0, 0xd0, 0xca, 0x2b, 0xcb, 0xae, 0x7b, 0x30, 0xb4, 0x77, 0xcb, 0x2d, 0xa3,
	0x80, 0x30, 0xf2, 0x0c, 0x6a, 0x42, 0xb7, 0x3b, 0xbe, 0xac, 0x01, 0xfa,
};

static void open_both(uint32_t create_flags)
{
	raw_open(&tx, 1);
	raw_open_with(&rx, shared_hca(0), create_flags, 0);
	steer(rx.qp, rule_for(USUAL_PORT, 0));
}

static void expect_traffic(void)
{
	struct datagram sent = datagram_to(USUAL_PORT);

	raw_send(&tx, &sent, sizeof(sent));
	expect_frame(&rx, &sent, sizeof(sent));
}

TEST(frames_arrive_whole_and_in_order)
{
	struct datagram sent = datagram_to(USUAL_PORT);
	uint8_t padded[ETH_ZLEN] = {};
	struct ibv_sge halves[2];

	open_both(0);
	raw_post(&tx, (struct ibv_send_wr) { .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_INLINE },
		 &sent, sizeof(sent));
	halves[0] = (struct ibv_sge) { (uintptr_t)tx.outbox, 21, tx.mr->lkey };
	halves[1] = (struct ibv_sge) { (uintptr_t)tx.outbox + 21, sizeof(sent) - 21, tx.mr->lkey };
	raw_post(&tx, (struct ibv_send_wr) { 0, NULL, halves, 2, IBV_WR_SEND }, &sent,
		 sizeof(sent));
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(IBV_WC_SUCCESS, raw_await_send(&tx));
		EXPECT_TRUE(expect_frame(&rx, &sent, sizeof(sent)).has_good_checksums);
	}

	begin_case("a short frame");
	memcpy(padded, &sent, offsetof(struct datagram, payload));
	raw_send(&tx, padded, offsetof(struct datagram, payload));
	expect_frame(&rx, padded, sizeof(padded));

	begin_case("a frame beyond the MTU");
	raw_send(&tx, tx.outbox, 5000);
	expect_reason(tx.hca, SHCA_SYND_LINK_MTU);
	expect_traffic();
}

TEST(checksums_are_computed_and_checked)
{
	struct datagram good = datagram_to(USUAL_PORT), bad = good;

	open_both(0);
	bad.ip.check ^= 1;
	raw_send(&tx, &bad, sizeof(bad));
	EXPECT_FALSE(expect_frame(&rx, &bad, sizeof(bad)).has_good_checksums);
	bad = good;
	bad.udp.check ^= 0x10;
	raw_send(&tx, &bad, sizeof(bad));
	EXPECT_FALSE(expect_frame(&rx, &bad, sizeof(bad)).has_good_checksums);

	bad.ip.check = 0;
	raw_post(&tx, (struct ibv_send_wr) { .opcode = IBV_WR_SEND, IBV_SEND_IP_CSUM },
		 &bad, sizeof(bad));
	EXPECT_TRUE(expect_frame(&rx, &good, sizeof(good)).has_good_checksums);
}

static void add_tag(uint8_t *tagged, const struct datagram *plain)
{
	memcpy(tagged, plain, ADDRESSES);
	memcpy(tagged + ADDRESSES, &(__be32) { htonl(ETH_P_8021Q << 16 | VLAN_TCI) }, VLAN_SIZE);
	memcpy(tagged + ADDRESSES + VLAN_SIZE, &plain->eth.h_proto, sizeof(*plain) - ADDRESSES);
}

/* Writes a WQE of one WQEBB to a QP that has sent nothing yet, and rings the doorbell. */
static void post_wqe(uint8_t opcode, uint8_t segments, uint32_t eth_word, const uint32_t lengths[2])
{
	struct mlx5dv_qp qp = {};
	__be32 *wqe;

	require(!mlx5dv_init_obj(&(struct mlx5dv_obj) { .qp = { tx.qp, &qp } }, MLX5DV_OBJ_QP));
	wqe = qp.sq.buf;
	mlx5dv_set_ctrl_seg(qp.sq.buf, 0, opcode, 0, tx.qp->qp_num, MLX5_WQE_CTRL_CQ_UPDATE,
			    segments, 0, 0);
	wqe[7] = htonl(eth_word);
	for (int i = 0; i < 2; i++)
		mlx5dv_set_data_seg((void *)&wqe[8 + 4 * i], lengths[i], tx.mr->lkey,
				    (uintptr_t)tx.outbox + i * lengths[0]);
	__atomic_store_n(&qp.dbrec[MLX5_SND_DBR], htonl(1), __ATOMIC_SEQ_CST);
	__atomic_store_n((uint64_t *)qp.bf.reg, *(uint64_t *)wqe, __ATOMIC_RELAXED);
}

TEST(vlan_tags_are_inserted_and_stripped)
{
	struct datagram plain = datagram_to(USUAL_PORT);
	uint8_t tagged[sizeof(plain) + VLAN_SIZE];
	struct rule rule = rule_at(0);
	struct raw stripper;

	raw_open(&tx, 1);
	raw_open(&rx, 0);
	raw_open_with(&stripper, rx.hca, IBV_QP_CREATE_CVLAN_STRIPPING, 0);
	ADD_SPEC(&rule, ibv_flow_spec_eth, IBV_FLOW_SPEC_ETH, { .vlan_tag = htons(VLAN_TCI) },
		 { .vlan_tag = UINT16_MAX });
	steer(rx.qp, rule);
	steer(stripper.qp, rule);

	add_tag(tagged, &plain);
	memcpy(tx.outbox, &plain, sizeof(plain));
	post_wqe(SEND, 3, 0x80000000 | VLAN_TCI, (uint32_t[]) { sizeof(plain), 0 });
	expect_frame(&rx, tagged, sizeof(tagged));
	EXPECT_EQ(VLAN_TCI, expect_frame(&stripper, &plain, sizeof(plain)).vlan);
}

TEST(one_wqe_sends_several_frames)
{
	struct datagram sent[] = { datagram_to(USUAL_PORT), datagram_to(USUAL_PORT) };

	open_both(0);
	memcpy(tx.outbox, sent, sizeof(sent));
	post_wqe(MULTI_PACKET, 4, 0, (uint32_t[]) { sizeof(*sent), sizeof(*sent) });
	for (int i = 0; i < ARRAY_SIZE(sent); i++)
		expect_frame(&rx, &sent[i], sizeof(*sent));
}

TEST(the_fcs_is_scattered)
{
	struct datagram_with_fcs frame = { datagram_to(USUAL_PORT) };

	open_both(IBV_QP_CREATE_SCATTER_FCS);
	frame.fcs = htole32(crc32(0, (void *)&frame, sizeof(frame.datagram)));
	raw_send(&tx, &frame, sizeof(frame.datagram));
	expect_frame(&rx, &frame, sizeof(frame));
}

TEST(tso_cuts_a_segment_into_frames)
{
	enum { LENGTH = 40 * MSS + 123, SEQUENCE = 0xfffff000 };
	struct datagram model = datagram_to(USUAL_PORT);
	struct tcp_frame frame = {
		model.eth, model.ip, { .dest = htons(USUAL_PORT), .doff = 5, .psh = 1 }
	};
	const size_t headers = sizeof(frame) - MSS;
	struct rule rule = rule_at(0);

	open_both(0);
	ADD_SPEC(&rule, ibv_flow_spec_tcp_udp, IBV_FLOW_SPEC_TCP);
	steer(rx.qp, rule);
	frame.ip.protocol = IPPROTO_TCP;
	frame.tcp.seq = htonl(SEQUENCE);
	fill_pattern(tx.outbox, LENGTH);
	raw_post(&tx, (struct ibv_send_wr) {
		.opcode = IBV_WR_TSO, .send_flags = IBV_SEND_IP_CSUM,
		.tso = { &frame, headers, MSS }
	}, tx.outbox, LENGTH);
	EXPECT_EQ(IBV_WC_SUCCESS, raw_await_send(&tx));

	for (uint32_t at = 0; at < LENGTH; at += MSS) {
		size_t length = LENGTH - at < MSS ? LENGTH - at : MSS;

		memcpy(frame.payload, tx.outbox + at, length);
		frame.ip.id = htons(at / MSS);
		frame.tcp.seq = htonl(SEQUENCE + at);
		frame.tcp.psh = length < MSS;
		seal_ip((uint8_t *)&frame + ETH_HLEN, headers - ETH_HLEN + length);
		expect_frame(&rx, &frame, headers + length);
	}
}

/* The stack of shca1's namespace hands its interface one packet without checksums. */
TEST(packets_of_the_stack_arrive_as_on_a_wire)
{
	struct sockaddr_in to = { AF_INET, htons(USUAL_PORT), { htonl(OUR_ADDRESS) } };
	struct datagram sent = datagram_to(USUAL_PORT);
	uint8_t payload[3 * PAYLOAD_SIZE];
	int fd;

	open_both(0);
	require(!system("nsenter --net=/run/netns/far ethtool -K veth1 tx-udp-segmentation on"));
	require(!setns(open("/run/netns/far", O_RDONLY), CLONE_NEWNET));
	fd = socket(AF_INET, SOCK_DGRAM, 0);
	require(!setsockopt(fd, SOL_UDP, UDP_SEGMENT, &(int) { PAYLOAD_SIZE }, sizeof(int)));
	fill_pattern(payload, sizeof(payload));
	require(sendto(fd, payload, sizeof(payload), 0, (void *)&to,
		       sizeof(to)) == sizeof(payload));

	for (int i = 0; i < 3; i++) {
		struct arrival arrival = raw_await(&rx);

		EXPECT_EQ(sizeof(sent), arrival.length);
		EXPECT_TRUE(arrival.has_good_checksums);
		expect_bytes(arrival.bytes + sizeof(sent) - PAYLOAD_SIZE,
			     payload + i * PAYLOAD_SIZE, PAYLOAD_SIZE);
	}
	require(!system("ethtool -K veth1 tx-udp-segmentation off"));
}

static struct ibv_wq *open_wq(struct raw *raw, struct mlx5dv_wq_init_attr mlx5)
{
	struct ibv_wq_init_attr init = {
		.wq_type = IBV_WQT_RQ, .max_wr = 2, .max_sge = 1, .pd = shared_hca(0)->pd,
	};
	struct ibv_wq_attr ready = { IBV_WQ_ATTR_STATE, IBV_WQS_RDY };
	struct ibv_wq *wq;

	raw_prepare(raw, shared_hca(0));
	init.cq = ibv_cq_ex_to_cq(raw->recv_cq);
	wq = mlx5dv_create_wq(raw->hca->context, &init, &mlx5);
	require(wq && !ibv_modify_wq(wq, &ready));
	return wq;
}

static struct ibv_qp *try_rss(struct ibv_wq **wqs, uint32_t log_size, uint64_t fields)
{
	struct ibv_rwq_ind_table_init_attr table = { log_size, wqs };
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
		.pd = wqs[0]->pd,
		.rwq_ind_tbl = ibv_create_rwq_ind_table(wqs[0]->context, &table),
		.rx_hash_conf = { IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(rss_key), rss_key, fields },
	};

	require(attr.rwq_ind_tbl);
	return ibv_create_qp_ex(wqs[0]->context, &attr);
}

static struct mlx5_cqe64 *await_cqe(const struct raw *raw, unsigned int index)
{
	struct mlx5dv_cq cq = {};
	struct mlx5dv_obj obj = { .cq = { ibv_cq_ex_to_cq(raw->recv_cq), &cq } };
	struct mlx5_cqe64 *cqe;

	require(!mlx5dv_init_obj(&obj, MLX5DV_OBJ_CQ));
	cqe = (struct mlx5_cqe64 *)cq.buf + index;
	wait_until(__atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE) >> 4 != MLX5_CQE_INVALID);
	return cqe;
}

TEST(rss_hashes_as_its_specification_says)
{
	const uint64_t addresses = IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4;
	const struct {
		const char *name;
		uint64_t fields;
		uint32_t hash;
	} hashes[] = {
		{ "addresses", addresses, 0x323e8fc2 },
		{ "ports", addresses | IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP,
		  0x51ccc178 },
	};
	struct datagram sent = datagram_to(1766);
	struct ibv_wq *wqs[4];
	struct raw raws[4];

	raw_open(&tx, 1);
	for (int i = 0; i < ARRAY_SIZE(wqs); i++) {
		struct ibv_recv_wr *bad;
		struct ibv_sge sge;

		wqs[i] = open_wq(&raws[i], (struct mlx5dv_wq_init_attr) {});
		sge = raw_slot(&raws[i], 0);
		ASSERT_EQ(0, ibv_post_wq_recv(wqs[i], &(struct ibv_recv_wr) { 0, NULL, &sge, 1 },
					      &bad));
	}
	sent.ip.saddr = inet_addr("66.9.149.187");
	sent.ip.daddr = inet_addr("161.142.100.80");
	sent.udp.source = htons(2794);

	for_each_case(hashes) {
		struct ibv_flow *flow = steer(try_rss(wqs, 2, row->fields), rule_for(1766, 0));
		struct raw *chosen = &raws[row->hash % ARRAY_SIZE(raws)];

		raw_send(&tx, &sent, sizeof(sent));
		EXPECT_EQ(row->hash, ntohl(((__be32 *)await_cqe(chosen, 0))[3]));
		expect_frame(chosen, &sent, sizeof(sent));
		ASSERT_EQ(0, ibv_destroy_flow(flow));
	}

	EXPECT_TRUE(!try_rss(wqs, 2, 0) && errno == EINVAL);
	EXPECT_TRUE(!try_rss(wqs, 2, addresses | IBV_RX_HASH_SRC_IPV6) && errno == EINVAL);
	EXPECT_EQ(EBUSY, ibv_destroy_wq(wqs[0]));
}

TEST(rss_hashes_ipv6)
{
	struct ibv_wq *wq = open_wq(&rx, (struct mlx5dv_wq_init_attr) {});
	const __be16 udp[] = { htons(2794), htons(1766), htons(sizeof(struct udphdr)), 0 };
	struct ip6_hdr ip = { .ip6_flow = htonl(6 << 28) };
	struct datagram model = datagram_to(USUAL_PORT);
	uint8_t frame[ETH_HLEN + sizeof(ip) + sizeof(udp)];
	struct ibv_sge sge = raw_slot(&rx, 0);
	struct ibv_recv_wr *bad;

	raw_open(&tx, 1);
	ASSERT_EQ(0, ibv_post_wq_recv(wq, &(struct ibv_recv_wr) { 0, NULL, &sge, 1 }, &bad));
	steer(try_rss(&wq, 0, IBV_RX_HASH_SRC_IPV6 | IBV_RX_HASH_DST_IPV6 |
		      IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP), rule_for(1766, 0));

	model.eth.h_proto = htons(ETH_P_IPV6);
	ip.ip6_plen = udp[2];
	ip.ip6_nxt = IPPROTO_UDP;
	inet_pton(AF_INET6, "3ffe:2501:200:1fff::7", &ip.ip6_src);
	inet_pton(AF_INET6, "3ffe:2501:200:3::1", &ip.ip6_dst);
	memcpy(mempcpy(mempcpy(frame, &model, ETH_HLEN), &ip, sizeof(ip)), udp, sizeof(udp));
	raw_send(&tx, frame, sizeof(frame));
	EXPECT_EQ(0x40207d3d, ntohl(((__be32 *)await_cqe(&rx, 0))[3]));
	expect_frame(&rx, frame, sizeof(frame));
}

/* A frame takes three strides, so the third needs the second WQE, and a filler ends the first. */
TEST(a_striding_queue_packs_frames)
{
	enum { STRIDE = 64, STRIDES = 8, SHIFT = 2, LINK_SIZE = 16 };
	static const struct { uint16_t wqe, stride; } places[] = {
		{ 0, 0 }, { 0, 3 }, { /* the filler */ }, { 1, 0 }
	};
	struct ibv_wq *wq = open_wq(&rx, (struct mlx5dv_wq_init_attr) {
		MLX5DV_WQ_INIT_ATTR_MASK_STRIDING_RQ, { 6, 3, true }
	});
	struct mlx5dv_rwq ring = {};

	raw_open(&tx, 1);
	steer(try_rss(&wq, 0, 0), rule_for(USUAL_PORT, 0));
	ASSERT_EQ(0,
		  mlx5dv_init_obj(&(struct mlx5dv_obj) { .rwq = { wq, &ring } }, MLX5DV_OBJ_RWQ));
	for (int i = 0; i < 2; i++)
		mlx5dv_set_data_seg(ring.buf + i * ring.stride + LINK_SIZE,
				    STRIDES * STRIDE, rx.mr->lkey, raw_slot(&rx, i).addr);
	__atomic_store_n(ring.dbrec, htonl(2), __ATOMIC_RELEASE);

	for (int i = 0; i < ARRAY_SIZE(places); i++) {
		struct datagram sent = datagram_to(USUAL_PORT);
		struct mlx5_cqe64 *cqe;

		raw_send(&tx, &sent, sizeof(sent));
		if (i == 2)
			EXPECT_EQ(0x80000000 | 2 << 16, ntohl(await_cqe(&rx, i++)->byte_cnt));
		cqe = await_cqe(&rx, i);
		EXPECT_EQ(3 << 16 | (SHIFT + sizeof(sent)), ntohl(cqe->byte_cnt));
		EXPECT_EQ(places[i].stride, ntohs(cqe->wqe_counter));
		expect_bytes(rx.buffer + places[i].wqe * RAW_SLOT + places[i].stride * STRIDE +
			     SHIFT, &sent, sizeof(sent));
	}
}

static uint64_t time_frames(int count, size_t length)
{
	uint64_t start = now_ns();

	for (int i = 0; i < count; i++)
		raw_post(&tx, (struct ibv_send_wr) { .opcode = IBV_WR_SEND }, tx.outbox, length);
	for (int i = 0; i < count; i++)
		require(raw_await_send(&tx) == IBV_WC_SUCCESS);
	return (now_ns() - start) / NS_PER_MS;
}

/* A frame of 1000 bytes takes 20 ms at this rate, and the first frame does not wait. */
static bool keeps_the_rate(void)
{
	uint64_t ms;

	require(!ibv_modify_qp_rate_limit(tx.qp, &(struct ibv_qp_rate_limit_attr) { 400 }));
	ms = time_frames(26, 1000);
	require(ms >= 500);
	require(!ibv_modify_qp_rate_limit(tx.qp, &(struct ibv_qp_rate_limit_attr) { 0 }));
	return ms < 650 && time_frames(26, 1000) < 400;
}

TEST(a_rate_limit_limits_the_rate)
{
	struct ibv_qp_rate_limit_attr too_high = { UINT32_MAX };

	raw_open(&tx, 1);
	repeat_if_late(keeps_the_rate());
	EXPECT_EQ(EINVAL, ibv_modify_qp_rate_limit(tx.qp, &too_high));

	begin_case("destroyed while it waits");
	ASSERT_EQ(0, ibv_modify_qp_rate_limit(tx.qp, &(struct ibv_qp_rate_limit_attr) { 1 }));
	for (int i = 0; i < 2; i++)
		raw_post(&tx, (struct ibv_send_wr) { .opcode = IBV_WR_SEND }, tx.outbox, 4000);
	EXPECT_EQ(IBV_WC_SUCCESS, raw_await_send(&tx));
	EXPECT_EQ(0, ibv_destroy_qp(tx.qp));
}

TEST(a_bad_wqe_fails_the_send_queue)
{
	static const struct {
		const char *name;
		uint8_t opcode, segments;
		uint32_t eth_word, length;
		enum shca_syndrome syndrome;
	} wqes[] = {
		{ "RDMA WRITE", MLX5_OPCODE_RDMA_WRITE, 3, 0, 100, SHCA_SYND_WQE_OPCODE },
		{ "no size", NOP, 0, 0, 100, SHCA_SYND_WQE_FORMAT },
		{ "more than is posted", SEND, 5, 0, 100, SHCA_SYND_WQE_FORMAT },
		{ "long header", SEND, 3, 100 << 16, 100, SHCA_SYND_WQE_FORMAT },
		{ "long inline data", SEND, 3, 0, MLX5_INLINE_SEG | 100, SHCA_SYND_WQE_FORMAT },
		{ "TSO without headers", MLX5_OPCODE_TSO, 3, 0, 100, SHCA_SYND_WQE_FORMAT },
		{ "short frame", SEND, 3, 0, 10, SHCA_SYND_WQE_LENGTH },
		{ "long frame", SEND, 3, 0, 20000, SHCA_SYND_WQE_LENGTH },
	};

	for_each_case(wqes) {
		raw_open(&tx, 1);
		post_wqe(row->opcode, row->segments, row->eth_word,
			 (uint32_t[]) { row->length, 0 });
		EXPECT_EQ(row->syndrome == SHCA_SYND_WQE_LENGTH ? IBV_WC_LOC_LEN_ERR :
								  IBV_WC_LOC_QP_OP_ERR,
			  raw_await_send(&tx));
		expect_reason(tx.hca, row->syndrome);
		EXPECT_EQ(IBV_QPS_SQE, raw_state(&tx));
	}
}

TEST(errors_flush_and_a_reset_recovers)
{
	struct ibv_sge bad_key = { 0, 100, 0x12345 };
	struct ibv_recv_wr *bad;

	open_both(0);
	raw_post(&tx, (struct ibv_send_wr) { 0, NULL, &bad_key, 1, IBV_WR_SEND }, tx.outbox, 0);
	raw_post(&tx, (struct ibv_send_wr) { .opcode = IBV_WR_SEND }, tx.outbox, 100);
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, raw_await_send(&tx));
	EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, raw_await_send(&tx));
	raw_move(&tx, IBV_QPS_RESET);
	raw_start(&tx);
	expect_traffic();

	begin_case("a short receive");
	raw_send(&tx, tx.outbox, RAW_SLOT + 1);
	EXPECT_EQ(IBV_WC_LOC_LEN_ERR, raw_await(&rx).status);
	expect_reason(rx.hca, SHCA_SYND_RECV_TOO_SHORT);
	for (int i = 0; i < RAW_DEPTH - 2; i++)
		EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, raw_await(&rx).status);
	ASSERT_EQ(0, ibv_post_recv(rx.qp, &(struct ibv_recv_wr) { 0, NULL, &bad_key, 1 }, &bad));
	EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, raw_await(&rx).status);
	EXPECT_EQ(IBV_QPS_ERR, raw_state(&rx));
	raw_move(&rx, IBV_QPS_RESET);
	raw_start(&rx);
	expect_traffic();
}

static void open_receiver_on_demand(void)
{
	raw_prepare(&rx, shared_hca(0));
	rx.mr = register_memory(rx.hca->pd, rx.buffer, RAW_DEPTH * RAW_SLOT,
				IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ON_DEMAND);
	rx.qp = raw_try_qp(&rx, 0, 0);
	raw_start(&rx);
	steer(rx.qp, rule_for(USUAL_PORT, 0));
}

TEST(frames_wait_for_missing_pages)
{
	struct datagram sent = datagram_to(USUAL_PORT);
	uint8_t *memory;
	int fd = create_dmabuf(RAW_DEPTH * RAW_SLOT, &memory);

	raw_open(&tx, 1);
	tx.mr = register_memory(tx.hca->pd, tx.outbox, RAW_SLOT, IBV_ACCESS_ON_DEMAND);
	raw_prepare(&rx, shared_hca(0));
	rx.buffer = memory;
	rx.mr = ibv_reg_dmabuf_mr(rx.hca->pd, 0, RAW_DEPTH * RAW_SLOT, (uintptr_t)memory, fd,
				  IBV_ACCESS_LOCAL_WRITE);
	rx.qp = raw_try_qp(&rx, 0, 0);
	ASSERT_TRUE(rx.mr && rx.qp);
	raw_start(&rx);
	steer(rx.qp, rule_for(USUAL_PORT, 0));
	raw_send(&tx, &sent, sizeof(sent));
	expect_frame(&rx, &sent, sizeof(sent));

	begin_case("on demand");
	open_receiver_on_demand();
	for (int i = 0; i < 3; i++)
		expect_traffic();
}

/* Returns a file descriptor. All fault workers of this user are busy until that is closed. */
static int occupy_fault_workers(struct ibv_pd *pd)
{
	uint8_t *pages = map_buffer(WORKERS_PER_USER * PAGE);
	int fd = stall_faults(pages, WORKERS_PER_USER * PAGE);
	struct uffd_msg fault;

	for (int i = 0; i < WORKERS_PER_USER; i++) {
		struct ibv_mr *mr = register_memory(pd, pages + i * PAGE, PAGE,
						    IBV_ACCESS_ON_DEMAND);
		struct ibv_sge range = { (uintptr_t)mr->addr, PAGE, mr->lkey };

		require(!ibv_advise_mr(pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &range, 1));
		require(read(fd, &fault, sizeof(fault)) == sizeof(fault));
	}
	return fd;
}

/* Nothing wakes a queue that has found no free fault worker, so the queue must ask again. */
static void expect_traffic_after_workers_are_free(void)
{
	struct datagram sent = datagram_to(USUAL_PORT);
	int fd = occupy_fault_workers(tx.hca->pd);
	struct arrival arrival;

	raw_post(&tx, (struct ibv_send_wr) { .opcode = IBV_WR_SEND }, &sent, sizeof(sent));
	usleep(100000);
	require(!raw_poll(&rx, &arrival));
	close(fd);
	require(raw_await_send(&tx) == IBV_WC_SUCCESS);
	expect_frame(&rx, &sent, sizeof(sent));
}

TEST(a_sender_waits_for_a_fault_worker)
{
	open_both(0);
	tx.mr = register_memory(tx.hca->pd, tx.outbox, RAW_SLOT, IBV_ACCESS_ON_DEMAND);
	expect_traffic_after_workers_are_free();
}

TEST(a_receiver_waits_for_a_fault_worker)
{
	raw_open(&tx, 1);
	open_receiver_on_demand();
	expect_traffic_after_workers_are_free();
}

TEST(a_queue_without_receives_drops_and_counts)
{
	uint64_t before = port_counter(shared_hca(0), "out_of_buffer");

	open_both(0);
	for (int i = 0; i < RAW_DEPTH; i++)
		expect_traffic();
	raw_send(&tx, tx.outbox, sizeof(struct datagram));
	wait_until(port_counter(rx.hca, "out_of_buffer") == before + 1);
	EXPECT_EQ(IBV_QPS_RTS, raw_state(&rx));
}

TEST(a_wrong_doorbell_record_fails_a_work_queue)
{
	struct ibv_wq *wq = open_wq(&rx, (struct mlx5dv_wq_init_attr) {});
	struct datagram sent = datagram_to(USUAL_PORT);
	struct mlx5dv_rwq ring = {};
	struct ibv_async_event event;

	raw_open(&tx, 1);
	steer(try_rss(&wq, 0, 0), rule_for(USUAL_PORT, 0));
	ASSERT_EQ(0,
		  mlx5dv_init_obj(&(struct mlx5dv_obj) { .rwq = { wq, &ring } }, MLX5DV_OBJ_RWQ));
	*ring.dbrec = htonl(1000);
	raw_send(&tx, &sent, sizeof(sent));
	wait_until(!ibv_get_async_event(wq->context, &event));
	EXPECT_EQ(IBV_EVENT_WQ_FATAL, event.event_type);
	EXPECT_TRUE(event.element.wq == wq);
}

static void expect_no_privilege(void)
{
	struct mlx5dv_flow_match_parameters *nothing = calloc(1, sizeof(*nothing) + 8);
	struct mlx5dv_flow_action_attr drop = { MLX5DV_FLOW_ACTION_DROP };
	struct rule rule = rule_for(USUAL_PORT, 1);
	struct mlx5dv_flow_matcher *matcher;

	nothing->match_sz = 8;
	matcher = mlx5dv_create_flow_matcher(rx.hca->context, &(struct mlx5dv_flow_matcher_attr) {
		.match_mask = nothing
	});
	require(matcher);
	require(!raw_try_qp(&rx, 0, 0) && errno == EPERM);
	require(!ibv_create_flow(rx.qp, &rule.attr) && errno == EPERM);
	require(!mlx5dv_create_flow(matcher, nothing, 1, &drop) && errno == EPERM);
	/* What the program has already keeps working. */
	expect_traffic();
}

TEST(it_needs_cap_net_raw)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[2];

	open_both(0);
	ASSERT_EQ(0, syscall(SYS_capget, &header, caps));
	caps[0].effective &= ~CAP_TO_MASK(CAP_NET_RAW);
	ASSERT_EQ(0, syscall(SYS_capset, &header, caps));
	expect_no_privilege();
}

TEST(privilege_in_another_namespace_does_not_count)
{
	open_both(0);
	ASSERT_EQ(0, unshare(CLONE_NEWUSER | CLONE_NEWNET));
	ASSERT_GE(socket(AF_PACKET, SOCK_RAW, 0), 0);
	expect_no_privilege();
}

TEST_HARNESS_MAIN
