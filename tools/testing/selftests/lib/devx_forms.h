/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A valid instance (a "form") of every DEVX command, stored as data so that a test can loop over
 * all the commands.
 */
#ifndef SELFTESTS_DEVX_FORMS_H
#define SELFTESTS_DEVX_FORMS_H

#include "endpoint.h"
#include "layouts.h"

#define LOG_QUEUE_DEPTH		4
#define QUEUE_DEPTH		BIT(LOG_QUEUE_DEPTH)
/* Log2 of the WQE size of an SRQ or RMP. Each WQE has a next segment and one data segment. */
#define LOG_SHARED_STRIDE	5
#define KEY_ADDRESS		0x70000000
#define KEY_LENGTH		2048
#define KEY_TAG			0x5a
#define FIRST_PSN		0x4321
#define USER_INDEX		0x123456
#define RECEIVE_LIMIT		3
#define OPTIONAL_QKEY		BIT(5)
#define RESERVED_QPN_TYPE	0x2c
#define LOG_RESERVED_QPNS	2
#define ENTRY_PART(name)	BIT(MLX5_SET_FTE_MODIFY_ENABLE_MASK_##name)

/*
 * The kind of value that a command field holds. From EQ on, the value is the number of an object
 * of that kind. An object depends only on kinds that are listed before its own.
 */
enum kind {
	CONSTANT,
	/* The setting's constant, plus a number that no other scene of this process has */
	UNIQUE,
	OWN_NUMBER,
	GID_INDEX,
	RING_OFFSET,
	RECORD_OFFSET,
	EQ,
	UAR,
	UMEM,

	/* One kind for each create command */
	PD,
	RESERVED_QPNS,
	MKEY,
	PSV,
	CQ,
	Q_COUNTER,
	XRCD,
	SRQ,
	RMP,
	XRC_SRQ,
	XRQ,
	QP,
	DCT,
	TRANSPORT_DOMAIN,
	TIS,
	SQ,
	RQ,
	RQT,
	TIR,
	FLOW_COUNTER,
	REFORMAT,
	MODIFY_HEADER,
	FLOW_TABLE,
	FLOW_GROUP,
	FLOW_ENTRY,
	SCHEDULING_ELEMENT,
	VXLAN_PORT,
	L2_ENTRY,
	/* Variants that use the create commands above with other settings or other objects */
	UD_QP,
	QP_ON_SRQ,
	QP_ON_RMP,
	DCI,
	XRC_INITIATOR,
	XRC_TARGET,
	MATCHING_XRQ,
	CYCLIC_RMP,
	RQ_ON_RMP,
	DIRECT_TIR,
	CHAINED_TABLE,
	CHILD_ELEMENT,
	/* A multicast attachment has its own create command, but must be listed after UD_QP. */
	ATTACHMENT,
	KIND_COUNT
};

/* Like for_each_case(), this loop and for_each_setting() declare their own loop variable. */
#define for_each_kind() for (enum kind kind = PD; kind < KIND_COUNT; kind++)

enum method { BY_GENERAL, BY_CREATE, BY_MODIFY, BY_QUERY, METHOD_COUNT };

/* A mailbox field. @offset and @width are in bits. For a 64-bit field, they give the low half. */
struct field {
	const char *name;
	uint16_t offset;
	uint16_t width;
};

#define FIELD_WIDTH(...) (__devx_bit_sz(__VA_ARGS__) > 32 ? 32 : __devx_bit_sz(__VA_ARGS__))
#define FIELD_OFFSET(...) \
	(__devx_bit_off(__VA_ARGS__) + __devx_bit_sz(__VA_ARGS__) - FIELD_WIDTH(__VA_ARGS__))
#define FIELD(...) { #__VA_ARGS__, FIELD_OFFSET(__VA_ARGS__), FIELD_WIDTH(__VA_ARGS__) }

/* A field of CREATE_QP that the kernel's headers lack */
#define SEND_DBR_MODE	((struct field) { "send_dbr_mode", 0x140, 2 })

/*
 * Overlays SET_FLOW_TABLE_ENTRY and the reply to its query, for a flow entry with one destination
 * and one counter.
 */
struct mlx5_ifc_flow_lists_bits {
	u8 fixed_part[sizeof(struct mlx5_ifc_set_fte_in_bits)];
	struct mlx5_ifc_dest_format_struct_bits destination;
	struct mlx5_ifc_flow_counter_list_bits counter;
};

struct setting {
	struct field field;
	enum kind kind;
	uint32_t value;
	/* Bit offset at which the object's query must return the value, or 0 for no check */
	uint16_t echo;
};

struct form {
	const char *name;
	enum method method;
	uint16_t opcode;
	/* Lengths of the fixed parts of the command and reply, and of the lists after them */
	uint16_t in_length, out_length;
	uint16_t list_length, reply_list_length;
	/* An empty entry ends the settings, so the last entry must stay unused. */
	struct setting settings[20];
};

#define for_each_setting(form) \
	for (const struct setting *setting = (form)->settings; setting->field.name; setting++)

struct recipe {
	const char *name;
	const char *counter;
	struct form create;
	/* The reply field with the new object's number; unset if the caller chooses the ID */
	struct field number;
	struct form query;
};

/* The modify commands. The commands for any one object can be run in the order listed. */
enum change {
	QP_TO_INIT,
	QP_STAYS_IN_INIT,
	QP_TO_RTR,
	QP_TO_RTS,
	QP_STAYS_IN_RTS,
	QP_TO_ERROR,
	QP_TO_RESET,
	RMP_LIMIT,
	XRC_SRQ_LIMIT,
	XRQ_LIMIT,
	CQ_MODERATION,
	DCT_ARMING,
	SQ_TO_READY,
	RQ_TO_READY,
	FLOW_ENTRY_UPDATE,
	CHANGE_COUNT
};

struct modification {
	enum kind kind;
	struct form form;
};

enum general { NOP, GENERAL_CAPS, ADAPTER, ISSI, LAG, PORT_CONTEXT, GENERAL_COUNT };

extern const struct recipe recipes[KIND_COUNT];
extern const struct modification modifications[CHANGE_COUNT];
extern const struct form general_forms[GENERAL_COUNT];
/*
 * The transition from SQE to RTS. It is not in modifications[], because only a failed send puts a
 * QP in SQE.
 */
extern const struct form recovery_form;

#endif
