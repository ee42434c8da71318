// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The netlink commands that add, list, change and remove cables.
 */
#include "control/topology.h"

#define MAX_LANES	12
/* A link must stay up for long enough that a subnet manager could notice it. */
#define MIN_FLAP_MS	100
#define MAX_FLAP_MS	(24 * 3600 * MSEC_PER_SEC)

static int read_lanes(struct genl_info *info, u8 *lanes)
{
	u64 value = *lanes;
	int err = shca_nl_read(info, SHCA_A_WIDTH, "the width", 1, MAX_LANES, &value);

	if (err)
		return err;
	if (shca_widths_up_to(value) == shca_widths_up_to(value - 1))
		return shca_nl_refuse(info, -EINVAL, "a link has 1, 2, 4, 8 or 12 lanes");

	*lanes = value;
	return 0;
}

int shca_nl_add_cable_doit(struct sk_buff *skb, struct genl_info *info)
{
	u8 lanes = SHCA_USUAL_LANES;
	struct shca_port *a, *b;
	int err, speed = -1;

	guard(mutex)(&shca_control_lock);

	a = shca_nl_find_port(info, SHCA_A_GUID, SHCA_A_PORT);
	b = IS_ERR(a) ? a : shca_nl_find_port(info, SHCA_A_PEER_GUID, SHCA_A_PEER_PORT);
	err = PTR_ERR_OR_ZERO(b) ?: read_lanes(info, &lanes) ?: shca_nl_read_speed(info, &speed);
	if (err)
		return err;
	if (!a->num || !b->num)
		return shca_nl_refuse(info, -EINVAL, "port 0 of a switch takes no cable");

	err = shca_cable_add(a, b, lanes, speed);
	if (err == -EBUSY)
		return shca_nl_refuse(info, err, "a cable needs two ports that are free");
	if (err == -ERANGE)
		return shca_nl_refuse(info, err, "the model of an adapter does not support %s",
				      shca_speed_names[speed]);
	return err;
}

/* Returns the port that a request names and fills in @status, or returns an error pointer. */
static struct shca_port *find_cable(struct genl_info *info, struct shca_cable_status *status)
{
	struct shca_port *port = shca_nl_find_port(info, SHCA_A_GUID, SHCA_A_PORT);

	if (IS_ERR(port) || shca_cable_query(port, status))
		return port;
	return ERR_PTR(shca_nl_refuse(info, -ENOLINK, "port %u has no cable", port->num));
}

/* Like shca_nl_read(), for a setting that 0 turns off */
static int read_setting(struct genl_info *info, int attribute, const char *name, u64 least,
			u64 most, u64 *value)
{
	if (info->attrs[attribute] && !nla_get_u64(info->attrs[attribute]))
		least = 0;
	return shca_nl_read(info, attribute, name, least, most, value);
}

static int read_cable(struct genl_info *info, struct shca_cable_attr *attr)
{
	u64 is_paced = attr->is_paced, is_pulled = attr->is_pulled, flap_ms = attr->flap_ms;
	int err, speed = attr->speed;

	err = read_lanes(info, &attr->lanes) ?: shca_nl_read_speed(info, &speed) ?:
	      shca_nl_read(info, SHCA_A_PACED, "paced", 0, 1, &is_paced) ?:
	      shca_nl_read(info, SHCA_A_PULLED, "pulled", 0, 1, &is_pulled) ?:
	      read_setting(info, SHCA_A_RATE_BPS, "the rate", SHCA_MIN_RATE_BPS, U64_MAX,
			   &attr->rate_bps) ?:
	      read_setting(info, SHCA_A_LATENCY_NS, "the latency", 1, SHCA_MAX_LATENCY_NS,
			   &attr->latency_ns) ?:
	      read_setting(info, SHCA_A_BITS_PER_ERROR, "bits-per-error", 1, U64_MAX,
			   &attr->bits_per_error) ?:
	      read_setting(info, SHCA_A_FLAP_MS, "the interval", MIN_FLAP_MS, MAX_FLAP_MS,
			   &flap_ms);
	attr->speed = speed;
	attr->is_paced = is_paced;
	attr->is_pulled = is_pulled;
	attr->flap_ms = flap_ms;
	return err;
}

