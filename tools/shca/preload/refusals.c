// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Explains the control verbs that libibverbs, libmlx5 or the RDMA core refuses.
 *
 * If a call reaches shca, then shca gives the reason. An errno does not say who has refused a call,
 * so this file reports only mistakes that are certain to be caught before shca sees them.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "preload.h"

/* Use the exported functions, and not the macros of the same names. */
#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

/* The limits that shca gives to libmlx5, which verbs do not show */
#define MAX_SEND_WQE_SIZE	1024
#define WQEBBS_PER_QP_WR	4

#define SEGMENT_SIZE		16
#define BIND_WQE_SIZE		192
#define CONTROLLED_QKEY		0x80000000

WRAP(ibv_query_port, IBVERBS_1.1);
WRAP(ibv_query_gid, IBVERBS_1.1);
WRAP(ibv_create_ah, IBVERBS_1.1);
WRAP(ibv_reg_mr, IBVERBS_1.1);
WRAP(ibv_reg_mr_iova, IBVERBS_1.7);
WRAP(ibv_reg_mr_iova2, IBVERBS_1.8);
WRAP(ibv_create_cq, IBVERBS_1.1);
WRAP(ibv_destroy_cq, IBVERBS_1.1);
WRAP(ibv_destroy_srq, IBVERBS_1.1);
WRAP(ibv_dealloc_pd, IBVERBS_1.1);
WRAP(ibv_destroy_comp_channel, IBVERBS_1.0);
IMPORT(ibv_query_device, IBVERBS_1.1);
IMPORT(_ibv_query_gid_ex, IBVERBS_1.11);

/* Returns false if the device has been removed. */
static bool query_device(const struct call *call, struct ibv_device_attr *device)
{
	int saved_errno = errno, err = REAL(ibv_query_device)(call->context, device);

	errno = saved_errno;
	return !err;
}

/* Reports @port and returns true if the device has no such port. */
static bool explain_port(const struct call *call, const char *field, uint8_t port)
{
	struct ibv_device_attr device;

	if (!query_device(call, &device) || (port && port <= device.phys_port_cnt))
		return false;

	refused(call,
		"%s is %u, but ports are numbered from 1 and the device has %u; choose one of those",
		field, port, device.phys_port_cnt);
	return true;
}

static void explain_address(const struct call *call, const struct ibv_ah_attr *address,
			    bool checks_gid)
{
	const struct context *context = find_context(call->context);
	struct ibv_port_attr port = {};
	struct ibv_gid_entry gid;
	int saved_errno = errno;

	if (explain_port(call, "ah_attr.port_num", address->port_num))
		return;

	context->real.query_port(call->context, address->port_num, &port, sizeof(port));
	checks_gid |= port.link_layer == IBV_LINK_LAYER_ETHERNET;
	if (!address->is_global && port.link_layer == IBV_LINK_LAYER_ETHERNET)
		refused(call, "RoCE has no LIDs; set ah_attr.is_global, and fill in ah_attr.grh");
	else if (address->is_global && checks_gid && port.gid_tbl_len &&
		 REAL(_ibv_query_gid_ex)(call->context, address->port_num, address->grh.sgid_index,
					 &gid, 0, sizeof(gid)))
		refused(call,
			"port %u has no GID at ah_attr.grh.sgid_index %u; choose an index that ibv_devinfo -v lists",
			address->port_num, address->grh.sgid_index);
	errno = saved_errno;
}

/* @qp is NULL if no wrapper has seen the QP's creation. */
void explain_modify_qp(const struct call *call, const struct qp *qp, const struct ibv_qp_attr *attr,
		       int mask, int err)
{
	if (mask & IBV_QP_PORT && explain_port(call, "port_num", attr->port_num))
		return;

	if (mask & IBV_QP_AV && explain_port(call, "ah_attr.port_num", attr->ah_attr.port_num))
		return;

	if (mask & IBV_QP_AV && mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RTR && qp &&
	    qp->port && qp->port != attr->ah_attr.port_num)
		refused(call,
			"ah_attr.port_num is %u, but qp 0x%x is on port %u; use the same port",
			attr->ah_attr.port_num, call->qpn, qp->port);
	else if (err == EPERM && mask & IBV_QP_QKEY && attr->qkey & CONTROLLED_QKEY)
		refused(call,
			"qkey 0x%x has its top bit set, which needs CAP_NET_RAW; clear that bit",
			attr->qkey);
	else if (mask & IBV_QP_AV)
		explain_address(call, &attr->ah_attr, true);
}

/*
 * Returns a lower bound for the size of the QP's send WQEs. libmlx5 makes each large enough for the
 * longest headers of any opcode that the QP allows, and those are the headers of a bind.
 */
