/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB */
/*
 * What shca adds to the mlx5 user ABI.
 */
#ifndef SHCA_ABI_USER_H
#define SHCA_ABI_USER_H

#include <linux/types.h>

/* A new minor version only adds. A new major version is a different ABI. */
#define SHCA_ABI_MAJOR		1
#define SHCA_ABI_MINOR		0
#define SHCA_ABI_VERSION	(SHCA_ABI_MAJOR << 8 | SHCA_ABI_MINOR)

/* The version that two ends can both speak, or 0 if there is none */
static inline __u16 shca_abi_common(__u16 ours, __u16 theirs)
{
	if (ours >> 8 != theirs >> 8)
		return 0;
	return ours < theirs ? ours : theirs;
}

/**
 * enum shca_syndrome - why something failed
 * @SHCA_SYND_NONE: Nothing failed.
 * @SHCA_SYND_FLUSHED: The queue was in error already. Counted, never traced.
 * @SHCA_SYND_WQE_OPCODE: The opcode is unknown, or not one for this kind of QP.
 * @SHCA_SYND_WQE_FORMAT: The segments of a work request do not fit its size.
 * @SHCA_SYND_WQE_LENGTH: The message is longer than the QP can send, or the
 *	buffer of an atomic operation is not of its size.
 * @SHCA_SYND_WQE_ADDRESS: An address vector names a GID that the port lacks.
 * @SHCA_SYND_DOORBELL_RECORD: A doorbell record announces more work requests
 *	than its ring holds.
 * @SHCA_SYND_TAG_LIST: An operation does not suit the list of tags, or the QP has none.
 * @SHCA_SYND_INJECTED: A fault rule failed the work request.
 * @SHCA_SYND_LKEY_UNKNOWN: No memory region has this local key.
 * @SHCA_SYND_LKEY_PD: The local key belongs to another protection domain.
 * @SHCA_SYND_LKEY_RIGHTS: The local key does not allow the access.
 * @SHCA_SYND_LKEY_BOUNDS: The buffer is not wholly inside the local key.
 * @SHCA_SYND_LKEY_FIXED: The key is not one that a work request can change.
 * @SHCA_SYND_LKEY_UPDATE: A bind or UMR does not suit the key's state, or its
 *	list does not fit the key.
 * @SHCA_SYND_PSV_UNKNOWN: A request or a key names a PSV that its protection
 *	domain does not have.
 * @SHCA_SYND_BAD_SIGNATURE: The signature of a block is wrong. The transfer goes on.
 * @SHCA_SYND_RKEY_UNKNOWN: No memory region has this remote key.
 * @SHCA_SYND_RKEY_PD: The remote key belongs to another protection domain, or is
 *	a window that is bound to another QP.
 * @SHCA_SYND_RKEY_RIGHTS: The remote key does not allow the access.
 * @SHCA_SYND_RKEY_BOUNDS: The range is not wholly inside the remote key.
 * @SHCA_SYND_RKEY_FIXED: The key is not one that a send can invalidate.
 * @SHCA_SYND_PAGE_FAULT: A page of an on-demand region is being fetched. The request is
 *	tried again, or dropped if it has come by UC or UD.
 * @SHCA_SYND_KEY_BUSY: A key was to be changed while it was being accessed, or the
 *	target of an atomic never held still. The request is tried again.
 * @SHCA_SYND_RECV_TOO_SHORT: The message is longer than the posted receive.
 * @SHCA_SYND_RECV_EMPTY: A message arrived and no receive was posted.
 * @SHCA_SYND_QP_RIGHTS: The responder's access flags forbid the operation.
 * @SHCA_SYND_ATOMIC_ALIGN: The target of an atomic is not aligned to its size.
 * @SHCA_SYND_PACKET_LENGTH: A packet does not fit the responder's path MTU or
 *	the length that its message announced.
 * @SHCA_SYND_PACKET_ORDER: A packet continues a message that was not begun, or
 *	begins one inside another.
 * @SHCA_SYND_SRQ_ERROR: The shared receive queue is in the error state.
 * @SHCA_SYND_XRC_SRQ: The target's XRC domain has no SRQ of that number.
 * @SHCA_SYND_DC_KEY: The access key is not that of the DC target.
 * @SHCA_SYND_DC_BUSY: The DC target is in the middle of as many messages as it
 *	can follow. The request is tried again.
 * @SHCA_SYND_RETRY_EXCEEDED: The responder never answered. The drops traced
 *	before this reason say why.
 * @SHCA_SYND_RNR_EXCEEDED: The responder still had no receive at the last retry.
 * @SHCA_SYND_NAK_INVALID: The responder refused the request as invalid.
 * @SHCA_SYND_NAK_ACCESS: The responder refused access to its memory.
 * @SHCA_SYND_NAK_OPERATION: The responder failed on its own receive.
 * @SHCA_SYND_BAD_RESPONSE: The response does not fit the request.
 * @SHCA_SYND_NO_ROUTE: The switch has no route to the destination LID, or the IP
 *	stack none between the two addresses.
 * @SHCA_SYND_NO_QP: The destination has no QP of that number.
 * @SHCA_SYND_QP_STATE: The destination QP is in a state that cannot receive.
 * @SHCA_SYND_WRONG_SERVICE: The two QPs are of different kinds.
 * @SHCA_SYND_WRONG_SOURCE: The destination QP is connected to another address.
 * @SHCA_SYND_WRONG_GID: The destination port does not have the packet's GID.
 * @SHCA_SYND_WRONG_PKEY: The two ends share no partition.
 * @SHCA_SYND_WRONG_QKEY: The Q_Key is not that of the destination QP.
 * @SHCA_SYND_PSN_AHEAD: The PSN is later than the responder expects.
 * @SHCA_SYND_PSN_DUPLICATE: The PSN is earlier than the responder expects.
 * @SHCA_SYND_STRAY_REPLY: A reply answers nothing that its receiver has sent.
 * @SHCA_SYND_LINK_DOWN: A port on the way is not active.
 * @SHCA_SYND_WRONG_LID: The switch routes a LID to a port that does not have it.
 * @SHCA_SYND_WRONG_PORT: The destination QP is on the adapter's other port.
 * @SHCA_SYND_NO_MEMBER: No QP is attached to the group of a multicast packet.
 *	Counted, never traced.
 * @SHCA_SYND_DROPPED: A fault rule dropped the packet, or had no room to hold it back.
 * @SHCA_SYND_CORRUPTED: A fault rule changed one bit of the packet's payload.
 * @SHCA_SYND_MALFORMED: What came from the network is no packet of a known kind and
 *	length.
 * @SHCA_SYND_WRONG_ICRC: A packet from the network has been damaged or cut short.
 * @SHCA_SYND_LINK_MTU: A packet is too long for the network interface or the route.
 * @SHCA_SYND_LINK_OVERRUN: A RoCE port had no room or no memory for a packet.
 * @SHCA_SYND_CQ_OVERRUN: A completion found its CQ full.
 * @SHCA_SYND_CQ_BROKEN: A QP lost a completion to a CQ that has overrun.
 * @SHCA_SYND_MAD_MALFORMED: A MAD was dropped for its size, version, class or route.
 * @SHCA_SYND_MAD_REFUSED: A management agent refused a MAD, or nobody took its answer.
 * @SHCA_SYND_WRONG_MKEY: A subnet management packet lacks the port's M_Key.
 * @SHCA_SYND_DC_ABANDONED: A DC initiator did not finish the message for which
 *	the receive was taken. UCX knows this number from hardware, and goes on.
 * @SHCA_SYND_CMD_OPCODE: The device has no such command.
 * @SHCA_SYND_CMD_IN_LENGTH: The input mailbox is too short or too long for the
 *	command.
 * @SHCA_SYND_CMD_OUT_LENGTH: The output mailbox is too short for the reply, or
 *	longer than any can be.
 * @SHCA_SYND_CMD_FIELD: A field holds a value outside its range.
 * @SHCA_SYND_CMD_UNSUPPORTED: A field asks for a feature that the device lacks.
 * @SHCA_SYND_CMD_NO_OBJECT: The context has no object of that number.
 * @SHCA_SYND_CMD_BUSY: Other objects still use the object.
 * @SHCA_SYND_CMD_QP_STATE: The transition does not start from the QP's state.
 * @SHCA_SYND_CMD_LIMIT: The table of such objects, or the user's share of it, is full.
 * @SHCA_SYND_CMD_NO_MEMORY: Kernel memory ran out.
 * @SHCA_SYND_CMD_UMEM_RANGE: A ring, record or key is misaligned in its
 *	registered memory, or reaches beyond it.
 * @SHCA_SYND_CMD_UMEM_READ_ONLY: The device would have to write to memory that
 *	is registered for reading.
 * @SHCA_SYND_CMD_METHOD: The command cannot be issued by this DEVX call.
 * @SHCA_SYND_CMD_HANDLE: The command names another object than its handle does.
 * @SHCA_SYND_CMD_UID: The command carries the uid of another context.
 * @SHCA_SYND_CMD_PHYSICAL: The command names memory by physical addresses.
 * @SHCA_SYND_CMD_EXISTS: An object with that key exists already.
 * @SHCA_SYND_CMD_STATE: The object is not in the state that the command needs.
 * @SHCA_SYND_CMD_INJECTED: A fault rule failed the command.
 * @SHCA_SYND_VERB_INVALID: An argument of a verb is outside its range.
 * @SHCA_SYND_VERB_UNSUPPORTED: A verb asks for a feature that the device lacks.
 * @SHCA_SYND_VERB_PIN: Memory could not be pinned: it is not mapped, not
 *	writable, or over RLIMIT_MEMLOCK.
 *
 * A number never changes its meaning. Those below 0x100 come from the data
 * path, and an error completion carries its own in ``vendor_err``. Those from
 * 0x100 refuse a device command, and those from 0x200 refuse a verb before it
 * becomes one.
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

	SHCA_SYND_CQ_OVERRUN		= 0x060,
	SHCA_SYND_CQ_BROKEN		= 0x061,

	SHCA_SYND_MAD_MALFORMED		= 0x070,
	SHCA_SYND_MAD_REFUSED		= 0x071,
	SHCA_SYND_WRONG_MKEY		= 0x072,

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
};

/*
 * The MAD agent of every port. Its OUI is locally administered, and is the one
 * that the GUIDs begin with.
 */
