// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Typed wrappers for the commands of raw Ethernet.
 */
#include <linux/slab.h>

#include "cmd/eth.h"
#include "core/share.h"

/* The provider's TISs and TIRs are in transport domain 0, which stands for their context. */
int shca_cmd_create_tis(struct shca_issuer by, u32 *tisn)
{
	MAILBOX(in, create_tis_in);

	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_TIS, in, sizeof(in), tisn);
}

static void set_wq(void *wq, const struct shca_wq_attr *attr)
{
	MLX5_SET(wq, wq, wq_type,
		 attr->log_strides ? MLX5_WQ_TYPE_CYCLIC_STRIDING_RQ : MLX5_WQ_TYPE_CYCLIC);
	MLX5_SET(wq, wq, pd, attr->pdn);
	MLX5_SET(wq, wq, uar_page, attr->uar);
	MLX5_SET(wq, wq, log_wq_sz, attr->log_size);
	MLX5_SET(wq, wq, log_wq_stride, attr->log_stride);
	if (!attr->log_strides)
		return;

	/* The field is signed, and counts from 512 strides. */
	MLX5_SET(wq, wq, log_wqe_num_of_strides, attr->log_strides - 9);
	MLX5_SET(wq, wq, log_wqe_stride_size, attr->log_stride_size - SHCA_LOG_MIN_STRIDE_SIZE);
	MLX5_SET(wq, wq, two_byte_shift_en, attr->shifts);
}

int shca_cmd_create_sq(struct shca_issuer by, const struct shca_wq_attr *attr, u32 *sqn)
{
	MAILBOX(in, create_sq_in);
	void *sqc = MLX5_ADDR_OF(create_sq_in, in, ctx);

	MLX5_SET(sqc, sqc, flush_in_error_en, 1);
	MLX5_SET(sqc, sqc, user_index, attr->user_index);
	MLX5_SET(sqc, sqc, cqn, attr->cqn);
	MLX5_SET(sqc, sqc, tis_lst_sz, 1);
	MLX5_SET(sqc, sqc, tis_num_0, attr->tisn);
	set_wq(MLX5_ADDR_OF(sqc, sqc, wq), attr);
	shca_queue_mem_set(MLX5_CMD_OP_CREATE_SQ, in, &attr->mem);
	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_SQ, in, sizeof(in), sqn);
}

/* If @rate_limit is not NULL, it points to the index of the SQ's new rate limit, or to 0. */
int shca_cmd_modify_sq(struct shca_issuer by, u32 sqn, u8 from, u8 to, const u32 *rate_limit)
{
	MAILBOX(in, modify_sq_in);

	MLX5_SET(modify_sq_in, in, sqn, sqn);
	MLX5_SET(modify_sq_in, in, sq_state, from);
	MLX5_SET(modify_sq_in, in, ctx.state, to);
	if (rate_limit) {
		MLX5_SET64(modify_sq_in, in, modify_bitmask, SHCA_MODIFY_SQ_RATE_LIMIT);
		MLX5_SET(modify_sq_in, in, ctx.packet_pacing_rate_limit_index, *rate_limit);
	}
	return shca_cmd_run(by, MLX5_CMD_OP_MODIFY_SQ, in, sizeof(in), NULL);
}

int shca_cmd_create_rq(struct shca_issuer by, const struct shca_wq_attr *attr, u32 *rqn)
{
	MAILBOX(in, create_rq_in);
	void *rqc = MLX5_ADDR_OF(create_rq_in, in, ctx);

	MLX5_SET(rqc, rqc, flush_in_error_en, 1);
	MLX5_SET(rqc, rqc, user_index, attr->user_index);
	MLX5_SET(rqc, rqc, cqn, attr->cqn);
	MLX5_SET(rqc, rqc, vsd, !attr->strips_vlan);
	MLX5_SET(rqc, rqc, scatter_fcs, attr->scatters_fcs);
	set_wq(MLX5_ADDR_OF(rqc, rqc, wq), attr);
	shca_queue_mem_set(MLX5_CMD_OP_CREATE_RQ, in, &attr->mem);
	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_RQ, in, sizeof(in), rqn);
}

