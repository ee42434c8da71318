// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The opcode table, and the class of each object type.
 */
#include <linux/hashtable.h>

#include "core/feature.h"
#include "core/uctx.h"
#include "doorbell/uar.h"
#include "eth/eth.h"
#include "hca/opcodes.h"
#include "mem/memic.h"
#include "mem/signature.h"
#include "mem/umem.h"
#include "qp/check.h"
#include "qp/dct.h"
#include "qp/mcg.h"
#include "qp/transport.h"
#include "queue/cq.h"
#include "queue/srq.h"

/* The class of objects that have a number but no other state */
static const struct shca_class number_class = { .first_id = 1, .log_max = 18 };

const struct shca_class * const shca_classes[SHCA_NUM_OBJ_TYPES] = {
	[SHCA_OBJ_UCTX]			= &shca_uctx_class,
	[SHCA_OBJ_UAR]			= &shca_uar_class,
	[SHCA_OBJ_PD]			= &number_class,
	[SHCA_OBJ_UMEM]			= &shca_umem_class,
	[SHCA_OBJ_MKEY]			= &shca_mkey_class,
	[SHCA_OBJ_CQ]			= &shca_cq_class,
	[SHCA_OBJ_SRQ]			= &shca_srq_class,
	[SHCA_OBJ_QP]			= &shca_qp_class,
	[SHCA_OBJ_XRC_SRQ]		= &shca_xrc_srq_class,
	[SHCA_OBJ_XRQ]			= &shca_xrq_class,
	[SHCA_OBJ_DCT]			= &shca_dct_class,
	[SHCA_OBJ_XRCD]			= &number_class,
	[SHCA_OBJ_RESERVED_QPN]		= &shca_reserved_qpn_class,
	[SHCA_OBJ_MCG]			= &shca_mcg_class,
	[SHCA_OBJ_Q_COUNTER]		= &shca_counters_class,
	[SHCA_OBJ_TRANSPORT_DOMAIN]	= &number_class,
	[SHCA_OBJ_TIS]			= &shca_tis_class,
	[SHCA_OBJ_SQ]			= &shca_sq_class,
	[SHCA_OBJ_RQ]			= &shca_rq_class,
	[SHCA_OBJ_RQT]			= &shca_rqt_class,
	[SHCA_OBJ_TIR]			= &shca_tir_class,
	[SHCA_OBJ_FLOW_TABLE]		= &shca_flow_table_class,
	[SHCA_OBJ_FLOW_GROUP]		= &shca_flow_group_class,
	[SHCA_OBJ_FLOW_ENTRY]		= &shca_flow_entry_class,
	[SHCA_OBJ_FLOW_COUNTER]		= &shca_flow_counter_class,
	[SHCA_OBJ_REFORMAT]		= &shca_reformat_class,
	[SHCA_OBJ_MODIFY_HEADER]	= &shca_modify_header_class,
	[SHCA_OBJ_SCHED_ELEMENT]	= &shca_sched_class,
	[SHCA_OBJ_VXLAN_PORT]		= &shca_vxlan_class,
	[SHCA_OBJ_L2_ENTRY]		= &shca_l2_class,
	[SHCA_OBJ_PSV]			= &shca_psv_class,
	[SHCA_OBJ_MEMIC]		= &shca_memic_class,
	[SHCA_OBJ_FLOW]			= &shca_flow_class,
	[SHCA_OBJ_RATE_LIMIT]		= &shca_rate_limit_class,
};

/*
 * These macros give a command's name, opcode and minimum mailbox sizes. OP() takes both sizes from
 * the command's layouts. OP_UNTIL() and REPLY() require the output only up to the end of the given
 * field, which is where a query returns the object's context.
 */
#define NAMED(op, in) \
	.name = #op, .opcode = MLX5_CMD_OP_##op, .in_len = MLX5_ST_SZ_BYTES(in)
