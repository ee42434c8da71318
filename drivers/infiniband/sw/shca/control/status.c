// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reporting the status of every port over netlink.
 */
#include "cmd/cmd.h"
#include "control/slot.h"
#include "verbs/provider.h"

/**
 * struct row - the status of one port
 * @slot: the slot of the port's adapter
 * @dev: the adapter's provider, or NULL if the adapter has failed
 * @port: the port number
 * @status: the adapter's reply to SHCA_QUERY_STATUS; valid only if @dev is not NULL
 */
struct row {
	const struct shca_slot *slot;
	const struct shca_ib_dev *dev;
	unsigned int port;
	struct shca_port_status status;
};

static bool describe_row(struct sk_buff *skb, const void *object)
{
	const struct row *row = object;
	const struct shca_port_status *status = &row->status;
	const struct net_device *netdev = row->slot->netdev;

	if (nla_put_string(skb, SHCA_A_DEVICE, row->slot->name) ||
	    shca_put_number(skb, SHCA_A_PORT, row->port))
		return true;
	if (!row->dev)
		return nla_put_string(skb, SHCA_A_STATE, "FAILED");

	return nla_put_string(skb, SHCA_A_STATE, status->state) ||
	       (netdev ? nla_put_string(skb, SHCA_A_NETDEV, netdev->name) :
			 shca_put_number(skb, SHCA_A_LID, status->lid) ||
			 shca_put_number(skb, SHCA_A_SM_LID, status->sm_lid)) ||
	       shca_put_number(skb, SHCA_A_GUID, status->guid) ||
	       shca_put_number(skb, SHCA_A_DELAY_US, status->delay_us) ||
	       shca_put_number(skb, SHCA_A_FAILURES, status->failures) ||
	       nla_put_string(skb, SHCA_A_IB_DEVICE, shca_ib_name(row->dev)) ||
	       nla_put_string(skb, SHCA_A_MODEL, row->slot->model->name);
}

static int dump_port(struct sk_buff *skb, struct netlink_callback *cb, const struct shca_slot *slot,
		     unsigned int port)
{
	struct row row = { slot, shca_slot_lock(slot->index), port };
	int err = 0;

	if (row.dev)
		err = shca_cmd_read((struct shca_issuer) { slot->hca },
				    MLX5_CMD_OP_SHCA_QUERY_STATUS, port, &row.status,
				    sizeof(row.status));
	err = err ?: shca_nl_dump_one(skb, cb, describe_row, &row);
	shca_slot_unlock(slot->index);
	return err;
}

int shca_nl_get_ports_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	long *next = &cb->args[0];
	const struct shca_slot *slot;
	unsigned long index;
	int err;

	guard(mutex)(&shca_control_lock);

	xa_for_each_start(&shca_slots, index, slot, *next / SHCA_MAX_PORTS) {
		if (!shca_slot_is_in_use(slot) || !shca_net_sees(sock_net(skb->sk), index))
			continue;

		*next = max_t(long, *next, index * SHCA_MAX_PORTS);
		for (; *next < index * SHCA_MAX_PORTS + shca_adapter_ports(index); ++*next) {
			err = dump_port(skb, cb, slot, *next % SHCA_MAX_PORTS + 1);
			if (err)
				return err;
		}
	}
	return 0;
}