#define SHCA_MAD_CLASS		0x35
#define SHCA_MAD_CLASS_VERSION	1
#define SHCA_MAD_OUI		0x025348

/*
 * A Get of this attribute returns a struct shca_mad_table by RMPP. The modifier
 * is the most objects to list, and 0 stands for SHCA_MAD_MAX_OBJECTS.
 */
#define SHCA_MAD_ATTR_OBJECTS	0x0010
#define SHCA_MAD_MAX_OBJECTS	16384

/* While a port has this many tables on their way, it answers with the busy status. */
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
};

/* A CQ can be overrun, and the rest are a QP's. Other objects have no state. */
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
 * struct shca_mad_object - a row of the object table
 * @number: the device's number for it; 0 for a memory key, which it would give away
 * @type: enum shca_mad_type
 * @state: enum shca_mad_state
 * @reserved: zero
 */
struct shca_mad_object {
	__be32 number;
	__u8 type;
	__u8 state;
	__u8 reserved[2];
};

/**
 * struct shca_mad_table - the objects of an HCA at one moment
 * @node_guid: the HCA
 * @total: how many objects it has
 * @count: how many of them follow; if fewer than @total, the table was cut
 * @objects: grouped by type, and in order of number
 */
struct shca_mad_table {
	__be64 node_guid;
	__be32 total;
	__be32 count;
	struct shca_mad_object objects[];
};

