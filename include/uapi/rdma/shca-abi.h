/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB */
/*
 * shca's additions to the mlx5 user ABI: syndromes, the vendor MAD that lists an adapter's
 * objects, and the structures of shca's own uverbs methods.
 */
#ifndef SHCA_ABI_USER_H
#define SHCA_ABI_USER_H

#include <linux/types.h>

/* A new minor version only adds features. A new major version is incompatible. */
#define SHCA_ABI_MAJOR		1
#define SHCA_ABI_MINOR		1
#define SHCA_ABI_VERSION	(SHCA_ABI_MAJOR << 8 | SHCA_ABI_MINOR)

/* Returns the highest version that both sides support, or 0 if their major versions differ. */
static inline __u16 shca_abi_common(__u16 ours, __u16 theirs)
{
	if (ours >> 8 != theirs >> 8)
		return 0;
	return ours < theirs ? ours : theirs;
}

/**
 * enum shca_syndrome - why something failed
 * @SHCA_SYND_NONE: Nothing failed.
 * @SHCA_SYND_FLUSHED: The WR was flushed, because its QP is in an error state or the program
 *	asked for a flush. Flushes are counted, and shown beneath the failure that caused them.
 * @SHCA_SYND_WQE_OPCODE: The WQE's opcode is unknown, or is not valid for this QP type.
 * @SHCA_SYND_WQE_FORMAT: The WQE's segments are malformed, or do not fit the size of the WQE.
 * @SHCA_SYND_WQE_LENGTH: The message is longer than the QP can send, or the local buffer of an
 *	atomic differs in size from the operand.
 * @SHCA_SYND_WQE_ADDRESS: The WQE's address vector names a source GID that the port does not
 *	have, or lacks the GRH that RoCE needs.
 * @SHCA_SYND_DOORBELL_RECORD: A doorbell record claims more posted WQEs than the queue can
 *	hold.
 * @SHCA_SYND_TAG_LIST: An operation on the tag-matching list is invalid, or the QP is not
 *	attached to a tag-matching SRQ.
 * @SHCA_SYND_INJECTED: A fault rule failed the work request.
 * @SHCA_SYND_LKEY_UNKNOWN: No memory region has this local key.
 * @SHCA_SYND_LKEY_PD: The local key belongs to another protection domain.
 * @SHCA_SYND_LKEY_RIGHTS: The local key does not allow this access.
 * @SHCA_SYND_LKEY_BOUNDS: The buffer is not wholly inside the local key.
 * @SHCA_SYND_LKEY_FIXED: A work request tried to bind, configure or invalidate a key that
 *	cannot be changed, or that is not in the QP's protection domain.
 * @SHCA_SYND_LKEY_UPDATE: A bind or UMR is not valid in the key's current state, or its list of
 *	entries does not fit the key.
 * @SHCA_SYND_PSV_UNKNOWN: A WQE or a key names a protection signature value (PSV) that does not
 *	exist in its protection domain.
 * @SHCA_SYND_BAD_SIGNATURE: The signature of a block is wrong. The transfer continues.
 * @SHCA_SYND_RKEY_UNKNOWN: No memory region has this remote key.
 * @SHCA_SYND_RKEY_PD: The remote key belongs to another protection domain, or to a memory
 *	window that is bound to another QP.
 * @SHCA_SYND_RKEY_RIGHTS: The remote key does not allow this access.
 * @SHCA_SYND_RKEY_BOUNDS: The range is not wholly inside the remote key.
 * @SHCA_SYND_RKEY_FIXED: A send with invalidate names a key that a peer may not invalidate.
 * @SHCA_SYND_PAGE_FAULT: A page of an on-demand paging MR or of a dma-buf is not present yet. The
 *	operation is retried, except that an incoming UC or UD packet is dropped.
 * @SHCA_SYND_KEY_BUSY: A key could not be changed because it was being accessed, or other
 *	writers kept changing the value that an atomic was to update. The operation is retried.
 * @SHCA_SYND_RECV_TOO_SHORT: The message is longer than the posted receive.
 * @SHCA_SYND_RECV_EMPTY: A message arrived and no receive was posted.
 * @SHCA_SYND_QP_RIGHTS: The access flags of the responder's QP forbid the operation, or its
 *	max_dest_rd_atomic is 0.
 * @SHCA_SYND_ATOMIC_ALIGN: The target of an atomic is not aligned to its size.
 * @SHCA_SYND_PACKET_LENGTH: A packet's length does not agree with the responder's path MTU, or
 *	with the length given at the start of the message.
 * @SHCA_SYND_PACKET_ORDER: A packet continues a message that has not started, or starts a
 *	message before the previous message has ended.
 * @SHCA_SYND_SRQ_ERROR: The shared receive queue is in the error state.
 * @SHCA_SYND_XRC_SRQ: The target's XRC domain has no SRQ with the requested number.
 * @SHCA_SYND_DC_KEY: The packet's DC access key does not match the key of the DC target.
 * @SHCA_SYND_DC_BUSY: The DC target has reached its limit of unfinished messages. The initiator
 *	retries.
 * @SHCA_SYND_RD_ATOMIC_DEPTH: The requester had more READs and atomics outstanding than the
 *	responder's max_dest_rd_atomic allows. Lower the requester's max_rd_atomic to that value.
 * @SHCA_SYND_RETRY_EXCEEDED: The requester used up its retries on ACK timeouts or sequence
 *	errors. Earlier reasons for dropped packets usually show the cause.
 * @SHCA_SYND_RNR_EXCEEDED: The requester used up its RNR retries, and the responder still had
 *	no receive.
 * @SHCA_SYND_NAK_INVALID: The responder refused the request as invalid.
 * @SHCA_SYND_NAK_ACCESS: The responder refused access to its memory.
 * @SHCA_SYND_NAK_OPERATION: The responder had a local error, such as a bad receive WQE.
 * @SHCA_SYND_BAD_RESPONSE: The length or MTU of a READ response does not match the request.
 * @SHCA_SYND_NO_ROUTE: No port has the destination LID, a switch has no route to that LID, the
 *	IP stack has no route between the two addresses, or a RoCE v1 path lacks its interface or
 *	MAC address.
 * @SHCA_SYND_NO_QP: The destination adapter has no QP with the requested number.
 * @SHCA_SYND_QP_STATE: The destination QP is in a state that cannot receive.
 * @SHCA_SYND_WRONG_SERVICE: The sending QP and the destination QP have different QP types.
 * @SHCA_SYND_WRONG_SOURCE: The destination QP is connected to an address other than the
 *	sender's, or its GID is of the other RoCE version.
 * @SHCA_SYND_WRONG_GID: The destination port does not have the packet's destination GID.
 * @SHCA_SYND_WRONG_PKEY: The packet's P_Key does not match the P_Key of the destination QP.
 * @SHCA_SYND_WRONG_QKEY: The packet's Q_Key does not match the Q_Key of the destination QP.
 * @SHCA_SYND_PSN_AHEAD: The PSN is later than the responder expects.
 * @SHCA_SYND_PSN_DUPLICATE: The PSN is earlier than the responder expects.
 * @SHCA_SYND_STRAY_REPLY: An ACK, NAK or response does not match any outstanding request.
 * @SHCA_SYND_LINK_DOWN: A port on the packet's path is not active.
 * @SHCA_SYND_WRONG_LID: A switch forwarded a packet to a port that does not have the
 *	destination LID.
 * @SHCA_SYND_WRONG_PORT: The destination QP is on the adapter's other port.
 * @SHCA_SYND_NO_MEMBER: No QP is attached to the group of a multicast packet. This reason is
 *	only counted.
 * @SHCA_SYND_DROPPED: A fault rule dropped the packet, or had no space left to delay it.
 * @SHCA_SYND_CORRUPTED: A fault rule changed one bit of the packet's payload.
 * @SHCA_SYND_MALFORMED: A packet from the network has an unknown opcode, an invalid header or
 *	an invalid length.
 * @SHCA_SYND_WRONG_ICRC: A packet from the network has a wrong ICRC, so it was damaged or
 *	truncated.
 * @SHCA_SYND_LINK_MTU: A packet is too long for the network interface or the route.
 * @SHCA_SYND_LINK_OVERRUN: A RoCE port or a cable dropped a packet because its queue was full or
 *	memory ran out.
 * @SHCA_SYND_ROUTING_LOOP: The forwarding tables send a packet in a circle.
 * @SHCA_SYND_NO_VL: An SL-to-VL table maps the packet's service level to a virtual lane that
 *	carries no data.
 * @SHCA_SYND_BIT_ERROR: A cable that has a bit error rate damaged the packet.
 * @SHCA_SYND_WRONG_ALT_PATH: A packet asked an armed QP to migrate, but did not come by that QP's
 *	alternate path.
 * @SHCA_SYND_CQ_OVERRUN: A completion was lost because its CQ was full.
 * @SHCA_SYND_CQ_BROKEN: A QP failed because it could not write a completion to an overrun CQ.
 * @SHCA_SYND_MAD_MALFORMED: A MAD was dropped because its size, version, class or route is
 *	invalid.
 * @SHCA_SYND_MAD_REFUSED: A management agent refused a MAD, or the agent's reply was never
 *	acknowledged.
 * @SHCA_SYND_WRONG_MKEY: A subnet management packet lacks the port's M_Key.
 * @SHCA_SYND_NO_SM: rdma_cm or another user of the subnet administrator needs a subnet manager,
 *	and none is running. Start opensm with the GUID of an shca port.
 * @SHCA_SYND_MEMIC_ACCESS: A program accessed an operation address of device memory in a way
 *	that the operation does not define, and got SIGBUS.
 * @SHCA_SYND_DOORBELL_ACCESS: A program accessed the UAR of a QP without a doorbell record in a
 *	way that is no doorbell of such a QP. If the access was no plain store, the program got
 *	SIGBUS.
 * @SHCA_SYND_DC_ABANDONED: A DC initiator did not finish the message that was using this
 *	receive. Hardware reports the same number, which UCX recognizes and ignores.
 * @SHCA_SYND_CMD_OPCODE: The device has no such command.
 * @SHCA_SYND_CMD_IN_LENGTH: The input mailbox is too short or too long for the
 *	command.
 * @SHCA_SYND_CMD_OUT_LENGTH: The output mailbox is too short for the reply.
 * @SHCA_SYND_CMD_FIELD: A field holds a value outside its range.
 * @SHCA_SYND_CMD_UNSUPPORTED: A field asks for a feature that the device lacks.
 * @SHCA_SYND_CMD_NO_OBJECT: The context has no object with the given number.
 * @SHCA_SYND_CMD_BUSY: Other objects still use the object.
 * @SHCA_SYND_CMD_QP_STATE: The command is not valid in the QP's current state.
 * @SHCA_SYND_CMD_LIMIT: The adapter or the user has reached the limit for this type of object.
 * @SHCA_SYND_CMD_NO_MEMORY: Kernel memory ran out.
 * @SHCA_SYND_CMD_UMEM_RANGE: A ring, doorbell record or key is misaligned in its umem, or
 *	extends past the end of the umem.
 * @SHCA_SYND_CMD_UMEM_READ_ONLY: The device would have to write to a umem that is read-only.
 * @SHCA_SYND_CMD_METHOD: The command cannot be issued by this DEVX call.
 * @SHCA_SYND_CMD_HANDLE: The command and the handle refer to different objects.
 * @SHCA_SYND_CMD_UID: The command's context (its uid) was opened without a privilege that the
 *	command needs.
 * @SHCA_SYND_CMD_PHYSICAL: The command names memory by physical addresses.
 * @SHCA_SYND_CMD_EXISTS: An object with the same identifying fields already exists.
 * @SHCA_SYND_CMD_STATE: The object is not in the state that the command needs.
 * @SHCA_SYND_CMD_INJECTED: A fault rule failed the command.
 * @SHCA_SYND_VERB_INVALID: An argument of a verb is outside its range.
 * @SHCA_SYND_VERB_UNSUPPORTED: A verb asks for a feature that the device lacks.
 * @SHCA_SYND_VERB_PIN: Memory could not be pinned, because it is not mapped, is not writable,
 *	or would exceed RLIMIT_MEMLOCK.
 * @SHCA_SYND_BUFFER_CHANGED: The program changed a send buffer before the WR completed. An
 *	adapter reads the buffer at any time until then, so the peer can get old data, new data
 *	or a mixture. Wait for the completion, or use IBV_SEND_INLINE.
 * @SHCA_SYND_BUFFER_UNMAPPED: The program unmapped or discarded the buffer of a WR before
 *	the WR completed. The adapter still uses the old pages, which the program no longer sees.
 *	Wait for the completion before you free the buffer.
 * @SHCA_SYND_MISSING_FENCE: A WR depends on an earlier READ or atomic that has not
 *	completed. An adapter starts later WRs without waiting for the response. Set
 *	IBV_SEND_FENCE on the later WR if both are on one QP, or wait for the earlier completion.
 * @SHCA_SYND_STALE_REGION: A request used an MR whose pages are no longer the pages at its
 *	address. An MR keeps its pages after munmap(), mremap() or madvise(), so the adapter and
 *	the program see different data. Deregister the MR when its memory is released, and remove
 *	it from any registration cache.
 * @SHCA_SYND_KEY_IN_USE: The program destroyed an MR or a memory window that a WR still
 *	needed. The WR fails unless the adapter happens to be faster. Wait for the completion, or
 *	destroy the QP first.
 * @SHCA_SYND_AH_IN_USE: The program destroyed an address handle before a WR that uses it
 *	had completed. libmlx5 copies the address into the WQE, but other providers read the
 *	handle later. Wait for the completion first.
 * @SHCA_SYND_PSN_MISMATCH: A QP's sq_psn is not its peer's rq_psn. If the PSN is behind, the
 *	peer takes requests for duplicates, so they can succeed although no data arrives.
 *	Otherwise they fail with IBV_WC_RETRY_EXC_ERR. Send each QP's sq_psn to its peer, and use
 *	it there as rq_psn.
 * @SHCA_SYND_MTU_MISMATCH: The two ends of a connection have different values of path_mtu.
 *	Messages work until one is longer than the smaller MTU. Exchange the values, and use the
 *	smaller one at both ends.
 * @SHCA_SYND_DEPTH_MISMATCH: A QP's max_rd_atomic is greater than its peer's
 *	max_dest_rd_atomic. The connection fails as soon as enough READs or atomics overlap.
 *	Exchange the values, and lower max_rd_atomic.
 * @SHCA_SYND_PKEY_MISMATCH: The P_Keys of the two ends of a connection do not match, so
 *	each end drops the other's packets. Look up the pkey_index of the same partition at each
 *	end. At least one end must be a full member.
 * @SHCA_SYND_PEER_MISMATCH: A QP sends to a peer that is connected to another QP or
 *	address, so no acknowledgment comes back. Check dest_qp_num and ah_attr at the peer.
 * @SHCA_SYND_UNSIGNALLED_QUEUE: A send queue is full of unsignalled WRs. Only a polled
 *	completion frees space in the queue, so the QP can never send again. Set
 *	IBV_SEND_SIGNALED at least once in every max_send_wr WRs.
 * @SHCA_SYND_NOT_ON_CARD: The program did something that the verbs standard allows and shca
 *	carries out, but that a ConnectX refuses or treats differently. Do not depend on it.
 * @SHCA_SYND_UNCHECKED: A process of the command opened an adapter with other credentials
 *	than those of the check, so the process was not checked. Run the check as the same user
 *	as the process, or as root.
 * @SHCA_SYND_OVERLAPPING_WRITES: Two WRs in flight write to the same local memory, so its
 *	contents are undefined. Benchmarks do this on purpose. Otherwise, give each WR its own
 *	buffer.
 * @SHCA_SYND_SMALL_CQ: More WRs can complete into a CQ than the CQ holds. If the program
 *	polls too late, the CQ overruns and its QPs fail. Make the CQ as large as the sum of its
 *	queues, or limit the WRs in flight.
 * @SHCA_SYND_RECEIVE_LOST_KEY: The program destroyed an MR that a posted receive uses. That
 *	is harmless only if no more messages arrive. Destroy the QP, or move it to ERR, before
 *	the MR.
 * @SHCA_SYND_OBJECTS_LEFT: The program closed a context or exited without destroying its
 *	objects. The kernel destroys them, but the same omission is a leak in a program that
 *	keeps running.
 * @SHCA_SYND_UNPOLLED: The program closed a context or exited with completions still in a
 *	CQ. Any error among them went unnoticed. Poll the CQ until every WR has completed.
 * @SHCA_SYND_CALL_REFUSED: libibverbs, libmlx5 or the RDMA core refused a call before shca
 *	saw it. This reason is recorded only under shcactl check.
 *
 * A number never changes its meaning. Numbers below 0x100 come from the data path. Numbers from
 * 0x100 mean that the device refused a command. Numbers from 0x200 mean that the driver refused a
 * verb before it issued any command. Numbers from 0x300 occur only under shcactl check. A
 * completion carries an enum shca_vendor_err, not a syndrome.
 */
