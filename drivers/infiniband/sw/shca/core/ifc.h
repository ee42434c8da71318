/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Command, WQE and CQE formats that the headers in linux/mlx5 do not define. The command layouts
 * follow the mlx5_ifc.h convention of one u8 per bit, so MLX5_GET() and MLX5_SET() work on them.
 */
#ifndef SHCA_IFC_H
#define SHCA_IFC_H

#include <linux/mlx5/cq.h>
#include <linux/mlx5/device.h>
#include <linux/mlx5/qp.h>
#include <linux/sizes.h>

#include "diag/reason.h"

/* QP numbers, other object numbers, PSNs and CQ indices are all 24 bits wide. */
#define SHCA_24_BITS		GENMASK(23, 0)

/* Unmodified user programs look for this vendor. The board ID identifies the adapter as shca. */
#define SHCA_VENDOR_OUI		0x02c9
#define SHCA_BOARD_ID		"SHCA_SOFTWARE"

#define SHCA_MAX_PORTS		2
#define SHCA_MAX_GROUP_MEMBERS	240
#define SHCA_MAX_FAST_REG_PAGES	65536
#define SHCA_MAX_SGE		30
#define SHCA_MAX_SEND_WQE_SIZE	MLX5_SEND_WQE_MAX_SIZE
#define SHCA_MAX_RECV_WQE_SIZE	512
#define SHCA_LOG_MIN_STRIDE	4

/* An MTU is encoded as its log2 minus this value. */
#define SHCA_LOG_MTU_BASE	7

/* Fields of an address vector. The first three share the grh_gid_fl word. */
#define SHCA_AV_GRH		BIT(30)
#define SHCA_AV_SGID_INDEX	GENMASK(27, 20)
#define SHCA_AV_FLOW_LABEL	GENMASK(19, 0)
#define SHCA_AV_SL		GENMASK(3, 0)
#define SHCA_AV_PATH_BITS	GENMASK(6, 0)

#define SHCA_TCLASS_DSCP	GENMASK(7, 2)

/*
 * Fields of the CQE word that also holds the source QP. On RoCE, the SL field holds the type of the
 * L3 header instead.
 */
#define SHCA_CQE_GRH		BIT(28)
#define SHCA_CQE_SL		GENMASK(27, 24)

/* A flag in the l4_l3_hdr_type field of a CQE */
#define SHCA_CQE_HAS_VLAN	BIT(0)

/* Flags in op_own: the data is in the first 32 bytes of the CQE, or in the 64 bytes before it. */
#define SHCA_CQE_DATA32		BIT(2)
#define SHCA_CQE_DATA64		BIT(3)

/* The values of cs_res and cs_req, which enable scatter to CQE for up to 32 or 64 bytes */
#define SHCA_CS_RES_DATA32	0x1
#define SHCA_CS_RES_DATA64	0x2
#define SHCA_CS_REQ_DATA32	0x11
#define SHCA_CS_REQ_DATA64	0x22

/* The indices of the two words in a CQ's doorbell record */
#define SHCA_CQ_CONSUMER	0
#define SHCA_CQ_ARM		1

/* A memory key consists of the index of its mkey object and a tag byte that the owner chooses. */
#define SHCA_KEY_INDEX		GENMASK(31, 8)
#define SHCA_KEY_TAG		GENMASK(7, 0)

/*
 * Reserved key values. SHCA_NULL_KEY is the key of the null MR, which has no memory behind it.
 * SHCA_PATTERN_KEY in the first entry of a KLM list marks the list as a repeated (strided) pattern.
 */
#define SHCA_NULL_KEY		0x200
#define SHCA_PATTERN_KEY	0x400

/* The qpn value in an mkey context that allows any QP to use the key */
#define SHCA_ANY_QP		SHCA_24_BITS

/* UMR flags that require the key to be free, and not to be bound to another QP, respectively */
#define SHCA_UMR_CHECK_FREE	BIT(5)
#define SHCA_UMR_CHECK_QPN	BIT(3)

#define SHCA_MKEY_MASK_ACCESS	(MLX5_MKEY_MASK_LR | MLX5_MKEY_MASK_LW | MLX5_MKEY_MASK_RR | \
				 MLX5_MKEY_MASK_RW | MLX5_MKEY_MASK_A)

