// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The GUIDs and the subnet prefix of this machine's InfiniBand subnet.
 *
 * No two cards have the same GUID, and a card keeps its GUID for life. So both are made from a hash
 * of the machine's identity, and not from random numbers: configuration files that name a GUID stay
 * valid when the module is loaded again.
 */
#include <linux/bitfield.h>
#include <linux/dmi.h>
#include <linux/jhash.h>
#include <linux/utsname.h>

#include "fabric/ib/subnet.h"

/* The fields that are added to SHCA_GUID_BASE. The lowest bit is left for an adapter's port 2. */
#define GUID_NODE_HIGH		GENMASK_ULL(39, 24)
#define GUID_MACHINE		GENMASK(23, 9)
#define GUID_NODE		GENMASK(8, 1)
#define NUMBERS_PER_FIELD	256

static_assert(SHCA_MAX_PORTS <= 2);

static u32 machine;

/*
 * Takes the machine's identity from @name, or if that is empty from the firmware's UUID and the
 * host name. Neither is enough alone: many virtual machines have no UUID, and clones of one image
 * often have the same name.
 */
void shca_identity_init(const char *name)
{
	const char *uuid = dmi_get_system_info(DMI_PRODUCT_UUID) ?: "";
	const char *host = init_utsname()->nodename;

	if (*name)
		machine = jhash(name, strlen(name), 0);
	else
		machine = jhash(host, strnlen(host, __NEW_UTS_LEN), jhash(uuid, strlen(uuid), 0));
}

/* Returns a node GUID. The default switch has the number 0, and its adapters follow. */
u64 shca_node_guid(u32 number)
{
	return SHCA_GUID_BASE + FIELD_PREP(GUID_NODE_HIGH, number / NUMBERS_PER_FIELD) +
	       FIELD_PREP(GUID_MACHINE, machine & FIELD_MAX(GUID_MACHINE)) +
	       FIELD_PREP(GUID_NODE, number % NUMBERS_PER_FIELD);
}

/*
 * Returns the subnet prefix that ports have until a subnet manager sets another. Programs such as
 * UCX assume that ports with the same prefix can reach each other by LID, and every machine has a
 * subnet of its own with the same LIDs. So the prefix is never the default prefix either, which a
 * real fabric on this machine is likely to have.
 */
__be64 shca_preset_prefix(void)
{
	return cpu_to_be64(SHCA_DEFAULT_GID_PREFIX | (machine ?: 1));
}
