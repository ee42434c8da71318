/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Shared receive queues.
 */
#ifndef SHCA_SRQ_H
#define SHCA_SRQ_H

#include "hca/command.h"
#include "hca/rq.h"

/**
 * struct shca_srq - a shared receive queue
 * @obj: the object
 * @lock: guards @rq.taken, @head and @limit
 * @rq: the ring
 * @is_cyclic: entries are taken in ring order, and not by following their links
 * @head: the entry to take next
 * @limit: raise an event when fewer receives than this remain
 */
struct shca_srq {
	struct shca_obj obj;
	spinlock_t lock; /* a leaf */
	struct shca_rq rq;
	bool is_cyclic;
	u16 head;
	u16 limit;
};

extern const struct shca_class shca_srq_class, shca_xrc_srq_class, shca_xrq_class;

shca_handler_fn shca_create_srq;
shca_handler_fn shca_query_srq;
shca_handler_fn shca_arm_srq;
shca_handler_fn shca_create_rmp;
shca_handler_fn shca_query_rmp;
shca_handler_fn shca_modify_rmp;
shca_handler_fn shca_create_xrc_srq;
shca_handler_fn shca_create_xrq;

struct shca_srq *shca_use_any_srq(struct shca_command *cmd, u32 id, const char *field);
enum shca_syndrome shca_srq_take(struct shca_srq *srq, u16 *slot, struct shca_why *why);

#endif /* SHCA_SRQ_H */
