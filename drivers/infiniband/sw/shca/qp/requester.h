/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The parts of the sending half: the requester, the completer and the send window.
 */
#ifndef SHCA_REQUESTER_H
#define SHCA_REQUESTER_H

#include "diag/fault.h"
#include "qp/transport.h"
#include "queue/cq.h"

/**
 * struct shca_send - the WQE that the requester or the completer is working on
 * @qp: the QP that the WQE was posted to
 * @bounce: this CPU's bounce buffer; not set while the completer handles a late reply
 * @read_source: the responder's memory from which a READ response is copied directly, or NULL
 * @why: the reason, if the WQE has failed
 * @cost: how much of the budget the latest step has used
 * @wqe: the private copy of the WQE
 */
struct shca_send {
	struct shca_qp *qp;
	void *bounce;
	struct shca_span *read_source;
	struct shca_why why;
	u32 cost;
	struct shca_wqe wqe;
};

/* The position of the oldest unacknowledged packet */
static inline struct shca_position shca_oldest(const struct shca_qp *qp)
{
	return (struct shca_position) { qp->comp.psn, qp->comp.acked, qp->sq.head };
}

/*
 * The ACK timeout, which is a power of two, or 0 if the timeout is infinite. Like a card, shca
 * waits twice as long as the specification's minimum of 4096 ns << ack_timeout.
 */
static inline u64 shca_ack_timeout_ns(const struct shca_qp *qp)
{
	return qp->attr.ack_timeout ? 2 * 4096ULL << qp->attr.ack_timeout : 0;
}

/* How the text of a reason names the destination of a WQE */
#define shca_peer_address(wqe)	shca_destination(shca_wqe_path(wqe, &(struct shca_path) {}))

/* Whether any part of the oldest WQE may have taken effect at the remote QP, or still may */
static inline bool shca_wqe_is_in_flight(const struct shca_qp *qp)
{
	u8 wait = READ_ONCE(qp->req.wait);

	return READ_ONCE(qp->comp.acked) || wait >= SHCA_WAIT_ACK ||
	       READ_ONCE(qp->req.may_have_run) ||
	       (READ_ONCE(qp->window.unacked) && wait != SHCA_WAIT_RNR);
}

/* Whether the oldest WQE has been sent at all, even if an RNR NAK has refused it */
static inline bool shca_wqe_has_started(const struct shca_qp *qp)
{
	return shca_wqe_is_in_flight(qp) || READ_ONCE(qp->req.wait) == SHCA_WAIT_RNR;
}

/* Whether send WQEs are marked for flushing, and no WQE in flight holds the flush up */
static inline bool shca_sends_await_flush(const struct shca_qp *qp)
{
	return unlikely(READ_ONCE(qp->flush.wqebbs)) && !shca_wqe_is_in_flight(qp);
}

/* Whether the QP's timer is running, or has expired and its retry still waits for a worker */
static inline bool shca_timer_is_pending(struct shca_qp *qp)
{
	return hrtimer_is_queued(&qp->req.timer) ||
	       (READ_ONCE(qp->task.turn) == SHCA_TURN_RETRY && !READ_ONCE(qp->req.peer_has_recv));
}

/* Whether the QP's state lets it work on the WQEs that it has begun */
static inline bool shca_qp_is_sending(const struct shca_qp *qp)
{
	u8 state = READ_ONCE(qp->state);

	return state == MLX5_QP_STATE_RTS || state == MLX5_QP_STATE_SQ_DRAINING;
}

static inline bool shca_requester_waits(struct shca_qp *qp)
{
	u8 wait = READ_ONCE(qp->req.wait);

	if (likely(!wait))
		return false;
	if (wait == SHCA_WAIT_TURN)
		return READ_ONCE(qp->req.sender.is_waiting);
	if (wait == SHCA_WAIT_PAGE && !READ_ONCE(qp->req.accessor.pages.is_pending))
		return false;
	if (wait == SHCA_WAIT_ACK && shca_barrier_is_pending(&qp->req.barrier))
		return true;
	return wait == SHCA_WAIT_FOREVER || shca_timer_is_pending(qp);
}

