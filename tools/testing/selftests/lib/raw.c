// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Raw packet QPs, flows and Ethernet frames.
 */
#include <sys/socket.h>

#include "raw.h"

#define BUFFER_SIZE	(2 * RAW_DEPTH * RAW_SLOT)
#define MAX_TSO_HEADER	64

void raw_prepare(struct raw *raw, struct hca *hca)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = 4 * RAW_DEPTH,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_FLOW_TAG |
			    IBV_WC_EX_WITH_CVLAN,
	};

	*raw = (struct raw) { hca, ibv_create_cq(hca->context, 8 * RAW_DEPTH, NULL, NULL, 0) };
	raw->recv_cq = ibv_create_cq_ex(hca->context, &attr);
	require(raw->send_cq && raw->recv_cq);
	raw->buffer = map_buffer(BUFFER_SIZE);
	raw->outbox = raw->buffer + RAW_DEPTH * RAW_SLOT;
	raw->mr = register_memory(hca->pd, raw->buffer, BUFFER_SIZE, IBV_ACCESS_LOCAL_WRITE);
}

struct ibv_qp *raw_try_qp(struct raw *raw, uint32_t create_flags, uint32_t mlx5_flags)
{
	struct mlx5dv_qp_init_attr mlx5 = { MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS, mlx5_flags };
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = raw->send_cq,
		.recv_cq = ibv_cq_ex_to_cq(raw->recv_cq),
		.cap = { RAW_DEPTH, RAW_DEPTH, 2, 1, sizeof(struct datagram) },
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS |
			     IBV_QP_INIT_ATTR_MAX_TSO_HEADER,
		.pd = raw->hca->pd,
		.create_flags = create_flags,
		.max_tso_header = MAX_TSO_HEADER,
	};

	return mlx5dv_create_qp(raw->hca->context, &attr, &mlx5);
}

void raw_move(struct raw *raw, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state, .port_num = PORT };

	require(!ibv_modify_qp(raw->qp, &attr,
			       IBV_QP_STATE | (state == IBV_QPS_INIT ? IBV_QP_PORT : 0)));
}

struct ibv_sge raw_slot(const struct raw *raw, unsigned int slot)
{
	return (struct ibv_sge) { (uintptr_t)raw->buffer + slot * RAW_SLOT, RAW_SLOT,
				  raw->mr->lkey };
}

void raw_start(struct raw *raw)
{
	raw_move(raw, IBV_QPS_INIT);
	for (int slot = 0; slot < RAW_DEPTH; slot++) {
		struct ibv_sge sge = raw_slot(raw, slot);
		struct ibv_recv_wr *bad, wr = { slot, NULL, &sge, 1 };

		require(!ibv_post_recv(raw->qp, &wr, &bad));
	}
	raw_move(raw, IBV_QPS_RTR);
	raw_move(raw, IBV_QPS_RTS);
}

void raw_open_with(struct raw *raw, struct hca *hca, uint32_t create_flags, uint32_t mlx5_flags)
{
	raw_prepare(raw, hca);
	raw->qp = raw_try_qp(raw, create_flags, mlx5_flags);
	require(raw->qp);
	raw_start(raw);
}

