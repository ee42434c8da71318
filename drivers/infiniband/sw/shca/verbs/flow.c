// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Flows, and creating them from the attributes of ibv_create_flow().
 */
#include <linux/etherdevice.h>
#include <linux/in.h>

#include "verbs/ethernet.h"

/*
 * Returns the level of a flow, in the order of mlx5_ib. A flow that traps only multicast frames
 * comes after all other flows, whatever its priority.
 */
u8 shca_ib_flow_level(u16 priority, bool dont_trap, bool is_multicast)
{
	return is_multicast && !dont_trap ? 2 * SHCA_FLOW_PRIORITIES : 2 * priority + !dont_trap;
}

int shca_ib_forward_to_qp(struct ib_qp *ibqp, struct shca_flow_attr *attr)
{
	if (ibqp->qp_type != IB_QPT_RAW_PACKET || !to_sqp(ibqp)->raw->parts[SHCA_RAW_TIR].name.id)
		return shca_ib_refuse(ibqp->device, -EINVAL,
				      "create_flow: qp 0x%x is not a raw packet QP that can receive",
				      ibqp->qp_num);

	attr->action |= MLX5_FLOW_CONTEXT_ACTION_FWD_DEST;
	attr->destination = to_sqp(ibqp)->raw->parts[SHCA_RAW_TIR].name;
	return 0;
}

/* Creates a flow in the device. A flow that neither drops nor forwards lets its frames go on. */
struct shca_ib_flow *shca_ib_add_flow(struct shca_issuer by, struct shca_flow_attr *attr)
{
	struct shca_ib_flow *flow = kzalloc(sizeof(*flow), SHCA_GFP_CALLER);
	int err;

	if (!flow)
		return ERR_PTR(-ENOMEM);

	if (!(attr->action & (MLX5_FLOW_CONTEXT_ACTION_DROP | MLX5_FLOW_CONTEXT_ACTION_FWD_DEST)))
		attr->action |= MLX5_FLOW_CONTEXT_ACTION_ALLOW;
	flow->by = by;
	err = shca_cmd_create_flow(by, attr, &flow->id);
	if (err) {
		kfree(flow);
		return ERR_PTR(err);
	}
	return flow;
}

static int shca_ib_destroy_flow(struct ib_flow *ibflow)
{
	struct shca_ib_flow *flow = container_of(ibflow, struct shca_ib_flow, ibflow);
	int err = shca_cmd_destroy(flow->by, MLX5_CMD_OP_SHCA_DESTROY_FLOW, flow->id);
	unsigned int i;

	if (err)
		return err;

	for (i = 0; i < SHCA_MAX_FLOW_ACTIONS && flow->actions[i]; i++)
		atomic_dec(&flow->actions[i]->usecnt);
	if (flow->matcher_users)
		atomic_dec(flow->matcher_users);
	if (flow->counters)
		shca_ib_unbind_counters(flow->counters);
	kfree(flow);
	return 0;
}

/* Like mlx5_ib, this looks only at the first specification. */
static bool is_multicast(const struct ib_flow_attr *ibattr)
{
	const union ib_flow_spec *spec = ibattr->flows;

	if (!ibattr->num_of_specs)
		return false;
	if (spec->type == IB_FLOW_SPEC_IPV4)
		return ipv4_is_multicast(spec->ipv4.val.dst_ip);
	return spec->type == IB_FLOW_SPEC_ETH &&
	       spec->eth.mask.dst_mac[0] & spec->eth.val.dst_mac[0] & 1;
}

static int choose_root(struct ib_device *ibdev, const struct ib_flow_attr *ibattr,
		       struct shca_flow_attr *attr)
{
	bool is_egress = ibattr->flags & IB_FLOW_ATTR_FLAGS_EGRESS;

	/* mlx5_ib has no table for a higher priority, and says so with this errno. */
	if (ibattr->priority >= SHCA_FLOW_PRIORITIES)
		return shca_ib_refuse(ibdev, -ENOMEM, "create_flow: priority %u is outside 0 to %u",
				      ibattr->priority, SHCA_FLOW_PRIORITIES - 1);
	if (ibattr->flags & ~(IB_FLOW_ATTR_FLAGS_DONT_TRAP | IB_FLOW_ATTR_FLAGS_EGRESS) ||
	    ibattr->type > IB_FLOW_ATTR_SNIFFER ||
	    (is_egress && ibattr->type != IB_FLOW_ATTR_NORMAL))
		return shca_ib_refuse(ibdev, -EINVAL, "create_flow: flags 0x%x do not suit type %d",
				      ibattr->flags, ibattr->type);

	if (ibattr->type == IB_FLOW_ATTR_NORMAL) {
		attr->root = is_egress ? SHCA_ROOT_TX : SHCA_ROOT_RX;
		attr->dont_trap = ibattr->flags & IB_FLOW_ATTR_FLAGS_DONT_TRAP;
		attr->level = shca_ib_flow_level(ibattr->priority, attr->dont_trap,
						 is_multicast(ibattr));
		return 0;
	}

