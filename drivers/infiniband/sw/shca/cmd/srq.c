// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * One interface to the commands of every kind of shared receive queue.
 */
#include "cmd/wrapper.h"

/* The context of an XRC SRQ is that of a basic one, with a few more fields. */
static const struct dialect {
	u16 create;
	u16 query;
	u16 arm;
	u16 destroy;
} dialects[] = {
	[SHCA_OBJ_SRQ] = {
		MLX5_CMD_OP_CREATE_SRQ, MLX5_CMD_OP_QUERY_SRQ,
		MLX5_CMD_OP_ARM_RQ, MLX5_CMD_OP_DESTROY_SRQ },
	[SHCA_OBJ_XRC_SRQ] = {
		MLX5_CMD_OP_CREATE_XRC_SRQ, MLX5_CMD_OP_QUERY_XRC_SRQ,
		MLX5_CMD_OP_ARM_XRC_SRQ, MLX5_CMD_OP_DESTROY_XRC_SRQ },
};

static const struct dialect *dialect_of(u32 srqn)
{
	return &dialects[shca_srq_type(srqn)];
}

int shca_cmd_create_srq(struct shca_issuer by, const struct shca_srq_attr *attr,
			const struct shca_queue_mem *mem, u32 *srqn)
{
	MAILBOX(in, create_xrc_srq_in);
	void *ctx = MLX5_ADDR_OF(create_xrc_srq_in, in, xrc_srq_context_entry);
	u16 opcode = dialects[attr->type].create;

	MLX5_SET(xrc_srqc, ctx, pd, attr->pdn);
	MLX5_SET(xrc_srqc, ctx, log_xrc_srq_size, attr->log_size);
	MLX5_SET(xrc_srqc, ctx, log_rq_stride, attr->log_stride - SHCA_LOG_MIN_STRIDE);
	MLX5_SET(xrc_srqc, ctx, wq_signature, attr->has_signatures);
	MLX5_SET(xrc_srqc, ctx, lwm, attr->limit);
	MLX5_SET(xrc_srqc, ctx, xrcd, attr->xrcd);
	MLX5_SET(xrc_srqc, ctx, cqn, attr->cqn);
	MLX5_SET(xrc_srqc, ctx, user_index, attr->user_index);
	shca_queue_mem_set(opcode, in, mem);
	return shca_cmd_run(by, opcode, in, sizeof(in), srqn);
}

/* Fills in what can change, and the sizes. */
int shca_cmd_query_srq(struct shca_issuer by, u32 srqn, struct shca_srq_attr *attr)
{
	MAILBOX(in, query_srq_in);
	MAILBOX(ctx, srqc);
	int err;

	MLX5_SET(query_srq_in, in, srqn, srqn);
	err = shca_cmd_query(by, dialect_of(srqn)->query, in, MLX5_ST_SZ_BYTES(query_srq_out),
			     MLX5_BYTE_OFF(query_srq_out, srq_context_entry), ctx, sizeof(ctx));
	attr->limit = MLX5_GET(srqc, ctx, lwm);
	attr->log_size = MLX5_GET(srqc, ctx, log_srq_size);
	attr->log_stride = MLX5_GET(srqc, ctx, log_rq_stride) + SHCA_LOG_MIN_STRIDE;
	return err;
}

int shca_cmd_arm_srq(struct shca_issuer by, u32 srqn, u16 limit)
{
	MAILBOX(in, arm_rq_in);

	MLX5_SET(arm_rq_in, in, op_mod, MLX5_ARM_RQ_IN_OP_MOD_SRQ);
	MLX5_SET(arm_rq_in, in, srq_number, srqn);
	MLX5_SET(arm_rq_in, in, lwm, limit);
	return shca_cmd_run(by, dialect_of(srqn)->arm, in, sizeof(in), NULL);
}

/* The opcode that destroys a queue */
u16 shca_cmd_srq_destroyer(u32 srqn)
{
	return dialect_of(srqn)->destroy;
}
