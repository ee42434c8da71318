// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <fcntl.h>
#include <sys/mman.h>

#include "endpoint.h"

/* About a second, so that a busy machine causes no retries. */
#define DEFAULT_TIMEOUT		17
#define RNR_TIMER_960_US	13
#define MAX_RD_ATOMIC		16
#define USUAL_OPS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM | \
		   IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | \
		   IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | \
		   IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)

static struct ibv_cq *choose_cq(struct hca *hca, struct ibv_cq *offered, int depth, bool *owned)
{
	struct ibv_cq *cq;

	*owned = !offered || offered->context != hca->context;
	if (!*owned)
		return offered;
	cq = ibv_create_cq(hca->context, 4 * depth, NULL, NULL, 0);
	require(cq);
	return cq;
}

struct ibv_xrcd *open_xrcd(struct hca *hca, int fd)
{
	struct ibv_xrcd_init_attr init = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = fd,
		.oflags = O_CREAT,
	};
	struct ibv_xrcd *xrcd = ibv_open_xrcd(hca->context, &init);

	require(xrcd);
	return xrcd;
}

struct ibv_srq *endpoint_create_srq(struct endpoint *end, struct ibv_xrcd *xrcd)
{
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = DEFAULT_DEPTH, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     (xrcd ? IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ : 0),
		.srq_type = xrcd ? IBV_SRQT_XRC : IBV_SRQT_BASIC,
		.pd = end->hca->pd,
		.xrcd = xrcd,
		.cq = end->recv_cq,
	};
	struct ibv_srq *srq = ibv_create_srq_ex(end->hca->context, &init);

	require(srq);
	return srq;
}

static void prepare_target(struct endpoint *end, const struct options *options,
			   struct ibv_qp_init_attr_ex *init)
{
	if (options->type == IBV_QPT_XRC_RECV) {
		init->comp_mask = IBV_QP_INIT_ATTR_XRCD;
		init->xrcd = options->xrcd ?: open_xrcd(end->hca, -1);
	}
	end->owns_srq = !end->srq;
	end->srq = end->srq ?: endpoint_create_srq(end, init->xrcd);
	init->srq = init->xrcd ? NULL : end->srq;
}

static struct ibv_qp *create_extended(const struct endpoint *end, const struct options *options,
				      struct ibv_qp_init_attr_ex *init)
{
	bool is_dc = options->type == IBV_QPT_DRIVER;
	struct mlx5dv_qp_init_attr dv = {
		.comp_mask = (is_dc ? MLX5DV_QP_INIT_ATTR_MASK_DC : 0) |
			     (options->dv_flags ? MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS : 0) |
			     (options->dv_send_ops ? MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS : 0),
		.create_flags = options->dv_flags,
		.send_ops_flags = options->dv_send_ops,
		.dc_init_attr.dc_type = end->is_target ? MLX5DV_DCTYPE_DCT : MLX5DV_DCTYPE_DCI,
		.dc_init_attr.dct_access_key = end->is_target ? DC_KEY : 0,
	};

	if (end->is_target)
		dv.comp_mask &= ~MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS;
	if (options->streams.log_num_concurent && !end->is_target) {
		dv.comp_mask |= MLX5DV_QP_INIT_ATTR_MASK_DCI_STREAMS;
		dv.dc_init_attr.dci_streams = options->streams;
	}
	if (!mlx5dv_is_supported(end->hca->context->device))
		return ibv_create_qp_ex(end->hca->context, init);
	if (!end->is_target && (dv.comp_mask || options->send_ops)) {
		init->comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		init->send_ops_flags = USUAL_OPS | options->send_ops;
	}
	return mlx5dv_create_qp(end->hca->context, init, &dv);
}

static void create_qp(struct endpoint *end, const struct options *options)
{
	uint32_t depth = options->depth ?: DEFAULT_DEPTH;
	struct ibv_qp_init_attr_ex init = {
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = end->hca->pd,
		.qp_type = options->type ?: IBV_QPT_RC,
		.sq_sig_all = options->signal_all,
		.cap = {
			.max_send_wr = options->no_send_queue ? 0 : depth,
			.max_recv_wr = depth,
			.max_send_sge = options->sges ?: 1,
			.max_recv_sge = options->sges ?: 1,
			.max_inline_data = options->max_inline,
		},
	};

	if (init.qp_type == IBV_QPT_XRC_SEND ||
	    (init.qp_type == IBV_QPT_DRIVER && !end->is_target)) {
		init.cap.max_recv_wr = 0;
		init.cap.max_recv_sge = 0;
	}
	end->send_cq = choose_cq(end->hca, options->send_cq, depth, &end->owns_send_cq);
	end->recv_cq = choose_cq(end->hca, options->recv_cq, depth, &end->owns_recv_cq);
	init.send_cq = end->send_cq;
	init.recv_cq = end->recv_cq;
	if (options->srq && options->srq->context == end->hca->context)
		end->srq = options->srq;
	init.srq = end->srq;
	if (end->is_target)
		prepare_target(end, options, &init);
	end->qp = create_extended(end, options, &init);
	require(end->qp);
	end->cap = init.cap;
}

