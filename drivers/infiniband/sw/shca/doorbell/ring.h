/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Ringing one queue. This is inline, because every trapped doorbell does it.
 */
#ifndef SHCA_RING_H
#define SHCA_RING_H

#include "doorbell/store.h"
#include "doorbell/uar.h"

/* The size of a send doorbell (BlueFlame) register, which can hold a copy of a WQE */
#define SHCA_REGISTER_SIZE	0x100

/* The offset of the register for send queues without a doorbell record */
#define SHCA_RECORDLESS_DOORBELL	0x600

void shca_doorbell_without_record(struct shca_uar *uar, struct shca_store store);
void shca_doorbell_arm(struct shca_uar *uar, struct shca_store store);
void shca_doorbell_scan(struct shca_uar *uar);
void shca_remember_queue(struct shca_uar *uar, u32 index);

/*
 * Rings @queue, which has the shca_queue_index() @index, and drops the caller's reference. Returns
 * whether the queue had work. A hint can name any queue of the adapter, so a queue that is not
 * attached to @uar is ignored.
 */
static __always_inline bool shca_ring_and_put(struct shca_uar *uar, struct shca_obj *queue,
					      u32 index, bool polling)
{
	const struct shca_doorbell *doorbell = queue->doorbell;
	bool busy = doorbell && doorbell->uar == &uar->base && doorbell->ring(queue, polling);

	if (likely(busy)) {
		/* Have the next scan ring the queue again, as it may have work left over. */
		shca_scan_forget(doorbell->scan);
		if (READ_ONCE(uar->latest) != index)
			shca_remember_queue(uar, index);
	}
	shca_obj_put(queue);
	return busy;
}

/* The value of a send doorbell ends with the QP number and the WQE's size. */
static inline u32 shca_hinted_qpn(__be64 value)
{
	return lower_32_bits(be64_to_cpu(value)) >> MLX5_WQE_CTRL_QPN_SHIFT;
}

/* Handles a trapped @store to a send doorbell register. */
static __always_inline void shca_doorbell_send(struct shca_uar *uar, struct shca_store store)
{
	u32 qpn = shca_hinted_qpn(store.value);
	struct shca_obj *qp;

	qp = likely(store.has_value) ? shca_obj_get(uar->base.obj.hca, SHCA_OBJ_QP, qpn) : NULL;
	if (unlikely(!qp || !shca_ring_and_put(uar, qp, shca_queue_index(SHCA_OBJ_QP, qpn), false)))
		shca_doorbell_scan(uar);
}

#endif /* SHCA_RING_H */
