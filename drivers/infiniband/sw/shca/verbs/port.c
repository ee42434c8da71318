// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Port attributes, port events, and the MADs that the device's management agents handle.
 */
#include <linux/bitfield.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_smi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "verbs/verbs.h"

#define UVERBS_MODULE_NAME shca
#include <rdma/uverbs_named_ioctl.h>

/* Returns the size of a port's P_Key table. A RoCE port only ever has the default P_Key. */
u16 shca_ib_nr_pkeys(const struct shca_ib_dev *dev)
{
	return dev->netdev ? 1 : MLX5_MIN_PKEY_TABLE_SIZE << SHCA_CAP(dev, pkey_table_size);
}

static int shca_ib_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct shca_hca_vport_context *ctx __free(kfree) = kmalloc(sizeof(*ctx), GFP_KERNEL);
	struct shca_ib_dev *dev = to_sdev(ibdev);
	struct shca_port_status status;
	int err;

	if (!ctx)
		return -ENOMEM;

	err = shca_cmd_query_port(shca_ib_kernel(dev), port, ctx) ?:
	      shca_cmd_read(shca_ib_kernel(dev), MLX5_CMD_OP_SHCA_QUERY_STATUS, port, &status,
			    sizeof(status));
	if (err)
		return err;

	attr->state = MLX5_GET(hca_vport_context, ctx, port_state);
	attr->phys_state = MLX5_GET(hca_vport_context, ctx, port_physical_state);
	if (shca_ib_is_cut_off(dev, port)) {
		attr->state = IB_PORT_DOWN;
		attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;
	}
	attr->port_cap_flags = MLX5_GET(hca_vport_context, ctx, cap_mask1);
	attr->lid = MLX5_GET(hca_vport_context, ctx, lid);
	attr->lmc = MLX5_GET(hca_vport_context, ctx, lmc);
	attr->sm_lid = MLX5_GET(hca_vport_context, ctx, sm_lid);
	attr->sm_sl = MLX5_GET(hca_vport_context, ctx, sm_sl);
	attr->subnet_timeout = MLX5_GET(hca_vport_context, ctx, subnet_timeout);
	attr->bad_pkey_cntr = MLX5_GET(hca_vport_context, ctx, pkey_violation_counter);
	attr->qkey_viol_cntr = MLX5_GET(hca_vport_context, ctx, qkey_violation_counter);
	attr->gid_tbl_len = 8 << SHCA_CAP(dev, gid_table_size);
	attr->pkey_tbl_len = shca_ib_nr_pkeys(dev);
	attr->max_msg_sz = BIT(SHCA_CAP(dev, log_max_msg));
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = IB_MTU_4096;
	attr->port_cap_flags2 = status.cap_mask2;
	attr->max_vl_num = status.vl_cap;
	attr->active_width = status.active_width;
	attr->active_speed = status.active_speed;
	if (dev->netdev) {
		attr->active_mtu = iboe_get_mtu(READ_ONCE(dev->netdev->mtu)) ?: IB_MTU_256;
		attr->port_cap_flags = IB_PORT_CM_SUP;
		attr->port_cap_flags2 = 0;
		attr->ip_gids = true;
		attr->gid_tbl_len = SHCA_NUM_ROCE_GIDS;
		attr->max_vl_num = 0;
		if (attr->state != IB_PORT_ACTIVE)
			attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;
	}
	return 0;
}

static int shca_ib_get_port_immutable(struct ib_device *ibdev, u32 port,
				      struct ib_port_immutable *immutable)
{
	struct ib_port_attr attr = {};
	int err;

	err = shca_ib_query_port(ibdev, port, &attr);
	if (err)
		return err;

	immutable->pkey_tbl_len = attr.pkey_tbl_len;
	immutable->gid_tbl_len = attr.gid_tbl_len;
	immutable->core_cap_flags = to_sdev(ibdev)->netdev ?
		RDMA_CORE_PORT_IBA_ROCE | RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP : RDMA_CORE_PORT_IBA_IB;
	if (SHCA_CAP(to_sdev(ibdev), eth_net_offloads))
		immutable->core_cap_flags |= RDMA_CORE_PORT_RAW_PACKET;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

/* Whether the caller has CAP_NET_RAW over the interface of a RoCE port, or else over the machine */
bool shca_ib_has_net_raw(const struct shca_ib_dev *dev)
{
	struct net *net;
	bool is_capable;

	if (!dev->netdev)
		return capable(CAP_NET_RAW);

	scoped_guard(rcu)
		net = maybe_get_net(dev_net(dev->netdev));
	if (!net)
		return false;

	is_capable = ns_capable(net->user_ns, CAP_NET_RAW);
	put_net(net);
	return is_capable;
}

static int shca_ib_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	return shca_cmd_query_gid(shca_ib_kernel(to_sdev(ibdev)), port, index, gid);
}

