// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reasons name the program's mistake, and "shcactl why" shows each cause once.
 */
#include <byteswap.h>
#include <stdarg.h>

#include "lib/native.h"
#include "lib/test.h"

/* The switch has a port for this LID, for an adapter that can be added later. */
#define SPARE_LID	9
/* The number of destroyed keys that an adapter remembers */
#define DEAD_KEYS	512

static __printf(2, 3) void expect_words(const char *text, const char *format, ...)
{
	va_list arguments;
	char words[256];

	va_start(arguments, format);
	vsnprintf(words, sizeof(words), format, arguments);
	va_end(arguments);
	if (!strstr(text, words))
		fail("\"%s\" does not say \"%s\"", text, words);
}

/* Returns what "shcactl why" lists for this process. It must be one cause in @lines lines. */
static const char *expect_one_cause(const char *severity, const char *reason, int lines)
{
	const char *text, *line;
	char first[512];
	int count = 0;

	settle();
	text = run("exec shcactl why --pid %d", getpid());
	for (line = text; *line; line = strchr(line, '\n') + 1)
		if (!strncmp(line, "  then ", strlen("  then ")) != !!count++)
			fail("there is not exactly one cause in:\n%s", text);
	if (count != lines)
		fail("there are not %d lines in:\n%s", lines, text);

	snprintf(first, sizeof(first), "%.*s", (int)strcspn(text, "\n"), text);
	expect_words(first, " %s ", severity);
	expect_words(first, ": %s (", reason);
	return text;
}

static void create_impatient_pair(struct pair *pair)
{
	pair_create(pair, OPTIONS());
	pair->a.attr.timeout = SHORT_TIMEOUT;
	pair->a.attr.retry_cnt = 2;
}

