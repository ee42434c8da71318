// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "tags.h"

struct ibv_srq *try_create_tag_srq(struct hca *hca, uint32_t tags, struct ibv_cq_ex **cq)
{
	struct ibv_cq_init_attr_ex completions = {
		.cqe = 4 * MAX_LIST_OPERATIONS,
		.wc_flags = IBV_WC_STANDARD_FLAGS | IBV_WC_EX_WITH_TM_INFO,
	};
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = 16, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_CQ |
			     IBV_SRQ_INIT_ATTR_TM,
		.srq_type = IBV_SRQT_TM,
		.pd = hca->pd,
		.tm_cap = { tags, MAX_LIST_OPERATIONS },
	};

	*cq = ibv_create_cq_ex(hca->context, &completions);
	require(*cq);
	init.cq = ibv_cq_ex_to_cq(*cq);
	return ibv_create_srq_ex(hca->context, &init);
}
