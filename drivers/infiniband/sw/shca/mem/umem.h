/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Pinned memory that rings, doorbell records and keys are built on.
 */
#ifndef SHCA_UMEM_H
#define SHCA_UMEM_H

#include "core/command.h"
#include "core/span.h"

enum shca_use {
	SHCA_FOR_READING,
	SHCA_FOR_CQ_DBREC,	/* the device writes here, although hardware only reads */
	SHCA_FOR_WRITING,	/* the device writes CQEs, or data through a key */
};

extern const struct shca_class shca_umem_class;
shca_handler_fn shca_prepare_umem;
shca_handler_fn shca_create_umem;
void shca_finish_umem(struct shca_command *cmd);
struct shca_mapping *shca_umem_mapping(const struct shca_command *cmd, u32 umem_id);
enum shca_syndrome shca_use_memory(struct shca_command *cmd, const char *what, u32 umem_id,
				   u64 offset, u64 length, enum shca_use use, struct shca_mem *mem);
void shca_unuse_memory(struct shca_obj *obj, const struct shca_mem *mem);
enum shca_syndrome shca_use_ring(struct shca_command *cmd, u64 length, enum shca_use use,
				 struct shca_mem *ring);
enum shca_syndrome shca_use_dbrec(struct shca_command *cmd, enum shca_use use,
				  struct shca_mem *dbrec);
enum shca_syndrome shca_use_queue(struct shca_command *cmd, u64 ring_length, struct shca_mem *ring,
				  __be32 **dbrec);

#endif /* SHCA_UMEM_H */
