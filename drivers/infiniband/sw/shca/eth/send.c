// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Running an SQ: making frames of its WQEs, with the offloads and the rate limit that apply.
 */
#include <linux/if_vlan.h>
#include <linux/ip.h>
#include <net/tcp.h>

#include "eth/checksum.h"
#include "eth/nic.h"
#include "eth/wq.h"

/* How many frames or flushed WQEs one run handles */
#define BUDGET			64
#define INLINE_HEADER_SIZE	GENMASK(9, 0)
#define LSO_MSS			GENMASK(13, 0)
#define ETH_SEG_OFFSET		sizeof(struct mlx5_wqe_ctrl_seg)
#define INLINE_HEADER_OFFSET \
	(ETH_SEG_OFFSET + offsetof(struct mlx5_wqe_eth_seg, inline_hdr.start))
#define TCP_FLAGS_OFFSET	13
/* A paced SQ whose worker was late makes up for at most this much time. */
#define MAX_LATENESS_NS		(20 * NSEC_PER_MSEC)

/* With these flags in place of a size, an Ethernet segment has a VLAN tag in place of headers. */
#define INSERT_VLAN		BIT(15)
#define INSERT_SVLAN		BIT(0)

/**
 * struct wqe - the validated parts of the private copy of a WQE
 * @opcode: the opcode
 * @wqebbs: the size of the WQE in the ring
 * @is_signalled: the WQE asks for a CQE
 * @eth: the Ethernet segment
 * @header_size: the number of header bytes that are inline in @eth
 * @segments: the first data segment
 * @length: the number of bytes in all data segments
 * @mss: the number of those bytes in each frame of an LSO WQE
 * @nr_frames: how many frames the WQE sends
 */
struct wqe {
	u8 opcode;
	u8 wqebbs;
	bool is_signalled;
	const struct mlx5_wqe_eth_seg *eth;
	u32 header_size;
	void *segments;
	u32 length;
	u32 mss;
	u32 nr_frames;
};

/* Copies the oldest WQE out of the ring, and returns its size in bytes. */
static u32 copy_wqe(struct shca_eth_sq *sq, u16 posted, struct wqe *wqe)
{
	const struct mlx5_wqe_ctrl_seg *ctrl = (void *)sq->wqe;
	u32 i, size;

	shca_sq_read(&sq->sq, sq->sq.head, sq->wqe);
	size = (be32_to_cpu(ctrl->qpn_ds) & MLX5_WQE_CTRL_DS_MASK) * MLX5_SEND_WQE_DS;
	*wqe = (struct wqe) {
		.opcode = be32_to_cpu(ctrl->opmod_idx_opcode) & MLX5_WQE_CTRL_OPCODE_MASK,
		.wqebbs = clamp_t(u32, DIV_ROUND_UP(size, MLX5_SEND_WQE_BB), 1, posted),
		.is_signalled = ctrl->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE,
	};
	for (i = 1; i < wqe->wqebbs; i++)
		shca_sq_read(&sq->sq, sq->sq.head + i, sq->wqe + i * MLX5_SEND_WQE_BB);
	return size;
}

static bool inserts_vlan(const struct wqe *wqe)
{
	return be16_to_cpu(wqe->eth->inline_hdr.sz) & INSERT_VLAN;
}

/* Adds up the data segments, and sets @wqe->nr_frames to their number. */
static enum shca_syndrome check_segments(struct shca_eth_sq *sq, u32 size, struct wqe *wqe)
{
	u32 at = ALIGN(INLINE_HEADER_OFFSET + wqe->header_size, MLX5_SEND_WQE_DS);

	if (at > size)
		return shca_blame(&sq->why, SHCA_SYND_WQE_FORMAT,
				  "an Ethernet segment with %u inline bytes does not fit a WQE of %u bytes",
				  wqe->header_size, size);

	for (wqe->segments = sq->wqe + at; at < size; wqe->nr_frames++) {
		const struct mlx5_wqe_data_seg *seg = (void *)sq->wqe + at;

		if (shca_seg_length(seg) > SHCA_MAX_LSO - wqe->length)
			return shca_blame(&sq->why, SHCA_SYND_WQE_LENGTH,
					  "the WQE has more than %u bytes of data; send less",
					  SHCA_MAX_LSO);
		if (shca_seg_size(seg) > size - at)
			return shca_blame(&sq->why, SHCA_SYND_WQE_FORMAT,
					  "%u bytes of inline data do not fit a WQE of %u bytes",
					  shca_seg_length(seg), size);
		wqe->length += shca_seg_length(seg);
		at += shca_seg_size(seg);
	}
	return 0;
}