int shca_nl_set_cable_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct shca_cable_status status;
	struct shca_port *port;
	int err;

	guard(mutex)(&shca_control_lock);

	port = find_cable(info, &status);
	err = PTR_ERR_OR_ZERO(port) ?: read_cable(info, &status.attr);
	if (err)
		return err;
	if (status.attr.speed > status.highest_speed)
		return shca_nl_refuse(info, -ERANGE, "the cable's adapter supports %s at most",
				      shca_speed_names[status.highest_speed]);
	return shca_cable_modify(port, &status.attr);
}

int shca_nl_del_cable_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct shca_cable_status status;
	struct shca_port *port;

	guard(mutex)(&shca_control_lock);

	port = find_cable(info, &status);
	if (!IS_ERR(port))
		shca_cable_remove(port);
	return PTR_ERR_OR_ZERO(port);
}

int shca_nl_set_scale_doit(struct sk_buff *skb, struct genl_info *info)
{
	u64 scale = 1;
	int err;

	err = shca_nl_require_initial_net(genl_info_net(info), info->extack) ?:
	      shca_nl_read(info, SHCA_A_SCALE, "the scale", 1, SHCA_MAX_SCALE, &scale);
	if (err)
		return err;

	guard(mutex)(&shca_control_lock);

	shca_cables_scale(scale);
	return 0;
}

static bool put_speed(struct sk_buff *skb, int attribute, enum shca_speed speed)
{
	return nla_put_string(skb, attribute, shca_speed_names[speed]);
}

static bool describe_cable(struct sk_buff *skb, const void *object)
{
	const struct shca_cable_status *status = object;
	const struct shca_cable_attr *attr = &status->attr;

	return shca_put_number(skb, SHCA_A_GUID, status->guid) ||
	       shca_put_number(skb, SHCA_A_PORT, status->port) ||
	       shca_put_number(skb, SHCA_A_PORT_GUID, status->port_guid) ||
	       shca_put_number(skb, SHCA_A_LID, status->lid) ||
	       nla_put_string(skb, SHCA_A_STATE, status->state) ||
	       shca_put_number(skb, SHCA_A_PEER_GUID, status->peer_guid) ||
	       shca_put_number(skb, SHCA_A_PEER_PORT, status->peer_port) ||
	       shca_put_number(skb, SHCA_A_WIDTH, attr->lanes) ||
	       put_speed(skb, SHCA_A_SPEED, attr->speed) ||
	       shca_put_number(skb, SHCA_A_SUPPORTED_WIDTH, status->supported_lanes) ||
	       put_speed(skb, SHCA_A_SUPPORTED_SPEED, status->supported_speed) ||
	       shca_put_number(skb, SHCA_A_ACTIVE_WIDTH, status->active_lanes) ||
	       put_speed(skb, SHCA_A_ACTIVE_SPEED, status->active_speed) ||
	       shca_put_number(skb, SHCA_A_PACED, attr->is_paced) ||
	       shca_put_number(skb, SHCA_A_RATE_BPS, attr->rate_bps) ||
	       shca_put_number(skb, SHCA_A_LATENCY_NS, attr->latency_ns) ||
	       shca_put_number(skb, SHCA_A_BITS_PER_ERROR, attr->bits_per_error) ||
	       shca_put_number(skb, SHCA_A_FLAP_MS, attr->flap_ms) ||
	       shca_put_number(skb, SHCA_A_PULLED, attr->is_pulled) ||
	       shca_put_number(skb, SHCA_A_XMIT_BYTES, status->xmit_bytes) ||
	       shca_put_number(skb, SHCA_A_XMIT_WAIT, status->xmit_wait) ||
	       shca_put_number(skb, SHCA_A_ERRORS, status->errors) ||
	       shca_put_number(skb, SHCA_A_SCALE, status->scale);
}

int shca_nl_get_cables_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	int err = shca_nl_require_initial_net(sock_net(skb->sk), cb->extack);
	unsigned long index = cb->args[0];
	long *ports_done = &cb->args[1];
	const struct shca_node *node;

	if (err)
		return err;

	guard(mutex)(&shca_control_lock);

	for (; (node = shca_node_next(&index)); cb->args[0] = ++index, *ports_done = 0) {
		struct shca_cable_status status;
		struct shca_port *port;

		/* The node at which the dump has paused may be gone. */
		if (index != cb->args[0])
			*ports_done = 0;
		cb->args[0] = index;
		for (; (port = shca_node_find_port(node, *ports_done + 1)); ++*ports_done) {
			if (shca_cable_query(port, &status))
				err = shca_nl_dump_one(skb, cb, describe_cable, &status);
			if (err)
				return err;
		}
	}
	return 0;
}
