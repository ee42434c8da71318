// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each allocation and user copy of a verb fails in turn, and nothing is left behind.
 * The kernel must have fault injection.
 */
#include <fcntl.h>

#include "lib/test.h"

#define DEBUGFS "/sys/kernel/debug/%s"

/* Let allocations that may sleep fail too, and keep backtraces out of the kernel log. */
static const char * const knobs[] = {
	"failslab/ignore-gfp-wait", "failslab/verbose", "fail_page_alloc/verbose",
	"fail_usercopy/verbose",
};

FIXTURE(injection)
{
	char settings[ARRAY_SIZE(knobs)][8];
};

FIXTURE_SETUP(injection)
{
	for (int i = 0; i < ARRAY_SIZE(knobs); i++) {
		snprintf(self->settings[i], sizeof(self->settings[i]), "%s",
			 read_file(DEBUGFS, knobs[i]));
		write_file("0", DEBUGFS, knobs[i]);
	}
}

FIXTURE_TEARDOWN_PARENT(injection)
{
	for (int i = 0; i < ARRAY_SIZE(knobs); i++)
		write_file(self->settings[i], DEBUGFS, knobs[i]);
}

static int fail_nth;

static void inject_at(int step)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%d", step);

	require(pwrite(fail_nth, text, length, 0) == length);
}

/* Returns whether the verb got as far as the chosen step. */
static bool stop_injecting(void)
{
	char left[16] = "";

	/* This read makes a user copy of its own, which may be the one to fail. */
	if (pread(fail_nth, left, sizeof(left) - 1, 0) < 0)
		return false;
	/* So does this write, and then there is nothing left to cancel. */
	require(pwrite(fail_nth, "0", 1, 0) == 1 || errno == EFAULT);
	return !atoi(left);
}

/* Each makes an object under injection, and returns whether the fault was reached. */
static bool try_pd(struct endpoint *end)
{
	struct ibv_pd *pd = ibv_alloc_pd(end->hca->context);
	bool reached = stop_injecting();

	require(pd ? !ibv_dealloc_pd(pd) : reached);
	return reached;
}

static bool try_mr(struct endpoint *end)
{
	struct ibv_mr *mr = ibv_reg_mr(end->hca->pd, end->buffer, end->size, FULL_ACCESS);
	bool reached = stop_injecting();

	require(mr ? !ibv_dereg_mr(mr) : reached);
	return reached;
}

static bool try_cq(struct endpoint *end)
{
	struct ibv_cq *cq = ibv_create_cq(end->hca->context, 1, NULL, NULL, 0);
	bool reached = stop_injecting();

	require(cq ? !ibv_destroy_cq(cq) : reached);
	return reached;
}

static bool try_srq(struct endpoint *end)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ibv_srq *srq = ibv_create_srq(end->hca->pd, &init);
	bool reached = stop_injecting();

	require(srq ? !ibv_destroy_srq(srq) : reached);
	return reached;
}

static bool try_qp(struct endpoint *end)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC, .send_cq = end->send_cq, .recv_cq = end->recv_cq,
		.cap = end->cap,
	};
	struct ibv_qp *qp = ibv_create_qp(end->hca->pd, &init);
	bool reached = stop_injecting();

	require(qp ? !ibv_destroy_qp(qp) : reached);
	return reached;
}

TEST_F(injection, every_step_of_every_create)
{
	static const struct {
		const char *name;
		bool (*try)(struct endpoint *end);
	} verbs[] = {
		{ "PD", try_pd }, { "MR", try_mr }, { "CQ", try_cq }, { "SRQ", try_srq },
		{ "QP", try_qp },
	};
	struct object_counts before;
	struct pair pair;
	int step;

	pair_open(&pair, OPTIONS());
	before = count_objects(pair.a.hca);
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	ASSERT_GE(fail_nth, 0);
	for_each_case(verbs) {
		step = 0;
		do
			inject_at(++step);
		while (row->try(&pair.a));
		expect_reason(pair.a.hca, SHCA_SYND_CMD_NO_MEMORY);
		expect_objects(pair.a.hca, &before);
	}
	expect_pair_works(&pair);
}

TEST_HARNESS_MAIN
