/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory keys.
 */
#ifndef SHCA_MKEY_H
#define SHCA_MKEY_H

#include "core/command.h"
#include "core/span.h"
#include "mem/backing.h"
#include "mem/buffer.h"
#include "mem/klm.h"

/**
 * DOC: Keys
 *
 * There are six kinds of memory key:
 *
 * - A *direct* key maps a slice of a umem, a slice of device memory, or the pages that the
 *   provider has pinned for an MR. The key does not change while it is visible to the data path.
 * - A *sparse* key is a direct key that maps the same slice over and over, up to any length.
 * - An *indirect* key maps ranges of other keys through a KLM list. Memory windows, list keys,
 *   interleaved keys and KSM keys are all indirect keys. The list names the underlying keys by
 *   number and holds no references to them. Each access looks those keys up again, and checks their
 *   bounds and their local access flags.
 * - An *on-demand* key maps a range of a process's address space or of a dma-buf, without pinning
 *   the pages.
 * - A *fast-registration MR* maps a list of pages. Only kernel consumers can create one.
 * - A *DMA* key maps all DMA addresses, for local access by kernel consumers only.
 *
 * Work requests can change indirect keys and fast-registration MRs. A change must not overlap an
 * access to the key. But the transport cannot wait for the accesses in flight, because the QPs that
 * make them may need a lock that the changing QP holds. So the change is retried until no access is
 * in flight. An access that begins while the change is being applied fails as for an unknown key.
 */

/* The longest chain of keys from a WQE or a packet to memory, including the first key */
#define SHCA_MAX_KEY_DEPTH	4

enum shca_access_flag {
	SHCA_LOCAL_READ,
	SHCA_LOCAL_WRITE,
	SHCA_REMOTE_READ,
	SHCA_REMOTE_WRITE,
	SHCA_REMOTE_ATOMIC,
};

#define SHCA_WRITE_FLAGS \
	(BIT(SHCA_LOCAL_WRITE) | BIT(SHCA_REMOTE_WRITE) | BIT(SHCA_REMOTE_ATOMIC))

/**
 * struct shca_region - the memory that a key maps, and who may access that memory
 * @mem: the memory. Indirect, sparse and on-demand keys set only the length.
 * @repeated: the slice that a sparse key repeats; zeroed for other keys
 * @mapping: the mapping of a direct key's umem, if a check covers the umem; otherwise NULL
 * @user_address: the address of the first byte in the process, if @mapping is set
 * @pd: the key's protection domain
 * @iova: the address of the first byte, as WQEs and packets give it
 * @key: the full lkey or rkey: the index and the key byte
 * @qpn: the only QP that may use the key, or SHCA_ANY_QP
 * @access_flags: a bit for each enum shca_access_flag that the key allows
 * @is_free: the key is in the free state, and allows no access
 * @peers_invalidate: a peer may invalidate the key with a send with invalidate
 * @is_relaxed: the key has relaxed ordering, so the bytes of a write can arrive in any order
 */
struct shca_region {
	struct shca_mem mem;
	struct shca_mem repeated;
	struct shca_mapping *mapping;
	unsigned long user_address;
	struct shca_obj *pd;
	u64 iova;
	u32 key;
	u32 qpn;
	u8 access_flags;
	bool is_free;
	bool peers_invalidate;
	bool is_relaxed;
};

/**
 * struct shca_mkey - a memory key
 * @obj: the device object, whose number is the key's index
 * @region: the memory that the key maps, and who may access that memory
 * @klms: the KLM list of an indirect key; NULL for other keys
 * @signature: the block signature settings of an indirect key created with bsf_en; otherwise NULL
 * @backing: supplies the pages of an on-demand key, and is owned by the key; NULL for other keys
 * @pages: the page list of a fast-registration MR; NULL for other keys
 * @staging: receives a UMR WQE's list that is too long for a bounce buffer; NULL if the key takes
 *	no such list. It is part of the allocation of @klms or @pages.
 * @staging_entries: the number of 16-byte entries in @staging
 * @is_staging: 1 while a UMR WQE uses @staging, otherwise 0
 * @max_entries: the maximum number of entries in @klms or @pages
 * @fixed_size: the number of bytes that each entry of a KSM key maps; 0 for other keys
 * @has_own_pages: the key maps the provider's list of pages directly, without a umem
 * @is_mutable: work requests can change the key
 * @accesses: the number of accesses in flight, or SHCA_KEY_CLOSED while the key is free or is being
 *	changed. It is used only if @is_mutable is set.
 * @lock: serializes changes to the key
 */
struct shca_mkey {
	struct shca_obj obj;
	struct shca_region region;
	struct shca_klm_list *klms;
	struct shca_signature *signature;
	struct shca_backing *backing;
	void **pages;
	struct mlx5_klm *staging;
	u32 staging_entries;
	atomic_t is_staging;
	u32 max_entries;
	u32 fixed_size;
	bool has_own_pages;
	bool is_mutable;
	atomic_t accesses;
	spinlock_t lock; /* an innermost lock; see "Locking" in core/adapter.h */
};

