/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The provider's side of the mailbox: a single entry point, and a typed wrapper for each command.
 */
#ifndef SHCA_CMD_H
#define SHCA_CMD_H

#include <rdma/shca-abi.h>

#include "hca/bus.h"

/**
 * struct shca_issuer - the adapter that a command goes to, and the context that issues it
 * @hca: the adapter
 * @uid: the issuing context; 0 is the kernel
 * @may_fail: the caller can handle a failed destroy command, so a fault rule may fail it
 */
struct shca_issuer {
	struct shca_hca *hca;
	u32 uid;
	bool may_fail;
};

/**
 * struct shca_dmabuf - a dma-buf for a umem or a memory key
 * @exported: the dma-buf, or NULL if there is none. The device takes its own reference.
 * @importer: the adapter's parent device
 */
struct shca_dmabuf {
	struct dma_buf *exported;
	struct device *importer;
};

/**
 * struct shca_pages - pinned pages, for a umem or a memory key
 * @list: the kernel address of each page. The list must last for as long as the device uses it.
 * @address: the address of the memory in the calling process, or 0 for kernel memory
 * @offset: the byte offset of the memory in the first page
 * @length: the length of the memory in bytes
 * @shift: log2 of the page size
 * @writable: the pages are pinned for writing
 * @allows_write: the owner lets the device write CQEs, and data through keys, to the umem
 */
struct shca_pages {
	void * const *list;
	u64 address;
	u32 offset;
	u64 length;
	u8 shift;
	bool writable;
	bool allows_write;
};

/**
 * struct shca_key_mem - the memory that a memory key refers to
 * @umem: the umem or the device memory that holds the memory, or 0 if there is none
 * @pages: the pinned memory, if it has no umem; else NULL
 * @is_on_demand: the memory is an unpinned range of the calling process instead of a umem
 * @is_implicit: that range is the whole address space
 * @dmabuf: the dma-buf that holds the memory instead of a umem
 * @offset: the offset of the memory in @umem or @dmabuf, or its virtual address if @is_on_demand
 * @physical_length: if not 0, the key is sparse and repeats this many bytes of memory
 */
struct shca_key_mem {
	u32 umem;
	const struct shca_pages *pages;
	bool is_on_demand;
	bool is_implicit;
	struct shca_dmabuf dmabuf;
	u64 offset;
	u64 physical_length;
};

/* Typed buffers for the mlx5 contexts that the wrappers pass. Use MLX5_GET() and MLX5_SET(). */
#define SHCA_CONTEXT(layout) struct shca_##layout { u32 words[MLX5_ST_SZ_DW(layout)]; } __aligned(8)

SHCA_CONTEXT(cmd_hca_cap);
SHCA_CONTEXT(device_mem_cap);
SHCA_CONTEXT(hca_vport_context);
SHCA_CONTEXT(mkc);
SHCA_CONTEXT(cqc);
SHCA_CONTEXT(dctc);
SHCA_CONTEXT(qpc);

/**
 * struct shca_obj_info - one device object, as listed by shca_cmd_query_objects()
 * @id: the object's number
 * @type: an enum shca_obj_type
 * @state: the enum mlx5_qp_state of a QP, 1 for a CQ that has overrun, otherwise 0
 */
struct shca_obj_info {
	u32 id;
	u8 type;
	u8 state;
};

/**
 * struct shca_srq_attr - the attributes for creating any kind of SRQ
 * @type: SHCA_OBJ_SRQ, SHCA_OBJ_XRC_SRQ or SHCA_OBJ_XRQ
 * @pdn: the SRQ's protection domain
 * @xrcd: the XRC domain of an XRC SRQ
 * @cqn: the CQ of an XRC SRQ or an XRQ
 * @user_index: the user index in the CQEs of an XRC SRQ or an XRQ
 * @limit: the SRQ raises an event when fewer receive WQEs than this remain
 * @log_size: log2 of the number of WQEs
 * @log_stride: log2 of the size of a WQE in bytes
 * @log_tags: log2 of the number of entries in an XRQ's tag list
 * @has_signatures: each WQE has a signature byte
 */
struct shca_srq_attr {
	enum shca_obj_type type;
	u32 pdn;
	u32 xrcd;
	u32 cqn;
	u32 user_index;
	u16 limit;
	u8 log_size;
	u8 log_stride;
	u8 log_tags;
	bool has_signatures;
};

int shca_cmd_exec(struct shca_issuer by, struct shca_devx_call *user, void *in, size_t in_len,
		  void *out, size_t out_len);