/* A single field can refer to any kind of SRQ, so each kind has its own range of numbers. */
#define SHCA_FIRST_XRC_SRQN	0x100000
#define SHCA_FIRST_XRQN		0x200000

/* A doorbell or an event gives only a number, so SQs and RQs do not share numbers with QPs. */
#define SHCA_FIRST_SQN		0x500000
#define SHCA_FIRST_RQN		0x600000
#define SHCA_LOG_MAX_ETH_QUEUES	16

#define SHCA_LOG_MAX_RQT_SIZE	11
#define SHCA_MAX_FRAME		SZ_16K
#define SHCA_MAX_LSO		SZ_256K
#define SHCA_MAX_REFORMAT_SIZE	128
#define SHCA_MAX_HEADER_ACTIONS	32

/* The limits of a striding RQ: the number of strides in a WQE, and the size of a stride */
#define SHCA_LOG_MIN_STRIDES		3
#define SHCA_LOG_MAX_STRIDES		16
#define SHCA_LOG_MIN_STRIDE_SIZE	6
#define SHCA_LOG_MAX_STRIDE_SIZE	13

/* The range of a rate limit, in kbit/s */
#define SHCA_MIN_RATE		1
#define SHCA_MAX_RATE		100000000

/* The bit of modify_bitmask in MODIFY_SQ that selects the rate limit */
#define SHCA_MODIFY_SQ_RATE_LIMIT	BIT_ULL(0)

/* These are the only supported flow table types, because an adapter has no embedded switch. */
#define SHCA_TABLE_NIC_RX	0
#define SHCA_TABLE_NIC_TX	1

/* The lists of flows at which steering starts. On a card, the driver makes tables for these. */
enum shca_flow_root {
	SHCA_ROOT_RX,
	SHCA_ROOT_TX,
	SHCA_ROOT_LEFTOVERS,	/* for frames that neither a flow nor the kernel's stack wants */
	SHCA_ROOT_SNIFFER,	/* gets a copy of every frame */
	SHCA_NUM_FLOW_ROOTS
};

/* The device's clock counts nanoseconds. */
#define SHCA_CLOCK_KHZ		USEC_PER_SEC

/* The EQ number of completion vector 0. The other vectors follow consecutively. */
#define SHCA_FIRST_EQN		1

/* The vendor MAD reports these values plus one, so add new types only at the end. */
enum shca_obj_type {
	SHCA_OBJ_UCTX,
	SHCA_OBJ_UAR,
	SHCA_OBJ_PD,
	SHCA_OBJ_UMEM,
	SHCA_OBJ_MKEY,
	SHCA_OBJ_CQ,
	SHCA_OBJ_SRQ,
	SHCA_OBJ_QP,
	SHCA_OBJ_XRC_SRQ,
	SHCA_OBJ_XRQ,
	SHCA_OBJ_DCT,
	SHCA_OBJ_XRCD,
	SHCA_OBJ_RESERVED_QPN,
	SHCA_OBJ_MCG,
	SHCA_OBJ_Q_COUNTER,
	SHCA_OBJ_TRANSPORT_DOMAIN,
	SHCA_OBJ_TIS,
	SHCA_OBJ_SQ,
	SHCA_OBJ_RQ,
	SHCA_OBJ_RQT,
	SHCA_OBJ_TIR,
	SHCA_OBJ_FLOW_TABLE,
	SHCA_OBJ_FLOW_GROUP,
	SHCA_OBJ_FLOW_ENTRY,
	SHCA_OBJ_FLOW_COUNTER,
	SHCA_OBJ_REFORMAT,
	SHCA_OBJ_MODIFY_HEADER,
	SHCA_OBJ_SCHED_ELEMENT,
	SHCA_OBJ_VXLAN_PORT,
	SHCA_OBJ_L2_ENTRY,
	SHCA_OBJ_PSV,
	SHCA_OBJ_MEMIC,
	SHCA_OBJ_FLOW,
	SHCA_OBJ_RATE_LIMIT,
	SHCA_NUM_OBJ_TYPES
};

extern const char * const shca_obj_names[SHCA_NUM_OBJ_TYPES];

/* Maps enum mlx5_qp_state to enum ib_qp_state. */
extern const u8 shca_verbs_states[MLX5_QP_NUM_STATE];

