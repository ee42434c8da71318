// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "migration.h"

void aim_alternate(struct endpoint *end, uint8_t port, uint16_t dlid, uint8_t sl)
{
	end->attr.alt_ah_attr = (struct ibv_ah_attr) { .dlid = dlid, .sl = sl, .port_num = port };
	end->attr.alt_port_num = port;
	end->attr.alt_timeout = end->attr.timeout;
}

void load_alternate(struct endpoint *end, enum ibv_mig_state state)
{
	end->attr.path_mig_state = state;
	require(!ibv_modify_qp(end->qp, &end->attr, IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE));
}

void expect_migration_state(struct endpoint *end, enum ibv_mig_state state)
{
	enum ibv_mig_state found = endpoint_query(end).path_mig_state;

	if (found != state)
		fail("the migration state is %d, not %d", found, state);
}

void change_cables(const char *arguments)
{
	char command[256];

	snprintf(command, sizeof(command), "shcactl link %s", arguments);
	if (system(command))
		fail("'%s' has failed", command);
}
