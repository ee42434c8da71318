// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The table of reasons.
 */
#include <linux/kernel.h>
#include <linux/mlx5/cq.h>
#include <rdma/ib_hdrs.h>

#include "diag/reason.h"

#define STATUS(name)	.status = MLX5_CQE_SYNDROME_##name##_ERR
#define NAK_INVALID	.nak = IB_NAK_INVALID_REQUEST
#define NAK_ACCESS	.nak = IB_NAK_REMOTE_ACCESS_ERROR
#define NAK_OPERATION	.nak = IB_NAK_REMOTE_OPERATIONAL_ERROR
#define EVENT(name)	.event = MLX5_EVENT_TYPE_##name##_ERROR
#define REFUSE(name)	.status = MLX5_CMD_STAT_##name
#define DROP		.severity = SHCA_DROP
#define HARMLESS	.severity = SHCA_HARMLESS
#define FINDING		.severity = SHCA_FINDING
#define NOTE		.severity = SHCA_NOTE

const struct shca_reason shca_reasons[] = {
	{ "flushed", SHCA_SYND_FLUSHED, STATUS(WR_FLUSH) },
	{ "wqe_opcode", SHCA_SYND_WQE_OPCODE, STATUS(LOCAL_QP_OP) },
	{ "wqe_format", SHCA_SYND_WQE_FORMAT, STATUS(LOCAL_QP_OP) },
	{ "wqe_length", SHCA_SYND_WQE_LENGTH, STATUS(LOCAL_LENGTH) },
	{ "wqe_address", SHCA_SYND_WQE_ADDRESS, STATUS(LOCAL_QP_OP) },
	{ "doorbell_record", SHCA_SYND_DOORBELL_RECORD,
	  STATUS(LOCAL_QP_OP), NAK_OPERATION, EVENT(WQ_CATAS) },
	{ "tag_list", SHCA_SYND_TAG_LIST, STATUS(LOCAL_QP_OP) },
	{ "injected", SHCA_SYND_INJECTED, STATUS(LOCAL_QP_OP), NAK_OPERATION },

	{ "lkey_unknown", SHCA_SYND_LKEY_UNKNOWN, STATUS(LOCAL_PROT), NAK_OPERATION },
	{ "lkey_pd", SHCA_SYND_LKEY_PD, STATUS(LOCAL_PROT), NAK_OPERATION },
	{ "lkey_rights", SHCA_SYND_LKEY_RIGHTS, STATUS(LOCAL_PROT), NAK_OPERATION },
	{ "lkey_bounds", SHCA_SYND_LKEY_BOUNDS, STATUS(LOCAL_PROT), NAK_OPERATION },
	{ "lkey_fixed", SHCA_SYND_LKEY_FIXED, STATUS(MW_BIND) },
	{ "lkey_update", SHCA_SYND_LKEY_UPDATE, STATUS(MW_BIND) },
	{ "psv_unknown", SHCA_SYND_PSV_UNKNOWN, STATUS(LOCAL_PROT), NAK_OPERATION },
	{ "bad_signature", SHCA_SYND_BAD_SIGNATURE },
	{ "rkey_unknown", SHCA_SYND_RKEY_UNKNOWN,
	  STATUS(LOCAL_ACCESS), NAK_ACCESS, EVENT(WQ_ACCESS) },
	{ "rkey_pd", SHCA_SYND_RKEY_PD, STATUS(LOCAL_ACCESS), NAK_ACCESS, EVENT(WQ_ACCESS) },
	{ "rkey_rights", SHCA_SYND_RKEY_RIGHTS,
	  STATUS(LOCAL_ACCESS), NAK_ACCESS, EVENT(WQ_ACCESS) },
	{ "rkey_bounds", SHCA_SYND_RKEY_BOUNDS,
	  STATUS(LOCAL_ACCESS), NAK_ACCESS, EVENT(WQ_ACCESS) },
	{ "rkey_fixed", SHCA_SYND_RKEY_FIXED, STATUS(LOCAL_ACCESS), NAK_ACCESS, EVENT(WQ_ACCESS) },
	{ "page_fault", SHCA_SYND_PAGE_FAULT, HARMLESS },
	{ "key_busy", SHCA_SYND_KEY_BUSY, HARMLESS },

	{ "recv_too_short", SHCA_SYND_RECV_TOO_SHORT, STATUS(LOCAL_LENGTH), NAK_INVALID },
	{ "recv_empty", SHCA_SYND_RECV_EMPTY, HARMLESS },
	{ "qp_rights", SHCA_SYND_QP_RIGHTS,
	  STATUS(REMOTE_INVAL_REQ), NAK_INVALID, EVENT(WQ_INVAL_REQ) },
	{ "atomic_align", SHCA_SYND_ATOMIC_ALIGN,
	  STATUS(REMOTE_INVAL_REQ), NAK_INVALID, EVENT(WQ_ACCESS) },
	{ "packet_length", SHCA_SYND_PACKET_LENGTH,
	  STATUS(LOCAL_LENGTH), NAK_INVALID, EVENT(WQ_ACCESS) },
	{ "packet_order", SHCA_SYND_PACKET_ORDER,
	  STATUS(REMOTE_INVAL_REQ), NAK_INVALID, EVENT(WQ_INVAL_REQ) },
	{ "srq_error", SHCA_SYND_SRQ_ERROR, STATUS(LOCAL_QP_OP), NAK_OPERATION, EVENT(WQ_CATAS) },
	{ "xrc_srq", SHCA_SYND_XRC_SRQ,
	  STATUS(REMOTE_INVAL_REQ), NAK_INVALID, EVENT(WQ_INVAL_REQ) },
	{ "dc_key", SHCA_SYND_DC_KEY, NAK_ACCESS, DROP },
	{ "dc_busy", SHCA_SYND_DC_BUSY, HARMLESS },
	{ "rd_atomic_depth", SHCA_SYND_RD_ATOMIC_DEPTH,
	  STATUS(REMOTE_INVAL_REQ), NAK_INVALID, EVENT(WQ_ACCESS) },

	{ "retry_exceeded", SHCA_SYND_RETRY_EXCEEDED, STATUS(TRANSPORT_RETRY_EXC) },
	{ "rnr_exceeded", SHCA_SYND_RNR_EXCEEDED, STATUS(RNR_RETRY_EXC) },
	{ "nak_invalid", SHCA_SYND_NAK_INVALID, STATUS(REMOTE_INVAL_REQ) },
	{ "nak_access", SHCA_SYND_NAK_ACCESS, STATUS(REMOTE_ACCESS) },
	{ "nak_operation", SHCA_SYND_NAK_OPERATION, STATUS(REMOTE_OP) },
	{ "bad_response", SHCA_SYND_BAD_RESPONSE, STATUS(BAD_RESP) },

	{ "no_route", SHCA_SYND_NO_ROUTE, DROP },
	{ "no_qp", SHCA_SYND_NO_QP, DROP },
	{ "qp_state", SHCA_SYND_QP_STATE, DROP },
	{ "wrong_service", SHCA_SYND_WRONG_SERVICE, DROP },
	{ "wrong_source", SHCA_SYND_WRONG_SOURCE, DROP },
	{ "wrong_gid", SHCA_SYND_WRONG_GID, DROP },
	{ "wrong_pkey", SHCA_SYND_WRONG_PKEY, DROP },
	{ "wrong_qkey", SHCA_SYND_WRONG_QKEY, DROP },
	{ "psn_ahead", SHCA_SYND_PSN_AHEAD, DROP },
	{ "psn_duplicate", SHCA_SYND_PSN_DUPLICATE, HARMLESS },
	{ "stray_reply", SHCA_SYND_STRAY_REPLY, DROP },
	{ "link_down", SHCA_SYND_LINK_DOWN, DROP },
	{ "wrong_lid", SHCA_SYND_WRONG_LID, DROP },
	{ "wrong_port", SHCA_SYND_WRONG_PORT, DROP },
	{ "no_member", SHCA_SYND_NO_MEMBER, HARMLESS },
	{ "dropped", SHCA_SYND_DROPPED, DROP },
	{ "corrupted", SHCA_SYND_CORRUPTED, DROP },
	{ "malformed", SHCA_SYND_MALFORMED, DROP },
	{ "wrong_icrc", SHCA_SYND_WRONG_ICRC, DROP },
	{ "link_mtu", SHCA_SYND_LINK_MTU, DROP },
	{ "link_overrun", SHCA_SYND_LINK_OVERRUN, DROP },
	{ "routing_loop", SHCA_SYND_ROUTING_LOOP, DROP },
	{ "no_vl", SHCA_SYND_NO_VL, DROP },
	{ "bit_error", SHCA_SYND_BIT_ERROR, DROP },
	{ "wrong_alt_path", SHCA_SYND_WRONG_ALT_PATH, DROP },

	{ "cq_overrun", SHCA_SYND_CQ_OVERRUN, EVENT(CQ) },
	{ "cq_broken", SHCA_SYND_CQ_BROKEN, NAK_OPERATION, EVENT(WQ_CATAS) },

	{ "mad_malformed", SHCA_SYND_MAD_MALFORMED, DROP },
	{ "mad_refused", SHCA_SYND_MAD_REFUSED, DROP },
	{ "wrong_mkey", SHCA_SYND_WRONG_MKEY, DROP },
	{ "no_sm", SHCA_SYND_NO_SM },

	{ "memic_access", SHCA_SYND_MEMIC_ACCESS },
	{ "doorbell_access", SHCA_SYND_DOORBELL_ACCESS },

	{ "dc_abandoned", SHCA_SYND_DC_ABANDONED, STATUS(REMOTE_ABORTED) },

	{ "cmd_opcode", SHCA_SYND_CMD_OPCODE, REFUSE(BAD_OP_ERR) },
	{ "cmd_in_length", SHCA_SYND_CMD_IN_LENGTH, REFUSE(BAD_INP_LEN_ERR) },
	{ "cmd_out_length", SHCA_SYND_CMD_OUT_LENGTH, REFUSE(BAD_OUTP_LEN_ERR) },
	{ "cmd_field", SHCA_SYND_CMD_FIELD, REFUSE(BAD_PARAM_ERR) },
	{ "cmd_unsupported", SHCA_SYND_CMD_UNSUPPORTED, REFUSE(BAD_PARAM_ERR) },
	{ "cmd_no_object", SHCA_SYND_CMD_NO_OBJECT, REFUSE(BAD_RES_ERR) },
	{ "cmd_busy", SHCA_SYND_CMD_BUSY, REFUSE(BAD_RES_STATE_ERR) },
	{ "cmd_qp_state", SHCA_SYND_CMD_QP_STATE, REFUSE(BAD_QP_STATE_ERR) },
	{ "cmd_limit", SHCA_SYND_CMD_LIMIT, REFUSE(LIM_ERR) },
	{ "cmd_no_memory", SHCA_SYND_CMD_NO_MEMORY, REFUSE(LIM_ERR) },
	{ "cmd_umem_range", SHCA_SYND_CMD_UMEM_RANGE, REFUSE(BAD_PARAM_ERR) },
	{ "cmd_umem_read_only", SHCA_SYND_CMD_UMEM_READ_ONLY, REFUSE(BAD_PARAM_ERR) },
	{ "cmd_method", SHCA_SYND_CMD_METHOD, REFUSE(BAD_OP_ERR) },
	{ "cmd_handle", SHCA_SYND_CMD_HANDLE, REFUSE(BAD_RES_ERR) },
	{ "cmd_uid", SHCA_SYND_CMD_UID, REFUSE(BAD_PARAM_ERR) },
	{ "cmd_physical", SHCA_SYND_CMD_PHYSICAL, REFUSE(BAD_PARAM_ERR) },
	{ "cmd_exists", SHCA_SYND_CMD_EXISTS, REFUSE(BAD_RES_STATE_ERR) },
	{ "cmd_state", SHCA_SYND_CMD_STATE, REFUSE(BAD_RES_STATE_ERR) },
	{ "cmd_injected", SHCA_SYND_CMD_INJECTED, REFUSE(INT_ERR) },

	{ "verb_invalid", SHCA_SYND_VERB_INVALID },
	{ "verb_unsupported", SHCA_SYND_VERB_UNSUPPORTED },
	{ "verb_pin", SHCA_SYND_VERB_PIN },

	{ "buffer_changed", SHCA_SYND_BUFFER_CHANGED, FINDING },
	{ "buffer_unmapped", SHCA_SYND_BUFFER_UNMAPPED, FINDING },
	{ "missing_fence", SHCA_SYND_MISSING_FENCE, FINDING },
	{ "stale_region", SHCA_SYND_STALE_REGION, FINDING },
	{ "key_in_use", SHCA_SYND_KEY_IN_USE, FINDING },
	{ "ah_in_use", SHCA_SYND_AH_IN_USE, FINDING },
	{ "psn_mismatch", SHCA_SYND_PSN_MISMATCH, FINDING },
	{ "mtu_mismatch", SHCA_SYND_MTU_MISMATCH, FINDING },
	{ "depth_mismatch", SHCA_SYND_DEPTH_MISMATCH, FINDING },
	{ "pkey_mismatch", SHCA_SYND_PKEY_MISMATCH, FINDING },
	{ "peer_mismatch", SHCA_SYND_PEER_MISMATCH, FINDING },
	{ "unsignalled_queue", SHCA_SYND_UNSIGNALLED_QUEUE, FINDING },
	{ "not_on_card", SHCA_SYND_NOT_ON_CARD, FINDING },
	{ "unchecked", SHCA_SYND_UNCHECKED, FINDING },
	{ "overlapping_writes", SHCA_SYND_OVERLAPPING_WRITES, NOTE },
	{ "small_cq", SHCA_SYND_SMALL_CQ, NOTE },
	{ "receive_lost_key", SHCA_SYND_RECEIVE_LOST_KEY, NOTE },
	{ "objects_left", SHCA_SYND_OBJECTS_LEFT, NOTE },
	{ "unpolled", SHCA_SYND_UNPOLLED, NOTE },
	{ "call_refused", SHCA_SYND_CALL_REFUSED },
};