enum shca_syndrome {
	SHCA_SYND_NONE			= 0x000,
	SHCA_SYND_FLUSHED		= 0x001,
	SHCA_SYND_WQE_OPCODE		= 0x002,
	SHCA_SYND_WQE_FORMAT		= 0x003,
	SHCA_SYND_WQE_LENGTH		= 0x004,
	SHCA_SYND_WQE_ADDRESS		= 0x005,
	SHCA_SYND_DOORBELL_RECORD	= 0x006,
	SHCA_SYND_TAG_LIST		= 0x007,
	SHCA_SYND_INJECTED		= 0x008,

	SHCA_SYND_LKEY_UNKNOWN		= 0x010,
	SHCA_SYND_LKEY_PD		= 0x011,
	SHCA_SYND_LKEY_RIGHTS		= 0x012,
	SHCA_SYND_LKEY_BOUNDS		= 0x013,
	SHCA_SYND_LKEY_FIXED		= 0x014,
	SHCA_SYND_LKEY_UPDATE		= 0x015,
	SHCA_SYND_PSV_UNKNOWN		= 0x016,
	SHCA_SYND_BAD_SIGNATURE		= 0x017,
	SHCA_SYND_RKEY_UNKNOWN		= 0x018,
	SHCA_SYND_RKEY_PD		= 0x019,
	SHCA_SYND_RKEY_RIGHTS		= 0x01a,
	SHCA_SYND_RKEY_BOUNDS		= 0x01b,
	SHCA_SYND_RKEY_FIXED		= 0x01c,
	SHCA_SYND_PAGE_FAULT		= 0x01e,
	SHCA_SYND_KEY_BUSY		= 0x01f,

