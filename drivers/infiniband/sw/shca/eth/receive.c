// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Writing a frame to an RQ, and describing the frame in a CQE.
 */
#include <linux/crc32.h>
#include <linux/if_vlan.h>
#include <net/tcp.h>

#include "eth/checksum.h"
#include "eth/nic.h"
#include "eth/wq.h"

#define FLUSH_BUDGET		256

/* Fields of l4_l3_hdr_type */
#define CQE_L3_TYPE		GENMASK(3, 2)
#define CQE_L3_IPV6		1
#define CQE_L3_IPV4		2
#define CQE_L4_TYPE		GENMASK(6, 4)
#define CQE_IP_FRAGMENT		BIT(7)

/* Fields of byte_cnt on a striding RQ. A filler uses up strides without a frame. */
#define CQE_FILLER		BIT(31)
#define CQE_STRIDES		GENMASK(30, 16)

/**
 * struct payload - the bytes that an RQ writes for a frame
 * @spans: the addresses, what follows them or their VLAN tag, and the FCS
 * @fcs: the frame check sequence
 * @length: the number of bytes to write
 */
struct payload {
	struct shca_span spans[3];
	__le32 fcs;
	u32 length;
};

static u8 l4_type(const struct shca_frame *frame)
{
	const struct shca_headers *outer = &frame->outer;
	const u8 *tcp = frame->skb->data + outer->l4;

	if (!shca_is_tcp(outer))
		return shca_is_udp(outer) ? CQE_L4_HDR_TYPE_UDP : CQE_L4_HDR_TYPE_NONE;
	if (!(MLX5_GET(fte_match_param, &frame->fields, outer_headers.tcp_flags) & TCPHDR_ACK))
		return CQE_L4_HDR_TYPE_TCP_NO_ACK;
	/* The upper half of byte 12 is the length of the TCP header in words. */
	return outer->l4 + (tcp[12] >> 4) * sizeof(u32) < outer->end ?
	       CQE_L4_HDR_TYPE_TCP_ACK_AND_DATA : CQE_L4_HDR_TYPE_TCP_ACK_NO_DATA;
}

static void describe(const struct shca_frame *frame, struct mlx5_cqe64 *cqe)
{
	const struct shca_headers *outer = &frame->outer;
	const struct sk_buff *skb = frame->skb;
	__wsum sum = csum_partial(skb->data + outer->l3, skb->len - outer->l3, 0);

	cqe->check_sum = (__force __be16)~(__force u16)csum_fold(sum);
	cqe->hds_ip_ext = CQE_L2_OK | (shca_l3_is_ok(skb->data, outer) ? CQE_L3_OK : 0) |
			  (shca_l4_is_ok(skb->data, outer) ? CQE_L4_OK : 0);
	if (!outer->ip_version)
		return;

	cqe->l4_l3_hdr_type =
		FIELD_PREP(CQE_L3_TYPE, outer->ip_version == 4 ? CQE_L3_IPV4 : CQE_L3_IPV6) |
		FIELD_PREP(CQE_L4_TYPE, l4_type(frame)) |
		(outer->is_fragment ? CQE_IP_FRAGMENT : 0);
}

static void prepare(const struct shca_eth_rq *rq, const struct shca_frame *frame,
		    struct payload *payload, struct mlx5_cqe64 *cqe)
{
	const struct sk_buff *skb = frame->skb;
	u32 rest = 2 * ETH_ALEN;

	if (rq->strips_vlan && MLX5_GET(fte_match_param, &frame->fields, outer_headers.cvlan_tag)) {
		cqe->l4_l3_hdr_type |= SHCA_CQE_HAS_VLAN;
		cqe->vlan_info = get_unaligned((__be16 *)(skb->data + ETH_HLEN));
		rest += VLAN_HLEN;
	}
	*payload = (struct payload) {
		.spans = {
			{ .bytes = skb->data, .length = 2 * ETH_ALEN },
			{ .bytes = skb->data + rest, .length = skb->len - rest },
			{ .bytes = &payload->fcs, .length = ETH_FCS_LEN },
		},
		.length = 2 * ETH_ALEN + skb->len - rest,
	};
	if (rq->scatters_fcs) {
		payload->fcs = cpu_to_le32(~crc32_le(~0, skb->data, skb->len));
		payload->length += ETH_FCS_LEN;
	}
}

