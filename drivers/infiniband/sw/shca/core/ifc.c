// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tables and helpers that the provider and the device share, in addition to the layouts in ifc.h.
 */
#include "core/ifc.h"

const u8 shca_verbs_states[MLX5_QP_NUM_STATE] = {
	[MLX5_QP_STATE_RST] = IB_QPS_RESET,	[MLX5_QP_STATE_INIT] = IB_QPS_INIT,
	[MLX5_QP_STATE_RTR] = IB_QPS_RTR,	[MLX5_QP_STATE_RTS] = IB_QPS_RTS,
	[MLX5_QP_STATE_SQD] = IB_QPS_SQD,	[MLX5_QP_STATE_SQ_DRAINING] = IB_QPS_SQD,
	[MLX5_QP_STATE_SQER] = IB_QPS_SQE,	[MLX5_QP_STATE_ERR] = IB_QPS_ERR,
};

const u16 shca_bsf_block_sizes[] = { [1] = 512, [2] = 520, [3] = 4096, [4] = 4160, [6] = 4048 };

const char * const shca_obj_names[SHCA_NUM_OBJ_TYPES] = {
	[SHCA_OBJ_UCTX]			= "uctx",
	[SHCA_OBJ_UAR]			= "uar",
	[SHCA_OBJ_PD]			= "pd",
	[SHCA_OBJ_UMEM]			= "umem",
	[SHCA_OBJ_MKEY]			= "mkey",
	[SHCA_OBJ_CQ]			= "cq",
	[SHCA_OBJ_SRQ]			= "srq",
	[SHCA_OBJ_QP]			= "qp",
	[SHCA_OBJ_XRC_SRQ]		= "xrc_srq",
	[SHCA_OBJ_XRQ]			= "xrq",
	[SHCA_OBJ_DCT]			= "dct",
	[SHCA_OBJ_XRCD]			= "xrcd",
	[SHCA_OBJ_RESERVED_QPN]		= "reserved_qpn",
	[SHCA_OBJ_MCG]			= "mcg",
	[SHCA_OBJ_Q_COUNTER]		= "q_counter",
	[SHCA_OBJ_TRANSPORT_DOMAIN]	= "transport_domain",
	[SHCA_OBJ_TIS]			= "tis",
	[SHCA_OBJ_SQ]			= "sq",
	[SHCA_OBJ_RQ]			= "rq",
	[SHCA_OBJ_RQT]			= "rqt",
	[SHCA_OBJ_TIR]			= "tir",
	[SHCA_OBJ_FLOW_TABLE]		= "flow_table",
	[SHCA_OBJ_FLOW_GROUP]		= "flow_group",
	[SHCA_OBJ_FLOW_ENTRY]		= "flow_entry",
	[SHCA_OBJ_FLOW_COUNTER]		= "flow_counter",
	[SHCA_OBJ_REFORMAT]		= "reformat",
	[SHCA_OBJ_MODIFY_HEADER]	= "modify_header",
	[SHCA_OBJ_SCHED_ELEMENT]	= "sched_element",
	[SHCA_OBJ_VXLAN_PORT]		= "vxlan_port",
	[SHCA_OBJ_L2_ENTRY]		= "l2_entry",
	[SHCA_OBJ_PSV]			= "psv",
	[SHCA_OBJ_MEMIC]		= "memic",
	[SHCA_OBJ_FLOW]			= "flow",
	[SHCA_OBJ_RATE_LIMIT]		= "rate_limit",
};

#define IN_WQ(offset, field)	((offset) + MLX5_BYTE_OFF(wq, field))
#define WQ_AT(...) \
	.ring_offset	= IN_WQ(MLX5_BYTE_OFF(__VA_ARGS__), wq_umem_offset), \
	.ring_umem	= IN_WQ(MLX5_BYTE_OFF(__VA_ARGS__), wq_umem_id), \
	.dbrec_offset	= IN_WQ(MLX5_BYTE_OFF(__VA_ARGS__), dbr_addr), \
	.dbrec_umem	= IN_WQ(MLX5_BYTE_OFF(__VA_ARGS__), dbr_umem_id)

