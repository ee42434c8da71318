/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A valid instance of every DEVX command, as data, so that a test can loop over them all.
 */
#ifndef SELFTESTS_DEVX_FORMS_H
#define SELFTESTS_DEVX_FORMS_H

#include "endpoint.h"
#include "layouts.h"

#define LOG_QUEUE_DEPTH		4
#define QUEUE_DEPTH		BIT(LOG_QUEUE_DEPTH)
/* Of an SRQ or RMP, whose entries hold a link and one segment */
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

/* What a field holds. An object needs only what is listed before it. */
enum kind {
	CONSTANT,
	/* The constant, plus a number that no other scene of this process has */
	UNIQUE,
	OWN_NUMBER,
	RING_OFFSET,
	RECORD_OFFSET,
	EQ,
	UAR,
	UMEM,

	/* One for each create command */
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
	/* The same commands, naming other objects */
	UD_QP,
	QP_ON_SRQ,
	QP_ON_RMP,
	XRC_INITIATOR,
	XRC_TARGET,
	MATCHING_XRQ,
	CYCLIC_RMP,
	RQ_ON_RMP,
	DIRECT_TIR,
	CHAINED_TABLE,
	CHILD_ELEMENT,
	/* The last command, which needs the UD QP */
	ATTACHMENT,
	KIND_COUNT
};

/* Like for_each_case(), these loops bring their own variables. */
#define for_each_kind() for (enum kind kind = PD; kind < KIND_COUNT; kind++)

enum method { BY_GENERAL, BY_CREATE, BY_MODIFY, BY_QUERY, METHOD_COUNT };

/* In bits. Of a field of 64 this is the low half. */
struct field {
	const char *name;
	uint16_t offset;
	uint16_t width;
};

#define FIELD_WIDTH(...) (__devx_bit_sz(__VA_ARGS__) > 32 ? 32 : __devx_bit_sz(__VA_ARGS__))
#define FIELD_OFFSET(...) \
	(__devx_bit_off(__VA_ARGS__) + __devx_bit_sz(__VA_ARGS__) - FIELD_WIDTH(__VA_ARGS__))
#define FIELD(...) { #__VA_ARGS__, FIELD_OFFSET(__VA_ARGS__), FIELD_WIDTH(__VA_ARGS__) }

/* Over SET_FLOW_TABLE_ENTRY and its query's reply, for an entry with one of each */
struct mlx5_ifc_flow_lists_bits {
	u8 fixed_part[sizeof(struct mlx5_ifc_set_fte_in_bits)];
	struct mlx5_ifc_dest_format_struct_bits destination;
	struct mlx5_ifc_flow_counter_list_bits counter;
};

struct setting {
	struct field field;
	enum kind kind;
	uint32_t value;
	/* Where the reply to the object's query must repeat the value, or 0 */
	uint16_t echo;
};

struct form {
	const char *name;
	enum method method;
	uint16_t opcode;
	/* The fixed parts, and the lists that follow them */
	uint16_t in_length, out_length;
	uint16_t list_length, reply_list_length;
	/* The last stays empty. */
	struct setting settings[20];
};

#define for_each_setting(form) \
	for (const struct setting *setting = (form)->settings; setting->field.name; setting++)

struct recipe {
	const char *name;
	const char *counter;
	struct form create;
	/* Where the reply has the new number, unless the command itself chooses the key */
	struct field number;
	struct form query;
};

/* Modify commands. Those of one object can be run in this order. */
enum change {
	QP_TO_INIT,
	QP_STAYS_IN_INIT,
	QP_TO_RTR,
	QP_TO_RTS,
	QP_STAYS_IN_RTS,
	QP_TO_SQD,
	QP_STAYS_IN_SQD,
	QP_BACK_TO_RTS,
	QP_TO_ERROR,
	QP_TO_RESET,
	SRQ_LIMIT,
	RMP_LIMIT,
	XRC_SRQ_LIMIT,
	XRQ_LIMIT,
	CQ_MODERATION,
	DCT_ARMING,
	DCT_DRAINING,
	SQ_TO_READY,
	RQ_TO_READY,
	CHANGE_COUNT
};

struct modification {
	enum kind kind;
	struct form form;
};

enum general { NOP, GENERAL_CAPS, ADAPTER, LAG, PORT_CONTEXT, PORT_GID, PORT_PKEY, GENERAL_COUNT };

extern const struct recipe recipes[KIND_COUNT];
extern const struct modification modifications[CHANGE_COUNT];
extern const struct form general_forms[GENERAL_COUNT];
/* Apart from the other transitions, because only a failed send leads to its state */
extern const struct form recovery_form;

#endif