static inline enum shca_obj_type shca_srq_type(u32 srqn)
{
	if (srqn >= SHCA_FIRST_XRQN)
		return SHCA_OBJ_XRQ;
	return srqn >= SHCA_FIRST_XRC_SRQN ? SHCA_OBJ_XRC_SRQ : SHCA_OBJ_SRQ;
}

/* Returns the type of the queue that a send doorbell or the event of a QP names. */
static inline enum shca_obj_type shca_wq_type(u32 number)
{
	if (number - SHCA_FIRST_SQN < BIT(SHCA_LOG_MAX_ETH_QUEUES))
		return SHCA_OBJ_SQ;
	return number - SHCA_FIRST_RQN < BIT(SHCA_LOG_MAX_ETH_QUEUES) ? SHCA_OBJ_RQ : SHCA_OBJ_QP;
}

enum shca_stat {
	SHCA_DOORBELLS_TRAPPED,
	SHCA_DOORBELLS_OPENED,
	SHCA_DOORBELLS_STARVED,
	SHCA_FAST_PATH_WQES,
	SHCA_TAGS_MATCHED,
	SHCA_TAGS_UNEXPECTED,
	SHCA_TAGS_RENDEZVOUS,
	SHCA_DEVICE_MEMORY_ALLOCATIONS,
	SHCA_IMPLICIT_ODP_REGIONS,
	SHCA_NUM_STATS
};

/* What a key with a backing counts, in pages */
enum shca_paging_counter {
	SHCA_PAGE_FAULTS,
	SHCA_PAGE_INVALIDATIONS,
	SHCA_PAGE_PREFETCHES,
	SHCA_NUM_PAGING_COUNTERS
};

/* The size of an adapter's device memory, and the unit in which it is allocated */
#define SHCA_MEMIC_SIZE		SZ_128K
#define SHCA_LOG_MEMIC_UNIT	6
#define SHCA_MEMIC_UNIT		BIT(SHCA_LOG_MEMIC_UNIT)

/* What an access to a mapping of device memory does. mlx5 numbers the operations from 0. */
enum shca_memic_op {
	SHCA_MEMIC_INCREMENT,
	SHCA_MEMIC_TEST_AND_SET,
	SHCA_MEMIC_PLAIN,
	SHCA_NUM_MEMIC_OPS
};

/*
 * Commands specific to shca, in an opcode range that the hardware does not use. "The argument" is
 * the argument field of struct mlx5_ifc_shca_in_bits.
 */
enum {
	MLX5_CMD_OP_SHCA_QUERY_STATS = 0xf000,
	MLX5_CMD_OP_SHCA_QUERY_OBJECTS,
	MLX5_CMD_OP_SHCA_QUERY_PORT_COUNTERS,
	/* Has the layout of CREATE_MKEY, but rebuilds the existing key given in the id field. */
	MLX5_CMD_OP_SHCA_MODIFY_MKEY,
	/* op_mod is a mask of enum shca_qp_flags. The argument is the delay in microseconds. */
	MLX5_CMD_OP_SHCA_SET_QP_FLAGS,
	/* The argument is the number of additional WQEs that a stepped QP may execute. */
	MLX5_CMD_OP_SHCA_STEP_QP,
	/* The argument is the enum shca_queue that selects the queue to flush. */
	MLX5_CMD_OP_SHCA_FLUSH_QP,
	/* Both WATCH commands return the slot of the queue's descriptors within the context. */
	MLX5_CMD_OP_SHCA_WATCH_QP,
	MLX5_CMD_OP_SHCA_WATCH_CQ,
	/* Returns a struct shca_post_mortem after the header, zeroed if none is waiting. */
	MLX5_CMD_OP_SHCA_POST_MORTEM,
	/* Takes a port number, and returns a struct shca_port_status after the header. */
	MLX5_CMD_OP_SHCA_QUERY_STATUS,
	/* Takes a port number. The argument is 1 to enable the port and 0 to disable it. */
	MLX5_CMD_OP_SHCA_ENABLE_PORT,
	/* The argument is the delay for all user QPs in microseconds, or 0 for no delay. */
	MLX5_CMD_OP_SHCA_SET_DELAY,
	/* The program has closed the context. The objects that it has left go next. */
	MLX5_CMD_OP_SHCA_CLOSE_UCTX,
	/* Has the layout of struct mlx5_ifc_shca_create_flow_in_bits. */
	MLX5_CMD_OP_SHCA_CREATE_FLOW,
	MLX5_CMD_OP_SHCA_DESTROY_FLOW,
	/* Has the layout of SET_PP_RATE_LIMIT, but the device chooses the index. */
	MLX5_CMD_OP_SHCA_ALLOC_RATE_LIMIT,
	MLX5_CMD_OP_SHCA_DEALLOC_RATE_LIMIT,
	/* Has the layout of struct mlx5_ifc_shca_set_caller_in_bits. */
	MLX5_CMD_OP_SHCA_SET_CALLER,
	/* Has the layout of struct mlx5_ifc_shca_prefetch_in_bits. */
	MLX5_CMD_OP_SHCA_PREFETCH,
	/* Takes a key's index, and returns a u64 for each enum shca_paging_counter. */
	MLX5_CMD_OP_SHCA_QUERY_PAGING,
};

