// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Attachments of QPs to multicast groups.
 */
#include "hca/mcg.h"
#include "hca/qp.h"

#define GID_WORD(n) \
	{ .name = "multicast_gid", .width = 32, \
	  .offset = __mlx5_bit_off(attach_to_mcg_in, multicast_gid) + 32 * (n) }

static const struct shca_rule mcg_key[] = {
	SHCA_KEY(attach_to_mcg_in, qpn),
	GID_WORD(0), GID_WORD(1), GID_WORD(2), GID_WORD(3),
	{}
};

static const u8 *gid_in(const void *mailbox)
{
	return MLX5_ADDR_OF(attach_to_mcg_in, mailbox, multicast_gid);
}

static u32 mcg_number(const struct shca_command *cmd)
{
	u32 qpn = MLX5_GET(attach_to_mcg_in, cmd->in, qpn);
	struct shca_obj *obj;
	unsigned long id;

	xa_for_each(&cmd->hca->tables[SHCA_OBJ_MCG].objects, id, obj)
		if (obj->uid == cmd->uid && MLX5_GET(attach_to_mcg_in, obj->input, qpn) == qpn &&
		    !memcmp(gid_in(obj->input), gid_in(cmd->in), sizeof(struct shca_gid)))
			return id;
	return SHCA_ANY_ID;
}

const struct shca_class shca_mcg_class = {
	.first_id = 1,
	.log_max = 12,
	.context = MLX5_BYTE_OFF(attach_to_mcg_in, multicast_gid),
	.key = mcg_key,
	.number = mcg_number,
};

enum shca_syndrome shca_attach_to_mcg(struct shca_command *cmd)
{
	const struct shca_qp *qp;

	qp = shca_use(cmd, SHCA_OBJ_QP, MLX5_GET(attach_to_mcg_in, cmd->in, qpn), "qpn");
	if (!qp)
		return cmd->why.syndrome;
	if (qp->service != SHCA_UD)
		return shca_refuse(cmd, FIELD, "qpn 0x%x is %s, not UD", qp->obj.id,
				   shca_service_name(qp->service));
	if (*gid_in(cmd->in) != 0xff)
		return shca_refuse(cmd, FIELD, "multicast_gid %pI6c is no multicast GID",
				   gid_in(cmd->in));
	return 0;
}
