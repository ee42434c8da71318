// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Address handles. The device has no such object, because each WQE carries its own address vector.
 * libmlx5 builds address vectors itself, and calls the kernel only on RoCE, to get the destination
 * MAC address.
 */
#include <rdma/ib_cache.h>

#include "verbs/verbs.h"

/* The highest value of enum ib_rate. Older kernels have no name for it. */
#define RATE_800_GBPS	23

/* Refuses an address vector whose static rate is no value of enum ib_rate. */
int shca_ib_check_rate(struct ib_device *ibdev, const char *verb, const struct rdma_ah_attr *attr)
{
	u8 rate = rdma_ah_get_static_rate(attr);

	if (rate == IB_RATE_PORT_CURRENT || (rate >= IB_RATE_2_5_GBPS && rate <= RATE_800_GBPS))
		return 0;
	return shca_ib_refuse(ibdev, -EINVAL,
			      "%s: static_rate %u names no rate; use 0 or a value of enum ibv_rate",
			      verb, rate);
}

static int shca_ib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init_attr,
			     struct ib_udata *udata)
{
	struct mlx5_ib_create_ah_resp resp = { .response_length = sizeof(resp) };
	struct shca_ib_ah *ah = to_sah(ibah);
	int err;

	err = shca_ib_check_rate(ibah->device, "create_ah", init_attr->ah_attr);
	if (err)
		return err;

	ah->attr = *init_attr->ah_attr;
	/* The caller owns the reference to the GID attribute, so do not keep the pointer. */
	ah->attr.grh.sgid_attr = NULL;
	if (!udata || !rdma_ah_retrieve_dmac(&ah->attr))
		return 0;

	memcpy(resp.dmac, ah->attr.roce.dmac, sizeof(resp.dmac));
	return shca_ib_respond(udata, &resp, sizeof(resp));
}

static __cold void report_missing_sm(struct ib_device *ibdev, u32 port)
{
	union ib_gid gid;

	if (!rdma_query_gid(ibdev, port, 0, &gid))
		shca_report(shca_hca_log(to_sdev(ibdev)->hca), SHCA_CALLER, SHCA_SYND_NO_SM,
			    "port %u: no subnet manager is running, and rdma_cm and IPoIB need one; start it with: modprobe ib_umad && opensm --daemon --guid 0x%016llx",
			    port, be64_to_cpu(gid.global.interface_id));
}

static int shca_ib_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_sah(ibah)->attr;

	/*
	 * Before the RDMA core sends a request to the subnet administrator, it queries its AH for
	 * the SM LID, and fails the request if that LID is 0. No other call shows that failure to a
	 * provider. The core's workers also ask whenever a port comes up, which is no mistake.
	 */
	if (attr->type == RDMA_AH_ATTR_TYPE_IB && !rdma_ah_get_dlid(attr) && in_task() &&
	    !(current->flags & PF_KTHREAD))
		report_missing_sm(ibah->device, rdma_ah_get_port_num(attr));
	return 0;
}

static int shca_ib_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}

const struct ib_device_ops shca_ib_ah_ops = {
	.create_ah = shca_ib_create_ah,
	.create_user_ah = shca_ib_create_ah,
	.destroy_ah = shca_ib_destroy_ah,
	.query_ah = shca_ib_query_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, shca_ib_ah, ibah),
};
