/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Bursts as bytes on an InfiniBand wire.
 */
#ifndef SHCA_WIRE_H
#define SHCA_WIRE_H

#include <rdma/ib_verbs.h>

#include "fabric/packet.h"

u32 shca_wire_size(const struct shca_burst *burst);
void shca_wire_cut(const struct shca_burst *burst, u32 index, struct shca_burst *packet);
void shca_wire_grh(const struct shca_burst *packet, struct ib_grh *grh);
void shca_wire_write(const struct shca_burst *packet, void *to);

#endif /* SHCA_WIRE_H */
