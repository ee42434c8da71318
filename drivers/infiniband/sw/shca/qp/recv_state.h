/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The state of a QP's receiving half. The responder's lock guards all of it.
 */
#ifndef SHCA_RECV_STATE_H
#define SHCA_RECV_STATE_H

#include <linux/hrtimer.h>

#include "mem/mkey.h"

/**
 * struct shca_saved_request - a READ or atomic request whose response may have to be sent again
 * @va: the remote address
 * @result: the original value of the target, if the request is an atomic
 * @rkey: the remote key
 * @dma_length: the DMA length
 * @psn: the PSN of the request
 * @op: an enum shca_op; SHCA_OP_SEND if no request has been saved here
 */
struct shca_saved_request {
	u64 va;
	u64 result;
	u32 rkey;
	u32 dma_length;
	u32 psn;
	u8 op;
};

#define SHCA_NUM_RESOURCES	BIT(SHCA_LOG_MAX_RD_ATOMIC)

/**
 * struct shca_resource - a responder resource: one READ or atomic whose response is sent later
 * @request: the request
 * @srqn: on XRC, the SRQ that the request named
 * @start: the offset in the response at which the latest copy of the request asked to start
 * @end: the offset in the response at which that copy asked to end
 * @sent: the offset in the response up to which data has been sent
 * @is_due: some of the response is still to be sent
 * @is_duplicate: a duplicate of the request has arrived. The requester may have received the
 *	response since it sent the duplicate.
 */
struct shca_resource {
	struct shca_saved_request request;
	u32 srqn;
	u32 start;
	u32 end;
	u32 sent;
	bool is_due;
	bool is_duplicate;
};

/**
 * struct shca_resources - the responder resources of a QP
 * @qp: the QP. If @is_lent, this is NULL while no QP has borrowed the resources.
 * @timer: ends a wait for a congested link, a missing page or a late response. It only schedules
 *	the QP. Lent resources do not use it.
 * @nr_bursts: counts the response bursts that have been sent
 * @is_lent: the resources belong to the requester, as overlap.c describes
 * @entries: a ring of the latest READs and atomics
 * @until_late: how many more requests are answered at once, before responses are late again
 * @is_late: @timer runs for a late response
 * @nr_late: how often responses have been late; stops growing at the last of the first late runs
 * @ack_psn: the PSN of the deferred ACK or NAK, if @ack_pending
 * @ack: the AETH syndrome of the deferred ACK or NAK, if @ack_pending
 * @ack_pending: an ACK or a NAK must be sent after the responses that are due
 * @oldest: the index of the oldest entry, which the next request overwrites
 * @nr_due: how many of @entries have a response to send
 *
 * The responder's lock guards a QP's own resources, and the requester's lock guards lent ones.
 */
struct shca_resources {
	struct shca_qp *qp;
	struct hrtimer timer;
	u32 nr_bursts;
	bool is_lent;

	/* A move to RESET or ERR clears all members from here on. */
	struct shca_resource entries[SHCA_NUM_RESOURCES];
	u16 until_late;
	bool is_late;
	u8 nr_late;
	u32 ack_psn;
	u8 ack;
	bool ack_pending;
	u8 oldest;
	u8 nr_due;
};

/**
 * struct shca_responder - the receiving half of a QP
 * @lock: whoever holds this lock runs the responder
 * @xrc_srq: the SRQ of the burst that an XRC target is handling; NULL between bursts
 * @borrowed: the responder resources that the requester has lent, or NULL; under lending_lock
 * @accessor: identifies the responder when it accesses memory through a key
 * @flush_recvs: how many posted receives are still to be flushed, while @is_flushing
 * @has_skipped: the latest receive was taken ahead of the one that was posted before it
 * @reason: the syndrome of the latest receive that failed
 * @forced_status: the CQE status that a fault rule has chosen for the receive that it fails
 * @is_flushing: the user program has asked for a flush of only the receive queue
 * @has_failed: a reported failure, not a command, has put the QP in ERR or SQE
 * @msn: the message sequence number, which counts the finished messages
 * @stream: groups the remaining members, which are the state kept for one requester
 * @va: the start address of the WRITE in progress
 * @tag_buffer: the buffer of the held tag entry
 * @latest: the latest READ or atomic. Without responder resources, only this request can be
 *	answered again.
 * @psn: the expected PSN
 * @rkey: the remote key of the WRITE in progress
 * @dma_length: the total length of the WRITE in progress
 * @received: how many bytes of the message in progress have arrived
 * @srqn: on XRC, the SRQ of the message in progress
 * @slot: the index of the held receive WQE
 * @tag: the index of the held tag entry
 * @op: the enum shca_op of the current or latest message
 * @in_message: a message has begun and not ended
 * @holds_recv: a receive has been taken and not completed. The receive stays held if its message
 *	gets an RNR NAK.
 * @holds_tag: a tag entry has been taken instead of a receive, and not completed
 * @is_unexpected: the held receive is for a tagged message that matched no tag entry
 * @nak_sent: a NAK has asked for the expected PSN, so packets with later PSNs get no reply
 * @lacks_recv: the latest NAK was an RNR NAK for an empty receive queue
 * @established: a packet has arrived in RTR, and COMM_EST has been raised
 * @drained: the QP has begun to flush receives in ERR and, with an SRQ, raised the last-WQE event
 */
struct shca_responder {
	spinlock_t lock; /* see "Locking" in core/adapter.h */
	struct shca_srq *xrc_srq;
	struct shca_resources *borrowed;
	struct shca_accessor accessor;

	/* A reset clears all members from here on. */
	u16 flush_recvs;
	bool has_skipped;
	u16 reason;
	u8 forced_status;
	bool is_flushing;
	bool has_failed;
	u32 msn;

	struct_group_tagged(shca_stream, stream, /* a DC target has one for each peer */
		u64 va;
		struct mlx5_wqe_data_seg tag_buffer;
		struct shca_saved_request latest;
		u32 psn;
		u32 rkey;
		u32 dma_length;
		u32 received;
		u32 srqn;
		u16 slot;
		u16 tag;
		u8 op;
		bool in_message;
		bool holds_recv;
		bool holds_tag;
		bool is_unexpected;
		bool nak_sent;
		bool lacks_recv;
		bool established;
		bool drained;
	);
};

#endif /* SHCA_RECV_STATE_H */