/*
 * The requests and responses of the methods in shca_user_ioctl_cmds.h. Each begins
 * with a comp_mask, in which this version knows no bit, and ends with reserved
 * bytes. Both must be zero in a request, and are zero in a response.
 */

enum shca_descriptor_kind {
	SHCA_DESCRIPTOR_QP,
	SHCA_DESCRIPTOR_SQ,
	SHCA_DESCRIPTOR_RQ,
	SHCA_DESCRIPTOR_CQ,
	SHCA_NUM_DESCRIPTOR_KINDS
};

/**
 * struct shca_descriptor - a queue, as the device last saw it
 * @number: of the QP or CQ; 0 once that has been destroyed
 * @producer: how much has been put in; of a QP, the next PSN to send
 * @consumer: how much has been taken out; of a QP, the next PSN to receive
 * @size: entries in the ring; a send queue counts blocks of 64 bytes
 * @reason: the enum shca_syndrome of its latest failure
 * @state: the QP's enum ibv_qp_state; of a CQ, 1 if it has overrun
 * @reserved: zero
 *
 * The counts of send and receive queues have 16 bits, the others 24.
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

/* An mmap offset. libmlx5's have command 0, and bit 12 belongs to neither field. */
#define SHCA_MMAP_COMMAND_SHIFT	44
#define SHCA_MMAP_MAX_COMMAND	0xffU
#define SHCA_MMAP_INDEX_SHIFT	13
#define SHCA_MMAP_MAX_INDEX	0x7fffffffU