static uint64_t least_wqe_size(const struct ibv_qp_init_attr_ex *attr)
{
	uint64_t data = (uint64_t)attr->cap.max_send_sge * SEGMENT_SIZE, headers = SEGMENT_SIZE;
	bool has_address = attr->qp_type == IBV_QPT_UD || attr->qp_type == IBV_QPT_DRIVER;
	bool can_bind = attr->qp_type != IBV_QPT_UD && attr->qp_type != IBV_QPT_RAW_PACKET;

	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		can_bind = attr->send_ops_flags &
			   (IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_LOCAL_INV);
	if (can_bind)
		headers = BIND_WQE_SIZE;
	if (has_address)
		headers += sizeof(struct mlx5_wqe_datagram_seg);
	if (attr->cap.max_inline_data)
		data = MAX(data, attr->cap.max_inline_data + sizeof(struct mlx5_wqe_inl_data_seg));
	return roundup(headers + data, MLX5_SEND_WQE_BB);
}

void explain_create_qp(const struct call *call, const struct ibv_qp_init_attr_ex *attr)
{
	uint64_t wqe_size = least_wqe_size(attr), ring_size;
	const struct ibv_qp_cap *cap = &attr->cap;
	struct ibv_device_attr device;

	if (errno != EINVAL || !query_device(call, &device))
		return;

	ring_size = (uint64_t)device.max_qp_wr * WQEBBS_PER_QP_WR;
	if (cap->max_send_wr && wqe_size > MAX_SEND_WQE_SIZE)
		refused(call,
			"max_send_sge %u or max_inline_data %u does not fit into a WQE of %u bytes; ask for less",
			cap->max_send_sge, cap->max_inline_data, MAX_SEND_WQE_SIZE);
	else if (cap->max_send_wr * wqe_size > ring_size * MLX5_SEND_WQE_BB)
		refused(call,
			"max_send_wr is %u, but a send queue holds at most %ju WRs of this size; ask for fewer WRs, SGEs or inline bytes",
			cap->max_send_wr, (uintmax_t)(ring_size * MLX5_SEND_WQE_BB / wqe_size));
	else if (cap->max_recv_wr > ring_size)
		refused(call, "max_recv_wr is %u, but max_qp_wr is %d; ask for fewer WRs",
			cap->max_recv_wr, device.max_qp_wr);
	else if (cap->max_recv_wr && !attr->srq &&
		 cap->max_recv_sge > (uint32_t)device.max_srq_sge + 1)
		refused(call, "max_recv_sge is %u, but max_sge is %d; ask for fewer SGEs",
			cap->max_recv_sge, device.max_sge);
	else if ((attr->qp_type == IBV_QPT_RC || attr->qp_type == IBV_QPT_UC ||
		  attr->qp_type == IBV_QPT_UD) && cap->max_send_wr && !attr->send_cq)
		refused(call, "send_cq is NULL; give the QP a CQ");
}

void explain_create_srq(const struct call *call, const struct ibv_srq_attr *attr)
{
	struct ibv_device_attr device;

	if (!query_device(call, &device))
		return;

	/* libmlx5's own limit is one more than max_srq_wr. */
	if (attr->max_wr > (uint32_t)device.max_srq_wr + 1)
		refused(call, "max_wr is %u, but max_srq_wr is %d; ask for fewer WRs", attr->max_wr,
			device.max_srq_wr);
	else if (attr->max_sge > (uint32_t)device.max_srq_sge)
		refused(call, "max_sge is %u, but max_srq_sge is %d; ask for fewer SGEs",
			attr->max_sge, device.max_srq_sge);
}

int wrap_ibv_query_port(struct ibv_context *context, uint8_t port,
			struct _compat_ibv_port_attr *attr)
{
	int err = REAL(ibv_query_port)(context, port, attr);

	if (err && find_context(context))
		explain_port(CALL("ibv_query_port", context, CALLER, 0), "port_num", port);
	return err;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
		      size_t size)
{
	int err = find_context(context)->real.query_port(context, port, attr, size);

	if (err)
		explain_port(CALL("ibv_query_port", context, INLINE_CALLER, 0), "port_num", port);
	return err;
}

int wrap_ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid)
{
	int err = REAL(ibv_query_gid)(context, port, index, gid);

	if (err && find_context(context))
		explain_port(CALL("ibv_query_gid", context, CALLER, 0), "port_num", port);
	return err;
}

/* On InfiniBand, libmlx5 makes an address handle alone, and does not look at the GID table. */
struct ibv_ah *wrap_ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct ibv_ah *ah = REAL(ibv_create_ah)(pd, attr);

	if (!ah && find_context(pd->context))
		explain_address(CALL("ibv_create_ah", pd->context, CALLER, 0), attr, false);
	return ah;
}

