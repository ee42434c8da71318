// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Following the WQEs of a checked QP from their doorbell to their completion.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include "qp/check.h"
#include "qp/requester.h"

/* How many earlier WQEs are searched for a READ of the bytes that a WQE changes at the peer */
#define MAX_SEARCHED	32

/* How many WQEs and data segments one check tracks at a time */
#define MAX_TRACKED	SZ_256K

/*
 * The bytes that one doorbell may hash or poison. Further WQEs are tracked without that. A command
 * may be waiting for the doorbell, and other UARs wait for the poller, which therefore does less.
 */
#define TRAP_BUDGET	SZ_16M
#define POLLER_BUDGET	SZ_1M

/**
 * struct inspection - the work of one doorbell
 * @place: the code that has rung the doorbell, or NULL
 * @budget: how many more bytes may be hashed or poisoned
 */
struct inspection {
	const struct shca_place *place;
	long budget;
};

static u32 limit_of(const struct shca_tracked *tracked)
{
	return SHCA_MAX_INSPECTED / tracked->nr_segments;
}

/*
 * Resolves a segment of @tracked, which also reports pages that have gone. Returns false if the
 * check cannot look at the segment. A bad key is reported when the WQE runs.
 */
static bool resolve(const struct shca_wqe *wqe, const struct shca_tracked *tracked,
		    const struct mlx5_wqe_data_seg *seg, bool was_posted, struct shca_span *span)
{
	const struct shca_access access =
		shca_sgl_access(&wqe->sgl, seg, 0, shca_seg_length(seg),
				tracked->kind->scatters && !was_posted ? SHCA_LOCAL_WRITE :
									 SHCA_LOCAL_READ);
	struct shca_why ignored __uninitialized;
	struct shca_accessor *by = wqe->sgl.by;
	bool is_resolved;

	by->request = &tracked->request;
	by->was_posted = was_posted;
	is_resolved = !shca_mkey_resolve(&access, span, &ignored);
	by->request = NULL;
	by->was_posted = false;

	if (is_resolved && !shca_checked_region(span, wqe->qp->check->check)) {
		shca_span_release(span);
		return false;
	}
	return is_resolved;
}

static struct shca_request request_of(const struct shca_tracked *tracked,
				      const struct mlx5_wqe_data_seg *seg)
{
	return (struct shca_request) {
		tracked->kind->name, tracked->request.place, be64_to_cpu(seg->addr),
		shca_seg_length(seg)
	};
}

static void report_conflict(struct shca_qp *qp, const struct shca_request *request, bool writes,
			    const struct shca_buffer *writer)
{
	if (!writes)
		shca_qp_misuse(qp, MISSING_FENCE, request,
			       "%s of %u bytes at 0x%llx sends bytes that an earlier %s on qp 0x%x has yet to write",
			       request->operation, request->length, request->address,
			       writer->operation, writer->qpn);
	else if (!qp->check->has_overlapped)
		shca_qp_misuse(qp, OVERLAPPING_WRITES, request,
			       "%s of %u bytes at 0x%llx writes bytes that an earlier %s on qp 0x%x writes too",
			       request->operation, request->length, request->address,
			       writer->operation, writer->qpn);
	qp->check->has_overlapped |= writes;
}

/* A READ can fetch its own buffer, if both ends are in one process. */
static bool may_read_itself(const struct shca_tracked *tracked, const struct shca_request *local)
{
	return tracked->remote_address < local->address + local->length &&
	       local->address < tracked->remote_address + tracked->length;
}

/* Returns false if the check cannot tell which bytes the segment uses. */
static noinline_for_stack bool inspect_segment(const struct shca_wqe *wqe,
					       const struct shca_tracked *tracked,
					       struct shca_tracked_segment *segment)
{
	const struct shca_request request = request_of(tracked, &segment->seg);
	struct shca_qp *qp = wqe->qp;
	struct shca_user_range range;
	struct shca_buffer writer;
	struct shca_span span;

	if (!resolve(wqe, tracked, &segment->seg, false, &span))
		return false;

	/* An earlier WQE whose buffers are not known may still have to send these bytes. */
	if (tracked->kind->op == SHCA_OP_READ && tracked->is_hashed && !qp->check->blind_wqebbs &&
	    !may_read_itself(tracked, &request))
		shca_poison(qp, &span, limit_of(tracked));

