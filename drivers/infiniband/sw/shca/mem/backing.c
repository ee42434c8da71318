// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Page requests and prefetches, and the workers that serve them.
 */
#include <linux/sched/signal.h>

#include "core/share.h"
#include "core/span.h"
#include "core/workqueue.h"
#include "mem/backing.h"

/* This limit keeps one user's stuck page faults from filling the shared workqueue. */
#define WORKERS_PER_USER	64
/* A prefetch is only advice, so a backing that has this many waiting ignores further ones. */
#define MAX_PREFETCHES		1024

struct prefetch {
	struct list_head entry;
	struct shca_range range;
};

/*
 * Protects all page requests, and the lists and workers of all backings. It nests inside a QP's
 * locks.
 */
static DEFINE_SPINLOCK(request_lock);
static LIST_HEAD(busy_workers);

static void withdraw(struct shca_page_request *request)
{
	lockdep_assert_held(&request_lock);

	if (request->worker)
		request->worker->request = NULL;
	else if (request->is_pending)
		list_del(&request->entry);
	request->worker = NULL;
	request->has_failed = false;
	WRITE_ONCE(request->is_pending, false);
}

static void finish(struct shca_page_request *request, int err)
{
	withdraw(request);
	request->has_failed = err == -EFAULT;
	/* After -ENOMEM the queue is not woken. Its timer retries the access later. */
	if (request->wake && err != -ENOMEM)
		request->wake(request);
}

static void release(struct kref *holders)
{
	queue_work(shca_release_wq, &container_of(holders, struct shca_backing, holders)->release);
}

void shca_backing_put(struct shca_backing *backing)
{
	kref_put(&backing->holders, release);
}

static void serve_request(struct shca_backing_worker *worker) __must_hold(&request_lock)
{
	struct shca_backing *backing = worker->backing;
	struct shca_range range;
	int err;

	worker->request = list_first_entry(&backing->requests, struct shca_page_request, entry);
	list_del(&worker->request->entry);
	worker->request->worker = worker;
	range = worker->request->range;
	spin_unlock(&request_lock);

	err = backing->ops->fault_in(backing, &range, &backing->counters[SHCA_PAGE_FAULTS]);
	cond_resched();

	spin_lock(&request_lock);
	if (worker->request)
		finish(worker->request, err);
}

/* Prefetches up to one burst from the start of @range, and removes that part from @range. */
static int prefetch_some(struct shca_backing *backing, struct shca_range *range)
{
	struct shca_range part = *range;
	int err;

	part.length = min_t(u32, part.length, SHCA_MAX_BURST);
	err = backing->ops->fault_in(backing, &part, &backing->counters[SHCA_PAGE_PREFETCHES]);
	cond_resched();
	if (err)
		return err == -EAGAIN ? 0 : err;

	range->offset += part.length;
	range->length -= part.length;
	return 0;
}

static void serve_prefetch(struct shca_backing *backing) __must_hold(&request_lock)
{
	struct prefetch *prefetch = list_first_entry(&backing->prefetches, struct prefetch, entry);
	int err;

	list_del(&prefetch->entry);
	spin_unlock(&request_lock);

	err = prefetch_some(backing, &prefetch->range);

	spin_lock(&request_lock);
	if (!err && prefetch->range.length && !backing->is_destroyed) {
		list_add(&prefetch->entry, &backing->prefetches);
	} else {
		backing->nr_prefetches--;
		kfree(prefetch);
	}
}

static void shca_backing_work(struct work_struct *work)
{
	struct shca_backing_worker *worker = container_of(work, struct shca_backing_worker, work);
	struct shca_backing *backing = worker->backing;

	spin_lock(&request_lock);
	for (;;) {
		if (!list_empty(&backing->requests))
			serve_request(worker);
		else if (!list_empty(&backing->prefetches))
			serve_prefetch(backing);
		else
			break;
	}
	list_del(&worker->entry);
	worker->backing = NULL;
	spin_unlock(&request_lock);
	shca_backing_put(backing);
}

static bool user_may_have_worker(kuid_t user)
{
	const struct shca_backing_worker *worker;
	unsigned int count = 0;

	list_for_each_entry(worker, &busy_workers, entry)
		count += uid_eq(worker->backing->user, user);
	return count < WORKERS_PER_USER;
}

/*
 * Starts another worker, unless the backing or its user has reached the limit. In that case the
 * page request stays queued, and the queue asks again when its timer expires.
 */
static void start_worker(struct shca_backing *backing)
{
	struct shca_backing_worker *worker = backing->workers;

	while (worker->backing)
		if (++worker == backing->workers + SHCA_BACKING_WORKERS)
			return;
	if (!user_may_have_worker(backing->user))
		return;

	kref_get(&backing->holders);
	worker->backing = backing;
	list_add(&worker->entry, &busy_workers);
	queue_work(shca_fault_wq, &worker->work);
}

