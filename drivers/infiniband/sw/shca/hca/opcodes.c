// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The opcode table, and the types of object that its commands work on.
 */
#include "hca/command.h"
#include "hca/cq.h"
#include "hca/mkey.h"
#include "hca/qp.h"
#include "hca/srq.h"
#include "hca/uar.h"

static const struct shca_class uctx_class = {
	.size = sizeof(struct shca_obj),
	.first_id = 1,
	.log_max = 15,
};

static const struct shca_class pd_class = {
	.size = sizeof(struct shca_obj),
	.first_id = 1,
	.log_max = 18,
};

const struct shca_class * const shca_classes[SHCA_NUM_OBJ_TYPES] = {
	[SHCA_OBJ_UCTX]	= &uctx_class,
	[SHCA_OBJ_UAR]	= &shca_uar_class,
	[SHCA_OBJ_PD]	= &pd_class,
	[SHCA_OBJ_UMEM]	= &shca_umem_class,
	[SHCA_OBJ_MKEY]	= &shca_mkey_class,
	[SHCA_OBJ_CQ]	= &shca_cq_class,
	[SHCA_OBJ_SRQ]	= &shca_srq_class,
	[SHCA_OBJ_QP]	= &shca_qp_class,
};

#define OP(op, layout)					\
	.name = #op, .opcode = MLX5_CMD_OP_##op,	\
	.in_len = MLX5_ST_SZ_BYTES(layout##_in), .out_len = MLX5_ST_SZ_BYTES(layout##_out)
#define GENERAL(fn)	.kind = SHCA_GENERAL, .handler = (fn)
#define CREATE(obj, fn)	.kind = SHCA_CREATE, .type = SHCA_OBJ_##obj, .handler = (fn)
#define ACCESS(obj, fn)	.kind = SHCA_ACCESS, .type = SHCA_OBJ_##obj, .handler = (fn)
#define DESTROY(obj)	.kind = SHCA_DESTROY, .type = SHCA_OBJ_##obj

const struct shca_opcode shca_opcodes[] = {
	{ OP(QUERY_HCA_CAP, query_hca_cap),	GENERAL(shca_query_hca_cap) },
	{ OP(QUERY_HCA_VPORT_CONTEXT, query_hca_vport_context),
						GENERAL(shca_query_vport_context) },
	{ OP(QUERY_HCA_VPORT_GID, query_hca_vport_gid),
						GENERAL(shca_query_vport_gid) },
	{ OP(QUERY_HCA_VPORT_PKEY, query_hca_vport_pkey),
						GENERAL(shca_query_vport_pkey) },
	{ OP(SHCA_QUERY_STATS, shca_query_stats), GENERAL(shca_query_stats) },

	{ OP(CREATE_UCTX, create_uctx),		CREATE(UCTX, NULL) },
	{ OP(DESTROY_UCTX, destroy_uctx),	DESTROY(UCTX) },
	{ OP(ALLOC_UAR, alloc_uar),		CREATE(UAR, shca_alloc_uar) },
	{ OP(DEALLOC_UAR, dealloc_uar),		DESTROY(UAR) },
	{ OP(ALLOC_PD, alloc_pd),		CREATE(PD, NULL) },
	{ OP(DEALLOC_PD, dealloc_pd),		DESTROY(PD) },
	{ OP(CREATE_UMEM, create_umem),		CREATE(UMEM, shca_create_umem) },
	{ OP(DESTROY_UMEM, destroy_umem),	DESTROY(UMEM) },
	{ OP(CREATE_MKEY, create_mkey),		CREATE(MKEY, shca_create_mkey) },
	{ OP(DESTROY_MKEY, destroy_mkey),	DESTROY(MKEY) },

	{ OP(CREATE_CQ, create_cq),		CREATE(CQ, shca_create_cq) },
	{ OP(DESTROY_CQ, destroy_cq),		DESTROY(CQ) },

	{ OP(CREATE_SRQ, create_srq),		CREATE(SRQ, shca_create_srq) },
	{ OP(QUERY_SRQ, query_srq),		ACCESS(SRQ, shca_query_srq) },
	{ OP(ARM_RQ, arm_rq),			ACCESS(SRQ, shca_arm_srq) },
	{ OP(DESTROY_SRQ, destroy_srq),		DESTROY(SRQ) },

	{ OP(CREATE_QP, create_qp),		CREATE(QP, shca_create_qp) },
	{ OP(RST2INIT_QP, rst2init_qp),		ACCESS(QP, shca_modify_qp) },
	{ OP(INIT2INIT_QP, init2init_qp),	ACCESS(QP, shca_modify_qp) },
	{ OP(INIT2RTR_QP, init2rtr_qp),		ACCESS(QP, shca_modify_qp) },
	{ OP(RTR2RTS_QP, rtr2rts_qp),		ACCESS(QP, shca_modify_qp) },
	{ OP(RTS2RTS_QP, rts2rts_qp),		ACCESS(QP, shca_modify_qp) },
	{ OP(SQERR2RTS_QP, sqerr2rts_qp),	ACCESS(QP, shca_modify_qp) },
	{ OP(2ERR_QP, qp_2err),			ACCESS(QP, shca_modify_qp) },
	{ OP(2RST_QP, qp_2rst),			ACCESS(QP, shca_modify_qp) },
	{ OP(QUERY_QP, query_qp),		ACCESS(QP, shca_query_qp) },
	{ OP(DESTROY_QP, destroy_qp),		DESTROY(QP) },
	{}
};

const struct shca_opcode *shca_opcode_find(u16 opcode)
{
	const struct shca_opcode *op;

	for (op = shca_opcodes; op->name; op++)
		if (op->opcode == opcode)
			return op;
	return NULL;
}
