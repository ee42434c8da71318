// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion queues: writing entries, arming and overrun.
 */
#include "hca/cq.h"
#include "hca/uar.h"

/*
 * The first arm of a CQ writes 0, and a later one can repeat its predecessor.
 * So that each is seen, the device replaces the word with one that no program
 * writes.
 */
#define ARM_TAKEN	cpu_to_be32(U32_MAX)

enum arm_state {
	DISARMED,
	ARMED_SOLICITED,
	ARMED,
};

/**
 * struct shca_cq - a completion queue
 * @obj: the object
 * @ring: the entries
 * @record: the doorbell record
 * @uar: where it is armed
 * @eqn: its event queue; they all lead to the one handler
 * @log_size: log2 of the number of entries
 * @log_stride: log2 of the size of one
 * @ignore_overrun: write on, whatever the consumer index says
 * @lock: guards the rest
 * @produced: entries written so far
 * @solicited: @produced after the latest solicited entry
 * @notified: @produced at the latest event
 * @arm: what the next event waits for
 * @overrun: an entry was lost, and the CQ takes no more
 */
struct shca_cq {
	struct shca_obj obj;
	struct shca_mem ring;
	__be32 *record;
	struct shca_uar *uar;
	u32 eqn;
	u8 log_size;
	u8 log_stride;
	bool ignore_overrun;

	spinlock_t lock; /* a leaf */
	u32 produced;
	u32 solicited;
	u32 notified;
	enum arm_state arm;
	bool overrun;
};

static const struct shca_rule cqc_rules[] = {
	SHCA_RANGE(cqc, log_cq_size, 0, SHCA_LOG_MAX_CQ_SIZE),
	SHCA_SUPPORTED(cqc, cqe_sz, MLX5_CQC_CQE_SZ_128_BYTES),
	SHCA_ABSENT(cqc, cqe_comp_en),
	SHCA_ABSENT(cqc, cc),
	{}
};

enum shca_syndrome shca_create_cq(struct shca_command *cmd)
{
	const void *cqc = MLX5_ADDR_OF(create_cq_in, cmd->in, cq_context);
	struct shca_cq *cq = container_of(cmd->obj, struct shca_cq, obj);

	if (shca_check(cmd, cqc, cqc_rules))
		return cmd->why.syndrome;

	cq->eqn = MLX5_GET(cqc, cqc, c_eqn_or_apu_element);
	if (cq->eqn - SHCA_FIRST_EQN >= num_possible_cpus())
		return shca_refuse(cmd, NO_OBJECT, "c_eqn 0x%x is no event queue", cq->eqn);

	spin_lock_init(&cq->lock);
	cq->log_size = MLX5_GET(cqc, cqc, log_cq_size);
	cq->log_stride = ilog2(sizeof(struct mlx5_cqe64)) + MLX5_GET(cqc, cqc, cqe_sz);
	cq->ignore_overrun = MLX5_GET(cqc, cqc, oi);
	if (shca_use_queue(cmd, BIT(cq->log_size + cq->log_stride), SHCA_FOR_COMPLETIONS,
			   &cq->ring, &cq->record))
		return cmd->why.syndrome;

	cq->uar = shca_uar_attach(cmd, MLX5_GET(cqc, cqc, uar_page));
	if (!cq->uar)
		return cmd->why.syndrome;

	WRITE_ONCE(cq->record[SHCA_CQ_ARM], ARM_TAKEN);
	return 0;
}

enum shca_syndrome shca_query_cq(struct shca_command *cmd)
{
	static const u8 arm_states[] = {
		[DISARMED] = MLX5_CQC_ST_FIRED,
		[ARMED_SOLICITED] = MLX5_CQC_ST_SOLICITED_NOTIFICATION_REQUEST_ARMED,
		[ARMED] = MLX5_CQC_ST_NOTIFICATION_REQUEST_ARMED,
	};
	void *cqc = MLX5_ADDR_OF(query_cq_out, cmd->out, cq_context);
	struct shca_cq *cq = container_of(cmd->obj, struct shca_cq, obj);

	MLX5_SET(cqc, cqc, log_cq_size, cq->log_size);
	MLX5_SET(cqc, cqc, cqe_sz, cq->log_stride - ilog2(sizeof(struct mlx5_cqe64)));
	MLX5_SET(cqc, cqc, oi, cq->ignore_overrun);
	MLX5_SET(cqc, cqc, uar_page, cq->uar->obj.id);
	MLX5_SET(cqc, cqc, c_eqn_or_apu_element, cq->eqn);
	MLX5_SET(cqc, cqc, consumer_counter, be32_to_cpu(READ_ONCE(cq->record[SHCA_CQ_CONSUMER])));

	spin_lock(&cq->lock);
	MLX5_SET(cqc, cqc, status, cq->overrun ? MLX5_CQC_STATUS_CQ_OVERFLOW : MLX5_CQC_STATUS_OK);
	MLX5_SET(cqc, cqc, st, arm_states[cq->arm]);
	MLX5_SET(cqc, cqc, producer_counter, cq->produced);
	MLX5_SET(cqc, cqc, last_notified_index, cq->notified);
	MLX5_SET(cqc, cqc, last_solicit_index, cq->solicited);
	spin_unlock(&cq->lock);
	return 0;
}

static void cq_teardown(struct shca_obj *obj)
{
	shca_uar_detach(container_of(obj, struct shca_cq, obj)->uar, obj);
}

