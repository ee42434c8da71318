// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * PortInfo: the attribute with which a subnet manager assigns a port's addresses and activates it.
 */
#include <linux/bitfield.h>

#include "fabric/ib/subnet.h"

/* The fields that share a byte of struct ib_port_info */
#define HIGH_NIBBLE	GENMASK(7, 4)
#define LOW_NIBBLE	GENMASK(3, 0)
#define LMC		GENMASK(2, 0)
#define MKEY_PROTECTION	GENMASK(7, 6)
#define SUBNET_TIMEOUT	GENMASK(4, 0)
#define REREGISTER	BIT(7)

#define ENFORCES_INBOUND	BIT(3)
#define ENFORCES_OUTBOUND	BIT(2)

/* The offsets of the fields that lie beyond the end of struct ib_port_info, or that it reserves */
#define EXT2_SPEEDS_BYTE	56
#define CAP_MASK2_BYTE		60
#define EXT_SPEEDS_BYTE		62
#define EXT_ENABLED_BYTE	63
#define EXT_ENABLED		GENMASK(4, 0)
#define EXT2_ACTIVE		GENMASK(6, 5)
#define EXT2_SUPPORTED		GENMASK(4, 3)
#define EXT2_ENABLED		GENMASK(2, 0)

/* PortInfo spreads the speeds over three groups of fields, and the vendor's attribute has FDR10. */
#define BASE_SPEEDS		GENMASK(SHCA_QDR, SHCA_SDR)
#define EXT_SPEEDS		GENMASK(SHCA_NDR, SHCA_FDR)
#define EXT2_SPEEDS		BIT(SHCA_XDR)
#define VENDOR_SPEEDS		BIT(SHCA_FDR10)

/* The values of LinkSpeedExtEnabled and LinkSpeedExtEnabled2 that turn their speeds off */
#define EXT_DISABLE		30
#define EXT2_DISABLE		6

/* The first fields of the vendor's attribute ExtendedPortInfo */
struct vendor_port_info {
	u8 reserved0[3];
	u8 state_change_enable;
	u8 reserved1[3];
	u8 speed_supported;
	u8 reserved2[3];
	u8 speed_enabled;
	u8 reserved3[3];
	u8 speed_active;
};

/* The top bit of the modifier says that the subnet manager supports extended speeds. */
#define MODIFIER_PORT		GENMASK(30, 0)

static u8 nibbles(u8 high, u8 low)
{
	return FIELD_PREP(HIGH_NIBBLE, high) | FIELD_PREP(LOW_NIBBLE, low);
}

static bool has_addresses(const struct shca_port *port)
{
	return port == shca_end_port(port);
}

static __be16 violations(const struct shca_port *port, enum shca_port_error error)
{
	return cpu_to_be16(atomic_read(&port->errors[error]));
}

static void describe_addresses(const struct shca_port *port, struct ib_port_info *info,
			       bool shows_mkey)
{
	const struct ib_port_info *kept = &port->info;

	info->mkey = shows_mkey || !(kept->mkeyprot_resv_lmc & MKEY_PROTECTION) ? kept->mkey : 0;
	info->mkey_lease_period = kept->mkey_lease_period;
	info->mkeyprot_resv_lmc = (kept->mkeyprot_resv_lmc & MKEY_PROTECTION) | port->lmc;
	info->gid_prefix = port->gid_prefix;
	info->lid = cpu_to_be16(port->lid);
	info->sm_lid = cpu_to_be16(port->sm_lid);
	info->cap_mask = cpu_to_be32(port->cap_mask);
	info->mkey_violations = violations(port, SHCA_MKEY_VIOLATIONS);
	info->pkey_violations = violations(port, SHCA_PKEY_VIOLATIONS);
	info->qkey_violations = violations(port, SHCA_QKEY_VIOLATIONS);
	info->guid_cap = SHCA_NUM_GIDS;
	info->clientrereg_resv_subnetto = kept->clientrereg_resv_subnetto & SUBNET_TIMEOUT;
	info->resv_resptimevalue = SHCA_RESPONSE_TIME;
}

/* While a faster speed is active, the fields of the slower groups show their fastest speed. */
static void describe_speeds(const struct shca_link_modes *speeds, u8 *bytes)
{
	struct ib_port_info *info = (struct ib_port_info *)bytes;
	u16 active = speeds->active | (speeds->active & BASE_SPEEDS ? 0 : BIT(SHCA_QDR)) |
		     (speeds->active & EXT2_SPEEDS ? BIT(SHCA_NDR) : 0);

	info->linkspeed_portstate |= nibbles(FIELD_GET(BASE_SPEEDS, speeds->supported), 0);
	info->linkspeedactive_enabled = nibbles(FIELD_GET(BASE_SPEEDS, active),
						FIELD_GET(BASE_SPEEDS, speeds->enabled));
	bytes[EXT_SPEEDS_BYTE] = nibbles(FIELD_GET(EXT_SPEEDS, active),
					 FIELD_GET(EXT_SPEEDS, speeds->supported));
	bytes[EXT_ENABLED_BYTE] = FIELD_GET(EXT_SPEEDS, speeds->enabled);
	bytes[EXT2_SPEEDS_BYTE] = FIELD_PREP(EXT2_ACTIVE, FIELD_GET(EXT2_SPEEDS, active)) |
				  FIELD_PREP(EXT2_SUPPORTED, !!(speeds->supported & EXT2_SPEEDS)) |
				  FIELD_PREP(EXT2_ENABLED, !!(speeds->enabled & EXT2_SPEEDS));
}