	SHCA_SYND_RECV_TOO_SHORT	= 0x020,
	SHCA_SYND_RECV_EMPTY		= 0x021,
	SHCA_SYND_QP_RIGHTS		= 0x022,
	SHCA_SYND_ATOMIC_ALIGN		= 0x023,
	SHCA_SYND_PACKET_LENGTH		= 0x024,
	SHCA_SYND_PACKET_ORDER		= 0x025,
	SHCA_SYND_SRQ_ERROR		= 0x026,
	SHCA_SYND_XRC_SRQ		= 0x027,
	SHCA_SYND_DC_KEY		= 0x028,
	SHCA_SYND_DC_BUSY		= 0x029,
	SHCA_SYND_RD_ATOMIC_DEPTH	= 0x02a,

	SHCA_SYND_RETRY_EXCEEDED	= 0x030,
	SHCA_SYND_RNR_EXCEEDED		= 0x031,
	SHCA_SYND_NAK_INVALID		= 0x032,
	SHCA_SYND_NAK_ACCESS		= 0x033,
	SHCA_SYND_NAK_OPERATION		= 0x034,
	SHCA_SYND_BAD_RESPONSE		= 0x035,

	SHCA_SYND_NO_ROUTE		= 0x040,
	SHCA_SYND_NO_QP			= 0x041,
	SHCA_SYND_QP_STATE		= 0x042,
	SHCA_SYND_WRONG_SERVICE		= 0x043,
	SHCA_SYND_WRONG_SOURCE		= 0x044,
	SHCA_SYND_WRONG_GID		= 0x045,
	SHCA_SYND_WRONG_PKEY		= 0x046,
	SHCA_SYND_WRONG_QKEY		= 0x047,
	SHCA_SYND_PSN_AHEAD		= 0x048,
	SHCA_SYND_PSN_DUPLICATE		= 0x049,
	SHCA_SYND_STRAY_REPLY		= 0x04a,
	SHCA_SYND_LINK_DOWN		= 0x04b,
	SHCA_SYND_WRONG_LID		= 0x04c,
	SHCA_SYND_WRONG_PORT		= 0x04d,
	SHCA_SYND_NO_MEMBER		= 0x04e,
	SHCA_SYND_DROPPED		= 0x04f,
	SHCA_SYND_CORRUPTED		= 0x050,
	SHCA_SYND_MALFORMED		= 0x051,
	SHCA_SYND_WRONG_ICRC		= 0x052,
	SHCA_SYND_LINK_MTU		= 0x053,
	SHCA_SYND_LINK_OVERRUN		= 0x054,
	SHCA_SYND_ROUTING_LOOP		= 0x055,
	SHCA_SYND_NO_VL			= 0x056,
	SHCA_SYND_BIT_ERROR		= 0x057,
	SHCA_SYND_WRONG_ALT_PATH	= 0x058,