/* If @strips_vlan is not NULL, it points to the RQ's new setting. */
int shca_cmd_modify_rq(struct shca_issuer by, u32 rqn, u8 from, u8 to, const bool *strips_vlan)
{
	MAILBOX(in, modify_rq_in);

	MLX5_SET(modify_rq_in, in, rqn, rqn);
	MLX5_SET(modify_rq_in, in, rq_state, from);
	MLX5_SET(modify_rq_in, in, ctx.state, to);
	if (strips_vlan) {
		MLX5_SET64(modify_rq_in, in, modify_bitmask, MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_VSD);
		MLX5_SET(modify_rq_in, in, ctx.vsd, !*strips_vlan);
	}
	return shca_cmd_run(by, MLX5_CMD_OP_MODIFY_RQ, in, sizeof(in), NULL);
}

/* QUERY_SQ and QUERY_RQ have the number and the state at the same offsets. */
int shca_cmd_query_wq_state(struct shca_issuer by, struct shca_name wq, u8 *state)
{
	MAILBOX(out, query_sq_out);
	MAILBOX(in, query_sq_in);
	int err;

	MLX5_SET(query_sq_in, in, opcode,
		 wq.type == SHCA_OBJ_SQ ? MLX5_CMD_OP_QUERY_SQ : MLX5_CMD_OP_QUERY_RQ);
	MLX5_SET(query_sq_in, in, sqn, wq.id);
	err = shca_cmd_exec(by, NULL, in, sizeof(in), out, sizeof(out));
	*state = MLX5_GET(query_sq_out, out, sq_context.state);
	return err;
}

int shca_cmd_create_rqt(struct shca_issuer by, struct ib_wq * const *wqs, u32 count, u32 *rqtn)
{
	void *in __free(kfree) = NULL;
	size_t size = MLX5_ST_SZ_BYTES(create_rqt_in) + count * MLX5_ST_SZ_BYTES(rq_num);
	__be32 *list;
	u32 i;

	in = kzalloc(size, SHCA_GFP_CALLER);
	if (!in)
		return -ENOMEM;

	MLX5_SET(create_rqt_in, in, rqt_context.rqt_max_size, count);
	MLX5_SET(create_rqt_in, in, rqt_context.rqt_actual_size, count);
	list = MLX5_ADDR_OF(create_rqt_in, in, rqt_context.rq_num);
	for (i = 0; i < count; i++)
		list[i] = cpu_to_be32(wqs[i]->wq_num);
	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_RQT, in, size, rqtn);
}

int shca_cmd_create_tir(struct shca_issuer by, const struct shca_tirc *tirc, u32 *tirn)
{
	MAILBOX(in, create_tir_in);

	memcpy(MLX5_ADDR_OF(create_tir_in, in, ctx), tirc, MLX5_ST_SZ_BYTES(tirc));
	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_TIR, in, sizeof(in), tirn);
}

int shca_cmd_alloc_rate_limit(struct shca_issuer by,
			      const struct shca_set_pp_rate_limit_context *limit, u32 *index)
{
	MAILBOX(in, set_pp_rate_limit_in);

	memcpy(MLX5_ADDR_OF(set_pp_rate_limit_in, in, ctx), limit,
	       MLX5_ST_SZ_BYTES(set_pp_rate_limit_context));
	return shca_cmd_run(by, MLX5_CMD_OP_SHCA_ALLOC_RATE_LIMIT, in, sizeof(in), index);
}

static void set_actions(void *ctx, const struct shca_flow_attr *attr)
{
	void *item = MLX5_ADDR_OF(flow_context, ctx, destination);

	MLX5_SET(flow_context, ctx, action, attr->action);
	MLX5_SET(flow_context, ctx, flow_tag, attr->tag);
	MLX5_SET(flow_context, ctx, packet_reformat_id, attr->reformat);
	MLX5_SET(flow_context, ctx, modify_header_id, attr->modify_header);
	if (attr->action & MLX5_FLOW_CONTEXT_ACTION_FWD_DEST) {
		MLX5_SET(flow_context, ctx, destination_list_size, 1);
		MLX5_SET(dest_format_struct, item, destination_id, attr->destination.id);
		MLX5_SET(dest_format_struct, item, destination_type,
			 attr->destination.type == SHCA_OBJ_TIR ?
			 MLX5_IFC_FLOW_DESTINATION_TYPE_TIR :
			 MLX5_IFC_FLOW_DESTINATION_TYPE_FLOW_TABLE);
		item += MLX5_ST_SZ_BYTES(dest_format_struct);
	}
	if (attr->action & MLX5_FLOW_CONTEXT_ACTION_COUNT) {
		MLX5_SET(flow_context, ctx, flow_counter_list_size, 1);
		MLX5_SET(flow_counter_list, item, flow_counter_id, attr->counter);
	}
}