enum shca_mmap_command {
	/* A block of descriptors. Add their enum shca_descriptor_kind. */
	SHCA_MMAP_DESCRIPTORS = 1,
};

/* Returns 0, which is no offset of ours, if either value is out of range. */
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

/* Returns 0 for an offset that shca_mmap_encode() cannot have made. */
static inline __u32 shca_mmap_command(__u64 offset)
{
	__u32 command = offset >> SHCA_MMAP_COMMAND_SHIFT & SHCA_MMAP_MAX_COMMAND;

	return shca_mmap_encode(command, shca_mmap_index(offset)) == offset ? command : 0;
}

/* A request that says nothing more */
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
 * struct shca_negotiate_resp - what the context speaks from now on
 * @comp_mask: zero
 * @block_size: the length of each mapping of descriptors
 * @version: shca_abi_common() of the two
 * @stride: bytes from one descriptor to the next, by enum shca_descriptor_kind
 * @per_block: descriptors in one block, likewise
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

/* @qpn is 0 if a handle names a CQ. */
struct shca_watch_req {
	__aligned_u64 comp_mask;
	__u32 qpn;
	__u8 reserved[4];
};

/* Descriptor @entry of the block at mmap index @block. A QP's three all have that place. */
struct shca_watch_resp {
	__aligned_u64 comp_mask;
	__u32 block;
	__u32 entry;
	__u8 reserved[8];
};

/**
 * enum shca_qp_flags - when and where a QP's requests run
 * @SHCA_QP_DEFERRED: never in the posting thread, and only after its delay
 * @SHCA_QP_STEPPED: only once they have been released
 * @SHCA_QP_PROXY: on the dedicated worker whose number is the QP's modulo SHCA_NUM_PROXIES
 * @SHCA_QP_LOW_LATENCY: before each piece of work of the QPs that lack this flag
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
 * enum shca_memory_type - how the device treats a region
 * @SHCA_MEMORY_ORDINARY: as it was registered
 * @SHCA_MEMORY_READ_ONLY: it never writes there, whatever the region's access flags
 * @SHCA_MEMORY_SPARSE: the region has map_length bytes, which repeat the first
 *	physical_length of its buffer
 * @SHCA_MEMORY_BYPASS: addresses are not translated. Only kernel consumers have that.
 */
enum shca_memory_type {
	SHCA_MEMORY_ORDINARY,
	SHCA_MEMORY_READ_ONLY,
	SHCA_MEMORY_SPARSE,
	SHCA_MEMORY_BYPASS,
};

/* A physical length is a multiple of this. */
#define SHCA_SPARSE_UNIT	64

/* The lengths are 0 unless the type is sparse. */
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
 * struct shca_post_mortem - a QP that was destroyed with completions unpolled
 * @comp_mask: zero
 * @qpn: its number
 * @flags: whether it had an SRQ, and whether last-WQE-reached was raised for it
 * @srqn: that SRQ
 * @sends: how many completions of its send queue were left
 * @receives: and how many of its receives
 * @lost: how many older records gave way to newer ones since the last was read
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

/* In every version of C and C++, a false one is an array of negative size. */
#define SHCA_ASSERT(name, condition) \
	struct shca_asserted_##name { char holds[(condition) ? 1 : -1]; }
#define SHCA_ASSERT_SIZE(type, size)	SHCA_ASSERT(type, sizeof(struct type) == (size))
#define SHCA_ASSERT_AT(type, field, at) \
	SHCA_ASSERT(type##_##field, __builtin_offsetof(struct type, field) == (at))

/* The same for 32 and 64 bits. Each size is the sum of the fields', so there is no padding. */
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
