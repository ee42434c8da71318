// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Registers user memory with the device as umems.
 */
#include <linux/dma-buf.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "verbs/verbs.h"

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

static int refuse_empty(struct ib_device *ibdev, u64 address)
{
	return shca_ib_refuse(ibdev, -EINVAL,
			      "0 bytes at 0x%llx cannot be registered; give a length of at least 1",
			      address);
}

/* Describes the memory of @umem for a command. @access says whether the device may write to it. */
struct shca_pages shca_ib_umem_pages(const struct shca_ib_umem *umem, int access)
{
	const struct shca_ib_pinned *pinned = umem->pinned;

	return (struct shca_pages) {
		.list = pinned->pages,
		.address = pinned->address,
		.offset = pinned->offset,
		.length = pinned->length,
		.shift = pinned->shift,
		.writable = pinned->writable,
		.allows_write = ib_access_writable(access),
	};
}

/* Registers pinned memory with the device as a umem, unless that has been done. */
int shca_ib_umem_register(struct shca_issuer by, struct shca_ib_umem *umem, int access)
{
	const struct shca_pages pages = shca_ib_umem_pages(umem, access);

	return umem->id ? 0 : shca_cmd_create_umem(by, &pages, &umem->id);
}

static int register_or_unpin(struct shca_issuer by, struct shca_ib_umem *umem, int access)
{
	int err = shca_ib_umem_register(by, umem, access);

	if (err)
		shca_ib_unpin(no_free_ptr(umem->pinned));
	return err;
}

/* Pins a range of the caller's memory, without telling the device. */
int shca_ib_umem_pin(struct shca_ib_ucontext *context, u64 address, u64 length, int access,
		     struct shca_ib_umem *umem)
{
	struct ib_device *ibdev = context->ibucontext.device;
	struct shca_ib_pinned *pinned;

	if (!length)
		return refuse_empty(ibdev, address);

	pinned = shca_ib_pin(ibdev, address, length, access);
	if (IS_ERR(pinned))
		return explain_pin(to_sdev(ibdev)->hca, address, length, access, PTR_ERR(pinned));

	*umem = (struct shca_ib_umem) { pinned };
	return 0;
}

/* Pins a range of the caller's memory, and registers it with the device as a umem. */
int shca_ib_umem_get(struct shca_ib_ucontext *context, u64 address, u64 length, int access,
		     struct shca_ib_umem *umem)
{
	return shca_ib_umem_pin(context, address, length, access, umem) ?:
	       register_or_unpin(shca_ib_issuer(context), umem, access);
}

/*
 * Like shca_ib_umem_get(), but pins the memory for writing if possible, because its use is not
 * known yet. Hardware never writes to a doorbell record, so user programs register doorbell records
 * as read-only. This device does write to the doorbell record of a CQ. The pinned memory always has
 * a struct ib_umem.
 */
int shca_ib_umem_get_widest(struct shca_ib_ucontext *context, u64 address, u64 length, int access,
			    struct shca_ib_umem *umem)
{
	struct ib_device *ibdev = context->ibucontext.device;
	struct shca_issuer by = shca_ib_issuer(context);
	struct shca_ib_pinned *pinned;

	if (!length)
		return refuse_empty(ibdev, address);

	pinned = shca_ib_pin_umem(ibdev, address, length, access | IB_ACCESS_LOCAL_WRITE);
	if (pinned == ERR_PTR(-EFAULT) && !(access & IB_ACCESS_LOCAL_WRITE))
		pinned = shca_ib_pin_umem(ibdev, address, length, access);
	if (IS_ERR(pinned))
		return explain_pin(by.hca, address, length, access, PTR_ERR(pinned));

	*umem = (struct shca_ib_umem) { pinned };
	return register_or_unpin(by, umem, access);
}

/* Looks up the dma-buf of the file descriptor @fd. The caller must call dma_buf_put(). */
int shca_ib_dmabuf_get(struct ib_device *ibdev, int fd, struct shca_dmabuf *dmabuf)
{
	/* UCX passes -1 to find out whether dma-bufs are supported, which is no mistake. */
	if (fd == -1)
		return -EBADF;

	*dmabuf = (struct shca_dmabuf) { dma_buf_get(fd), ibdev->dev.parent };
	if (IS_ERR(dmabuf->exported))
		return shca_ib_refuse(ibdev, PTR_ERR(dmabuf->exported),
				      "file descriptor %d is no dma-buf", fd);
	return 0;
}

/* Destroys a umem and unpins its pages. If the device refuses, the pages stay pinned. */
int shca_ib_umem_release(struct shca_issuer by, struct shca_ib_umem *umem)
{
	int err;

	if (!umem->pinned)
		return 0;

	err = umem->id ? shca_cmd_destroy(by, MLX5_CMD_OP_DESTROY_UMEM, umem->id) : 0;
	if (!err)
		shca_ib_unpin(umem->pinned);
	return err;
}

static struct shca_ib_dbrec_page *get_dbrec_page(struct shca_ib_ucontext *context, u64 address)
{
	struct shca_ib_dbrec_page *page;
	int err;

	guard(mutex)(&context->dbrec_lock);

	/* Processes that share a context can have different pages at the same address. */
	page = xa_load(&context->dbrec_pages, PHYS_PFN(address));
	if (page && page->umem.pinned->mm == current->mm) {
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
