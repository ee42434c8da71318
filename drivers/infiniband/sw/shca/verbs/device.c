// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Registers an adapter with the RDMA core, and reports the adapter's attributes.
 */
#include <linux/module.h>
#include <linux/pci.h>

#include "verbs/ethernet.h"
#include "verbs/provider.h"
#include "verbs/uevent.h"
#include "verbs/verbs.h"

/*
 * The most WQEBBs that a WR with one SGE takes on any QP type. As in mlx5_ib, max_qp_wr is derived
 * from this size, so that a QP of any type can have that many WRs.
 */
#define LARGEST_WQEBBS	4

/* These agree with the ODP page of QUERY_HCA_CAP. XRC has no receive queue other than an SRQ. */
static struct ib_odp_caps odp_caps(const struct shca_ib_dev *dev)
{
	u32 all = IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV |
		  IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ |
		  (SHCA_CAP(dev, atomic) ? IB_ODP_SUPPORT_ATOMIC : 0);

	if (!SHCA_CAP(dev, pg))
		return (struct ib_odp_caps) {};

	return (struct ib_odp_caps) {
		.general_caps = IB_ODP_SUPPORT |
				(SHCA_CAP(dev, null_mkey) ? IB_ODP_SUPPORT_IMPLICIT : 0),
		.per_transport_caps = {
			.rc_odp_caps = all,
			.ud_odp_caps = IB_ODP_SUPPORT_SEND,
			.xrc_odp_caps = SHCA_CAP(dev, xrc) ? all & ~IB_ODP_SUPPORT_RECV : 0,
		},
	};
}

static void describe_queues(const struct shca_ib_dev *dev, struct mlx5_ib_query_device_resp *resp)
{
	if (SHCA_CAP(dev, dct))
		resp->flags |= MLX5_IB_QUERY_DEV_RESP_FLAGS_SCAT2CQE_DCT;
	if (SHCA_CAP(dev, cqe_128_always))
		resp->flags |= MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD;
	if (MLX5_GET(shca_hca_cap, &dev->caps, dp_ordering_ooo_all_rc))
		resp->flags |= SHCA_QUERY_DEV_OOO_DP;
	if (SHCA_CAP(dev, cqe_compression)) {
		resp->flags |= MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_COMP;
		resp->cqe_comp_caps.max_num = SHCA_CAP(dev, cqe_compression_max_num);
		resp->cqe_comp_caps.supported_format = MLX5_IB_CQE_RES_FORMAT_HASH |
						       MLX5_IB_CQE_RES_FORMAT_CSUM |
						       MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX;
	}
	resp->dci_streams_caps.max_log_num_concurent = SHCA_CAP(dev, log_max_dci_stream_channels);
	resp->dci_streams_caps.max_log_num_errored = SHCA_CAP(dev, log_max_dci_errored_streams);
}

static int shca_ib_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
				struct ib_udata *udata)
{
	struct shca_ib_dev *dev = to_sdev(ibdev);
	const struct shca_model *model = dev->model;
	struct mlx5_ib_query_device_resp resp = {};

