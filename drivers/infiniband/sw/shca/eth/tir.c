// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * TIRs and RQ tables (RQTs), which choose the RQ for a frame by receive side scaling (RSS).
 */
#include <linux/etherdevice.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

#include "eth/eth.h"
#include "eth/nic.h"
#include "eth/steer.h"
#include "eth/wq.h"

#define DELIVERY_BUDGET		256

/* Despite its name, the field self_lb_block allows frames from the TIR's own transport domain. */
#define ALLOWS_UNICAST		MLX5_TIRC_SELF_LB_BLOCK_BLOCK_UNICAST
#define ALLOWS_MULTICAST	MLX5_TIRC_SELF_LB_BLOCK_BLOCK_MULTICAST

/* The values of rss_hash_type */
#define HASHED_IPV4		FIELD_PREP(CQE_RSS_HTYPE_IP, 1)
#define HASHED_IPV6		FIELD_PREP(CQE_RSS_HTYPE_IP, 2)
#define HASHED_TCP		FIELD_PREP(CQE_RSS_HTYPE_L4, 1)
#define HASHED_UDP		FIELD_PREP(CQE_RSS_HTYPE_L4, 2)

#define TIR(tir, field)		MLX5_GET(create_tir_in, (tir)->input, ctx.field)
#define SELECT(field)		MLX5_GET(rx_hash_field_select, select, field)

/* The bytes of a frame that are hashed: at most two IPv6 addresses and two ports */
struct tuple {
	u8 bytes[2 * sizeof(struct in6_addr) + 2 * sizeof(__be16)];
	u8 length;
};

const struct shca_class shca_rqt_class = {
	.first_id = 1,
	.log_max = SHCA_LOG_MAX_ETH_QUEUES,
	.context = MLX5_BYTE_OFF(create_rqt_in, rqt_context),
};

enum shca_syndrome shca_create_rqt(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_ABSENT(rqtc, list_q_type),
		SHCA_ABSENT(rqtc, rq_vhca_id_format),
		SHCA_RANGE(rqtc, rqt_max_size, 1, BIT(SHCA_LOG_MAX_RQT_SIZE)),
		{}
	};
	const void *rqtc = MLX5_ADDR_OF(create_rqt_in, cmd->in, rqt_context);
	u32 i, size = MLX5_GET(rqtc, rqtc, rqt_actual_size);

	if (shca_check(cmd, rqtc, limits))
		return cmd->why.syndrome;
	if (!is_power_of_2(size) || size > MLX5_GET(rqtc, rqtc, rqt_max_size))
		return shca_refuse(cmd, FIELD, "rqt_actual_size %u is not a power of two up to %u",
				   size, MLX5_GET(rqtc, rqtc, rqt_max_size));
	if (shca_check_list(cmd, "rqt_actual_size",
			    MLX5_BYTE_OFF(create_rqt_in, rqt_context.rq_num),
			    size, MLX5_ST_SZ_BYTES(rq_num)))
		return cmd->why.syndrome;

	for (i = 0; i < size; i++)
		if (!shca_use(cmd, SHCA_OBJ_RQ, MLX5_GET(rqtc, rqtc, rq_num[i].rq_num), "rq_num"))
			return cmd->why.syndrome;
	return 0;
}

static void count_self_loopback(struct shca_obj *tir, int change)
{
	struct shca_nic *nic = tir->hca->nic;

	if (nic && TIR(tir, self_lb_block))
		WRITE_ONCE(nic->nr_self_loopbacks, nic->nr_self_loopbacks + change);
}