	attr->root = ibattr->type == IB_FLOW_ATTR_SNIFFER ? SHCA_ROOT_SNIFFER : SHCA_ROOT_LEFTOVERS;
	if (ibattr->type == IB_FLOW_ATTR_MC_DEFAULT) {
		/* Both kinds of default flow get a multicast frame. */
		attr->dont_trap = true;
		MLX5_SET(fte_match_param, &attr->mask, outer_headers.dmac_47_16, BIT(24));
		attr->value = attr->mask;
	} else {
		attr->level = 1;
	}
	return 0;
}

static int add_spec(struct ib_device *ibdev, const union ib_flow_spec *spec,
		    struct shca_flow_attr *attr, struct ib_counters **counters)
{
	switch (spec->type) {
	case IB_FLOW_SPEC_ACTION_TAG:
		attr->tag = spec->flow_tag.tag_id;
		if (attr->tag > SHCA_24_BITS)
			return shca_ib_refuse(ibdev, -EINVAL,
					      "create_flow: tag_id 0x%x has more than 24 bits",
					      attr->tag);
		return 0;
	case IB_FLOW_SPEC_ACTION_DROP:
		attr->action |= MLX5_FLOW_CONTEXT_ACTION_DROP;
		return 0;
	case IB_FLOW_SPEC_ACTION_HANDLE:
		return shca_ib_add_action(spec->action.act, attr);
	case IB_FLOW_SPEC_ACTION_COUNT:
		if (*counters)
			return shca_ib_refuse(ibdev, -EINVAL,
					      "create_flow: a flow can have only one set of counters");
		attr->action |= MLX5_FLOW_CONTEXT_ACTION_COUNT;
		*counters = spec->flow_count.counters;
		return 0;
	default:
		return shca_ib_add_match(ibdev, spec, attr);
	}
}

/* An IP specification does not go with an EtherType of another protocol. */
static bool has_wrong_ethertype(const void *mask, const void *value)
{
	u8 version = MLX5_GET(fte_match_set_lyr_2_4, value, ip_version);

	return version && MLX5_GET(fte_match_set_lyr_2_4, mask, ethertype) &&
	       (MLX5_GET(fte_match_set_lyr_2_4, mask, ethertype) != U16_MAX ||
		MLX5_GET(fte_match_set_lyr_2_4, value, ethertype) !=
		(version == 4 ? ETH_P_IP : ETH_P_IPV6));
}

static int add_specs(struct ib_device *ibdev, const struct ib_flow_attr *ibattr,
		     struct shca_flow_attr *attr, struct ib_counters **counters)
{
	const union ib_flow_spec *spec = ibattr->flows;
	unsigned int i;
	int err;

	/* mlx5_ib ignores the specifications of the other types. */
	if (ibattr->type != IB_FLOW_ATTR_NORMAL)
		return 0;

	for (i = 0; i < ibattr->num_of_specs; i++, spec = (const void *)spec + spec->size) {
		err = add_spec(ibdev, spec, attr, counters);
		if (err)
			return err;
	}
	if (has_wrong_ethertype(&attr->mask, &attr->value) ||
	    has_wrong_ethertype(MLX5_ADDR_OF(fte_match_param, &attr->mask, inner_headers),
				MLX5_ADDR_OF(fte_match_param, &attr->value, inner_headers)))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_flow: ether_type does not fit the IP specification");
	return 0;
}

static struct ib_flow *shca_ib_create_flow(struct ib_qp *ibqp, struct ib_flow_attr *ibattr,
					   struct ib_udata *udata)
{
	struct shca_flow_attr *attr __free(kfree) = kzalloc(sizeof(*attr), SHCA_GFP_CALLER);
	struct ib_device *ibdev = ibqp->device;
	struct ib_counters *counters = NULL;
	struct shca_ib_flow *flow;
	int err;

	if (!attr)
		return ERR_PTR(-ENOMEM);

	err = shca_ib_check_net_raw(ibdev, "create_flow") ?: choose_root(ibdev, ibattr, attr) ?:
	      add_specs(ibdev, ibattr, attr, &counters);
	if (!err && attr->root != SHCA_ROOT_TX && !(attr->action & MLX5_FLOW_CONTEXT_ACTION_DROP))
		err = shca_ib_forward_to_qp(ibqp, attr);
	if (!err && counters)
		err = shca_ib_bind_counters(counters, udata, &attr->counter);
	if (err)
		return ERR_PTR(err);

	if (attr->action & MLX5_FLOW_CONTEXT_ACTION_DROP)
		attr->dont_trap = false;
	flow = shca_ib_add_flow(shca_ib_caller(ibdev, udata), attr);
	if (IS_ERR(flow)) {
		if (counters)
			shca_ib_unbind_counters(counters);
		return ERR_CAST(flow);
	}
	flow->counters = counters;
	return &flow->ibflow;
}

const struct ib_device_ops shca_ib_flow_ops = {
	.create_flow = shca_ib_create_flow,
	.destroy_flow = shca_ib_destroy_flow,
};