#define SHCA_KEY_CLOSED	INT_MIN

/**
 * struct shca_split_field - the first part of a signature field, whose rest is still to arrive
 * @bytes: the field so far, with its first byte in the most significant position
 * @end: the offset in the key's wire domain at which the rest begins
 * @key: the signature key
 */
struct shca_split_field {
	u64 bytes;
	u64 end;
	u32 key;
};

struct shca_access;

/**
 * struct shca_accessor - the interface from a key to the requester or responder that uses it
 * @qp: the QP that the requester or responder belongs to
 * @page_request: returns the page request for the current access, which has found a page missing
 * @push_cqe: writes a signature error CQE to the CQ that serves the current access
 * @find_request: optional. Returns the WR that makes an access, if a check has seen its post.
 * @pages: the accessor's own page request
 * @split_field: the latest signature field that an access has written
 * @request: the WR for which a check is making an access, or NULL
 * @was_posted: the check has seen @request before, when it was posted
 * @has_sig_error: set when an access finds a wrong signature. The requester tests and clears
 *	its flag, and the responder ignores its flag.
 * @unordered: a bit for each enum shca_access_flag whose packets are placed out of order
 * @log_mtu: log2 of the size of those packets
 */
struct shca_accessor {
	struct shca_obj *qp;
	struct shca_page_request *(*page_request)(struct shca_accessor *by);
	void (*push_cqe)(const struct shca_accessor *by, const struct mlx5_cqe64 *cqe);
	const struct shca_request *(*find_request)(const struct shca_access *access);
	struct shca_page_request pages;
	struct shca_split_field split_field;
	const struct shca_request *request;
	bool was_posted;
	bool has_sig_error;
	u8 unordered;
	u8 log_mtu;
};

/**
 * struct shca_access - an access to a key by a WQE or a packet
 * @what: the name of the operation, for the text of a reason
 * @by: the requester or responder that makes the access
 * @pd: the protection domain that the key must be in
 * @address: the address of the first byte, in the address space of @key
 * @length: the number of bytes; never 0
 * @key: the lkey or rkey
 * @flag: the access flag that the key must have
 * @depth: the number of indirect keys that the access has passed through to reach @key
 */
struct shca_access {
	const char *what;
	struct shca_accessor *by;
	const struct shca_obj *pd;
	u64 address;
	u32 length;
	u32 key;
	enum shca_access_flag flag;
	u8 depth;
};

/**
 * struct shca_visitor - a callback for walking a span
 * @visit: called in order for each piece of the span. Every piece is plain; see
 *	shca_span_is_plain().
 */
struct shca_visitor {
	void (*visit)(struct shca_visitor *visitor, const struct shca_span *piece);
};

/**
 * struct shca_reader - a visitor that copies the pieces of a span to a kernel buffer
 * @visitor: the embedded visitor, whose callback is shca_read_piece()
 * @to: the destination of the next piece
 */
struct shca_reader {
	struct shca_visitor visitor;
	void *to;
};

/**
 * struct shca_writer - a visitor that copies data into the pieces of a span
 * @visitor: the embedded visitor, whose callback is shca_write_piece()
 * @from: the source of the data
 * @left: the number of bytes that remain to be written
 * @ends_message: the data ends a message, so its last bytes must become visible last
 */
struct shca_writer {
	struct shca_visitor visitor;
	struct shca_cursor *from;
	u32 left;
	bool ends_message;
};

/**
 * struct shca_key_change - the change to a key that a UMR WQE asks for
 * @key: the key to change. Its key byte is checked only when a kernel consumer's key is
 *	invalidated.
 * @flags: the flags of the UMR control segment
 * @mask: selects the fields of @context that are applied
 * @context: the mkey context segment, which holds the new values
 * @list: the new KLM list, or the new page list with two addresses in each entry. If it is empty,
 *	an indirect key keeps its KLM list.
 * @first_entry: the entry of the key's list at which @list starts, if @flags ask for an offset
 * @bsf: the new block signature settings, or NULL to keep the current settings
 */
struct shca_key_change {
	u32 key;
	u8 flags;
	u64 mask;
	const struct mlx5_mkey_seg *context;
	struct shca_translations list;
	u64 first_entry;
	const struct mlx5_bsf *bsf;
};

extern const struct shca_class shca_mkey_class;
extern const char * const shca_access_names[];

/* mkey_command.c */
shca_handler_fn shca_prepare_mkey;
shca_handler_fn shca_create_mkey;
void shca_finish_mkey(struct shca_command *cmd);
shca_handler_fn shca_modify_mkey;
shca_handler_fn shca_query_mkey;
u8 shca_mkc_access_flags(const void *mkc);

