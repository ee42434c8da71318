/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An endpoint is a QP with its CQs and a registered buffer. A pair is two that face each other.
 */
#ifndef SELFTESTS_ENDPOINT_H
#define SELFTESTS_ENDPOINT_H

#include "reason.h"

#define DEFAULT_DEPTH	16
#define DEFAULT_SIZE	(16 * KIB)
#define MAX_SGE		30
#define PATH_MTU	4096
#define GRH_SIZE	sizeof(struct ibv_grh)
#define QKEY		0x1badcafe
#define DC_KEY		0xfeed
#define PSN_MASK	0xffffff
#define RNR_FOREVER	7
/* 4 ms, for tests that wait until the retries run out. */
#define SHORT_TIMEOUT	10
#define UNROUTED_LID	0x7777
#define UNUSED_QPN	0xabcdef

/*
 * What is left zero takes a default: RC, one SGE, and CQs of the endpoint's own.
 * IBV_QPT_DRIVER is DC. In a pair, an XRC or DC initiator faces a target.
 */
struct options {
	enum ibv_qp_type type;
	bool is_dc_target;
	struct ibv_xrcd *xrcd;
	/* Any of these gives the QP the ibv_wr_*() interface as well. */
	uint64_t send_ops;
	uint64_t dv_send_ops;
	uint32_t dv_flags;
	size_t size;
	uint32_t depth;
	uint32_t sges;
	uint32_t max_inline;
	bool no_send_queue;
	bool signal_all;
	bool same_hca;
	/* In a pair, these go to the end whose HCA they belong to. */
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_srq *srq;
};

#define OPTIONS(...) (&(const struct options){ __VA_ARGS__ })

/* What the other end must know. It can be sent to another process. */
struct address {
	uint16_t lid;
	uint32_t qpn;
	uint32_t srqn;
	uint32_t psn;
	uint32_t rkey;
	uint64_t buffer;
};

struct endpoint {
	struct hca *hca;
	struct ibv_qp *qp;
	struct ibv_qp_cap cap;
	struct ibv_cq *send_cq, *recv_cq;
	struct ibv_srq *srq;
	bool owns_send_cq, owns_recv_cq, owns_srq;
	/* An XRC or DC target, which stops at RTR */
	bool is_target;
	/* What a DC initiator presents */
	uint64_t dc_key;
	uint8_t *buffer;
	size_t size;
	struct ibv_mr *mr;
	/* What the transitions will set. A test may change it before it starts the QP. */
	struct ibv_qp_attr attr;
	struct address remote;
	struct endpoint *peer;
	struct ibv_ah *ah;
	/* Work requests are numbered as they are posted, and must complete in that order. */
	uint64_t sends_posted, sends_done;
	uint64_t recvs_posted, recvs_done;
};

/* Requests go from @a, on shca0, to @b, on shca1, unless a test says otherwise. */
struct pair {
	struct endpoint a, b;
};

/* The domain of the file @fd, or with -1 a new one */
struct ibv_xrcd *open_xrcd(struct hca *hca, int fd);
/* With no @xrcd, a basic one */
struct ibv_srq *endpoint_create_srq(struct endpoint *end, struct ibv_xrcd *xrcd);
void endpoint_create(struct endpoint *end, struct hca *hca, const struct options *options);
void endpoint_destroy_qp(struct endpoint *end);
void endpoint_destroy(struct endpoint *end);
struct address endpoint_address(const struct endpoint *end);
void endpoint_aim_at(struct endpoint *end, const struct address *remote);
void endpoint_aim(struct endpoint *end, struct endpoint *peer);
/* Put a GRH for that destination in the path. */
void endpoint_route_globally(struct endpoint *end, const union ibv_gid *gid);

/* The attributes that the usual way into @state needs. */
int transition_mask(const struct endpoint *end, enum ibv_qp_state state);
/* One transition. Returns an errno. */
int endpoint_try_move(struct endpoint *end, enum ibv_qp_state state, int mask);
void endpoint_move(struct endpoint *end, enum ibv_qp_state state);
/* From RESET up to @state. */
void endpoint_start(struct endpoint *end, enum ibv_qp_state state);
uint64_t ack_timeout_ns(const struct endpoint *end);
struct ibv_qp_attr endpoint_query(struct endpoint *end);
void expect_state(struct endpoint *end, enum ibv_qp_state state);
const char *expect_endpoint_reason(const struct endpoint *end, enum shca_syndrome syndrome);

/* Aimed at each other, and still in RESET. */
void pair_create(struct pair *pair, const struct options *options);
void pair_start(struct pair *pair);
/* Create and start. */
void pair_open(struct pair *pair, const struct options *options);
/* Through RESET to RTS, from any state. */
void pair_restart(struct pair *pair);
void pair_close(struct pair *pair);

#endif
