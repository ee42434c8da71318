// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for a QP's ACK timer: its extension while the QP's packets are queued behind those of other
 * QPs, and early retransmission. The QP belongs to no adapter, so nothing but the test runs it.
 */
#include <kunit/test.h>

#include "qp/requester.h"

/* So long that no timer expires, and no reply becomes old, while a test runs */
#define TIMEOUT_NS	(3600ULL * NSEC_PER_SEC)
#define OWN_PACKETS	8
#define PACKETS_AHEAD	100

/**
 * struct rig - a QP whose ACK timer was started behind the packets of other QPs
 * @qp: the QP, which has OWN_PACKETS in flight
 * @cwnds: the congestion windows of a port; the first also has PACKETS_AHEAD of other QPs in flight
 */
struct rig {
	struct shca_qp qp;
	struct shca_cwnd cwnds[SHCA_NUM_CWNDS];
};

static enum hrtimer_restart ignore_expiry(struct hrtimer *timer)
{
	return HRTIMER_NORESTART;
}

static int rig_init(struct kunit *test)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	if (!rig)
		return -ENOMEM;

	shca_cwnds_init(rig->cwnds);
	/* The count of acknowledged packets wraps among the packets that are ahead. */
	rig->cwnds->nr_acked = U32_MAX - PACKETS_AHEAD / 2;
	rig->cwnds->in_flight[0] = PACKETS_AHEAD + OWN_PACKETS;
	rig->qp.req.sender.cwnd = rig->cwnds;
	rig->qp.req.sender.packets = OWN_PACKETS;
	hrtimer_setup(&rig->qp.req.timer, ignore_expiry, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	shca_pacing_timeout_ns(&rig->qp, TIMEOUT_NS);
	test->priv = rig;
	return 0;
}

static void rig_exit(struct kunit *test)
{
	struct rig *rig = test->priv;

	if (!rig)
		return;

	hrtimer_cancel(&rig->qp.req.timer);
	shca_cwnds_exit(rig->cwnds);
}

/* Lets the ACK timer expire, and checks that it is started again for @timeouts ACK timeouts. */
static void expect_extension(struct kunit *test, unsigned int timeouts)
{
	struct shca_qp *qp = &((struct rig *)test->priv)->qp;
	ktime_t before = ktime_get(), started;

	hrtimer_cancel(&qp->req.timer);
	KUNIT_ASSERT_TRUE(test, shca_pacing_backs_off(qp));
	KUNIT_EXPECT_EQ(test, qp->req.wait, SHCA_WAIT_ACK);
	KUNIT_EXPECT_TRUE(test, hrtimer_is_queued(&qp->req.timer));
	started = ktime_sub_ns(hrtimer_get_expires(&qp->req.timer), timeouts * TIMEOUT_NS);
	KUNIT_EXPECT_GE(test, started, before);
	KUNIT_EXPECT_LE(test, started, ktime_get());
}

static void expect_timeout(struct kunit *test)
{
	struct shca_qp *qp = &((struct rig *)test->priv)->qp;

	hrtimer_cancel(&qp->req.timer);
	KUNIT_EXPECT_FALSE(test, shca_pacing_backs_off(qp));
	KUNIT_EXPECT_FALSE(test, hrtimer_is_queued(&qp->req.timer));
}

static void each_timer_has_three_extensions_that_double(struct kunit *test)
{
	struct rig *rig = test->priv;
	unsigned int timer;

	for (timer = 0; timer < 2; timer++) {
		shca_cwnd_note_reply(rig->cwnds, 1);
		expect_extension(test, 1);
		expect_extension(test, 2);
		expect_extension(test, 4);
		expect_timeout(test);
		/* With no recent reply, the timer runs for the whole timeout. */
		rig->cwnds->replied_at = 0;
		shca_pacing_timeout_ns(&rig->qp, TIMEOUT_NS);
	}
}

static void extensions_end_with_the_packets_ahead(struct kunit *test)
{
	struct rig *rig = test->priv;

	shca_cwnd_note_reply(rig->cwnds, PACKETS_AHEAD - 1);
	expect_extension(test, 1);
	shca_cwnd_note_reply(rig->cwnds, 1);
	expect_timeout(test);
	shca_cwnd_note_reply(rig->cwnds, 1);
	expect_timeout(test);
}

static void a_silent_destination_gets_no_extension(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->cwnds->replied_at = ktime_sub_ns(ktime_get(), TIMEOUT_NS + 1);
	expect_timeout(test);
	rig->cwnds->replied_at = ktime_sub_ns(ktime_get(), TIMEOUT_NS / 2);
	expect_extension(test, 1);
}

static void a_qp_without_a_window_gets_no_extension(struct kunit *test)
{
	struct rig *rig = test->priv;

	shca_cwnd_note_reply(rig->cwnds, 1);
	rig->qp.req.sender.cwnd = NULL;
	expect_timeout(test);
}

static void only_a_long_timeout_is_cut_short_without_a_loss(struct kunit *test)
{
	const u64 usual = 2 * 4096ULL << 14, of_rdma_cm = 2 * 4096ULL << 17;
	struct shca_cwnd *cwnd = ((struct rig *)test->priv)->cwnds;

	KUNIT_EXPECT_EQ(test, shca_cwnd_early_timeout_ns(cwnd, of_rdma_cm), 0);

	/* A time in the future stays recent even if the test is stalled. */
	cwnd->replied_at = ktime_add_ns(ktime_get(), TIMEOUT_NS);
	KUNIT_EXPECT_EQ(test, shca_cwnd_early_timeout_ns(cwnd, usual), 0);
	KUNIT_EXPECT_EQ(test, shca_cwnd_early_timeout_ns(cwnd, of_rdma_cm), 128 * NSEC_PER_MSEC);
	KUNIT_EXPECT_EQ(test, shca_cwnd_early_timeout_ns(cwnd, TIMEOUT_NS), TIMEOUT_NS / 16);

	cwnd->lost_at = cwnd->replied_at;
	KUNIT_EXPECT_EQ(test, shca_cwnd_early_timeout_ns(cwnd, usual), 2 * NSEC_PER_MSEC);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_timer_has_three_extensions_that_double),
	KUNIT_CASE(extensions_end_with_the_packets_ahead),
	KUNIT_CASE(a_silent_destination_gets_no_extension),
	KUNIT_CASE(a_qp_without_a_window_gets_no_extension),
	KUNIT_CASE(only_a_long_timeout_is_cut_short_without_a_loss),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_pacing",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