	range = shca_span_user_range(&span);
	segment->buffer = (struct shca_buffer) {
		.qp = qp,
		.operation = request.operation,
		.qpn = qp->obj.id,
		.nr_fences = tracked->nr_fences,
		.writes = tracked->kind->scatters,
	};
	if (shca_buffer_add(&qp->check->check->buffers, &segment->buffer, &range, &writer))
		report_conflict(qp, &request, segment->buffer.writes, &writer);
	/* The buffer is listed first, so that a write by the device during the hash marks it. */
	if (!segment->buffer.writes && tracked->is_hashed)
		segment->hash = shca_hash_sample(&span, limit_of(tracked));
	shca_span_release(&span);
	return true;
}

/*
 * Reports a WRITE that can take effect before an earlier READ of the same bytes. An atomic is left
 * alone, because programs poll a lock or a counter with READs while they update it.
 */
static void check_remote_order(struct shca_qp *qp, const struct shca_tracked *later)
{
	const struct shca_tracked *read;
	unsigned int count = 0;

	if (later->kind->op != SHCA_OP_WRITE || qp->qp_type != SHCA_RC)
		return;

	list_for_each_entry_reverse(read, &qp->check->unsent, entry) {
		if (read->nr_fences != later->nr_fences || ++count > MAX_SEARCHED)
			return;
		if (read->kind->op != SHCA_OP_READ || read->key != later->key ||
		    max(read->remote_address, later->remote_address) >=
		    min(read->remote_address + read->length, later->remote_address + later->length))
			continue;

		shca_qp_misuse(qp, MISSING_FENCE, &later->request,
			       "%s of %u bytes to the remote address 0x%llx changes bytes that an earlier RDMA READ has yet to read",
			       later->kind->name, later->length, later->remote_address);
		return;
	}
}

static unsigned int copy_segments(const struct shca_wqe *wqe, struct shca_tracked_segment *to)
{
	unsigned int count = 0;
	const void *seg;

	if (wqe->kind->is_local && !wqe->kind->scatters)
		return 0;

	for (seg = wqe->sgl.start; seg < wqe->sgl.end; seg += shca_seg_size(seg)) {
		if (shca_seg_is_inline(seg) || !shca_seg_length(seg))
			continue;
		if (to)
			to[count].seg = *(const struct mlx5_wqe_data_seg *)seg;
		count++;
	}
	return count;
}

static struct shca_tracked *alloc_tracked(struct shca_check *check, unsigned int nr_segments)
{
	struct shca_tracked *tracked = NULL;
	struct mem_cgroup *previous;

	if (atomic_add_return(1 + nr_segments, &check->nr_tracked) <= MAX_TRACKED) {
		previous = set_active_memcg(check->memcg);
		tracked = kzalloc(struct_size(tracked, segments, nr_segments),
				  GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);
		set_active_memcg(previous);
	}
	if (!tracked)
		atomic_sub(1 + nr_segments, &check->nr_tracked);
	return tracked;
}

/* Returns whether all of the WQE's buffers are known. Without memory, the check misses the WQE. */
static bool track(const struct shca_wqe *wqe, struct inspection *inspection)
{
	struct shca_qp_check *state = wqe->qp->check;
	unsigned int i, count = copy_segments(wqe, NULL);
	struct shca_tracked *tracked = alloc_tracked(state->check, count);
	bool is_known = true;

	if (!tracked)
		return false;

	tracked->is_hashed = inspection->budget > 0;
	inspection->budget -= min_t(u32, wqe->length, SHCA_MAX_INSPECTED);
	tracked->request = (struct shca_request) { wqe->kind->name, inspection->place };
	tracked->kind = wqe->kind;
	tracked->length = wqe->length;
	tracked->nr_fences = state->nr_fences;
	tracked->head = wqe->at.head;
	tracked->nr_segments = copy_segments(wqe, tracked->segments);
	if (count)
		tracked->request = request_of(tracked, &tracked->segments->seg);
	if (wqe->kind->has_remote) {
		tracked->remote_address = be64_to_cpu(wqe->remote->raddr);
		tracked->key = wqe->length ? be32_to_cpu(wqe->remote->rkey) : 0;
	} else if (wqe->opcode == MLX5_OPCODE_UMR) {
		tracked->key = be32_to_cpu(wqe->ctrl.umr_mkey);
	}

	for (i = 0; i < count; i++)
		is_known &= inspect_segment(wqe, tracked, &tracked->segments[i]);
	check_remote_order(wqe->qp, tracked);
	list_add_tail(&tracked->entry, &state->unsent);
	return is_known;
}

