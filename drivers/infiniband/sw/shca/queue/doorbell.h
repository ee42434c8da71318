/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The doorbell of a queue, and the UAR that the doorbell is attached to.
 */
#ifndef SHCA_DOORBELL_H
#define SHCA_DOORBELL_H

#include <linux/kref.h>

#include "core/command.h"
#include "core/scan.h"

/**
 * struct shca_uar_base - the part of a UAR that its queues need; struct shca_uar has the rest
 * @obj: the device object. After the object is destroyed, stores to the UAR are ignored.
 * @holders: counts one reference for the object, one for each mapping and one for each attached
 *	queue. These can go away in any order.
 * @scratch: the page that is mapped while the UAR is open
 * @queues: the doorbell records of the queues that are attached to this UAR
 * @mapping: the address space of the file through which the UAR is mapped
 * @pgoff: the UAR's page offset in @mapping
 * @never_opens: a queue without a doorbell record has been attached. While a UAR is open, one
 *	store can overwrite another, and nothing else would announce the WQEs of such a queue.
 * @nr_opened: the number of times that the UAR has been opened
 * @nr_swept: the number of openings that are completely over: the UAR has been closed again, and a
 *	sweep has then checked every queue
 */
struct shca_uar_base {
	struct shca_obj obj;
	struct kref holders;
	struct page *scratch;
	struct shca_scan_table queues;
	struct address_space *mapping;
	pgoff_t pgoff;
	bool never_opens;
	u32 nr_opened;
	u32 nr_swept;
};

/*
 * The doorbell operation of a queue. Does a bounded amount of the work that the queue's doorbell
 * record announces, and returns whether there was any work. If @polling is set, the caller is the
 * poller, and will call again for the remaining work.
 */
typedef bool shca_ring_fn(struct shca_obj *queue, bool polling);

/**
 * struct shca_doorbell - connects a send queue or a CQ to a UAR
 * @ring: the queue's doorbell operation
 * @uar: the only UAR that can ring the queue; NULL if the queue has no doorbell
 * @scan: the entry for the queue's doorbell record in the scan table of @uar
 * @producer: takes the place of the doorbell record if the queue has none
 * @lacks_record: the queue has no doorbell record, so its doorbells advance @producer
 */
struct shca_doorbell {
	shca_ring_fn *ring;
	struct shca_uar_base *uar;
	struct shca_scan_entry *scan;
	__be32 producer;
	bool lacks_record;
};

enum shca_syndrome shca_doorbell_attach(struct shca_command *cmd, struct shca_doorbell *doorbell,
					u32 uar_index, const __be32 *dbrec, shca_ring_fn *ring);
void shca_doorbell_detach(struct shca_doorbell *doorbell);
void shca_uar_unmap(struct shca_uar_base *uar);
void shca_uar_put(struct shca_uar_base *uar);

/*
 * Returns whether the device has seen every store to the UAR separately. That is not so from the
 * time the UAR is opened until the end of the sweep that follows its closing.
 */
static inline bool shca_uar_sees_every_store(const struct shca_uar_base *uar)
{
	return READ_ONCE(uar->nr_opened) == READ_ONCE(uar->nr_swept);
}

#endif /* SHCA_DOORBELL_H */