static inline bool shca_requester_awaits_reply(const struct shca_qp *qp)
{
	u8 wait = READ_ONCE(qp->req.wait);

	return wait == SHCA_WAIT_ACK || wait == SHCA_WAIT_FOREVER;
}

/* How many WQEBBs are fully sent and unacknowledged. Valid only while a reply is awaited. */
static inline u16 shca_wqebbs_in_flight(const struct shca_qp *qp)
{
	return READ_ONCE(qp->window.next.head) - READ_ONCE(qp->sq.head);
}

/* Whether the requester awaits a reply, has more to send, and may try to send it now */
static inline bool shca_window_is_open(const struct shca_qp *qp)
{
	return READ_ONCE(qp->window.is_enabled) && !READ_ONCE(qp->window.is_full) &&
	       READ_ONCE(qp->state) == MLX5_QP_STATE_RTS && shca_requester_awaits_reply(qp) &&
	       shca_sq_posted(&qp->sq) > shca_wqebbs_in_flight(qp);
}

/* Whether a requester that awaits a reply can send more, or can collect a reply */
static inline bool shca_window_has_work(const struct shca_qp *qp)
{
	return READ_ONCE(qp->window.can_collect) || shca_window_is_open(qp);
}

/* How many packets have been sent since the latest retransmission, and not acknowledged */
static inline s32 shca_packets_in_flight(const struct shca_qp *qp)
{
	return shca_psn_diff(qp->window.next.psn, qp->comp.psn);
}

/* Forgets the timeouts and sequence errors of the oldest packet. RNR NAKs have their own count. */
static inline void shca_forget_retries(struct shca_completer *comp)
{
	comp->retries = 0;
	comp->early_retries = 0;
	comp->has_timed_out = false;
}

/* Forgets all retries, because the oldest packet has been acknowledged. */
static inline void shca_note_progress(struct shca_completer *comp)
{
	shca_forget_retries(comp);
	comp->rnr_naks = 0;
	comp->went_back = false;
}

/* Moves the head of the send queue past the oldest WQE, which has @wqebbs. */
static inline void shca_retire_wqe(struct shca_qp *qp, u16 wqebbs)
{
	WRITE_ONCE(qp->sq.head, qp->sq.head + wqebbs);
	qp->req.serial++;
}

/*
 * Whether a send CQE can carry a response of @length bytes. Many versions of libmlx5 copy a
 * response from the wrong offset of a 128-byte entry, so only 64-byte entries get responses.
 */
static inline bool shca_response_fits_cqe(const struct shca_qp *qp, u32 length)
{
	return (qp->cs_req == SHCA_CS_REQ_DATA32 || qp->cs_req == SHCA_CS_REQ_DATA64) &&
	       length && length <= SZ_32 && !shca_cq_is_wide(qp->sq.cq);
}

/* Whether a reply has been overdue, so that a single packet tests the path */
static inline bool shca_is_probing(const struct shca_qp *qp)
{
	return qp->comp.has_timed_out || qp->comp.early_retries;
}

/* Whether a fault rule may exist, or has fired for a WQE of @qp that has not failed yet */
static __always_inline bool shca_faults_may_apply(const struct shca_qp *qp)
{
	return shca_faults_may_exist() || unlikely(qp->comp.matched_wqebbs);
}

static __always_inline bool shca_qp_has_packet_faults(const struct shca_qp *qp)
{
	return shca_has_packet_faults(&qp->obj.subject);
}

/* request_fault.c */
bool shca_wqe_has_fault(const struct shca_wqe *wqe, bool was_sent);
enum shca_syndrome shca_fail_before_sending(struct shca_send *send);
bool shca_fails_afterwards(struct shca_send *send);

/* requester.c */
u8 shca_log_burst(const struct shca_qp *qp);
enum shca_syndrome shca_load_burst(struct shca_send *send, u32 length, struct shca_burst *burst,
				   struct shca_gather *gather);
