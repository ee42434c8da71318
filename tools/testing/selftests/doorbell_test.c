// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Any store to a send register rings, whatever its instruction and its value.
 */
#include "lib/cpu.h"
#include "lib/test.h"

#define CROWD		200
#define STREAM_LENGTH	2000

struct store {
	const char *name;
	void (*run)(void *reg, const struct write_wqe *wqe);
	/* The fault handler can step over it. */
	bool plain;
};

static void store_64(void *reg, const struct write_wqe *wqe)
{
	__atomic_store_n((uint64_t *)reg, doorbell_value(wqe), __ATOMIC_RELEASE);
}

static void store_halves(void *reg, const struct write_wqe *wqe)
{
	__atomic_store_n((uint32_t *)reg, wqe->control.opmod_idx_opcode, __ATOMIC_RELEASE);
	__atomic_store_n((uint32_t *)reg + 1, wqe->control.qpn_ds, __ATOMIC_RELEASE);
}

static void exchange(void *reg, const struct write_wqe *wqe)
{
	__atomic_exchange_n((uint64_t *)reg, doorbell_value(wqe), __ATOMIC_SEQ_CST);
}

#ifdef __x86_64__
#define STEPS_OVER_MOV true

static void store_indexed(void *reg, const struct write_wqe *wqe)
{
	asm volatile("mov %2, %%r13; mov %%r13, 0x400(%0,%1,8)"
		     : : "r" (reg - SEND_REGISTER), "r" (0x80L), "r" (doorbell_value(wqe))
		     : "r13", "memory");
}

/* As UCX does. */
static void copy_by_sse(void *reg, const struct write_wqe *wqe)
{
	for (int at = 0; at < MLX5_SEND_WQE_BB; at += 16)
		asm volatile("movups (%1), %%xmm0; movups %%xmm0, (%0)"
			     : : "r" (reg + at), "r" ((void *)wqe + at) : "xmm0", "memory");
}

static void copy_by_avx(void *reg, const struct write_wqe *wqe)
{
	if (!__builtin_cpu_supports("avx"))
		return copy_by_sse(reg, wqe);
	for (int at = 0; at < MLX5_SEND_WQE_BB; at += 32)
		asm volatile("vmovdqu (%1), %%ymm0; vmovdqu %%ymm0, (%0); vzeroupper"
			     : : "r" (reg + at), "r" ((void *)wqe + at) : "xmm0", "memory");
}

static void copy_by_string(void *reg, const struct write_wqe *wqe)
{
	size_t count = MLX5_SEND_WQE_BB;

	asm volatile("rep movsb" : "+D" (reg), "+S" (wqe), "+c" (count) : : "memory");
}
#elif defined(__aarch64__)
#define STEPS_OVER_MOV true

static void store_post_indexed(void *reg, const struct write_wqe *wqe)
{
	void *next = reg;

	asm volatile("str %1, [%0], #-8" : "+r" (next) : "r" (doorbell_value(wqe)) : "memory");
	require(next == reg - 8);
}

/* As UCX does. */
static void copy_by_pairs(void *reg, const struct write_wqe *wqe)
{
	for (int at = 0; at < MLX5_SEND_WQE_BB; at += 32)
		asm volatile("ldp q0, q1, [%1]; stp q0, q1, [%0]"
			     : : "r" (reg + at), "r" ((void *)wqe + at) : "v0", "v1", "memory");
}

/* As libmlx5 does. */
static void copy_by_structures(void *reg, const struct write_wqe *wqe)
{
	void *next = reg;

	asm volatile("ld4 {v0.2d-v3.2d}, [%1]; st4 {v0.2d-v3.2d}, [%0], #64"
		     : "+r" (next) : "r" (wqe) : "v0", "v1", "v2", "v3", "memory");
	require(next == reg + MLX5_SEND_WQE_BB);
}
#else
#define STEPS_OVER_MOV false
#endif

