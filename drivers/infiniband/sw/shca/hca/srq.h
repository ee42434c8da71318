/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Shared receive queues.
 */
#ifndef SHCA_SRQ_H
#define SHCA_SRQ_H

#include "hca/command.h"
#include "hca/rq.h"

/**
 * struct shca_srq - a shared receive queue, whose entries form a linked list
 * @obj: the object
 * @lock: guards @rq.taken, @head and @limit
 * @rq: the ring
 * @head: the entry to take next
 * @limit: raise an event when fewer receives than this remain
 */
struct shca_srq {
	struct shca_obj obj;
	spinlock_t lock; /* a leaf */
	struct shca_rq rq;
	u16 head;
	u16 limit;
};

extern const struct shca_class shca_srq_class;

shca_handler_fn shca_create_srq;
shca_handler_fn shca_query_srq;
shca_handler_fn shca_arm_srq;

enum shca_syndrome shca_srq_take(struct shca_srq *srq, u16 *slot, struct shca_why *why);

#endif /* SHCA_SRQ_H */
