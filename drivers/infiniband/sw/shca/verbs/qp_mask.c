// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Explaining what is wrong with the attribute mask of a QP's state transition.
 *
 * The RDMA core does not export its table of required and optional attributes. It only says whether
 * a mask is valid, so the functions here find the attributes by trying masks.
 */
#include "verbs/verbs.h"

static const char * const state_names[] = {
	[IB_QPS_RESET] = "RESET", [IB_QPS_INIT] = "INIT", [IB_QPS_RTR] = "RTR",
	[IB_QPS_RTS] = "RTS", [IB_QPS_SQD] = "SQD", [IB_QPS_SQE] = "SQE", [IB_QPS_ERR] = "ERR",
};

/* For each state, every attribute that some type of QP needs in order to enter that state */
static const int ever_required[IB_QPS_ERR + 1] = {
	[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY | IB_QP_ACCESS_FLAGS,
	[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
		       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
	[IB_QPS_RTS] = IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
		       IB_QP_MAX_QP_RD_ATOMIC,
};

static const char * const attribute_names[BITS_PER_TYPE(int)] = {
	[ilog2(IB_QP_STATE)] = "STATE",
	[ilog2(IB_QP_CUR_STATE)] = "CUR_STATE",
	[ilog2(IB_QP_EN_SQD_ASYNC_NOTIFY)] = "EN_SQD_ASYNC_NOTIFY",
	[ilog2(IB_QP_ACCESS_FLAGS)] = "ACCESS_FLAGS",
	[ilog2(IB_QP_PKEY_INDEX)] = "PKEY_INDEX",
	[ilog2(IB_QP_PORT)] = "PORT",
	[ilog2(IB_QP_QKEY)] = "QKEY",
	[ilog2(IB_QP_AV)] = "AV",
	[ilog2(IB_QP_PATH_MTU)] = "PATH_MTU",
	[ilog2(IB_QP_TIMEOUT)] = "TIMEOUT",
	[ilog2(IB_QP_RETRY_CNT)] = "RETRY_CNT",
	[ilog2(IB_QP_RNR_RETRY)] = "RNR_RETRY",
	[ilog2(IB_QP_RQ_PSN)] = "RQ_PSN",
	[ilog2(IB_QP_MAX_QP_RD_ATOMIC)] = "MAX_QP_RD_ATOMIC",
	[ilog2(IB_QP_ALT_PATH)] = "ALT_PATH",
	[ilog2(IB_QP_MIN_RNR_TIMER)] = "MIN_RNR_TIMER",
	[ilog2(IB_QP_SQ_PSN)] = "SQ_PSN",
	[ilog2(IB_QP_MAX_DEST_RD_ATOMIC)] = "MAX_DEST_RD_ATOMIC",
	[ilog2(IB_QP_PATH_MIG_STATE)] = "PATH_MIG_STATE",
	[ilog2(IB_QP_CAP)] = "CAP",
	[ilog2(IB_QP_DEST_QPN)] = "DEST_QPN",
	[ilog2(IB_QP_RATE_LIMIT)] = "RATE_LIMIT",
};

/* Adds @lead and the names of the attributes in @mask to @why, unless @mask is empty. */
static void name_attributes(struct shca_why *why, const char *lead, u32 mask)
{
	for (; mask; mask &= mask - 1, lead = " | ") {
		if (attribute_names[__ffs(mask)])
			shca_append(why, "%sIBV_QP_%s", lead, attribute_names[__ffs(mask)]);
		else
			shca_append(why, "%s0x%lx", lead, BIT(__ffs(mask)));
	}
}

/* Reports that the attributes in @mask are not supported, and returns -EOPNOTSUPP. */
int shca_ib_refuse_attributes(struct ib_qp *ibqp, u32 mask)
{
	struct shca_why why = {};

	name_attributes(&why, "", mask);
	return shca_ib_refuse(ibqp->device, -EOPNOTSUPP,
			      "modify_qp 0x%x: %s is not supported; leave it out of attr_mask",
			      ibqp->qp_num, why.text);
}

/*
 * Returns the smallest valid mask that has IB_QP_STATE, or 0 if the transition is never valid.
 * Every valid mask includes the required attributes, so those are the first subset to be valid.
 */
static int find_required(shca_ib_mask_fn *is_valid, enum ib_qp_state from, enum ib_qp_state to,
			 enum ib_qp_type type)
{
	int subset = 0;

	do {
		if (is_valid(from, to, type, subset | IB_QP_STATE))
			return subset | IB_QP_STATE;
		subset = (subset - ever_required[to]) & ever_required[to];
	} while (subset);
	return 0;
}

/**
 * shca_ib_refuse_mask() - report why a transition is not valid
 * @ibqp: the QP
 * @is_valid: the rule that has refused @mask
 * @from: the QP's state
 * @to: the state that was asked for
 * @mask: the attribute mask
 *
 * Return: -EINVAL.
 */
int shca_ib_refuse_mask(struct ib_qp *ibqp, shca_ib_mask_fn *is_valid, enum ib_qp_state from,
			enum ib_qp_state to, int mask)
{
	int required = find_required(is_valid, from, to, ibqp->qp_type);
	u32 missing = required & ~mask, extra = 0, rest;
	struct shca_why why;

	if (!(mask & IB_QP_STATE))
		return shca_ib_refuse(ibqp->device, -EINVAL,
				      "modify_qp 0x%x: attr_mask 0x%x is not valid for a QP that stays in %s; to change the state, add IBV_QP_STATE",
				      ibqp->qp_num, mask, state_names[from]);

	shca_blame(&why, SHCA_SYND_VERB_INVALID, "modify_qp 0x%x: %s to %s", ibqp->qp_num,
		   state_names[from], state_names[to]);
	if (!required)
		return shca_ib_refuse(ibqp->device, -EINVAL,
				      "%s is not a transition of this QP; a QP goes from RESET to INIT, RTR and RTS, one state at a time",
				      why.text);

	for (rest = mask & ~required; rest; rest &= rest - 1)
		if (!is_valid(from, to, ibqp->qp_type, required | BIT(__ffs(rest))))
			extra |= BIT(__ffs(rest));

	name_attributes(&why, " needs ", missing);
	name_attributes(&why, missing ? " and does not take " : " does not take ", extra);
	return shca_ib_refuse(ibqp->device, -EINVAL, "%s in attr_mask", why.text);
}