static_assert(ARRAY_SIZE(shca_reasons) == SHCA_NUM_REASONS);

/* Returns the table row for @syndrome. Never returns NULL. */
const struct shca_reason *shca_reason(enum shca_syndrome syndrome)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_REASONS; i++)
		if (shca_reasons[i].syndrome == syndrome)
			return &shca_reasons[i];

	WARN_ONCE(true, "shca: syndrome %#x has no reason\n", syndrome);
	return shca_reasons;
}

const char *shca_severity_name(enum shca_severity severity)
{
	static const char * const names[SHCA_NUM_SEVERITIES] = {
		[SHCA_FAILURE] = "failure",	[SHCA_DROP] = "drop",
		[SHCA_HARMLESS] = "harmless",	[SHCA_FINDING] = "finding",
		[SHCA_NOTE] = "note",
	};

	return names[severity];
}

/**
 * shca_vendor_err() - choose the vendor byte that a ConnectX would put in an error CQE
 * @status: the MLX5_CQE_SYNDROME_* of the CQE, which a fault rule may have forced
 * @syndrome: the cause of the failure
 * @is_recv: whether the CQE completes a receive
 *
 * Documentation/infiniband/shca/reasons.rst gives the source of each byte.
 *
 * Return: an enum shca_vendor_err.
 */
