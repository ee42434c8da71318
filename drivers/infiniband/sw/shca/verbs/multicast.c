// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Attaching QPs to multicast groups.
 */
#include <linux/rbtree.h>

#include "verbs/verbs.h"

/**
 * struct group - a multicast group that a QP is attached to
 * @node: node in shca_ib_qp.groups
 * @gid: the group's MGID
 * @attaches: the number of attach calls that no detach call has undone yet
 *
 * Verbs identify a group by GID and LID, but the device uses only the GID. A QP that attaches to
 * one GID with several LIDs still receives one copy of each packet.
 */
struct group {
	struct rb_node node;
	union ib_gid gid;
	unsigned int attaches;
};

static int compare_gid(const void *gid, const struct rb_node *node)
{
	return memcmp(gid, &rb_entry(node, struct group, node)->gid, sizeof(union ib_gid));
}

static bool is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_gid(&rb_entry(node, struct group, node)->gid, other) < 0;
}

static struct group *find_group(struct shca_ib_qp *qp, const union ib_gid *gid)
{
	lockdep_assert_held(&qp->lock);

	return rb_entry_safe(rb_find(gid, &qp->groups, compare_gid), struct group, node);
}

static int shca_ib_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct shca_ib_qp *qp = to_sqp(ibqp);
	struct group *group;
	int err;

	if (ibqp->qp_type == IB_QPT_RAW_PACKET)
		return shca_ib_refuse(ibqp->device, -EOPNOTSUPP,
				      "attach_mcast: qp 0x%x is a raw packet QP; use ibv_create_flow()",
				      qp->qpn);

	guard(mutex)(&qp->lock);

	group = find_group(qp, gid);
	if (group) {
		group->attaches++;
		return 0;
	}

	group = kmalloc(sizeof(*group), SHCA_GFP_CALLER);
	if (!group)
		return -ENOMEM;

	err = shca_cmd_mcg(to_spd(ibqp->pd)->by, MLX5_CMD_OP_ATTACH_TO_MCG, qp->qpn, gid);
	if (err) {
		kfree(group);
		return err;
	}

	group->gid = *gid;
	group->attaches = 1;
	rb_add(&group->node, &qp->groups, is_before);
	return 0;
}

static int shca_ib_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct shca_ib_qp *qp = to_sqp(ibqp);
	struct group *group;

	guard(mutex)(&qp->lock);

	group = find_group(qp, gid);
	if (!group)
		return shca_ib_refuse(ibqp->device, -EINVAL,
				      "detach_mcast: qp 0x%x is not attached to %pI6c; pass the gid that ibv_attach_mcast() was given",
				      qp->qpn, gid);
	if (--group->attaches)
		return 0;

	rb_erase(&group->node, &qp->groups);
	kfree(group);
	return shca_cmd_mcg(to_spd(ibqp->pd)->by, MLX5_CMD_OP_DETACH_FROM_MCG, qp->qpn, gid);
}

const struct ib_device_ops shca_ib_multicast_ops = {
	.attach_mcast = shca_ib_attach_mcast,
	.detach_mcast = shca_ib_detach_mcast,
};
