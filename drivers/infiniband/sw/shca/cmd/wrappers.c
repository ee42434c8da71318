// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Typed wrappers over the mailbox.
 */
#include <linux/if_vlan.h>
#include <linux/slab.h>

#include "cmd/cmd.h"
#include "core/share.h"

/* Runs a command whose reply is only a header. If @id is not NULL, it receives the reply's id. */
int shca_cmd_run(struct shca_issuer by, u16 opcode, void *in, size_t in_len, u32 *id)
{
	MAILBOX(out, shca_out);
	int err;

	MLX5_SET(shca_in, in, opcode, opcode);
	err = shca_cmd_exec(by, NULL, in, in_len, out, sizeof(out));
	if (!err && id)
		*id = MLX5_GET(shca_out, out, id);
	return err;
}

/* Runs a query, and copies the @size bytes at @offset in the reply to @result. */
static int shca_cmd_query(struct shca_issuer by, u16 opcode, void *in, size_t out_len,
			  size_t offset, void *result, size_t size)
{
	void *out __free(kfree) = kmalloc(out_len, GFP_KERNEL);
	int err;

	if (!out)
		return -ENOMEM;

	MLX5_SET(shca_in, in, opcode, opcode);
	err = shca_cmd_exec(by, NULL, in, MLX5_ST_SZ_BYTES(shca_in), out, out_len);
	if (!err)
		memcpy(result, out + offset, size);
	return err;
}

int shca_cmd_query_caps(struct shca_issuer by, enum mlx5_cap_type type, void *caps, size_t size)
{
	MAILBOX(in, query_hca_cap_in);

	MLX5_SET(query_hca_cap_in, in, op_mod, type << 1 | HCA_CAP_OPMOD_GET_CUR);
	return shca_cmd_query(by, MLX5_CMD_OP_QUERY_HCA_CAP, in,
			      MLX5_ST_SZ_BYTES(query_hca_cap_out),
			      MLX5_BYTE_OFF(query_hca_cap_out, capability), caps, size);
}

int shca_cmd_query_port(struct shca_issuer by, u8 port, struct shca_hca_vport_context *ctx)
{
	MAILBOX(in, query_hca_vport_context_in);

	MLX5_SET(query_hca_vport_context_in, in, port_num, port);
	return shca_cmd_query(by, MLX5_CMD_OP_QUERY_HCA_VPORT_CONTEXT, in,
			      MLX5_ST_SZ_BYTES(query_hca_vport_context_out),
			      MLX5_BYTE_OFF(query_hca_vport_context_out, hca_vport_context),
			      ctx, sizeof(*ctx));
}

int shca_cmd_query_gid(struct shca_issuer by, u8 port, u16 index, union ib_gid *gid)
{
	MAILBOX(in, query_hca_vport_gid_in);
	size_t offset = MLX5_BYTE_OFF(query_hca_vport_gid_out, gid);

	MLX5_SET(query_hca_vport_gid_in, in, port_num, port);
	MLX5_SET(query_hca_vport_gid_in, in, gid_index, index);
	return shca_cmd_query(by, MLX5_CMD_OP_QUERY_HCA_VPORT_GID, in, offset + sizeof(*gid),
			      offset, gid, sizeof(*gid));
}

/* Sets a GID table entry, or clears it if @gid is NULL. A @vlan out of range means no VLAN. */
int shca_cmd_set_roce_address(struct shca_issuer by, u16 index, const union ib_gid *gid,
			      u8 version, int ifindex, u16 vlan, const u8 *mac)
{
	MAILBOX(in, set_roce_address_in);
	void *entry = MLX5_ADDR_OF(set_roce_address_in, in, roce_address);

	MLX5_SET(set_roce_address_in, in, roce_address_index, index);
	if (gid) {
		memcpy(MLX5_ADDR_OF(roce_addr_layout, entry, source_l3_address), gid, sizeof(*gid));
		memcpy(MLX5_ADDR_OF(roce_addr_layout, entry, source_mac_47_32), mac, ETH_ALEN);
		MLX5_SET(roce_addr_layout, entry, vlan_valid, vlan < VLAN_N_VID);
		MLX5_SET(roce_addr_layout, entry, vlan_id, vlan < VLAN_N_VID ? vlan : 0);
		MLX5_SET(roce_addr_layout, entry, roce_version, version);
		MLX5_SET(shca_roce_addr, entry, ifindex, ifindex);
	}
	return shca_cmd_run(by, MLX5_CMD_OP_SET_ROCE_ADDRESS, in, sizeof(in), NULL);
}

