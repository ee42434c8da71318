// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Pins user memory and registers it with the device as umems.
 */
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "verbs/verbs.h"

/* The page sizes that a umem can have. The offset into the first page must fit in 32 bits. */
#define PAGE_SIZES	GENMASK(MLX5_MAX_PAGE_SHIFT, PAGE_SHIFT)

/**
 * struct shca_ib_dbrec_page - a pinned user page that holds doorbell records
 * @umem: the umem that covers the page
 * @context: the user context that owns the page
 * @users: the number of queues whose doorbell record is in the page
 *
 * libmlx5 packs many doorbell records into one page. The page is pinned once for all of them, so
 * that each doorbell record does not count as a whole page against RLIMIT_MEMLOCK.
 */
struct shca_ib_dbrec_page {
	struct shca_ib_umem umem;
	struct shca_ib_ucontext *context;
	unsigned int users;
};

struct page_walk {
	struct shca_pages pages;
	struct ib_block_iter iter;
};

static u64 next_page(struct shca_pages *pages)
{
	return shca_umem_walk_next(&container_of(pages, struct page_walk, pages)->iter);
}

/* Creates the device's umem with the largest page size that fits, so huge pages are not split. */
static int register_pages(struct shca_issuer by, struct shca_ib_umem *umem, int access)
{
	struct ib_umem *pinned = umem->pinned;
	unsigned long size = ib_umem_find_best_pgsz(pinned, PAGE_SIZES, pinned->address);
	struct page_walk walk;

	if (!size)
		return -EINVAL;

	walk.pages = (struct shca_pages) {
		.next = next_page,
		.count = ib_umem_num_dma_blocks(pinned, size),
		.address = pinned->address,
		.offset = ib_umem_dma_offset(pinned, size),
		.length = pinned->length,
		.shift = ilog2(size),
		.writable = pinned->writable,
		.allows_write = ib_access_writable(access),
	};
	shca_umem_walk_start(&walk.iter, pinned, size);
	return shca_cmd_create_umem(by, &walk.pages, &umem->id);
}

static int explain_pin(struct shca_hca *hca, u64 address, u64 length, int access, int err)
{
	struct shca_log *log = shca_hca_log(hca);
	bool writes = ib_access_writable(access);

	if (err == -ENOMEM || err == -EPERM)
		shca_report(log, SHCA_CALLER, SHCA_SYND_VERB_PIN,
			    "%llu bytes at 0x%llx: %llu are pinned already, and RLIMIT_MEMLOCK is %lu; raise it with ulimit -l",
			    length, address,
			    (u64)atomic64_read(&current->mm->pinned_vm) << PAGE_SHIFT,
			    rlimit(RLIMIT_MEMLOCK));
	else
		shca_report(log, SHCA_CALLER, SHCA_SYND_VERB_PIN,
			    "%llu bytes at 0x%llx cannot all be pinned for %s (error %d); the whole range must be mapped%s",
			    length, address, writes ? "writing" : "reading", -err,
			    writes ? ", and writable for IBV_ACCESS_LOCAL_WRITE" : "");
	return err;
}

/*
 * Pins and registers memory. Tries to pin with the access flags @wished, and falls back to the
 * required flags @access if the mapping does not allow that.
 */
static int get(struct shca_ib_ucontext *context, u64 address, u64 length, int access, int wished,
	       struct shca_ib_umem *umem)
{
	struct shca_issuer by = shca_ib_issuer(context);
	struct ib_umem *pinned;
	int err;

	if (!length)
		return shca_ib_refuse(context->ibucontext.device, -EINVAL,
				      "0 bytes at 0x%llx cannot be registered; give a length of at least 1",
				      address);

	pinned = ib_umem_get_va(context->ibucontext.device, address, length, wished);
	if (pinned == ERR_PTR(-EFAULT) && wished != access)
		pinned = ib_umem_get_va(context->ibucontext.device, address, length, access);
	if (IS_ERR(pinned))
		return explain_pin(by.hca, address, length, access, PTR_ERR(pinned));

	umem->pinned = pinned;
	err = register_pages(by, umem, access);
	if (err) {
		ib_umem_release(pinned);
		umem->pinned = NULL;
	}
	return err;
}

/* Pins a range of the caller's memory, and registers it with the device as a umem. */
int shca_ib_umem_get(struct shca_ib_ucontext *context, u64 address, u64 length, int access,
		     struct shca_ib_umem *umem)
{
	return get(context, address, length, access, access, umem);
}

