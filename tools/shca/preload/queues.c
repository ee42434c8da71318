// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Follows the creation, the states and the destruction of QPs and SRQs.
 */
#include <stdlib.h>
#include <string.h>

#include "preload.h"

WRAP(ibv_create_qp, IBVERBS_1.1);
WRAP(mlx5dv_create_qp, MLX5_1.3);
WRAP(ibv_modify_qp, IBVERBS_1.1);
WRAP(ibv_destroy_qp, IBVERBS_1.1);
WRAP(ibv_create_srq, IBVERBS_1.1);
IMPORT(ibv_qp_to_qp_ex, IBVERBS_1.6);

struct qp *find_qp(const struct ibv_qp *ibqp)
{
	struct qp *qp = look_up(QP_RECORD, ibqp);

	return qp && qp->qpn == ibqp->qp_num && qp->record.context == ibqp->context ? qp : NULL;
}

static void remember_qp(struct ibv_qp *ibqp, const struct ibv_qp_init_attr_ex *asked,
			const struct ibv_qp_cap *cap, uintptr_t caller)
{
	size_t nr_handles = ibqp->qp_type == IBV_QPT_UD ? cap->max_send_wr : 0;
	bool is_xrc_target = ibqp->qp_type == IBV_QPT_XRC_RECV;
	struct ibv_qp_ex *extended;
	struct qp *qp;

	lock_records();
	qp = new_record(QP_RECORD, ibqp, ibqp->context,
			sizeof(*qp) + nr_handles * sizeof(*qp->handles));
	if (qp) {
		qp->qpn = ibqp->qp_num;
		qp->creator = caller;
		qp->cap = *cap;
		qp->send_cq = is_xrc_target ? NULL : asked->send_cq;
		qp->send_wrs = asked->cap.max_send_wr;
		if (!is_xrc_target && ibqp->qp_type != IBV_QPT_XRC_SEND) {
			qp->recv_cq = asked->recv_cq;
			qp->srq = asked->srq;
			qp->recv_wrs = asked->cap.max_recv_wr;
		}
		pthread_mutex_init(&qp->sq.lock, NULL);
		add_cq_load(qp);
	}
	unlock_records();

	extended = qp ? REAL(ibv_qp_to_qp_ex)(ibqp) : NULL;
	if (extended)
		hook_builders(qp, extended);
}

/* @asked is a copy from before the call, because libmlx5 rounds the sizes in @cap up. */
static struct ibv_qp *created_qp(const struct call *call, struct ibv_qp *ibqp,
				 const struct ibv_qp_init_attr_ex *asked,
				 const struct ibv_qp_cap *cap)
{
	if (ibqp)
		remember_qp(ibqp, asked, cap, call->caller);
	else
		explain_create_qp(call, asked);
	return ibqp;
}

/* A program that was compiled with older headers passes a shorter structure. */
static struct ibv_qp_init_attr_ex copy_attributes(const struct ibv_qp_init_attr_ex *attr)
{
	struct ibv_qp_init_attr_ex copy = {};

	memcpy(&copy, attr, offsetof(typeof(copy), pd));
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		copy.send_ops_flags = attr->send_ops_flags;
	return copy;
}

struct ibv_qp *wrap_ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex asked = {};

	if (!find_context(pd->context))
		return REAL(ibv_create_qp)(pd, attr);

	memcpy(&asked, attr, sizeof(*attr));
	asked.comp_mask = 0;
	return created_qp(CALL("ibv_create_qp", pd->context, CALLER, 0),
			  REAL(ibv_create_qp)(pd, attr), &asked, &attr->cap);
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	struct ibv_qp_init_attr_ex asked = copy_attributes(attr);

	return created_qp(CALL("ibv_create_qp_ex", context, INLINE_CALLER, 0),
			  find_context(context)->real.create_qp_ex(context, attr), &asked,
			  &attr->cap);
}

struct ibv_qp *wrap_mlx5dv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr,
				     struct mlx5dv_qp_init_attr *mlx5_attr)
{
	struct ibv_qp_init_attr_ex asked;

	if (!find_context(context))
		return REAL(mlx5dv_create_qp)(context, attr, mlx5_attr);

	asked = copy_attributes(attr);
	return created_qp(CALL("mlx5dv_create_qp", context, CALLER, 0),
			  REAL(mlx5dv_create_qp)(context, attr, mlx5_attr), &asked, &attr->cap);
}

int wrap_ibv_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	int err = REAL(ibv_modify_qp)(ibqp, attr, mask);
	struct qp *qp = find_qp(ibqp);

	if (err && find_context(ibqp->context))
		explain_modify_qp(CALL("ibv_modify_qp", ibqp->context, CALLER, ibqp->qp_num), qp,
				  attr, mask, err);
	if (err || !qp)
		return err;

	if (mask & IBV_QP_PORT)
		qp->port = attr->port_num;
	if (mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET)
		forget_posts(qp);
	/* By now, a program that grows its CQ for each new QP has done so. */
	if (mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RTR)
		check_cq_load(qp, ibqp->context);
	return 0;
}

int wrap_ibv_destroy_qp(struct ibv_qp *ibqp)
{
	struct qp *qp;
	int err;

	/* Another thread can reuse the addresses of the QP and its CQs once the QP is gone. */
	lock_records();
	qp = remove_record(QP_RECORD, ibqp);
	if (qp)
		remove_cq_load(qp);
	unlock_records();

	err = REAL(ibv_destroy_qp)(ibqp);
	if (!err || !qp) {
		free(qp);
		return err;
	}

	lock_records();
	insert_record(&qp->record);
	add_cq_load(qp);
	unlock_records();
	if (err == EBUSY)
		refused(CALL("ibv_destroy_qp", ibqp->context, CALLER, ibqp->qp_num),
			"qp 0x%x is still attached to a multicast group; call ibv_detach_mcast() first",
			ibqp->qp_num);
	return err;
}

static struct ibv_srq *created_srq(const struct call *call, struct ibv_srq *srq,
				   const struct ibv_srq_attr *asked, bool is_basic)
{
	/* The receives of other types of SRQ do not complete into the CQs of their QPs. */
	if (srq)
		remember_srq(srq, is_basic ? asked->max_wr : 0);
	else
		explain_create_srq(call, asked);
	return srq;
}

struct ibv_srq *wrap_ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct ibv_srq_attr asked = attr->attr;
	struct ibv_srq *srq = REAL(ibv_create_srq)(pd, attr);

	if (!find_context(pd->context))
		return srq;
	return created_srq(CALL("ibv_create_srq", pd->context, CALLER, 0), srq, &asked, true);
}

static struct ibv_srq *create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	struct ibv_srq_attr asked = attr->attr;

	return created_srq(CALL("ibv_create_srq_ex", context, INLINE_CALLER, 0),
			   find_context(context)->real.create_srq_ex(context, attr), &asked,
			   !(attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE) ||
			   attr->srq_type == IBV_SRQT_BASIC);
}

void hook_queues(struct verbs_context *context, struct verbs_context *real)
{
	real->create_qp_ex = context->create_qp_ex;
	context->create_qp_ex = create_qp_ex;
	real->create_srq_ex = context->create_srq_ex;
	context->create_srq_ex = create_srq_ex;
}
