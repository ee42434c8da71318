// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The data path of completion queues: writing CQEs, arming, moderation and overrun.
 */
#include "diag/fault.h"
#include "queue/cq.h"

/* The maximum number of CQEs that are examined for a QP's post-mortem */
#define MAX_SEARCHED	65536U

/*
 * The first arm request of a CQ can be 0, and a later request can equal the previous one. To notice
 * every request, the device overwrites the arm word of the doorbell record with this value, which
 * no user program writes.
 */
#define ARM_TAKEN	cpu_to_be32(U32_MAX)

void __shca_cq_publish(const struct shca_cq *cq)
{
	struct shca_descriptor *desc = cq->obj.desc;

	lockdep_assert_held(&cq->lock);

	WRITE_ONCE(desc->producer, cq->produced & SHCA_24_BITS);
	WRITE_ONCE(desc->consumer,
		   be32_to_cpu(READ_ONCE(cq->dbrec[SHCA_CQ_CONSUMER])) & SHCA_24_BITS);
	WRITE_ONCE(desc->size, BIT(cq->log_size));
	WRITE_ONCE(desc->state, cq->overrun);
}

static void disarm(struct shca_cq *cq)
{
	cq->arm = SHCA_CQ_DISARMED;
	cq->notified = cq->produced;
	cq->is_held_back = false;
}

/*
 * Decides whether to raise a completion event now. If so, disarms the CQ and returns true. If
 * moderation delays an event that is due, starts the moderation timer and returns false.
 */
static bool fire(struct shca_cq *cq, bool is_due)
{
	lockdep_assert_held(&cq->lock);

	if (!is_due && !cq->is_held_back)
		return false;

	if (!cq->period_us || cq->produced - cq->notified >= cq->max_count) {
		disarm(cq);
		return true;
	}
	if (!cq->is_held_back)
		hrtimer_start(&cq->timer, cq->period_us * NSEC_PER_USEC, HRTIMER_MODE_REL);
	cq->is_held_back = true;
	return false;
}

static void shca_cq_period_work(struct work_struct *work)
{
	struct shca_cq *cq = container_of(work, struct shca_cq, work);
	bool fired;

	spin_lock(&cq->lock);
	/* If the timer is queued, it has been restarted for a later event. */
	fired = cq->is_held_back && !hrtimer_is_queued(&cq->timer);
	if (fired)
		disarm(cq);
	spin_unlock(&cq->lock);

	if (fired)
		shca_hca_raise(cq->obj.hca, MLX5_EVENT_TYPE_COMP, cq->obj.id);
}

static enum hrtimer_restart shca_cq_period_timer(struct hrtimer *timer)
{
	queue_work(shca_wq, &container_of(timer, struct shca_cq, timer)->work);
	return HRTIMER_NORESTART;
}

static void shca_cq_arm_work(struct work_struct *work)
{
	shca_cq_ring(&container_of(work, struct shca_cq, arm_work)->obj, false);
}

/* Rings the doorbell of a kernel CQ. This only queues work, so it may be called in any context. */
void shca_cq_kick(struct shca_cq *cq)
{
	queue_work(shca_wq, &cq->arm_work);
}