int shca_cmd_query_pkey(struct shca_issuer by, u8 port, u16 index, u16 *pkey)
{
	MAILBOX(in, query_hca_vport_pkey_in);
	MAILBOX(entry, pkey);
	size_t offset = MLX5_BYTE_OFF(query_hca_vport_pkey_out, pkey);
	int err;

	MLX5_SET(query_hca_vport_pkey_in, in, port_num, port);
	MLX5_SET(query_hca_vport_pkey_in, in, pkey_index, index);
	err = shca_cmd_query(by, MLX5_CMD_OP_QUERY_HCA_VPORT_PKEY, in, offset + sizeof(entry),
			     offset, entry, sizeof(entry));
	*pkey = MLX5_GET(pkey, entry, pkey);
	return err;
}

/*
 * Lists up to @max_entries objects in @info, ordered by type and number. @total receives the number
 * of objects that exist.
 */
int shca_cmd_query_objects(struct shca_issuer by, struct shca_obj_info *info, u32 max_entries,
			   u32 *total)
{
	MAILBOX(in, shca_in);
	void *out __free(kvfree) = NULL;
	size_t out_len;
	int err;
	u32 i;

	out_len = MLX5_BYTE_OFF(shca_query_objects_out, objects[max_entries]);
	out = kvmalloc(out_len, GFP_KERNEL);
	if (!out)
		return -ENOMEM;

	MLX5_SET(shca_in, in, opcode, MLX5_CMD_OP_SHCA_QUERY_OBJECTS);
	err = shca_cmd_exec(by, NULL, in, sizeof(in), out, out_len);
	*total = MLX5_GET(shca_query_objects_out, out, total);
	for (i = 0; i < min(max_entries, *total); i++) {
		const void *entry = MLX5_ADDR_OF(shca_query_objects_out, out, objects[i]);

		info[i].id = MLX5_GET(shca_object, entry, id);
		info[i].type = MLX5_GET(shca_object, entry, type);
		info[i].state = MLX5_GET(shca_object, entry, state);
	}
	return err;
}

/* Sets the port capability bits selected by @mask to their values in @caps. */
int shca_cmd_set_port_caps(struct shca_issuer by, u8 port, u32 mask, u32 caps)
{
	MAILBOX(in, modify_hca_vport_context_in);

	MLX5_SET(modify_hca_vport_context_in, in, port_num, port);
	MLX5_SET(modify_hca_vport_context_in, in, hca_vport_context.cap_mask1, caps);
	MLX5_SET(modify_hca_vport_context_in, in, hca_vport_context.cap_mask1_field_select, mask);
	return shca_cmd_run(by, MLX5_CMD_OP_MODIFY_HCA_VPORT_CONTEXT, in, sizeof(in), NULL);
}

/* Passes a MAD to the device's management agents. If they do not respond, @response is zeroed. */
int shca_cmd_mad(struct shca_issuer by, u8 port, bool is_local, const void *request, void *response)
{
	MAILBOX(out, mad_ifc_out);
	MAILBOX(in, mad_ifc_in);
	const size_t size = MLX5_FLD_SZ_BYTES(mad_ifc_in, mad);
	int err;

	MLX5_SET(mad_ifc_in, in, opcode, MLX5_CMD_OP_MAD_IFC);
	MLX5_SET(mad_ifc_in, in, op_mod, is_local ? SHCA_MAD_IFC_LOCAL : 0);
	MLX5_SET(mad_ifc_in, in, port, port);
	memcpy(MLX5_ADDR_OF(mad_ifc_in, in, mad), request, size);
	err = shca_cmd_exec(by, NULL, in, sizeof(in), out, sizeof(out));
	memcpy(response, MLX5_ADDR_OF(mad_ifc_out, out, response_mad_packet), size);
	return err;
}

/* Creates an object that has no attributes, such as a PD. CREATE_UCTX has the longest input. */
int shca_cmd_alloc(struct shca_issuer by, u16 opcode, u32 *id)
{
	MAILBOX(in, create_uctx_in);

	return shca_cmd_run(by, opcode, in, sizeof(in), id);
}

/* Creates a user context that has the privileges @caps, a mask of MLX5_UCTX_CAP_* bits. */
int shca_cmd_create_uctx(struct shca_issuer by, u32 caps, u32 *uid)
{
	MAILBOX(in, create_uctx_in);

	MLX5_SET(create_uctx_in, in, uctx.cap, caps);
	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_UCTX, in, sizeof(in), uid);
}