	if (udata && udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return shca_ib_refuse(ibdev, -EINVAL, "query_device: the request is not empty");

	*attr = (struct ib_device_attr) {
		.fw_ver = (u64)model->firmware[0] << 32 | model->firmware[1] << 16 |
			  model->firmware[2],
		.sys_image_guid = dev->sys_image_guid,
		.vendor_id = SHCA_VENDOR_OUI,
		.vendor_part_id = model->device_id,
		.device_cap_flags = IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_BAD_PKEY_CNTR |
				    IB_DEVICE_BAD_QKEY_CNTR | IB_DEVICE_MEM_MGT_EXTENSIONS |
				    IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B |
				    IB_DEVICE_CHANGE_PHY_PORT |
				    (SHCA_CAP(dev, apm) ? IB_DEVICE_AUTO_PATH_MIG : 0) |
				    (SHCA_CAP(dev, xrc) ? IB_DEVICE_XRC : 0),
		.kernel_cap_flags = IBK_BLOCK_MULTICAST_LOOPBACK | IBK_SG_GAPS_REG |
				    (SHCA_CAP(dev, pg) ? IBK_ON_DEMAND_PAGING : 0) |
				    (dev->netdev ? IBK_ALLOW_USER_UNREG : 0),
		.odp_caps = odp_caps(dev),
		.local_ca_ack_delay = SHCA_CAP(dev, local_ca_ack_delay),
		.max_fast_reg_page_list_len = SHCA_MAX_FAST_REG_PAGES,
		.max_mcast_grp = BIT(SHCA_CAP(dev, log_max_mcg)),
		.max_mcast_qp_attach = SHCA_CAP(dev, max_qp_mcg),
		.max_total_mcast_qp_attach = BIT(SHCA_CAP(dev, log_max_mcg)),
		.max_mr_size = U64_MAX,
		.max_dm_size = MLX5_GET(device_mem_cap, &dev->memic_caps, max_memic_size),
		.page_size_cap = ~(BIT_ULL(SHCA_CAP(dev, log_pg_sz)) - 1),
		.max_pd = BIT(SHCA_CAP(dev, log_max_pd)),
		.max_mr = BIT(SHCA_CAP(dev, log_max_mkey)),
		.max_mw = BIT(SHCA_CAP(dev, log_max_mkey)),
		.max_ah = INT_MAX,
		.max_cq = BIT(SHCA_CAP(dev, log_max_cq)),
		.max_cqe = BIT(SHCA_CAP(dev, log_max_cq_sz)) - 1,
		.cq_caps = { MLX5_MAX_CQ_COUNT, MLX5_MAX_CQ_PERIOD },
		.hca_core_clock = SHCA_CAP(dev, device_frequency_khz),
		.timestamp_mask = S64_MAX,
		.max_qp = BIT(SHCA_CAP(dev, log_max_qp)),
		.max_qp_wr = shca_ib_max_ring_size(ibdev) / LARGEST_WQEBBS,
		.max_send_sge = SHCA_MAX_SGE,
		.max_recv_sge = SHCA_CAP(dev, max_wqe_sz_rq) / sizeof(struct mlx5_wqe_data_seg),
		.max_sge_rd = SHCA_MAX_SGE,
		.max_sgl_rd = SHCA_CAP(dev, max_sgl_for_optimized_performance),
		.max_qp_init_rd_atom = BIT(SHCA_CAP(dev, log_max_ra_req_qp)),
		.max_qp_rd_atom = BIT(SHCA_CAP(dev, log_max_ra_res_qp)),
		.max_res_rd_atom = BIT(SHCA_CAP(dev, log_max_ra_res_qp) +
				       SHCA_CAP(dev, log_max_qp)),
		.atomic_cap = SHCA_CAP(dev, atomic) ? IB_ATOMIC_HCA : IB_ATOMIC_NONE,
		.max_srq = BIT(SHCA_CAP(dev, log_max_srq)),
		.max_srq_wr = BIT(SHCA_CAP(dev, log_max_srq_sz)) - 1,
		.max_srq_sge = SHCA_CAP(dev, max_wqe_sz_rq) / sizeof(struct mlx5_wqe_data_seg) - 1,
		.max_pkeys = MLX5_MIN_PKEY_TABLE_SIZE << SHCA_CAP(dev, pkey_table_size),
	};
	if (SHCA_CAP(dev, sho)) {
		attr->kernel_cap_flags |= IBK_INTEGRITY_HANDOVER;
		attr->max_pi_fast_reg_page_list_len = SHCA_MAX_FAST_REG_PAGES / 2;
		attr->sig_prot_cap = IB_PROT_T10DIF_TYPE_1 | IB_PROT_T10DIF_TYPE_2 |
				     IB_PROT_T10DIF_TYPE_3;
		attr->sig_guard_cap = IB_GUARD_T10DIF_CRC | IB_GUARD_T10DIF_CSUM;
	}
	if (SHCA_CAP(dev, tag_matching))
		attr->tm_caps = (struct ib_tm_caps) {
			.flags = IB_TM_CAP_RNDV_RC,
			.max_rndv_hdr_size = SHCA_MAX_RNDV_HEADERS,
			.max_num_tags = BIT(SHCA_CAP(dev, log_tag_matching_list_sz)) - 1,
			.max_ops = shca_ib_max_ring_size(ibdev),
			.max_sge = 1,
		};
	shca_ib_describe_ethernet(ibdev, attr, &resp);

	if (!udata || !udata->outlen)
		return 0;
	resp.response_length = min(sizeof(resp), udata->outlen);
	describe_queues(dev, &resp);
	return shca_ib_respond(udata, &resp, sizeof(resp));
}

static int shca_ib_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *modify)
{
	if (mask & ~IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	return mask ? shca_ib_set_description(to_sdev(ibdev), modify->node_desc) : 0;
}

static void shca_ib_get_fw_str(struct ib_device *ibdev, char *str)
{
	const u16 *version = to_sdev(ibdev)->model->firmware;

	snprintf(str, IB_FW_VERSION_NAME_MAX, "%u.%u.%04u", version[0], version[1], version[2]);
}

static ssize_t board_id_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, SHCA_BOARD_ID "\n");
}
static DEVICE_ATTR_RO(board_id);