static enum shca_syndrome check_lso(struct shca_eth_sq *sq, struct wqe *wqe)
{
	wqe->mss = be16_to_cpu(wqe->eth->mss) & LSO_MSS;
	shca_frame_parse_bytes(&sq->frame, sq->wqe + INLINE_HEADER_OFFSET, wqe->header_size);
	if (!wqe->mss || !sq->frame.outer.has_ports)
		return shca_blame(&sq->why, SHCA_SYND_WQE_FORMAT,
				  "a TSO WR has mss %u and %u bytes of headers; it needs an mss, and whole Ethernet, IP and TCP headers",
				  wqe->mss, wqe->header_size);

	wqe->nr_frames = max(DIV_ROUND_UP(wqe->length, wqe->mss), 1);
	return 0;
}

static enum shca_syndrome check_wqe(struct shca_eth_sq *sq, u32 size, struct wqe *wqe)
{
	if (!size || size > wqe->wqebbs * MLX5_SEND_WQE_BB)
		return shca_blame(&sq->why, SHCA_SYND_WQE_FORMAT,
				  "the WQE says that it has %u bytes, and %u WQEBBs are posted",
				  size, wqe->wqebbs);
	if (wqe->opcode == MLX5_OPCODE_NOP)
		return 0;
	if (wqe->opcode != MLX5_OPCODE_SEND && wqe->opcode != MLX5_OPCODE_LSO &&
	    wqe->opcode != MLX5_OPCODE_ENHANCED_MPSW)
		return shca_blame(&sq->why, SHCA_SYND_WQE_OPCODE,
				  "opcode 0x%x is not one for an Ethernet queue; use IBV_WR_SEND or IBV_WR_TSO",
				  wqe->opcode);

	wqe->eth = (void *)sq->wqe + ETH_SEG_OFFSET;
	if (wqe->opcode != MLX5_OPCODE_ENHANCED_MPSW && !inserts_vlan(wqe))
		wqe->header_size = be16_to_cpu(wqe->eth->inline_hdr.sz) & INLINE_HEADER_SIZE;
	if (check_segments(sq, size, wqe))
		return sq->why.syndrome;

	if (wqe->opcode == MLX5_OPCODE_SEND)
		wqe->nr_frames = 1;
	return wqe->opcode == MLX5_OPCODE_LSO ? check_lso(sq, wqe) : 0;
}

/* Appends @length bytes at @offset in the data segments from @seg on to @skb. */
static enum shca_syndrome gather(struct shca_eth_sq *sq, void *seg, u32 offset, u32 length,
				 struct sk_buff *skb)
{
	for (; length; seg += shca_seg_size(seg)) {
		const struct shca_sgl sgl = { "SEND", &sq->wq.accessor, sq->pd, seg };
		struct shca_cursor from = { sq->gather.spans };
		struct shca_span to = {};

		if (offset >= shca_seg_length(seg)) {
			offset -= shca_seg_length(seg);
			continue;
		}
		to.length = min(shca_seg_length(seg) - offset, length);
		to.bytes = skb_put(skb, to.length);
		/* The data of a key that is not plain arrives in its place at once. */
		sq->gather.bounce = to.bytes;
		if (shca_gather(&sgl, offset, to.length, &sq->gather, &sq->why))
			return sq->why.syndrome;
		if (from.span->mem || from.span->bytes != to.bytes)
			shca_copy(&to, &from, false);
		shca_gather_release(&sq->gather);
		length -= to.length;
		offset = 0;
	}
	return 0;
}

/* Makes the headers of an LSO WQE fit its frame with the number @index. */
static void adapt_headers(struct shca_frame *frame, const struct wqe *wqe, u32 index)
{
	u8 *bytes = frame->skb->data, *tcp = bytes + frame->outer.l4;
	u8 *id = bytes + frame->outer.l3 + offsetof(struct iphdr, id);
	u8 *seq = tcp + offsetof(struct tcphdr, seq);

	shca_set_lengths(bytes, frame->skb->len, &frame->outer);
	if (frame->outer.ip_version == 4)
		put_unaligned_be16(get_unaligned_be16(id) + index, id);
	if (!shca_is_tcp(&frame->outer))
		return;

	put_unaligned_be32(get_unaligned_be32(seq) + index * wqe->mss, seq);
	if (index)
		tcp[TCP_FLAGS_OFFSET] &= ~TCPHDR_CWR;
	if (index + 1 < wqe->nr_frames)
		tcp[TCP_FLAGS_OFFSET] &= ~(TCPHDR_FIN | TCPHDR_PSH);
}

