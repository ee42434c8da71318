// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What a check looks for when a program destroys a key or closes a context.
 */
#include "core/uctx.h"
#include "qp/check.h"
#include "queue/cq.h"

/* The adapter is locked meanwhile, so one command looks at no more than this many WQEs. */
#define MAX_SEARCHED	SZ_64K

/**
 * struct search - a search for the WQEs that need a key
 * @mkey: the key
 * @budget: how many more WQEs may be looked at
 * @srq: the latest SRQ that has been searched, or NULL
 * @srq_needs_key: the result for @srq
 */
struct search {
	const struct shca_mkey *mkey;
	int budget;
	const struct shca_srq *srq;
	bool srq_needs_key;
};

/* The key byte of a memory window changes with each bind, so only the index counts. */
static bool is_wanted(const struct search *search, u32 key)
{
	return FIELD_GET(SHCA_KEY_INDEX, key) == search->mkey->obj.id;
}

static bool needs_lkey(const struct search *search, const struct shca_tracked *tracked)
{
	unsigned int i;

	for (i = 0; i < tracked->nr_segments; i++)
		if (is_wanted(search, be32_to_cpu(tracked->segments[i].seg.lkey)))
			return true;
	return tracked->kind->is_local && is_wanted(search, tracked->key);
}

/* The program can have learned from its peer that a sent WQE no longer needs its payload. */
static bool needs_lkey_for_response(const struct search *search, const struct shca_tracked *tracked)
{
	return tracked->kind->scatters && needs_lkey(search, tracked);
}

static bool needs_rkey(const struct search *search, const struct shca_tracked *tracked)
{
	return tracked->kind->has_remote && is_wanted(search, tracked->key);
}

static const struct shca_tracked *
find_use(struct search *search, const struct list_head *list,
	 bool (*needs_key)(const struct search *search, const struct shca_tracked *tracked))
{
	const struct shca_tracked *tracked;

	list_for_each_entry(tracked, list, entry) {
		if (search->budget-- <= 0)
			break;
		if (needs_key(search, tracked))
			return tracked;
	}
	return NULL;
}

static bool is_live(const struct shca_qp *qp)
{
	u8 state = READ_ONCE(qp->state);

	return state != MLX5_QP_STATE_RST && state != MLX5_QP_STATE_ERR;
}

/* Looks for a WQE that needs the key, on @qp and on its peer. */
static void search_sends(struct search *search, struct shca_qp *qp)
{
	const struct shca_tracked *tracked;
	struct shca_qp *peer;

	spin_lock(&qp->req.lock);
	tracked = find_use(search, &qp->check->sent, needs_lkey_for_response) ?:
		  find_use(search, &qp->check->unsent, needs_lkey);
	if (tracked)
		shca_qp_misuse(qp, KEY_IN_USE, &tracked->request,
			       "key 0x%x was destroyed before the %s of %u bytes that uses it had completed",
			       search->mkey->region.key, tracked->kind->name, tracked->length);
	peer = shca_peer_get(qp);
	spin_unlock(&qp->req.lock);
	if (!peer)
		return;

	spin_lock(&peer->req.lock);
	tracked = is_live(peer) && peer->attr.dest_qpn == qp->obj.id ?
		  find_use(search, &peer->check->unsent, needs_rkey) : NULL;
	if (tracked)
		shca_qp_misuse(qp, KEY_IN_USE, &tracked->request,
			       "rkey 0x%x was destroyed while %s of %u bytes to 0x%llx was in flight from its peer qp 0x%x",
			       tracked->key, tracked->kind->name, tracked->length,
			       tracked->remote_address, peer->obj.id);
	spin_unlock(&peer->req.lock);
	shca_obj_put(&peer->obj);
}

static bool receive_needs_key(const struct search *search, const struct shca_rq *rq, u16 slot)
{
	u32 offset, start = slot << rq->log_stride;
	struct mlx5_wqe_data_seg seg;

	for (offset = rq->header; offset < BIT(rq->log_stride); offset += sizeof(seg)) {
		shca_mem_read(&rq->ring, start + offset, &seg, sizeof(seg));
		if (seg.lkey == MLX5_TERMINATE_SCATTER_LIST_LKEY)
			break;
		if (is_wanted(search, be32_to_cpu(seg.lkey)))
			return true;
	}
	return false;
}