static const struct shca_rq *ring_of(const struct shca_eth_rq *rq)
{
	return rq->rmp ? &rq->rmp->rq : &rq->rq;
}

/* Makes the RQ hold a WQE. */
static enum shca_syndrome take(struct shca_eth_rq *rq, struct shca_why *why)
{
	const struct mlx5_wqe_srq_next_seg *link;
	u16 left;

	if (rq->holds_wqe)
		return 0;
	if (rq->rmp ? shca_srq_take(rq->rmp, &rq->slot, why) : shca_rq_take(&rq->rq, &left, why))
		return why->syndrome;

	rq->holds_wqe = true;
	rq->stride = 0;
	if (rq->rmp)
		return 0;

	rq->slot = rq->next++;
	if (rq->is_linked) {
		link = shca_mem_at(&rq->rq.ring,
				   shca_rq_list_at(&rq->rq, rq->slot) - sizeof(*link));
		rq->next = be16_to_cpu(READ_ONCE(link->next_wqe_index)) & (rq->rq.size - 1);
	}
	return 0;
}

/* Writes the payload to @offset in the buffers of the WQE that the RQ holds. */
static enum shca_syndrome scatter(struct shca_eth_rq *rq, u32 offset, const struct payload *payload,
				  struct shca_why *why)
{
	const struct shca_rq *ring = ring_of(rq);
	struct shca_sgl sgl;
	u64 capacity = 0;

	/* A WQE may be only a header. The empty list of the last WQE would start after the ring. */
	if (BIT(ring->log_stride) > ring->header)
		capacity = shca_rq_fetch(ring, rq->slot, &rq->wq.accessor, rq->list, &sgl);
	if (capacity < offset + payload->length)
		return shca_blame(why, SHCA_SYND_RECV_TOO_SHORT,
				  "a frame of %u bytes does not fit a receive of %llu; post receives as long as the interface's frames",
				  offset + payload->length, capacity);
	return shca_scatter(&sgl, offset, (struct shca_cursor) { payload->spans }, payload->length,
			    true, why);
}

/* Writes @cqe, and uses up @strides strides, or the WQE if the RQ has no strides. */
static void finish(struct shca_eth_rq *rq, struct mlx5_cqe64 *cqe, u32 byte_cnt, u32 strides)
{
	cqe->srqn = cpu_to_be32(rq->wq.user_index);
	cqe->byte_cnt = cpu_to_be32(byte_cnt | FIELD_PREP(CQE_STRIDES, strides));
	cqe->wqe_id = cpu_to_be16(rq->log_strides ? rq->slot & (rq->rq.size - 1) : 0);
	cqe->wqe_counter = cpu_to_be16(rq->log_strides ? rq->stride : rq->slot);
	cqe->op_own = MLX5_CQE_RESP_SEND << 4;
	rq->stride += strides;
	rq->holds_wqe = rq->log_strides && rq->stride < BIT(rq->log_strides);
	shca_wq_push(&rq->wq, cqe);
}

static enum shca_syndrome place(struct shca_eth_rq *rq, const struct payload *payload,
				struct mlx5_cqe64 *cqe, struct shca_why *why)
{
	u32 length = rq->shift + payload->length, strides = 0;

	if (take(rq, why))
		return why->syndrome;

