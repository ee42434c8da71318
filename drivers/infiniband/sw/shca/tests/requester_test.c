// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for the completer and the send window. The QP uses a mock link, whose replies come from a
 * table.
 */
#include <linux/ctype.h>

#include "qp/requester.h"
#include "queue/cq.h"
#include "tests/fixture.h"

#define LOG_MTU		8
#define MTU		BIT(LOG_MTU)
/* This value makes the PSNs wrap. The PSNs in the tables are relative to it. */
#define FIRST_PSN	0xfffffe
/* The offset of the send ring in the fixture's rings, after the receive ring */
#define SQ_OFFSET	256
#define MAX_EVENTS	3

/**
 * struct event - the arrival of a reply, or the expiry of the ACK timeout
 * @op: the enum shca_op of a reply, TIMEOUT_OP for a timeout, or 0 to end a list of events
 * @aeth: the AETH syndrome of the reply
 * @psn: the PSN of the reply, relative to FIRST_PSN
 * @length: the payload length of a READ response in bytes
 */
struct event {
	u8 op;
	u8 aeth;
	int psn;
	u32 length;
};

#define TIMEOUT_OP		U8_MAX
#define TIMEOUT			{ TIMEOUT_OP }
#define ACK(psn)		{ SHCA_OP_ACK, SHCA_AETH_ACK, psn }
#define NAK(aeth, psn)		{ SHCA_OP_ACK, aeth, psn }
#define GAP(psn)		NAK(IB_NAK_PSN_ERROR, psn)
#define RESPONSE(psn, length)	{ SHCA_OP_READ_RESPONSE, SHCA_AETH_ACK, psn, length }

/**
 * struct outcome - the state of the requester at the end of a scenario
 * @sent: the first PSN of each burst that was sent, separated by spaces
 * @psn: the oldest unacknowledged PSN
 * @completed: the number of WQEs that have a CQE
 * @status: the syndrome of the last CQE if it is an error CQE, otherwise 0
 * @wait: what the requester is waiting for, an enum shca_wait
 * @retries: the number of retries since the requester last made progress
 */
struct outcome {
	char sent[80];
	u32 psn;
	u16 completed;
	u8 status;
	u8 wait;
	u8 retries;
};

#define WAITS		.wait = SHCA_WAIT_FOREVER
#define FAILS(name)	.completed = 1, .status = MLX5_CQE_SYNDROME_##name##_ERR

/**
 * struct scenario - one test case
 * @name: the behaviour that the case checks
 * @wqes: one letter for each WQE to post. w, W and L are WRITEs of 1, 3 and 64 packets. r and R are
 *	READs of 1 and 3 packets, H is a READ of 192 packets, and f is a fenced WRITE of 1 packet.
 * @events: the replies and timeouts that follow the posting of the WQEs
 * @expected: the expected outcome
 * @has_no_retries: set retry_count and rnr_retry to 0 instead of 2
 */
struct scenario {
	const char *name;
	const char *wqes;
	struct event events[MAX_EVENTS + 1];
	struct outcome expected;
	bool has_no_retries;
};