/* Searches the posted receives from @slot on. Messages may arrive meanwhile, so it is a sample. */
static bool queue_needs_key(struct search *search, const struct shca_rq *rq, u16 slot, u32 posted,
			    bool is_linked)
{
	struct mlx5_wqe_srq_next_seg link;

	for (posted = min(posted, rq->size); posted && search->budget-- > 0; posted--) {
		slot &= rq->size - 1;
		if (receive_needs_key(search, rq, slot))
			return true;
		if (is_linked)
			shca_mem_read(&rq->ring, slot << rq->log_stride, &link, sizeof(link));
		slot = is_linked ? be16_to_cpu(link.next_wqe_index) : slot + 1;
	}
	return false;
}

static bool receives_need_key(struct search *search, struct shca_qp *qp)
{
	struct shca_srq *srq = qp->srq;
	spinlock_t *lock = srq ? &srq->lock : &qp->resp.lock;
	const struct shca_rq *rq = srq ? &srq->rq : &qp->rq;
	u16 slot, posted;
	bool needs_key;

	if (srq && srq == search->srq)
		return search->srq_needs_key;
	if (!rq->size)
		return false;

	spin_lock(lock);
	slot = srq ? srq->head : rq->taken;
	posted = shca_rq_posted(rq);
	spin_unlock(lock);

	needs_key = queue_needs_key(search, rq, slot, posted, srq && !srq->is_cyclic);
	search->srq = srq;
	search->srq_needs_key = needs_key;
	return needs_key;
}

/* Runs before DESTROY_MKEY destroys the key. */
enum shca_syndrome shca_check_destroy_mkey(struct shca_command *cmd)
{
	struct search search = { container_of(cmd->obj, struct shca_mkey, obj), MAX_SEARCHED };
	const struct shca_uctx *uctx = cmd->obj->uid ? shca_uctx_of(cmd->obj) : NULL;
	struct shca_qp *qp;

	if (!uctx || !uctx->check)
		return 0;

	shca_place_late_write(uctx->late_write);
	if (uctx->is_closing || !shca_check_is_running(uctx->check))
		return 0;

	list_for_each_entry(qp, &uctx->qps, by_context) {
		struct shca_qp_check *state = qp->check;

		if (search.budget-- <= 0)
			break;
		if (!state || !is_live(qp))
			continue;

		search_sends(&search, qp);
		if (!state->has_lost_key && receives_need_key(&search, qp)) {
			WRITE_ONCE(state->has_lost_key, true);
			shca_qp_misuse(qp, RECEIVE_LOST_KEY, NULL,
				       "lkey 0x%x was destroyed while a posted receive uses it",
				       search.mkey->region.key);
		}
		cond_resched();
	}
	return 0;
}

enum shca_syndrome shca_check_modify_mkey(struct shca_command *cmd)
{
	if (cmd->obj->uid)
		shca_place_late_write(shca_uctx_of(cmd->obj)->late_write);
	return shca_modify_mkey(cmd);
}

/* Turns the note about a receive's destroyed key into a finding, now that a message has come. */
void shca_check_failed_receive(struct shca_qp *qp, const struct shca_why *why)
{
	if (why->syndrome == SHCA_SYND_LKEY_UNKNOWN && READ_ONCE(qp->check->has_lost_key))
		shca_qp_misuse(qp, KEY_IN_USE, NULL,
			       "a message arrived after the MR of its receive was destroyed: %s",
			       why->text);
}

/* Runs before DESTROY_CQ destroys the CQ. */
enum shca_syndrome shca_check_destroy_cq(struct shca_command *cmd)
{
	struct shca_obj *obj = cmd->obj;
	bool is_left = obj->uid && shca_uctx_of(obj)->is_closing;
	u32 count = is_left ? shca_cq_unpolled(shca_to_cq(obj)) : 0;

	if (count)
		shca_report_misuse(&obj->hca->log, &obj->subject, SHCA_SYND_UNPOLLED, NULL,
				   "cq 0x%x: %u completions were never polled", obj->id, count);
	return 0;
}

/* Notes what is left in a context that the program has closed. */
void shca_check_leftovers(const struct shca_command *cmd)
{
	struct shca_uctx *uctx = shca_issuing_uctx(cmd);
	const u32 *left;

	if (!uctx || !uctx->check)
		return;

	uctx->is_closing = true;
	left = uctx->nr_objects;
	shca_report_misuse(&cmd->hca->log, &(struct shca_subject) { &uctx->owner },
			   SHCA_SYND_OBJECTS_LEFT, NULL,
			   "a context was closed with %u QPs, %u SRQs, %u CQs, %u keys and %u PDs",
			   left[SHCA_OBJ_QP] + left[SHCA_OBJ_DCT],
			   left[SHCA_OBJ_SRQ] + left[SHCA_OBJ_XRC_SRQ] + left[SHCA_OBJ_XRQ],
			   left[SHCA_OBJ_CQ], left[SHCA_OBJ_MKEY], left[SHCA_OBJ_PD]);
}
