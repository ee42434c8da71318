/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The provider's objects. Each refers to the corresponding device object only by number.
 */
#ifndef SHCA_VERBS_H
#define SHCA_VERBS_H

#include <rdma/mlx5-abi.h>

#include "cmd/cmd.h"
#include "compat/rdma_core.h"
#include "core/share.h"
#include "verbs/pin.h"

/* The mmap command for a UAR page. This is the first command number that libmlx5 does not use. */
#define SHCA_MMAP_UAR	9

/**
 * struct shca_ib_dev - the provider's state for one adapter
 * @ibdev: the RDMA core's device
 * @hca: the adapter
 * @model: the card that the adapter imitates
 * @caps: the adapter's capabilities, read with SHCA_CAP()
 * @memic_caps: the capabilities of the adapter's device memory
 * @sys_image_guid: the system image GUID
 * @netdev: the network interface of a RoCE port, or NULL for InfiniBand
 * @deleted: called when the RDMA core unregisters the device for "rdma link del"; may be NULL
 * @clock_page: a struct mlx5_ib_clock_info, which user programs map to convert the adapter's
 *	timestamps to the time of day
 * @clock_lock: serializes writers of @clock_page
 * @routes: every struct shca_ib_route, indexed by object type and number. The xarray's lock also
 *	protects all lists of DEVX subscriptions.
 * @subscriptions: DEVX subscriptions to unaffiliated events, which concern no object
 * @kernel_uar: the UAR that the queues of all kernel consumers use
 * @kernel_qps: the QPs of kernel consumers, indexed by the user index in their CQEs
 * @integrity_mrs: each struct shca_ib_integrity, indexed by the index of its signature key
 * @reg_pages: the number of pages that user MRs have pinned
 * @outage_lock: keeps the contexts in @checked_contexts alive while @outage_work visits them
 * @checked_contexts: the contexts that a check covers, indexed by the address of their ib_ucontext
 * @outage_work: tells those contexts about new outages
 * @is_leaving: the device is being unregistered or moved to another network namespace, and must not
 *	answer MADs
 */
struct shca_ib_dev {
	struct ib_device ibdev;
	struct shca_hca *hca;
	const struct shca_model *model;
	struct shca_cmd_hca_cap caps;
	struct shca_device_mem_cap memic_caps;
	__be64 sys_image_guid;
	struct net_device *netdev;
	void (*deleted)(struct device *parent);
	struct page *clock_page;
	spinlock_t clock_lock; /* no other lock is taken inside this one */
	struct xarray routes;
	struct list_head subscriptions;
	u32 kernel_uar;
	struct xarray kernel_qps;
	struct xarray integrity_mrs;
	atomic_long_t reg_pages;
	struct mutex outage_lock; /* taken before the RDMA core's event_handler_rwsem */
	struct xarray checked_contexts;
	struct work_struct outage_work;
	bool is_leaving;
};

#define SHCA_CAP(dev, field) MLX5_GET(cmd_hca_cap, &(dev)->caps, field)

/**
 * struct shca_ib_ucontext - a user context
 * @ibucontext: the RDMA core's context
 * @uid: the context's number in the device
 * @version: the negotiated version of the native ABI, or 0 before negotiation
 * @has_devx: the context was opened with DEVX enabled
 * @is_closing: the RDMA core is destroying the objects that the program has left
 * @check: the number of the check that covered the process when it opened the context, or 0
 * @known_outages: the outages that the context has been told about, or that preceded it
 * @new_outages: the outages that the context is being told about
 * @dbrec_lock: protects @dbrec_pages and the use count of each page
 * @dbrec_pages: the pinned pages that hold doorbell records, indexed by virtual page number
 */
struct shca_ib_ucontext {
	struct ib_ucontext ibucontext;
	u32 uid;
	u16 version;
	bool has_devx;
	bool is_closing;
	u32 check;
	u8 known_outages;
	u8 new_outages;
	struct mutex dbrec_lock; /* taken before mmap_lock */
	struct xarray dbrec_pages;
};

