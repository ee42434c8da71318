// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Copying send WQEs from the ring, and checking the copies.
 */
#include "core/feature.h"
#include "qp/wqe.h"
#include "queue/srq.h"

/* The opcode modifiers that give the operand size of a masked atomic */
#define MASKED_4_BYTES	8
#define MASKED_8_BYTES	9

static const struct shca_wqe_kind wqe_kinds[] = {
	[MLX5_OPCODE_NOP] = {
		"NOP", .qp_types = SHCA_ANY_QP_TYPE, .is_local = true },
	[MLX5_OPCODE_UMR] = {
		"UMR", .qp_types = SHCA_CONNECTED, .is_local = true, .run = shca_run_umr },
	[MLX5_OPCODE_SET_PSV] = {
		"SET PSV", .qp_types = SHCA_CONNECTED, .is_local = true, .run = shca_run_set_psv },
	[SHCA_OPCODE_TAG_LIST] = {
		"TAG LIST", .qp_types = BIT(SHCA_RC), .is_local = true, .run = shca_run_tag_list },
	[SHCA_OPCODE_MMO] = {
		"DMA COPY", .qp_types = BIT(SHCA_RC) | BIT(SHCA_DC), .is_local = true,
		.scatters = true },
	[MLX5_OPCODE_SEND_INVAL] = {
		"SEND", SHCA_OP_SEND, SHCA_RELIABLE, .has_inv = true },
	[MLX5_OPCODE_SEND] = {
		"SEND", SHCA_OP_SEND, SHCA_ANY_QP_TYPE },
	[MLX5_OPCODE_SEND_IMM] = {
		"SEND", SHCA_OP_SEND, SHCA_ANY_QP_TYPE, .has_imm = true },
	[MLX5_OPCODE_RDMA_WRITE] = {
		"RDMA WRITE", SHCA_OP_WRITE, SHCA_CONNECTED, .has_remote = true },
	[MLX5_OPCODE_RDMA_WRITE_IMM] = {
		"RDMA WRITE", SHCA_OP_WRITE, SHCA_CONNECTED, .has_remote = true, .has_imm = true },
	[MLX5_OPCODE_RDMA_READ] = {
		"RDMA READ", SHCA_OP_READ, SHCA_RELIABLE, .has_remote = true, .scatters = true },
	[MLX5_OPCODE_ATOMIC_CS] = {
		"COMPARE AND SWAP", SHCA_OP_COMPARE_SWAP, SHCA_RELIABLE,
		.has_remote = true, .is_atomic = true, .scatters = true },
	[MLX5_OPCODE_ATOMIC_FA] = {
		"FETCH AND ADD", SHCA_OP_FETCH_ADD, SHCA_RELIABLE,
		.has_remote = true, .is_atomic = true, .scatters = true },
	[MLX5_OPCODE_ATOMIC_MASKED_CS] = {
		"MASKED COMPARE AND SWAP", SHCA_OP_MASKED_COMPARE_SWAP, SHCA_RELIABLE,
		.has_remote = true, .is_atomic = true, .is_masked = true, .scatters = true },
	[MLX5_OPCODE_ATOMIC_MASKED_FA] = {
		"MASKED FETCH AND ADD", SHCA_OP_MASKED_FETCH_ADD, SHCA_RELIABLE,
		.has_remote = true, .is_atomic = true, .is_masked = true, .scatters = true },
};

static __cold enum shca_syndrome refuse_opcode(const struct shca_qp *qp, u8 opcode,
					       struct shca_why *why)
{
	if (opcode >= ARRAY_SIZE(wqe_kinds) || !wqe_kinds[opcode].name)
		return shca_blame(why, SHCA_SYND_WQE_OPCODE, "opcode 0x%x is unknown", opcode);
	return shca_blame(why, SHCA_SYND_WQE_OPCODE,
			  "%s%s (opcode 0x%x) does not work on a QP of type %s; use an RC QP",
			  wqe_kinds[opcode].name,
			  wqe_kinds[opcode].has_inv ? " with invalidate" : "", opcode,
			  shca_qp_type_name(qp->qp_type));
}

