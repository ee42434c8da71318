/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Completion queues.
 */
#ifndef SHCA_CQ_H
#define SHCA_CQ_H

#include <linux/hrtimer.h>

#include "core/span.h"
#include "queue/doorbell.h"

enum shca_cq_arm {
	SHCA_CQ_DISARMED,
	SHCA_CQ_ARMED_SOLICITED,
	SHCA_CQ_ARMED,
};

/**
 * struct shca_cq - a completion queue
 * @obj: the device object
 * @dbrec: the doorbell record, which holds the consumer index and the arm request
 * @doorbell: the doorbell that a user program rings to arm the CQ
 * @eqn: the number of the CQ's event queue. All event queues lead to the same handler.
 * @desc_slot: the slot of the CQ's descriptor, if the CQ is watched
 * @ignore_overrun: the device writes CQEs without checking the consumer index
 * @timer: expires at the end of the moderation period, and only queues @work
 * @work: raises the completion event that moderation has delayed
 * @arm_work: takes the arm request of a kernel consumer, after shca_cq_kick()
 * @lock: protects the members below it
 * @ring: the ring of CQEs
 * @log_size: log2 of the number of entries in @ring
 * @log_stride: log2 of the size of an entry in bytes
 * @period_us: the longest time for which moderation delays an event; 0 disables moderation
 * @max_count: moderation stops delaying an event when this many CQEs have been written since the
 *	previous event
 * @produced: the producer index, which counts the CQEs written so far
 * @solicited: the value of @produced just after the latest solicited CQE
 * @notified: the value of @produced at the latest completion event
 * @arm: the kind of completion that raises the next event, if any
 * @is_held_back: an event is due, but moderation is delaying it
 * @overrun: a CQE has been lost, and the CQ accepts no more CQEs
 */
struct shca_cq {
	struct shca_obj obj;
	__be32 *dbrec;
	struct shca_doorbell doorbell;
	u32 eqn;
	u32 desc_slot;
	bool ignore_overrun;
	struct hrtimer timer;
	struct work_struct work;
	struct work_struct arm_work;

	spinlock_t lock; /* an innermost lock; see "Locking" in core/adapter.h */
	struct shca_mem ring;
	u8 log_size;
	u8 log_stride;
	u16 period_us;
	u16 max_count;
	u32 produced;
	u32 solicited;
	u32 notified;
	enum shca_cq_arm arm;
	bool is_held_back;
	bool overrun;
};

#define shca_to_cq(p)	container_of(p, struct shca_cq, obj)

void __shca_cq_publish(const struct shca_cq *cq);

/* Copies the CQ's state to its descriptor, if the CQ is watched. The caller holds the CQ's lock. */
static inline void shca_cq_publish(const struct shca_cq *cq)
{
	if (unlikely(cq->obj.desc))
		__shca_cq_publish(cq);
}

/* Whether the CQ's entries have 128 bytes. Without the CQ's lock, a resize can change this. */
static inline bool shca_cq_is_wide(const struct shca_cq *cq)
{
	return BIT(READ_ONCE(cq->log_stride)) > sizeof(struct mlx5_cqe64);
}

/* cq_command.c */
extern const struct shca_class shca_cq_class;
shca_handler_fn shca_create_cq;
shca_handler_fn shca_modify_cq;
shca_handler_fn shca_query_cq;
shca_handler_fn shca_watch_cq;

/* cq.c */
void shca_cq_start(struct shca_cq *cq);
void shca_cq_kick(struct shca_cq *cq);
bool shca_cq_swap_ring(struct shca_cq *cq, struct shca_mem *ring, u8 log_size, u8 log_stride);
bool __shca_cq_push(struct shca_cq *cq, const struct mlx5_cqe64 *cqe, const void *data64,
		    bool solicited);
u32 shca_cq_unpolled(struct shca_cq *cq);
void shca_cq_count_unpolled(struct shca_cq *cq, struct shca_post_mortem *record);
shca_ring_fn shca_cq_ring;

/* Adds a completion, or returns false if the CQ has overrun. */
static inline bool shca_cq_push(struct shca_cq *cq, const struct mlx5_cqe64 *cqe, bool solicited)
{
	return __shca_cq_push(cq, cqe, NULL, solicited);
}

#endif /* SHCA_CQ_H */
