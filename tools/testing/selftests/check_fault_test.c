// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The fault rules of a check act on the check's contexts, and on no others.
 */
#include "lib/native.h"
#include "lib/netlink.h"
#include "lib/test.h"

#define LENGTH		100
#define MOST_HELD	512
#define EXCESS		3

/* Attributes of a rule, in a list that ends with an empty entry */
struct attribute {
	uint16_t type;
	uint64_t value;
};

#define ATTRIBUTES(...) ((const struct attribute[]) { __VA_ARGS__, {} })

/* @outside uses contexts that were opened before the check started, and @inside does not. */
FIXTURE(rules)
{
	struct pair inside, outside;
	int check;
};

static void open_inside(struct pair *pair, const struct options *options)
{
	endpoint_create(&pair->a, hca_open(0), options);
	endpoint_create(&pair->b, hca_open(1), options);
	endpoint_aim(&pair->a, &pair->b);
	endpoint_aim(&pair->b, &pair->a);
	pair->a.attr.timeout = SHORT_TIMEOUT + 3;
	pair->b.attr.timeout = SHORT_TIMEOUT + 3;
	pair_start(pair);
}

FIXTURE_SETUP(rules)
{
	pair_open(&self->outside, OPTIONS());
	self->check = start_check(1, SHCA_CHECK_NO_POISON);
	open_inside(&self->inside, OPTIONS());
}

FIXTURE_TEARDOWN(rules)
{
}

/* Returns 0 or an errno. */
static int try_rule(int check, const char *device, const struct attribute *attributes)
{
	struct netlink_request request;
	uint16_t family;

	close(open_netlink(&family));
	request = begin_netlink(family, SHCA_NL_ADD_CHECK_RULE, 0);
	put_attribute(&request, SHCA_A_DEVICE, device, strlen(device) + 1);
	for (; attributes->type; attributes++)
		put_attribute(&request, attributes->type, &attributes->value, sizeof(uint64_t));
	return netlink_exchange(check, &request, NULL);
}

