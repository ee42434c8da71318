// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * CQE compression. The CQ holds back similar receive CQEs that follow each other closely, and
 * writes them as one session. A session of N CQEs takes N entries of the ring. Its first entry is
 * the title, which has the common fields. The second entry, and each eighth entry from the title
 * on, hold arrays of mini CQEs with the fields that differ. The other entries are not written.
 */
#include <linux/slab.h>

#include "queue/cq.h"

#define FORMAT_HASH	0
#define COMPRESSED	(MLX5_COMPRESSED << 2)

/**
 * struct shca_cq_session - the CQEs that a CQ holds back, guarded by the CQ's lock
 * @cq: the CQ
 * @timer: expires when the first CQE has waited long enough, and only queues @work
 * @work: writes the session
 * @format: the mini_cqe_res_format of the CQ
 * @count: the number of CQEs
 * @title: the first CQE
 * @minis: the mini CQE of each CQE
 */
struct shca_cq_session {
	struct shca_cq *cq;
	struct hrtimer timer;
	struct work_struct work;
	u8 format;
	u8 count;
	struct mlx5_cqe64 title;
	struct mlx5_mini_cqe8 minis[SHCA_MAX_COMPRESSED];
};

/* Whether a user program can work out @cqe from its mini CQE and the title */
static bool follows_title(const struct shca_cq_session *session, const struct mlx5_cqe64 *cqe)
{
	const struct mlx5_cqe64 *title = &session->title;
	u16 next = be16_to_cpu(title->wqe_counter) + session->count;
	struct mlx5_cqe64 rest = *cqe;

	if (session->format != MLX5_CQE_FORMAT_CSUM_STRIDX && be16_to_cpu(cqe->wqe_counter) != next)
		return false;

	/* A mini CQE has either the hash or the checksum, and the other of the two is lost. */
	rest.rss_hash_result = title->rss_hash_result;
	rest.check_sum = title->check_sum;
	rest.byte_cnt = title->byte_cnt;
	rest.wqe_counter = title->wqe_counter;
	rest.timestamp_h = title->timestamp_h;
	rest.timestamp_l = title->timestamp_l;
	return !memcmp(&rest, title, sizeof(rest));
}

/* DPDK's vector code reads the entries of a session as one array, so a session must not wrap. */
static bool is_at_ring_end(const struct shca_cq_session *session)
{
	const struct shca_cq *cq = session->cq;

	return ((cq->produced & (BIT(cq->log_size) - 1)) + session->count) >> cq->log_size;
}

/* Holds @cqe back. Returns false if it cannot join the session, or has no room in the ring. */
bool shca_cq_session_add(struct shca_cq *cq, const struct mlx5_cqe64 *cqe)
{
	struct shca_cq_session *session = cq->session;
	struct mlx5_mini_cqe8 mini = { .byte_cnt = cqe->byte_cnt };

	lockdep_assert_held(&cq->lock);

	if (cqe->op_own != MLX5_CQE_RESP_SEND << 4 || session->count == SHCA_MAX_COMPRESSED ||
	    is_at_ring_end(session) || !shca_cq_has_room(cq, session->count + 1) ||
	    (session->count && !follows_title(session, cqe)))
		return false;

	if (!session->count) {
		session->title = *cqe;
		hrtimer_start(&session->timer, SHCA_COMPRESSION_US * NSEC_PER_USEC,
			      HRTIMER_MODE_REL);
	}
	if (session->format == FORMAT_HASH) {
		mini.rx_hash_result = cqe->rss_hash_result;
	} else {
		mini.checksum = cqe->check_sum;
		mini.stridx = session->format == MLX5_CQE_FORMAT_CSUM ? 0 : cqe->wqe_counter;
	}
	session->minis[session->count++] = mini;
	return true;
}

/* Writes the CQEs that are held. If there were some, the caller must call __shca_cq_end(). */
bool shca_cq_session_write(struct shca_cq *cq)
{
	struct shca_cq_session *session = cq->session;
	u8 op_own = session->title.op_own;
	u32 i, count = session->count;
	struct mlx5_cqe64 *title;

	if (!count)
		return false;

	title = shca_cqe_open(cq);
	if (cq->is_padded)
		memset(shca_cqe_first_half(cq), 0, SZ_64);
	memcpy(title, &session->title, SHCA_CQE_BODY);
	if (count > 1) {
		op_own |= COMPRESSED;
		title->byte_cnt = cpu_to_be32(count);
		for (i = 0; i < count; i += MLX5_MINI_CQE_ARRAY_SIZE)
			memcpy(shca_cqe_at(cq, cq->produced + (i ?: 1)), &session->minis[i], SZ_64);
	}
	shca_cqe_close(cq, title, op_own);
	WRITE_ONCE(cq->produced, cq->produced + count - 1);
	shca_cq_publish(cq);
	session->count = 0;
	return true;
}

/* Writes any CQEs that the CQ holds back, and raises its event if that is due. */
void shca_cq_write_held(struct shca_cq *cq)
{
	if (!cq->session)
		return;

	spin_lock(&cq->lock);
	if (shca_cq_session_write(cq))
		__shca_cq_end(cq, false);
	else
		spin_unlock(&cq->lock);
}

static void shca_cq_session_work(struct work_struct *work)
{
	shca_cq_write_held(container_of(work, struct shca_cq_session, work)->cq);
}

static enum hrtimer_restart shca_cq_session_timer(struct hrtimer *timer)
{
	queue_work(shca_wq, &container_of(timer, struct shca_cq_session, timer)->work);
	return HRTIMER_NORESTART;
}

/* Makes the new CQ of @cmd compress, with mini CQEs of @format. */
enum shca_syndrome shca_cq_session_create(struct shca_command *cmd, u8 format)
{
	struct shca_cq_session *session;

	if (format != FORMAT_HASH && format != MLX5_CQE_FORMAT_CSUM &&
	    format != MLX5_CQE_FORMAT_CSUM_STRIDX)
		return shca_refuse(cmd, UNSUPPORTED, "mini_cqe_res_format %u is not supported",
				   format);

	session = kzalloc(sizeof(*session), SHCA_GFP_CALLER);
	if (!session)
		return shca_refuse(cmd, NO_MEMORY, "no memory for compressing CQEs");

	session->cq = shca_to_cq(cmd->obj);
	session->format = format;
	INIT_WORK(&session->work, shca_cq_session_work);
	hrtimer_setup(&session->timer, shca_cq_session_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	session->cq->session = session;
	return 0;
}

/* Nothing may add CQEs any more. */
void shca_cq_session_destroy(struct shca_cq *cq)
{
	if (!cq->session)
		return;

	hrtimer_cancel(&cq->session->timer);
	cancel_work_sync(&cq->session->work);
	kfree(cq->session);
}

u8 shca_cq_session_format(const struct shca_cq *cq)
{
	return cq->session ? cq->session->format : 0;
}
