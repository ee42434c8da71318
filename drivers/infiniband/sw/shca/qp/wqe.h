/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Send WQEs, as the requester has copied and parsed them.
 */
#ifndef SHCA_WQE_H
#define SHCA_WQE_H

#include "qp/qp.h"
#include "queue/sgl.h"

struct shca_wqe;

/* Executes a WQE that sends no packet. @bounce is scratch space of SHCA_MAX_BURST bytes. */
typedef enum shca_syndrome shca_local_fn(const struct shca_wqe *wqe, void *bounce,
					 struct shca_why *why);

/**
 * struct shca_wqe_kind - the properties of a send opcode
 * @name: the opcode's name in the text of reasons; NULL if the opcode is unknown
 * @op: the enum shca_op of the packets that the WQE sends
 * @qp_types: a bit for each enum shca_qp_type that supports the opcode
 * @is_local: the WQE sends no packet
 * @has_imm: the message carries immediate data
 * @has_inv: the message carries a key for the responder to invalidate
 * @has_remote: the WQE has a remote address segment
 * @is_atomic: the WQE has an atomic segment
 * @is_masked: the WQE is a masked atomic, whose opcode modifier gives the operand size
 * @scatters: the WQE's data segments are written, as for a READ, an atomic or a DMA copy
 * @run: executes a local WQE; NULL for NOP, for a DMA copy, and for WQEs that send packets
 */
struct shca_wqe_kind {
	const char *name;
	u8 op;
	u8 qp_types;
	bool is_local;
	bool has_imm;
	bool has_inv;
	bool has_remote;
	bool is_atomic;
	bool is_masked;
	bool scatters;
	shca_local_fn *run;
};

/**
 * struct shca_wqe - a private copy of a send WQE, with pointers to its segments
 * @qp: the QP that the WQE was posted to
 * @kind: the properties of the WQE's opcode
 * @at: the WQE's place in the send queue, and the offset and PSN at which sending continues
 * @av: the address vector, on UD and DC; a compact address vector ends before the GRH fields
 * @xrc: the XRC segment, on XRC
 * @remote: the remote address segment, if @kind->has_remote
 * @operands: the operands of an atomic
 * @operand_size: the size of each atomic operand in bytes
 * @sgl: the data segments
 * @length: the sum of the lengths in @sgl
 * @wqebbs: how many WQEBBs the WQE occupies; valid even if the WQE is malformed
 * @opcode: the opcode in the control segment; valid even if the WQE is malformed
 * @is_scattered: the WQE's response is in @response, and goes to the CQE
 * @response: the first 32 bytes of the CQE, if @is_scattered
 * @ctrl: the control segment
 * @bytes: the whole WQE
 */
struct shca_wqe {
	struct shca_qp *qp;
	const struct shca_wqe_kind *kind;
	struct shca_position at;
	const struct mlx5_av *av;
	const struct mlx5_wqe_xrc_seg *xrc;
	const struct mlx5_wqe_raddr_seg *remote;
	const void *operands;
	u8 operand_size;
	struct shca_sgl sgl;
	u32 length;
	u16 wqebbs;
	u8 opcode;
	bool is_scattered;
	u8 response[SZ_32];
	union {
		struct mlx5_wqe_ctrl_seg ctrl;
		u8 bytes[MLX5_SEND_WQE_MAX_SIZE];
	} __aligned(8);
};

static inline bool shca_av_is_compact(const struct mlx5_av *av)
{
	return !(be32_to_cpu(av->dqp_dct) & MLX5_EXTENDED_UD_AV);
}

/* Returns the MLX5_FENCE_MODE_* of the control segment. */
static inline u8 shca_wqe_fence(const struct shca_wqe *wqe)
{
	return wqe->ctrl.fm_ce_se & GENMASK(7, 5);
}

static inline bool shca_wqe_is_signalled(const struct shca_wqe *wqe)
{
	return wqe->ctrl.fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE;
}

/* wqe.c */
void shca_wqe_peek(const struct shca_qp *qp, u16 head, u16 posted, struct shca_wqe *wqe);
enum shca_syndrome shca_wqe_fetch(struct shca_qp *qp, struct shca_position at, u16 posted,
				  struct shca_wqe *wqe, struct shca_why *why);

/* umr.c */
u32 shca_umr_list_size(const struct shca_wqe *wqe);
shca_local_fn shca_run_umr;
shca_local_fn shca_run_set_psv;

/* dma.c */
enum shca_syndrome shca_parse_dma_copy(struct shca_wqe *wqe, struct shca_why *why);

/* tag_list.c */
shca_local_fn shca_run_tag_list;

/* headers.c */
enum shca_syndrome shca_build_headers(const struct shca_wqe *wqe, u32 length,
				      struct shca_burst *burst, struct shca_why *why);
bool shca_is_from_destination(const struct shca_wqe *wqe, const struct shca_burst *packet);
u32 shca_wqe_peer(const struct shca_wqe *wqe);
const struct shca_path *shca_wqe_path(const struct shca_wqe *wqe, struct shca_path *buffer);

#endif /* SHCA_WQE_H */