/* QP transitions that linux/mlx5 has no opcodes for. Both use the layout of SQD_RTS_QP. */
enum {
	MLX5_CMD_OP_RTS2SQD_QP = 0x508,
	MLX5_CMD_OP_SQD2SQD_QP = 0x511,
};

/* An op_mod flag of RTS2SQD_QP that requests an event when the send queue has drained */
#define SHCA_SQD_NOTIFY			BIT(0)
/*
 * An op_mod flag of the provider's commands that modify a QP. It says that max_dest_rd_atomic is 0,
 * which the QP context cannot express, so that a reason can name that attribute.
 */
#define SHCA_NO_RESOURCES		BIT(1)
/*
 * An op_mod flag of the provider's CREATE_CQ that asks for timestamps. Reading the clock is a large
 * part of the cost of a CQE, so only such CQs and the CQs of DEVX get them.
 */
#define SHCA_CQ_TIMESTAMPS		BIT(0)

/* A flag in the opt_param_mask of INIT2INIT_QP */
#define SHCA_QP_OPTPAR_DRAIN_SIGERR	BIT(11)

/* An op_mod flag of MAD_IFC: the MAD comes from the driver itself and needs no M_Key. */
#define SHCA_MAD_IFC_LOCAL		BIT(0)

/* The op_mod of multicast attachments made through verbs, to tell them from DEVX attachments */
#define SHCA_MCG_BY_VERBS		1

/*
 * The port event subtype for a change of SM. Hardware has no such event; its driver detects that.
 */
#define SHCA_PORT_CHANGE_SUBTYPE_SM	0x80
/* A fault rule has started an outage. The event names no port. */
#define SHCA_PORT_CHANGE_SUBTYPE_OUTAGE	0x81
#define SHCA_EQE_PORT			GENMASK(7, 4)

/*
 * The header of every command. Most commands that operate on an object pass its number in @id. A
 * destroy command has @may_fail set if a user program requested it and so can handle a failure.
 */
struct mlx5_ifc_shca_in_bits {
	u8 opcode[0x10];
	u8 uid[0x10];

	u8 may_fail[0x1];
	u8 reserved_at_21[0xf];
	u8 op_mod[0x10];

	u8 reserved_at_40[0x8];
	u8 id[0x18];

	u8 argument[0x20];
};

/* The header of every reply. A create command returns the new object's number in @id. */
struct mlx5_ifc_shca_out_bits {
	u8 status[0x8];
	u8 reserved_at_8[0x18];

	u8 syndrome[0x20];

	u8 reserved_at_40[0x8];
	u8 id[0x18];

	u8 reserved_at_60[0x20];
};

/* Names the code that posts to the QP in the header, by its address in the process. */
struct mlx5_ifc_shca_set_caller_in_bits {
	struct mlx5_ifc_shca_in_bits header;

	u8 caller[0x40];
};

/* The header's id is the PD of the key, and its op_mod is an enum ib_uverbs_advise_mr_advice. */
struct mlx5_ifc_shca_prefetch_in_bits {
	struct mlx5_ifc_shca_in_bits header;

	u8 address[0x40];
	u8 length[0x20];
	u8 lkey[0x20];

	/* The command ends only when the pages are present. */
	u8 flush[0x1];
	u8 reserved_at_101[0x3f];
};

