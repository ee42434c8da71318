// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What a check learns from an access through a key that has a mapping.
 */
#include "core/uctx.h"
#include "mem/mapping.h"
#include "mem/mkey.h"

static const struct shca_region *region_of(const struct shca_span *span)
{
	return container_of(span->mem, struct shca_region, mem);
}

/* Returns the region of a resolved @span if @check knows the span's addresses, or else NULL. */
const struct shca_region *shca_checked_region(const struct shca_span *span,
					      const struct shca_check *check)
{
	const struct shca_region *region = span->mem && span->mem->pages ? region_of(span) : NULL;

	return region && region->mapping && region->mapping->check == check ? region : NULL;
}

struct shca_user_range shca_span_user_range(const struct shca_span *span)
{
	const struct shca_region *region = region_of(span);
	unsigned long first = region->user_address + span->offset;

	return (struct shca_user_range) {
		region->mapping->notifier.mm, first, first + span->length - 1
	};
}

static noinline_for_stack void check_pages(const struct shca_access *access,
					   const struct shca_span *span)
{
	struct shca_user_range range = shca_span_user_range(span);
	const struct shca_accessor *by = access->by;
	/* A page can go between the check's last look at a WR and the WR's own access. */
	const struct shca_request *posted =
		!by->request && by->find_request ? by->find_request(access) : NULL;
	const struct shca_request *request = by->request ?: posted;
	struct shca_stale_use use = {
		.log = &access->pd->hca->log,
		/* The kernel owns an XRC target, so take the owner from the PD. */
		.subject = { access->pd->subject.owner, by->qp->subject.type, by->qp->id },
		.request = { access->what, request ? request->place : NULL, access->address,
			     access->length },
		.key = access->key,
		.syndrome = by->was_posted || posted ? SHCA_SYND_BUFFER_UNMAPPED :
						       SHCA_SYND_STALE_REGION,
	};

	shca_mapping_use(region_of(span)->mapping, range.first, range.last, &use);
}

void shca_begin_checked_access(const struct shca_access *access, struct shca_span *span)
{
	struct shca_mapping *mapping = region_of(span)->mapping;

	span->writes = shca_access_writes(access);
	span->is_nested = access->depth;
	if (span->writes)
		shca_buffers_begin_write(&mapping->check->buffers);
	if (READ_ONCE(mapping->is_suspect))
		check_pages(access, span);
}

void shca_end_checked_access(const struct shca_span *span)
{
	struct shca_user_range range = shca_span_user_range(span);
	bool is_exact;

	if (!span->writes)
		return;

	/*
	 * An indirect key can have too many pieces to search for each. Memory that is not anonymous
	 * can also be mapped at other addresses.
	 */
	is_exact = !span->is_nested && PageAnon(virt_to_page(shca_mem_at(span->mem, span->offset)));
	shca_buffers_end_write(&region_of(span)->mapping->check->buffers, is_exact ? &range : NULL);
}

/* Tells a check that the device has written through a key that has a backing, and so no mapping. */
void shca_note_backed_write(const struct shca_access *access)
{
	struct shca_check *check = access->pd->uid ? shca_uctx_of(access->pd)->check : NULL;

	if (!check)
		return;

	shca_buffers_begin_write(&check->buffers);
	shca_buffers_end_write(&check->buffers, NULL);
}

/* Records that the data for a resolved @span of a direct key goes to a CQE. */
void shca_note_cqe_data(const struct shca_span *span)
{
	struct shca_mapping *mapping = region_of(span)->mapping;
	struct shca_user_range range;

	if (!mapping)
		return;

	range = shca_span_user_range(span);
	shca_buffers_note_scattered(&mapping->check->buffers, &range);
}