/* The largest WQE has 64 segments, which libmlx5 writes as 0 with a carry into the next bit. */
static u32 wqe_size(const struct shca_wqe *wqe)
{
	u32 word = be32_to_cpu(wqe->ctrl.qpn_ds);

	return (word & MLX5_WQE_CTRL_DS_MASK ?: word & (MLX5_WQE_CTRL_DS_MASK + 1)) *
	       MLX5_SEND_WQE_DS;
}

/*
 * Copies the first WQEBB of the WQE at @head, which is enough to write its CQE. Even a malformed
 * WQE counts as at least one WQEBB.
 */
void shca_wqe_peek(const struct shca_qp *qp, u16 head, u16 posted, struct shca_wqe *wqe)
{
	lockdep_assert_held(&qp->req.lock);

	wqe->at.head = head;
	shca_sq_read(&qp->sq, head, wqe->bytes);
	wqe->opcode = be32_to_cpu(wqe->ctrl.opmod_idx_opcode) & MLX5_WQE_CTRL_OPCODE_MASK;
	wqe->wqebbs = clamp_t(u32, DIV_ROUND_UP(wqe_size(wqe), MLX5_SEND_WQE_BB), 1, posted);
	wqe->length = 0;
	wqe->is_scattered = false;
}

static enum shca_syndrome parse_data(const struct shca_qp *qp, struct shca_wqe *wqe,
				     struct shca_why *why)
{
	const char *name = wqe->kind->name;
	unsigned int count = 0;
	u64 length = 0;
	void *seg;

	for (seg = wqe->sgl.start; seg < wqe->sgl.end; seg += shca_seg_size(seg)) {
		if (shca_seg_size(seg) > wqe->sgl.end - seg)
			return shca_blame(why, SHCA_SYND_WQE_FORMAT,
					  "%s has %u inline bytes, more than its size holds",
					  name, shca_seg_length(seg));
		if (shca_seg_is_inline(seg) && wqe->kind->scatters)
			return shca_blame(why, SHCA_SYND_WQE_FORMAT,
					  "%s cannot have inline data; clear IBV_SEND_INLINE",
					  name);
		if (++count > SHCA_MAX_SEGMENTS)
			return shca_blame(why, SHCA_SYND_WQE_FORMAT,
					  "%s has more than %u segments", name, SHCA_MAX_SEGMENTS);
		length += shca_seg_length(seg);
	}

	if (length > BIT(qp->attr.log_max_message))
		return shca_blame(why, SHCA_SYND_WQE_LENGTH,
				  "%s of %llu bytes is over the limit of %lu, which is the port's %s; split the message",
				  name, length, BIT(qp->attr.log_max_message),
				  qp->qp_type == SHCA_UD ? "MTU" : "max_msg_sz");
	if (wqe->kind->is_atomic && length != wqe->operand_size)
		return shca_blame(why, SHCA_SYND_WQE_LENGTH,
				  "%s has a buffer of %llu bytes, not %u; give it one SGE of that length",
				  name, length, wqe->operand_size);
	if (wqe->at.sent && wqe->at.sent >= length)
		return shca_blame(why, SHCA_SYND_WQE_FORMAT,
				  "%s shrank to %llu bytes after %u were sent",
				  name, length, wqe->at.sent);

	wqe->length = length;
	return 0;
}

static enum shca_syndrome read_operand_size(struct shca_wqe *wqe, struct shca_why *why)
{
	u8 modifier = be32_to_cpu(wqe->ctrl.opmod_idx_opcode) >> 24;

	wqe->operand_size = sizeof(u64);
	if (!wqe->kind->is_masked || modifier == MASKED_8_BYTES)
		return 0;