/* Names a dma-buf in a command of the provider. Both fields are kernel pointers. */
struct mlx5_ifc_shca_dmabuf_bits {
	u8 dmabuf[0x40];
	/* The device on whose behalf the adapter attaches to the dma-buf */
	u8 importer[0x40];
};

/*
 * Adds a flow to a root. @entry is a set_fte_in with table_type and the flow context, and room for
 * a destination and a counter. Flows of a lower @level come first.
 */
struct mlx5_ifc_shca_create_flow_in_bits {
	u8 entry[0x1a80];

	u8 root[0x8];
	u8 level[0x8];
	u8 dont_trap[0x1];
	u8 reserved_at_1a91[0x2f];

	struct mlx5_ifc_fte_match_param_bits mask;
};

static_assert(MLX5_FLD_SZ_BYTES(shca_create_flow_in, entry) ==
	      MLX5_ST_SZ_BYTES(set_fte_in) + 2 * MLX5_ST_SZ_BYTES(dest_format_struct));

struct mlx5_ifc_shca_query_stats_out_bits {
	struct mlx5_ifc_shca_out_bits header;

	u8 events[SHCA_NUM_STATS][0x40];
	u8 objects[SHCA_NUM_OBJ_TYPES][0x40];
	u8 reasons[SHCA_NUM_REASONS][0x40];
};

/*
 * The port's default counter set, and then the counters that hardware returns from
 * QUERY_CONG_STATISTICS and from its PPCNT register.
 */
struct mlx5_ifc_shca_port_counters_out_bits {
	struct mlx5_ifc_query_q_counter_out_bits q_counters;

	u8 rp_cnp_ignored[0x40];
	u8 rp_cnp_handled[0x40];
	u8 np_ecn_marked_roce_packets[0x40];
	u8 np_cnp_sent[0x40];
	u8 rx_icrc_encapsulated[0x40];
};

/**
 * struct shca_port_status - the reply to SHCA_QUERY_STATUS
 * @guid: the adapter's node GUID
 * @failures: how many reasons of the severity SHCA_FAILURE the adapter has reported
 * @delay_us: the adapter-wide delay that SHCA_SET_DELAY has set
 * @lid: the port's LID
 * @sm_lid: the LID of the port's subnet manager, or 0
 * @cap_mask2: the second capability mask of PortInfo
 * @active_speed: an enum ib_port_speed
 * @active_width: an enum ib_port_width
 * @vl_cap: the VLCap of PortInfo
 * @state: the name of the port's state
 */
struct shca_port_status {
	u64 guid;
	u64 failures;
	u32 delay_us;
	u16 lid;
	u16 sm_lid;
	u16 cap_mask2;
	u16 active_speed;
	u8 active_width;
	u8 vl_cap;
	char state[8];
};

struct mlx5_ifc_shca_object_bits {
	u8 type[0x8];
	u8 id[0x18];

	u8 reserved_at_20[0x18];
	u8 state[0x8];
};

/* The reply lists as many objects as fit in the output. @total counts all objects that exist. */
struct mlx5_ifc_shca_query_objects_out_bits {
	u8 reserved_at_0[0x60];
	u8 total[0x20];

	struct mlx5_ifc_shca_object_bits objects[];
};

/*
 * The input of CREATE_UMEM, which only the provider can issue. The device reads the list of pages
 * where it is, so the mailbox has only the list's kernel address. @length is the exact length,
 * which is needed because the first and last of a list of huge pages may be only partly pinned.
 * @allows_write says whether the umem may hold a CQ's ring or back a key with write access. Memory
 * can be pinned for writing, to hold a CQ's doorbell record, without its owner allowing either.
 */
struct mlx5_ifc_shca_umem_in_bits {
	u8 reserved_at_0[0x40];
	/* The address in the calling process from which the memory was pinned, or 0 */
	u8 address[0x40];
	u8 length[0x40];
	u8 list[0x40];

	u8 page_offset[0x20];

	u8 writable[0x1];
	u8 allows_write[0x1];
	u8 reserved_at_122[0x16];
	u8 page_shift[0x8];

	/* If this names a dma-buf, the umem pins that in place of @list, from offset @address. */
	struct mlx5_ifc_shca_dmabuf_bits dmabuf;
};

/* The length of a RoCE port's GID table, as a ConnectX reports it */
#define SHCA_NUM_ROCE_GIDS	255

