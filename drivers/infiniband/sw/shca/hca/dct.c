// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * DC targets, and reserved QP numbers. Both take numbers that no QP can have.
 */
#include "hca/counters.h"
#include "hca/dct.h"
#include "hca/srq.h"

#define LOG_QPN_RANGE	8

const struct shca_class shca_dct_class = {
	.first_id = 0x400000,
	.log_max = 16,
	.context = MLX5_BYTE_OFF(create_dct_in, dct_context_entry),
};

enum shca_syndrome shca_create_dct(struct shca_command *cmd)
{
	static const struct shca_rule rules[] = {
		SHCA_RANGE(dctc, state, MLX5_DCTC_STATE_ACTIVE, MLX5_DCTC_STATE_ACTIVE),
		SHCA_RANGE(dctc, mtu, MLX5_DCTC_MTU_256_BYTES, MLX5_DCTC_MTU_4K_BYTES),
		SHCA_RANGE(dctc, pkey_index, 0, SHCA_NUM_PKEYS - 1),
		SHCA_RANGE(dctc, my_addr_index, 0, SHCA_NUM_GIDS - 1),
		SHCA_NOT_PHYSICAL(dctc, rlky),
		{}
	};
	const void *dctc = MLX5_ADDR_OF(create_dct_in, cmd->in, dct_context_entry);
	struct shca_counters *counters;

	if (shca_check(cmd, dctc, rules) ||
	    !shca_find_port(cmd, MLX5_GET(dctc, dctc, port), "port") ||
	    !shca_use(cmd, SHCA_OBJ_PD, MLX5_GET(dctc, dctc, pd), "pd") ||
	    !shca_use(cmd, SHCA_OBJ_CQ, MLX5_GET(dctc, dctc, cqn), "cqn") ||
	    !shca_use_any_srq(cmd, MLX5_GET(dctc, dctc, srqn_xrqn), "srqn_xrqn"))
		return cmd->why.syndrome;
	return shca_use_counters(cmd, MLX5_GET(dctc, dctc, counter_set_id), &counters);
}

static const struct shca_rule general_key[] = {
	SHCA_KEY(general_obj_in_cmd_hdr, obj_type),
	{}
};

const struct shca_class shca_reserved_qpn_class = {
	.first_id = 0x800000,
	.log_max = 14,
	.log_step = LOG_QPN_RANGE,
	.context = MLX5_ST_SZ_BYTES(general_obj_in_cmd_hdr),
	.key = general_key,
};

enum shca_syndrome shca_reserve_qpns(struct shca_command *cmd)
{
	static const struct shca_rule rules[] = {
		SHCA_RULE(general_obj_in_cmd_hdr, obj_type, UNSUPPORTED, SHCA_OBJ_TYPE_RESERVED_QPN,
			  SHCA_OBJ_TYPE_RESERVED_QPN),
		SHCA_ABSENT(general_obj_in_cmd_hdr, vhca_tunnel_id),
		SHCA_ABSENT(general_obj_in_cmd_hdr, op_param.create.alias_object),
		SHCA_RANGE(general_obj_in_cmd_hdr, op_param.create.log_obj_range, 0, LOG_QPN_RANGE),
		{}
	};

	return shca_check(cmd, cmd->in, rules);
}
