// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Under a check, every reordering that RDMA allows must appear, and no other.
 */
#include "lib/netlink.h"
#include "lib/test.h"

#define LENGTH		(4 * KIB)
#define TRIES		100
#define SEED		1
#define POISON		0xdb
#define RELAXED		(FULL_ACCESS | IBV_ACCESS_RELAXED_ORDERING)

/* Two connections whose requesters share a send CQ. Each litmus test returns what it has seen. */
static struct pair pair, other;
static struct endpoint * const a = &pair.a, * const b = &pair.b;

static uint8_t peek(const uint8_t *byte)
{
	return __atomic_load_n(byte, __ATOMIC_ACQUIRE);
}

static bool holds(const uint8_t *bytes, uint8_t value)
{
	return bytes[0] == value && !memcmp(bytes, bytes + 1, LENGTH - 1);
}

static void post_at(enum ibv_wr_opcode opcode, uint32_t length, size_t local, size_t remote,
		    unsigned int flags)
{
	struct request request;

	request_init(&request, a, opcode, length);
	request.sge.addr += local;
	request_set_target(&request, a->remote.buffer + remote, a->remote.rkey);
	request.wr.send_flags |= flags;
	post_request(a, &request);
}

static bool later_qp_is_first(void)
{
	struct ibv_wc first;

	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	post_send(&other.a, IBV_WR_RDMA_WRITE, LENGTH);
	first = wait_completion(a->send_cq);
	require(!first.status && !wait_completion(a->send_cq).status);
	return first.qp_num == other.a.qp->qp_num;
}

static bool buffer_is_read_after_the_post(void)
{
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	a->buffer[0] = 3;
	expect_send(a);
	return b->buffer[0] == 3;
}

static bool read_buffer_is_poisoned(void)
{
	bool is_poisoned;

	post_send(a, IBV_WR_RDMA_READ, LENGTH);
	is_poisoned = holds(a->buffer, POISON);
	expect_send(a);
	require(holds(a->buffer, 2) && holds(a->buffer + LENGTH, 1));
	return is_poisoned;
}

static bool receive_is_poisoned(void)
{
	uint8_t first;

	post_recv(b, 2 * LENGTH);
	post_send(a, IBV_WR_SEND, LENGTH);
	wait_until((first = peek(b->buffer)) != 2);
	expect_recv(b, LENGTH);
	expect_send(a);
	require(holds(b->buffer, 1) && holds(b->buffer + LENGTH, 2));
	return first == POISON;
}

/* The WRITE still has to send the buffer when the READ into that buffer is posted. */
static bool buffer_in_use_is_poisoned(void)
{
	post_at(IBV_WR_RDMA_WRITE, LENGTH, 0, LENGTH, 0);
	post_send(a, IBV_WR_RDMA_READ, LENGTH);
	expect_all_sends(a);
	post_at(IBV_WR_RDMA_READ, LENGTH, 0, LENGTH, 0);
	expect_send(a);
	return !holds(a->buffer, 1);
}

static bool write_fetches_before(enum ibv_wr_opcode opcode, uint32_t length, unsigned int flags)
{
	post_send(a, opcode, length);
	post_at(IBV_WR_RDMA_WRITE, LENGTH, 0, LENGTH, flags);
	post_send(a, IBV_WR_RDMA_READ, 0);
	expect_all_sends(a);
	return b->buffer[LENGTH] != 2;
}

static bool write_passes_read(void)
{
	return write_fetches_before(IBV_WR_RDMA_READ, LENGTH, 0);
}

static bool write_passes_atomic(void)
{
	return write_fetches_before(IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE, 0);
}

static bool fenced_write_passes_read(void)
{
	return write_fetches_before(IBV_WR_RDMA_READ, LENGTH, IBV_SEND_FENCE);
}

static bool fenced_write_passes_atomic(void)
{
	return write_fetches_before(IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE, IBV_SEND_FENCE);
}