/**
 * struct shca_ib_umem - memory that is registered with the device as a umem
 * @pinned: the pinned user pages, or NULL if there are none
 * @id: the umem's number in the device, or 0 for an MR whose key has the pages without a umem
 */
struct shca_ib_umem {
	struct shca_ib_pinned *pinned;
	u32 id;
};

/**
 * struct shca_ib_queue - the memory of a CQ, an SRQ or a QP
 * @ring: the umem that holds the ring
 * @buffer: the ring of a kernel queue; NULL for a user queue
 * @dbrec: the doorbell record of a kernel queue
 * @dbrec_page: the page that holds a user queue's doorbell record; other queues may share it
 */
struct shca_ib_queue {
	struct shca_ib_umem ring;
	void *buffer;
	union {
		__be32 *dbrec;
		struct shca_ib_dbrec_page *dbrec_page;
	};
};

/**
 * struct shca_ib_wq - a send queue, receive queue or SRQ of a kernel consumer
 * @lock: protects @head, and also @tail in an SRQ; may be taken in any context
 * @ring: the ring's entries, which are WQEBBs in a send queue and WQEs otherwise
 * @posted: one element per ring entry, with the details needed to complete the WR posted there
 * @size: the number of entries in the ring
 * @head: the number of entries posted so far; in an SRQ, the index of the first free entry
 * @tail: the number of WRs completed so far; in an SRQ, the index of the last free entry
 * @log_stride: log2 of the size of an entry in bytes
 */
struct shca_ib_wq {
	spinlock_t lock; /* nests inside shca_ib_cq.lock */
	void *ring;
	struct shca_ib_posted *posted;
	u32 size;
	u16 head;
	u16 tail;
	u8 log_stride;
};

/**
 * struct shca_ib_route - maps a device object's type and number to its owner in the provider
 * @name: the type and number of the device object
 * @verbs: the struct ib_cq, ib_srq or ib_qp that receives the object's events, or NULL
 * @uobject: the object's uverbs handle, or NULL if the kernel owns the object
 * @subscriptions: DEVX subscriptions to the object's events
 * @is_dying: the command that destroys the object is in progress
 */
struct shca_ib_route {
	struct shca_name name;
	void *verbs;
	struct ib_uobject *uobject;
	struct list_head subscriptions;
	bool is_dying;
};

struct shca_ib_pd {
	struct ib_pd ibpd;
	struct shca_issuer by;
	struct shca_ib_route route;
	u32 pdn;
};

/* Processes can share an XRC domain, so the device object belongs to the kernel's context. */
struct shca_ib_xrcd {
	struct ib_xrcd ibxrcd;
	u32 xrcdn;
};

struct shca_ib_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
};

/**
 * struct shca_ib_cq - a completion queue
 * @ibcq: the RDMA core's CQ
 * @by: the adapter and context that own the CQ, used to issue its commands
 * @route: routes the device's events to this CQ
 * @queue: the CQ's ring and doorbell record
 * @cqn: the CQ's number in the device
 * @cqe_size: the size of the CQ's entries in bytes
 * @is_padded: the program has asked for padded entries, which a resize keeps
 * @resize_lock: serializes resizing
 * @resized: the memory of the ring of a kernel CQ that has been resized. The doorbell record stays
 *	in @queue.
 * @lock: protects the next four members in a kernel CQ; may be taken in any context
 * @cqes: the ring of a kernel CQ
 * @next_cqes: the ring that replaces @cqes at the RESIZE_CQ CQE, or NULL
 * @next_size: the number of entries in @next_cqes
 * @consumed: the number of CQEs polled from a kernel CQ so far
 * @interrupt: calls the completion handler of a kernel CQ that needs softirq context
 */