enum ibv_qp_state raw_state(const struct raw *raw)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	require(!ibv_query_qp(raw->qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

void raw_post(struct raw *raw, struct ibv_send_wr wr, const void *bytes, size_t length)
{
	struct ibv_sge sge = { (uintptr_t)raw->outbox, length, raw->mr->lkey };
	struct ibv_send_wr *bad;

	memmove(raw->outbox, bytes, length);
	if (!wr.sg_list) {
		wr.sg_list = &sge;
		wr.num_sge = 1;
	}
	wr.send_flags |= IBV_SEND_SIGNALED;
	require(!ibv_post_send(raw->qp, &wr, &bad));
}

enum ibv_wc_status raw_await_send(struct raw *raw)
{
	struct ibv_wc wc;

	wait_until(ibv_poll_cq(raw->send_cq, 1, &wc) == 1);
	return wc.status;
}

void raw_send(struct raw *raw, const void *bytes, size_t length)
{
	raw_post(raw, (struct ibv_send_wr) { .opcode = IBV_WR_SEND }, bytes, length);
	require(raw_await_send(raw) == IBV_WC_SUCCESS);
}

bool raw_poll(struct raw *raw, struct arrival *arrival)
{
	struct ibv_cq_ex *cq = raw->recv_cq;

	if (ibv_start_poll(cq, &(struct ibv_poll_cq_attr) {}))
		return false;

	*arrival = (struct arrival) { cq->status, raw->buffer + cq->wr_id * RAW_SLOT };
	if (cq->status == IBV_WC_SUCCESS) {
		arrival->length = ibv_wc_read_byte_len(cq);
		arrival->tag = ibv_wc_read_flow_tag(cq);
		arrival->vlan = ibv_wc_read_cvlan(cq);
		arrival->has_good_checksums = ibv_wc_read_wc_flags(cq) & IBV_WC_IP_CSUM_OK;
	}
	ibv_end_poll(cq);
	return true;
}

struct arrival raw_await(struct raw *raw)
{
	struct arrival arrival;

	wait_until(raw_poll(raw, &arrival));
	return arrival;
}

struct arrival expect_frame(struct raw *raw, const void *bytes, size_t length)
{
	struct arrival arrival = raw_await(raw);

	if (arrival.status != IBV_WC_SUCCESS || arrival.length != length)
		fail("expected a frame of %zu bytes, and got %u with status %d", length,
		     arrival.length, arrival.status);
	expect_bytes(arrival.bytes, bytes, length);
	return arrival;
}

static uint32_t add_words(uint32_t sum, const uint8_t *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		sum += bytes[i] << (i % 2 ? 0 : 8);
	return sum;
}

static void put_checksum(uint8_t *field, uint32_t sum)
{
	while (sum > UINT16_MAX)
		sum = (sum >> 16) + (sum & UINT16_MAX);
	field[0] = ~sum >> 8;
	field[1] = ~sum;
}

void seal_ip(void *packet, size_t length)
{
	uint8_t *ip = packet, *l4 = ip + sizeof(struct iphdr);
	uint8_t protocol = ip[offsetof(struct iphdr, protocol)];
	uint8_t *l3_check = ip + offsetof(struct iphdr, check);
	uint8_t *l4_check = l4 + (protocol == IPPROTO_TCP ? offsetof(struct tcphdr, check) :
							    offsetof(struct udphdr, check));
	size_t l4_length = length - sizeof(struct iphdr);

	memcpy(ip + offsetof(struct iphdr, tot_len), &(__be16) { htons(length) }, sizeof(__be16));
	if (protocol == IPPROTO_UDP)
		memcpy(l4 + offsetof(struct udphdr, len), &(__be16) { htons(l4_length) },
		       sizeof(__be16));
	memset(l3_check, 0, sizeof(__be16));
	memset(l4_check, 0, sizeof(__be16));
	put_checksum(l3_check, add_words(0, ip, sizeof(struct iphdr)));
	put_checksum(l4_check, add_words(add_words(protocol + l4_length, l4, l4_length),
					 ip + offsetof(struct iphdr, saddr), 2 * sizeof(__be32)));
}

struct datagram datagram_to(uint16_t port)
{
	struct datagram datagram = {
		.eth.h_proto = htons(ETH_P_IP),
		.ip = {
			.version = 4, .ihl = 5, .ttl = 64, .protocol = IPPROTO_UDP,
			.saddr = htonl(ITS_ADDRESS), .daddr = htonl(OUR_ADDRESS),
		},
		.udp = { .source = htons(USUAL_PORT), .dest = htons(port) },
	};

	read_mac(shared_hca(0), datagram.eth.h_dest);
	read_mac(shared_hca(1), datagram.eth.h_source);
	fill_pattern(datagram.payload, PAYLOAD_SIZE);
	seal_datagram(&datagram);
	return datagram;
}

int listen_at(uint16_t port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(OUR_ADDRESS) } };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);

	require(fd >= 0 && !bind(fd, (struct sockaddr *)&address, sizeof(address)));
	return fd;
}

void expect_in_stack(int fd, const struct datagram *datagram)
{
	uint8_t payload[PAYLOAD_SIZE];

	wait_until(recv(fd, payload, sizeof(payload), 0) == sizeof(payload));
	expect_bytes(payload, datagram->payload, sizeof(payload));
}

struct rule rule_at(uint16_t priority)
{
	return (struct rule) {
		{ .size = sizeof(struct ibv_flow_attr), .priority = priority, .port = PORT }
	};
}

void add_spec(struct rule *rule, const void *spec, size_t size)
{
	memcpy((uint8_t *)rule + rule->attr.size, spec, size);
	rule->attr.size += size;
	rule->attr.num_of_specs++;
}

struct rule rule_for(uint16_t port, uint16_t priority)
{
	struct rule rule = rule_at(priority);

	ADD_SPEC(&rule, ibv_flow_spec_tcp_udp, IBV_FLOW_SPEC_UDP, { htons(port) }, { UINT16_MAX });
	return rule;
}

struct ibv_flow *steer(struct ibv_qp *qp, struct rule rule)
{
	struct ibv_flow *flow = ibv_create_flow(qp, &rule.attr);

	require(flow);
	return flow;
}