static bool read_sees_write_with(unsigned int flags)
{
	post_send(a, IBV_WR_RDMA_READ, LENGTH);
	post_at(IBV_WR_RDMA_WRITE, LENGTH, LENGTH, 0, flags);
	expect_all_sends(a);
	return !holds(a->buffer, 2);
}

static bool read_sees_later_write(void)
{
	return read_sees_write_with(0);
}

static bool read_sees_fenced_write(void)
{
	return read_sees_write_with(IBV_SEND_FENCE);
}

static bool write_completes_unseen(void)
{
	bool is_unseen;

	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send(a);
	is_unseen = peek(b->buffer + LENGTH - 1) != 1;
	wait_until(peek(b->buffer + LENGTH - 1) == 1);
	require(holds(b->buffer, 1));
	return is_unseen;
}

/* Spins until the last of @length bytes arrives, and returns whether the first was missing then. */
static bool end_is_first(uint32_t length)
{
	bool is_missing;

	while (peek(b->buffer + length - 1) != 1)
		continue;
	is_missing = peek(b->buffer) != 1;
	expect_all_sends(a);
	return is_missing;
}

static bool write_is_placed_out_of_order(void)
{
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	return end_is_first(LENGTH);
}

static bool relaxed_write_is_placed_out_of_order(void)
{
	struct ibv_mr *mr = register_memory(b->hca->pd, b->buffer, LENGTH, RELAXED);
	bool is_out_of_order;

	a->remote.rkey = mr->rkey;
	is_out_of_order = write_is_placed_out_of_order();
	require(!ibv_dereg_mr(mr) && holds(b->buffer, 1));
	return is_out_of_order;
}

static bool write_passes_write(void)
{
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	post_at(IBV_WR_RDMA_WRITE, LENGTH, 0, LENGTH, 0);
	return end_is_first(2 * LENGTH);
}

static bool buffer_is_read_after_a_later_completion(void)
{
	post_unsignalled(a, IBV_WR_RDMA_WRITE, LENGTH);
	post_send(a, IBV_WR_RDMA_WRITE, 0);
	require(!wait_completion(a->send_cq).status);
	memset(a->buffer, 3, LENGTH);
	wait_until(peek(b->buffer + LENGTH - 1) != 2);
	return !holds(b->buffer, 1);
}

static bool buffer_is_written_after_the_completion(void)
{
	post_send(a, IBV_WR_RDMA_READ, LENGTH);
	expect_send(a);
	memset(a->buffer, 3, LENGTH);
	post_send(a, IBV_WR_RDMA_READ, 0);
	expect_send(a);
	return !holds(a->buffer, 3);
}

static bool misses_write(enum ibv_wr_opcode opcode, uint32_t length)
{
	memset(a->buffer + LENGTH, 3, LENGTH);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	post_at(opcode, length, LENGTH, 0, 0);
	expect_all_sends(a);
	return a->buffer[LENGTH] != 1;
}

static bool read_misses_write(void)
{
	return misses_write(IBV_WR_RDMA_READ, LENGTH);
}

