// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Bugs in the use of buffers, regions and keys.
 */
#include "planted.h"

static void map_anew(char *buffer)
{
	EXPECT(mmap(buffer, BUFFER_SIZE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == buffer);
}

/* What a registration cache must do when the memory behind an entry has changed */
static void register_again(struct end *end)
{
	deregister(end);
	register_buffer(end);
}

RACY(send_buffer_reused, "buffer_changed")
{
	open_connection(IBV_QPT_RC);
	EXPECT(!try_to_receive(&far));
	CULPRIT(POST(near.qp, request(IBV_WR_SEND, 0, 0)));
	complete(&near, !bug);
	memset(near.buffer, 'x', LENGTH);
	complete(&near, bug);
	complete(&far, 1);
	EXPECT(bug || far.buffer[0] == 'a');
}

RACY(last_byte_set_after_post, "buffer_changed")
{
	open_connection(IBV_QPT_RC);
	if (!bug)
		near.buffer[LENGTH - 1] = 'x';
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_WRITE, 0, 0)));
	if (bug)
		near.buffer[LENGTH - 1] = 'x';
	complete(&near, 1);
	EXPECT(bug || are_equal(0, 0));
}

RACY(inline_flag_forgotten, "buffer_changed")
{
	struct ibv_send_wr *wr;

	near.init.cap.max_inline_data = LENGTH;
	open_connection(IBV_QPT_RC);
	wr = request(IBV_WR_RDMA_WRITE, 0, 0);
	wr->send_flags |= bug ? 0 : IBV_SEND_INLINE;
	CULPRIT(POST(near.qp, wr));
	near.buffer[0] = 'x';
	complete(&near, 1);
	EXPECT(bug || far.buffer[0] == 'a');
}

RACY(datagram_buffer_reused, "buffer_changed")
{
	open_connection(IBV_QPT_UD);
	EXPECT(!try_to_receive(&far));
	CULPRIT(POST(near.qp, request(IBV_WR_SEND, 0, 0)));
	complete(&near, !bug);
	near.buffer[1] = 'x';
	complete(&near, bug);
	complete(&far, 1);
}

RACY(built_wr_buffer_reused, "buffer_changed")
{
	near.init.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE;
	open_connection(IBV_QPT_RC);
	EXPECT(!CULPRIT(ibv_wr_complete(build(IBV_SEND_SIGNALED))));
	complete(&near, !bug);
	near.buffer[0] = 'x';
	complete(&near, bug);
	EXPECT(bug || far.buffer[0] == 'a');
}

/* The finding must name the second of three places that post to the QP. */
RACY(one_of_three_posts, "buffer_changed")
{
	open_connection(IBV_QPT_RC);
	POST(near.qp, request(IBV_WR_RDMA_WRITE, 0, 0));
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_WRITE, PAGE, PAGE)));
	POST(near.qp, request(IBV_WR_RDMA_WRITE, 2 * PAGE, 2 * PAGE));
	near.buffer[bug ? PAGE : 3 * PAGE] = 'x';
	complete(&near, 3);
}

RACY(write_buffer_freed, "buffer_unmapped")
{
	open_connection(IBV_QPT_RC);
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_WRITE, 0, 0)));
	complete(&near, !bug);
	EXPECT(!munmap(near.buffer, BUFFER_SIZE));
	near.buffer = NULL;
	complete(&near, bug);
}

RACY(read_buffer_discarded, "buffer_unmapped")
{
	open_connection(IBV_QPT_RC);
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_READ, 0, 0)));
	complete(&near, !bug);
	EXPECT(!madvise(near.buffer, PAGE, MADV_DONTNEED));
	complete(&near, bug);
}

static struct ibv_send_wr *fenced_if_fixed(bool bug, struct ibv_send_wr *wr)
{
	wr->send_flags |= bug ? 0 : IBV_SEND_FENCE;
	return wr;
}

