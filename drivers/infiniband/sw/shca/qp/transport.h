/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The InfiniBand transport.
 */
#ifndef SHCA_TRANSPORT_H
#define SHCA_TRANSPORT_H

#include <linux/random.h>

#include "qp/wqe.h"
#include "queue/srq.h"

/**
 * DOC: Transport
 *
 * The transport works in *bursts*. A burst is a run of consecutive packets of one message, held
 * as parsed headers, a range of PSNs and a reference to the payload. Each QP has a sending half,
 * which consists of the requester, the completer and the send window, and a receiving half, which
 * is the responder.
 *
 * The *requester* cuts the oldest WQE of the send queue into bursts and gives each burst to the
 * port's link. If the link delivers the burst, the responder runs inside that call. The payload
 * is copied straight from the sender's pages to the receiver's, and the reply usually comes back
 * in the same call. If the link queues the burst, as RoCE does across a network and InfiniBand
 * on a paced cable, the packets and their replies arrive later, one by one.
 *
 * The *completer* is the one state machine for every ACK, NAK, response and ACK timeout, whether
 * the reply comes back inside the call or later. It completes WQEs and counts retries. After a
 * sequence NAK, or a READ response that skips a PSN, the requester retransmits from the oldest
 * unacknowledged packet without waiting for a timeout. Each such retransmission spends one retry,
 * as an ACK timeout does. Before the requester counts a timeout, it waits for the fabric's workers
 * to deliver the packets that they hold, so that a busy machine does not look like a lossy link.
 *
 * The *send window* applies when the reply to the oldest burst comes later, except on DC. Further
 * requests then follow without waiting for that reply, with up to ``max_rd_atomic`` READs and
 * atomics among them. A WQE with a fence waits for the earlier READs and atomics to complete. A WQE
 * that sends no packet waits for all earlier WQEs. WQEs always complete in order.
 *
 * The *responder* checks a burst as it would check each of its packets, executes the request and
 * builds the reply. Unless the response goes back inside the sending call, the responder records a
 * READ or an atomic in its *responder resources*, and refuses the request if ``max_dest_rd_atomic``
 * earlier ones are still unanswered. It sends the responses from there one burst at a time, and
 * holds back any ACK that would overtake them. An RC QP or XRC target has its own resources on a
 * link that queues.
 *
 * While a packet fault rule applies to a QP, each of its new bursts is a single packet. A worker
 * delivers the packets that a rule has held back, and their replies reach the completer as they do
 * from a link that queues.
 *
 * A payload behind an indirect key can consist of any number of fragments. The transport first
 * gathers such a payload in a per-CPU bounce buffer, so it is copied twice.
 *
 * A user QP runs the WQEs of its first four doorbells *late*, from a timer, and after that a small
 * random sample. This shows the bugs of programs that treat a posted WR as if it had completed.
 * On a link that queues, a user QP sends its first responses, and a sample after them, late too.
 *
 * A QP runs for at most one *budget* of work at a time. Between runs, the transport keeps only
 * its position in a WQE. Each run copies the WQE from the ring again and checks the copy. A run
 * first tries the fast path, whose budget is large enough for a message of 1 MiB.
 */

/*
 * The work that a QP may do in one run, in bytes. Each burst and each flushed WQE costs at least
 * SHCA_STEP_COST.
 */
#define SHCA_BUDGET		(4 * SHCA_MAX_BURST)
#define SHCA_STEP_COST		SZ_4K

/* How long to wait before trying again after a missing page, and on a congested link */
#define SHCA_PAGE_WAIT_NS	(500 * NSEC_PER_USEC)
#define SHCA_LINK_WAIT_NS	(200 * NSEC_PER_USEC)

/* A QP's first doorbells wait for SHCA_LONGEST_LATE_NS, then for half of that, and so on. */
#define SHCA_FIRST_LATE_RUNS	4
#define SHCA_LONGEST_LATE_NS	NSEC_PER_MSEC

/* How long work waits if the QP's work has been late @nr_late times before */
static inline u64 shca_late_ns(u8 nr_late)
{
	return SHCA_LONGEST_LATE_NS >> nr_late;
}

/* Counts one late run in @nr_late, and returns how many requests are on time before the next. */
static inline u16 shca_count_late_run(u8 *nr_late)
{
	if (*nr_late == SHCA_FIRST_LATE_RUNS - 1)
		return get_random_u16();

	++*nr_late;
	return 0;
}

