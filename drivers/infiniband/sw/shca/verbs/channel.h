/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Files from which DEVX programs read events, and replies to their queries.
 */
#ifndef SHCA_CHANNEL_H
#define SHCA_CHANNEL_H

#include <linux/wait.h>
#include <rdma/ib_verbs.h>

/**
 * struct shca_channel - a queue of records behind a file, which can outlive the adapter
 * @uobject: the core's handle for the file
 * @memcg: whom the records are charged to
 * @wait: readers; its lock guards all that follows
 * @records: what has not been read
 * @bytes: the size of that
 * @queued: counts the records that were ever queued
 * @read: counts those that were read
 * @overflowed: a record was lost, and the reader has not been told
 * @is_dead: the context or the adapter is gone
 */
struct shca_channel {
	struct ib_uobject uobject;
	struct mem_cgroup *memcg;
	wait_queue_head_t wait;
	struct list_head records;
	size_t bytes;
	u64 queued;
	u64 read;
	bool overflowed;
	bool is_dead;
};

extern const struct file_operations shca_channel_fops;

void shca_channel_init(struct shca_channel *channel);
void shca_channel_kill(struct shca_channel *channel);
int shca_channel_reply(struct shca_channel *channel, u64 cookie, const void *data, size_t size);
void shca_channel_event(struct shca_channel *channel, u64 cookie, const void *data, size_t size,
			u64 *previous);

#endif /* SHCA_CHANNEL_H */