u8 shca_vendor_err(u8 status, enum shca_syndrome syndrome, bool is_recv)
{
	switch (status) {
	case MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR:
		if (syndrome == SHCA_SYND_PACKET_LENGTH)
			return SHCA_VENDOR_ERR_PACKET_LENGTH;
		return is_recv ? SHCA_VENDOR_ERR_RECV_LENGTH : SHCA_VENDOR_ERR_WQE;
	case MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR:
		return SHCA_VENDOR_ERR_WQE;
	case MLX5_CQE_SYNDROME_LOCAL_PROT_ERR:
		if (syndrome == SHCA_SYND_LKEY_RIGHTS)
			return SHCA_VENDOR_ERR_LOCAL_WRITE;
		if (syndrome == SHCA_SYND_LKEY_BOUNDS)
			return is_recv ? SHCA_VENDOR_ERR_LOCAL_WRITE : SHCA_VENDOR_ERR_SEND_BOUNDS;
		return is_recv ? SHCA_VENDOR_ERR_RECV_LKEY : SHCA_VENDOR_ERR_SEND_LKEY;
	case MLX5_CQE_SYNDROME_WR_FLUSH_ERR:
		return SHCA_VENDOR_ERR_FLUSH;
	case MLX5_CQE_SYNDROME_MW_BIND_ERR:
		return SHCA_VENDOR_ERR_BIND;
	case MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR:
		return SHCA_VENDOR_ERR_INVALID_REQUEST;
	case MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR:
		return SHCA_VENDOR_ERR_REMOTE_ACCESS;
	case MLX5_CQE_SYNDROME_REMOTE_OP_ERR:
		return SHCA_VENDOR_ERR_REMOTE_OP;
	case MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR:
		return SHCA_VENDOR_ERR_RETRY;
	case MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR:
		return SHCA_VENDOR_ERR_RNR_RETRY;
	case MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR:
		return SHCA_VENDOR_ERR_ABORTED;
	default:
		return SHCA_VENDOR_ERR_UNKNOWN;
	}
}

/* Records a failure in @why for a caller to report later, and returns @syndrome. */
enum shca_syndrome shca_blame(struct shca_why *why, enum shca_syndrome syndrome,
			      const char *fmt, ...)
{
	va_list args;

	why->syndrome = syndrome;
	va_start(args, fmt);
	vsnprintf(why->text, sizeof(why->text), fmt, args);
	va_end(args);
	return syndrome;
}

/* Adds to the text of the failure in @why, and returns the failure's syndrome. */
enum shca_syndrome shca_append(struct shca_why *why, const char *fmt, ...)
{
	size_t length = strlen(why->text);
	va_list args;

	va_start(args, fmt);
	vsnprintf(why->text + length, sizeof(why->text) - length, fmt, args);
	va_end(args);
	return why->syndrome;
}

/* Increments the adapter's counter for @syndrome, without a trace event or a journal entry. */
void shca_count(struct shca_log *log, enum shca_syndrome syndrome)
{
	atomic_long_inc(&log->counts[shca_reason(syndrome) - shca_reasons]);
}