static const struct shca_ib_dev *dev_of(struct device *device)
{
	return rdma_device_to_drv_device(device, struct shca_ib_dev, ibdev);
}

static ssize_t hca_type_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "MT%d\n", dev_of(device)->model->device_id);
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t hw_rev_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%x\n", dev_of(device)->ibdev.attrs.hw_ver);
}
static DEVICE_ATTR_RO(hw_rev);

/* A card's firmware borrows pages from its driver. This device allocates its own memory. */
static ssize_t fw_pages_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "0\n");
}
static DEVICE_ATTR_RO(fw_pages);

static ssize_t reg_pages_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%ld\n", atomic_long_read(&dev_of(device)->reg_pages));
}
static DEVICE_ATTR_RO(reg_pages);

static struct attribute *shca_ib_attrs[] = {
	&dev_attr_board_id.attr,
	&dev_attr_fw_pages.attr,
	&dev_attr_hca_type.attr,
	&dev_attr_hw_rev.attr,
	&dev_attr_reg_pages.attr,
	NULL
};

static const struct attribute_group shca_ib_group = {
	.attrs = shca_ib_attrs,
};

/*
 * The RDMA core calls this before it adds its clients to the device: at registration, and each time
 * the device moves to another network namespace.
 */
static int shca_ib_enable_driver(struct ib_device *ibdev)
{
	struct shca_ib_dev *dev = to_sdev(ibdev);
	const struct net *net = shca_ibdev_net(ibdev);

	/*
	 * The RDMA core registers a RoCE device in the initial namespace even if its interface is
	 * in another. In that case, use the namespace of the interface.
	 */
	guard(rcu)();
	if (dev->netdev && net_eq(net, &init_net))
		net = dev_net(dev->netdev);
	WRITE_ONCE(shca_hca_log(dev->hca)->net_cookie, net->net_cookie);
	WRITE_ONCE(dev->is_leaving, false);
	return 0;
}

static const struct ib_device_ops shca_ib_device_ops = {
	.owner = THIS_MODULE,
	/* Real mlx5 adapters have this ID too, so never pass it to ib_unregister_driver(). */
	.driver_id = RDMA_DRIVER_MLX5,
	.uverbs_abi_ver = MLX5_IB_UVERBS_ABI_VERSION,
	.device_group = &shca_ib_group,
	.enable_driver = shca_ib_enable_driver,
	.get_dev_fw_str = shca_ib_get_fw_str,
	.modify_device = shca_ib_modify_device,
	.query_device = shca_ib_query_device,
};

