// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The finding ah_in_use. libmlx5 copies the address into the WQE, so the module never learns which
 * address handle a WR has used.
 *
 * A program can know in many ways that a datagram has been sent, such as from the peer's answer.
 * So the finding needs a WR that the device has not sent, whatever the program has polled. DC is
 * left out, because only libmlx5 offers it.
 */
#include <stdlib.h>

#include "preload.h"

WRAP(ibv_destroy_ah, IBVERBS_1.1);

/**
 * struct ah - the latest WR that has used an address handle
 * @record: in the table
 * @qp: the address of the WR's QP, which may have been destroyed since
 * @epoch: the epoch of the QP's send queue at the time
 * @position: the producer index before the WR
 */
struct ah {
	struct record record;
	const void *qp;
	uint64_t epoch;
	uint64_t position;
};

/* Needs the lock of the records. */
void remember_handle(const struct qp *qp, const struct ibv_ah *ibah, uint64_t position)
{
	struct ah *ah = find_record(AH_RECORD, ibah) ?:
			new_record(AH_RECORD, ibah, qp->record.context, sizeof(*ah));

	if (!ah)
		return;
	ah->qp = qp->record.object;
	ah->epoch = qp->sq.epoch;
	ah->position = position;
}

static void check_handle(const struct ibv_ah *ibah, uintptr_t caller)
{
	uint16_t producer = 0, unsent;
	uint32_t qpn = 0, size = 0;
	const struct qp *qp;
	uint64_t age = 0;
	struct ah *ah;
	int consumer;

	lock_records();
	ah = remove_record(AH_RECORD, ibah);
	qp = ah ? find_record(QP_RECORD, ah->qp) : NULL;
	if (qp && qp->sq.epoch == ah->epoch) {
		qpn = qp->qpn;
		size = qp->sq.size;
		producer = qp->sq.posted;
		age = qp->sq.posted - ah->position;
	}
	unlock_records();
	free(ah);
	if (!qpn || age > size)
		return;

	/* If later WRs of another thread have been sent too, @unsent wraps and exceeds @size. */
	consumer = read_send_consumer(ibah->context, qpn);
	unsent = producer - consumer;
	if (consumer >= 0 && age <= unsent && unsent <= size)
		report(CALL("ibv_destroy_ah", ibah->context, caller, qpn), SHCA_SYND_AH_IN_USE,
		       "qp 0x%x has not yet sent wqe %u, which uses this address handle", qpn,
		       (uint16_t)(producer - age));
}

int wrap_ibv_destroy_ah(struct ibv_ah *ah)
{
	check_handle(ah, CALLER);
	return REAL(ibv_destroy_ah)(ah);
}