enum shca_syndrome shca_create_tir(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(tirc, disp_type, MLX5_TIRC_DISP_TYPE_DIRECT,
			   MLX5_TIRC_DISP_TYPE_INDIRECT),
		SHCA_RANGE(tirc, rx_hash_fn, MLX5_RX_HASH_FN_NONE, MLX5_RX_HASH_FN_TOEPLITZ),
		SHCA_ABSENT(tirc, tls_en),
		SHCA_ABSENT(tirc, packet_merge_mask),
		SHCA_ABSENT(tirc, tunneled_offload_en),
		{}
	};
	const void *tirc = MLX5_ADDR_OF(create_tir_in, cmd->in, ctx);
	const void *target;

	if (shca_check(cmd, tirc, limits) ||
	    shca_use_domain(cmd, MLX5_GET(tirc, tirc, transport_domain)))
		return cmd->why.syndrome;

	if (MLX5_GET(tirc, tirc, disp_type) == MLX5_TIRC_DISP_TYPE_DIRECT)
		target = shca_use(cmd, SHCA_OBJ_RQ, MLX5_GET(tirc, tirc, inline_rqn), "inline_rqn");
	else
		target = shca_use(cmd, SHCA_OBJ_RQT, MLX5_GET(tirc, tirc, indirect_table),
				  "indirect_table");
	if (!target)
		return cmd->why.syndrome;

	count_self_loopback(cmd->obj, 1);
	return 0;
}

static void tir_teardown(struct shca_obj *tir)
{
	count_self_loopback(tir, -1);
}

const struct shca_class shca_tir_class = {
	.first_id = 1,
	.log_max = SHCA_LOG_MAX_ETH_QUEUES,
	.context = MLX5_BYTE_OFF(create_tir_in, ctx),
	.teardown = tir_teardown,
};

/*
 * Adds the source and the destination at @pair, each of @size bytes, as the two lowest bits of
 * @selected say. A symmetric hash takes them in sorted order.
 */
static void add_pair(struct tuple *tuple, const u8 *pair, u8 size, u32 selected, bool is_symmetric)
{
	bool swaps = is_symmetric && memcmp(pair, pair + size, size) > 0;
	unsigned int i;

	for (i = 0; i < 2; i++) {
		if (selected & BIT(i)) {
			memcpy(tuple->bytes + tuple->length, pair + (i ^ swaps) * size, size);
			tuple->length += size;
		}
	}
}

/* Returns the rss_hash_type. Headers other than those that the TIR selects are not hashed. */
static u8 make_tuple(const struct shca_obj *tir, const struct shca_frame *frame,
		     struct tuple *tuple)
{
	const void *select = MLX5_ADDR_OF(create_tir_in, tir->input,
					  ctx.rx_hash_field_selector_outer);
	u32 addresses = SELECT(selected_fields) & 3, ports = SELECT(selected_fields) >> 2 & 3;
	const struct shca_headers *outer = &frame->outer;
	bool is_symmetric = TIR(tir, rx_hash_symmetric);
	const u8 *ip = frame->skb->data + outer->l3;
	u8 type = 0;

	if (addresses && outer->ip_version == 4 && SELECT(l3_prot_type) == MLX5_L3_PROT_TYPE_IPV4) {
		add_pair(tuple, ip + offsetof(struct iphdr, saddr), sizeof(__be32), addresses,
			 is_symmetric);
		type = HASHED_IPV4;
	} else if (addresses && outer->ip_version == 6 &&
		   SELECT(l3_prot_type) == MLX5_L3_PROT_TYPE_IPV6) {
		add_pair(tuple, ip + offsetof(struct ipv6hdr, saddr), sizeof(struct in6_addr),
			 addresses, is_symmetric);
		type = HASHED_IPV6;
	}
	if (ports && (SELECT(l4_prot_type) == MLX5_L4_PROT_TYPE_TCP ? shca_is_tcp(outer) :
								      shca_is_udp(outer))) {
		add_pair(tuple, frame->skb->data + outer->l4, sizeof(__be16), ports, is_symmetric);
		type |= shca_is_tcp(outer) ? HASHED_TCP : HASHED_UDP;
	}
	return type;
}