struct shca_ib_cq {
	struct ib_cq ibcq;
	struct shca_issuer by;
	struct shca_ib_route route;
	struct shca_ib_queue queue;
	u32 cqn;
	u32 cqe_size;
	bool is_padded;
	struct mutex resize_lock; /* taken before mmap_lock */
	struct shca_ib_queue *resized;
	spinlock_t lock; /* the device never takes this lock */
	struct mlx5_cqe64 *cqes;
	struct mlx5_cqe64 *next_cqes;
	u32 next_size;
	u32 consumed;
	struct work_struct interrupt;
};

struct shca_ib_srq {
	struct ib_srq ibsrq;
	struct shca_ib_route route;
	struct shca_ib_queue queue;
	struct shca_ib_wq wq;
	u32 srqn;
	u32 max_wr;
	u32 max_sge;
};

/**
 * struct shca_ib_mr - a memory region
 * @ibmr: the RDMA core's MR
 * @umem: the pinned memory of a user MR; empty for on-demand paging, device memory and a dma-buf
 * @integrity: additional state if the MR is an integrity MR, otherwise NULL
 * @iova: the I/O virtual address at which a user MR starts
 * @access: the access flags of a user MR
 * @uid: the context that owns a user MR
 * @was_writable: a user MR had write access when it was registered
 * @is_implicit: the MR is registered on demand, and covers the whole address space
 * @max_entries: the capacity of a fast-registration MR's list, @pages or @klms
 * @nr_entries: the number of list entries that ib_map_mr_sg() has filled
 * @pages: the DMA address of each page, for an IB_MR_TYPE_MEM_REG MR
 * @klms: KLM entries of any length, for an IB_MR_TYPE_SG_GAPS MR or an integrity MR
 */
struct shca_ib_mr {
	struct ib_mr ibmr;
	struct shca_ib_umem umem;
	struct shca_ib_integrity *integrity;
	u64 iova;
	int access;
	u16 uid;
	bool was_writable;
	bool is_implicit;
	u32 max_entries;
	u32 nr_entries;
	union {
		DECLARE_FLEX_ARRAY(u64, pages);
		DECLARE_FLEX_ARRAY(struct mlx5_klm, klms);
	};
};

/* An allocation of device memory, whose number in the device is @id */
struct shca_ib_dm {
	struct ib_dm ibdm;
	u32 id;
};

/* Returns the size of a fast-registration MR's list of @count entries, in units of 16 bytes. */
static inline u32 shca_ib_list_octwords(enum ib_mr_type type, u32 count)
{
	return type == IB_MR_TYPE_MEM_REG ? DIV_ROUND_UP(count, 2) : count;
}

/**
 * struct shca_ib_qp_saved - QP attributes that cannot be read back from the device as they were set
 * @access_flags: the requested access flags; the device is given neither remote read nor remote
 *	atomic access while @max_dest_rd_atomic is 0
 * @max_dest_rd_atomic: the requested responder resources; the device cannot tell 0 from 1
 * @static_rate: the requested static rate; the device does not limit rates
 * @is_out_of_order: the program has asked for out-of-order placement
 */
struct shca_ib_qp_saved {
	int access_flags;
	u8 max_dest_rd_atomic;
	u8 static_rate;
	bool is_out_of_order;
};

/**
 * struct shca_ib_dct - a DC target
 * @context: the DCT context, as far as the verbs have filled it in
 * @state: RESET, INIT, or RTR once the DCT exists in the device
 *
 * Verbs set up a DCT in several calls, but the device creates it with a single command.
 */
struct shca_ib_dct {
	struct shca_dctc context;
	enum ib_qp_state state;
};

/**
 * struct shca_ib_kernel_qp - the additional state of a QP that the kernel owns
 * @qp: the QP
 * @index: the QP's index in shca_ib_dev.kernel_qps; 0 for an XRC target QP, which has no rings
 * @sq: the send queue
 * @nr_sends: the number of WRs posted to @sq so far; protected by the lock of @sq
 * @sq_freed: the WQEBB at which the latest completed WQE began
 * @rq: the receive queue
 * @events: asynchronous events that await delivery, one bit per row of event_kinds[]
 * @event_work: delivers @events to the consumer's event handler
 */
