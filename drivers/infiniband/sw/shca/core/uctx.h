/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * User contexts: their owners, run queues, descriptors and post-mortems.
 */
#ifndef SHCA_UCTX_H
#define SHCA_UCTX_H

#include <linux/idr.h>
#include <linux/kfifo.h>

#include "core/command.h"

/**
 * struct shca_uctx - a user context
 * @obj: the device object, whose number is the uid
 * @owner: the process that opened the context
 * @check: the check that covers the context, with a reference, or NULL
 * @late_write: the WRITE that @check keeps from the CPU, or NULL if it keeps none in this context
 * @nr_checked_qps: how many QPs the context has created under @check
 * @nr_objects: how many objects of each type the context has
 * @is_closing: the program has closed the context, and its remaining objects are being destroyed
 * @caps: the context's privileges, a mask of MLX5_UCTX_CAP_* bits
 * @qps: the context's QPs, which the adapter's lock guards
 * @run_queues: the run queues for the context's QPs
 * @blocks: the pages of descriptors, indexed by shca_block_index(); kept until the context is gone
 * @qp_slots: allocates the slots for QP, SQ and RQ descriptors
 * @cq_slots: allocates the slots for CQ descriptors
 * @lost: the number of post-mortems dropped from @post_mortems since it was last read
 * @post_mortems: the most recent unread post-mortems
 *
 * Every object of a context depends on the context, and so cannot outlive it.
 */
struct shca_uctx {
	struct shca_obj obj;
	struct shca_owner owner;
	struct shca_check *check;
	struct shca_late_write *late_write;
	u32 nr_checked_qps;
	u32 nr_objects[SHCA_NUM_OBJ_TYPES];
	bool is_closing;
	u32 caps;
	struct list_head qps;
	struct shca_run_queue run_queues[SHCA_NUM_TURNS];
	struct xarray blocks;
	struct ida qp_slots;
	struct ida cq_slots;
	u32 lost;
	DECLARE_KFIFO(post_mortems, struct shca_post_mortem, 16);
};

/* Returns the context that owns @obj, which must not be a kernel object. */
static inline struct shca_uctx *shca_uctx_of(const struct shca_obj *obj)
{
	return container_of(obj->subject.owner, struct shca_uctx, owner);
}

/* Returns the context that issues @cmd, or NULL for the kernel. */
static inline struct shca_uctx *shca_issuing_uctx(const struct shca_command *cmd)
{
	struct shca_obj *obj = shca_obj_find(cmd->hca, SHCA_OBJ_UCTX, cmd->uid);

	return obj ? container_of(obj, struct shca_uctx, obj) : NULL;
}

/* The index in &shca_uctx.blocks of the page that holds a block of descriptors */
#define shca_block_index(kind, block) (SHCA_NUM_DESCRIPTOR_KINDS * (unsigned long)(block) + (kind))

/* uctx.c */
extern const struct shca_class shca_uctx_class;
shca_handler_fn shca_create_uctx;
shca_handler_fn shca_read_post_mortem;
void shca_add_post_mortem(const struct shca_obj *qp, struct shca_post_mortem record);

/* descriptor.c */
enum shca_syndrome shca_alloc_descriptors(struct shca_command *cmd, struct ida *slots,
					  u32 first_kind, u32 count, struct shca_descriptor **descs,
					  u32 *slot);

#endif /* SHCA_UCTX_H */