RACY(write_of_read_data, "missing_fence")
{
	open_connection(IBV_QPT_RC);
	POST(near.qp, request(IBV_WR_RDMA_READ, 0, 0));
	CULPRIT(POST(near.qp, fenced_if_fixed(bug, request(IBV_WR_RDMA_WRITE, 0, PAGE))));
	complete(&near, 2);
	EXPECT(bug || far.buffer[PAGE] == 'A');
}

RACY(send_of_atomic_result, "missing_fence")
{
	struct ibv_send_wr *wr;

	open_connection(IBV_QPT_RC);
	EXPECT(!try_to_receive(&far));
	wr = request(IBV_WR_ATOMIC_FETCH_AND_ADD, 0, PAGE);
	wr->next = fenced_if_fixed(bug, request(IBV_WR_SEND, 0, 0));
	CULPRIT(POST(near.qp, wr));
	complete(&near, 2);
	complete(&far, 1);
	EXPECT(bug || far.buffer[0] == 'B');
}

RACY(write_over_read_source, "missing_fence")
{
	open_connection(IBV_QPT_RC);
	POST(near.qp, request(IBV_WR_RDMA_READ, 0, 0));
	CULPRIT(POST(near.qp, fenced_if_fixed(bug, request(IBV_WR_RDMA_WRITE, PAGE, 0))));
	complete(&near, 2);
	EXPECT(bug || near.buffer[0] == 'A');
}

/* A fence orders only the WRs of its own QP. */
RACY(fence_on_another_qp, "missing_fence")
{
	struct ibv_qp *reader, *source;

	open_connection(IBV_QPT_RC);
	reader = near.qp;
	source = far.qp;
	open_connection(IBV_QPT_RC);

	POST(reader, request(IBV_WR_RDMA_READ, 0, 0));
	complete(&near, !bug);
	CULPRIT(POST(near.qp, fenced_if_fixed(false, request(IBV_WR_RDMA_WRITE, 0, PAGE))));
	complete(&near, 1 + bug);
	EXPECT(bug || far.buffer[PAGE] == 'A');
	EXPECT(!ibv_destroy_qp(reader) && !ibv_destroy_qp(source));
}

PROGRAM(cached_after_munmap, "stale_region")
{
	open_connection(IBV_QPT_RC);
	EXPECT(!munmap(near.buffer, BUFFER_SIZE));
	map_anew(near.buffer);
	if (!bug)
		register_again(&near);
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_WRITE, 0, 0)));
	complete(&near, 1);
	EXPECT(are_equal(0, 0) != bug);
}

RACY(cached_after_madvise, "stale_region")
{
	open_connection(IBV_QPT_RC);
	EXPECT(!madvise(near.buffer + PAGE, PAGE, MADV_DONTNEED));
	/* The MR's other pages are still good. */
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_READ, bug ? PAGE : 0, 0)));
	complete(&near, 1);
	EXPECT(are_equal(bug ? PAGE : 0, 0) != bug);
}

PROGRAM(cached_after_mremap, "stale_region")
{
	char *moved = mmap(NULL, BUFFER_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	open_connection(IBV_QPT_RC);
	EXPECT(mremap(near.buffer, BUFFER_SIZE, BUFFER_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED,
		      moved) == moved);
	map_anew(near.buffer);
	if (!bug)
		register_again(&near);
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_WRITE, 0, 0)));
	complete(&near, 1);
	EXPECT(are_equal(0, 0) != bug);
	EXPECT(!munmap(moved, BUFFER_SIZE));
}

/* The kernel must look for the missing page without a warning about the stack above it. */
RACY(cached_below_a_stack, "stale_region")
{
	const int rights = PROT_READ | PROT_WRITE, fixed = MAP_ANONYMOUS | MAP_FIXED;
	char *stack;

	open_connection(IBV_QPT_RC);
	EXPECT(mmap(near.buffer, PAGE, rights, MAP_SHARED | fixed, -1, 0) == near.buffer);
	register_again(&near);
	stack = near.buffer + PAGE;
	EXPECT(mmap(stack, PAGE, rights, MAP_PRIVATE | MAP_GROWSDOWN | fixed, -1, 0) == stack);
	EXPECT(!bug || !munmap(near.buffer, PAGE));
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_WRITE, 0, 0)));
	complete(&near, 1);
}