/* Builds the destroy command for an object that is identified by its number alone. */
void shca_destroy_cmd_init(struct shca_destroy_cmd *destroy_cmd, u16 opcode, u32 id)
{
	memset(destroy_cmd, 0, sizeof(*destroy_cmd));
	MLX5_SET(shca_in, destroy_cmd, opcode, opcode);
	MLX5_SET(shca_in, destroy_cmd, id, id);
}

/* Runs the prebuilt destroy command @destroy_cmd. */
int shca_cmd_run_destroy(struct shca_issuer by, struct shca_destroy_cmd *destroy_cmd)
{
	struct shca_destroy_cmd out;

	MLX5_SET(shca_in, destroy_cmd, may_fail, by.may_fail);
	return shca_cmd_exec(by, NULL, destroy_cmd, sizeof(*destroy_cmd), &out, sizeof(out));
}

int shca_cmd_destroy(struct shca_issuer by, u16 opcode, u32 id)
{
	MAILBOX(in, shca_in);

	MLX5_SET(shca_in, in, may_fail, by.may_fail);
	MLX5_SET(shca_in, in, id, id);
	return shca_cmd_run(by, opcode, in, sizeof(in), NULL);
}

int shca_cmd_create_umem(struct shca_issuer by, const struct shca_pages *pages, u32 *id)
{
	MAILBOX(in, shca_umem_in);

	MLX5_SET64(shca_umem_in, in, list, (uintptr_t)pages->list);
	MLX5_SET64(shca_umem_in, in, address, pages->address);
	MLX5_SET64(shca_umem_in, in, length, pages->length);
	MLX5_SET(shca_umem_in, in, page_offset, pages->offset);
	MLX5_SET(shca_umem_in, in, page_shift, pages->shift);
	MLX5_SET(shca_umem_in, in, writable, pages->writable);
	MLX5_SET(shca_umem_in, in, allows_write, pages->allows_write);
	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_UMEM, in, sizeof(in), id);
}

static void set_dmabuf(void *fields, const struct shca_dmabuf *dmabuf)
{
	MLX5_SET64(shca_dmabuf, fields, dmabuf, (uintptr_t)dmabuf->exported);
	MLX5_SET64(shca_dmabuf, fields, importer, (uintptr_t)dmabuf->importer);
}

int shca_cmd_create_dmabuf_umem(struct shca_issuer by, const struct shca_dmabuf *dmabuf, u64 offset,
				u64 length, bool allows_write, u32 *id)
{
	MAILBOX(in, shca_umem_in);

	set_dmabuf(MLX5_ADDR_OF(shca_umem_in, in, dmabuf), dmabuf);
	MLX5_SET64(shca_umem_in, in, address, offset);
	MLX5_SET64(shca_umem_in, in, length, length);
	MLX5_SET(shca_umem_in, in, allows_write, allows_write);
	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_UMEM, in, sizeof(in), id);
}

int shca_cmd_create_psv(struct shca_issuer by, u32 pdn, u32 *index)
{
	MAILBOX(out, create_psv_out);
	MAILBOX(in, create_psv_in);
	int err;

	MLX5_SET(create_psv_in, in, opcode, MLX5_CMD_OP_CREATE_PSV);
	MLX5_SET(create_psv_in, in, pd, pdn);
	MLX5_SET(create_psv_in, in, num_psv, 1);
	err = shca_cmd_exec(by, NULL, in, sizeof(in), out, sizeof(out));
	*index = MLX5_GET(create_psv_out, out, psv0_index);
	return err;
}

/* @log_alignment counts in units of SHCA_MEMIC_UNIT. */
int shca_cmd_alloc_memic(struct shca_issuer by, u32 size, u8 log_alignment, u32 *id)
{
	MAILBOX(in, alloc_memic_in);

	MLX5_SET(alloc_memic_in, in, memic_size, size);
	MLX5_SET(alloc_memic_in, in, log_memic_addr_alignment, log_alignment);
	return shca_cmd_run(by, MLX5_CMD_OP_ALLOC_MEMIC, in, sizeof(in), id);
}