const struct shca_class shca_cq_class = {
	.size = sizeof(struct shca_cq),
	.first_id = 1,
	.log_max = 18,
	.teardown = cq_teardown,
};

bool shca_cq_has_overrun(const struct shca_obj *obj)
{
	return READ_ONCE(container_of(obj, struct shca_cq, obj)->overrun);
}

u32 shca_cq_number(const struct shca_cq *cq)
{
	return cq->obj.id;
}

static u32 unpolled(const struct shca_cq *cq, __be32 consumer)
{
	return (cq->produced - be32_to_cpu(consumer)) & SHCA_24_BITS;
}

static bool is_full(const struct shca_cq *cq)
{
	/* Pairs with the program's store, made when it has read the entries. */
	__be32 consumer = smp_load_acquire(&cq->record[SHCA_CQ_CONSUMER]);

	return !cq->ignore_overrun && unpolled(cq, consumer) >= BIT(cq->log_size);
}

static void write_entry(struct shca_cq *cq, const struct mlx5_cqe64 *cqe)
{
	u64 slot = cq->produced & (BIT(cq->log_size) - 1);
	u8 owner = cq->produced >> cq->log_size & MLX5_CQE_OWNER_MASK;
	struct mlx5_cqe64 *entry;

	/* In an entry of 128 bytes the CQE is the second half. */
	entry = shca_mem_at(&cq->ring, ((slot + 1) << cq->log_stride) - sizeof(*entry));

	/* Some programs start from a zeroed ring, and take any change for an entry. */
	WRITE_ONCE(entry->op_own, MLX5_CQE_INVALID << 4 | (owner ^ MLX5_CQE_OWNER_MASK));
	/* Pairs with the program's read barrier, as does the release below. */
	smp_wmb();
	memcpy(entry, cqe, offsetof(struct mlx5_cqe64, op_own));
	/* Hands over the entry, and the data that it completes. */
	smp_store_release(&entry->op_own, cqe->op_own | owner);
	cq->produced++;
}

/* Disarms the CQ, and returns true, if its event is due. */
static bool fire(struct shca_cq *cq, bool is_due)
{
	lockdep_assert_held(&cq->lock);

	if (is_due) {
		cq->arm = DISARMED;
		cq->notified = cq->produced;
	}
	return is_due;
}

static __be32 take_request(struct shca_cq *cq)
{
	if (READ_ONCE(cq->record[SHCA_CQ_ARM]) == ARM_TAKEN)
		return ARM_TAKEN;
	return xchg(&cq->record[SHCA_CQ_ARM], ARM_TAKEN);
}

static void arm(struct shca_cq *cq, __be32 request)
{
	lockdep_assert_held(&cq->lock);

	if (request != ARM_TAKEN && cq->arm != ARMED)
		cq->arm = be32_to_cpu(request) & MLX5_CQ_DB_REQ_NOT_SOL ? ARMED_SOLICITED : ARMED;
}

static void announce_overrun(const struct shca_cq *cq)
{
	shca_report(&cq->obj.hca->log, SHCA_SYND_CQ_OVERRUN,
		    "cq 0x%x: a completion found all %lu entries unpolled",
		    cq->obj.id, BIT(cq->log_size));
	shca_hca_raise(cq->obj.hca, shca_reason(SHCA_SYND_CQ_OVERRUN)->event, cq->obj.id);
}

/* Adds a completion, or returns false if the CQ has overrun. */
bool shca_cq_push(struct shca_cq *cq, const struct mlx5_cqe64 *cqe, bool solicited)
{
	bool fired;

	spin_lock(&cq->lock);
	if (cq->overrun || is_full(cq)) {
		bool is_first = !cq->overrun;

		WRITE_ONCE(cq->overrun, true);
		spin_unlock(&cq->lock);
		if (is_first)
			announce_overrun(cq);
		return false;
	}

	write_entry(cq, cqe);
	if (solicited)
		cq->solicited = cq->produced;
	if (!cq->obj.uid) {
		/*
		 * The kernel arms by the record alone, since it does so in any context.
		 * Pairs with its barrier: it sees this entry, or we see its request.
		 */
		smp_mb();
		arm(cq, take_request(cq));
	}
	fired = fire(cq, cq->arm == ARMED || (cq->arm == ARMED_SOLICITED && solicited));
	spin_unlock(&cq->lock);

	if (fired)
		shca_hca_raise(cq->obj.hca, MLX5_EVENT_TYPE_COMP, cq->obj.id);
	return true;
}

/*
 * Takes the arm request in the doorbell record, and returns whether there was
 * one. It fires at once for an entry that the program had not polled when it
 * made the request, unless an earlier event has announced that entry.
 */
bool shca_cq_ring(struct shca_obj *obj)
{
	struct shca_cq *cq = container_of(obj, struct shca_cq, obj);
	__be32 request = take_request(cq);
	u32 newer;
	bool fired;

	if (request == ARM_TAKEN)
		return false;

	spin_lock(&cq->lock);
	arm(cq, request);
	/* How many entries follow the latest one of the kind that is awaited */
	newer = cq->arm == ARMED ? 0 : cq->produced - cq->solicited;
	fired = fire(cq, newer < min(unpolled(cq, request), cq->produced - cq->notified));
	spin_unlock(&cq->lock);

	if (fired)
		shca_hca_raise(obj->hca, MLX5_EVENT_TYPE_COMP, obj->id);
	return true;
}