#define OP(op, layout) \
	.out_len = MLX5_ST_SZ_BYTES(layout##_out), NAMED(op, layout##_in)
#define REPLY(...) \
	.out_context = MLX5_BYTE_OFF(__VA_ARGS__), \
	.out_len = MLX5_BYTE_OFF(__VA_ARGS__) + MLX5_FLD_SZ_BYTES(__VA_ARGS__)
#define OP_UNTIL(op, layout, field) \
	.name = #op, .opcode = MLX5_CMD_OP_##op, .in_len = MLX5_ST_SZ_BYTES(layout##_in), \
	REPLY(layout##_out, field)

/* These macros give a command's kind, object type and handler. */
#define GENERAL(fn)	.kind = SHCA_GENERAL, .handler = (fn)
#define ACCESS(obj, fn)	.kind = SHCA_ACCESS, .type = SHCA_OBJ_##obj, .handler = (fn)
#define DESTROY(obj)	.kind = SHCA_DESTROY, .type = SHCA_OBJ_##obj
#define CREATE(obj, fn, destroy) \
	.kind = SHCA_CREATE, .type = SHCA_OBJ_##obj, .handler = (fn), \
	.destroy_cmd = MLX5_CMD_OP_##destroy

/*
 * The DEVX call that may carry the command, which must be the call that mlx5_ib allows. User space
 * cannot issue a command without this.
 */
#define BY(method)	.methods = SHCA_BY_##method
#define ONLY_AFTER(op)	.created_by = MLX5_CMD_OP_##op

#define PART_OF(name)	.feature = SHCA_FEATURE_##name
#define HEADER		MLX5_ST_SZ_BYTES(shca_out)
#define TAIL		.has_tail = true
#define QPC_EXT		.has_qpc_ext = true
#define ID_AT(...)	.id_word = MLX5_BYTE_OFF(__VA_ARGS__) / sizeof(u32)

const struct shca_opcode shca_opcodes[] = {
	{ OP(NOP, nop), GENERAL(NULL), BY(GENERAL) },
	{ OP_UNTIL(QUERY_HCA_CAP, query_hca_cap, capability.cmd_hca_cap),
	  GENERAL(shca_query_hca_cap), BY(GENERAL) },
	{ OP(QUERY_ADAPTER, query_adapter), GENERAL(shca_query_adapter), BY(GENERAL) },
	{ OP(QUERY_ISSI, query_issi), GENERAL(shca_query_issi), BY(GENERAL) },
	/* A zeroed reply means that no ports are bonded, so this needs no handler. */
	{ OP(QUERY_LAG, query_lag), GENERAL(NULL), BY(GENERAL) },
	{ OP_UNTIL(QUERY_HCA_VPORT_CONTEXT, query_hca_vport_context,
		   hca_vport_context.pkey_violation_counter),
	  GENERAL(shca_query_vport_context), BY(GENERAL) },
	{ OP(QUERY_NIC_VPORT_CONTEXT, query_nic_vport_context),
	  GENERAL(shca_query_nic_context), BY(GENERAL), PART_OF(RAW_ETHERNET) },
	{ OP(QUERY_HCA_VPORT_GID, query_hca_vport_gid), GENERAL(shca_query_vport_gid) },
	{ OP(QUERY_HCA_VPORT_PKEY, query_hca_vport_pkey), GENERAL(shca_query_vport_pkey) },
	{ OP(QUERY_ROCE_ADDRESS, query_roce_address),
	  GENERAL(shca_query_roce_address), BY(GENERAL) },
	{ OP(SET_ROCE_ADDRESS, set_roce_address), GENERAL(shca_set_roce_address) },
	{ NAMED(SHCA_QUERY_STATS, shca_in), .out_len = MLX5_ST_SZ_BYTES(shca_query_stats_out),
	  GENERAL(shca_query_stats) },
	{ NAMED(SHCA_QUERY_STATUS, shca_in), .out_len = HEADER + sizeof(struct shca_port_status),
	  GENERAL(shca_query_status), .never_fails = true },
	{ OP(SHCA_ENABLE_PORT, shca), GENERAL(shca_enable_port), .never_fails = true },
	{ OP(SHCA_SET_DELAY, shca), GENERAL(shca_set_delay), .never_fails = true },
	{ NAMED(SHCA_QUERY_OBJECTS, shca_in), .out_len = HEADER, GENERAL(shca_query_objects) },
	{ NAMED(SHCA_QUERY_PORT_COUNTERS, shca_in),
	  .out_len = MLX5_ST_SZ_BYTES(shca_port_counters_out), GENERAL(shca_query_port_counters) },
	{ OP(MODIFY_HCA_VPORT_CONTEXT, modify_hca_vport_context),
	  GENERAL(shca_modify_vport_context) },
	{ OP(MAD_IFC, mad_ifc), GENERAL(shca_mad_ifc) },

	{ OP(CREATE_UCTX, create_uctx), CREATE(UCTX, shca_create_uctx, DESTROY_UCTX) },
	{ NAMED(SHCA_POST_MORTEM, shca_in), .out_len = HEADER + sizeof(struct shca_post_mortem),
	  GENERAL(shca_read_post_mortem) },
	{ OP(SHCA_CLOSE_UCTX, shca), GENERAL(shca_close_uctx), .never_fails = true },
	{ OP(DESTROY_UCTX, destroy_uctx), DESTROY(UCTX) },
	{ OP(ALLOC_UAR, alloc_uar), CREATE(UAR, shca_alloc_uar, DEALLOC_UAR) },
	{ OP(DEALLOC_UAR, dealloc_uar), DESTROY(UAR) },
	{ NAMED(CREATE_UMEM, shca_umem_in), .out_len = HEADER,
	  CREATE(UMEM, shca_create_umem, DESTROY_UMEM),
	  .before = shca_prepare_umem, .after = shca_finish_umem },
	{ OP(DESTROY_UMEM, destroy_umem), DESTROY(UMEM) },

	{ OP(ALLOC_PD, alloc_pd), CREATE(PD, NULL, DEALLOC_PD), BY(CREATE) },
	{ OP(DEALLOC_PD, dealloc_pd), DESTROY(PD) },
	{ OP(ALLOC_XRCD, alloc_xrcd), CREATE(XRCD, NULL, DEALLOC_XRCD), BY(CREATE), PART_OF(XRC) },
	{ OP(DEALLOC_XRCD, dealloc_xrcd), DESTROY(XRCD) },

	{ OP(CREATE_MKEY, create_mkey),
	  CREATE(MKEY, shca_create_mkey, DESTROY_MKEY), BY(CREATE), TAIL,
	  .before = shca_prepare_mkey, .after = shca_finish_mkey },
	{ OP_UNTIL(QUERY_MKEY, query_mkey, memory_key_mkey_entry),
	  ACCESS(MKEY, shca_query_mkey), BY(QUERY) },
	{ NAMED(SHCA_MODIFY_MKEY, create_mkey_in), .out_len = HEADER,
	  ACCESS(MKEY, shca_check_modify_mkey) },
	{ OP(DESTROY_MKEY, destroy_mkey), DESTROY(MKEY), .handler = shca_check_destroy_mkey },
	{ NAMED(SHCA_PREFETCH, shca_prefetch_in), .out_len = HEADER,
	  GENERAL(NULL), .before = shca_prefetch },
	{ NAMED(SHCA_QUERY_PAGING, shca_in),
	  .out_len = HEADER + SHCA_NUM_PAGING_COUNTERS * sizeof(u64),
	  ACCESS(MKEY, shca_query_paging), .never_fails = true },
	{ NAMED(ALLOC_MEMIC, alloc_memic_in), .out_len = HEADER,
	  CREATE(MEMIC, shca_alloc_memic, DEALLOC_MEMIC), PART_OF(DEVICE_MEMORY) },
	{ NAMED(DEALLOC_MEMIC, shca_in), .out_len = HEADER, DESTROY(MEMIC) },
	{ OP(CREATE_PSV, create_psv), CREATE(PSV, shca_create_psv, DESTROY_PSV), BY(CREATE),
	  ID_AT(create_psv_out, psv0_index), PART_OF(SIGNATURES) },
	{ OP(DESTROY_PSV, destroy_psv), DESTROY(PSV) },

	{ OP(CREATE_CQ, create_cq), CREATE(CQ, shca_create_cq, DESTROY_CQ), BY(CREATE), TAIL },
	{ OP_UNTIL(QUERY_CQ, query_cq, cq_context), ACCESS(CQ, shca_query_cq), BY(QUERY) },
	{ OP(MODIFY_CQ, modify_cq), ACCESS(CQ, shca_catch_up_and_modify_cq), BY(MODIFY), TAIL },
	{ OP(SHCA_WATCH_CQ, shca), ACCESS(CQ, shca_watch_cq) },
	{ OP(DESTROY_CQ, destroy_cq), DESTROY(CQ), .handler = shca_check_destroy_cq },

	{ OP(CREATE_SRQ, create_srq), CREATE(SRQ, shca_create_srq, DESTROY_SRQ), BY(CREATE), TAIL },
	{ OP_UNTIL(QUERY_SRQ, query_srq, srq_context_entry),
	  ACCESS(SRQ, shca_query_srq), BY(QUERY), ONLY_AFTER(CREATE_SRQ) },
	{ OP(ARM_RQ, arm_rq), ACCESS(SRQ, shca_arm_srq) },
	{ OP(DESTROY_SRQ, destroy_srq), DESTROY(SRQ) },
	{ OP(CREATE_RMP, create_rmp), CREATE(SRQ, shca_create_rmp, DESTROY_RMP), BY(CREATE), TAIL },
	{ OP_UNTIL(QUERY_RMP, query_rmp, rmp_context),
	  ACCESS(SRQ, shca_query_rmp), BY(QUERY), ONLY_AFTER(CREATE_RMP) },
	{ OP(MODIFY_RMP, modify_rmp),
	  ACCESS(SRQ, shca_modify_rmp), BY(MODIFY), ONLY_AFTER(CREATE_RMP) },
	{ OP(DESTROY_RMP, destroy_rmp), DESTROY(SRQ) },
	{ OP(CREATE_XRC_SRQ, create_xrc_srq),
	  CREATE(XRC_SRQ, shca_create_xrc_srq, DESTROY_XRC_SRQ), BY(CREATE), TAIL, PART_OF(XRC) },
	{ OP_UNTIL(QUERY_XRC_SRQ, query_xrc_srq, xrc_srq_context_entry),
	  ACCESS(XRC_SRQ, shca_query_srq), BY(QUERY) },
	{ OP(ARM_XRC_SRQ, arm_xrc_srq), ACCESS(XRC_SRQ, shca_arm_srq), BY(MODIFY) },
	{ OP(DESTROY_XRC_SRQ, destroy_xrc_srq), DESTROY(XRC_SRQ) },
	{ OP(CREATE_XRQ, create_xrq), CREATE(XRQ, shca_create_xrq, DESTROY_XRQ), BY(CREATE), TAIL },
	{ OP_UNTIL(QUERY_XRQ, query_xrq, xrq_context), ACCESS(XRQ, shca_query_xrq), BY(QUERY) },
	{ OP(ARM_XRQ, arm_xrq), ACCESS(XRQ, shca_arm_xrq), BY(MODIFY) },
	{ OP(DESTROY_XRQ, destroy_xrq), DESTROY(XRQ) },

	{ OP(CREATE_QP, create_qp), CREATE(QP, shca_create_qp, DESTROY_QP), BY(CREATE), TAIL,
	  QPC_EXT },
	{ OP(RST2INIT_QP, rst2init_qp), ACCESS(QP, shca_modify_qp), BY(MODIFY), QPC_EXT },
	{ OP(INIT2INIT_QP, init2init_qp), ACCESS(QP, shca_modify_qp), BY(MODIFY), QPC_EXT },
	{ OP(INIT2RTR_QP, init2rtr_qp), ACCESS(QP, shca_modify_qp), BY(MODIFY), QPC_EXT },
	{ OP(RTR2RTS_QP, rtr2rts_qp), ACCESS(QP, shca_modify_qp), BY(MODIFY), QPC_EXT },
	{ OP(RTS2RTS_QP, rts2rts_qp), ACCESS(QP, shca_modify_qp), BY(MODIFY), QPC_EXT },
	{ OP(RTS2SQD_QP, sqd2rts_qp), ACCESS(QP, shca_modify_qp) },
	{ OP(SQD2SQD_QP, sqd2rts_qp), ACCESS(QP, shca_modify_qp) },
	{ OP(SQD_RTS_QP, sqd2rts_qp), ACCESS(QP, shca_modify_qp) },
	{ OP(SQERR2RTS_QP, sqerr2rts_qp), ACCESS(QP, shca_modify_qp), BY(MODIFY) },
	{ OP(2ERR_QP, qp_2err), ACCESS(QP, shca_modify_qp), BY(MODIFY), TAIL },
	{ OP(2RST_QP, qp_2rst), ACCESS(QP, shca_modify_qp), BY(MODIFY), TAIL },
	{ OP_UNTIL(QUERY_QP, query_qp, qpc), ACCESS(QP, shca_query_qp), BY(QUERY) },
	{ OP(SHCA_SET_QP_FLAGS, shca), ACCESS(QP, shca_set_qp_flags) },
	{ OP(SHCA_STEP_QP, shca), ACCESS(QP, shca_step_qp) },
	{ OP(SHCA_FLUSH_QP, shca), ACCESS(QP, shca_flush_qp) },
	{ OP(SHCA_WATCH_QP, shca), ACCESS(QP, shca_watch_qp) },
	{ NAMED(SHCA_SET_CALLER, shca_set_caller_in), .out_len = HEADER,
	  ACCESS(QP, shca_set_caller), .never_fails = true },
	{ OP(DESTROY_QP, destroy_qp), DESTROY(QP) },
	{ OP(ATTACH_TO_MCG, attach_to_mcg),
	  CREATE(MCG, shca_attach_to_mcg, DETACH_FROM_MCG), BY(CREATE), .only_op_mod_0 = true,
	  .after = shca_await_mcg },
	{ OP(DETACH_FROM_MCG, detach_from_mcg), DESTROY(MCG) },

	{ OP(CREATE_DCT, create_dct), CREATE(DCT, shca_create_dct, DESTROY_DCT), BY(CREATE),
	  PART_OF(DC) },
	{ OP_UNTIL(QUERY_DCT, query_dct, dct_context_entry),
	  ACCESS(DCT, shca_query_dct), BY(QUERY) },
	{ OP(ARM_DCT_FOR_KEY_VIOLATION, arm_dct), ACCESS(DCT, shca_arm_dct), BY(MODIFY) },
	{ OP(DESTROY_DCT, destroy_dct), DESTROY(DCT) },
	{ NAMED(CREATE_GENERAL_OBJECT, general_obj_in_cmd_hdr), .out_len = HEADER,
	  CREATE(RESERVED_QPN, shca_reserve_qpns, DESTROY_GENERAL_OBJECT), BY(CREATE) },
	{ NAMED(DESTROY_GENERAL_OBJECT, general_obj_in_cmd_hdr), .out_len = HEADER,
	  DESTROY(RESERVED_QPN) },

	{ OP(ALLOC_Q_COUNTER, alloc_q_counter),
	  CREATE(Q_COUNTER, shca_alloc_counters, DEALLOC_Q_COUNTER), BY(CREATE) },
	{ OP(QUERY_Q_COUNTER, query_q_counter),
	  ACCESS(Q_COUNTER, shca_query_counters), BY(QUERY),
	  ID_AT(query_q_counter_in, counter_set_id) },
	{ OP(DEALLOC_Q_COUNTER, dealloc_q_counter), DESTROY(Q_COUNTER) },

	{ OP(ALLOC_TRANSPORT_DOMAIN, alloc_transport_domain),
	  CREATE(TRANSPORT_DOMAIN, NULL, DEALLOC_TRANSPORT_DOMAIN), BY(CREATE) },
	{ OP(DEALLOC_TRANSPORT_DOMAIN, dealloc_transport_domain), DESTROY(TRANSPORT_DOMAIN) },
	{ OP(CREATE_TIS, create_tis), CREATE(TIS, shca_create_tis, DESTROY_TIS), BY(CREATE) },
	{ OP_UNTIL(QUERY_TIS, query_tis, tis_context), ACCESS(TIS, shca_query_context), BY(QUERY) },
	{ OP(DESTROY_TIS, destroy_tis), DESTROY(TIS) },
	{ OP(CREATE_SQ, create_sq), CREATE(SQ, shca_create_sq, DESTROY_SQ), BY(CREATE), TAIL },
	{ OP(MODIFY_SQ, modify_sq), ACCESS(SQ, shca_modify_sq), BY(MODIFY) },
	{ OP_UNTIL(QUERY_SQ, query_sq, sq_context), ACCESS(SQ, shca_query_wq), BY(QUERY) },
	{ OP(DESTROY_SQ, destroy_sq), DESTROY(SQ) },
	{ NAMED(SHCA_ALLOC_RATE_LIMIT, set_pp_rate_limit_in), .out_len = HEADER,
	  CREATE(RATE_LIMIT, shca_alloc_rate_limit, SHCA_DEALLOC_RATE_LIMIT),
	  PART_OF(PACKET_PACING) },
	{ OP(SHCA_DEALLOC_RATE_LIMIT, shca), DESTROY(RATE_LIMIT) },
	{ OP(CREATE_RQ, create_rq), CREATE(RQ, shca_create_rq, DESTROY_RQ), BY(CREATE), TAIL },
	{ OP(MODIFY_RQ, modify_rq), ACCESS(RQ, shca_modify_rq), BY(MODIFY) },
	{ OP_UNTIL(QUERY_RQ, query_rq, rq_context), ACCESS(RQ, shca_query_wq), BY(QUERY) },
	{ OP(DESTROY_RQ, destroy_rq), DESTROY(RQ) },
	{ OP(CREATE_RQT, create_rqt), CREATE(RQT, shca_create_rqt, DESTROY_RQT), BY(CREATE), TAIL },
	{ OP_UNTIL(QUERY_RQT, query_rqt, rqt_context), ACCESS(RQT, shca_query_context), BY(QUERY) },
	{ OP(DESTROY_RQT, destroy_rqt), DESTROY(RQT) },
	{ OP(CREATE_TIR, create_tir), CREATE(TIR, shca_create_tir, DESTROY_TIR), BY(CREATE) },
	{ OP_UNTIL(QUERY_TIR, query_tir, tir_context), ACCESS(TIR, shca_query_context), BY(QUERY) },
	{ OP(DESTROY_TIR, destroy_tir), DESTROY(TIR) },

	{ OP(CREATE_FLOW_TABLE, create_flow_table),
	  CREATE(FLOW_TABLE, shca_create_flow_table, DESTROY_FLOW_TABLE), BY(CREATE) },
	{ OP_UNTIL(QUERY_FLOW_TABLE, query_flow_table, flow_table_context),
	  ACCESS(FLOW_TABLE, shca_query_context), BY(QUERY), ID_AT(query_flow_table_in, table_id) },
	{ OP(DESTROY_FLOW_TABLE, destroy_flow_table),
	  DESTROY(FLOW_TABLE), ID_AT(destroy_flow_table_in, table_id) },
	{ OP(CREATE_FLOW_GROUP, create_flow_group),
	  CREATE(FLOW_GROUP, shca_create_flow_group, DESTROY_FLOW_GROUP), BY(CREATE) },
	{ OP_UNTIL(QUERY_FLOW_GROUP, query_flow_group, match_criteria),
	  ACCESS(FLOW_GROUP, shca_query_flow_group), BY(QUERY),
	  ID_AT(query_flow_group_in, group_id) },
	{ OP(DESTROY_FLOW_GROUP, destroy_flow_group),
	  DESTROY(FLOW_GROUP), ID_AT(destroy_flow_group_in, group_id) },
	{ OP(SET_FLOW_TABLE_ENTRY, set_fte),
	  CREATE(FLOW_ENTRY, shca_set_flow_entry, DELETE_FLOW_TABLE_ENTRY), BY(CREATE), TAIL,
	  .only_op_mod_0 = true },
	{ OP(SET_FLOW_TABLE_ENTRY, set_fte), .op_mod = 1,
	  ACCESS(FLOW_ENTRY, shca_modify_flow_entry), BY(MODIFY), TAIL },
	{ OP_UNTIL(QUERY_FLOW_TABLE_ENTRY, query_fte, flow_context),
	  ACCESS(FLOW_ENTRY, shca_query_context), BY(QUERY) },
	{ OP(DELETE_FLOW_TABLE_ENTRY, delete_fte), DESTROY(FLOW_ENTRY) },
	{ NAMED(SHCA_CREATE_FLOW, shca_create_flow_in), .out_len = HEADER,
	  CREATE(FLOW, shca_create_flow, SHCA_DESTROY_FLOW), PART_OF(RAW_ETHERNET) },
	{ OP(SHCA_DESTROY_FLOW, shca), DESTROY(FLOW) },

	{ OP(ALLOC_FLOW_COUNTER, alloc_flow_counter),
	  CREATE(FLOW_COUNTER, shca_alloc_flow_counter, DEALLOC_FLOW_COUNTER), BY(CREATE) },
	{ OP_UNTIL(QUERY_FLOW_COUNTER, query_flow_counter, flow_statistics[0]),
	  ACCESS(FLOW_COUNTER, shca_query_flow_counter), BY(QUERY),
	  ID_AT(query_flow_counter_in, flow_counter_id) },
	{ OP(DEALLOC_FLOW_COUNTER, dealloc_flow_counter), DESTROY(FLOW_COUNTER) },
	{ OP(ALLOC_PACKET_REFORMAT_CONTEXT, alloc_packet_reformat_context),
	  CREATE(REFORMAT, shca_alloc_reformat, DEALLOC_PACKET_REFORMAT_CONTEXT), BY(CREATE),
	  TAIL },
	{ NAMED(QUERY_PACKET_REFORMAT_CONTEXT, query_packet_reformat_context_in),
	  REPLY(alloc_packet_reformat_context_in, packet_reformat_context),
	  ACCESS(REFORMAT, shca_query_context), BY(QUERY) },
	{ OP(DEALLOC_PACKET_REFORMAT_CONTEXT, dealloc_packet_reformat_context), DESTROY(REFORMAT) },
	{ OP(ALLOC_MODIFY_HEADER_CONTEXT, alloc_modify_header_context),
	  CREATE(MODIFY_HEADER, shca_alloc_modify_header, DEALLOC_MODIFY_HEADER_CONTEXT),
	  BY(CREATE), TAIL },
	{ NAMED(QUERY_MODIFY_HEADER_CONTEXT, query_modify_header_context_in), .out_len = HEADER,
	  .out_context = MLX5_BYTE_OFF(alloc_modify_header_context_in, table_type),
	  ACCESS(MODIFY_HEADER, shca_query_context), BY(QUERY) },
	{ OP(DEALLOC_MODIFY_HEADER_CONTEXT, dealloc_modify_header_context),
	  DESTROY(MODIFY_HEADER) },

	{ OP(CREATE_SCHEDULING_ELEMENT, create_scheduling_element),
	  CREATE(SCHED_ELEMENT, shca_create_sched_element, DESTROY_SCHEDULING_ELEMENT), BY(CREATE),
	  ID_AT(create_scheduling_element_out, scheduling_element_id) },
	{ OP_UNTIL(QUERY_SCHEDULING_ELEMENT, query_scheduling_element, scheduling_context),
	  ACCESS(SCHED_ELEMENT, shca_query_context), BY(QUERY),
	  ID_AT(query_scheduling_element_in, scheduling_element_id) },
	{ OP(DESTROY_SCHEDULING_ELEMENT, destroy_scheduling_element),
	  DESTROY(SCHED_ELEMENT), ID_AT(destroy_scheduling_element_in, scheduling_element_id) },
	{ OP(ADD_VXLAN_UDP_DPORT, add_vxlan_udp_dport),
	  CREATE(VXLAN_PORT, shca_add_vxlan_port, DELETE_VXLAN_UDP_DPORT), BY(CREATE) },
	{ OP(DELETE_VXLAN_UDP_DPORT, delete_vxlan_udp_dport), DESTROY(VXLAN_PORT) },
	{ OP(SET_L2_TABLE_ENTRY, set_l2_table_entry),
	  CREATE(L2_ENTRY, shca_set_l2_entry, DELETE_L2_TABLE_ENTRY), BY(CREATE) },
	{ OP(QUERY_L2_TABLE_ENTRY, query_l2_table_entry),
	  .out_context = MLX5_BYTE_OFF(query_l2_table_entry_out, vlan),
	  ACCESS(L2_ENTRY, shca_query_context), BY(QUERY) },
	{ OP(DELETE_L2_TABLE_ENTRY, delete_l2_table_entry), DESTROY(L2_ENTRY) },
	{}
};

/* Returns the first row for @opcode, or NULL. The table is long, so found rows are remembered. */
const struct shca_opcode *shca_opcode_find(u16 opcode)
{
	static const struct shca_opcode *found[256];
	const struct shca_opcode **slot = &found[hash_32(opcode, HASH_BITS(found))];
	const struct shca_opcode *op = READ_ONCE(*slot);

	if (op && op->opcode == opcode)
		return op;

	for (op = shca_opcodes; op->name; op++) {
		if (op->opcode == opcode) {
			WRITE_ONCE(*slot, op);
			return op;
		}
	}
	return NULL;
}

/* Like shca_opcode_find(), but prefers the opcode's row for @op_mod if there is such a row. */
const struct shca_opcode *shca_opcode_select(u16 opcode, u16 op_mod)
{
	const struct shca_opcode *op, *first = shca_opcode_find(opcode);

	for (op = first; op && op->opcode == opcode; op++)
		if (op->op_mod == op_mod)
			return op;
	return first;
}

/*
 * For an opcode that has no row, returns the DEVX call through which mlx5_ib would pass the
 * command to a card, or 0 if mlx5_ib would refuse the command.
 */
enum shca_method shca_missing_opcode_method(u16 opcode)
{
	switch (opcode) {
	case MLX5_CMD_OP_QUERY_VPORT_STATE:
	case MLX5_CMD_OP_QUERY_VPORT_COUNTER:
	case MLX5_CMD_OP_QUERY_VNIC_ENV:
	case MLX5_CMD_OP_QUERY_ESW_VPORT_CONTEXT:
	case MLX5_CMD_OP_QUERY_ESW_FUNCTIONS:
	case MLX5_CMD_OP_QUERY_CONG_STATUS:
	case MLX5_CMD_OP_QUERY_CONG_PARAMS:
	case MLX5_CMD_OP_QUERY_CONG_STATISTICS:
	case MLX5_CMD_OP_GET_DROPPED_PACKET_LOG:
	case MLX5_CMD_OP_GENERAL_START ... MLX5_CMD_OP_GENERAL_END - 1:
		return SHCA_BY_GENERAL;
	case MLX5_CMD_OP_MODIFY_TIS:
	case MLX5_CMD_OP_MODIFY_TIR:
	case MLX5_CMD_OP_MODIFY_RQT:
	case MLX5_CMD_OP_MODIFY_FLOW_TABLE:
	case MLX5_CMD_OP_MODIFY_SCHEDULING_ELEMENT:
	case MLX5_CMD_OP_MODIFY_XRQ:
	case MLX5_CMD_OP_SET_XRQ_DC_PARAMS_ENTRY:
	case MLX5_CMD_OP_RELEASE_XRQ_ERROR:
	case MLX5_CMD_OP_MODIFY_GENERAL_OBJECT:
		return SHCA_BY_MODIFY;
	case MLX5_CMD_OP_QUERY_XRQ_DC_PARAMS_ENTRY:
	case MLX5_CMD_OP_QUERY_XRQ_ERROR_PARAMS:
	case MLX5_CMD_OP_QUERY_GENERAL_OBJECT:
		return SHCA_BY_QUERY;
	default:
		return 0;
	}
}
