/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * libshca: what shca can do beyond verbs. Link with -lshca.
 *
 * Every call returns 0 or a negative errno, and "shcactl why" then has the sentence. ENODEV
 * means that the device is not shca, and EPROTO that the module has another major
 * version. The library keeps no state, so any thread may call it at any time.
 */
#ifndef SHCA_H
#define SHCA_H

#include <infiniband/verbs.h>
#include <rdma/shca-abi.h>
#include <rdma/shca_user_ioctl_cmds.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The other calls, but for shca_call(), do this by themselves. */
int shca_negotiate(struct ibv_context *context, struct shca_negotiate_resp *agreed);

/* Replaces the QP's enum shca_qp_flags. A delay needs SHCA_QP_DEFERRED. */
int shca_set_qp_flags(struct ibv_qp *qp, uint32_t flags, uint32_t delay_us);

/* Lets a stepped QP run @count more requests, whether or not they are posted yet. */
int shca_step(struct ibv_qp *qp, uint32_t count);

/* Completes what has been posted to that queue as flushed. The QP keeps its state. */
int shca_flush(struct ibv_qp *qp, enum shca_queue queue);

/* The lengths are 0 unless the type is SHCA_MEMORY_SPARSE. The keys stay the same. */
int shca_set_memory_type(struct ibv_mr *mr, enum shca_memory_type type, uint64_t map_length,
			 uint64_t physical_length);

/* Takes the oldest record, or returns -ENOENT. */
int shca_read_post_mortem(struct ibv_context *context, struct shca_post_mortem *record);

/**
 * struct shca_watch - a descriptor, and the mapping that holds it
 * @descriptor: changes while it is read, so read each field once, atomically
 * @block: the mapping
 * @block_size: its length
 */
struct shca_watch {
	const struct shca_descriptor *descriptor;
	void *block;
	size_t block_size;
};

/* @kind is SHCA_DESCRIPTOR_QP, _SQ or _RQ. Watching again brings all three up to date. */
int shca_watch_qp(struct ibv_qp *qp, enum shca_descriptor_kind kind, struct shca_watch *watch);
int shca_watch_cq(struct ibv_cq *cq, struct shca_watch *watch);
void shca_unwatch(struct shca_watch *watch);

/* Any method, such as for a QP made by DEVX. @response and @handle may be NULL. */
int shca_call(struct ibv_context *context, enum shca_methods method, const void *request,
	      size_t request_size, void *response, size_t response_size, const uint32_t *handle);

#ifdef __cplusplus
}
#endif

#endif /* SHCA_H */