static void describe(const struct shca_port *port, const struct shca_mad_request *request)
{
	struct ib_port_info *info = request->data;

	memset(request->data, 0, IB_SMP_DATA_SIZE);
	if (has_addresses(port)) {
		describe_addresses(port, info, request->has_mkey);
		put_unaligned_be16(shca_port_cap_mask2(port), request->data + CAP_MASK2_BYTE);
	}

	info->local_port_num = request->port->num;
	info->link_width_enabled = port->widths.enabled;
	info->link_width_supported = port->widths.supported;
	info->link_width_active = port->widths.active;
	info->linkspeed_portstate = port->state;
	info->portphysstate_linkdown = nibbles(port->phys_state, IB_PORT_PHYS_STATE_POLLING);
	info->neighbormtu_mastersmsl = nibbles(IB_MTU_4096, port->sm_sl);
	info->vlcap_inittype = nibbles(fls(shca_port_vl_cap(port)), 0);
	info->inittypereply_mtucap = nibbles(0, IB_MTU_4096);
	info->operationalvl_pei_peo_fpi_fpo =
		nibbles(fls(port->nr_vls),
			(port->enforces_pkeys[SHCA_RCV] ? ENFORCES_INBOUND : 0) |
				(port->enforces_pkeys[SHCA_XMIT] ? ENFORCES_OUTBOUND : 0));
	info->vlstallcnt_hoqlife = port->info.vlstallcnt_hoqlife;
	info->localphyerrors_overrunerrors = port->info.localphyerrors_overrunerrors;
	describe_speeds(&port->speeds, request->data);
}

/* A port rises to ARMED and ACTIVE one state at a time. IB_PORT_NOP asks for no change. */
static bool may_enter(const struct shca_port *port, u8 state)
{
	switch (state) {
	case IB_PORT_NOP:
	case IB_PORT_DOWN:
		return true;
	case IB_PORT_ARMED:
	case IB_PORT_ACTIVE:
		return port->state == state || port->state == state - 1;
	default:
		return false;
	}
}

static bool is_valid(const struct shca_port *port, const struct ib_port_info *info)
{
	u8 phys_state = FIELD_GET(HIGH_NIBBLE, info->portphysstate_linkdown);
	u8 speeds = FIELD_GET(LOW_NIBBLE, info->linkspeedactive_enabled);

	if (has_addresses(port) && (be16_to_cpu(info->lid) >= SHCA_FIRST_MLID ||
				    be16_to_cpu(info->sm_lid) >= SHCA_FIRST_MLID))
		return false;
	/* Port 0 of a switch has no link, and is always active. */
	if (!port->num)
		return true;
	if ((info->link_width_enabled && !(info->link_width_enabled & port->widths.supported)) ||
	    (speeds && !(speeds & BASE_SPEEDS & port->speeds.supported)) ||
	    FIELD_GET(HIGH_NIBBLE, info->operationalvl_pei_peo_fpi_fpo) >
		    fls(shca_port_vl_cap(port)))
		return false;
	return may_enter(port, FIELD_GET(LOW_NIBBLE, info->linkspeed_portstate)) &&
	       (!phys_state || phys_state == IB_PORT_PHYS_STATE_POLLING ||
		phys_state == IB_PORT_PHYS_STATE_DISABLED);
}

/* A LID or SM LID of 0 in @info leaves the current value unchanged. */
static void set_addresses(struct shca_port *port, const struct ib_port_info *info)
{
	u8 sm_sl = FIELD_GET(LOW_NIBBLE, info->neighbormtu_mastersmsl);
	u16 sm_lid = be16_to_cpu(info->sm_lid) ?: port->sm_lid;
	u8 lmc = FIELD_GET(LMC, info->mkeyprot_resv_lmc);
	u16 lid = be16_to_cpu(info->lid) ?: port->lid;

	if (info->gid_prefix != port->gid_prefix) {
		WRITE_ONCE(port->gid_prefix, info->gid_prefix);
		shca_port_notify(port, MLX5_PORT_CHANGE_SUBTYPE_GUID);
	}
	if (lid != port->lid || lmc != port->lmc) {
		WRITE_ONCE(port->lid, lid);
		WRITE_ONCE(port->lmc, lmc);
		shca_port_notify(port, MLX5_PORT_CHANGE_SUBTYPE_LID);
	}
	if (sm_lid != port->sm_lid || sm_sl != port->sm_sl) {
		WRITE_ONCE(port->sm_lid, sm_lid);
		port->sm_sl = sm_sl;
		shca_port_notify(port, SHCA_PORT_CHANGE_SUBTYPE_SM);
	}
	if (info->clientrereg_resv_subnetto & REREGISTER)
		shca_port_notify(port, MLX5_PORT_CHANGE_SUBTYPE_CLIENT_REREG);

	atomic_set(&port->errors[SHCA_MKEY_VIOLATIONS], be16_to_cpu(info->mkey_violations));
	atomic_set(&port->errors[SHCA_PKEY_VIOLATIONS], be16_to_cpu(info->pkey_violations));
	atomic_set(&port->errors[SHCA_QKEY_VIOLATIONS], be16_to_cpu(info->qkey_violations));
}