static u32 hash_of(const struct shca_obj *tir, const struct tuple *tuple)
{
	const u8 *key = MLX5_ADDR_OF(create_tir_in, tir->input, ctx.rx_hash_toeplitz_key);
	u32 i, bit, hash = 0;

	if (TIR(tir, rx_hash_fn) == MLX5_RX_HASH_FN_INVERTED_XOR8) {
		for (i = 0; i < tuple->length; i++)
			hash ^= tuple->bytes[i];
		return bitrev8(hash);
	}

	for (i = 0; i < tuple->length; i++) {
		u64 window = (u64)get_unaligned_be32(key + i) << 8 | key[i + sizeof(u32)];

		for (bit = 0; bit < BITS_PER_BYTE; bit++)
			if (tuple->bytes[i] & 0x80 >> bit)
				hash ^= window >> (BITS_PER_BYTE - bit);
	}
	return hash;
}

static u32 choose_rq(const struct shca_obj *tir, const struct shca_frame *frame,
		     struct mlx5_cqe64 *cqe)
{
	/* The RQT is the last object that the TIR uses, so it lasts as long as the TIR. */
	const struct shca_obj *rqt = tir->uses[tir->nr_uses - 1];
	struct tuple tuple = {};
	const void *rqtc;
	u32 hash = 0;

	if (TIR(tir, disp_type) == MLX5_TIRC_DISP_TYPE_DIRECT)
		return TIR(tir, inline_rqn);

	if (TIR(tir, rx_hash_fn) != MLX5_RX_HASH_FN_NONE) {
		cqe->rss_hash_type = make_tuple(tir, frame, &tuple);
		hash = hash_of(tir, &tuple);
		cqe->rss_hash_result = cpu_to_be32(hash);
	}
	rqtc = MLX5_ADDR_OF(create_rqt_in, rqt->input, rqt_context);
	hash &= MLX5_GET(rqtc, rqtc, rqt_actual_size) - 1;
	return MLX5_GET(rq_num, MLX5_ADDR_OF(rqtc, rqtc, rq_num) + hash * MLX5_ST_SZ_BYTES(rq_num),
			rq_num);
}

static bool accepts(const struct shca_obj *tir, struct sk_buff *skb)
{
	const struct shca_delivery *delivery = shca_delivery_of(skb);

	if (tir->uid != delivery->uid || skb->len < ETH_HLEN)
		return false;
	return delivery->domain != shca_domain_of(tir, TIR(tir, transport_domain)) ||
	       TIR(tir, self_lb_block) & (skb->data[0] & 1 ? ALLOWS_MULTICAST : ALLOWS_UNICAST);
}

/* Returns false if the frame must wait. */
static bool deliver(const struct shca_obj *tir, struct sk_buff *skb)
{
	struct mlx5_cqe64 cqe = { .sop_drop_qpn = cpu_to_be32(shca_delivery_of(skb)->tag) };
	struct shca_frame frame = { .skb = skb };
	struct shca_eth_rq *rq;
	bool is_done;

	shca_frame_parse(&frame);
	rq = shca_obj_get(tir->hca, SHCA_OBJ_RQ, choose_rq(tir, &frame, &cqe));
	if (!rq)
		return true;

	is_done = shca_eth_rq_receive(rq, &frame, &cqe);
	shca_obj_put(&rq->wq.obj);
	return is_done;
}

/* The work function that gives the frames that steering has queued to their TIRs */
void shca_deliver_frames(struct work_struct *work)
{
	struct shca_nic *nic = container_of(work, struct shca_nic, work.work);
	unsigned int budget;

	for (budget = DELIVERY_BUDGET; budget; budget--) {
		struct sk_buff *skb = shca_nic_next_delivery(nic);
		struct shca_obj *tir;
		bool is_done;

		if (!skb)
			return;

		tir = shca_obj_get(nic->hca, SHCA_OBJ_TIR, shca_delivery_of(skb)->tirn);
		is_done = !tir || !accepts(tir, skb) || deliver(tir, skb);
		if (tir)
			shca_obj_put(tir);
		if (!is_done) {
			shca_nic_put_back(nic, skb);
			return;
		}
		consume_skb(skb);
		cond_resched();
	}
	shca_nic_deliver_soon(nic);
}
