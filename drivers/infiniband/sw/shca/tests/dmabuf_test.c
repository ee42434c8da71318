// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for MRs on a dma-buf whose exporter moves the pages, as a GPU's driver does.
 */
#include <linux/dma-buf.h>
#include <linux/dma-resv.h>
#include <linux/fdtable.h>
#include <linux/kthread.h>

#include "tests/consumer.h"

#define ORDER	1
#define SIZE	(PAGE_SIZE << ORDER)
/* The MR starts in one page and ends in the next. */
#define OFFSET	(PAGE_SIZE - 40)
#define IOVA	(SZ_1M + OFFSET)
#define POISON	0x6b

/**
 * struct exporter - the memory of a dma-buf; protected by its reservation lock
 * @homes: the two places between which the memory moves. The unused one holds POISON.
 * @home: the index of the current place
 * @nr_maps: how many mappings exist
 * @refuses: new mappings fail
 * @has_misbehaved: an importer has kept a mapping, or has written to the unused place
 */
struct exporter {
	u8 *homes[2];
	bool home;
	int nr_maps;
	bool refuses;
	bool has_misbehaved;
};

static struct sg_table *map(struct dma_buf_attachment *attachment, enum dma_data_direction way)
{
	struct exporter *exporter = attachment->dmabuf->priv;
	struct sg_table *table __free(kfree) = kzalloc(sizeof(*table), GFP_KERNEL);

	if (exporter->refuses || !table || sg_alloc_table(table, 1, GFP_KERNEL))
		return ERR_PTR(-ENOSPC);

	sg_set_buf(table->sgl, exporter->homes[exporter->home], SIZE);
	if (dma_map_sgtable(attachment->dev, table, way, 0)) {
		sg_free_table(table);
		return ERR_PTR(-EIO);
	}
	exporter->nr_maps++;
	return no_free_ptr(table);
}

static void unmap(struct dma_buf_attachment *attachment, struct sg_table *table,
		  enum dma_data_direction way)
{
	struct exporter *exporter = attachment->dmabuf->priv;

	exporter->nr_maps--;
	dma_unmap_sgtable(attachment->dev, table, way, 0);
	sg_free_table(table);
	kfree(table);
}

static int pin(struct dma_buf_attachment *attachment)
{
	return -EOPNOTSUPP;
}

static void unpin(struct dma_buf_attachment *attachment)
{
}

static void release(struct dma_buf *dmabuf)
{
	struct exporter *exporter = dmabuf->priv;

	free_pages((unsigned long)exporter->homes[0], ORDER);
	free_pages((unsigned long)exporter->homes[1], ORDER);
	kfree(exporter);
}

static const struct dma_buf_ops exporter_ops = {
	.pin = pin, .unpin = unpin, .map_dma_buf = map, .unmap_dma_buf = unmap, .release = release,
};

static void move(struct dma_buf *dmabuf)
{
	struct exporter *exporter = dmabuf->priv;
	u8 *from, *to;

	dma_resv_lock(dmabuf->resv, NULL);
	from = exporter->homes[exporter->home];
	to = exporter->homes[!exporter->home];
	dma_buf_invalidate_mappings(dmabuf);
	exporter->has_misbehaved |= exporter->nr_maps || memchr_inv(to, POISON, SIZE);
	memcpy(to, from, SIZE);
	memset(from, POISON, SIZE);
	exporter->home = !exporter->home;
	dma_resv_unlock(dmabuf->resv);
}

/* Replaces the consumer's MR with one on a new dma-buf, which lasts as long as the MR. */
static struct dma_buf *register_dmabuf(struct kunit *test)
{
	struct exporter *exporter = made(test, kzalloc(sizeof(*exporter), GFP_KERNEL));
	const int access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct consumer *c = test->priv;
	struct dma_buf *dmabuf;
	struct ib_mr *mr;
	int i, fd;

	for (i = 0; i < ARRAY_SIZE(exporter->homes); i++) {
		exporter->homes[i] = made(test, (void *)__get_free_pages(GFP_KERNEL, ORDER));
		memset(exporter->homes[i], POISON, SIZE);
	}
	info.ops = &exporter_ops;
	info.size = SIZE;
	info.priv = exporter;
	dmabuf = made(test, dma_buf_export(&info));
	fd = dma_buf_fd(dmabuf, O_CLOEXEC);
	KUNIT_ASSERT_GE(test, fd, 0);

	/* The RDMA core offers dma-bufs only to user programs, so do its part here. */
	mr = c->dev->ibdev.ops.reg_user_mr_dmabuf(c->pd, OFFSET, LENGTH, IOVA, fd, access,
						  SHCA_NO_DMA_HANDLE NULL);
	close_fd(fd);
	made(test, mr);
	mr->device = c->pd->device;
	mr->pd = c->pd;
	atomic_inc(&c->pd->usecnt);
	KUNIT_EXPECT_EQ(test, ib_dereg_mr(c->mr), 0);
	c->mr = mr;
	return dmabuf;
}

static void write_and_compare(struct kunit *test, struct dma_buf *dmabuf)
{
	const struct exporter *exporter = dmabuf->priv;
	struct consumer *c = test->priv;

	get_random_bytes(c->buffer, LENGTH);
	shca_consumer_write(test, c->mr->rkey, IOVA, IB_WC_SUCCESS);
	dma_resv_lock(dmabuf->resv, NULL);
	KUNIT_EXPECT_MEMEQ(test, exporter->homes[exporter->home] + OFFSET, c->buffer, LENGTH);
	KUNIT_EXPECT_FALSE(test, exporter->has_misbehaved);
	dma_resv_unlock(dmabuf->resv);
}

static void region_follows_its_pages(struct kunit *test)
{
	struct dma_buf *dmabuf = register_dmabuf(test);
	struct exporter *exporter = dmabuf->priv;
	struct consumer *c = test->priv;

	write_and_compare(test, dmabuf);
	move(dmabuf);
	write_and_compare(test, dmabuf);

	move(dmabuf);
	exporter->refuses = true;
	shca_consumer_write(test, c->mr->rkey, IOVA, IB_WC_REM_ACCESS_ERR);
}

static int keep_moving(void *dmabuf)
{
	while (!kthread_should_stop()) {
		move(dmabuf);
		fsleep(get_random_u8() * 20 + 100);
	}
	return 0;
}

static void no_write_is_lost_in_a_move(struct kunit *test)
{
	struct dma_buf *dmabuf = register_dmabuf(test);
	struct task_struct *mover = made(test, kthread_run(keep_moving, dmabuf, "shca_mover"));
	unsigned int i;

	for (i = 0; i < 100; i++)
		write_and_compare(test, dmabuf);
	kthread_stop(mover);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(region_follows_its_pages),
	KUNIT_CASE(no_write_is_lost_in_a_move),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_dmabuf",
	.init = shca_consumer_init,
	.exit = shca_consumer_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
