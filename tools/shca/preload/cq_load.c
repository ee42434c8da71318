// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The note small_cq. The load of a CQ is the sum of the depths of the queues that complete into it.
 *
 * The depths are those that the program has asked for, so that libmlx5's rounding causes no note.
 * An unsignalled WR counts too, because it gets a completion when it fails or is flushed.
 */
#include <stdlib.h>

#include "preload.h"

/* Further SRQs of a CQ are left out of its load. */
#define MAX_SRQS	8

/**
 * struct cq - a CQ that QPs use
 * @record: in the table
 * @nr_queues: the number of send and receive sides of QPs that use the CQ
 * @load: the sum of the depths of those queues, without the SRQs
 * @is_reported: the CQ has had its note
 * @srqs: the SRQs, each of which counts once however many QPs share it
 * @srqs.srq: the address of the SRQ
 * @srqs.depth: the depth of the SRQ
 * @srqs.nr_qps: the number of QPs that use the SRQ with this CQ; 0 if the entry is unused
 */
struct cq {
	struct record record;
	uint32_t nr_queues;
	uint64_t load;
	bool is_reported;
	struct srq_use {
		const struct ibv_srq *srq;
		uint32_t depth;
		uint32_t nr_qps;
	} srqs[MAX_SRQS];
};

/**
 * struct srq - an SRQ
 * @record: in the table
 * @depth: the number of receives that can complete into the CQs of its QPs
 */
struct srq {
	struct record record;
	uint32_t depth;
};

void remember_srq(const struct ibv_srq *ibsrq, uint32_t depth)
{
	struct srq *srq;

	lock_records();
	srq = new_record(SRQ_RECORD, ibsrq, ibsrq->context, sizeof(*srq));
	if (srq)
		srq->depth = depth;
	unlock_records();
}

/* Returns the entry of @srq, or else an unused entry, or else NULL. */
static struct srq_use *find_use(struct cq *cq, const struct ibv_srq *srq)
{
	struct srq_use *unused = NULL;

	for (struct srq_use *use = cq->srqs; use < cq->srqs + MAX_SRQS; use++) {
		if (!use->nr_qps)
			unused = use;
		else if (use->srq == srq)
			return use;
	}
	return unused;
}

static void add_queue(struct ibv_cq **ibcq, const struct ibv_srq *ibsrq, uint32_t depth)
{
	const struct srq *srq = find_record(SRQ_RECORD, ibsrq);
	struct srq_use *use;
	struct cq *cq;

	if (!*ibcq)
		return;

	cq = find_record(CQ_RECORD, *ibcq) ?:
	     new_record(CQ_RECORD, *ibcq, (*ibcq)->context, sizeof(*cq));
	if (!cq) {
		*ibcq = NULL;
		return;
	}

	cq->nr_queues++;
	cq->load += ibsrq ? 0 : depth;
	use = srq ? find_use(cq, ibsrq) : NULL;
	if (use)
		*use = (struct srq_use) { ibsrq, srq->depth, use->nr_qps + 1 };
}

static void remove_queue(const struct ibv_cq *ibcq, const struct ibv_srq *ibsrq, uint32_t depth)
{
	struct cq *cq = find_record(CQ_RECORD, ibcq);
	struct srq_use *use;

	if (!cq)
		return;

	cq->load -= ibsrq ? 0 : depth;
	use = find_use(cq, ibsrq);
	if (use && use->nr_qps)
		use->nr_qps--;
	if (!--cq->nr_queues)
		free(remove_record(CQ_RECORD, ibcq));
}

/* This function and the next need the lock of the records. */
void add_cq_load(struct qp *qp)
{
	add_queue(&qp->send_cq, NULL, qp->send_wrs);
	add_queue(&qp->recv_cq, qp->srq, qp->recv_wrs);
}

void remove_cq_load(const struct qp *qp)
{
	remove_queue(qp->send_cq, NULL, qp->send_wrs);
	remove_queue(qp->recv_cq, qp->srq, qp->recv_wrs);
}

/* Returns the load of the CQ if that is too high and has not been reported yet, or else 0. */
static uint64_t take_excessive_load(const struct ibv_cq *ibcq)
{
	uint64_t load = 0;
	struct cq *cq;

	lock_records();
	cq = find_record(CQ_RECORD, ibcq);
	if (cq && !cq->is_reported) {
		load = cq->load;
		for (int i = 0; i < MAX_SRQS; i++)
			load += cq->srqs[i].nr_qps ? cq->srqs[i].depth : 0;
		cq->is_reported = load > (uint64_t)ibcq->cqe;
		if (!cq->is_reported)
			load = 0;
	}
	unlock_records();
	return load;
}

static void check_cq(const struct call *call, const struct ibv_cq *cq, const char *role)
{
	uint64_t load = take_excessive_load(cq);

	if (load)
		report(call, SHCA_SYND_SMALL_CQ,
		       "the %s CQ of qp 0x%x holds %d completions, but the queues that use it hold %ju WRs",
		       role, call->qpn, cq->cqe, (uintmax_t)load);
}

void check_cq_load(const struct qp *qp, struct ibv_context *context)
{
	const struct call *call = CALL("ibv_create_qp", context, qp->creator, qp->qpn);

	check_cq(call, qp->send_cq, "send");
	check_cq(call, qp->recv_cq, "receive");
}