/* libmlx5 counts WRs and not WQEBBs, so for its QPs the preloaded library reports a full queue. */
static void count_unsignalled(const struct shca_wqe *wqe, const struct shca_place *place)
{
	const struct shca_request request = { wqe->kind->name, place };
	struct shca_qp *qp = wqe->qp;
	u32 *wqebbs = &qp->check->unsignalled_wqebbs;

	*wqebbs = wqe->ctrl.fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE ? 0 : *wqebbs + wqe->wqebbs;
	if (*wqebbs < qp->sq.size || READ_ONCE(qp->check->caller))
		return;

	shca_qp_misuse(qp, UNSIGNALLED_QUEUE, &request,
		       "none of the latest %u WQEBBs is signalled, and the send queue holds %u",
		       *wqebbs, qp->sq.size);
	*wqebbs = 0;
}

static bool may_have_started(const struct shca_qp *qp, u16 head)
{
	if (!shca_wqe_has_started(qp))
		return false;
	return head == qp->sq.head ||
	       (qp->window.unacked &&
		(u16)(head - qp->sq.head) < shca_wqebbs_in_flight(qp) + !!qp->window.next.sent);
}

/* Inspects the oldest WQE that has not been inspected. Returns false if there is no such WQE. */
static noinline_for_stack bool inspect_next(struct shca_qp *qp, struct inspection *inspection)
{
	struct shca_qp_check *state = qp->check;
	struct shca_position at = { .head = qp->sq.head + state->inspected_wqebbs };
	struct shca_why ignored __uninitialized;
	struct shca_wqe wqe __uninitialized;
	u16 posted = shca_sq_posted(&qp->sq);
	bool is_valid, is_known;

	lockdep_assert_held(&qp->req.lock);

	if (READ_ONCE(qp->state) != MLX5_QP_STATE_RTS || posted > qp->sq.size ||
	    posted <= state->inspected_wqebbs)
		return false;

	is_valid = !shca_wqe_fetch(qp, at, posted - state->inspected_wqebbs, &wqe, &ignored);
	if (is_valid) {
		state->nr_fences += shca_wqe_fence(&wqe) >= MLX5_FENCE_MODE_FENCE;
		state->has_reads |= wqe.kind->scatters;
		count_unsignalled(&wqe, inspection->place);
	}
	/* A worker can start a WQE between the update of the doorbell record and the doorbell. */
	is_known = is_valid && !may_have_started(qp, at.head) && track(&wqe, inspection);
	state->inspected_wqebbs += wqe.wqebbs;
	if (!is_known)
		state->blind_wqebbs = state->inspected_wqebbs;
	return true;
}

/* Returns the place of the code that is ringing the doorbell, or NULL in the poller. */
static const struct shca_place *find_place(struct shca_qp *qp)
{
	struct shca_qp_check *state = qp->check;
	const struct shca_place *place;
	unsigned long address;

	if (current->flags & PF_KTHREAD)
		return NULL;

	address = READ_ONCE(state->caller) ?: instruction_pointer(task_pt_regs(current));
	spin_lock(&qp->req.lock);
	place = state->place_address == address ? state->place : NULL;
	spin_unlock(&qp->req.lock);
	if (place)
		return place;

	place = shca_check_place(state->check, address);
	spin_lock(&qp->req.lock);
	state->place_address = address;
	state->place = place;
	spin_unlock(&qp->req.lock);
	return place;
}

/* A command that destroys the QP or its UAR holds the adapter's lock, so do not keep it waiting. */
static bool is_awaited(const struct shca_qp *qp)
{
	return shca_obj_is_withdrawn(&qp->obj) || fatal_signal_pending(current) ||
	       shca_obj_is_withdrawn(&qp->sq.doorbell.uar->obj);
}

/* The doorbell operation of a checked QP. Unlike shca_qp_ring(), it may sleep. */
bool shca_checked_qp_ring(struct shca_obj *obj, bool polling)
{
	struct shca_qp *qp = shca_to_qp(obj);
	/* The device itself posts to a QP for rendezvous. */
	bool has_more = shca_qp_is_checked(qp) && !qp->rendezvous && shca_sq_posted(&qp->sq);
	struct inspection inspection = {
		has_more ? find_place(qp) : NULL,
		current->flags & PF_KTHREAD ? POLLER_BUDGET : TRAP_BUDGET,
	};
	u32 count;

	for (count = 0; has_more && count < qp->sq.size && !is_awaited(qp); count++) {
		spin_lock(&qp->req.lock);
		has_more = inspect_next(qp, &inspection);
		spin_unlock(&qp->req.lock);
		cond_resched();
	}
	return shca_qp_ring(obj, polling);
}