/* Within @group, enables the supported modes that are in @modes. The next training uses them. */
static void enable(struct shca_link_modes *all, u16 group, u16 modes)
{
	all->enabled = (all->enabled & ~group) | (all->supported & group & modes);
}

/* In each of these fields, 0 asks for no change. */
static void set_link(struct shca_port *port, const u8 *bytes)
{
	const struct ib_port_info *info = (const struct ib_port_info *)bytes;
	u8 vls = FIELD_GET(HIGH_NIBBLE, info->operationalvl_pei_peo_fpi_fpo);
	u8 base = FIELD_GET(LOW_NIBBLE, info->linkspeedactive_enabled);
	u8 ext = FIELD_GET(EXT_ENABLED, bytes[EXT_ENABLED_BYTE]);
	u8 ext2 = FIELD_GET(EXT2_ENABLED, bytes[EXT2_SPEEDS_BYTE]);

	if (info->link_width_enabled)
		enable(&port->widths, U8_MAX, info->link_width_enabled);
	if (base)
		enable(&port->speeds, BASE_SPEEDS, base << SHCA_SDR);
	if (ext)
		enable(&port->speeds, EXT_SPEEDS, ext == EXT_DISABLE ? 0 : ext << SHCA_FDR);
	if (ext2)
		enable(&port->speeds, EXT2_SPEEDS, ext2 == EXT2_DISABLE ? 0 : ext2 << SHCA_XDR);
	if (vls)
		WRITE_ONCE(port->nr_vls, BIT(vls - 1));
}

static void set_enforcement(struct shca_port *port, u8 bits)
{
	WRITE_ONCE(port->enforces_pkeys[SHCA_RCV], bits & ENFORCES_INBOUND);
	WRITE_ONCE(port->enforces_pkeys[SHCA_XMIT], bits & ENFORCES_OUTBOUND);
	if (bits & (ENFORCES_INBOUND | ENFORCES_OUTBOUND))
		WRITE_ONCE(shca_to_switch(port->node)->filters, true);
}

static void set_states(struct shca_port *port, const struct ib_port_info *info)
{
	u8 phys_state = FIELD_GET(HIGH_NIBBLE, info->portphysstate_linkdown);
	u8 state = FIELD_GET(LOW_NIBBLE, info->linkspeed_portstate);

	if (phys_state)
		port->phys_state = phys_state;
	if (phys_state || state == IB_PORT_DOWN)
		port->link->train(port);
	else if (state)
		shca_port_set_state(port, state);
}

/* Returns the port that the modifier names, or NULL. */
static struct shca_port *find_port(const struct shca_mad_request *request)
{
	u32 num = FIELD_GET(MODIFIER_PORT, request->modifier);
	struct shca_port *port = request->port;

	/* Except on a switch, port number 0 means the port at which the request arrived. */
	return num || port->node->is_switch ? shca_node_find_port(port->node, num) : port;
}

u16 shca_sma_port_info(const struct shca_mad_request *request)
{
	const struct ib_port_info *info = request->data;
	struct shca_port *port = find_port(request);
	u16 status = 0;

	if (!port)
		return SHCA_MAD_BAD_VALUE;

	/* A RoCE port has no subnet manager. */
	if (request->is_set && (port->net || !is_valid(port, info))) {
		status = SHCA_MAD_BAD_VALUE;
	} else if (request->is_set) {
		port->info = *info;
		if (has_addresses(port))
			set_addresses(port, info);
		else
			set_enforcement(port, info->operationalvl_pei_peo_fpi_fpo);
		if (port->num) {
			set_link(port, request->data);
			set_states(port, info);
		}
	}
	describe(port, request);
	return status;
}

u16 shca_sma_vendor_port_info(const struct shca_mad_request *request)
{
	struct vendor_port_info *info = request->data;
	struct shca_port *port = find_port(request);

	if (!port)
		return SHCA_MAD_BAD_VALUE;

	if (request->is_set && info->state_change_enable)
		enable(&port->speeds, VENDOR_SPEEDS, info->speed_enabled << SHCA_FDR10);
	memset(request->data, 0, IB_SMP_DATA_SIZE);
	info->speed_supported = FIELD_GET(VENDOR_SPEEDS, port->speeds.supported);
	info->speed_enabled = FIELD_GET(VENDOR_SPEEDS, port->speeds.enabled);
	info->speed_active = FIELD_GET(VENDOR_SPEEDS, port->speeds.active);
	return 0;
}