	if (rq->log_strides) {
		strides = DIV_ROUND_UP(length, BIT(rq->log_stride_size));
		if (strides > BIT(rq->log_strides))
			return shca_blame(why, SHCA_SYND_RECV_TOO_SHORT,
					  "a frame of %u bytes does not fit the strides of a WQE; use more strides, or longer strides",
					  length);
		if (rq->stride + strides > BIT(rq->log_strides)) {
			finish(rq, &(struct mlx5_cqe64) {}, CQE_FILLER,
			       BIT(rq->log_strides) - rq->stride);
			if (take(rq, why))
				return why->syndrome;
		}
	}
	if (scatter(rq, (rq->stride << rq->log_stride_size) + rq->shift, payload, why))
		return why->syndrome;

	finish(rq, cqe, length, strides);
	return 0;
}

static void abort_wqe(struct shca_eth_rq *rq, enum shca_syndrome syndrome)
{
	rq->holds_wqe = false;
	shca_count_recv_error(rq->counters, syndrome);
	shca_wq_push_error(&rq->wq, 0, rq->slot, syndrome);
}

/* Flushes a bounded number of WQEs. Returns whether that was all. */
bool shca_eth_rq_flush(struct shca_eth_rq *rq)
{
	unsigned int budget = FLUSH_BUDGET;
	struct shca_why why;

	lockdep_assert_held(&rq->wq.lock);

	while ((rq->holds_wqe || shca_rq_has_receive(&rq->rq)) && --budget && !take(rq, &why))
		abort_wqe(rq, SHCA_SYND_FLUSHED);
	return budget;
}

static void handle_failure(struct shca_eth_rq *rq, const struct shca_why *why)
{
	switch (why->syndrome) {
	case SHCA_SYND_RECV_EMPTY:
		shca_count_failure(rq->counters, why->syndrome);
		fallthrough;
	case SHCA_SYND_QP_STATE:
		shca_obj_report_drop(&rq->wq.obj, why->syndrome, "rq 0x%x drops a frame: %s",
				     rq->wq.obj.id, why->text);
		break;
	case SHCA_SYND_DOORBELL_RECORD:
	case SHCA_SYND_SRQ_ERROR:
		shca_wq_break(&rq->wq, why);
		break;
	default:
		shca_wq_fail(&rq->wq, why);
		abort_wqe(rq, why->syndrome);
	}
}

static bool receive(struct shca_eth_rq *rq, const struct shca_frame *frame, struct mlx5_cqe64 *cqe)
{
	enum shca_syndrome syndrome;
	struct payload payload;
	struct shca_why why;

	if (rq->wq.state != SHCA_WQ_RDY) {
		shca_blame(&why, SHCA_SYND_QP_STATE, "it is in the %s state",
			   rq->wq.state == SHCA_WQ_RST ? "reset" : "error");
		handle_failure(rq, &why);
		return true;
	}

	prepare(rq, frame, &payload, cqe);
	syndrome = place(rq, &payload, cqe, &why);
	if (syndrome == SHCA_SYND_KEY_BUSY)
		shca_nic_deliver_soon(rq->wq.obj.hca->nic);
	if (syndrome == SHCA_SYND_PAGE_FAULT)
		shca_nic_deliver_after(rq->wq.obj.hca->nic, nsecs_to_jiffies(SHCA_PAGE_RETRY_NS));
	if (syndrome == SHCA_SYND_KEY_BUSY || syndrome == SHCA_SYND_PAGE_FAULT)
		return false;

	if (syndrome)
		handle_failure(rq, &why);
	shca_rq_update_flush(rq);
	return true;
}

/*
 * Gives @frame to @rq. @cqe is zeroed but for the flow tag and the RSS hash. Returns false if the
 * frame must wait for a page or a key. The RQ then wakes the NIC's worker to try again.
 */
bool shca_eth_rq_receive(struct shca_eth_rq *rq, const struct shca_frame *frame,
			 struct mlx5_cqe64 *cqe)
{
	bool is_done;

	describe(frame, cqe);
	spin_lock(&rq->wq.lock);
	is_done = receive(rq, frame, cqe);
	spin_unlock(&rq->wq.lock);
	return is_done;
}