static int shca_ib_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	return shca_cmd_query_pkey(shca_ib_kernel(to_sdev(ibdev)), port, index, pkey);
}

/* Like mlx5_ib, this changes only the port's capabilities and ignores the requests in @mask. */
static int shca_ib_modify_port(struct ib_device *ibdev, u32 port, int mask,
			       struct ib_port_modify *modify)
{
	return shca_cmd_set_port_caps(shca_ib_kernel(to_sdev(ibdev)), port,
				      modify->set_port_cap_mask | modify->clr_port_cap_mask,
				      modify->set_port_cap_mask & ~modify->clr_port_cap_mask);
}

/*
 * Returns whether the device's management agents handle this MAD. Responses, traps and SMInfo are
 * for a subnet manager, and other classes have their own agents. TrapRepress is also left to the
 * subnet manager, which waits for its own traps to be repressed; the device does not wait.
 */
static bool is_for_device(const struct ib_mad_hdr *hdr)
{
	if (hdr->method & IB_MGMT_METHOD_RESP || hdr->method == IB_MGMT_METHOD_TRAP ||
	    hdr->method == IB_MGMT_METHOD_TRAP_REPRESS)
		return false;

	switch (hdr->mgmt_class) {
	case IB_MGMT_CLASS_SUBN_LID_ROUTED:
	case IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE:
		return hdr->attr_id != IB_SMP_ATTR_SM_INFO;
	default:
		return hdr->mgmt_class == IB_MGMT_CLASS_PERF_MGMT;
	}
}

static int shca_ib_process_mad(struct ib_device *ibdev, int flags, u32 port,
			       const struct ib_wc *wc, const struct ib_grh *grh,
			       const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			       u16 *out_pkey_index)
{
	u8 method = in->mad_hdr.method;

	/*
	 * While the device is being removed, consume every MAD that the MAD layer would answer. It
	 * answers a Get or Set even if no agent accepts it. See stop_answers().
	 */
	if (READ_ONCE(to_sdev(ibdev)->is_leaving) &&
	    (method == IB_MGMT_METHOD_GET || method == IB_MGMT_METHOD_SET ||
	     is_for_device(&in->mad_hdr))) {
		shca_count(shca_hca_log(to_sdev(ibdev)->hca), SHCA_SYND_MAD_REFUSED);
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	}
	if (!is_for_device(&in->mad_hdr))
		return IB_MAD_RESULT_SUCCESS;
	if (shca_cmd_mad(shca_ib_kernel(to_sdev(ibdev)), port, flags & IB_MAD_IGNORE_MKEY, in, out))
		return IB_MAD_RESULT_FAILURE;

	return IB_MAD_RESULT_SUCCESS |
	       (out->mad_hdr.method ? IB_MAD_RESULT_REPLY : IB_MAD_RESULT_CONSUMED);
}

/* Sets or gets the node description, and passes it to the RDMA core. */
static int access_description(struct shca_ib_dev *dev, u8 method, const char *text)
{
	struct ib_smp smp = { .attr_id = IB_SMP_ATTR_NODE_DESC };
	int err;

	ib_init_query_mad(&smp);
	smp.method = method;
	memcpy(smp.data, text, IB_DEVICE_NODE_DESC_MAX);
	err = shca_cmd_mad(shca_ib_kernel(dev), 1, true, &smp, &smp);
	if (!err)
		memcpy(dev->ibdev.node_desc, smp.data, IB_DEVICE_NODE_DESC_MAX);
	return err;
}

/* Sets the node description. @text must be IB_DEVICE_NODE_DESC_MAX bytes long. */
int shca_ib_set_description(struct shca_ib_dev *dev, const char *text)
{
	return access_description(dev, IB_MGMT_METHOD_SET, text);
}

/* Reads the description that the node has already, or gives it one that names the adapter. */
int shca_ib_init_description(struct shca_ib_dev *dev)
{
	char text[IB_DEVICE_NODE_DESC_MAX] = {};
	int err = access_description(dev, IB_MGMT_METHOD_GET, text);

	if (err || dev->ibdev.node_desc[0])
		return err;

	snprintf(text, sizeof(text), "%s software HCA", shca_hca_log(dev->hca)->name);
	return shca_ib_set_description(dev, text);
}

