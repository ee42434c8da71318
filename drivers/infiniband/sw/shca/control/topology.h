/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the netlink commands for nodes and for cables share.
 */
#ifndef SHCA_CONTROL_TOPOLOGY_H
#define SHCA_CONTROL_TOPOLOGY_H

#include "control/control.h"
#include "fabric/ib/topology.h"

/* nodes.c */
struct shca_port *shca_nl_find_port(struct genl_info *info, int guid_attribute, int port_attribute);
int shca_nl_read_speed(struct genl_info *info, int *speed);

#endif /* SHCA_CONTROL_TOPOLOGY_H */