/*
 * Overlays roce_addr_layout with the network interface, which hardware does not need. An @ifindex
 * of 0 clears the GID table entry.
 */
struct mlx5_ifc_shca_roce_addr_bits {
	u8 reserved_at_0[0xe0];
	u8 ifindex[0x20];
};

#define SHCA_OBJ_TYPE_RESERVED_QPN	0x2c

/* Fields of QUERY_Q_COUNTER and CREATE_GENERAL_OBJECT that older kernel headers lack */
struct mlx5_ifc_shca_query_q_counter_in_bits {
	u8 header[0x40];
	u8 other_vport[0x1];
	u8 reserved_at_41[0x80];
	u8 aggregate[0x1];
	u8 reserved_at_c2[0x1e];
};

struct mlx5_ifc_shca_reserve_qpns_in_bits {
	u8 header[0x60];
	u8 alias_object[0x1];
	u8 reserved_at_61[0x2];
	u8 log_obj_range[0x5];
	u8 reserved_at_68[0x18];
};

/* Overlays cmd_hca_cap. */
struct mlx5_ifc_shca_hca_cap_bits {
	u8 reserved_at_0[0x6b];
	u8 log_dma_mmo_max_size[0x5];
	u8 reserved_at_70[0xb2];
	u8 qpc_extension[0x1];
	u8 reserved_at_123[0x24];
	u8 sig_crc64_xp10[0x1];
	u8 sig_crc32c[0x1];
	u8 reserved_at_149[0x8];
	u8 rts2rts_qp_udp_sport[0x1];
	u8 reserved_at_152[0x9e];
	u8 sig_block_4048[0x1];
	u8 reserved_at_1f1[0x143];
	u8 dp_ordering_ooo_all_rc[0x1];
	u8 reserved_at_335[0x14b];
	u8 sigerr_domain_and_sig_type[0x1];
	u8 reserved_at_481[0x2c7];
	u8 dma_mmo_qp[0x1];
	u8 reserved_at_749[0x17];
};

/* Overlays cmd_hca_cap_2. */
struct mlx5_ifc_shca_hca_cap_2_bits {
	u8 reserved_at_0[0x93];
	u8 log_reserved_qpn_granularity[0x5];
	u8 reserved_at_98[0x249];
	u8 send_dbr_mode_no_dbr_ext[0x1];
	u8 reserved_at_2e2[0x1];
	u8 log_max_send_dbr_less_qp_sq[0x5];
	u8 reserved_at_2e8[0x18];
};

/* Overlays cqc. */
struct mlx5_ifc_shca_cqc_bits {
	u8 reserved_at_0[0x1e];
	u8 cqe_compression_layout[0x2];
	u8 reserved_at_20[0x3c];
	u8 mini_cqe_res_format_ext[0x2];
	u8 reserved_at_5e[0x2];
};

/* Overlays qpc. */
struct mlx5_ifc_shca_qpc_bits {
	u8 reserved_at_0[0x26];
	u8 dp_ordering_0[0x1];
	u8 reserved_at_27[0x59];
	u8 send_dbr_mode[0x2];
	u8 reserved_at_82[0x41a];
	u8 dp_ordering_1[0x1];
	u8 reserved_at_49d[0x3];
};

/* Overlays the commands that carry a QP context. @ext is present only if @qpc_ext is set. */
struct mlx5_ifc_shca_qp_in_bits {
	u8 reserved_at_0[0x40];
	u8 qpc_ext[0x1];
	u8 reserved_at_41[0x7ff];
	u8 opt_param_mask_95_32[0x40];
	struct {
		u8 reserved_at_0[0x2];
		u8 mmo[0x1];
		u8 reserved_at_3[0xd];
		u8 dci_stream_channel_id[0x10];
		u8 reserved_at_20[0x5e0];
	} ext;
};

