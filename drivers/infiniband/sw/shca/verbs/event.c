// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Event delivery. A device event identifies its object only by number, so the provider keeps a
 * route from each number to the verbs object and the DEVX subscribers.
 */
#include "core/workqueue.h"
#include "verbs/verbs.h"

/*
 * The events that concern an object. QP events are listed in the order in which they can occur,
 * because shca_ib_qp_event_work() delivers pending events in the order of this table.
 */
static const struct event_kind {
	u8 hw;
	u8 about;
	enum ib_event_type ib;
} event_kinds[] = {
	{ MLX5_EVENT_TYPE_COMP,			SHCA_OBJ_CQ },
	{ MLX5_EVENT_TYPE_CQ_ERROR,		SHCA_OBJ_CQ,	IB_EVENT_CQ_ERR },
	{ MLX5_EVENT_TYPE_SRQ_RQ_LIMIT,		SHCA_OBJ_SRQ,	IB_EVENT_SRQ_LIMIT_REACHED },
	{ MLX5_EVENT_TYPE_SRQ_CATAS_ERROR,	SHCA_OBJ_SRQ,	IB_EVENT_SRQ_ERR },
	{ MLX5_EVENT_TYPE_DCT_KEY_VIOLATION,	SHCA_OBJ_DCT },
	{ MLX5_EVENT_TYPE_DCT_DRAINED,		SHCA_OBJ_DCT },
	{ MLX5_EVENT_TYPE_PATH_MIG,		SHCA_OBJ_QP,	IB_EVENT_PATH_MIG },
	{ MLX5_EVENT_TYPE_PATH_MIG_FAILED,	SHCA_OBJ_QP,	IB_EVENT_PATH_MIG_ERR },
	{ MLX5_EVENT_TYPE_COMM_EST,		SHCA_OBJ_QP,	IB_EVENT_COMM_EST },
	{ MLX5_EVENT_TYPE_SQ_DRAINED,		SHCA_OBJ_QP,	IB_EVENT_SQ_DRAINED },
	{ MLX5_EVENT_TYPE_WQ_CATAS_ERROR,	SHCA_OBJ_QP,	IB_EVENT_QP_FATAL },
	{ MLX5_EVENT_TYPE_WQ_INVAL_REQ_ERROR,	SHCA_OBJ_QP,	IB_EVENT_QP_REQ_ERR },
	{ MLX5_EVENT_TYPE_WQ_ACCESS_ERROR,	SHCA_OBJ_QP,	IB_EVENT_QP_ACCESS_ERR },
	{ MLX5_EVENT_TYPE_SRQ_LAST_WQE,		SHCA_OBJ_QP,	IB_EVENT_QP_LAST_WQE_REACHED },
};

static unsigned long route_index(struct shca_name name)
{
	return (unsigned long)name.type << 24 | name.id;
}

/**
 * shca_ib_route() - add the route for a new device object
 * @ibdev: the RDMA device
 * @route: the route to initialize. It can be passed to shca_ib_undo() even if this function fails.
 * @type: the object's type
 * @id: the object's number
 * @verbs: the struct ib_cq, ib_srq or ib_qp that receives the object's events, or NULL
 * @uobject: the object's uverbs handle, or NULL. Every handle type of the RDMA core begins with a
 *	struct ib_uobject.
 *
 * Return: 0 or -ENOMEM.
 */
int shca_ib_route(struct ib_device *ibdev, struct shca_ib_route *route, enum shca_obj_type type,
		  u32 id, void *verbs, void *uobject)
{
	*route = (struct shca_ib_route) { { type, id }, verbs, uobject };
	INIT_LIST_HEAD(&route->subscriptions);
	return xa_err(xa_store(&to_sdev(ibdev)->routes, route_index(route->name), route,
			       SHCA_GFP_CALLER));
}

/*
 * Runs the destroy command, and then removes the object's route. In this order no event is lost if
 * the device refuses the command.
 */