	SHCA_SYND_CQ_OVERRUN		= 0x060,
	SHCA_SYND_CQ_BROKEN		= 0x061,

	SHCA_SYND_MAD_MALFORMED		= 0x070,
	SHCA_SYND_MAD_REFUSED		= 0x071,
	SHCA_SYND_WRONG_MKEY		= 0x072,
	SHCA_SYND_NO_SM			= 0x073,

	SHCA_SYND_MEMIC_ACCESS		= 0x080,
	SHCA_SYND_DOORBELL_ACCESS	= 0x082,

	SHCA_SYND_DC_ABANDONED		= 0x099,

	SHCA_SYND_CMD_OPCODE		= 0x100,
	SHCA_SYND_CMD_IN_LENGTH		= 0x101,
	SHCA_SYND_CMD_OUT_LENGTH	= 0x102,
	SHCA_SYND_CMD_FIELD		= 0x103,
	SHCA_SYND_CMD_UNSUPPORTED	= 0x104,
	SHCA_SYND_CMD_NO_OBJECT		= 0x105,
	SHCA_SYND_CMD_BUSY		= 0x106,
	SHCA_SYND_CMD_QP_STATE		= 0x107,
	SHCA_SYND_CMD_LIMIT		= 0x108,
	SHCA_SYND_CMD_NO_MEMORY		= 0x109,
	SHCA_SYND_CMD_UMEM_RANGE	= 0x10a,
	SHCA_SYND_CMD_UMEM_READ_ONLY	= 0x10b,
	SHCA_SYND_CMD_METHOD		= 0x10c,
	SHCA_SYND_CMD_HANDLE		= 0x10d,
	SHCA_SYND_CMD_UID		= 0x10e,
	SHCA_SYND_CMD_PHYSICAL		= 0x10f,
	SHCA_SYND_CMD_EXISTS		= 0x110,
	SHCA_SYND_CMD_STATE		= 0x111,
	SHCA_SYND_CMD_INJECTED		= 0x112,