/* Overlays create_mkey_in. */
struct mlx5_ifc_shca_mkey_in_bits {
	u8 reserved_at_0[0x320];
	/* Holds the number of a piece of device memory if the access mode is MEMIC. */
	u8 umem_id[0x20];
	/* Holds a user virtual address if on_demand is set, or else an offset in the memory. */
	u8 umem_offset[0x40];
	/* If not 0, SHCA_MODIFY_MKEY makes the key repeat this many bytes of the umem. */
	u8 physical_length[0x40];
	/* Asks for an on-demand key. It is ignored in a DEVX command, where the bit is reserved. */
	u8 on_demand[0x1];
	/*
	 * If @list is not 0, it and these fields give the key's pages as shca_umem_in does, and
	 * @umem_offset is the offset in the first page. All are ignored in a DEVX command.
	 */
	u8 writable[0x1];
	/* The on-demand key covers the whole address space. */
	u8 implicit[0x1];
	u8 reserved_at_3c3[0x15];
	u8 page_shift[0x8];
	u8 reserved_at_3e0[0x20];
	u8 list[0x40];
	struct mlx5_ifc_shca_dmabuf_bits dmabuf;
};

/* Overlays odp_cap, in which older kernel headers have only the first scheme. */
struct mlx5_ifc_shca_odp_scheme_bits {
	u8 reserved_at_0[0x80];
	struct mlx5_ifc_odp_per_transport_service_cap_bits rc, uc, ud, xrc, dc;
	u8 reserved_at_120[0xe0];
};

struct mlx5_ifc_shca_odp_cap_bits {
	struct mlx5_ifc_shca_odp_scheme_bits transport_scheme;
	struct mlx5_ifc_shca_odp_scheme_bits memory_scheme;
	u8 reserved_at_400[0x200];
	u8 mem_page_fault[0x1];
	u8 reserved_at_601[0x1f];
};

/* Overlays device_mem_cap. Each field has a bit for each size of access that an operation takes. */
struct mlx5_ifc_shca_device_mem_cap_bits {
	u8 reserved_at_0[0x20];
	u8 increment_sizes[0x8];
	u8 reserved_at_28[0x8];
	u8 test_and_set_sizes[0x8];
	u8 reserved_at_38[0x8];
};

/*
 * A flag in the first byte of a BSF: the memory and wire domains have the same block size and the
 * same type of signature.
 */
#define SHCA_BSF_SAME_STRUCTURE	BIT(4)
/* Fields of the BSF word that also holds a domain's PSV index */
#define SHCA_BSF_CRC		GENMASK(31, 28)
#define SHCA_BSF_CRC_FROM_ZERO	BIT(24)
/* A flag in rp_inv_seed: the seed of the T10-DIF guard is all ones. */
#define SHCA_BSF_DIF_SEED	BIT(3)

/* The size of a block for each bs_selector of a BSF, or 0 */
extern const u16 shca_bsf_block_sizes[7];

/* Flags in the syndrome of a signature error CQE */
#define SHCA_SIG_BAD_REFTAG	BIT(11)
#define SHCA_SIG_BAD_APPTAG	BIT(12)
#define SHCA_SIG_BAD_GUARD	BIT(13)

/* A DMA copy is a memory-to-memory offload (MMO) with this opcode modifier. */
#define SHCA_OPCODE_MMO		0x2f
#define SHCA_MMO_DMA		1
#define SHCA_LOG_MAX_DMA_COPY	21

#define SHCA_LOG_MAX_STREAMS	4

/* The offset of the device clock in its page, which is the second of the initialization segment */
#define SHCA_CLOCK_OFFSET	(offsetof(struct mlx5_init_seg, internal_timer_h) % SZ_4K)

/* A CQ compresses at most this many CQEs together, and holds a CQE back for at most this long. */
#define SHCA_MAX_COMPRESSED	64
#define SHCA_COMPRESSION_US	16

/* The values of send_dbr_mode. With the second, a send queue has no doorbell record. */
enum { SHCA_DBR_VALID, SHCA_NO_DBR_EXT };

/* The values of a QP context's two dp_ordering bits: which data may be placed out of order */
enum shca_dp_ordering { SHCA_ORDERING_IBTA, SHCA_OOO_RW, SHCA_OOO_ALL };

/* Two flags of mlx5's ABI that Linux 6.13 has added, for query_device and for modify_qp */
#define SHCA_QUERY_DEV_OOO_DP	BIT(4)
#define SHCA_MODIFY_QP_OOO_DP	BIT(0)

/* The bits of opt_param_mask_95_32 */
#define SHCA_QP_OPTPAR_STREAM		BIT(0)
#define SHCA_QP_OPTPAR_UDP_SPORT	BIT(2)
#define SHCA_QP_OPTPAR_MMO		BIT(3)

