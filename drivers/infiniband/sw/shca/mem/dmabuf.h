/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory that another driver has exported as a dma-buf.
 */
#ifndef SHCA_DMABUF_H
#define SHCA_DMABUF_H

#include "core/command.h"
#include "core/span.h"
#include "mem/backing.h"

static inline bool shca_names_dmabuf(const void *fields)
{
	return MLX5_GET64(shca_dmabuf, fields, dmabuf);
}

enum shca_syndrome shca_prepare_dmabuf(struct shca_command *cmd, const void *fields, u64 offset,
				       u64 length, bool pins);
struct shca_mem shca_pinned_dmabuf_mem(struct shca_backing *backing);

#endif /* SHCA_DMABUF_H */