/* Each of these has the same outcome on a link that delivers and on one that queues. */
static const struct scenario replies[] = {
	{ "an ACK completes", "W", { ACK(2) }, { "0", 3, 1 } },
	{ "an ACK of a part goes on waiting", "W", { ACK(0) }, { "0", 1, WAITS } },
	{ "an ACK of too much is ignored", "W", { ACK(3) }, { "0", WAITS } },
	{ "an old ACK is ignored", "W", { ACK(-1) }, { "0", WAITS } },
	{ "a response to a WRITE is ignored", "w", { RESPONSE(0, MTU) }, { "0", WAITS } },
	{ "a sequence NAK resends at once", "W", { GAP(1) }, { "0 1", 1, WAITS, .retries = 1 } },
	{ "the resent packets complete", "W", { GAP(1), ACK(2) }, { "0 1", 3, 1 } },
	{ "a second NAK for one gap is ignored", "W", { GAP(0), GAP(0) },
	  { "0 0", WAITS, .retries = 1 } },
	{ "a NAK for a new gap resends again", "W", { GAP(1), GAP(2) },
	  { "0 1 2", 2, WAITS, .retries = 1 } },
	{ "a sequence NAK needs a retry", "W", { GAP(0) },
	  { "0", FAILS(TRANSPORT_RETRY_EXC), .retries = 1 }, true },
	{ "an old sequence NAK is ignored", "W", { GAP(-1) }, { "0", WAITS } },
	{ "a timeout resends", "W", { TIMEOUT, ACK(2) }, { "0 0", 3, 1 } },
	{ "timeouts use up the retries", "W", { TIMEOUT, TIMEOUT, TIMEOUT },
	  { "0 0 0", FAILS(TRANSPORT_RETRY_EXC), .retries = 3 } },
	{ "NAKs and timeouts share the retries", "W", { GAP(0), TIMEOUT, TIMEOUT },
	  { "0 0 0", FAILS(TRANSPORT_RETRY_EXC), .retries = 3 } },
	{ "an RNR NAK waits", "W", { NAK(IB_RNR_NAK, 2) }, { "0", 2, .wait = SHCA_WAIT_RNR } },
	{ "an RNR NAK needs a retry", "W", { NAK(IB_RNR_NAK, 0) },
	  { "0", FAILS(RNR_RETRY_EXC) }, true },
	{ "invalid request", "W", { NAK(IB_NAK_INVALID_REQUEST, 0) },
	  { "0", FAILS(REMOTE_INVAL_REQ) } },
	{ "remote access error", "W", { NAK(IB_NAK_REMOTE_ACCESS_ERROR, 0) },
	  { "0", FAILS(REMOTE_ACCESS) } },
	{ "remote operational error", "r", { NAK(IB_NAK_REMOTE_OPERATIONAL_ERROR, 0) },
	  { "0", FAILS(REMOTE_OP) } },
	{ "a response completes a READ", "r", { RESPONSE(0, MTU) }, { "0", 1, 1 } },
	{ "an ACK does not complete a READ", "r", { ACK(0) }, { "0", WAITS } },
	{ "a short response fails a READ", "r", { RESPONSE(0, 4) }, { "0", FAILS(BAD_RESP) } },
	{ "a response that skips a PSN resends", "R", { RESPONSE(1, MTU) },
	  { "0 0", WAITS, .retries = 1 } },
};

/* These are for a link that queues. */
static const struct scenario windows[] = {
	{ "WRITEs do not wait for each other", "wWw", {}, { "0 1 4", WAITS } },
	{ "one ACK completes several", "wWw", { ACK(3) }, { "0 1 4", 4, 2, WAITS } },
	{ "READs and WRITEs follow each other", "wRw", {}, { "0 1 4", WAITS } },
	{ "max_rd_atomic limits the READs", "rrrw", {}, { "0 1", WAITS } },
	{ "and a response makes space", "rrrw", { RESPONSE(0, MTU) }, { "0 1 2 3", 1, 1, WAITS } },
	{ "a fence does not wait for WRITEs", "wf", {}, { "0 1", WAITS } },
	{ "a fence waits for a READ", "wRfw", { RESPONSE(1, MTU) }, { "0 1", 2, 1, WAITS } },
	{ "and ends with the READ", "rwf", { RESPONSE(0, MTU) }, { "0 1 2", 1, 1, WAITS } },
	{ "a response acknowledges WRITEs", "wwr", { RESPONSE(2, MTU) }, { "0 1 2", 3, 3 } },
	{ "an ACK past a READ resends it", "wrw", { ACK(2) },
	  { "0 1 2 1 2", 1, 1, WAITS, .retries = 1 } },
	{ "but not after a retransmission", "wrw", { GAP(0), ACK(2) },
	  { "0 1 2 0 1 2", 1, 1, WAITS } },
	{ "so does a later response", "rr", { RESPONSE(1, MTU) },
	  { "0 1 0 1", WAITS, .retries = 1 } },
	{ "a NAK past a READ does not fail it", "rw", { NAK(IB_NAK_REMOTE_ACCESS_ERROR, 1) },
	  { "0 1 0 1", WAITS, .retries = 1 } },
	{ "a READ has one request at a time", "Hw", {}, { "0", WAITS } },
	{ "a sequence NAK resends all from the gap", "wWw", { GAP(2) },
	  { "0 1 4 2 4", 2, 1, WAITS, .retries = 1 } },
	{ "a NAK completes what is before it", "www", { NAK(IB_RNR_NAK, 2) },
	  { "0 1 2", 2, 2, .wait = SHCA_WAIT_RNR } },
	{ "a timeout resends one burst", "www", { TIMEOUT }, { "0 1 2 0", WAITS, .retries = 1 } },
	{ "and its ACK resends the rest", "www", { TIMEOUT, ACK(0) },
	  { "0 1 2 0 1 2", 1, 1, WAITS } },
	{ "or makes that needless", "www", { TIMEOUT, ACK(2) }, { "0 1 2 0", 3, 3 } },
	{ "the window starts at 256 packets", "LLLLLL", {}, { "0 64 128 192", WAITS } },
	{ "an ACK slides and widens it", "LLLLLLL", { ACK(63) },
	  { "0 64 128 192 256 320", 64, 1, WAITS } },
	{ "a loss narrows it", "LLLLLL", { GAP(64) },
	  { "0 64 128 192 64 128", 64, 1, WAITS, .retries = 1 } },
};