	SHCA_SYND_VERB_INVALID		= 0x200,
	SHCA_SYND_VERB_UNSUPPORTED	= 0x201,
	SHCA_SYND_VERB_PIN		= 0x202,

	SHCA_SYND_BUFFER_CHANGED	= 0x300,
	SHCA_SYND_BUFFER_UNMAPPED	= 0x301,
	SHCA_SYND_MISSING_FENCE		= 0x302,
	SHCA_SYND_STALE_REGION		= 0x303,
	SHCA_SYND_KEY_IN_USE		= 0x304,
	SHCA_SYND_AH_IN_USE		= 0x305,
	SHCA_SYND_PSN_MISMATCH		= 0x306,
	SHCA_SYND_MTU_MISMATCH		= 0x307,
	SHCA_SYND_DEPTH_MISMATCH	= 0x308,
	SHCA_SYND_PKEY_MISMATCH		= 0x309,
	SHCA_SYND_PEER_MISMATCH		= 0x30a,
	SHCA_SYND_UNSIGNALLED_QUEUE	= 0x30b,
	SHCA_SYND_NOT_ON_CARD		= 0x30c,
	SHCA_SYND_UNCHECKED		= 0x30d,
	SHCA_SYND_OVERLAPPING_WRITES	= 0x30e,
	SHCA_SYND_SMALL_CQ		= 0x30f,
	SHCA_SYND_RECEIVE_LOST_KEY	= 0x310,
	SHCA_SYND_OBJECTS_LEFT		= 0x311,
	SHCA_SYND_UNPOLLED		= 0x312,
	SHCA_SYND_CALL_REFUSED		= 0x313,
};

/**
 * enum shca_vendor_err - the ``vendor_err`` of an error completion, as a ConnectX reports it
 * @SHCA_VENDOR_ERR_UNKNOWN: Bad response or local access error. shca reports 0 for these statuses,
 *	because the byte that a ConnectX reports is not known.
 * @SHCA_VENDOR_ERR_RECV_LKEY: Local protection error. The lkey of a receive is not valid.
 * @SHCA_VENDOR_ERR_LOCAL_WRITE: Local protection error. The lkey does not allow local writes, or
 *	the buffer of a receive is not wholly inside its lkey.
 * @SHCA_VENDOR_ERR_SEND_DMA: Local protection error on a send, usually seen with a buffer in GPU
 *	memory. shca never reports this byte.
 * @SHCA_VENDOR_ERR_SEND_LKEY: Local protection error. The lkey of a WR on the send queue is not
 *	valid.
 * @SHCA_VENDOR_ERR_SEND_BOUNDS: Local protection error. The buffer of a WR on the send queue is not
 *	wholly inside its lkey.
 * @SHCA_VENDOR_ERR_WQE: Local QP operation error, or local length error on a send. The adapter
 *	cannot execute the WQE as it is written.
 * @SHCA_VENDOR_ERR_BIND: Memory window bind error. A bind, a fast registration or an invalidation
 *	failed.
 * @SHCA_VENDOR_ERR_RETRY: Transport retry counter exceeded. The responder did not acknowledge the
 *	request.
 * @SHCA_VENDOR_ERR_RNR_RETRY: RNR retry counter exceeded. The responder had no receive posted.
 * @SHCA_VENDOR_ERR_REMOTE_ACCESS: Remote access error. The responder refused the rkey or the
 *	address range.
 * @SHCA_VENDOR_ERR_REMOTE_OP: Remote operation error. The responder could not complete a valid
 *	request.
 * @SHCA_VENDOR_ERR_INVALID_REQUEST: Remote invalid request error. The responder refused the request
 *	as invalid.
 * @SHCA_VENDOR_ERR_PACKET_LENGTH: Local length error at the responder. A packet has the wrong
 *	length.
 * @SHCA_VENDOR_ERR_PAGE_FAULT: Remote aborted error. A page fault interrupted a receive. shca never
 *	reports this byte.
 * @SHCA_VENDOR_ERR_ABORTED: Remote aborted error. The sender abandoned a message that it had begun.
 * @SHCA_VENDOR_ERR_RECV_LENGTH: Local length error. The message is longer than the posted receive.
 * @SHCA_VENDOR_ERR_FLUSH_FIRST: Work request flushed. A ConnectX can report this byte for the WR at
 *	the head of the send queue. shca never reports this byte.
 * @SHCA_VENDOR_ERR_FLUSH: Work request flushed. The QP is in an error state, so look for an earlier
 *	error.
 *
 * These bytes come from public logs of ConnectX adapters. Several syndromes can share one byte.
 */
enum shca_vendor_err {
	SHCA_VENDOR_ERR_UNKNOWN		= 0x00,
	SHCA_VENDOR_ERR_RECV_LKEY	= 0x32,
	SHCA_VENDOR_ERR_LOCAL_WRITE	= 0x33,
	SHCA_VENDOR_ERR_SEND_DMA	= 0x51,
	SHCA_VENDOR_ERR_SEND_LKEY	= 0x52,
	SHCA_VENDOR_ERR_SEND_BOUNDS	= 0x53,
	SHCA_VENDOR_ERR_WQE		= 0x68,
	SHCA_VENDOR_ERR_BIND		= 0x78,
	SHCA_VENDOR_ERR_RETRY		= 0x81,
	SHCA_VENDOR_ERR_RNR_RETRY	= 0x87,
	SHCA_VENDOR_ERR_REMOTE_ACCESS	= 0x88,
	SHCA_VENDOR_ERR_REMOTE_OP	= 0x89,
	SHCA_VENDOR_ERR_INVALID_REQUEST	= 0x8a,
	SHCA_VENDOR_ERR_PACKET_LENGTH	= 0x8e,
	SHCA_VENDOR_ERR_PAGE_FAULT	= 0x93,
	SHCA_VENDOR_ERR_ABORTED		= 0x99,
	SHCA_VENDOR_ERR_RECV_LENGTH	= 0xd7,
	SHCA_VENDOR_ERR_FLUSH_FIRST	= 0xf5,
	SHCA_VENDOR_ERR_FLUSH		= 0xf9,
};