/*
 * Like shca_ib_umem_get(), but pins the memory for writing if possible, because its use is not
 * known yet. Hardware never writes to a doorbell record, so user programs register doorbell records
 * as read-only. This device does write to the doorbell record of a CQ.
 */
int shca_ib_umem_get_widest(struct shca_ib_ucontext *context, u64 address, u64 length, int access,
			    struct shca_ib_umem *umem)
{
	return get(context, address, length, access, access | IB_ACCESS_LOCAL_WRITE, umem);
}

/* Destroys a umem and unpins its pages. If the device refuses, the pages stay pinned. */
int shca_ib_umem_release(struct shca_issuer by, struct shca_ib_umem *umem)
{
	int err;

	if (!umem->pinned)
		return 0;

	err = shca_cmd_destroy(by, MLX5_CMD_OP_DESTROY_UMEM, umem->id);
	if (!err)
		ib_umem_release(umem->pinned);
	return err;
}

static struct shca_ib_dbrec_page *get_dbrec_page(struct shca_ib_ucontext *context, u64 address)
{
	struct shca_ib_dbrec_page *page;
	int err;

	guard(mutex)(&context->dbrec_lock);

	/* Processes that share a context can have different pages at the same address. */
	page = xa_load(&context->dbrec_pages, PHYS_PFN(address));
	if (page && page->umem.pinned->owning_mm == current->mm) {
		page->users++;
		return page;
	}

	page = kzalloc(sizeof(*page), SHCA_GFP_CALLER);
	if (!page)
		return ERR_PTR(-ENOMEM);

	err = shca_ib_umem_get(context, address & PAGE_MASK, PAGE_SIZE, IB_ACCESS_LOCAL_WRITE,
			       &page->umem);
	if (err) {
		kfree(page);
		return ERR_PTR(err);
	}

	page->context = context;
	page->users = 1;
	/* If this fails, the next doorbell record in the page just pins the page again. */
	xa_store(&context->dbrec_pages, PHYS_PFN(address), page, SHCA_GFP_CALLER);
	return page;
}

static void put_dbrec_page(struct shca_issuer by, struct shca_ib_dbrec_page *page)
{
	struct shca_ib_ucontext *context = page->context;

	guard(mutex)(&context->dbrec_lock);
	if (--page->users)
		return;

	xa_cmpxchg(&context->dbrec_pages, PHYS_PFN(page->umem.pinned->address), page, NULL, 0);
	shca_ib_umem_release(by, &page->umem);
	kfree(page);
}

/**
 * shca_ib_queue_get() - pin the ring and the doorbell record of a user queue
 * @context: the user context that owns the queue
 * @ring: the user address of the ring
 * @length: the size of the ring in bytes, which may be 0
 * @access: the access flags that the device needs for the ring
 * @dbrec: the user address of the doorbell record
 * @queue: receives the pinned memory, to be released with shca_ib_queue_release()
 * @mem: receives the umem numbers and offsets for the command that creates the queue
 *
 * Return: 0 or a negative errno.
 */
int shca_ib_queue_get(struct shca_ib_ucontext *context, u64 ring, u64 length, int access,
		      u64 dbrec, struct shca_ib_queue *queue, struct shca_queue_mem *mem)
{
	int err;

	queue->dbrec_page = get_dbrec_page(context, dbrec);
	if (IS_ERR(queue->dbrec_page))
		return PTR_ERR(queue->dbrec_page);

	err = length ? shca_ib_umem_get(context, ring, length, access, &queue->ring) : 0;
	if (err) {
		put_dbrec_page(shca_ib_issuer(context), queue->dbrec_page);
		return err;
	}

	*mem = (struct shca_queue_mem) {
		.ring_umem = queue->ring.id,
		.dbrec_umem = queue->dbrec_page->umem.id,
		.dbrec_offset = offset_in_page(dbrec),
	};
	return 0;
}

/* Releases the ring and the doorbell record of a user queue or a kernel queue. */
void shca_ib_queue_release(struct shca_issuer by, struct shca_ib_queue *queue)
{
	if (queue->buffer) {
		shca_cmd_destroy(by, MLX5_CMD_OP_DESTROY_UMEM, queue->ring.id);
		vfree(queue->buffer);
		return;
	}
	shca_ib_umem_release(by, &queue->ring);
	put_dbrec_page(by, queue->dbrec_page);
}