/* libibverbs builds the other two functions on ibv_reg_mr_iova2(), so the wrappers nest. */
static __thread bool is_registering;

static struct ibv_mr *registered(struct ibv_mr *mr, struct ibv_pd *pd, unsigned int access,
				 uintptr_t caller)
{
	is_registering = false;
	if (!mr && access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) &&
	    !(access & IBV_ACCESS_LOCAL_WRITE) && find_context(pd->context))
		refused(CALL("ibv_reg_mr", pd->context, caller, 0),
			"IBV_ACCESS_REMOTE_%s needs IBV_ACCESS_LOCAL_WRITE; add that flag",
			access & IBV_ACCESS_REMOTE_WRITE ? "WRITE" : "ATOMIC");
	return mr;
}

struct ibv_mr *wrap_ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
	is_registering = true;
	return registered(REAL(ibv_reg_mr)(pd, address, length, access), pd, access, CALLER);
}

struct ibv_mr *wrap_ibv_reg_mr_iova(struct ibv_pd *pd, void *address, size_t length, uint64_t iova,
				    int access)
{
	is_registering = true;
	return registered(REAL(ibv_reg_mr_iova)(pd, address, length, iova, access), pd, access,
			  CALLER);
}

struct ibv_mr *wrap_ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length, uint64_t iova,
				     unsigned int access)
{
	struct ibv_mr *mr = REAL(ibv_reg_mr_iova2)(pd, address, length, iova, access);

	return is_registering ? mr : registered(mr, pd, access, CALLER);
}

static void explain_create_cq(const struct call *call, int64_t entries, int64_t vector)
{
	if (!entries)
		refused(call, "cqe is 0; ask for at least one entry");
	else if (entries < 0 || entries >= 1 << 24)
		refused(call, "cqe is %jd; ask for at most the device's max_cqe",
			(intmax_t)entries);
	else if (vector < 0 || vector >= call->context->num_comp_vectors)
		refused(call, "comp_vector is %jd; choose one below num_comp_vectors, which is %d",
			(intmax_t)vector, call->context->num_comp_vectors);
}

struct ibv_cq *wrap_ibv_create_cq(struct ibv_context *context, int entries, void *cq_context,
				  struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq *cq = REAL(ibv_create_cq)(context, entries, cq_context, channel, vector);

	if (!cq && find_context(context))
		explain_create_cq(CALL("ibv_create_cq", context, CALLER, 0), entries, vector);
	return cq;
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *cq = find_context(context)->real.create_cq_ex(context, attr);

	if (!cq)
		explain_create_cq(CALL("ibv_create_cq_ex", context, INLINE_CALLER, 0), attr->cqe,
				  attr->comp_vector);
	return cq;
}

/* EBUSY comes from the use counts of libibverbs or of the RDMA core. shca's own errno is EINVAL. */
static int destroyed(const struct call *call, int err, const char *users)
{
	if (err == EBUSY && find_context(call->context))
		refused(call, "%s; destroy those first", users);
	return err;
}

int wrap_ibv_destroy_cq(struct ibv_cq *cq)
{
	const struct call *call = CALL("ibv_destroy_cq", cq->context, CALLER, 0);

	return destroyed(call, REAL(ibv_destroy_cq)(cq), "QPs or SRQs still use the CQ");
}

int wrap_ibv_destroy_srq(struct ibv_srq *srq)
{
	const struct call *call = CALL("ibv_destroy_srq", srq->context, CALLER, 0);

	/* Another thread can reuse the address of the SRQ as soon as the SRQ is gone. */
	lock_records();
	free(remove_record(SRQ_RECORD, srq));
	unlock_records();
	return destroyed(call, REAL(ibv_destroy_srq)(srq), "QPs still use the SRQ");
}

int wrap_ibv_dealloc_pd(struct ibv_pd *pd)
{
	const struct call *call = CALL("ibv_dealloc_pd", pd->context, CALLER, 0);

	return destroyed(call, REAL(ibv_dealloc_pd)(pd),
			 "QPs, SRQs, MRs, memory windows or address handles still use the PD");
}

int wrap_ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	const struct call *call = CALL("ibv_destroy_comp_channel", channel->context, CALLER, 0);

	return destroyed(call, REAL(ibv_destroy_comp_channel)(channel),
			 "CQs still use the completion channel");
}

void hook_refusals(struct verbs_context *context, struct verbs_context *real)
{
	real->query_port = context->query_port;
	context->query_port = query_port;
	real->create_cq_ex = context->create_cq_ex;
	context->create_cq_ex = create_cq_ex;
}
