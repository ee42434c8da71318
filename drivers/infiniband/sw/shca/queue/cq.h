/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Completion queues.
 */
#ifndef SHCA_CQ_H
#define SHCA_CQ_H

#include <linux/hrtimer.h>

#include "core/span.h"
#include "queue/doorbell.h"

enum shca_cq_arm {
	SHCA_CQ_DISARMED,
	SHCA_CQ_ARMED_SOLICITED,
	SHCA_CQ_ARMED,
};

/**
 * struct shca_cq - a completion queue
 * @obj: the device object
 * @dbrec: the doorbell record, which holds the consumer index and the arm request
 * @doorbell: the doorbell that a user program rings to arm the CQ
 * @eqn: the number of the CQ's event queue. All event queues lead to the same handler.
 * @desc_slot: the slot of the CQ's descriptor, if the CQ is watched
 * @ignore_overrun: the device writes CQEs without checking the consumer index
 * @has_timestamps: each successful CQE gets a timestamp
 * @is_padded: the device writes all of a 128-byte entry; changed under @lock
 * @session: the CQEs that wait to be compressed, or NULL if the CQ does not compress
 * @timer: expires at the end of the moderation period, and only queues @work
 * @work: raises the completion event that moderation has delayed
 * @arm_work: takes the arm request of a kernel consumer, after shca_cq_kick()
 * @lock: protects the members below it
 * @ring: the ring of CQEs
 * @log_size: log2 of the number of entries in @ring
 * @log_stride: log2 of the size of an entry in bytes
 * @period_us: the longest time for which moderation delays an event; 0 disables moderation
 * @max_count: moderation stops delaying an event when this many CQEs have been written since the
 *	previous event
 * @produced: the producer index, which counts the CQEs written so far
 * @solicited: the value of @produced just after the latest solicited CQE
 * @notified: the value of @produced at the latest completion event
 * @arm: the kind of completion that raises the next event, if any
 * @is_held_back: an event is due, but moderation is delaying it
 * @overrun: a CQE has been lost, and the CQ accepts no more CQEs
 */
struct shca_cq {
	struct shca_obj obj;
	__be32 *dbrec;
	struct shca_doorbell doorbell;
	u32 eqn;
	u32 desc_slot;
	bool ignore_overrun;
	bool has_timestamps;
	bool is_padded;
	struct shca_cq_session *session;
	struct hrtimer timer;
	struct work_struct work;
	struct work_struct arm_work;

	spinlock_t lock; /* an innermost lock; see "Locking" in core/adapter.h */
	struct shca_mem ring;
	u8 log_size;
	u8 log_stride;
	u16 period_us;
	u16 max_count;
	u32 produced;
	u32 solicited;
	u32 notified;
	enum shca_cq_arm arm;
	bool is_held_back;
	bool overrun;
};

#define shca_to_cq(p)	container_of(p, struct shca_cq, obj)

void __shca_cq_publish(const struct shca_cq *cq);

/* Copies the CQ's state to its descriptor, if the CQ is watched. The caller holds the CQ's lock. */
static inline void shca_cq_publish(const struct shca_cq *cq)
{
	if (unlikely(cq->obj.desc))
		__shca_cq_publish(cq);
}

/* Whether the CQ's entries have 128 bytes. Without the CQ's lock, a resize can change this. */
static inline bool shca_cq_is_wide(const struct shca_cq *cq)
{
	return BIT(READ_ONCE(cq->log_stride)) > sizeof(struct mlx5_cqe64);
}

/* Whether the CQ neither pads nor compresses. Only then may shca_cq_begin() be used. */
static inline bool shca_cq_is_plain(const struct shca_cq *cq)
{
	return !cq->session && !READ_ONCE(cq->is_padded);
}

/* Returns how many CQEs have been written since the consumer index had the value @consumer. */
static inline u32 shca_cq_count_since(const struct shca_cq *cq, __be32 consumer)
{
	return (cq->produced - be32_to_cpu(consumer)) & SHCA_24_BITS;
}

/* Whether the CQ can take @count more CQEs. The caller holds the CQ's lock. */
static __always_inline bool shca_cq_has_room(const struct shca_cq *cq, u32 count)
{
	/* Pairs with the consumer's store of its index, which follows its reads of the CQEs. */
	__be32 consumer = smp_load_acquire(&cq->dbrec[SHCA_CQ_CONSUMER]);
	u32 last = shca_cq_count_since(cq, consumer) + count - 1;

	return !cq->overrun && (!(last >> cq->log_size) || cq->ignore_overrun);
}

static inline bool shca_cq_is_full(const struct shca_cq *cq)
{
	return !shca_cq_has_room(cq, 1);
}

/* cq_command.c */
extern const struct shca_class shca_cq_class;
shca_handler_fn shca_create_cq;
shca_handler_fn shca_modify_cq;
shca_handler_fn shca_query_cq;
shca_handler_fn shca_watch_cq;

/* cq_compress.c */
enum shca_syndrome shca_cq_session_create(struct shca_command *cmd, u8 format);
void shca_cq_session_destroy(struct shca_cq *cq);
u8 shca_cq_session_format(const struct shca_cq *cq);
bool shca_cq_session_add(struct shca_cq *cq, const struct mlx5_cqe64 *cqe);
bool shca_cq_session_write(struct shca_cq *cq);
void shca_cq_write_held(struct shca_cq *cq);