/**
 * struct rig - a QP on a mock link
 * @link: the operations of the mock link
 * @result: the value that the link returns for every burst that is sent
 * @qp: the QP under test
 * @next: the next event of the scenario
 * @data: the payload of every READ response
 * @cwnds: the congestion windows of the port
 * @outcome: the outcome so far; only the list of sent PSNs is collected here
 */
struct rig {
	struct shca_link_ops link;
	enum shca_xmit_result result;
	struct shca_qp *qp;
	const struct event *next;
	struct shca_span data;
	struct shca_cwnd cwnds[SHCA_NUM_CWNDS];
	struct outcome outcome;
};

static struct rig *rig_of(const struct shca_port *port)
{
	return container_of(port->link, struct rig, link);
}

static enum shca_xmit_result xmit(struct shca_port *from, const struct shca_burst *burst,
				  struct shca_port **to)
{
	struct rig *rig = rig_of(from);
	size_t used = strlen(rig->outcome.sent);

	if (!shca_is_reply(burst))
		snprintf(rig->outcome.sent + used, sizeof(rig->outcome.sent) - used, "%s%d",
			 used ? " " : "", shca_psn_diff(burst->psn, FIRST_PSN));
	if (to)
		*to = from;
	return rig->result;
}

static bool queues(struct shca_port *port, const struct shca_path *path)
{
	return rig_of(port)->result != SHCA_DELIVERED;
}

/* If the next event is a reply, consumes the event, builds @reply from it and returns true. */
static bool make_reply(struct rig *rig, struct shca_burst *reply)
{
	const struct event *event = rig->next;

	if (!event->op || event->op == TIMEOUT_OP)
		return false;

	*reply = (struct shca_burst) {
		.op = event->op,
		.aeth = event->aeth,
		.psn = shca_psn_add(FIRST_PSN, event->psn),
		.dest_qpn = rig->qp->obj.id,
		.last = true,
		.log_mtu = LOG_MTU,
		.length = event->length,
		.payload.span = &rig->data,
	};
	rig->next++;
	return true;
}

static bool receive(struct shca_port *port, const struct shca_burst *burst,
		    struct shca_reply *reply)
{
	return make_reply(rig_of(port), &reply->burst);
}

/*
 * Creates a QP in RTS that may have two READs outstanding. Its ACK timeout is infinite, so only a
 * TIMEOUT event causes a timeout.
 */
static struct shca_qp *connect(struct kunit *test, u8 retries)
{
	u32 qpn = shca_fixture_qp(test, SHCA_RC, MLX5_QPC_MTU_256_BYTES, 0);
	struct shca_fixture *f = test->priv;
	struct shca_qpc qpc = {};

	MLX5_SET(qpc, &qpc, next_send_psn, FIRST_PSN);
	MLX5_SET(qpc, &qpc, log_sra_max, 1);
	MLX5_SET(qpc, &qpc, retry_count, retries);
	MLX5_SET(qpc, &qpc, rnr_retry, retries);
	KUNIT_ASSERT_EQ(test, 0,
			shca_cmd_modify_qp(f->by, MLX5_CMD_OP_RTR2RTS_QP, 0, qpn, 0, &qpc));
	return xa_load(&f->by.hca->tables[SHCA_OBJ_QP].objects, qpn);
}

static void post(struct shca_fixture *f, const char *wqes)
{
	struct {
		struct mlx5_wqe_ctrl_seg ctrl;
		struct mlx5_wqe_raddr_seg remote;
		struct mlx5_wqe_data_seg data;
	} __aligned(MLX5_SEND_WQE_BB) *wqe = f->rings + SQ_OFFSET;

	f->dbrecs[2 + MLX5_SND_DBR] = cpu_to_be32(strlen(wqes));
	for (; *wqes; wqes++, wqe++) {
		u32 packets = *wqes == 'H' ? 192 : *wqes == 'L' ? 64 : isupper(*wqes) ? 3 : 1;
		u8 opcode = strchr("rRH", *wqes) ? MLX5_OPCODE_RDMA_READ : MLX5_OPCODE_RDMA_WRITE;

		wqe->ctrl.opmod_idx_opcode = cpu_to_be32(opcode);
		wqe->ctrl.qpn_ds = cpu_to_be32(3);
		wqe->ctrl.fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE |
				     (*wqes == 'f' ? MLX5_FENCE_MODE_FENCE : 0);
		wqe->data.byte_count = cpu_to_be32(packets * MTU);
		wqe->data.lkey = cpu_to_be32(f->key);
		wqe->data.addr = cpu_to_be64(FIXTURE_IOVA);
	}
}