/* Declares a zeroed mailbox on the stack. Only the wrappers in cmd/ use this. */
#define MAILBOX(name, layout) u32 name[MLX5_ST_SZ_DW(layout)] __aligned(8) = {}

int shca_cmd_run(struct shca_issuer by, u16 opcode, void *in, size_t in_len, u32 *id);

int shca_cmd_query_caps(struct shca_issuer by, enum mlx5_cap_type type, void *caps, size_t size);
int shca_cmd_query_port(struct shca_issuer by, u8 port, struct shca_hca_vport_context *ctx);
int shca_cmd_query_gid(struct shca_issuer by, u8 port, u16 index, union ib_gid *gid);
int shca_cmd_query_pkey(struct shca_issuer by, u8 port, u16 index, u16 *pkey);
int shca_cmd_set_roce_address(struct shca_issuer by, u16 index, const union ib_gid *gid,
			      u8 version, int ifindex, u16 vlan, const u8 *mac);
int shca_cmd_query_objects(struct shca_issuer by, struct shca_obj_info *info, u32 max_entries,
			   u32 *total);
int shca_cmd_set_port_caps(struct shca_issuer by, u8 port, u32 mask, u32 caps);
int shca_cmd_mad(struct shca_issuer by, u8 port, bool is_local, const void *request,
		 void *response);

int shca_cmd_alloc(struct shca_issuer by, u16 opcode, u32 *id);
int shca_cmd_create_uctx(struct shca_issuer by, u32 caps, u32 *uid);
int shca_cmd_destroy(struct shca_issuer by, u16 opcode, u32 id);
void shca_destroy_cmd_init(struct shca_destroy_cmd *destroy_cmd, u16 opcode, u32 id);
int shca_cmd_run_destroy(struct shca_issuer by, struct shca_destroy_cmd *destroy_cmd);

int shca_cmd_create_umem(struct shca_issuer by, const struct shca_pages *pages, u32 *id);
int shca_cmd_create_dmabuf_umem(struct shca_issuer by, const struct shca_dmabuf *dmabuf, u64 offset,
				u64 length, bool allows_write, u32 *id);
int shca_cmd_create_psv(struct shca_issuer by, u32 pdn, u32 *index);
int shca_cmd_alloc_memic(struct shca_issuer by, u32 size, u8 log_alignment, u32 *id);
int shca_cmd_prefetch(struct shca_issuer by, u32 pdn, u16 advice, bool flush,
		      const struct ib_sge *sge);
int shca_cmd_write_mkey(struct shca_issuer by, u16 opcode, const struct shca_mkc *mkc,
			const struct shca_key_mem *mem, u32 *index);

int shca_cmd_set_caller(struct shca_issuer by, u32 qpn, u64 caller);
int shca_cmd_create_cq(struct shca_issuer by, u16 op_mod, const struct shca_cqc *cqc,
		       const struct shca_queue_mem *mem, u32 *cqn);
int shca_cmd_resize_cq(struct shca_issuer by, u32 cqn, const struct shca_cqc *cqc, u32 umem);
int shca_cmd_moderate_cq(struct shca_issuer by, u32 cqn, u16 count, u16 period);

int shca_cmd_create_srq(struct shca_issuer by, const struct shca_srq_attr *attr,
			const struct shca_queue_mem *mem, u32 *srqn);
int shca_cmd_query_srq(struct shca_issuer by, u32 srqn, u32 *limit);
int shca_cmd_arm_srq(struct shca_issuer by, u32 srqn, u16 limit);
u16 shca_cmd_srq_destroyer(u32 srqn);

int shca_cmd_create_qp(struct shca_issuer by, const struct shca_qpc *qpc,
		       const struct shca_queue_mem *mem, u32 *qpn);
int shca_cmd_modify_qp(struct shca_issuer by, u16 opcode, u16 op_mod, u32 qpn, u32 optional,
		       const struct shca_qpc *qpc);
int shca_cmd_query_qp(struct shca_issuer by, u32 qpn, struct shca_qpc *qpc);
int shca_cmd_create_dct(struct shca_issuer by, const struct shca_dctc *dctc, u32 *dctn);
int shca_cmd_mcg(struct shca_issuer by, u16 opcode, u32 qpn, const union ib_gid *gid);

int shca_cmd_control(struct shca_issuer by, u16 opcode, u16 op_mod, u32 id, u32 argument,
		     u32 *result);
int shca_cmd_read(struct shca_issuer by, u16 opcode, u32 id, void *result, size_t size);

#endif /* SHCA_CMD_H */
