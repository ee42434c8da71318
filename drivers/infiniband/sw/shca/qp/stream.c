// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The streams of a DC initiator. Each WQE names its stream, and a failed WQE stops only that
 * stream. A card also runs different streams at the same time, but here WQEs run in order.
 */
#include "core/feature.h"
#include "qp/requester.h"

/* Gives a new QP the streams that its context asks for. */
enum shca_syndrome shca_streams_create(struct shca_command *cmd, const void *qpc)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(qpc, log_num_dci_stream_channels, 0, SHCA_LOG_MAX_STREAMS),
		SHCA_RANGE(qpc, log_num_dci_errored_streams, 0, SHCA_LOG_MAX_STREAMS),
		{}
	};
	const struct shca_streams streams = {
		.log_concurrent = MLX5_GET(qpc, qpc, log_num_dci_stream_channels),
		.log_errored = MLX5_GET(qpc, qpc, log_num_dci_errored_streams),
	};
	struct shca_qp *qp = shca_to_qp(cmd->obj);

	if (!streams.log_concurrent && !streams.log_errored)
		return 0;
	if (shca_require(cmd, SHCA_FEATURE_DCI_STREAMS) || shca_check(cmd, qpc, limits))
		return cmd->why.syndrome;
	if (qp->qp_type != SHCA_DC)
		return shca_refuse(cmd, FIELD, "only a DC initiator can have streams");

	qp->streams = kmemdup(&streams, sizeof(streams), SHCA_GFP_CALLER);
	return qp->streams ? 0 : shca_refuse(cmd, NO_MEMORY, "no memory for the QP's streams");
}

static u16 *find_failed(const struct shca_qp *qp, u16 id)
{
	struct shca_streams *streams = qp->streams;
	unsigned int i;

	lockdep_assert_held(&qp->req.lock);

	for (i = 0; streams && i < streams->nr_failed; i++)
		if (streams->failed[i] == id)
			return &streams->failed[i];
	return NULL;
}

static u16 stream_of(const struct shca_wqe *wqe)
{
	return get_unaligned_be16(wqe->ctrl.rsvd);
}

bool shca_stream_has_failed(const struct shca_wqe *wqe)
{
	return find_failed(wqe->qp, stream_of(wqe));
}

/* Stops the stream of a WQE that has failed. Returns false if the whole QP must fail instead. */
bool shca_stream_fail(struct shca_send *send)
{
	struct shca_qp *qp = send->qp;
	struct shca_streams *streams = qp->streams;

	/* After a malformed WQE, the place of the next WQE is not known. */
	if (send->why.syndrome == SHCA_SYND_WQE_OPCODE ||
	    send->why.syndrome == SHCA_SYND_WQE_FORMAT ||
	    streams->nr_failed + 1 >= BIT(streams->log_errored))
		return false;

	if (!shca_stream_has_failed(&send->wqe))
		streams->failed[streams->nr_failed++] = stream_of(&send->wqe);
	/* Skip the PSNs in flight, so that a late reply cannot complete the next WQE. */
	qp->comp.psn = shca_psn_add(qp->comp.psn, qp->window.unacked);
	shca_note_progress(&qp->comp);
	return true;
}

/* Lets a failed stream run again. */
enum shca_syndrome shca_stream_reset(struct shca_command *cmd, u16 id)
{
	struct shca_qp *qp = shca_to_qp(cmd->obj);
	u16 *entry = find_failed(qp, id);

	if (!entry)
		return shca_refuse(cmd, FIELD, "stream %u of qp 0x%x has not failed", id,
				   qp->obj.id);

	*entry = qp->streams->failed[--qp->streams->nr_failed];
	return 0;
}