/* The adapter-wide injected delay in microseconds. The kernel's QPs are exempt. */
static inline u32 shca_device_delay(const struct shca_qp *qp)
{
	return qp->obj.uid ? READ_ONCE(qp->obj.hca->delay_us) : 0;
}

/* Whether the QP has a flag or an injected delay, so that the rules in defer.c apply */
static inline bool shca_qp_is_deferred(const struct shca_qp *qp)
{
	return unlikely(READ_ONCE(qp->flags) || shca_device_delay(qp));
}

/*
 * With softirqs disabled, the completion handlers of kernel consumers run once, at the end of a
 * run. Network softirqs must not be delayed like that: on veth, the next CPU to run the QP would
 * send packets that overtake ours.
 */
static inline void shca_hold_softirqs(const struct shca_qp *qp)
{
	if (!qp->obj.hca->ports->link->uses_softirqs)
		local_bh_disable();
}

static inline void shca_release_softirqs(const struct shca_qp *qp)
{
	if (!qp->obj.hca->ports->link->uses_softirqs)
		local_bh_enable();
}

/* Whether @burst suits the path MTU. Every packet but a message's last must be one MTU long. */
static inline bool shca_burst_fits(const struct shca_burst *burst, u8 log_mtu)
{
	if (burst->last && burst->length <= BIT(burst->log_mtu))
		return burst->length <= BIT(log_mtu);
	return burst->log_mtu == log_mtu;
}

/* cqe.c */
bool shca_write_send_cqe(struct shca_qp *qp, const struct shca_wqe *wqe,
			 enum shca_syndrome syndrome);
enum shca_syndrome shca_complete_recv(struct shca_qp *qp, const struct shca_burst *burst,
				      u32 length, u8 format, struct shca_why *why);
bool shca_abort_recv(struct shca_qp *qp, enum shca_syndrome syndrome);
bool shca_complete_tag(struct shca_qp *qp, const struct shca_burst *burst, u32 length,
		       struct shca_tag_note note);
bool shca_complete_tag_with_data(struct shca_qp *qp, const struct shca_burst *burst, u32 length,
				 struct shca_tag_note note);

/* flush.c */
void shca_qp_fail(struct shca_qp *qp, const struct shca_why *why);
void shca_qp_lock_and_fail(struct shca_qp *qp, const struct shca_why *why);
void shca_flush_sends(struct shca_qp *qp, u16 wqebbs, int *budget);
void shca_flush_requested_recvs(struct shca_qp *qp, int *budget);
void shca_flush_recvs(struct shca_qp *qp, int *budget);

/* run.c */
int shca_bounce_init(void);
void shca_bounce_exit(void);
bool shca_qp_run(struct shca_qp *qp);
void shca_qp_start(struct shca_qp *qp);
bool shca_qp_add_resources(struct shca_qp *qp, gfp_t gfp);
void shca_qp_stop(struct shca_qp *qp);
shca_ring_fn shca_qp_ring;

/* recv_scan.c */
extern struct shca_scan_table shca_recv_dbrecs;
int shca_recv_scan_init(void);
void shca_recv_scan_exit(void);
void shca_recv_scan_soon(void);
void shca_recv_scan_for_flush(struct shca_qp *qp, bool scans_recvs);

/* defer.c */
int shca_proxies_init(void);
void shca_proxies_exit(void);
void shca_qp_kick(struct shca_qp *qp);
void shca_kernel_qp_ring(struct shca_qp *qp);
bool shca_share_worker(const struct shca_qp *a, const struct shca_qp *b);
bool shca_needs_worker(const struct shca_qp *qp);
bool shca_awaits_step(const struct shca_qp *qp);
bool shca_may_begin(struct shca_qp *qp, u16 posted);
bool shca_runs_late(struct shca_qp *qp, u16 posted);
int shca_qp_catch_up(struct shca_qp *qp);
shca_handler_fn shca_catch_up_and_modify_cq;
shca_handler_fn shca_close_uctx;

/* cnp.c */
void shca_send_cnp(struct shca_qp *qp, const struct shca_burst *marked,
		   const struct shca_path *path, u32 dest_qpn);
void shca_receive_cnp(struct shca_port *port, const struct shca_burst *cnp);

/* migration.c */
void shca_migrate(struct shca_qp *qp);
bool shca_follow_request(struct shca_qp *qp, struct shca_port *port,
			 const struct shca_burst *burst);
void shca_arm_for_reply(struct shca_qp *qp);
bool shca_migrate_if_armed(struct shca_qp *qp);

/* late.c */
shca_receive_late_fn shca_receive_late;

#endif /* SHCA_TRANSPORT_H */