#define SHCA_OPCODE_TAG_LIST	0x28
#define SHCA_CQE_NO_PACKET	6
#define SHCA_CQE_APP_TAGS	1
#define SHCA_TAG_SUCCESS	BIT(31)
#define SHCA_MAX_RNDV_HEADERS	64

enum shca_tag_list_op {
	SHCA_TAG_SYNC	= 0x00,
	SHCA_TAG_APPEND	= 0x10,
	SHCA_TAG_REMOVE	= 0x20,
};

#define SHCA_TAG_HAS_COUNT	BIT(6)
#define SHCA_TAG_SIGNALLED	BIT(7)

/**
 * struct shca_tag_seg - the segment after the control segment in a tag list operation's WQE
 * @op: an enum shca_tag_list_op
 * @flags: a mask of SHCA_TAG_HAS_COUNT and SHCA_TAG_SIGNALLED
 * @index: for a remove, the entry to remove; for an append, the entry that the next append fills
 * @reserved0: ignored
 * @count: the number of unexpected messages that the user program has processed
 * @reserved1: ignored
 * @tag: the tag that an appended entry matches
 * @mask: the bits of a message's tag that are compared with @tag
 * @buffer: the receive buffer of an appended entry
 */
struct shca_tag_seg {
	u8 op;
	u8 flags;
	__be16 index;
	__be16 reserved0;
	__be16 count;
	__be64 reserved1;
	__be64 tag;
	__be64 mask;
	struct mlx5_wqe_data_seg buffer[];
};

enum shca_tag_protocol {
	SHCA_TAG_RENDEZVOUS = 1,
	SHCA_TAG_FINISHED,
	SHCA_TAG_EAGER,
};

/* The header at the start of every tagged message */
struct shca_tag_header {
	u8 protocol;
	u8 reserved[3];
	__be32 context;
	__be64 tag;
};

/* The headers of a rendezvous request, which also say where the sender's data can be read */
struct shca_rendezvous_headers {
	struct shca_tag_header tag;
	__be64 va;
	__be32 rkey;
	__be32 length;
};

/* The event that a CQE of a tag-matching SRQ reports */
enum shca_tag_event {
	SHCA_TAG_CONSUMED = 1,
	SHCA_TAG_DATA_ARRIVED,
	SHCA_TAG_UNEXPECTED,
	SHCA_TAG_UNTAGGED,
	SHCA_TAG_APPENDED,
	SHCA_TAG_REMOVED,
	SHCA_TAG_SYNCED,
	SHCA_TAG_CONSUMED_WITH_DATA = 10,
	SHCA_TAG_LEFT_TO_SOFTWARE,
	SHCA_TAG_CANCELLED,
};

/**
 * struct shca_tag_note - the fields that tag matching adds to a CQE
 * @header: the tag header of the message that matched; goes at the start of the CQE
 * @outcome: the result of a tag list operation; goes at the start of the CQE instead of @header
 * @outcome.success: SHCA_TAG_SUCCESS or 0
 * @outcome.count: the number of unexpected messages that the device has received
 * @app: always SHCA_CQE_APP_TAGS
 * @event: an enum shca_tag_event
 * @index: the index of the tag list entry
 *
 * @app, @event and @index go in the 4 reserved bytes before the CQE's byte count.
 */
struct shca_tag_note {
	union {
		struct shca_tag_header header;
		struct {
			__be32 success;
			__be16 count;
		} outcome;
	};
	struct_group(summary, /* copied to the CQE separately */
		u8 app;
		u8 event;
		__be16 index;
	);
};

/**
 * struct shca_queue_mem - the location of a queue's memory, as given in its create command
 * @ring_offset: the byte offset of the ring in @ring_umem
 * @dbrec_offset: the byte offset of the doorbell record in @dbrec_umem
 * @ring_umem: the umem that holds the ring
 * @dbrec_umem: the umem that holds the doorbell record
 */
struct shca_queue_mem {
	u64 ring_offset;
	u64 dbrec_offset;
	u32 ring_umem;
	u32 dbrec_umem;
};

void shca_queue_mem_get(u16 opcode, const void *in, struct shca_queue_mem *mem);
void shca_queue_mem_set(u16 opcode, void *in, const struct shca_queue_mem *mem);

#endif /* SHCA_IFC_H */