static void aim_at_lid(struct endpoint *end, uint16_t lid)
{
	union ibv_gid gid = roce_gid(lid);

	if (end->hca->is_roce)
		endpoint_route_globally(end, &gid);
	else
		end->attr.ah_attr.dlid = lid;
}

void endpoint_create(struct endpoint *end, struct hca *hca, const struct options *options)
{
	static uint64_t psn_state = 1;

	*end = (struct endpoint) {
		.hca = hca,
		.is_target = options->is_dc_target || options->type == IBV_QPT_XRC_RECV,
		.dc_key = DC_KEY,
		.size = options->size ?: DEFAULT_SIZE,
		.attr = {
			.port_num = PORT,
			.qkey = QKEY,
			.qp_access_flags = REMOTE_ACCESS,
			.path_mtu = IBV_MTU_4096,
			.sq_psn = next_random(&psn_state) & PSN_MASK,
			.max_rd_atomic = MAX_RD_ATOMIC,
			.max_dest_rd_atomic = MAX_RD_ATOMIC,
			.min_rnr_timer = RNR_TIMER_960_US,
			.timeout = DEFAULT_TIMEOUT,
			.retry_cnt = 7,
			.rnr_retry = RNR_FOREVER,
			.ah_attr.port_num = PORT,
			.ah_attr.grh.sgid_index = hca->gid_index,
		},
	};
	if (hca->is_roce)
		aim_at_lid(end, hca->lid);
	end->buffer = map_buffer(end->size);
	end->mr = register_memory(hca->pd, end->buffer, end->size, FULL_ACCESS);
	create_qp(end, options);
	/* A DC target has no QP number until it reaches RTR. */
	if (options->is_dc_target)
		endpoint_start(end, IBV_QPS_RTR);
}

void endpoint_destroy_qp(struct endpoint *end)
{
	forget_events(end->hca, end->qp);
	require(!ibv_destroy_qp(end->qp));
	end->qp = NULL;
}

void endpoint_destroy(struct endpoint *end)
{
	if (end->qp)
		endpoint_destroy_qp(end);
	require(!end->ah || !ibv_destroy_ah(end->ah));
	require(!end->owns_srq || !ibv_destroy_srq(end->srq));
	require(!end->owns_send_cq || !ibv_destroy_cq(end->send_cq));
	require(!end->owns_recv_cq || !ibv_destroy_cq(end->recv_cq));
	require(!end->mr || !ibv_dereg_mr(end->mr));
	require(!munmap(end->buffer, end->size));
}

struct address endpoint_address(const struct endpoint *end)
{
	uint32_t srqn = 0;

	require(end->qp->qp_type != IBV_QPT_XRC_RECV || !ibv_get_srq_num(end->srq, &srqn));
	return (struct address) {
		.lid = end->hca->lid,
		.srqn = srqn,
		.qpn = end->qp->qp_num,
		.psn = end->attr.sq_psn,
		.rkey = end->mr->rkey,
		.buffer = (uintptr_t)end->buffer,
	};
}

void endpoint_aim_at(struct endpoint *end, const struct address *remote)
{
	end->remote = *remote;
	aim_at_lid(end, remote->lid);
	end->attr.dest_qp_num = remote->qpn;
	end->attr.rq_psn = remote->psn;
}

void endpoint_aim(struct endpoint *end, struct endpoint *peer)
{
	struct address remote = endpoint_address(peer);

	endpoint_aim_at(end, &remote);
	end->peer = peer;
}

void endpoint_route_globally(struct endpoint *end, const union ibv_gid *gid)
{
	end->attr.ah_attr.is_global = 1;
	end->attr.ah_attr.grh.dgid = *gid;
	end->attr.ah_attr.grh.hop_limit = 1;
}

