/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An endpoint is a QP with its CQs and a registered buffer. A pair is two endpoints that are each
 * other's destination.
 */
#ifndef SELFTESTS_ENDPOINT_H
#define SELFTESTS_ENDPOINT_H

#include "reason.h"

#define DEFAULT_DEPTH	16
#define DEFAULT_SIZE	(4 * PAGE)
#define MAX_SGE		30
#define PATH_MTU	4096
#define GRH_SIZE	sizeof(struct ibv_grh)
#define QKEY		0x1badcafe
#define DC_KEY		0xfeed
#define PSN_MASK	0xffffff
#define RNR_FOREVER	7
/* An ACK timeout of 4 ms, for tests that wait until the retries run out. */
#define SHORT_TIMEOUT	9
#define UNROUTED_LID	0x7777
#define UNUSED_QPN	0xabcdef

/*
 * Members that are left zero take a default: an RC QP, one SGE, and new CQs for the endpoint.
 * IBV_QPT_DRIVER means DC. If a pair is created with an XRC or DC initiator type, its second
 * endpoint is the matching target.
 */
struct options {
	enum ibv_qp_type type;
	bool is_dc_target;
	struct ibv_xrcd *xrcd;
	/* Setting any of the next three members also enables the ibv_wr_*() interface. */
	uint64_t send_ops;
	uint64_t dv_send_ops;
	uint32_t dv_flags;
	struct mlx5dv_dci_streams streams;
	size_t size;
	uint32_t depth;
	uint32_t sges;
	uint32_t max_inline;
	bool no_send_queue;
	bool signal_all;
	bool same_hca;
	/* In a pair, each of these queues is used by the endpoint on the queue's own HCA. */
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_srq *srq;
};

#define OPTIONS(...) (&(const struct options){ __VA_ARGS__ })

/* The information that a peer needs to connect. It can be sent to another process. */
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
	/* The QP is an XRC or DC target, which goes no further than RTR. */
	bool is_target;
	/* The DC access key that a DC initiator sends */
	uint64_t dc_key;
	/* The stream in which a DC initiator posts */
	uint16_t stream;
	uint8_t *buffer;
	size_t size;
	struct ibv_mr *mr;
	/* Attributes for ibv_modify_qp(). A test may change them before it starts the QP. */
	struct ibv_qp_attr attr;
	struct address remote;
	struct endpoint *peer;
	struct ibv_ah *ah;
	/* Work requests are numbered as they are posted, and must complete in that order. */
	uint64_t sends_posted, sends_done;
	uint64_t recvs_posted, recvs_done;
};

/* Unless a test says otherwise, @a is the requester on shca0 and @b the responder on shca1. */
struct pair {
	struct endpoint a, b;
};

/* Opens the XRC domain of the file @fd, or a new domain if @fd is -1. */
struct ibv_xrcd *open_xrcd(struct hca *hca, int fd);
/* Creates an XRC SRQ in @xrcd, or a basic SRQ if @xrcd is NULL. */
struct ibv_srq *endpoint_create_srq(struct endpoint *end, struct ibv_xrcd *xrcd);
void endpoint_create(struct endpoint *end, struct hca *hca, const struct options *options);
void endpoint_destroy_qp(struct endpoint *end);
void endpoint_destroy(struct endpoint *end);
struct address endpoint_address(const struct endpoint *end);
void endpoint_aim_at(struct endpoint *end, const struct address *remote);
void endpoint_aim(struct endpoint *end, struct endpoint *peer);
/* Adds a GRH with the destination @gid to the endpoint's address vector. */
void endpoint_route_globally(struct endpoint *end, const union ibv_gid *gid);

/* Returns the attribute mask that the usual transition to @state requires. */
int transition_mask(const struct endpoint *end, enum ibv_qp_state state);
/* Attempts one transition. Returns 0 or an errno. */
int endpoint_try_move(struct endpoint *end, enum ibv_qp_state state, int mask);
void endpoint_move(struct endpoint *end, enum ibv_qp_state state);
/* Moves the QP from RESET through each transition up to @state. */
void endpoint_start(struct endpoint *end, enum ibv_qp_state state);
uint64_t ack_timeout_ns(const struct endpoint *end);
struct ibv_qp_attr endpoint_query(struct endpoint *end);
void expect_state(struct endpoint *end, enum ibv_qp_state state);
const char *expect_endpoint_reason(const struct endpoint *end, enum shca_syndrome syndrome);

/* Creates two endpoints and makes each the other's destination. The QPs stay in RESET. */
void pair_create(struct pair *pair, const struct options *options);
void pair_start(struct pair *pair);
/* Calls pair_create() and pair_start(). */
void pair_open(struct pair *pair, const struct options *options);
/* Resets the QPs, whatever their state, and moves them to RTS again. */
void pair_restart(struct pair *pair);
void pair_close(struct pair *pair);

#endif
