// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The events of an outage, which only the contexts of one check may see. ib_dispatch_event() would
 * pass them to every user of the device.
 */
#include "diag/check.h"
#include "diag/fault.h"
#include "verbs/verbs.h"

static u32 outages_of(const struct shca_ib_dev *dev, const struct shca_ib_ucontext *context)
{
	return shca_outages(shca_hca_log(dev->hca), context->check);
}

/* Lists a new context if a check covers the current process. Returns 0 or -ENOMEM. */
int shca_ib_watch_outages(struct shca_ib_ucontext *context)
{
	struct shca_ib_dev *dev = to_sdev(context->ibucontext.device);
	int err;

	context->check = shca_current_check();
	if (!context->check)
		return 0;

	/* The allocation can wait for the caller's memory cgroup, so do not hold outage_lock. */
	context->known_outages = outages_of(dev, context);
	err = xa_err(xa_store(&dev->checked_contexts, (unsigned long)&context->ibucontext, context,
			      SHCA_GFP_CALLER));
	/* An outage that has begun meanwhile was announced without this context. */
	if (!err && READ_ONCE(context->known_outages) != outages_of(dev, context))
		queue_work(system_dfl_wq, &dev->outage_work);
	return err;
}

void shca_ib_unwatch_outages(struct shca_ib_ucontext *context)
{
	struct shca_ib_dev *dev = to_sdev(context->ibucontext.device);

	if (!context->check)
		return;

	guard(mutex)(&dev->outage_lock);
	xa_erase(&dev->checked_contexts, (unsigned long)&context->ibucontext);
}

/* Passes the new outages of a context to @handler, if the handler belongs to a checked context. */
static void announce_to(struct ib_event_handler *handler)
{
	struct shca_ib_dev *dev = to_sdev(handler->device);
	struct ib_event event = { .device = &dev->ibdev };
	const struct shca_ib_ucontext *context;
	struct ib_uobject file;
	unsigned int port;

	if (!shca_peek_event_file(handler, &file))
		return;
	context = xa_load(&dev->checked_contexts, (unsigned long)file.context);
	if (!context || context->ibucontext.ufile != file.ufile)
		return;

	for (port = 0; port <= dev->ibdev.phys_port_cnt; port++) {
		if (!(context->new_outages & BIT(port)))
			continue;
		event.event = port ? IB_EVENT_PORT_ERR : IB_EVENT_DEVICE_FATAL;
		event.element.port_num = port;
		handler->handler(handler, &event);
	}
}

static void shca_ib_announce_outages(struct work_struct *work)
{
	struct shca_ib_dev *dev = container_of(work, struct shca_ib_dev, outage_work);
	struct shca_ib_ucontext *context;
	unsigned long address;

	guard(mutex)(&dev->outage_lock);

	xa_for_each(&dev->checked_contexts, address, context) {
		context->new_outages = outages_of(dev, context) & ~context->known_outages;
		context->known_outages |= context->new_outages;
		cond_resched();
	}
	shca_visit_event_handlers(&dev->ibdev, announce_to);
}

void shca_ib_outages_init(struct shca_ib_dev *dev)
{
	mutex_init(&dev->outage_lock);
	xa_init_flags(&dev->checked_contexts, XA_FLAGS_ACCOUNT);
	INIT_WORK(&dev->outage_work, shca_ib_announce_outages);
}

/* Returns whether an outage hides @port from the current process. */
bool shca_ib_is_cut_off(const struct shca_ib_dev *dev, u32 port)
{
	return shca_faults_may_exist() &&
	       shca_cuts_off(shca_outages(shca_hca_log(dev->hca), shca_current_check()), port);
}
