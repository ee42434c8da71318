// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Creating and destroying user contexts, and keeping the post-mortems of their QPs.
 */
#include <linux/mm.h>

#include "core/uctx.h"
#include "diag/check.h"
#include "diag/journal.h"
#include "diag/trace.h"

enum shca_syndrome shca_create_uctx(struct shca_command *cmd)
{
	struct shca_uctx *uctx = container_of(cmd->obj, struct shca_uctx, obj);

	shca_owner_init(&uctx->owner);
	uctx->owner.hca = cmd->hca;
	uctx->check = shca_check_join(&cmd->hca->log);
	uctx->owner.check = uctx->check ? uctx->check->id : 0;
	uctx->caps = MLX5_GET(create_uctx_in, cmd->in, uctx.cap);
	INIT_LIST_HEAD(&uctx->qps);
	shca_run_queues_init(uctx->run_queues);
	xa_init_flags(&uctx->blocks, XA_FLAGS_ACCOUNT);
	ida_init(&uctx->qp_slots);
	ida_init(&uctx->cq_slots);
	INIT_KFIFO(uctx->post_mortems);
	return 0;
}

static void uctx_teardown(struct shca_obj *obj)
{
	struct shca_uctx *uctx = container_of(obj, struct shca_uctx, obj);
	unsigned long index;
	struct page *page;

	/* User mappings of these pages hold their own references. */
	xa_for_each(&uctx->blocks, index, page)
		put_page(page);
	xa_destroy(&uctx->blocks);
	shca_check_put(uctx->check);
}

const struct shca_class shca_uctx_class = {
	.size = sizeof(struct shca_uctx),
	.first_id = 1,
	.log_max = 15,
	.teardown = uctx_teardown,
};

/* Traces the post-mortem of @qp, and queues it for the QP's context to read. */
void shca_add_post_mortem(const struct shca_obj *qp, struct shca_post_mortem record)
{
	struct shca_uctx *uctx;

	trace_shca_post_mortem(&qp->hca->log, &record);
	if (!qp->uid)
		return;

	uctx = shca_uctx_of(qp);
	if (kfifo_is_full(&uctx->post_mortems)) {
		kfifo_skip(&uctx->post_mortems);
		uctx->lost++;
	}
	kfifo_put(&uctx->post_mortems, record);
}

/* Dequeues the context's oldest post-mortem into the reply, which stays zeroed if there is none. */
enum shca_syndrome shca_read_post_mortem(struct shca_command *cmd)
{
	struct shca_uctx *uctx = shca_issuing_uctx(cmd);
	struct shca_post_mortem record;

	if (!uctx)
		return shca_refuse(cmd, NO_OBJECT, "uid %u is no context", cmd->uid);

	if (kfifo_get(&uctx->post_mortems, &record)) {
		record.lost = uctx->lost;
		uctx->lost = 0;
		memcpy(cmd->out + MLX5_ST_SZ_BYTES(shca_out), &record, sizeof(record));
	}
	return 0;
}
