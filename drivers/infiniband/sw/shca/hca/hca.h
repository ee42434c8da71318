/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Creating and destroying adapters.
 */
#ifndef SHCA_HCA_H
#define SHCA_HCA_H

#include "hca/bus.h"

struct net_device;
struct shca_node;

struct shca_hca *shca_hca_create(const char *name, struct shca_node *node);
struct shca_hca *shca_hca_create_roce(const char *name, struct net_device *netdev);
void shca_hca_unplug(struct shca_hca *hca);
void shca_hca_destroy(struct shca_hca *hca);

#endif /* SHCA_HCA_H */