struct shca_ib_kernel_qp {
	struct shca_ib_qp *qp;
	u32 index;
	struct shca_ib_wq sq;
	u16 nr_sends;
	u16 sq_freed;
	struct shca_ib_wq rq;
	unsigned long events;
	struct work_struct event_work;
};

/**
 * struct shca_ib_qp - a queue pair
 * @ibqp: the RDMA core's QP
 * @kernel: additional state if the kernel owns the QP, otherwise NULL. The kernel also owns every
 *	XRC target QP, because such a QP can outlive the process that created it.
 * @dct: additional state if the QP is a DC target, otherwise NULL. A DC target uses neither @queue
 *	nor @route.
 * @route: routes the device's events to this QP
 * @queue: the QP's rings and doorbell record
 * @cap: the queue sizes that the QP was created with
 * @lock: makes the query and modify commands of one ib_modify_qp() atomic, and protects @saved and
 *	@groups
 * @saved: attribute values that ib_query_qp() cannot get from the device
 * @raw: in place of @saved, the additional state of a raw packet QP, which does not use @route
 * @groups: the multicast groups that the QP is attached to
 * @qpn: the QP's number in the device, which differs from ibqp.qp_num for QP0 and QP1
 * @uid: the context that owns the QP, or 0 for the kernel
 * @signals_all: every send WR generates a completion
 * @blocks_loopback: the QP does not receive its own multicast messages
 *
 * User programs create thousands of QPs. On Linux 6.12 this struct just fits into 512 bytes, and
 * one more member would make kmalloc() use 1024.
 */
struct shca_ib_qp {
	struct ib_qp ibqp;
	struct shca_ib_kernel_qp *kernel;
	struct shca_ib_dct *dct;
	struct shca_ib_route route;
	struct shca_ib_queue queue;
	struct ib_qp_cap cap;
	struct mutex lock; /* taken before the device's locks */
	union {
		struct shca_ib_qp_saved saved;
		struct shca_ib_raw_qp *raw;
	};
	struct rb_root groups;
	u32 qpn;
	u16 uid;
	bool signals_all;
	bool blocks_loopback;
};

#define to_sdev(p)	container_of(p, struct shca_ib_dev, ibdev)
#define to_scontext(p)	container_of(p, struct shca_ib_ucontext, ibucontext)
#define to_spd(p)	container_of(p, struct shca_ib_pd, ibpd)
#define to_sxrcd(p)	container_of(p, struct shca_ib_xrcd, ibxrcd)
#define to_sah(p)	container_of(p, struct shca_ib_ah, ibah)
#define to_smr(p)	container_of(p, struct shca_ib_mr, ibmr)
#define to_sdm(p)	container_of(p, struct shca_ib_dm, ibdm)
#define to_scq(p)	container_of(p, struct shca_ib_cq, ibcq)
#define to_ssrq(p)	container_of(p, struct shca_ib_srq, ibsrq)
#define to_sqp(p)	container_of(p, struct shca_ib_qp, ibqp)

/* Whether a CQ has 128-byte entries. As in mlx5_ib, this is also true if there is no CQ. */
static inline bool shca_ib_cq_is_wide(const struct ib_cq *ibcq)
{
	return !ibcq || READ_ONCE(to_scq(ibcq)->cqe_size) == sizeof(struct mlx5_cqe128);
}

/* Returns the issuer for commands that run in the kernel's own context, uid 0. */
static inline struct shca_issuer shca_ib_kernel(const struct shca_ib_dev *dev)
{
	return (struct shca_issuer) { .hca = dev->hca };
}

static inline struct shca_issuer shca_ib_issuer(const struct shca_ib_ucontext *context)
{
	return (struct shca_issuer) { to_sdev(context->ibucontext.device)->hca, context->uid };
}

/* Returns the maximum size of a QP's send ring in WQEBBs, and of its receive ring in WQEs. */
static inline u32 shca_ib_max_ring_size(const struct ib_device *ibdev)
{
	return BIT(SHCA_CAP(to_sdev(ibdev), log_max_qp_sz));
}