/* Initializes the lock, the moderation timer and the arm word of a new CQ. */
void shca_cq_start(struct shca_cq *cq)
{
	spin_lock_init(&cq->lock);
	INIT_WORK(&cq->work, shca_cq_period_work);
	INIT_WORK(&cq->arm_work, shca_cq_arm_work);
	hrtimer_setup(&cq->timer, shca_cq_period_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	WRITE_ONCE(cq->dbrec[SHCA_CQ_ARM], ARM_TAKEN);
	shca_scan_forget(cq->doorbell.scan);
}

/**
 * shca_cq_swap_ring() - switch a CQ to a new ring, to resize the CQ
 * @cq: the CQ
 * @ring: the new ring; on success, receives the old ring
 * @log_size: log2 of the number of entries in the new ring
 * @cqe_sz: the size of an entry in the new ring, as the CQ context encodes it
 *
 * The device writes a RESIZE_CQ CQE as the last entry of the old ring. The user program copies its
 * unpolled CQEs to the new ring, each to the next higher index, and skips the RESIZE_CQ CQE.
 *
 * Return: true on success. False if the CQ has overrun, or if either ring is too small for the
 * unpolled CQEs and the RESIZE_CQ CQE.
 */
bool shca_cq_swap_ring(struct shca_cq *cq, struct shca_mem *ring, u8 log_size, u8 cqe_sz)
{
	__be32 consumer;
	bool fits;

	spin_lock(&cq->lock);
	while (cq->session && shca_cq_session_write(cq)) {
		__shca_cq_end(cq, false);
		spin_lock(&cq->lock);
	}
	consumer = READ_ONCE(cq->dbrec[SHCA_CQ_CONSUMER]);
	fits = !cq->overrun &&
	       (cq->ignore_overrun ||
		shca_cq_count_since(cq, consumer) < BIT(min(log_size, cq->log_size)));
	if (fits) {
		struct mlx5_cqe64 *mark = shca_cqe_open(cq);

		memset(mark, 0, SHCA_CQE_BODY);
		shca_cqe_close(cq, mark, MLX5_CQE_RESIZE_CQ << 4);
		swap(cq->ring, *ring);
		cq->log_size = log_size;
		WRITE_ONCE(cq->log_stride, shca_log_cqe_size(cqe_sz));
		WRITE_ONCE(cq->is_padded, cqe_sz == SHCA_CQE_SZ_PADDED);
		cq->notified++;
		cq->solicited++;
		/*
		 * Advance the consumer index past the RESIZE_CQ CQE. libmlx5 does so only at its
		 * next poll, which may be several resizes later.
		 */
		WRITE_ONCE(cq->dbrec[SHCA_CQ_CONSUMER],
			   cpu_to_be32((be32_to_cpu(consumer) + 1) & SHCA_24_BITS));
		shca_cq_publish(cq);
	}
	spin_unlock(&cq->lock);
	return fits;
}

static __be32 take_request(struct shca_cq *cq)
{
	if (READ_ONCE(cq->dbrec[SHCA_CQ_ARM]) == ARM_TAKEN)
		return ARM_TAKEN;
	return xchg(&cq->dbrec[SHCA_CQ_ARM], ARM_TAKEN);
}

/*
 * Arms the CQ as @request asks. Returns whether an event is due at once, because the CQ holds a
 * matching CQE that was unpolled at the time of the request and has not yet raised an event.
 */
static bool arm(struct shca_cq *cq, __be32 request)
{
	u32 newer;

	lockdep_assert_held(&cq->lock);

	if (request == ARM_TAKEN)
		return false;
	if (cq->arm != SHCA_CQ_ARMED)
		cq->arm = be32_to_cpu(request) & MLX5_CQ_DB_REQ_NOT_SOL ? SHCA_CQ_ARMED_SOLICITED :
									  SHCA_CQ_ARMED;

	/* The number of CQEs after the latest CQE that matches the arm request */
	newer = cq->arm == SHCA_CQ_ARMED ? 0 : cq->produced - cq->solicited;
	return newer < min(shca_cq_count_since(cq, request), cq->produced - cq->notified);
}

/* Reports an overrun. @rule is the fault rule that has injected it, or 0 for a real overrun. */
static void announce_overrun(struct shca_cq *cq, u32 rule)
{
	if (rule)
		shca_obj_report(&cq->obj, SHCA_SYND_CQ_OVERRUN,
				"cq 0x%x: fault rule %u makes a completion find it full",
				cq->obj.id, rule);
	else
		shca_obj_report(&cq->obj, SHCA_SYND_CQ_OVERRUN,
				"cq 0x%x: a completion found all %lu entries unpolled; poll sooner, or create the CQ with a larger cqe",
				cq->obj.id, BIT(cq->log_size));
	shca_hca_raise(cq->obj.hca, shca_reason(SHCA_SYND_CQ_OVERRUN)->event, cq->obj.id);
}

/* Loses a completion. @rule is the fault rule that has injected the overrun, or 0. */
void shca_cq_overrun_and_unlock(struct shca_cq *cq, u32 rule)
__releases(&cq->lock)
{
	bool is_first = !cq->overrun;

	WRITE_ONCE(cq->overrun, true);
	shca_cq_publish(cq);
	spin_unlock(&cq->lock);
	if (is_first)
		announce_overrun(cq, rule);
}

/* The part of shca_cq_end() that decides whether the latest CQE raises an event */
void __shca_cq_end(struct shca_cq *cq, bool solicited)
__releases(&cq->lock)
{
	bool fired, is_due = false;

	if (solicited)
		cq->solicited = cq->produced;
	if (!cq->obj.uid) {
		/*
		 * A kernel consumer that arms an empty CQ only writes the doorbell record, and
		 * rings no doorbell. This barrier pairs with the one in shca_ib_req_notify_cq():
		 * either the consumer sees this CQE, or we see its arm request.
		 */
		smp_mb();
		is_due = arm(cq, take_request(cq));
	}
	is_due |= solicited ? cq->arm != SHCA_CQ_DISARMED : cq->arm == SHCA_CQ_ARMED;
	fired = fire(cq, is_due);
	spin_unlock(&cq->lock);

	if (fired)
		shca_hca_raise(cq->obj.hca, MLX5_EVENT_TYPE_COMP, cq->obj.id);
}

/*
 * Whether a fault rule keeps a completion from @cq. A failed adapter writes no CQEs, and mlx5_ib
 * makes up flushed completions only for kernel consumers.
 */
static bool has_fault(const struct shca_cq *cq, struct shca_effect *effect)
{
	const struct shca_log *log = &cq->obj.hca->log;

	if (!(shca_owner_outages(log, cq->obj.subject.owner) & SHCA_ADAPTER_OUTAGE))
		return shca_fault_fires(effect, BIT(SHCA_FAULT_CQ_OVERRUN), log, &cq->obj.subject,
					0);

	effect->kind = SHCA_FAULT_FATAL;
	return true;
}

/*
 * Adds a completion, or returns false if the CQ has overrun. @data64 is NULL, or the first half of
 * a 128-byte entry. If a resize has just changed the entries to 64 bytes, the CQ has no space for
 * @data64 and overruns. libmlx5 never changes the size of the entries.
 */
bool __shca_cq_push(struct shca_cq *cq, const struct mlx5_cqe64 *cqe, const void *data64,
		    bool solicited)
{
	struct shca_effect effect = {};
	struct mlx5_cqe64 *entry;

	spin_lock(&cq->lock);
	while (unlikely(cq->session)) {
		if (!data64 && !solicited && !shca_faults_may_exist() &&
		    shca_cq_session_add(cq, cqe)) {
			spin_unlock(&cq->lock);
			return true;
		}
		/* The CQEs that are held go first. The new CQE may then begin another session. */
		if (!shca_cq_session_write(cq))
			break;
		__shca_cq_end(cq, false);
		spin_lock(&cq->lock);
	}
	if (shca_cq_is_full(cq) || (data64 && !shca_cq_is_wide(cq)) ||
	    (shca_faults_may_exist() && has_fault(cq, &effect))) {
		if (effect.kind == SHCA_FAULT_FATAL) {
			spin_unlock(&cq->lock);
			return true;
		}
		shca_cq_overrun_and_unlock(cq, effect.rule);
		return false;
	}

	entry = shca_cqe_open(cq);
	if (data64)
		memcpy(shca_cqe_first_half(cq), data64, SZ_64);
	else if (cq->is_padded)
		memset(shca_cqe_first_half(cq), 0, SZ_64);
	memcpy(entry, cqe, SHCA_CQE_BODY);
	shca_cqe_close(cq, entry, cqe->op_own);
	__shca_cq_end(cq, solicited);
	return true;
}

/* Returns how many CQEs the program has not polled, or 0 if that is not known. */
u32 shca_cq_unpolled(struct shca_cq *cq)
{
	u32 count;

	spin_lock(&cq->lock);
	count = shca_cq_count_since(cq, READ_ONCE(cq->dbrec[SHCA_CQ_CONSUMER]));
	spin_unlock(&cq->lock);
	return cq->ignore_overrun ? 0 : count;
}

/*
 * Counts the unpolled CQEs of the QP that the post-mortem @record describes, and adds them to the
 * counts in @record. The caller must hold the adapter's lock, which keeps the CQ from being
 * resized.
 */
void shca_cq_count_unpolled(struct shca_cq *cq, struct shca_post_mortem *record)
{
	u32 index, count;

	/* A user program that ignores overruns need not update the consumer index. */
	if (cq->ignore_overrun)
		return;

	spin_lock(&cq->lock);
	count = min_t(u32, shca_cq_count_since(cq, READ_ONCE(cq->dbrec[SHCA_CQ_CONSUMER])),
		      BIT(cq->log_size));
	index = cq->produced - count;
	spin_unlock(&cq->lock);

	for (count = min(count, MAX_SEARCHED); count; count--) {
		const struct mlx5_cqe64 *entry = shca_cqe_at(cq, index++);
		u8 opcode = READ_ONCE(entry->op_own) >> 4;

		if ((be32_to_cpu(READ_ONCE(entry->sop_drop_qpn)) & SHCA_24_BITS) != record->qpn)
			continue;
		if (opcode == MLX5_CQE_REQ || opcode == MLX5_CQE_REQ_ERR)
			record->sends++;
		else
			record->receives++;
	}
}

/*
 * The doorbell operation of a CQ. Takes the arm request from the doorbell record, and returns
 * whether there was a request.
 *
 * While stores to the UAR are not trapped, a request for solicited completions may have overwritten
 * a request for all completions. The request is then treated as one for all completions. A user
 * program must tolerate a spurious event, but it would wait for ever for a lost event.
 */
bool shca_cq_ring(struct shca_obj *obj, bool polling)
{
	struct shca_cq *cq = shca_to_cq(obj);
	bool sees_every_arm = shca_uar_sees_every_store(cq->doorbell.uar);
	__be32 request = take_request(cq);
	bool fired;

	/* The arm word is ARM_TAKEN again, so the scan must notice any other value. */
	shca_scan_forget(cq->doorbell.scan);
	if (request == ARM_TAKEN)
		return false;

	if (!sees_every_arm)
		request &= ~cpu_to_be32(MLX5_CQ_DB_REQ_NOT_SOL);

	spin_lock(&cq->lock);
	fired = fire(cq, arm(cq, request));
	shca_cq_publish(cq);
	spin_unlock(&cq->lock);

	if (fired)
		shca_hca_raise(obj->hca, MLX5_EVENT_TYPE_COMP, obj->id);
	return true;
}