/*
 * Runs the requester one step at a time until it has nothing to do. Stops at an RNR NAK, so that
 * the outcome does not depend on the RNR timer.
 */
static void run_requester(struct shca_qp *qp)
{
	int budget = 0;

	while (budget <= 0 && qp->req.wait != SHCA_WAIT_RNR) {
		budget = 1;
		qp->deferral.next_late = U64_MAX;
		shca_requester_run(qp, NULL, &budget);
	}
}

static noinline_for_stack void play_event(struct rig *rig)
{
	struct shca_send send = { .qp = rig->qp };
	struct shca_burst reply;

	if (!make_reply(rig, &reply)) {
		rig->qp->req.wait = SHCA_WAIT_ACK;
		rig->next++;
	} else if (shca_fetch_oldest(&send)) {
		shca_completer_take(&send, &reply, MTU);
	}
}

static void play(struct kunit *test, const struct scenario *scenario, enum shca_xmit_result result)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	const struct outcome *expected = &scenario->expected;
	struct shca_fixture *f = test->priv;
	struct outcome outcome;
	struct shca_qp *qp;

	KUNIT_ASSERT_NOT_NULL(test, rig);
	qp = connect(test, scenario->has_no_retries ? 0 : 2);
	rig->link = *qp->port->link;
	rig->link.xmit = xmit;
	rig->link.queues = queues;
	rig->result = result;
	rig->qp = qp;
	rig->next = scenario->events;
	rig->data.bytes = f->data + FIXTURE_DATA_SIZE - MTU;
	rig->data.length = MTU;
	shca_cwnds_init(rig->cwnds);
	qp->port->cwnds = rig->cwnds;
	qp->port->link = &rig->link;
	qp->port->node->receive = receive;

	/* Hold the lock so that no worker runs the QP before the outcome has been read. */
	spin_lock(&qp->req.lock);
	post(f, scenario->wqes);
	for (run_requester(qp); rig->next->op; run_requester(qp))
		play_event(rig);
	outcome = rig->outcome;
	outcome.psn = shca_psn_diff(qp->comp.psn, FIRST_PSN);
	outcome.completed = qp->sq.cq->produced;
	outcome.wait = qp->req.wait;
	outcome.retries = qp->comp.retries;
	/* The windows go away with the rig, so the QP must leave them and not come back. */
	shca_pacing_choose(qp, NULL);
	qp->port->cwnds = NULL;
	spin_unlock(&qp->req.lock);
	shca_cwnds_exit(rig->cwnds);

	if (outcome.completed && get_cqe_opcode(&f->cqes[outcome.completed - 1]) != MLX5_CQE_REQ)
		outcome.status = ((struct mlx5_err_cqe *)f->cqes)[outcome.completed - 1].syndrome;
	KUNIT_EXPECT_STREQ(test, &outcome.sent[0], &expected->sent[0]);
	KUNIT_EXPECT_EQ(test, outcome.psn, expected->psn);
	KUNIT_EXPECT_EQ(test, outcome.completed, expected->completed);
	KUNIT_EXPECT_EQ(test, outcome.status, expected->status);
	KUNIT_EXPECT_EQ(test, outcome.wait, expected->wait);
	KUNIT_EXPECT_EQ(test, outcome.retries, expected->retries);
}

KUNIT_ARRAY_PARAM_DESC(reply, replies, name);
KUNIT_ARRAY_PARAM_DESC(window, windows, name);

static void reply_inside_the_call(struct kunit *test)
{
	play(test, test->param_value, SHCA_DELIVERED);
}

static void reply_from_a_queue(struct kunit *test)
{
	play(test, test->param_value, SHCA_QUEUED);
}

static void send_window(struct kunit *test)
{
	play(test, test->param_value, SHCA_QUEUED);
}

static void nothing_follows_a_dropped_burst(struct kunit *test)
{
	static const struct scenario scenario = { .wqes = "www", .expected = { "0", WAITS } };

	play(test, &scenario, SHCA_DROPPED);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(reply_inside_the_call, reply_gen_params),
	KUNIT_CASE_PARAM(reply_from_a_queue, reply_gen_params),
	KUNIT_CASE_PARAM(send_window, window_gen_params),
	KUNIT_CASE(nothing_follows_a_dropped_burst),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_requester",
	.init = shca_fixture_init,
	.exit = shca_fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