static const struct store stores[] = {
	{ "64-bit mov", store_64, STEPS_OVER_MOV },
	{ "32-bit mov", store_halves, STEPS_OVER_MOV },
#ifdef __x86_64__
	{ "indexed mov", store_indexed, true },
	{ "movups", copy_by_sse, true },
	{ "vmovdqu", copy_by_avx, true },
	{ "rep movsb", copy_by_string, false },
#elif defined(__aarch64__)
	{ "post-indexed str", store_post_indexed, true },
	{ "stp", copy_by_pairs, true },
	{ "st4", copy_by_structures, true },
#endif
	{ "xchg", exchange, false },
};

static void ring_by(struct ring *ring, const struct store *store)
{
	struct write_wqe *wqe = ring_build_write(ring);

	ring_announce(ring, 1);
	store->run(ring->dv.bf.reg, wqe);
	ring_expect_write(ring);
}

FIXTURE(doorbell)
{
	struct hca *hca;
	struct pair pair;
	struct ring ring;
	/* An earlier test may have run a check, whose doorbells are trapped in every mode. */
	uint64_t trapped_before;
};

FIXTURE_SETUP(doorbell)
{
	pair_open(&self->pair, OPTIONS());
	ring_attach(&self->ring, &self->pair.a);
	self->hca = self->pair.a.hca;
	self->trapped_before = hca_counter(self->hca, "doorbells_trapped");
}

FIXTURE_TEARDOWN(doorbell)
{
	if (doorbell_mode_is("poll"))
		EXPECT_EQ(self->trapped_before, hca_counter(self->hca, "doorbells_trapped"));
	pair_close(&self->pair);
}

TEST_F(doorbell, every_instruction_rings)
{
	uint64_t trapped, opened;

	for_each_case(stores) {
		trapped = hca_counter(self->hca, "doorbells_trapped");
		opened = hca_counter(self->hca, "doorbells_opened");
		for (int i = 0; i < 20; i++)
			ring_by(&self->ring, row);
		if (row->plain && doorbell_mode_is("trap")) {
			require(hca_counter(self->hca, "doorbells_trapped") >= trapped + 20);
			require(hca_counter(self->hca, "doorbells_opened") == opened);
		}
	}
	if (!doorbell_mode_is("auto"))
		EXPECT_GT(hca_counter(self->hca, "doorbells_opened"), 0);
}

/* Returns how many of a stream's plain stores were not trapped. */
static int count_polled(struct ring *ring)
{
	uint64_t trapped = hca_counter(ring->end->hca, "doorbells_trapped");

	for (int i = 0; i < STREAM_LENGTH; i++)
		ring_by(ring, &stores[0]);
	return STREAM_LENGTH - (hca_counter(ring->end->hca, "doorbells_trapped") - trapped);
}

static bool is_polled_soon(struct ring *ring)
{
	uint64_t opened = hca_counter(ring->end->hca, "doorbells_opened"), start = now_ns();

	while (count_polled(ring) <= 0)
		if (now_ns() - start > 300 * NS_PER_MS)
			return false;
	require(hca_counter(ring->end->hca, "doorbells_opened") > opened);
	return true;
}

/*
 * In auto mode the device probes for a free CPU, which it finds only while the host runs two of
 * the guest's at once. After some failures a UAR probes only once a second, so each attempt
 * takes a new context.
 */
static bool is_polled_again_and_again(void)
{
	struct hca *hca = hca_open(0);
	struct endpoint end;
	struct ring ring;
	int round;

	endpoint_create(&end, hca, OPTIONS());
	endpoint_aim(&end, &end);
	endpoint_start(&end, IBV_QPS_RTS);
	ring_attach(&ring, &end);
	/* The poller gives up, so that the next stream has to start it again. */
	for (round = 0; round < 3 && is_polled_soon(&ring); round++)
		settle();
	endpoint_destroy(&end);
	hca_close(hca);
	return round == 3;
}

TEST_F(doorbell, a_stream_is_polled)
{
	uint64_t opened = hca_counter(self->hca, "doorbells_opened");

	if (STEPS_OVER_MOV && doorbell_mode_is("trap")) {
		EXPECT_EQ(0, count_polled(&self->ring));
		EXPECT_EQ(opened, hca_counter(self->hca, "doorbells_opened"));
		return;
	}
	wait_until(is_polled_again_and_again());
}