/* The vendor class of the MAD agent that runs on every port. The OUI is locally administered. */
#define SHCA_MAD_CLASS		0x35
#define SHCA_MAD_CLASS_VERSION	1
#define SHCA_MAD_OUI		0x025348

/*
 * A Get of this attribute returns a struct shca_mad_table by RMPP. The attribute modifier is the
 * maximum number of objects to list, where 0 means SHCA_MAD_MAX_OBJECTS.
 */
#define SHCA_MAD_ATTR_OBJECTS	0x0010
#define SHCA_MAD_MAX_OBJECTS	16384

/* While a port is sending this many replies, it answers new requests with the busy status. */
#define SHCA_MAD_MAX_REPLIES	8

enum shca_mad_type {
	SHCA_MAD_TYPE_UCTX		= 1,
	SHCA_MAD_TYPE_UAR		= 2,
	SHCA_MAD_TYPE_PD		= 3,
	SHCA_MAD_TYPE_UMEM		= 4,
	SHCA_MAD_TYPE_MKEY		= 5,
	SHCA_MAD_TYPE_CQ		= 6,
	SHCA_MAD_TYPE_SRQ		= 7,
	SHCA_MAD_TYPE_QP		= 8,
	SHCA_MAD_TYPE_XRC_SRQ		= 9,
	SHCA_MAD_TYPE_XRQ		= 10,
	SHCA_MAD_TYPE_DCT		= 11,
	SHCA_MAD_TYPE_XRCD		= 12,
	SHCA_MAD_TYPE_RESERVED_QPN	= 13,
	SHCA_MAD_TYPE_MCG		= 14,
	SHCA_MAD_TYPE_Q_COUNTER		= 15,
	SHCA_MAD_TYPE_TRANSPORT_DOMAIN	= 16,
	SHCA_MAD_TYPE_TIS		= 17,
	SHCA_MAD_TYPE_SQ		= 18,
	SHCA_MAD_TYPE_RQ		= 19,
	SHCA_MAD_TYPE_RQT		= 20,
	SHCA_MAD_TYPE_TIR		= 21,
	SHCA_MAD_TYPE_FLOW_TABLE	= 22,
	SHCA_MAD_TYPE_FLOW_GROUP	= 23,
	SHCA_MAD_TYPE_FLOW_ENTRY	= 24,
	SHCA_MAD_TYPE_FLOW_COUNTER	= 25,
	SHCA_MAD_TYPE_REFORMAT		= 26,
	SHCA_MAD_TYPE_MODIFY_HEADER	= 27,
	SHCA_MAD_TYPE_SCHED_ELEMENT	= 28,
	SHCA_MAD_TYPE_VXLAN_PORT	= 29,
	SHCA_MAD_TYPE_L2_ENTRY		= 30,
	SHCA_MAD_TYPE_PSV		= 31,
	SHCA_MAD_TYPE_MEMIC		= 32,
	SHCA_MAD_TYPE_FLOW		= 33,
	SHCA_MAD_TYPE_RATE_LIMIT	= 34,
};

/* OVERRUN is a state of a CQ, and RESET to ERR are states of a QP. Other objects report NONE. */
enum shca_mad_state {
	SHCA_MAD_STATE_NONE		= 0,
	SHCA_MAD_STATE_RESET		= 1,
	SHCA_MAD_STATE_INIT		= 2,
	SHCA_MAD_STATE_RTR		= 3,
	SHCA_MAD_STATE_RTS		= 4,
	SHCA_MAD_STATE_SQD		= 5,
	SHCA_MAD_STATE_SQE		= 6,
	SHCA_MAD_STATE_ERR		= 7,
	SHCA_MAD_STATE_OVERRUN		= 8,
};

/**
 * struct shca_mad_object - one object in a struct shca_mad_table
 * @number: the object's number; 0 for a memory key, whose number would reveal most of the key
 * @type: an enum shca_mad_type
 * @state: an enum shca_mad_state
 * @reserved: zero
 */
struct shca_mad_object {
	__be32 number;
	__u8 type;
	__u8 state;
	__u8 reserved[2];
};

/**
 * struct shca_mad_table - a snapshot of an adapter's objects
 * @node_guid: the adapter's node GUID
 * @total: the number of objects that the adapter has
 * @count: the number of entries in @objects; less than @total if the table was truncated
 * @objects: the objects, grouped by type and ordered by number
 */
struct shca_mad_table {
	__be64 node_guid;
	__be32 total;
	__be32 count;
	struct shca_mad_object objects[];
};

/*
 * The rest of this file serves the methods in shca_user_ioctl_cmds.h. Each request and response
 * begins with a comp_mask, for which this version defines no bits, and ends with reserved bytes.
 * Both fields must be zero in a request, and are zero in a response.
 */

enum shca_descriptor_kind {
	SHCA_DESCRIPTOR_QP,
	SHCA_DESCRIPTOR_SQ,
	SHCA_DESCRIPTOR_RQ,
	SHCA_DESCRIPTOR_CQ,
	SHCA_NUM_DESCRIPTOR_KINDS
};