/**
 * shca_request_pages() - ask a worker to fault in the pages that an access needs
 * @request: the page request of the requester or responder that makes the access. A pending request
 *	for a different range is cancelled.
 * @backing: the backing that lacks the pages. The caller holds a reference to its key.
 * @range: the bytes that are accessed
 *
 * Return: true if the request is pending, or false if the previous request for the same range has
 * failed. A failure is reported only once. The next access asks again, because the user program may
 * have mapped the pages by then.
 */
bool shca_request_pages(struct shca_page_request *request, struct shca_backing *backing,
			const struct shca_range *range)
{
	bool is_same, has_failed;

	spin_lock(&request_lock);
	is_same = request->backing_id == backing->id && request->range.offset == range->offset &&
		  request->range.length == range->length &&
		  request->range.writes == range->writes;
	has_failed = is_same && request->has_failed;
	if (!is_same || !request->is_pending)
		withdraw(request);

	if (!has_failed && !request->is_pending) {
		request->backing_id = backing->id;
		request->range = *range;
		WRITE_ONCE(request->is_pending, true);
		list_add_tail(&request->entry, &backing->requests);
	}
	if (!has_failed && !request->worker)
		start_worker(backing);
	spin_unlock(&request_lock);
	return !has_failed;
}

/* Cancels @request. After this returns, its wake callback is not running and will not be called. */
void shca_cancel_page_request(struct shca_page_request *request)
{
	spin_lock(&request_lock);
	withdraw(request);
	spin_unlock(&request_lock);
}

/* Prefetches @range in the calling thread. Returns 0, -EFAULT, -ENOMEM or -EINTR. */
int shca_prefetch_now(struct shca_backing *backing, struct shca_range range)
{
	int err = 0;

	while (range.length && !err)
		err = fatal_signal_pending(current) ? -EINTR : prefetch_some(backing, &range);
	return err;
}

/* Has a worker prefetch @range. Returns 0 or -ENOMEM. */
int shca_prefetch_later(struct shca_backing *backing, struct shca_range range)
{
	struct prefetch *prefetch __free(kfree) = kmalloc(sizeof(*prefetch), SHCA_GFP_CALLER);

	if (!prefetch)
		return -ENOMEM;

	prefetch->range = range;
	spin_lock(&request_lock);
	if (!backing->is_destroyed && backing->nr_prefetches < MAX_PREFETCHES) {
		backing->nr_prefetches++;
		list_add_tail(&no_free_ptr(prefetch)->entry, &backing->prefetches);
		start_worker(backing);
	}
	spin_unlock(&request_lock);
	return 0;
}

/* Initializes the common part of a backing. Its workers count against the current user's limit. */
void shca_backing_init(struct shca_backing *backing, const struct shca_backing_ops *ops)
{
	static atomic64_t last_id;
	unsigned int i;

	*backing = (struct shca_backing) { .ops = ops, .user = shca_current_user() };
	backing->id = atomic64_inc_return(&last_id);
	kref_init(&backing->holders);
	INIT_WORK(&backing->release, ops->release);
	INIT_LIST_HEAD(&backing->requests);
	INIT_LIST_HEAD(&backing->prefetches);
	spin_lock_init(&backing->gate);
	rwlock_init(&backing->lock);
	for (i = 0; i < SHCA_BACKING_WORKERS; i++)
		INIT_WORK(&backing->workers[i].work, shca_backing_work);
}

/*
 * Wakes the QPs that wait for pages of @backing, and drops the owner's reference. No key may refer
 * to the backing any more, so those QPs will find the key gone when they retry. The backing is
 * freed later, on a workqueue, after its last worker has finished. Does nothing if @backing is
 * NULL.
 */
void shca_backing_destroy(struct shca_backing *backing)
{
	struct shca_page_request *request, *next;
	struct prefetch *prefetch, *later;
	unsigned int i;

	if (!backing)
		return;

	spin_lock(&request_lock);
	backing->is_destroyed = true;
	list_for_each_entry_safe(prefetch, later, &backing->prefetches, entry)
		kfree(prefetch);
	INIT_LIST_HEAD(&backing->prefetches);
	list_for_each_entry_safe(request, next, &backing->requests, entry)
		finish(request, 0);
	for (i = 0; i < SHCA_BACKING_WORKERS; i++)
		if (backing->workers[i].request)
			finish(backing->workers[i].request, 0);
	spin_unlock(&request_lock);
	shca_backing_put(backing);
}