/* mlx5_ib prefetches without a command, so its errnos are not those of a command's status. */
int shca_cmd_prefetch(struct shca_issuer by, u32 pdn, u16 advice, bool flush,
		      const struct ib_sge *sge)
{
	MAILBOX(in, shca_prefetch_in);
	MAILBOX(out, shca_out);
	int err;

	MLX5_SET(shca_in, in, opcode, MLX5_CMD_OP_SHCA_PREFETCH);
	MLX5_SET(shca_in, in, op_mod, advice);
	MLX5_SET(shca_in, in, id, pdn);
	MLX5_SET64(shca_prefetch_in, in, address, sge->addr);
	MLX5_SET(shca_prefetch_in, in, length, sge->length);
	MLX5_SET(shca_prefetch_in, in, lkey, sge->lkey);
	MLX5_SET(shca_prefetch_in, in, flush, flush);
	err = shca_cmd_exec(by, NULL, in, sizeof(in), out, sizeof(out));

	switch (MLX5_GET(shca_out, out, syndrome)) {
	case SHCA_SYND_CMD_NO_OBJECT:
		return -ENOENT;
	case SHCA_SYND_CMD_UID:
	case SHCA_SYND_CMD_UMEM_READ_ONLY:
		return -EPERM;
	case SHCA_SYND_CMD_UMEM_RANGE:
		/* Only a prefetch that the caller waits for can report a bad address. */
		return flush ? -EFAULT : 0;
	default:
		return err;
	}
}

/*
 * Runs CREATE_MKEY, which returns the new key's index in @index, or SHCA_MODIFY_MKEY, which takes
 * the index of an existing key from @index.
 */
int shca_cmd_write_mkey(struct shca_issuer by, u16 opcode, const struct shca_mkc *mkc,
			const struct shca_key_mem *mem, u32 *index)
{
	MAILBOX(in, create_mkey_in);

	memcpy(MLX5_ADDR_OF(create_mkey_in, in, memory_key_mkey_entry), mkc, sizeof(*mkc));
	MLX5_SET(shca_mkey_in, in, on_demand, mem->is_on_demand);
	if (mem->is_implicit)
		MLX5_SET(shca_mkey_in, in, implicit, 1);
	if (mem->dmabuf.exported)
		set_dmabuf(MLX5_ADDR_OF(shca_mkey_in, in, dmabuf), &mem->dmabuf);
	MLX5_SET(shca_mkey_in, in, umem_id, mem->umem);
	MLX5_SET64(shca_mkey_in, in, umem_offset, mem->offset);
	MLX5_SET64(shca_mkey_in, in, physical_length, mem->physical_length);
	if (mem->pages) {
		MLX5_SET64(shca_mkey_in, in, list, (uintptr_t)mem->pages->list);
		MLX5_SET64(shca_mkey_in, in, umem_offset, mem->pages->offset);
		MLX5_SET(shca_mkey_in, in, page_shift, mem->pages->shift);
		MLX5_SET(shca_mkey_in, in, writable, mem->pages->writable);
	}
	if (opcode == MLX5_CMD_OP_SHCA_MODIFY_MKEY)
		MLX5_SET(shca_in, in, id, *index);
	return shca_cmd_run(by, opcode, in, sizeof(in), index);
}

/* Runs a shca-specific query on @id, and copies the @size bytes after the header to @result. */
int shca_cmd_read(struct shca_issuer by, u16 opcode, u32 id, void *result, size_t size)
{
	MAILBOX(in, shca_in);
	const size_t header = MLX5_ST_SZ_BYTES(shca_out);

	MLX5_SET(shca_in, in, id, id);
	return shca_cmd_query(by, opcode, in, header + size, header, result, size);
}

/* Runs a command whose input and reply are only headers. @result is optional and gets the id. */
int shca_cmd_control(struct shca_issuer by, u16 opcode, u16 op_mod, u32 id, u32 argument,
		     u32 *result)
{
	MAILBOX(in, shca_in);

	MLX5_SET(shca_in, in, op_mod, op_mod);
	MLX5_SET(shca_in, in, id, id);
	MLX5_SET(shca_in, in, argument, argument);
	return shca_cmd_run(by, opcode, in, sizeof(in), result);
}

int shca_cmd_set_caller(struct shca_issuer by, u32 qpn, u64 caller)
{
	MAILBOX(in, shca_set_caller_in);

	MLX5_SET(shca_in, in, id, qpn);
	MLX5_SET64(shca_set_caller_in, in, caller, caller);
	return shca_cmd_run(by, MLX5_CMD_OP_SHCA_SET_CALLER, in, sizeof(in), NULL);
}

int shca_cmd_create_cq(struct shca_issuer by, u16 op_mod, const struct shca_cqc *cqc,
		       const struct shca_queue_mem *mem, u32 *cqn)
{
	MAILBOX(in, create_cq_in);

	MLX5_SET(create_cq_in, in, op_mod, op_mod);
	memcpy(MLX5_ADDR_OF(create_cq_in, in, cq_context), cqc, sizeof(*cqc));
	shca_queue_mem_set(MLX5_CMD_OP_CREATE_CQ, in, mem);
	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_CQ, in, sizeof(in), cqn);
}

