/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The one switch that every port is cabled to.
 */
#ifndef SHCA_SWITCH_H
#define SHCA_SWITCH_H

#include <linux/types.h>

#define SHCA_SWITCH_PORTS	254

struct shca_port;

void shca_switch_plug(struct shca_port *port, u8 cable);
void shca_switch_unplug(struct shca_port *port);
struct shca_port *shca_switch_route(u16 dlid);

#endif /* SHCA_SWITCH_H */