	wqe->operand_size = sizeof(u32);
	if (modifier == MASKED_4_BYTES)
		return 0;
	return shca_blame(why, SHCA_SYND_WQE_OPCODE,
			  "%s with modifier %u is not of 4 or of 8 bytes",
			  wqe->kind->name, modifier);
}

/* Sets the segment pointers, and returns where the data begins. The caller checks the bounds. */
static void *locate_segments(const struct shca_qp *qp, struct shca_wqe *wqe)
{
	void *next = wqe->bytes + sizeof(wqe->ctrl);

	if (wqe->kind->is_local)
		return next;

	if (shca_is_connectionless(qp->qp_type)) {
		wqe->av = next;
		next += shca_av_is_compact(wqe->av) ? sizeof(struct mlx5_base_av) :
						      sizeof(struct mlx5_av);
	} else if (qp->qp_type == SHCA_XRC) {
		wqe->xrc = next;
		next += sizeof(*wqe->xrc);
	}
	if (wqe->kind->has_remote) {
		wqe->remote = next;
		next += sizeof(*wqe->remote);
	}
	if (wqe->kind->is_atomic) {
		u32 count = wqe->kind->op == SHCA_OP_MASKED_COMPARE_SWAP ? 4 : 2;

		wqe->operands = next;
		next += ALIGN(count * wqe->operand_size, MLX5_SEND_WQE_DS);
	}
	return next;
}

/**
 * shca_wqe_fetch() - copy a send WQE from its ring, and check the copy
 * @qp: the QP
 * @at: the WQE to copy, and how much of it has been sent
 * @posted: how many WQEBBs are posted from @at on; at least 1
 * @wqe: receives the copy
 * @why: receives the reason for a failure
 *
 * Return: 0, or the syndrome with which the WQE must complete.
 */
enum shca_syndrome shca_wqe_fetch(struct shca_qp *qp, struct shca_position at, u16 posted,
				  struct shca_wqe *wqe, struct shca_why *why)
{
	unsigned int i;
	u32 size;

	wqe->qp = qp;
	wqe->at = at;
	shca_wqe_peek(qp, at.head, posted, wqe);
	size = wqe_size(wqe);
	if (!size || size > wqe->wqebbs * MLX5_SEND_WQE_BB)
		return shca_blame(why, SHCA_SYND_WQE_FORMAT,
				  "its size is %u bytes, with %u WQEBBs posted", size, posted);

	if (wqe->opcode >= ARRAY_SIZE(wqe_kinds) ||
	    !(wqe_kinds[wqe->opcode].qp_types & BIT(qp->qp_type)))
		return refuse_opcode(qp, wqe->opcode, why);
	wqe->kind = &wqe_kinds[wqe->opcode];
	if (wqe->opcode == MLX5_OPCODE_NOP)
		return 0;
	if (wqe->kind->is_atomic && !shca_has(qp->obj.hca, SHCA_FEATURE_ATOMICS))
		return shca_blame(why, SHCA_SYND_WQE_OPCODE,
				  "%s needs atomics, which the module parameter mask turns off",
				  wqe->kind->name);
	if (read_operand_size(wqe, why))
		return why->syndrome;

	for (i = 1; i < wqe->wqebbs; i++)
		shca_sq_read(&qp->sq, at.head + i, wqe->bytes + i * MLX5_SEND_WQE_BB);

	wqe->sgl = (struct shca_sgl) {
		.what = wqe->kind->name,
		.by = &qp->req.accessor,
		.pd = qp->rendezvous ? qp->srq->rq.pd : qp->pd,
		.start = locate_segments(qp, wqe),
		.end = wqe->bytes + size,
	};
	if (wqe->sgl.start > wqe->sgl.end)
		return shca_blame(why, SHCA_SYND_WQE_FORMAT,
				  "%s does not fit its size of %u bytes", wqe->kind->name, size);
	if (!wqe->kind->is_local)
		return parse_data(qp, wqe, why);
	return wqe->opcode == SHCA_OPCODE_MMO ? shca_parse_dma_copy(wqe, why) : 0;
}