static void compare_segment(const struct shca_wqe *wqe, const struct shca_tracked *tracked,
			    struct shca_tracked_segment *segment)
{
	const struct shca_request request = request_of(tracked, &segment->seg);
	struct shca_qp *qp = wqe->qp;
	struct shca_span span;
	u32 hash = 0;

	if (!segment->buffer.mm || !resolve(wqe, tracked, &segment->seg, true, &span))
		return;

	if (!segment->buffer.writes && tracked->is_hashed)
		hash = shca_hash_sample(&span, limit_of(tracked));
	shca_span_release(&span);
	if (hash != segment->hash &&
	    !shca_buffer_may_be_overwritten(&qp->check->check->buffers, &segment->buffer))
		shca_qp_misuse(qp, BUFFER_CHANGED, &request,
			       "the buffer of %s, %u bytes at 0x%llx, changed between the post and the send",
			       request.operation, request.length, request.address);
	segment->hash = hash;
}

/* Looks at a WQE's buffers again, if the next @length bytes are its first or its last burst. */
void shca_check_burst(const struct shca_wqe *wqe, u32 length)
{
	struct shca_tracked *tracked = shca_first_unsent(wqe->qp);
	bool is_last = wqe->at.sent + length == wqe->length;
	unsigned int i;

	shca_place_late_write(wqe->qp->check->late_write);
	if (!tracked || tracked->head != wqe->at.head || (wqe->at.sent && !is_last))
		return;

	/* A WQE that the program has shortened costs too little of the budget to be hashed. */
	for (i = 0; i < tracked->nr_segments && wqe->length == tracked->length; i++)
		compare_segment(wqe, tracked, &tracked->segments[i]);
	if (is_last)
		list_move_tail(&tracked->entry, &wqe->qp->check->sent);
}

static bool makes_access(const struct shca_tracked *tracked, const struct shca_access *access)
{
	unsigned int i;

	for (i = 0; tracked && i < tracked->nr_segments; i++) {
		const struct mlx5_wqe_data_seg *seg = &tracked->segments[i].seg;

		if (be32_to_cpu(seg->lkey) == access->key &&
		    access->address - be64_to_cpu(seg->addr) < shca_seg_length(seg))
			return true;
	}
	return false;
}

/*
 * Returns the tracked WQE that makes an access of the requester, or NULL. A response is for the
 * oldest WQE, and a new burst is of the WQE that is being sent or has just been sent.
 */
const struct shca_request *shca_find_request(const struct shca_access *access)
{
	struct shca_qp *qp = shca_to_qp(access->by->qp);
	struct list_head *sent = &qp->check->sent;
	const struct shca_tracked *candidates[] = {
		list_first_entry_or_null(sent, struct shca_tracked, entry),
		list_empty(sent) ? NULL : list_last_entry(sent, struct shca_tracked, entry),
		shca_first_unsent(qp),
	};
	unsigned int i;

	lockdep_assert_held(&qp->req.lock);

	for (i = 0; i < ARRAY_SIZE(candidates); i++)
		if (makes_access(candidates[i], access))
			return &candidates[i]->request;
	return NULL;
}

static void retire(struct shca_qp *qp, struct list_head *list, u32 wqebbs)
{
	struct shca_tracked *tracked, *next;
	unsigned int i;

	list_for_each_entry_safe(tracked, next, list, entry) {
		if ((u16)(tracked->head - qp->sq.head) >= wqebbs)
			return;
		for (i = 0; i < tracked->nr_segments; i++)
			shca_buffer_remove(&qp->check->check->buffers,
					   &tracked->segments[i].buffer);
		list_del(&tracked->entry);
		atomic_sub(1 + tracked->nr_segments, &qp->check->check->nr_tracked);
		kfree(tracked);
	}
}

/* Forgets the WQEs in the first @wqebbs of the send queue, before the program sees their CQE. */
void shca_check_retire(struct shca_qp *qp, u32 wqebbs)
{
	struct shca_qp_check *state = qp->check;

	lockdep_assert_held(&qp->req.lock);

	retire(qp, &state->sent, wqebbs);
	retire(qp, &state->unsent, wqebbs);
	/* A WQE that has run before its doorbell may have been signalled. */
	if (wqebbs > state->inspected_wqebbs)
		state->unsignalled_wqebbs = 0;
	state->blind_wqebbs -= min_t(u32, state->blind_wqebbs, wqebbs);
	state->inspected_wqebbs -= min_t(u32, state->inspected_wqebbs, wqebbs);
	state->nr_completed++;
}
