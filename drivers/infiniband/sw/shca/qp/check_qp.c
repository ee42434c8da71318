// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The life cycle of the state that a check keeps for a QP, and the check's pseudo-random choices.
 */
#include <linux/siphash.h>
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "core/uctx.h"
#include "qp/check.h"

/* A program's first requests run code for the first time, which is slow, so they wait longer. */
#define NUM_LONG_WAITS	8

/* Gives a new QP its state if a check covers its context. */
enum shca_syndrome shca_check_create(struct shca_command *cmd, struct shca_qp *qp)
{
	struct shca_check *check = qp->obj.uid ? shca_uctx_of(&qp->obj)->check : NULL;
	struct shca_qp_check *state;

	if (!shca_check_is_running(check))
		return 0;

	state = kzalloc(sizeof(*state), SHCA_GFP_CALLER);
	if (state && check->options & SHCA_CHECK_LATE_WRITES) {
		state->late_write = shca_late_write_get(qp);
		if (!state->late_write)
			kfree(no_free_ptr(state));
	}
	if (!state)
		return shca_refuse(cmd, NO_MEMORY, "no memory to check the QP");

	state->check = check;
	state->qp = qp;
	INIT_LIST_HEAD(&state->unsent);
	INIT_LIST_HEAD(&state->sent);
	qp->check = state;
	return 0;
}

/* Lets its peer find a checked QP whose creation can no longer fail. */
void shca_check_publish(struct shca_qp *qp)
{
	qp->check->ordinal = shca_uctx_of(&qp->obj)->nr_checked_qps++;
	qp->req.accessor.find_request = shca_find_request;
	shca_peers_add(qp);
}

/* Frees the state of a QP that has been stopped or never started. The QP need not be checked. */
void shca_check_destroy(struct shca_qp *qp)
{
	if (!qp->check)
		return;

	shca_peers_remove(qp);
	if (qp->check->late_write)
		shca_late_write_put(qp);
	kfree(no_free_ptr(qp->check));
}

/* Follows a checked QP that a command has moved from the state @from. Both locks are held. */
void shca_check_transition(struct shca_qp *qp, enum mlx5_qp_state from)
{
	struct shca_qp_check *state = qp->check;

	shca_place_late_write(state->late_write);
	if (qp->state == MLX5_QP_STATE_RST) {
		shca_check_retire(qp, U16_MAX + 1);
		memset(&state->connection, 0, sizeof(state->connection));
		WRITE_ONCE(state->has_lost_key, false);
	} else if (qp->state == MLX5_QP_STATE_RTR) {
		state->first_recv_psn = qp->resp.psn;
	} else if (qp->state == MLX5_QP_STATE_RTS && from == MLX5_QP_STATE_RTR) {
		state->first_psn = qp->comp.psn;
	} else if (qp->state == MLX5_QP_STATE_SQ_DRAINING) {
		shca_qp_misuse(qp, NOT_ON_CARD, NULL,
			       "it has moved from RTS to SQD, which mlx5_ib refuses; wait for the completions instead");
	}
}

/* Returns pseudo-random bits for the request that follows @count earlier ones. */
u32 shca_check_choice(const struct shca_qp *qp, u32 count)
{
	const siphash_key_t key = { { qp->check->check->seed, qp->check->ordinal } };
	const char *device = qp->obj.hca->log.name;

	return siphash_2u32(count, full_name_hash(NULL, device, strlen(device)), &key);
}

/*
 * Returns how long the request that follows @count earlier ones waits, if the QP has waited
 * @nr_late times before. The times differ widely, so that QPs overtake one another.
 */
u64 shca_check_late_ns(const struct shca_qp *qp, u32 nr_late, u32 count)
{
	u32 choice = shca_check_choice(qp, count);

	if (nr_late < NUM_LONG_WAITS)
		return (1000 + reciprocal_scale(choice, 2000)) * NSEC_PER_USEC;
	return (50 + reciprocal_scale(choice, 350)) * NSEC_PER_USEC;
}

enum shca_syndrome shca_set_caller(struct shca_command *cmd)
{
	struct shca_qp *qp = shca_to_qp(cmd->obj);

	if (qp->check)
		WRITE_ONCE(qp->check->caller, MLX5_GET64(shca_set_caller_in, cmd->in, caller));
	return 0;
}