/* mkey_paging.c */
shca_handler_fn shca_prefetch;
shca_handler_fn shca_query_paging;

/* mkey_access.c */
enum shca_syndrome shca_mkey_resolve(const struct shca_access *access, struct shca_span *span,
				     struct shca_why *why);
void __shca_span_release(const struct shca_span *span);
enum shca_syndrome shca_klm_walk(const struct shca_klm_list *klms, u64 offset, u32 length,
				 const struct shca_access *access, struct shca_visitor *visitor,
				 struct shca_why *why);
bool shca_mkey_allows_cqe_data(const struct shca_access *access, struct shca_why *why);
enum shca_syndrome shca_mkey_fault_in(const struct shca_access *access, struct shca_why *why);
void shca_read_piece(struct shca_visitor *visitor, const struct shca_span *piece);
void shca_write_piece(struct shca_visitor *visitor, const struct shca_span *piece);
enum shca_syndrome shca_span_walk(const struct shca_span *span, const struct shca_access *access,
				  struct shca_visitor *visitor, struct shca_why *why);
enum shca_syndrome shca_span_read(const struct shca_span *span, const struct shca_access *access,
				  void *to, struct shca_why *why);
enum shca_syndrome __shca_span_write(const struct shca_span *span, const struct shca_access *access,
				     struct shca_cursor *from, bool ends_message,
				     struct shca_why *why);
enum shca_syndrome __shca_span_flatten(struct shca_span *span, const struct shca_access *access,
				       void *bounce, struct shca_why *why);

/* mkey_check.c */
void shca_begin_checked_access(const struct shca_access *access, struct shca_span *span);
void shca_end_checked_access(const struct shca_span *span);
void shca_note_backed_write(const struct shca_access *access);
void shca_note_cqe_data(const struct shca_span *span);
const struct shca_region *shca_checked_region(const struct shca_span *span,
					      const struct shca_check *check);
struct shca_user_range shca_span_user_range(const struct shca_span *span);

/* mkey_update.c */
struct shca_mkey *shca_mkey_claim_staging(const struct shca_obj *pd,
					  const struct shca_key_change *change,
					  struct shca_why *why);
void shca_mkey_release_staging(struct shca_mkey *mkey);
enum shca_syndrome shca_mkey_update(const struct shca_obj *pd, u32 qpn,
				    struct shca_key_change *change, struct shca_why *why);
enum shca_syndrome shca_mkey_invalidate(const struct shca_obj *pd, u32 qpn, u32 key,
					struct shca_why *why);

static inline struct shca_mkey *shca_mkey_get(struct shca_hca *hca, u32 key)
{
	return shca_obj_get(hca, SHCA_OBJ_MKEY, FIELD_GET(SHCA_KEY_INDEX, key));
}

static inline bool shca_access_is_remote(const struct shca_access *access)
{
	return access->flag >= SHCA_REMOTE_READ;
}

static inline bool shca_access_writes(const struct shca_access *access)
{
	return BIT(access->flag) & SHCA_WRITE_FLAGS;
}

/*
 * A span is plain if it is in a kernel buffer or maps directly to a list of pages. shca_copy()
 * accepts only plain spans. Any other span must go through shca_span_walk().
 */
static inline bool shca_span_is_plain(const struct shca_span *span)
{
	return !span->mem || span->mem->pages;
}

/* Returns the key of a span that shca_mkey_resolve() has returned for any key but the null key. */
static inline struct shca_mkey *shca_span_key(const struct shca_span *span)
{
	return container_of(span->mem, struct shca_mkey, region.mem);
}

/*
 * Releases the key that shca_mkey_resolve() has held for @span. Does nothing for a span that is in
 * a kernel buffer or is zeroed.
 */
static inline void shca_span_release(const struct shca_span *span)
{
	if (span->mem)
		__shca_span_release(span);
}

/*
 * If @span is not plain, copies its data to @bounce, releases its key and points @span at the copy.
 * The key is released even if the copy fails.
 */
static inline enum shca_syndrome shca_span_flatten(struct shca_span *span,
						   const struct shca_access *access, void *bounce,
						   struct shca_why *why)
{
	return likely(shca_span_is_plain(span)) ? 0 :
						  __shca_span_flatten(span, access, bounce, why);
}

/* Copies data from @from into @span. Unlike shca_copy(), this accepts any kind of span. */
static inline enum shca_syndrome shca_span_write(const struct shca_span *span,
						 const struct shca_access *access,
						 struct shca_cursor *from, bool ends_message,
						 struct shca_why *why)
{
	if (unlikely(!shca_span_is_plain(span)))
		return __shca_span_write(span, access, from, ends_message, why);

	if (unlikely(access->by->unordered & BIT(access->flag)))
		shca_copy_backwards(span, from, BIT(access->by->log_mtu));
	else
		shca_copy(span, from, ends_message);
	return 0;
}

#endif /* SHCA_MKEY_H */