/* Pauses of every length catch the device as it gives up polling. */
TEST_F(doorbell, none_is_lost_between_modes)
{
	for (int i = 0; i < 200; i++) {
		ring_by(&self->ring, &stores[i % ARRAY_SIZE(stores)]);
		usleep(i * i / 4);
	}
}

TEST_F(doorbell, among_many_qps)
{
	struct ibv_cq *cq = ibv_create_cq(self->hca->context, 1, NULL, NULL, 0);
	static struct endpoint crowd[CROWD];
	struct pair last;
	struct ring ring;

	for (int i = 0; i < CROWD; i++) {
		endpoint_create(&crowd[i], self->hca,
				OPTIONS(.type = IBV_QPT_UD, .size = PAGE, .depth = 1,
					.send_cq = cq, .recv_cq = cq));
		endpoint_start(&crowd[i], IBV_QPS_RTS);
	}
	for_each_case(stores) {
		/* A QP that has never been active, and then the oldest of all. */
		pair_open(&last, OPTIONS());
		ring_attach(&ring, &last.a);
		require(ring_uar_page(&ring) == ring_uar_page(&self->ring));
		ring_by(&ring, row);
		pair_close(&last);
		ring_by(&self->ring, row);
	}
}

static uint64_t naming(uint32_t qpn)
{
	struct write_wqe wqe = { .control.qpn_ds = htobe32(qpn << 8 | 3) };

	return doorbell_value(&wqe);
}

TEST_F(doorbell, wrong_hint)
{
	struct endpoint foreigner;
	struct ring foreign_ring;
	struct pair neighbour;

	pair_open(&neighbour, OPTIONS());
	endpoint_create(&foreigner, hca_open(0), OPTIONS());
	endpoint_aim(&foreigner, &foreigner);
	endpoint_start(&foreigner, IBV_QPS_RTS);
	ring_attach(&foreign_ring, &foreigner);
	ring_build_write(&foreign_ring);
	ring_announce(&foreign_ring, 1);

	const uint32_t hints[] = { 0, UNUSED_QPN, neighbour.a.qp->qp_num, foreigner.qp->qp_num };

	for (int i = 0; i < ARRAY_SIZE(hints); i++) {
		begin_case("QP %#x", hints[i]);
		ring_build_write(&self->ring);
		ring_announce(&self->ring, 1);
		ring_doorbell(&self->ring, naming(hints[i]));
		ring_expect_write(&self->ring);
	}
	/* The foreign QP has a WQE posted, but no doorbell was rung on its own UAR. */
	expect_no_completion(&foreigner);
}

TEST_F(doorbell, only_the_start_of_a_register_rings)
{
	struct write_wqe *wqe = ring_build_write(&self->ring);

	ring_announce(&self->ring, 1);
	store_64(self->ring.dv.bf.reg + sizeof(uint64_t), wqe);
	/* A polled page cannot tell one store from another. */
	if (STEPS_OVER_MOV && doorbell_mode_is("trap"))
		expect_no_completion(&self->pair.a);
	store_64(self->ring.dv.bf.reg, wqe);
	ring_expect_write(&self->ring);
}

static void *spin(void *stop)
{
	while (!*(atomic_bool *)stop)
		continue;
	return NULL;
}

TEST_F(doorbell, rings_while_every_cpu_spins)
{
	int count = cpu_count();
	pthread_t *spinners = calloc(count, sizeof(*spinners));
	atomic_bool stop = false;

	ASSERT_NE(NULL, spinners);
	for (int i = 0; i < count; i++)
		ASSERT_EQ(0, pthread_create(&spinners[i], NULL, spin, &stop));
	for (int i = 0; i < 50; i++)
		ring_by(&self->ring, &stores[i % ARRAY_SIZE(stores)]);
	stop = true;
	for (int i = 0; i < count; i++)
		ASSERT_EQ(0, pthread_join(spinners[i], NULL));
	free(spinners);
}

TEST_HARNESS_MAIN