/* Fails with -EEXIST, as mlx5_core does, if a flow with the same match has other actions. */
int shca_cmd_create_flow(struct shca_issuer by, const struct shca_flow_attr *attr, u32 *id)
{
	void *in __free(kfree) = kzalloc(MLX5_ST_SZ_BYTES(shca_create_flow_in), SHCA_GFP_CALLER);
	MAILBOX(out, shca_out);
	void *ctx;
	int err;

	if (!in)
		return -ENOMEM;

	MLX5_SET(set_fte_in, in, opcode, MLX5_CMD_OP_SHCA_CREATE_FLOW);
	MLX5_SET(set_fte_in, in, table_type,
		 attr->root == SHCA_ROOT_TX ? SHCA_TABLE_NIC_TX : SHCA_TABLE_NIC_RX);
	MLX5_SET(shca_create_flow_in, in, root, attr->root);
	MLX5_SET(shca_create_flow_in, in, level, attr->level);
	MLX5_SET(shca_create_flow_in, in, dont_trap, attr->dont_trap);
	memcpy(MLX5_ADDR_OF(shca_create_flow_in, in, mask), &attr->mask, sizeof(attr->mask));
	ctx = MLX5_ADDR_OF(set_fte_in, in, flow_context);
	memcpy(MLX5_ADDR_OF(flow_context, ctx, match_value), &attr->value, sizeof(attr->value));
	set_actions(ctx, attr);

	err = shca_cmd_exec(by, NULL, in, MLX5_ST_SZ_BYTES(shca_create_flow_in), out, sizeof(out));
	*id = MLX5_GET(shca_out, out, id);
	return MLX5_GET(shca_out, out, syndrome) == SHCA_SYND_CMD_EXISTS ? -EEXIST : err;
}

int shca_cmd_query_flow_counter(struct shca_issuer by, u32 id, u64 *packets, u64 *octets)
{
	MAILBOX(in, query_flow_counter_in);
	u64 out[MLX5_ST_SZ_QW(query_flow_counter_out) + MLX5_ST_SZ_QW(traffic_counter)];
	const void *counts = MLX5_ADDR_OF(query_flow_counter_out, out, flow_statistics);
	int err;

	MLX5_SET(query_flow_counter_in, in, opcode, MLX5_CMD_OP_QUERY_FLOW_COUNTER);
	MLX5_SET(query_flow_counter_in, in, flow_counter_id, id);
	err = shca_cmd_exec(by, NULL, in, sizeof(in), out, sizeof(out));
	*packets = MLX5_GET64(traffic_counter, counts, packets);
	*octets = MLX5_GET64(traffic_counter, counts, octets);
	return err;
}

/* @size is at most SHCA_MAX_REFORMAT_SIZE. */
int shca_cmd_alloc_reformat(struct shca_issuer by, u8 type, const void *data, u32 size, u32 *id)
{
	u32 in[MLX5_ST_SZ_DW(alloc_packet_reformat_context_in) + SHCA_MAX_REFORMAT_SIZE / 4] = {};
	void *ctx = MLX5_ADDR_OF(alloc_packet_reformat_context_in, in, packet_reformat_context);

	MLX5_SET(packet_reformat_context_in, ctx, reformat_type, type);
	MLX5_SET(packet_reformat_context_in, ctx, reformat_data_size, size);
	memcpy(MLX5_ADDR_OF(packet_reformat_context_in, ctx, reformat_data), data, size);
	return shca_cmd_run(by, MLX5_CMD_OP_ALLOC_PACKET_REFORMAT_CONTEXT, in, sizeof(in), id);
}

/* @count is at most SHCA_MAX_HEADER_ACTIONS. */
int shca_cmd_alloc_modify_header(struct shca_issuer by, u8 table_type, const void *actions,
				 u32 count, u32 *id)
{
	u32 in[MLX5_ST_SZ_DW(alloc_modify_header_context_in) +
	       SHCA_MAX_HEADER_ACTIONS * MLX5_ST_SZ_DW(set_action_in)] = {};

	MLX5_SET(alloc_modify_header_context_in, in, table_type, table_type);
	MLX5_SET(alloc_modify_header_context_in, in, num_of_actions, count);
	memcpy(MLX5_ADDR_OF(alloc_modify_header_context_in, in, actions), actions,
	       count * MLX5_ST_SZ_BYTES(set_action_in));
	return shca_cmd_run(by, MLX5_CMD_OP_ALLOC_MODIFY_HEADER_CONTEXT, in, sizeof(in), id);
}