int shca_ib_undo(struct ib_device *ibdev, struct shca_issuer by, struct shca_ib_route *route,
		 struct shca_destroy_cmd *destroy_cmd)
{
	struct xarray *routes = &to_sdev(ibdev)->routes;
	int err;

	WRITE_ONCE(route->is_dying, true);
	err = shca_cmd_run_destroy(by, destroy_cmd);
	if (err) {
		WRITE_ONCE(route->is_dying, false);
		return err;
	}

	xa_lock(routes);
	/* A new object may already have reused the number, so remove only this route. */
	__xa_cmpxchg(routes, route_index(route->name), route, NULL, 0);
	shca_ib_unsubscribe_all(&route->subscriptions);
	xa_unlock(routes);
	return 0;
}

/* Destroys an object with the command @opcode, and then removes the object's route. */
int shca_ib_destroy(struct ib_device *ibdev, struct shca_issuer by, struct shca_ib_route *route,
		    u16 opcode)
{
	struct shca_destroy_cmd destroy_cmd;

	shca_destroy_cmd_init(&destroy_cmd, opcode, route->name.id);
	return shca_ib_undo(ibdev, by, route, &destroy_cmd);
}

/* The RDMA core gives a WQ its handle only after the provider has created the WQ. */
static struct ib_wq *wq_of(const struct shca_ib_route *route)
{
	return route->name.type == SHCA_OBJ_RQ && !route->uobject ? route->verbs : NULL;
}

static struct ib_uobject *handle_of(const struct shca_ib_route *route)
{
	return wq_of(route) ? (void *)READ_ONCE(wq_of(route)->uobject) : route->uobject;
}

/*
 * Returns whether a DEVX command may make another object depend on the object @name.
 *
 * The RDMA core can abort a creation until it has put the new handle on the context's list, and it
 * warns if the object then cannot be destroyed. Until that point, a thread that has guessed the
 * object's number must not be able to use the object in a DEVX command.
 */
bool shca_ib_was_granted(void *listener, struct shca_name name)
{
	struct shca_ib_dev *dev = listener;
	const struct shca_ib_route *route;
	bool granted;

	xa_lock(&dev->routes);
	route = xa_load(&dev->routes, route_index(name));
	granted = route && !READ_ONCE(route->is_dying) &&
		  shca_uobject_is_committed(handle_of(route));
	xa_unlock(&dev->routes);
	return granted;
}

static void notify(struct shca_ib_dev *dev, const struct event_kind *kind, void *verbs)
{
	struct ib_event event = { .device = &dev->ibdev, .event = kind->ib };
	void (*handler)(struct ib_event *event, void *context);
	void *context;

	if (kind->about == SHCA_OBJ_CQ) {
		event.element.cq = verbs;
		handler = event.element.cq->event_handler;
		context = event.element.cq->cq_context;
	} else if (kind->about == SHCA_OBJ_SRQ) {
		event.element.srq = verbs;
		handler = event.element.srq->event_handler;
		context = event.element.srq->srq_context;
	} else {
		event.element.qp = verbs;
		handler = event.element.qp->event_handler;
		context = event.element.qp->qp_context;
	}
	if (handler)
		handler(&event, context);
}

/*
 * The device holds its locks here. With softirqs off, a post by the handler only wakes a worker. On
 * PREEMPT_RT every post does, and disabling softirqs would take a lock in the wrong order.
 */
static void notify_now(struct shca_ib_dev *dev, const struct event_kind *kind, void *verbs)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_bh_disable();
	notify(dev, kind, verbs);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_bh_enable();
}

/* The only event of a WQ is its failure. */
static void notify_wq(struct shca_ib_dev *dev, struct ib_wq *wq)
{
	struct ib_event event = { &dev->ibdev, .element.wq = wq, .event = IB_EVENT_WQ_FATAL };

	if (shca_uobject_is_committed((void *)READ_ONCE(wq->uobject)))
		wq->event_handler(&event, wq->wq_context);
}

