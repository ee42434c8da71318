/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Raw packet QPs, flows and Ethernet frames. shca1 sends and shca0 receives.
 */
#ifndef SELFTESTS_RAW_H
#define SELFTESTS_RAW_H

#include <netinet/tcp.h>

#include "packet.h"

#define RAW_DEPTH	64
#define RAW_SLOT	(4 * KIB)
/* The port of the frames that no test steers by their port. It is the discard service. */
#define USUAL_PORT	9
#define PAYLOAD_SIZE	100
#define MSS		1000
/* The opcode of an enhanced multi-packet send WQE */
#define MULTI_PACKET	0x29

#pragma pack(push, 1)

/* A UDP datagram from shca1's interface to that of shca0 */
struct datagram {
	struct ethhdr eth;
	struct iphdr ip;
	struct udphdr udp;
	uint8_t payload[PAYLOAD_SIZE];
};

struct datagram_with_fcs {
	struct datagram datagram;
	uint32_t fcs;
};

struct tcp_frame {
	struct ethhdr eth;
	struct iphdr ip;
	struct tcphdr tcp;
	uint8_t payload[MSS];
};

#pragma pack(pop)

struct raw {
	struct hca *hca;
	struct ibv_cq *send_cq;
	struct ibv_cq_ex *recv_cq;
	struct ibv_qp *qp;
	/* The first RAW_DEPTH slots of the buffer are for receives, and the rest is for sends. */
	struct ibv_mr *mr;
	uint8_t *buffer, *outbox;
};

struct arrival {
	enum ibv_wc_status status;
	uint8_t *bytes;
	uint32_t length, tag;
	uint16_t vlan;
	bool has_good_checksums;
};

/* The attributes of a flow, followed by its specifications */
struct rule {
	struct ibv_flow_attr attr;
	uint8_t specs[512];
};

/* Opens the CQs and the buffer, without a QP. */
void raw_prepare(struct raw *raw, struct hca *hca);
/* Returns a QP in the reset state, or NULL. */
struct ibv_qp *raw_try_qp(struct raw *raw, uint32_t create_flags, uint32_t mlx5_flags);
void raw_move(struct raw *raw, enum ibv_qp_state state);
/* Takes the QP from the reset state to RTS, with all receives posted. */
void raw_start(struct raw *raw);
void raw_open_with(struct raw *raw, struct hca *hca, uint32_t create_flags, uint32_t mlx5_flags);
#define raw_open(raw, index) raw_open_with(raw, shared_hca(index), 0, 0)
struct ibv_sge raw_slot(const struct raw *raw, unsigned int slot);
enum ibv_qp_state raw_state(const struct raw *raw);

void raw_post(struct raw *raw, struct ibv_send_wr wr, const void *bytes, size_t length);
enum ibv_wc_status raw_await_send(struct raw *raw);
void raw_send(struct raw *raw, const void *bytes, size_t length);
bool raw_poll(struct raw *raw, struct arrival *arrival);
struct arrival raw_await(struct raw *raw);
struct arrival expect_frame(struct raw *raw, const void *bytes, size_t length);

/* Returns a datagram with a new payload and correct checksums. */
struct datagram datagram_to(uint16_t port);
/* Sets the lengths and checksums of an IPv4 packet of @length bytes that has no options. */
void seal_ip(void *packet, size_t length);
#define seal_datagram(d) seal_ip((uint8_t *)(d) + ETH_HLEN, sizeof(struct datagram) - ETH_HLEN)
/* Returns a socket of the kernel's stack that is bound to @port at shca0's address. */
int listen_at(uint16_t port);
void expect_in_stack(int fd, const struct datagram *datagram);

struct rule rule_at(uint16_t priority);
void add_spec(struct rule *rule, const void *spec, size_t size);
#define ADD_SPEC(rule, kind, spec_type, ...) do {				\
	struct kind __spec = { spec_type, sizeof(__spec), __VA_ARGS__ };	\
										\
	add_spec(rule, &__spec, sizeof(__spec));				\
} while (0)
/* Returns a rule for the UDP datagrams to @port. */
struct rule rule_for(uint16_t port, uint16_t priority);
struct ibv_flow *steer(struct ibv_qp *qp, struct rule rule);

#endif
