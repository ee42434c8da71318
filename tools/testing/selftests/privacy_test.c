// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What one user's reasons tell about another's objects, and what they take from another's.
 */
#include <byteswap.h>

#include "lib/native.h"
#include "lib/test.h"

#define STRANGER	1000

/* A context belongs to the real user who opens it. */
static void create_for_stranger(struct endpoint *end, int index, const struct options *options)
{
	require(!setresuid(STRANGER, 0, 0));
	endpoint_create(end, hca_open(index), options);
	require(!setresuid(0, 0, 0));
}

static void expect_untold(const char *sentence, uint64_t secret)
{
	char number[32];

	snprintf(number, sizeof(number), "%#lx", secret);
	if (strstr(sentence, number))
		fail("\"%s\" reveals %s", sentence, number);
}

TEST(a_wrong_qp_number_reveals_no_connection)
{
	struct endpoint stranger;
	const char *sentence;
	struct pair pair;

	pair_open(&pair, OPTIONS());
	create_for_stranger(&stranger, 0, OPTIONS());
	endpoint_aim_at(&stranger, &pair.a.remote);
	stranger.attr.sq_psn = (pair.a.attr.sq_psn + 1000) & PSN_MASK;
	stranger.attr.timeout = SHORT_TIMEOUT;
	endpoint_start(&stranger, IBV_QPS_RTS);
	post_send(&stranger, IBV_WR_SEND, 1);
	expect_send_error(&stranger, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);

	sentence = expect_endpoint_reason(&stranger, SHCA_SYND_STRAY_REPLY);
	EXPECT_NE(NULL, strstr(sentence, "is connected to another QP"));
	expect_untold(sentence, pair.a.attr.sq_psn);
	expect_untold(expect_endpoint_reason(&pair.b, SHCA_SYND_PSN_AHEAD), stranger.attr.sq_psn);
}

TEST(a_strangers_key_is_as_good_as_none)
{
	struct endpoint stranger, owner;
	struct request request;

	endpoint_create(&owner, shared_hca(0), OPTIONS());
	create_for_stranger(&stranger, 0, OPTIONS());
	endpoint_aim(&stranger, &stranger);
	endpoint_start(&stranger, IBV_QPS_RTS);
	request_init(&request, &stranger, IBV_WR_RDMA_WRITE, 1);
	request.sge.lkey = owner.mr->lkey;
	post_request(&stranger, &request);
	expect_send_error(&stranger, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_UNKNOWN);

	begin_case("as a remote key");
	endpoint_move(&stranger, IBV_QPS_RESET);
	endpoint_start(&stranger, IBV_QPS_RTS);
	request_init(&request, &stranger, IBV_WR_RDMA_WRITE, 1);
	request_set_target(&request, (uintptr_t)owner.buffer, owner.mr->rkey);
	post_request(&stranger, &request);
	expect_endpoint_reason(&stranger, SHCA_SYND_RKEY_UNKNOWN);
}

/* Checks that the reason for a send with @lkey is that of a key that has never existed. */
static void expect_unexplained(struct endpoint *end, uint32_t lkey)
{
	struct request request;
	const char *sentence;
	char ending[128];

	begin_case("lkey %#x", lkey);
	endpoint_move(end, IBV_QPS_RESET);
	endpoint_start(end, IBV_QPS_RTS);
	request_init(&request, end, IBV_WR_RDMA_WRITE, 1);
	request.sge.lkey = lkey;
	post_request(end, &request);
	expect_send_error(end, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_UNKNOWN);

	snprintf(ending, sizeof(ending),
		 "lkey %#x; use the key of an MR in the QP's protection domain", lkey);
	sentence = strstr(expect_endpoint_reason(end, SHCA_SYND_LKEY_UNKNOWN), "lkey ");
	if (strcmp(sentence, ending))
		fail("\"%s\" tells about another user's key", sentence);
}

TEST(a_strangers_key_is_never_explained)
{
	struct endpoint stranger, owner;
	uint32_t key;

	endpoint_create(&owner, shared_hca(0), OPTIONS());
	create_for_stranger(&stranger, 0, OPTIONS());
	endpoint_aim(&stranger, &stranger);
	key = owner.mr->lkey;
	expect_unexplained(&stranger, 0xabcdef12);
	expect_unexplained(&stranger, key);
	expect_unexplained(&stranger, key ^ 1);
	expect_unexplained(&stranger, bswap_32(key));
	require(!ibv_dereg_mr(owner.mr));
	expect_unexplained(&stranger, key);
}

TEST(a_stray_datagram_reveals_no_q_key)
{
	struct endpoint stranger, sender;

	endpoint_create(&sender, shared_hca(0), OPTIONS(.type = IBV_QPT_UD));
	create_for_stranger(&stranger, 1, OPTIONS(.type = IBV_QPT_UD));
	endpoint_aim(&sender, &stranger);
	endpoint_aim(&stranger, &sender);
	stranger.attr.qkey = 1;
	endpoint_start(&stranger, IBV_QPS_RTS);
	endpoint_start(&sender, IBV_QPS_RTS);
	post_send(&sender, IBV_WR_SEND, 1);
	expect_untold(expect_endpoint_reason(&stranger, SHCA_SYND_WRONG_QKEY), QKEY);
}