static const struct ib_device_ops * const all_ops[] = {
	&shca_ib_device_ops, &shca_ib_ah_ops, &shca_ib_context_ops, &shca_ib_counter_ops,
	&shca_ib_cq_ops, &shca_ib_mr_ops, &shca_ib_pd_ops, &shca_ib_qp_ops, &shca_ib_srq_ops,
	&shca_ib_port_ops, &shca_ib_post_ops, &shca_ib_poll_ops, &shca_ib_multicast_ops,
	&shca_ib_user_cq_ops, &shca_ib_dm_ops, &shca_ib_kernel_mr_ops, &shca_ib_odp_ops,
	&shca_ib_integrity_ops,
};

static const struct uapi_definition shca_ib_defs[] = {
	UAPI_DEF_CHAIN(shca_ib_context_defs),
	UAPI_DEF_CHAIN(shca_ib_dm_defs),
	UAPI_DEF_CHAIN(shca_ib_pd_defs),
	UAPI_DEF_CHAIN(shca_ib_port_defs),
	UAPI_DEF_CHAIN(shca_ib_uar_defs),
	UAPI_DEF_CHAIN(shca_ib_devx_defs),
	UAPI_DEF_CHAIN(shca_ib_devx_event_defs),
	UAPI_DEF_CHAIN(shca_ib_devx_umem_defs),
	UAPI_DEF_CHAIN(shca_ib_flow_action_defs),
	UAPI_DEF_CHAIN(shca_ib_matcher_defs),
	UAPI_DEF_CHAIN(shca_ib_pacing_defs),
	UAPI_DEF_CHAIN(shca_ib_native_defs),
	{}
};

static int set_up(struct shca_ib_dev *dev)
{
	struct shca_hca_vport_context *ctx __free(kfree) = kmalloc(sizeof(*ctx), GFP_KERNEL);
	struct ib_device *ibdev = &dev->ibdev;
	int err;

	if (!ctx)
		return -ENOMEM;

	err = shca_set_up_dma(ibdev->dev.parent) ?:
	      shca_cmd_query_caps(shca_ib_kernel(dev), MLX5_CAP_GENERAL, &dev->caps,
				  sizeof(dev->caps)) ?:
	      shca_cmd_query_caps(shca_ib_kernel(dev), MLX5_CAP_DEV_MEM, &dev->memic_caps,
				  sizeof(dev->memic_caps)) ?:
	      shca_cmd_query_port(shca_ib_kernel(dev), 1, ctx);
	if (err)
		return err;

	shca_ib_enable_ethernet(ibdev);
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = MLX5_GET64_BE(hca_vport_context, ctx, node_guid);
	ibdev->phys_port_cnt = SHCA_CAP(dev, num_ports);
	ibdev->num_comp_vectors = num_possible_cpus();
	dev->sys_image_guid = MLX5_GET64_BE(hca_vport_context, ctx, system_image_guid);
	return shca_ib_init_description(dev) ?:
	       shca_cmd_alloc(shca_ib_kernel(dev), MLX5_CMD_OP_ALLOC_UAR, &dev->kernel_uar);
}

static void tear_down(struct shca_ib_dev *dev)
{
	shca_hca_listen(dev->hca, NULL, NULL);
	cancel_work_sync(&dev->outage_work);
	if (dev->kernel_uar)
		shca_cmd_destroy(shca_ib_kernel(dev), MLX5_CMD_OP_DEALLOC_UAR, dev->kernel_uar);
	/* Each user mapping of the clock page holds its own reference. */
	if (dev->clock_page)
		put_page(dev->clock_page);
	xa_destroy(&dev->kernel_qps);
	xa_destroy(&dev->routes);
	/* The last reference to the device may be dropped after the module is gone. */
	dev->ibdev.dev.type = NULL;
}

/*
 * The RDMA core calls this as the last step of unregistering a RoCE device. A concurrent
 * ib_unregister_device() waits until this has returned.
 */
static void shca_ib_dealloc_driver(struct ib_device *ibdev)
{
	void (*deleted)(struct device *parent) = READ_ONCE(to_sdev(ibdev)->deleted);

	if (deleted)
		deleted(ibdev->dev.parent);
}

