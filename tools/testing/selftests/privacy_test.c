// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What one user's reasons tell about another's objects.
 */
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

TEST_HARNESS_MAIN
