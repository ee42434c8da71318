// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What both ends of the mailbox must agree on, beyond the layouts in ifc.h.
 */
#include <linux/unaligned.h>

#include "ifc.h"

const char * const shca_obj_names[SHCA_NUM_OBJ_TYPES] = {
	[SHCA_OBJ_UCTX]	= "uctx",
	[SHCA_OBJ_UAR]	= "uar",
	[SHCA_OBJ_PD]	= "pd",
	[SHCA_OBJ_UMEM]	= "umem",
	[SHCA_OBJ_MKEY]	= "mkey",
	[SHCA_OBJ_CQ]	= "cq",
	[SHCA_OBJ_SRQ]	= "srq",
	[SHCA_OBJ_QP]	= "qp",
};

/*
 * Byte offsets, in each create command, of the members of struct
 * shca_queue_mem. The kernel's header marks several of them as reserved. On
 * hardware CREATE_SRQ has none, so it borrows the places of CREATE_XRC_SRQ.
 */
static const struct queue_layout {
	u16 ring_offset;
	u16 ring_umem;
	u16 record_offset;
	u16 record_umem;
} queue_layouts[SHCA_NUM_OBJ_TYPES] = {
	[SHCA_OBJ_CQ] = {
		.ring_offset	= MLX5_BYTE_OFF(create_cq_in, reserved_at_280),
		.ring_umem	= MLX5_BYTE_OFF(create_cq_in, reserved_at_280) + 8,
		.record_offset	= MLX5_BYTE_OFF(create_cq_in, cq_context.dbr_addr),
		.record_umem	= MLX5_BYTE_OFF(create_cq_in, cq_context) + 4,
	},
	[SHCA_OBJ_SRQ] = {
		.ring_offset	= MLX5_BYTE_OFF(create_srq_in, reserved_at_280),
		.ring_umem	= MLX5_BYTE_OFF(create_srq_in, reserved_at_280) + 8,
		.record_offset	= MLX5_BYTE_OFF(create_srq_in, srq_context_entry.dbr_addr),
		.record_umem	= MLX5_BYTE_OFF(create_srq_in, srq_context_entry) + 12,
	},
	[SHCA_OBJ_QP] = {
		.ring_offset	= MLX5_BYTE_OFF(create_qp_in, qpc) + MLX5_ST_SZ_BYTES(qpc),
		.ring_umem	= MLX5_BYTE_OFF(create_qp_in, qpc) + MLX5_ST_SZ_BYTES(qpc) + 8,
		.record_offset	= MLX5_BYTE_OFF(create_qp_in, qpc.dbr_addr),
		.record_umem	= MLX5_BYTE_OFF(create_qp_in, qpc) + MLX5_ST_SZ_BYTES(qpc) - 4,
	},
};

void shca_queue_mem_get(enum shca_obj_type type, const void *in, struct shca_queue_mem *mem)
{
	const struct queue_layout *at = &queue_layouts[type];

	mem->ring_offset = get_unaligned_be64(in + at->ring_offset);
	mem->ring_umem = get_unaligned_be32(in + at->ring_umem);
	mem->record_offset = get_unaligned_be64(in + at->record_offset);
	mem->record_umem = get_unaligned_be32(in + at->record_umem);
}

void shca_queue_mem_set(enum shca_obj_type type, void *in, const struct shca_queue_mem *mem)
{
	const struct queue_layout *at = &queue_layouts[type];

	put_unaligned_be64(mem->ring_offset, in + at->ring_offset);
	put_unaligned_be32(mem->ring_umem, in + at->ring_umem);
	put_unaligned_be64(mem->record_offset, in + at->record_offset);
	put_unaligned_be32(mem->record_umem, in + at->record_umem);
}