/* IPoIB allocates 16 MiB of receive buffers for each port, unless it gets an error here. */
static int refuse_ipoib(struct ib_device *ibdev, u32 port, enum rdma_netdev_t type,
			struct rdma_netdev_alloc_params *params)
{
	return -ENODEV;
}

/* Registers an adapter with the RDMA core. Returns the provider's device, or an error pointer. */
struct shca_ib_dev *shca_ib_add(struct shca_hca *hca, const struct shca_ib_attr *attr)
{
	struct shca_ib_dev *dev = ib_alloc_device(shca_ib_dev, ibdev);
	struct net_device *netdev = attr->netdev;
	int i, err;

	if (!dev)
		return ERR_PTR(-ENOMEM);

	dev->hca = hca;
	dev->model = shca_hca_model(hca);
	dev->ibdev.dev.parent = attr->parent;
	shca_ibdev_set_net(&dev->ibdev, attr->net);
	if (dev_is_pci(attr->parent))
		dev->ibdev.dev.type = &shca_ib_keeps_name;
	dev->ibdev.driver_def = shca_ib_defs;
	for (i = 0; i < ARRAY_SIZE(all_ops); i++)
		ib_set_device_ops(&dev->ibdev, all_ops[i]);
	if (attr->refuses_ipoib)
		dev->ibdev.ops.rdma_netdev_get_params = refuse_ipoib;
	if (netdev) {
		dev->netdev = netdev;
		dev->deleted = attr->deleted;
		dev->ibdev.ops.dealloc_driver = shca_ib_dealloc_driver;
		ib_set_device_ops(&dev->ibdev, &shca_ib_roce_ops);
		/*
		 * With dealloc_driver set, unregistering drops the initial reference. Take another,
		 * so that the device remains until shca_ib_remove().
		 */
		get_device(&dev->ibdev.dev);
	}
	spin_lock_init(&dev->clock_lock);
	xa_init_flags(&dev->routes, XA_FLAGS_ACCOUNT);
	xa_init_flags(&dev->kernel_qps, XA_FLAGS_ALLOC1);
	xa_init_flags(&dev->integrity_mrs, XA_FLAGS_LOCK_IRQ);
	INIT_LIST_HEAD(&dev->subscriptions);
	shca_ib_outages_init(dev);
	shca_hca_listen(hca, shca_ib_event, dev);

	dev->clock_page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	err = dev->clock_page ? set_up(dev) : -ENOMEM;
	if (!err && netdev)
		err = ib_device_set_netdev(&dev->ibdev, netdev, 1);
	/* Pass no DMA device, so that DMA addresses are kernel virtual addresses. */
	err = err ?: ib_register_device(&dev->ibdev, attr->name, NULL);
	if (!err)
		return dev;

	dev->deleted = NULL;
	tear_down(dev);
	ib_dealloc_device(&dev->ibdev);
	if (netdev)
		put_device(&dev->ibdev.dev);
	return ERR_PTR(err);
}

/* Returns the name of the RDMA device. A concurrent rename can change the string. */
const char *shca_ib_name(const struct shca_ib_dev *dev)
{
	return dev->ibdev.name;
}

/* Returns the cookie of the network namespace that the RDMA device is in. */
u64 shca_ib_net_cookie(const struct shca_ib_dev *dev)
{
	guard(rcu)();

	return shca_ibdev_net(&dev->ibdev)->net_cookie;
}

/* Returns whether the RDMA device can be used from the network namespace @net. */
bool shca_ib_is_visible(const struct shca_ib_dev *dev, const struct net *net)
{
	return rdma_dev_access_netns(&dev->ibdev, net);
}

/*
 * Unregisters and frees the RDMA device, even if user programs still have it open. The adapter is
 * idle afterwards.
 */
void shca_ib_remove(struct shca_ib_dev *dev)
{
	WRITE_ONCE(dev->deleted, NULL);
	ib_unregister_device(&dev->ibdev);
	tear_down(dev);
	if (dev->netdev)
		put_device(&dev->ibdev.dev);
	else
		ib_dealloc_device(&dev->ibdev);
}
