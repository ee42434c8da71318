// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Umems: registered memory.
 *
 * Only two commands carry raw addresses: CREATE_UMEM, and CREATE_MKEY when the provider issues it.
 * Other commands describe a ring, a doorbell record or the memory of a key as a slice of a umem
 * that belongs to the same context.
 */
#include "mem/dmabuf.h"
#include "mem/mapping.h"
#include "mem/umem.h"

struct shca_umem {
	struct shca_obj obj;
	struct shca_mem mem;
	struct shca_mapping *mapping;
	struct shca_backing *dmabuf;
	bool allows_write;
};

static const void *dmabuf_fields(const struct shca_command *cmd)
{
	return MLX5_ADDR_OF(shca_umem_in, cmd->in, dmabuf);
}

/*
 * Creates the mapping or pins the dma-buf before the adapter's lock is taken, because that can wait
 * for mmap_lock or for the exporter.
 */
enum shca_syndrome shca_prepare_umem(struct shca_command *cmd)
{
	u64 address = MLX5_GET64(shca_umem_in, cmd->in, address);
	u64 length = MLX5_GET64(shca_umem_in, cmd->in, length);

	if (shca_names_dmabuf(dmabuf_fields(cmd)))
		return shca_prepare_dmabuf(cmd, dmabuf_fields(cmd), address, length, true);
	if (address)
		cmd->prepared = shca_mapping_create(address, length);
	return 0;
}

/* Runs after CREATE_UMEM, and destroys what was prepared if the command has failed. */
void shca_finish_umem(struct shca_command *cmd)
{
	if (shca_names_dmabuf(dmabuf_fields(cmd)))
		shca_backing_destroy(cmd->prepared);
	else
		shca_mapping_destroy(cmd->prepared);
}

enum shca_syndrome shca_create_umem(struct shca_command *cmd)
{
	struct shca_umem *umem = container_of(cmd->obj, struct shca_umem, obj);

	umem->allows_write = MLX5_GET(shca_umem_in, cmd->in, allows_write);
	if (shca_names_dmabuf(dmabuf_fields(cmd))) {
		umem->dmabuf = no_free_ptr(cmd->prepared);
		umem->mem = shca_pinned_dmabuf_mem(umem->dmabuf);
		return 0;
	}

	umem->mem = shca_mem_of((void *)(uintptr_t)MLX5_GET64(shca_umem_in, cmd->in, list),
				MLX5_GET(shca_umem_in, cmd->in, page_shift),
				MLX5_GET64(shca_umem_in, cmd->in, length));
	umem->mem.start = MLX5_GET(shca_umem_in, cmd->in, page_offset);
	umem->mem.writable = MLX5_GET(shca_umem_in, cmd->in, writable);
	umem->mapping = no_free_ptr(cmd->prepared);
	if (umem->mapping)
		shca_mapping_attach(umem->mapping, &umem->mem);
	return 0;
}

static void umem_teardown(struct shca_obj *obj)
{
	struct shca_umem *umem = container_of(obj, struct shca_umem, obj);

	shca_mapping_destroy(umem->mapping);
	shca_backing_destroy(umem->dmabuf);
}

const struct shca_class shca_umem_class = {
	.size = sizeof(struct shca_umem),
	.first_id = 1,
	.log_max = 21,
	.teardown = umem_teardown,
};

/**
 * shca_use_memory() - give the object of a command a slice of a umem
 * @cmd: the command
 * @what: the name of the mailbox field that holds @umem_id, for the text of a reason
 * @umem_id: the number of the umem
 * @offset: the offset of the slice in the umem
 * @length: the size of the slice in bytes
 * @use: how the device will access the slice
 * @mem: receives the slice
 *
 * The umem cannot be destroyed until the object is destroyed or shca_unuse_memory() is called.
 *
 * Return: 0, or the syndrome with which the command is refused.
 */