/* Converts the rre, rwe and rae bits of a QP context or a DCT context to verbs access flags. */
static inline int shca_ib_remote_access(bool reads, bool writes, bool atomics)
{
	return (reads ? IB_ACCESS_REMOTE_READ : 0) | (writes ? IB_ACCESS_REMOTE_WRITE : 0) |
	       (atomics ? IB_ACCESS_REMOTE_ATOMIC : 0);
}

static inline struct shca_issuer shca_ib_qp_owner(const struct shca_ib_qp *qp)
{
	return (struct shca_issuer) { to_sdev(qp->ibqp.device)->hca, qp->uid };
}

static inline struct shca_ib_ucontext *shca_ib_context_of(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct shca_ib_ucontext, ibucontext);
}

/* Returns the issuer for a verb's caller: the user context of @udata, or else the kernel. */
static inline struct shca_issuer shca_ib_caller(struct ib_device *ibdev, struct ib_udata *udata)
{
	return udata ? shca_ib_issuer(shca_ib_context_of(udata)) : shca_ib_kernel(to_sdev(ibdev));
}

/* Each file defines the verbs and uverbs methods of its subject, and device.c combines them. */
extern const struct ib_device_ops shca_ib_ah_ops, shca_ib_context_ops, shca_ib_counter_ops,
				  shca_ib_cq_ops, shca_ib_mr_ops, shca_ib_pd_ops, shca_ib_qp_ops,
				  shca_ib_srq_ops, shca_ib_port_ops, shca_ib_post_ops,
				  shca_ib_roce_ops, shca_ib_poll_ops, shca_ib_multicast_ops,
				  shca_ib_user_cq_ops, shca_ib_dm_ops, shca_ib_kernel_mr_ops,
				  shca_ib_odp_ops, shca_ib_integrity_ops;
extern const struct uapi_definition shca_ib_uar_defs[], shca_ib_devx_defs[],
				    shca_ib_context_defs[], shca_ib_pd_defs[],
				    shca_ib_native_defs[], shca_ib_port_defs[],
				    shca_ib_devx_event_defs[], shca_ib_devx_umem_defs[],
				    shca_ib_dm_defs[];

/* ah.c */
int shca_ib_check_rate(struct ib_device *ibdev, const char *verb, const struct rdma_ah_attr *attr);

/* context.c */
u64 shca_ib_mmap_offset(u8 command, u32 index);
void shca_ib_note_destroy(const struct ib_uobject *uobject);

/* udata.c */
__printf(3, 4) __cold
int shca_ib_refuse(struct ib_device *ibdev, int err, const char *fmt, ...);
int shca_ib_request(struct ib_device *ibdev, const char *verb, struct ib_udata *udata,
		    void *request, size_t size);
struct shca_issuer shca_ib_destroyer(struct shca_issuer by, struct ib_udata *udata, void *uobject);
int shca_ib_respond(struct ib_udata *udata, void *response, size_t size);

/* umem.c */
struct shca_pages shca_ib_umem_pages(const struct shca_ib_umem *umem, int access);
int shca_ib_umem_register(struct shca_issuer by, struct shca_ib_umem *umem, int access);
int shca_ib_umem_pin(struct shca_ib_ucontext *context, u64 address, u64 length, int access,
		     struct shca_ib_umem *umem);
int shca_ib_umem_get(struct shca_ib_ucontext *context, u64 address, u64 length, int access,
		     struct shca_ib_umem *umem);
int shca_ib_umem_get_widest(struct shca_ib_ucontext *context, u64 address, u64 length, int access,
			    struct shca_ib_umem *umem);
int shca_ib_dmabuf_get(struct ib_device *ibdev, int fd, struct shca_dmabuf *dmabuf);
int shca_ib_umem_release(struct shca_issuer by, struct shca_ib_umem *umem);
int shca_ib_queue_get(struct shca_ib_ucontext *context, u64 ring, u64 length, int access,
		      u64 dbrec, struct shca_ib_queue *queue, struct shca_queue_mem *mem);