#define LIKE_XRC_SRQ \
	.ring_offset	= MLX5_BYTE_OFF(create_srq_in, reserved_at_280), \
	.ring_umem	= MLX5_BYTE_OFF(create_srq_in, reserved_at_280) + 8, \
	.dbrec_offset	= MLX5_BYTE_OFF(create_srq_in, srq_context_entry.dbr_addr), \
	.dbrec_umem	= MLX5_BYTE_OFF(create_srq_in, srq_context_entry) + 12

#define LIKE_CQ \
	.ring_offset	= MLX5_BYTE_OFF(create_cq_in, reserved_at_280), \
	.ring_umem	= MLX5_BYTE_OFF(create_cq_in, reserved_at_280) + 8, \
	.dbrec_offset	= MLX5_BYTE_OFF(create_cq_in, cq_context.dbr_addr), \
	.dbrec_umem	= MLX5_BYTE_OFF(create_cq_in, cq_context) + 4

/*
 * The byte offsets of the members of struct shca_queue_mem in each command that sets up a queue's
 * ring. mlx5_ifc.h marks several of these fields as reserved. On hardware CREATE_SRQ has no umem
 * fields, so here it uses the same offsets as CREATE_XRC_SRQ.
 */
static const struct queue_layout {
	u16 opcode;
	u16 ring_offset;
	u16 ring_umem;
	u16 dbrec_offset;
	u16 dbrec_umem;
} queue_layouts[] = {
	{ MLX5_CMD_OP_CREATE_CQ, LIKE_CQ },
	{ MLX5_CMD_OP_MODIFY_CQ, LIKE_CQ },
	{
		.opcode		= MLX5_CMD_OP_CREATE_QP,
		.ring_offset	= MLX5_BYTE_OFF(create_qp_in, qpc) + MLX5_ST_SZ_BYTES(qpc),
		.ring_umem	= MLX5_BYTE_OFF(create_qp_in, qpc) + MLX5_ST_SZ_BYTES(qpc) + 8,
		.dbrec_offset	= MLX5_BYTE_OFF(create_qp_in, qpc.dbr_addr),
		.dbrec_umem	= MLX5_BYTE_OFF(create_qp_in, qpc) + MLX5_ST_SZ_BYTES(qpc) - 4,
	},
	{ MLX5_CMD_OP_CREATE_SRQ, LIKE_XRC_SRQ },
	{ MLX5_CMD_OP_CREATE_XRC_SRQ, LIKE_XRC_SRQ },
	{ MLX5_CMD_OP_CREATE_RMP, WQ_AT(create_rmp_in, ctx.wq) },
	{ MLX5_CMD_OP_CREATE_XRQ, WQ_AT(create_xrq_in, xrq_context.wq) },
	{ MLX5_CMD_OP_CREATE_SQ, WQ_AT(create_sq_in, ctx.wq) },
	{ MLX5_CMD_OP_CREATE_RQ, WQ_AT(create_rq_in, ctx.wq) },
};

/* @opcode must be listed in queue_layouts[]. */
static const struct queue_layout *layout_of(u16 opcode)
{
	const struct queue_layout *layout = queue_layouts;

	while (layout->opcode != opcode)
		layout++;
	return layout;
}

/* Reads the location of a queue's ring and doorbell record from the command @in. */
void shca_queue_mem_get(u16 opcode, const void *in, struct shca_queue_mem *mem)
{
	const struct queue_layout *at = layout_of(opcode);

	mem->ring_offset = get_unaligned_be64(in + at->ring_offset);
	mem->ring_umem = get_unaligned_be32(in + at->ring_umem);
	mem->dbrec_offset = get_unaligned_be64(in + at->dbrec_offset);
	mem->dbrec_umem = get_unaligned_be32(in + at->dbrec_umem);
}

/* Writes the location of a queue's ring and doorbell record into the command @in. */
void shca_queue_mem_set(u16 opcode, void *in, const struct shca_queue_mem *mem)
{
	const struct queue_layout *at = layout_of(opcode);

	put_unaligned_be64(mem->ring_offset, in + at->ring_offset);
	put_unaligned_be32(mem->ring_umem, in + at->ring_umem);
	put_unaligned_be64(mem->dbrec_offset, in + at->dbrec_offset);
	put_unaligned_be32(mem->dbrec_umem, in + at->dbrec_umem);
}