/* UC takes any PSN, so a packet that is meant for another QP gets as far as its key. */
static void misdirect(struct endpoint *sender, struct endpoint *stranger, size_t size)
{
	endpoint_create(sender, shared_hca(0), OPTIONS(.type = IBV_QPT_UC, .size = size));
	create_for_stranger(stranger, 1, OPTIONS(.type = IBV_QPT_UC));
	endpoint_aim(sender, stranger);
	endpoint_aim(stranger, sender);
	endpoint_start(stranger, IBV_QPS_RTS);
	endpoint_start(sender, IBV_QPS_RTS);
}

static void write_with_key(struct endpoint *sender, uint32_t rkey, uint32_t length)
{
	struct request request;

	request_init(&request, sender, IBV_WR_RDMA_WRITE, length);
	request_set_target(&request, (uintptr_t)sender->buffer, rkey);
	post_request(sender, &request);
	expect_send(sender);
}

TEST(a_stray_write_reveals_no_key)
{
	const uint32_t rkey = 0xabcdef12;
	struct endpoint stranger, sender;
	const char *sentence;

	misdirect(&sender, &stranger, 2 * BURST);
	write_with_key(&sender, rkey, 1);
	sentence = expect_endpoint_reason(&stranger, SHCA_SYND_RKEY_UNKNOWN);
	expect_untold(sentence, rkey);
	expect_untold(sentence, (uintptr_t)sender.buffer);

	write_with_key(&sender, rkey, 2 * BURST);
	sentence = expect_endpoint_reason(&stranger, SHCA_SYND_PACKET_ORDER);
	EXPECT_EQ(NULL, strstr(sentence, "PSN"));
}

/* The number that jq's @filter makes of this process's entries that have that @reason */
static unsigned long listed(const char *reason, const char *filter)
{
	return atol(run("shcactl why --json | jq -s 'map(select([.pid,.reason]==[%d,\"%s\"]))|%s'",
			getpid(), reason, filter));
}

static void fail_to_register(struct hca *hca, size_t size)
{
	require(!ibv_reg_mr(hca->pd, (void *)PAGE, size, 0));
}

TEST(a_strangers_failure_is_no_cause)
{
	struct endpoint stranger, sender;
	struct request request;

	endpoint_create(&sender, shared_hca(0), OPTIONS());
	create_for_stranger(&stranger, 1, OPTIONS());
	endpoint_aim(&sender, &stranger);
	endpoint_aim(&stranger, &sender);
	endpoint_start(&stranger, IBV_QPS_RTS);
	endpoint_start(&sender, IBV_QPS_RTS);
	request_init(&request, &sender, IBV_WR_RDMA_WRITE, 1);
	request_set_target(&request, (uintptr_t)stranger.buffer, 0xabcdef12);
	post_request(&sender, &request);
	expect_send_error(&sender, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	EXPECT_EQ(1, listed("nak_access", "map(select(.cause == null))|length"));
}

TEST(a_flood_of_failures_takes_nothing_from_others)
{
	const unsigned int flood = 1100;
	struct hca *hca = shared_hca(0);

	for (int i = 0; i < 3; i++)
		fail_to_register(hca, PAGE);
	require(!setresuid(STRANGER, STRANGER, 0));
	for (unsigned int i = 1; i <= flood; i++)
		fail_to_register(hca, i);
	require(!setresuid(0, 0, 0));

	EXPECT_EQ(3, listed("verb_pin", "map(select(.user == 0))[0].count"));
	EXPECT_LT(0, listed("verb_pin", "map(select(.user != 0))[0].lost"));
	EXPECT_LE(flood, listed("verb_pin", "map(select(.user != 0))|.[0].lost + length"));
}

TEST(dropped_writes_push_out_no_failure)
{
	struct pair pair;

	pair_open(&pair, OPTIONS(.type = IBV_QPT_UC));
	fail_to_register(pair.b.hca, PAGE);
	for (uint32_t i = 0; i < 1100; i++)
		write_with_key(&pair.a, 0xabc00000 + i, 1);
	EXPECT_EQ(1, listed("verb_pin", "length"));
	EXPECT_EQ(1100, listed("rkey_unknown", ".[0].count"));
}

TEST(harmless_events_push_out_no_failure)
{
	struct endpoint *b;
	struct pair pair;

	pair_create(&pair, OPTIONS(.type = IBV_QPT_UD));
	pair_start(&pair);
	b = &pair.b;
	fail_to_register(b->hca, PAGE);
	for (int i = 0; i < 1100; i++) {
		post_send(&pair.a, IBV_WR_SEND, 1);
		expect_send(&pair.a);
	}
	EXPECT_EQ(1, listed("verb_pin", "length"));
	EXPECT_EQ(1100, listed("recv_empty", ".[0].count"));
}

TEST_HARNESS_MAIN