static void apply_offloads(struct shca_frame *frame, const struct wqe *wqe, u32 index)
{
	struct sk_buff *skb = frame->skb;

	if (wqe->opcode == MLX5_OPCODE_SEND && inserts_vlan(wqe)) {
		bool is_svlan = be16_to_cpu(wqe->eth->inline_hdr.sz) & INSERT_SVLAN;

		memmove(skb->data - VLAN_HLEN, skb->data, 2 * ETH_ALEN);
		skb_push(skb, VLAN_HLEN);
		put_unaligned_be16(is_svlan ? ETH_P_8021AD : ETH_P_8021Q, skb->data + 2 * ETH_ALEN);
		memcpy(skb->data + ETH_HLEN, wqe->eth->inline_hdr.start, sizeof(__be16));
	}

	shca_frame_parse(frame);
	if (wqe->opcode == MLX5_OPCODE_LSO) {
		adapt_headers(frame, wqe, index);
		shca_frame_parse(frame);
	}
	if (wqe->eth->cs_flags & MLX5_ETH_WQE_L3_CSUM)
		shca_set_l3_checksum(skb->data, &frame->outer);
	if (wqe->eth->cs_flags & MLX5_ETH_WQE_L4_CSUM)
		shca_set_l4_checksum(skb->data, &frame->outer);
}

static void charge(struct shca_eth_sq *sq, u32 length)
{
	u64 now = ktime_get_ns(), credit = div_u64((u64)sq->burst * 8 * USEC_PER_SEC, sq->rate);

	if (sq->is_paced)
		credit = max_t(u64, credit, MAX_LATENESS_NS);
	sq->due = max(sq->due, now - min(credit, now)) +
		  div_u64((u64)length * 8 * USEC_PER_SEC, sq->rate);
}

static bool must_wait(struct shca_eth_sq *sq)
{
	if (!sq->rate || ktime_get_ns() >= sq->due)
		return false;

	sq->is_paced = true;
	hrtimer_start(&sq->timer, ns_to_ktime(sq->due), HRTIMER_MODE_ABS);
	return true;
}

/* A card completes a WQE whose frame the port drops, so a drop is no failure of the WQE. */
static enum shca_syndrome drop(struct shca_eth_sq *sq)
{
	shca_obj_report_drop(&sq->wq.obj, sq->why.syndrome, "sq 0x%x: %s", sq->wq.obj.id,
			     sq->why.text);
	return 0;
}

static enum shca_syndrome send_frame(struct shca_eth_sq *sq, const struct wqe *wqe, u32 index)
{
	u32 i, offset = 0, length = wqe->length, size;
	struct shca_nic *nic = sq->wq.obj.hca->nic;
	void *seg = wqe->segments;
	struct sk_buff *skb;

	if (wqe->opcode == MLX5_OPCODE_LSO) {
		offset = index * wqe->mss;
		length = min(length - offset, wqe->mss);
	} else if (wqe->opcode == MLX5_OPCODE_ENHANCED_MPSW) {
		for (i = 0; i < index; i++)
			seg += shca_seg_size(seg);
		length = shca_seg_length(seg);
	}
	size = wqe->header_size + length;
	if (size < ETH_HLEN || size > SHCA_MAX_FRAME)
		return shca_blame(&sq->why, SHCA_SYND_WQE_LENGTH,
				  "a frame of %u bytes is outside %u to %u", size, ETH_HLEN,
				  SHCA_MAX_FRAME);

	skb = shca_nic_alloc(nic, VLAN_HLEN + max(size, ETH_ZLEN));
	if (!skb) {
		shca_blame(&sq->why, SHCA_SYND_LINK_OVERRUN, "there is no memory for the frame");
		return drop(sq);
	}
	skb_reserve(skb, VLAN_HLEN);
	skb_put_data(skb, sq->wqe + INLINE_HEADER_OFFSET, wqe->header_size);
	if (gather(sq, seg, offset, length, skb)) {
		kfree_skb(skb);
		return sq->why.syndrome;
	}

	sq->frame.skb = skb;
	sq->frame.sqn = sq->wq.obj.id;
	sq->frame.domain = sq->domain;
	apply_offloads(&sq->frame, wqe, index);
	if (sq->rate)
		charge(sq, skb->len);
	return shca_nic_send(nic, &sq->frame, &sq->why) ? drop(sq) : 0;
}

