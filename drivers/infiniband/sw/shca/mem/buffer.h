/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The local buffers that the WRs of a check have in flight.
 */
#ifndef SHCA_BUFFER_H
#define SHCA_BUFFER_H

#include <linux/interval_tree.h>

#include "diag/check.h"

/**
 * struct shca_user_range - bytes in the address space of a process
 * @mm: the address space; only ever compared
 * @first: the address of the first byte
 * @last: the address of the last byte
 */
struct shca_user_range {
	const struct mm_struct *mm;
	unsigned long first;
	unsigned long last;
};

/**
 * struct shca_buffer - one data segment of a WR in flight
 * @node: in one of the check's trees, if @mm is set
 * @mm: the address space; only ever compared
 * @qp: the QP of the WR; only ever compared
 * @operation: the name of the WR's opcode
 * @qpn: the number of @qp
 * @nr_fences: how many WRs with a fence @qp had posted, up to and including this WR
 * @epoch: the value of the check's epoch when the buffer was added
 * @writes: the WR writes to the buffer, and does not read it
 * @is_overwritten: the device has written to the buffer since it was added
 */
struct shca_buffer {
	struct interval_tree_node node;
	const struct mm_struct *mm;
	const void *qp;
	const char *operation;
	u32 qpn;
	u32 nr_fences;
	u32 epoch;
	bool writes;
	bool is_overwritten;
};

bool shca_buffer_add(struct shca_buffers *buffers, struct shca_buffer *buffer,
		     const struct shca_user_range *range, struct shca_buffer *writer);
void shca_buffer_remove(struct shca_buffers *buffers, struct shca_buffer *buffer);
bool shca_buffer_may_be_overwritten(struct shca_buffers *buffers, const struct shca_buffer *buffer);
bool shca_buffers_use(struct shca_buffers *buffers, const struct shca_user_range *range);
void shca_buffers_begin_write(struct shca_buffers *buffers);
void shca_buffers_end_write(struct shca_buffers *buffers, const struct shca_user_range *range);
void shca_buffers_note_scattered(struct shca_buffers *buffers, const struct shca_user_range *range);

#endif /* SHCA_BUFFER_H */