/* Defers the event to a worker, because the event handler of a kernel QP is allowed to sleep. */
static void notify_later(struct shca_ib_qp *qp, const struct event_kind *kind)
{
	set_bit(kind - event_kinds, &qp->kernel->events);
	queue_work(shca_event_wq, &qp->kernel->event_work);
}

/* Delivers the pending events of a kernel QP to the consumer's event handler. */
void shca_ib_qp_event_work(struct work_struct *work)
{
	struct shca_ib_kernel_qp *kernel = container_of(work, struct shca_ib_kernel_qp, event_work);
	struct ib_qp *ibqp = &kernel->qp->ibqp;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(event_kinds); i++)
		if (test_and_clear_bit(i, &kernel->events))
			notify(to_sdev(ibqp->device), &event_kinds[i], ibqp);
}

/*
 * Calls the completion handler of a CQ. A kernel handler that schedules NAPI or irq_poll must run
 * in a softirq, so it is deferred; a late call is harmless after the consumer has stopped polling.
 * The RDMA core's handlers that queue a work item are called directly. They need no softirq, and
 * must not run after the core has cancelled that work item.
 */
static void complete_cq(struct ib_cq *cq)
{
	if (to_scq(cq)->queue.buffer && !shca_cq_is_polled_by_work(cq))
		queue_work(system_bh_wq, &to_scq(cq)->interrupt);
	else if (cq->comp_handler)
		cq->comp_handler(cq, cq->cq_context);
}

static const struct event_kind *kind_of(u16 type)
{
	const struct event_kind *kind;

	for (kind = event_kinds; kind < event_kinds + ARRAY_SIZE(event_kinds); kind++)
		if (kind->hw == type)
			return kind;
	return NULL;
}

static u32 number_in(const struct mlx5_eqe *eqe)
{
	if (eqe->type == MLX5_EVENT_TYPE_COMP)
		return be32_to_cpu(eqe->data.comp.cqn);
	if (eqe->type == MLX5_EVENT_TYPE_CQ_ERROR)
		return be32_to_cpu(eqe->data.cq_err.cqn);
	return be32_to_cpu(eqe->data.qp_srq.qp_srq_n);
}

static void dispatch(struct shca_ib_dev *dev, const struct mlx5_eqe *eqe)
{
	const struct event_kind *kind = kind_of(eqe->type);
	struct shca_name name = { kind->about, number_in(eqe) };
	struct shca_ib_route *route;

	if (name.type == SHCA_OBJ_SRQ)
		name.type = shca_srq_type(name.id);
	else if (name.type == SHCA_OBJ_QP)
		name.type = shca_wq_type(name.id);
	route = xa_load(&dev->routes, route_index(name));
	if (!route)
		return;

	shca_ib_publish(&route->subscriptions, eqe);
	if (route->verbs && eqe->type == MLX5_EVENT_TYPE_COMP)
		complete_cq(route->verbs);
	else if (wq_of(route))
		notify_wq(dev, wq_of(route));
	else if (route->verbs && kind->about == SHCA_OBJ_QP && !route->uobject)
		notify_later(to_sqp((struct ib_qp *)route->verbs), kind);
	else if (route->verbs)
		notify_now(dev, kind, route->verbs);
}

/* The provider's interrupt handler, which the device calls for every event. */
void shca_ib_event(void *listener, const struct mlx5_eqe *eqe)
{
	struct shca_ib_dev *dev = listener;

	/* Hold the lock throughout: the RDMA core frees an object as soon as its route is gone. */
	xa_lock(&dev->routes);
	if (eqe->type != MLX5_EVENT_TYPE_PORT_CHANGE) {
		dispatch(dev, eqe);
	} else if (eqe->sub_type == SHCA_PORT_CHANGE_SUBTYPE_OUTAGE) {
		queue_work(system_dfl_wq, &dev->outage_work);
	} else {
		shca_ib_publish(&dev->subscriptions, eqe);
		shca_ib_port_event(dev, eqe);
	}
	xa_unlock(&dev->routes);
}
