// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Compressed and padded CQEs, and the device clock that their timestamps come from.
 */
#include <time.h>

#include "lib/test.h"

#define DEPTH		100
#define COMPRESSED	3
#define MINIS_PER_ARRAY	8

struct mini_cqe {
	__be16 checksum, index;
	__be32 byte_count;
};

/* The receive CQ of a pair's responder, which the test reads without libmlx5 */
struct reader {
	struct pair pair;
	struct mlx5dv_cq ring;
	uint32_t consumed;
};

static void reader_open(struct reader *reader, struct mlx5dv_cq_init_attr attr)
{
	struct ibv_cq_ex *cq = mlx5dv_create_cq(shared_hca(1)->context,
						&(struct ibv_cq_init_attr_ex) { DEPTH }, &attr);

	require(cq);
	*reader = (struct reader) {};
	require(!mlx5dv_init_obj(&(struct mlx5dv_obj) { .cq = { (void *)cq, &reader->ring } },
				 MLX5DV_OBJ_CQ));
	pair_open(&reader->pair, OPTIONS(.depth = 16 * DEPTH, .recv_cq = ibv_cq_ex_to_cq(cq)));
}

static struct mlx5_cqe64 *entry(const struct reader *reader, uint32_t ahead)
{
	uint32_t index = (reader->consumed + ahead) % reader->ring.cqe_cnt;

	return reader->ring.buf + (index + 1) * reader->ring.cqe_size - sizeof(struct mlx5_cqe64);
}

static bool has_entry(const struct reader *reader)
{
	uint8_t last = __atomic_load_n(&entry(reader, 0)->op_own, __ATOMIC_ACQUIRE);

	return last >> 4 != MLX5_CQE_INVALID &&
	       (last & MLX5_CQE_OWNER_MASK) == reader->consumed / reader->ring.cqe_cnt % 2;
}

/* Each message has another length, and is too long to be scattered to its CQE. */
static uint32_t length_of(uint32_t message)
{
	return 65 + message;
}

/* Posts @count SENDs with one doorbell. */
static void send_batch(struct reader *reader, uint32_t count)
{
	struct request requests[DEPTH];

	for (uint32_t i = 0; i < count; i++) {
		post_recv(&reader->pair.b, PAGE);
		request_init(&requests[i], &reader->pair.a, IBV_WR_SEND,
			     length_of(reader->consumed + i));
		requests[i].wr.next = i + 1 < count ? &requests[i + 1].wr : NULL;
	}
	post_request(&reader->pair.a, requests);
	expect_all_sends(&reader->pair.a);
}

/* Checks and consumes one CQE or one session. Returns its number of completions. */
static uint32_t take_session(struct reader *reader, bool has_indexes)
{
	struct mlx5_cqe64 *title = entry(reader, 0);
	uint32_t count = 1;

	wait_until(has_entry(reader));
	require(mlx5dv_get_cqe_opcode(title) == MLX5_CQE_RESP_SEND);
	require(be16toh(title->wqe_counter) == reader->consumed);
	if (mlx5dv_get_cqe_format(title) == COMPRESSED)
		count = be32toh(title->byte_cnt);
	else
		require(be32toh(title->byte_cnt) == length_of(reader->consumed));
	require(reader->consumed % reader->ring.cqe_cnt + count <= reader->ring.cqe_cnt);

	for (uint32_t i = 0; count > 1 && i < count; i++) {
		const struct mini_cqe *array = (void *)entry(reader, i - i % MINIS_PER_ARRAY ?: 1);
		const struct mini_cqe *mini = &array[i % MINIS_PER_ARRAY];

		require(be32toh(mini->byte_count) == length_of(reader->consumed + i));
		require(be16toh(mini->index) == (has_indexes ? reader->consumed + i : 0));
	}
	for (uint32_t i = 0; i < count; i++)
		entry(reader, i)->op_own = MLX5_CQE_INVALID << 4;
	reader->consumed += count;
	__atomic_store_n(reader->ring.dbrec, htobe32(reader->consumed), __ATOMIC_RELEASE);
	return count;
}

TEST(receives_are_compressed)
{
	static const struct {
		const char *name;
		uint8_t format;
		uint16_t size;
	} cases[] = {
		{ "hash", MLX5DV_CQE_RES_FORMAT_HASH, 64 },
		{ "checksum", MLX5DV_CQE_RES_FORMAT_CSUM, 128 },
		{ "stride index", MLX5DV_CQE_RES_FORMAT_CSUM_STRIDX, 64 },
	};

	for_each_case(cases) {
		bool has_indexes = row->format == MLX5DV_CQE_RES_FORMAT_CSUM_STRIDX;
		struct reader reader;
		uint32_t longest = 0;

		reader_open(&reader, (struct mlx5dv_cq_init_attr) {
			MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE | MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
			row->format, .cqe_size = row->size
		});
		send_batch(&reader, 1);
		EXPECT_EQ(1, take_session(&reader, has_indexes));

		/* Several batches go around the ring, and no session may cross its end. */
		for (int round = 0; round < 10; round++) {
			uint32_t end = reader.consumed + DEPTH;

			send_batch(&reader, DEPTH);
			while (reader.consumed != end) {
				uint32_t count = take_session(&reader, has_indexes);

				longest = count > longest ? count : longest;
			}
		}
		EXPECT_TRUE(longest > 1 && longest <= 64);

		/* libmlx5 removes the CQEs of a QP that it destroys, so none may come later. */
		send_batch(&reader, 1);
		endpoint_destroy_qp(&reader.pair.b);
		EXPECT_TRUE(has_entry(&reader));
	}
}

TEST(only_padded_entries_are_written_whole)
{
	for (int is_padded = 0; is_padded < 2; is_padded++) {
		struct reader reader;
		uint8_t *first_half;

		reader_open(&reader, (struct mlx5dv_cq_init_attr) {
			MLX5DV_CQ_INIT_ATTR_MASK_FLAGS | MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
			.flags = is_padded ? MLX5DV_CQ_INIT_ATTR_FLAGS_CQE_PAD : 0, .cqe_size = 128
		});
		first_half = memset(reader.ring.buf, 0xff, 64);
		send_batch(&reader, 1);
		take_session(&reader, false);
		EXPECT_TRUE(!memchr(first_half, is_padded ? 0xff : 0, 64));
	}
}

TEST(the_device_clock_can_be_read)
{
	struct ibv_values_ex values = { IBV_VALUES_MASK_RAW_CLOCK };
	struct ibv_context *context = shared_hca(0)->context;

	/* As on a card, larger pages would expose more than the clock. */
	if (PAGE > 4 * KIB) {
		EXPECT_EQ(EOPNOTSUPP, ibv_query_rt_values_ex(context, &values));
		return;
	}

	for (int i = 0; i < 100; i++) {
		uint64_t before = clock_ns(CLOCK_MONOTONIC);

		ASSERT_EQ(0, ibv_query_rt_values_ex(context, &values));
		ASSERT_LE(before, values.raw_clock.tv_nsec);
		ASSERT_GE(clock_ns(CLOCK_MONOTONIC), values.raw_clock.tv_nsec);
	}
}

TEST_HARNESS_MAIN
