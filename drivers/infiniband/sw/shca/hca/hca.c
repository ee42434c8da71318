// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The life of an adapter, and its interrupt line.
 */
#include <linux/slab.h>

#include "fabric/switch.h"
#include "hca/hca.h"
#include "hca/qp.h"
#include "hca/uar.h"

struct workqueue_struct *shca_wq;

/* Shows lockdep the order of a doorbell's fault, whether or not one ever happens. */
static void prime_lockdep(void)
{
	static struct shca_qp qp;

	if (!IS_ENABLED(CONFIG_LOCKDEP) || !current->mm)
		return;

	shca_qp_init_locks(&qp);
	mmap_read_lock(current->mm);
	shca_qp_lock(&qp);
	shca_qp_unlock(&qp);
	mmap_read_unlock(current->mm);
}

int shca_hca_module_init(void)
{
	int err;

	prime_lockdep();
	shca_wq = alloc_workqueue("shca", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!shca_wq)
		return -ENOMEM;

	err = shca_poller_module_init();
	if (err)
		destroy_workqueue(shca_wq);
	return err;
}

void shca_hca_module_exit(void)
{
	shca_poller_module_exit();
	destroy_workqueue(shca_wq);
}

/* Creates adapter number @index, and cables it to the switch. */
struct shca_hca *shca_hca_create(unsigned int index, const struct shca_engine *engine)
{
	struct shca_hca *hca;
	unsigned int type;

	hca = kzalloc(sizeof(*hca), GFP_KERNEL);
	if (!hca)
		return NULL;

	hca->engine = engine;
	hca->guid = SHCA_GUID_BASE | (index + 1) << 8;
	snprintf(hca->log.name, sizeof(hca->log.name), "shca%u", index);
	mutex_init(&hca->lock);
	for (type = 0; type < SHCA_NUM_OBJ_TYPES; type++)
		xa_init_flags(&hca->tables[type].objects, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);

	shca_port_init(&hca->port, hca->guid + 1, &hca->log, engine->receive);
	shca_switch_plug(&hca->port, index + 1);
	return hca;
}

void shca_hca_destroy(struct shca_hca *hca)
{
	unsigned int type;

	shca_switch_unplug(&hca->port);
	for (type = 0; type < SHCA_NUM_OBJ_TYPES; type++) {
		WARN_ON(hca->tables[type].count);
		xa_destroy(&hca->tables[type].objects);
	}
	mutex_destroy(&hca->lock);
	kfree(hca);
}

struct shca_log *shca_hca_log(struct shca_hca *hca)
{
	return &hca->log;
}

/* Must be called before the first object is created. */
void shca_hca_listen(struct shca_hca *hca, shca_event_fn *handler, void *listener)
{
	hca->event_handler = handler;
	hca->listener = listener;
}

/* Raises an event about the CQ, SRQ or QP that has @number. */
void shca_hca_raise(struct shca_hca *hca, enum mlx5_event type, u32 number)
{
	struct mlx5_eqe eqe = { .type = type };

	switch (type) {
	case MLX5_EVENT_TYPE_COMP:
		eqe.data.comp.cqn = cpu_to_be32(number);
		break;
	case MLX5_EVENT_TYPE_CQ_ERROR:
		eqe.data.cq_err.cqn = cpu_to_be32(number);
		eqe.data.cq_err.syndrome = MLX5_CQ_ERROR_SYNDROME_CQ_OVERRUN;
		break;
	default:
		eqe.data.qp_srq.qp_srq_n = cpu_to_be32(number);
		break;
	}
	hca->event_handler(hca->listener, &eqe);
}
