// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Q counters, and the mapping from failures to the counters that they increment.
 */
#include "core/counters.h"

enum shca_syndrome shca_alloc_counters(struct shca_command *cmd)
{
	struct shca_counters *counters = container_of(cmd->obj, struct shca_counters, obj);

	counters->words = __alloc_percpu_gfp(sizeof(counters->zero), sizeof(u32), SHCA_GFP_CALLER);
	return counters->words ? 0 : shca_refuse(cmd, NO_MEMORY, "no memory for the counters");
}

static void counters_teardown(struct shca_obj *obj)
{
	free_percpu(container_of(obj, struct shca_counters, obj)->words);
}

const struct shca_class shca_counters_class = {
	.size = sizeof(struct shca_counters),
	/* A counter set ID has 8 bits, and 0 means no counter set. */
	.first_id = 1,
	.log_max = 7,
	.teardown = counters_teardown,
};

/* Like shca_use(), for a counter set. An @id of 0 is valid and sets @counters to NULL. */
enum shca_syndrome shca_use_counters(struct shca_command *cmd, u8 id,
				     struct shca_counters **counters)
{
	*counters = id ? shca_use(cmd, SHCA_OBJ_Q_COUNTER, id, "counter_set_id") : NULL;
	return id && !*counters ? cmd->why.syndrome : 0;
}

/* Copies the counters into @out, which is a QUERY_Q_COUNTER reply, and zeroes them if @clear. */
void shca_read_counters(struct shca_counters *counters, bool clear, __be32 *out)
{
	unsigned int i, cpu;

	for (i = SHCA_COUNTER(rx_write_requests); i < SHCA_NUM_COUNTERS; i++) {
		u32 sum = 0;

		for_each_possible_cpu(cpu)
			sum += READ_ONCE(per_cpu(counters->words[i], cpu));
		out[i] = cpu_to_be32(sum - counters->zero[i]);
		if (clear)
			counters->zero[i] = sum;
	}
}

enum shca_syndrome shca_query_counters(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_ABSENT(shca_query_q_counter_in, other_vport),
		SHCA_ABSENT(shca_query_q_counter_in, aggregate),
		{}
	};

	if (shca_check(cmd, cmd->in, limits))
		return cmd->why.syndrome;

	shca_read_counters(container_of(cmd->obj, struct shca_counters, obj),
			   MLX5_GET(query_q_counter_in, cmd->in, clear), cmd->out);
	return 0;
}

/* Counts a request packet that the responder dropped or refused, or a lost completion. */
void shca_count_failure(struct shca_counters *counters, enum shca_syndrome syndrome)
{
	static const u8 by_syndrome[] = {
		[SHCA_SYND_RECV_EMPTY]		= SHCA_COUNTER(out_of_buffer),
		[SHCA_SYND_PSN_AHEAD]		= SHCA_COUNTER(out_of_sequence),
		[SHCA_SYND_PSN_DUPLICATE]	= SHCA_COUNTER(duplicate_request),
		[SHCA_SYND_RKEY_UNKNOWN ... SHCA_SYND_RKEY_FIXED] =
			SHCA_COUNTER(resp_remote_access_errors),
		[SHCA_SYND_QP_RIGHTS ... SHCA_SYND_PACKET_ORDER] =
			SHCA_COUNTER(resp_remote_invalid_request),
		[SHCA_SYND_RD_ATOMIC_DEPTH]	= SHCA_COUNTER(resp_remote_invalid_request),
		[SHCA_SYND_CQ_BROKEN]		= SHCA_COUNTER(cq_overflow),
	};

	if (syndrome < ARRAY_SIZE(by_syndrome))
		shca_counters_inc(counters, by_syndrome[syndrome]);
}

/* The counters for error CQEs, by CQE syndrome. Column 0 is the requester, 1 the responder. */
static const u8 by_status[MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR + 1][2] = {
	[MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR] = {
		SHCA_COUNTER(req_local_length_error), SHCA_COUNTER(resp_local_length_error) },
	[MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR] = {
		SHCA_COUNTER(local_operation_error), SHCA_COUNTER(resp_local_qp_error) },
	[MLX5_CQE_SYNDROME_LOCAL_PROT_ERR] = {
		SHCA_COUNTER(req_local_protection), SHCA_COUNTER(resp_local_protection) },
	[MLX5_CQE_SYNDROME_WR_FLUSH_ERR] = {
		SHCA_COUNTER(req_cqe_flush_error), SHCA_COUNTER(resp_cqe_flush_error) },
	[MLX5_CQE_SYNDROME_BAD_RESP_ERR] = { SHCA_COUNTER(req_bad_response) },
	[MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR] = { SHCA_COUNTER(req_remote_invalid_request) },
	[MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR] = { SHCA_COUNTER(req_remote_access_errors) },
	[MLX5_CQE_SYNDROME_REMOTE_OP_ERR] = { SHCA_COUNTER(req_remote_operation_errors) },
	[MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR] = {
		SHCA_COUNTER(req_transport_retries_exceeded) },
	[MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR] = { SHCA_COUNTER(req_rnr_retries_exceeded) },
};

void shca_count_send_error(struct shca_counters *counters, enum shca_syndrome syndrome)
{
	shca_counters_inc(counters, SHCA_COUNTER(req_cqe_error));
	shca_counters_inc(counters, by_status[shca_reason(syndrome)->status][0]);
}

void shca_count_recv_error(struct shca_counters *counters, enum shca_syndrome syndrome)
{
	shca_counters_inc(counters, SHCA_COUNTER(resp_cqe_error));
	shca_counters_inc(counters, by_status[shca_reason(syndrome)->status][1]);
}