static bool atomic_misses_write(void)
{
	return misses_write(IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
}

static bool receive_completes_early(void)
{
	bool is_early;

	post_recv(b, LENGTH);
	post_at(IBV_WR_RDMA_WRITE, LENGTH, 0, LENGTH, 0);
	post_send(a, IBV_WR_SEND, LENGTH);
	expect_recv(b, LENGTH);
	is_early = !holds(b->buffer, 1) || !holds(b->buffer + LENGTH, 1);
	expect_all_sends(a);
	return is_early;
}

static bool write_completes_before_read(void)
{
	struct ibv_wc first;

	post_send(a, IBV_WR_RDMA_READ, LENGTH);
	post_at(IBV_WR_RDMA_WRITE, LENGTH, LENGTH, LENGTH, 0);
	first = wait_completion(a->send_cq);
	require(!first.status && !wait_completion(a->send_cq).status);
	return first.opcode != IBV_WC_RDMA_READ;
}

static bool deregistration_loses_write(void)
{
	struct ibv_mr *mr = register_memory(b->hca->pd, b->buffer, LENGTH, FULL_ACCESS);

	a->remote.rkey = mr->rkey;
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send(a);
	require(!ibv_dereg_mr(mr));
	return !holds(b->buffer, 1);
}

/* A check covers only new contexts, so this cannot use pair_open(). */
static void connect_on(struct pair *ends, struct hca *hcas[2], const struct options *options)
{
	endpoint_create(&ends->a, hcas[0], options);
	endpoint_create(&ends->b, hcas[1], OPTIONS());
	endpoint_aim(&ends->a, &ends->b);
	endpoint_aim(&ends->b, &ends->a);
	pair_start(ends);
}

/* Runs @litmus until it sees its outcome. The requester's buffer holds 1, and the responder's 2. */
static bool appears(bool (*litmus)(void), uint64_t options)
{
	bool has_appeared = false;
	int check = start_check(SEED, options);
	struct hca *hcas[] = { hca_open(0), hca_open(1) };

	connect_on(&pair, hcas, OPTIONS());
	connect_on(&other, hcas, OPTIONS(.send_cq = a->send_cq));
	for (int i = 0; i < TRIES && !has_appeared; i++) {
		memset(a->buffer, 1, 2 * LENGTH);
		memset(b->buffer, 2, 2 * LENGTH);
		has_appeared = litmus();

		/* A READ makes every earlier WRITE visible before the next try. */
		if (options & SHCA_CHECK_LATE_WRITES) {
			post_send(a, IBV_WR_RDMA_READ, 0);
			require(!wait_completion(a->send_cq).status);
		}
		a->sends_done = a->sends_posted;
	}
	close(check);
	return has_appeared;
}

struct litmus {
	const char *name;
	bool (*run)(void);
	uint64_t options;
};

#define LITMUS(function, ...)	{ #function, function, __VA_ARGS__ }

TEST(what_is_allowed_appears)
{
	static const struct litmus allowed[] = {
		LITMUS(later_qp_is_first),
		LITMUS(buffer_is_read_after_the_post),
		LITMUS(read_buffer_is_poisoned),
		LITMUS(receive_is_poisoned),
		LITMUS(write_passes_read),
		LITMUS(write_passes_atomic),
		LITMUS(read_sees_later_write),
		LITMUS(write_completes_unseen, SHCA_CHECK_LATE_WRITES),
	};

	for_each_case(allowed)
		require(appears(row->run, row->options));

	/* This outcome lasts for microseconds, and a busy host seldom runs both CPUs at once. */
	wait_until(appears(relaxed_write_is_placed_out_of_order, 0));
}

static void expect_nothing_forbidden(uint64_t options)
{
	static const struct litmus forbidden[] = {
		LITMUS(buffer_in_use_is_poisoned),
		LITMUS(fenced_write_passes_read),
		LITMUS(fenced_write_passes_atomic),
		LITMUS(read_sees_fenced_write),
		LITMUS(write_is_placed_out_of_order),
		LITMUS(write_passes_write),
		LITMUS(buffer_is_read_after_a_later_completion),
		LITMUS(buffer_is_written_after_the_completion),
		LITMUS(read_misses_write),
		LITMUS(atomic_misses_write),
		LITMUS(receive_completes_early),
		LITMUS(write_completes_before_read),
		LITMUS(deregistration_loses_write),
	};

	for_each_case(forbidden)
		require(!appears(row->run, options));
}

TEST(what_is_forbidden_never_appears)
{
	expect_nothing_forbidden(0);
}

TEST(late_writes_allow_nothing_else)
{
	expect_nothing_forbidden(SHCA_CHECK_LATE_WRITES);
}

TEST(options_turn_behaviour_off)
{
	static const struct litmus absent[] = {
		LITMUS(write_completes_unseen),
		LITMUS(read_buffer_is_poisoned, SHCA_CHECK_NO_POISON),
		LITMUS(receive_is_poisoned, SHCA_CHECK_NO_POISON),
	};

	for_each_case(absent)
		require(!appears(row->run, row->options));
}

TEST_HARNESS_MAIN