/* Passes a port change event from the device to the RDMA core. */
void shca_ib_port_event(struct shca_ib_dev *dev, const struct mlx5_eqe *eqe)
{
	static const u8 events[] = {
		[MLX5_PORT_CHANGE_SUBTYPE_DOWN]		= IB_EVENT_PORT_ERR,
		[MLX5_PORT_CHANGE_SUBTYPE_ACTIVE]	= IB_EVENT_PORT_ACTIVE,
		[MLX5_PORT_CHANGE_SUBTYPE_LID]		= IB_EVENT_LID_CHANGE,
		[MLX5_PORT_CHANGE_SUBTYPE_PKEY]		= IB_EVENT_PKEY_CHANGE,
		[MLX5_PORT_CHANGE_SUBTYPE_GUID]		= IB_EVENT_GID_CHANGE,
		[MLX5_PORT_CHANGE_SUBTYPE_CLIENT_REREG]	= IB_EVENT_CLIENT_REREGISTER,
		[SHCA_PORT_CHANGE_SUBTYPE_SM]		= IB_EVENT_SM_CHANGE,
	};
	const struct ib_event event = {
		.device = &dev->ibdev,
		.event = events[eqe->sub_type],
		.element.port_num = FIELD_GET(SHCA_EQE_PORT, eqe->data.port.port),
	};

	/* A link can change state before the device is registered and after it is unregistered. */
	if (ib_device_try_get(&dev->ibdev)) {
		ib_dispatch_event(&event);
		ib_device_put(&dev->ibdev);
	}
}

const struct ib_device_ops shca_ib_port_ops = {
	.get_port_immutable = shca_ib_get_port_immutable,
	.modify_port = shca_ib_modify_port,
	.process_mad = shca_ib_process_mad,
	.query_gid = shca_ib_query_gid,
	.query_pkey = shca_ib_query_pkey,
	.query_port = shca_ib_query_port,
};

/*
 * Implements mlx5dv_query_port(). All of its fields describe an embedded switch or a bond of ports,
 * so the reply is empty, as it is for a card that uses neither.
 */
static int UVERBS_HANDLER(MLX5_IB_METHOD_QUERY_PORT)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	const struct mlx5_ib_uapi_query_port info = {};
	u32 port;
	int err;

	err = PTR_ERR_OR_ZERO(context) ?:
	      uverbs_copy_from(&port, attrs, MLX5_IB_ATTR_QUERY_PORT_PORT_NUM);
	if (err)
		return err;
	if (!rdma_is_port_valid(context->device, port))
		return shca_ib_refuse(context->device, -EINVAL, "query_port: there is no port %u",
				      port);

	return uverbs_copy_to_struct_or_zero(attrs, MLX5_IB_ATTR_QUERY_PORT, &info, sizeof(info));
}

#define PORT_RESPONSE UVERBS_ATTR_STRUCT(struct mlx5_ib_uapi_query_port, reg_c0)

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_QUERY_PORT,
			    UVERBS_ATTR_PTR_IN(MLX5_IB_ATTR_QUERY_PORT_PORT_NUM,
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_QUERY_PORT, PORT_RESPONSE,
						UA_MANDATORY));

ADD_UVERBS_METHODS(port_methods, UVERBS_OBJECT_DEVICE, &UVERBS_METHOD(MLX5_IB_METHOD_QUERY_PORT));

const struct uapi_definition shca_ib_port_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &port_methods),
	{}
};

static int shca_ib_add_gid(const struct ib_gid_attr *attr, void **context)
{
	u8 version = attr->gid_type == IB_GID_TYPE_ROCE ? MLX5_ROCE_VERSION_1 : MLX5_ROCE_VERSION_2;
	struct shca_ib_dev *dev = to_sdev(attr->device);
	const struct net_device *netdev;
	u8 mac[ETH_ALEN];
	int err, ifindex;
	u16 vlan;

	err = rdma_read_gid_l2_fields(attr, &vlan, mac);
	if (err)
		return err;

	rcu_read_lock();
	netdev = rcu_dereference(attr->ndev);
	ifindex = net_eq(dev_net(netdev), dev_net(dev->netdev)) ? netdev->ifindex : 0;
	rcu_read_unlock();

	/*
	 * The RDMA core also adds the GIDs of interfaces in other network namespaces. Such a GID
	 * gets ifindex 0, which leaves it unusable.
	 */
	return shca_cmd_set_roce_address(shca_ib_kernel(dev), attr->index, &attr->gid, version,
					 ifindex, vlan, mac);
}

static int shca_ib_del_gid(const struct ib_gid_attr *attr, void **context)
{
	return shca_cmd_set_roce_address(shca_ib_kernel(to_sdev(attr->device)), attr->index, NULL,
					 0, 0, 0, NULL);
}

static enum rdma_link_layer shca_ib_get_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

const struct ib_device_ops shca_ib_roce_ops = {
	.add_gid = shca_ib_add_gid,
	.del_gid = shca_ib_del_gid,
	.get_link_layer = shca_ib_get_link_layer,
};