int transition_mask(const struct endpoint *end, enum ibv_qp_state state)
{
	enum ibv_qp_type type = end->qp->qp_type;
	int mask = IBV_QP_STATE;

	switch (state) {
	case IBV_QPS_INIT:
		mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT;
		if (type == IBV_QPT_DRIVER && !end->is_target)
			return mask;
		return mask | (type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	case IBV_QPS_RTR:
		if (type == IBV_QPT_UD)
			return mask;
		mask |= IBV_QP_AV | IBV_QP_PATH_MTU;
		if (type == IBV_QPT_DRIVER)
			return mask | (end->is_target ? IBV_QP_MIN_RNR_TIMER : 0);
		if (type == IBV_QPT_RC || type == IBV_QPT_XRC_RECV)
			mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
		return mask | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	case IBV_QPS_RTS:
		if (type != IBV_QPT_UC && type != IBV_QPT_UD)
			mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				IBV_QP_MAX_QP_RD_ATOMIC;
		return mask | IBV_QP_SQ_PSN;
	default:
		return mask;
	}
}

int endpoint_try_move(struct endpoint *end, enum ibv_qp_state state, int mask)
{
	end->attr.qp_state = state;
	return ibv_modify_qp(end->qp, &end->attr, mask);
}

void endpoint_move(struct endpoint *end, enum ibv_qp_state state)
{
	int error = endpoint_try_move(end, state, transition_mask(end, state));

	if (error)
		fail("cannot move QP %#x to state %d: %s", end->qp->qp_num, state, strerror(error));
	if (state == IBV_QPS_RESET) {
		end->sends_done = end->sends_posted;
		end->recvs_done = end->recvs_posted;
	}
	if (state == IBV_QPS_RTS &&
	    (end->qp->qp_type == IBV_QPT_UD || end->qp->qp_type == IBV_QPT_DRIVER)) {
		require(!end->ah || !ibv_destroy_ah(end->ah));
		end->ah = ibv_create_ah(end->hca->pd, &end->attr.ah_attr);
		require(end->ah);
	}
}

void endpoint_start(struct endpoint *end, enum ibv_qp_state state)
{
	enum ibv_qp_state last = end->is_target ? IBV_QPS_RTR : IBV_QPS_RTS;

	for (enum ibv_qp_state next = IBV_QPS_INIT; next <= state && next <= last; next++)
		endpoint_move(end, next);
	if (state > IBV_QPS_RTS)
		endpoint_move(end, state);
}

uint64_t ack_timeout_ns(const struct endpoint *end)
{
	return 2 * 4096ULL << end->attr.timeout;
}

struct ibv_qp_attr endpoint_query(struct endpoint *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	bool is_dct = end->is_target && end->qp->qp_type == IBV_QPT_DRIVER;
	enum ibv_qp_state last = is_dct ? IBV_QPS_RTR : IBV_QPS_RTS;
	int mask = is_dct ? 0 : IBV_QP_CAP;

	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= last; state++)
		mask |= transition_mask(end, state);
	require(!ibv_query_qp(end->qp, &attr, mask, &init));
	return attr;
}

void expect_state(struct endpoint *end, enum ibv_qp_state state)
{
	enum ibv_qp_state actual = endpoint_query(end).qp_state;

	if (actual != state)
		fail("QP %#x is in state %d, not %d", end->qp->qp_num, actual, state);
}

const char *expect_endpoint_reason(const struct endpoint *end, enum shca_syndrome syndrome)
{
	return expect_qp_reason(end->hca, end->qp->qp_num, syndrome);
}

void pair_create(struct pair *pair, const struct options *options)
{
	struct options facing = *options;

	facing.is_dc_target = options->type == IBV_QPT_DRIVER;
	if (options->type == IBV_QPT_XRC_SEND)
		facing.type = IBV_QPT_XRC_RECV;
	endpoint_create(&pair->a, shared_hca(0), options);
	endpoint_create(&pair->b, shared_hca(options->same_hca ? 0 : 1), &facing);
	endpoint_aim(&pair->a, &pair->b);
	endpoint_aim(&pair->b, &pair->a);
}

void pair_start(struct pair *pair)
{
	endpoint_start(&pair->a, IBV_QPS_RTS);
	if (pair->b.qp->qp_type != IBV_QPT_DRIVER)
		endpoint_start(&pair->b, IBV_QPS_RTS);
}

void pair_open(struct pair *pair, const struct options *options)
{
	pair_create(pair, options);
	pair_start(pair);
}

void pair_restart(struct pair *pair)
{
	endpoint_move(&pair->a, IBV_QPS_RESET);
	if (pair->b.qp->qp_type != IBV_QPT_DRIVER)
		endpoint_move(&pair->b, IBV_QPS_RESET);
	pair_start(pair);
}

void pair_close(struct pair *pair)
{
	endpoint_destroy(&pair->a);
	endpoint_destroy(&pair->b);
}
