/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Typed wrappers for the commands of raw Ethernet.
 */
#ifndef SHCA_CMD_ETH_H
#define SHCA_CMD_ETH_H

#include "cmd/cmd.h"

SHCA_CONTEXT(tirc);
SHCA_CONTEXT(fte_match_param);
SHCA_CONTEXT(set_pp_rate_limit_context);

/**
 * struct shca_wq_attr - the attributes for creating an SQ or an RQ
 * @mem: the ring and the doorbell record
 * @pdn: the protection domain
 * @cqn: the CQ
 * @user_index: the user index in the CQEs
 * @tisn: the TIS of an SQ
 * @uar: the UAR of an SQ
 * @log_size: log2 of the number of entries in the ring
 * @log_stride: log2 of the size of an entry in bytes
 * @log_strides: log2 of the number of strides in a WQE of a striding RQ, otherwise 0
 * @log_stride_size: log2 of the size of such a stride in bytes
 * @shifts: a striding RQ writes each frame two bytes into its first stride
 * @strips_vlan: an RQ moves the C-VLAN tag to the CQE
 * @scatters_fcs: an RQ also writes the frame check sequence
 */
struct shca_wq_attr {
	struct shca_queue_mem mem;
	u32 pdn;
	u32 cqn;
	u32 user_index;
	u32 tisn;
	u32 uar;
	u8 log_size;
	u8 log_stride;
	u8 log_strides;
	u8 log_stride_size;
	bool shifts;
	bool strips_vlan;
	bool scatters_fcs;
};

/**
 * struct shca_flow_attr - the attributes for creating a flow
 * @mask: the bits that the flow compares
 * @value: what those bits must be
 * @root: an enum shca_flow_root
 * @level: flows of a lower level come first
 * @dont_trap: a frame that matches also goes on to the later levels
 * @action: a mask of MLX5_FLOW_CONTEXT_ACTION_*
 * @destination: the TIR or the flow table, if @action forwards
 * @counter: the flow counter, if @action counts
 * @reformat: the packet reformat, if @action has one
 * @modify_header: the header modification, if @action has one
 * @tag: the flow tag
 */
struct shca_flow_attr {
	struct shca_fte_match_param mask;
	struct shca_fte_match_param value;
	u8 root;
	u8 level;
	bool dont_trap;
	u16 action;
	struct shca_name destination;
	u32 counter;
	u32 reformat;
	u32 modify_header;
	u32 tag;
};

int shca_cmd_create_tis(struct shca_issuer by, u32 *tisn);
int shca_cmd_create_sq(struct shca_issuer by, const struct shca_wq_attr *attr, u32 *sqn);
int shca_cmd_modify_sq(struct shca_issuer by, u32 sqn, u8 from, u8 to, const u32 *rate_limit);
int shca_cmd_create_rq(struct shca_issuer by, const struct shca_wq_attr *attr, u32 *rqn);
int shca_cmd_modify_rq(struct shca_issuer by, u32 rqn, u8 from, u8 to, const bool *strips_vlan);
int shca_cmd_query_wq_state(struct shca_issuer by, struct shca_name wq, u8 *state);
int shca_cmd_create_rqt(struct shca_issuer by, struct ib_wq * const *wqs, u32 count, u32 *rqtn);
int shca_cmd_create_tir(struct shca_issuer by, const struct shca_tirc *tirc, u32 *tirn);
int shca_cmd_alloc_rate_limit(struct shca_issuer by,
			      const struct shca_set_pp_rate_limit_context *limit, u32 *index);
int shca_cmd_create_flow(struct shca_issuer by, const struct shca_flow_attr *attr, u32 *id);
int shca_cmd_query_flow_counter(struct shca_issuer by, u32 id, u64 *packets, u64 *octets);
int shca_cmd_alloc_reformat(struct shca_issuer by, u8 type, const void *data, u32 size, u32 *id);
int shca_cmd_alloc_modify_header(struct shca_issuer by, u8 table_type, const void *actions,
				 u32 count, u32 *id);

#endif /* SHCA_CMD_ETH_H */
