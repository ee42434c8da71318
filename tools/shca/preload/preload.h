/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The library that shcactl check preloads. It sees what never reaches the module: the code that
 * calls a verb, the address handles of WRs, and the calls that are refused on the way.
 *
 * The library *wraps* functions that libibverbs and libmlx5 export. It *hooks* the verbs that are
 * inline functions, by replacing their pointers in each context and QP of an shca device. Every
 * call goes on to the real function, and returns that function's result and errno.
 */
#ifndef SHCA_PRELOAD_H
#define SHCA_PRELOAD_H

#include <pthread.h>
#include <stdbool.h>

#include <infiniband/mlx5dv.h>

#include "invoke.h"

/* symbols.c */

/**
 * struct symbol - a function of libibverbs or libmlx5
 * @name: the function's name
 * @version: the symbol version whose prototype this library was compiled with
 * @address: the function, or NULL until it has been looked up
 */
struct symbol {
	const char *name;
	const char *version;
	void *address;
};

/* Makes REAL(@name) available in this file. */
#define IMPORT(name, version)	static struct symbol real_##name = { #name, #version, NULL }
#define REAL(name)		((typeof(name) *)resolve(&real_##name))

/*
 * Exports wrap_@name as @name. A single "@" makes a version that is not the default one, so only
 * code that was linked against that version of the function gets the wrapper. A program that
 * probes for libibverbs with dlsym() or with a weak symbol does not find this library instead.
 */
