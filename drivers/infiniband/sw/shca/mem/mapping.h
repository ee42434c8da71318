/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Mappings: whether the pinned pages of a checked process are still at their addresses.
 */
#ifndef SHCA_MAPPING_H
#define SHCA_MAPPING_H

#include <linux/mmu_notifier.h>

#include "core/span.h"
#include "diag/check.h"

/**
 * DOC: Mappings
 *
 * A umem keeps its pages pinned even if the process unmaps them. Under a check, each umem has a
 * *mapping*, whose MMU notifier tells which pages have *gone* from their addresses.
 *
 * A page that is unmapped has gone. The notifier also reports changes that may leave the same page
 * in place, such as an attempt to migrate the page, and cannot tell those from ``madvise()``. After
 * such a change, a worker looks at the page that is now at the address.
 *
 * An access to an anonymous page that has gone is a finding. A page of a file can be mapped at the
 * same address again without any notification, so the worker looks once more before it reports an
 * access to such a page.
 */

/**
 * struct shca_stale_use - an access to a page that has gone
 * @log: the log of the adapter
 * @subject: the QP that has made the access
 * @request: the access
 * @page: the index of the page in the mapping
 * @key: the key of the access
 * @syndrome: the finding to report; 0 if there is no such access
 */
struct shca_stale_use {
	struct shca_log *log;
	struct shca_subject subject;
	struct shca_request request;
	unsigned long page;
	u32 key;
	enum shca_syndrome syndrome;
};

/**
 * struct shca_mapping - the address range from which a umem was pinned
 * @check: the check that covers the process, with a reference
 * @notifier: reports changes to the range
 * @address: the user address of the umem's first byte
 * @nr_pages: the number of pages that the range touches
 * @verify: looks at the pages in @changed, and at the page of @pending
 * @release: frees the mapping
 * @lock: protects the members below. The notifier takes it, so memory reclaim does too.
 * @mem: the umem's pages, or NULL if the umem does not exist
 * @pending: an access that is reported if @verify finds that its page has really gone
 * @is_suspect: some bit of @changed or @gone has been set
 * @is_reported: a finding has been reported, and further accesses are ignored
 * @changed: a bit for each page that @verify must look at
 * @gone: a bit for each page that is no longer at its address
 */
struct shca_mapping {
	struct shca_check *check;
	struct mmu_interval_notifier notifier;
	unsigned long address;
	unsigned long nr_pages;
	struct delayed_work verify;
	struct work_struct release;
	spinlock_t lock; /* see "Locking" in core/adapter.h */
	const struct shca_mem *mem;
	struct shca_stale_use pending;
	bool is_suspect;
	bool is_reported;
	unsigned long *changed;
	unsigned long gone[];
};

struct shca_mapping *shca_mapping_create(unsigned long address, u64 length);
void shca_mapping_attach(struct shca_mapping *mapping, const struct shca_mem *mem);
void shca_mapping_destroy(struct shca_mapping *mapping);
void shca_mapping_use(struct shca_mapping *mapping, unsigned long first, unsigned long last,
		      struct shca_stale_use *use);

#endif /* SHCA_MAPPING_H */