enum shca_syndrome shca_use_memory(struct shca_command *cmd, const char *what, u32 umem_id,
				   u64 offset, u64 length, enum shca_use use, struct shca_mem *mem)
{
	struct shca_umem *umem;

	if (shca_has_tail(cmd))
		return shca_refuse(cmd, PHYSICAL, "a list of addresses follows, in place of %s",
				   what);

	umem = shca_use(cmd, SHCA_OBJ_UMEM, umem_id, what);
	if (!umem)
		return cmd->why.syndrome;
	if (!shca_mem_holds(&umem->mem, offset, length))
		return shca_refuse(cmd, UMEM_RANGE,
				   "%s 0x%x has %llu bytes, too few for %llu at offset %llu",
				   what, umem_id, umem->mem.length, length, offset);
	if ((use != SHCA_FOR_READING && !umem->mem.writable) ||
	    (use == SHCA_FOR_WRITING && !umem->allows_write))
		return shca_refuse(cmd, UMEM_READ_ONLY, "%s 0x%x is not writable", what, umem_id);

	*mem = shca_mem_slice(&umem->mem, offset, length);
	return 0;
}

/* Returns the mapping of a umem that the command's object uses, or NULL if it has none. */
struct shca_mapping *shca_umem_mapping(const struct shca_command *cmd, u32 umem_id)
{
	struct shca_obj *obj = shca_obj_find(cmd->hca, SHCA_OBJ_UMEM, umem_id);

	return container_of(obj, struct shca_umem, obj)->mapping;
}

/* Releases the slice @mem, which shca_use_memory() has given to @obj. */
void shca_unuse_memory(struct shca_obj *obj, const struct shca_mem *mem)
{
	struct shca_obj **use = obj->uses;

	while ((*use)->type != SHCA_OBJ_UMEM ||
	       container_of(*use, struct shca_umem, obj)->mem.pages != mem->pages)
		use++;
	shca_obj_unuse(obj, *use);
}

static enum shca_syndrome use_aligned(struct shca_command *cmd, const char *what, u32 umem_id,
				      u64 offset, u64 length, u32 align, enum shca_use use,
				      struct shca_mem *mem)
{
	if (shca_use_memory(cmd, what, umem_id, offset, length, use, mem))
		return cmd->why.syndrome;
	if (!IS_ALIGNED(mem->start, align))
		return shca_refuse(cmd, UMEM_RANGE, "offset %llu in %s 0x%x is not %u-byte aligned",
				   offset, what, umem_id, align);
	return 0;
}

/*
 * Gets the slice for the ring that @cmd names. Does nothing if @length is 0. The ring must be
 * 64-byte aligned, so that no WQEBB or CQE crosses a page boundary.
 */
enum shca_syndrome shca_use_ring(struct shca_command *cmd, u64 length, enum shca_use use,
				 struct shca_mem *ring)
{
	struct shca_queue_mem at;

	shca_queue_mem_get(cmd->op->opcode, cmd->in, &at);
	return length ? use_aligned(cmd, "the ring's umem_id", at.ring_umem, at.ring_offset, length,
				    MLX5_SEND_WQE_BB, use, ring) : 0;
}

/*
 * Gets the slice for the doorbell record that @cmd names. The doorbell record must be 8-byte
 * aligned, so that it does not cross a page boundary.
 */
enum shca_syndrome shca_use_dbrec(struct shca_command *cmd, enum shca_use use,
				  struct shca_mem *dbrec)
{
	struct shca_queue_mem at;

	shca_queue_mem_get(cmd->op->opcode, cmd->in, &at);
	return use_aligned(cmd, "dbr_umem_id", at.dbrec_umem, at.dbrec_offset, sizeof(u64),
			   sizeof(u64), use, dbrec);
}

/* Gets both the ring and the doorbell record of the work queue that @cmd creates, for reading. */
enum shca_syndrome shca_use_queue(struct shca_command *cmd, u64 ring_length, struct shca_mem *ring,
				  __be32 **dbrec)
{
	struct shca_mem slice;

	if (shca_use_ring(cmd, ring_length, SHCA_FOR_READING, ring) ||
	    shca_use_dbrec(cmd, SHCA_FOR_READING, &slice))
		return cmd->why.syndrome;

	*dbrec = shca_mem_at(&slice, 0);
	return 0;
}