/* Moves the CQ to a new ring, which starts at offset 0 of @umem. */
int shca_cmd_resize_cq(struct shca_issuer by, u32 cqn, const struct shca_cqc *cqc, u32 umem)
{
	MAILBOX(in, modify_cq_in);
	const struct shca_queue_mem mem = { .ring_umem = umem };

	MLX5_SET(modify_cq_in, in, op_mod, MLX5_CQ_OPMOD_RESIZE);
	MLX5_SET(modify_cq_in, in, cqn, cqn);
	memcpy(MLX5_ADDR_OF(modify_cq_in, in, cq_context), cqc, sizeof(*cqc));
	shca_queue_mem_set(MLX5_CMD_OP_MODIFY_CQ, in, &mem);
	return shca_cmd_run(by, MLX5_CMD_OP_MODIFY_CQ, in, sizeof(in), NULL);
}

int shca_cmd_moderate_cq(struct shca_issuer by, u32 cqn, u16 count, u16 period)
{
	MAILBOX(in, modify_cq_in);
	void *select = MLX5_ADDR_OF(modify_cq_in, in, modify_field_select_resize_field_select);

	MLX5_SET(modify_cq_in, in, cqn, cqn);
	MLX5_SET(modify_field_select, select, modify_field_select,
		 MLX5_CQ_MODIFY_PERIOD | MLX5_CQ_MODIFY_COUNT);
	MLX5_SET(modify_cq_in, in, cq_context.cq_max_count, count);
	MLX5_SET(modify_cq_in, in, cq_context.cq_period, period);
	return shca_cmd_run(by, MLX5_CMD_OP_MODIFY_CQ, in, sizeof(in), NULL);
}

int shca_cmd_create_qp(struct shca_issuer by, const struct shca_qpc *qpc,
		       const struct shca_queue_mem *mem, u32 *qpn)
{
	MAILBOX(in, create_qp_in);

	memcpy(MLX5_ADDR_OF(create_qp_in, in, qpc), qpc, sizeof(*qpc));
	shca_queue_mem_set(MLX5_CMD_OP_CREATE_QP, in, mem);
	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_QP, in, sizeof(in), qpn);
}

/* The input of every QP transition has the layout of RST2INIT_QP, or a prefix of that layout. */
int shca_cmd_modify_qp(struct shca_issuer by, u16 opcode, u16 op_mod, u32 qpn, u32 optional,
		       const struct shca_qpc *qpc)
{
	MAILBOX(in, rst2init_qp_in);

	MLX5_SET(rst2init_qp_in, in, op_mod, op_mod);
	MLX5_SET(rst2init_qp_in, in, qpn, qpn);
	MLX5_SET(rst2init_qp_in, in, opt_param_mask, optional);
	memcpy(MLX5_ADDR_OF(rst2init_qp_in, in, qpc), qpc, sizeof(*qpc));
	return shca_cmd_run(by, opcode, in, sizeof(in), NULL);
}

int shca_cmd_query_qp(struct shca_issuer by, u32 qpn, struct shca_qpc *qpc)
{
	MAILBOX(in, query_qp_in);

	MLX5_SET(query_qp_in, in, qpn, qpn);
	return shca_cmd_query(by, MLX5_CMD_OP_QUERY_QP, in, MLX5_ST_SZ_BYTES(query_qp_out),
			      MLX5_BYTE_OFF(query_qp_out, qpc), qpc, sizeof(*qpc));
}

int shca_cmd_create_dct(struct shca_issuer by, const struct shca_dctc *dctc, u32 *dctn)
{
	MAILBOX(in, create_dct_in);

	memcpy(MLX5_ADDR_OF(create_dct_in, in, dct_context_entry), dctc, sizeof(*dctc));
	return shca_cmd_run(by, MLX5_CMD_OP_CREATE_DCT, in, sizeof(in), dctn);
}

/* Runs ATTACH_TO_MCG or DETACH_FROM_MCG, which have the same layout. */
int shca_cmd_mcg(struct shca_issuer by, u16 opcode, u32 qpn, const union ib_gid *gid)
{
	MAILBOX(in, attach_to_mcg_in);

	MLX5_SET(attach_to_mcg_in, in, op_mod, SHCA_MCG_BY_VERBS);
	MLX5_SET(attach_to_mcg_in, in, qpn, qpn);
	memcpy(MLX5_ADDR_OF(attach_to_mcg_in, in, multicast_gid), gid, sizeof(*gid));
	return shca_cmd_run(by, opcode, in, sizeof(in), NULL);
}
