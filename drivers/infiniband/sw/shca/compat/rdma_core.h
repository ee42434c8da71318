/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * All code that relies on internals of the RDMA core.
 *
 * The core does not guarantee any of this behavior to drivers, so check each function when porting
 * to a new kernel.
 */
#ifndef SHCA_RDMA_CORE_H
#define SHCA_RDMA_CORE_H

#include <linux/uaccess.h>
#include <rdma/ib_umem.h>
#include <rdma/uverbs_ioctl.h>

#include "compat/compat.h"

/*
 * Returns whether the core has committed a new handle. Until the handle is on its context's list,
 * the core may still abort the creation.
 */
static inline bool shca_uobject_is_committed(const struct ib_uobject *uobject)
{
	return uobject && !list_empty(&uobject->list);
}

/* Returns whether the core may be cleaning up a closed context. Such calls carry no attributes. */
static inline bool shca_call_is_cleanup(struct ib_udata *udata)
{
	return bitmap_empty(rdma_udata_to_uverbs_attr_bundle(udata)->attr_present,
			    UVERBS_API_ATTR_BKEY_LEN);
}

/*
 * Returns whether the core is destroying a handle because its context is being closed. The handle
 * table and the context's list each hold a reference, and a call from the program holds a third.
 */
static inline bool shca_uobject_is_left_over(const struct ib_uobject *uobject)
{
	return shca_uobject_is_committed(uobject) && kref_read(&uobject->ref) == 2;
}

/* Returns whether the core polls this kernel consumer's CQ from a work item. */
static inline bool shca_cq_is_polled_by_work(const struct ib_cq *cq)
{
	return cq->poll_ctx == IB_POLL_WORKQUEUE || cq->poll_ctx == IB_POLL_UNBOUND_WORKQUEUE;
}

/* Waits for the handlers of all completions that the core has polled so far to return. */
static inline void shca_flush_cq_handlers(struct ib_cq *cq)
{
	if (cq && shca_cq_is_polled_by_work(cq))
		flush_work(&cq->work);
}

static inline const struct net *shca_ibdev_net(const struct ib_device *ibdev)
{
	return read_pnet(&ibdev->coredev.rdma_net);
}

/* Chooses the network namespace of a device that is not registered yet. */
static inline void shca_ibdev_set_net(struct ib_device *ibdev, struct net *net)
{
	write_pnet(&ibdev->coredev.rdma_net, net);
}

typedef void shca_visit_handler_fn(struct ib_event_handler *handler);

/* Calls @visit for each handler of the asynchronous events of @ibdev. */
static inline void shca_visit_event_handlers(struct ib_device *ibdev, shca_visit_handler_fn *visit)
{
	struct ib_event_handler *handler;

	down_read(&ibdev->event_handler_rwsem);
	list_for_each_entry(handler, &ibdev->event_handler_list, list) {
		visit(handler);
		cond_resched();
	}
	up_read(&ibdev->event_handler_rwsem);
}

/*
 * Copies to @file what would be the uverbs handle, if @handler fed a program's file of asynchronous
 * events. For a kernel consumer's handler the copy is garbage, or this returns false. So the caller
 * must compare the copy's pointers with pointers that it knows, and must not follow them.
 */
static inline bool shca_peek_event_file(const struct ib_event_handler *handler,
					struct ib_uobject *file)
{
	/* The layout of the core's private struct ib_uverbs_async_event_file */
	struct event_file {
		struct ib_uobject uobject;
		struct {
			spinlock_t lock; /* never taken here */
			int is_closed;
			wait_queue_head_t readers;
			struct fasync_struct *signalled;
			struct list_head events;
		} queue;
		struct ib_event_handler handler;
	};
	const void *start = (const void *)handler - offsetof(struct event_file, handler);

	return !copy_from_kernel_nofault(file, start, sizeof(*file));
}

/* rdma_umem_for_each_dma_block() split into two calls, so that another function can run the loop */
#define shca_umem_walk_start	__rdma_umem_block_iter_start

static inline u64 shca_umem_walk_next(struct ib_block_iter *iter)
{
	__rdma_umem_block_iter_next(iter);
	return rdma_block_iter_dma_address(iter);
}

#endif /* SHCA_RDMA_CORE_H */
