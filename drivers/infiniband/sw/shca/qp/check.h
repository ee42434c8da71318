/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the transport does for a QP that a check covers.
 */
#ifndef SHCA_QP_CHECK_H
#define SHCA_QP_CHECK_H

#include "diag/check.h"
#include "qp/transport.h"

/**
 * DOC: Checked QPs
 *
 * The doorbells of a checked QP are always trapped if the CPU allows it. At each doorbell, the
 * check *inspects* the new WQEs in the posting thread. It records their buffers, hashes the bytes
 * that they will send, and poisons the bytes that a READ will write. Then the WQEs run late, as
 * those of a QP's first doorbells always do. Just before a WQE is sent, its buffers are hashed
 * again. A program can learn from its peer's reply that a WQE has been sent, so a later change to
 * the buffers is no finding.
 *
 * All checked QPs are in one table. A QP looks its peer up there to compare their attributes, and
 * to poison the receive that a SEND will fill. Both ends must belong to the same user.
 *
 * Each pseudo-random choice depends only on the check's seed, on the QP's position among the QPs of
 * its context, and on how many requests the QP has handled.
 */

/* The most bytes of one WR that are hashed or poisoned. Half are at each end of a buffer. */
#define SHCA_MAX_INSPECTED	SZ_1M
#define SHCA_POISON		0xdb

/**
 * struct shca_tracked_segment - a data segment of a tracked WQE
 * @buffer: the segment's bytes in the process, if its key has a mapping
 * @seg: the segment
 * @hash: the hash of the bytes at the doorbell, if the WQE reads them
 */
struct shca_tracked_segment {
	struct shca_buffer buffer;
	struct mlx5_wqe_data_seg seg;
	u32 hash;
};

/**
 * struct shca_tracked - a WQE that a check has inspected, and that has not completed
 * @entry: in one of the QP's two lists
 * @request: describes the WQE and its first data segment, for findings
 * @kind: the properties of the WQE's opcode
 * @remote_address: the remote address, if @kind->has_remote
 * @key: the rkey if @kind->has_remote, or the key that a UMR changes; otherwise 0
 * @length: the length of the message
 * @nr_fences: how many WQEs with a fence the QP had posted, up to and including this one
 * @head: the WQEBB at which the WQE begins
 * @is_hashed: the segments that the WQE reads have been hashed
 * @nr_segments: the number of entries in @segments
 * @segments: the data segments that are not inline
 */
struct shca_tracked {
	struct list_head entry;
	struct shca_request request;
	const struct shca_wqe_kind *kind;
	u64 remote_address;
	u32 key;
	u32 length;
	u32 nr_fences;
	u16 head;
	bool is_hashed;
	u8 nr_segments;
	struct shca_tracked_segment segments[];
};

/**
 * struct shca_late_write - the end of a WRITE that has been acknowledged and not yet placed
 * @users: how many QPs of the context exist; guarded by the adapter's lock
 * @timer: expires when the bytes are due, and only queues @work
 * @work: places the bytes
 * @lock: protects the members below
 * @accessor: stands for the QP that has received the WRITE
 * @pd: the protection domain of that QP
 * @address: the remote address of the bytes
 * @rkey: the rkey of the WRITE
 * @length: the number of bytes in @bytes; 0 if no WRITE is held
 * @bytes: the data
 *
 * The QPs of a context share one of these. Only the CPU misses the bytes, and every access by
 * one of those QPs places them first.
 */
struct shca_late_write {
	u32 users;
	struct hrtimer timer;
	struct work_struct work;
	spinlock_t lock; /* see "Locking" in core/adapter.h */
	struct shca_accessor accessor;
	const struct shca_obj *pd;
	u64 address;
	u32 rkey;
	u32 length;
	u8 bytes[SZ_4K];
};