/* cq.c */
void shca_cq_start(struct shca_cq *cq);
void shca_cq_kick(struct shca_cq *cq);
bool shca_cq_swap_ring(struct shca_cq *cq, struct shca_mem *ring, u8 log_size, u8 cqe_sz);
bool __shca_cq_push(struct shca_cq *cq, const struct mlx5_cqe64 *cqe, const void *data64,
		    bool solicited);
__cold void shca_cq_overrun_and_unlock(struct shca_cq *cq, u32 rule) __releases(&cq->lock);
void __shca_cq_end(struct shca_cq *cq, bool solicited) __releases(&cq->lock);
u32 shca_cq_unpolled(struct shca_cq *cq);
void shca_cq_count_unpolled(struct shca_cq *cq, struct shca_post_mortem *record);
shca_ring_fn shca_cq_ring;

/* Adds a completion, or returns false if the CQ has overrun. */
static inline bool shca_cq_push(struct shca_cq *cq, const struct mlx5_cqe64 *cqe, bool solicited)
{
	return __shca_cq_push(cq, cqe, NULL, solicited);
}

/* The value of cqe_sz for entries of 128 bytes that the device writes whole */
#define SHCA_CQE_SZ_PADDED	2

static inline u8 shca_log_cqe_size(u8 cqe_sz)
{
	return ilog2(sizeof(struct mlx5_cqe64)) + !!cqe_sz;
}

/* The bytes of a CQE that come before its opcode and owner bit */
#define SHCA_CQE_BODY	offsetof(struct mlx5_cqe64, op_own)

/* In an entry of 128 bytes the CQE is the second half. */
static __always_inline struct mlx5_cqe64 *shca_cqe_at(const struct shca_cq *cq, u32 index)
{
	u32 end = (index + 1) << cq->log_stride;

	return shca_mem_at(&cq->ring, (end - SZ_64) & ((u32)cq->ring.length - 1));
}

/* The first half of the next entry, which must have 128 bytes */
static inline void *shca_cqe_first_half(const struct shca_cq *cq)
{
	return shca_mem_at(&cq->ring, (cq->produced & (BIT(cq->log_size) - 1)) << cq->log_stride);
}

static __always_inline u8 shca_cq_owner(const struct shca_cq *cq)
{
	return cq->produced >> cq->log_size & MLX5_CQE_OWNER_MASK;
}

/* Returns the next CQE of the ring, for the caller to write its body. */
static __always_inline struct mlx5_cqe64 *shca_cqe_open(struct shca_cq *cq)
{
	struct mlx5_cqe64 *cqe = shca_cqe_at(cq, cq->produced);

	lockdep_assert_held(&cq->lock);

	/*
	 * Mark the CQE invalid before filling it. Some user programs start with a zeroed ring, and
	 * treat any change as a new CQE.
	 */
	WRITE_ONCE(cqe->op_own, MLX5_CQE_INVALID << 4 | (shca_cq_owner(cq) ^ MLX5_CQE_OWNER_MASK));
	/*
	 * This barrier and the release in shca_cqe_close() pair with the consumer's read barrier.
	 */
	smp_wmb();
	return cqe;
}

/* Passes the CQE from shca_cqe_open() to the consumer. @op_own lacks only the owner bit. */
static __always_inline void shca_cqe_close(struct shca_cq *cq, struct mlx5_cqe64 *cqe, u8 op_own)
{
	/* An error CQE has its syndromes in place of the timestamp. */
	if (cq->has_timestamps && op_own >> 4 < MLX5_CQE_SIG_ERR)
		put_unaligned_be64(ktime_get_ns(), &cqe->timestamp_h);

	op_own |= shca_cq_owner(cq);
	WRITE_ONCE(cq->produced, cq->produced + 1);
	shca_cq_publish(cq);
	/* Make the CQE, and the data that it completes, visible to the consumer. */
	smp_store_release(&cqe->op_own, op_own);
}

/*
 * Locks the CQ and returns its next CQE, whose body the caller must write before shca_cq_end().
 * Returns NULL, without the lock, if the CQ has overrun. Unlike shca_cq_push(), this applies no
 * fault rules.
 */
static __always_inline struct mlx5_cqe64 *shca_cq_begin(struct shca_cq *cq)
{
	spin_lock(&cq->lock);
	if (unlikely(shca_cq_is_full(cq))) {
		shca_cq_overrun_and_unlock(cq, 0);
		return NULL;
	}
	/* sparse cannot follow a lock that is held only on success. */
	__release(&cq->lock);
	return shca_cqe_open(cq);
}

/* Completes the CQE from shca_cq_begin(), unlocks the CQ, and raises its event if that is due. */
static __always_inline void shca_cq_end(struct shca_cq *cq, struct mlx5_cqe64 *cqe, u8 op_own,
					bool solicited)
{
	__acquire(&cq->lock);
	shca_cqe_close(cq, cqe, op_own);
	if (likely(cq->arm == SHCA_CQ_DISARMED && cq->obj.uid && !solicited))
		spin_unlock(&cq->lock);
	else
		__shca_cq_end(cq, solicited);
}

#endif /* SHCA_CQ_H */
