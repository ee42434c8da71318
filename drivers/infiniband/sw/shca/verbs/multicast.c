// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Attaching QPs to multicast groups.
 */
#include "verbs/verbs.h"

/**
 * struct group - a group that a QP is attached to
 * @entry: in the QP's list
 * @gid: the group
 * @attaches: how often it was attached and not detached
 *
 * Verbs name a group by GID and LID, and the device by its GID alone. However
 * many LIDs a QP joins under, it gets one copy of each packet.
 */
struct group {
	struct list_head entry;
	union ib_gid gid;
	unsigned int attaches;
};

static struct group *find_group(struct shca_ib_qp *qp, const union ib_gid *gid)
{
	struct group *group;

	lockdep_assert_held(&qp->lock);

	list_for_each_entry(group, &qp->groups, entry)
		if (!memcmp(&group->gid, gid, sizeof(*gid)))
			return group;
	return NULL;
}

static int shca_ib_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct shca_ib_qp *qp = to_sqp(ibqp);
	struct group *group;
	int err;

	guard(mutex)(&qp->lock);

	group = find_group(qp, gid);
	if (group) {
		group->attaches++;
		return 0;
	}

	group = kmalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group)
		return -ENOMEM;

	err = shca_cmd_mcg(to_spd(ibqp->pd)->by, MLX5_CMD_OP_ATTACH_TO_MCG, qp->qpn, gid);
	if (err) {
		kfree(group);
		return err;
	}

	group->gid = *gid;
	group->attaches = 1;
	list_add(&group->entry, &qp->groups);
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
				      "detach_mcast: qp 0x%x is not attached to %pI6c",
				      qp->qpn, gid);
	if (--group->attaches)
		return 0;

	list_del(&group->entry);
	kfree(group);
	return shca_cmd_mcg(to_spd(ibqp->pd)->by, MLX5_CMD_OP_DETACH_FROM_MCG, qp->qpn, gid);
}

const struct ib_device_ops shca_ib_multicast_ops = {
	.attach_mcast = shca_ib_attach_mcast,
	.detach_mcast = shca_ib_detach_mcast,
};