/**
 * struct shca_descriptor - the state of a queue, which a program can map read-only
 * @number: the number of the QP or CQ; 0 after the QP or CQ has been destroyed
 * @producer: the queue's producer index; for SHCA_DESCRIPTOR_QP, the PSN of the oldest
 *	unacknowledged packet, or the next PSN to send if there is no such packet
 * @consumer: the queue's consumer index; for SHCA_DESCRIPTOR_QP, the next PSN expected
 * @size: the number of entries in the ring; for a send queue, the number of 64-byte WQEBBs
 * @reason: the enum shca_syndrome of the queue's latest failure
 * @state: the QP's enum ibv_qp_state; for a CQ, 1 if the CQ has overrun and otherwise 0
 * @reserved: zero
 *
 * The indices of send and receive queues have 16 bits. PSNs and the indices of a CQ have 24 bits.
 * An index that the program advances shows the value that the device last read.
 */
struct shca_descriptor {
	__u32 number;
	__u32 producer;
	__u32 consumer;
	__u32 size;
	__u16 reason;
	__u8 state;
	__u8 reserved[13];
};

/*
 * An mmap offset consists of a command and an index. The offsets that libmlx5 uses have
 * command 0. Bit 12 is not part of either field, and must be zero.
 */
#define SHCA_MMAP_COMMAND_SHIFT	44
#define SHCA_MMAP_MAX_COMMAND	0xffU
#define SHCA_MMAP_INDEX_SHIFT	13
#define SHCA_MMAP_MAX_INDEX	0x7fffffffU

enum shca_mmap_command {
	/* Maps a block of descriptors. Add an enum shca_descriptor_kind to this value. */
	SHCA_MMAP_DESCRIPTORS = 1,
};

/* Returns a nonzero mmap offset, or 0 if @command or @index is out of range. */
static inline __u64 shca_mmap_encode(__u32 command, __u32 index)
{
	if (!command || command > SHCA_MMAP_MAX_COMMAND || index > SHCA_MMAP_MAX_INDEX)
		return 0;
	return (__u64)command << SHCA_MMAP_COMMAND_SHIFT | (__u64)index << SHCA_MMAP_INDEX_SHIFT;
}

static inline __u32 shca_mmap_index(__u64 offset)
{
	return offset >> SHCA_MMAP_INDEX_SHIFT & SHCA_MMAP_MAX_INDEX;
}

/* Returns the command in @offset, or 0 if shca_mmap_encode() cannot produce @offset. */
static inline __u32 shca_mmap_command(__u64 offset)
{
	__u32 command = offset >> SHCA_MMAP_COMMAND_SHIFT & SHCA_MMAP_MAX_COMMAND;

	return shca_mmap_encode(command, shca_mmap_index(offset)) == offset ? command : 0;
}

/* The request of a method that has no arguments */
struct shca_plain_req {
	__aligned_u64 comp_mask;
	__u8 reserved[8];
};

struct shca_negotiate_req {
	__aligned_u64 comp_mask;
	__u16 version;
	__u8 reserved[6];
};

/**
 * struct shca_negotiate_resp - the ABI version and descriptor layout that the context now uses
 * @comp_mask: zero
 * @block_size: the size in bytes of a block of descriptors, which is the length to map
 * @version: shca_abi_common() of the program's version and the module's version
 * @stride: the bytes from one descriptor to the next, indexed by enum shca_descriptor_kind
 * @per_block: the number of descriptors in a block, indexed by enum shca_descriptor_kind
 * @reserved: zero
 */
struct shca_negotiate_resp {
	__aligned_u64 comp_mask;
	__u32 block_size;
	__u16 version;
	__u16 stride[SHCA_NUM_DESCRIPTOR_KINDS];
	__u16 per_block[SHCA_NUM_DESCRIPTOR_KINDS];
	__u8 reserved[10];
};

/* To watch a QP, set @qpn. To watch a CQ, leave @qpn 0 and pass the CQ's handle. */
struct shca_watch_req {
	__aligned_u64 comp_mask;
	__u32 qpn;
	__u8 reserved[4];
};

/*
 * The descriptor is number @entry in the block whose mmap index is @block. A QP has three
 * descriptors (QP, SQ and RQ), which have the same @block and @entry but different mmap commands.
 */
struct shca_watch_resp {
	__aligned_u64 comp_mask;
	__u32 block;
	__u32 entry;
	__u8 reserved[8];
};

/**
 * enum shca_qp_flags - when and where a QP's send WRs run
 * @SHCA_QP_DEFERRED: WRs never run in the posting thread, and first wait for the QP's delay.
 * @SHCA_QP_STEPPED: WRs run only when SHCA_METHOD_STEP releases them.
 * @SHCA_QP_PROXY: WRs run on the kernel thread shca-proxyN, where N is the QP number modulo
 *	SHCA_NUM_PROXIES.
 * @SHCA_QP_LOW_LATENCY: A kernel thread runs this QP's WRs before it runs a user program's QP
 *	that lacks this flag. Both QPs must have the same proxy thread, or none.
 */
enum shca_qp_flags {
	SHCA_QP_DEFERRED	= 1 << 0,
	SHCA_QP_STEPPED		= 1 << 1,
	SHCA_QP_PROXY		= 1 << 2,
	SHCA_QP_LOW_LATENCY	= 1 << 3,
};

#define SHCA_NUM_PROXIES	4
#define SHCA_MAX_DELAY_US	10000000

struct shca_qp_flags_req {
	__aligned_u64 comp_mask;
	__u32 qpn;
	__u32 flags;
	__u32 delay_us;
	__u8 reserved[4];
};

struct shca_step_req {
	__aligned_u64 comp_mask;
	__u32 qpn;
	__u32 count;
	__u8 reserved[8];
};

/**
 * struct shca_caller_req - names the code that posts to a QP, for the findings of a check
 * @comp_mask: must be 0
 * @caller: the return address of the call that posts. It applies to all later doorbells of the QP.
 * @qpn: the number of the QP
 * @reserved: must be 0
 */