void shca_ib_queue_release(struct shca_issuer by, struct shca_ib_queue *queue);

/* event.c */
shca_event_fn shca_ib_event;
int shca_ib_route(struct ib_device *ibdev, struct shca_ib_route *route, enum shca_obj_type type,
		  u32 id, void *verbs, void *uobject);
int shca_ib_undo(struct ib_device *ibdev, struct shca_issuer by, struct shca_ib_route *route,
		 struct shca_destroy_cmd *destroy_cmd);
int shca_ib_destroy(struct ib_device *ibdev, struct shca_issuer by, struct shca_ib_route *route,
		    u16 opcode);
void shca_ib_qp_event_work(struct work_struct *work);
bool shca_ib_was_granted(void *listener, struct shca_name name);

/* devx.c */
struct shca_ib_ucontext *shca_ib_any_context(struct uverbs_attr_bundle *attrs);
struct shca_ib_ucontext *shca_ib_devx_context(struct uverbs_attr_bundle *attrs);
struct shca_ib_route *shca_ib_devx_route(struct ib_uobject *uobject);

/* devx_event.c */
void shca_ib_publish(struct list_head *subscriptions, const struct mlx5_eqe *eqe);
void shca_ib_unsubscribe_all(struct list_head *subscriptions);

/* dct.c */
int shca_ib_create_dct(struct shca_ib_qp *qp, const struct ib_qp_init_attr *attr,
		       const struct mlx5_ib_create_qp *req);
int shca_ib_modify_dct(struct shca_ib_qp *qp, const struct ib_qp_attr *attr, int mask,
		       struct ib_udata *udata);
int shca_ib_query_dct(const struct shca_ib_qp *qp, struct ib_qp_attr *attr, int mask);
int shca_ib_destroy_dct(struct shca_ib_qp *qp);

/* dm.c */
int shca_ib_map_dm(struct shca_ib_ucontext *context, u32 index, struct vm_area_struct *vma);

/* mr.c */
int shca_ib_create_key(struct shca_ib_pd *pd, struct shca_mkc *mkc, struct shca_key_mem mem,
		       u32 *key);
void shca_ib_set_access(void *mkc, int access);
int shca_ib_set_memory_type(struct ib_mr *ibmr, const struct shca_memory_req *req);

/* native.c */
struct page *shca_ib_native_page(struct shca_ib_ucontext *context, u64 offset);

/* outage.c */
void shca_ib_outages_init(struct shca_ib_dev *dev);
int shca_ib_watch_outages(struct shca_ib_ucontext *context);
void shca_ib_unwatch_outages(struct shca_ib_ucontext *context);
bool shca_ib_is_cut_off(const struct shca_ib_dev *dev, u32 port);

/* port.c */
bool shca_ib_has_net_raw(const struct shca_ib_dev *dev);
u16 shca_ib_nr_pkeys(const struct shca_ib_dev *dev);
int shca_ib_init_description(struct shca_ib_dev *dev);
int shca_ib_set_description(struct shca_ib_dev *dev, const char *text);
void shca_ib_port_event(struct shca_ib_dev *dev, const struct mlx5_eqe *eqe);

/* qp_mask.c */
typedef bool shca_ib_mask_fn(enum ib_qp_state from, enum ib_qp_state to, enum ib_qp_type type,
			     int mask);
__cold int shca_ib_refuse_attributes(struct ib_qp *ibqp, u32 mask);
__cold int shca_ib_refuse_mask(struct ib_qp *ibqp, shca_ib_mask_fn *is_valid, enum ib_qp_state from,
			       enum ib_qp_state to, int mask);

/* qp_modify.c */
int shca_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		      struct ib_udata *udata);
int shca_ib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_qp_init_attr *init_attr);

#endif /* SHCA_VERBS_H */
