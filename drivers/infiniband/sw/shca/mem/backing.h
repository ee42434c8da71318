/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Backings: the memory of keys whose pages are not pinned, and can be absent at any time.
 */
#ifndef SHCA_BACKING_H
#define SHCA_BACKING_H

#include <linux/kref.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/uidgid.h>
#include <linux/workqueue.h>

#include "core/ifc.h"

/**
 * DOC: Backings
 *
 * A backing supplies the pages of a memory key that does not pin its memory. The data path cannot
 * sleep, so it uses only the pages that are present at the time of the access. If a page is
 * missing, the access queues a page request, and a worker faults the page in. Meanwhile a requester
 * waits until the worker wakes it, and a responder answers with an RNR NAK, as hardware does.
 *
 * A page fault on a file mapping can block for ever. Each backing therefore has its own workers,
 * and destroying a QP or a memory region does not wait for them. The workers also prefetch pages,
 * while no access is waiting.
 */

#define SHCA_BACKING_WORKERS	4

struct shca_backing;

/**
 * struct shca_range - a range of bytes in a backing
 * @offset: the offset of the first byte from the start of the backing
 * @length: the number of bytes. The operations of a backing take from 1 to SHCA_MAX_BURST.
 * @writes: the access writes to the range, so the pages must be writable
 * @only_resident: a prefetch skips the pages that the CPU could not access without a page fault
 */
struct shca_range {
	u64 offset;
	u32 length;
	bool writes;
	bool only_resident;
};

typedef void shca_page_fn(void *context, void *page, u32 offset, u32 length);

/**
 * struct shca_backing_ops - the operations of one kind of backing
 * @resolve: if all pages of the range are present, calls the visit function for each page and
 *	returns true. Otherwise it visits no page and returns false. It does not sleep, and an
 *	invalidation of the pages waits until it has returned.
 * @fault_in: faults in the pages of the range, and adds the number of new pages to the counter.
 *	Returns 0, -EAGAIN if it has raced with an invalidation, -ENOMEM if it should be retried
 *	after a delay, or -EFAULT if a page cannot be faulted in.
 * @release: frees the backing. It runs on a workqueue, so it may sleep for a long time.
 */
struct shca_backing_ops {
	bool (*resolve)(struct shca_backing *backing, const struct shca_range *range,
			shca_page_fn *visit, void *context);
	int (*fault_in)(struct shca_backing *backing, const struct shca_range *range,
			atomic64_t *counter);
	work_func_t release;
};

/**
 * struct shca_backing_worker - a work item that serves one page request at a time
 * @work: serves the backing's page requests until none is left
 * @entry: links a busy worker into the global list of busy workers
 * @backing: the worker's backing while the worker is busy; NULL while it is idle
 * @request: the page request being served; NULL if there is none or it has been cancelled
 */
struct shca_backing_worker {
	struct work_struct work;
	struct list_head entry;
	struct shca_backing *backing;
	struct shca_page_request *request;
};

/**
 * struct shca_backing - the part that is common to all kinds of backing
 * @ops: the operations of this kind of backing
 * @id: a number that, unlike the address, no later backing will have
 * @holders: counts one reference for the owner and one for each busy worker
 * @release: the work item that frees the backing after the last reference is dropped
 * @user: the user whose limit of busy workers applies to this backing
 * @requests: the page requests that no worker has taken yet
 * @prefetches: the ranges that are still to be prefetched
 * @nr_prefetches: the number of those ranges, including any that a worker has taken
 * @is_destroyed: no key refers to the backing any more
 * @workers: the workers that fault in this backing's pages
 * @counters: numbers of pages, indexed by enum shca_paging_counter
 * @gate: held while waiting for @lock, so that a waiting writer keeps new readers out
 * @lock: held for reading while pages are accessed. Held for writing to add pages, and by an
 *	invalidation to wait for the accesses in flight.
 */
struct shca_backing {
	const struct shca_backing_ops *ops;
	u64 id;
	struct kref holders;
	struct work_struct release;
	kuid_t user;
	struct list_head requests;
	struct list_head prefetches;
	u32 nr_prefetches;
	bool is_destroyed;
	struct shca_backing_worker workers[SHCA_BACKING_WORKERS];
	atomic64_t counters[SHCA_NUM_PAGING_COUNTERS];
	spinlock_t gate; /* taken before @lock */
	rwlock_t lock; /* an innermost lock, which memory reclaim also takes to invalidate pages */
};

/**
 * struct shca_page_request - the pages that a requester or a responder is waiting for
 * @wake: optional; called when the access should be retried. It must not sleep.
 * @entry: links the request into the list of its backing until a worker takes the request
 * @backing_id: the id of the backing that lacks the pages
 * @worker: the worker that is serving the request, or NULL
 * @range: the bytes whose pages are needed
 * @is_pending: the request is queued or is being served
 * @has_failed: the pages could not be faulted in, so the next request for @range fails
 *
 * A page request must be zeroed before its first use.
 */
struct shca_page_request {
	void (*wake)(struct shca_page_request *request);
	struct list_head entry;
	u64 backing_id;
	struct shca_backing_worker *worker;
	struct shca_range range;
	bool is_pending;
	bool has_failed;
};

/*
 * A scheduler worker takes the read lock with softirqs disabled, and an rwlock lets such readers
 * starve a writer. To prevent that, readers and writers both take the gate first, and a writer
 * holds the gate while it waits.
 */
static inline void shca_backing_read_lock(struct shca_backing *backing) __acquires(&backing->lock)
{
	spin_lock(&backing->gate);
	read_lock(&backing->lock);
	spin_unlock(&backing->gate);
}

static inline void shca_backing_write_lock(struct shca_backing *backing) __acquires(&backing->lock)
{
	spin_lock(&backing->gate);
	write_lock(&backing->lock);
	spin_unlock(&backing->gate);
}

/*
 * A fault worker ends the wait for pages. A queue that waits must also try again after this time,
 * because nothing wakes it if no worker was free, or if the worker ran out of memory.
 */
#define SHCA_PAGE_RETRY_NS	(10 * NSEC_PER_MSEC)

/* backing.c */
void shca_backing_init(struct shca_backing *backing, const struct shca_backing_ops *ops);
void shca_backing_put(struct shca_backing *backing);
void shca_backing_destroy(struct shca_backing *backing);
bool shca_request_pages(struct shca_page_request *request, struct shca_backing *backing,
			const struct shca_range *range);
void shca_cancel_page_request(struct shca_page_request *request);
int shca_prefetch_now(struct shca_backing *backing, struct shca_range range);
int shca_prefetch_later(struct shca_backing *backing, struct shca_range range);

/* odp.c */
struct shca_backing *shca_odp_create(u64 start, u64 length);

#endif /* SHCA_BACKING_H */