void shca_kick_responder(const struct shca_reply *reply);
bool shca_take_reply(struct shca_send *send, u32 length, const struct shca_burst *reply);
void shca_stop_for_signature(struct shca_qp *qp);
void shca_requester_run(struct shca_qp *qp, void *bounce, int *budget);

/* dma.c */
void shca_run_dma_copy(struct shca_send *send);

/* stream.c */
enum shca_syndrome shca_streams_create(struct shca_command *cmd, const void *qpc);
bool shca_stream_has_failed(const struct shca_wqe *wqe);
bool shca_stream_fail(struct shca_send *send);
enum shca_syndrome shca_stream_reset(struct shca_command *cmd, u16 id);

/* fast_path.c */
#define SHCA_FAST_PATH_DONE	INT_MAX
int shca_run_fast_path(struct shca_qp *qp);

/* completer.c */
void shca_wait_for(struct shca_qp *qp, enum shca_wait wait, u64 ns);
void shca_await_reply(struct shca_qp *qp);
bool shca_complete_send(struct shca_qp *qp, const struct shca_wqe *wqe,
			enum shca_syndrome syndrome);
void shca_fail_for_lost_cqe(struct shca_qp *qp, struct shca_why *why);
void shca_finish_wqe(struct shca_send *send, enum shca_syndrome syndrome);
void shca_advance(struct shca_send *send, u32 length);
bool shca_fetch_oldest(struct shca_send *send);
enum shca_syndrome shca_completer_timeout(struct shca_send *send);
bool shca_completer_take(struct shca_send *send, const struct shca_burst *reply, u32 max_length);

/* window.c */
bool shca_window_may_extend(const struct shca_qp *qp);
void shca_window_start(struct shca_send *send);
void shca_window_extend(struct shca_send *send, u16 posted);

/* pacing.c */
void shca_pacing_choose(struct shca_qp *qp, const struct shca_wqe *wqe);
u32 shca_pacing_limit(const struct shca_qp *qp);
void shca_pacing_note_burst(struct shca_qp *qp, bool is_new);
bool shca_pacing_skips_response(struct shca_qp *qp);
void shca_pacing_note_reply(struct shca_qp *qp, u32 acked);
void shca_pacing_note_loss(struct shca_qp *qp);
void shca_pacing_settle(struct shca_qp *qp);
u64 shca_pacing_timeout_ns(struct shca_qp *qp, u64 timeout);
bool shca_pacing_backs_off(struct shca_qp *qp);

/* overlap.c */
void shca_overlap_begin(const struct shca_send *send);
bool shca_overlap_xmit(struct shca_qp *qp, const struct shca_burst *burst,
		       struct shca_reply *reply);
void shca_overlap_take(struct shca_send *send, struct shca_reply *reply);
void shca_overlap_collect(struct shca_send *send);
void shca_overlap_settle(struct shca_qp *qp);

/* Records that the next @length bytes of the WQE have been sent. */
static __always_inline void shca_window_note(struct shca_send *send, u32 length)
{
	const struct shca_wqe *wqe = &send->wqe;
	bool ends_wqe = wqe->at.sent + length == wqe->length;
	struct shca_qp *qp = send->qp;
	struct shca_send_window *window = &qp->window;

	window->next.psn = shca_psn_add(wqe->at.psn, shca_packets(length, qp->attr.log_mtu));
	window->next.sent = ends_wqe ? 0 : wqe->at.sent + length;
	WRITE_ONCE(window->next.head, wqe->at.head + (ends_wqe ? wqe->wqebbs : 0));
	WRITE_ONCE(window->unacked, max_t(u32, window->unacked, shca_packets_in_flight(qp)));
	window->nr_reads += wqe->kind->scatters;
	WRITE_ONCE(window->is_full, false);
}

/* Restarts the window at the oldest burst, which has just been sent. */
static inline void shca_window_begin(struct shca_qp *qp)
{
	struct shca_send_window *window = &qp->window;

	window->was_resent = window->unacked &&
			     (window->was_resent || shca_packets_in_flight(qp) > 0);
	window->nr_reads = 0;
	WRITE_ONCE(window->is_enabled, false);
}

#endif /* SHCA_REQUESTER_H */
