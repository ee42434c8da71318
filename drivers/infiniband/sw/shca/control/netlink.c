// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The generic netlink family, and helpers for its commands.
 */
#include <linux/module.h>

#include "control/control.h"

DEFINE_MUTEX(shca_control_lock); /* see control.h */

struct genl_family shca_family __ro_after_init = {
	.name = SHCA_NL_FAMILY,
	.version = SHCA_NL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	/*
	 * Removing an adapter waits for its consumers, and must not block other netlink families.
	 */
	.parallel_ops = true,
	.policy = shca_nl_policy,
	.maxattr = ARRAY_SIZE(shca_nl_policy) - 1,
	.small_ops = shca_nl_ops,
	.n_small_ops = ARRAY_SIZE(shca_nl_ops),
};

int shca_netlink_init(void)
{
	return genl_register_family(&shca_family);
}

void shca_netlink_exit(void)
{
	shca_tap_close();
	genl_unregister_family(&shca_family);
}

static int fill(struct sk_buff *skb, void *header, shca_describe_fn *describe, const void *object)
{
	if (!header)
		return -EMSGSIZE;
	if (describe(skb, object)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

/* Replies to a request with one message, whose attributes @describe writes from @object. */
int shca_nl_reply(struct genl_info *info, shca_describe_fn *describe, const void *object)
{
	struct sk_buff *skb = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	int err;

	if (!skb)
		return -ENOMEM;

	err = fill(skb, genlmsg_put_reply(skb, info, &shca_family, 0, info->genlhdr->cmd),
		   describe, object);
	if (!err)
		return genlmsg_reply(skb, info);
	nlmsg_free(skb);
	return err;
}

/* Adds a message to a dump, or returns -EMSGSIZE. */
int shca_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, shca_describe_fn *describe,
		     const void *object)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);

	return fill(skb, genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				     &shca_family, NLM_F_MULTI, request->cmd),
		    describe, object);
}

/*
 * Reads a numeric attribute into @value, or leaves @value unchanged if the request lacks the
 * attribute. The range is checked here and not by the policy, so that the error message can quote
 * the value.
 */
int shca_nl_read(struct genl_info *info, int attribute, const char *name, u64 least, u64 most,
		 u64 *value)
{
	if (!info->attrs[attribute])
		return 0;

	*value = nla_get_u64(info->attrs[attribute]);
	if (*value < least || *value > most)
		return shca_nl_refuse(info, -ERANGE, "%s %llu is not from %llu to %llu", name,
				      *value, least, most);
	return 0;
}

/* Refuses a request that would reach the fabric from another network namespace than its own. */
int shca_nl_require_initial_net(const struct net *net, struct netlink_ext_ack *extack)
{
	if (shca_net_is_initial(net))
		return 0;

	NL_SET_ERR_MSG(extack, "the switch belongs to the initial network namespace");
	return -EPERM;
}