#define add_rule(device, kind, ...)							\
	require(!try_rule(self->check, device,						\
			  ATTRIBUTES({ SHCA_A_KIND, SHCA_FAULT_##kind }, ##__VA_ARGS__)))

static void expect_unreachable(struct endpoint *end)
{
	fill_pattern(end->buffer, LENGTH);
	memset(end->peer->buffer, 0, LENGTH);
	post_send(end, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(end, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
	expect_zero(end->peer->buffer, LENGTH);
}

static void expect_undisturbed(struct pair *pair)
{
	expect_pair_works(pair);
	expect_no_event(pair->a.hca);
	expect_no_event(pair->b.hca);
}

TEST_F(rules, end_with_the_check)
{
	struct endpoint *a = &self->inside.a;

	add_rule("shca0", REQUEST);
	expect_undisturbed(&self->outside);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(a, IBV_WC_LOC_QP_OP_ERR, SHCA_SYND_INJECTED);
	EXPECT_NE(NULL, strstr(run("exec shcactl fault"), "(hit 1 of 1) in check "));

	close(self->check);
	wait_until(!*run("exec shcactl fault"));
	pair_restart(&self->inside);
	expect_pair_works(&self->inside);
}

TEST_F(rules, need_a_check)
{
	uint16_t family;

	EXPECT_EQ(ESRCH, try_rule(open_netlink(&family), "shca0",
				  ATTRIBUTES({ SHCA_A_KIND, SHCA_FAULT_DROP })));
}

TEST_F(rules, drop_only_own_replies)
{
	struct endpoint *a = &self->inside.a;

	add_rule("shca1", DROP);
	expect_undisturbed(&self->outside);
	post_send(a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	expect_send_error(a, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
	EXPECT_EQ(1, *(uint64_t *)a->peer->buffer);
}

static uint64_t requests_for_a_read(struct endpoint *end)
{
	uint64_t before = port_counter(end->peer->hca, "rx_read_requests");

	transfer(end, IBV_WR_RDMA_READ, 3 * PATH_MTU);
	return port_counter(end->peer->hca, "rx_read_requests") - before;
}

/* Under a packet rule, a READ asks for one MTU at a time. */
TEST_F(rules, split_only_own_bursts)
{
	add_rule("shca0", DROP, { SHCA_A_NTH, UINT32_MAX });
	EXPECT_EQ(1, requests_for_a_read(&self->outside.a));
	EXPECT_EQ(3, requests_for_a_read(&self->inside.a));
}

TEST_F(rules, port_down)
{
	struct endpoint *a = &self->inside.a, *b = &self->inside.b;
	struct ibv_port_attr port;

	add_rule("shca0", PORT_DOWN, { SHCA_A_AFTER, 1 });
	expect_undisturbed(&self->outside);
	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_no_event(a->hca);

	expect_unreachable(a);
	expect_event(a->hca, IBV_EVENT_PORT_ERR, NULL);
	expect_no_event(a->hca);
	expect_no_event(b->hca);
	ASSERT_EQ(0, ibv_query_port(a->hca->context, PORT, &port));
	EXPECT_EQ(IBV_PORT_DOWN, port.state);

	pair_restart(&self->inside);
	expect_unreachable(b);
	expect_undisturbed(&self->outside);
	EXPECT_EQ(NULL, strstr(run("exec shcactl status"), "DOWN"));
}

TEST_F(rules, fatal)
{
	struct endpoint *a = &self->inside.a, *b = &self->inside.b;
	struct ibv_port_attr port;

	add_rule("shca0", FATAL, { SHCA_A_NTH, 2 });
	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
	memset(b->buffer, 0, LENGTH);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_event(a->hca, IBV_EVENT_DEVICE_FATAL, NULL);
	expect_qp_reason(a->hca, a->qp->qp_num, SHCA_SYND_RETRY_EXCEEDED);
	expect_no_completion(a);
	expect_zero(b->buffer, LENGTH);
	expect_unreachable(b);

	EXPECT_TRUE(!ibv_alloc_pd(a->hca->context) && errno == EIO);
	EXPECT_EQ(EIO, ibv_query_port(a->hca->context, PORT, &port));
	EXPECT_EQ(NULL, ibv_open_device(a->hca->context->device));
	EXPECT_NE(NULL, ibv_alloc_pd(b->hca->context));
	EXPECT_EQ(0, ibv_destroy_qp(a->qp));
	expect_no_event(b->hca);
	expect_undisturbed(&self->outside);
}

/* Returns false if the guest was so slow that held packets may have been delivered meanwhile. */
static bool overfills(int check)
{
	uint64_t dropped, deadline;
	struct pair pair;

	/* Failing the adapter discards its held packets, and the check's rules are cleared too. */
	run("shcactl fault fatal --device shca0 && shcactl fault clear");
	open_inside(&pair, OPTIONS(.type = IBV_QPT_UD));
	require(!try_rule(check, "shca0", ATTRIBUTES({ SHCA_A_KIND, SHCA_FAULT_DELAY },
						     { SHCA_A_DELAY_US, SHCA_MAX_DELAY_US })));
	deadline = now_ns() + SHCA_MAX_DELAY_US * 1000ULL;
	for (int i = 0; i < MOST_HELD + EXCESS; i++) {
		post_send(&pair.a, IBV_WR_SEND, 1);
		if (i % DEFAULT_DEPTH == DEFAULT_DEPTH - 1)
			expect_all_sends(&pair.a);
	}
	expect_all_sends(&pair.a);

	/* The administrator's rules have space of their own. */
	strike_qp(&pair.a, "delay --delay 1");
	post_recv(&pair.b, LENGTH);
	post_send(&pair.a, IBV_WR_SEND, 1);
	expect_send(&pair.a);
	dropped = reason_count(pair.a.hca, SHCA_SYND_DROPPED);
	if (now_ns() >= deadline)
		return false;

	require(dropped == EXCESS);
	expect_recv(&pair.b, GRH_SIZE + 1);
	return true;
}

FIXTURE(held)
{
};

FIXTURE_SETUP(held)
{
}

FIXTURE_TEARDOWN_PARENT(held)
{
	run("shcactl fault fatal --device shca0 && shcactl fault clear");
}

TEST_F(held, packets_are_bounded_for_each_user)
{
	int check = start_check(1, 0);

	repeat_if_late(overfills(check));
}

TEST_HARNESS_MAIN