/**
 * struct shca_qp_check - the state that a check keeps for a QP
 * @check: the check, which the QP's context holds
 * @qp: the QP
 * @by_number: in the table of all checked QPs
 * @late_write: the context's held WRITE if the check has SHCA_CHECK_LATE_WRITES; otherwise NULL
 * @ordinal: how many QPs the context had created before this one
 * @caller: the address that SHCA_SET_CALLER has given, or 0
 * @has_lost_key: a key of a posted receive has been destroyed
 * @place_address: the address of the code that rang the latest doorbell
 * @place: the place of @place_address
 * @unsent: the tracked WQEs that have not been wholly sent, oldest first
 * @sent: the other tracked WQEs, oldest first
 * @first_psn: the sq_psn with which the QP entered RTS
 * @first_recv_psn: the rq_psn with which the QP entered RTR; guarded by both of the QP's locks
 * @nr_completed: counts the WQEs that have completed
 * @nr_batches: counts the times that WQEs have run late
 * @nr_fences: counts the inspected WQEs that have a fence
 * @unsignalled_wqebbs: the WQEBBs that have been inspected since the latest signalled WQE
 * @inspected_wqebbs: WQEBBs after the send queue's head that have been inspected
 * @blind_wqebbs: WQEBBs after that head up to the last WQE whose buffers are not all known
 * @has_reads: a READ or an atomic has been inspected
 * @is_compared: the QP's attributes have been compared with its peer's, but for the READ depths
 * @depths_are_compared: the READ depths have been compared
 * @may_poison: the next SEND may take its receive early
 * @has_overlapped: the note about overlapping writes has been given
 *
 * The requester's lock guards the members from @place_address to @has_overlapped.
 */
struct shca_qp_check {
	struct shca_check *check;
	struct shca_qp *qp;
	struct hlist_node by_number;
	struct shca_late_write *late_write;
	u32 ordinal;
	unsigned long caller;
	bool has_lost_key;
	unsigned long place_address;
	const struct shca_place *place;
	struct list_head unsent;
	struct list_head sent;

	struct_group(connection, /* a reset clears these */
		u32 first_psn;
		u32 first_recv_psn;
		u32 nr_completed;
		u32 nr_batches;
		u32 nr_fences;
		u32 unsignalled_wqebbs;
		u16 inspected_wqebbs;
		u16 blind_wqebbs;
		bool has_reads;
		bool is_compared;
		bool depths_are_compared;
		bool may_poison;
		bool has_overlapped;
	);
};

static inline bool shca_qp_is_checked(const struct shca_qp *qp)
{
	return unlikely(qp->check) && shca_check_is_running(qp->check->check);
}

static inline struct shca_tracked *shca_first_unsent(const struct shca_qp *qp)
{
	return list_first_entry_or_null(&qp->check->unsent, struct shca_tracked, entry);
}

/* Reports a finding or a note about @qp. The text is put after the QP's number. */
#define shca_qp_misuse(qp, name, request, format, ...) ({					\
	struct shca_obj *__obj = &(qp)->obj;							\
												\
	shca_report_misuse(&__obj->hca->log, &__obj->subject, SHCA_SYND_##name, request,	\
			   "qp 0x%x: " format, __obj->id, ##__VA_ARGS__);			\
})

/* check_qp.c */
enum shca_syndrome shca_check_create(struct shca_command *cmd, struct shca_qp *qp);
void shca_check_publish(struct shca_qp *qp);
void shca_check_destroy(struct shca_qp *qp);
void shca_check_transition(struct shca_qp *qp, enum mlx5_qp_state from);
u32 shca_check_choice(const struct shca_qp *qp, u32 count);
u64 shca_check_late_ns(const struct shca_qp *qp, u32 nr_late, u32 count);
shca_handler_fn shca_set_caller;

/* check_wr.c */
shca_ring_fn shca_checked_qp_ring;
void shca_check_burst(const struct shca_wqe *wqe, u32 length);
const struct shca_request *shca_find_request(const struct shca_access *access);
void shca_check_retire(struct shca_qp *qp, u32 wqebbs);

/* check_peer.c */
void shca_peers_add(struct shca_qp *qp);
void shca_peers_remove(struct shca_qp *qp);
struct shca_qp *shca_peer_get(struct shca_qp *qp);
void shca_check_peer(struct shca_qp *qp);

/* check_data.c */
u32 shca_hash_sample(const struct shca_span *span, u32 limit);
void shca_poison(const struct shca_qp *qp, const struct shca_span *span, u32 limit);
bool shca_poison_receive(struct shca_qp *qp);

/* check_write.c */
struct shca_late_write *shca_late_write_get(const struct shca_qp *qp);
void shca_late_write_put(const struct shca_qp *qp);
void shca_place_late_write(struct shca_late_write *late);
enum shca_syndrome shca_checked_write(struct shca_qp *qp, const struct shca_burst *burst,
				      const struct shca_span *span,
				      const struct shca_access *access, struct shca_why *why);

/* check_destroy.c */
shca_handler_fn shca_check_destroy_mkey;
shca_handler_fn shca_check_modify_mkey;
shca_handler_fn shca_check_destroy_cq;
void shca_check_failed_receive(struct shca_qp *qp, const struct shca_why *why);
void shca_check_leftovers(const struct shca_command *cmd);

#endif /* SHCA_QP_CHECK_H */