#define WRAP(name, version) \
	static struct symbol real_##name = { #name, #version, NULL }; \
	typeof(name) wrap_##name; \
	asm(".symver wrap_" #name ", " #name "@" #version)

void *resolve(struct symbol *symbol);

/* The return address of the call of a wrapper, or of a hook */
#define CALLER		((uintptr_t)__builtin_return_address(0))
#define INLINE_CALLER	skip_inline_verb(CALLER, __builtin_frame_address(0))

uintptr_t skip_inline_verb(uintptr_t caller, const uintptr_t *frame);

/* records.c */

enum record_kind { CONTEXT_RECORD, QP_RECORD, CQ_RECORD, SRQ_RECORD, AH_RECORD };

/**
 * struct record - the first member of what the library knows about a verbs object
 * @next: in the hash table
 * @object: the address of the object. The program may have destroyed the object without a wrapper
 *	seeing it, so this is only a key.
 * @context: the object's context, which is also only a key
 * @kind: the type of the object
 */
struct record {
	struct record *next;
	const void *object;
	const struct ibv_context *context;
	enum record_kind kind;
};

/* The lock of the table and of all CQ, SRQ and AH records. It is never held during a verb. */
void lock_records(void);
void unlock_records(void);

/* These functions need the lock. */
void *find_record(enum record_kind kind, const void *object);
void *new_record(enum record_kind kind, const void *object, const struct ibv_context *context,
		 size_t size);
void insert_record(struct record *record);
void *remove_record(enum record_kind kind, const void *object);

/* These two take the lock themselves. */
void *look_up(enum record_kind kind, const void *object);
void free_records(const struct ibv_context *context);

/* context.c */

/**
 * struct context - an open shca device
 * @record: in the table
 * @real: the real functions, in the members that the hooks have replaced in the context
 * @abi: the result of the negotiation with the module
 */
struct context {
	struct record record;
	struct verbs_context real;
	struct shca_negotiate_resp abi;
};

/* Returns NULL if @context is not on an shca device. */
static inline struct context *find_context(const struct ibv_context *context)
{
	return look_up(CONTEXT_RECORD, context);
}

/**
 * struct call - a call of a verb, which a reason can be about
 * @verb: the name of the verb
 * @context: the context of the call
 * @caller: the return address of the call
 * @qpn: the number of the QP that the call is about, or 0
 */
struct call {
	const char *verb;
	struct ibv_context *context;
	uintptr_t caller;
	uint32_t qpn;
};

#define CALL(name, device, from, number) \
	(&(const struct call) { .verb = name, .context = device, .caller = from, .qpn = number })

/* These functions preserve errno, and need a context on an shca device. */
__attribute((format(printf, 3, 4)))
void report(const struct call *call, enum shca_syndrome syndrome, const char *format, ...);
void set_caller(const struct call *call);
int read_send_consumer(struct ibv_context *context, uint32_t qpn);

#define refused(call, ...)	report(call, SHCA_SYND_CALL_REFUSED, __VA_ARGS__)

/* queues.c */

/**
 * struct send_queue - what has been posted to a QP
 * @lock: held from before a post until the members below describe that post
 * @ring: the WQEBBs, or NULL before the first post
 * @size: the number of WQEBBs in @ring
 * @doorbell: the doorbell record, which holds the low 16 bits of the producer index
 * @posted: the producer index after the latest post that was seen
 * @epoch: changes when earlier values of @posted lose their meaning; no two QPs share a value
 * @unsignalled: the number of WRs since the latest signalled one
 * @caller: the return address that the module was last given
 * @refused_caller: the return address of the latest post that was reported as refused
 * @refused_err: the error of that post
 *
 * @posted and @epoch are written under the lock of the records too.
 */
struct send_queue {
	pthread_mutex_t lock;
	const void *ring;
	uint32_t size;
	const __be32 *doorbell;
	uint64_t posted;
	uint64_t epoch;
	uint32_t unsignalled;
	uintptr_t caller;
	uintptr_t refused_caller;
	int refused_err;
};

/**
 * struct qp - a QP on an shca device
 * @record: in the table
 * @qpn: the QP's number
 * @creator: the return address of the call that has created the QP
 * @port: the QP's port, or 0 if that is not known
 * @cap: the sizes that the QP has got
 * @send_cq: the CQ that @send_wrs counts against, or NULL
 * @recv_cq: the CQ that @recv_wrs counts against, or NULL
 * @srq: the QP's SRQ, or NULL
 * @send_wrs: the depth of the send queue that the program has asked for
 * @recv_wrs: the depth of the receive queue or SRQ that the program has asked for
 * @sq: the send queue
 * @wr_start: the real function
 * @wr_complete: the real function
 * @wr_abort: the real function
 * @wr_set_ud_addr: the real function
 * @nr_handles: the number of entries in @handles, under @sq.lock
 * @handles: on a UD QP, the address handles of the WRs being posted; at most @cap.max_send_wr
 */
struct qp {
	struct record record;
	uint32_t qpn;
	uintptr_t creator;
	uint8_t port;
	struct ibv_qp_cap cap;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	const struct ibv_srq *srq;
	uint32_t send_wrs;
	uint32_t recv_wrs;
	struct send_queue sq;
	void (*wr_start)(struct ibv_qp_ex *qp);
	int (*wr_complete)(struct ibv_qp_ex *qp);
	void (*wr_abort)(struct ibv_qp_ex *qp);
	void (*wr_set_ud_addr)(struct ibv_qp_ex *qp, struct ibv_ah *ah, uint32_t qpn,
			       uint32_t qkey);
	uint32_t nr_handles;
	const struct ibv_ah *handles[];
};

/* Returns NULL if the QP is on another device, or if no wrapper has seen its creation. */
struct qp *find_qp(const struct ibv_qp *ibqp);
void hook_queues(struct verbs_context *context, struct verbs_context *real);

/* cq_load.c */
void remember_srq(const struct ibv_srq *srq, uint32_t depth);
void add_cq_load(struct qp *qp);
void remove_cq_load(const struct qp *qp);
void check_cq_load(const struct qp *qp, struct ibv_context *context);

/* post.c */
void hook_posts(struct verbs_context *context);
void hook_builders(struct qp *qp, struct ibv_qp_ex *ibqp);
void forget_posts(struct qp *qp);

/* handles.c */
void remember_handle(const struct qp *qp, const struct ibv_ah *ah, uint64_t position);

/* refusals.c: each explain_*() follows a failed call, and preserves errno. */
void hook_refusals(struct verbs_context *context, struct verbs_context *real);
void explain_create_qp(const struct call *call, const struct ibv_qp_init_attr_ex *attr);
void explain_modify_qp(const struct call *call, const struct qp *qp, const struct ibv_qp_attr *attr,
		       int mask, int err);
void explain_create_srq(const struct call *call, const struct ibv_srq_attr *attr);

#endif /* SHCA_PRELOAD_H */
