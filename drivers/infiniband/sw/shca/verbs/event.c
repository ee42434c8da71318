// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Routing the device's events, which carry a number, to verbs objects.
 */
#include "verbs/verbs.h"

static const struct event_kind {
	u8 hw;
	u8 about;
	enum ib_event_type ib;
} event_kinds[] = {
	{ MLX5_EVENT_TYPE_CQ_ERROR,		SHCA_OBJ_CQ,	IB_EVENT_CQ_ERR },
	{ MLX5_EVENT_TYPE_SRQ_RQ_LIMIT,		SHCA_OBJ_SRQ,	IB_EVENT_SRQ_LIMIT_REACHED },
	{ MLX5_EVENT_TYPE_COMM_EST,		SHCA_OBJ_QP,	IB_EVENT_COMM_EST },
	{ MLX5_EVENT_TYPE_SRQ_LAST_WQE,		SHCA_OBJ_QP,	IB_EVENT_QP_LAST_WQE_REACHED },
	{ MLX5_EVENT_TYPE_WQ_CATAS_ERROR,	SHCA_OBJ_QP,	IB_EVENT_QP_FATAL },
	{ MLX5_EVENT_TYPE_WQ_INVAL_REQ_ERROR,	SHCA_OBJ_QP,	IB_EVENT_QP_REQ_ERR },
	{ MLX5_EVENT_TYPE_WQ_ACCESS_ERROR,	SHCA_OBJ_QP,	IB_EVENT_QP_ACCESS_ERR },
};

static unsigned long route_index(enum shca_obj_type type, u32 number)
{
	return (unsigned long)type << 24 | number;
}

int shca_ib_route(struct ib_device *ibdev, enum shca_obj_type type, u32 number, void *object)
{
	return xa_err(xa_store(&to_sdev(ibdev)->routes, route_index(type, number), object,
			       GFP_KERNEL));
}

/*
 * Call this after the destroy command, so that one that fails loses no event.
 * By then the number may be another object's.
 */
void shca_ib_unroute(struct ib_device *ibdev, enum shca_obj_type type, u32 number, void *object)
{
	xa_cmpxchg(&to_sdev(ibdev)->routes, route_index(type, number), object, NULL, 0);
}

static void notify(struct shca_ib_dev *dev, const struct event_kind *kind, u32 number)
{
	void *object = xa_load(&dev->routes, route_index(kind->about, number));
	struct ib_event event = { .device = &dev->ibdev, .event = kind->ib };
	void (*handler)(struct ib_event *event, void *context);
	void *context;

	if (!object)
		return;

	if (kind->about == SHCA_OBJ_CQ) {
		event.element.cq = object;
		handler = event.element.cq->event_handler;
		context = event.element.cq->cq_context;
	} else if (kind->about == SHCA_OBJ_SRQ) {
		event.element.srq = object;
		handler = event.element.srq->event_handler;
		context = event.element.srq->srq_context;
	} else {
		event.element.qp = object;
		handler = event.element.qp->event_handler;
		context = event.element.qp->qp_context;
	}
	if (handler)
		handler(&event, context);
}

static void dispatch(struct shca_ib_dev *dev, const struct mlx5_eqe *eqe)
{
	const struct event_kind *kind;

	if (eqe->type == MLX5_EVENT_TYPE_COMP) {
		u32 cqn = be32_to_cpu(eqe->data.comp.cqn);
		struct ib_cq *cq = xa_load(&dev->routes, route_index(SHCA_OBJ_CQ, cqn));

		if (cq && cq->comp_handler)
			cq->comp_handler(cq, cq->cq_context);
		return;
	}

	for (kind = event_kinds; kind < event_kinds + ARRAY_SIZE(event_kinds); kind++)
		if (kind->hw == eqe->type)
			notify(dev, kind, be32_to_cpu(kind->about == SHCA_OBJ_CQ ?
						      eqe->data.cq_err.cqn :
						      eqe->data.qp_srq.qp_srq_n));
}

void shca_ib_event(void *listener, const struct mlx5_eqe *eqe)
{
	struct shca_ib_dev *dev = listener;

	/* The core frees an object as soon as it has been unrouted. */
	xa_lock(&dev->routes);
	dispatch(dev, eqe);
	xa_unlock(&dev->routes);
}