PROGRAM(target_mapped_over, "stale_region")
{
	open_connection(IBV_QPT_RC);
	map_anew(far.buffer);
	if (!bug)
		register_again(&far);
	POST(near.qp, request(IBV_WR_RDMA_WRITE, 0, 0));
	complete(&near, 1);
	EXPECT(are_equal(0, 0) != bug);
}

PROGRAM(receive_buffer_mapped_over, "stale_region")
{
	open_connection(IBV_QPT_RC);
	map_anew(far.buffer);
	if (!bug)
		register_again(&far);
	EXPECT(!try_to_receive(&far));
	POST(near.qp, request(IBV_WR_SEND, 0, 0));
	complete(&near, 1);
	complete(&far, 1);
	EXPECT(are_equal(0, 0) != bug);
}

RACY(source_deregistered, "key_in_use")
{
	open_connection(IBV_QPT_RC);
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_WRITE, 0, 0)));
	complete(&near, !bug);
	deregister(&near);
	complete(&near, bug);
}

RACY(target_deregistered, "key_in_use")
{
	open_connection(IBV_QPT_RC);
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_READ, 0, 0)));
	complete(&near, !bug);
	deregister(&far);
	complete(&near, bug);
}

/* Returns a WRITE through a window that @far has bound to its buffer. */
static struct ibv_send_wr *write_through_window(void)
{
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { far.mr, (uintptr_t)far.buffer, PAGE, IBV_ACCESS_REMOTE_WRITE },
	};
	struct ibv_send_wr *wr = request(IBV_WR_RDMA_WRITE, 0, 0);

	far.mw = ibv_alloc_mw(far.pd, IBV_MW_TYPE_1);
	EXPECT(far.mw && !ibv_bind_mw(far.qp, far.mw, &bind));
	complete(&far, 1);
	wr->wr.rdma.rkey = far.mw->rkey;
	return wr;
}

RACY(window_deallocated, "key_in_use")
{
	open_connection(IBV_QPT_RC);
	CULPRIT(POST(near.qp, write_through_window()));
	complete(&near, !bug);
	EXPECT(!ibv_dealloc_mw(far.mw));
	far.mw = NULL;
	complete(&near, bug);
}

PROGRAM(region_of_window_deregistered, "key_in_use")
{
	struct ibv_send_wr *wr;

	open_connection(IBV_QPT_RC);
	wr = write_through_window();
	if (bug)
		deregister(&far);
	POST(near.qp, wr);
	complete(&near, 1);
	EXPECT(are_equal(0, 0) != bug);
}

PROGRAM(message_for_deregistered_receive, "key_in_use,receive_lost_key")
{
	open_connection(IBV_QPT_RC);
	EXPECT(!try_to_receive(&far));
	if (bug)
		deregister(&far);
	POST(near.qp, request(IBV_WR_SEND, 0, 0));
	complete(&near, 1);
	complete(&far, 1);
}

PROGRAM(region_destroyed_before_qp, "receive_lost_key")
{
	open_connection(IBV_QPT_RC);
	EXPECT(!try_to_receive(&far));
	if (bug)
		deregister(&far);
}

RACY(reads_into_one_buffer, "overlapping_writes")
{
	open_connection(IBV_QPT_RC);
	POST(near.qp, request(IBV_WR_RDMA_READ, 0, 0));
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_READ, bug ? LENGTH - 1 : LENGTH, PAGE)));
	complete(&near, 2);
}

PROGRAM(zero_based_region, "not_on_card")
{
	deregister(&near);
	near.mr = ibv_reg_mr(near.pd, near.buffer, PAGE, bug ? IBV_ACCESS_ZERO_BASED : 0);
	EXPECT(near.mr);
}