static void run_out_of_retries(struct pair *pair)
{
	pair_start(pair);
	post_send(&pair->a, IBV_WR_RDMA_WRITE, 1);
	expect_send_error(&pair->a, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
}

TEST(a_lid_that_nobody_has)
{
	static const struct {
		const char *name;
		uint16_t lid;
	} lids[] = {
		{ "never set", 0 },
		{ "a port of the switch without a cable", SPARE_LID },
		{ "beyond the forwarding table", UNROUTED_LID },
	};
	struct pair pair;

	for_each_case(lids) {
		create_impatient_pair(&pair);
		pair.a.attr.ah_attr.dlid = row->lid;
		run_out_of_retries(&pair);
		expect_words(expect_reason(pair.a.hca, SHCA_SYND_NO_ROUTE),
			     "at LID %u: no port has that LID; set ah_attr.dlid", row->lid);
		if (row == lids)
			expect_one_cause("drop", "no_route", 2);
		pair_close(&pair);
	}
}

TEST(a_responder_that_forbids_the_operation)
{
	static const struct {
		const char *name;
		enum ibv_wr_opcode opcode;
		int depth;
		int access;
	} cases[] = {
		{ "max_dest_rd_atomic is 0", IBV_WR_RDMA_READ, 0, REMOTE_ACCESS },
		{ "max_dest_rd_atomic is 0", IBV_WR_ATOMIC_FETCH_AND_ADD, 0, REMOTE_ACCESS },
		{ "qp_access_flags lack IBV_ACCESS_REMOTE_READ", IBV_WR_RDMA_READ, 1 },
		{ "qp_access_flags lack IBV_ACCESS_REMOTE_ATOMIC", IBV_WR_ATOMIC_FETCH_AND_ADD, 1 },
		{ "qp_access_flags lack IBV_ACCESS_REMOTE_WRITE", IBV_WR_RDMA_WRITE, 0 },
	};
	struct pair pair;

	for_each_case(cases) {
		pair_create(&pair, OPTIONS());
		pair.b.attr.max_dest_rd_atomic = row->depth;
		pair.b.attr.qp_access_flags = row->access;
		pair_start(&pair);
		post_send(&pair.a, row->opcode, ATOMIC_SIZE);
		expect_send_error(&pair.a, IBV_WC_REM_INV_REQ_ERR, SHCA_SYND_NAK_INVALID);
		expect_words(expect_endpoint_reason(&pair.b, SHCA_SYND_QP_RIGHTS), "%s", row->name);
		pair_close(&pair);
	}
}

TEST(a_wrong_attribute_mask)
{
	static const struct {
		const char *name;
		enum ibv_qp_type type;
		enum ibv_qp_state from, to;
		int toggled;
	} cases[] = {
		{ "INIT to RTR needs IBV_QP_MIN_RNR_TIMER in attr_mask",
		  IBV_QPT_RC, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QP_MIN_RNR_TIMER },
		{ "RTR to RTS needs IBV_QP_TIMEOUT | IBV_QP_SQ_PSN in attr_mask",
		  IBV_QPT_RC, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QP_TIMEOUT | IBV_QP_SQ_PSN },
		{ "INIT to RTR does not take IBV_QP_MIN_RNR_TIMER in attr_mask",
		  IBV_QPT_UC, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QP_MIN_RNR_TIMER },
		{ "needs IBV_QP_QKEY and does not take IBV_QP_ACCESS_FLAGS in attr_mask",
		  IBV_QPT_UD, IBV_QPS_RESET, IBV_QPS_INIT, IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS },
		{ "INIT to RTR needs IBV_QP_PATH_MTU in attr_mask",
		  IBV_QPT_DRIVER, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QP_PATH_MTU },
		{ "stays in RESET; to change the state, add IBV_QP_STATE",
		  IBV_QPT_RC, IBV_QPS_RESET, IBV_QPS_INIT, IBV_QP_STATE },
		{ "INIT to RTS is not a transition", IBV_QPT_RC, IBV_QPS_INIT, IBV_QPS_RTS },
	};
	struct endpoint end;

	for_each_case(cases) {
		endpoint_create(&end, shared_hca(0), OPTIONS(.type = row->type));
		endpoint_aim(&end, &end);
		endpoint_start(&end, row->from);
		EXPECT_EQ(EINVAL, endpoint_try_move(&end, row->to,
						    transition_mask(&end, row->to) ^ row->toggled));
		expect_words(expect_reason(end.hca, SHCA_SYND_VERB_INVALID), "%s", row->name);
		endpoint_destroy(&end);
	}
}

/* Returns the responder's reason for refusing a WRITE to @address with @rkey. */
static const char *refusal_of(struct pair *pair, uint64_t address, uint32_t rkey,
			      enum shca_syndrome syndrome)
{
	struct request request;

	trace_forget();
	pair_restart(pair);
	request_init(&request, &pair->a, IBV_WR_RDMA_WRITE, 1);
	request_set_target(&request, address, rkey);
	post_request(&pair->a, &request);
	expect_send_error(&pair->a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	return expect_endpoint_reason(&pair->b, syndrome);
}

static const char *unknown(struct pair *pair, uint32_t rkey)
{
	return refusal_of(pair, pair->a.remote.buffer, rkey, SHCA_SYND_RKEY_UNKNOWN);
}

static uint32_t dead_key(struct endpoint *end)
{
	struct ibv_mr *mr = register_memory(end->hca->pd, end->buffer, 1, FULL_ACCESS);
	uint32_t key = mr->rkey;

	require(!ibv_dereg_mr(mr));
	return key;
}

TEST(an_unknown_rkey)
{
	struct pair pair;
	struct ibv_mw *mw;
	uint32_t key;

	pair_create(&pair, OPTIONS());
	key = dead_key(&pair.b);
	expect_words(unknown(&pair, key), "rkey %#x, which mistake_test[%d] deregistered ", key,
		     getpid());

	key = pair.b.mr->rkey;
	/* A key can read the same in both directions. */
	if (bswap_32(key) != key)
		expect_words(unknown(&pair, bswap_32(key)), "is %#x with its bytes swapped", key);
	expect_words(unknown(&pair, key ^ 1), "differs from %#x in its low byte", key);
	expect_words(unknown(&pair, 0), "set the key from the MR");

	mw = ibv_alloc_mw(pair.b.hca->pd, IBV_MW_TYPE_2);
	ASSERT_NE(NULL, mw);
	expect_words(unknown(&pair, mw->rkey), "is invalidated or not bound yet");
}

TEST(the_senders_own_rkey)
{
	struct pair pair;

	pair_create(&pair, OPTIONS());
	/* The keys of two adapters can be equal by chance. */
	if (pair.a.mr->rkey == pair.b.mr->rkey)
		pair.a.mr = register_memory(pair.a.hca->pd, pair.a.buffer, 1, FULL_ACCESS);
	expect_words(unknown(&pair, pair.a.mr->rkey), "rkey %#x, which is the sender's own",
		     pair.a.mr->rkey);
	expect_words(expect_endpoint_reason(&pair.a, SHCA_SYND_NAK_ACCESS), "the sender's own MRs");
}

static void register_and_exit(void *pipe)
{
	struct ibv_mr *mr = register_memory(hca_open(1)->pd, map_buffer(PAGE), PAGE, FULL_ACCESS);

	require(write(((int *)pipe)[1], &mr->rkey, sizeof(mr->rkey)) == sizeof(mr->rkey));
}

TEST(the_rkey_of_a_process_that_has_exited)
{
	struct pair pair;
	int ends[2];
	uint32_t key;
	pid_t child;

	require(!pipe(ends));
	child = start_child(register_and_exit, ends);
	expect_child_passed(child);
	require(read(ends[0], &key, sizeof(key)) == sizeof(key));

	pair_create(&pair, OPTIONS());
	expect_words(unknown(&pair, key), "[%d] deregistered by exiting", child);
}

TEST(only_the_latest_keys_are_remembered)
{
	struct pair pair;
	uint32_t key;

	pair_create(&pair, OPTIONS());
	key = dead_key(&pair.b);
	for (int i = 1; i < DEAD_KEYS; i++)
		dead_key(&pair.b);
	expect_words(unknown(&pair, key), "deregistered");
	dead_key(&pair.b);
	EXPECT_EQ(NULL, strstr(unknown(&pair, key), "deregistered"));
}

TEST(a_deregistered_lkey)
{
	struct request request;
	struct pair pair;

	pair_open(&pair, OPTIONS());
	request_init(&request, &pair.a, IBV_WR_RDMA_WRITE, 1);
	request.sge.lkey = dead_key(&pair.a);
	post_request(&pair.a, &request);
	expect_send_error(&pair.a, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_UNKNOWN);
	expect_words(expect_endpoint_reason(&pair.a, SHCA_SYND_LKEY_UNKNOWN),
		     "lkey %#x, which mistake_test[%d] deregistered", request.sge.lkey, getpid());
}

TEST(a_wrong_use_of_a_valid_rkey)
{
	struct pair pair;
	struct ibv_mr *mr;
	uint64_t address;

	pair_create(&pair, OPTIONS());
	address = pair.a.remote.buffer;
	expect_words(refusal_of(&pair, 8, pair.b.mr->rkey, SHCA_SYND_RKEY_BOUNDS),
		     "covers %zu bytes at %#lx; give an address, not an offset", pair.b.size,
		     address);
	expect_words(refusal_of(&pair, bswap_64(address), pair.b.mr->rkey, SHCA_SYND_RKEY_BOUNDS),
		     "the address has its bytes swapped");

	mr = register_memory(pair.b.hca->pd, pair.b.buffer, pair.b.size, IBV_ACCESS_LOCAL_WRITE);
	expect_words(refusal_of(&pair, address, mr->rkey, SHCA_SYND_RKEY_RIGHTS),
		     "needs IBV_ACCESS_REMOTE_WRITE on rkey %#x", mr->rkey);
}

static const char *expect_wrong_psn(int offset, const char *severity, const char *reason)
{
	const char *text;
	struct pair pair;

	create_impatient_pair(&pair);
	pair.b.attr.rq_psn = (pair.a.attr.sq_psn + offset) & PSN_MASK;
	run_out_of_retries(&pair);
	post_send(&pair.a, IBV_WR_RDMA_WRITE, 1);
	post_recv(&pair.a, 1);
	expect_sends_flushed(&pair.a);
	expect_recvs_flushed(&pair.a);

	text = expect_one_cause(severity, reason, 4);
	expect_words(text, "PSN %#x was expected, which is the QP's rq_psn", pair.b.attr.rq_psn);
	expect_words(text, "set the sender's sq_psn");
	expect_words(text, ": stray_reply (");
	expect_words(text, ": retry_exceeded (");
	expect_words(text, "  then shca0 flushed 2 work requests of qp %#x\n", pair.a.qp->qp_num);
	return text;
}

TEST(a_psn_that_is_ahead)
{
	expect_wrong_psn(-100, "drop", "psn_ahead");
}

TEST(a_psn_that_is_behind)
{
	expect_words(expect_wrong_psn(100, "harmless", "psn_duplicate"), "taken for a duplicate");
	/* A cause is listed with its consequences, even if only a consequence is selected. */
	expect_words(run("exec shcactl why --pid %d --severity failure", getpid()),
		     "psn_duplicate");
}

TEST(a_receive_that_is_never_posted)
{
	struct pair pair;

	pair_create(&pair, OPTIONS());
	pair.a.attr.rnr_retry = 1;
	pair_start(&pair);
	post_send(&pair.a, IBV_WR_SEND, 1);
	expect_send_error(&pair.a, IBV_WC_RNR_RETRY_EXC_ERR, SHCA_SYND_RNR_EXCEEDED);
	expect_words(expect_one_cause("harmless", "recv_empty", 2), "raise rnr_retry from 1");
}

TEST(a_peer_that_has_failed)
{
	struct request request;
	struct pair pair;

	create_impatient_pair(&pair);
	pair_start(&pair);
	request_init(&request, &pair.b, IBV_WR_RDMA_WRITE, 1);
	request.sge.lkey = dead_key(&pair.b);
	post_request(&pair.b, &request);
	expect_send_error(&pair.b, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_UNKNOWN);
	post_send(&pair.a, IBV_WR_RDMA_WRITE, 1);
	expect_send_error(&pair.a, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
	expect_words(expect_one_cause("failure", "lkey_unknown", 3), "the QP is in ERR");
}

/* The flushes of an orderly shutdown are no consequence of a failure before the last reset. */
TEST(a_later_flush_has_no_cause)
{
	struct pair pair;

	pair_create(&pair, OPTIONS());
	unknown(&pair, dead_key(&pair.b));
	pair_restart(&pair);
	post_recv(&pair.b, 1);
	endpoint_move(&pair.b, IBV_QPS_ERR);
	expect_recvs_flushed(&pair.b);
	expect_one_cause("failure", "rkey_unknown", 2);
}

TEST(two_connections_have_a_cause_each)
{
	struct pair first, second;

	pair_create(&first, OPTIONS());
	pair_create(&second, OPTIONS());
	unknown(&first, dead_key(&first.b));
	unknown(&second, dead_key(&second.b));
	EXPECT_STREQ("true\n", run("shcactl why --json --pid %d | jq -s '%s'", getpid(),
				   "map(.cause) == [null, .[0].sequence, null, .[2].sequence]"));
}

TEST_HARNESS_MAIN