struct shca_caller_req {
	__aligned_u64 comp_mask;
	__aligned_u64 caller;
	__u32 qpn;
	__u8 reserved[4];
};

/**
 * struct shca_report_req - a reason that only user space can detect, for the caller's check
 * @comp_mask: must be 0
 * @caller: the return address of the call that the reason is about, or 0
 * @qpn: the number of the QP that the reason is about, or 0
 * @syndrome: SHCA_SYND_AH_IN_USE, SHCA_SYND_UNSIGNALLED_QUEUE, SHCA_SYND_SMALL_CQ or
 *	SHCA_SYND_CALL_REFUSED
 * @sentence: what the program did, in printable ASCII that ends with a NUL
 * @reserved: must be 0
 */
struct shca_report_req {
	__aligned_u64 comp_mask;
	__aligned_u64 caller;
	__u32 qpn;
	__u32 syndrome;
	char sentence[200];
	__u8 reserved[8];
};

enum shca_queue {
	SHCA_SEND_QUEUE		= 1,
	SHCA_RECEIVE_QUEUE	= 2,
};

struct shca_flush_req {
	__aligned_u64 comp_mask;
	__u32 qpn;
	__u32 queue;
	__u8 reserved[8];
};

/**
 * enum shca_memory_type - how the device treats an MR
 * @SHCA_MEMORY_ORDINARY: The MR behaves as it was registered.
 * @SHCA_MEMORY_READ_ONLY: The device never writes to the MR, whatever the MR's access flags.
 * @SHCA_MEMORY_SPARSE: The MR is map_length bytes long, and repeats the first physical_length
 *	bytes of its buffer.
 * @SHCA_MEMORY_BYPASS: Addresses are not translated. This type is always refused, because only
 *	kernel consumers may use untranslated addresses.
 */
enum shca_memory_type {
	SHCA_MEMORY_ORDINARY,
	SHCA_MEMORY_READ_ONLY,
	SHCA_MEMORY_SPARSE,
	SHCA_MEMORY_BYPASS,
};

/* The physical_length of a sparse MR must be a multiple of this many bytes. */
#define SHCA_SPARSE_UNIT	64

/* @map_length and @physical_length must be 0 unless @type is SHCA_MEMORY_SPARSE. */
struct shca_memory_req {
	__aligned_u64 comp_mask;
	__aligned_u64 map_length;
	__aligned_u64 physical_length;
	__u32 type;
	__u8 reserved[4];
};

enum shca_post_mortem_flags {
	SHCA_POST_MORTEM_SRQ		= 1 << 0,
	SHCA_POST_MORTEM_LAST_WQE	= 1 << 1,
};

/**
 * struct shca_post_mortem - the record of a QP that was destroyed with unpolled completions
 * @comp_mask: zero
 * @qpn: the QP's number
 * @flags: SHCA_POST_MORTEM_SRQ if the QP had an SRQ, and SHCA_POST_MORTEM_LAST_WQE if the QP
 *	also raised the last-WQE-reached event
 * @srqn: the number of the QP's SRQ, if the QP had an SRQ
 * @sends: the number of unpolled send completions
 * @receives: the number of unpolled receive completions
 * @lost: the number of older post-mortems that were discarded since the previous read
 * @reserved: zero
 */
struct shca_post_mortem {
	__aligned_u64 comp_mask;
	__u32 qpn;
	__u32 flags;
	__u32 srqn;
	__u32 sends;
	__u32 receives;
	__u32 lost;
	__u8 reserved[8];
};

/* A static assertion for every version of C and C++: a false condition gives a negative size. */
#define SHCA_ASSERT(name, condition) \
	struct shca_asserted_##name { char holds[(condition) ? 1 : -1]; }
#define SHCA_ASSERT_SIZE(type, size)	SHCA_ASSERT(type, sizeof(struct type) == (size))
#define SHCA_ASSERT_AT(type, field, at) \
	SHCA_ASSERT(type##_##field, __builtin_offsetof(struct type, field) == (at))

/*
 * The structures must be the same for 32-bit and 64-bit programs. Each size below is the sum of
 * the sizes of the fields, which proves that the structure has no padding.
 */
SHCA_ASSERT_SIZE(shca_mad_object, 8);
SHCA_ASSERT_AT(shca_mad_table, objects, 16);
SHCA_ASSERT_SIZE(shca_descriptor, 32);
SHCA_ASSERT_AT(shca_descriptor, reason, 16);
SHCA_ASSERT_SIZE(shca_plain_req, 16);
SHCA_ASSERT_SIZE(shca_negotiate_req, 16);
SHCA_ASSERT_AT(shca_negotiate_req, version, 8);
SHCA_ASSERT_SIZE(shca_negotiate_resp, 40);
SHCA_ASSERT_AT(shca_negotiate_resp, version, 12);
SHCA_ASSERT_AT(shca_negotiate_resp, per_block, 22);
SHCA_ASSERT_SIZE(shca_watch_req, 16);
SHCA_ASSERT_SIZE(shca_watch_resp, 24);
SHCA_ASSERT_AT(shca_watch_resp, entry, 12);
SHCA_ASSERT_SIZE(shca_qp_flags_req, 24);
SHCA_ASSERT_AT(shca_qp_flags_req, delay_us, 16);
SHCA_ASSERT_SIZE(shca_step_req, 24);
SHCA_ASSERT_AT(shca_step_req, count, 12);
SHCA_ASSERT_SIZE(shca_flush_req, 24);
SHCA_ASSERT_AT(shca_flush_req, queue, 12);
SHCA_ASSERT_SIZE(shca_memory_req, 32);
SHCA_ASSERT_AT(shca_memory_req, type, 24);
SHCA_ASSERT_SIZE(shca_post_mortem, 40);
SHCA_ASSERT_AT(shca_post_mortem, lost, 28);

#endif /* SHCA_ABI_USER_H */