static void finish(struct shca_eth_sq *sq, const struct wqe *wqe, enum shca_syndrome syndrome)
{
	const struct mlx5_cqe64 cqe = {
		.srqn = cpu_to_be32(sq->wq.user_index),
		.byte_cnt = cpu_to_be32(wqe->header_size + wqe->length),
		.sop_drop_qpn = cpu_to_be32((u32)wqe->opcode << 24 | sq->wq.obj.id),
		.wqe_counter = cpu_to_be16(sq->sq.head),
		.op_own = MLX5_CQE_REQ << 4,
	};

	if (syndrome)
		shca_wq_push_error(&sq->wq, wqe->opcode, sq->sq.head, syndrome);
	else if (wqe->is_signalled)
		shca_wq_push(&sq->wq, &cqe);
	WRITE_ONCE(sq->sq.head, sq->sq.head + wqe->wqebbs);
	sq->frames_sent = 0;
}

/* Works on the oldest WQE. Returns false if the SQ must wait for its timer or for a page. */
static bool step(struct shca_eth_sq *sq, u16 posted, int *budget)
{
	enum shca_syndrome syndrome;
	struct wqe wqe;
	u32 size = copy_wqe(sq, posted, &wqe);

	--*budget;
	if (sq->wq.state == SHCA_WQ_ERR) {
		finish(sq, &wqe, SHCA_SYND_FLUSHED);
		return true;
	}

	syndrome = check_wqe(sq, size, &wqe);
	while (!syndrome && sq->frames_sent < wqe.nr_frames) {
		if (must_wait(sq))
			return false;
		syndrome = send_frame(sq, &wqe, sq->frames_sent);
		if (!syndrome && ++sq->frames_sent < wqe.nr_frames && --*budget <= 0)
			return true;
	}
	if (syndrome == SHCA_SYND_KEY_BUSY)
		shca_schedule(&sq->task, SHCA_TURN_RETRY);
	if (syndrome == SHCA_SYND_PAGE_FAULT)
		hrtimer_start(&sq->timer, SHCA_PAGE_RETRY_NS, HRTIMER_MODE_REL);
	if (syndrome == SHCA_SYND_KEY_BUSY || syndrome == SHCA_SYND_PAGE_FAULT)
		return false;

	if (syndrome)
		shca_wq_fail(&sq->wq, &sq->why);
	finish(sq, &wqe, syndrome);
	return true;
}

static bool is_running(const struct shca_eth_sq *sq)
{
	return sq->wq.state == SHCA_WQ_RDY || (sq->wq.state == SHCA_WQ_ERR && sq->wq.flushes);
}

/* Returns whether the SQ has made progress. */
static bool run(struct shca_eth_sq *sq)
{
	bool has_progressed = false;
	int budget = BUDGET;

	lockdep_assert_held(&sq->wq.lock);

	while (is_running(sq)) {
		u16 posted = shca_sq_posted(&sq->sq);

		if (!posted) {
			sq->is_paced = false;
			break;
		}
		if (posted > sq->sq.size) {
			shca_blame(&sq->why, SHCA_SYND_DOORBELL_RECORD,
				   "the doorbell record announces %u WQEBBs in a ring of %u",
				   posted, sq->sq.size);
			shca_wq_break(&sq->wq, &sq->why);
			break;
		}
		if (budget <= 0) {
			shca_schedule(&sq->task, SHCA_TURN_READY);
			break;
		}
		if (!step(sq, posted, &budget))
			break;
		has_progressed = true;
	}
	return has_progressed;
}

bool shca_eth_sq_run(struct shca_obj *obj)
{
	struct shca_eth_sq *sq = shca_to_eth_sq(obj);
	bool has_progressed;

	spin_lock(&sq->wq.lock);
	has_progressed = run(sq);
	spin_unlock(&sq->wq.lock);
	return has_progressed;
}

bool shca_eth_sq_ring(struct shca_obj *obj, bool polling)
{
	struct shca_eth_sq *sq = shca_to_eth_sq(obj);
	bool has_progressed;

	if (!shca_sq_posted(&sq->sq))
		return false;
	/* Another CPU that is running the SQ may miss the new WQE, so a worker must look again. */
	if (!spin_trylock(&sq->wq.lock)) {
		shca_schedule(&sq->task, SHCA_TURN_READY);
		return true;
	}

	has_progressed = run(sq);
	spin_unlock(&sq->wq.lock);
	return has_progressed;
}
