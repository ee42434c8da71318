// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Prefetching, and what "rdma statistic" and "rdma resource" show about on-demand MRs.
 */
#include <linux/bitfield.h>
#include <net/netlink.h>
#include <rdma/restrack.h>

#include "verbs/verbs.h"

static int shca_ib_advise_mr(struct ib_pd *ibpd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
			     struct ib_sge *list, u32 count, struct uverbs_attr_bundle *attrs)
{
	const struct shca_ib_pd *pd = to_spd(ibpd);
	int err = 0;

	if (advice > IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
		return shca_ib_refuse(ibpd->device, -EOPNOTSUPP, "advise_mr: advice %u is unknown",
				      advice);

	while (count-- && !err)
		err = shca_cmd_prefetch(pd->by, pd->pdn, advice,
					flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH, list++);
	return err;
}

static int shca_ib_fill_stat_mr(struct sk_buff *msg, struct ib_mr *ibmr)
{
	static const char * const names[SHCA_NUM_PAGING_COUNTERS] = {
		[SHCA_PAGE_FAULTS] = "page_faults",
		[SHCA_PAGE_INVALIDATIONS] = "page_invalidations",
		[SHCA_PAGE_PREFETCHES] = "page_prefetch",
	};
	const struct shca_ib_mr *mr = to_smr(ibmr);
	u64 counters[SHCA_NUM_PAGING_COUNTERS];
	struct nlattr *table;
	int i, err;

	if (!(READ_ONCE(mr->access) & IB_ACCESS_ON_DEMAND))
		return 0;

	/* A concurrent re-registration can free the MR's PD, so the context comes from the MR. */
	err = shca_cmd_read((struct shca_issuer) { to_sdev(ibmr->device)->hca, mr->uid },
			    MLX5_CMD_OP_SHCA_QUERY_PAGING, FIELD_GET(SHCA_KEY_INDEX, ibmr->lkey),
			    counters, sizeof(counters));
	if (err)
		return err;

	table = nla_nest_start(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	if (!table)
		return -EMSGSIZE;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		if (rdma_nl_stat_hwcounter_entry(msg, names[i], counters[i])) {
			nla_nest_cancel(msg, table);
			return -EMSGSIZE;
		}
	}
	nla_nest_end(msg, table);
	return 0;
}

static int shca_ib_fill_res_mr(struct sk_buff *msg, struct ib_mr *ibmr)
{
	const struct shca_ib_mr *mr = to_smr(ibmr);
	struct nlattr *table;

	if (!(READ_ONCE(mr->access) & IB_ACCESS_ON_DEMAND))
		return 0;

	table = nla_nest_start(msg, RDMA_NLDEV_ATTR_DRIVER);
	if (!table)
		return -EMSGSIZE;

	if (rdma_nl_put_driver_string(msg, "odp", mr->is_implicit ? "implicit" : "explicit")) {
		nla_nest_cancel(msg, table);
		return -EMSGSIZE;
	}
	nla_nest_end(msg, table);
	return 0;
}

const struct ib_device_ops shca_ib_odp_ops = {
	.advise_mr = shca_ib_advise_mr,
	.fill_res_mr_entry = shca_ib_fill_res_mr,
	.fill_stat_mr_entry = shca_ib_fill_stat_mr,
};
